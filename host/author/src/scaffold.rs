//! A new pack's files.

use std::fs;
use std::io::{ErrorKind, Write};
use std::path::Path;

use toolcrib_policy::{Error, PackName};

use crate::Language;
use crate::carried::{self, SDK};
use crate::files::{cannot, shown};

/// The files of a new pack, by relative path.
pub struct Scaffold(Vec<(String, String)>);

impl Scaffold {
    /// A small pack in this language, with its SDK.
    pub fn new(language: Language, name: &PackName) -> Self {
        let mut scaffold = Self::from_template(carried::template(language), name);
        scaffold.0.extend(carried::sdk(language).map(|(path, text)| (format!("{SDK}/{path}"), text.to_string())));
        scaffold
    }

    /// From paths and texts, in which `__NAME__` stands for the pack's name.
    pub fn from_template<'a>(files: impl IntoIterator<Item = &'a (&'a str, &'a str)>, name: &PackName) -> Self {
        let fill = |text: &str| text.replace("__NAME__", name.as_str());
        Self(files.into_iter().map(|(path, text)| (fill(path), fill(text))).collect())
    }

    /// The paths of the files that are the author's to edit.
    pub fn own_files(&self) -> Vec<&str> {
        self.0.iter().map(|(path, _)| path.as_str()).filter(|path| !path.starts_with(SDK)).collect()
    }

    /// Writes them into a folder that is new, or empty but for git's own.
    pub fn write(&self, folder: &Path) -> Result<(), Error> {
        let taken = match fs::read_dir(folder) {
            Ok(entries) => entries.flatten().map(|entry| entry.file_name()).filter(|name| name != ".git").min(),
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            Err(error) => return Err(Error::invalid(cannot("make a pack in", folder)(error).message)),
        };
        if let Some(name) = taken {
            return Err(Error::invalid(format!(
                "{} is not empty: it holds {}. Name a new folder, as in `toolcrib pack new my-pack`.",
                shown(folder),
                shown(name.as_ref())
            )));
        }
        self.0.iter().try_for_each(|(path, text)| {
            let path = folder.join(path);
            let made = path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::File::create_new(&path));
            made.and_then(|mut file| file.write_all(text.as_bytes())).map_err(cannot("write", &path))
        })
    }
}

/// A new pack's name: the one given, or else one made of its folder's.
pub fn name_for(folder: &Path, given: Option<&str>) -> Result<PackName, Error> {
    let whole = folder.canonicalize().or_else(|_| std::path::absolute(folder)).unwrap_or_default();
    let of_folder =
        whole.file_name().unwrap_or_default().to_string_lossy().to_lowercase().replace([' ', '_', '.'], "-");
    let choose = |cause: String| Error::invalid(format!("{cause}. Choose another with `--name`."));
    let name: PackName = given.unwrap_or(&of_folder).parse().map_err(|error: Error| choose(error.message))?;
    if name.is_reserved() {
        return Err(choose(format!("`{name}` is the name of a built-in pack")));
    }
    Ok(name)
}
