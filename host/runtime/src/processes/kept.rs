//! In a machine's daemon: background jobs that outlive their session, since near may be back as another.
//!
//! Each has a folder in the workspace's state, with its `record`, its `log`, and a `lock` that is held until the record
//! says how it ended. Other sessions go by these files alone, so they also find the jobs of another release's daemon,
//! and can tell that a daemon died.

#![expect(clippy::disallowed_methods, reason = "Toolcrib's own state, not the workspace's files")]

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, SystemTime};

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;
use toolcrib_packfile::{read_bounded, save_with};
use toolcrib_policy::Error;
use toolcrib_workspace::create_private_folder;

use super::jobs::{Job, Owner};
use super::{Exit, Facts, environment};
use crate::frame::Frame;
use crate::retention::rule::{DAY, Retention};

const FORMAT: u32 = 1;
const LARGEST_RECORD: u64 = 1 << 20;
const BETWEEN_LOOKS: Duration = Duration::from_millis(50);
const ENDED: Retention = Retention { age: DAY.saturating_mul(7), count: 100, bytes: 1 << 30 };

#[derive(Serialize, Deserialize)]
struct Record {
    format: u32,
    owner: Owner,
    job: Facts,
}

pub(crate) struct Kept {
    folder: PathBuf,
    record: Record,
    pub(super) log: File,
}

/// The folders of the jobs that one near host's sessions started, each with the `closed` of its session. While that
/// is open, the job is its alone, as it would be near.
#[derive(Default)]
pub(super) struct Starters(Mutex<Vec<(PathBuf, CancellationToken)>>);

impl Starters {
    fn add(&self, folder: &Path, closed: &CancellationToken) {
        let mut starters = self.0.lock();
        starters.retain(|(folder, closed)| !closed.is_cancelled() && folder.exists());
        starters.push((folder.to_owned(), closed.clone()));
    }
}

fn is_a_siblings(frame: &Frame, folder: &Path) -> bool {
    let session = &frame.session().0;
    let starters = session.processes.starters.0.lock();
    starters.iter().any(|(started, closed)| started == folder && *closed != session.closed && !closed.is_cancelled())
}

/// Where the call's jobs are kept, if they are. An installed pack's must end when the user withdraws it, which only
/// a connected session would hear of.
fn home(frame: &Frame) -> Option<PathBuf> {
    let keeps = frame.session().host().keeper().is_some() && frame.is_all_built_in();
    keeps.then(|| frame.session().0.workspace.state_folder().join("jobs"))
}

fn folders(frame: &Frame) -> impl Iterator<Item = PathBuf> {
    home(frame).and_then(|home| home.read_dir().ok()).into_iter().flatten().flatten().map(|entry| entry.path())
}

pub(super) fn is_id(id: &str) -> bool {
    (1..=32).contains(&id.len()) && id.bytes().all(|byte| byte.is_ascii_hexdigit())
}

pub(super) fn keep(frame: &Frame, job: &Arc<Job>) {
    let (Some(home), Some(keeper)) = (home(frame), frame.session().host().keeper()) else { return };
    prune(folders(frame));
    let folder = home.join(&job.id);
    let begin = || {
        create_private_folder(&folder)?;
        frame.session().0.processes.starters.add(&folder, &frame.session().0.closed);
        let lock = File::create(folder.join("lock"))?;
        lock.lock()?;
        frame.session().0.workspace.link_output(&job.output, &folder.join("log"))?;
        save(&folder, job).map(|()| lock)
    };
    let lock = match begin() {
        Ok(lock) => lock,
        Err(error) => {
            return job.running.note(format!("It ends with this session, since it cannot be recorded: {error}."));
        }
    };
    job.running.is_kept.store(true, Relaxed);
    // Its proxy goes by its session's approvals.
    let (held, job) = ((lock, keeper.hold(), frame.session().clone()), job.clone());
    tokio::spawn(async move {
        while job.running.wait(BETWEEN_LOOKS * 2, |_| false).await.exit.is_none() {
            if folder.join("stop").exists() {
                job.running.kill();
            }
        }
        // If this fails, the job is reported as lost.
        let _ = save(&folder, &job);
        drop(held);
    });
}

fn save(folder: &Path, job: &Job) -> io::Result<()> {
    let record = serde_json::to_vec(&Record { format: FORMAT, owner: job.owner.clone(), job: job.facts() })?;
    save_with(&folder.join("record"), 0o600, |file| file.write_all(&record))
}

fn load(folder: &Path) -> Option<Record> {
    let record: Record = serde_json::from_slice(&read_bounded(&folder.join("record"), LARGEST_RECORD).ok()??).ok()?;
    (record.format == FORMAT).then_some(record)
}

fn is_attended(folder: &Path) -> bool {
    File::open(folder.join("lock")).is_ok_and(|lock| matches!(lock.try_lock_shared(), Err(TryLockError::WouldBlock)))
}

