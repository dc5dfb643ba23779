//! What a pack can do with a job, wherever that is.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use toolcrib_policy::{Error, Refusal, Rule, Tier, quote};

use super::away::{self, Away};
use super::jobs::Job;
use super::kept::{self, Kept};
use super::{Exit, Request, Unclaimed};
use crate::frame::Frame;

/// No wait is longer, so that waiting cannot keep a call alive for ever.
pub(crate) const LONGEST_WAIT: Duration = Duration::from_secs(3600);
pub(crate) const KILL_WAIT: Duration = Duration::from_secs(10);

/// A job as a pack is told of it.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Facts {
    pub(crate) id: String,
    pub(crate) command: String,
    /// Nanoseconds since the Unix epoch.
    pub(crate) started: u64,
    pub(crate) exit: Option<Exit>,
    pub(crate) log_size: u64,
    pub(crate) ports: Vec<(u16, u16)>,
    pub(crate) notes: Vec<String>,
    /// Whether nobody saw how it ended.
    #[serde(default)]
    pub(crate) is_lost: bool,
    /// Whether its machine has no sandbox.
    #[serde(default)]
    pub(crate) is_unconfined: bool,
}

/// A job that the call may see.
pub(crate) enum Handle {
    /// This session's.
    Own(Arc<Job>),
    /// In a machine's daemon: another session's, in the same workspace.
    Kept(Box<Kept>),
    /// On another machine.
    Away(Away),
}

pub(crate) async fn start_job(frame: &Arc<Frame>, request: Request, unclaimed: &mut Unclaimed) -> Result<Facts, Error> {
    let machine = away::machine_for(frame, &request)?;
    match &machine {
        Some(machine) if !machine.is_plain() => away::start(frame, machine, request, unclaimed).await,
        plain => Ok(frame.session().0.processes.jobs.start(frame, request, plain.as_ref(), unclaimed).await?.facts()),
    }
}

pub(crate) async fn list_jobs(frame: &Arc<Frame>) -> Result<Vec<Facts>, Error> {
    let mut jobs = list_here(frame)?;
    jobs.extend(away::list(frame).await?);
    Ok(jobs)
}

fn list_here(frame: &Frame) -> Result<Vec<Facts>, Error> {
    let own = frame.session().0.processes.jobs.visible(frame)?;
    let mut jobs = kept::list(frame);
    jobs.retain(|kept| own.iter().all(|job| job.id != kept.id));
    jobs.extend(own.iter().map(|job| job.facts()));
    Ok(jobs)
}

impl Handle {
    pub(super) fn look_for(frame: &Frame, id: &str) -> Result<Option<Self>, Error> {
        if let Some(job) = frame.session().0.processes.jobs.visible(frame)?.into_iter().find(|job| job.id == id) {
            return Ok(Some(Self::Own(job)));
        }
        if let Some(kept) = Kept::find(frame, id) {
            return Ok(Some(Self::Kept(Box::new(kept))));
        }
        Ok(Away::find(frame, id)?.map(Self::Away))
    }

    pub(crate) fn find(frame: &Frame, id: &str) -> Result<Self, Error> {
        if let Some(job) = Self::look_for(frame, id)? {
            return Ok(job);
        }
        let known: Vec<_> = list_here(frame)?.into_iter().map(|job| job.id).collect();
        let known = if known.is_empty() { "none".to_owned() } else { known.join(", ") };
        Err(Error::not_found(format!("There is no job {}. This session has: {known}.", quote(id))))
    }

    /// Returns when the job ends, when its log grows past `log_size`, or after `most`.
    pub(crate) async fn wait(&self, frame: &Arc<Frame>, log_size: Option<u64>, most: Duration) -> Result<Facts, Error> {
        let has_grown = |size| log_size.is_some_and(|before| size > before);
        match self {
            Self::Own(job) => {
                job.running.wait(most, |status| has_grown(status.log_size)).await;
                job.running.failure.get().cloned().map_or_else(|| Ok(job.facts()), Err)
            }
            Self::Kept(kept) => Ok(kept.wait(most, has_grown).await),
            Self::Away(away) => away.wait(frame, log_size, most).await,
        }
    }

    pub(crate) async fn read(&self, frame: &Arc<Frame>, offset: u64, most: usize) -> Result<Vec<u8>, Error> {
        match self {
            Self::Own(job) => read_log(&job.log, offset, most),
            Self::Kept(kept) => read_log(&kept.log, offset, most),
            Self::Away(away) => away.read(frame, offset, most).await,
        }
    }

    pub(crate) async fn listens(&self, frame: &Arc<Frame>, port: u16) -> Result<bool, Error> {
        self.check_tier(frame, "connect to")?;
        let network = match self {
            Self::Own(job) => job.running.network.as_ref(),
            Self::Kept(_) => None,
            Self::Away(away) => return away.listens(frame, port).await,
        };
        match network {
            Some(network) => Ok(network.connect(port).await.is_ok()),
            None => Err(Error::failed(
                "This job has no network of its own, so its ports cannot be watched. Wait for a pattern instead.",
            )),
        }
    }

    pub(crate) async fn kill(&self, frame: &Arc<Frame>) -> Result<Facts, Error> {
        self.check_tier(frame, "end")?;
        frame.note_effect();
        match self {
            Self::Own(job) => job.running.kill(),
            Self::Kept(kept) => kept.kill()?,
            Self::Away(away) => return away.kill(frame).await,
        }
        self.wait(frame, None, KILL_WAIT).await
    }

    pub(crate) async fn forget(&self, frame: &Arc<Frame>) -> Result<(), Error> {
        self.check_tier(frame, "forget")?;
        let Facts { id, exit, .. } = match self {
            Self::Own(job) => job.facts(),
            Self::Kept(kept) => kept.facts(),
            Self::Away(away) => return away.forget(frame).await,
        };
        if exit.is_none() {
            return Err(Error::conflict(format!("Job {id} is still running. End it first.")));
        }
        frame.session().0.processes.jobs.forget(frame, &id);
        kept::forget(frame, &id);
        Ok(())
    }

    /// A safe tool may only watch another tier's job. Whatever the job could notice, it could send on.
    fn check_tier(&self, frame: &Frame, action: &str) -> Result<(), Refusal> {
        let (id, is_safe) = match self {
            Self::Own(job) => (job.id.as_str(), job.running.is_safe()),
            Self::Kept(kept) => (kept.id(), false),
            Self::Away(away) => (away.id.as_str(), false),
        };
        if frame.authority.tier() == Tier::Safe && !is_safe {
            let cause = format!("{} is a safe tool, and may not {action} job {id}", frame.name());
            return Err(Refusal::new(Rule::Tier, cause, "A sensitive tool can."));
        }
        Ok(())
    }
}

fn read_log(log: &File, offset: u64, most: usize) -> Result<Vec<u8>, Error> {
    let read = log.metadata().and_then(|found| {
        let left = usize::try_from(found.len().saturating_sub(offset)).unwrap_or(usize::MAX);
        let mut bytes = vec![0; most.min(left)];
        log.read_exact_at(&mut bytes, offset).map(|()| bytes)
    });
    read.map_err(|error| Error::failed(format!("The job's log cannot be read: {error}.")))
}
