//! Where Toolcrib keeps its own files.

use std::fs::OpenOptions;
use std::io::{self, ErrorKind::NotFound};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::PathBuf;

use etcetera::BaseStrategy;
use toolcrib_link::Machines;
use toolcrib_market::Store;
use toolcrib_packfile::{read_bounded, save};
use toolcrib_policy::{Config, DocumentError, Error, Overlay, quote};
use toolcrib_workspace::create_private_folder;

const LONGEST_TENANT: usize = 64;

/// Toolcrib's own folders. If one lies in a workspace, tools cannot see it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Folders {
    /// Holds `config.toml`.
    pub config: PathBuf,
    /// Journals and saved outputs. Hosts that share a workspace must share this too.
    pub data: PathBuf,
    /// Compiled code. It can be deleted at any time, and shared between hosts of one user.
    pub cache: PathBuf,
    /// The markets and the installed packs, if they are not under `data`. It may be read-only.
    pub store: Option<PathBuf>,
    /// The folders that these lie in, if they are a tenant's.
    pub(crate) operator: Option<Box<Self>>,
}

impl Folders {
    /// The most bytes that a config file may have.
    pub const LARGEST_CONFIG: u64 = 1 << 20;

    /// Everything under one folder.
    pub fn under(home: impl Into<PathBuf>) -> Self {
        let home = home.into();
        Self { data: home.join("data"), cache: home.join("cache"), config: home, store: None, operator: None }
    }

    /// The platform's folders, unless `TOOLCRIB_HOME` moves them all, `TOOLCRIB_CACHE` the cache or
    /// `TOOLCRIB_STORE` the store.
    pub fn from_env() -> Result<Self, Error> {
        let variable = |name| std::env::var_os(name).and_then(|path| std::path::absolute(path).ok());
        let mut folders = match variable("TOOLCRIB_HOME") {
            Some(home) => Self::under(home),
            None => {
                let base = etcetera::base_strategy::choose_native_strategy().map_err(|_| {
                    Error::invalid("There is no home folder. Set TOOLCRIB_HOME to a folder for Toolcrib.")
                })?;
                let [config, data, cache] =
                    [base.config_dir(), base.data_dir(), base.cache_dir()].map(|base| base.join("toolcrib"));
                Self { config, data, cache, store: None, operator: None }
            }
        };
        folders.cache = variable("TOOLCRIB_CACHE").unwrap_or(folders.cache);
        folders.store = variable("TOOLCRIB_STORE");
        Ok(folders)
    }

    /// The folders of a tenant, which lie in these. Only compiled code is shared.
    pub fn tenant(&self, name: &str) -> Result<Self, Error> {
        let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || "-_".contains(c);
        if !(1..=LONGEST_TENANT).contains(&name.len()) || !name.chars().all(is_plain) || name.starts_with('-') {
            return Err(Error::invalid(format!(
                "{} is not a tenant's name: use up to {LONGEST_TENANT} lower-case letters, digits, `-` and `_`, with no `-` first.",
                quote(name)
            )));
        }
        if self.operator.is_some() {
            return Err(Error::invalid("A tenant cannot have tenants. Make this one from the operator's host."));
        }
        let [config, data] = [&self.config, &self.data].map(|folder| folder.join("tenants").join(name));
        Ok(Self { config, data, cache: self.cache.clone(), store: None, operator: Some(Box::new(self.clone())) })
    }

    /// The names of the tenants that have a data folder here, in order.
    pub fn tenants(&self) -> Vec<String> {
        let entries = self.data.join("tenants").read_dir().into_iter().flatten().flatten();
        let names = entries.filter_map(|entry| entry.file_name().into_string().ok());
        let mut names: Vec<_> = names.filter(|name| self.tenant(name).is_ok()).collect();
        names.sort();
        names
    }

    /// These folders, and their operator's.
    pub(crate) fn private(&self) -> impl Iterator<Item = &Self> {
        [self].into_iter().chain(self.operator.as_deref())
    }

    /// The user's markets and installed packs.
    pub fn store(&self) -> Store {
        self.store.as_ref().map_or_else(|| Store::in_data(&self.data), Store::new)
    }

    /// The config file, which need not exist.
    pub fn config_file(&self) -> PathBuf {
        self.config.join("config.toml")
    }

    /// The user's other machines.
    pub fn machines(&self) -> Machines {
        Machines::new(&self.config, &self.data, &self.cache)
    }

    /// Their registry, which need not exist.
    pub fn machines_file(&self) -> PathBuf {
        self.machines().file()
    }

    /// Makes the data folder, and says why it cannot be written if it cannot. No commit can be made then.
    pub fn check_data(&self) -> Result<(), Error> {
        create_private_folder(&self.data).and_then(|()| tempfile::tempfile_in(&self.data)).map(drop).map_err(|error| {
            Error::failed(format!("{}: {error}. Make it writable, or set TOOLCRIB_HOME.", self.data.display()))
        })
    }

    /// Reads the config file. Without one, everything is at its default.
    pub fn read_config(&self) -> Result<Config, Error> {
        Ok(self.parse_config(Config::parse)?.unwrap_or_default())
    }

    /// Gives the config file these bytes. It keeps its permissions, and every link to it.
    ///
    /// A linked file may lie in a workspace, where a mount covers it from running commands. That mount would fall off
    /// a file that was replaced, and a command could then write its own rules. So such a file is written in place.
    #[expect(clippy::disallowed_methods, reason = "the host's own files, not the workspace's")]
    pub fn save_config(&self, bytes: &[u8]) -> io::Result<()> {
        let path = self.config_file();
        if !path.symlink_metadata().is_ok_and(|found| found.is_symlink() || found.nlink() > 1) {
            return create_private_folder(&self.config).and_then(|()| save(&path, bytes));
        }
        let before = read_bounded(&path, Self::LARGEST_CONFIG)?.ok_or(io::ErrorKind::FileTooLarge)?;
        let file = OpenOptions::new().write(true).open(&path)?;
        // It is never emptied first, so that no reader takes it for a config with no rules.
        let write = |bytes: &[u8]| {
            file.write_all_at(bytes, 0)?;
            file.set_len(bytes.len() as u64)?;
            file.sync_all()
        };
        write(bytes).inspect_err(|_| drop(write(&before)))
    }

    /// Reads a tenant's config file over its operator's config: lists are joined, and single values are the file's.
    pub fn read_config_over(&self, operator: &Config) -> Result<Config, Error> {
        let config = self.parse_config(|bytes| Overlay::parse(bytes, operator)?.trusted(operator))?;
        Ok(config.unwrap_or_else(|| operator.clone()))
    }

    /// The config file as it is written, if there is one.
    pub fn config_bytes(&self) -> Result<Option<Vec<u8>>, Error> {
        let path = self.config_file();
        match read_bounded(&path, Self::LARGEST_CONFIG) {
            Ok(None) => Err(self.wrong_config("a config file may be 1 MiB at most")),
            // A symlink whose target is gone must not pass for a config with no rules.
            Err(error) if error.kind() == NotFound && !path.is_symlink() => Ok(None),
            read => read.map_err(|error| self.wrong_config(error)),
        }
    }

    fn parse_config(&self, parse: impl Fn(&[u8]) -> Result<Config, DocumentError>) -> Result<Option<Config>, Error> {
        self.config_bytes()?.map(|bytes| parse(&bytes).map_err(|error| self.wrong_config(error))).transpose()
    }

    pub(crate) fn wrong_config(&self, cause: impl std::fmt::Display) -> Error {
        Error::invalid(format!("{}: {cause}", self.config_file().display()))
    }
}
