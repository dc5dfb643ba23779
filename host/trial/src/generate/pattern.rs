//! Strings made from a regular expression.

use fastrand::Rng;
use regex_automata::meta::Regex;
use regex_syntax::hir::{Class, Hir, HirKind};

const MOST_STEPS: usize = 20_000;

pub(super) fn compile(pattern: &str) -> Option<Regex> {
    Regex::new(pattern).ok()
}

/// Strings that are likely to match, from plain and short to odd and long. Anchors are not looked at.
pub(super) fn examples(pattern: &str, count: usize, shortest: usize, rng: &mut Rng) -> Vec<String> {
    let Ok(parsed) = regex_syntax::parse(pattern) else { return Vec::new() };
    let example = |number| {
        let mut maker =
            Maker { rng, text: String::new(), steps: MOST_STEPS, spread: number + shortest, odd: number % 3 == 2 };
        maker.add(&parsed);
        maker.text
    };
    (1..=count).map(example).collect()
}

struct Maker<'a> {
    rng: &'a mut Rng,
    text: String,
    steps: usize,
    /// The most repeats beyond those required.
    spread: usize,
    /// Whether to look beyond printable ASCII.
    odd: bool,
}

impl Maker<'_> {
    fn add(&mut self, part: &Hir) {
        self.steps = self.steps.saturating_sub(1);
        match part.kind() {
            HirKind::Empty | HirKind::Look(_) => {}
            HirKind::Literal(literal) => self.text += &String::from_utf8_lossy(&literal.0),
            HirKind::Class(Class::Unicode(class)) => {
                self.add_one(class.iter().map(|range| (range.start(), range.end())))
            }
            HirKind::Class(Class::Bytes(class)) => {
                self.add_one(class.iter().map(|range| (range.start().into(), range.end().into())));
            }
            HirKind::Capture(capture) => self.add(&capture.sub),
            HirKind::Concat(parts) => parts.iter().for_each(|part| self.add(part)),
            HirKind::Alternation(parts) => {
                let chosen = self.rng.usize(..parts.len());
                self.add(&parts[chosen]);
            }
            HirKind::Repetition(repetition) => {
                let fewest = repetition.min as usize;
                let most = repetition.max.map_or(usize::MAX, |most| most as usize).min(fewest + self.spread);
                for _ in 0..self.rng.usize(fewest..=most) {
                    if self.steps == 0 {
                        break;
                    }
                    self.add(&repetition.sub);
                }
            }
        }
    }

    fn add_one(&mut self, ranges: impl Iterator<Item = (char, char)>) {
        let ranges: Vec<_> = ranges.collect();
        let printable =
            ranges.iter().map(|&(low, high)| (low.max(' '), high.min('~'))).filter(|(low, high)| low <= high);
        let printable: Vec<_> = printable.collect();
        let ranges = if self.odd || printable.is_empty() { ranges } else { printable };
        if let Some((low, high)) = self.rng.choice(ranges) {
            self.text.push(self.rng.char(low..=high));
        }
    }
}
