//! Errors, and values that cross as names or as JSON.

use pyo3::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;
use toolcrib::{CallError, Error, Value};

pub(crate) type Result<T> = std::result::Result<T, Failure>;

/// Becomes a `ToolcribError`.
pub(crate) struct Failure(pub(crate) CallError);

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self(error.into())
    }
}

impl From<Failure> for PyErr {
    fn from(Failure(error): Failure) -> Self {
        let (kind, rule) = (error.kind.to_string(), error.rule.map(|rule| rule.to_string()));
        // The classes are Python's, so that they have types and can be pickled.
        Python::attach(|py| {
            let fields = (kind, error.message, rule, error.data, error.ran);
            let made = py.import("toolcrib._errors").and_then(|errors| errors.call_method1("from_host", fields));
            made.map_or_else(|error| error, Self::from_value)
        })
    }
}

pub(crate) fn from_json<T: DeserializeOwned>(what: &str, text: &str) -> std::result::Result<T, Error> {
    serde_json::from_str(text).map_err(|error| Error::invalid(format!("Cannot read {what}: {error}.")))
}

/// One of a closed set, such as a tier.
pub(crate) fn from_name<T: DeserializeOwned>(what: &str, name: &str) -> std::result::Result<T, Error> {
    serde_json::from_value(Value::from(name)).map_err(|error| Error::invalid(format!("Cannot read {what}: {error}.")))
}

pub(crate) fn to_json(value: &impl Serialize) -> std::result::Result<String, Error> {
    serde_json::to_string(value).map_err(|error| Error::failed(format!("Cannot write JSON: {error}.")))
}
