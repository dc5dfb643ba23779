//! Fitting a change to lines that are indented differently from how it shows them.

use std::ops::Range;

use crate::text::align::Line;
use crate::text::document::Splice;
use crate::text::ending;
use crate::text::lines::{indent, is_blank};

/// How far from a new line its model is looked for, which keeps a long change linear.
const NEARBY: usize = 200;
/// Lines that decide a text's indentation step.
const SAMPLE: usize = 5000;

pub(crate) struct Fitted {
    pub(crate) splices: Vec<Splice<'static>>,
    pub(crate) note: &'static str,
}

/// The splices that make `change` to `text[range]`, whose lines it matches exactly.
pub(crate) fn splices(text: &str, range: Range<usize>, change: &[Line]) -> Vec<Splice<'static>> {
    build(text, range, change, &|line, _| line.to_owned())
}

/// The same for a loose match: kept lines stay as the file has them, and new ones are re-indented.
pub(crate) fn fit(text: &str, range: Range<usize>, change: &[Line]) -> Fitted {
    let indents = Indents::new(text, &text[range.clone()], change);
    let mut splices = build(text, range.clone(), change, &|line, near| indents.apply(line, near));
    let lacks_newline = range.end == text.len() && !text.ends_with('\n');
    if lacks_newline && change.iter().rev().find_map(Line::before).is_some_and(|last| last.ends_with('\n')) {
        ending::settle(&mut splices, text.len(), false);
    }
    let differing = indents.pairs.iter().flatten().find(|(sent, found)| sent != found);
    let note = match differing {
        None => "Matched ignoring space at the ends of lines.",
        Some((_, found)) if found.starts_with('\t') => {
            "Matched ignoring indentation, and re-indented with the file's tabs."
        }
        Some(_) => "Matched ignoring indentation, and re-indented as in the file.",
    };
    Fitted { splices, note }
}

fn build(
    text: &str,
    range: Range<usize>,
    change: &[Line],
    adapt: &dyn Fn(&str, usize) -> String,
) -> Vec<Splice<'static>> {
    let mut found = text[range.clone()].split_inclusive('\n');
    let (mut splices, mut at, mut passed) = (Vec::<Splice>::new(), range.start, 0_usize);
    for line in change {
        let start = at;
        if line.before().is_some() {
            at += found.next().map_or(0, str::len);
            passed += 1;
        }
        let new = match line {
            Line::Keep(_) => continue,
            Line::Remove(_) => String::new(),
            Line::Add(line) => adapt(line, passed.saturating_sub(1)),
        };
        match splices.last_mut().filter(|last| last.range.end == start) {
            Some(last) => {
                last.range.end = at;
                last.text.to_mut().push_str(&new);
            }
            None => splices.push(Splice::new(start..at, new)),
        }
    }
    splices
}

/// How the indentation that was sent corresponds to the file's.
struct Indents<'a> {
    /// For each matched line that is not blank: as sent, and as found.
    pairs: Vec<Option<(&'a str, &'a str)>>,
    /// One level as sent and in the file, if they differ.
    steps: Option<(&'a str, &'a str)>,
}

impl<'a> Indents<'a> {
    fn new(text: &'a str, matched: &'a str, change: &[Line<'a>]) -> Self {
        let sent = change.iter().filter_map(Line::before);
        let pair = |(sent, found)| has_indent(sent).then(|| (indent(sent), indent(found)));
        let pairs: Vec<_> = sent.zip(matched.split_inclusive('\n')).map(pair).collect();
        let known = || pairs.iter().flatten();

        let sent_step = step(&mut change.iter().filter_map(Line::after))
            .or_else(|| step(&mut change.iter().filter_map(Line::before)));
        let sent_sample = sent_step.or_else(|| known().map(|pair| pair.0).find(|sent| !sent.is_empty()));
        let file_step = if known().any(|(_, found)| found.starts_with('\t')) { Some("\t") } else { None };
        let file_step = file_step.or_else(|| step(&mut matched.lines())).or_else(|| step(&mut text.lines()));
        let steps = sent_sample.zip(file_step).and_then(|(sample, file_step)| {
            if sample.starts_with('\t') != file_step.starts_with('\t') {
                let usual = if sample.starts_with('\t') { "\t" } else { "    " };
                return Some((sent_step.unwrap_or(usual), file_step));
            }
            // With spaces on both sides, only equal depths show another step rather than a shift.
            let is_scaled = known().all(|(sent, found)| sent.len() * file_step.len() == found.len() * sample.len());
            (is_scaled && known().any(|(sent, found)| sent != found)).then_some((sample, file_step))
        });
        Self { pairs, steps }
    }

    /// Re-indents a new line that goes after, or in place of, the matched line `near`.
    fn apply(&self, line: &str, near: usize) -> String {
        if !has_indent(line) {
            return line.trim_start_matches([' ', '\t']).to_owned();
        }
        let own = indent(line);
        let nearby = self.pairs.iter().enumerate().skip(near.saturating_sub(NEARBY)).take(NEARBY * 2);
        let model = nearby.filter_map(|(index, pair)| Some((index, (*pair)?))).min_by_key(|&(index, (sent, _))| {
            // A first line is often sent from its first word, which says little about other depths.
            let is_doubtful = index == 0 && sent.is_empty() && !own.is_empty();
            (is_doubtful, sent != own, sent.len().abs_diff(own.len()), index.abs_diff(near))
        });
        let Some((_, (sent, found))) = model else { return line.to_owned() };
        let body = &line[own.len()..];
        if own.len() >= sent.len() {
            [found, &self.convert(&own[sent.len()..]), body].concat()
        } else {
            [&found[..found.len().saturating_sub(self.convert(&sent[own.len()..]).len())], body].concat()
        }
    }

    fn convert(&self, space: &str) -> String {
        self.steps.map_or_else(|| space.to_owned(), |(sent, file)| space.replace(sent, file))
    }
}

/// A last piece with no line end is the indentation of whatever follows it, even if it is blank.
fn has_indent(line: &str) -> bool {
    !is_blank(line) || !line.ends_with('\n')
}

/// The commonest amount by which a line is indented more than the one before.
fn step<'a>(lines: &mut dyn Iterator<Item = &'a str>) -> Option<&'a str> {
    const STEPS: [&str; 4] = ["\t", "  ", "    ", "   "];
    let (mut votes, mut previous) = ([0; STEPS.len()], None);
    for current in lines.filter(|line| !is_blank(line)).take(SAMPLE).map(indent) {
        let more = previous.replace(current).and_then(|previous| current.strip_prefix(previous));
        if let Some(index) = STEPS.iter().position(|step| Some(*step) == more) {
            votes[index] += 1;
        }
    }
    STEPS
        .into_iter()
        .zip(votes)
        .rev()
        .filter(|(_, votes)| *votes > 0)
        .max_by_key(|(_, votes)| *votes)
        .map(|best| best.0)
}
