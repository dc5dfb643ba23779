//! What renaming a parameter cannot do.

use serde_json::Value;

use crate::{Arguments, Error};

/// A change to the arguments, made after they are renamed.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Adapter {
    /// The parameter of this name is the last line to read, where ours is a `limit` from `offset`.
    /// For either end, 0 means none.
    LastLine(&'static str),
}

impl Adapter {
    /// The parameters that it takes away.
    pub(crate) fn params(self) -> impl Iterator<Item = &'static str> {
        match self {
            Self::LastLine(name) => [name].into_iter(),
        }
    }

    pub(crate) fn apply(self, arguments: &mut Arguments) -> Result<(), Error> {
        match self {
            Self::LastLine(name) => last_line(name, arguments),
        }
    }
}

fn last_line(name: &str, arguments: &mut Arguments) -> Result<(), Error> {
    let mut take = |key: &str, what: &str| {
        let line = match arguments.shift_remove(key) {
            None | Some(Value::Null) => Some(0),
            Some(Value::String(text)) => text.trim().parse().ok(),
            Some(other) => other.as_u64(),
        };
        let line = line.ok_or_else(|| Error::Arguments(format!("{what} must be a line's number, from 1")))?;
        Ok(Some(line).filter(|line| *line > 0))
    };
    let (first, last) = (take("offset", "the first line")?, take(name, &format!("`{name}`"))?);
    arguments.extend(first.map(|first| ("offset".to_owned(), first.into())));
    if let Some(last) = last {
        let first = first.unwrap_or(1);
        let before = || Error::Arguments(format!("`{name}` is {last}, which is before the first line, {first}"));
        arguments.insert("limit".to_owned(), (last.checked_sub(first).ok_or_else(before)? + 1).into());
    }
    Ok(())
}