/// Oldest first.
pub(super) fn list(frame: &Frame) -> Vec<Facts> {
    prune(folders(frame));
    let mut jobs: Vec<_> = folders(frame).filter_map(|folder| Some(Kept::open(frame, folder)?.facts())).collect();
    jobs.sort_by_key(|job| job.started);
    jobs
}

/// Whether the workspace has any, whoever may see them.
pub(super) fn any(frame: &Frame) -> bool {
    folders(frame).next().is_some()
}

pub(super) fn running_besides(frame: &Frame, is_own: impl Fn(&str) -> bool) -> usize {
    let is_other = |folder: &PathBuf| !folder.file_name().is_some_and(|id| is_own(&id.to_string_lossy()));
    folders(frame).filter(is_other).filter(|folder| is_attended(folder) && !is_a_siblings(frame, folder)).count()
}

pub(super) fn forget(frame: &Frame, id: &str) {
    if let Some(home) = home(frame).filter(|_| is_id(id)) {
        let _ = fs::remove_dir_all(home.join(id));
    }
}

/// Of one workspace's jobs.
pub(crate) fn prune(folders: impl IntoIterator<Item = PathBuf>) {
    let measure = |folder: PathBuf| {
        let found = [&folder, &folder.join("log")].map(|path| path.metadata().ok());
        let changed = found.iter().flatten().filter_map(|found| found.modified().ok()).max();
        (changed.unwrap_or_else(SystemTime::now), found[1].as_ref().map_or(0, fs::Metadata::len), folder)
    };
    let ended = folders.into_iter().filter(|folder| !is_attended(folder)).map(measure).collect();
    for folder in ENDED.stale(ended, SystemTime::now()) {
        let _ = fs::remove_dir_all(folder);
    }
}

impl Kept {
    pub(super) fn find(frame: &Frame, id: &str) -> Option<Self> {
        Self::open(frame, home(frame).filter(|_| is_id(id))?.join(id))
    }

    fn open(frame: &Frame, folder: PathBuf) -> Option<Self> {
        let record = load(&folder).filter(|record| record.owner.admits(frame) && !is_a_siblings(frame, &folder))?;
        frame.session().0.processes.secrets_learnt.get_or_init(|| environment::learn_secrets(frame));
        Some(Self { log: File::open(folder.join("log")).ok()?, folder, record })
    }

    pub(super) fn id(&self) -> &str {
        &self.record.job.id
    }

    pub(super) fn facts(&self) -> Facts {
        // In this order, a job that ends meanwhile is not taken for lost, and an ended one has all of its log.
        let is_attended = is_attended(&self.folder);
        let mut job = load(&self.folder).map_or_else(|| self.record.job.clone(), |record| record.job);
        job.log_size = self.log.metadata().map_or(job.log_size, |found| found.len());
        if job.exit.is_none() && !is_attended {
            (job.exit, job.is_lost) = (Some(Exit::Killed), true);
            job.notes.push(String::from(
                "Lost: the machine restarted, or Toolcrib was ended there, while this ran. It was not run again. Its log is whole up to then."
            ));
        }
        job
    }

    pub(super) async fn wait(&self, most: Duration, has_grown: impl Fn(u64) -> bool) -> Facts {
        let began = std::time::Instant::now();
        loop {
            let (job, left) = (self.facts(), most.saturating_sub(began.elapsed()));
            if job.exit.is_some() || has_grown(job.log_size) || left.is_zero() {
                return job;
            }
            tokio::time::sleep(left.min(BETWEEN_LOOKS)).await;
        }
    }

    /// Asks the daemon that has it.
    pub(super) fn kill(&self) -> Result<(), Error> {
        fs::write(self.folder.join("stop"), "")
            .map_err(|error| Error::failed(format!("Job {} cannot be told to stop: {error}.", self.id())))
    }
}

#[cfg(test)]
mod tests {
    use super::{Exit, load};

    /// Never change this text: daemons of every later release must read it.
    const RELEASED: &str = r#"{"format":1,"owner":{"pack":"exec","held":{"read":["."],"write":["."],"programs":"*"}},"job":{"id":"1f","command":"make",
        "started":1,"exit":{"code":2},"log_size":3,"ports":[[80,8080]],"notes":["A note."]}}"#;

    #[test]
    fn a_record_of_the_first_release_is_read_and_one_of_a_later_format_is_not() {
        let folder = tempfile::tempdir().unwrap();
        let read = |text: &str| {
            std::fs::write(folder.path().join("record"), text).unwrap();
            load(folder.path()).map(|record| record.job)
        };
        let job = read(RELEASED).unwrap();
        assert_eq!((&*job.command, job.exit, &*job.ports), ("make", Some(Exit::Code(2)), &[(80, 8080)][..]));
        assert!(read(&RELEASED.replacen('1', "2", 1)).is_none());
    }
}
