//! Risk tiers.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::{Error, did_you_mean, quote};

/// How much harm a tool is able to do. The tier decides what the call's imports will do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Tier {
    /// Reads, and changes nothing.
    Safe,
    /// Also writes files in its scope.
    Sensitive,
    /// Also uses credentials, or leaves the sandbox after asking.
    Dangerous,
}

impl fmt::Display for Tier {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl FromStr for Tier {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        match name {
            "safe" => Ok(Self::Safe),
            "sensitive" => Ok(Self::Sensitive),
            "dangerous" => Ok(Self::Dangerous),
            _ => Err(Error::invalid(format!(
                "{} is not a tier: use safe, sensitive or dangerous.{}",
                quote(name),
                did_you_mean(name, ["safe", "sensitive", "dangerous"])
            ))),
        }
    }
}
