//! One check, and what it came to.

use serde::Serialize;
use toolcrib_checks::findings::{self, Finding, Severity};
use toolcrib_checks::{each, string, text};
use toolcrib_kit::counted;
use toolcrib_sdk::{Error, ErrorKind, Result, Value, json, serde_json, session};

use crate::config::{self, Check, Mode, Name, Seconds};
use crate::work::Work;
use crate::{diagnostics, judge, testgen};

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

    /// It has not passed if there are reasons why a part was not checked.
    pub(crate) fn despite(self, reasons: &[String]) -> Self {
        if reasons.is_empty() {
            return self;
        }
        let status = if self.status == Status::Passed { Status::Error } else { self.status };
        let said = format!(
            "Not everything could be checked.\n{}\n{}",
            text::head(&reasons.join("\n"), 10),
            self.text.trim_start()
        );
        Self { status, text: said.trim_end().to_owned(), ..self }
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

    pub(crate) fn ran(&self) -> bool {
        matches!(self.found.status, Status::Passed | Status::Failed)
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

pub(crate) fn run(check: &Check, work: &Work<'_>, earlier: &[Checked]) -> Checked {
    let (changed, timeout) = (check.only_changed(), check.timeout.map(|Seconds(seconds)| seconds));
    let least = |usual| match check.submode.as_deref() {
        Some("errors") => Severity::Error,
        Some("warnings") => Severity::Warning,
        Some("deep") => Severity::Info,
        _ => usual,
    };
    if let Some(why) = work.unchanged().filter(|_| changed) {
        return Checked { name: check.name, mode: check.mode(), found: Found::new(Status::Skipped, why) };
    }
    let scans_changed = changed && !work.has_unseen_commits();
    let found = match check.name {
        Name::Test => test(&json!({ "changed": changed, "timeout": timeout })),
        Name::Diagnostics => work.scope(changed).and_then(|scope| diagnostics::run(scope, least(Severity::Error))),
        Name::Lint => scan(
            "lint.run",
            json!({ "changed": scans_changed, "timeout": timeout, "linters": check.linters }),
            least(Severity::Warning),
        ),
        Name::Sast => {
            let depth = check.submode.as_deref().unwrap_or("standard");
            scan(
                "sast.run",
                json!({ "changed": scans_changed, "timeout": timeout, "config": check.config, "depth": depth }),
                least(Severity::Warning),
            )
        }
        Name::Testgen => work.scope(changed).and_then(|scope| testgen::run(&scope)),
        Name::Judge if earlier.iter().any(Checked::blocks) => Ok(Found::new(Status::Skipped, "Another check blocks.")),
        Name::Judge => Ok(judge::run(work, earlier, timeout)),
    };
    let found = found.unwrap_or_else(|error| Found::new(Status::Error, error.message));
    Checked { name: check.name, mode: check.mode(), found }
}

pub(crate) fn parsed(data: Option<&str>) -> Value {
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

pub(crate) fn findings_in(tool: &str, data: &Value) -> Result<(Vec<Finding>, Vec<String>)> {
    let findings = serde_json::from_value(data["findings"].clone());
    let findings =
        findings.map_err(|error| Error::failed(format!("The findings of {tool} cannot be read: {error}.")))?;
    Ok((findings, each(&data["notes"]).map(|note| string(note).to_owned()).collect()))
}

fn scan(tool: &str, arguments: Value, least: Severity) -> Result<Found> {
    let (text, data) = match session::call(tool, &arguments.to_string()) {
        Ok(output) => (output.text, parsed(output.data.as_deref())),
        // Every argument comes from the gate's file.
        Err(error) if error.kind == ErrorKind::InvalidArguments => return Err(config::invalid(&error.message)),
        Err(error) => (error.message, parsed(error.data.as_deref())),
    };
    match string(&data["status"]) {
        "complete" => findings_in(tool, &data).map(|(findings, notes)| Found::of(findings, least, &notes)),
        "none" => Ok(Found::new(Status::Skipped, text)),
        _ => Err(Error::failed(text.lines().map(cause).collect::<Vec<_>>().join("\n"))),
    }
}

/// The check's status says that it did not run, and a missing program is named by its own message.
fn cause(line: &str) -> &str {
    let cause = line.split_once(" could not check the code. ").map(|(_, cause)| cause);
    cause.filter(|cause| cause.contains("is not installed")).unwrap_or(line)
}
