//! `machines.toml`.

mod edit;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display};
use std::fs::File;
use std::io::{self, ErrorKind::NotFound, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use serde::Deserialize;
use toolcrib_packfile::{read_bounded, save, save_with};
use toolcrib_policy::{
    DocumentError, Error, FormatOne, decode_document, did_you_mean, encode_like, parse_document, quote,
};
use toolcrib_workspace::{create_private_folder, expand_home};

use crate::{Entry, Facts, Failure, Link, Machine};

const LARGEST_FILE: u64 = 1 << 20;

/// The user's registry of machines. It is read afresh each time, so an edit holds at once.
#[derive(Clone, Debug)]
pub struct Machines {
    config: PathBuf,
    data: PathBuf,
    pub(crate) cache: PathBuf,
    pub(crate) program: Option<PathBuf>,
    pub(crate) workspace: Option<PathBuf>,
    latest: Arc<Mutex<Parsed>>,
}

/// The file as it was last read. Every remote call reads it, and only other bytes are parsed again.
#[derive(Default)]
struct Parsed {
    bytes: Vec<u8>,
    document: Arc<Document>,
}

/// Without the addresses.
impl fmt::Debug for Parsed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.document.machines.keys()).finish()
    }
}

#[derive(Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Document {
    format: FormatOne,
    /// For every machine that names none.
    ssh_config: Option<PathBuf>,
    machines: BTreeMap<String, Entry>,
}

impl Machines {
    /// The registry in Toolcrib's folders.
    pub fn new(config: &Path, data: &Path, cache: &Path) -> Self {
        Self {
            config: config.into(),
            data: data.into(),
            cache: cache.into(),
            program: None,
            workspace: None,
            latest: Arc::default(),
        }
    }

    /// Names the `toolcrib` to copy to machines. By default it is `TOOLCRIB_BINARY`, or else the running one.
    pub fn program(self, path: impl Into<PathBuf>) -> Self {
        Self { program: Some(path.into()), ..self }
    }

    /// Leaves a workspace off the PATH on which `ssh` is looked for, since a tool could put one there.
    pub fn outside(self, root: impl Into<PathBuf>) -> Self {
        Self { workspace: Some(root.into()), ..self }
    }

    /// The file, which need not exist.
    pub fn file(&self) -> PathBuf {
        self.config.join("machines.toml")
    }

    /// Every machine, by id.
    pub fn list(&self) -> Result<Vec<Machine>, Failure> {
        Ok(self.read()?.machines.clone().into_iter().map(|(id, entry)| Machine { id, entry }).collect())
    }

    /// One machine. If there is none such, the error lists those that there are.
    pub fn get(&self, id: &str) -> Result<Machine, Error> {
        self.read()?.get(id)
    }

    /// A way to a machine. No connection is made yet.
    pub fn link(&self, id: &str) -> Result<Link, Error> {
        let document = self.read()?;
        Ok(self.link_in(&document, document.get(id)?))
    }

    /// A way to a machine that is not in the file, and whose id is free.
    pub(crate) fn link_to_new(&self, machine: Machine) -> Result<Link, Failure> {
        let document = self.read()?;
        document.check_free(&machine.id)?;
        Ok(self.link_in(&document, machine))
    }

    fn link_in(&self, document: &Document, machine: Machine) -> Link {
        let resolve = |path: &PathBuf| self.resolve(path);
        let ssh_config = machine.entry.ssh_config.as_ref().or(document.ssh_config.as_ref()).map(resolve);
        Link { identity: machine.entry.identity.as_ref().map(resolve), ssh_config, machine, machines: self.clone() }
    }

    fn resolve(&self, path: &Path) -> PathBuf {
        self.config.join(expand_home(path))
    }

    /// The ssh configs and the keys by which its machines are reached. No tool may touch them: a config can name a
    /// command for ssh to run. If the registry cannot be read there are none, and no machine is reached either.
    pub fn ssh_files(&self) -> BTreeSet<PathBuf> {
        let Ok(document) = self.read() else { return BTreeSet::new() };
        let Document { ssh_config, machines, .. } = &*document;
        let is_users_read = ssh_config.is_none() && machines.values().any(|entry| entry.ssh_config.is_none());
        let named = machines.values().flat_map(|entry| [entry.ssh_config.clone(), entry.identity.clone()]);
        let files = named.chain([ssh_config.clone(), is_users_read.then(|| "~/.ssh/config".into())]).flatten();
        // `/dev/null` is a common config. One that is missing could be made.
        files.map(|path| self.resolve(&path)).filter(|path| path.is_file() || !path.exists()).collect()
    }

    /// Takes a machine out of the file. Nothing on the machine is touched.
    pub fn remove(&self, id: &str) -> Result<(), Failure> {
        self.change(|document, text| {
            document.get(id)?;
            document.machines.remove(id);
            Ok(edit::without(text, id))
        })
    }

    pub(crate) fn insert(&self, machine: &Machine) -> Result<(), Failure> {
        self.change(|document, text| {
            document.check_free(&machine.id)?;
            document.machines.insert(machine.id.clone(), machine.entry.clone());
            Ok(edit::with(text, machine))
        })
    }

