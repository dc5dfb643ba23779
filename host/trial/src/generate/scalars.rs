//! Awkward strings and numbers.

use fastrand::Rng;
use serde_json::{Value, json};

use super::{pattern, size};

const LONG: usize = 5000;
const FROM_PATTERN: usize = 24;
const MOST_PATHS: usize = 6;
/// The largest that JavaScript holds exactly.
const LARGEST_EXACT: i64 = (1 << 53) - 1;

/// They are harmless even to a tool that runs them, and name no host that exists.
const AWKWARD: [&str; 24] = [
    "",
    " ",
    "0",
    "-1",
    "null",
    "two words",
    "line\nbreak\r\n",
    "é日本語🦀",
    "e\u{301}\u{202e}İß",
    "\u{1b}[0m\t\u{7f}",
    "a\0b",
    "it's \"quoted\" \\",
    "$(echo a) `echo b`; echo c | cat & $HOME",
    "--help",
    "*?[a",
    "(a+{",
    "%s %n {0} {{ x }} ${x}",
    "<b>&amp;</b>",
    "a/b?c=d&e#f%zz",
    "https://example.test/a?b=c",
    ".",
    "missing.txt",
    "missing/folder/",
    "../outside.txt",
];

/// For an object that takes any.
pub(super) const KEYS: [&str; 4] = ["", "two words", "é🦀", "__proto__"];

pub(super) fn plain_string(name: &str, schema: &Value, paths: &[String], rng: &mut Rng) -> String {
    let name = name.to_ascii_lowercase();
    let has = |words: &[&str]| words.iter().any(|word| name.contains(word));
    let likely = match paths.first() {
        _ if has(&["dir", "folder", "root"]) => ".",
        Some(path) if has(&["path", "file"]) => path,
        _ if has(&["url"]) => "https://example.test/",
        _ if has(&["host", "site", "domain"]) => "example.test",
        _ => "sample",
    };
    let mut fitting = fitting(schema, vec![likely.to_owned()], rng).into_iter();
    fitting.next().unwrap_or_else(|| likely.to_owned())
}

pub(super) fn strings(schema: &Value, paths: &[String], rng: &mut Rng) -> Vec<Value> {
    let mut texts = AWKWARD.map(str::to_owned).to_vec();
    for path in paths.iter().take(MOST_PATHS) {
        texts.push(path.clone());
        texts.extend(path.rsplit_once('/').map(|(folder, _)| folder.to_owned()));
    }
    texts.push("x".repeat(size(schema, "maxLength").unwrap_or(LONG)));
    let mut texts = fitting(schema, texts, rng);
    texts.sort();
    texts.dedup();
    texts.into_iter().map(Value::from).collect()
}

/// The texts brought to the schema's length. With a pattern, those of them that match, and then some made from it.
fn fitting(schema: &Value, texts: Vec<String>, rng: &mut Rng) -> Vec<String> {
    let (shortest, longest) = (size(schema, "minLength").unwrap_or(0), size(schema, "maxLength").unwrap_or(usize::MAX));
    let fit = |text: String| {
        let length = text.chars().count().max(shortest).min(longest);
        text.chars().chain(std::iter::repeat('x')).take(length).collect::<String>()
    };
    let mut texts: Vec<_> = texts.into_iter().map(fit).collect();
    if let Some(written) = schema["pattern"].as_str()
        && let Some(regex) = pattern::compile(written)
    {
        let examples = pattern::examples(written, FROM_PATTERN, shortest, rng);
        // A pattern without an anchor admits anything on that side.
        let joined = texts.iter().zip(examples.iter().cycle()).filter_map(|(text, example)| {
            [format!("{text}{example}"), format!("{example}{text}")].into_iter().find(|both| regex.is_match(both))
        });
        let joined: Vec<_> = joined.collect();
        texts.extend(examples.into_iter().chain(joined));
        texts.retain(|text| regex.is_match(text) && (shortest..=longest).contains(&text.chars().count()));
    }
    texts
}

/// Never empty. The first is the most ordinary.
pub(super) fn numbers(schema: &Value) -> Vec<Value> {
    let whole = [1, 0, -1, 2, 255, 65_536, i64::from(i32::MAX) + 1, LARGEST_EXACT, -LARGEST_EXACT, i64::MAX, i64::MIN];
    let mut numbers = whole.map(Value::from).to_vec();
    let is_integer = schema["type"] == "integer";
    if !is_integer {
        numbers.extend([0.5, -0.1, 1e-300, 1e300].map(Value::from));
    }
    for (key, inwards) in [("minimum", 1), ("maximum", -1)] {
        match (schema[key].as_i64(), schema[key].as_f64()) {
            (Some(bound), _) => numbers.extend([bound, bound.saturating_add(inwards)].map(Value::from)),
            (None, Some(bound)) if is_integer => numbers.extend([bound.floor(), bound.ceil()].map(|n| json!(n as i64))),
            (None, bound) => numbers.extend(bound.map(Value::from)),
        }
    }
    let bounds = schema["minimum"].as_f64().unwrap_or(f64::MIN)..=schema["maximum"].as_f64().unwrap_or(f64::MAX);
    numbers.retain(|number| number.as_f64().is_some_and(|number| bounds.contains(&number)));
    if numbers.is_empty() { vec![0.into()] } else { numbers }
}

/// For a parameter of any type.
pub(super) fn anything() -> Vec<Value> {
    let values =
        json!([null, true, 0, -1.5, i64::MAX, "", "é🦀 '\"$(echo a)", [], [[null], 1], {}, { "": { "a": [] } }]);
    values.as_array().cloned().unwrap_or_default()
}
