//! A tool's parameters, and the JSON Schema that clients are shown.

use indexmap::IndexMap;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Number, Value, json};

use crate::arguments::{Pattern, Room, conform};
use crate::{Role, quote};

/// In place of a name, this holds alternatives that all the parameters together must fit.
const WHOLE: &str = "*";

/// A tool's parameters, or an object's properties, in the order written.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(transparent)]
pub struct Params {
    pub(crate) named: IndexMap<String, Param>,
    /// Whether a call may give any other argument too. No manifest can say so.
    #[serde(skip)]
    pub(crate) is_open: bool,
    /// Whether a blank string stands for an optional argument's absence, as some models mean it to.
    #[serde(skip)]
    pub(crate) drops_blanks: bool,
}

/// The JSON type of a parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[expect(missing_docs, reason = "each but the last is the JSON Schema type of that name")]
pub enum ParamType {
    String,
    Integer,
    Number,
    Boolean,
    Array,
    Object,
    /// Any JSON value.
    Any,
}

/// One parameter.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(remote = "Self", deny_unknown_fields)]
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
    /// The only values that it may have: strings, numbers or booleans.
    #[serde(rename = "enum")]
    pub allowed: Option<Vec<Value>>,
    /// The same as text, if it is a string.
    #[serde(skip)]
    pub choices: Option<Vec<String>>,
    /// A regular expression that must match somewhere in a string.
    pub pattern: Option<String>,
    /// An array's items.
    pub items: Option<Box<Param>>,
    /// An object's properties. Without them it may have any.
    pub properties: Option<Params>,
    /// The values of an object's other keys. With `properties` and without this, it has no others.
    pub values: Option<Box<Param>>,
    /// A number's lowest value.
    pub minimum: Option<Number>,
    /// A number's highest value.
    pub maximum: Option<Number>,
    /// The fewest characters of a string, or items of an array.
    pub min_length: Option<usize>,
    /// The most characters of a string, or items of an array.
    pub max_length: Option<usize>,
    /// It must also fit at least one of these.
    pub any_of: Option<Vec<Param>>,
    /// It must also fit exactly one of these.
    pub one_of: Option<Vec<Param>>,
    /// Whether a blank string is a value of it even under `drop_blanks`.
    #[serde(default)]
    pub keep_blank: bool,
    /// What it is to the host.
    pub role: Option<Role>,
    /// Whether null is a value of it, and not its absence. No manifest can say so.
    #[serde(skip)]
    pub(crate) is_nullable: bool,
}

impl<'de> Deserialize<'de> for Param {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut param = Self::deserialize(deserializer)?;
        let texts = |allowed: &Vec<Value>| allowed.iter().filter_map(Value::as_str).map(str::to_owned).collect();
        param.choices = param.allowed.as_ref().filter(|_| param.kind == ParamType::String).map(texts);
        Ok(param)
    }
}

impl Params {
    /// Each name and its parameter.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &Param)> {
        self.named.iter().map(|(name, param)| (name.as_str(), param)).filter(|(name, _)| *name != WHOLE)
    }

    pub(crate) fn get(&self, name: &str) -> Option<&Param> {
        self.named.get(name).filter(|_| name != WHOLE)
    }

    pub(crate) fn whole(&self) -> Option<&Param> {
        self.named.get(WHOLE)
    }

    /// A plain JSON Schema: inlined, with no `$ref` and no exclusive bounds, which some model APIs reject.
    pub fn schema(&self) -> Map<String, Value> {
        let properties: Map<_, _> = self.iter().map(|(name, param)| (name.to_owned(), param.schema().into())).collect();
        let required: Vec<_> = self.iter().filter(|(_, param)| param.required).map(|(name, _)| name).collect();
        let mut schema = Map::from_iter([("type".into(), "object".into()), ("properties".into(), properties.into())]);
        if !required.is_empty() {
            schema.insert("required".into(), required.into());
        }
        if self.is_open {
            schema.insert("additionalProperties".into(), true.into());
        }
        // They also reject `anyOf` and `oneOf` at the top.
        if let Some(whole) = self.whole() {
            schema.insert("description".into(), format!("Must also fit {}", Value::Object(whole.schema())).into());
        }
        schema
    }

    /// Finds keys that do not fit together.
    pub(crate) fn check(&self) -> Result<(), String> {
        self.whole().map_or(Ok(()), Param::check).map_err(|why| format!("parameter `{WHOLE}`: {why}"))?;
        self.iter().try_for_each(|(name, param)| {
            let is_word = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
            let checked =
                if is_word { param.check() } else { Err("use letters, digits, `_` and `-` in its name".into()) };
            checked.map_err(|why| format!("parameter {}: {why}", quote(name)))
        })
    }
}

