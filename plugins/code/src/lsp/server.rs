//! One running server, and keeping its view of the files current.
//!
//! A server rereads files in its own time, but takes an opened one at once. So whatever changed is opened.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Instant;

use toolcrib_sdk::workspace::{Change, Effect};
use toolcrib_sdk::{Result, Value, json};

use super::call::{self, Call};
use super::client::{Client, Life};
use super::launch::Launch;
use super::source::Source;
use super::wishes::WATCH;

const MOST_OPEN: usize = 250;
/// After more changes than this, as from a switch of branches, a new server is the quicker way.
const MOST_CHANGES: usize = 100;
/// The same for the other files that it watches, which are only named to it.
const MOST_WATCHED: usize = 2000;
const MOST_MENTIONS: usize = 100;

pub(super) struct Server {
    pub(super) launch: Launch,
    pub(super) client: Client,
    pub(super) unsupported: BTreeSet<&'static str>,
    /// Grows whenever files have changed.
    pub(super) epoch: u64,
    /// The epoch in which the compiler was last asked to run, and how many runs had begun before.
    pub(super) checked: Option<(u64, u64)>,
    /// Whether diagnostics have been given with its complaint that it cannot check the project.
    pub(super) was_hindered: bool,
    stamp: Vec<Option<u64>>,
    /// Least recently used first.
    open: Vec<Open>,
    changed: BTreeMap<String, Effect>,
    /// To the files of other languages. What it watches of those may be in messages that are not read yet.
    changed_beside: BTreeMap<String, Effect>,
    last_number: usize,
}

/// A file as it was last sent.
#[derive(Clone)]
pub(super) struct Open {
    path: String,
    pub(super) version: String,
    pub(super) number: usize,
    pub(super) epoch: u64,
    pub(super) at: Instant,
}

impl Server {
    pub(super) fn start(launch: &Launch, unsupported: BTreeSet<&'static str>) -> Result<Self> {
        Ok(Self {
            stamp: launch.stamp(),
            client: launch.start()?,
            launch: launch.clone(),
            unsupported,
            epoch: 0,
            checked: None,
            was_hindered: false,
            open: Vec::new(),
            changed: BTreeMap::new(),
            changed_beside: BTreeMap::new(),
            last_number: 0,
        })
    }

    pub(super) fn is_current(&self) -> bool {
        self.stamp == self.launch.stamp()
    }

    /// Has the next call start another.
    pub(super) fn retire(&mut self) {
        self.client.life = Life::Ended;
    }

    /// Keeps changes for the server's next use. False if it should be replaced instead.
    pub(super) fn learn(&mut self, changes: &[Change]) -> bool {
        let spec = &self.launch.spec;
        for Change { path, effect } in changes {
            let name = path.rsplit('/').next().unwrap_or_default();
            if self.launch.holds(path) && spec.root_markers.iter().any(|marker| marker == name) {
                return false;
            }
            let changed = if spec.handles(path) { &mut self.changed } else { &mut self.changed_beside };
            let was_created = changed.get(path) == Some(&Effect::Created) && *effect == Effect::Modified;
            changed.insert(path.clone(), if was_created { Effect::Created } else { *effect });
        }
        if self.changed_beside.len() > MOST_WATCHED {
            self.forget_unwatched();
        }
        self.changed.len() <= MOST_CHANGES && self.changed_beside.len() <= MOST_WATCHED
    }

    fn forget_unwatched(&mut self) {
        self.changed_beside.retain(|path, effect| self.client.wishes.watches(path, *effect, &self.launch.root));
    }

