//! Parameters from a JSON Schema that was not written for Toolcrib, such as another server's.
//!
//! What parameters cannot say is left out, so they accept at least what the schema does, but for one thing: an
//! object that names its properties takes no others unless it says so. Whoever wrote the schema checks the rest.

use serde_json::{Map, Value};

use crate::{Param, ParamType, Params};

/// References can make a small schema endless. Past any of these bounds, a value may be anything.
const DEEPEST: usize = 12;
const MOST_PARTS: usize = 2000;
/// The text that is taken from a schema may be this many times its size, and a little more.
const GROWTH: (usize, usize) = (4, 16 << 10);
/// The keys whose values are copied to each place that refers to them.
const COPIED: [&str; 7] = ["description", "enum", "const", "default", "format", "pattern", "required"];

type Object = Map<String, Value>;

struct Reader<'a> {
    root: &'a Value,
    parts_left: usize,
    bytes_left: usize,
    /// Otherwise a default is only described.
    fills_defaults: bool,
    /// The references that are being followed.
    within: Vec<&'a str>,
}

impl Params {
    /// The parameters of a tool whose arguments fit `schema`. Local references are inlined; no other is followed.
    pub fn from_schema(schema: &Value) -> Self {
        Self::read(schema, true)
    }

    /// The same, for arguments that are passed on: a default is described, and whoever wrote the schema fills it in.
    pub fn from_forwarded_schema(schema: &Value) -> Self {
        Self::read(schema, false)
    }

    fn read(schema: &Value, fills_defaults: bool) -> Self {
        let bytes_left = GROWTH.0 * schema.to_string().len() + GROWTH.1;
        let mut reader =
            Reader { root: schema, parts_left: MOST_PARTS, bytes_left, fills_defaults, within: Vec::new() };
        let whole = reader.param(schema, 0);
        let mut params = whole.properties.unwrap_or_else(|| Self { is_open: true, ..Self::default() });
        params.is_open |= whole.values.is_some();
        // Model APIs reject alternatives at the top, so what any of them names is offered.
        for alternative in whole.any_of.into_iter().flatten().filter_map(|alternative| alternative.properties) {
            for (name, param) in alternative.named {
                let loose = Param { description: param.description.clone(), ..Param::of(ParamType::Any) };
                let offered = Param { required: false, default: None, ..param };
                let known = params.named.entry(name).or_insert_with(|| offered.clone());
                if *known != offered && !known.required {
                    *known = loose;
                }
            }
        }
        params
    }
}

impl<'a> Reader<'a> {
    fn param(&mut self, schema: &'a Value, depth: usize) -> Param {
        let (mut layers, outer) = (Vec::new(), self.within.len());
        self.gather(schema, depth, &mut layers);
        let param = self.merged(&layers, depth);
        self.within.truncate(outer);
        param
    }

    /// A schema, and each that it takes in by `$ref` or `allOf`.
    fn gather(&mut self, schema: &'a Value, depth: usize, layers: &mut Vec<&'a Object>) {
        let Some(own) = schema.as_object().filter(|_| depth <= DEEPEST && self.parts_left > 0) else { return };
        let names = own.get("properties").and_then(Value::as_object).into_iter().flat_map(Map::keys).map(String::len);
        let copied = COPIED.iter().filter_map(|key| own.get(*key)).map(|value| value.to_string().len());
        let Some(bytes_left) = self.bytes_left.checked_sub(names.chain(copied).sum()) else {
            self.parts_left = 0;
            return;
        };
        (self.parts_left, self.bytes_left) = (self.parts_left - 1, bytes_left);
        layers.push(own);
        let pointer = own.get("$ref").and_then(Value::as_str).and_then(|reference| reference.strip_prefix('#'));
        if let Some(pointer) = pointer.filter(|pointer| !self.within.contains(pointer))
            && let Some(target) = self.root.pointer(pointer)
        {
            self.within.push(pointer);
            self.gather(target, depth + 1, layers);
        }
        list(own.get("allOf")).iter().for_each(|part| self.gather(part, depth + 1, layers));
    }

