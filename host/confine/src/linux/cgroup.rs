//! Limits the processes of a command that runs as root, whom `RLIMIT_NPROC` does not bind.

use std::fs::{self, File};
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
    // Those of hosts that were killed. A group that still has processes cannot be removed.
    for entry in fs::read_dir(&parent).ok()?.flatten() {
        let name = entry.file_name();
        let host = name.to_str().and_then(|name| name.strip_prefix(PREFIX)?.split_once('-'));
        if host.is_some_and(|(host, _)| !Path::new("/proc").join(host).exists()) {
            let _ = fs::remove_dir(entry.path());
        }
    }
    Some((parent, join))
});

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
        std::io::Write::write_all(&mut open("pids.max")?, most.to_string().as_bytes()).ok()?;
        let join = open(join)?;
        Some((group, join))
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        let _ = fs::remove_dir(&self.0);
    }
}
