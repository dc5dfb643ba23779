//! From a request to a running child.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::io::{self, PipeReader, Write};
use std::os::fd::{OwnedFd, RawFd};
use std::sync::Arc;

use toolcrib_confine::Launch;
use toolcrib_policy::{Confinement, Error, ErrorKind, Tier, quote};

use super::clearance::{clear, working_folder};
use super::covering::{Covering, Unmasked};
use super::environment::{Environment, UserGit};
use super::running::{Attachments, Running, Sink};
use super::site::server_folders;
use super::{Request, which};
use crate::frame::Frame;
use crate::guarding::Line;

/// Each has a thread and some descriptors of the host's.
const MOST_CHILDREN: usize = 128;
const HIGHEST_DESCRIPTOR: u32 = 15;
const MOST_PORTS: usize = 16;
/// The system's limit on one argument, less its NUL.
const LONGEST_WORD: usize = (128 << 10) - 1;
const ATTEMPTS: usize = 3;

/// Where a child's output goes.
pub(crate) enum Output {
    /// To memory, up to the limit on a result.
    Captured,
    /// To a job's log.
    Log(std::fs::File),
    /// To pipes that the pack reads.
    Piped,
}

/// The host's ends of a child's pipes, by the child's numbers: each with whether the child reads it.
pub(crate) type Ends = Vec<(RawFd, OwnedFd, bool)>;

pub(crate) async fn start(
    frame: &Arc<Frame>,
    mut request: Request,
    output: Output,
) -> Result<(Arc<Running>, Ends), Error> {
    let (session, processes) = (frame.session(), &frame.session().0.processes);
    let (words, folder) = (words(&request)?, working_folder(frame, &request.folder)?);
    let mut env = Environment::new(frame, &request)?;
    let level = clear(frame, &request, &folder).await?;
    check_room(frame)?;
    let site = processes.sites.get(frame, request.read_only, level)?;
    let user_git = processes.user_git.get_or_init(|| UserGit::of(session)).await;

    let mut attached = Attachments::new(frame, site.clone(), request.timeout);
    if let Some(gateway) = &site.gateway {
        env.set(gateway.env());
        // A pack that holds a host on the user's loopback reaches it only through the proxy.
        env.set(request.env.iter().filter(|(name, _)| name.eq_ignore_ascii_case("no_proxy")).cloned());
        env.set(gateway.authorities_env(site.sandbox.files_folder()));
        if let Some(remote) = &request.credentials {
            attached.loan = Some(gateway.lend(frame, &folder, remote).await?);
        }
        attached.published =
            request.publish.iter().map(|&port| Ok((port, gateway.publish(port)?))).collect::<Result<_, Error>>()?;
        attached.visit = Some(gateway.visit(frame));
    } else if level != Confinement::None && (request.credentials.is_some() || !request.publish.is_empty()) {
        return Err(Error::failed(
            "This command has no network, so it cannot reach a remote or publish a port. `toolcrib doctor` shows the level of confinement.",
        ));
    }
    env.set_git(site.sandbox.files_folder(), attached.loan.as_ref().map_or(&[], |loan| &loan.git_config));

    let failed = |error: io::Error| match error.kind() {
        io::ErrorKind::NotFound if error.raw_os_error().is_some() || error.to_string().starts_with("No such") => {
            Error::not_found(format!(
                "The program {} is not installed, or not on the PATH.",
                quote(&words[0].to_string_lossy())
            ))
        }
        io::ErrorKind::NotFound => Error::new(
            ErrorKind::Transient,
            format!("The workspace kept changing while the command was set up ({error}). Try again."),
        ),
        _ => Error::failed(format!("The command could not be started: {error}.")),
    };
    let Pipes { given, pumped, ends } = Pipes::new(&mut request, output, frame).map_err(failed)?;
    let mut attempts = 1..;
    let child = loop {
        let mut launch = Launch {
            words: words.clone(),
            folder: folder.clone(),
            env: env.to_list(),
            processes: Some(frame.limits().processes),
            ..Launch::default()
        };
        launch.descriptors = given
            .iter()
            .map(|(number, pipe)| Ok((*number, pipe.try_clone()?)))
            .collect::<io::Result<_>>()
            .map_err(failed)?;
        let mut excludes = BTreeSet::new();
        if level == Confinement::Full {
            let (workspace, shown) = (&frame.workspace(), site.sandbox.layout().shown.clone());
            let (covering, survey) =
                Covering::new(workspace.clone(), shown, Unmasked::of(frame), processes.writers.clone());
            survey
                .exposed
                .iter()
                .filter_map(|path| workspace.read_exposed(path))
                .for_each(|file| session.0.redactor.add_values_of(&file));
            let outside = server_folders(frame).filter(|folder| !folder.starts_with(workspace.root()));
            launch.covers =
                covering.covers(&Vec::from_iter(outside.flat_map(|folder| workspace.hidden_outside(&folder))))?;
            (excludes, attached.covering) = (survey.git_excludes, Some(covering));
        }
        launch.files = user_git.files(&excludes);
        launch.files.extend(site.gateway.as_ref().and_then(|gateway| gateway.authorities()));
        match site.sandbox.start(launch).map_err(failed) {
            // A path moved between the survey and its cover. To go on without the cover would show it.
            Err(error) if error.kind == ErrorKind::Transient && attempts.next() < Some(ATTEMPTS) => {}
            started => break started?,
        }
    };
    drop(given);
    if frame.authority.tier() > Tier::Safe && !request.read_only {
        frame.note_effect();
    }
    let running = Running::look_after(child, pumped, attached).map_err(failed)?;
    enrol(frame, &running);
    Ok((running, ends))
}

