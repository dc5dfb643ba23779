//! Placing hunks in a file, by their lines first and their numbers second.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::ops::Range;

use memchr::memmem::Finder;
use toolcrib_sdk::{Error, Result};

use super::Applied;
use crate::edit::{indent, loose, nearest};
use crate::text::align::Line;
use crate::text::codec::BOM;
use crate::text::document::{Document, Splice};
use crate::text::ending;
use crate::text::lines::{self, Cursor};
use crate::words::{MOST_PLACES, places};

/// Ever more forgiving ways to compare lines. The first that finds anything decides.
const TRIMS: [fn(&str) -> &str; 3] = [|line| line, str::trim_end, str::trim];

#[derive(Debug, Default)]
pub(crate) struct Hunk<'a> {
    pub(crate) lines: Vec<Line<'a>>,
    /// The line that it claims to start at, from 0.
    pub(crate) hint: Option<usize>,
    /// Lines that it comes after, such as a class and then its method.
    pub(crate) anchors: Vec<&'a str>,
    /// It comes after the hunk before it, and with nothing else to place it, at the end.
    pub(crate) in_order: bool,
    /// It claims to reach the end of the file.
    pub(crate) at_end: bool,
    /// Whether the file then ends with a line end, if it says.
    pub(crate) final_newline: Option<bool>,
}

impl Hunk<'_> {
    pub(crate) fn changes_something(&self) -> bool {
        self.lines.iter().any(|line| !matches!(line, Line::Keep(_)))
    }

    /// In a new file, an empty line can only be one that lost its `+`.
    pub(crate) fn add_blank_lines(&mut self) {
        for line in &mut self.lines {
            if let Line::Keep(text @ ("\n" | "\r\n")) = *line {
                *line = Line::Add(text);
            }
        }
    }

    /// The lines that it expects, each ended by `\n`.
    pub(crate) fn old(&self) -> String {
        joined(self.lines.iter().filter_map(Line::before))
    }
}

fn joined<'a>(lines: impl Iterator<Item = &'a str>) -> String {
    let bare = |line: &'a str| line.strip_suffix("\r\n").or_else(|| line.strip_suffix('\n')).unwrap_or(line);
    lines.flat_map(|line| [bare(line), "\n"]).collect()
}

/// Every hunk is placed in the file as it was, which is what a diff's numbers refer to.
pub(crate) fn apply(document: &Document, hunks: &[Hunk]) -> Result<Applied> {
    let lacks_newline = !document.text.is_empty() && !document.text.ends_with('\n');
    let text = if lacks_newline { Cow::from([&document.text, "\n"].concat()) } else { Cow::from(&*document.text) };
    let all = || hunks.iter().flat_map(|hunk| &hunk.lines);
    let has_cr = |line: &str| line.ends_with("\r\n");
    // A patch that spells out CRs means its line ends, unless it is of another checkout of the file.
    let verbatim = if all().filter_map(Line::before).any(has_cr) {
        document.has_crlf()
    } else {
        all().filter_map(Line::after).any(has_cr)
    };

    let trimmed = [const { OnceCell::new() }; TRIMS.len()];
    let mut placer = Placer { text: &text, cursor: Cursor::new(&text), trimmed: &trimmed, floor: 0 };
    let (mut splices, mut note, mut final_newline, mut drops_bom) = (Vec::new(), None, None, false);
    for (index, hunk) in hunks.iter().enumerate() {
        let starts_with_bom = |side: Option<&str>| side.is_some_and(|line| line.starts_with(BOM));
        let old = hunk.old();
        // Files that were joined have one at the start of a later line, where it is text.
        let is_inner = old.strip_prefix(BOM).is_some_and(|rest| {
            let is_at_top = hunk.hint.map_or(document.codec.bom > 0 && text.starts_with(rest), |line| line == 0);
            !is_at_top && text.contains(&*old)
        });
        let had_bom = !is_inner && starts_with_bom(hunk.lines.iter().find_map(Line::before));
        let has_bom = starts_with_bom(hunk.lines.iter().find_map(Line::after));
        drops_bom |= had_bom && !has_bom;
        let name = if hunks.len() == 1 { "The hunk".to_owned() } else { format!("Hunk {}", index + 1) };
        let old = match (old.strip_prefix(BOM).filter(|_| !is_inner), hunk.lines.first()) {
            // To a diff, a file of nothing but a BOM has a line. Its text has none.
            (Some("\n"), Some(Line::Remove(_))) if text.is_empty() => "",
            (rest, _) => rest.unwrap_or(&old),
        };
        let (range, is_exact) = placer.place(hunk, old, &name)?;
        if range.end == text.len() {
            final_newline = hunk.final_newline.or(final_newline);
        }
        let mut own = if is_exact {
            indent::splices(&text, range, &hunk.lines)
        } else {
            let fitted = indent::fit(&text, range, &hunk.lines);
            note = Some(fitted.note);
            fitted.splices
        };
        for splice in &mut own {
            let is_the_files = document.codec.bom > 0 && !is_inner;
            let new = if is_the_files { splice.text.trim_start_matches(BOM) } else { &splice.text };
            let mut new = if verbatim { new.to_owned() } else { lines::with_lf(new).into_owned() };
            // The patch's own last line may not be ended.
            if !new.is_empty() && !new.ends_with('\n') {
                new.push('\n');
            }
            (splice.text, splice.verbatim) = (new.into(), verbatim);
        }
        splices.extend(own);
    }

    let mut splices = merged(splices, &text)?;
    if lacks_newline {
        ending::settle(&mut splices, document.text.len(), final_newline == Some(true));
    } else if final_newline == Some(false) {
        ending::remove(&mut splices, text.len());
    }
    let mut bytes = document.splice(splices)?.bytes;
    if drops_bom && document.codec.encoding == encoding_rs::UTF_8 {
        bytes.drain(..document.codec.bom);
    }
    Ok((bytes, note))
}

