//! `enum`, `any_of` and `one_of`. A value that fits as it is wins over one that fits once coerced.

use serde_json::Value;

use super::{Room, conform};
use crate::{Param, did_you_mean, quote};

/// The work of trying an alternative, beyond copying the value.
const PER_ALTERNATIVE: usize = 256;
const PER_BYTE_WORDED: usize = 4;
const MOST_REASONS: usize = 5;

pub(super) fn among_values(param: &Param, value: Value, place: &str, room: &mut Room) -> Result<Value, String> {
    let Some(allowed) = &param.allowed else { return Ok(value) };
    room.work(allowed.len())?;
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let given = text(&value);
    let exact = allowed.iter().find(|choice| is_kept(&value, choice));
    exact.or_else(|| allowed.iter().find(|choice| text(choice) == given)).cloned().ok_or_else(|| {
        let choices: Vec<_> = allowed.iter().map(text).collect();
        let near = did_you_mean(&given, allowed.iter().filter_map(Value::as_str));
        format!("{} must be one of {}, not {}.{near}", quote(place), choices.join(", "), quote(&given))
    })
}

pub(super) fn among_alternatives(
    param: &Param,
    mut value: Value,
    place: &str,
    room: &mut Room,
) -> Result<Value, String> {
    for (alternatives, only_one) in [(&param.any_of, false), (&param.one_of, true)] {
        let Some(alternatives) = alternatives else { continue };
        let cost = Room::cost(&value) + PER_ALTERNATIVE;
        // For those that fit as it is, and then the others: how many, and the first one's reading.
        let (mut fits, mut reasons) = ([(0, None), (0, None)], Vec::new());
        for alternative in alternatives {
            room.work(cost)?;
            match conform(alternative, value.clone(), place, room) {
                Ok(read) => {
                    let (count, first) = &mut fits[usize::from(!is_kept(&value, &read))];
                    *count += 1;
                    first.get_or_insert(read);
                }
                Err(why) => {
                    // This also keeps one that ran out of room from counting as one that does not fit.
                    room.work(why.len() * PER_BYTE_WORDED)?;
                    reasons.extend((reasons.len() < MOST_REASONS).then_some(why));
                }
            }
        }
        value = match fits.into_iter().find_map(|(count, first)| Some((count, first?))) {
            Some((count @ 2.., _)) if only_one => {
                return Err(format!("{} fits {count} of its alternatives, and must fit just one.", quote(place)));
            }
            Some((_, read)) => read,
            None => return Err(format!("{} fits none of its alternatives: {}", quote(place), reasons.join(" Or: "))),
        };
    }
    Ok(value)
}

/// Whether `read` is `given` but for defaults, absent nulls and the spelling of numbers.
fn is_kept(given: &Value, read: &Value) -> bool {
    match (given, read) {
        (Value::Number(a), Value::Number(b)) if a.is_f64() || b.is_f64() => a.as_f64() == b.as_f64(),
        (Value::Array(a), Value::Array(b)) => a.len() == b.len() && a.iter().zip(b).all(|(a, b)| is_kept(a, b)),
        (Value::Object(a), Value::Object(b)) => {
            a.iter().all(|(key, a)| a.is_null() || b.get(key).is_some_and(|b| is_kept(a, b)))
        }
        _ => given == read,
    }
}
