//! From JSON Schema to a manifest's parameters, which the host enforces.

use serde_json::{Map, Number, Value, json};
use toolcrib_policy::{Param, quote};

use crate::node::{Entry, Node, Remark, Result, Table};

type Object = Map<String, Value>;

/// Each type, and the keywords that apply to it alone.
const TYPES: [(&str, &[&str]); 6] = [
    ("string", &["pattern", "minLength", "maxLength"]),
    ("number", &BOUNDS),
    ("integer", &BOUNDS),
    ("boolean", &[]),
    ("array", &["items", "minItems", "maxItems"]),
    ("object", &["properties", "required", "additionalProperties"]),
];
const BOUNDS: [&str; 4] = ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"];
const GENERAL: [&str; 7] = ["type", "description", "default", "enum", "const", "anyOf", "oneOf"];
const ANNOTATIONS: [&str; 8] = ["title", "examples", "format", "deprecated", "readOnly", "$schema", "$id", "$comment"];
const UNENFORCED: [&str; 4] = ["uniqueItems", "multipleOf", "minProperties", "maxProperties"];

/// The table of a tool's `params`.
pub(crate) fn read(node: &Node, remarks: &mut Vec<Remark>) -> Result<Object> {
    let mut whole = param(node, Some("object"), remarks)?;
    if whole["type"] != "object" {
        return Err(node.remark("`params` must have `type: object`, and its parameters under `properties`"));
    }
    let table = Table { entries: node.entries("`params`")?, line: node.line };
    if let Some(open) = table.get("additionalProperties").filter(|others| others.json() != false) {
        remarks.push(open.remark("a call may give only the parameters under `properties`, whatever this says"));
    }
    let mut params = whole.get("properties").and_then(Value::as_object).cloned().unwrap_or_default();
    whole.retain(|key, _| key.ends_with("_of"));
    if !whole.is_empty() {
        whole.insert("type".into(), "any".into());
        params.insert("*".into(), whole.into());
    }
    Ok(params)
}

/// One parameter. An alternative has the type of its `outer` schema unless it names another.
fn param(node: &Node, outer: Option<&str>, remarks: &mut Vec<Remark>) -> Result<Object> {
    if node.json() == true {
        return Ok(any());
    }
    let table = Table { entries: node.entries("a schema")?, line: node.line };
    let description = keywords(table, remarks)?;
    let kinds = kinds(table, outer)?;
    let mut param = match kinds[..] {
        [kind] => typed(table, kind, remarks)?,
        [] => any(),
        _ => {
            let each = kinds.iter().map(|kind| typed(table, kind, remarks).map(Value::Object));
            object(json!({ "type": "any", "any_of": each.collect::<Result<Value>>()? }))
        }
    };
    let only = Some(&kinds).filter(|kinds| kinds.len() == 1).map(|kinds| kinds[0]);
    // YAML would make a number of `enum: [1.10]`, even for a string.
    let value =
        |node: &Node| node.text("").ok().filter(|_| only == Some("string")).map_or_else(|| node.json(), Value::from);
    param.extend(description.map(|text| ("description".to_owned(), text.into())));
    param.extend(table.get("default").map(|default| ("default".to_owned(), value(default))));
    let listed = table.get("enum").map(|values| values.list("`enum`")).transpose()?;
    if let Some(values) = table.get("const").map(std::slice::from_ref).or(listed) {
        param.insert("enum".into(), values.iter().filter(|node| !node.is_null()).map(value).collect());
    }
    for (keyword, key) in [("anyOf", "any_of"), ("oneOf", "one_of")] {
        let Some(list) = table.get(keyword) else { continue };
        let alternatives = list.list(&format!("`{keyword}`"))?.iter().filter(|node| !is_only_null(node));
        let each = alternatives.map(|node| self::param(node, only, remarks).map(Value::Object));
        if param.insert(key.into(), each.collect::<Result<_>>()?).is_some() {
            return Err(list.remark("give several types or `anyOf`, not both"));
        }
    }
    let checked = serde_json::from_value::<Param>(param.clone().into()).map_err(|error| error.to_string());
    checked.and_then(|param| param.check()).map_err(|why| node.remark(why))?;
    Ok(param)
}

