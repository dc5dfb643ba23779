//! Commands on a machine that cannot run Toolcrib. Nothing confines them there, so each is asked about.

use std::fs::File;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use toolcrib_guard::{Command, Place};
use toolcrib_link::{Link, Machine, Plain, PlainEnd};
use toolcrib_policy::{Error, Refusal, Rule, quote};

use super::running::Sink;
use super::{Exit, LONGEST_WAIT, Request, Running, clearance, environment, launch};
use crate::frame::Frame;

/// Stands for the machine's home, whose path is not known here.
const HOME: &str = "/home/~";

pub(super) async fn start(
    frame: &Frame,
    machine: &Machine,
    request: Request,
    log: File,
) -> Result<Arc<Running>, Error> {
    let name = quote(&machine.id);
    if !frame.is_all_built_in() {
        let cause = format!("{} may not start programs on the machine {name}, which has no sandbox", frame.name());
        return Err(Refusal::new(Rule::Confinement, cause, "Call exec_run with `machine` instead.").into());
    }
    if !request.foreground || request.read_only || !request.publish.is_empty() || !request.path_first.is_empty() {
        return Err(Error::invalid(format!(
            "The machine {name} cannot run Toolcrib, so it takes plain commands only, and no background jobs. Use exec_run."
        )));
    }
    launch::words(&request)?;
    environment::check_variables(&request)?;
    clear(frame, machine, &request).await?;
    launch::check_room(frame)?;

    let link = crate::machines::for_connecting(frame.session())?.link(&machine.id)?;
    if link.machine() != machine {
        return Err(Error::conflict(format!("The machine {name} was changed meanwhile. Make the call again.")));
    }
    let command = Plain {
        command: request.line.to_string(),
        cwd: Some(request.folder).filter(|folder| folder != "."),
        env: request.env,
        stdin: request.stdin.unwrap_or_default(),
        timeout: request.timeout.unwrap_or(LONGEST_WAIT),
    };
    let running = Arc::new(Running::elsewhere(frame));
    running.note(format!("Unconfined: the machine {name} has no sandbox."));
    frame.note_effect();
    let (attended, sink) = (running.clone(), Sink::Log { file: log, room: frame.limits().job_log });
    // A session that ends waits for its children without letting its runtime run, so this has its own.
    let attend = move || match tokio::runtime::Builder::new_current_thread().enable_all().build() {
        Ok(runtime) => attended.end(runtime.block_on(run(&attended, &link, &command, sink))),
        Err(error) => attended.end(never_started(&attended, cannot_start(&error))),
    };
    std::thread::Builder::new().name("toolcrib-plain".into()).spawn(attend).map_err(|error| cannot_start(&error))?;
    launch::enrol(frame, &running);
    Ok(running)
}

async fn clear(frame: &Frame, machine: &Machine, request: &Request) -> Result<(), Error> {
    let (home, config, text) = (Path::new(HOME), frame.session().host().config(), request.line.to_string());
    let root = home.join(machine.folder());
    let folder = root.join(&request.folder);
    let place = Place { root: &root, folder: &folder, home: Some(home), disposable: &[], variables: &request.env };
    let verdict = toolcrib_guard::judge(Command::Shell(&text), place, &config.commands, &config.files.samples);
    let caveat = (
        format!("a command on the machine {}, unconfined, with all of the user's rights there", quote(&machine.id)),
        "No setting allows that. Use a machine that can run Toolcrib, or ask the user to run it.".to_owned(),
    );
    let shown = Path::new("~").join(machine.folder()).join(&request.folder);
    clearance::settle(frame, request, shown.components().as_path(), verdict, Some(caveat)).await
}

async fn run(running: &Running, link: &Link, command: &Plain, mut sink: Sink) -> Exit {
    let ran = link.run(command, |bytes| {
        if !running.stopping.is_cancelled() {
            running.take(bytes, &mut sink);
        }
    });
    match running.stopping.run_until_cancelled(ran).await {
        None => Exit::Killed,
        Some(Ok(PlainEnd::Exited(code))) => Exit::Code(code),
        Some(Ok(PlainEnd::TimedOut)) => Exit::TimedOut,
        Some(Ok(PlainEnd::Lost)) => {
            running.is_lost.store(true, Relaxed);
            running.note(String::from(
                "Lost: the connection dropped while this ran. It was not run again. Check what it did before you repeat it."
            ));
            Exit::Killed
        }
        Some(Err(failure)) => never_started(running, failure.into()),
    }
}

fn never_started(running: &Running, error: Error) -> Exit {
    running.note(format!("It never started. {error}"));
    let _ = running.failure.set(error);
    Exit::Killed
}

fn cannot_start(error: &std::io::Error) -> Error {
    Error::failed(format!("The command could not be started: {error}."))
}
