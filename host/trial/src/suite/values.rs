//! Values that check themselves as they are read, so that a mistake gets its line.

use std::fmt::Write;

use regex_automata::meta::Regex;
use serde::{Deserialize, Serialize, Serializer};
use serde_json::{Map, Value};
use toolcrib::{escape_controls, quote};

/// A path in the scratch workspace.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(try_from = "String")]
pub(crate) struct FilePath(String);

/// A JSON object, written as a table or, since TOML has no null, as JSON in a string.
#[derive(Clone, Default, Deserialize)]
#[serde(try_from = "Json")]
pub(crate) struct Arguments(pub(crate) Map<String, Value>);

/// A TOML value as JSON. A date becomes its text.
#[derive(Clone, Deserialize)]
#[serde(try_from = "toml::Value")]
pub(crate) struct Json(pub(crate) Value);

#[derive(Clone, Deserialize)]
#[serde(untagged, expecting = "a string or a list of strings")]
pub(crate) enum OneOrMany {
    One(String),
    Many(Vec<String>),
}

#[derive(Clone, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Pattern {
    written: String,
    regex: Regex,
}

impl FilePath {
    pub(crate) fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for FilePath {
    type Error = String;

    fn try_from(path: String) -> Result<Self, String> {
        let names: Vec<_> = path.split('/').filter(|name| !matches!(*name, "" | ".")).collect();
        if path.starts_with('/') || path.contains('\0') || names.is_empty() || names.contains(&"..") {
            return Err(format!("{} is not a path inside the folder: write it relative, without `..`", quote(&path)));
        }
        Ok(Self(names.join("/")))
    }
}

impl TryFrom<toml::Value> for Json {
    type Error = String;

    fn try_from(value: toml::Value) -> Result<Self, String> {
        let convert = |value| Self::try_from(value).map(|json| json.0);
        Ok(Self(match value {
            toml::Value::String(text) => text.into(),
            toml::Value::Integer(number) => number.into(),
            toml::Value::Float(number) if number.is_finite() => number.into(),
            toml::Value::Float(number) => return Err(format!("JSON has no number {number}: write a finite one")),
            toml::Value::Boolean(flag) => flag.into(),
            toml::Value::Datetime(time) => time.to_string().into(),
            toml::Value::Array(items) => items.into_iter().map(convert).collect::<Result<_, _>>()?,
            toml::Value::Table(table) => {
                table.into_iter().map(|(key, value)| Ok((key, convert(value)?))).collect::<Result<_, String>>()?
            }
        }))
    }
}

impl TryFrom<Json> for Arguments {
    type Error = String;

    fn try_from(Json(value): Json) -> Result<Self, String> {
        const FORM: &str = "write a table, such as { path = \"a.txt\" }, or a JSON object in a string";
        match value {
            Value::Object(entries) => Ok(Self(entries)),
            Value::String(text) => serde_json::from_str(&text).map(Self).map_err(|_| FORM.to_owned()),
            _ => Err(FORM.to_owned()),
        }
    }
}

impl Serialize for Arguments {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        fn fits_toml(value: &Value) -> bool {
            match value {
                Value::Null => false,
                Value::Number(number) => number.is_i64() || number.is_f64(),
                Value::Array(items) => items.iter().all(fits_toml),
                Value::Object(entries) => entries.values().all(fits_toml),
                Value::Bool(_) | Value::String(_) => true,
            }
        }
        if self.0.values().all(fits_toml) {
            return self.0.serialize(serializer);
        }
        Value::Object(self.0.clone()).to_string().serialize(serializer)
    }
}

impl OneOrMany {
    pub(crate) fn all(given: &Option<Self>) -> &[String] {
        match given {
            None => &[],
            Some(Self::One(one)) => std::slice::from_ref(one),
            Some(Self::Many(many)) => many,
        }
    }
}

impl Pattern {
    pub(crate) fn is_in(&self, text: &str) -> bool {
        self.regex.is_match(text)
    }

    pub(crate) fn quoted(&self) -> String {
        quote(&self.written)
    }
}

impl TryFrom<String> for Pattern {
    type Error = String;

    fn try_from(written: String) -> Result<Self, String> {
        let regex = Regex::new(&written).map_err(|error| {
            let cause = error.syntax_error().map_or_else(|| error.to_string(), ToString::to_string);
            // The lines before the last draw the pattern.
            let cause = cause.lines().last().unwrap_or_default().trim_start_matches("error: ");
            format!("{} is not a regular expression: {cause}", quote(&written))
        })?;
        Ok(Self { written, regex })
    }
}

/// A value as TOML on one line, with nothing in it that a terminal would act on.
pub(crate) fn inline(value: &Value) -> String {
    match value {
        Value::String(text) => string(text),
        Value::Array(items) => format!("[{}]", items.iter().map(inline).collect::<Vec<_>>().join(", ")),
        Value::Object(entries) if !entries.is_empty() => {
            let is_bare = |key: &str| !key.is_empty() && key.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
            let entries = entries.iter().filter(|(_, value)| !value.is_null());
            let entries = entries.map(|(key, value)| {
                format!("{} = {}", if is_bare(key) { key.clone() } else { string(key) }, inline(value))
            });
            format!("{{ {} }}", entries.collect::<Vec<_>>().join(", "))
        }
        other => other.to_string(),
    }
}

/// JSON's escapes are TOML's too.
fn string(text: &str) -> String {
    Value::from(text).to_string().chars().fold(String::new(), |mut written, c| {
        if escape_controls(c.encode_utf8(&mut [0; 4])).len() == c.len_utf8() {
            written.push(c);
        } else {
            let _ = write!(written, "\\u{:04x}", u32::from(c));
        }
        written
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn printed_arguments_read_back_the_same() {
        #[derive(Deserialize)]
        struct Line {
            args: Arguments,
        }
        for args in [
            json!({ "a b": "\"\\\n\r\0\x1b\x7f\u{202e}é🦀", "": [1, -0.5, 1e300, true, {}, []], "c": { "d.e": "" } }),
            json!({ "a": [null], "b": "\u{2028}" }),
            json!({ "a": u64::MAX }),
        ] {
            let line = format!("args = {}", inline(&json!(Arguments(args.as_object().unwrap().clone()))));
            assert_eq!(escape_controls(&line), line);
            assert_eq!(Value::Object(toml::from_str::<Line>(&line).unwrap().args.0), args, "{line}");
        }
    }
}
