//! `model`, which this version of the host does not provide.
//!
//! It is linked, so that a pack that imports it loads and its other tools work. Requests can
//! be built, and whatever would act on one returns an error.

use toolcrib_policy::Error;
use wasmtime::component::Resource;

use super::Fault;
use super::bindings::toolcrib::pack::model;
use crate::guest::Context;

pub(super) fn unavailable(what: &str) -> Fault {
    Error::failed(format!("This version of Toolcrib does not support {what}.")).into()
}

/// Functions that return [`unavailable`].
macro_rules! refuse_all {
    ($what:literal: $(fn $name:ident($($argument:ty),*) -> $returned:ty;)*) => {$(
        fn $name(&mut self, $(_: $argument),*) -> Result<$returned, Fault> {
            Err(super::unavailable::unavailable($what))
        }
    )*};
}

pub(super) use refuse_all;

/// Functions with no error to return: a request's setters and its handle, which holds nothing, and
/// the methods of resources that are never handed out.
macro_rules! inert {
    ($(fn $name:ident($($argument:ty),*) $(-> $returned:ty = $value:expr)?;)*) => {$(
        fn $name(&mut self, $(_: $argument),*) -> wasmtime::Result<inert!(@or () $(, $returned)?)> {
            Ok(($($value)?))
        }
    )*};
    (@or $default:ty) => { $default };
    (@or $default:ty, $given:ty) => { $given };
}

type Chat = Resource<model::Chat>;
type Completion = Resource<model::Completion>;

impl model::Host for Context {
    refuse_all! { "models":
        fn complete(Chat) -> Completion;
    }

    inert! {
        fn available() -> bool = false;
    }
}

impl model::HostChat for Context {
    inert! {
        fn new() -> Chat = Resource::new_own(0);
        fn system(Chat, String);
        fn user(Chat, String);
        fn assistant(Chat, String, Vec<model::ToolCall>);
        fn tool_result(Chat, String, String);
        fn tool(Chat, String, String, String);
        fn json_schema(Chat, String);
        fn max_tokens(Chat, u32);
        fn temperature(Chat, f32);
        fn timeout(Chat, u64);
        fn drop(Chat);
    }
}

impl model::HostCompletion for Context {
    inert! {
        fn text(Completion) -> String = String::new();
        fn calls(Completion) -> Vec<model::ToolCall> = Vec::new();
        fn cut(Completion) -> bool = false;
        fn tokens(Completion) -> Option<(u64, u64)> = None;
        fn drop(Completion);
    }
}
