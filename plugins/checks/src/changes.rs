//! What git says has changed.

use toolcrib_sdk::{Error, ErrorKind, Result, workspace};

use crate::child::{Deadline, Run};
use crate::files;

const SECONDS: u64 = 120;
/// Where the default branch may be, the surest first.
const DEFAULT_BRANCHES: [&str; 6] = [
    "refs/remotes/origin/HEAD",
    "refs/remotes/origin/main",
    "refs/remotes/origin/master",
    "refs/heads/main",
    "refs/heads/master",
    "refs/heads/trunk",
];

/// The work that is not pushed yet: commits ahead of the upstream or default branch, edits, and new files.
pub struct Changes {
    /// The commit that they are measured from. A new repository has none.
    pub base: Option<String>,
    /// Whether that is only HEAD, for want of a branch to compare with, so that committed work is left out.
    pub misses_commits: bool,
    /// Deleted ones too.
    pub tracked: Vec<String>,
    /// Those that no diff shows.
    pub new: Vec<String>,
}

impl Changes {
    /// None outside a repository, or without git.
    pub fn find() -> Result<Option<Self>> {
        match git(&["rev-parse", "--git-dir"]) {
            Err(error) if error.kind == ErrorKind::NotFound || !files::exists(".git") => return Ok(None),
            other => other?,
        };
        let fork = fork();
        let is_forked = fork.is_some();
        let changes = Self::measured(fork.or_else(|| commit("HEAD")))?;
        Ok(Some(Self { misses_commits: !is_forked && changes.base.is_some(), ..changes }))
    }

    /// What differs from the commit. With none, or one that git no longer has, that is every file.
    pub fn since(base: Option<&str>) -> Result<Self> {
        Self::measured(base.and_then(commit))
    }

    fn measured(base: Option<String>) -> Result<Self> {
        let diff = ["diff", "--name-only", "-z", "--relative", "--no-renames", "--no-ext-diff"];
        let tracked = base.as_deref().map(|base| names(&[&diff[..], &[base, "--"]].concat())).transpose()?;
        let kinds = if base.is_some() { "-zo" } else { "-zoc" };
        let new = names(&["ls-files", kinds, "--exclude-standard"])?;
        Ok(Self { base, misses_commits: false, tracked: tracked.unwrap_or_default(), new })
    }

    pub fn all(&self) -> impl Iterator<Item = &String> {
        self.tracked.iter().chain(&self.new)
    }
}

/// Where HEAD leaves its upstream, or else the default branch. A branch is no measure of itself.
fn fork() -> Option<String> {
    let from = |branch: &str| git(&["merge-base", "HEAD", branch]).ok();
    let from_default = || {
        let listed = git(&[&["for-each-ref", "--format=%(refname)"][..], &DEFAULT_BRANCHES].concat()).ok()?;
        let mut branches = DEFAULT_BRANCHES.into_iter().filter(|branch| listed.lines().any(|line| line == *branch));
        let (branch, fork) = branches.find_map(|branch| Some((branch, from(branch)?)))?;
        let is_own = git(&["symbolic-ref", "--quiet", "HEAD"]).is_ok_and(|own| own.trim() == branch);
        (!is_own).then_some(fork)
    };
    from("@{upstream}").or_else(from_default).map(|fork| fork.trim().to_owned())
}

fn commit(name: &str) -> Option<String> {
    git(&["rev-parse", "--verify", &format!("{name}^{{commit}}")]).ok().map(|commit| commit.trim().to_owned())
}

fn names(arguments: &[&str]) -> Result<Vec<String>> {
    let listed = git(arguments)?;
    let names = listed.split_terminator('\0').filter(|path| !files::is_installed(path));
    let names: Vec<_> = names.map(|path| path.trim_end_matches('/').to_owned()).collect();
    let hidden = workspace::hidden(&names)?;
    Ok(names.into_iter().zip(hidden).filter_map(|(name, hidden)| (!hidden).then_some(name)).collect())
}

fn git(arguments: &[&str]) -> Result<String> {
    let run = Run::new("git", ".").args(["--no-optional-locks", "-c", "core.fsmonitor="]).args(arguments);
    let ran = run.read_only().finish(Deadline::after(SECONDS))?;
    if ran.code() == Some(0) && !ran.cut {
        return Ok(ran.stdout);
    }
    Err(Error::new(ran.kind(), format!("git cannot say what changed. {}", ran.failure().message)))
}
