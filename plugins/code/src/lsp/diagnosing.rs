//! Errors and warnings, in the shape that the linters' findings have.

use std::time::{Duration, Instant};

use toolcrib_kit::counted;
use toolcrib_sdk::workspace::{self, Kind, Selection, WalkOptions};
use toolcrib_sdk::{Error, ErrorKind, Output, Result, Value, json};

use super::asking::Reach;
use super::call::Call;
use super::client::{Client, METHOD_NOT_FOUND};
use super::launch::Launch;
use super::pool::{Pool, with_pool};
use super::server::Server;
use super::source::Source;
use super::table::{Diagnostics, Spec};
use super::{items, number, one_line, string};

const MOST_IN_FOLDER: u32 = 200;
const MOST_SHOWN: usize = 100;
/// How long an idle server has to publish, or to start its compiler.
const PROMPTLY: Duration = Duration::from_secs(10);
/// A server that does not number what it publishes may follow one part with another.
const QUIET: Duration = Duration::from_millis(700);
const SEVERITIES: [&str; 3] = ["error", "warning", "info"];

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Finding {
    /// An index into `SEVERITIES`.
    severity: usize,
    file: String,
    line: usize,
    column: usize,
    rule: String,
    message: String,
}

pub(crate) fn diagnostics(paths: &[String]) -> Result<Output> {
    if paths.is_empty() {
        return Err(Error::invalid("Give `path` or `paths`."));
    }
    let (mut call, mut findings) = (Call::new()?, Vec::new());
    let checked = with_pool(&mut call, |pool, call| {
        let (mut checked, mut skipped) = (0, Vec::new());
        for path in paths {
            let files = expand(path, &pool.table, call).or_else(|error| skip(error, &mut skipped))?;
            for file in files {
                checked += usize::from(check(pool, &file, &mut findings, &mut skipped, call)?);
            }
        }
        if checked == 0 {
            return Err(Error::not_found(skipped.join("\n")));
        }
        skipped.iter().for_each(|cause| call.note(format!("Not checked: {cause}")));
        Ok(checked)
    })?;
    findings.sort();
    findings.dedup();
    if findings.len() > MOST_SHOWN {
        call.note(format!("The gravest {MOST_SHOWN} of {}. Ask for fewer files.", findings.len()));
    }
    let (mut lines, mut data) = (Vec::new(), Vec::new());
    for Finding { severity, file, line, column, rule, message } in findings {
        let (severity, suffix) =
            (SEVERITIES[severity], if rule.is_empty() { String::new() } else { format!(" ({rule})") });
        lines.extend(
            (lines.len() < MOST_SHOWN).then(|| format!("{file}:{line}:{column}: {severity}: {message}{suffix}")),
        );
        data.push(
            json!({ "file": file, "line": line, "column": column, "rule": rule, "severity": severity, "message": message }),
        );
    }
    let verdict = if call.notes.is_empty() { "No problems" } else { "Nothing reported" };
    Ok(call.finish(lines, &format!("{verdict} in {}.", counted(checked, "file")), json!({ "findings": data })))
}

/// A missing file or server does not keep the others from being checked.
fn skip<T: Default>(error: Error, skipped: &mut Vec<String>) -> Result<T> {
    if error.kind != ErrorKind::NotFound {
        return Err(error);
    }
    skipped.extend((!skipped.contains(&error.message)).then_some(error.message));
    Ok(T::default())
}

/// A file, or those in a folder that have a server.
fn expand(path: &str, table: &[Spec], call: &mut Call) -> Result<Vec<String>> {
    let found = workspace::stat(path)?;
    if found.kind != Kind::Folder {
        return Ok(vec![found.path]);
    }
    let (files, options) = (Selection::new(path), WalkOptions::new());
    let endings = table.iter().filter(|spec| !spec.disabled).flat_map(|spec| &spec.extensions);
    endings.for_each(|ending| files.glob(&format!("*.{ending}")));
    options.limit(MOST_IN_FOLDER);
    let listing = workspace::walk(&files, &options)?;
    if listing.total == 0 {
        return Err(Error::not_found(format!("No language server is known for any file in `{path}`.")));
    }
    if listing.total > MOST_IN_FOLDER.into() {
        call.note(format!("Only the first {MOST_IN_FOLDER} of {} files in `{path}` were checked.", listing.total));
    }
    Ok(listing.entries.into_iter().map(|entry| entry.path).collect())
}

/// Whether any server checked it.
fn check(
    pool: &mut Pool,
    path: &str,
    findings: &mut Vec<Finding>,
    skipped: &mut Vec<String>,
    call: &mut Call,
) -> Result<bool> {
    let mut is_checked = false;
    for launch in Launch::all(&pool.table, path).or_else(|error| skip(error, skipped))? {
        let source = Source::read(path)?;
        let found = pool.run(&launch, call, |server, call| diagnose(server, &source, call));
        if let Some(found) = found.map(Some).or_else(|error| skip(error, skipped))? {
            findings.extend(found.iter().filter_map(|diagnostic| finding(diagnostic, &source, call)));
            is_checked = true;
        }
    }
    Ok(is_checked)
}

