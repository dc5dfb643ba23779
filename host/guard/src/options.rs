//! Tells a program's options from its operands. Lists of options are separated by spaces.

use crate::word::Word;

pub(crate) fn listed(list: &str, name: &str) -> bool {
    list.split(' ').any(|entry| entry == name) && !name.is_empty()
}

/// Arguments, sorted.
#[derive(Default)]
pub(crate) struct Options {
    /// `-rf` is here as `-r` and `-f`.
    given: Vec<(String, Option<Word>)>,
    pub(crate) operands: Vec<Word>,
}

impl Options {
    /// Options may stand anywhere before `--`. Those in `valued` take a value.
    pub(crate) fn anywhere(arguments: &[Word], valued: &str) -> Self {
        Self::read(arguments, valued, false)
    }

    /// The first operand ends the options.
    pub(crate) fn leading(arguments: &[Word], valued: &str) -> Self {
        Self::read(arguments, valued, true)
    }

    fn read(arguments: &[Word], valued: &str, stops: bool) -> Self {
        let (mut options, mut rest) = (Self::default(), arguments.iter());
        while let Some(word) = rest.next().filter(|word| word.text != "--") {
            if !word.is_option() {
                options.operands.push(word.clone());
                if stops {
                    break;
                }
            } else if word.text.starts_with("--") {
                options.given.push(match word.text.split_once('=') {
                    Some((name, _)) => (name.to_owned(), word.after(&format!("{name}="))),
                    None => (word.text.clone(), listed(valued, &word.text).then(|| rest.next().cloned()).flatten()),
                });
            } else {
                for (at, letter) in word.text.char_indices().skip(1).take(32) {
                    let name = format!("-{letter}");
                    if listed(valued, &name) {
                        let attached =
                            word.after(&word.text[..at + letter.len_utf8()]).filter(|value| !value.text.is_empty());
                        options.given.push((name, attached.or_else(|| rest.next().cloned())));
                        break;
                    }
                    options.given.push((name, None));
                }
            }
        }
        options.operands.extend(rest.cloned());
        options
    }

    pub(crate) fn has(&self, names: &str) -> bool {
        self.given.iter().any(|(name, _)| listed(names, name))
    }

    /// Whether a long option is given, whole or cut short as getopt allows.
    pub(crate) fn has_long(&self, whole: &str) -> bool {
        self.given.iter().any(|(name, _)| name.len() > 2 && whole.starts_with(name.as_str()))
    }

    pub(crate) fn values<'a>(&'a self, names: &'a str) -> impl Iterator<Item = &'a Word> {
        self.given.iter().filter(|(name, _)| listed(names, name)).filter_map(|(_, value)| value.as_ref())
    }

    pub(crate) fn value<'a>(&'a self, names: &'a str) -> Option<&'a Word> {
        self.values(names).last()
    }
}
