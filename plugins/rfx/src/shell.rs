//! Turns what `exec.run` tells a model into what a step needs: the end of the command, and its bare output.

use toolcrib_sdk::{Error, ErrorKind, Output, Result, Value, json, session};

pub(crate) const RUN: &str = "exec.run";
const TAIL: &str = "exec.tail";
const SECONDS_PER_WAIT: u32 = 30;

/// A command that outlasts the client's patience is returned as a running job. The next step must
/// not start then, nor take it for a success.
pub(crate) fn to_the_end(outcome: Result<Output>) -> Result<Output> {
    let mut output = outcome?;
    let mut job = job_of(&output);
    if job["state"] != "running" {
        if output.text == "[No output.]" && job["offset"] == 0 {
            output.text.clear();
        }
        return Ok(output);
    }
    let tail = |arguments: Value| session::call(TAIL, &arguments.to_string());
    while job["state"] == "running" {
        job = job_of(&tail(json!({ "id": job["id"], "wait": SECONDS_PER_WAIT }))?);
    }
    let text = tail(json!({ "id": job["id"], "offset": 0 }))?.text;
    if job["exit_code"] == 0 {
        // The last line says that the job has ended.
        return Ok(text.rsplit_once('\n').map_or("", |(printed, _)| printed).into());
    }
    Err(Error::new(if job["state"] == "timed-out" { ErrorKind::Timeout } else { ErrorKind::Failed }, text))
}

fn job_of(output: &Output) -> Value {
    output.data.as_deref().and_then(|data| data.parse().ok()).unwrap_or_default()
}