/// In order, with those that touch made one.
fn merged<'a>(mut splices: Vec<Splice<'a>>, text: &str) -> Result<Vec<Splice<'a>>> {
    splices.sort_by_key(|splice| (splice.range.start, splice.range.end));
    let mut merged: Vec<Splice> = Vec::new();
    for splice in splices {
        match merged.last_mut() {
            Some(last) if splice.range.start < last.range.end => {
                let line = lines::newlines(&text[..splice.range.start]) + 1;
                return Err(Error::invalid(format!("Two hunks change line {line}. Make them one.")));
            }
            Some(last) if splice.range.start == last.range.end => {
                last.range.end = splice.range.end;
                last.text.to_mut().push_str(&splice.text);
            }
            _ => merged.push(splice),
        }
    }
    Ok(merged)
}

struct Placer<'a> {
    /// Every line of it is ended.
    text: &'a str,
    cursor: Cursor<'a>,
    /// The text under each of [`TRIMS`], made when first needed, and only if it differs.
    trimmed: &'a [OnceCell<Option<String>>; TRIMS.len()],
    /// The line after the last one that the previous hunk changed.
    floor: usize,
}

impl<'a> Placer<'a> {
    /// Where the hunk's old lines are, and whether they are there exactly.
    fn place(&mut self, hunk: &Hunk, old: &str, name: &str) -> Result<(Range<usize>, bool)> {
        let length = lines::newlines(old);
        let (first, is_exact) =
            if length == 0 { (self.place_insertion(hunk, name)?, true) } else { self.find(hunk, old, name)? };
        let trailing = hunk.lines.iter().rev().take_while(|line| matches!(line, Line::Keep(_))).count();
        self.floor = first + length - if hunk.changes_something() { trailing } else { 0 };
        let range = self.cursor.start_of(first).zip(self.cursor.start_of(first + length));
        let past_end = || Error::not_found(format!("{name} is past the end of the file. Give it lines of context."));
        range.map(|(start, end)| (start..end, is_exact)).ok_or_else(past_end)
    }

    fn place_insertion(&self, hunk: &Hunk, name: &str) -> Result<usize> {
        if self.text.is_empty() {
            return Ok(0);
        }
        match (hunk.hint, &self.anchored(hunk)[..]) {
            (Some(line), _) => Ok(line),
            (None, [line]) if !hunk.at_end => Ok(line + 1),
            (None, _) if hunk.at_end || (hunk.in_order && hunk.anchors.is_empty()) => Ok(lines::newlines(self.text)),
            _ => Err(Error::invalid(format!("{name} does not say where its lines go. Give it lines of context."))),
        }
    }

