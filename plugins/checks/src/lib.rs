//! What the `test`, `lint`, `sast` and `gate` packs have in common.

#![allow(missing_docs, reason = "it is not for the authors of other packs")]

pub mod changes;
pub mod child;
pub mod files;
pub mod findings;
pub mod scope;
pub mod text;

use toolcrib_sdk::Value;

/// The items of a JSON array, or none.
pub fn each(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// A JSON string, or an empty one.
pub fn string(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// The lines that are JSON objects.
pub fn objects(text: &str) -> impl Iterator<Item = Value> {
    text.lines().filter(|line| line.starts_with('{')).filter_map(|line| line.parse().ok())
}
