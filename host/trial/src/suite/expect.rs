//! What a case expects, and how a run falls short of it.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;
use toolcrib::{ErrorKind, quote};

use super::values::{FilePath, Json, OneOrMany, Pattern};
use crate::Failure;
use crate::rig::{Ending, Run};

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Expect {
    text: Option<String>,
    contains: Option<OneOrMany>,
    lacks: Option<OneOrMany>,
    matches: Option<Pattern>,
    data: Option<Json>,
    error: Option<ErrorKind>,
    pub(crate) files: BTreeMap<FilePath, File>,
}

#[derive(Clone, Deserialize)]
#[serde(untagged, expecting = "a file's text, or true or false for whether it exists. Put a path with a dot in quotes")]
pub(crate) enum File {
    Text(String),
    Exists(bool),
}

impl Expect {
    pub(crate) fn check(&self, run: &Run) -> Vec<Failure> {
        let mut failures = run.seen.unanswered.iter().map(super::Reply::missing).collect::<Vec<_>>();
        match self.check_ending(run) {
            Some(failure) => failures.push(failure),
            None => {
                failures.extend(self.check_text(&run.text));
                failures.extend(self.check_data(run.data.as_ref()));
                failures.extend(self.files.iter().filter_map(|(path, file)| file.check(path, run.files.get(path))));
            }
        }
        if !failures.is_empty() {
            let declined = run.seen.declined.iter();
            failures.extend(declined.map(|what| Failure::new("A test does not allow this, which may be why:", what)));
        }
        failures
    }

    fn check_ending(&self, run: &Run) -> Option<Failure> {
        let described = self.text.is_some() || self.contains.is_some() || self.matches.is_some();
        let what = match (&run.ending, self.error) {
            (Ending::Done, None) => return None,
            (Ending::Error(kind) | Ending::TurnedAway(kind), Some(wanted)) if *kind == wanted => {
                return None;
            }
            (Ending::Crashed(kind), Some(wanted)) if described && *kind == wanted => return None,
            (Ending::Done, Some(wanted)) => format!("It should fail with `{wanted}`, and it succeeded:"),
            (Ending::Error(kind) | Ending::TurnedAway(kind), Some(wanted)) => {
                format!("It should fail with `{wanted}`, and it failed with `{kind}`:")
            }
            (Ending::Error(kind) | Ending::TurnedAway(kind), None) => format!("It failed with `{kind}`:"),
            (Ending::Crashed(_) | Ending::Hung(_) | Ending::NotReached(_), _) => return run.breakdown(),
        };
        Some(Failure::new(what, &run.text))
    }

    fn check_text(&self, text: &str) -> Option<Failure> {
        let mut wants = Vec::new();
        let trimmed = |text: &str| text.trim_end_matches(['\r', '\n']).to_owned();
        if let Some(wanted) = self.text.as_deref().filter(|wanted| trimmed(wanted) != trimmed(text)) {
            wants.push(difference(&trimmed(wanted), &trimmed(text)));
        }
        let missing = OneOrMany::all(&self.contains).iter().filter(|part| !text.contains(*part));
        wants.extend(missing.map(|part| format!("should contain {}", quote(part))));
        let present = OneOrMany::all(&self.lacks).iter().filter(|part| text.contains(*part));
        wants.extend(present.map(|part| format!("should not contain {}", quote(part))));
        let unmatched = self.matches.iter().filter(|pattern| !pattern.is_in(text));
        wants.extend(unmatched.map(|pattern| format!("should match {}", pattern.quoted())));
        (!wants.is_empty()).then(|| Failure::new(format!("The text {}. It is:", wants.join(", and ")), text))
    }

    fn check_data(&self, data: Option<&Value>) -> Option<Failure> {
        let Json(wanted) = self.data.as_ref()?;
        let what = format!("The data should have {}", quote(&wanted.to_string()));
        match data {
            Some(data) if has(data, wanted) => None,
            Some(data) => Some(Failure::new(format!("{what}. It is:"), data.to_string())),
            None => Some(Failure::new(format!("{what}, and the result has no data."), "")),
        }
    }
}

impl File {
    /// `found` has no bytes if it is not a regular file.
    fn check(&self, path: &FilePath, found: Option<&Option<Vec<u8>>>) -> Option<Failure> {
        let (what, detail) = match (self, found) {
            (Self::Exists(true), Some(_)) | (Self::Exists(false), None) => return None,
            (Self::Text(wanted), Some(Some(bytes))) if wanted.as_bytes() == bytes => return None,
            (Self::Text(wanted), Some(Some(bytes))) => {
                let text = String::from_utf8_lossy(bytes);
                (format!("{}. It is:", difference(wanted, &text)), text.into_owned())
            }
            (Self::Text(_), Some(None)) => ("is not a regular file.".to_owned(), String::new()),
            (Self::Exists(false), Some(_)) => ("should not exist.".to_owned(), String::new()),
            (_, None) => ("does not exist.".to_owned(), String::new()),
        };
        Some(Failure::new(format!("The file {} {what}", quote(path.as_str())), detail))
    }
}

/// The first line at which two texts differ. Line ends are shown, since they may be the difference.
fn difference(wanted: &str, found: &str) -> String {
    let lines = |text| str::split_inclusive(text, '\n');
    let same = lines(wanted).zip(lines(found)).take_while(|(wanted, found)| wanted == found).count();
    let shown = |text| lines(text).nth(same).map_or_else(|| "nothing".to_owned(), quote);
    format!("should have {} on line {}, not {}", shown(wanted), same + 1, shown(found))
}

fn has(data: &Value, wanted: &Value) -> bool {
    match (data, wanted) {
        (Value::Object(data), Value::Object(wanted)) => {
            wanted.iter().all(|(key, wanted)| data.get(key).is_some_and(|data| has(data, wanted)))
        }
        (Value::Array(data), Value::Array(wanted)) => {
            data.len() == wanted.len() && data.iter().zip(wanted).all(|(data, wanted)| has(data, wanted))
        }
        // Languages disagree on whether two is 2 or 2.0.
        (Value::Number(data), Value::Number(wanted)) if data.is_f64() || wanted.is_f64() => {
            data.as_f64() == wanted.as_f64()
        }
        _ => data == wanted,
    }
}
