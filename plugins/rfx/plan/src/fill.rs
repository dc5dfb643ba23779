//! Fills placeholders. A value is never looked at for more of them.

use std::collections::BTreeMap;
use std::fmt;

use serde_json::{Map, Value};

use crate::{Demand, Field, Part, Source};

/// Linux takes 128 KiB for a variable with its name.
const LONGEST_FOR_A_SHELL: usize = 127 << 10;

/// What a run knows so far. An error is a sentence for the caller.
#[derive(Debug, Default)]
pub struct Values {
    /// The call's arguments.
    pub params: Map<String, Value>,
    /// The output of each step that ran, by its label.
    pub outputs: BTreeMap<String, Value>,
}

impl Values {
    /// An object's fields, filled.
    pub fn object(&self, fields: &[(String, Field)]) -> Result<Map<String, Value>, String> {
        fields.iter().map(|(key, field)| Ok((key.clone(), self.field(field)?))).collect()
    }

    /// A string, filled. A value that is not a string is written as JSON.
    pub fn text(&self, parts: &[Part]) -> Result<String, String> {
        let each = parts.iter().map(|part| match part {
            Part::Literal(text) => Ok(text.clone()),
            Part::Value(source) => self.word(source),
        });
        each.collect()
    }

    /// Refuses a value that a shell would not keep as data.
    pub fn meet(&self, demands: &[(Source, Demand)]) -> Result<(), String> {
        demands.iter().try_for_each(|(source, demand)| demand.check(source, &self.word(source)?))
    }

    fn field(&self, field: &Field) -> Result<Value, String> {
        match field {
            Field::Fixed(value) => Ok(value.clone()),
            Field::Whole(source) => self.get(source).cloned(),
            Field::Text(parts) => self.text(parts).map(Value::String),
            Field::List(items) => items.iter().map(|item| self.field(item)).collect(),
            Field::Map(fields) => self.object(fields).map(Value::Object),
        }
    }

    fn word(&self, source: &Source) -> Result<String, String> {
        self.get(source).map(|value| value.as_str().map_or_else(|| value.to_string(), str::to_owned))
    }

    fn get(&self, source: &Source) -> Result<&Value, String> {
        match source {
            Source::Param(name) => {
                self.params.get(name).ok_or_else(|| format!("{source} has no value: give `{name}`."))
            }
            Source::Output(id) => {
                self.outputs.get(id).ok_or_else(|| format!("{source} has no value: `{id}` was skipped."))
            }
        }
    }
}

impl Field {
    /// What its placeholders stand for.
    pub fn sources(&self) -> Vec<&Source> {
        match self {
            Self::Fixed(_) => Vec::new(),
            Self::Whole(source) => vec![source],
            Self::Text(parts) => parts
                .iter()
                .filter_map(|part| if let Part::Value(source) = part { Some(source) } else { None })
                .collect(),
            Self::List(items) => items.iter().flat_map(Self::sources).collect(),
            Self::Map(fields) => fields.iter().flat_map(|(_, field)| field.sources()).collect(),
        }
    }
}

impl Demand {
    fn check(self, source: &Source, value: &str) -> Result<(), String> {
        if value.len() > LONGEST_FOR_A_SHELL || value.contains('\0') {
            return Err(format!("{source} is over 127 KiB or holds a NUL, so no command can take it. Use a file."));
        }
        match self {
            Self::Fits => Ok(()),
            Self::Inert if may_substitute(value) => Err(format!(
                "{source} has a `[`, a `$` or something else of a shell substitution, and this command has \
                 arithmetic or a computed variable, where bash could run it. Give a value without one."
            )),
            Self::Integer if value.trim().parse::<i64>().is_err() => {
                Err(format!("{source} stands in shell arithmetic, so it must be a whole number."))
            }
            Self::Operand if value.starts_with(['-', '+']) => {
                Err(format!("{source} would be taken for an option, which could run it. Start a path with `./`."))
            }
            Self::Inert | Self::Integer | Self::Operand => Ok(()),
        }
    }
}

/// It goes by single characters, since a script may drop what stands between them, as `read` does with
/// the backslash of `$\(`. A last `<` could join the text after it, and `printf` could make `$` of `\x24`.
fn may_substitute(value: &str) -> bool {
    let is_code = |after: &str| after.starts_with(|c: char| c.is_ascii_digit() || "xuU".contains(c));
    value.contains(['[', '$', '`'])
        || value.ends_with(['<', '>'])
        || (value.contains('(') && value.contains(['<', '>']))
        || value.split('\\').skip(1).any(is_code)
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Param(name) => write!(f, "`{{{{ params.{name} }}}}`"),
            Self::Output(id) => write!(f, "`{{{{ steps.{id}.output }}}}`"),
        }
    }
}
