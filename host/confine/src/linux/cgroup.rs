//! Limits the processes of a command that runs as root, whom `RLIMIT_NPROC` does not bind.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

const PREFIX: &str = "toolcrib-";

/// The host's own group in the hierarchy that counts processes, and the file that joins a group there.
static PARENT: LazyLock<Option<(PathBuf, &str)>> = LazyLock::new(|| {
    let groups = fs::read_to_string("/proc/self/cgroup").ok()?;
    let own = |controller: &str| {
        groups.lines().find_map(|line| line.split_once(':')?.1.strip_prefix(controller)?.strip_prefix(":/"))
    };
    let (parent, join) = match own("pids") {
        // Moving one thread is much quicker than moving a process, and the command has only one.
        Some(own) => (Path::new("/sys/fs/cgroup/pids").join(own), "tasks"),
        None => (Path::new("/sys/fs/cgroup").join(own("")?), "cgroup.procs"),
    };
    remove_abandoned(&parent).ok()?;
    Some((parent, join))
});

/// Removes the groups of hosts that were killed. One that still has processes cannot be removed.
///
/// This host has made none yet. So one under its id is an earlier host's, and has a name that this one will need.
fn remove_abandoned(parent: &Path) -> io::Result<()> {
    let own = std::process::id().to_string();
    for entry in fs::read_dir(parent)?.flatten() {
        let name = entry.file_name();
        let host = name.to_str().and_then(|name| name.strip_prefix(PREFIX)?.split_once('-'));
        if host.is_some_and(|(host, _)| host == own || !Path::new("/proc").join(host).exists()) {
            let _ = fs::remove_dir(entry.path());
        }
    }
    Ok(())
}

/// A group for one command. Drop it when its processes are gone.
pub(super) struct Group(PathBuf);

impl Group {
    /// The group, and the file that a process joins it by writing `0` to. None if none is delegated to the host.
    pub(super) fn new(most: u32) -> Option<(Self, File)> {
        static MADE: AtomicU64 = AtomicU64::new(0);
        let (parent, join) = PARENT.as_ref()?;
        let folder = parent.join(format!("{PREFIX}{}-{}", std::process::id(), MADE.fetch_add(1, Relaxed)));
        let group = fs::create_dir(&folder).map(|()| Self(folder)).ok()?;
        let open = |name: &str| File::options().write(true).open(group.0.join(name)).ok();
        open("pids.max")?.write_all(most.to_string().as_bytes()).ok()?;
        // In version 2, a group that has both processes, as the host's does, and a controller for its children is the
        // root of a threaded subtree. No process can join a child of it until that is made threaded too.
        if fs::read_to_string(group.0.join("cgroup.type")).is_ok_and(|kind| kind.trim() == "domain invalid") {
            open("cgroup.type")?.write_all(b"threaded").ok()?;
        }
        let join = open(join)?;
        Some((group, join))
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        let _ = fs::remove_dir(&self.0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_group_left_under_this_hosts_id_is_abandoned_too() {
        let parent = tempfile::tempdir().unwrap();
        let of = |host: u32| format!("{PREFIX}{host}-0");
        let groups = [of(std::process::id()), of(u32::MAX), of(1), "other".to_owned()];
        let groups = groups.map(|name| parent.path().join(name));
        groups.iter().try_for_each(fs::create_dir).unwrap();
        remove_abandoned(parent.path()).unwrap();
        assert_eq!(groups.map(|group| group.exists()), [false, false, true, true]);
    }
}
