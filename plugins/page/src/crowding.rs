//! Counts the attributes of a tag that has not ended.
//!
//! html5ever compares each attribute with all those before it, and says nothing until the tag ends. Where the tag
//! started is not known either, so every `<` is followed at once, through the standard's states.

#[derive(Clone, Copy)]
enum State {
    Open,
    TagName,
    BeforeName,
    Name,
    AfterName,
    BeforeValue,
    DoubleQuoted,
    SingleQuoted,
    Unquoted,
}

use State::*;

const STATES: [State; 9] =
    [Open, TagName, BeforeName, Name, AfterName, BeforeValue, DoubleQuoted, SingleQuoted, Unquoted];

/// For each state, the most attributes of any tag that may be in it.
#[derive(Default)]
pub(crate) struct Crowding([Option<usize>; STATES.len()]);

impl Crowding {
    pub(crate) fn read(&mut self, text: &str) {
        for byte in text.bytes() {
            let before = std::mem::take(&mut self.0);
            for (state, count) in STATES.into_iter().zip(before).filter_map(|(state, count)| Some((state, count?))) {
                let Some(next) = state.after(byte) else { continue };
                let is_new = matches!((state, next), (BeforeName | AfterName, Name));
                self.0[next as usize] = self.0[next as usize].max(Some(count + usize::from(is_new)));
            }
            if byte == b'<' {
                self.0[Open as usize] = Some(0);
            }
        }
    }

    pub(crate) fn attributes(&self) -> usize {
        self.0.into_iter().flatten().max().unwrap_or(0)
    }
}

impl State {
    /// None once it is no tag, or has ended.
    fn after(self, byte: u8) -> Option<Self> {
        let is_space = byte.is_ascii_whitespace();
        Some(match (self, byte) {
            (Open, b'/') => Open,
            (Open, _) => return byte.is_ascii_alphabetic().then_some(TagName),
            (DoubleQuoted, b'"') | (SingleQuoted, b'\'') => BeforeName,
            (DoubleQuoted | SingleQuoted, _) => self,
            (_, b'>') => return None,
            (Name | AfterName, _) if is_space => AfterName,
            (BeforeValue, _) if is_space => BeforeValue,
            _ if is_space => BeforeName,
            (BeforeValue, b'"') => DoubleQuoted,
            (BeforeValue, b'\'') => SingleQuoted,
            (BeforeValue | Unquoted, _) => Unquoted,
            (_, b'/') => BeforeName,
            (TagName, _) => TagName,
            (Name | AfterName, b'=') => BeforeValue,
            (BeforeName | Name | AfterName, _) => Name,
        })
    }
}
