//! How bad a record says that it is.

use cvss::Cvss;

use crate::record::{Affected, Record};

/// CVSS's words, in rising order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[allow(missing_docs, reason = "the names say it")]
pub enum Level {
    #[default]
    Unrated,
    Low,
    Medium,
    High,
    Critical,
}

/// Worse ones sort later.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Severity {
    /// From the score, or else from the database's word.
    pub level: Level,
    tenths: Option<u8>,
}

impl Level {
    /// In lower case.
    pub fn word(self) -> &'static str {
        ["unrated", "low", "medium", "high", "critical"][self as usize]
    }
}

impl Severity {
    /// By the newest CVSS that the record has a vector in.
    pub fn score(self) -> Option<f64> {
        self.tenths.map(|tenths| f64::from(tenths) / 10.0)
    }

    pub(crate) fn of(record: &Record, entries: &[&Affected]) -> Self {
        // Reports of malicious packages carry no rating, and must not come last.
        let level = if record.id.starts_with("MAL-") { Level::Critical } else { Level::Unrated };
        scored(record, entries).or_else(|| worded(record, entries)).unwrap_or(Self { level, tenths: None })
    }
}

fn scored(record: &Record, entries: &[&Affected]) -> Option<Severity> {
    let scores = entries.iter().map(|entry| &entry.severity).chain([&record.severity]).flatten().flatten();
    let rated = scores.filter_map(|score| {
        let vector: Cvss = score.score.parse().ok()?;
        let edition = match vector {
            Cvss::CvssV20(_) => 2,
            Cvss::CvssV30(_) | Cvss::CvssV31(_) => 3,
            _ => 4,
        };
        let tenths = (vector.score() * 10.0).round() as u8;
        let level = match tenths {
            0 => return None,
            1..40 => Level::Low,
            40..70 => Level::Medium,
            90.. if edition > 2 => Level::Critical,
            _ => Level::High,
        };
        Some((edition, Severity { level, tenths: Some(tenths) }))
    });
    rated.max().map(|(_, severity)| severity)
}

fn worded(record: &Record, entries: &[&Affected]) -> Option<Severity> {
    let own = entries.iter().flat_map(|entry| [&entry.ecosystem_specific, &entry.database_specific]);
    let levels = own.chain([&record.database_specific]).flatten().filter_map(|fields| {
        match fields.severity.as_str()?.to_ascii_lowercase().as_str() {
            "critical" => Some(Level::Critical),
            "high" => Some(Level::High),
            "moderate" | "medium" => Some(Level::Medium),
            "low" => Some(Level::Low),
            _ => None,
        }
    });
    levels.max().map(|level| Severity { level, tenths: None })
}
