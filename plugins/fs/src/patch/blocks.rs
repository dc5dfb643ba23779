//! SEARCH/REPLACE blocks.
//!
//! A misread marker would end up in the file or wipe part of it, so a block is taken only when it
//! has one reading.

use toolcrib_sdk::Result;

use super::{Content, Step, is_fence, malformed};
use crate::text::lines::{self, is_blank};

const SHAPE: &str = "A block is `<<<<<<< SEARCH`, the old lines, `=======`, the new lines, `>>>>>>> REPLACE`.";

/// How many `signs` stand before `word`, if the line is just that.
fn marker(line: &str, signs: [char; 2], word: &str) -> Option<usize> {
    let line = line.trim();
    let rest = line.trim_start_matches(signs);
    let is_word = rest.trim_end_matches(['>', '<', ':']).trim().eq_ignore_ascii_case(word);
    // Three dashes and a word in lower case are a comment in several languages.
    let is_marked = line.len() - rest.len() >= if rest.contains(word) { 3 } else { 5 };
    (is_word && is_marked).then_some(line.len() - rest.len())
}

fn opener(line: &str) -> Option<usize> {
    marker(line, ['<', '-'], "SEARCH")
}

fn is_closer(line: &str) -> bool {
    marker(line, ['>', '+'], "REPLACE").is_some()
}

/// The length of a line of nothing but `=`.
fn rule(line: &str) -> Option<usize> {
    let line = line.trim();
    (line.len() >= 3 && line.bytes().all(|byte| byte == b'=')).then_some(line.len())
}

/// A marker that is out of place, or run together with other text.
fn is_stray(line: &str) -> bool {
    let has_word = ["<<< SEARCH", "<<<SEARCH", ">>> REPLACE", ">>>REPLACE"].iter().any(|part| line.contains(part));
    !line.starts_with('\\') && (has_word || opener(line).is_some() || is_closer(line))
}

pub(super) fn starts(line: &str) -> bool {
    opener(line).is_some()
}

pub(super) fn parse<'a>(lines: &[&str], path: Option<&str>) -> Result<Vec<Step<'a>>> {
    let (mut steps, mut at, mut name, mut heading) = (Vec::<Step>::new(), 0, None, None);
    // The hinted blocks so far in this file: where each claimed to be, and the lines that it added.
    let mut shifts = Vec::<(usize, isize)>::new();
    while let Some(line) = lines.get(at) {
        let Some(width) = opener(line) else {
            if is_stray(line) || rule(line) == Some(7) {
                return Err(malformed(at, &format!("this marker is outside a block. {SHAPE}")));
            }
            if !is_blank(line) && !is_fence(line) {
                heading = file_name(line);
            }
            at += 1;
            continue;
        };
        let length = lines[at + 1..].iter().position(|line| is_stray(line));
        let Some(length) = length.filter(|length| is_closer(lines[at + 1 + length])) else {
            return Err(malformed(at, &format!("this block is not closed. {SHAPE}")));
        };
        let (hint, body) = line_hint(&lines[at + 1..at + 1 + length]);
        let (old, new) = divide(body, width).map_err(|why| malformed(at, &format!("{why} {SHAPE}")))?;
        if let Some(next) = heading.take().filter(|next| Some(*next) != name) {
            (name, shifts) = (Some(next), Vec::new());
        }
        // Hints count lines as they were before any block.
        let hint = hint.and_then(|line| {
            let shift = shifts.iter().filter(|(other, _)| *other < line).map(|(_, added)| added).sum();
            shifts.push((line, new.len() as isize - old.len() as isize));
            line.checked_add_signed(shift)
        });
        let names = if old.is_empty() { [path, name] } else { [name, path] };
        let names = names.into_iter().flatten().map(str::to_owned).collect();
        let content = Content::Block { old: unescaped(old), new: unescaped(new), hint };
        steps.push(Step { names, content, ..Step::default() });
        at += length + 2;
    }
    Ok(steps)
}

/// The path on a line before a block, unless the line is prose.
fn file_name(line: &str) -> Option<&str> {
    let line = line.trim().trim_start_matches(['#', ' ']);
    let line = ["File:", "file:", "Path:", "path:"].iter().find_map(|label| line.strip_prefix(label)).unwrap_or(line);
    let name = line.trim_matches(['`', '*', '"', ':', ' ']);
    let has_extension =
        name.rsplit_once('.').is_some_and(|(_, end)| !end.is_empty() && end.chars().all(char::is_alphanumeric));
    let is_one_word = !name.contains(' ') && name.ends_with(char::is_alphanumeric);
    (is_one_word || (has_extension && !line.ends_with(':'))).then_some(name)
}

/// Splits off a leading `:start_line:N` and the rule under it.
fn line_hint<'l, 'a>(mut body: &'l [&'a str]) -> (Option<usize>, &'l [&'a str]) {
    let number = body.first().and_then(|line| line.trim().strip_prefix(":start_line:")?.trim().parse::<usize>().ok());
    if number.is_some() {
        body = &body[1..];
        for start in [":end_line:", "-------"] {
            body = &body[usize::from(body.first().is_some_and(|line| line.starts_with(start)))..];
        }
    }
    (number.and_then(|number| number.checked_sub(1)), body)
}

/// The old lines and the new. `width` is that of the block's opening marker.
fn divide<'l, 'a>(body: &'l [&'a str], width: usize) -> Result<(&'l [&'a str], &'l [&'a str]), &'static str> {
    let (mut dividers, mut in_conflict) = (Vec::new(), false);
    for (at, line) in body.iter().enumerate() {
        // The `=======` of a git conflict is the file's own.
        if line.starts_with("<<<<<<< ") || line.starts_with(">>>>>>> ") {
            in_conflict = line.starts_with('<');
        } else if !in_conflict && rule(line).is_some_and(|length| length == 7 || length == width) {
            dividers.push(at);
        }
    }
    let (old, new) = match dividers[..] {
        [at] => (&body[..at], &body[at + 1..]),
        [] => return Err("this block has no `=======` line."),
        _ => return Err("this block has several `=======` lines. Write the file's own as `\\=======`."),
    };
    let ends_with_rule =
        |side: &[&str]| side.last().and_then(|line| rule(line)).is_some_and(|length| (5..10).contains(&length));
    let has_marker = |side: &[&str]| {
        side.iter().any(|line| {
            rule(line).is_none() && ["<<<<<", ">>>>>", "====="].iter().any(|start| line.trim_start().starts_with(start))
        })
    };
    if (ends_with_rule(new) && !ends_with_rule(old)) || (has_marker(new) && !has_marker(old)) {
        return Err("the new lines hold what looks like a marker. If it is meant, put `\\` before it.");
    }
    Ok((old, new))
}

fn unescaped(side: &[&str]) -> String {
    let is_marker = |line: &&str| ["<<<", "===", ">>>", "-------"].iter().any(|start| line.starts_with(start));
    let text: String = side.iter().map(|line| line.strip_prefix('\\').filter(is_marker).unwrap_or(line)).collect();
    lines::with_lf(&text).into_owned()
}
