//! Expands flat words, following the commands that are substituted into them.

use super::{PIPE, Walker};
use crate::lift::{Part, Piece, parts};
use crate::word::{INHERITED, UNKNOWN, Word};

/// A word whose braces give more words than this is unknown.
const MOST_ALTERNATIVES: usize = 64;
const LONGEST_BRACED: usize = 1024;

impl Walker<'_> {
    /// The arguments that a word becomes.
    pub(super) fn fields(&mut self, flat: &str) -> Vec<Word> {
        let Some(alternatives) = alternatives(flat) else {
            self.value(flat);
            return vec![Word::several()];
        };
        let mut fields = Vec::new();
        for alternative in alternatives.iter().filter(|alternative| !alternative.is_empty()) {
            let (word, breaks) = self.expand(alternative);
            if breaks {
                let texts = word.text.split_whitespace();
                let before = fields.len();
                fields.extend(texts.map(|text| Word { text: text.to_owned(), shape: UNKNOWN.into(), ..word }));
                self.spend(fields.len() - before);
            } else {
                fields.push(word);
            }
        }
        fields
    }

    /// A word that is not split, as in an assignment.
    pub(super) fn value(&mut self, flat: &str) -> Word {
        Word { splits: false, globs: false, ..self.expand(flat).0 }
    }

    /// Also says whether the word is likely to break at its spaces.
    fn expand(&mut self, flat: &str) -> (Word, bool) {
        let (mut word, mut breaks) = (Word::default(), false);
        let mut flat = flat;
        if let Some(rest) = flat.strip_prefix('~') {
            let (user, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
            let home = match user {
                "" => Some(self.scope.get("HOME").text),
                "+" => Some(self.scope.get("PWD").text),
                "-" => Some(self.scope.get("OLDPWD").text),
                _ => user.chars().all(|c| c.is_ascii_alphanumeric()).then(|| format!("/home/{user}")),
            };
            if let Some(home) = home.filter(|home| self.spend(home.len() / 16)) {
                (word, flat) = (Word::literal(&home), path);
            }
        }
        for part in parts(flat) {
            let part = match part {
                Part::Bare(text) => {
                    let globs = text.contains(['*', '?']) || (text.contains('[') && flat.contains(']'));
                    Word { globs, ..Word::literal(text) }
                }
                Part::Lifted(index) => match self.pieces.get(index).cloned() {
                    Some(piece) => self.deeper(|walker| walker.piece(&piece)),
                    None => self.unexpected(),
                },
            };
            if !self.spend(part.text.len() / 16) {
                return (Word::several(), false);
            }
            breaks |= part.splits && (part.text.contains(char::is_whitespace) || part.text.is_empty());
            word.append(&part);
        }
        // An empty value still says that something was there.
        let breaks = breaks && !word.text.trim().is_empty();
        (word, breaks)
    }

    fn piece(&mut self, piece: &Piece) -> Word {
        let substituted = |value: Word, quoted: bool| Word {
            shape: UNKNOWN.into(),
            splits: !quoted,
            globs: value.globs || (!quoted && value.text.contains('*')),
            ..value
        };
        match piece {
            Piece::Literal(text) => Word::literal(text),
            Piece::Variable { name, guarded, quoted } => {
                let value = self.scope.get(name);
                let is_replaced = *guarded && (value.text.is_empty() || value.text.starts_with(INHERITED));
                substituted(if is_replaced { Word::unknown() } else { value }, *quoted && &**name != "@")
            }
            Piece::Computed { quoted } => substituted(Word::unknown(), *quoted),
            Piece::Aside(inner) => {
                self.value(inner);
                Word::default()
            }
            Piece::Output { commands, quoted } => {
                substituted(self.apart(|walker| walker.flat(commands, &Word::unknown())).0, *quoted)
            }
            Piece::Pipe(commands) => {
                let printed = self.forked(|walker| walker.flat(commands, &Word::unknown()));
                Word { origin: printed.origin, ..Word::literal(PIPE) }
            }
            Piece::Document(body) => self.value(body),
        }
    }
}

/// Brace expansion. A sequence such as `{1..9}` is left unknown.
fn alternatives(flat: &str) -> Option<Vec<String>> {
    if !flat.contains('{') {
        return Some(vec![flat.to_owned()]);
    } else if flat.len() > LONGEST_BRACED {
        return None;
    }
    let (mut done, mut waiting) = (Vec::new(), vec![flat.to_owned()]);
    while let Some(word) = waiting.pop() {
        match innermost_braces(&word) {
            Some((before, inside, after)) if inside.contains(',') => {
                waiting.extend(inside.rsplit(',').map(|choice| [before, choice, after].concat()));
            }
            // Substitutions inside must not be lost with the sequence.
            Some((_, inside, _)) if parts(inside).any(|part| matches!(part, Part::Lifted(_))) => done.push(word),
            Some((before, _, after)) => waiting.push([before, "\0", after].concat()),
            None => done.push(word),
        }
        if done.len() + waiting.len() > MOST_ALTERNATIVES {
            return None;
        }
    }
    Some(done)
}

fn innermost_braces(word: &str) -> Option<(&str, &str, &str)> {
    let mut opens = Vec::new();
    word.char_indices().find_map(|(at, c)| {
        if c == '{' {
            opens.push(at);
        }
        let open = if c == '}' { opens.pop()? } else { return None };
        let inside = &word[open + 1..at];
        (inside.contains(',') || inside.contains("..")).then(|| (&word[..open], inside, &word[at + 1..]))
    })
}
