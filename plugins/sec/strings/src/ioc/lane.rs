//! Searches endless text in windows that overlap.

use super::fangs::Fangs;
use super::kinds::{Candidate, Judge, Kind, finders};
use super::table::Table;
use crate::Pattern;

/// New text in each window. It is fixed, so that the results do not depend on how the text arrived.
const STEP: usize = 64 << 10;
/// What starts this near a window's end waits for the next. It is more than the longest indicator.
const OVERLAP: usize = 4 << 10;
/// Kept from before that, for the judges that look back.
const BEHIND: usize = 256;

/// What the lanes share.
pub struct Search {
    fangs: Fangs,
    patterns: Vec<(Kind, Pattern, Judge)>,
    pub table: Table,
}

impl Search {
    pub fn new(kinds: &[Kind], doubtful: bool) -> Self {
        let wanted = finders().into_iter().filter(|(kind, ..)| kinds.contains(kind));
        let patterns = wanted.map(|(kind, pattern, judge)| (kind, Pattern::new(&pattern).expect("it is fixed"), judge));
        Self { fangs: Fangs::new(), patterns: patterns.collect(), table: Table::new(doubtful) }
    }
}

pub struct Lane {
    /// Text not yet searched, with no control characters but tabs and line feeds.
    pub pending: Vec<u8>,
    window: Vec<u8>,
    /// Where in the window each pattern goes on.
    cursors: Vec<usize>,
    is_text: bool,
}

impl Lane {
    /// `is_text` is false for a binary's strings.
    pub fn new(is_text: bool) -> Self {
        Self { pending: Vec::new(), window: Vec::new(), cursors: Vec::new(), is_text }
    }

    /// Searches every whole step of the pending text but for its last `spared` bytes.
    pub fn advance(&mut self, spared: usize, search: &mut Search) {
        let ready = self.pending.len().saturating_sub(spared) / STEP * STEP;
        for start in (0..ready).step_by(STEP) {
            self.window.extend_from_slice(&self.pending[start..start + STEP]);
            self.search(OVERLAP, search);
        }
        self.pending.drain(..ready);
    }

    pub fn finish(mut self, search: &mut Search) {
        self.advance(0, search);
        self.window.append(&mut self.pending);
        self.search(0, search);
    }

    fn search(&mut self, overlap: usize, search: &mut Search) {
        let text = search.fangs.restored(&self.window, overlap == 0);
        let end = text.len().saturating_sub(overlap);
        let dropped = end.saturating_sub(BEHIND);
        self.cursors.resize(search.patterns.len(), 0);
        for ((kind, pattern, judge), cursor) in search.patterns.iter().zip(&mut self.cursors) {
            while let Some(found) = pattern.find(&text, *cursor).filter(|found| found.start < end) {
                let mut candidate =
                    Candidate { text: &text, start: found.start, end: found.end, is_text: self.is_text };
                if let Some(verdict) = judge(&mut candidate) {
                    search.table.count(*kind, verdict);
                }
                *cursor = candidate.end.max(found.start + 1);
            }
            *cursor = end.max(*cursor) - dropped;
        }
        self.window = text[dropped..].to_vec();
    }
}
