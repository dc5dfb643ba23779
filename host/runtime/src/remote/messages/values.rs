//! The host's own types in the form that crosses the link, bounded as they are read.

use std::path::Path;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use toolcrib_policy::{Error, ErrorKind, RelPath, Rule};
use toolcrib_workspace::{Change, Effect};

use crate::{CallError, Image, Output};

/// A host's own error is not cut as a tool's result is.
const LONGEST_FAULT: usize = 16_000;
/// No system has a longer one.
const LONGEST_PATH: usize = 4096;

/// A [`Change`]: its path, and whether the file was there before and after.
#[derive(Serialize, Deserialize)]
pub(in crate::remote) struct Changed(String, bool, bool);

#[derive(Serialize, Deserialize)]
pub(in crate::remote) enum Outcome {
    Output { text: String, data: Option<String>, images: Vec<(String, Blob)> },
    Failure { fault: Fault, data: Option<String>, ran: bool },
}

#[derive(Serialize, Deserialize)]
pub(in crate::remote) struct Fault {
    pub(in crate::remote) kind: ErrorKind,
    pub(in crate::remote) message: String,
    pub(in crate::remote) rule: Option<Rule>,
}

/// Bytes, in base64.
pub(crate) struct Blob(pub(crate) Vec<u8>);

impl Serialize for Blob {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&BASE64_STANDARD.encode(&self.0))
    }
}

impl<'de> Deserialize<'de> for Blob {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        BASE64_STANDARD.decode(String::deserialize(from)?).map(Self).map_err(de::Error::custom)
    }
}

impl From<Error> for Fault {
    fn from(Error { kind, mut message, rule, .. }: Error) -> Self {
        message.truncate(message.floor_char_boundary(LONGEST_FAULT));
        Self { kind, message, rule }
    }
}

impl From<Fault> for Error {
    fn from(Fault { kind, mut message, rule }: Fault) -> Self {
        message.truncate(message.floor_char_boundary(LONGEST_FAULT));
        let mut error = Self::new(kind, message);
        error.rule = rule;
        error
    }
}

impl From<Result<Output, CallError>> for Outcome {
    fn from(outcome: Result<Output, CallError>) -> Self {
        match outcome {
            Ok(Output { text, data, images }) => {
                let images = images.into_iter().map(|image| (image.media_type, Blob(image.bytes)));
                Self::Output { text, data, images: images.collect() }
            }
            Err(CallError { kind, message, rule, data, ran, .. }) => {
                Self::Failure { fault: Fault { kind, message, rule }, data, ran }
            }
        }
    }
}

impl Outcome {
    pub(in crate::remote) fn into_result(self) -> Result<Output, CallError> {
        match self {
            Self::Output { text, data, images } => {
                let images = images.into_iter().map(|(media_type, Blob(bytes))| Image { media_type, bytes });
                Ok(Output { text, data, images: images.collect() })
            }
            Self::Failure { fault: Fault { kind, message, rule }, data, ran } => {
                Err(CallError { kind, message, rule, data, ran, is_unknown_tool: false })
            }
        }
    }
}

impl Changed {
    pub(in crate::remote) fn all(changes: &[Change]) -> Vec<Self> {
        let each = |Change { path, effect }: &Change| {
            Self(path.to_string(), *effect != Effect::Created, *effect != Effect::Removed)
        };
        changes.iter().map(each).collect()
    }

    /// Leaves out what names no path.
    pub(in crate::remote) fn read(changes: Vec<Self>) -> Vec<Change> {
        let each = |Self(path, was, is)| {
            let effect = match (was, is) {
                (false, _) => Effect::Created,
                (_, false) => Effect::Removed,
                _ => Effect::Modified,
            };
            Some(Change { path: RelPath::outside(Path::new(&path)).or_else(|| path.parse().ok())?, effect })
        };
        changes.into_iter().filter(|Self(path, ..)| path.len() <= LONGEST_PATH).filter_map(each).collect()
    }
}
