//! Disarms the protected files that a child made, which no mount could have stopped.
//!
//! A file is renamed where it is, so nothing is lost and the user can rename it back.

use std::collections::{BTreeSet, HashSet};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use cap_fs_ext::DirExt;
use cap_std::fs::Dir;
use toolcrib_policy::{Patterns, quote};

use super::harmless::harmless_part;
use super::{Role, Survey, fingerprint, repository};
use crate::open::{cautious, read_ambient_text};
use crate::resolve::trace_links;
use crate::{Version, Workspace, random_id};

const MARK: &str = ".set-aside-";

type RunsSomething = fn(&str) -> bool;

/// What git keeps of a rebase or a cherry-pick under way. These have to stay writable, and the user's
/// `--continue` would run a command or a merge strategy that is named in them.
const RESUMED: [(&str, RunsSomething); 3] = [
    ("rebase-merge/git-rebase-todo", |line| matches!(line.split_whitespace().next(), Some("exec" | "x"))),
    ("rebase-merge/strategy", |line| !is_built_in_strategy(line)),
    ("sequencer/opts", |line| {
        let line = line.to_ascii_lowercase().replace("strategy-option", "");
        line.contains("strategy") && !line.trim().strip_prefix("strategy = ").is_some_and(is_built_in_strategy)
    }),
];

fn is_built_in_strategy(name: &str) -> bool {
    ["octopus", "ort", "ours", "recursive", "resolve", "subtree"].contains(&name)
}

/// What one child could do.
#[derive(Clone, Copy)]
pub struct Suspect<'a> {
    /// The protected paths that it could not change.
    pub covered: &'a BTreeSet<PathBuf>,
    /// What [`Survey::known_contents`] gave when it started.
    pub known: &'a HashSet<Version>,
    /// Whether it could write a path.
    pub could_write: &'a dyn Fn(&Path) -> bool,
    /// When it started.
    pub since: SystemTime,
    /// Whether it has ended.
    pub ended: bool,
}

impl Workspace {
    /// Sets aside each new protected file that could run something, and says what it did.
    pub fn set_aside_new(&self, suspect: Suspect<'_>) -> Vec<String> {
        let mut notes = Vec::new();
        let mut survey = self.survey(&Patterns::default());
        // Git can pass through a folder that cannot be listed, to a repository planted inside.
        for _ in 0..64 {
            let new = survey
                .unreadable
                .iter()
                .filter(|path| (suspect.could_write)(path) && suspect.ended && changed_since(path, suspect.since));
            let (shut, too_deep): (Vec<_>, Vec<_>) = new.partition(|path| path.join(".").read_dir().is_err());
            too_deep.into_iter().for_each(|path| notes.push(self.report(path, rename_aside(path))));
            if shut.into_iter().filter(|path| open_up(path).is_ok()).count() == 0 {
                break;
            }
            survey = self.survey(&Patterns::default());
        }

        // Targets come second: most are targets no longer, once what pointed to them is gone.
        for targets in [false, true] {
            let before = notes.len();
            for (path, &role) in survey.roles.iter().filter(|(_, role)| targets == (**role == Role::Target)) {
                // What lay in a folder that has just been set aside is gone with it.
                if !(suspect.could_write)(path) || path.symlink_metadata().is_err() {
                    continue;
                }
                let is_new = !path.ancestors().any(|outer| suspect.covered.contains(outer));
                let is_copy = || {
                    matches!(role, Role::Named | Role::Target)
                        && fingerprint(path).is_some_and(|print| suspect.known.contains(&print))
                };
                if role == Role::GitLink {
                    if !self.leads_to_known_repository(path, &survey, suspect, is_new) {
                        notes.push(self.report(path, rename_aside(path)));
                    }
                } else if is_new && !self.was_approved(path) && !is_copy() {
                    notes.extend(self.disarm(path, role, suspect.since));
                }
            }
            if notes.len() > before && !targets {
                survey = self.survey(&Patterns::default());
            }
        }

        for repository in survey.repositories.iter().filter(|_| suspect.ended) {
            for (path, runs) in RESUMED.map(|(name, runs)| (repository.join(name), runs)) {
                let changed = (suspect.could_write)(&path) && changed_since(&path, suspect.since);
                if changed && read_ambient_text(&path).is_none_or(|text| text.lines().any(runs)) {
                    notes.push(self.report(&path, rename_aside(&path)));
                }
            }
        }
        notes
    }

    /// Whether a person approved this file as it is, or each file of this folder.
    pub fn was_approved(&self, path: &Path) -> bool {
        if self.surveyor.approved.lock().is_empty() || path.is_symlink() {
            return false;
        }
        match path.read_dir() {
            Ok(entries) => {
                path.read_dir().is_ok_and(|mut entries| entries.next().is_some())
                    && entries.flatten().all(|entry| {
                        crate::commit::is_staged(&entry.file_name().to_string_lossy())
                            || self.was_approved(&entry.path())
                    })
            }
            Err(_) => read_ambient_text(path).is_some_and(|text| {
                self.surveyor.approved.lock().contains(&(path.to_owned(), Version::of(text.as_bytes())))
            }),
        }
    }

