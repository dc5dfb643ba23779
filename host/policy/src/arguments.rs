//! Coerces and validates a call's arguments.
//!
//! Models send `"40"` for 40 and a JSON array inside a string. Whatever has one plain reading is
//! accepted; the rest is an error that names the argument and what it should be.

mod choice;
mod pattern;
mod room;

use serde_json::{Map, Number, Value};

pub(crate) use pattern::Pattern;
pub(crate) use room::Room;

use crate::{Error, Limits, Param, ParamType, Params, did_you_mean, quote};

/// The arguments as the tool will get them: a JSON object, coerced, with defaults filled in.
pub fn check_arguments(tool: &str, params: &Params, arguments: Value, limits: &Limits) -> Result<String, Error> {
    check_depth(&arguments, limits)?;
    let given = match unwrap_json(arguments) {
        Value::Object(given) => given,
        Value::Null => Map::new(),
        other => {
            return Err(Error::invalid(format!("{tool} takes a JSON object of arguments, not {}.", shown(&other))));
        }
    };
    let conformed = conform_object(params, None, given, "", &mut Room::for_a_call(limits))
        .map_err(|why| Error::invalid(format!("{tool}: {why}")))?;
    let conformed = Value::Object(conformed);
    check_depth(&conformed, limits)?;
    let text = conformed.to_string();
    if text.len() > limits.arguments.bytes() {
        return Err(Error::limit(format!(
            "The arguments are {} bytes, over the limit of {} (`arguments` under [limits]). Send less in one call.",
            text.len(),
            limits.arguments
        )));
    }
    Ok(text)
}

fn check_depth(value: &Value, limits: &Limits) -> Result<(), Error> {
    fn fits(value: &Value, depth: usize) -> bool {
        match value {
            Value::Array(items) => depth > 0 && items.iter().all(|item| fits(item, depth - 1)),
            Value::Object(map) => depth > 0 && map.values().all(|item| fits(item, depth - 1)),
            _ => true,
        }
    }
    if fits(value, limits.argument_depth) {
        return Ok(());
    }
    let depth = limits.argument_depth;
    Err(Error::limit(format!(
        "The arguments nest more than {depth} deep (`argument_depth` under [limits]). Flatten them."
    )))
}

fn conform_object(
    params: &Params,
    others: Option<&Param>,
    mut given: Map<String, Value>,
    prefix: &str,
    room: &mut Room,
) -> Result<Map<String, Value>, String> {
    static ANY: Param = Param::of(ParamType::Any);
    let others = others.or(params.is_open.then_some(&ANY));
    given
        .retain(|name, value| !value.is_null() || params.get(name).map_or(others.is_some(), |known| known.is_nullable));
    if params.drops_blanks {
        let may_go = |name: &str| params.get(name).is_some_and(|param| !param.required && !param.keep_blank);
        given.retain(|name, value| !(may_go(name) && value.as_str().is_some_and(|text| text.trim().is_empty())));
    }
    if let Some(unknown) = given.keys().find(|name| others.is_none() && params.get(name).is_none()) {
        let known: Vec<_> = params.iter().map(|(name, _)| name).collect();
        let takes = if known.is_empty() { "none".to_owned() } else { known.join(", ") };
        let missing = params.iter().filter(|(name, param)| param.required && !given.contains_key(*name));
        let missing: Vec<_> = missing.map(|(name, _)| name).collect();
        let mut near = did_you_mean(unknown, missing.iter().copied());
        if near.is_empty() {
            near.extend(missing.first().map(|name| format!(" `{prefix}{name}` is required.")));
            near += &did_you_mean(unknown, known);
        }
        return Err(format!("unknown argument {}.{near} It takes: {takes}.", quote(&format!("{prefix}{unknown}"))));
    }
    let mut conformed = Map::new();
    for (name, param) in params.iter() {
        let place = format!("{prefix}{name}");
        let filled = param.default.as_ref().filter(|_| !given.contains_key(name));
        room.spend(1 + filled.map_or(0, |default| name.len() + Room::cost(default)))?;
        match given.swap_remove(name).or_else(|| param.default.clone()) {
            Some(value) => drop(conformed.insert(name.to_owned(), conform(param, value, &place, room)?)),
            None if param.required => {
                return Err(format!("`{place}` is required. The schema: {}", Value::Object(params.schema())));
            }
            None => {}
        }
    }
    if let Some(others) = others {
        for (name, value) in given {
            let value = conform(others, value, &format!("{prefix}{name}"), room)?;
            conformed.insert(name, value);
        }
    }
    if let Some(whole) = params.whole() {
        conform(whole, conformed.clone().into(), prefix.strip_suffix('.').unwrap_or("arguments"), room)?;
    }
    Ok(conformed)
}

