//! One server's diagnostics of one file, and whether those are all that it has.

use std::time::{Duration, Instant};

use toolcrib_kit::counted;
use toolcrib_kit::paths::{exists, join};
use toolcrib_kit::text::one_line;
use toolcrib_sdk::{Error, Result, Value, json, workspace};

use super::asking::Reach;
use super::call::{self, Call};
use super::client::{Client, METHOD_NOT_FOUND, Published};
use super::launch::Launch;
use super::server::Server;
use super::source::Source;
use super::spec::Diagnostics;
use super::wishes::PULL;
use super::{items, number};

/// How long an idle server has to publish, or to start its compiler.
const PROMPTLY: Duration = Duration::from_secs(10);
/// A server that does not number what it publishes may follow one part with another.
const QUIET: Duration = Duration::from_millis(700);
const HINT: usize = 4;

pub(super) struct Verdict {
    /// As the protocol has them.
    pub(super) found: Vec<Value>,
    /// Why there may be more.
    pub(super) doubt: Option<String>,
}

impl Verdict {
    fn whole(found: Vec<Value>) -> Self {
        Self { found, doubt: None }
    }
}

pub(super) fn check(server: &mut Server, source: &Source, call: &mut Call) -> Result<Verdict> {
    server.open(source);
    let asked = match server.launch.spec.diagnostics {
        Diagnostics::Standard => pulled(server, source, call).map(|found| found.map(Verdict::whole)),
        Diagnostics::Tsserver => from_tsserver(server, source, call).map(|found| found.map(Verdict::whole)),
        Diagnostics::Flycheck => with_compiler(server, source, call),
    };
    let verdict = asked.and_then(|verdict| verdict.map_or_else(|| pushed(server, source, call), Ok));
    server.pass_on_complaint(call);
    let mut verdict = verdict?;
    verdict.doubt.iter().for_each(|doubt| call.note(doubt));
    if server.client.is_hindered() {
        (server.was_hindered, verdict.doubt) = (true, server.client.warning());
    }
    Ok(verdict)
}

/// None if the server cannot be asked.
fn pulled(server: &mut Server, source: &Source, call: &mut Call) -> Result<Option<Vec<Value>>> {
    let mut all: Option<Vec<Value>> = None;
    for name in server.client.wishes.diagnostic_sets() {
        if let Some(found) = pulled_set(server, source, name, call)? {
            all.get_or_insert_default().extend(found);
        }
    }
    Ok(all)
}

fn pulled_set(
    server: &mut Server,
    source: &Source,
    name: Option<String>,
    call: &mut Call,
) -> Result<Option<Vec<Value>>> {
    let mut params = json!({ "textDocument": { "uri": call::uri(&source.path) } });
    name.into_iter().for_each(|name| params["identifier"] = name.into());
    match server.settled(PULL, params, Reach::Whole, call)? {
        Ok(report) if report.is_object() => Ok(Some(items(&report["items"]).to_vec())),
        Ok(_) | Err((METHOD_NOT_FOUND, _)) => Ok(None),
        Err((_, message)) => {
            let Launch { spec, root, .. } = &server.launch;
            let marker = spec.root_markers.iter().map(|name| join(root, name)).find(|path| exists(path));
            let hint =
                marker.map(|path| format!(". The cause may lie in `{path}`, or in a library that is not fetched."));
            let cause = one_line(&message, 600) + &hint.unwrap_or_default();
            Err(Error::failed(format!("{} could not check `{}`: {cause}", spec.cmd, source.path)))
        }
    }
}

fn pushed(server: &mut Server, source: &Source, call: &mut Call) -> Result<Verdict> {
    // What it said before another file changed may no longer hold.
    if server.opened(&source.path).is_some_and(|open| open.epoch != server.epoch) {
        server.send(source);
    }
    server.await_parse(&source.path, call)?;
    let (sent, reopens) = (server.opened(&source.path).cloned(), server.launch.spec.reopens);
    let is_in = |client: &Client| {
        client.published.get(&source.path).zip(sent.as_ref()).is_some_and(|(published, sent)| match published.version {
            Some(version) => version == sent.number,
            // Closing a file has its diagnostics cleared.
            None => !reopens && published.at > sent.at && published.at.elapsed() >= QUIET && !client.is_indexing(),
        })
    };
    server.client.wait(call, |client| is_in(client) || !client.is_indexing())?;
    let since = Instant::now();
    server.client.wait(call, |client| is_in(client) || since.elapsed() >= PROMPTLY)?;
    let client = &server.client;
    match client.published.get(&source.path).filter(|_| is_in(client)) {
        Some(published) => Ok(Verdict::whole(items(&published.diagnostics).to_vec())),
        None if client.is_indexing() => Err(client.too_early()),
        None if !call.can_wait() => Err(Error::timeout(format!("{} is still checking. Try again.", client.spec.cmd))),
        None => {
            let doubt =
                format!("{} said nothing of `{}`, so it may not have checked it.", client.spec.cmd, source.path);
            Ok(Verdict { found: Vec::new(), doubt: Some(doubt) })
        }
    }
}