    /// A child can also write where no survey looks, as in its caches. So a link must lead to a repository
    /// that is looked over for itself; or be the user's own, with no symlink of a child's on its way.
    fn leads_to_known_repository(&self, link: &Path, survey: &Survey, suspect: Suspect<'_>, is_new: bool) -> bool {
        let way = repository::link_target(link).map(|target| trace_links(&target)).unwrap_or_default();
        let Some((real, links)) = way.split_last() else { return !is_new };
        // Git writes the link first, and the repository a moment later.
        let under_way = !suspect.ended && links.is_empty() && (suspect.could_write)(real);
        let is_plain = link.is_symlink() || link.metadata().is_ok_and(|found| found.nlink() == 1);
        let is_known = survey.repositories.contains(real) && links.iter().all(|link| !link.starts_with("/proc"));
        ((is_known || under_way) && (is_plain || !is_new))
            || (!is_new && !links.iter().any(|link| (suspect.could_write)(link)))
    }

    fn disarm(&self, path: &Path, role: Role, since: SystemTime) -> Vec<String> {
        let folder = path.parent().unwrap_or(path);
        let text = read_ambient_text(path).filter(|_| !path.is_symlink());
        // Through another name, a later command could change it while it is covered.
        let has_one_name = path.symlink_metadata().is_ok_and(|found| found.nlink() == 1);
        let harmless = match (role, text) {
            (Role::GitCommon, text) => {
                has_one_name
                    && text.is_some_and(|text| text == "../..\n")
                    && repository::common_of_worktree(folder).is_some()
            }
            (Role::GitConfig, Some(text)) => {
                let inside =
                    |worktree: &str| trace_links(&folder.join(worktree)).iter().all(|real| self.is_plain_place(real));
                let kept = harmless_part(&text, inside);
                if kept != text || !has_one_name {
                    let rewritten = rename_aside(path).and_then(|name| {
                        let (dir, own) = holder(path)?;
                        dir.open_with(own, cautious().write(true).create_new(true))?
                            .write_all(kept.as_bytes())
                            .map(|()| name)
                    });
                    return vec![self.report(path, rewritten) + " Its harmless settings were kept."];
                }
                true
            }
            (Role::GitHooks, _) if path.is_dir() && !path.is_symlink() => {
                // No hook's name has a dot, so samples and what is already set aside are passed over.
                let hooks = path
                    .read_dir()
                    .into_iter()
                    .flatten()
                    .flatten()
                    .filter(|entry| !entry.file_name().as_encoded_bytes().contains(&b'.'));
                return hooks.map(|hook| self.report(&hook.path(), rename_aside(&hook.path()))).collect();
            }
            // It was there all along, and the user has pointed something to it since.
            (Role::Target, _) => {
                let entries = path.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
                let way = path.ancestors().take_while(|folder| *folder != self.root).map(Path::to_owned);
                !way.chain(entries).any(|path| changed_since(&path, since))
            }
            _ => false,
        };
        if harmless { Vec::new() } else { vec![self.report(path, rename_aside(path))] }
    }

    /// Whether a checkout there would write only ordinary files of the workspace.
    fn is_plain_place(&self, real: &Path) -> bool {
        crate::workspace::under(&self.root, real)
            .is_some_and(|path| !path.is_root() && path.names().all(|name| !name.starts_with('.')))
    }

    fn report(&self, path: &Path, renamed: io::Result<String>) -> String {
        let shown = quote(&path.strip_prefix(&self.root).unwrap_or(path).to_string_lossy());
        let why = "It appeared while the command ran, and could make git, an editor or an agent run something outside the sandbox.";
        match renamed {
            Ok(name) => {
                format!("{shown} was set aside as {}. {why} The user can look at it and rename it back.", quote(&name))
            }
            Err(error) => format!("{shown} could NOT be set aside ({error}). {why} Tell the user to check it now."),
        }
    }
}

fn changed_since(path: &Path, since: SystemTime) -> bool {
    // A file's time comes from a coarser clock.
    let since = since.duration_since(SystemTime::UNIX_EPOCH).map_or(0, |time| time.as_millis().saturating_sub(20));
    let millis = |found: std::fs::Metadata| {
        u128::from(found.ctime().unsigned_abs()) * 1000 + u128::from(found.ctime_nsec().unsigned_abs() / 1_000_000)
    };
    path.symlink_metadata().is_ok_and(|found| millis(found) >= since)
}

/// Opens the folder of an absolute path without following a symlink, which a child could have put on the way.
fn holder(path: &Path) -> io::Result<(Dir, &std::ffi::OsStr)> {
    let (folder, name) = path.parent().zip(path.file_name()).ok_or(io::ErrorKind::InvalidInput)?;
    let top = Dir::open_ambient_dir("/", cap_std::ambient_authority())?;
    Ok((folder.iter().skip(1).try_fold(top, |dir, name| dir.open_dir_nofollow(name))?, name))
}

/// Gives the owner back the rights to a folder.
fn open_up(folder: &Path) -> io::Result<()> {
    let ((dir, name), found) = (holder(folder)?, folder.symlink_metadata()?);
    if !found.is_dir() || found.mode() & 0o700 == 0o700 {
        return Err(io::ErrorKind::Unsupported.into());
    }
    dir.set_permissions(name, cap_std::fs::Permissions::from_std(std::fs::Permissions::from_mode(found.mode() | 0o700)))
}

/// Returns the new name, which a child cannot know beforehand.
fn rename_aside(path: &Path) -> io::Result<String> {
    let (dir, name) = holder(path)?;
    let old = name.to_string_lossy();
    let aside = format!("{}{MARK}{}", &old[..old.floor_char_boundary(200)], &random_id()[..8]);
    dir.rename(name, &dir, &aside).or_else(|error| {
        open_up(path.parent().unwrap_or(path)).map_err(|_| error)?;
        dir.rename(name, &dir, &aside)
    })?;
    Ok(aside)
}
