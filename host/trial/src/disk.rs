//! The author's files, and the scratch workspace's.

#![expect(clippy::disallowed_methods, reason = "the author's files and scratch ones, not a user's workspace")]

use std::collections::BTreeMap;
use std::fmt::Display;
use std::fs::{self, File, Metadata};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Read};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use tempfile::TempDir;
use toml::Spanned;
use toolcrib::{Error, Size, decode_document, parse_document, quote};

use crate::suite::FilePath;

pub(crate) const LARGEST_DOCUMENT: Size = Size::mib(32);
/// Fixtures are copied for every call.
const MOST_FIXTURES: usize = 10_000;
const LARGEST_FIXTURES: Size = Size::mib(256);

/// A TOML file, kept to give its mistakes their lines.
#[derive(Default)]
pub(crate) struct Document {
    pub(crate) path: PathBuf,
    text: String,
}

/// A folder of regular files and folders.
pub(crate) struct Fixtures {
    folder: PathBuf,
    entries: Vec<(PathBuf, Metadata)>,
}

/// A temporary folder that is removed even if a command, or an overlay, has locked a folder in it.
pub(crate) struct Scratch(TempDir);

/// The files that were asked about, without bytes where one is not a regular file.
pub(crate) type Found = BTreeMap<FilePath, Option<Vec<u8>>>;

impl Document {
    pub(crate) fn read(path: &Path) -> Result<Self, Error> {
        let mut document = Self { path: path.to_owned(), text: String::new() };
        let too_large =
            || io::Error::other(format!("it is larger than {LARGEST_DOCUMENT}; put large files in `fixtures`"));
        let bytes =
            toolcrib_packfile::read_bounded(path, LARGEST_DOCUMENT.0).and_then(|read| read.ok_or_else(too_large));
        let bytes = bytes.map_err(|error| document.wrong(format!("cannot read it: {error}.")))?;
        // A case must mean the same whichever line ends git checked it out with.
        document.text = decode_document(&bytes).map_err(|error| document.wrong(error))?.replace("\r\n", "\n");
        Ok(document)
    }

    pub(crate) fn parse<T: DeserializeOwned>(&self) -> Result<T, Error> {
        parse_document(&self.text).map_err(|error| self.wrong(error))
    }

    pub(crate) fn folder(&self) -> &Path {
        folder_of(&self.path)
    }

    pub(crate) fn line<T>(&self, value: &Spanned<T>) -> usize {
        self.text.bytes().take(value.span().start).filter(|&byte| byte == b'\n').count() + 1
    }

    pub(crate) fn mistake<T>(&self, value: &Spanned<T>, cause: impl Display) -> Error {
        self.wrong(format!("line {}: {cause}", self.line(value)))
    }

    fn wrong(&self, cause: impl Display) -> Error {
        Error::invalid(format!("{}: {cause}", quote(&self.path.to_string_lossy())))
    }
}

impl Fixtures {
    /// The cases may be a stranger's, so nothing that they name leads out of their folder.
    pub(crate) fn list(beside: &Path, name: &str) -> Result<Self, String> {
        let unreadable = |error: io::Error| format!("cannot read the fixtures {}: {error}.", quote(name));
        let linked = |path: &Path| {
            format!("the fixture {} is a link or a special file. Put a copy there.", quote(&path.to_string_lossy()))
        };
        let mut folder = beside.to_owned();
        for step in FilePath::try_from(name.to_owned())?.as_str().split('/') {
            folder.push(step);
            if folder.is_symlink() {
                return Err(linked(&folder));
            }
        }
        let (mut entries, mut size) = (Vec::new(), 0_u64);
        let mut waiting = children(&folder, Path::new("")).map_err(unreadable)?;
        while let Some((path, found)) = waiting.pop() {
            if found.is_dir() {
                waiting.extend(children(&folder, &path).map_err(unreadable)?);
            } else if !found.is_file() {
                return Err(linked(&folder.join(path)));
            }
            size = size.saturating_add(found.len());
            if entries.len() == MOST_FIXTURES || size > LARGEST_FIXTURES.0 {
                return Err(format!(
                    "fixtures may be {MOST_FIXTURES} files and {LARGEST_FIXTURES} at most. Use fewer."
                ));
            }
            entries.push((path, found));
        }
        Ok(Self { folder, entries })
    }

