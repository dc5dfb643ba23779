//! JSON to component values, and back.

use serde_json::{Map, Value, json};
use wasmtime::component::{Type, Val};

/// `place` names the value in an error. The schema has been checked already, all but what it cannot say.
pub(super) fn from_json(kind: &Type, value: &Value, place: &str) -> Result<Val, String> {
    let wrong = |what: &str| format!("`{place}` must be {what}");
    let inner = |kind: &Type, name: &str| from_json(kind, &value[name], &format!("{place}.{name}"));
    let items = || value.as_array().ok_or_else(|| wrong("an array"));
    let text = || value.as_str().ok_or_else(|| wrong("a string"));
    let number = || value.as_f64().ok_or_else(|| wrong("a number"));
    let choice = |given: &Value, names: Vec<&str>| {
        let found = names.iter().find(|name| given.as_str() == Some(name));
        found.map(ToString::to_string).ok_or_else(|| wrong(&format!("one of {}", names.join(", "))))
    };
    let one_case = |cases: Vec<(&str, Option<Type>)>| {
        let is_given = |(name, payload): &&(&str, Option<Type>)| match payload {
            Some(_) => value.get(name).is_some(),
            None => value[name] == true,
        };
        let [(name, payload)] = cases.iter().filter(is_given).collect::<Vec<_>>()[..] else {
            let names: Vec<_> = cases.iter().map(|(name, _)| *name).collect();
            return Err(wrong(&format!("an object with exactly one of the keys {}", names.join(", "))));
        };
        Ok((name.to_string(), payload.as_ref().map(|kind| inner(kind, name).map(Box::new)).transpose()?))
    };
    macro_rules! integer {
        ($case:ident) => {{
            let whole = value.as_i64().map(i128::from).or(value.as_u64().map(i128::from));
            Val::$case(whole.and_then(|whole| whole.try_into().ok()).ok_or_else(|| wrong("an integer in its range"))?)
        }};
    }
    Ok(match kind {
        Type::Bool => Val::Bool(value.as_bool().ok_or_else(|| wrong("true or false"))?),
        Type::S8 => integer!(S8),
        Type::U8 => integer!(U8),
        Type::S16 => integer!(S16),
        Type::U16 => integer!(U16),
        Type::S32 => integer!(S32),
        Type::U32 => integer!(U32),
        Type::S64 => integer!(S64),
        Type::U64 => integer!(U64),
        Type::Float32 => Val::Float32(number()? as f32),
        Type::Float64 => Val::Float64(number()?),
        Type::Char => Val::Char(text()?.parse().map_err(|_| wrong("one character"))?),
        Type::String => Val::String(text()?.to_owned()),
        Type::List(list) => {
            let (kind, place) = (list.ty(), format!("{place}[]"));
            Val::List(items()?.iter().map(|item| from_json(&kind, item, &place)).collect::<Result<_, _>>()?)
        }
        Type::Record(_) | Type::Tuple(_) if !value.is_object() => return Err(wrong("an object")),
        Type::Record(record) => {
            let fields = record.fields().map(|field| Ok((field.name.to_owned(), inner(&field.ty, field.name)?)));
            Val::Record(fields.collect::<Result<_, String>>()?)
        }
        Type::Tuple(tuple) => {
            let parts = tuple.types().enumerate().map(|(index, kind)| inner(&kind, &format!("val{index}")));
            Val::Tuple(parts.collect::<Result<_, _>>()?)
        }
        Type::Enum(choices) => Val::Enum(choice(value, choices.names().collect())?),
        Type::Flags(flags) => {
            Val::Flags(items()?.iter().map(|item| choice(item, flags.names().collect())).collect::<Result<_, _>>()?)
        }
        Type::Option(_) if value.is_null() => Val::Option(None),
        Type::Option(option) => Val::Option(Some(from_json(&option.ty(), value, place)?.into())),
        Type::Variant(variant) => {
            let (name, payload) = one_case(variant.cases().map(|case| (case.name, case.ty)).collect())?;
            Val::Variant(name, payload)
        }
        Type::Result(result) => {
            let (name, payload) = one_case(vec![("ok", result.ok()), ("err", result.err())])?;
            Val::Result(if name == "ok" { Ok(payload) } else { Err(payload) })
        }
        _ => return Err(wrong("of a type that JSON can hold")),
    })
}

/// The same shapes, so that one tool's result can be another's argument.
pub(super) fn to_json(value: Val) -> Value {
    let case =
        |name: String, payload: Option<Box<Val>>| json!({ name: payload.map_or(json!(true), |inner| to_json(*inner)) });
    // JSON has no number for infinity or NaN.
    let float =
        |text: String| text.parse::<f64>().ok().filter(|number| number.is_finite()).map_or(json!(text), Value::from);
    match value {
        Val::Bool(value) => value.into(),
        Val::S8(value) => value.into(),
        Val::U8(value) => value.into(),
        Val::S16(value) => value.into(),
        Val::U16(value) => value.into(),
        Val::S32(value) => value.into(),
        Val::U32(value) => value.into(),
        Val::S64(value) => value.into(),
        Val::U64(value) => value.into(),
        Val::Float32(value) => float(value.to_string()),
        Val::Float64(value) => float(value.to_string()),
        Val::Char(value) => value.to_string().into(),
        Val::String(text) | Val::Enum(text) => text.into(),
        Val::Flags(names) => names.into(),
        Val::List(items) => items.into_iter().map(to_json).collect(),
        Val::Record(fields) => {
            fields.into_iter().map(|(name, value)| (name, to_json(value))).collect::<Map<_, _>>().into()
        }
        Val::Tuple(parts) => {
            let named = parts.into_iter().enumerate().map(|(index, part)| (format!("val{index}"), to_json(part)));
            named.collect::<Map<_, _>>().into()
        }
        Val::Option(inner) => inner.map_or(Value::Null, |inner| to_json(*inner)),
        Val::Variant(name, payload) => case(name, payload),
        Val::Result(Ok(payload)) => case("ok".to_owned(), payload),
        Val::Result(Err(payload)) => case("err".to_owned(), payload),
        _ => Value::Null,
    }
}
