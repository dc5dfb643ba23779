//! Runs an export, and words what came of it.

use serde::Deserialize;
use serde_json::{Value, json};
use toolcrib_policy::ErrorKind;
use wasmtime::component::{InstancePre, Val};
use wasmtime::error::Context as _;
use wasmtime::{Result, Store};
use wasmtime_wasi::I32Exit;
use wasmtime_wasi::p2::pipe::MemoryInputPipe;

use super::exports::Export;
use super::values::{from_json, to_json};
use crate::frame::Frame;
use crate::guest::{Context, Printed};
use crate::imports::wit;

type Answer = std::result::Result<wit::Output, wit::Error>;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Invocation {
    args: Vec<String>,
    stdin: String,
}

/// Each call has a new instance, as a command must.
pub(crate) async fn call(
    pre: &InstancePre<Context>,
    store: &mut Store<Context>,
    frame: &Frame,
    arguments: &str,
) -> Result<Answer> {
    let export = frame.tool.owner.pack.plain().and_then(|exports| exports.find(frame.name().tool()));
    let export = export.context("its function is missing")?;
    if export.is_command() {
        return command(pre, store, frame, export, serde_json::from_str(arguments)?).await;
    }
    let function = find(pre, store, export).await?;
    let (kind, arguments) = (function.ty(&*store), arguments.parse::<Value>()?);
    let params = kind.params().map(|(name, kind)| from_json(&kind, &arguments[name], name));
    let params = match params.collect::<std::result::Result<Vec<_>, _>>() {
        Ok(params) => params,
        Err(why) => return Ok(failure(ErrorKind::InvalidArguments, format!("{}: {why}.", frame.name()), None)),
    };
    let mut results = vec![Val::Bool(false); kind.results().len()];
    function.call_async(store, &params, &mut results).await?;
    let shown = |value: Option<Val>, otherwise: &str| match value.map(to_json) {
        None => (otherwise.to_owned(), None),
        Some(Value::String(text)) => (text, None),
        Some(other) => (other.to_string(), Some(other.to_string())),
    };
    let (text, data) = match results.pop() {
        Some(Val::Result(Err(error))) => {
            let (message, data) = shown(error.map(|error| *error), "It failed, and gave no reason.");
            return Ok(failure(ErrorKind::Failed, message, data));
        }
        Some(Val::Result(Ok(value))) => shown(value.map(|value| *value), "Done."),
        value => shown(value, "Done."),
    };
    Ok(Ok(wit::Output { text, data, images: Vec::new() }))
}

async fn command(
    pre: &InstancePre<Context>,
    store: &mut Store<Context>,
    frame: &Frame,
    export: &Export,
    Invocation { args, stdin }: Invocation,
) -> Result<Answer> {
    let (stdout, context) = (Printed::as_result(frame.limits()), store.data_mut());
    let mut wasi = crate::wasi::builder(frame, &context.printed);
    wasi.arg(frame.name().pack()).args(&args).stdin(MemoryInputPipe::new(stdin)).stdout(stdout.clone());
    context.wasi = wasi.build();

    let run = find(pre, store, export).await?.typed::<(), (std::result::Result<(), ()>,)>(&*store)?;
    let status = match run.call_async(&mut *store, ()).await {
        Ok((ended,)) => i32::from(ended.is_err()),
        Err(trap) => trap.downcast_ref::<I32Exit>().map(|exit| exit.0).ok_or(trap)?,
    };
    let (mut text, stderr) = (stdout.take(), store.data().printed.take());
    let mut add =
        |more: String| text += &format!("{}{more}", if text.is_empty() || text.ends_with('\n') { "" } else { "\n" });
    if !stderr.trim().is_empty() {
        add(format!("[stderr]\n{stderr}"));
    }
    if status != 0 {
        add(format!("[It exited with {status}.]"));
        return Ok(failure(ErrorKind::Failed, text, Some(json!({ "exit": status }).to_string())));
    }
    Ok(Ok(wit::Output { text, data: None, images: Vec::new() }))
}

async fn find(
    pre: &InstancePre<Context>,
    store: &mut Store<Context>,
    export: &Export,
) -> Result<wasmtime::component::Func> {
    let (instance, component) = (pre.instantiate_async(&mut *store).await?, pre.component());
    let interface = export.interface.as_ref().and_then(|name| component.get_export_index(None, name.as_str()));
    let index = component.get_export_index(interface.as_ref(), export.function.as_str());
    index.and_then(|index| instance.get_func(store, index)).context("its function is missing")
}

fn failure(kind: ErrorKind, message: String, data: Option<String>) -> Answer {
    Err(wit::Error { kind: kind.into(), message, data })
}
