//! Other harnesses' names for the tools.
//!
//! A [`Dialect`] is a table. Each row, an [`Alias`], gives a name, the real tool behind it, the
//! parameters that are called something else, and perhaps an adapter for what renaming cannot do.
//! Any other argument passes through, and the real tool's schema judges the result. So policy only
//! ever sees real names.
//!
//! There is no I/O here and no registry: the caller says which tools exist. That lets a guest link
//! this crate as well as the host.
//!
//! [`tagged`] reads the calls that some harnesses' models write as text.

mod adapter;
mod notes;
mod table;
pub mod tagged;
mod wording;

use std::fmt;

use adapter::Adapter;
pub use notes::Said;
pub use table::{AVL, CERVEAU, DIALECTS, RAVEN, SOURCECRAFT};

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
    /// In place of the real tool's description.
    about: Option<&'static str>,
    resumes: bool,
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

    /// The row for a name or a wire name, whether or not its tool exists.
    pub fn alias(self, name: &str) -> Option<&'static Alias> {
        self.aliases.iter().find(|alias| alias.name == name || alias.name.bytes().map(undotted).eq(name.bytes()))
    }

    /// The rows for a real tool, by its full name.
    pub fn aliases_of(self, tool: &str) -> impl Iterator<Item = &'static Alias> {
        self.aliases.iter().filter(move |alias| alias.tool == tool)
    }

    /// The row for `name`, if the dialect has one. It is an error if its tool does not exist.
    pub fn resolve(self, name: &str, exists: impl FnOnce(&str) -> bool) -> Result<Option<&'static Alias>, Error> {
        match self.alias(name) {
            Some(&Alias { name, tool, .. }) if !exists(tool) => Err(Error::Unavailable { name, tool }),
            found => Ok(found),
        }
    }
}

fn undotted(byte: u8) -> u8 {
    if byte == b'.' { b'_' } else { byte }
}

impl Alias {
    /// Its name for model APIs, which reject dots.
    pub fn wire_name(&self) -> String {
        self.name.replace('.', "_")
    }

    /// The real tool that a call with these arguments is to. That is [`Self::tool`], unless one of them picks another.
    pub fn pick(&self, arguments: &Arguments) -> &'static str {
        self.adapter.and_then(|adapter| adapter.pick(arguments)).unwrap_or(self.tool)
    }

    /// Whether a repeated call should go on where the last was cut. That takes memory, so it is the caller's to do.
    pub fn resumes(&self) -> bool {
        self.resumes
    }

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

    fn translate(dialect: Dialect, name: &str, arguments: Value) -> Result<(&'static str, Value), String> {
        let (alias, arguments) = (dialect.alias(name).unwrap(), arguments.as_object().unwrap());
        let translated = alias.translate(arguments.clone()).map_err(|error| error.to_string())?;
        Ok((alias.pick(arguments), translated.into()))
    }

    #[test]
    fn a_count_of_lines_refuses_only_a_content_that_falls_short() {
        let write = |content, count| {
            translate(SOURCECRAFT, "write_to_file", json!({ "content": content, "line_count": count }))
                .map(|call| call.1)
        };
        for (content, count) in [("a\nb", 2), ("a\nb\n", 2), ("a\r\nb\r\n", 3), ("a\nb\nc", 2), ("", 0)] {
            assert_eq!(write(content, count), Ok(json!({ "content": content })));
        }
        for (content, count) in [("a\nb", 3), ("a\nb\n", 4), ("", 1)] {
            assert!(write(content, count).unwrap_err().contains("cut off"), "{content:?}");
        }
    }

    #[test]
    fn a_flag_picks_the_tool_and_a_fixed_value_cannot_be_changed() {
        let exec = |flag: Value| translate(RAVEN, "exec", json!({ "timeout": 5, "run_in_background": flag }));
        assert_eq!(exec(json!("True")), Ok(("exec.start", json!({}))));
        assert_eq!(exec(json!(false)), Ok(("exec.run", json!({ "timeout": 5 }))));
        assert!(exec(json!("later")).unwrap_err().contains("true or false"));
        assert_eq!(translate(AVL, "EnterPlanMode", json!({})), Ok(("agent.mode", json!({ "mode": "plan" }))));
        assert!(translate(AVL, "EnterPlanMode", json!({ "mode": "auto" })).is_err());
    }

    #[test]
    fn each_row_is_found_by_both_of_its_names() {
        for (dialect, row) in DIALECTS.iter().flat_map(|dialect| dialect.aliases.iter().map(move |row| (dialect, row)))
        {
            for name in [row.name, &row.wire_name()] {
                assert!(std::ptr::eq(dialect.alias(name).unwrap(), row), "{name} is in {} twice", dialect.name);
            }
        }
        assert!(RAVEN.alias("read.file").is_none());
    }

    #[test]
    fn a_name_whose_tool_is_missing_says_so() {
        let resolve = |name| CERVEAU.resolve(name, |tool| tool.starts_with("fs.")).map(|row| row.map(|row| row.tool));
        assert_eq!((resolve("apply_patch"), resolve("fs.patch")), (Ok(Some("fs.patch")), Ok(None)));
        assert!(resolve("web_fetch").unwrap_err().to_string().contains("stands for web.fetch"));
    }
}
