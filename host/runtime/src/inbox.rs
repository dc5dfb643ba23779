//! Questions left in the data folder, for a person to answer from another process.
//!
//! No tool and no confined child can see that folder, so whoever writes an answer counts as the
//! person. A host keeps its question's file locked: one that can be locked was left by a dead host.

use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use toolcrib_policy::{Error, Rule, quote};

use crate::{Answer, ApprovalRequest, Folders, Inquiry, Prompt, Reply, Session, records};

const QUESTION: &str = "question";
const ANSWER: &str = "answer";
const WATCHED: &str = "watched";
/// How long a person still counts as watching after the last sign of them.
const WATCHED_FOR: Duration = Duration::from_secs(5);

/// The questions that wait, in all of one user's workspaces.
#[derive(Clone, Debug)]
pub struct Inbox(PathBuf);

/// A question with no answer yet.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Waiting {
    /// The question's id.
    pub id: String,
    /// The workspace, for display.
    pub workspace: String,
    /// The session's id.
    pub session: String,
    /// When it was asked, in seconds since 1970.
    pub time: u64,
    /// What to show.
    pub prompt: Prompt,
    /// Set if it is a pack's own question, which takes [`Inbox::reply`], and no approval.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub inquiry: Option<Inquiry>,
    /// Whether the detail is the host's diff of a commit. Any other may be a tool's text that only looks like one.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_diff: bool,
}

/// A question in the inbox. Dropping this withdraws it, with its answer.
#[derive(Debug)]
pub struct Posted {
    path: PathBuf,
    _locked: File,
}

#[derive(Serialize, Deserialize)]
struct Given {
    answer: Answer,
    /// For a pack's own question, whose `answer` is always no.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    text: Option<String>,
}

impl Inbox {
    /// The inbox in these folders.
    pub fn new(folders: &Folders) -> Self {
        Self(folders.data.join("pending"))
    }

    /// That inbox, and then each tenant's, with the tenant's name.
    pub fn with_tenants(folders: &Folders) -> Vec<(Option<String>, Self)> {
        let of_tenant = |name: String| folders.tenant(&name).ok().map(|folders| (Some(name), Self::new(&folders)));
        [(None, Self::new(folders))].into_iter().chain(folders.tenants().into_iter().filter_map(of_tenant)).collect()
    }

    /// Says that a person has its questions before their eyes. Repeat it every second or so, while they do.
    pub fn note_watched(&self) -> Result<(), Error> {
        if self.watched_within(WATCHED_FOR / 4) {
            return Ok(());
        }
        records::write(&self.0.join(WATCHED), &serde_json::Map::new())
    }

    /// Whether that was said just now, so that an answer is worth waiting for. It grants nothing.
    pub fn is_watched(&self) -> bool {
        self.watched_within(WATCHED_FOR)
    }

    fn watched_within(&self, time: Duration) -> bool {
        let noted = self.0.join(WATCHED).metadata().and_then(|found| found.modified());
        noted.is_ok_and(|noted| noted.elapsed().is_ok_and(|since| since < time))
    }

    /// Leaves one of `session`'s questions in its host's inbox.
    pub fn post(session: &Session, request: &ApprovalRequest) -> Result<Posted, Error> {
        Self::leave(session, &request.id, &request.session, request.prompt(), None, request.rule == Rule::Protected)
    }

    /// The same for a pack's own question.
    pub fn post_inquiry(session: &Session, inquiry: &Inquiry) -> Result<Posted, Error> {
        Self::leave(session, &inquiry.id, &inquiry.session, inquiry.prompt(), Some(inquiry.clone()), false)
    }

