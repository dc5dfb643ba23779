//! Deletes what has gone unused.
//!
//! Whatever grows in one place, as a journal does, is bounded there as it is written. A *sweep* is for what nobody comes
//! back to. A call starts one if the last is an hour old, on a thread of its own, so neither a start nor a call waits
//! for it, and a server that never restarts has them too. It may be cut short at any point, and then the next goes on.

#![expect(clippy::disallowed_methods, reason = "the host's own files, not the workspace's")]

pub(crate) mod rule;
pub(crate) mod sandboxes;
mod trash;
mod workspaces;

use std::collections::HashSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::pin::Pin;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use self::rule::{DAY, MONTH, Retention, age, files_in};
use crate::{Folders, Session};

/// In the data folder. Its time is that of the end of the last sweep.
const STAMP: &str = "swept";
const SWEEP_EVERY: Duration = Duration::from_secs(3600);
const LOOK_EVERY: Duration = Duration::from_secs(1);
/// Under the cache folder.
pub(crate) const COMPILED_FOLDER: &str = "compiled-1";
pub(crate) const COMPILED: Retention = Retention { bytes: 8 << 30, ..Retention::for_a(MONTH) };

/// Spares most calls a look at the disk: when the last was, and the state folders that were noted as used since.
#[derive(Default)]
pub(crate) struct Upkeep(Mutex<(Option<Instant>, HashSet<PathBuf>)>);

impl Session {
    /// Awaits a call, with a sweep beside it if one is due.
    pub(crate) async fn with_upkeep<T>(&self, call: Pin<&mut impl Future<Output = T>>) -> T {
        let (Upkeep(recent), state) = (&*self.0.host.0.upkeep, self.0.workspace.state_folder());
        if recent.lock().0.is_none_or(|looked| looked.elapsed() >= LOOK_EVERY) {
            *recent.lock() = (Some(Instant::now()), HashSet::new());
            start_if_due(self.0.host.folders());
        }
        let outcome = call.await;
        // Only now, since this call may be the first that kept anything.
        if !recent.lock().1.contains(state) && workspaces::note_use(state, self.root()) {
            recent.lock().1.insert(state.to_owned());
        }
        outcome
    }
}

/// An operator's host may get no calls, and a tenant's may never come back, so any of them sweeps for all.
fn start_if_due(folders: &Folders) {
    let folders = folders.operator.as_deref().unwrap_or(folders);
    let is_due = |folders: &Folders| age(&folders.data.join(STAMP)).is_none_or(|age| age >= SWEEP_EVERY);
    if is_due(folders)
        && let Some(turn) = try_lock(&folders.data).filter(|_| is_due(folders))
    {
        let folders = folders.clone();
        // If there is no thread to be had, a later call tries again.
        let _ = std::thread::Builder::new().name("toolcrib-sweep".into()).spawn(move || {
            sweep(&folders);
            // The old one may be root's, which would otherwise stay old for good.
            let _ = fs::remove_file(folders.data.join(STAMP));
            let _ = File::create_new(folders.data.join(STAMP));
            drop(turn);
        });
    }
}

fn sweep(folders: &Folders) {
    let (far, tenants) = (folders.data.join("far"), rule::folders_in(&folders.data.join("tenants")));
    for data in [folders.data.clone()].into_iter().chain(tenants).chain((!far.is_symlink()).then(|| far.clone())) {
        sandboxes::sweep(&data, &workspaces::sweep(&data));
        trash::empty(&data);
        let staging = ["pending", "tokens", "secrets", "keys", "packs"].map(|name| data.join(name));
        staging.iter().chain([&data]).for_each(|folder| remove_staged(folder));
    }
    COMPILED.thin(files_in(&folders.cache.join(COMPILED_FOLDER)));
    Retention::for_a(MONTH).thin(files_in(&folders.cache.join("digests")));
    if !far.is_symlink() {
        Retention::for_a(MONTH).thin(files_in(&far.join("authorities")));
        sweep_daemons(&far.join("run"));
    }
}

/// Each release's daemon has a log and a lock, and a socket while it runs.
fn sweep_daemons(run: &Path) {
    let has_ended = |log: &PathBuf| log.extension() == Some("log".as_ref()) && !log.with_extension("socket").exists();
    for log in files_in(run).into_iter().filter(has_ended).filter(|log| age(log) > Some(MONTH)) {
        if let Some(_turn) = try_lock(&log.with_extension("lock")) {
            let _ = [fs::remove_file(log.with_extension("lock")), fs::remove_file(log)];
        }
    }
}

/// A file that is written whole has such a name until it is, and a host that is killed leaves it.
fn remove_staged(folder: &Path) {
    let is_staged = |file: &PathBuf| {
        file.file_name()
            .is_some_and(|name| name.len() == ".tmpXXXXXX".len() && name.as_encoded_bytes().starts_with(b".tmp"))
    };
    Retention::for_a(DAY).thin(files_in(folder).into_iter().filter(is_staged));
}

/// None if it is in use.
fn try_lock(path: &Path) -> Option<File> {
    File::open(path).ok().filter(|file| file.try_lock().is_ok())
}