/// Refuses unknown keywords, and gives the description.
fn keywords(table: Table<'_>, remarks: &mut Vec<Remark>) -> Result<Option<String>> {
    let mut known = GENERAL.to_vec();
    known.extend(TYPES.iter().filter(|(kind, _)| *kind != "integer").flat_map(|(_, keywords)| *keywords));
    let (mut description, mut described_on) = (None::<String>, None);
    for entry @ Entry { key, line, value } in table.entries {
        let after_description = described_on.take() == Some(*line);
        if key == "description" && !value.is_null() {
            (description, described_on) = (Some(value.text("`description`")?.trim().to_owned()), Some(*line));
        } else if UNENFORCED.contains(&key.as_str()) {
            remarks.push(Remark::new(*line, format!("`{key}` is not enforced")));
        } else if known.contains(&key.as_str()) || ANNOTATIONS.contains(&key.as_str()) || key.starts_with("x-") {
        } else if let Some(text) = description.as_mut().filter(|_| after_description && value.is_null()) {
            // In `{description: a, b}` YAML sees a key `b`. Published packs have this.
            *text += &format!(", {key}");
            described_on = Some(*line);
        } else {
            return Err(entry.unknown("a schema", &known));
        }
    }
    Ok(description)
}

/// The types that it names, or that its keywords imply. Null is none: an argument that is null is absent.
fn kinds<'a>(table: Table<'_>, outer: Option<&'a str>) -> Result<Vec<&'a str>> {
    let applies = |keywords: &[&str]| keywords.iter().any(|keyword| table.get(keyword).is_some());
    if table.get("type").is_none() {
        let implied = TYPES.iter().find(|(_, keywords)| applies(keywords)).map(|(kind, _)| *kind);
        return Ok(outer.or(implied).into_iter().collect());
    }
    let named = table.each("type").iter().filter(|node| !names_null(node));
    let mut kinds = Vec::new();
    for node in named {
        let kind = node.choice("`type`", &TYPES.map(|(kind, _)| (kind, kind)))?;
        // Each has its own copy of the schemas inside, so one named twice would double the size at every level.
        if !kinds.contains(&kind) {
            kinds.push(kind);
        }
    }
    let belongs = |key: &str| {
        TYPES.iter().filter(|(_, keywords)| keywords.contains(&key)).map(|(kind, _)| kinds.contains(kind)).max()
    };
    match table.entries.iter().find(|entry| belongs(&entry.key) == Some(false)) {
        Some(entry) => {
            Err(Remark::new(entry.line, format!("`{}` does not apply to {}", entry.key, quote(&kinds.join(", ")))))
        }
        None => Ok(kinds),
    }
}

fn typed(table: Table<'_>, kind: &str, remarks: &mut Vec<Remark>) -> Result<Object> {
    let mut param = object(json!({ "type": kind }));
    let lengths = match kind {
        "string" => {
            if let Some(pattern) = table.get("pattern") {
                param.insert("pattern".into(), pattern.text("`pattern`")?.into());
            }
            ["minLength", "maxLength"]
        }
        "array" => {
            let items = table.get("items").map_or_else(|| Ok(any()), |items| self::param(items, None, remarks))?;
            param.insert("items".into(), items.into());
            ["minItems", "maxItems"]
        }
        "object" => return members(table, remarks),
        "boolean" => return Ok(param),
        _ => return bounds(table, kind == "integer", &mut param).map(|()| param),
    };
    for (keyword, key) in lengths.into_iter().zip(["min_length", "max_length"]) {
        if let Some(length) = table.get(keyword) {
            param.insert(key.into(), length.count(&format!("`{keyword}`"))?.into());
        }
    }
    Ok(param)
}

