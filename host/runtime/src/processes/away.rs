//! Jobs on the user's other machines, as near sees them. Such a job's id is `MACHINE:ID`.

mod reach;

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde_json::json;
use tokio::sync::oneshot;
use toolcrib_egress::Task;
use toolcrib_link::Machine;
use toolcrib_policy::{Error, Role, quote};
use toolcrib_workspace::random_id;

pub(super) use self::reach::{Approved, machine_for};
use super::errands::{Acted, Action, Errand, LARGEST_READ, Order, garbled};
use super::{Facts, Request, Unclaimed, kept};
use crate::frame::{Frame, cancelled};
use crate::remote::Blob;

/// A machine that is down must not hold up the list of the other jobs for long.
const LIST_WAIT: Duration = Duration::from_secs(20);
const MOST_LISTED: usize = 500;

pub(crate) struct Away {
    machine: String,
    /// As the machine knows it.
    pub(super) id: String,
}

/// A job whose call is still running. Dropping this ends it.
pub(super) struct Lease {
    machine: String,
    ticket: String,
    ended: oneshot::Receiver<Result<bool, Error>>,
    _errand: Task,
}

/// In a remote workspace, whether this is a call that reaches past its machine. Only near can do that.
pub(crate) fn stays_near(frame: &Frame, arguments: &str) -> bool {
    let spec = frame.tool.spec();
    if !spec.has_role(Role::Machine) && !spec.has_role(Role::Job) {
        return spec.all_machines;
    }
    let arguments = arguments.parse().unwrap_or_default();
    let text = |role| spec.argument(role, &arguments).as_str().unwrap_or_default();
    spec.all_machines || !text(Role::Machine).is_empty() || text(Role::Job).contains(':')
}

pub(super) fn job_id(machine: &str, id: &str) -> String {
    format!("{machine}:{id}")
}

/// With no machine, to that of the session's workspace.
async fn send<T: DeserializeOwned>(frame: &Arc<Frame>, machine: Option<&str>, errand: Errand) -> Result<T, Error> {
    serde_json::from_value(crate::remote::errand(frame, machine, json!(errand)).await?).map_err(garbled)
}

/// A machine cannot pass a job off as another machine's.
fn named(machine: Option<&str>, job: Facts) -> Result<Facts, Error> {
    if !kept::is_id(&job.id) {
        return Err(garbled("a job's id"));
    }
    Ok(Facts { id: machine.map_or_else(|| job.id.clone(), |machine| job_id(machine, &job.id)), ..job })
}

pub(super) async fn start(
    frame: &Arc<Frame>,
    machine: &Machine,
    request: Request,
    unclaimed: &mut Unclaimed,
) -> Result<Facts, Error> {
    reach::ask_for_a_stranger(frame, machine, &request).await?;
    // From here on nobody may know whether it ran, so the call must not be retried.
    frame.note_effect();
    let (machine, ticket, (tell, mut ended)) = (machine.id.clone(), random_id(), oneshot::channel());
    let start = (frame.clone(), machine.clone(), Errand::Start { ticket: ticket.clone(), order: Order::of(request) });
    let _errand = Task::spawn(async move { drop(tell.send(send(&start.0, Some(&start.1), start.2).await)) });
    let job = tokio::select! {
        biased;
        early = &mut ended => return Err(early.ok().and_then(Result::err).unwrap_or_else(|| garbled("no job"))),
        job = send(frame, Some(&machine), Errand::Started { ticket: ticket.clone() }) => named(Some(&machine), job?)?,
    };
    frame.session().0.processes.approved.add(frame, &job.id);
    unclaimed.away.push(Lease { machine, ticket, ended, _errand });
    Ok(job)
}

impl Lease {
    /// Lets the job go on without its call.
    pub(super) async fn release(mut self, frame: &Arc<Frame>) {
        let release = async {
            send::<()>(frame, Some(&self.machine), Errand::Release { ticket: self.ticket }).await?;
            (&mut self.ended).await.unwrap_or_else(|_| Err(cancelled()))
        };
        match release.await {
            Ok(true) => reach::remember(frame, &self.machine),
            Ok(false) => {}
            // The call's own result says what the command did, and stands.
            Err(error) => frame.top.notes.lock().push(format!("If the command was still running, it ends. {error}")),
        }
    }
}

