//! The parts of an OSV record that an audit needs. Exporters write null for an empty list, hence the options.

use serde::Deserialize;
use serde_json::Value;

/// One database's entry for one vulnerability.
#[derive(Debug, Deserialize)]
#[serde(expecting = "an OSV record")]
pub struct Record {
    /// Such as `GHSA-wcg3-cvx6-7396`.
    pub id: String,
    schema_version: Option<String>,
    pub(crate) modified: String,
    withdrawn: Option<String>,
    pub(crate) aliases: Option<Vec<String>>,
    summary: Option<String>,
    details: Option<String>,
    pub(crate) severity: Option<Vec<Score>>,
    affected: Option<Vec<Affected>>,
    pub(crate) database_specific: Option<Specific>,
}

#[derive(Debug, Deserialize)]
pub(crate) struct Affected {
    pub(crate) package: Option<Name>,
    pub(crate) severity: Option<Vec<Score>>,
    pub(crate) ranges: Option<Vec<Range>>,
    pub(crate) versions: Option<Vec<String>>,
    pub(crate) ecosystem_specific: Option<Specific>,
    pub(crate) database_specific: Option<Specific>,
}

#[derive(Debug, Deserialize)]
pub(crate) struct Name {
    pub(crate) ecosystem: String,
    pub(crate) name: String,
}

#[derive(Debug, Deserialize)]
pub(crate) struct Range {
    #[serde(rename = "type")]
    pub(crate) kind: String,
    pub(crate) events: Vec<Event>,
}

#[derive(Debug, Deserialize)]
pub(crate) struct Event {
    pub(crate) introduced: Option<String>,
    pub(crate) fixed: Option<String>,
    pub(crate) last_affected: Option<String>,
    pub(crate) limit: Option<String>,
}

#[derive(Debug, Deserialize)]
pub(crate) struct Score {
    pub(crate) score: String,
}

/// Each database has its own fields, of any type.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Specific {
    pub(crate) severity: Value,
    /// RustSec's word for a record that tells of no attack: `unmaintained`, `unsound`, `notice`.
    pub(crate) informational: Value,
}

impl Record {
    /// The error says why this is no record.
    pub fn parse(json: &str) -> Result<Self, String> {
        let record: Self = serde_json::from_str(json).map_err(|error| error.to_string())?;
        match &record.schema_version {
            Some(version) if !version.is_empty() && version.split('.').next() != Some("1") => {
                Err(format!("schema version {version} is not known"))
            }
            _ if record.id.is_empty() => Err("its id is empty".to_owned()),
            _ => Ok(record),
        }
    }

    pub(crate) fn is_withdrawn(&self) -> bool {
        self.withdrawn.as_ref().is_some_and(|time| !time.is_empty())
    }

    pub(crate) fn affected(&self) -> impl Iterator<Item = &Affected> {
        self.affected.iter().flatten()
    }

    /// PyPI's records have details alone.
    pub(crate) fn summary(&self) -> String {
        let text = [&self.summary, &self.details].into_iter().flatten().find(|text| !text.trim().is_empty());
        let words = text.into_iter().flat_map(|text| text.split_whitespace());
        words.flat_map(|word| " ".chars().chain(word.chars())).skip(1).take(300).collect()
    }
}
