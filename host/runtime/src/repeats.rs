//! Notices a model that makes the same call again and again.

#[derive(Default)]
pub(crate) struct Repeats {}

pub(crate) fn note(_: &crate::frame::Frame, _arguments: &str) {}
