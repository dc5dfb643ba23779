//! An inventory from a folder, a lock or an SBOM.

use toolcrib_inventory::{Gap, Inventory, from_folder, from_lock, is_lock, is_of_interest, sbom};
use toolcrib_kit::codec::{self, Codec, Sniffed};
use toolcrib_kit::text;
use toolcrib_sdk::workspace::{self, Kind, Selection, WalkOptions};
use toolcrib_sdk::{Error, ErrorKind, Result};

/// As a tree, a file takes several times its size.
const LARGEST: u64 = 32 << 20;
const MOST_FILES: usize = 5000;
const PAGE: u32 = 50_000;

pub fn load(path: &str) -> Result<Inventory> {
    let found = workspace::stat(path)?;
    if found.kind == Kind::Folder {
        return search(if found.path == "." { "" } else { &found.path });
    }
    let text = read(path)?.1;
    // A link is known by its own name.
    let path = if is_lock(&found.path) || !is_lock(path) { &found.path } else { path };
    let inventory = if is_lock(path) && !sbom::is_tag_value(&text) {
        from_lock(&files, path, project_name(path.rsplit_once('/').map_or("", |(folder, _)| folder)))
    } else {
        sbom::read(path, &text).map(|document| document.inventory)
    };
    inventory.map_err(|gap| Error::failed(told(&gap)))
}

fn search(folder: &str) -> Result<Inventory> {
    let start = if folder.is_empty() { "." } else { folder };
    // Not the kit's walk, which passes over links and does not say what it could not read.
    let (selection, options) = (Selection::new(start), WalkOptions::new());
    options.limit(PAGE);
    options.include_folders();
    let mut found = Vec::new();
    let coverage = loop {
        let listing = workspace::walk(&selection, &options)?;
        let is_wanted =
            |path: &String| is_of_interest(path.strip_prefix(folder).unwrap_or(path).trim_start_matches('/'));
        found.extend(
            listing
                .entries
                .iter()
                .filter(|entry| entry.kind != Kind::Folder)
                .map(|entry| entry.path.clone())
                .filter(is_wanted),
        );
        if found.len() > MOST_FILES {
            let message =
                format!("{} has over {MOST_FILES} locks and manifests. Give a folder inside it.", shown(start));
            return Err(Error::limit(message));
        }
        match listing.entries.last() {
            Some(last) if listing.total > listing.entries.len() as u64 && !listing.coverage.timed_out => {
                options.after(&last.path)
            }
            _ => break listing.coverage,
        }
    };
    let mut inventory = from_folder(&files, &found, project_name(folder));
    if coverage.timed_out {
        inventory.gaps.push(Gap::new(start, "The search ran out of time. Give a folder inside it."));
    }
    if coverage.unreadable > 0 {
        inventory
            .gaps
            .push(Gap::new(start, format!("{} of its files and folders could not be read.", coverage.unreadable)));
    }
    if inventory.files.is_empty() {
        let hint = "Cargo, npm, pnpm, uv, Poetry, requirements and Go locks are read.";
        return Err(Error::not_found(format!(
            "No lock could be read in {}. {hint}{}",
            shown(start),
            listed(&inventory.gaps)
        )));
    }
    Ok(inventory)
}

/// A pack is not told what the root is called.
fn project_name(folder: &str) -> &str {
    folder.rsplit('/').next().filter(|name| !name.is_empty()).unwrap_or("project")
}

fn files(path: &str) -> Result<Option<String>, String> {
    match read(path) {
        Ok((_, text)) => Ok(Some(text)),
        Err(error) if error.kind == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error.message),
    }
}

/// A file's version, and its text.
pub fn read(path: &str) -> Result<(String, String)> {
    if workspace::stat(path)?.size > LARGEST {
        return Err(Error::limit(format!("{} is over {} MiB, the most that is read.", shown(path), LARGEST >> 20)));
    }
    let file = workspace::read(path)?;
    // PowerShell's `>` saves UTF-16.
    let codec = if let Sniffed::Known(codec) = codec::sniff(&file.bytes) { codec } else { Codec::PLAIN };
    Ok((file.version, codec.decode(&file.bytes).into_owned()))
}

/// Words from a file, fit for one line of a result.
pub fn shown(words: &str) -> String {
    text::escaped(&text::clip(words, 300))
}

pub fn told(gap: &Gap) -> String {
    format!("{}: {}", shown(&gap.path), shown(&gap.reason))
}

/// The first gaps, each on a line of its own.
pub fn listed(gaps: &[Gap]) -> String {
    const MOST: usize = 20;
    let more = (gaps.len() > MOST).then(|| format!("and {} more", gaps.len() - MOST));
    gaps.iter().take(MOST).map(told).chain(more).map(|line| format!("\n  {line}")).collect()
}