/// None for a hint, which an editor would only draw faintly.
fn finding(diagnostic: &Value, source: &Source, call: &Call) -> Option<Finding> {
    let severity = Some(number(&diagnostic["severity"]).saturating_sub(1)).filter(|index| *index < SEVERITIES.len())?;
    let (line, column) = source.place(source.offset(&diagnostic["range"]["start"]));
    let rule = match &diagnostic["code"] {
        Value::Number(code) => code.to_string(),
        Value::String(code) => code.clone(),
        _ => string(&diagnostic["source"]).to_owned(),
    };
    let message = call.shortened(string(&diagnostic["message"]));
    let message = one_line(&message.lines().filter(|line| !line.is_empty()).collect::<Vec<_>>().join("; "), 500);
    Some(Finding { severity, file: source.path.clone(), line, column, rule, message })
}

fn diagnose(server: &mut Server, source: &Source, call: &mut Call) -> Result<Vec<Value>> {
    server.open(source, call);
    let found = match server.launch.spec.diagnostics {
        Diagnostics::Standard => pulled(server, source, call)?,
        Diagnostics::Tsserver => from_tsserver(server, source, call)?,
        Diagnostics::Flycheck => with_compiler(server, source, call)?,
    };
    let found = found.map_or_else(|| pushed(server, source, call), Ok)?;
    server.pass_on_complaint(call);
    Ok(found)
}

/// None if the server cannot be asked.
fn pulled(server: &mut Server, source: &Source, call: &mut Call) -> Result<Option<Vec<Value>>> {
    let params = json!({ "textDocument": { "uri": call.uri(&source.path) } });
    match server.settled("textDocument/diagnostic", params, Reach::Whole, call)? {
        Ok(report) if report.is_object() => Ok(Some(items(&report["items"]).to_vec())),
        Ok(_) | Err((METHOD_NOT_FOUND, _)) => Ok(None),
        Err((_, message)) => {
            let cmd = &server.launch.spec.cmd;
            Err(Error::failed(format!("{cmd} could not check `{}`: {}", source.path, one_line(&message, 600))))
        }
    }
}

fn pushed(server: &mut Server, source: &Source, call: &mut Call) -> Result<Vec<Value>> {
    // What it said before another file changed may no longer hold.
    if server.opened(&source.path).is_some_and(|open| open.epoch != server.epoch) {
        server.send(source, call);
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
        Some(published) => Ok(items(&published.diagnostics).to_vec()),
        None if client.is_indexing() => Err(client.too_early()),
        None if !call.can_wait() => Err(Error::timeout(format!("{} is still checking. Try again.", client.spec.cmd))),
        None => {
            call.note(format!("{} said nothing of `{}`, so it may not have checked it.", client.spec.cmd, source.path));
            Ok(Vec::new())
        }
    }
}

fn from_tsserver(server: &mut Server, source: &Source, call: &mut Call) -> Result<Option<Vec<Value>>> {
    let mut all = Vec::new();
    for command in ["syntacticDiagnosticsSync", "semanticDiagnosticsSync"] {
        let arguments = json!([command, { "file": call.uri(&source.path) }]);
        let params = json!({ "command": "typescript.tsserverRequest", "arguments": arguments });
        let reply = server.request("workspace/executeCommand", &params, call)?.unwrap_or_default();
        let Some(found) = reply["body"].as_array() else { return pulled(server, source, call) };
        all.extend(found.iter().map(|found| {
            let [line, character] = ["line", "offset"].map(|key| number(&found["start"][key]).saturating_sub(1));
            let severity = ["error", "warning", "message"].iter().position(|name| found["category"] == *name);
            json!({
                "range": { "start": { "line": line, "character": character } },
                "severity": severity.unwrap_or(SEVERITIES.len()) + 1,
                "code": format!("TS{}", found["code"]),
                "message": found["text"],
            })
        }));
    }
    Ok(Some(all))
}

/// The compiler's findings, and those of the server's own that it does not repeat.
fn with_compiler(server: &mut Server, source: &Source, call: &mut Call) -> Result<Option<Vec<Value>>> {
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
        call.note(format!("{} did not run the compiler, which finds most errors.", server.launch.spec.cmd));
        return Ok(Some(own));
    }
    let compiler = server.client.published.get(&source.path).map_or(&[][..], |published| items(&published.diagnostics));
    let key = |found: &Value| (found["range"]["start"]["line"].clone(), found["code"].clone());
    let is_new = |found: &Value| !compiler.iter().any(|other| key(other) == key(found));
    Ok(Some(own.into_iter().filter(is_new).chain(compiler.iter().cloned()).collect()))
}
