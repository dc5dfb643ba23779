//! The file system that a sandbox's commands see: an empty root, with what they may have mounted on it.

use std::collections::BTreeSet;
use std::fs::{self, File, Permissions};
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::fs::{FileTypeExt, MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use rustix::mount::MountAttrFlags;
use toolcrib_policy::Confinement;

use super::caches::{self, Slot};
use super::fork::Doing;
use super::mounts::{self, DEVICE, READ_ONLY, WRITABLE};
use super::{FILES, LOCKED, covers};
use crate::{Layout, Sandbox, Shown, system};

const DEVICES: [&str; 6] = ["/dev/full", "/dev/null", "/dev/random", "/dev/tty", "/dev/urandom", "/dev/zero"];
const LINKS: [(&str, &str); 6] = [
    ("/dev/fd", "/proc/self/fd"),
    ("/dev/ptmx", "pts/ptmx"),
    ("/dev/stderr", "/proc/self/fd/2"),
    ("/dev/stdin", "/proc/self/fd/0"),
    ("/dev/stdout", "/proc/self/fd/1"),
    ("/var/run", "/run"),
];

/// Nix's daemon builds and downloads for whoever connects, which only Landlock 9 would stop.
const NIX_DAEMON: &str = "/nix/var/nix/daemon-socket";

/// What only root may read in /etc. A command that runs as root owns those files.
static ROOT_ONLY: LazyLock<Vec<PathBuf>> = LazyLock::new(|| {
    let (mut found, mut folders) =
        (Vec::new(), Vec::from_iter(rustix::process::geteuid().is_root().then(|| PathBuf::from("/etc"))));
    while let Some(folder) = folders.pop() {
        for entry in folder
            .read_dir()
            .into_iter()
            .flatten()
            .flatten()
            .filter(|entry| entry.file_type().is_ok_and(|kind| !kind.is_symlink()))
        {
            match entry.metadata() {
                Ok(metadata) if metadata.mode() & 0o004 == 0 => found.push(entry.path()),
                Ok(metadata) if metadata.is_dir() => folders.push(entry.path()),
                _ => {}
            }
        }
    }
    found
});

pub(super) struct View {
    /// Outermost first.
    parts: Vec<(PathBuf, Part)>,
    masked: Vec<PathBuf>,
    space: u64,
}

enum Part {
    /// What is at this path outside.
    Bind(PathBuf, MountAttrFlags),
    /// The user's own.
    Shown(Shown),
    /// A package cache: its layers, and the folder for its additions.
    Cache(Vec<PathBuf>, Option<PathBuf>),
    /// A folder in the sandbox's own bounded space.
    Space,
    /// An empty folder that cannot be written.
    Empty,
    Link(PathBuf),
    Terminals,
}

impl View {
    pub(super) fn of(layout: &Layout, slot: Option<&Slot>) -> io::Result<Self> {
        if layout.root.parent().is_none() || layout.shown.iter().any(|shown| shown.path.parent().is_none()) {
            return Err(io::Error::other("the whole machine cannot be a sandbox's workspace"));
        }
        let bind = |path: PathBuf, attributes| (path.clone(), Part::Bind(path, attributes));
        let mut parts = Vec::new();
        for path in system::SYSTEM.map(PathBuf::from) {
            match path.read_link() {
                Ok(target) => parts.push((path, Part::Link(target))),
                Err(_) => parts.extend(path.exists().then(|| bind(path, READ_ONLY))),
            }
        }
        // Each command mounts its own over this one, which the kernel allows only if this one is there.
        parts.push(bind("/proc".into(), WRITABLE));
        parts
            .extend(DEVICES.map(PathBuf::from).into_iter().filter(|path| path.exists()).map(|path| bind(path, DEVICE)));
        parts.extend(LINKS.map(|(path, target)| (path.into(), Part::Link(target.into()))));
        parts.push(("/dev/pts".into(), Part::Terminals));
        parts.extend(["/tmp", "/var/tmp", "/dev/shm"].map(|path| (path.into(), Part::Space)));
        parts.extend(
            layout.scratch.iter().map(|real| {
                (Sandbox::scratch_folder(Confinement::Full, real).into(), Part::Bind(real.clone(), WRITABLE))
            }),
        );
        parts.extend(layout.programs.iter().map(|(real, writable)| {
            let attributes = if *writable { WRITABLE } else { READ_ONLY };
            (Sandbox::programs_folder(Confinement::Full, real).into(), Part::Bind(real.clone(), attributes))
        }));

        // Where the user's own folders hold these, their rules apply instead.
        let is_free = |path: &PathBuf| {
            !path.starts_with(&layout.root) && !layout.shown.iter().any(|shown| path.starts_with(&shown.path))
        };
        parts.extend(system::home().filter(is_free).map(|home| (home, Part::Space)));
        parts.extend(system::toolchains().into_iter().filter(is_free).map(|path| bind(path, READ_ONLY)));
        for path in system::caches().into_iter().filter(is_free) {
            let layers = caches::layers(&path, &layout.borrowed);
            match (slot, &layers[..]) {
                (None, []) => {}
                (None, [only]) => parts.push((path, Part::Bind(only.clone(), READ_ONLY))),
                _ => parts.push((path.clone(), Part::Cache(layers, slot.map(|slot| slot.additions(&path))))),
            }
        }
        if !layout.shown.iter().any(|shown| shown.path == layout.root) {
            parts.push((layout.root.clone(), Part::Empty));
        }
        parts.extend(layout.shown.iter().map(|shown| (shown.path.clone(), Part::Shown(shown.clone()))));
        parts.sort_by_key(|(path, _)| path.components().count());

        let in_system = |path: &&PathBuf| {
            parts.iter().any(|(outer, part)| matches!(part, Part::Bind(..)) && path.starts_with(outer))
        };
        let masked = ROOT_ONLY
            .iter()
            .chain(layout.private.iter().filter(in_system))
            .cloned()
            .chain([NIX_DAEMON.into()])
            .filter(is_free)
            .collect();
        Ok(Self { parts, masked, space: layout.space.0 })
    }

    /// The paths that a command may write, or connect to.
    pub(super) fn writable(&self) -> Vec<PathBuf> {
        let is_socket = |path: &Path| path.metadata().is_ok_and(|found| found.file_type().is_socket());
        let writable = self.parts.iter().filter(|(path, part)| match part {
            Part::Bind(_, attributes) => *attributes != READ_ONLY && path != Path::new("/proc"),
            Part::Shown(shown) => shown.writable || is_socket(path),
            Part::Cache(_, additions) => additions.is_some(),
            Part::Space | Part::Terminals => true,
            Part::Empty | Part::Link(_) => false,
        });
        writable.map(|(path, _)| path.clone()).collect()
    }

    /// Makes it this process's root. It runs in a new mount namespace.
    pub(super) fn build(&self) -> io::Result<()> {
        // Everything is taken from outside first. After the pivot, no symlink can lead out.
        let trees = self.parts.iter().map(|(_, part)| take(part)).collect::<io::Result<Vec<_>>>()?;
        let root = mounts::enter_empty_root()?;
        let space = self.make_own_folders()?;

        let (mut points, mut to_seal) = (BTreeSet::new(), vec![root]);
        for (index, ((path, part), tree)) in self.parts.iter().zip(trees).enumerate() {
            if matches!(part, Part::Shown(_) | Part::Empty) {
                to_seal.extend(self.pin_the_way(path, &mut points)?);
            }
            let tree = match (part, tree) {
                (_, Some(tree)) => tree,
                (Part::Link(target), _) => {
                    path.parent().map(fs::create_dir_all).transpose()?;
                    symlink(target, path).doing(format_args!("linking {path:?}"))?;
                    continue;
                }
                _ => {
                    let folder = space.join(index.to_string());
                    fs::create_dir(&folder)?;
                    mounts::clone_tree(&folder, WRITABLE)?
                }
            };
            make_point(path, mounts::is_folder(&tree)?).doing(format_args!("making a place for {path:?}"))?;
            mounts::attach(&tree, path)?;
            points.insert(path.clone());
            to_seal.extend(matches!(part, Part::Empty).then_some(tree));
        }
        self.masked.iter().filter(|path| path.symlink_metadata().is_ok()).try_for_each(|path| covers::hide(path))?;
        to_seal.iter().try_for_each(|mount| mounts::restrict(mount, READ_ONLY, false))
    }

    /// Returns the folder of the bounded space.
    fn make_own_folders(&self) -> io::Result<PathBuf> {
        let locked = Path::new(LOCKED);
        [locked.join("folder"), locked.join("pins"), locked.join("space"), FILES.into()]
            .iter()
            .try_for_each(fs::create_dir_all)?;
        File::create(locked.join("file"))?;
        for path in [&locked.join("folder"), &locked.join("file"), locked] {
            fs::set_permissions(path, Permissions::from_mode(0o000))?;
        }
        // Zero would mean no limit. Empty files take memory too, so their number is bounded with the size.
        let (size, inodes) = (self.space.max(4096).to_string(), (self.space / 4096).max(1024).to_string());
        mounts::attach(
            &mounts::create("tmpfs", &[("size", &size), ("nr_inodes", &inodes)], WRITABLE)?,
            &locked.join("space"),
        )?;
        Ok(locked.join("space"))
    }

    /// Covers are placed by path. If a command could rename a folder above the workspace, as it could
    /// in its own `/tmp` or home, the next command's covers would land on a decoy. Returns the mounts
    /// to make read-only, where a write would seem to work and be lost.
    fn pin_the_way(&self, path: &Path, points: &mut BTreeSet<PathBuf>) -> io::Result<Vec<OwnedFd>> {
        let mut to_seal = Vec::new();
        for folder in path.ancestors().skip(1).collect::<Vec<_>>().into_iter().rev() {
            let holder = self.parts.iter().rev().find(|(outer, _)| folder.starts_with(outer)).map(|(_, part)| part);
            let is_space = matches!(holder, Some(Part::Space));
            if (is_space || matches!(holder, Some(Part::Shown(Shown { writable: true, .. }))))
                && points.insert(folder.to_owned())
            {
                fs::create_dir_all(folder)?;
                let pin = mounts::clone_tree(folder, WRITABLE)?;
                mounts::attach(&pin, folder)?;
                to_seal.extend(is_space.then_some(pin));
            }
        }
        Ok(to_seal)
    }
}

/// The part's mount, if it can be made before the pivot.
fn take(part: &Part) -> io::Result<Option<OwnedFd>> {
    Ok(Some(match part {
        Part::Bind(source, attributes) => mounts::clone_tree(source, *attributes)?,
        Part::Shown(shown) => {
            mounts::clone_at(&mounts::locate_shown(shown)?, if shown.writable { WRITABLE } else { READ_ONLY })?
        }
        Part::Cache(layers, additions) => caches::mount(layers, additions.as_deref())?,
        Part::Empty => mounts::create("tmpfs", &[("mode", "755")], WRITABLE)?,
        Part::Terminals => {
            mounts::create("devpts", &[("ptmxmode", "666"), ("max", "64")], MountAttrFlags::MOUNT_ATTR_NOSUID)?
        }
        Part::Space | Part::Link(_) => return Ok(None),
    }))
}

fn make_point(path: &Path, is_folder: bool) -> io::Result<()> {
    match path.parent() {
        _ if path.exists() => Ok(()),
        Some(parent) if !is_folder => fs::create_dir_all(parent).and_then(|()| File::create(path)).map(drop),
        _ => fs::create_dir_all(path),
    }
}
