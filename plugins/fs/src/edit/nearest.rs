//! What to tell a model whose text is not in the file.

use std::collections::BTreeMap;

use crate::text::excerpt::window;
use crate::text::lines::{self, Cursor, is_blank};

/// Lines of the missing text that are looked for.
const MOST_SOUGHT: usize = 200;
/// Places that one of those lines may vote for. A line that is everywhere says nothing.
const MOST_VOTES: usize = 500;
const MOST_SHOWN: usize = 12;

/// Sentences to follow "not found", starting with a space.
pub(crate) fn advice(text: &str, old: &str, new: &str) -> String {
    let is_numbered = |line: &str| line.split_once('\t').is_some_and(|(start, _)| start.trim().parse::<u64>().is_ok());
    let mut advice = String::new();
    if !old.is_empty() && old.lines().all(is_numbered) {
        advice += " Leave out the line numbers that fs_read adds.";
    }
    // A short replacement, such as a brace, is in any file.
    if let Some(at) = text.find(new).filter(|_| new.trim().len() >= 12 && !old.contains(new.trim())) {
        let line = lines::newlines(&text[..at]) + 1;
        advice += &format!(" The new text is at line {line}, so this change may have been made already.");
    }
    let sought: Vec<_> = old.lines().take(MOST_SOUGHT).collect();
    let Some(first) = by_equal_lines(text, &sought).or_else(|| by_likeness(text, &sought)) else {
        return advice + " Nothing in the file is close. Read it again.";
    };
    let start = Cursor::new(text).start_of(first).unwrap_or(0);
    let pairs: Vec<_> = text[start..].lines().zip(&sought).collect();
    let differs = pairs.iter().position(|(found, sent)| found.trim() != sent.trim()).unwrap_or(0);
    advice += &match pairs.len() {
        0 | 1 => " The nearest text:".to_owned(),
        _ => format!(" The nearest text, which differs at line {}:", first + differs + 1),
    };
    let skipped = differs.saturating_sub(MOST_SHOWN / 3).min(pairs.len().saturating_sub(MOST_SHOWN));
    for (index, (found, sent)) in pairs.iter().enumerate().skip(skipped).take(MOST_SHOWN) {
        let sent = sent.trim();
        let focus = found.find(&sent[..sent.floor_char_boundary(12)]).unwrap_or(0);
        advice += &format!("\n{}\t{}", first + index + 1, window(found, focus));
    }
    advice
}

/// The first line of the place where the most sought lines are, each at its own distance.
fn by_equal_lines(text: &str, sought: &[&str]) -> Option<usize> {
    let mut wanted = BTreeMap::new();
    for (index, line) in sought.iter().enumerate().filter(|(_, line)| line.contains(char::is_alphanumeric)) {
        wanted.entry(line.trim()).or_insert((index, 0));
    }
    let mut votes = BTreeMap::<usize, usize>::new();
    for (number, line) in text.lines().map(str::trim).enumerate() {
        if let Some((index, cast)) = wanted.get_mut(line).filter(|(_, cast)| *cast < MOST_VOTES) {
            *cast += 1;
            *votes.entry(number.saturating_sub(*index)).or_default() += line.len();
        }
    }
    votes.into_iter().rev().max_by_key(|(_, weight)| *weight).map(|(first, _)| first)
}

/// The same, from the line that shares the most pairs of bytes with the longest one sought.
fn by_likeness(text: &str, sought: &[&str]) -> Option<usize> {
    let (index, longest) = sought.iter().map(|line| line.trim()).enumerate().max_by_key(|(_, line)| line.len())?;
    let key = |pair: &[u8]| usize::from(pair[0].to_ascii_lowercase()) << 8 | usize::from(pair[1].to_ascii_lowercase());
    // For each pair in the sought line, the last line that was seen to have it.
    let mut seen = vec![None; 1 << 16];
    let distinct = longest.as_bytes().windows(2).filter(|pair| seen[key(pair)].replace(usize::MAX).is_none()).count();
    let mut best = None;
    for (number, line) in text.lines().map(str::trim).enumerate().filter(|(_, line)| !is_blank(line)) {
        let is_new =
            |pair: &&[u8]| seen[key(pair)].as_mut().is_some_and(|last| std::mem::replace(last, number) != number);
        let shared = line.as_bytes().windows(2).filter(is_new).count();
        // A long line has most pairs by chance, so length counts against it.
        let score = shared as u64 * 4000 / (3 * longest.len() + line.len()) as u64;
        if shared * 2 >= distinct.max(1) && best.is_none_or(|(most, _)| score > most) {
            best = Some((score, number));
        }
    }
    best.map(|(_, number)| number.saturating_sub(index))
}
