//! JSON, TOML and YAML, each read into the same tree, so that the pack holds one set of code to walk it.

use saphyr_parser::{Event, Parser};
use serde_json::{Map, Value};

pub(crate) const DEEPEST: usize = 100;

pub(crate) fn json(text: &str) -> Result<Value, String> {
    text.parse().map_err(|error| unreadable(text, "JSON", &format!("{error}")))
}

pub(crate) fn toml(text: &str) -> Result<Value, String> {
    toml::from_str(text).map_err(|error: toml::de::Error| {
        let before = text.bytes().take(error.span().map_or(0, |span| span.start));
        let line = before.filter(|&byte| byte == b'\n').count() + 1;
        unreadable(text, "TOML", &format!("{} at line {line}", error.message()))
    })
}

/// Each document. Every scalar is a string, so that version 1.10 stays as it is.
pub(crate) fn yaml(text: &str) -> Result<Vec<Value>, String> {
    let (mut documents, mut open) = (Vec::new(), Vec::<(Value, Option<String>)>::new());
    for event in Parser::new_from_str(text) {
        let (event, _) = event.map_err(|error| unreadable(text, "YAML", &error.to_string()))?;
        let value = match event {
            _ if open.len() > DEEPEST => return Err(format!("It is nested over {DEEPEST} deep.")),
            Event::Alias(_) => return Err("It has a YAML alias, which pnpm does not write.".to_owned()),
            Event::MappingStart(..) => {
                open.push((Map::new().into(), None));
                continue;
            }
            Event::SequenceStart(..) => {
                open.push((Value::Array(Vec::new()), None));
                continue;
            }
            Event::MappingEnd | Event::SequenceEnd => open.pop().unwrap_or_default().0,
            Event::Scalar(scalar, ..) => scalar.as_ref().into(),
            _ => continue,
        };
        match open.last_mut() {
            Some((Value::Object(map), key)) => match key.take() {
                Some(key) if map.contains_key(&key) => return Err(unreadable(text, "YAML", "a key is there twice")),
                Some(key) => drop(map.insert(key, value)),
                None => *key = Some(string(&value).to_owned()),
            },
            Some((Value::Array(list), _)) => list.push(value),
            _ => documents.push(value),
        }
    }
    Ok(documents)
}

fn unreadable(text: &str, language: &str, cause: &str) -> String {
    match text.lines().position(|line| line.starts_with("<<<<<<< ")) {
        Some(line) => format!("It has a merge conflict at line {}. Resolve that first.", line + 1),
        None => format!("It is not valid {language}: {cause}."),
    }
}

pub(crate) fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

pub(crate) fn entries(map: &Value) -> impl Iterator<Item = (&str, &Value)> {
    map.as_object().into_iter().flatten().map(|(key, value)| (key.as_str(), value))
}

pub(crate) fn string(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// A string that is not empty.
pub(crate) fn text(value: &Value) -> Option<String> {
    Some(string(value).trim()).filter(|text| !text.is_empty()).map(str::to_owned)
}
