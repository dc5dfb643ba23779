//! Reads JSON whose shape is not promised.

use toolcrib_sdk::Value;

/// The items of an array, or none.
pub fn each(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// A string, or an empty one.
pub fn string(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// The items of an array that are strings.
pub fn strings(list: &Value) -> Vec<&str> {
    each(list).filter_map(Value::as_str).collect()
}

/// The lines that are objects.
pub fn objects(text: &str) -> impl Iterator<Item = Value> {
    text.lines().filter(|line| line.starts_with('{')).filter_map(|line| line.parse().ok())
}
