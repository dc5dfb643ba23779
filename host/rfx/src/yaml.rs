//! From bytes to a tree that knows its lines, within bounds.

use std::collections::{HashMap, HashSet};

use saphyr_parser::{Event, Parser, ScalarStyle, ScanError, Tag};
use toolcrib_policy::{decode_document, quote};

use crate::LARGEST_FILE;
use crate::node::{Entry, Kind, Node, Remark, Result};

const DEEPEST: usize = 32;
/// What a node counts for beyond its text.
const PER_NODE: usize = 16;
/// The size of the tree with its aliases written out, and of the copies that are kept for them.
const LARGEST_TREE: usize = 2 << 20;

const UNQUOTED: &str = "a value that starts with `{{` needs quotes, or YAML takes it for a map";

struct Reader<'a, I> {
    events: I,
    text: &'a str,
    /// Each anchored node, with its size and its height.
    anchors: HashMap<usize, (Node, usize, usize)>,
    size: usize,
}

pub(crate) fn parse(bytes: &[u8]) -> Result<Node> {
    if bytes.len() > LARGEST_FILE {
        return Err(Remark::new(1, "a file may be 256 KiB at most: move long scripts into files of their own"));
    }
    let text = decode_document(bytes).map_err(|error| Remark::new(error.line.unwrap_or(1), error.message))?;
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    if let Some(at) = text.find('\0') {
        return Err(Remark::new(text[..at].matches('\n').count() + 1, "this line has a NUL: save the file as UTF-8"));
    }
    let events = Parser::new_from_str(&text).map(|event| event.map(|(event, span)| (event, span.start.line())));
    let mut reader = Reader { events, text: &text, anchors: HashMap::new(), size: 0 };
    let mut document = None;
    loop {
        match reader.next()? {
            (Event::StreamEnd, _) => {
                return document.ok_or_else(|| Remark::new(1, "the file is empty: start with `rfx: 1`"));
            }
            (Event::StreamStart | Event::DocumentStart(_) | Event::DocumentEnd, _) => {}
            (event, line) => match reader.node(event, line, 0)?.0 {
                node if node.is_null() => {}
                node if document.is_none() => document = Some(node),
                _ => return Err(Remark::new(line, "a second document starts here: give each its own file")),
            },
        }
    }
}

impl<'a, I: Iterator<Item = Result<(Event<'a>, usize), ScanError>>> Reader<'a, I> {
    fn next(&mut self) -> Result<(Event<'a>, usize)> {
        self.events.next().unwrap_or(Ok((Event::StreamEnd, 1))).map_err(|error| {
            let line = error.marker().line().clamp(1, self.text.lines().count().max(1));
            Remark::new(line, format!("this is not YAML: {}{}", error.info(), hint(self.text, line)))
        })
    }

    /// The node that starts with `event`, and its height.
    fn node(&mut self, event: Event<'a>, line: usize, depth: usize) -> Result<(Node, usize)> {
        let too_deep = || Remark::new(line, format!("this nests more than {DEEPEST} deep: flatten it"));
        if depth > DEEPEST {
            return Err(too_deep());
        }
        let before = self.size;
        self.grow(PER_NODE, line)?;
        let (kind, height, anchor) = match event {
            Event::Alias(anchor) => {
                let found = self.anchors.get(&anchor).cloned();
                let (node, size, height) =
                    found.ok_or_else(|| Remark::new(line, "an alias cannot be inside its anchor"))?;
                self.grow(size, line)?;
                return if depth + height > DEEPEST { Err(too_deep()) } else { Ok((node, height)) };
            }
            Event::Scalar(text, style, anchor, tag) => {
                self.grow(text.len(), line)?;
                let plain = !is_string(tag.as_deref(), line)? && style == ScalarStyle::Plain;
                (Kind::Scalar { text: text.into_owned(), plain }, 0, anchor)
            }
            Event::SequenceStart(anchor, _) => {
                let (items, height) = self.children(depth)?;
                (Kind::List(items), height, anchor)
            }
            Event::MappingStart(anchor, _) => {
                let (items, height) = self.children(depth)?;
                (Kind::Map(entries(items)?), height, anchor)
            }
            _ => return Err(Remark::new(line, "this is not YAML: a value is missing")),
        };
        let node = Node { line, kind };
        if anchor != 0 {
            let size = self.size - before;
            self.grow(size, line)?;
            self.anchors.insert(anchor, (node.clone(), size, height));
        }
        Ok((node, height))
    }

    fn children(&mut self, depth: usize) -> Result<(Vec<Node>, usize)> {
        let (mut items, mut highest) = (Vec::new(), 0);
        loop {
            match self.next()? {
                (Event::SequenceEnd | Event::MappingEnd, _) => return Ok((items, highest + 1)),
                (event, line) => {
                    let (item, height) = self.node(event, line, depth + 1)?;
                    items.push(item);
                    highest = highest.max(height);
                }
            }
        }
    }

    fn grow(&mut self, size: usize, line: usize) -> Result<()> {
        self.size += size;
        if self.size > LARGEST_TREE {
            return Err(Remark::new(line, "with its aliases written out, this file is over 2 MiB: use fewer"));
        }
        Ok(())
    }
}

/// Pairs keys with values, and takes in what `<<` merges.
fn entries(items: Vec<Node>) -> Result<Vec<Entry>> {
    let (mut entries, mut merged, mut seen) = (Vec::new(), Vec::new(), HashSet::new());
    let mut items = items.into_iter();
    while let (Some(key), Some(mut value)) = (items.next(), items.next()) {
        // The parser places an absent value at whatever comes next.
        if value.is_null() {
            value.line = key.line;
        }
        match key.kind {
            Kind::Scalar { text, plain: true } if text == "<<" => {
                for map in value.one_or_many() {
                    merged.extend_from_slice(map.entries("`<<`")?);
                }
            }
            Kind::Scalar { text, .. } if seen.insert(text.clone()) => {
                entries.push(Entry { key: text, line: key.line, value })
            }
            Kind::Scalar { text, .. } => {
                return Err(Remark::new(key.line, format!("{} is given twice: keep one", quote(&text))));
            }
            _ => return Err(Remark::new(key.line, UNQUOTED)),
        }
    }
    entries.extend(merged.into_iter().filter(|entry| seen.insert(entry.key.clone())));
    Ok(entries)
}

fn is_string(tag: Option<&Tag>, line: usize) -> Result<bool> {
    match tag {
        None => Ok(false),
        Some(tag) if tag.is_yaml_core_schema() && tag.suffix != "binary" => Ok(tag.suffix == "str"),
        Some(_) => Err(Remark::new(line, "a value that starts with `!` needs quotes, or YAML takes it for a tag")),
    }
}

/// The likely cause, where the parser's words would not tell a person.
fn hint(text: &str, line: usize) -> String {
    let written = text.lines().nth(line - 1).unwrap_or_default();
    let value = written.split_once(": ").map_or("", |(_, value)| value.trim_start());
    let hint = match () {
        () if text.lines().any(|line| line.starts_with("```")) => "remove the Markdown fence",
        () if written.trim_start_matches(' ').starts_with('\t') => "indent with spaces, not tabs",
        () if written.contains(['\u{a0}', '\u{201c}', '\u{2018}']) => "type its no-break spaces and curly quotes again",
        () if value.starts_with("{{") => UNQUOTED,
        () if value.contains(": ") || value.contains("{{") => {
            "put the value in quotes, or on lines of its own under `|`"
        }
        () => return String::new(),
    };
    format!("; {hint}")
}
