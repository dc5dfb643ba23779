//! A YAML value, and ways to read one that say what is wrong and where.

use serde_json::{Number, Value};
use toolcrib_policy::{did_you_mean, quote};

pub(crate) type Result<T, E = Remark> = std::result::Result<T, E>;

/// A mistake, or a notice.
#[derive(Clone, Debug)]
pub(crate) struct Remark {
    pub(crate) line: usize,
    pub(crate) text: String,
}

#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub(crate) line: usize,
    pub(crate) kind: Kind,
}

#[derive(Clone, Debug)]
pub(crate) enum Kind {
    /// The text is kept, so that `1.10` can be a version and `true` a command.
    Scalar {
        text: String,
        plain: bool,
    },
    List(Vec<Node>),
    Map(Vec<Entry>),
}

#[derive(Clone, Debug)]
pub(crate) struct Entry {
    pub(crate) key: String,
    pub(crate) line: usize,
    pub(crate) value: Node,
}

/// A map. A key with no value counts as absent.
#[derive(Clone, Copy, Default)]
pub(crate) struct Table<'a> {
    pub(crate) entries: &'a [Entry],
    pub(crate) line: usize,
}

impl Remark {
    pub(crate) fn new(line: usize, text: impl Into<String>) -> Self {
        Self { line, text: text.into() }
    }
}

impl Node {
    pub(crate) fn remark(&self, text: impl Into<String>) -> Remark {
        Remark::new(self.line, text)
    }

    pub(crate) fn is_null(&self) -> bool {
        matches!(&self.kind, Kind::Scalar { text, plain: true } if matches!(&**text, "" | "~" | "null" | "Null" | "NULL"))
    }

    pub(crate) fn text(&self, what: &str) -> Result<&str> {
        match &self.kind {
            Kind::Scalar { text, .. } => Ok(text),
            _ => Err(self.remark(format!("{what} must be text: put it in quotes if it has `[`, `{{` or `: `"))),
        }
    }

    pub(crate) fn flag(&self, what: &str) -> Result<bool> {
        match self.text(what).unwrap_or_default().to_ascii_lowercase().as_str() {
            "true" | "yes" | "on" => Ok(true),
            "false" | "no" | "off" => Ok(false),
            _ => Err(self.remark(format!("{what} must be true or false"))),
        }
    }

    pub(crate) fn count(&self, what: &str) -> Result<u32> {
        let count = self.text(what).ok().and_then(|text| text.replace('_', "").parse().ok());
        count.ok_or_else(|| self.remark(format!("{what} must be a whole number from 0 to {}", u32::MAX)))
    }

    /// What `choices` pairs with its text.
    pub(crate) fn choice<T: Copy>(&self, what: &str, choices: &[(&str, T)]) -> Result<T> {
        let (text, names) = (self.text(what)?, || choices.iter().map(|(name, _)| *name));
        choices.iter().find(|(name, _)| *name == text).map(|(_, chosen)| *chosen).ok_or_else(|| {
            let (all, near) = (names().collect::<Vec<_>>().join(", "), did_you_mean(text, names()));
            self.remark(format!("{what} must be one of {all}, not {}.{near}", quote(text)))
        })
    }

    pub(crate) fn list(&self, what: &str) -> Result<&[Node]> {
        match &self.kind {
            Kind::List(items) if !items.is_empty() => Ok(items),
            _ => Err(self.remark(format!("{what} must be a list, with at least one item"))),
        }
    }

    pub(crate) fn one_or_many(&self) -> &[Node] {
        match &self.kind {
            Kind::List(items) => items,
            _ => std::slice::from_ref(self),
        }
    }

    pub(crate) fn entries(&self, what: &str) -> Result<&[Entry]> {
        match &self.kind {
            Kind::Map(entries) => Ok(entries),
            _ if self.is_null() => Ok(&[]),
            _ => Err(self.remark(format!("{what} must be a map of `key: value`"))),
        }
    }

    /// A map that has only these keys.
    pub(crate) fn table(&self, what: &str, keys: &[&str]) -> Result<Table<'_>> {
        let entries = self.entries(what)?;
        match entries.iter().find(|entry| !keys.contains(&entry.key.as_str())) {
            Some(unknown) => Err(unknown.unknown(what, keys)),
            None => Ok(Table { entries, line: self.line }),
        }
    }

    pub(crate) fn json(&self) -> Value {
        match &self.kind {
            _ if self.is_null() => Value::Null,
            Kind::Scalar { text, plain: true } => match text.as_str() {
                "true" | "True" | "TRUE" => true.into(),
                "false" | "False" | "FALSE" => false.into(),
                _ => text.parse::<Number>().map_or_else(|_| text.as_str().into(), Value::Number),
            },
            Kind::Scalar { text, .. } => text.as_str().into(),
            Kind::List(items) => items.iter().map(Self::json).collect(),
            Kind::Map(entries) => entries.iter().map(|entry| (entry.key.clone(), entry.value.json())).collect(),
        }
    }
}

impl Entry {
    pub(crate) fn unknown(&self, what: &str, keys: &[&str]) -> Remark {
        let near = did_you_mean(&self.key, keys.iter().copied());
        let odd = if self.key.contains('\u{a0}') { " It has a no-break space: type it again." } else { "" };
        let takes = if keys.is_empty() { "none".to_owned() } else { keys.join(", ") };
        Remark::new(self.line, format!("unknown key {} in {what}.{near}{odd} It takes: {takes}", quote(&self.key)))
    }
}

impl<'a> Table<'a> {
    pub(crate) fn entry(self, key: &str) -> Option<&'a Entry> {
        self.entries.iter().find(|entry| entry.key == key && !entry.value.is_null())
    }

    pub(crate) fn get(self, key: &str) -> Option<&'a Node> {
        self.entry(key).map(|entry| &entry.value)
    }

    pub(crate) fn need(self, key: &str) -> Result<&'a Node> {
        self.get(key).ok_or_else(|| match self.entries.iter().find(|entry| entry.key == key) {
            Some(empty) => Remark::new(empty.line, format!("`{key}` needs a value")),
            None => Remark::new(self.line, format!("the key `{key}` is missing")),
        })
    }

    /// The items of a key that takes a scalar or a list.
    pub(crate) fn each(self, key: &str) -> &'a [Node] {
        self.get(key).map_or(&[], Node::one_or_many)
    }

    /// A document's keys. The format comes first, since a later one's keys would pass for mistakes.
    pub(crate) fn of_document(document: &'a Node, what: &str, keys: &[&str]) -> Result<Self> {
        let unchecked = Self { entries: document.entries(what)?, line: document.line };
        if let Some(format) = unchecked.get("rfx").filter(|format| format.text("").ok() != Some("1")) {
            return Err(format.remark("`rfx` must be 1, the only format that this Toolcrib reads"));
        }
        let table = document.table(what, keys)?;
        table.need("rfx").map(|_| table)
    }
}
