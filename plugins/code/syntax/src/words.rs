//! From text to search terms: identifiers are split and stemmed, and CJK is cut into pairs.

use std::hash::Hasher;

use rust_stemmers::{Algorithm, Stemmer};
use rustc_hash::{FxHashMap, FxHasher};

/// Longer runs are data, such as digests.
const LONGEST_IDENTIFIER: usize = 64;
const MOST_REMEMBERED: usize = 200_000;

/// A word's stem, as a hash that is spread evenly and is the same on every machine.
pub(crate) type Term = u32;

/// Turns text into terms. It remembers identifiers, since stemming is slow and most of them recur.
pub struct Lexicon {
    stemmer: Stemmer,
    /// By an identifier's hash, where its terms are in `terms`.
    known: FxHashMap<(u32, u32), (u32, u8)>,
    terms: Vec<Term>,
}

impl Default for Lexicon {
    fn default() -> Self {
        Self { stemmer: Stemmer::create(Algorithm::English), known: FxHashMap::default(), terms: Vec::new() }
    }
}

/// A run of one kind of character.
pub(crate) enum Run<'a> {
    Identifier(&'a str),
    Cjk(&'a str),
}

impl Lexicon {
    /// Gives each term of the text: each word of an identifier, and the whole of one that has several.
    pub(crate) fn each_term(&mut self, text: &str, mut give: impl FnMut(Term)) {
        runs(text, |run| match run {
            Run::Identifier(identifier) => self.terms_of(identifier).iter().for_each(|term| give(*term)),
            Run::Cjk(run) => grams(run).for_each(|gram| give(hash(gram))),
        });
    }

    fn terms_of(&mut self, identifier: &str) -> &[Term] {
        // Two hashes, since a pack's are 32 bits wide.
        let mut hasher = FxHasher::default();
        hasher.write(identifier.as_bytes());
        let key = (hasher.finish() as u32, fnv(identifier));
        let (start, count) = self.known.get(&key).copied().unwrap_or_else(|| {
            if self.known.len() == MOST_REMEMBERED {
                self.known.clear();
                self.terms.clear();
            }
            let (start, words) = (self.terms.len(), words(identifier));
            let whole = (words.len() > 1).then(|| words.concat());
            for word in words.iter().chain(&whole).filter(|word| word.len() > 1) {
                self.terms.push(self.term(word));
            }
            *self.known.entry(key).or_insert((start as u32, (self.terms.len() - start) as u8))
        });
        &self.terms[start as usize..][..count.into()]
    }

    /// The term of one word in lower case.
    pub(crate) fn term(&self, word: &str) -> Term {
        hash(&self.stemmer.stem(word))
    }
}

pub(crate) fn runs<'a>(text: &'a str, mut give: impl FnMut(Run<'a>)) {
    let (bytes, mut at) = (text.as_bytes(), 0);
    let is_ascii_part = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_';
    while let Some(&byte) = bytes.get(at) {
        if byte.is_ascii() && !is_ascii_part(byte) {
            at += 1;
            continue;
        }
        let start = at;
        while bytes.get(at).is_some_and(|byte| is_ascii_part(*byte)) {
            at += 1;
        }
        if bytes.get(at).is_some_and(|byte| !byte.is_ascii()) {
            let length = |is_part: fn(char) -> bool| text[at..].find(|c| !is_part(c)).unwrap_or(text.len() - at);
            match (length(|c| (c.is_alphanumeric() || c == '_') && !is_cjk(c)), at == start) {
                (0, true) => {
                    let cjk = length(is_cjk);
                    at = text.ceil_char_boundary(at + cjk.max(1));
                    if cjk > 0 {
                        give(Run::Cjk(&text[start..at]));
                    }
                    continue;
                }
                (more, _) => at += more,
            }
        }
        // A number of one or two digits is everywhere, and one in hexadecimal is data.
        let is_noise = byte.is_ascii_digit()
            && !((3..=6).contains(&(at - start)) && bytes[start..at].iter().all(u8::is_ascii_digit));
        if (2..=LONGEST_IDENTIFIER).contains(&(at - start)) && !is_noise {
            give(Run::Identifier(&text[start..at]));
        }
    }
}

fn is_cjk(c: char) -> bool {
    matches!(c, '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{323af}')
}

/// Each character, so that a word of one can be found, and each pair.
pub(crate) fn grams(run: &str) -> impl Iterator<Item = &str> {
    run.char_indices().flat_map(move |(at, first)| {
        let next = at + first.len_utf8();
        [Some(&run[at..next]), run[next..].chars().next().map(|second| &run[at..next + second.len_utf8()])]
            .into_iter()
            .flatten()
    })
}

/// The words of an identifier in camel or snake case, in lower case. Digits stay with the letters before them.
pub(crate) fn words(identifier: &str) -> Vec<String> {
    let (letters, mut words) = (identifier.chars().collect::<Vec<_>>(), vec![String::new()]);
    for (at, &letter) in letters.iter().enumerate() {
        let follows_small = at > 0 && !letters[at - 1].is_uppercase();
        // `HTTPServer` is two words, and `URLs` one.
        let starts_word = letters.get(at + 1).is_some_and(|next| next.is_lowercase()) && letters[at + 1..] != ['s'];
        if letter == '_' || (letter.is_uppercase() && (follows_small || starts_word)) {
            words.push(String::new());
        }
        words.last_mut().into_iter().for_each(|word| word.extend(letter.to_lowercase().filter(|c| *c != '_')));
    }
    words.retain(|word| !word.is_empty());
    words
}

fn fnv(text: &str) -> u32 {
    text.bytes().fold(0x811c_9dc5, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193))
}

/// FNV's high bits are poorly mixed, and a lookup goes by those.
pub(crate) fn hash(word: &str) -> Term {
    let hash = fnv(word);
    (hash ^ (hash >> 15)).wrapping_mul(0x9e37_79b1)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn terms(text: &str) -> Vec<Term> {
        let mut terms = Vec::new();
        Lexicon::default().each_term(text, |term| terms.push(term));
        terms
    }

    #[test]
    fn every_case_gives_the_same_terms() {
        assert_eq!(words("parseHTTPHeader2_URLs"), ["parse", "http", "header2", "urls"]);
        assert_eq!(terms("readLines"), terms("READ_LINE"));
        assert_eq!(terms("read-lines"), terms("ReadLine")[..2]);
        assert_eq!(terms("Größe→größe 0xdeadbeef 7"), [terms("größe"), terms("größe")].concat());
    }

    #[test]
    fn cjk_is_cut_into_characters_and_pairs_wherever_it_stands() {
        assert_eq!(terms("ab订单号，cd"), ["ab", "订", "订单", "单", "单号", "号", "cd"].map(hash));
    }
}