fn from_tsserver(server: &mut Server, source: &Source, call: &mut Call) -> Result<Option<Vec<Value>>> {
    let mut all = Vec::new();
    for command in ["syntacticDiagnosticsSync", "semanticDiagnosticsSync"] {
        let arguments = json!([command, { "file": call::uri(&source.path) }]);
        let params = json!({ "command": "typescript.tsserverRequest", "arguments": arguments });
        let reply = server.request("workspace/executeCommand", &params, call)?.unwrap_or_default();
        let Some(found) = reply["body"].as_array() else { return pulled(server, source, call) };
        all.extend(found.iter().map(|found| {
            let [line, character] = ["line", "offset"].map(|key| number(&found["start"][key]).saturating_sub(1));
            let severity = ["error", "warning", "message"].iter().position(|name| found["category"] == *name);
            json!({
                "range": { "start": { "line": line, "character": character } },
                "severity": severity.map_or(HINT, |index| index + 1),
                "code": format!("TS{}", found["code"]),
                "message": found["text"],
            })
        }));
    }
    Ok(Some(all))
}

/// The compiler's findings, and those of the server's own that it does not repeat.
fn with_compiler(server: &mut Server, source: &Source, call: &mut Call) -> Result<Option<Verdict>> {
    server.client.wait(call, |client| !client.is_indexing())?;
    if server.client.is_indexing() {
        return Err(server.client.too_early());
    }
    if server.checked.is_none_or(|(epoch, _)| epoch != server.epoch) {
        let (before, since) = (server.client.checks.0, Instant::now());
        server.client.notify("rust-analyzer/runFlycheck", json!({ "textDocument": null }));
        server.checked = Some((server.epoch, before));
        server.client.wait(call, |client| client.checks.0 > before || since.elapsed() >= PROMPTLY)?;
    }
    server.client.wait(call, |client| client.checks.0 == client.checks.1)?;
    let (begun, ended) = server.client.checks;
    let has_run = server.checked.is_some_and(|(_, before)| begun > before);
    if begun > ended || (!has_run && !call.can_wait()) {
        return Err(Error::transient(format!("{} is still running the compiler. Try again.", server.launch.spec.cmd)));
    }
    // By the time of this reply, the last that the compiler said has been published.
    let Some(own) = pulled(server, source, call)? else { return Ok(None) };
    if !has_run {
        let doubt = format!("{} did not run the compiler, which finds most errors.", server.launch.spec.cmd);
        return Ok(Some(Verdict { found: own, doubt: Some(doubt) }));
    }
    note_other_errors(&server.client, source, call)?;
    let is_unlinked = own.iter().any(|found| found["code"] == "unlinked-file");
    let doubt = is_unlinked.then(|| format!("No `mod` line leads to `{}`, so the compiler skips it.", source.path));
    let compiler = server.client.published.get(&source.path).map_or(&[][..], |published| items(&published.diagnostics));
    let key = |found: &Value| (found["range"]["start"]["line"].clone(), found["code"].clone());
    let is_new = |found: &Value| !compiler.iter().any(|other| key(other) == key(found));
    Ok(Some(Verdict { found: own.into_iter().filter(is_new).chain(compiler.iter().cloned()).collect(), doubt }))
}

/// The compiler stops at the errors of one stage or one crate, so those of other files can hide this one's.
fn note_other_errors(client: &Client, source: &Source, call: &mut Call) -> Result<()> {
    let has_error = |published: &Published| items(&published.diagnostics).iter().any(|found| found["severity"] == 1);
    let failing = client.published.iter().filter(|(path, published)| !path.starts_with('/') && has_error(published));
    let mut failing: Vec<_> = failing.map(|(path, _)| path.clone()).collect();
    if failing.is_empty() || failing.contains(&source.path) {
        return Ok(());
    }
    failing.sort();
    let mut shown = failing.iter().zip(workspace::hidden(&failing)?).filter(|(_, is_hidden)| !is_hidden);
    let example = shown.next().map(|(path, _)| format!(", such as `{path}`")).unwrap_or_default();
    call.note(format!(
        "The compiler found errors in {}{example}. They can hide others.",
        counted(failing.len(), "file")
    ));
    Ok(())
}
