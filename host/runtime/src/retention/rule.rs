//! A bound by age, number and size, and what it is applied to.

use std::cmp::Reverse;
use std::fs::{self, FileType};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

pub(crate) const DAY: Duration = Duration::from_secs(24 * 3600);
pub(crate) const MONTH: Duration = DAY.saturating_mul(30);

/// A thing goes when it has been unused for `age`, or when those that were used later reach either other bound.
#[derive(Clone, Copy)]
pub(crate) struct Retention {
    pub(crate) age: Duration,
    pub(crate) count: usize,
    pub(crate) bytes: u64,
}

impl Retention {
    pub(crate) const fn for_a(age: Duration) -> Self {
        Self { age, count: usize::MAX, bytes: u64::MAX }
    }

    /// Those that go, of things by the time of their last use and their size. The latest is never too large.
    pub(crate) fn stale<T>(self, mut things: Vec<(SystemTime, u64, T)>, now: SystemTime) -> Vec<T> {
        things.sort_by_key(|(time, ..)| Reverse(*time));
        let mut total = 0_u64;
        let judge = |(later, (time, size, thing)): (usize, (SystemTime, u64, T))| {
            total = total.saturating_add(size);
            let is_old = now.duration_since(time).is_ok_and(|age| age > self.age);
            (is_old || later >= self.count || (later > 0 && total > self.bytes)).then_some(thing)
        };
        things.into_iter().enumerate().filter_map(judge).collect()
    }

    /// Deletes the stale ones of these files, unless they are locked.
    pub(crate) fn thin(self, files: impl IntoIterator<Item = PathBuf>) {
        let measure = |file: PathBuf| {
            let found = file.symlink_metadata().ok()?;
            Some((found.modified().ok()?, found.len(), file))
        };
        for file in self.stale(files.into_iter().filter_map(measure).collect(), SystemTime::now()) {
            // One that stays is tried again next time.
            let _ = super::try_lock(&file).map(|_lock| fs::remove_file(&file));
        }
    }
}

/// The time since it changed. None if it is not there, or if the clock has been put back.
pub(super) fn age(path: &Path) -> Option<Duration> {
    path.symlink_metadata().ok()?.modified().ok()?.elapsed().ok()
}

pub(crate) fn files_in(folder: &Path) -> Vec<PathBuf> {
    entries(folder, FileType::is_file)
}

pub(super) fn folders_in(folder: &Path) -> Vec<PathBuf> {
    entries(folder, FileType::is_dir)
}

/// A symlink is neither kind, and has no entries.
fn entries(folder: &Path, is_wanted: fn(&FileType) -> bool) -> Vec<PathBuf> {
    let all = (!folder.is_symlink()).then(|| folder.read_dir().ok()).flatten().into_iter().flatten().flatten();
    all.filter(|entry| entry.file_type().is_ok_and(|kind| is_wanted(&kind))).map(|entry| entry.path()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn things_go_by_age_number_and_size() {
        let (rule, now) = (Retention { age: Duration::from_secs(1000), count: 100, bytes: 50 }, SystemTime::now());
        let gone = |things: &[(u64, u64)]| {
            rule.stale(things.iter().map(|&(age, size)| (now - Duration::from_secs(age), size, age)).collect(), now)
        };
        assert_eq!(gone(&[(1001, 0), (999, 0)]), [1001]);
        assert_eq!(gone(&Vec::from_iter((0..102).rev().map(|age| (age, 0)))), [100, 101]);
        assert_eq!(gone(&[(3, 1), (1, 49), (2, 1)]), [3]);
        assert_eq!(gone(&[(1, 100), (2, 0)]), [2]);
    }
}
