//! Errors, and values that cross as names or as JSON.

use pyo3::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;
use toolcrib::{Error, Value};

pub(crate) type Result<T> = std::result::Result<T, Failure>;

/// Becomes a `ToolcribError`.
pub(crate) struct Failure(Error);

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self(error)
    }
}

impl From<Failure> for PyErr {
    fn from(Failure(error): Failure) -> Self {
        Python::attach(|py| exception(py, &error).map_or_else(|error| error, Self::from_value))
    }
}

/// The classes are Python's, so that they have types and can be pickled. Their `__init__` is Python code, which must
/// not run here.
fn exception<'py>(py: Python<'py>, error: &Error) -> PyResult<Bound<'py, PyAny>> {
    let class = py.import("toolcrib._errors")?.getattr("BY_KIND")?.get_item(error.kind.to_string())?;
    let made = class.call_method1("__new__", (&class, &error.message))?;
    made.setattr("message", &error.message)?;
    made.setattr("rule", error.rule.map(|rule| rule.to_string()))?;
    Ok(made)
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