pub(super) fn check_room(frame: &Frame) -> Result<(), Error> {
    if frame.session().0.processes.running().len() >= MOST_CHILDREN {
        return Err(Error::limit(format!(
            "This session already has {MOST_CHILDREN} commands running. Wait for some, or end them."
        )));
    }
    Ok(())
}

/// Makes it one of the children that end with the session.
pub(super) fn enrol(frame: &Frame, running: &Arc<Running>) {
    frame.session().0.processes.alive.lock().push(Arc::downgrade(running));
    // Closing the session may just have missed it.
    if frame.session().0.closed.is_cancelled() {
        running.kill();
    }
}

pub(super) fn words(request: &Request) -> Result<Vec<OsString>, Error> {
    let words = match &request.line {
        Line::Words(words) => words.clone(),
        Line::Shell(text) => {
            vec![if which("bash").is_some() { "bash" } else { "sh" }.to_owned(), "-c".to_owned(), text.clone()]
        }
    };
    if words.iter().any(|word| word.contains('\0')) {
        return Err(Error::invalid("A command cannot hold a NUL."));
    }
    if words.iter().any(|word| word.len() > LONGEST_WORD) {
        return Err(Error::limit(
            "A command, or one argument, may be 128 KiB at most. Pass the rest as stdin, or write it to a file.",
        ));
    }
    if request.publish.len() > MOST_PORTS
        || request.pipes.iter().any(|(number, _)| !(3..=HIGHEST_DESCRIPTOR).contains(number))
    {
        return Err(Error::limit(format!(
            "A command may publish {MOST_PORTS} ports, and have further descriptors from 3 to {HIGHEST_DESCRIPTOR}."
        )));
    }
    Ok(words.into_iter().map(Into::into).collect())
}

/// A child is given pipes and never files: through a file's descriptor it could reach the file itself.
#[derive(Default)]
struct Pipes {
    given: Vec<(RawFd, OwnedFd)>,
    pumped: Vec<(PipeReader, Sink)>,
    ends: Ends,
}

impl Pipes {
    fn new(request: &mut Request, output: Output, frame: &Frame) -> io::Result<Self> {
        let mut pipes = Self::default();
        let piped = matches!(output, Output::Piped);
        match request.stdin.take() {
            Some(bytes) => {
                let (reader, mut writer) = io::pipe()?;
                pipes.given.push((0, reader.into()));
                // It ends when the bytes are taken or the child is gone.
                std::thread::Builder::new().name("toolcrib-stdin".into()).spawn(move || writer.write_all(&bytes))?;
            }
            None if piped => pipes.add_end(0, true)?,
            None => {}
        }
        let merged = request.merge_output || matches!(output, Output::Log(_));
        let room = frame.limits().result_size.0;
        let sinks = match output {
            Output::Log(file) => vec![Some(Sink::Log { file, room: frame.limits().job_log })],
            Output::Captured => (0..2).map(|stream| Some(Sink::Memory { stream, room })).collect(),
            Output::Piped => vec![None, None],
        };
        for (number, sink) in (1..=if merged { 1 } else { 2 }).zip(sinks) {
            match sink {
                None => pipes.add_end(number, false)?,
                Some(sink) => {
                    let (reader, writer) = io::pipe()?;
                    pipes.given.push((number, writer.into()));
                    pipes.pumped.push((reader, sink));
                }
            }
        }
        if let Some((_, stdout)) = pipes.given.last().filter(|_| merged) {
            pipes.given.push((2, stdout.try_clone()?));
        }
        let further: std::collections::BTreeMap<_, _> = request.pipes.iter().copied().filter(|_| piped).collect();
        further.into_iter().try_for_each(|(number, input)| pipes.add_end(number.cast_signed(), input))?;
        Ok(pipes)
    }

    fn add_end(&mut self, number: RawFd, child_reads: bool) -> io::Result<()> {
        let (reader, writer) = io::pipe()?;
        let (theirs, ours) = if child_reads { (reader.into(), writer.into()) } else { (writer.into(), reader.into()) };
        self.given.push((number, theirs));
        self.ends.push((number, ours, child_reads));
        Ok(())
    }
}
