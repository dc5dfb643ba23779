//! `explain`.

pub(super) fn explain(_: &crate::args::Global, _: &crate::args::Call) -> super::Outcome {
    Err(crate::report::Report::failed("not built"))
}
