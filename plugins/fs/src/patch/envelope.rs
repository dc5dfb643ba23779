//! The `*** Begin Patch` form.

use toolcrib_sdk::{Error, Result};

use super::hunk::Hunk;
use super::unified::{fill, without_blank_end};
use super::{Action, Content, Step, is_fence, malformed};
use crate::text::align::Line;
use crate::text::lines::is_blank;

#[derive(PartialEq)]
enum Directive<'a> {
    Begin,
    End,
    File(Action, &'a str),
    MoveTo(&'a str),
    EndOfFile,
}

fn directive(line: &str) -> Option<Directive<'_>> {
    let rest = line.strip_prefix("***")?.trim();
    let (word, name) =
        rest.split_once(':').map_or((rest.trim_end_matches(['*', ' ']), ""), |(word, name)| (word, name.trim()));
    Some(match word.to_ascii_lowercase().as_str() {
        "begin patch" => Directive::Begin,
        "end patch" => Directive::End,
        "add file" => Directive::File(Action::Create, name),
        "update file" => Directive::File(Action::Update, name),
        "delete file" => Directive::File(Action::Delete, name),
        "move to" => Directive::MoveTo(name),
        "end of file" => Directive::EndOfFile,
        _ => return None,
    })
}

pub(super) fn starts(line: &str) -> bool {
    matches!(directive(line), Some(Directive::Begin | Directive::File(..)))
}

pub(super) fn parse<'a>(lines: &[&'a str]) -> Result<Vec<Step<'a>>> {
    let (mut steps, mut at, mut is_inside) = (Vec::new(), 0, false);
    while let Some(line) = lines.get(at) {
        match directive(line) {
            Some(Directive::Begin) => is_inside = true,
            Some(Directive::End) => is_inside = false,
            Some(Directive::File(_, "")) => return Err(malformed(at, "the file's name is missing.")),
            Some(Directive::File(action, name)) => {
                let is_next = |line: &&str| {
                    matches!(directive(line), Some(Directive::Begin | Directive::End | Directive::File(..)))
                };
                let rest = &lines[at + 1..];
                let body = &rest[..rest.iter().position(is_next).unwrap_or(rest.len())];
                let mut own = without_blank_end(body);
                if body.len() == rest.len() && own.last().is_some_and(|last| is_fence(last)) {
                    own = without_blank_end(&own[..own.len() - 1]);
                }
                steps.push(step(action, name, own, at + 1)?);
                at += body.len();
            }
            _ if is_inside && !is_blank(line) => {
                return Err(malformed(
                    at,
                    "expected `*** Update File: PATH`, `*** Add File: PATH` or `*** Delete File: PATH`.",
                ));
            }
            _ => {}
        }
        at += 1;
    }
    Ok(steps)
}

/// `first` is the index of the body's first line in the patch.
fn step<'a>(mut action: Action, name: &str, body: &[&'a str], first: usize) -> Result<Step<'a>> {
    let new_hunk = || Hunk { in_order: true, ..Hunk::default() };
    let (mut hunks, mut hunk) = (Vec::new(), new_hunk());
    let mut at = 0;
    while let Some(line) = body.get(at) {
        let mut length = 1;
        match directive(line) {
            Some(Directive::MoveTo(target)) if action == Action::Update && !target.is_empty() => {
                action = Action::Rename(target.to_owned());
            }
            Some(Directive::EndOfFile) => hunk.at_end = true,
            Some(_) => return Err(malformed(first + at, "`*** Move to: PATH` goes after `*** Update File: PATH`.")),
            None if line.starts_with("@@") => {
                if !hunk.lines.is_empty() {
                    hunks.push(std::mem::replace(&mut hunk, new_hunk()));
                }
                // Models mix in a unified diff's numbers.
                let anchor = line[2..].rsplit("@@").next().unwrap_or_default().trim();
                hunk.anchors.extend(anchor.contains(char::is_alphabetic).then_some(anchor));
            }
            None if action == Action::Create && is_blank(line) => hunk.lines.push(Line::Add("\n")),
            None if action == Action::Create && !line.starts_with(['+', '\\']) => {
                return Err(malformed(first + at, "every line of an added file starts with `+`."));
            }
            None if action == Action::Create => fill(&mut hunk, &[line]),
            None => {
                let is_own = |line: &&&str| !line.starts_with("@@") && directive(line).is_none();
                length = body[at..].iter().take_while(is_own).count();
                fill(&mut hunk, without_blank_end(&body[at..at + length]));
            }
        }
        at += length;
    }
    hunks.extend((!hunk.lines.is_empty()).then_some(hunk));
    let has_changes = hunks.iter().any(Hunk::changes_something);
    if action == Action::Update && !has_changes {
        return Err(Error::invalid(format!("{name} has no hunks with a `+` or `-` line in the patch.")));
    }
    let content = if has_changes { Content::Hunks(hunks) } else { Content::Same };
    Ok(Step { names: vec![name.to_owned()], action, content, executable: None })
}
