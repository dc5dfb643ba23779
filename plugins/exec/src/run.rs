//! `exec.run`.

use std::time::Duration;

use toolcrib_sdk::process::{self, Exit};
use toolcrib_sdk::{Error, ErrorKind, Output, Result};

use crate::RunArgs;
use crate::launch::Launch;
use crate::report::Report;
use crate::waiting::{LONGEST, Waiting, milliseconds, seconds};

pub(crate) fn run(args: &RunArgs) -> Result<Output> {
    let timeout = seconds("timeout", args.timeout)?;
    if timeout.is_zero() {
        return Err(Error::invalid("`timeout` must be above 0. For a command with no limit, use exec_start."));
    }
    let launch = Launch {
        text: &args.command,
        cwd: args.cwd.as_deref(),
        env: args.env.as_ref(),
        venv: args.venv,
        machine: args.machine.as_deref(),
    };
    let command = launch.command()?;
    command.foreground();
    command.timeout(milliseconds(timeout));
    if let Some(stdin) = &args.stdin {
        command.stdin(stdin.as_bytes());
    }
    let unconfined = args.unconfined == Some(true);
    if unconfined {
        command.unconfined();
    }
    let started = process::start_job(command)?;
    let job = Waiting::at_most(Duration::MAX).for_the_end(started)?;

    let mut report = Report::of(&job, 0)?;
    if args.timeout > LONGEST.as_secs_f64() {
        report.note(&format!("The timeout was lowered to {} s, the most. exec_start has none.", LONGEST.as_secs()));
    }
    let Some(exit) = job.exit else {
        report.note_state();
        return report.finish(None);
    };
    if report.is_whole() {
        // The result stands whether or not the job can be dropped.
        let _ = process::forget_job(&job.id);
    }
    match exit {
        Exit::Code(0) => report.finish(None),
        Exit::TimedOut => {
            report.note(&format!(
                "Timed out after {} s and was ended, so the output is partial. Raise `timeout`, or use exec_start.",
                timeout.as_secs_f64()
            ));
            report.finish(Some(ErrorKind::Timeout))
        }
        _ => {
            if !unconfined {
                report.suspect_the_sandbox();
            }
            report.note_exit();
            report.finish(Some(ErrorKind::Failed))
        }
    }
}
