//! The tools that ask a language server.
//!
//! From the bottom: `wire` frames messages, `client` speaks the protocol, `server` keeps one server's view of the files
//! current, `asking` knows when an answer can be believed, and `pool` starts and replaces servers. The safe tools hold
//! one authority, and so share one instance and its servers.

mod applying;
mod asking;
mod call;
mod checking;
mod client;
mod describing;
mod diagnosing;
mod installing;
mod launch;
mod navigating;
mod places;
mod planning;
mod pool;
mod server;
mod source;
mod spec;
mod symbols;
mod table;
mod target;
mod wire;
mod wishes;

pub(crate) use applying::apply;
pub(crate) use describing::{completion, hover, signature_help};
pub(crate) use diagnosing::diagnostics;
pub(crate) use installing::install;
pub(crate) use navigating::{Relation, calls, related};
pub(crate) use planning::{preview_format, preview_rename};
pub(crate) use symbols::symbols;
pub(crate) use target::Target;
use toolcrib_sdk::Value;

/// The items of a reply that may be null, one item or a list.
fn items(value: &Value) -> &[Value] {
    match value {
        Value::Null => &[],
        Value::Array(items) => items,
        one => std::slice::from_ref(one),
    }
}

fn number(value: &Value) -> usize {
    value.as_u64().map_or(0, crate::count)
}