/// The jobs of a remote workspace, and those on each machine where this workspace has left one.
pub(super) async fn list(frame: &Arc<Frame>) -> Result<Vec<Facts>, Error> {
    let mut jobs = if frame.session().machine().is_some() { list_of(frame, None).await?.0 } else { Vec::new() };
    for machine in reach::remembered(frame) {
        let late = |_| Err(Error::timeout("It did not answer."));
        match tokio::time::timeout(LIST_WAIT, list_of(frame, Some(&machine))).await.unwrap_or_else(late) {
            Ok((none, false)) if none.is_empty() => reach::forget(frame, &machine),
            Ok((more, _)) => jobs.extend(more.into_iter().filter(|job| reach::may_see(frame, &job.id))),
            Err(error) => {
                frame.top.notes.lock().push(format!("The jobs on {} are not listed. {error}", quote(&machine)))
            }
        }
    }
    Ok(jobs)
}

async fn list_of(frame: &Arc<Frame>, machine: Option<&str>) -> Result<(Vec<Facts>, bool), Error> {
    let (jobs, any_kept): (Vec<Facts>, bool) = send(frame, machine, Errand::List).await?;
    Ok((jobs.into_iter().take(MOST_LISTED).map(|job| named(machine, job)).collect::<Result<_, _>>()?, any_kept))
}

impl Away {
    pub(super) fn find(frame: &Frame, name: &str) -> Result<Option<Self>, Error> {
        let named = name.split_once(':').filter(|(_, id)| kept::is_id(id) && reach::may_see(frame, name));
        let Some((machine, id)) = named else { return Ok(None) };
        let is_plain = reach::look_up(frame, machine)?.is_plain();
        Ok((!is_plain).then(|| Self { machine: machine.to_owned(), id: id.to_owned() }))
    }

    async fn act<T: DeserializeOwned>(&self, frame: &Arc<Frame>, action: Action) -> Result<T, Error> {
        let has_started_it = frame.tally.had_effect.load(Relaxed) && !matches!(action, Action::Kill);
        let acted = match send(frame, Some(&self.machine), Errand::On { id: self.id.clone(), action }).await {
            Ok(Acted::Done(answer)) => Ok(answer),
            Ok(Acted::NoSuchJob) if has_started_it => {
                Err(Error::failed("The machine was restarted, or the connection to it was lost for too long."))
            }
            Ok(Acted::NoSuchJob) => {
                let name = quote(&job_id(&self.machine, &self.id));
                Err(Error::not_found(format!("There is no job {name}. exec_list shows those that there are.")))
            }
            Err(error) => Err(error),
        };
        acted.map_err(|mut error| {
            // The link may have gone between two errands, and then nothing else would say so.
            if has_started_it {
                error.message += " The command had started, and was not run again.";
            }
            error
        })
    }

    pub(super) async fn wait(&self, frame: &Arc<Frame>, log_size: Option<u64>, most: Duration) -> Result<Facts, Error> {
        named(Some(&self.machine), self.act(frame, Action::Wait { log_size, most }).await?)
    }

    /// It may return less than there is.
    pub(super) async fn read(&self, frame: &Arc<Frame>, offset: u64, most: usize) -> Result<Vec<u8>, Error> {
        let most = most.min(LARGEST_READ);
        let Blob(mut bytes) = self.act(frame, Action::Read { offset, most }).await?;
        bytes.truncate(most);
        Ok(bytes)
    }

    pub(super) async fn listens(&self, frame: &Arc<Frame>, port: u16) -> Result<bool, Error> {
        self.act(frame, Action::Listens { port }).await
    }

    pub(super) async fn kill(&self, frame: &Arc<Frame>) -> Result<Facts, Error> {
        named(Some(&self.machine), self.act(frame, Action::Kill).await?)
    }

    pub(super) async fn forget(&self, frame: &Arc<Frame>) -> Result<(), Error> {
        self.act(frame, Action::Forget).await
    }
}
