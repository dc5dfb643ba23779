//! Keeps the hidden and protected paths covered for one child, and looks over what it made.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant, SystemTime};

use parking_lot::Mutex;
use toolcrib_confine::{Child, Cover, Shown};
use toolcrib_policy::{Error, Patterns};
use toolcrib_workspace::{Survey, Suspect, Workspace};

/// Each cover is a mount, which every command pays for.
const MOST_COVERS: usize = 5000;
const SWEEP_EVERY: Duration = Duration::from_secs(1);

type Settled = Mutex<BTreeSet<PathBuf>>;

/// What each running child that can write has as settled.
#[derive(Default)]
pub(super) struct Writers(Mutex<Vec<Weak<Settled>>>);

pub(super) struct Covering {
    workspace: Arc<Workspace>,
    shown: Vec<Shown>,
    expose: Patterns,
    hidden: BTreeMap<PathBuf, u64>,
    protected: BTreeMap<PathBuf, u64>,
    /// The protected paths that are not this child's work.
    settled: Arc<Settled>,
    generation: u64,
    since: SystemTime,
    next_sweep: Instant,
}

impl Covering {
    /// Returns the survey that it starts from too.
    pub(super) fn new(
        workspace: Arc<Workspace>,
        shown: Vec<Shown>,
        expose: Patterns,
        writers: &Writers,
    ) -> (Self, Survey) {
        let (since, generation) = (SystemTime::now(), workspace.survey_generation());
        let survey = workspace.survey(&expose);
        let (hidden, protected, next_sweep) =
            (survey.hidden.clone(), survey.protected.clone(), Instant::now() + SWEEP_EVERY);
        // What another child can still change, it could pass to this one as an open file.
        let mut writers = writers.0.lock();
        writers.retain(|writer| writer.strong_count() > 0);
        let mut settled: BTreeSet<_> = protected.keys().cloned().collect();
        writers.iter().filter_map(Weak::upgrade).for_each(|other| settled = &settled & &other.lock());
        let settled = Arc::new(Mutex::new(settled));
        writers.extend(shown.iter().any(Shown::is_writable).then(|| Arc::downgrade(&settled)));
        (Self { workspace, shown, expose, hidden, protected, settled, generation, since, next_sweep }, survey)
    }

    pub(super) fn covers(&self) -> Result<Vec<Cover>, Error> {
        let covers = self.covers_for(self.hidden.keys(), self.protected.keys());
        if covers.len() > MOST_COVERS {
            return Err(Error::limit(format!(
                "The workspace has over {MOST_COVERS} hidden and protected paths and folders above them, too many to cover. Narrow the patterns under [files]."
            )));
        }
        Ok(covers.into_iter().collect())
    }

    /// Covers what has appeared, or been replaced, since the child started. Returns notes.
    pub(super) fn keep_up(&mut self, child: &Child) -> Vec<String> {
        let generation = self.workspace.survey_generation();
        let sweep = Instant::now() >= self.next_sweep;
        if std::mem::replace(&mut self.generation, generation) == generation && !sweep {
            return Vec::new();
        }
        let Survey { hidden, mut protected, .. } = self.workspace.survey(&self.expose);
        // The child cannot replace a covered path, so one that is replaced is the user's work. A new
        // one may be the child's own `git init`, and is left to the sweep.
        protected.retain(|path, _| self.protected.contains_key(path) || self.workspace.was_approved(path));
        let fresh = |now: &'_ BTreeMap<PathBuf, u64>, before: &BTreeMap<PathBuf, u64>| {
            Vec::from_iter(
                now.iter().filter(|(path, inode)| before.get(*path) != Some(inode)).map(|(path, _)| path.clone()),
            )
        };
        for cover in self.covers_for(fresh(&hidden, &self.hidden).iter(), fresh(&protected, &self.protected).iter()) {
            // If this fails, the child has been ended.
            let _ = child.cover(&cover);
        }
        let mut settled = self.settled.lock();
        settled.retain(|path| protected.contains_key(path));
        settled.extend(protected.keys().filter(|path| !self.protected.contains_key(*path)).cloned());
        drop(settled);
        (self.hidden, self.protected) = (hidden, protected);
        if !sweep {
            return Vec::new();
        }
        self.next_sweep = Instant::now() + SWEEP_EVERY;
        self.sweep(false)
    }

    pub(super) fn sweep(&self, ended: bool) -> Vec<String> {
        if !self.shown.iter().any(Shown::is_writable) {
            return Vec::new();
        }
        let could_write = |path: &Path| self.holder(path).is_some_and(Shown::is_writable);
        self.workspace.set_aside_new(Suspect {
            covered: &self.settled.lock().clone(),
            could_write: &could_write,
            since: self.since,
            ended,
        })
    }

    /// The innermost shown folder that `path` lies in.
    fn holder(&self, path: &Path) -> Option<&Shown> {
        self.shown
            .iter()
            .filter(|shown| path.starts_with(shown.path()))
            .max_by_key(|shown| shown.path().as_os_str().len())
    }

    fn covers_for<'a>(
        &self,
        hidden: impl Iterator<Item = &'a PathBuf>,
        protected: impl Iterator<Item = &'a PathBuf>,
    ) -> BTreeSet<Cover> {
        let mut covers = BTreeSet::new();
        let hidden = hidden.map(|path| (path, Cover::Hide as fn(PathBuf) -> Cover));
        for (path, cover) in hidden.chain(protected.map(|path| (path, Cover::Protect as _))) {
            // A scope may itself lie in a protected folder.
            covers.extend(
                self.shown
                    .iter()
                    .filter(|shown| shown.path().starts_with(path))
                    .map(|shown| cover(shown.path().to_owned())),
            );
            let Some(holder) = self.holder(path) else { continue };
            let cover = cover(path.clone());
            if holder.is_writable() {
                // Otherwise `mv .git x` would take the covers along, and leave the name free.
                covers.extend(
                    path.ancestors()
                        .skip(1)
                        .take_while(|folder| folder.starts_with(holder.path()) && *folder != holder.path())
                        .map(|folder| Cover::Pin(folder.to_owned())),
                );
            } else if matches!(cover, Cover::Protect(_)) {
                continue;
            }
            covers.insert(cover);
        }
        covers
    }
}
