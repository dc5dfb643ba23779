//! The repository that a call works in.

use std::cell::RefCell;

use toolcrib_sdk::{Error, ErrorKind, Output, Result, process, workspace};

use crate::run::{Git, joined};
use crate::{inert, input};

/// A folder in a repository's working tree, usually its top.
pub(crate) struct Repo {
    /// As the workspace names it.
    folder: String,
    absolute: String,
    /// The way from the top of the working tree to the folder: empty, or ending in `/`.
    prefix: String,
    only_reads: bool,
    options: Vec<String>,
    notes: RefCell<Vec<String>>,
}

impl Repo {
    /// For the safe tools.
    pub(crate) fn to_read(folder: &str) -> Result<Self> {
        let mut repo = Self::open(folder, true, &inert::OPTIONS)?;
        let options = inert::without_filters(&repo)?;
        repo.options.extend(options);
        Ok(repo)
    }

    /// For the others, in which hooks and filters run as they would for the user.
    pub(crate) fn to_change(folder: &str) -> Result<Self> {
        Self::open(folder, false, &[])
    }

    fn open(folder: &str, only_reads: bool, options: &[&str]) -> Result<Self> {
        let found = workspace::stat(folder)?;
        if found.kind != workspace::Kind::Folder {
            return Err(Error::invalid(format!("`repo` must be a folder, and `{}` is not.", found.path)));
        }
        let absolute = match found.path.as_str() {
            "." => process::root()?,
            path if path.starts_with('/') => path.to_owned(),
            path => format!("{}/{path}", process::root()?),
        };
        let options = options.iter().map(ToString::to_string).collect();
        let (prefix, notes) = Default::default();
        let mut repo = Self { folder: found.path, absolute, prefix, only_reads, options, notes };
        let place = repo.git("rev-parse").args(["--is-inside-work-tree", "--show-prefix"]).text();
        let problem = match place.as_deref().map(|place| place.strip_prefix("true\n")) {
            Ok(Some(prefix)) => {
                repo.prefix = prefix.trim_end_matches('\n').to_owned();
                return Ok(repo);
            }
            Err(error) if !error.message.contains("not a git repository") => return Err(repo.noted(error.clone())),
            _ => format!("`{}` is not in a git working tree.", repo.folder),
        };
        // The sandbox shows nothing above the root, so a repository there cannot be told from none.
        Err(repo.noted(Error::not_found(format!(
            "{problem} Name one with `repo`. One above the workspace is out of reach until the user makes it the root. \
             If there is none, run `git init` with exec.run."
        ))))
    }

    pub(crate) fn git(&self, subcommand: &str) -> Git<'_> {
        Git::new(self, subcommand)
    }

    pub(crate) fn folder(&self) -> &str {
        &self.folder
    }

    pub(crate) fn prefix(&self) -> &str {
        &self.prefix
    }

    pub(crate) fn only_reads(&self) -> bool {
        self.only_reads
    }

    pub(crate) fn options(&self) -> &[String] {
        &self.options
    }

    /// The workspace's name for a path that git gave from the top of the working tree.
    pub(crate) fn in_workspace(&self, from_top: &str) -> String {
        let folder = format!("{}/", self.folder);
        match from_top.strip_prefix(&self.prefix) {
            Some(inside) => format!("{folder}{inside}"),
            None => format!("{}{from_top}", folder.strip_suffix(&self.prefix).unwrap_or_default()),
        }
    }

    /// A path that the model gave, relative to the folder. A hidden one is refused.
    pub(crate) fn path(&self, given: &str) -> Result<String> {
        let path = input::path(&self.absolute, given)?;
        let name = format!("{}/{path}", self.folder);
        if workspace::hidden(std::slice::from_ref(&name))?.contains(&true) {
            // The host's own refusal names the pattern, and reaches the audit log.
            workspace::stat(&name)?;
            return Err(Error::invalid(format!("`{path}` is hidden.")));
        }
        Ok(path)
    }

    /// Pathspecs for the model's paths, or for the whole folder if it gave none.
    pub(crate) fn pathspecs(&self, given: Option<&[String]>) -> Result<Vec<String>> {
        match given {
            None | Some([]) => Ok(vec![".".to_owned()]),
            Some(paths) => paths.iter().map(|path| Ok(input::pathspec(&self.path(path)?))).collect(),
        }
    }

    /// Notes those of the model's paths that are not there. Git says nothing of them, as if they had not changed.
    pub(crate) fn note_missing(&self, given: Option<&[String]>) {
        for path in given.unwrap_or_default().iter().filter_map(|path| self.path(path).ok()) {
            let found = workspace::stat(&format!("{}/{path}", self.folder));
            if found.is_err_and(|error| error.kind == ErrorKind::NotFound) {
                self.note(format!("[There is no `{path}`. Paths are files or folders, not globs.]"));
            }
        }
    }

    /// The id of a commit. Blobs and trees are not taken: their ids say nothing of their names.
    pub(crate) fn commit(&self, parameter: &str, revision: &str) -> Result<String> {
        let peeled = format!("{}^{{commit}}", input::word(parameter, revision)?);
        let id = self.git("rev-parse").args(["--verify", "--quiet", &peeled]).answer()?;
        id.filter(|id| id.bytes().all(|byte| byte.is_ascii_hexdigit())).ok_or_else(|| {
            Error::not_found(match revision {
                "HEAD" => "This branch has no commits yet.".to_owned(),
                _ => format!(
                    "`{revision}` is not a commit here. git.log and git.branches list some; git.show takes a file as \
                     REV:path, never by its id."
                ),
            })
        })
    }

    /// A commit, `A..B` or `A...B`, by ids.
    pub(crate) fn range(&self, revision: &str) -> Result<String> {
        let end = |name: &str| self.commit("revision", if name.is_empty() { "HEAD" } else { name });
        for dots in ["...", ".."] {
            if let Some((from, to)) = revision.split_once(dots) {
                return Ok(format!("{}{dots}{}", end(from)?, end(to)?));
            }
        }
        self.commit("revision", revision)
    }

    pub(crate) fn has_ref(&self, full_name: &str) -> Result<bool> {
        Ok(self.git("show-ref").args(["--verify", "--quiet", full_name]).answer()?.is_some())
    }

    /// None when HEAD is detached.
    pub(crate) fn branch(&self) -> Result<Option<String>> {
        let name = self.git("symbolic-ref").args(["--quiet", "HEAD"]).answer()?;
        Ok(name.and_then(|name| Some(name.strip_prefix("refs/heads/")?.to_owned())))
    }

    /// Adds a line to the end of the result, once.
    pub(crate) fn note(&self, note: String) {
        let mut notes = self.notes.borrow_mut();
        if !notes.contains(&note) {
            notes.push(note);
        }
    }

    /// A tool's outcome, with the notes.
    pub(crate) fn report(&self, outcome: Result<String>) -> Result<Output> {
        outcome.map(|text| self.with_notes(&text).into()).map_err(|error| self.noted(error))
    }

    fn noted(&self, error: Error) -> Error {
        Error { message: self.with_notes(&error.message), ..error }
    }

    fn with_notes(&self, text: &str) -> String {
        joined([text].into_iter().chain(self.notes.borrow().iter().map(String::as_str)))
    }
}
