//! A tool's parameters, and the JSON Schema that clients are shown.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Number, Value, json};

use crate::arguments::{Room, conform};
use crate::quote;

/// A tool's parameters, or an object's properties, in the order written.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct Params(IndexMap<String, Param>);

/// The JSON type of a parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[expect(missing_docs, reason = "each is the JSON Schema type of that name")]
pub enum ParamType {
    String,
    Integer,
    Number,
    Boolean,
    Array,
    Object,
}

/// One parameter.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Param {
    /// Its type.
    #[serde(rename = "type")]
    pub kind: ParamType,
    /// What a model is told of it.
    pub description: Option<String>,
    /// Whether a call must give it.
    #[serde(default)]
    pub required: bool,
    /// Its value when a call does not.
    pub default: Option<Value>,
    /// The only values that a string may have.
    #[serde(rename = "enum")]
    pub choices: Option<Vec<String>>,
    /// An array's items.
    pub items: Option<Box<Param>>,
    /// An object's properties. Without them it may have any.
    pub properties: Option<Params>,
    /// The values of an object without `properties`.
    pub values: Option<Box<Param>>,
    /// A number's lowest value.
    pub minimum: Option<Number>,
    /// A number's highest value.
    pub maximum: Option<Number>,
    /// The fewest characters of a string, or items of an array.
    pub min_length: Option<usize>,
    /// The most characters of a string, or items of an array.
    pub max_length: Option<usize>,
}

impl Params {
    /// Each name and its parameter.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &Param)> {
        self.0.iter().map(|(name, param)| (name.as_str(), param))
    }

    pub(crate) fn get(&self, name: &str) -> Option<&Param> {
        self.0.get(name)
    }

    /// A plain JSON Schema: inlined, with no `$ref` and no exclusive bounds, which some model APIs reject.
    pub fn schema(&self) -> Map<String, Value> {
        let properties: Map<_, _> = self.iter().map(|(name, param)| (name.to_owned(), param.schema().into())).collect();
        let required: Vec<_> = self.iter().filter(|(_, param)| param.required).map(|(name, _)| name).collect();
        let mut schema = Map::from_iter([("type".into(), "object".into()), ("properties".into(), properties.into())]);
        if !required.is_empty() {
            schema.insert("required".into(), required.into());
        }
        schema
    }

    /// Finds keys that do not fit together.
    pub(crate) fn check(&self) -> Result<(), String> {
        self.iter().try_for_each(|(name, param)| {
            let is_word = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
            let checked =
                if is_word { param.check() } else { Err("use letters, digits, `_` and `-` in its name".into()) };
            checked.map_err(|why| format!("parameter {}: {why}", quote(name)))
        })
    }
}

impl Param {
    fn schema(&self) -> Map<String, Value> {
        let mut schema = self.properties.as_ref().map_or_else(Map::new, Params::schema);
        let (min, max) =
            if self.kind == ParamType::Array { ("minItems", "maxItems") } else { ("minLength", "maxLength") };
        let keys = [
            ("type", json!(self.kind)),
            ("description", json!(self.description)),
            ("enum", json!(self.choices)),
            ("default", json!(self.default)),
            ("items", json!(self.items.as_deref().map(Self::schema))),
            ("additionalProperties", json!(self.values.as_deref().map(Self::schema))),
            ("minimum", json!(self.minimum)),
            ("maximum", json!(self.maximum)),
            (min, json!(self.min_length)),
            (max, json!(self.max_length)),
        ];
        schema
            .extend(keys.into_iter().filter(|(_, value)| !value.is_null()).map(|(key, value)| (key.to_owned(), value)));
        schema
    }

    fn check(&self) -> Result<(), String> {
        use ParamType::{Array, Integer, Number, Object, String};
        let belongs: [(&str, bool, &[ParamType]); 6] = [
            ("`enum`", self.choices.is_some(), &[String]),
            ("`items`", self.items.is_some(), &[Array]),
            ("`properties`", self.properties.is_some(), &[Object]),
            ("`values`", self.values.is_some(), &[Object]),
            ("a bound", self.minimum.is_some() || self.maximum.is_some(), &[Integer, Number]),
            ("a length", self.min_length.is_some() || self.max_length.is_some(), &[String, Array]),
        ];
        if let Some((key, ..)) = belongs.iter().find(|(_, present, kinds)| *present && !kinds.contains(&self.kind)) {
            return Err(format!("{key} does not apply to the type {}", json!(self.kind)));
        }
        let mistakes = [
            (self.kind == Array && self.items.is_none(), "an array needs `items`, such as { type = \"string\" }"),
            (self.properties.is_some() && self.values.is_some(), "give `properties` or `values`, not both"),
            (self.choices.as_ref().is_some_and(Vec::is_empty), "`enum` needs at least one value"),
            (self.required && self.default.is_some(), "a required parameter cannot have a default"),
        ];
        if let Some((_, why)) = mistakes.iter().find(|(made, _)| *made) {
            return Err((*why).to_owned());
        }
        self.items.iter().chain(&self.values).try_for_each(|inner| inner.check())?;
        self.properties.iter().try_for_each(Params::check)?;
        match &self.default {
            Some(default) => conform(self, default.clone(), "default", &mut Room(Room::LEAST)).map(drop),
            None => Ok(()),
        }
    }
}
