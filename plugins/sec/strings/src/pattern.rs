//! Regular expressions over bytes.

use std::error::Error;
use std::ops::Range;

use regex_automata::Input;
use regex_automata::meta::Regex;
use regex_automata::util::syntax;

/// A regular expression whose classes are ASCII's.
pub struct Pattern(Regex);

impl Pattern {
    /// The error says what is wrong with it.
    pub fn new(pattern: &str) -> Result<Self, String> {
        let mut builder = Regex::builder();
        builder.syntax(syntax::Config::new().unicode(false).utf8(false)).configure(Regex::config().utf8_empty(false));
        builder.build(pattern).map(Self).map_err(|error| error.source().unwrap_or(&error).to_string())
    }

    /// The first match that starts at `from` or later.
    pub fn find(&self, text: &[u8], from: usize) -> Option<Range<usize>> {
        self.0.search(&Input::new(text).range(from.min(text.len())..)).map(|found| found.range())
    }
}
