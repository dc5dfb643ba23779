//! Approvals that outlast their call.

#[derive(Default)]
pub(crate) struct Remembered {}
