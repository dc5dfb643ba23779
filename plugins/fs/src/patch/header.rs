//! What a diff's header says of a file: its names, its mode, and whether it is made, moved or removed.

use toolcrib_kit::paths::unquote;
use toolcrib_sdk::{Error, Result};

use super::hunk::Hunk;
use super::{Action, Content, Step};

const NO_FILE: &str = "/dev/null";

#[derive(Default)]
pub(super) struct Header {
    old: Option<String>,
    new: Option<String>,
    /// `diff -N` marks a missing file with the date 1970.
    new_is_undated: bool,
    /// The unprefixed name from `rename from` or `copy from`.
    source: Option<String>,
    action: Action,
    executable: Option<bool>,
    /// Why it cannot be applied.
    refusal: Option<&'static str>,
    /// Whether it has had its `---` and `+++` lines.
    pub(super) has_names: bool,
}

impl Header {
    /// From what follows `diff --git`.
    pub(super) fn git(names: &str) -> Self {
        // Names with spaces are not quoted. But unless later lines give them, they are the same.
        let splits =
            || names.match_indices(' ').take(64).map(|(at, _)| (unquote(&names[..at]), unquote(&names[at + 1..])));
        let found = splits().find(|(old, new)| same_file(old, new).is_some());
        let (old, new) = found.or_else(|| splits().find(|(_, new)| new.starts_with("b/"))).unzip();
        Self { old, new, ..Self::default() }
    }

    /// From what follows `---` and `+++`.
    pub(super) fn set_names(&mut self, old: &str, new: &str) {
        (self.old, self.new, self.has_names) = (Some(name(old)), Some(name(new)), true);
        self.new_is_undated = new.contains("\t1970-01-01 ") || new.contains("\t1969-12-31 ");
    }

    /// Takes note of a line between `diff --git` and the first hunk.
    pub(super) fn read(&mut self, line: &str) {
        let after = |prefix: &str| line.strip_prefix(prefix);
        if let Some(mode) = after("new file mode ") {
            self.action = Action::Create;
            self.executable = self.is_executable(mode).then_some(true);
        } else if let Some(mode) = after("new mode ") {
            self.executable = Some(self.is_executable(mode));
        } else if let Some(mode) = after("deleted file mode ") {
            self.action = Action::Delete;
            self.is_executable(mode);
        } else if let Some((_, mode)) = after("index ").and_then(|rest| rest.split_once(' ')) {
            self.is_executable(mode);
        } else if let Some(source) = after("rename from ").or_else(|| after("copy from ")) {
            self.source = Some(unquote(source));
        } else if let Some(target) = after("rename to ") {
            self.action = Action::Rename(unquote(target));
        } else if let Some(target) = after("copy to ") {
            self.action = Action::Copy(unquote(target));
        } else if is_binary_notice(line) && self.action != Action::Delete {
            self.refusal = Some("is a binary patch, which cannot be applied");
        }
    }

    fn is_executable(&mut self, mode: &str) -> bool {
        match mode.trim() {
            "120000" => self.refusal = Some("is a symlink, which a patch cannot change"),
            "160000" => self.refusal = Some("is a submodule, which a patch cannot change"),
            _ => {}
        }
        u32::from_str_radix(mode.trim(), 8).is_ok_and(|mode| mode & 0o100 != 0)
    }

    pub(super) fn into_step(self, mut hunks: Vec<Hunk>, leaves_nothing: bool) -> Result<Step> {
        let Self { old, new, source, mut action, executable, .. } = self;
        let (old, new) = (old.unwrap_or_default(), new.unwrap_or_default());
        let bare = |name: &str, prefix: &str| name.strip_prefix(prefix).unwrap_or(name).to_owned();
        if new == NO_FILE || (self.new_is_undated && leaves_nothing) {
            action = Action::Delete;
        } else if old == NO_FILE {
            action = Action::Create;
            hunks.iter_mut().for_each(Hunk::add_blank_lines);
        }
        let is_backup = [".orig", ".bak", ".old", "~"].iter().any(|end| old.ends_with(end));
        let mut names = match (source, same_file(&old, &new)) {
            (Some(source), _) => vec![source],
            _ if old == NO_FILE => vec![bare(&new, "b/")],
            _ if new == NO_FILE => vec![bare(&old, "a/"), old],
            (_, Some(_)) if old == new => vec![old.clone(), bare(&bare(&old, "a/"), "b/")],
            (_, Some(name)) if action == Action::Create => vec![name.to_owned()],
            (_, Some(name)) => vec![name.to_owned(), old.clone(), new.clone()],
            _ if is_backup => vec![bare(&new, "b/")],
            // Two names and no change would be a damaged header more often than a move.
            _ if action == Action::Update && !hunks.is_empty() && old.starts_with("a/") && new.starts_with("b/") => {
                action = Action::Rename(bare(&new, "b/"));
                vec![bare(&old, "a/")]
            }
            _ => vec![bare(&old, "a/"), bare(&new, "b/")],
        };
        names.retain(|name| !name.is_empty());
        names.dedup();
        let subject = names.first().map_or("The file", String::as_str);
        if let Some(why) = self.refusal {
            return Err(Error::invalid(format!("{subject} {why}. Leave it out, or run `git apply`.")));
        }
        if action == Action::Update && executable.is_none() && !hunks.iter().any(Hunk::changes_something) {
            return Err(Error::invalid(format!("{subject} has no hunks with a `+` or `-` line in the patch.")));
        }
        let content = if hunks.is_empty() { Content::Same } else { Content::Hunks(hunks) };
        Ok(Step { names, action, content, executable })
    }
}

pub(super) fn is_binary_notice(line: &str) -> bool {
    line == "GIT binary patch" || (line.starts_with("Binary files ") && line.ends_with(" differ"))
}

/// Whether what follows `---` and `+++` names one file, as a removed and an added line hardly would.
pub(super) fn are_names(old: &str, new: &str) -> bool {
    let (old, new) = (name(old), name(new));
    old == NO_FILE || new == NO_FILE || (old.starts_with("a/") && new.starts_with("b/"))
}

/// The name that two share, once prefixes such as `a/` and `b/` are dropped.
fn same_file<'a>(old: &'a str, new: &str) -> Option<&'a str> {
    if old == new {
        return Some(old);
    }
    let (old, new) = (old.split_once('/')?.1, new.split_once('/')?.1);
    (old == new).then_some(old)
}

/// A name without the date that may follow it.
fn name(field: &str) -> String {
    unquote(field.split('\t').next().unwrap_or(field).trim())
}
