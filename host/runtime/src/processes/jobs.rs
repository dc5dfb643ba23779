//! Children that the host owns and names, so that they can outlive the call that started them.

use std::fs::File;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant, SystemTime};

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use toolcrib_link::Machine;
use toolcrib_policy::{Capabilities, Error, PackName, Use};

use super::{Facts, Output, Request, Running, away, kept, plain};
use crate::frame::Frame;

const KEPT_AFTER_EXIT: Duration = Duration::from_secs(3600);
/// Each holds a descriptor.
const MOST_ENDED: usize = 100;
const LONGEST_COMMAND_KEPT: usize = 2000;

#[derive(Default)]
pub(crate) struct Jobs(Mutex<Vec<Arc<Job>>>);

pub(crate) struct Job {
    pub(crate) id: String,
    command: String,
    started: SystemTime,
    pub(crate) running: Arc<Running>,
    pub(super) log: File,
    /// The id of its log among the saved outputs.
    pub(super) output: String,
    pub(super) owner: Owner,
    /// Whether the call that started it is still waiting for it.
    foreground: Mutex<bool>,
    seen_ended: Mutex<Option<Instant>>,
}

/// Whose a job is.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Owner {
    pack: PackName,
    /// Its log may show whatever this can read.
    held: Capabilities,
}

/// The jobs that the running call started. Unless the call returns by itself, they end with it.
#[derive(Default)]
pub(crate) struct Unclaimed {
    here: Vec<Arc<Job>>,
    pub(super) away: Vec<away::Lease>,
}

impl Jobs {
    /// Starts it here, or as a plain command on `plain`.
    pub(super) async fn start(
        &self,
        frame: &Arc<Frame>,
        request: Request,
        plain: Option<&Machine>,
        unclaimed: &mut Unclaimed,
    ) -> Result<Arc<Job>, Error> {
        let (foreground, mut command) = (request.foreground, request.line.to_string());
        command.truncate(command.floor_char_boundary(LONGEST_COMMAND_KEPT));
        if !foreground {
            self.check_room(frame)?;
        }
        let workspace = &frame.session().0.workspace;
        let (output, [writer, log]) = workspace.create_output()?;
        let (id, started) = match plain {
            Some(machine) => (away::job_id(&machine.id, &output), plain::start(frame, machine, request, writer).await),
            None => {
                (output.clone(), super::start(frame, request, Output::Log(writer)).await.map(|(running, _)| running))
            }
        };
        let running = started.inspect_err(|_| workspace.remove_output(&output))?;
        if frame.session().host().keeper().is_some() && !running.ports.is_empty() {
            running
                .note("Its ports are on that machine's own 127.0.0.1. The user can forward them with `ssh -L`.".into());
        }
        let (pack, held) = (frame.tool.owner.pack.manifest().name.clone(), frame.authority.held().clone());
        // It counts from when there is room for it, which is checked again now that time has passed.
        let job = Arc::new(Job {
            id,
            command,
            started: SystemTime::now(),
            running,
            log,
            output,
            owner: Owner { pack, held },
            foreground: Mutex::new(true),
            seen_ended: Mutex::default(),
        });
        self.prune();
        self.0.lock().push(job.clone());
        unclaimed.here.retain(|job| job.running.status().exit.is_none());
        unclaimed.here.push(job.clone());
        if !foreground {
            self.send_to_background(frame, &job)?;
            kept::keep(frame, &job);
        }
        Ok(job)
    }

    /// The jobs of the call's own pack, which saw nothing that the call may not.
    pub(super) fn visible(&self, frame: &Frame) -> Result<Vec<Arc<Job>>, Error> {
        if !frame.authority.held().has(Use::Programs) {
            frame.authority.check_program("any program")?;
        }
        self.prune();
        Ok(self.0.lock().iter().filter(|job| job.owner.admits(frame)).cloned().collect())
    }

    pub(super) fn has(&self, id: &str) -> bool {
        self.0.lock().iter().any(|job| job.id == id)
    }

    pub(super) fn forget(&self, frame: &Frame, id: &str) {
        let mut jobs = self.0.lock();
        jobs.extract_if(.., |job| job.id == id).for_each(|job| frame.session().0.workspace.remove_output(&job.output));
    }

    fn check_room(&self, frame: &Frame) -> Result<(), Error> {
        Self::room_among(&self.0.lock(), frame)
    }

    fn room_among(jobs: &[Arc<Job>], frame: &Frame) -> Result<(), Error> {
        let most = frame.limits().jobs;
        let own = jobs.iter().filter(|job| job.running.status().exit.is_none() && !*job.foreground.lock()).count();
        if own + kept::running_besides(frame, |id| jobs.iter().any(|job| job.id == id)) >= most {
            return Err(Error::limit(format!(
                "{most} background jobs are already running (`jobs` under [limits]). End one first."
            )));
        }
        Ok(())
    }

    fn send_to_background(&self, frame: &Frame, job: &Job) -> Result<(), Error> {
        let jobs = self.0.lock();
        Self::room_among(&jobs, frame).map(|()| *job.foreground.lock() = false).inspect_err(|error| {
            job.running.note(format!("The command was ended: {error}"));
            job.running.kill();
        })
    }

    /// A dropped job's log stays among the saved outputs.
    fn prune(&self) {
        let ended_at =
            |job: &Job| job.running.status().exit.map(|_| *job.seen_ended.lock().get_or_insert_with(Instant::now));
        let mut jobs = self.0.lock();
        let mut ended = jobs.iter().filter_map(|job| ended_at(job)).count();
        jobs.retain(|job| {
            let stale = ended_at(job).is_some_and(|time| ended > MOST_ENDED || time.elapsed() > KEPT_AFTER_EXIT);
            ended -= usize::from(stale);
            !stale
        });
    }
}

impl Owner {
    /// Whether the call is of the same pack, and may see all that the job saw.
    pub(super) fn admits(&self, frame: &Frame) -> bool {
        let held = frame.authority.held();
        self.pack == frame.tool.owner.pack.manifest().name
            && self.held.read.iter().all(|path| held.read.contains(path))
            && self.held.folders.iter().all(|folder| held.folders.contains(folder))
            && self.held.env.iter().all(|name| held.env.contains(name))
    }
}

impl Job {
    pub(super) fn facts(&self) -> Facts {
        let (status, started) = (self.running.status(), self.started.duration_since(SystemTime::UNIX_EPOCH));
        Facts {
            id: self.id.clone(),
            command: self.command.clone(),
            started: started.ok().and_then(|time| time.as_nanos().try_into().ok()).unwrap_or(0),
            exit: status.exit,
            log_size: status.log_size,
            ports: self.running.ports.clone(),
            notes: self.running.notes(),
            is_lost: self.running.is_lost.load(Relaxed),
            is_unconfined: self.running.is_elsewhere(),
        }
    }
}

impl Unclaimed {
    /// The call has returned, so what still runs goes on in the background, if there is room.
    pub(crate) async fn claim(&mut self, frame: &Arc<Frame>) {
        let jobs = &frame.session().0.processes.jobs;
        for job in self.here.drain(..).filter(|job| *job.foreground.lock() && jobs.has(&job.id)) {
            if job.running.status().exit.is_some() || jobs.send_to_background(frame, &job).is_ok() {
                kept::keep(frame, &job);
            }
        }
        for lease in std::mem::take(&mut self.away) {
            // Boxed, since every call would carry its kilobytes.
            Box::pin(lease.release(frame)).await;
        }
    }
}

impl Drop for Unclaimed {
    fn drop(&mut self) {
        self.here.iter().for_each(|job| job.running.kill());
    }
}