    /// Records what a probe of the machine found, unless its entry was changed meanwhile.
    pub(crate) fn record(&self, Machine { id, entry }: &Machine, facts: &Facts) -> Result<(), Failure> {
        self.change(|document, text| {
            let changed = || Error::conflict(format!("The machine `{id}` was changed meanwhile. Check it again."));
            let kept = document.machines.get_mut(id).filter(|kept| *kept == entry).ok_or_else(changed)?;
            kept.facts = Some(facts.clone());
            Ok(edit::with_facts(text, id, facts))
        })
    }

    /// `edit` changes the document and its text alike. The text is saved only if it then means that document.
    fn change(&self, edit: impl FnOnce(&mut Document, &str) -> Result<Option<String>, Error>) -> Result<(), Failure> {
        let path = self.file();
        let unwritable = |error| Error::failed(format!("Cannot change {}: {error}.", path.display()));
        let folder = create_private_folder(&self.config).and_then(|()| File::open(&self.config)).map_err(unwritable)?;
        folder.lock().map_err(unwritable)?;
        let before = self.bytes()?;
        let text = decode_document(&before).map_err(|error| self.mistake(&error))?;
        let mut document = self.parse(&text)?;
        let edited = edit(&mut document, &text)?.filter(|text| self.parse(text).is_ok_and(|read| read == document));
        let edited = edited.ok_or_else(|| {
            Error::failed("machines.toml is written in a form that Toolcrib cannot edit. Give each machine a `[machines.ID]` table.")
        })?;
        let bytes = encode_like(&before, &edited);
        if bytes.len() as u64 > LARGEST_FILE {
            return Err(Error::limit("machines.toml may be 1 MiB at most. Remove a machine.").into());
        }
        let saved =
            if path.exists() { save(&path, &bytes) } else { save_with(&path, 0o600, |new| new.write_all(&bytes)) };
        Ok(saved.map_err(unwritable)?)
    }

    fn read(&self) -> Result<Arc<Document>, Failure> {
        let (bytes, mut latest) = (self.bytes()?, self.latest.lock());
        if bytes != latest.bytes {
            let document = self.parse(&decode_document(&bytes).map_err(|error| self.mistake(&error))?)?;
            *latest = Parsed { bytes, document: Arc::new(document) };
        }
        Ok(latest.document.clone())
    }

    fn bytes(&self) -> Result<Vec<u8>, Failure> {
        let path = self.file();
        match read_bounded(&path, LARGEST_FILE) {
            Ok(bytes) => bytes.ok_or_else(|| self.mistake(&"it may be 1 MiB at most")),
            Err(error) if error.kind() == NotFound && !path.is_symlink() => Ok(Vec::new()),
            Err(error) => Err(self.mistake(&error)),
        }
    }

    fn parse(&self, text: &str) -> Result<Document, Failure> {
        let document: Document = parse_document(text).map_err(|error: DocumentError| self.mistake(&error))?;
        for (id, entry) in &document.machines {
            Machine::new(id, entry.clone()).map_err(|error| self.mistake(&error))?;
        }
        Ok(document)
    }

    /// A parser quotes what it reads, and that may be an address.
    fn mistake(&self, cause: &dyn Display) -> Failure {
        let error = Error::invalid("The user's machines.toml cannot be used. `toolcrib doctor` says why.");
        Failure::new(error, &format!("{}: {cause}", self.file().display()))
    }

    /// Where ssh runs, and keeps pinned keys and shared connections.
    pub(crate) fn private_folder(&self) -> Result<PathBuf, Error> {
        let folder = self.data.join("machines");
        create_private_folder(&folder).map_err(|error| self.unwritable(&error))?;
        Ok(folder)
    }

    pub(crate) fn unwritable(&self, error: &io::Error) -> Error {
        Error::failed(format!("{}: {error}. Make it writable, or set TOOLCRIB_HOME.", self.data.display()))
    }
}

impl Document {
    fn get(&self, id: &str) -> Result<Machine, Error> {
        let machine = |(id, entry): (&String, &Entry)| Machine { id: id.clone(), entry: entry.clone() };
        self.machines.get_key_value(id).map(machine).ok_or_else(|| {
            let near = did_you_mean(id, self.machines.keys().map(String::as_str));
            let lines: String = self.machines.iter().map(|known| format!("\n{}", machine(known).summary())).collect();
            let rest = match lines.is_empty() {
                true => "The user has added no machines: `toolcrib machine add` adds one.",
                false => "These are the machines:",
            };
            Error::not_found(format!("There is no machine {}.{near} {rest}{lines}", quote(id)))
        })
    }

    fn check_free(&self, id: &str) -> Result<(), Error> {
        if self.machines.contains_key(id) {
            return Err(Error::conflict(format!(
                "There is already a machine `{id}`. Choose another id, or the user can run `toolcrib machine remove {id}`."
            )));
        }
        Ok(())
    }
}
