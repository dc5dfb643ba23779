//! Keeps the hidden and protected paths and the samples covered for one child, and looks over what it made.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant, SystemTime};

use parking_lot::Mutex;
use toolcrib_confine::{Child, Cover, Shown};
use toolcrib_policy::{Error, Patterns, quote};
use toolcrib_workspace::{Survey, Suspect, Version, Workspace, fingerprint};

use crate::frame::Frame;

/// Each cover is a mount, which every command pays for.
const MOST_COVERS: usize = 5000;
const MOST_MADE: usize = 100;
const SWEEP_EVERY: Duration = Duration::from_secs(1);

type Settled = Mutex<BTreeSet<PathBuf>>;

/// What a session's children that can write have to know of one another.
#[derive(Default)]
pub(super) struct Writers {
    /// What each that is running has as settled.
    running: Mutex<Vec<Weak<Settled>>>,
    /// The harmless protected paths that they made, such as a scratch repository's config. While one stays
    /// as it was left, it is looked over after each command instead of covered, so that it can be removed.
    made: Mutex<BTreeMap<PathBuf, Version>>,
}

/// Which hidden files a child is shown all the same.
pub(super) struct Unmasked {
    /// Those that the user lets commands use.
    expose: Patterns,
    /// Those that git tracks.
    tracked: bool,
}

impl Unmasked {
    pub(super) fn of(frame: &Frame) -> Self {
        // What the user lets commands use is not thereby open to a stranger's pack.
        let expose = frame.is_all_built_in().then(|| frame.session().host().config().exec.expose.clone());
        Self { expose: expose.unwrap_or_default(), tracked: !frame.sandbox().hide_tracked }
    }

    fn survey(&self, workspace: &Workspace) -> Survey {
        let mut survey = workspace.survey(&self.expose);
        if !self.tracked {
            survey.hide_tracked();
        }
        survey
    }
}

pub(super) struct Covering {
    workspace: Arc<Workspace>,
    shown: Vec<Shown>,
    unmasked: Unmasked,
    hidden: BTreeMap<PathBuf, u64>,
    protected: BTreeMap<PathBuf, u64>,
    samples: BTreeMap<PathBuf, u64>,

    /// The protected paths that are not this child's work.
    settled: Arc<Settled>,
    known: HashSet<Version>,
    writers: Arc<Writers>,
    first_generation: u64,
    generation: u64,
    since: SystemTime,
    next_sweep: Instant,
}

impl Covering {
    /// Returns the survey that it starts from too.
    pub(super) fn new(
        workspace: Arc<Workspace>,
        shown: Vec<Shown>,
        unmasked: Unmasked,
        writers: Arc<Writers>,
    ) -> (Self, Survey) {
        let (since, generation) = (SystemTime::now(), workspace.survey_generation());
        let survey = unmasked.survey(&workspace);
        let (hidden, mut protected, next_sweep) =
            (survey.hidden.clone(), survey.protected.clone(), Instant::now() + SWEEP_EVERY);
        let writes = shown.iter().any(Shown::is_writable);
        let known = if writes { survey.known_contents() } else { HashSet::new() };
        let mut made = writers.made.lock();
        made.retain(|path, print| fingerprint(path) == Some(*print));
        protected.retain(|path, _| !made.contains_key(path));
        drop(made);
        // What another child can still change, it could pass to this one as an open file.
        let mut running = writers.running.lock();
        running.retain(|writer| writer.strong_count() > 0);
        let mut settled: BTreeSet<_> = protected.keys().cloned().collect();
        running.iter().filter_map(Weak::upgrade).for_each(|other| settled = &settled & &other.lock());
        let settled = Arc::new(Mutex::new(settled));
        running.extend(writes.then(|| Arc::downgrade(&settled)));
        drop(running);
        (
            Self {
                workspace,
                shown,
                unmasked,
                hidden,
                protected,
                samples: survey.samples.clone(),
                settled,
                known,
                writers,
                first_generation: generation,
                generation,
                since,
                next_sweep,
            },
            survey,
        )
    }

    /// `more` are hidden paths that no survey finds.
    pub(super) fn covers(&self, more: &[PathBuf]) -> Result<Vec<Cover>, Error> {
        let covers = self.covers_for(self.hidden.keys().chain(more), self.protected.keys(), self.samples.keys());
        if covers.len() > MOST_COVERS {
            return Err(Error::limit(format!(
                "The workspace has over {MOST_COVERS} hidden and protected paths, samples and folders above them, too many to cover. Narrow the patterns under [files]."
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
        let Survey { hidden, mut protected, samples, .. } = self.unmasked.survey(&self.workspace);
        // The child cannot replace a covered path, so one that is replaced is the user's work. A new
        // one may be the child's own `git init`, and is left to the sweep.
        protected.retain(|path, _| self.protected.contains_key(path) || self.workspace.was_approved(path));
        let fresh = |now: &'_ BTreeMap<PathBuf, u64>, before: &BTreeMap<PathBuf, u64>| {
            Vec::from_iter(
                now.iter().filter(|(path, inode)| before.get(*path) != Some(inode)).map(|(path, _)| path.clone()),
            )
        };
        let fresh = [fresh(&hidden, &self.hidden), fresh(&protected, &self.protected), fresh(&samples, &self.samples)];
        for cover in self.covers_for(fresh[0].iter(), fresh[1].iter(), fresh[2].iter()) {
            // If this fails, the child has been ended.
            let _ = child.cover(&cover);
        }
        let mut settled = self.settled.lock();
        settled.retain(|path| protected.contains_key(path));
        settled.extend(protected.keys().filter(|path| !self.protected.contains_key(*path)).cloned());
        drop(settled);
        (self.hidden, self.protected, self.samples) = (hidden, protected, samples);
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
        let covered = self.settled.lock().clone();
        let notes = self.workspace.set_aside_new(Suspect {
            covered: &covered,
            known: &self.known,
            could_write: &could_write,
            since: self.since,
            ended,
        });
        if ended && self.workspace.survey_generation() != self.first_generation {
            // The host itself obeys the config of the root's repository, so that is always covered.
            let own = self.workspace.root().join(".git");
            let is_made = |path: &PathBuf| {
                !covered.contains(path)
                    && could_write(path)
                    && path.parent() != Some(&own)
                    && *path != own
                    && !self.workspace.was_approved(path)
            };
            let made = self.unmasked.survey(&self.workspace).protected.into_keys().filter(is_made).take(MOST_MADE);
            self.writers.made.lock().extend(made.filter_map(|path| Some((path.clone(), fingerprint(&path)?))));
        }
        notes
    }

    /// What to say if the child's shell could not execute something.
    pub(super) fn samples_note(&self) -> Option<String> {
        let first = self.samples.keys().find(|path| self.holder(path).is_some())?;
        let first = quote(&first.strip_prefix(self.workspace.root()).unwrap_or(first).to_string_lossy());
        Some(format!(
            "This may be the sandbox, not a bug in the code: samples, such as {first}, cannot be executed. The user can change `samples` under [files]."
        ))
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
        samples: impl Iterator<Item = &'a PathBuf>,
    ) -> BTreeSet<Cover> {
        let mut covers = BTreeSet::new();
        let hidden = hidden.map(|path| (path, Cover::Hide as fn(PathBuf) -> Cover));
        let protected = protected.map(|path| (path, Cover::Protect as _));
        for (path, cover) in hidden.chain(protected).chain(samples.map(|path| (path, Cover::NoExec as _))) {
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
