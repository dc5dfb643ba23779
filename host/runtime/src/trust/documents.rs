//! The documents beside a config that built-in packs read, such as `lsp.yaml`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use toolcrib_packfile::read_bounded;
use toolcrib_policy::{Error, Refusal, Rule, decode_document, quote};
use toolcrib_workspace::Version;

use super::{FOLDER, LARGEST, Pin, Trust, read_plain, state_folder};
use crate::frame::Frame;
use crate::remote::Lookup;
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

    /// Those that the session's workspace has, wherever it is. A remote one's are pinned here, under `ID:PATH`.
    pub async fn fetch_all(session: &Session) -> Result<Vec<Self>, Error> {
        let (state, mut found) = (session.0.workspace.state_folder(), Vec::new());
        for name in NAMES {
            let bytes = session.fetch_own_file(name, None).await?;
            found.extend(bytes.map(|bytes| Self::of(state, session.root(), name, &bytes)).transpose()?);
        }
        Ok(found)
    }

    /// Trusts the bytes that were read, whatever the file holds by now. This is the person's to call.
    pub fn pin(&self) -> Result<(), Error> {
        records::write(&self.pin, &Pin { digest: self.digest.clone() })
    }

    /// Takes the trust in all of them back, and returns whether there was any.
    pub fn unpin(folders: &Folders, root: &Path) -> Result<bool, Error> {
        unpin(&state_folder(folders, root)?)
    }

    /// The same for the session's workspace, wherever it is. No machine is reached.
    pub fn unpin_in(session: &Session) -> Result<bool, Error> {
        unpin(session.0.workspace.state_folder())
    }

    fn read(state: &Path, root: &Path, name: &str) -> Result<Option<Self>, Error> {
        read_plain(root, name)?.map(|bytes| Self::of(state, root, name, &bytes)).transpose()
    }

    fn of(state: &Path, root: &Path, name: &str, bytes: &[u8]) -> Result<Self, Error> {
        let (path, digest, pin) = (root.join(FOLDER).join(name), Version::of(bytes).to_string(), pin_file(state, name));
        let text = decode_document(bytes).map_err(|error| Error::invalid(format!("{FOLDER}/{name}: {error}")))?;
        Ok(Self { path, text: text.into_owned(), trust: Trust::of(&pin, &digest), digest, pin })
    }
}

fn unpin(state: &Path) -> Result<bool, Error> {
    NAMES.iter().try_fold(false, |any, name| Ok(records::remove(&pin_file(state, name))? | any))
}

fn pin_file(state: &Path, name: &str) -> PathBuf {
    state.join(format!("trust-{name}.json"))
}

fn known(name: &str) -> Result<&str, Error> {
    let unknown = || Error::invalid(format!("{} is not a document of the config.", quote(name)));
    NAMES.contains(&name).then_some(name).ok_or_else(unknown)
}

/// The text of the user's document of this name.
pub(crate) fn document(session: &Session, name: &str) -> Result<Option<String>, Error> {
    users(&session.host().folders().config.join(known(name)?))
}

/// The text of the workspace's document at `path`, which lies beside its files. Its pin is with the user.
pub(crate) fn own_document(frame: &Arc<Frame>, path: &str) -> Result<Option<String>, Error> {
    let name = known(path.strip_prefix(FOLDER).and_then(|name| name.strip_prefix('/')).unwrap_or(path))?;
    let session = frame.session();
    let found = WorkspaceDocument::read(session.0.workspace.state_folder(), session.root(), name)?;
    let Some(WorkspaceDocument { text, digest, .. }) = found else { return Ok(None) };
    match frame.upstream() {
        Some(near) => near.look_up(frame, Lookup::Pinned { name: name.to_owned(), digest })?,
        None => check_pinned(session, name, &digest)?,
    }
    Ok(Some(text))
}

/// Refuses unless a person trusts the workspace's document of this name and digest.
pub(crate) fn check_pinned(session: &Session, name: &str, digest: &str) -> Result<(), Error> {
    let pin = pin_file(session.0.workspace.state_folder(), known(name)?);
    let Some(doubt) = Trust::of(&pin, digest).doubt() else { return Ok(()) };
    let remedy = match session.machine() {
        Some(_) => "The user can run `toolcrib trust`, with this workspace as `--root`.",
        None => "The user can run `toolcrib trust`.",
    };
    Err(Refusal::new(Rule::Trust, format!("{FOLDER}/{name} {doubt}"), remedy).into())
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
