//! Unified diffs, as git and `diff -u` write them and as models do.

use toolcrib_sdk::Result;

use super::header::{Header, are_names, is_binary_notice};
use super::hunk::Hunk;
use super::{Action, Step, is_fence, malformed};
use crate::text::align::Line;
use crate::text::lines::is_blank;

pub(super) fn starts(line: &str) -> bool {
    ["diff --git ", "diff --cc ", "+++ ", "@@"].iter().any(|start| line.starts_with(start)) || is_binary_notice(line)
}

/// One file's part of the diff.
#[derive(Default)]
struct Section<'a> {
    header: Header,
    hunks: Vec<Hunk<'a>>,
    leaves_nothing: bool,
}

pub(super) fn parse<'a>(lines: &[&'a str], path: Option<&str>) -> Result<Vec<Step<'a>>> {
    let (mut sections, mut at) = (Vec::<Section>::new(), 0);
    let is_fenced = lines.iter().take_while(|line| !starts(line)).any(|line| is_fence(line));
    while let Some(line) = lines.get(at).map(|line| line.trim_end_matches(['\r', '\n'])) {
        let open = sections.last_mut().filter(|section| section.hunks.is_empty());
        if let Some(names) = line.strip_prefix("diff --git ") {
            sections.push(Section { header: Header::git(names), ..Section::default() });
        } else if line.starts_with("diff --cc ") || line.starts_with("@@@") {
            return Err(malformed(at, "a merge's combined diff cannot be applied. Send a diff against one parent."));
        } else if let Some((old, new)) = names_at(lines, at) {
            match open.filter(|section| !section.header.has_names) {
                Some(section) => section.header.set_names(old, new),
                None => sections.push_mut(Section::default()).header.set_names(old, new),
            }
            at += 1;
        } else if let Some(name) = line.strip_prefix("+++ ") {
            sections.push_mut(Section::default()).header.set_names(name, name);
        } else if line.starts_with("@@") || (open.as_ref().is_some_and(|open| open.header.has_names) && is_body(line)) {
            // A model may leave out the first `@@`.
            let (marker, start) = if is_body(line) { (Marker::default(), at) } else { (Marker::parse(line), at + 1) };
            at = start + extent(&lines[start..], marker.counts);
            if sections.is_empty() {
                sections.push(Section::default());
            }
            if let Some(section) = sections.last_mut() {
                section.leaves_nothing = marker.leaves_nothing;
                section.hunks.extend(marker.into_hunk(unfenced(&lines[start..at], is_fenced)));
            }
            continue;
        } else if let Some(section) = open.filter(|section| !section.header.has_names) {
            section.header.read(line);
        } else if is_binary_notice(line) {
            return Err(malformed(at, "a binary patch cannot be applied. Leave that file out."));
        }
        at += 1;
    }
    let steps = sections.into_iter().map(|section| section.header.into_step(section.hunks, section.leaves_nothing));
    let mut steps = steps.collect::<Result<Vec<_>>>()?;
    // As with patch(1), a file that is named outright wins over the header.
    let is_single = steps.len() == 1;
    for step in &mut steps {
        let is_meant = step.names.is_empty() || (is_single && step.action == Action::Update);
        if let Some(path) = path.filter(|_| is_meant) {
            step.names = vec![path.to_owned()];
        }
    }
    Ok(steps)
}

fn is_body(line: &str) -> bool {
    line.starts_with([' ', '+', '-'])
}

fn is_change(line: &str) -> bool {
    line.starts_with(['+', '-'])
}

fn names_at<'a>(lines: &[&'a str], at: usize) -> Option<(&'a str, &'a str)> {
    Some((lines.get(at)?.strip_prefix("--- ")?, lines.get(at + 1)?.strip_prefix("+++ ")?))
}

/// How many lines there are before the next hunk or file.
fn extent(lines: &[&str], counts: Option<(usize, usize)>) -> usize {
    let counted = counts.and_then(|counts| counted(lines, counts));
    let is_next = |at: usize| {
        // `--- x` and `+++ y` may also remove `-- x` and add `++ y`.
        let is_header = names_at(lines, at).is_some_and(|(old, new)| {
            let has_hunk = lines.get(at + 2).is_some_and(|next| next.starts_with("@@"));
            are_names(old, new) || (has_hunk && (old == new || counted.is_none_or(|length| length <= at)))
        });
        let line = lines[at];
        is_header || line.starts_with("@@") || line.starts_with("diff -") || is_binary_notice(line.trim_end())
    };
    (0..lines.len()).find(|&at| is_next(at)).unwrap_or(lines.len())
}

/// How many lines the counts cover, if they cover whole well-formed lines.
fn counted(lines: &[&str], (mut old, mut new): (usize, usize)) -> Option<usize> {
    for (at, line) in lines.iter().enumerate() {
        match line.as_bytes().first()? {
            b'\\' => {}
            _ if (old, new) == (0, 0) => return Some(at),
            b'-' => old = old.checked_sub(1)?,
            b'+' => new = new.checked_sub(1)?,
            b' ' | b'\n' | b'\r' => (old, new) = (old.checked_sub(1)?, new.checked_sub(1)?),
            _ => return None,
        }
    }
    ((old, new) == (0, 0)).then_some(lines.len())
}

