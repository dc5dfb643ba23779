//! `doctor`.

use std::fmt::Display;

use serde_json::{Value, json};
use toolcrib::{Config, Folders, Host};

use crate::args::Global;
use crate::report::{Report, Status};
use crate::setup::{Setup, block_on};

#[derive(Default)]
struct Findings(Vec<(&'static str, &'static str, String)>);

impl Findings {
    fn ok(&mut self, check: &'static str, detail: impl Display) {
        self.0.push(("ok", check, detail.to_string()));
    }

    fn warn(&mut self, check: &'static str, detail: impl Display) {
        self.0.push(("warning", check, detail.to_string()));
    }

    /// Records a failure, and passes a success on.
    fn require<T>(&mut self, check: &'static str, result: Result<T, impl Display>) -> Option<T> {
        result.map_err(|error| self.0.push(("problem", check, error.to_string()))).ok()
    }
}

pub(super) fn doctor(global: &Global) -> Report {
    let mut findings = Findings::default();
    findings.ok("version", concat!("toolcrib ", env!("CARGO_PKG_VERSION")));
    if let Some(host) = check_host(&mut findings) {
        check_workspace(&mut findings, global, &host);
    }
    let Findings(findings) = findings;
    let status = if findings.iter().any(|(state, ..)| *state == "problem") { Status::Failed } else { Status::Done };
    let text: String =
        findings.iter().map(|(state, check, detail)| format!("{state:8} {check:10} {detail}\n")).collect();
    let checks =
        findings.iter().map(|(state, check, detail)| json!({ "check": check, "state": state, "detail": detail }));
    Report::new(status, text, json!({ "checks": checks.collect::<Value>() }))
}

fn check_host(findings: &mut Findings) -> Option<Host> {
    let folders = findings.require("config", Folders::from_env())?;
    let build = |config| Setup { folders: folders.clone(), config }.host().build();
    let host = match findings.require("config", folders.read_config().and_then(build)) {
        Some(host) => {
            let file = folders.config_file();
            findings.ok(
                "config",
                format!("{}{}", file.display(), if file.exists() { "" } else { " (absent: the defaults apply)" }),
            );
            host
        }
        // The other checks are still worth having.
        None => findings.require("packs", build(Config::default()))?,
    };
    if findings.require("data", folders.check_data()).is_some() {
        findings.ok("data", folders.data.display());
    }
    match host.check_cache() {
        Ok(()) => findings.ok("cache", folders.cache.display()),
        Err(error) => findings.warn("cache", format!("{error}. Until then, packs are compiled at every start.")),
    }
    for (pack, grant) in host.packs() {
        let manifest = pack.manifest();
        if findings.require("packs", host.precompile(manifest.name.as_str())).is_some() {
            let granted = manifest.tools.iter().filter(|tool| tool.tier <= grant.tier).count();
            findings.ok(
                "packs",
                format!("{} {}: {granted} of {} tools granted", manifest.name, manifest.version, manifest.tools.len()),
            );
        }
    }
    Some(host)
}

fn check_workspace(findings: &mut Findings, global: &Global, host: &Host) -> Option<()> {
    let session = match global.session(host) {
        Err(error) if global.root.is_none() => {
            findings.warn("workspace", error);
            return None;
        }
        session => findings.require("workspace", session.and_then(|session| session.open()))?,
    };
    findings.ok("workspace", format!("{}, in {} mode", session.root().display(), session.mode().name()));
    for recovery in findings.require("journal", session.recover())? {
        findings.warn("journal", recovery);
    }
    for folder in session.kept_versions() {
        findings.warn(
            "journal",
            format!("{} holds versions from an interrupted change. Delete it when you have looked.", folder.display()),
        );
    }
    let called = findings.require("sandbox", block_on(session.call("tools.list", json!({}))))?;
    findings.require("sandbox", called)?;
    findings.ok("sandbox", "a tool ran in WebAssembly");
    Some(())
}
