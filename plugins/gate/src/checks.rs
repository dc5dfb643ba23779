//! One check, and what it came to.

use std::collections::BTreeMap;

use serde::Serialize;
use toolcrib_checks::findings::{self, Finding, Severity};
use toolcrib_checks::scope::Scope;
use toolcrib_checks::{each, files, string, text};
use toolcrib_kit::counted;
use toolcrib_sdk::{Error, ErrorKind, Result, Value, json, serde_json, session};

use crate::config::{Check, Mode, Name};
use crate::{judge, testgen};

/// Besides those that the `code` pack parses.
const SERVED: &[&str] =
    &["lua", "sh", "php", "vue", "zig", "dart", "kt", "clj", "ex", "exs", "hs", "fs", "gleam", "astro"];
const FILES_AT_ONCE: usize = 50;

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Status {
    Passed,
    Failed,
    /// It should have run, and could not. That is no pass.
    Error,
    /// There was nothing for it to check.
    Skipped,
}

#[derive(Serialize)]
pub(crate) struct Found {
    status: Status,
    text: String,
    findings: Vec<Finding>,
}

impl Found {
    pub(crate) fn new(status: Status, text: impl Into<String>) -> Self {
        Self { status, text: text.into(), findings: Vec::new() }
    }

    /// It fails by any finding that is this bad or worse.
    pub(crate) fn of(mut findings: Vec<Finding>, least: Severity, notes: &[String]) -> Self {
        findings.retain(|finding| finding.severity <= least);
        findings.sort();
        let (status, text) = match findings.len() {
            0 => (Status::Passed, String::new()),
            count => (Status::Failed, format!("{}:{}", counted(count, "finding"), findings::listed(&findings))),
        };
        Self { status, text: text + &text::notes(notes), findings }
    }
}

#[derive(Serialize)]
pub(crate) struct Checked {
    name: Name,
    mode: Mode,
    #[serde(flatten)]
    found: Found,
}

impl Checked {
    pub(crate) fn blocks(&self) -> bool {
        self.mode == Mode::Block && matches!(self.found.status, Status::Failed | Status::Error)
    }

    pub(crate) fn was_skipped(&self) -> bool {
        self.found.status == Status::Skipped
    }

    pub(crate) fn told(&self) -> String {
        let status = match self.found.status {
            Status::Passed => "passed",
            Status::Skipped => "skipped",
            _ if self.blocks() => "BLOCKS",
            Status::Failed => "reports",
            Status::Error => "could not run",
        };
        format!("{}: {status}. {}", self.name, text::indented(&self.found.text).trim_start()).trim_end().to_owned()
    }
}

pub(crate) fn run(check: &Check, goal: &str, earlier: &[Checked]) -> Checked {
    let (changed, timeout) = (check.only_changed(), check.timeout);
    let least = |usual| match check.submode.as_deref() {
        Some("errors") => Severity::Error,
        Some("warnings") => Severity::Warning,
        Some("deep") => Severity::Info,
        _ => usual,
    };
    let found = match check.name {
        Name::Test => test(&json!({ "changed": changed, "timeout": timeout })),
        Name::Diagnostics => diagnostics(changed, least(Severity::Error)),
        Name::Lint => scan(
            "lint.run",
            json!({ "changed": changed, "timeout": timeout, "linters": check.linters }),
            least(Severity::Warning),
        ),
        Name::Sast => {
            let depth = check.submode.as_deref().unwrap_or("standard");
            scan(
                "sast.run",
                json!({ "changed": changed, "timeout": timeout, "config": check.config, "depth": depth }),
                least(Severity::Warning),
            )
        }
        Name::Testgen => testgen::run(changed),
        Name::Judge if earlier.iter().any(Checked::blocks) => Ok(Found::new(Status::Skipped, "Another check blocks.")),
        Name::Judge => Ok(judge::run(goal, earlier, timeout)),
    };
    let found = found.unwrap_or_else(|error| Found::new(Status::Error, error.message));
    Checked { name: check.name, mode: check.mode(), found }
}

fn parsed(data: Option<&str>) -> Value {
    data.and_then(|data| data.parse().ok()).unwrap_or_default()
}

fn test(arguments: &Value) -> Result<Found> {
    let (text, data) = match session::call("test.run", &arguments.to_string()) {
        Ok(output) => (output.text, output.data),
        Err(error) => (error.message, error.data),
    };
    let status = match string(&parsed(data.as_deref())["status"]) {
        "passed" => Status::Passed,
        "failed" => Status::Failed,
        "none" => Status::Skipped,
        _ => Status::Error,
    };
    Ok(Found::new(status, text))
}

fn findings_in(tool: &str, data: &Value) -> Result<(Vec<Finding>, Vec<String>)> {
    let findings = serde_json::from_value(data["findings"].clone());
    let findings =
        findings.map_err(|error| Error::failed(format!("The findings of {tool} cannot be read: {error}.")))?;
    Ok((findings, each(&data["notes"]).map(|note| string(note).to_owned()).collect()))
}

fn scan(tool: &str, arguments: Value, least: Severity) -> Result<Found> {
    let (text, data) = match session::call(tool, &arguments.to_string()) {
        Ok(output) => (output.text, parsed(output.data.as_deref())),
        Err(error) => (error.message, parsed(error.data.as_deref())),
    };
    match string(&data["status"]) {
        "complete" => findings_in(tool, &data).map(|(findings, notes)| Found::of(findings, least, &notes)),
        "none" => Ok(Found::new(Status::Skipped, text)),
        _ => Err(Error::failed(text)),
    }
}

/// Each language apart, since one that has no server must not keep the others from being checked.
fn diagnostics(changed: bool, least: Severity) -> Result<Found> {
    const TOOL: &str = "code.diagnostics";
    let scope = Scope::new(".", changed)?;
    let mut languages = BTreeMap::<_, Vec<_>>::new();
    for file in scope.files()? {
        if files::has_extension(&file, &toolcrib_kit::PARSED) || files::has_extension(&file, SERVED) {
            languages.entry(toolcrib_kit::extension(&file)).or_default().push(file);
        }
    }
    let (mut findings, mut notes, mut unserved) = (Vec::new(), scope.notes, Vec::new());
    for (extension, files) in &languages {
        for paths in files.chunks(FILES_AT_ONCE) {
            match session::call(TOOL, &json!({ "paths": paths }).to_string()) {
                Ok(output) => {
                    let (more, said) = findings_in(TOOL, &parsed(output.data.as_deref()))?;
                    findings.extend(more);
                    notes.extend(said);
                }
                Err(error) if error.kind == ErrorKind::NotFound => {
                    unserved.push(format!(".{extension}"));
                    break;
                }
                Err(error) => return Err(error),
            }
        }
    }
    let lacking = format!("No language server is installed for {} files. code.install adds one.", unserved.join(", "));
    Ok(match unserved.len() {
        _ if languages.is_empty() => Found::new(Status::Skipped, "There is no source file to check."),
        count if count == languages.len() && findings.is_empty() => Found::new(Status::Skipped, lacking),
        count => {
            notes.extend((count > 0).then_some(lacking));
            Found::of(findings, least, &notes)
        }
    })
}
