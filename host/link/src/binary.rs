//! The `toolcrib` that is copied to machines, and its digest.

use std::fs::{File, Metadata};
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use sha2::{Digest, Sha256};
use toolcrib_packfile::{read_bounded, save};
use toolcrib_policy::Error;
use toolcrib_workspace::create_private_folder;

use crate::Machines;
use crate::ssh::short_hash;

/// It is held open, so that what is copied is what was hashed even if an upgrade replaces it.
pub(crate) struct Binary {
    pub(crate) file: Arc<File>,
    pub(crate) size: u64,
    /// SHA-256, in hexadecimal.
    pub(crate) digest: String,
}

impl Machines {
    pub(crate) async fn binary(&self) -> Result<Binary, Error> {
        let named = self.program.clone().or_else(|| std::env::var_os("TOOLCRIB_BINARY").map(PathBuf::from));
        let is_named = named.is_some();
        // An embedder's program, such as Python, is no use there.
        let is_ours =
            |path: &PathBuf| path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"toolcrib"));
        let path = named.or_else(|| std::env::current_exe().ok().filter(is_ours)).ok_or_else(|| {
            Error::failed("This program is not named `toolcrib`. Set TOOLCRIB_BINARY to the one to copy to machines.")
        })?;
        let note = self.cache.join("digests").join(short_hash(&path.to_string_lossy()));
        let shown = path.display().to_string();
        let read = tokio::task::spawn_blocking(move || {
            let running = (!is_named).then(|| File::open("/proc/self/exe").ok()).flatten();
            Binary::read(running.map_or_else(|| File::open(path), Ok)?, &note)
        });
        let read = read.await.map_err(io::Error::other).flatten();
        read.map_err(|error| Error::failed(format!("Cannot read {shown}, which machines get a copy of: {error}.")))
    }
}

impl Binary {
    /// Hashes the file, unless `note` has its digest from when it was just as it is now.
    fn read(mut file: File, note: &Path) -> io::Result<Self> {
        let found = file.metadata()?;
        if !found.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        let noted = read_bounded(note, 1024).ok().flatten().and_then(|bytes| String::from_utf8(bytes).ok());
        let noted = noted.as_deref().and_then(|noted| noted.strip_prefix(&stamp(&found)));
        let digest = match noted.filter(|digest| hex::decode(digest).is_ok_and(|bytes| bytes.len() == 32)) {
            Some(digest) => digest.to_owned(),
            None => {
                let (mut hash, mut chunk) = (Sha256::new(), vec![0; 1 << 20]);
                while let read @ 1.. = file.read(&mut chunk)? {
                    hash.update(&chunk[..read]);
                }
                let digest = hex::encode(hash.finalize());
                // Without the note it is only hashed again.
                let _ = note.parent().map(create_private_folder);
                let _ = save(note, (stamp(&found) + &digest).as_bytes());
                digest
            }
        };
        Ok(Self { file: Arc::new(file), size: found.len(), digest })
    }
}

/// The format's version, and what any change to the file would change.
fn stamp(file: &Metadata) -> String {
    let times = [file.mtime(), file.mtime_nsec(), file.ctime(), file.ctime_nsec()];
    format!("1 {} {} {} {times:?} ", file.dev(), file.ino(), file.len())
}
