//! A pack's folder, and its build.

use std::fs::File;
use std::path::{Path, PathBuf};

use toolcrib_policy::{Error, Limits, Manifest};

use crate::carried::{self, SDK};
use crate::files::{cannot, document, shown, wrong};
use crate::steps::Steps;
use crate::{Language, assets, js, python, rust};

/// A folder with a valid `pack.toml`, and code in a known language.
pub struct Source {
    folder: PathBuf,
    entry: &'static str,
    language: Language,
    manifest: Manifest,
    text: String,
}

/// The parts of a pack.
pub struct Built {
    /// The component.
    pub component: Vec<u8>,
    /// Its `pack.toml`, unless the component holds that already.
    pub manifest: Option<Vec<u8>>,
    /// Each file under `assets/`, by its path from there.
    pub assets: Vec<(String, Vec<u8>)>,
}

impl Source {
    /// Reads the manifest, so that a mistake in it is found before any tool runs.
    pub fn open(folder: &Path) -> Result<Self, Error> {
        let path = folder.join("pack.toml");
        let text = document(&path)?.ok_or_else(|| {
            let remedy = "Name a pack's folder, or start one with `toolcrib pack new`.";
            Error::invalid(format!("There is no pack.toml or pack.yaml in {}. {remedy}", shown(folder)))
        })?;
        let manifest = Manifest::parse(text.as_bytes()).map_err(|error| wrong(&path, error))?;
        if manifest.name.is_reserved() {
            return Err(wrong(&path, format!("`{}` is the name of a built-in pack. Rename this one.", manifest.name)));
        }
        let (entry, language) = Language::of(folder)?;
        Ok(Self { folder: folder.to_owned(), entry, language, manifest, text })
    }

    /// Replaces the pack's copy of the SDK with this Toolcrib's.
    pub fn update_sdk(&self) -> Result<(), Error> {
        carried::replace(&self.folder, self.language)
    }

    /// Installs what is missing, and compiles what has changed. `tell` is given each slow step, and each warning.
    pub fn build(&self, limits: &Limits, tell: &dyn Fn(&str)) -> Result<Built, Error> {
        let (folder, language) = (&self.folder, self.language);
        // Two builds would install over each other.
        let _held = File::open(folder).and_then(|file| file.lock().map(|()| file)).map_err(cannot("lock", folder))?;
        let assets = assets::collect(folder, limits.pack_file)?;
        if !folder.join(SDK).exists() {
            self.update_sdk()?;
        } else if !carried::is_current(folder, language) {
            tell(&format!("{SDK}/ is not this Toolcrib's {language} SDK. `pack build --update-sdk` replaces it."));
        }
        let steps = Steps::new(folder, tell)?;
        let component = match language {
            Language::Rust => rust::build(&steps)?,
            Language::Python => python::build(&steps, &self.manifest)?,
            Language::JavaScript => js::build(&steps, &self.manifest, self.entry)?,
        };
        Ok(Built { component, manifest: (language != Language::Rust).then(|| self.text.clone().into()), assets })
    }
}