    fn leave(
        session: &Session,
        id: &str,
        asker: &str,
        prompt: Prompt,
        inquiry: Option<Inquiry>,
        is_diff: bool,
    ) -> Result<Posted, Error> {
        let inbox = Self::new(&session.host().0.folders);
        inbox.sweep();
        let path = inbox.question(id)?;
        let waiting = Waiting {
            id: id.to_owned(),
            workspace: session.root().display().to_string(),
            session: asker.to_owned(),
            time: records::now(),
            prompt,
            inquiry,
            is_diff,
        };
        let locked = records::stage(&path, &waiting).and_then(|staged| {
            staged.as_file().lock()?;
            Ok(staged.persist_noclobber(&path)?)
        });
        Ok(Posted { _locked: locked.map_err(|error| records::failed(&path, &error))?, path })
    }

    /// What waits, oldest first.
    pub fn waiting(&self) -> Vec<Waiting> {
        self.sweep();
        let mut all: Vec<_> = records::list(&self.0, QUESTION).iter().filter_map(|path| unanswered(path)).collect();
        all.sort_by(|a, b| (a.time, &a.id).cmp(&(b.time, &b.id)));
        all
    }

    /// The question of this id, if it still waits.
    pub fn find(&self, id: &str) -> Result<Waiting, Error> {
        unanswered(&self.question(id)?).ok_or_else(|| absent(id))
    }

    /// Gives a person's answer. The first one stands.
    pub fn answer(&self, id: &str, answer: Answer) -> Result<(), Error> {
        if self.find(id)?.inquiry.is_some() && answer != Answer::No {
            return Err(Error::invalid(format!("{} is a pack's question, and takes an answer in words.", quote(id))));
        }
        self.give(id, &Given { answer, text: None })
    }

    /// The same for a pack's own question.
    pub fn reply(&self, id: &str, reply: Reply) -> Result<(), Error> {
        if self.find(id)?.inquiry.is_none() {
            return Err(Error::invalid(format!("{} is an approval, and takes a yes or a no.", quote(id))));
        }
        let text = if let Reply::Text(text) = reply { Some(text) } else { None };
        self.give(id, &Given { answer: Answer::No, text })
    }

    fn give(&self, id: &str, given: &Given) -> Result<(), Error> {
        let path = self.question(id)?.with_extension(ANSWER);
        let written = records::stage(&path, given).and_then(|staged| Ok(staged.persist_noclobber(&path)?));
        written.map(drop).map_err(|error| if path.exists() { absent(id) } else { records::failed(&path, &error) })
    }

    fn question(&self, id: &str) -> Result<PathBuf, Error> {
        records::named(&self.0, id, QUESTION).ok_or_else(|| absent(id))
    }

    /// Removes what dead hosts left. What cannot be removed is tried again next time.
    fn sweep(&self) {
        for path in [QUESTION, ANSWER].into_iter().flat_map(|kind| records::list(&self.0, kind)) {
            if !is_held(&path.with_extension(QUESTION)) {
                let _ = records::remove(&path);
            }
        }
    }
}

impl Posted {
    /// The person's answer, once there is one.
    pub fn answer(&self) -> Option<Answer> {
        self.given().map(|given| given.answer)
    }

    /// The same for a pack's own question.
    pub fn reply(&self) -> Option<Reply> {
        self.given().map(|given| given.text.map_or(Reply::Declined, Reply::Text))
    }

    fn given(&self) -> Option<Given> {
        records::read(&self.path.with_extension(ANSWER))
    }
}

impl Drop for Posted {
    fn drop(&mut self) {
        // The next sweep takes whatever stays.
        let _ = [records::remove(&self.path), records::remove(&self.path.with_extension(ANSWER))];
    }
}

#[expect(clippy::disallowed_methods, reason = "the host's own files, not the workspace's")]
fn is_held(question: &Path) -> bool {
    File::open(question).is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
}

fn unanswered(question: &Path) -> Option<Waiting> {
    (is_held(question) && !question.with_extension(ANSWER).exists()).then(|| records::read(question))?
}

fn absent(id: &str) -> Error {
    Error::not_found(format!(
        "No question {} waits: it may have been answered, or have expired. `toolcrib approve` shows what waits.",
        quote(id)
    ))
}
