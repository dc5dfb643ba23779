//! Children that the host owns and names, so that they can outlive the call that started them.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use parking_lot::Mutex;
use toolcrib_policy::{Capabilities, Error, PackName, Refusal, Rule, Tier, Use, quote};

use super::{Output, Request, Running};
use crate::frame::Frame;

const KEPT_AFTER_EXIT: Duration = Duration::from_secs(3600);
/// Each holds a descriptor.
const MOST_ENDED: usize = 100;
const LONGEST_COMMAND_KEPT: usize = 2000;

#[derive(Default)]
pub(crate) struct Jobs(Mutex<Vec<Arc<Job>>>);

pub(crate) struct Job {
    pub(crate) id: String,
    pub(crate) command: String,
    pub(crate) started: SystemTime,
    pub(crate) running: Arc<Running>,
    log: File,
    pack: PackName,
    /// Its log may show whatever this can read.
    held: Capabilities,
    /// Whether the call that started it is still waiting for it.
    foreground: Mutex<bool>,
    seen_ended: Mutex<Option<Instant>>,
}

/// The jobs that the running call started. Unless the call returns by itself, they end with it.
#[derive(Default)]
pub(crate) struct Unclaimed(Vec<Arc<Job>>);

impl Jobs {
    pub(crate) async fn start(
        &self,
        frame: &Arc<Frame>,
        request: Request,
        unclaimed: &mut Unclaimed,
    ) -> Result<Arc<Job>, Error> {
        let (foreground, mut command) = (request.foreground, request.line.to_string());
        command.truncate(command.floor_char_boundary(LONGEST_COMMAND_KEPT));
        if !foreground {
            self.check_room(frame)?;
        }
        let workspace = &frame.session().0.workspace;
        let (id, [writer, log]) = workspace.create_output()?;
        let started =
            super::start(frame, request, Output::Log(writer)).await.inspect_err(|_| workspace.remove_output(&id));
        let (pack, held) = (frame.tool.owner.pack.manifest().name.clone(), frame.authority.held().clone());
        // It counts from when there is room for it, which is checked again now that time has passed.
        let (running, seen_ended) = (started?.0, Mutex::default());
        let job = Arc::new(Job {
            id,
            command,
            started: SystemTime::now(),
            running,
            log,
            pack,
            held,
            foreground: Mutex::new(true),
            seen_ended,
        });
        self.prune();
        self.0.lock().push(job.clone());
        unclaimed.0.retain(|job| job.running.status().exit.is_none());
        unclaimed.0.push(job.clone());
        if !foreground {
            self.send_to_background(frame, &job)?;
        }
        Ok(job)
    }

    /// The jobs of the call's own pack, which saw nothing that the call may not.
    pub(crate) fn visible(&self, frame: &Frame) -> Result<Vec<Arc<Job>>, Error> {
        let held = frame.authority.held();
        if !held.has(Use::Programs) {
            frame.authority.check_program("any program")?;
        }
        self.prune();
        let is_visible = |job: &&Arc<Job>| {
            job.pack == frame.tool.owner.pack.manifest().name
                && job.held.read.iter().all(|path| held.read.contains(path))
                && job.held.folders.iter().all(|folder| held.folders.contains(folder))
                && job.held.env.iter().all(|name| held.env.contains(name))
        };
        Ok(self.0.lock().iter().filter(is_visible).cloned().collect())
    }

    pub(crate) fn find(&self, frame: &Frame, id: &str) -> Result<Arc<Job>, Error> {
        let jobs = self.visible(frame)?;
        jobs.iter().find(|job| job.id == id).cloned().ok_or_else(|| {
            let known: Vec<_> = jobs.iter().map(|job| job.id.as_str()).collect();
            let known = if known.is_empty() { "none".to_owned() } else { known.join(", ") };
            Error::not_found(format!("There is no job {}. This session has: {known}.", quote(id)))
        })
    }

    pub(crate) fn forget(&self, frame: &Frame, job: &Arc<Job>) -> Result<(), Error> {
        job.check_tier(frame, "forget")?;
        if job.running.status().exit.is_none() {
            return Err(Error::conflict(format!("Job {} is still running. End it first.", job.id)));
        }
        self.0.lock().retain(|known| !Arc::ptr_eq(known, job));
        frame.session().0.workspace.remove_output(&job.id);
        Ok(())
    }

    fn check_room(&self, frame: &Frame) -> Result<(), Error> {
        Self::room_among(&self.0.lock(), frame)
    }

    fn room_among(jobs: &[Arc<Job>], frame: &Frame) -> Result<(), Error> {
        let most = frame.limits().jobs;
        if jobs.iter().filter(|job| job.running.status().exit.is_none() && !*job.foreground.lock()).count() >= most {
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

impl Job {
    pub(crate) fn read(&self, offset: u64, most: usize) -> Result<Vec<u8>, Error> {
        let left = usize::try_from(self.running.status().log_size.saturating_sub(offset)).unwrap_or(usize::MAX);
        let mut bytes = vec![0; most.min(left)];
        self.log
            .read_exact_at(&mut bytes, offset)
            .map_err(|error| Error::failed(format!("The job's log cannot be read: {error}.")))?;
        Ok(bytes)
    }

    pub(crate) async fn listens(&self, frame: &Frame, port: u16) -> Result<bool, Error> {
        self.check_tier(frame, "connect to")?;
        match &self.running.network {
            Some(network) => Ok(network.connect(port).await.is_ok()),
            None => Err(Error::failed(
                "This job has no network of its own, so its ports cannot be watched. Wait for a pattern instead.",
            )),
        }
    }

    pub(crate) fn kill(&self, frame: &Frame) -> Result<(), Refusal> {
        self.check_tier(frame, "end")?;
        frame.note_effect();
        self.running.kill();
        Ok(())
    }

    /// A safe tool may only watch another tier's job. Whatever the job could notice, it could send on.
    fn check_tier(&self, frame: &Frame, action: &str) -> Result<(), Refusal> {
        if frame.authority.tier() == Tier::Safe && !self.running.is_safe() {
            let cause = format!("{} is a safe tool, and may not {action} job {}", frame.name(), self.id);
            return Err(Refusal::new(Rule::Tier, cause, "A sensitive tool can."));
        }
        Ok(())
    }
}

impl Unclaimed {
    /// The call has returned, so what still runs goes on in the background, if there is room.
    pub(crate) fn claim(&mut self, frame: &Frame) {
        for job in self.0.drain(..).filter(|job| *job.foreground.lock() && job.running.status().exit.is_none()) {
            let _ = frame.session().0.processes.jobs.send_to_background(frame, &job);
        }
    }
}

impl Drop for Unclaimed {
    fn drop(&mut self) {
        self.0.iter().for_each(|job| job.running.kill());
    }
}
