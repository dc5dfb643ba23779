//! Compiled code, kept between runs.
//!
//! An entry is native code that will run with the host's rights. So it is trusted only from a
//! folder that no other user can write, and only if it matches the checksum at its end, which
//! also covers its name. Anything else is compiled again: the cache can cost time, never a result.

#![expect(clippy::disallowed_methods, reason = "the host's own files, not the workspace's")]

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Read, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};
use toolcrib_packfile::save_with;
use toolcrib_workspace::create_private_folder;
use wasmtime::Engine;
use wasmtime::component::Component;

use crate::Pack;
use crate::retention::rule::files_in;
use crate::retention::{COMPILED, COMPILED_FOLDER};

const PORTABLE: &str = "-portable";

pub(super) struct Cache {
    folder: PathBuf,
}

impl Cache {
    pub(super) fn new(cache: &Path) -> Self {
        Self { folder: cache.join(COMPILED_FOLDER) }
    }

    pub(super) fn load_or_compile(&self, engine: &Engine, pack: &Pack, shipped: &Self) -> wasmtime::Result<Component> {
        let name = name(engine, pack);
        if let Ok(component) = self.load(engine, &name).or_else(|_| shipped.load(engine, &portable_name(pack))) {
            return Ok(component);
        }
        // Hosts that start together wait for one of them to compile. This is only an economy.
        let turn = self.wait_for_turn(&name);
        if let Ok(component) = self.load(engine, &name) {
            return Ok(component);
        }
        tracing::info!("compiling the pack `{}`", pack.manifest().name);
        let component = Component::from_binary(engine, pack.bytes())?;
        if let Err(error) = turn.and_then(|_turn| self.store(&name, &component)) {
            tracing::warn!("compiled code cannot be kept, so packs are compiled at every start: {error}");
        }
        Ok(component)
    }

    /// Whether there is an entry to try. It is not read.
    pub(super) fn has(&self, engine: &Engine, pack: &Pack, shipped: &Self) -> bool {
        self.folder.join(name(engine, pack)).exists() || shipped.folder.join(portable_name(pack)).exists()
    }

    pub(super) fn has_portable(&self, engine: &Engine, pack: &Pack) -> bool {
        self.load(engine, &portable_name(pack)).is_ok()
    }

    /// Keeps code for every user to read, and for good: an image may run as another user, a year from now.
    pub(super) fn store_portable(&self, pack: &Pack, code: &[u8]) -> io::Result<()> {
        let name = portable_name(pack);
        fs::DirBuilder::new().recursive(true).mode(0o755).create(&self.folder)?;
        save_with(&self.folder.join(&name), 0o644, |file| {
            file.write_all(code).and_then(|()| file.write_all(&checksum(&name, code)))
        })
    }

    /// What cannot be deleted stays: the store may be read-only.
    pub(super) fn keep_portable(&self, digests: &[String]) {
        for file in files_in(&self.folder) {
            let digest = file.file_name().and_then(|name| name.to_str()?.strip_suffix(PORTABLE));
            if digest.is_some_and(|digest| !digests.iter().any(|kept| kept == digest)) {
                let _ = fs::remove_file(file);
            }
        }
    }

    /// Makes the folder, and says what is wrong with it.
    pub(super) fn check(&self) -> io::Result<()> {
        let checked = create_private_folder(&self.folder)
            .and_then(|()| check_private(&self.folder.metadata()?))
            .and_then(|()| tempfile::tempfile_in(&self.folder).map(drop));
        checked.map_err(|error| io::Error::other(format!("{}: {error}", self.folder.display())))
    }

    fn load(&self, engine: &Engine, name: &str) -> wasmtime::Result<Component> {
        check_private(&self.folder.metadata()?)?;
        let (mut file, mut bytes) = (File::open(self.folder.join(name))?, Vec::new());
        check_private(&file.metadata()?)?;
        file.read_to_end(&mut bytes)?;
        let code = match bytes.split_last_chunk() {
            Some((code, sum)) if *sum == checksum(name, code) => code,
            _ => wasmtime::bail!("damaged"),
        };
        // Marks it as in use. A read-only cache works without.
        let _ = file.set_modified(std::time::SystemTime::now());
        #[expect(unsafe_code, reason = "loading compiled code")]
        // SAFETY: these bytes are what `store` wrote for this pack and these settings: only this
        // user could write the file, and the checksum holds. They are a copy, so cannot change now.
        unsafe {
            Component::deserialize(engine, code)
        }
    }

    fn wait_for_turn(&self, name: &str) -> io::Result<File> {
        self.check()?;
        let lock = File::create(self.folder.join(format!("{name}.lock")))?;
        lock.lock().map(|()| lock)
    }

    fn store(&self, name: &str, component: &Component) -> io::Result<()> {
        let code = component.serialize().map_err(io::Error::other)?;
        // Beside its target, so that the rename stays on one device.
        let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
        file.write_all(&code)?;
        file.write_all(&checksum(name, &code))?;
        file.persist(self.folder.join(name))?;
        COMPILED.thin(files_in(&self.folder));
        Ok(())
    }
}

fn name(engine: &Engine, pack: &Pack) -> String {
    let mut settings = DefaultHasher::new();
    engine.precompile_compatibility_hash().hash(&mut settings);
    format!("{}-{:016x}", pack.digest(), settings.finish())
}

/// Whether the settings fit is left to wasmtime, which checks that as it loads.
fn portable_name(pack: &Pack) -> String {
    format!("{}{PORTABLE}", pack.digest())
}

fn checksum(name: &str, code: &[u8]) -> [u8; 32] {
    Sha256::new().chain_update(name).chain_update(code).finalize().into()
}

fn check_private(found: &fs::Metadata) -> io::Result<()> {
    let trusted_owner = found.uid() == 0 || found.uid() == rustix::process::geteuid().as_raw();
    if trusted_owner && found.mode() & 0o022 == 0 {
        return Ok(());
    }
    Err(io::Error::other(
        "another user could write there; `chmod go-w` it, or set TOOLCRIB_CACHE to a folder of your own",
    ))
}
