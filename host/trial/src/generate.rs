//! Arguments that a JSON Schema admits, and that a tool's author may not have thought of.
//!
//! A value need not be sure to fit: the host checks it, and one that is turned away is not counted.

mod pattern;
mod scalars;

use fastrand::Rng;
use serde_json::{Map, Value, json};

/// A schema may be a stranger's, so what it can make the generator build is bounded.
const DEEPEST: usize = 6;
const MOST_EDGES: usize = 256;
const MOST_PROPERTIES: usize = 64;
const ROOM: usize = 100_000;
const MANY_ITEMS: usize = 50;

pub(crate) struct Generator {
    rng: Rng,
    /// Files of the workspace.
    paths: Vec<String>,
    /// The values and characters that may still be made for the present ordinary value.
    room: usize,
}

impl Generator {
    pub(crate) fn new(seed: u64, paths: Vec<String>) -> Self {
        Self { rng: Rng::with_seed(seed), paths, room: ROOM }
    }

    /// Ordinary arguments: those that are required, or all.
    pub(crate) fn ordinary(&mut self, schema: &Value, all: bool) -> Map<String, Value> {
        self.room = ROOM;
        self.object(schema, all, 0)
    }

    /// Changes to one parameter each, in no order.
    pub(crate) fn changes(&mut self, schema: &Value) -> Vec<(String, Value)> {
        self.property_edges(schema, 0)
    }

    pub(crate) fn rng(&mut self) -> &mut Rng {
        &mut self.rng
    }

    fn object(&mut self, schema: &Value, all: bool, depth: usize) -> Map<String, Value> {
        let is_required =
            |name: &str| schema["required"].as_array().is_some_and(|names| names.iter().any(|n| n == name));
        let given = properties(schema).filter(|(name, _)| all || is_required(name));
        given.map(|(name, inner)| (name.clone(), self.plain(name, inner, depth + 1))).collect()
    }

    /// The value most likely to be accepted.
    fn plain(&mut self, name: &str, schema: &Value, depth: usize) -> Value {
        self.room = self.room.saturating_sub(1);
        let listed = schema.get("default").or(schema.get("const")).or(schema["enum"].get(0));
        if self.room == 0 || depth > DEEPEST || listed.is_some() {
            return listed.filter(|_| self.room > 0).cloned().unwrap_or_default();
        }
        if let Some(branch) = branches(schema).first() {
            return self.plain(name, branch, depth + 1);
        }
        match schema["type"].as_str().unwrap_or("string") {
            "integer" | "number" => scalars::numbers(schema).swap_remove(0),
            "boolean" => false.into(),
            "null" => Value::Null,
            "array" => self.items(name, schema, size(schema, "minItems").unwrap_or(0).max(1), depth),
            "object" => self.object(schema, false, depth).into(),
            _ => {
                let text = scalars::plain_string(name, schema, &self.paths, &mut self.rng);
                self.room = self.room.saturating_sub(text.len());
                text.into()
            }
        }
    }

    fn items(&mut self, name: &str, schema: &Value, count: usize, depth: usize) -> Value {
        let count = count.min(size(schema, "maxItems").unwrap_or(ROOM));
        (0..count).map_while(|_| (self.room > 0).then(|| self.plain(name, &schema["items"], depth + 1))).collect()
    }

    /// The values at the edges of what the schema admits.
    fn edges(&mut self, name: &str, schema: &Value, depth: usize) -> Vec<Value> {
        self.room = ROOM;
        let branches = branches(schema);
        let mut edges = match (schema["enum"].as_array(), schema.get("const"), schema["type"].as_str()) {
            _ if depth > DEEPEST => Vec::new(),
            (Some(choices), ..) => choices.clone(),
            (_, Some(only), _) => vec![only.clone()],
            _ if !branches.is_empty() => {
                branches.iter().flat_map(|branch| self.edges(name, branch, depth + 1)).collect()
            }
            (.., Some("string")) => scalars::strings(schema, &self.paths, &mut self.rng),
            (.., Some("integer" | "number")) => scalars::numbers(schema),
            (.., Some("boolean")) => vec![true.into(), false.into()],
            (.., Some("null")) => vec![Value::Null],
            (.., Some("array")) => self.array_edges(name, schema, depth),
            (.., Some("object")) => self.object_edges(schema, depth),
            _ => scalars::anything(),
        };
        self.rng.shuffle(&mut edges);
        edges.truncate(MOST_EDGES >> depth.saturating_sub(1));
        edges
    }

    fn array_edges(&mut self, name: &str, schema: &Value, depth: usize) -> Vec<Value> {
        let (fewest, most) = (size(schema, "minItems").unwrap_or(0), size(schema, "maxItems").unwrap_or(MANY_ITEMS));
        let rest = self.items(name, schema, fewest.saturating_sub(1), depth);
        let mut edges = [fewest, fewest.max(2), most].map(|count| self.items(name, schema, count, depth)).to_vec();
        let with = |item| rest.as_array().into_iter().flatten().cloned().chain([item]).collect();
        edges.extend(self.edges(name, &schema["items"], depth + 1).into_iter().map(with));
        edges
    }