    fn merged(&mut self, layers: &[&'a Object], depth: usize) -> Param {
        let get = |key: &str| layers.iter().find_map(|layer| layer.get(key));
        let types: Vec<_> = get("type").map_or(&[][..], |named| list_or_one(named)).iter().collect();
        let kinds: Vec<ParamType> =
            types.iter().filter_map(|name| serde_json::from_value((*name).clone()).ok()).collect();
        let (nulls, alternatives): (Vec<_>, Vec<_>) =
            list(get("anyOf").or_else(|| get("oneOf"))).iter().partition(|alternative| alternative["type"] == "null");
        let mut alternatives: Vec<_> = alternatives.into_iter().map(|one| self.param(one, depth + 1)).collect();

        let mut param = match kinds[..] {
            [kind] => self.typed(kind, layers, depth),
            [] if get("properties").is_some() => self.typed(ParamType::Object, layers, depth),
            // How an optional value is most often written.
            [] if alternatives.len() == 1 => alternatives.remove(0),
            [] => Param::of(ParamType::Any),
            _ => {
                alternatives = kinds.iter().map(|kind| self.typed(*kind, layers, depth)).collect();
                Param::of(ParamType::Any)
            }
        };
        let is_open = alternatives.iter().any(|one| one.kind == ParamType::Any && one.allowed.is_none());
        if param.kind == ParamType::Object && !alternatives.is_empty() {
            param.values = Some(Box::new(Param::of(ParamType::Any)));
        }
        if !alternatives.is_empty() && (depth == 0 || (param.kind == ParamType::Any && !is_open)) {
            param.any_of = Some(alternatives);
        }
        param.is_nullable |= !nulls.is_empty() || types.iter().any(|name| *name == "null");
        param.is_nullable |= get("nullable").is_some_and(|flag| flag == true) || param.kind == ParamType::Any;

        let hints =
            ["format", "pattern"].into_iter().filter_map(|key| Some(format!("({key}: {})", get(key)?.as_str()?)));
        let default = get("default").filter(|default| !default.is_null());
        let hints = hints.chain(default.filter(|_| !self.fills_defaults).map(|value| format!("(default: {value})")));
        let described = get("description").and_then(Value::as_str).map(str::to_owned).or(param.description.take());
        param.description = described.into_iter().chain(hints).reduce(|text, hint| format!("{text} {hint}"));

        // Each of these is kept only where it fits the type.
        let values = get("const").map(std::slice::from_ref).or_else(|| get("enum").map(|values| list(Some(values))));
        if let Some(values) = values {
            param.is_nullable |= values.contains(&Value::Null);
            let allowed = Some(values.iter().filter(|value| !value.is_null()).cloned().collect());
            let bare = Param { allowed, ..Param::of(param.kind) };
            param.allowed = bare.check().ok().and(bare.allowed);
        }
        if let Some(default) = default.filter(|_| self.fills_defaults) {
            param.default = param.takes_as_default(default).then(|| default.clone());
        }
        param
    }

    fn typed(&mut self, kind: ParamType, layers: &[&'a Object], depth: usize) -> Param {
        let get = |key: &str| layers.iter().find_map(|layer| layer.get(key));
        let count = |key: &str| get(key)?.as_u64()?.try_into().ok();
        let bound = |keys: [&str; 2]| keys.into_iter().find_map(|key| get(key)?.as_number().cloned());
        let mut param = Param::of(kind);
        match kind {
            ParamType::String => (param.min_length, param.max_length) = (count("minLength"), count("maxLength")),
            ParamType::Integer | ParamType::Number => {
                param.minimum = bound(["minimum", "exclusiveMinimum"]);
                param.maximum = bound(["maximum", "exclusiveMaximum"]);
            }
            ParamType::Array => {
                let items = get("items").filter(|_| get("prefixItems").is_none()).unwrap_or(&Value::Null);
                param.items = Some(Box::new(self.param(items, depth + 1)));
                (param.min_length, param.max_length) = (count("minItems"), count("maxItems"));
            }
            ParamType::Object => {
                let others = get("additionalProperties").filter(|others| **others != false);
                let by_pattern = get("patternProperties").map(|_| &Value::Null);
                param.values = by_pattern.or(others).map(|others| Box::new(self.param(others, depth + 1)));
                // With no properties, a whole schema is a tool with no arguments, and a part is a free-form object.
                let has_names = |layer: &&Object| {
                    layer.get("properties").and_then(Value::as_object).is_some_and(|all| depth == 0 || !all.is_empty())
                };
                let is_closed =
                    layers.iter().any(has_names) || get("additionalProperties").is_some_and(|any| any == false);
                param.properties = is_closed.then(|| self.properties(layers, depth));
            }
            ParamType::Boolean | ParamType::Any => {}
        }
        param
    }

    fn properties(&mut self, layers: &[&'a Object], depth: usize) -> Params {
        let mut params = Params::default();
        for (name, schema) in layers.iter().filter_map(|layer| layer.get("properties")?.as_object()).flatten() {
            if !params.named.contains_key(name) {
                params.named.insert(name.clone(), self.param(schema, depth + 1));
            }
        }
        for name in layers.iter().flat_map(|layer| list(layer.get("required"))).filter_map(Value::as_str) {
            let param = params.named.entry(name.to_owned()).or_insert(Param::of(ParamType::Any));
            param.required = param.default.is_none();
        }
        // In a manifest, this name stands for all the parameters together.
        params.is_open = params.named.shift_remove("*").is_some();
        params
    }
}

fn list(value: Option<&Value>) -> &[Value] {
    value.and_then(Value::as_array).map_or(&[], Vec::as_slice)
}

fn list_or_one(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::{Limits, check_arguments};

    fn checked(schema: &Value, arguments: Value) -> Result<Value, String> {
        let checked = check_arguments("a.b", &Params::from_schema(schema), arguments, &Limits::default());
        checked.map(|text| text.parse().unwrap()).map_err(|error| error.message)
    }

    #[test]
    fn references_are_inlined_and_arguments_coerced() {
        let schema = json!({
            "$defs": { "Size": { "type": "integer", "exclusiveMinimum": 0, "description": "How many" } },
            "type": "object",
            "properties": {
                "size": { "allOf": [{ "$ref": "#/$defs/Size" }], "default": 3 },
                "note": { "anyOf": [{ "type": "string", "format": "date" }, { "type": "null" }], "default": null },
                "$top": { "type": ["boolean", "null"] },
            },
            "required": ["note"],
        });
        let shown = Value::Object(Params::from_schema(&schema).schema());
        let size = json!({ "type": "integer", "description": "How many", "default": 3, "minimum": 0 });
        assert_eq!(shown["properties"]["size"], size);
        assert_eq!(shown["properties"]["note"], json!({ "type": "string", "description": "(format: date)" }));
        let given = json!({ "note": null, "$top": "true" });
        assert_eq!(checked(&schema, given), Ok(json!({ "size": 3, "note": null, "$top": true })));
        assert!(checked(&schema, json!({})).unwrap_err().contains("`note` is required"));
        assert!(checked(&schema, json!({ "note": "", "sise": 1 })).unwrap_err().contains("Did you mean `size`?"));
    }

    #[test]
    fn a_forwarded_default_is_described_and_not_sent() {
        let params =
            Params::from_forwarded_schema(&json!({ "properties": { "n": { "type": "integer", "default": 3 } } }));
        assert_eq!(params.schema()["properties"]["n"], json!({ "type": "integer", "description": "(default: 3)" }));
        assert_eq!(check_arguments("a.b", &params, json!({}), &Limits::default()).unwrap(), "{}");
    }

    #[test]
    fn what_cannot_be_said_is_let_through() {
        let given = json!({ "a": [1, "x"], "b": { "c": null } });
        for schema in [
            json!({ "type": "object" }),
            json!(true),
            json!({ "$ref": "https://example.com/schema" }),
            json!({ "properties": {}, "additionalProperties": true }),
            json!({ "properties": { "a": {}, "b": { "type": "object", "properties": {} } } }),
            json!({ "properties": {}, "patternProperties": { "^.$": {} } }),
            json!({ "properties": { "a": { "type": "array", "prefixItems": [{}], "items": { "type": "string" } }, "b": {} } }),
            json!({ "properties": { "a": { "enum": [[1, "x"]] }, "b": { "type": "object", "default": 7 } } }),
            json!({ "oneOf": [{ "properties": { "a": { "type": "string" } } }, { "properties": { "a": { "type": "array" } } }] }),
        ] {
            assert_eq!(checked(&schema, given.clone()).as_ref(), Ok(&given), "{schema}");
        }
    }

    #[test]
    fn a_schema_cannot_grow_without_end() {
        let wide =
            |reference: String| (0..30).map(|at| (format!("p{at}"), json!({ "$ref": reference }))).collect::<Object>();
        let levels: Object = (0..30)
            .map(|at| (format!("d{at}"), json!({ "properties": wide(format!("#/$defs/d{}", (at + 1) % 30)) })))
            .collect();
        let long =
            json!({ "$defs": { "d": { "description": "x".repeat(9000) } }, "properties": wide("#/$defs/d".into()) });
        for schema in
            [json!({ "$defs": levels, "$ref": "#/$defs/d0" }), json!({ "properties": wide("#".into()) }), long]
        {
            let shown = Value::Object(Params::from_schema(&schema).schema()).to_string();
            assert!(shown.len() < 100_000 && !shown.contains("$ref"), "{}", shown.len());
        }
    }
}
