//! Packs' own keys and values.

mod durable;
mod passing;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use rustix::fs::{AtFlags, CWD, Timespec, Timestamps, UTIME_NOW, utimensat};
use tokio_util::sync::CancellationToken;
use toolcrib_policy::{Error, PackName, Size, Tier, Use};
use toolcrib_workspace::{Version, create_private_folder};

use crate::frame::Frame;
use crate::records;

/// Of durable stores, in a workspace's state.
const FOLDER: &str = "stores";
/// Of those that their packs can make again.
pub(crate) const CACHES: &str = "caches";

/// Apart by publisher too, and by tier and by network, or a tool that may read could leave its findings for one
/// that may send.
type Owner = (PackName, String, Tier, bool);

/// None is a key that is not there.
pub(crate) type Value = Option<Vec<u8>>;
pub(crate) type Entries = Vec<(String, Vec<u8>)>;
pub(crate) type Shared = Arc<Mutex<dyn Store>>;

pub(crate) trait Store: Send {
    fn get(&self, key: &str) -> Result<Value, Error>;

    /// Sets or deletes every key, or none if the result would be over the quota.
    fn set(&mut self, changes: Vec<(String, Value)>) -> Result<(), Error>;

    /// The same, only if `key` holds what is expected.
    fn swap(&mut self, key: &str, expected: Value, changes: Vec<(String, Value)>) -> Result<bool, Error>;

    fn scan(&self, prefix: &str, after: Option<&str>, limit: usize) -> Result<Entries, Error>;

    /// Whether it was removed since it was opened.
    fn is_gone(&self) -> bool {
        false
    }
}

/// A session's open stores, each with whether it outlives the session, and its pack's sign of withdrawal.
#[derive(Default)]
pub(crate) struct Stores(Mutex<HashMap<(Owner, bool), (Shared, CancellationToken)>>);

impl Stores {
    pub(crate) fn open(&self, frame: &Frame, is_durable: bool) -> Result<Shared, Error> {
        let (pack, held, limits) =
            (frame.tool.owner.pack.manifest().name.clone(), frame.authority.held(), frame.limits());
        let key = ((pack, frame.tool.owner.keeper.clone(), frame.authority.tier(), held.has(Use::Hosts)), is_durable);
        let mut open = self.0.lock();
        if let Some((store, _)) = open.get(&key).filter(|(store, _)| !store.lock().is_gone()) {
            return Ok(store.clone());
        }
        let store: Shared = if is_durable {
            // A pack with no publisher is known by its bytes: another file of its name must not read what it kept.
            let stranger = (frame.tool.owner.pack.origin() == toolcrib_policy::Origin::File)
                .then(|| frame.tool.owner.pack.digest());
            let digest = Version::of(serde_json::json!([key.0, stranger]).to_string().as_bytes()).to_string();
            let name = format!("{}-{}.sqlite", key.0.0, &digest[..32]);
            let state = frame.session().0.workspace.state_folder();
            let is_cache = frame.tool.owner.pack.manifest().store_is_cache;
            let file = if is_cache { use_cache(state, &name) } else { state.join(FOLDER).join(name) };
            // What a pack may hold in memory, it may keep for its next start.
            let quota = held.memory.map_or(limits.state, |memory| memory.max(limits.state));
            Arc::new(Mutex::new(durable::Durable::open(&file, quota, limits.buffers)?))
        } else {
            Arc::new(Mutex::new(passing::Passing::new(limits.state)))
        };
        open.insert(key, (store.clone(), frame.tool.owner.withdrawn.clone()));
        Ok(store)
    }

    /// An open file would keep a removed pack's room on the disk. One that was only updated opens it again.
    pub(crate) fn close_withdrawn(&self) {
        self.0.lock().retain(|(_, is_durable), (_, withdrawn)| !(*is_durable && withdrawn.is_cancelled()));
    }
}

/// The file of a store that is a cache, marked as used. What the pack kept before it called that a cache is moved there.
#[expect(clippy::disallowed_methods, reason = "the host's own files, not the workspace's")]
fn use_cache(state: &Path, name: &str) -> PathBuf {
    let (earlier, file) = (state.join(FOLDER).join(name), state.join(CACHES).join(name));
    // With a journal it may be half written, and opening it is what mends that.
    if earlier.with_extension("sqlite-journal").exists() && !file.exists() {
        return earlier;
    }
    if earlier.exists() && !file.exists() {
        let _ = create_private_folder(&state.join(CACHES)).and_then(|()| std::fs::rename(earlier, &file));
    }
    // By name: closing a descriptor of it would drop the locks that SQLite holds for this process's other sessions.
    let now = Timespec { tv_sec: 0, tv_nsec: UTIME_NOW };
    let _ = utimensat(CWD, &file, &Timestamps { last_access: now, last_modification: now }, AtFlags::empty());
    file
}

/// Removes every durable store of these packs from one workspace's state, with any journal that a crash left.
pub(crate) fn remove(state: &Path, packs: &[&PackName]) -> Result<(), Error> {
    let files = |folder| ["sqlite", "sqlite-journal"].map(|ending| records::list(&state.join(folder), ending));
    for file in [FOLDER, CACHES].into_iter().flat_map(files).flatten() {
        let owner = file.file_stem().and_then(|stem| stem.to_str()?.rsplit_once('-'));
        if owner.is_some_and(|(owner, _)| packs.iter().any(|pack| pack.as_str() == owner)) {
            records::remove(&file)?;
        }
    }
    Ok(())
}

fn full(quota: Size) -> Error {
    Error::limit(format!("The pack's store is full at {quota} (`state` under [limits])."))
}