    fn find(&mut self, hunk: &Hunk, old: &str, name: &str) -> Result<(usize, bool)> {
        let hinted = hunk.hint.and_then(|line| Some((line, self.cursor.start_of(line)?)));
        for (tier, trim) in TRIMS.into_iter().enumerate() {
            let is_at = |start: usize| {
                let mut found = self.text[start..].split_terminator('\n');
                old.split_terminator('\n').all(|line| found.next().map(trim) == Some(trim(line)))
            };
            if let Some((line, _)) = hinted.filter(|(_, start)| is_at(*start)) {
                return Ok((line, tier == 0));
            }
            let (text, old) = (self.view(tier), loose::trimmed(old, trim));
            match self.candidates(hunk, text, &old)[..] {
                [] => {}
                [line] => return Ok((line, tier == 0)),
                ref several => {
                    let at = places(several.iter().copied());
                    return Err(Error::invalid(format!(
                        "{name} is ambiguous: it matches at {at}. Give it more lines of context."
                    )));
                }
            }
        }
        let advice = nearest::advice(self.text, old, &joined(hunk.lines.iter().filter_map(Line::after)));
        Err(Error::not_found(format!("{name} does not match the file.{advice}")))
    }

    fn view(&self, tier: usize) -> &'a str {
        let trim = TRIMS[tier];
        let differs = || tier > 0 && self.text.split('\n').any(|line| trim(line).len() < line.len());
        self.trimmed[tier]
            .get_or_init(|| differs().then(|| loose::trimmed(self.text, trim)))
            .as_deref()
            .unwrap_or(self.text)
    }

    /// The lines at which `old` could be meant, after whatever else the hunk says has narrowed them.
    fn candidates(&self, hunk: &Hunk, text: &str, old: &str) -> Vec<usize> {
        let is_at_end = text.strip_suffix(old).is_some_and(|before| before.is_empty() || before.ends_with('\n'));
        if hunk.at_end && is_at_end {
            return vec![lines::newlines(text) - lines::newlines(old)];
        }
        let mut found: Vec<_> = self.anchored(hunk).into_iter().flat_map(|line| starts(text, old, line, 1)).collect();
        found.dedup();
        if found.is_empty() && hunk.in_order {
            found = starts(text, old, self.floor, MOST_PLACES + 1);
        }
        if found.is_empty() { starts(text, old, 0, MOST_PLACES + 1) } else { found }
    }

    /// The lines that the hunk's last anchor may be, each after the anchors before it.
    fn anchored(&self, hunk: &Hunk) -> Vec<usize> {
        let mut found = Vec::new();
        for (depth, anchor) in hunk.anchors.iter().enumerate() {
            let after = |from: usize, most: usize| {
                let matching = |is_match: &dyn Fn(&str) -> bool| -> Vec<_> {
                    let numbered = self.text.lines().enumerate().skip(from);
                    numbered.filter(|(_, line)| is_match(line.trim())).map(|(number, _)| number).take(most).collect()
                };
                let whole = matching(&|line| line == *anchor);
                if whole.is_empty() { matching(&|line| line.contains(anchor)) } else { whole }
            };
            found = match depth {
                0 => after(0, MOST_PLACES + 1),
                _ => found.into_iter().flat_map(|line| after(line + 1, 1)).collect(),
            };
            found.dedup();
        }
        found
    }
}

/// The first `most` lines, from the line `from` on, at which the whole lines `old` start.
fn starts(text: &str, old: &str, from: usize, most: usize) -> Vec<usize> {
    let mut cursor = Cursor::new(text);
    let Some(mut at) = cursor.start_of(from) else { return Vec::new() };
    let mut found = if text[at..].starts_with(old) { vec![from] } else { Vec::new() };
    let needle = ["\n", old].concat();
    let finder = Finder::new(&needle);
    while found.len() < most
        && let Some(distance) = finder.find(&text.as_bytes()[at..])
    {
        at += distance + 1;
        found.push(cursor.line_at(at));
    }
    found
}
