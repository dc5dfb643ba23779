//! Tests through the public API, on temporary workspaces.

#![allow(clippy::disallowed_methods, reason = "tests lay out and inspect their own folders")]

mod clients;
mod files;
mod json;
mod toml;

use std::{fs, path::PathBuf};

use serde_json::Value;
use tempfile::TempDir;

use crate::{Client, Error, Outcome, Setup, Written, plan};

const COMMAND: &str = "/opt/bin/toolcrib";

/// A workspace inside a temporary folder, which leaves room for files outside the root.
struct Project {
    outside: TempDir,
    setup: Setup,
}

impl Project {
    fn new() -> Self {
        Self::named("work")
    }

    fn named(name: &str) -> Self {
        let outside = tempfile::tempdir().unwrap();
        let root = outside.path().join(name);
        fs::create_dir(&root).unwrap();
        Self { outside, setup: Setup { command: COMMAND.into(), root, ..Setup::default() } }
    }

    fn exclusive(mut self, packs: &[&str]) -> Self {
        self.setup.exclusive = true;
        self.setup.packs = packs.iter().map(|&pack| pack.to_owned()).collect();
        self
    }

    fn with(self, file: &str, content: impl AsRef<[u8]>) -> Self {
        fs::create_dir_all(self.path(file).parent().unwrap()).unwrap();
        fs::write(self.path(file), content).unwrap();
        self
    }

    fn path(&self, file: &str) -> PathBuf {
        self.setup.root.join(file)
    }

    fn bytes(&self, file: &str) -> Vec<u8> {
        fs::read(self.path(file)).unwrap()
    }

    /// `text` with the workspace's path spelt `ROOT`.
    fn portable(&self, text: &str) -> String {
        text.replace(self.setup.root.to_str().unwrap(), "ROOT")
    }

    fn text(&self, file: &str) -> String {
        self.portable(&String::from_utf8(self.bytes(file)).unwrap())
    }

    fn json(&self, file: &str) -> Value {
        serde_json::from_str(&self.text(file)).unwrap()
    }

    fn try_write(&self, client: Client) -> Result<Written, Error> {
        plan(client, &self.setup)?.write()
    }

    /// Writes twice, so that every test also shows that the second time changes nothing.
    fn write(&self, client: Client) -> Written {
        let first = self.try_write(client).unwrap();
        let contents = || first.files.iter().map(|file| fs::read(&file.path).unwrap()).collect::<Vec<_>>();
        let before = contents();
        let second = self.try_write(client).unwrap();
        assert!(second.files.iter().all(|file| file.outcome == Outcome::AlreadySet), "{second}");
        assert_eq!(contents(), before);
        first
    }

    fn error(&self, client: Client) -> String {
        self.portable(&self.try_write(client).unwrap_err().to_string())
    }
}

#[track_caller]
fn assert_has(text: impl ToString, part: &str) {
    let text = text.to_string();
    assert!(text.contains(part), "no {part:?} in:\n{text}");
}