    fn object_edges(&mut self, schema: &Value, depth: usize) -> Vec<Value> {
        let least = self.object(schema, false, depth);
        let mut edges = vec![least.clone().into(), self.object(schema, true, depth).into()];
        let mut changes = self.property_edges(schema, depth);
        changes.truncate(MOST_EDGES);
        if schema.get("properties").is_none() {
            let values = &schema["additionalProperties"];
            let plain = self.plain("", values, depth + 1);
            changes.extend(scalars::KEYS.map(|key| (key.to_owned(), plain.clone())));
            changes.extend(self.edges("", values, depth + 1).into_iter().map(|value| ("key".to_owned(), value)));
        }
        edges.extend(changes.into_iter().map(|change| least.clone().into_iter().chain([change]).collect::<Value>()));
        edges
    }

    /// Parameters take turns, so that however few changes are used, none is left out for another's sake.
    fn property_edges(&mut self, schema: &Value, depth: usize) -> Vec<(String, Value)> {
        let mut turns = Vec::new();
        for (name, inner) in properties(schema).take(MOST_PROPERTIES) {
            let edges = self.edges(name, inner, depth + 1).into_iter().enumerate();
            turns.extend(edges.map(|(turn, value)| (turn, (name.clone(), value))));
        }
        turns.sort_by_key(|(turn, _)| *turn);
        turns.into_iter().map(|(_, change)| change).collect()
    }
}

fn properties(schema: &Value) -> impl Iterator<Item = (&String, &Value)> {
    schema["properties"].as_object().into_iter().flatten()
}

/// Each alternative of `anyOf`, `oneOf` or a list of types, with the keys that stand beside it.
fn branches(schema: &Value) -> Vec<Value> {
    let Some((key, list)) = ["anyOf", "oneOf", "type"].into_iter().find_map(|key| Some((key, schema[key].as_array()?)))
    else {
        return Vec::new();
    };
    let merged = |branch: &Value| {
        let own = if key == "type" { json!({ "type": branch }) } else { branch.clone() };
        let beside = schema.as_object().into_iter().flatten().filter(|(name, _)| *name != key);
        beside.chain(own.as_object().into_iter().flatten()).map(|(name, value)| (name.clone(), value.clone())).collect()
    };
    list.iter().take(MOST_PROPERTIES).map(merged).collect()
}

fn size(schema: &Value, key: &str) -> Option<usize> {
    schema[key].as_u64().map(|size| usize::try_from(size).unwrap_or(ROOM).min(ROOM))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn edges(schema: Value) -> Vec<Value> {
        let changes = Generator::new(7, vec!["src/a.rs".to_owned()]).changes(&json!({ "properties": { "p": schema } }));
        changes.into_iter().map(|(_, value)| value).collect()
    }

    #[test]
    fn numbers_reach_their_bounds_and_stay_inside() {
        let found = edges(json!({ "type": "integer", "minimum": -3, "maximum": 900 }));
        assert!([-3, 0, 900].iter().all(|bound| found.contains(&json!(bound))), "{found:?}");
        assert!(found.iter().all(|value| (-3..=900).contains(&value.as_i64().unwrap())));
        let found = edges(json!({ "type": "number", "minimum": 0.25, "maximum": 0.3 }));
        assert!(
            found.contains(&json!(0.3)) && found.iter().all(|value| (0.25..=0.3).contains(&value.as_f64().unwrap()))
        );
    }

    #[test]
    fn strings_are_awkward_and_of_the_right_length() {
        let found = edges(json!({ "type": "string" }));
        assert!(["", "src/a.rs", "missing.txt"].iter().all(|text| found.contains(&json!(text))));
        let lengths = edges(json!({ "type": "string", "minLength": 3, "maxLength": 40 }));
        let lengths: Vec<_> = lengths.iter().map(|text| text.as_str().unwrap().chars().count()).collect();
        assert_eq!((lengths.iter().min(), lengths.iter().max()), (Some(&3), Some(&40)));
    }

    #[test]
    fn strings_fit_their_pattern() {
        for pattern in [r"^[A-Z]{2,5}-\d+$", r"^(main|release/[^\s/]+)$", r"\.rs$", r"^\p{Greek}*x?$"] {
            let (found, regex) =
                (edges(json!({ "type": "string", "pattern": pattern })), pattern::compile(pattern).unwrap());
            assert!(found.len() > 5 && found.iter().all(|text| regex.is_match(text.as_str().unwrap())), "{found:?}");
        }
    }

    #[test]
    fn every_branch_and_choice_is_tried() {
        let found = edges(json!({ "oneOf": [{ "type": "string", "enum": ["a", "b"] }, { "type": "boolean" }] }));
        assert!(found.len() == 4 && [json!("a"), json!("b"), json!(true)].iter().all(|value| found.contains(value)));
        let found = edges(json!({}));
        assert!([Value::is_null, Value::is_array, Value::is_string].iter().all(|is| found.iter().any(is)));
    }

    #[test]
    fn a_schema_cannot_ask_for_endless_values() {
        let nest = |items, _| json!({ "type": "array", "minItems": 1_000_000_000, "items": items });
        let schema =
            json!({ "required": ["p"], "properties": { "p": (0..9).fold(json!({ "type": "string" }), nest) } });
        assert!(Value::Object(Generator::new(1, Vec::new()).ordinary(&schema, true)).to_string().len() < 1 << 20);
    }
}
