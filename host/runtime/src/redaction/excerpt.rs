//! Bounded copies for the log, with known secrets and likely ones removed.

use serde_json::{Map, Value};

use super::{MARK, Redactor, Spans, shapes};

/// How far past a cut to look, so that what it splits is still recognised.
const LOOK_AHEAD: usize = 256;
const LONGEST_STRING: usize = 2000;
const LONGEST_KEY: usize = 100;
/// Of a call's arguments in all.
const MOST_BYTES: usize = 6000;
/// What a value costs beyond its text.
const OVERHEAD: usize = 8;
const DEEPEST: usize = 8;
const MORE: &str = "…";

impl Redactor {
    /// About the first `most` bytes of `text`, and how many more there were.
    pub(crate) fn excerpt(&self, text: &str, most: usize) -> String {
        let searcher = self.searcher();
        let ahead = searcher.as_ref().map_or(0, |searcher| searcher.max_pattern_len()).max(LOOK_AHEAD);
        let (end, seen) = (text.floor_char_boundary(most), &text[..text.floor_char_boundary(most + ahead)]);
        let mut spans = searcher.map(|searcher| Spans::of(&searcher, seen)).unwrap_or_default();
        shapes::find(seen, &mut spans.0);
        let shown = spans.hide(seen, end);
        if end < text.len() { format!("{shown}{MORE} (+{} bytes)", text.len() - end) } else { shown.into_owned() }
    }

    /// A call's arguments. Each string is cut apart, so that a file's content does not crowd out its path.
    pub(crate) fn excerpt_json(&self, value: &Value) -> Value {
        self.copy(value, DEEPEST, &mut { MOST_BYTES })
    }

    fn copy(&self, value: &Value, depth: usize, room: &mut usize) -> Value {
        *room = room.saturating_sub(OVERHEAD);
        match value {
            Value::String(text) => self.copy_text(text, LONGEST_STRING.min(*room / 2).max(LONGEST_KEY), room).into(),
            Value::Array(_) | Value::Object(_) if depth == 0 => MORE.into(),
            Value::Array(items) => {
                let (mut copy, mut follows_option) = (Vec::new(), false);
                for item in items {
                    if *room == 0 {
                        copy.push(format!("{MORE} (+{} items)", items.len() - copy.len()).into());
                        break;
                    }
                    copy.push(if follows_option { mark(room) } else { self.copy(item, depth - 1, room) });
                    follows_option = !follows_option && item.as_str().is_some_and(is_secret_option);
                }
                copy.into()
            }
            Value::Object(entries) => {
                let mut copy = Map::new();
                for (index, (key, item)) in entries.iter().enumerate() {
                    if *room == 0 {
                        copy.insert(MORE.to_owned(), format!("(+{} keys)", entries.len() - index).into());
                        break;
                    }
                    let secret = shapes::is_secret_name(key) && !item.is_boolean() && !item.is_null();
                    let key = self.copy_text(key, LONGEST_KEY, room);
                    copy.insert(key, if secret { mark(room) } else { self.copy(item, depth - 1, room) });
                }
                copy.into()
            }
            Value::Number(number) if self.searcher().is_some_and(|known| known.is_match(&number.to_string())) => {
                MARK.into()
            }
            scalar => scalar.clone(),
        }
    }

    fn copy_text(&self, text: &str, most: usize, room: &mut usize) -> String {
        let copy = self.excerpt(text, most);
        *room = room.saturating_sub(copy.len());
        copy
    }
}

fn mark(room: &mut usize) -> Value {
    *room = room.saturating_sub(MARK.len() + OVERHEAD);
    MARK.into()
}

/// Such as `--password`, whose value is the next word.
fn is_secret_option(word: &str) -> bool {
    word.starts_with("--") && !word.contains(['=', ' ']) && shapes::is_secret_name(word)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_cut_shows_no_part_of_a_secret() {
        let (redactor, secret) = (Redactor::default(), "Z".repeat(400));
        redactor.add(&secret);
        assert_eq!(redactor.excerpt(&format!("ab {secret} cd"), 6), "ab [redacted]… (+400 bytes)");
        assert_eq!(redactor.excerpt(&format!("ab ghp_{}", "x".repeat(36)), 10), "ab [redacted]… (+33 bytes)");
    }

    #[test]
    fn values_go_by_their_names() {
        let given = json!({ "env": { "NPM_TOKEN": "a" }, "args": ["--password", "b", "c"], "secret": false });
        let expected = json!({ "env": { "NPM_TOKEN": MARK }, "args": ["--password", MARK, "c"], "secret": false });
        assert_eq!(Redactor::default().excerpt_json(&given), expected);
    }

    #[test]
    fn arguments_of_any_shape_are_bounded() {
        let long = "é".repeat(100_000);
        let keys: Map<_, _> = (0..10_000).map(|n| (format!("{n}token"), json!(n))).collect();
        let deep = (0..100).fold(json!(1), |inner, _| json!([inner]));
        for given in [json!(vec![&long; 50]), json!(vec![0; 100_000]), keys.into(), deep, json!({ &long: 1 })] {
            let size = Redactor::default().excerpt_json(&given).to_string().len();
            assert!(size < 3 * MOST_BYTES, "{size}");
        }
        assert_eq!(Redactor::default().excerpt_json(&json!({ "old": long, "new": long, "path": "a" }))["path"], "a");
    }
}
