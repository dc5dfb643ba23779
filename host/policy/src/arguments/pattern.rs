//! A parameter's `pattern`: matched in linear time, and of bounded size.

use regex_lite::{Regex, RegexBuilder};

use super::Room;
use crate::quote;

const LONGEST: usize = 2048;
/// The engine does not tell a pattern's compiled size, only whether it is within a limit.
const SIZES: [usize; 4] = [2 << 10, 8 << 10, 32 << 10, 128 << 10];
const BYTES_PER_STATE: usize = 32;
/// Compiling takes about as long as matching this many bytes could.
const COMPILING: usize = 16;

/// Made for each use, so that a manifest full of patterns holds no memory.
pub(crate) struct Pattern {
    regex: Regex,
    /// The most steps that one byte of text can take.
    states: usize,
}

impl Pattern {
    pub(crate) fn new(text: &str) -> Result<Self, String> {
        if text.len() > LONGEST {
            return Err(format!("`pattern` may be {LONGEST} bytes at most"));
        }
        let mut why = String::new();
        for size in SIZES {
            match RegexBuilder::new(text).size_limit(size).build() {
                Ok(regex) => return Ok(Self { regex, states: size / BYTES_PER_STATE }),
                Err(error) => why = error.to_string(),
            }
        }
        Err(format!("the pattern {} cannot be used: {why}", quote(text)))
    }

    pub(super) fn matches(&self, text: &str, room: &mut Room) -> Result<bool, String> {
        room.work(self.states.saturating_mul(text.len() + COMPILING))?;
        Ok(self.is_in(text))
    }

    /// For a text whose length is bounded already.
    pub(crate) fn is_in(&self, text: &str) -> bool {
        self.regex.is_match(text)
    }
}
