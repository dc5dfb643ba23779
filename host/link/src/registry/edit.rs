//! Adds and cuts whole lines of `machines.toml`, so that comments and every other byte stay.

use std::ops::Range;

use serde::Serialize;
use toml_edit::{Document, Item};

use crate::{Entry, Facts, Machine};

pub(super) fn with(text: &str, Machine { id, entry }: &Machine) -> Option<String> {
    let text = if text.trim().is_empty() { "format = 1\n" } else { text };
    let text = with_table(text, text.len(), id, &Entry { facts: None, ..entry.clone() })?;
    entry.facts.as_ref().map_or(Some(text.clone()), |facts| with_facts(&text, id, facts))
}

pub(super) fn without(text: &str, id: &str) -> Option<String> {
    Some(cut(text, &lines_of(text, &["machines", id])?))
}

pub(super) fn with_facts(text: &str, id: &str, facts: &Facts) -> Option<String> {
    let old = lines_of(text, &["machines", id, "facts"]).unwrap_or_default();
    let rest = cut(text, &old);
    // Only where a table began can another be put without taking the keys that follow.
    let header = old.first().filter(|&first| text[first.clone()].trim_start().starts_with('['));
    with_table(&rest, header.map_or(rest.len(), |header| header.start), &format!("{id}.facts"), facts)
}

fn with_table(text: &str, at: usize, name: &str, table: &impl Serialize) -> Option<String> {
    let (before, after) = text.split_at_checked(at)?;
    let gap = if before.ends_with('\n') { "\n" } else { "\n\n" };
    let added = format!("{gap}[machines.{name}]\n{}", toml::to_string(table).ok()?);
    Some([before, &added.replace('\n', if text.contains("\r\n") { "\r\n" } else { "\n" }), after].concat())
}

fn cut(text: &str, lines: &[Range<usize>]) -> String {
    let kept = text.char_indices().filter(|(at, _)| !lines.iter().any(|line| line.contains(at)));
    kept.map(|(_, c)| c).collect()
}

/// The lines that define what is at `path`, in order, each header with the blank line above it.
fn lines_of(text: &str, path: &[&str]) -> Option<Vec<Range<usize>>> {
    let document = Document::parse(text).ok()?;
    let line_start = |at: usize| text[..at].rfind('\n').map_or(0, |end| end + 1);
    let line_end = |at: usize| text[at..].find('\n').map_or(text.len(), |end| at + end + 1);
    let mut items = vec![path.iter().try_fold(document.as_item(), |item, key| item.get(key))?];
    let mut lines = Vec::new();
    while let Some(item) = items.pop() {
        let Item::Table(table) = item else {
            lines.push(item.span().map(|span| line_start(span.start)..line_end(span.end))?);
            continue;
        };
        items.extend(table.iter().map(|(_, item)| item));
        if !table.is_implicit() && !table.is_dotted() {
            let start = line_start(table.span()?.start);
            let above = line_start(start.saturating_sub(1));
            lines.push(if text[above..start].trim().is_empty() { above } else { start }..line_end(start));
        }
    }
    lines.sort_by_key(|line| line.start);
    Some(lines)
}
