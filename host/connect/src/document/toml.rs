//! TOML, whether a table is written with a header, with dotted keys or inline.

mod lists;

use serde_json::Value as Json;
use toml_edit::{Array, DocumentMut, InlineTable, Item, RawString, Table, Value};

pub use self::lists::TomlLists;
use super::{Document, Key, Leaf, Splice, lines};
use crate::{error::Malformed, profile::Quirk};

pub(super) struct Toml {
    source: String,
    /// The tree as it printed before any edit.
    reprinted: String,
    tree: DocumentMut,
    /// Where the next new table sorts among the headers: after all that the file has.
    next_position: isize,
}

impl Toml {
    pub fn parse(text: &str) -> Result<Self, Malformed> {
        let tree: DocumentMut = text.parse().map_err(|error: toml_edit::TomlError| Malformed {
            line: line_at(text, error.span().map_or(0, |span| span.start)),
            cause: format!("invalid TOML: {}", error.message().trim().replace('\n', ", ")),
        })?;
        Ok(Self { source: text.to_owned(), reprinted: tree.to_string(), tree, next_position: isize::MAX / 2 })
    }

    fn item_mut(&mut self, key: Key) -> Option<&mut Item> {
        key.iter().try_fold(self.tree.as_item_mut(), |item, name| item.as_table_like_mut()?.get_mut(name))
    }

    /// A table for the end of the file. Comments that ended the file stay above it, with the keys
    /// that they were written under.
    fn last_table(&mut self) -> Table {
        let above = self.tree.to_string();
        let mut prefix = text_of(Some(self.tree.trailing())).to_owned();
        self.tree.set_trailing("");
        if !prefix.is_empty() && !prefix.ends_with('\n') {
            prefix.push('\n');
        }
        if !above.is_empty() && !above.ends_with("\n\n") {
            prefix.push('\n');
        }
        let mut table = Table::new();
        // Left unset, it becomes a blank line if a key is later added above.
        if !prefix.is_empty() || !above.is_empty() {
            table.decor_mut().set_prefix(prefix);
        }
        table.set_position(Some(self.next_position));
        self.next_position += 1;
        table
    }

    /// Makes the table at `key` unless it exists. Only one that `holds_values` needs a header.
    fn ensure_table(&mut self, key: Key, holds_values: bool) -> Option<()> {
        if find(self.tree.as_item(), key).is_some() {
            return Some(());
        }
        let (name, parents) = key.split_last()?;
        self.ensure_table(parents, false)?;
        let table = if find(self.tree.as_item(), parents)?.is_inline_table() {
            toml_edit::value(InlineTable::new())
        } else if holds_values {
            Item::Table(self.last_table())
        } else {
            let mut table = Table::new();
            table.set_implicit(true);
            Item::Table(table)
        };
        self.item_mut(parents)?.as_table_like_mut()?.insert(name, table);
        Some(())
    }
}

impl Document for Toml {
    fn get(&self, key: Key) -> Option<Json> {
        find(self.tree.as_item(), key).map(item_to_json)
    }

    fn line(&self, key: Key) -> Option<usize> {
        // Only the read-only form of the tree keeps positions.
        let tree = toml_edit::Document::parse(self.source.as_str()).ok()?;
        let (name, parents) = key.split_last()?;
        let span = find(tree.as_item(), parents)?.as_table_like()?.key(name)?.span()?;
        Some(line_at(&self.source, span.start))
    }

    fn set(&mut self, key: Key, leaf: Leaf) {
        let Some((name, parents)) = key.split_last() else { return };
        let value = match leaf {
            Leaf::Bool(flag) => Value::from(flag),
            Leaf::Text(text) => string(text),
            Leaf::List(items) => items.iter().map(|item| string(item)).collect(),
        };
        self.ensure_table(parents, true);
        if let Some(old) = self.item_mut(key).and_then(Item::as_value_mut) {
            replace(old, value);
        } else if let Some(table) = self.item_mut(parents).and_then(Item::as_table_like_mut) {
            table.insert(name, Item::Value(value));
        }
    }

    fn splice(&mut self, key: Key, index: usize, splice: Splice) {
        let Some(list) = self.item_mut(key).and_then(Item::as_array_mut) else { return };
        match (splice, list.get_mut(index)) {
            (Splice::Insert(text), _) => insert(list, index, text),
            (Splice::Replace(text), Some(old)) => replace(old, string(text)),
            (Splice::Remove, Some(_)) => drop(list.remove(index)),
            (_, None) => {}
        }
    }

    fn render(&self) -> String {
        let edited = self.tree.to_string();
        // Lines know nothing of tables, so what is carried over must prove to mean the same.
        let means_the_same = |text: &String| Self::parse(text).is_ok_and(|toml| toml.get(&[]) == self.get(&[]));
        lines::carry_over(&self.source, &self.reprinted, &edited)
            .filter(means_the_same)
            .unwrap_or_else(|| lines::join(&self.source, edited.lines()))
    }

    fn quirks(&self) -> Vec<Quirk> {
        Vec::new()
    }
}

fn find<'a>(top: &'a Item, key: Key) -> Option<&'a Item> {
    key.iter().try_fold(top, |item, name| item.as_table_like()?.get(name))
}

fn line_at(text: &str, offset: usize) -> usize {
    1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count()
}

fn text_of(raw: Option<&RawString>) -> &str {
    raw.and_then(RawString::as_str).unwrap_or_default()
}

/// A string on one line, so that the file's line ends cannot become part of it. JSON's escapes
/// are TOML's too.
fn string(text: &str) -> Value {
    let one_line = text.contains('\n').then(|| Json::from(text).to_string().parse().ok());
    one_line.flatten().unwrap_or_else(|| text.into())
}

/// Swaps a value and keeps the comments around it.
fn replace(old: &mut Value, mut new: Value) {
    *new.decor_mut() = old.decor().clone();
    *old = new;
}

/// Inserts an element laid out like the one it displaces, or else like the last.
fn insert(list: &mut Array, index: usize, text: &str) {
    let mut new = string(text);
    if let Some(next) = list.get_mut(index) {
        // An element's prefix starts with the comment that ends the line before, so the new one
        // takes it over and leaves only the indentation.
        let prefix = text_of(next.decor().prefix()).to_owned();
        next.decor_mut().set_prefix(separator(&prefix));
        new.decor_mut().set_prefix(prefix);
    } else if let Some(last) = list.iter().last() {
        new.decor_mut().set_prefix(separator(text_of(last.decor().prefix())));
    }
    list.insert_formatted(index, new);
}

fn separator(prefix: &str) -> &str {
    prefix.rfind('\n').map_or(" ", |at| &prefix[at..])
}

fn table_to_json(table: &Table) -> Json {
    table.iter().map(|(name, item)| (name, item_to_json(item))).collect()
}

fn item_to_json(item: &Item) -> Json {
    match item {
        Item::Table(table) => table_to_json(table),
        Item::ArrayOfTables(tables) => tables.iter().map(table_to_json).collect(),
        Item::Value(value) => value_to_json(value),
        Item::None => Json::Null,
    }
}

/// Types that no merged key may hold become null, which fails every type check.
fn value_to_json(value: &Value) -> Json {
    match value {
        Value::String(text) => text.value().as_str().into(),
        Value::Boolean(flag) => (*flag.value()).into(),
        Value::Array(list) => list.iter().map(value_to_json).collect(),
        Value::InlineTable(table) => table.iter().map(|(name, value)| (name, value_to_json(value))).collect(),
        Value::Integer(_) | Value::Float(_) | Value::Datetime(_) => Json::Null,
    }
}
