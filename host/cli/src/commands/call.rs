//! `call` and `run`.

use std::io::Read;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Map, Value, json};
use toolcrib::{
    CallError, Error, ErrorKind, Host, Output, Rule, Session, Size, TaggedResult, ToolName, decode_document, quote,
};

use super::Outcome;
use crate::args::{Call, Global, Run};
use crate::report::{Report, parsed};
use crate::setup::{Setup, block_on_host};
use crate::terminal;

/// In place of a tool: the calls are on stdin, as tagged text.
pub(super) const TAGGED: &str = "-";

pub(super) fn call(global: &Global, call: &Call) -> Outcome {
    let setup = Setup::for_workspace(global)?;
    if call.tool == TAGGED {
        return each_tagged(global, &setup.host().build()?, call);
    }
    let arguments = arguments(call, setup.config.limits.arguments)?;
    once(global, &setup.host().build()?, &call.tool, arguments)
}

pub(super) fn run(global: &Global, run: &Run) -> Outcome {
    let setup = Setup::for_workspace(global)?;
    let (pack, grant) = setup.pack(&run.file, &run.grant)?;
    if run.call.tool == TAGGED {
        return each_tagged(global, &setup.host().pack(pack, grant).build()?, &run.call);
    }
    let (manifest, given) = (pack.manifest(), run.call.tool.as_str());
    let prefixed =
        ToolName::split(given).filter(|(pack, _)| *pack == manifest.name.as_str() && manifest.tool(given).is_none());
    let tool = format!("{}.{}", manifest.name, prefixed.map_or(given, |(_, tool)| tool));
    let arguments = arguments(&run.call, setup.config.limits.arguments)?;
    once(global, &setup.host().pack(pack, grant).build()?, &tool, arguments)
}

/// Makes one call in a session of its own.
pub(super) fn once(global: &Global, host: &Host, tool: &str, arguments: Value) -> Outcome {
    let session = session(global, host)?;
    let outcome = block_on_host(host, session.call(tool, arguments))?;
    let (text, json) = shown(outcome.map_err(|error| pointing_above(global, &session, tool, error))?);
    Ok(Report::done(text, json))
}

/// Names the project above the workspace, if what the call missed may be there: a path, a repository or a change.
fn pointing_above(global: &Global, session: &Session, tool: &str, mut error: CallError) -> CallError {
    let reads_history = |name: &ToolName| name.pack() == "git" || name.as_str() == "fs.undo";
    let is_missing =
        error.kind == ErrorKind::NotFound && session.tool(tool).is_ok_and(|tool| reads_history(&tool.name));
    if is_missing || error.rule == Some(Rule::Root) {
        error.message += &global.project_above();
    }
    error
}

fn session(global: &Global, host: &Host) -> Result<Session, Error> {
    let mut session = global.session(host)?.one_shot();
    if let Some(approver) = terminal::approver(global.yes) {
        session = session.approver(approver);
    }
    session.open()
}

/// A result, for a person and for a program.
fn shown(Output { text, data, images, .. }: Output) -> (String, Value) {
    let encoded = images
        .iter()
        .map(|image| json!({ "media_type": image.media_type, "base64": BASE64_STANDARD.encode(&image.bytes) }));
    let json = json!({ "text": text, "data": parsed(data.as_deref()), "images": encoded.collect::<Value>() });
    let notes =
        images.iter().map(|image| format!("\n[{}, {} bytes: --json includes it]", image.media_type, image.bytes.len()));
    (text + &notes.collect::<String>(), json)
}

/// Makes the calls on stdin in order, up to the first that fails.
fn each_tagged(global: &Global, host: &Host, call: &Call) -> Outcome {
    let session = session(global, host)?;
    let reply = read_tagged(&session, call)?;
    let ended = at_least_one(block_on_host(host, session.run_tagged(&reply))??)?;
    let (total, mut text, mut results) = (ended.len(), String::new(), Vec::new());
    for TaggedResult { name, outcome, .. } in ended {
        if total > 1 {
            text += &format!("== {name} ==\n");
        }
        let (own, mut json) = outcome.map(shown).map_err(|mut error| {
            if total > 1 {
                let place = results.len() + 1;
                error.message = format!("Call {place} of {total} failed, and none after it ran.\n{text}{error}");
            }
            pointing_above(global, &session, &name, error)
        })?;
        text.extend([own.strip_suffix('\n').unwrap_or(&own), "\n"]);
        json["tool"] = name.into();
        results.push(json);
    }
    Ok(Report::done(text, json!({ "results": results })))
}

/// The tagged text on stdin.
pub(super) fn read_tagged(session: &Session, call: &Call) -> Result<String, Error> {
    if call.args.is_some() || !call.pairs.is_empty() {
        return Err(Error::invalid("With - for the tool, its arguments are on stdin too. Leave these out."));
    }
    read_stdin(session.host().config().limits.arguments)
}

/// Prose alone is a model's last word, but here it is a mistake.
pub(super) fn at_least_one<T>(calls: Vec<T>) -> Result<Vec<T>, Error> {
    if calls.is_empty() {
        return Err(Error::invalid(
            "There is no call on stdin. Write one like <fs_read><path>a.txt</path></fs_read>. \
             Another harness's names need --dialect.",
        ));
    }
    Ok(calls)
}

/// `--args`, overlaid with the pairs. A pair's value is text, which the host coerces by the schema.
pub(super) fn arguments(call: &Call, limit: Size) -> Result<Value, Error> {
    let mut arguments = match call.args.as_deref() {
        None => Map::new(),
        Some("-") => object(&read_stdin(limit)?)?,
        Some(text) => object(text)?,
    };
    let mut pairs = Map::new();
    for pair in &call.pairs {
        let (key, value) = pair.split_once('=').ok_or_else(|| {
            Error::invalid(format!("{} is not KEY=VALUE. `toolcrib tools TOOL` shows the keys.", quote(pair)))
        })?;
        match pairs.get_mut(key) {
            Some(Value::Array(values)) => values.push(value.into()),
            Some(first) => *first = json!([first, value]),
            None => drop(pairs.insert(key.to_owned(), value.into())),
        }
    }
    arguments.extend(pairs);
    Ok(arguments.into())
}

fn object(text: &str) -> Result<Map<String, Value>, Error> {
    serde_json::from_str(text).map_err(|error| {
        Error::invalid(format!(
            "--args is not a JSON object: {error}. Write it like '{{\"path\": \"a.txt\"}}', or use KEY=VALUE."
        ))
    })
}

fn read_stdin(limit: Size) -> Result<String, Error> {
    // Escapes, or UTF-16, can make the text longer than the arguments that it holds.
    let (most, mut bytes) = (limit.0.saturating_mul(4), Vec::new());
    let read = std::io::stdin().take(most.saturating_add(1)).read_to_end(&mut bytes);
    if read.map_err(|error| Error::invalid(format!("Cannot read stdin: {error}.")))? as u64 > most {
        return Err(Error::limit(format!("Arguments may be {limit} at most (`arguments` under [limits]).")));
    }
    decode_document(&bytes).map(Into::into).map_err(|error| Error::invalid(format!("stdin, {error}.")))
}
