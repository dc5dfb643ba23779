//! Runs the user's hooks around a call.

use std::sync::Arc;

use crate::frame::Frame;
use crate::{CallError, Error, Output};

pub(crate) async fn before(_: &Frame, arguments: Arc<str>) -> Result<Arc<str>, Error> {
    Ok(arguments)
}

pub(crate) async fn after(_: &Frame, _arguments: &str, _outcome: &mut Result<Output, CallError>) {}
