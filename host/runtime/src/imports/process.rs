//! `toolcrib:pack/process`: its functions and jobs.

use std::sync::Arc;
use std::time::Duration;

use toolcrib_policy::Use;
use wasmtime::component::Resource;

use super::bindings::toolcrib::pack::process as api;
use super::children::{HeldCommand, Spawned};
use super::{Fault, length};
use crate::frame::Frame;
use crate::guest::Context;
use crate::machine;
use crate::processes::{self, Exit, Facts, Handle, KILL_WAIT, LONGEST_WAIT, Output, Owned, Request};

/// For `run` without a timeout.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(600);

pub(super) fn wait_time(milliseconds: u64) -> Duration {
    Duration::from_millis(milliseconds).min(LONGEST_WAIT)
}

/// Waiting for a child, within its timeout, is not idleness.
pub(super) async fn patiently<T>(frame: &Frame, wait: impl Future<Output = T>) -> T {
    let _paused = frame.top.idle.pause();
    wait.await
}

impl Context {
    fn take_request(&mut self, handle: Resource<HeldCommand>) -> Result<(Arc<Frame>, Request), Fault> {
        Ok((self.frame().clone(), self.release(handle).map_err(Fault::Trap)?))
    }

    fn job(&self, id: &str) -> Result<(Handle, Arc<Frame>), Fault> {
        Ok((Handle::find(self.frame(), id)?, self.frame().clone()))
    }

    /// Facts of the machine are for a tool that may run programs, which could learn them anyway.
    fn check_runs_programs(&self) -> Result<(), Fault> {
        let authority = &self.frame().authority;
        if authority.held().has(Use::Programs) { Ok(()) } else { Ok(authority.check_program("any program")?) }
    }
}

impl api::Host for Context {
    fn which(&mut self, program: String) -> Result<Option<String>, Fault> {
        self.frame().authority.check_program(&program)?;
        Ok(processes::which(&program).map(|path| path.to_string_lossy().into_owned()))
    }

    fn scratch_folder(&mut self) -> Result<String, Fault> {
        self.check_runs_programs().map(|()| processes::scratch_folder(self.frame()))
    }

    fn variable(&mut self, name: String) -> Result<Option<String>, Fault> {
        Ok(processes::variable(self.frame(), &name)?)
    }

    fn system(&mut self) -> Result<String, Fault> {
        match self.check_runs_programs() {
            Ok(()) => Ok(machine::facts().to_string()),
            // Whoever may read TZ may know the zone that stands in for it.
            Err(_) if self.frame().authority.check_variable("TZ").is_ok() => {
                Ok(serde_json::json!({ "time_zone": machine::time_zone() }).to_string())
            }
            Err(refusal) => Err(refusal),
        }
    }

    fn root(&mut self) -> Result<String, Fault> {
        self.check_runs_programs().map(|()| self.frame().session().folder().to_string_lossy().into_owned())
    }

    fn follows_venv(&mut self) -> wasmtime::Result<bool> {
        Ok(self.frame().session().host().config().exec.follow_venv)
    }

    async fn set_git_config(&mut self, folder: String, key: String, value: Option<String>) -> Result<(), Fault> {
        let frame = self.frame().clone();
        Ok(processes::set_git_config(&frame, &folder, &key, value.as_deref()).await?)
    }

    async fn run(&mut self, handle: Resource<HeldCommand>) -> Result<api::Finished, Fault> {
        let (frame, mut request) = self.take_request(handle)?;
        request.timeout = Some(request.timeout.unwrap_or(DEFAULT_TIMEOUT).min(LONGEST_WAIT));
        let child = Owned(processes::start(&frame, request, Output::Captured).await?.0);
        let status = patiently(&frame, child.0.wait(LONGEST_WAIT + KILL_WAIT, |_| false)).await;
        let captured = std::mem::take(&mut *child.0.captured.lock());
        let [stdout, stderr] = captured.streams;
        let exit = status.exit.unwrap_or(Exit::TimedOut).into();
        Ok(api::Finished { exit, stdout, stderr, dropped: captured.dropped, notes: child.0.notes() })
    }

    async fn spawn(&mut self, handle: Resource<HeldCommand>) -> Result<Resource<Spawned>, Fault> {
        let (frame, request) = self.take_request(handle)?;
        let (running, ends) = processes::start(&frame, request, Output::Piped).await?;
        Ok(self.handles.push(Spawned::new(Owned(running), ends)?)?)
    }

    async fn start_job(&mut self, handle: Resource<HeldCommand>) -> Result<api::Job, Fault> {
        let (frame, request) = self.take_request(handle)?;
        Ok(tell(&frame, processes::start_job(&frame, request, &mut self.unclaimed).await?))
    }

    async fn jobs(&mut self) -> Result<Vec<api::Job>, Fault> {
        let frame = self.frame().clone();
        Ok(processes::list_jobs(&frame).await?.into_iter().map(|job| tell(&frame, job)).collect())
    }

    async fn wait_job(&mut self, id: String, log_size: Option<u64>, timeout: u64) -> Result<api::Job, Fault> {
        let (job, frame) = self.job(&id)?;
        Ok(tell(&frame, patiently(&frame, job.wait(&frame, log_size, wait_time(timeout))).await?))
    }

    async fn read_job(&mut self, id: String, offset: u64, most: u32) -> Result<Vec<u8>, Fault> {
        let (job, frame) = self.job(&id)?;
        Ok(job.read(&frame, offset, length(most).min(frame.limits().file_size.bytes())).await?)
    }

    async fn job_listens(&mut self, id: String, port: u16) -> Result<bool, Fault> {
        let (job, frame) = self.job(&id)?;
        Ok(job.listens(&frame, port).await?)
    }

    async fn kill_job(&mut self, id: String) -> Result<api::Job, Fault> {
        let (job, frame) = self.job(&id)?;
        Ok(tell(&frame, job.kill(&frame).await?))
    }

    fn job_marks(&mut self, id: String) -> wasmtime::Result<Vec<String>> {
        Ok(self.frame().tally.job_marks.lock().get(&id).into_iter().flatten().map(ToString::to_string).collect())
    }

    async fn forget_job(&mut self, id: String) -> Result<(), Fault> {
        let (job, frame) = self.job(&id)?;
        Ok(job.forget(&frame).await?)
    }
}

/// A record cannot gain fields, so the rest is kept for `job-marks`.
fn tell(frame: &Frame, job: Facts) -> api::Job {
    let Facts { id, command, started, exit, log_size, ports, notes, is_lost, is_unconfined } = job;
    let marks = Vec::from_iter(is_lost.then_some("lost").into_iter().chain(is_unconfined.then_some("unconfined")));
    if !marks.is_empty() {
        frame.tally.job_marks.lock().insert(id.clone(), marks);
    }
    api::Job { id, command, started, exit: exit.map(Into::into), log_size, ports, notes }
}

impl From<Exit> for api::Exit {
    fn from(exit: Exit) -> Self {
        match exit {
            Exit::Code(code) => Self::Code(code),
            Exit::Signal(signal) => Self::Signal(signal),
            Exit::TimedOut => Self::TimedOut,
            Exit::Killed => Self::Killed,
        }
    }
}
