//! The config's `[model]`.

use serde::{Deserialize, Serialize};

/// An endpoint that speaks OpenAI's chat completions.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct ModelSettings {
    /// Its base address, such as `http://localhost:8080/v1`.
    pub url: String,
    /// The model's name there.
    pub name: String,
    /// The stored secret that is its key.
    pub secret: Option<String>,
    /// The variable that has its key, instead of `secret`.
    pub env: Option<String>,
}
