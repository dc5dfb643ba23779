//! Turns RFX definitions into a pack, with no I/O.
//!
//! [`import`] reads a pack's YAML files and gives a `pack.toml` and some assets, which go with the
//! interpreter in `plugins/rfx`. Each reflex becomes a tool whose tier and capabilities are its own
//! risk and card, so the host enforces them as it does for any pack, and the interpreter need not be
//! trusted. All that can be checked or resolved before a call is done here.

mod card;
mod exec;
mod header;
mod link;
mod manifest;
mod node;
mod reflex;
mod schema;
mod shell;
mod steps;
mod template;
mod tools;
mod yaml;

use toolcrib_policy::{Error, Manifest, escape_controls};

use node::Remark;

/// The file that describes a pack.
pub const PACK_FILE: &str = "pack.yaml";
/// How a reflex's file name ends.
pub const REFLEX_ENDING: &str = ".rfx.yaml";
/// The most bytes that one file may have.
pub const LARGEST_FILE: usize = 256 << 10;
/// The most reflexes that a pack may have.
pub const MOST_REFLEXES: usize = 256;

/// A new pack's files: each one's relative path, and its text with `__NAME__` for the pack's name.
pub const SCAFFOLD: &[(&str, &str)] = &[
    (PACK_FILE, include_str!("../scaffold/pack.yaml")),
    ("todos.rfx.yaml", include_str!("../scaffold/todos.rfx.yaml")),
    ("cases.toml", include_str!("../scaffold/cases.toml")),
];

/// One YAML file.
#[derive(Clone, Debug)]
pub struct File {
    /// Its path, as messages should show it.
    pub path: String,
    /// Its content.
    pub bytes: Vec<u8>,
}

/// What to import.
#[derive(Clone, Debug, Default)]
pub struct Sources {
    /// `pack.yaml`, unless the reflexes are loose.
    pub pack: Option<File>,
    /// The reflexes.
    pub reflexes: Vec<File>,
    /// The pack's name, if the user chose one.
    pub name: Option<String>,
    /// Its name if nothing else gives one, such as its folder's.
    pub fallback_name: String,
}

/// What goes with the interpreter to make a pack.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Definitions {
    /// The text of its `pack.toml`.
    pub manifest: String,
    /// Its assets, by name.
    pub assets: Vec<(String, Vec<u8>)>,
    /// Where the pack differs from what was written, each with its file and line.
    pub notices: Vec<String>,
}

/// Checks and translates a pack. Steps may name the tools of `built_in`. The error has a line for
/// the first mistake in each file.
pub fn import(sources: &Sources, built_in: &[Manifest]) -> Result<Definitions, Error> {
    if !(1..=MOST_REFLEXES).contains(&sources.reflexes.len()) {
        return Err(Error::invalid(format!(
            "A pack needs 1 to {MOST_REFLEXES} reflexes, each in a file named NAME{REFLEX_ENDING}, and this has {}.",
            sources.reflexes.len()
        )));
    }
    let mut notices = Vec::new();
    let header = header::read(sources, &mut notices)?;
    let names = sources.reflexes.iter().map(|file| file.stem().to_owned()).collect();
    let tools = tools::Tools { pack: &header.name, reflexes: names, built_in };
    let (mut reflexes, mut mistakes) = (Vec::new(), Vec::new());
    for file in &sources.reflexes {
        let mut remarks = Vec::new();
        match reflex::read(file, &tools, &mut remarks) {
            Ok(reflex) => reflexes.push(reflex),
            Err(mistake) => mistakes.push(file.word(&mistake)),
        }
        notices.extend(remarks.iter().map(|remark| file.word(remark)));
    }
    if !mistakes.is_empty() {
        return Err(Error::invalid(mistakes.join("\n")));
    }
    link::link(&mut reflexes, &mut notices)?;
    manifest::write(&header, &reflexes, notices)
}

impl File {
    /// The name that the reflex in it must have.
    fn stem(&self) -> &str {
        let name = self.path.rsplit('/').next().unwrap_or_default();
        name.strip_suffix(REFLEX_ENDING).unwrap_or(name)
    }

    fn word(&self, Remark { line, text }: &Remark) -> String {
        let stop = if text.ends_with(['.', '?']) { "" } else { "." };
        escape_controls(&format!("{}, line {line}: {text}{stop}", self.path)).replace('\n', "\\n")
    }

    fn error(&self, mistake: &Remark) -> Error {
        Error::invalid(self.word(mistake))
    }
}
