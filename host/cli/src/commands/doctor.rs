//! `doctor`.

use std::fmt::Display;
use std::path::PathBuf;

use serde_json::{Value, json};
use toolcrib::{Confinement, ErrorKind, Folders, Host, quote};

use crate::args::Global;
use crate::report::{Report, Status};
use crate::setup::{Setup, block_on};

#[derive(Default)]
struct Findings(Vec<(&'static str, String, String)>);

impl Findings {
    fn ok(&mut self, check: &str, detail: impl Display) {
        self.0.push(("ok", check.to_owned(), detail.to_string()));
    }

    fn warn(&mut self, check: &str, detail: impl Display) {
        self.0.push(("warning", check.to_owned(), detail.to_string()));
    }

    /// Records a failure, and passes a success on.
    fn require<T>(&mut self, check: &str, result: Result<T, impl Display>) -> Option<T> {
        result.map_err(|error| self.0.push(("problem", check.to_owned(), error.to_string()))).ok()
    }
}

pub(super) fn doctor(global: &Global) -> Report {
    let mut findings = Findings::default();
    findings.ok("version", concat!("toolcrib ", env!("CARGO_PKG_VERSION")));
    if let Some(host) = check_host(&mut findings, global) {
        check_confinement(&mut findings, &host);
        check_needs(&mut findings, &host);
        check_machines(&mut findings, host.folders());
        check_workspace(&mut findings, global, &host);
    }
    let Findings(findings) = findings;
    let status = if findings.iter().any(|(state, ..)| *state == "problem") { Status::Failed } else { Status::Done };
    let text: String =
        findings.iter().map(|(state, check, detail)| format!("{state:8} {check:12} {detail}\n")).collect();
    let checks =
        findings.iter().map(|(state, check, detail)| json!({ "check": check, "state": state, "detail": detail }));
    Report::new(status, text, json!({ "checks": checks.collect::<Value>() }))
}

fn check_host(findings: &mut Findings, global: &Global) -> Option<Host> {
    let folders = findings.require("config", global.folders())?;
    let build = |setup: Setup| setup.host().build();
    let host = match findings.require("config", Setup::for_workspace(global).and_then(build)) {
        Some(host) => {
            let file = folders.config_file();
            findings.ok(
                "config",
                format!("{}{}", file.display(), if file.exists() { "" } else { " (absent: the defaults apply)" }),
            );
            host
        }
        // The other checks are still worth having.
        None => findings.require("packs", Setup::unconfigured(global).and_then(build))?,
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
    if !toolcrib_builtin::HAS_PARSERS {
        let remedy = "Install clang and wasi-libc, run `cargo clean -p toolcrib-builtin`, and build it again.";
        findings.warn(
            "packs",
            format!("code has no parsers, so no outlines and no search: it was built without clang. {remedy}"),
        );
    }
    check_store(findings, &folders, &host);
    Some(host)
}

fn check_store(findings: &mut Findings, folders: &Folders, host: &Host) -> Option<()> {
    let state = findings.require("store", folders.store().read())?;
    for (name, market) in &state.markets {
        match market.has_expired() {
            true => {
                findings.warn("markets", format!("{name}: its last index has expired. Run `toolcrib market refresh`."))
            }
            false => {
                findings.ok("markets", format!("{name}: index number {}, until {}", market.sequence, market.expires))
            }
        }
    }
    for (name, pack) in &state.packs {
        let title = format!("{name} {}", pack.current.version);
        pack.standing(&state).iter().for_each(|note| findings.warn("installed", format!("{title}: {note}")));
        if let Some(grant) = pack.grant.as_ref().filter(|_| pack.current.revoked.is_none())
            && findings.require("installed", host.precompile(name.as_str())).is_some()
        {
            let granted = pack.current.tools.iter().filter(|(_, tool)| tool.tier <= grant.tier).count();
            findings.ok("installed", format!("{title}: {granted} of {} tools granted", pack.current.tools.len()));
        }
    }
    Some(())
}

fn check_confinement(findings: &mut Findings, host: &Host) {
    let (support, accepted) = (toolcrib::support(), host.config().confinement);
    let gap = support.gap.map(|gap| format!(". {gap}")).unwrap_or_default();
    let Some(shortfall) = &support.shortfall else {
        findings.ok("confinement", format!("full{gap}"));
        if !support.landlock {
            findings.warn("confinement", "Landlock 3 or later is missing, so namespaces and seccomp stand alone.");
        }
        if !support.limits_processes() {
            findings.warn(
                "confinement",
                "A command's processes are not limited: for root that needs a delegated pids cgroup.",
            );
        }
        return;
    };
    let level = support.level;
    let effect = if level < accepted {
        format!("Until then each command asks, unless the config has `confinement = \"{level}\"`.")
    } else {
        "The config accepts this level.".to_owned()
    };
    findings.warn("confinement", format!("{level}. {shortfall} {effect}"));
    support.gap.iter().for_each(|gap| findings.warn("confinement", gap));
}

/// Looks for the programs that manifests name under [needs].
fn check_needs(findings: &mut Findings, host: &Host) {
    for manifest in host.packs().map(|(pack, _)| pack.manifest()) {
        let (pack, settings) = (manifest.name.as_str(), host.config().packs.get(&manifest.name));
        // Without a network of its own, a sandbox has no proxy to reach the sites through.
        let lacks_confinement = manifest.sandbox.sites && toolcrib::support().level != Confinement::Full;
        for (key, needed) in &manifest.needs {
            let (title, names, install) = (&needed.title, &needed.names, &needed.install);
            let set = settings.and_then(|pack| pack.settings.get(key)?.as_str()).filter(|set| !set.is_empty());
            let remedy = format!("Install it (`{install}`), or set `{key}` under [packs.{pack}.settings].");
            match (set.map_or_else(|| names.iter().find_map(|name| find_program(name)), find_program), set) {
                (None, Some(set)) => findings.warn(pack, format!("There is no {}. {remedy}", quote(set))),
                (None, None) => findings.warn(pack, format!("No {title} is on the PATH. {remedy}")),
                (Some(found), _) if lacks_confinement => {
                    findings.warn(pack, format!("{}, but it needs full confinement.", found.display()));
                }
                (Some(found), _) => findings.ok(pack, found.display()),
            }
        }
    }
}

/// By its name on the PATH, or its absolute path.
fn find_program(name: &str) -> Option<PathBuf> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    std::env::split_paths(&path).map(|folder| folder.join(name)).find(|file| file.is_file())
}

/// No connection is made: a machine that is off would hold up the rest.
fn check_machines(findings: &mut Findings, folders: &Folders) -> Option<()> {
    let machines = findings.require("machines", folders.machines().list().map_err(|failure| failure.raw))?;
    if !machines.is_empty() && find_program("ssh").is_none() {
        findings.warn("machines", "No ssh is on the PATH. Install OpenSSH's client (`apt install openssh-client`).");
    }
    for machine in machines {
        let facts = machine.entry().facts.as_ref();
        if machine.entry().plain || facts.is_some_and(|facts| facts.confinement == Some(Confinement::Full)) {
            findings.ok("machines", machine.summary());
        } else {
            let again = format!("`toolcrib machine check {}` looks again.", machine.id);
            findings.warn("machines", format!("{}. {again}", machine.summary()));
        }
    }
    Some(())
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
    if toolcrib::support().level == Confinement::Full {
        for path in session.tracked_secrets() {
            findings.warn(
                "hidden",
                format!("git tracks {}, so commands can read it. Untrack it if it holds secrets.", quote(&path)),
            );
        }
        match block_on(session.call("exec.run", json!({ "command": "true" }))) {
            // The mode, or the user's own rules.
            Ok(Err(error)) if error.kind == ErrorKind::Denied => {}
            called => {
                let called = findings.require("sandbox", called)?;
                findings.require("sandbox", called)?;
                findings.ok("sandbox", "a command ran confined");
            }
        }
    }
    Some(())
}
