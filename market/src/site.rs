//! A market's static site. Whatever a publisher wrote is only ever text in it.

mod pages;
mod serve;

use std::fs;
use std::path::Path;

pub(crate) use pages::pack_page;
pub use serve::serve_folder;
use toolcrib_packfile::save;
use toolcrib_policy::Error;

use crate::{Index, Key, cannot};

/// Those at the top of a market's folder.
pub(crate) const FILES: [&str; 4] = ["index.html", "site.css", "site.js", "market.pub"];

/// Git would otherwise be free to change line ends, and so break the signature.
const ATTRIBUTES: &str = "index.json -text\n*.wasm binary\n";

pub(crate) fn page_path(name: &str) -> String {
    format!("pack/{name}.html")
}

/// Everything but the packs' own pages.
pub(crate) fn write_front(folder: &Path, index: &Index, key: &Key) -> Result<(), Error> {
    let (front, public) = (pages::front_page(index), key.public_line());
    let contents = [&front, include_str!("site/site.css"), include_str!("site/site.js"), &public];
    FILES.into_iter().zip(contents).try_for_each(|(name, content)| write(folder, name, content.as_bytes()))?;
    if folder.join(".gitattributes").exists() {
        return Ok(());
    }
    write(folder, ".gitattributes", ATTRIBUTES.as_bytes())
}

/// Leaves a file alone if it is right already, so that caches of it hold.
pub(crate) fn write(folder: &Path, name: &str, bytes: &[u8]) -> Result<(), Error> {
    let path = folder.join(name);
    if toolcrib_packfile::read_bounded(&path, bytes.len() as u64).is_ok_and(|found| found.as_deref() == Some(bytes)) {
        return Ok(());
    }
    fs::create_dir_all(path.parent().unwrap_or(folder))
        .and_then(|()| save(&path, bytes))
        .map_err(cannot("write", &path))
}