impl Param {
    /// One of this type, about which nothing else is said.
    pub(crate) const fn of(kind: ParamType) -> Self {
        Self {
            kind,
            description: None,
            required: false,
            default: None,
            allowed: None,
            choices: None,
            pattern: None,
            items: None,
            properties: None,
            values: None,
            minimum: None,
            maximum: None,
            min_length: None,
            max_length: None,
            any_of: None,
            one_of: None,
            keep_blank: false,
            role: None,
            is_nullable: false,
        }
    }

    fn schema(&self) -> Map<String, Value> {
        let mut schema = self.properties.as_ref().map_or_else(Map::new, Params::schema);
        let (min, max) =
            if self.kind == ParamType::Array { ("minItems", "maxItems") } else { ("minLength", "maxLength") };
        let each = |list: &Vec<Self>| list.iter().map(Self::schema).collect::<Vec<_>>();
        let keys = [
            ("type", json!(Some(self.kind).filter(|kind| *kind != ParamType::Any))),
            ("description", json!(self.description)),
            ("enum", json!(self.allowed)),
            ("pattern", json!(self.pattern)),
            ("default", json!(self.default)),
            ("items", json!(self.items.as_deref().map(Self::schema))),
            ("additionalProperties", json!(self.values.as_deref().map(Self::schema))),
            ("minimum", json!(self.minimum)),
            ("maximum", json!(self.maximum)),
            (min, json!(self.min_length)),
            (max, json!(self.max_length)),
            ("anyOf", json!(self.any_of.as_ref().map(each))),
            ("oneOf", json!(self.one_of.as_ref().map(each))),
        ];
        schema
            .extend(keys.into_iter().filter(|(_, value)| !value.is_null()).map(|(key, value)| (key.to_owned(), value)));
        schema
    }

    pub(crate) fn takes_as_default(&self, default: &Value) -> bool {
        conform(self, default.clone(), "default", &mut Room::for_a_default()).is_ok()
    }

    /// Finds keys that do not fit together, and says why without a full stop.
    pub fn check(&self) -> Result<(), String> {
        use ParamType::{Any, Array, Boolean, Integer, Number, Object, String};
        let belongs: [(&str, bool, &[ParamType]); 7] = [
            ("`enum`", self.allowed.is_some(), &[String, Integer, Number, Boolean, Any]),
            ("`pattern`", self.pattern.is_some(), &[String]),
            ("`items`", self.items.is_some(), &[Array]),
            ("`properties`", self.properties.is_some(), &[Object]),
            ("`values`", self.values.is_some(), &[Object]),
            ("a bound", self.minimum.is_some() || self.maximum.is_some(), &[Integer, Number]),
            ("a length", self.min_length.is_some() || self.max_length.is_some(), &[String, Array]),
        ];
        if let Some((key, ..)) = belongs.iter().find(|(_, present, kinds)| *present && !kinds.contains(&self.kind)) {
            return Err(format!("{key} does not apply to the type {}", json!(self.kind)));
        }
        let is_of_the_type = |value: &Value| match value {
            Value::String(_) => matches!(self.kind, String | Any),
            Value::Bool(_) => matches!(self.kind, Boolean | Any),
            Value::Number(number) => matches!(self.kind, Number | Any) || (self.kind == Integer && number.is_i64()),
            _ => false,
        };
        let alternatives = || self.any_of.iter().chain(&self.one_of);
        let mistakes = [
            (self.kind == Array && self.items.is_none(), "an array needs `items`, such as { type = \"string\" }"),
            (self.allowed.as_ref().is_some_and(Vec::is_empty), "`enum` needs at least one value"),
            (!self.allowed.iter().flatten().all(is_of_the_type), "each value in `enum` must be a scalar of its type"),
            (alternatives().any(Vec::is_empty), "a list of alternatives needs at least one"),
            (self.required && self.default.is_some(), "a required parameter cannot have a default"),
        ];
        if let Some((_, why)) = mistakes.iter().find(|(made, _)| *made) {
            return Err((*why).to_owned());
        }
        self.items.iter().chain(&self.values).try_for_each(|inner| inner.check())?;
        alternatives().flatten().try_for_each(Self::check)?;
        self.pattern.iter().try_for_each(|pattern| Pattern::new(pattern).map(drop))?;
        self.properties.iter().try_for_each(Params::check)?;
        match &self.default {
            Some(default) => conform(self, default.clone(), "default", &mut Room::for_a_default()).map(drop),
            None => Ok(()),
        }
    }
}
