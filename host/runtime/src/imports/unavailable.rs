//! `process`, `http` and `model`, which this version of the host does not provide.
//!
//! They are linked, so that a pack that imports them loads and its other tools work. Requests can
//! be built, and whatever would act on one returns an error.

use toolcrib_policy::Error;
use wasmtime::component::Resource;

use super::Fault;
use super::bindings::toolcrib::pack::{http, model, process};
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

type Command = Resource<process::Command>;
type Child = Resource<process::Child>;
type Request = Resource<http::Request>;
type Response = Resource<http::Response>;
type Chat = Resource<model::Chat>;
type Completion = Resource<model::Completion>;

impl process::Host for Context {
    refuse_all! { "running programs":
        fn which(String) -> Option<String>;
        fn scratch_folder() -> String;
        fn variable(String) -> Option<String>;
        fn system() -> String;
        fn run(Command) -> process::Finished;
        fn spawn(Command) -> Child;
        fn start_job(Command) -> process::Job;
        fn jobs() -> Vec<process::Job>;
        fn wait_job(String, Option<u64>, u64) -> process::Job;
        fn read_job(String, u64, u32) -> Vec<u8>;
        fn job_listens(String, u16) -> bool;
        fn kill_job(String) -> process::Job;
        fn forget_job(String) -> ();
    }
}

impl process::HostCommand for Context {
    inert! {
        fn new(String, Vec<String>) -> Command = Resource::new_own(0);
        fn shell(String) -> Command = Resource::new_own(0);
        fn folder(Command, String);
        fn env(Command, String, String);
        fn stdin(Command, Vec<u8>);
        fn timeout(Command, u64);
        fn merge_output(Command);
        fn input_pipe(Command, u32);
        fn output_pipe(Command, u32);
        fn read_only(Command);
        fn publish(Command, u16);
        fn credentials(Command, String);
        fn unconfined(Command);
        fn machine(Command, String);
        fn drop(Command);
    }
}

impl process::HostChild for Context {
    refuse_all! { "running programs":
        fn write(Child, u32, Vec<u8>, u64) -> ();
        fn read(Child, u32, u32, u64) -> Vec<u8>;
    }

    inert! {
        fn close(Child, u32);
        fn wait(Child, u64) -> Option<process::Exit> = None;
        fn notes(Child) -> Vec<String> = Vec::new();
        fn kill(Child);
        fn drop(Child);
    }
}

impl http::Host for Context {
    refuse_all! { "HTTP":
        fn send(Request) -> Response;
        fn serve(String, Option<u16>) -> http::Site;
        fn sites() -> Vec<http::Site>;
        fn stop_site(String) -> ();
    }
}

impl http::HostRequest for Context {
    inert! {
        fn new(String, String) -> Request = Resource::new_own(0);
        fn header(Request, String, String);
        fn body(Request, Vec<u8>);
        fn body_file(Request, String);
        fn timeout(Request, u64);
        fn max_redirects(Request, u32);
        fn always_ask(Request);
        fn drop(Request);
    }
}

impl http::HostResponse for Context {
    refuse_all! { "HTTP":
        fn read(Response, u32) -> Vec<u8>;
    }

    inert! {
        fn status(Response) -> u16 = 0;
        fn url(Response) -> String = String::new();
        fn headers(Response) -> Vec<(String, String)> = Vec::new();
        fn drop(Response);
    }
}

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
