//! Approvals that outlast their call.
//!
//! Those for a session are in its memory. Those for always are read from disk at each question, so
//! one that is given or revoked elsewhere counts at once.

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use toolcrib_policy::{Error, Origin, quote};
use toolcrib_workspace::Version;

use crate::{Pack, Session, records};

/// An "always here".
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct StandingApproval {
    /// What [`Session::revoke_approval`] takes.
    pub id: String,
    /// What it covers, such as `command git push`.
    pub subject: String,
    /// The packs that it was given to, each as `NAME@DIGEST`. With none, it is for the built-in packs.
    pub packs: BTreeSet<String>,
    /// When it was given, in seconds since 1970.
    pub time: u64,
}

/// Whom an approval is for: the packs in a call's chain that are not built in, byte for byte. So a
/// pack gains nothing from another's approval, even by calling a built-in tool.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Holder(BTreeSet<String>);

/// A session's own approvals.
#[derive(Default)]
pub(crate) struct Remembered(Mutex<HashSet<(Holder, String)>>);

impl Holder {
    pub(crate) fn of<'a>(chain: impl IntoIterator<Item = &'a Pack>) -> Self {
        let strangers = chain.into_iter().filter(|pack| pack.origin() != Origin::BuiltIn);
        Self(strangers.map(|pack| format!("{}@{}", pack.manifest().name, pack.digest())).collect())
    }

    fn id_of(&self, subject: &str) -> String {
        Version::of(serde_json::json!([self.0, subject]).to_string().as_bytes()).to_string()[..records::ID_LENGTH]
            .into()
    }
}

/// A machine words its own subjects, so they are kept apart: a yes to one settles nothing here or on another.
pub(crate) fn subject_on(machine: &str, subject: &str) -> String {
    format!("on {machine}: {subject}")
}

/// Whether there are subjects, and `holder` has a standing approval for each.
pub(crate) fn holds(session: &Session, holder: &Holder, subjects: &[String]) -> bool {
    let for_session = |subject: &String| session.0.remembered.0.lock().contains(&(holder.clone(), subject.clone()));
    // An id is too short to stand for its subject.
    let for_always = |subject: &String| {
        records::read::<StandingApproval>(&file(session, &holder.id_of(subject)))
            .is_some_and(|found| found.subject == *subject && found.packs == holder.0)
    };
    !subjects.is_empty() && subjects.iter().all(|subject| for_session(subject) || for_always(subject))
}

/// All that `holder` has a standing approval for.
pub(crate) fn subjects(session: &Session, holder: &Holder) -> Vec<String> {
    let always = session.standing_approvals().into_iter().filter(|approval| approval.packs == holder.0);
    let remembered = session.0.remembered.0.lock();
    let for_session = remembered.iter().filter(|(own, _)| own == holder).map(|(_, subject)| subject.clone());
    for_session.chain(always.map(|approval| approval.subject)).collect()
}

/// On a machine: takes near's word for what `holder` has now.
pub(crate) fn replace(session: &Session, holder: &Holder, subjects: Vec<String>) {
    let mut remembered = session.0.remembered.0.lock();
    remembered.retain(|(own, _)| own != holder);
    remembered.extend(subjects.into_iter().map(|subject| (holder.clone(), subject)));
}

pub(crate) fn keep_for_session(session: &Session, holder: &Holder, subjects: &[String]) {
    session.0.remembered.0.lock().extend(subjects.iter().map(|subject| (holder.clone(), subject.clone())));
}

pub(crate) fn keep_always(session: &Session, holder: &Holder, subjects: &[String]) -> Result<(), Error> {
    subjects.iter().try_for_each(|subject| {
        let (id, packs, time) = (holder.id_of(subject), holder.0.clone(), records::now());
        records::write(&file(session, &id), &StandingApproval { id, subject: subject.clone(), packs, time })
    })
}

fn folder(session: &Session) -> PathBuf {
    session.0.workspace.state_folder().join("approvals")
}

fn file(session: &Session, id: &str) -> PathBuf {
    folder(session).join(format!("{id}.json"))
}

impl Session {
    /// Each "always here" of this workspace, oldest first.
    pub fn standing_approvals(&self) -> Vec<StandingApproval> {
        let files = records::list(&folder(self), "json");
        let mut all: Vec<StandingApproval> = files.iter().filter_map(|file| records::read(file)).collect();
        all.sort_by(|a, b| (a.time, &a.subject).cmp(&(b.time, &b.subject)));
        all
    }

    /// Takes one back, in every host on this workspace.
    pub fn revoke_approval(&self, id: &str) -> Result<(), Error> {
        match records::named(&folder(self), id, "json") {
            Some(file) if records::remove(&file)? => Ok(()),
            _ => Err(Error::not_found(format!(
                "This workspace has no standing approval {}. `toolcrib approve --list` shows them.",
                quote(id)
            ))),
        }
    }
}
