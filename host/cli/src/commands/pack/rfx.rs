//! `pack import` and `pack build`, for RFX: finds and reads the files.

#![expect(clippy::disallowed_methods, reason = "the user named these files, and no pack is running")]

use std::io::Read;
use std::path::{Path, PathBuf};

use toolcrib::{Error, Manifest, Pack, quote};
use toolcrib_rfx::{File, LARGEST_FILE, MOST_REFLEXES, PACK_FILE, REFLEX_ENDING, Sources};

use super::import::Imported;
use crate::setup::Setup;

/// Whether an import takes a file of this name for a source.
pub(super) fn is_source(file: &Path) -> bool {
    let name = file_name(file);
    name == PACK_FILE || name.ends_with(REFLEX_ENDING)
}

pub(super) fn import(setup: &Setup, paths: &[PathBuf], name: Option<String>) -> Result<Imported, Error> {
    let (mut sources, mut notices) =
        (Sources { name, fallback_name: fallback_name(paths), ..Sources::default() }, Vec::new());
    for path in paths {
        let is_folder = path.metadata().map_err(|error| unreadable(path, &error))?.is_dir();
        for file in if is_folder { list(path)? } else { vec![path.clone()] } {
            let (name, shown) = (file_name(&file), quote(&file.to_string_lossy()));
            let wrong = || format!("{shown} is not named {PACK_FILE} or NAME{REFLEX_ENDING}");
            if name == PACK_FILE && sources.pack.replace(read(&file)?).is_some() {
                return Err(Error::invalid(format!("{shown} is a second {PACK_FILE}. Import one pack at a time.")));
            } else if name.ends_with(REFLEX_ENDING) && sources.reflexes.len() == MOST_REFLEXES {
                return Err(Error::limit(format!("A pack may have {MOST_REFLEXES} reflexes at most. Split it.")));
            } else if name.ends_with(REFLEX_ENDING) {
                sources.reflexes.push(read(&file)?);
            } else if name != PACK_FILE && !is_folder {
                return Err(Error::invalid(format!("{}. Rename it.", wrong())));
            } else if name == "pack.yml" || name.to_lowercase().contains(".rfx") {
                notices.push(format!("{}, so it is left out.", wrong()));
            }
        }
    }
    let built_in: Vec<_> = toolcrib_builtin::MANIFESTS.iter().filter_map(|bytes| Manifest::parse(bytes).ok()).collect();
    let definitions = toolcrib_rfx::import(&sources, &built_in).map_err(|mut error| {
        notices.iter().for_each(|notice| error.message += &format!("\n{notice}"));
        error
    })?;
    let (manifest, limits) = (Some(definitions.manifest.as_bytes()), &setup.config.limits);
    let pack = Pack::assemble(toolcrib_builtin::RFX.to_vec(), manifest, &definitions.assets, limits)?;
    notices.extend(definitions.notices);
    Ok(Imported { pack, notices })
}

/// A folder's name, a single file's, or for several that of the folder that holds the first.
fn fallback_name(paths: &[PathBuf]) -> String {
    let real = paths.first().and_then(|path| path.canonicalize().ok()).unwrap_or_default();
    let named = if paths.len() > 1 && !real.is_dir() { real.parent().unwrap_or(&real) } else { &real };
    file_name(named).trim_end_matches(REFLEX_ENDING).to_owned()
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// Without dot files, among which macOS and editors leave their own.
fn list(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    let entries = std::fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut files: Vec<PathBuf> = entries.map_err(|error| unreadable(folder, &error))?;
    files.retain(|file| !file_name(file).starts_with('.'));
    files.sort();
    Ok(files)
}

/// One byte past the limit, for the importer to refuse.
fn read(path: &Path) -> Result<File, Error> {
    let mut bytes = Vec::new();
    let regular = path
        .metadata()
        .and_then(|found| found.is_file().then_some(()).ok_or(std::io::Error::other("it is not a regular file")));
    let read = regular.and_then(|()| std::fs::File::open(path)?.take(LARGEST_FILE as u64 + 1).read_to_end(&mut bytes));
    read.map_err(|error| unreadable(path, &error))?;
    Ok(File { path: path.to_string_lossy().into_owned(), bytes })
}

fn unreadable(path: &Path, error: &std::io::Error) -> Error {
    Error::invalid(format!("Cannot read {}: {error}.", quote(&path.to_string_lossy())))
}
