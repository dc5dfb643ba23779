//! The files as a patch's steps so far would leave them.

use std::collections::{BTreeMap, BTreeSet};

use toolcrib_sdk::workspace::{self, Changeset, Expect, Kind};
use toolcrib_sdk::{Error, ErrorKind, Result};

use super::commit::{read_if_present, refuse_output, require_read, require_text};
use super::missing;
use crate::patch::{Action, Content, Step};
use crate::syntax::Note;
use crate::text::codec::Codec;
use crate::text::document::Document;
use crate::text::lines::is_blank;
use crate::words::about;
use crate::{names, syntax};

/// Changes that keep a file's bytes go straight into the changeset. New bytes wait until the end, so
/// that a file is written once however many steps edit it.
pub(super) struct Stage {
    changes: Changeset,
    files: Vec<File>,
    /// Where each path is among them.
    positions: BTreeMap<String, usize>,
    /// What was done, a line for each file.
    done: Vec<String>,
    notes: Vec<Note>,
    /// What the notes say, so that nothing is said twice.
    said: BTreeSet<String>,
}

struct File {
    path: String,
    state: State,
    /// What the commit must find, until a change to this path has said so.
    expect: Expect,
    executable: Option<bool>,
    is_reported: bool,
}

enum State {
    Gone,
    /// Its bytes are still those at this path on disk.
    Stored(String),
    /// `original` is kept to tell whether the patch broke the file's syntax.
    Edited {
        bytes: Vec<u8>,
        original: Vec<u8>,
        codec: Codec,
    },
}

impl Stage {
    pub(super) fn new() -> Self {
        let (files, positions, done, notes, said) = Default::default();
        Self { changes: Changeset::new(), files, positions, done, notes, said }
    }

    pub(super) fn take(&mut self, step: &Step) -> Result<()> {
        let mut path = self.choose(&step.names)?;
        let is_new = step.action == Action::Create
            || (step.action == Action::Update && step.content.only_adds() && !self.exists(&path)?);
        let has_content = !matches!(step.content, Content::Same);
        let done = match &step.action {
            _ if is_new => {
                self.create(&path, Vec::new(), Codec::PLAIN)?;
                format!("created {path}")
            }
            Action::Delete => return self.delete(&path, &step.content),
            Action::Rename(target) if names::tidy(target) != path => {
                let source = std::mem::replace(&mut path, names::tidy(target));
                self.rename(&source, &path)?;
                format!("renamed {source} to {path}")
            }
            Action::Copy(target) => {
                // In a git diff, a copy is of the file as it was before the whole diff.
                let file = workspace::read(&path).map_err(|error| missing::explain(&path, error))?;
                let codec = if has_content { require_text(&path, &file.bytes)? } else { Codec::PLAIN };
                let source = std::mem::replace(&mut path, names::tidy(target));
                self.create(&path, file.bytes, codec)?;
                format!("copied {source} to {path}")
            }
            _ => {
                let index = if has_content { self.load(&path, true)? } else { self.existing(&path)? };
                path.clone_from(&self.files[index].path);
                format!("modified {path}")
            }
        };
        if has_content {
            self.edit(&path, &step.content, true)?;
        }
        let index = self.existing(&path)?;
        let file = &mut self.files[index];
        file.executable = step.executable.or(file.executable);
        if !std::mem::replace(&mut file.is_reported, true) {
            self.done.push(done);
        }
        Ok(())
    }

    /// The changeset, what it does, and notes for the caller.
    pub(super) fn finish(mut self) -> (Changeset, (Vec<String>, Vec<Note>)) {
        for file in self.files {
            if let State::Edited { bytes, original, .. } = &file.state {
                self.notes.extend(syntax::note(&file.path, original, bytes));
                self.changes.write(&file.path, bytes, &file.expect);
            }
            if let Some(executable) = file.executable {
                self.changes.set_executable(&file.path, executable);
            }
        }
        self.changes.counts_as_read();
        (self.changes, (self.done, self.notes))
    }

    fn choose(&self, candidates: &[String]) -> Result<String> {
        let mut paths = candidates.iter().map(|name| names::tidy(name));
        let first = paths.next().unwrap_or_default();
        refuse_output(&first)?;
        if candidates.len() == 1 || self.exists(&first).unwrap_or(false) {
            return Ok(first);
        }
        Ok(paths.find(|path| self.exists(path).unwrap_or(false)).unwrap_or(first))
    }

    fn position(&self, path: &str) -> Option<usize> {
        self.positions.get(path).copied()
    }

    fn exists(&self, path: &str) -> Result<bool> {
        if let Some(index) = self.position(path) {
            return Ok(!matches!(self.files[index].state, State::Gone));
        }
        match workspace::stat(path) {
            Err(error) if error.kind == ErrorKind::NotFound => Ok(false),
            found => found.map(|_| true),
        }
    }

