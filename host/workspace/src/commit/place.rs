//! Puts new files in place.

use std::collections::{BTreeSet, HashMap};
use std::fs::{File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{FileExt, MetadataExt, PermissionsExt};

use cap_std::fs::{Dir, OpenOptionsExt};
use rustix::fs::XattrFlags;
use toolcrib_policy::{Error, RelPath};

use super::journal::Entry;
use super::node::{FileNode, Node, Stamp, Step, present};
use crate::Workspace;
use crate::failure::file_error;
use crate::open::cautious;

const STAGED_PREFIX: &str = ".toolcrib-staged-";

/// How a step's new state gets to its path.
pub(super) enum Method {
    Remove,
    /// From the staged file of this name.
    Rename(String),
    /// A rename would part the file from its other hard links, or lose its owner or attributes.
    Overwrite,
}

/// Whether this is the name of a file that waits to be renamed into place.
pub(crate) fn is_staged(name: &str) -> bool {
    name.starts_with(STAGED_PREFIX)
}

pub(super) fn staged_name(entry: &Entry, index: usize) -> String {
    format!("{STAGED_PREFIX}{}-{index}", entry.nonce)
}

impl Workspace {
    /// Stages everything first, so that a full disk stops the commit before any file has changed.
    pub(super) fn apply(&self, entry: &Entry) -> Result<(), Error> {
        for folder in &entry.folders {
            let made = self.holder(folder).and_then(|(dir, name)| dir.create_dir(name));
            made.map_err(|error| file_error("create", folder, &error))?;
        }
        let removed = entry.steps.iter().filter(|step| step.after.is_absent());
        let mut removed: HashMap<_, _> = removed.filter_map(|step| Some((step.before.version()?, step))).collect();
        let staged = entry.steps.iter().enumerate().map(|(index, step)| {
            let staged = staged_name(entry, index);
            let source =
                step.after.version().filter(|_| step.before.is_absent()).and_then(|version| removed.remove(&version));
            match source {
                Some(source) if self.stage_move(source, step, &staged).unwrap_or(false) => Ok(Method::Rename(staged)),
                _ => self.stage(step, staged),
            }
        });
        let methods = staged.collect::<Result<Vec<_>, _>>()?;
        entry.steps.iter().zip(methods).try_for_each(|(step, method)| self.place(step, method))?;
        self.sync_holders(entry);
        Ok(())
    }

    /// Stages a file that only moves as a link to it, which keeps its owner, attributes and other links.
    fn stage_move(&self, source: &Step, target: &Step, staged: &str) -> io::Result<bool> {
        let rights = |node: &Node| node.as_file().and_then(|file| file.rights);
        if !source.before.same(&target.after) || rights(&source.before) != rights(&target.after) {
            return Ok(false);
        }
        let ((from, name), (to, _)) = (self.holder(&source.path)?, self.holder(&target.path)?);
        from.hard_link(name, &to, staged)?;
        if Stamp::of(Some(&to.symlink_metadata(staged)?)) == source.stamp {
            return Ok(true);
        }
        to.remove_file(staged).map(|()| false)
    }

    pub(super) fn stage(&self, step: &Step, staged: String) -> Result<Method, Error> {
        let stage = || {
            let (dir, name) = self.holder(&step.path)?;
            match (&step.before, &step.after) {
                (_, Node::Absent) => return Ok(Method::Remove),
                (_, Node::Link(target)) => dir.symlink_contents(target, &staged)?,
                (Node::File(_), Node::File(new)) => {
                    if !stage_replacement(&dir, name, &staged, new)? {
                        present(dir.remove_file(&staged)).or_else(permission_is_fine)?;
                        return Ok(Method::Overwrite);
                    }
                }
                (_, Node::File(new)) => stage_new(&dir, &staged, new)?,
            }
            Ok(Method::Rename(staged))
        };
        stage().map_err(|error| file_error("write", &step.path, &error))
    }

    pub(super) fn place(&self, step: &Step, method: Method) -> Result<(), Error> {
        let failed = |error| file_error("write", &step.path, &error);
        let (dir, name) = self.holder(&step.path).map_err(failed)?;
        if Stamp::of(present(dir.symlink_metadata(name)).map_err(failed)?.as_ref()) != step.stamp {
            return Err(Error::conflict(format!(
                "Another program changed {} just now. Read it again.",
                step.path.quoted()
            )));
        }
        match method {
            Method::Remove => dir.remove_file(name),
            Method::Rename(staged) => dir.rename(staged, &dir, name),
            Method::Overwrite => self.journal.while_overwriting(&step.path, || overwrite(&dir, name, step)),
        }
        .map_err(failed)
    }

    /// Makes renames survive a power cut, on the file systems that can sync a folder.
    pub(super) fn sync_holders(&self, entry: &Entry) {
        let paths = entry.steps.iter().map(|step| &step.path).chain(&entry.folders);
        for holder in paths.filter_map(RelPath::parent).collect::<BTreeSet<_>>() {
            let _ = self.folder(&holder).and_then(|dir| dir.open(".")).and_then(|dir| dir.sync_all());
        }
    }

    /// The folders that new files need, outermost first.
    pub(super) fn missing_folders(&self, steps: &[Step]) -> Vec<RelPath> {
        let mut missing = BTreeSet::new();
        for step in steps.iter().filter(|step| step.before.is_absent()) {
            let folders = std::iter::successors(step.path.parent(), RelPath::parent);
            missing.extend(folders.take_while(|folder| matches!(present(self.describe(folder)), Ok(None))));
        }
        missing.into_iter().collect()
    }

    /// Removes those of `folders`, which come outermost first, that hold nothing.
    pub(super) fn remove_empty(&self, folders: &[RelPath]) {
        for folder in folders.iter().rev() {
            let _ = self.holder(folder).and_then(|(dir, name)| dir.remove_dir(name));
        }
    }
}

fn permission_is_fine<T: Default>(error: io::Error) -> io::Result<T> {
    if error.kind() == io::ErrorKind::PermissionDenied { Ok(T::default()) } else { Err(error) }
}

fn create(dir: &Dir, name: &str, mode: u32) -> io::Result<File> {
    Ok(dir.open_with(name, cautious().write(true).create_new(true).mode(mode))?.into_std())
}

fn stage_new(dir: &Dir, staged: &str, new: &FileNode) -> io::Result<()> {
    let mode = with_execution(new.rights.map_or(0o666, |rights| rights.mode), new.executable);
    let mut file = create(dir, staged, mode)?;
    if let Some(rights) = new.rights {
        // A moved or restored file has its own permissions, whatever the umask, and its owner if we may say.
        let _ = std::os::unix::fs::fchown(&file, Some(rights.user), Some(rights.group));
        file.set_permissions(Permissions::from_mode(mode))?;
    }
    file.write_all(&new.bytes)?;
    file.sync_all()
}

/// Returns false if no new file can stand in for the old one.
fn stage_replacement(dir: &Dir, name: &str, staged: &str, new: &FileNode) -> io::Result<bool> {
    // A rename needs no permission on the file, and would get around a read-only one.
    rustix::fs::accessat(dir, name, rustix::fs::Access::WRITE_OK, rustix::fs::AtFlags::empty())?;
    let old_file = crate::open::open_to_read(dir, name)?;
    let old = old_file.metadata()?;
    if old.nlink() > 1 {
        return Ok(false);
    }
    let Some(mut file) = create(dir, staged, 0o600).map(Some).or_else(permission_is_fine)? else { return Ok(false) };
    let made = file.metadata()?;
    // A file that is mounted on its own, as in a container, cannot be renamed over.
    let same_device = made.dev() == old.dev();
    let same_owner = (made.uid(), made.gid()) == (old.uid(), old.gid())
        || std::os::unix::fs::fchown(&file, Some(old.uid()), Some(old.gid())).is_ok();
    if !same_device || !same_owner || copy_attributes(&old_file, &file).is_err() {
        return Ok(false);
    }
    file.write_all(&new.bytes)?;
    // New content does not inherit the right to run as the owner or the group.
    file.set_permissions(Permissions::from_mode(with_execution(old.mode() & 0o1777, new.executable)))?;
    file.sync_all().map(|()| true)
}

/// Copies extended attributes, which include access control lists and security labels.
fn copy_attributes(from: &File, to: &File) -> io::Result<()> {
    const LARGEST: usize = 64 << 10;
    if !rustix::fs::flistxattr_query(from).is_ok_and(|size| size > 0) {
        return Ok(());
    }
    let (mut names, mut value) = (vec![0u8; LARGEST], vec![0u8; LARGEST]);
    let length = rustix::fs::flistxattr(from, &mut names[..])?;
    for name in names[..length].split(|&byte| byte == 0).filter(|name| !name.is_empty()) {
        let size = rustix::fs::fgetxattr(from, name, &mut value[..])?;
        rustix::fs::fsetxattr(to, name, &value[..size], XattrFlags::empty())?;
    }
    Ok(())
}

fn overwrite(dir: &Dir, name: &str, step: &Step) -> io::Result<()> {
    let file = dir.open_with(name, cautious().write(true))?.into_std();
    let put = |node: &Node| {
        file.write_all_at(node.bytes(), 0)?;
        file.set_len(node.bytes().len() as u64)?;
        let mode = file.metadata()?.mode() & 0o7777;
        let wanted = with_execution(mode & 0o1777, node.is_executable());
        if wanted != mode {
            file.set_permissions(Permissions::from_mode(wanted))?;
        }
        file.sync_all()
    };
    // Half-written, the file would match neither state, and a rollback would leave it so.
    put(&step.after).inspect_err(|_| drop(put(&step.before)))
}

/// Lets those who may read the file run it, or nobody. A mode that already agrees is left alone.
fn with_execution(mode: u32, executable: bool) -> u32 {
    match (mode & 0o100 != 0, executable) {
        (false, true) => mode | 0o100 | (mode & 0o044) >> 2,
        (true, false) => mode & !0o111,
        _ => mode,
    }
}
