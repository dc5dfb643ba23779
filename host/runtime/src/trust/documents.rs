//! The documents beside a config that built-in packs read, such as `lsp.yaml`.

use std::path::{Path, PathBuf};

use toolcrib_packfile::read_bounded;
use toolcrib_policy::{Error, Refusal, Rule, decode_document, quote};
use toolcrib_workspace::Version;

use super::{FOLDER, LARGEST, Pin, Trust, read_plain, state_folder};
use crate::{Folders, Session, records};

/// Each names programs to run, so a workspace's counts only once it is trusted.
const NAMES: [&str; 3] = ["lsp.yaml", "lsp.yml", "lsp.json"];

/// One of these in a workspace's `.toolcrib/`, as it was when it was read.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct WorkspaceDocument {
    /// The file.
    pub path: PathBuf,
    /// Its text.
    pub text: String,
    /// Whether a person trusts it.
    pub trust: Trust,
    digest: String,
    pin: PathBuf,
}

impl WorkspaceDocument {
    /// Those that the workspace at `root` has.
    pub fn all(folders: &Folders, root: &Path) -> Result<Vec<Self>, Error> {
        let state = state_folder(folders, root)?;
        NAMES.iter().filter_map(|name| Self::read(&state, root, name).transpose()).collect()
    }

    /// Trusts the bytes that were read, whatever the file holds by now. This is the person's to call.
    pub fn pin(&self) -> Result<(), Error> {
        records::write(&self.pin, &Pin { digest: self.digest.clone() })
    }

    /// Takes the trust in all of them back, and returns whether there was any.
    pub fn unpin(folders: &Folders, root: &Path) -> Result<bool, Error> {
        let state = state_folder(folders, root)?;
        NAMES.iter().try_fold(false, |any, name| Ok(records::remove(&pin_file(&state, name))? | any))
    }

    fn read(state: &Path, root: &Path, name: &str) -> Result<Option<Self>, Error> {
        let Some(bytes) = read_plain(root, name)? else { return Ok(None) };
        let (path, digest, pin) =
            (root.join(FOLDER).join(name), Version::of(&bytes).to_string(), pin_file(state, name));
        let text = decode_document(&bytes).map_err(|error| Error::invalid(format!("{FOLDER}/{name}: {error}")))?;
        Ok(Some(Self { path, text: text.into_owned(), trust: Trust::of(&pin, &digest), digest, pin }))
    }
}

fn pin_file(state: &Path, name: &str) -> PathBuf {
    state.join(format!("trust-{name}.json"))
}

/// The text of the user's document of this name, or after `.toolcrib/` the workspace's.
pub(crate) fn document(session: &Session, name: &str) -> Result<Option<String>, Error> {
    let own = name.strip_prefix(FOLDER).and_then(|name| name.strip_prefix('/'));
    if !NAMES.contains(&own.unwrap_or(name)) {
        return Err(Error::invalid(format!("{} is not a document of the config.", quote(name))));
    }
    let Some(own) = own else { return users(&session.host().folders().config.join(name)) };
    match WorkspaceDocument::read(session.0.workspace.state_folder(), session.root(), own)? {
        Some(found) if found.trust != Trust::Trusted => {
            let cause = format!("{name} {}", found.trust.doubt().unwrap_or_default());
            Err(Refusal::new(Rule::Trust, cause, "The user can run `toolcrib trust`.").into())
        }
        found => Ok(found.map(|found| found.text)),
    }
}

fn users(path: &Path) -> Result<Option<String>, Error> {
    let wrong = |cause: &dyn std::fmt::Display| Error::invalid(format!("{}: {cause}", path.display()));
    match read_bounded(path, LARGEST) {
        Ok(Some(bytes)) => Ok(Some(decode_document(&bytes).map_err(|error| wrong(&error))?.into_owned())),
        Ok(None) => Err(wrong(&format!("it may be {} KiB at most.", LARGEST >> 10))),
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(wrong(&error)),
    }
}
