//! Which calls may reach which machines, and on which machines a workspace has left jobs.

#![expect(clippy::disallowed_methods, reason = "Toolcrib's own state, not the workspace's files")]

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use toolcrib_link::Machine;
use toolcrib_policy::{Error, Refusal, Rule, quote};
use toolcrib_workspace::create_private_folder;

use crate::approval::Question;
use crate::frame::Frame;
use crate::network::chain;
use crate::processes::{Request, clearance};
use crate::standing::Holder;

const MOST_APPROVED: usize = 256;
const WHAT: &str = "reach another machine";

/// The jobs that a person let a pack that is not built in start. It can see no others on any machine.
#[derive(Default)]
pub(crate) struct Approved(Mutex<VecDeque<(Holder, String)>>);

impl Approved {
    pub(super) fn add(&self, frame: &Frame, job: &str) {
        if !frame.is_all_built_in() {
            let mut approved = self.0.lock();
            approved.truncate(MOST_APPROVED - 1);
            approved.push_front((chain(frame), job.to_owned()));
        }
    }
}

pub(super) fn may_see(frame: &Frame, job: &str) -> bool {
    frame.is_all_built_in() || frame.session().0.processes.approved.0.lock().contains(&(chain(frame), job.to_owned()))
}

/// The machine that the request names, if it names one.
pub(crate) fn machine_for(frame: &Frame, request: &Request) -> Result<Option<Machine>, Error> {
    let Some(id) = &request.machine else { return Ok(None) };
    clearance::check_authority(frame, request)?;
    if request.credentials.is_some() {
        return Err(Error::invalid("The user's credentials do not go to another machine. Leave out one of the two."));
    }
    look_up(frame, id).map(Some)
}

pub(super) fn look_up(frame: &Frame, id: &str) -> Result<Machine, Error> {
    check_session(frame)?;
    frame.session().host().machines().get(id).map_err(|error| match frame.is_all_built_in() {
        true => error,
        // What machines the user has is not a stranger's to know.
        false => Error::not_found(format!("There is no machine {}. machine_list shows them.", quote(id))),
    })
}

fn check_session(frame: &Frame) -> Result<(), Error> {
    frame.check_not_a_tenant(WHAT)?;
    if frame.session().0.bounds.needs_confinement() {
        let cause = format!("{} may not {WHAT}, where this session's bounds would mean nothing", frame.name());
        return Err(Refusal::new(Rule::Bounds, cause, "Run it in the workspace.").into());
    }
    if frame.session().host().keeper().is_some() {
        return Err(Error::failed(format!("{} runs on a machine, and cannot {WHAT} from there.", frame.name())));
    }
    Ok(())
}

/// No manifest or grant names a machine, so only a person's yes to this very command lets an installed pack use one.
pub(super) async fn ask_for_a_stranger(frame: &Frame, machine: &Machine, request: &Request) -> Result<(), Error> {
    if frame.is_all_built_in() {
        return Ok(());
    }
    let text = format!("{} wants to run a command on the machine {}", frame.name(), quote(&machine.id));
    let detail = clearance::detail(request, Path::new(&request.folder));
    let remedy = "No setting allows that for a pack that is not built in. Call exec_run with `machine` instead.";
    frame.ask(Question { rule: Rule::Grant, text, detail, remedy: remedy.to_owned(), subjects: Vec::new() }).await
}

/// It has an empty file for each machine, so that a later host knows whom to ask for its list.
fn marks(frame: &Frame) -> PathBuf {
    frame.session().0.workspace.state_folder().join("jobs-on")
}

pub(super) fn remember(frame: &Frame, machine: &str) {
    // Without the mark, the job is still found by its id.
    let _ = create_private_folder(&marks(frame)).and_then(|()| std::fs::write(marks(frame).join(machine), ""));
}

/// What an installed pack is shown says nothing of the others' jobs.
pub(super) fn forget(frame: &Frame, machine: &str) {
    if frame.is_all_built_in() {
        let _ = std::fs::remove_file(marks(frame).join(machine));
    }
}

/// Those that are still registered, and that the call may ask, in order.
pub(super) fn remembered(frame: &Frame) -> Vec<String> {
    let holder = chain(frame);
    let has_job_on = |machine: &str| {
        let approved = frame.session().0.processes.approved.0.lock();
        approved.iter().any(|(own, job)| *own == holder && job.split(':').next() == Some(machine))
    };
    let names = marks(frame).read_dir().into_iter().flatten().flatten().flat_map(|mark| mark.file_name().into_string());
    let mut machines: Vec<_> = names.filter(|id| frame.is_all_built_in() || has_job_on(id)).collect();
    machines.retain(|id| look_up(frame, id).is_ok_and(|machine| !machine.is_plain()));
    machines.sort();
    machines
}
