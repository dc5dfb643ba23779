//! Finds the word that a misspelt one was meant to be.

/// Longer words are not typing mistakes, and comparing them costs their lengths multiplied.
const LONGEST_WORD: usize = 100;

/// The candidate closest to `word`, if any is close enough to be worth naming.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    if word.len() > LONGEST_WORD {
        return None;
    }
    let word = plain(word);
    candidates
        .into_iter()
        .filter(|candidate| candidate.len() <= LONGEST_WORD)
        .filter_map(|candidate| Some((distance(&word, &plain(candidate))?, candidate)))
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, candidate)| candidate)
}

/// ` Did you mean X?` to follow a sentence, or nothing if no candidate is close.
pub fn did_you_mean<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    nearest(word, candidates).map_or_else(String::new, |near| format!(" Did you mean `{near}`?"))
}

fn plain(word: &str) -> String {
    word.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// Typing mistakes rank before a word that merely holds the other, as `file_path` holds `path`.
fn distance(word: &str, candidate: &str) -> Option<usize> {
    let edits = strsim::damerau_levenshtein(word, candidate);
    let (short, long) = if word.len() < candidate.len() { (word, candidate) } else { (candidate, word) };
    if edits <= (long.len() / 3).max(1) {
        Some(edits)
    } else {
        (short.len() >= 3 && long.contains(short)).then_some(LONGEST_WORD + edits)
    }
}

#[cfg(test)]
mod tests {
    use super::nearest;

    #[test]
    fn names_the_likely_word_or_none() {
        let known = ["path", "paths", "old_string", "limit", "fs.read", "fs.grep"];
        for (word, meant) in [
            ("pth", Some("path")),
            ("file_path", Some("path")),
            ("oldString", Some("old_string")),
            ("fs_raed", Some("fs.read")),
            ("grep", Some("fs.grep")),
            ("banana", None),
        ] {
            assert_eq!(nearest(word, known), meant, "{word}");
        }
        assert_eq!(nearest("path", ["path".repeat(1000).as_str()]), None);
    }
}