    fn put(&mut self, path: &str, state: State, expect: Expect) -> usize {
        let file = File { path: path.to_owned(), state, expect, executable: None, is_reported: false };
        match self.position(path) {
            Some(index) => {
                self.files[index] = file;
                index
            }
            None => {
                self.positions.insert(path.to_owned(), self.files.len());
                self.files.push(file);
                self.files.len() - 1
            }
        }
    }

    /// A file that must be there, without reading it.
    fn existing(&mut self, path: &str) -> Result<usize> {
        match self.position(path) {
            Some(index) if matches!(self.files[index].state, State::Gone) => {
                Err(Error::not_found(format!("{path} is deleted or renamed earlier in the patch.")))
            }
            Some(index) => Ok(index),
            None => {
                let found = workspace::stat(path).map_err(|error| missing::explain(path, error))?;
                if found.kind == Kind::Folder {
                    return Err(Error::invalid(format!("{path} is a folder. Name each of its files.")));
                }
                Ok(self.put(path, State::Stored(path.to_owned()), Expect::Anything))
            }
        }
    }

    /// A file that must be there, with its text at hand.
    fn load(&mut self, path: &str, needs_read: bool) -> Result<usize> {
        let is_known = self.position(path).is_some();
        let index = self.existing(path)?;
        let State::Stored(source) = &self.files[index].state else { return Ok(index) };
        let gone = || Error::conflict(format!("{path} was removed just now."));
        let file = read_if_present(source)?.ok_or_else(gone)?;
        // Two names for one file, as through a symlink, must share their edits.
        if !is_known && let Some(other) = self.position(&file.path).filter(|&other| other != index) {
            self.files.pop();
            self.positions.remove(path);
            return self.load(&self.files[other].path.clone(), needs_read);
        }
        if needs_read {
            require_read(&file.path)?;
        }
        let codec = require_text(&file.path, &file.bytes)?;
        let staged = &mut self.files[index];
        let original = if syntax::applies(path) { file.bytes.clone() } else { Vec::new() };
        staged.state = State::Edited { bytes: file.bytes, original, codec };
        staged.expect = Expect::Version(file.version);
        if !is_known {
            self.positions.remove(path);
            self.positions.insert(file.path.clone(), index);
            staged.path = file.path;
        }
        Ok(index)
    }

    fn edit(&mut self, path: &str, content: &Content, needs_read: bool) -> Result<usize> {
        let index = self.load(path, needs_read)?;
        if let State::Edited { bytes, codec, .. } = &mut self.files[index].state {
            let (edited, note) = content.apply(bytes, *codec).map_err(|error| about(path, error))?;
            *bytes = edited;
            let note = note.map(|note| format!("{path}: {note}"));
            self.notes.extend(note.filter(|note| self.said.insert(note.clone())).map(Note::Said));
        }
        Ok(index)
    }

    fn require_absent(&self, path: &str) -> Result<()> {
        refuse_output(path)?;
        if self.exists(path)? {
            return Err(Error::conflict(format!("{path} already exists. Update it, or delete it first.")));
        }
        Ok(())
    }

    fn create(&mut self, path: &str, bytes: Vec<u8>, codec: Codec) -> Result<()> {
        self.require_absent(path)?;
        self.put(path, State::Edited { bytes, original: Vec::new(), codec }, Expect::Absent);
        Ok(())
    }

    /// Empties a path, and returns what was there. `path` is as given, so a symlink is itself meant.
    fn vacate(&mut self, index: usize, path: &str) -> File {
        let gone = File {
            path: path.to_owned(),
            state: State::Gone,
            expect: Expect::Absent,
            executable: None,
            is_reported: false,
        };
        let file = std::mem::replace(&mut self.files[index], gone);
        self.positions.remove(&file.path);
        self.positions.insert(path.to_owned(), index);
        file
    }

    fn delete(&mut self, path: &str, content: &Content) -> Result<()> {
        // The lines that a diff removes stand in for a read: they must be the whole file.
        let index =
            if matches!(content, Content::Same) { self.existing(path)? } else { self.edit(path, content, false)? };
        let file = self.vacate(index, path);
        if let (State::Edited { bytes, codec, .. }, Content::Hunks(_)) = (&file.state, content)
            && !is_blank(&Document::new(bytes, *codec).text)
        {
            return Err(Error::conflict(format!("{path} has lines that the patch does not remove. Read it again.")));
        }
        if !matches!(file.expect, Expect::Absent) {
            self.changes.remove(path, &file.expect);
        }
        self.done.push(format!("deleted {path}"));
        Ok(())
    }

    fn rename(&mut self, source: &str, target: &str) -> Result<()> {
        self.require_absent(target)?;
        let index = self.existing(source)?;
        let File { state, mut expect, executable, .. } = self.vacate(index, source);
        if !matches!(expect, Expect::Absent) {
            self.changes.rename(source, target, &std::mem::replace(&mut expect, Expect::Anything));
        }
        let index = self.put(target, state, expect);
        self.files[index].executable = executable;
        Ok(())
    }
}
