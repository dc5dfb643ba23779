//! What is known of a word before the shell has expanded it.

use toolcrib_policy::quote;

/// Stands for text that is only known at run time. No real argument can hold it.
pub(crate) const UNKNOWN: char = '\0';
/// The same, for a variable that the command does not set, and that may well be empty.
pub(crate) const INHERITED: char = '\u{1}';
pub(crate) const HOLES: [char; 2] = [UNKNOWN, INHERITED];
pub(crate) const WILDCARDS: [char; 3] = ['*', '?', '['];

/// One argument, or the bytes in a pipe.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Word {
    /// Its likely value, with variables filled in. The built-in lists go by this.
    pub(crate) text: String,
    /// What is certain: every expansion is [`UNKNOWN`]. The user's prefixes go by this.
    pub(crate) shape: String,
    /// Whether it may turn into several words, or none.
    pub(crate) splits: bool,
    /// Whether its wildcards are live.
    pub(crate) globs: bool,
    /// Where it came from, or where the pipe that it names does.
    pub(crate) origin: Origin,
}

/// In the order of how bad it is to run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Origin {
    #[default]
    Ordinary,
    Download,
    Sample,
}

impl Word {
    pub(crate) fn literal(text: &str) -> Self {
        Self { text: text.to_owned(), shape: text.to_owned(), ..Self::default() }
    }

    pub(crate) fn likely(text: impl Into<String>) -> Self {
        Self { text: text.into(), shape: UNKNOWN.into(), ..Self::default() }
    }

    pub(crate) fn unknown() -> Self {
        Self::likely(UNKNOWN)
    }

    /// Any number of unknown words.
    pub(crate) fn several() -> Self {
        Self { splits: true, ..Self::unknown() }
    }

    pub(crate) fn joined(words: &[Self]) -> Self {
        let mut joined = Self::default();
        for (at, word) in words.iter().enumerate() {
            if at > 0 {
                joined.append(&Self::literal(" "));
            }
            joined.append(word);
        }
        joined
    }

    pub(crate) fn append(&mut self, other: &Self) {
        self.text += &other.text;
        self.shape += &other.shape;
        self.splits |= other.splits;
        self.globs |= other.globs;
        self.origin = self.origin.max(other.origin);
    }

    /// What follows `start`, as in `--option=value`.
    pub(crate) fn after(&self, start: &str) -> Option<Self> {
        let text = self.text.strip_prefix(start)?.to_owned();
        let shape = self.shape.strip_prefix(start).map_or_else(|| UNKNOWN.into(), str::to_owned);
        Some(Self { text, shape, ..*self })
    }

    /// With `value` in place of each `marker`, as `find` and `xargs` do it.
    pub(crate) fn filled(&self, marker: &str, value: &Self) -> Self {
        if marker.is_empty() || !self.text.contains(marker) {
            return self.clone();
        }
        let text = if self.text == marker { value.text.clone() } else { self.text.replace(marker, "\0") };
        Self { text, shape: self.shape.replace(marker, "\0"), globs: self.globs || value.globs, ..*self }
    }

    pub(crate) fn is_certain(&self) -> bool {
        !self.shape.contains(HOLES) && !self.globs
    }

    pub(crate) fn is(&self, texts: &[&str]) -> bool {
        texts.contains(&self.text.as_str())
    }

    pub(crate) fn is_option(&self) -> bool {
        self.text.len() > 1 && self.text.starts_with('-')
    }

    /// Whether it could turn out to be `text`, or to begin with that word.
    pub(crate) fn may_be(&self, text: &str) -> bool {
        match self.shape.find(|c| HOLES.contains(&c) || (self.globs && WILDCARDS.contains(&c))) {
            Some(end) => text.starts_with(&self.shape[..end]),
            None => self.shape == text,
        }
    }

    /// The likely name of the program that it starts.
    pub(crate) fn program(&self) -> &str {
        file_name(&self.text)
    }

    /// Whether that name is certain, whatever folder it is in.
    pub(crate) fn names_a_program(&self) -> bool {
        let name = file_name(&self.shape);
        !(self.splits || name.contains(HOLES) || (self.globs && name.contains(WILDCARDS)))
    }
}

pub(crate) fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// A command, for a message.
pub(crate) fn show(words: &[Word]) -> String {
    let texts = words.iter().take(40).map(|word| &word.text[..word.text.floor_char_boundary(400)]);
    quote(&texts.collect::<Vec<_>>().join(" ").replace(HOLES, "…"))
}
