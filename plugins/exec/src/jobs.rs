//! `exec.tail`, `exec.list` and `exec.kill`.

use std::time::Duration;

use toolcrib_kit::fold::fold;
use toolcrib_kit::text;
use toolcrib_sdk::process::{self, Exit, Job};
use toolcrib_sdk::state::{self, Lifetime};
use toolcrib_sdk::{Error, Output, Result, Value, json};

use crate::TailArgs;
use crate::report::{Report, describe, is_lost, state};
use crate::waiting::{Waiting, seconds};

/// Output that pauses for this long is taken to be all there is for now.
const QUIET: Duration = Duration::from_millis(500);
const LONGEST_LISTED: usize = 100;

pub(crate) fn tail(args: &TailArgs) -> Result<Output> {
    let mut waiting = Waiting::at_most(seconds("wait", args.wait.unwrap_or(0.0))?);
    let mut job = process::wait_job(args.id.trim(), None, 0)?;
    let cursors = state::open(Lifetime::Session)?;
    let offset = match args.offset {
        Some(offset) => offset,
        None => cursors.get(&job.id)?.and_then(|bytes| bytes.try_into().ok()).map_or(0, u64::from_le_bytes),
    };
    if offset > job.log_size {
        return Err(Error::invalid(format!("The log has {} bytes, so offset {offset} is past its end.", job.log_size)));
    }
    while job.exit.is_none() && !waiting.is_over() {
        let size = job.log_size;
        // Waking at the first byte would have the caller poll a build line by line.
        job = if size > offset {
            waiting.step(&job.id, None, QUIET)?
        } else {
            waiting.step(&job.id, Some(size), Duration::MAX)?
        };
        if size > offset && job.log_size == size {
            break;
        }
    }
    let mut report = Report::of(&job, offset)?;
    cursors.set(&job.id, Some(&report.end().to_le_bytes()))?;
    if matches!(job.exit, Some(Exit::Code(1..))) {
        report.suspect_the_sandbox();
    }
    report.note_state();
    report.finish(None)
}

pub(crate) fn list() -> Result<Output> {
    let jobs = process::jobs()?;
    let text =
        if jobs.is_empty() { "No jobs.".to_owned() } else { jobs.iter().map(row).collect::<Vec<_>>().join("\n") };
    let data: Vec<Value> = jobs.iter().map(describe).collect();
    Ok(Output::from(text).with_data(&json!({ "jobs": data })))
}

fn row(job: &Job) -> String {
    let command = text::one_line(&fold(job.command.as_bytes()), LONGEST_LISTED);
    let ports: String = job.ports.iter().map(|(inner, outer)| format!(", port {inner} at 127.0.0.1:{outer}")).collect();
    format!("{} {}, {} bytes of output{ports}: {command}", job.id, state(job), job.log_size)
}

pub(crate) fn kill(id: &str) -> Result<Output> {
    let job = process::kill_job(id.trim())?;
    let text = match job.exit {
        Some(Exit::Killed) | None if !is_lost(&job) => format!("Job {} was killed, with all its processes.", job.id),
        _ => format!("Job {} was no longer running: it {}.", job.id, state(&job)),
    };
    let notes = text::notes(&job.notes);
    Ok(Output::from(text + &notes).with_data(&describe(&job)))
}