/// Clients are shown no exclusive bound, so each becomes the next value inside it.
fn bounds(table: Table<'_>, whole: bool, param: &mut Object) -> Result<()> {
    for keyword in BOUNDS {
        let Some(node) = table.get(keyword) else { continue };
        let wrong = || node.remark(format!("`{keyword}` must be a number"));
        let written: Number = node.text(keyword).ok().and_then(|text| text.parse().ok()).ok_or_else(wrong)?;
        let real = written.as_f64().ok_or_else(wrong)?;
        let (key, bound) = match (keyword, whole) {
            ("exclusiveMinimum", true) => ("minimum", json!((real.floor() as i64).saturating_add(1))),
            ("exclusiveMaximum", true) => ("maximum", json!((real.ceil() as i64).saturating_sub(1))),
            ("exclusiveMinimum", false) => ("minimum", json!(real.next_up())),
            ("exclusiveMaximum", false) => ("maximum", json!(real.next_down())),
            _ => (keyword, written.into()),
        };
        if param.insert(key.into(), bound).is_some() {
            return Err(node.remark(format!("give `{key}` or `{keyword}`, not both")));
        }
    }
    Ok(())
}

fn members(table: Table<'_>, remarks: &mut Vec<Remark>) -> Result<Object> {
    let written = table.get("properties").map_or(Ok(&[][..]), |node| node.entries("`properties`"))?;
    let mut properties = Object::new();
    for Entry { key, line, value } in written {
        if key.is_empty() || !key.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c)) {
            return Err(Remark::new(
                *line,
                format!("{} cannot name a parameter: use letters, digits, `_` and `-`", quote(key)),
            ));
        }
        properties.insert(key.clone(), param(value, None, remarks)?.into());
    }
    for node in table.each("required") {
        let name = node.text("`required`")?;
        let declared = written.iter().find(|entry| entry.key == name);
        // An alternative may require what its outer schema declares.
        if declared.is_none() && table.get("type").is_some() && !written.is_empty() {
            let near = toolcrib_policy::did_you_mean(name, written.iter().map(|entry| entry.key.as_str()));
            return Err(node.remark(format!("{} is required, but not among the `properties`.{near}", quote(name))));
        }
        let property = properties.entry(name).or_insert_with(|| any().into());
        if property.get("default").is_none() && !declared.is_some_and(|entry| is_nullable(&entry.value)) {
            property["required"] = true.into();
        }
    }
    let others = match table.get("additionalProperties") {
        Some(node) if node.json() == false => None,
        Some(node) => Some(param(node, None, remarks)?),
        None => Some(any()).filter(|_| !properties.is_empty()),
    };
    let mut param = object(json!({ "type": "object" }));
    if !properties.is_empty() || (others.is_none() && table.get("additionalProperties").is_some()) {
        param.insert("properties".into(), properties.into());
    }
    param.extend(others.map(|others| ("values".to_owned(), others.into())));
    Ok(param)
}

fn names_null(node: &Node) -> bool {
    node.text("").is_ok_and(|text| text == "null")
}

fn values_of<'a>(schema: &'a Node, keys: &'a [&str]) -> impl Iterator<Item = &'a Node> {
    let entries = schema.entries("").unwrap_or_default().iter();
    entries.filter(|entry| keys.contains(&entry.key.as_str())).flat_map(|entry| entry.value.one_or_many())
}

fn is_only_null(schema: &Node) -> bool {
    values_of(schema, &["type"]).map(names_null).min() == Some(true)
}

fn is_nullable(schema: &Node) -> bool {
    values_of(schema, &["type"]).any(names_null) || values_of(schema, &["anyOf", "oneOf"]).any(is_only_null)
}

fn any() -> Object {
    object(json!({ "type": "any" }))
}

fn object(value: Value) -> Object {
    if let Value::Object(object) = value { object } else { Object::new() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_type_that_is_named_twice_counts_once() {
        let nested = |types: &str| {
            let schema = (0..10).fold("{}".to_owned(), |inner, _| format!("{{ type: {types}, items: {inner} }}"));
            let node = crate::yaml::parse(format!("properties: {{ a: {schema} }}").as_bytes()).ok()?;
            read(&node, &mut Vec::new()).ok()
        };
        assert!(nested("array").is_some() && nested("[array, array]") == nested("array"));
    }
}
