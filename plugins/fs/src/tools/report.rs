//! Building a result line by line.

use toolcrib_sdk::Output;
use toolcrib_sdk::workspace::Coverage;

use crate::words::counted;

#[derive(Default)]
pub(super) struct Report(pub(super) String);

impl Report {
    pub(super) fn line(&mut self, parts: &[&str]) {
        parts.iter().for_each(|part| self.0.push_str(part));
        self.0.push('\n');
    }

    /// A remark of the tool's own, set apart from what it found.
    pub(super) fn note(&mut self, note: &str) {
        self.line(&["[", note, "]"]);
    }

    /// Says what a walk or a search did not get to, since finding nothing then proves nothing.
    pub(super) fn coverage(&mut self, coverage: Coverage) {
        if coverage.timed_out {
            self.note("Timed out, so there may be more. Narrow the path.");
        }
        if coverage.unreadable > 0 {
            self.note(&format!("{} could not be read.", counted(coverage.unreadable, "path")));
        }
    }

    pub(super) fn finish(mut self) -> Output {
        self.0.pop();
        self.0.into()
    }
}
