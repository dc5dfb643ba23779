//! Type-checked edits that change a value only where it differs, whatever the file's format.

use std::path::Path;

use serde_json::{Map, Value};

use crate::{
    Error,
    document::{Document, Format, Key, Leaf, Splice},
    profile::Quirk,
};

/// One config file being edited in memory.
pub(crate) struct Merge<'a> {
    file: &'a Path,
    format: Format,
    /// Never edited, so that an error names a line of the file as the user has it.
    original: Box<dyn Document>,
    document: Box<dyn Document>,
    changed: bool,
}

impl<'a> Merge<'a> {
    pub fn open(file: &'a Path, format: Format, text: &str) -> Result<Self, Error> {
        let parse = || format.parse(text).map_err(|malformed| malformed.in_file(file));
        Ok(Self { file, format, original: parse()?, document: parse()?, changed: false })
    }

    /// The new text, or `None` if the file already said everything.
    pub fn finish(self) -> Option<String> {
        self.changed.then(|| self.document.render())
    }

    pub fn quirks(&self) -> Vec<Quirk> {
        self.original.quirks()
    }

    pub fn file(&self) -> &Path {
        self.file
    }

    pub fn line(&self, key: Key) -> usize {
        self.original.line(key).unwrap_or(1)
    }

    /// The map at `key`; empty if there is none.
    pub fn map(&self, key: Key) -> Result<Map<String, Value>, Error> {
        Ok(self.typed(key, self.format.map_name(), |value| value.as_object().cloned())?.unwrap_or_default())
    }

    pub fn list(&self, key: Key) -> Result<Option<Vec<String>>, Error> {
        self.typed(key, "a list of strings", |value| serde_json::from_value(value).ok())
    }

    pub fn set_bool(&mut self, key: Key, flag: bool) -> Result<(), Error> {
        if self.typed(key, "true or false", |value| value.as_bool())? != Some(flag) {
            self.set(key, Leaf::Bool(flag));
        }
        Ok(())
    }

    pub fn set_text(&mut self, key: Key, text: &str) -> Result<(), Error> {
        if self.typed(key, "a string", |value| value.as_str().map(|old| old == text))? != Some(true) {
            self.set(key, Leaf::Text(text));
        }
        Ok(())
    }

    /// Makes the list at `key` equal to `new`, element by element, so that its comments survive.
    pub fn set_list(&mut self, key: Key, new: &[String]) -> Result<(), Error> {
        let Some(old) = self.list(key)? else {
            self.set(key, Leaf::List(new));
            return Ok(());
        };
        self.changed |= old != new;
        let mut old = old.iter().peekable();
        for (index, item) in new.iter().enumerate() {
            match old.next_if(|&old| old == item || !new[index..].contains(old)) {
                Some(old) if old == item => {}
                Some(_) => self.document.splice(key, index, Splice::Replace(item)),
                None => self.document.splice(key, index, Splice::Insert(item)),
            }
        }
        for _ in old {
            self.document.splice(key, new.len(), Splice::Remove);
        }
        Ok(())
    }

    /// Appends those of `items` that the list at `key` lacks, making the list if need be.
    pub fn extend_list(&mut self, key: Key, items: &[&str]) -> Result<(), Error> {
        let mut list = self.list(key)?.unwrap_or_default();
        for &item in items {
            if !list.iter().any(|old| old == item) {
                list.push(item.to_owned());
            }
        }
        self.set_list(key, &list)
    }

    fn set(&mut self, key: Key, leaf: Leaf) {
        self.document.set(key, leaf);
        self.changed = true;
    }

    /// The value at `key`, provided that only maps lead to it and that `convert` accepts it.
    fn typed<T>(
        &self,
        key: Key,
        expected: &'static str,
        convert: impl FnOnce(Value) -> Option<T>,
    ) -> Result<Option<T>, Error> {
        if let Some((_, parent)) = key.split_last() {
            self.map(parent)?;
        }
        let wrong_type = || Error::WrongType {
            file: self.file.to_owned(),
            line: self.line(key),
            key: match key {
                [] => "the top level".to_owned(),
                _ => format!("`{}`", key.join(".")),
            },
            expected,
        };
        self.document.get(key).map(|value| convert(value).ok_or_else(wrong_type)).transpose()
    }
}
