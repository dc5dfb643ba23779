//! Other harnesses' names for the tools.
//!
//! A [`Dialect`] is a table. Each row, an [`Alias`], gives a name, the real tool behind it, the
//! parameters that are called something else, and perhaps an adapter for what renaming cannot do.
//! Any other argument passes through, and the real tool's schema judges the result. So policy only
//! ever sees real names.
//!
//! There is no I/O here and no registry: the caller says which tools exist. That lets a guest link
//! this crate as well as the host.

mod adapter;
mod table;

use std::fmt;

use adapter::Adapter;
pub use table::{CERVEAU, DIALECTS};

/// A call's arguments.
pub type Arguments = serde_json::Map<String, serde_json::Value>;

/// One harness's names.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Dialect {
    /// What the user calls it.
    pub name: &'static str,
    /// Its tools.
    pub aliases: &'static [Alias],
}

/// One tool as a dialect has it.
#[derive(Clone, Copy, Debug)]
pub struct Alias {
    /// Its name there.
    pub name: &'static str,
    /// The real tool's full name.
    pub tool: &'static str,
    /// Each parameter's name there, and here.
    renamed: &'static [(&'static str, &'static str)],
    adapter: Option<Adapter>,
}

/// Why a call cannot be translated. It reads as a sentence without its full stop.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// The dialect has the name, but the host lacks the tool.
    Unavailable {
        /// The dialect's name for it.
        name: &'static str,
        /// The real one.
        tool: &'static str,
    },
    /// The arguments are wrong, for this reason.
    Arguments(String),
}

impl Dialect {
    /// The dialect of this name.
    pub fn named(name: &str) -> Option<Self> {
        DIALECTS.iter().copied().find(|dialect| dialect.name == name)
    }

    /// The row for `name`, whether or not its tool exists.
    pub fn alias(self, name: &str) -> Option<&'static Alias> {
        self.aliases.iter().find(|alias| alias.name == name)
    }

    /// The row for `name`, if the dialect has one. It is an error if its tool does not exist.
    pub fn resolve(self, name: &str, exists: impl FnOnce(&str) -> bool) -> Result<Option<&'static Alias>, Error> {
        match self.alias(name) {
            Some(&Alias { name, tool, .. }) if !exists(tool) => Err(Error::Unavailable { name, tool }),
            found => Ok(found),
        }
    }
}

impl Alias {
    /// The real tool's arguments.
    pub fn translate(&self, mut arguments: Arguments) -> Result<Arguments, Error> {
        for &(theirs, ours) in self.renamed {
            if let Some(value) = arguments.shift_remove(theirs).filter(|value| !value.is_null())
                && arguments.insert(ours.to_owned(), value).is_some_and(|other| !other.is_null())
            {
                return Err(Error::Arguments(format!("`{theirs}` and `{ours}` are the same parameter: give one")));
            }
        }
        self.adapter.map_or(Ok(()), |adapter| adapter.apply(&mut arguments))?;
        Ok(arguments)
    }

    /// The parameters that it takes besides the real tool's.
    pub fn own_params(&self) -> impl Iterator<Item = &'static str> {
        self.renamed.iter().map(|(theirs, _)| *theirs).chain(self.adapter.into_iter().flat_map(Adapter::params))
    }

    /// What the dialect calls one of the real tool's parameters.
    pub fn name_for<'a>(&self, param: &'a str) -> &'a str {
        self.renamed.iter().find(|(_, ours)| *ours == param).map_or(param, |(theirs, _)| theirs)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unavailable { name, tool } => {
                write!(f, "`{name}` stands for {tool}, which this version of Toolcrib does not have")
            }
            Self::Arguments(why) => f.write_str(why),
        }
    }
}

impl std::error::Error for Error {}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn read(arguments: Value) -> Result<Value, String> {
        let alias = Dialect::named("cerveau").unwrap().alias("read").unwrap();
        alias.translate(arguments.as_object().unwrap().clone()).map(Value::Object).map_err(|error| error.to_string())
    }

    #[test]
    fn a_range_of_lines_becomes_an_offset_and_a_limit() {
        assert_eq!(read(json!({ "path": "a" })), Ok(json!({ "path": "a" })));
        assert_eq!(read(json!({ "from_line": "3", "to_line": 4 })), Ok(json!({ "offset": 3, "limit": 2 })));
        assert_eq!(read(json!({ "from_line": 0, "to_line": 4 })), Ok(json!({ "limit": 4 })));
        assert!(read(json!({ "from_line": 5, "to_line": 4 })).unwrap_err().contains("before the first line"));
        assert!(read(json!({ "to_line": -1 })).unwrap_err().contains("`to_line` must be"));
        assert!(read(json!({ "from_line": 1, "offset": 2 })).unwrap_err().contains("give one"));
    }

    #[test]
    fn a_name_whose_tool_is_missing_says_so() {
        let resolve = |name| CERVEAU.resolve(name, |tool| tool.starts_with("fs.")).map(|row| row.map(|row| row.tool));
        assert_eq!((resolve("apply_patch"), resolve("fs.patch")), (Ok(Some("fs.patch")), Ok(None)));
        assert!(resolve("web_fetch").unwrap_err().to_string().contains("stands for web.fetch"));
    }
}