    pub(super) fn catch_up(&mut self, call: &mut Call) -> Result<()> {
        self.client.resume(call)?;
        self.unsupported.retain(|method| !self.client.wishes.has_registered(method));
        self.forget_unwatched();
        let (mut changed, beside) = (std::mem::take(&mut self.changed), std::mem::take(&mut self.changed_beside));
        // An open file may be an ignored one, whose changes are not reported.
        let paths: Vec<_> = self.open.iter().map(|open| open.path.clone()).collect();
        for (open, now) in self.open.iter().zip(Source::read_many(&paths)) {
            let effect = match now {
                Ok(now) if now.version == open.version => {
                    changed.retain(|path, effect| *path != open.path || *effect != Effect::Modified);
                    continue;
                }
                Ok(_) => Effect::Modified,
                Err(_) => Effect::Removed,
            };
            changed.insert(open.path.clone(), effect);
        }
        if changed.is_empty() && beside.is_empty() {
            return Ok(());
        }
        self.epoch += 1;
        let reopens = self.launch.spec.reopens;
        paths
            .iter()
            .filter(|path| reopens || changed.get(*path) == Some(&Effect::Removed))
            .for_each(|path| self.close(path));
        let event = |(path, effect): (&String, &Effect)| {
            let kind = match effect {
                Effect::Created => 1,
                Effect::Modified => 2,
                Effect::Removed => 3,
            };
            json!({ "uri": call::uri(path), "type": kind })
        };
        let events: Value = changed.iter().chain(&beside).map(event).collect();
        self.client.notify(WATCH, json!({ "changes": events }));
        changed.retain(|path, effect| *effect != Effect::Removed && (self.launch.holds(path) || paths.contains(path)));
        self.open_all(Source::read_many(&Vec::from_iter(changed.into_keys())).flatten(), call)
    }

    pub(super) fn opened(&self, path: &str) -> Option<&Open> {
        self.open.iter().find(|open| open.path == path)
    }

    /// Whether the server did not have it as it is.
    pub(super) fn open(&mut self, source: &Source) -> bool {
        let same = self.open.iter().position(|open| open.path == source.path && open.version == source.version);
        match same {
            Some(index) => self.open[index..].rotate_left(1),
            None => self.send(source),
        }
        same.is_none()
    }

    /// Sends a file, whether or not it changed.
    pub(super) fn send(&mut self, source: &Source) {
        self.last_number += 1;
        let (uri, number, Source { path, version, text, .. }) = (call::uri(&source.path), self.last_number, source);
        // These come of `\r\r\n` in the file, and are two line ends where the server would see one.
        let text = text.replace("\r\n", "\n\n");
        if self.opened(path).is_some() {
            self.open.retain(|open| open.path != *path);
            let change =
                json!({ "textDocument": { "uri": uri, "version": number }, "contentChanges": [{ "text": text }] });
            self.client.notify("textDocument/didChange", change);
            if let Some(wants_text) = self.client.wishes.save() {
                let mut saved = json!({ "textDocument": { "uri": uri } });
                if wants_text {
                    saved["text"] = text.into();
                }
                self.client.notify("textDocument/didSave", saved);
            }
        } else {
            let language = self.launch.spec.language(path);
            let document = json!({ "uri": uri, "languageId": language, "version": number, "text": text });
            self.client.notify("textDocument/didOpen", json!({ "textDocument": document }));
        }
        self.open.push(Open {
            path: path.clone(),
            version: version.clone(),
            number,
            epoch: self.epoch,
            at: Instant::now(),
        });
        if self.open.len() > MOST_OPEN {
            self.close(&self.open[0].path.clone());
        }
    }

    /// Opens the files with `word` that the server would miss: those that it cannot decode, and with `all` those that it
    /// has no index of. False if there were too many.
    pub(super) fn open_mentions(&mut self, word: &str, all: bool, call: &mut Call) -> Result<bool> {
        if word.is_empty() {
            return Ok(true);
        }
        let paths = self.launch.mentions(word, false)?;
        let all = all && !self.launch.is_indexed();
        let mut missed = Source::read_many(&paths).flatten().filter(|source| all || !source.is_plain);
        self.open_all(missed.by_ref().take(MOST_MENTIONS), call)?;
        Ok(missed.next().is_none())
    }

    /// Returns when the server has parsed a file.
    pub(super) fn await_parse(&mut self, path: &str, call: &mut Call) -> Result<()> {
        let params = json!({ "textDocument": { "uri": call::uri(path) } });
        self.request("textDocument/documentSymbol", &params, call).map(drop)
    }

    fn open_all(&mut self, sources: impl Iterator<Item = Source>, call: &mut Call) -> Result<()> {
        let sent: Vec<_> = sources.filter_map(|source| self.open(&source).then_some(source.path)).collect();
        // Such a server parses each file apart, and would answer for one before it has indexed the others.
        let awaited = if self.launch.spec.reopens { &sent[..] } else { &[] };
        awaited.iter().try_for_each(|path| self.await_parse(path, call))
    }

    fn close(&mut self, path: &str) {
        self.open.retain(|open| open.path != path);
        self.client.notify("textDocument/didClose", json!({ "textDocument": { "uri": call::uri(path) } }));
    }
}
