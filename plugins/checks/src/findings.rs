//! The one shape of a finding, and of a result that lists them.

use serde::{Deserialize, Serialize};
use toolcrib_kit::counted;
use toolcrib_sdk::{Error, Output, Result, json};

use crate::{files, text};

const MOST_SHOWN: usize = 50;
const MOST_KEPT: usize = 1000;
const LONGEST_MESSAGE: usize = 300;

/// The worst first.
#[derive(Clone, Copy, Debug, Deserialize, Serialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
    Info,
}

/// They sort in the order of these fields.
#[derive(Debug, Deserialize, Serialize, PartialEq, Eq, PartialOrd, Ord)]
pub struct Finding {
    pub severity: Severity,
    pub file: String,
    pub line: u64,
    pub column: Option<u64>,
    pub rule: Option<String>,
    pub message: String,
}

impl Finding {
    /// `file` is as a program in `folder` named it.
    pub fn new(folder: &str, file: &str, place: [Option<u64>; 2], severity: Severity, rule: &str, said: &str) -> Self {
        let words = files::without_root(said).split_whitespace().collect::<Vec<_>>().join(" ");
        Self {
            severity,
            file: files::resolve(folder, file).unwrap_or_else(|| files::without_root(file)),
            line: place[0].unwrap_or(1).max(1),
            column: place[1].filter(|&column| column > 0),
            rule: Some(rule.to_owned()),
            message: text::clip(&words, LONGEST_MESSAGE),
        }
    }
}

/// A line for each, up to a limit.
pub fn listed(findings: &[Finding]) -> String {
    let line = |Finding { severity, file, line, column, rule, message }: &Finding| {
        let column = column.map(|column| format!(":{column}")).unwrap_or_default();
        let rule = rule.as_ref().filter(|rule| !rule.is_empty()).map(|rule| format!(" [{rule}]")).unwrap_or_default();
        format!("\n{file}:{line}{column}: {}: {message}{rule}", format!("{severity:?}").to_lowercase())
    };
    let more = findings.len().saturating_sub(MOST_SHOWN);
    let rest = (more > 0).then(|| format!("\n[{more} more. Fix these, or give a narrower `path`.]"));
    findings.iter().take(MOST_SHOWN).map(line).chain(rest).collect()
}

#[derive(Default)]
pub struct Report {
    pub findings: Vec<Finding>,
    pub notes: Vec<String>,
    /// The programs that finished.
    pub checked_by: Vec<&'static str>,
    /// Why others did not.
    pub failures: Vec<Error>,
}

impl Report {
    /// Findings are a result. A program that could not look for them is an error, which keeps those of the others.
    pub fn finish(self) -> Result<Output> {
        let Self { mut findings, mut notes, mut checked_by, mut failures } = self;
        findings.sort();
        findings.dedup();
        notes.dedup();
        checked_by.dedup();
        failures.dedup_by(|one, other| one.message == other.message);
        let (total, programs) = (findings.len(), checked_by.join(", "));
        let mut parts: Vec<_> = failures.iter().map(|failure| failure.message.clone()).collect();
        match total {
            0 if failures.is_empty() => parts.push(format!("No findings ({programs}).")),
            0 => {}
            _ => parts.push(format!("{} ({programs}):{}", counted(total, "finding"), listed(&findings))),
        }
        let said = parts.join("\n") + &text::notes(&notes);
        findings.truncate(MOST_KEPT);
        let status = if failures.is_empty() { "complete" } else { "incomplete" };
        let data = json!({ "status": status, "total": total, "findings": findings, "notes": notes });
        match failures.first() {
            None => Ok(Output::from(said).with_data(&data)),
            Some(failure) => Err(Error::new(failure.kind, said).with_data(&data)),
        }
    }
}