pub(crate) fn conform(param: &Param, value: Value, place: &str, room: &mut Room) -> Result<Value, String> {
    if param.is_nullable && value.is_null() {
        return Ok(value);
    }
    let wrong = |wanted: &str, value: &Value| format!("{} must be {wanted}, not {}.", quote(place), shown(value));
    let conformed = match param.kind {
        ParamType::Any => value,
        ParamType::String => to_text(value).map_err(|value| wrong("a string", &value))?.into(),
        ParamType::Integer => {
            let unsigned = param.minimum.as_ref().is_some_and(Number::is_u64);
            to_integer(&value, unsigned).ok_or_else(|| wrong("a whole number", &value))?.into()
        }
        ParamType::Number => to_number(&value).ok_or_else(|| wrong("a number", &value))?.into(),
        ParamType::Boolean => to_boolean(&value).ok_or_else(|| wrong("true or false", &value))?.into(),
        ParamType::Array => {
            let items = match unwrap_json(value) {
                Value::Array(items) => items,
                // One item for a list of one, unless it is a list that did not parse.
                Value::String(text) if text.starts_with("[\"") || text.starts_with("[{") => {
                    return Err(wrong("an array, or valid JSON for one", &text.into()));
                }
                single => vec![single],
            };
            let each = |(index, item)| conform_inner(&param.items, item, &format!("{place}[{index}]"), room);
            items.into_iter().enumerate().map(each).collect::<Result<_, _>>()?
        }
        ParamType::Object => match (unwrap_json(value), &param.properties) {
            (Value::Object(given), Some(params)) => {
                conform_object(params, param.values.as_deref(), given, &format!("{place}."), room)?.into()
            }
            (Value::Object(given), None) => given
                .into_iter()
                .map(|(key, value)| {
                    Ok((key.clone(), conform_inner(&param.values, value, &format!("{place}.{key}"), room)?))
                })
                .collect::<Result<_, String>>()?,
            (other, _) => return Err(wrong("an object, or valid JSON for one", &other)),
        },
    };
    let conformed = choice::among_values(param, conformed, place, room)?;
    check_bounds(param, &conformed).map_err(|why| format!("{} must {why}.", quote(place)))?;
    if let (Some(pattern), Value::String(text)) = (&param.pattern, &conformed)
        && !Pattern::new(pattern)?.matches(text, room)?
    {
        return Err(format!("{} must match {}, and {} does not.", quote(place), quote(pattern), quote(text)));
    }
    choice::among_alternatives(param, conformed, place, room)
}

fn conform_inner(param: &Option<Box<Param>>, value: Value, place: &str, room: &mut Room) -> Result<Value, String> {
    match param {
        Some(param) => conform(param, value, place, room),
        None => Ok(value),
    }
}

fn unwrap_json(value: Value) -> Value {
    match &value {
        Value::String(text) if text.trim_start().starts_with(['[', '{']) => serde_json::from_str(text).unwrap_or(value),
        _ => value,
    }
}

/// A fraction is not turned into text: `1.10` has already become `1.1`.
fn to_text(value: Value) -> Result<String, Value> {
    match value {
        Value::String(text) => Ok(text),
        Value::Bool(flag) => Ok(flag.to_string()),
        Value::Number(number) if !number.is_f64() => Ok(number.to_string()),
        other => Err(other),
    }
}

fn to_number(value: &Value) -> Option<Number> {
    match value {
        Value::Number(number) => Some(number.clone()),
        Value::String(text) => text.trim().parse().ok(),
        _ => None,
    }
}

/// It fits in 64 bits, signed unless it cannot be negative.
fn to_integer(value: &Value, unsigned: bool) -> Option<Number> {
    const EXACT_UP_TO: f64 = (1u64 << 53) as f64;
    let number = to_number(value)?;
    let whole = || number.as_f64().filter(|real| real.fract() == 0.0 && real.abs() <= EXACT_UP_TO);
    let fits = number.is_i64() || unsigned && number.is_u64();
    if fits { Some(number) } else { whole().map(|real| (real as i64).into()) }
}

fn to_boolean(value: &Value) -> Option<bool> {
    match value {
        Value::Bool(flag) => Some(*flag),
        Value::String(text) => text.trim().to_ascii_lowercase().parse().ok(),
        _ => None,
    }
}

fn check_bounds(param: &Param, value: &Value) -> Result<(), String> {
    if let Some(minimum) = param.minimum.as_ref().filter(|bound| value.as_f64() < bound.as_f64()) {
        return Err(format!("be at least {minimum}, not {value}"));
    }
    if let Some(maximum) = param.maximum.as_ref().filter(|bound| value.as_f64() > bound.as_f64()) {
        return Err(format!("be at most {maximum}, not {value}"));
    }
    let (length, unit) = match value {
        Value::String(text) => (text.chars().count(), "characters"),
        Value::Array(items) => (items.len(), "items"),
        _ => return Ok(()),
    };
    match (param.min_length, param.max_length) {
        (Some(1), _) if length == 0 => Err("not be empty".to_owned()),
        (Some(least), _) if length < least => Err(format!("have at least {least} {unit}, not {length}")),
        (_, Some(most)) if length > most => Err(format!("have at most {most} {unit}, not {length}")),
        _ => Ok(()),
    }
}

fn shown(value: &Value) -> String {
    quote(&value.to_string())
}

#[cfg(test)]
mod tests;
