//! YAML, and so JSON too, as a JSON value.

use std::collections::HashMap;

use saphyr_parser::{Event, Parser, ScalarStyle};
use toolcrib_sdk::Value;
use toolcrib_sdk::serde_json::Map;

const DEEPEST: usize = 32;
/// With the aliases written out.
const MOST_NODES: usize = 100_000;

#[derive(Default)]
struct Tree {
    /// The collections that are still open: each one's anchor, the count of nodes before it, and its items.
    open: Vec<(usize, usize, Vec<Value>)>,
    anchors: HashMap<usize, (Value, usize)>,
    nodes: usize,
}

/// The first document, or null.
pub(super) fn parse(text: &str) -> Result<Value, String> {
    let mut tree = Tree::default();
    for event in Parser::new_from_str(text) {
        let (event, span) = event.map_err(|error| format!("line {}: {}", error.marker().line(), error.info()))?;
        if let Some(whole) = tree.take(event).map_err(|cause| format!("line {}: {cause}", span.start.line()))? {
            return Ok(whole);
        }
    }
    Ok(Value::Null)
}

impl Tree {
    /// Returns the document once it is whole.
    fn take(&mut self, event: Event<'_>) -> Result<Option<Value>, String> {
        let (anchor, before, value) = match event {
            Event::SequenceStart(anchor, _) | Event::MappingStart(anchor, _) => {
                self.open.push((anchor, self.nodes, Vec::new()));
                return if self.open.len() > DEEPEST { Err("this nests too deep".to_owned()) } else { Ok(None) };
            }
            Event::SequenceEnd | Event::MappingEnd => {
                let (anchor, before, items) = self.open.pop().unwrap_or_default();
                (anchor, before, if matches!(event, Event::SequenceEnd) { items.into() } else { paired(items)? })
            }
            Event::Scalar(text, ScalarStyle::Plain, anchor, _) => (anchor, self.nodes, plain(&text)),
            Event::Scalar(text, _, anchor, _) => (anchor, self.nodes, text.into()),
            Event::Alias(anchor) => {
                let (value, size) = self.anchors.get(&anchor).ok_or("an alias cannot be inside its anchor")?;
                self.nodes += size;
                (0, self.nodes, value.clone())
            }
            _ => return Ok(None),
        };
        self.nodes += 1;
        if self.nodes > MOST_NODES {
            return Err("with its aliases written out, this is too large".to_owned());
        }
        if anchor != 0 {
            self.anchors.insert(anchor, (value.clone(), self.nodes - before));
        }
        let Some((.., items)) = self.open.last_mut() else { return Ok(Some(value)) };
        items.push(value);
        Ok(None)
    }
}

fn plain(text: &str) -> Value {
    match text {
        "" | "~" => Value::Null,
        _ => text.parse().unwrap_or_else(|_| text.into()),
    }
}

fn paired(items: Vec<Value>) -> Result<Value, String> {
    let (mut map, mut items) = (Map::new(), items.into_iter());
    while let (Some(key), Some(value)) = (items.next(), items.next()) {
        let key = key.as_str().map_or_else(|| key.to_string(), str::to_owned);
        if map.insert(key.clone(), value).is_some() {
            return Err(format!("`{key}` is given twice"));
        }
    }
    Ok(map.into())
}
