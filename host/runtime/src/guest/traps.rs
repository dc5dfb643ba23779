//! Says why a guest was stopped.

use toolcrib_policy::{Error, ErrorKind, escape_controls};
use wasmtime::component::ResourceTableError;
use wasmtime::{PoolConcurrencyLimitError, Trap};

use crate::frame::Frame;

/// Enough for a panic's message, or the end of a traceback.
const LAST_WORDS: usize = 4000;

pub(super) fn explain(frame: &Frame, trap: &wasmtime::Error, printed: &str) -> Error {
    let (tool, limits) = (frame.name(), frame.limits());
    // wasmtime has no type for two of its limits.
    let cause = trap.root_cause().to_string();
    let limit = match trap.downcast_ref::<Error>() {
        Some(error) if error.kind == ErrorKind::Limit => error.message.clone(),
        Some(error) => return error.clone(),
        None if trap.downcast_ref() == Some(&Trap::StackOverflow) => {
            "it overflowed its stack, as endless recursion does".to_owned()
        }
        None if matches!(trap.downcast_ref(), Some(ResourceTableError::Full)) || cause.contains("handle limit") => {
            format!("it held more than {} handles (`handles` under [limits])", limits.handles)
        }
        None if cause.contains("fuel") => {
            format!("it passed the host more than {} at once (`buffers` under [limits])", limits.buffers)
        }
        None if trap.is::<PoolConcurrencyLimitError>() => "too many instances are running at once".to_owned(),
        None => {
            let printed = printed.trim();
            let last_words =
                escape_controls(&printed[printed.ceil_char_boundary(printed.len().saturating_sub(LAST_WORDS))..]);
            let last_words =
                if printed.is_empty() { String::new() } else { format!(" It last printed:\n{last_words}") };
            // Compiled languages keep a second stack at the bottom of their memory.
            let out_of_bounds = trap.downcast_ref() == Some(&Trap::MemoryOutOfBounds);
            let hint = if out_of_bounds { ", which may be a stack overflow" } else { "" };
            return Error::failed(format!("{tool} crashed: {cause}{hint}.{last_words}"));
        }
    };
    Error::limit(format!("{tool} was stopped: {limit}."))
}