/// A hunk's lines without the fence that closes it, if one does. A fence may also be context that
/// lost its space, and taking that for the end would drop the changes after it.
fn unfenced<'l, 'a>(lines: &'l [&'a str], is_fenced: bool) -> &'l [&'a str] {
    let fences: Vec<_> = (0..lines.len()).filter(|&at| is_fence(lines[at])).collect();
    let ends_changes = |at: usize| !lines[at..].iter().any(|line| is_change(line));
    let precedes_list = |at: usize| {
        let is_apart = !lines.get(at + 1).is_some_and(|next| is_body(next));
        is_apart && lines[at..].iter().all(|line| !is_change(line) || line.starts_with("- "))
    };
    match fences[..] {
        // The second may open the next file's part.
        [.., close, _] if ends_changes(close) => &lines[..close],
        [.., close] if ends_changes(close) || (is_fenced && precedes_list(close)) => &lines[..close],
        _ => lines,
    }
}

/// A hunk's lines without a mail's signature or prose after them.
fn body<'l, 'a>(lines: &'l [&'a str], counts: Option<(usize, usize)>) -> &'l [&'a str] {
    if let Some(length) = counts.and_then(|counts| counted(lines, counts)) {
        let rest = &lines[length..];
        let is_signed = rest.len() > 1 && rest[0].trim_end() == "--" && !is_body(rest[1]);
        let goes_on = rest.first().is_some_and(|next| is_body(next)) || rest.iter().any(|line| is_change(line));
        if is_signed || !goes_on {
            return &lines[..length];
        }
    }
    let changed = lines.iter().rposition(|line| is_change(line)).map_or(0, |last| last + 1);
    let is_prose = |at: &usize| is_blank(lines[at - 1]) && !lines[*at].starts_with([' ', '\t', '\\']);
    let prose = (changed + 1..lines.len()).find(is_prose).unwrap_or(lines.len());
    without_blank_end(&lines[..prose])
}

/// Empty lines after a hunk are more likely spacing than context, and it is placed as well without.
pub(super) fn without_blank_end<'l, 'a>(lines: &'l [&'a str]) -> &'l [&'a str] {
    &lines[..lines.iter().rposition(|line| !is_blank(line)).map_or(0, |last| last + 1)]
}

/// Reads a hunk's lines into it.
pub(super) fn fill<'a>(hunk: &mut Hunk<'a>, body: &[&'a str]) {
    for line in body {
        match line.as_bytes().first() {
            Some(b'+') => hunk.lines.push(Line::Add(non_empty(&line[1..]))),
            Some(b'-') => hunk.lines.push(Line::Remove(non_empty(&line[1..]))),
            Some(b' ') => hunk.lines.push(Line::Keep(non_empty(&line[1..]))),
            // `\ No newline at end of file`, in any language, is about the line before.
            Some(b'\\') if line.starts_with("\\ ") => {
                let is_about_new = hunk.lines.last().is_some_and(|last| last.after().is_some());
                hunk.final_newline = Some(!is_about_new && hunk.final_newline != Some(false));
                hunk.at_end = true;
            }
            // Context that lost its space. If it is anything else, the hunk will not match.
            _ => hunk.lines.push(Line::Keep(line)),
        }
    }
}

/// A patch that ends in a bare `+` still adds a line.
fn non_empty(line: &str) -> &str {
    if line.is_empty() { "\n" } else { line }
}

/// An `@@` line.
#[derive(Default)]
struct Marker<'a> {
    /// The first old line, from 1, and how many there are.
    old: Option<(usize, usize)>,
    counts: Option<(usize, usize)>,
    leaves_nothing: bool,
    heading: &'a str,
}

impl<'a> Marker<'a> {
    fn parse(line: &'a str) -> Self {
        let rest = line.trim_start_matches('@');
        let (ranges, heading) = rest.split_once("@@").unwrap_or((rest, rest));
        let range = |sign: char| {
            let range = ranges.split_whitespace().take(2).find_map(|word| word.strip_prefix(sign))?;
            let (start, count) = range.split_once(',').unwrap_or((range, "1"));
            Some((start.parse().ok()?, count.parse().ok()?))
        };
        let (old, new) = (range('-'), range('+'));
        let counts = old.zip(new).map(|(old, new)| (old.1, new.1));
        Self { old, counts, leaves_nothing: new == Some((0, 0)), heading: heading.trim() }
    }

    fn into_hunk(self, lines: &[&'a str]) -> Option<Hunk<'a>> {
        let mut hunk = Hunk::default();
        fill(&mut hunk, body(lines, self.counts));
        if self.old == Some((0, 0)) {
            hunk.add_blank_lines();
        }
        let only_adds = hunk.lines.iter().all(|line| line.before().is_none());
        hunk.hint = match self.old {
            // With no old lines, the number is of the line before.
            Some((start, count)) if only_adds => (count == 0 || start == 0).then_some(start),
            Some((start, _)) => start.checked_sub(1),
            None => None,
        };
        // After numbers, a heading is only git's guess at the enclosing function.
        if self.old.is_none() && self.heading.contains(char::is_alphanumeric) {
            hunk.anchors.push(self.heading);
        }
        hunk.changes_something().then_some(hunk)
    }
}