    pub(crate) fn files(&self) -> impl Iterator<Item = &str> {
        self.entries.iter().filter(|(_, found)| found.is_file()).filter_map(|(path, _)| path.to_str())
    }

    pub(crate) fn copy_to(&self, root: &Path) -> io::Result<()> {
        self.entries.iter().try_for_each(|(path, found)| {
            let copy = root.join(path);
            if found.is_dir() {
                return fs::create_dir_all(copy);
            }
            fs::copy(self.folder.join(path), &copy)?;
            // A read-only checkout must not make for a read-only workspace.
            fs::set_permissions(copy, fs::Permissions::from_mode(0o644 | found.permissions().mode() & 0o111))
        })
    }
}

impl Scratch {
    pub(crate) fn new(parent: &Path, prefix: &str) -> Result<Self, Error> {
        TempDir::with_prefix_in(prefix, parent).map(Self).map_err(|error| {
            Error::failed(format!("Cannot make a scratch folder: {error}. Set TMPDIR to a folder that can be written."))
        })
    }

    pub(crate) fn path(&self) -> &Path {
        self.0.path()
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        if fs::remove_dir_all(self.path()).is_ok() {
            return;
        }
        let mut waiting = vec![PathBuf::new()];
        while let Some(folder) = waiting.pop() {
            let _ = fs::set_permissions(self.path().join(&folder), fs::Permissions::from_mode(0o700));
            let entries = children(self.path(), &folder).unwrap_or_default();
            waiting.extend(entries.into_iter().filter(|(_, found)| found.is_dir()).map(|(path, _)| path));
        }
    }
}

/// Only for a workspace that no pack has had yet, and so has no links.
pub(crate) fn write(root: &Path, path: &FilePath, text: &str) -> io::Result<()> {
    let path = root.join(path.as_str());
    fs::create_dir_all(folder_of(&path))?;
    fs::write(path, text)
}

/// A digest of the whole workspace, and those of `wanted` that are in it. No link is followed, since a
/// command may have made one to a file of the user's.
pub(crate) fn survey<'a>(root: &Path, wanted: impl Iterator<Item = &'a FilePath>) -> (u64, Found) {
    let wanted: BTreeMap<_, _> = wanted.map(|path| (Path::new(path.as_str()), path)).collect();
    let (mut digest, mut kept) = (DefaultHasher::new(), Found::new());
    let mut waiting = children(root, Path::new("")).unwrap_or_default();
    while let Some((path, found)) = waiting.pop() {
        if found.is_dir() {
            waiting.extend(children(root, &path).unwrap_or_default());
        }
        let bytes = found.is_file().then(|| start_of(&root.join(&path)).ok()).flatten();
        (&path, &bytes, found.permissions().mode()).hash(&mut digest);
        kept.extend(wanted.get(path.as_path()).map(|&path| (path.clone(), bytes)));
    }
    (digest.finish(), kept)
}

/// More than any text that a case can expect.
fn start_of(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(LARGEST_DOCUMENT.0).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn children(root: &Path, folder: &Path) -> io::Result<Vec<(PathBuf, Metadata)>> {
    let entries = fs::read_dir(root.join(folder))?;
    let entries = entries.map(|entry| entry.and_then(|entry| Ok((folder.join(entry.file_name()), entry.metadata()?))));
    let mut entries = entries.collect::<io::Result<Vec<_>>>()?;
    entries.sort_by(|(a, _), (b, _)| b.cmp(a));
    Ok(entries)
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
