//! The files under `assets/`, which a pack carries.

use std::path::Path;

use toolcrib_policy::{Error, Size};

use crate::files::{cannot, read, shown, walk, wrong};

/// Each asset's name and bytes. Dot files are left out, and so is all beyond the pack's folder: a pack is published.
pub(crate) fn collect(folder: &Path, limit: Size) -> Result<Vec<(String, Vec<u8>)>, Error> {
    let top = folder.join("assets");
    if !top.is_dir() {
        return Ok(Vec::new());
    }
    let (inside, mut total) = (folder.canonicalize().map_err(cannot("open", folder))?, 0);
    let asset = |path: std::path::PathBuf| {
        let real = path.canonicalize().map_err(cannot("read", &path))?;
        if !real.starts_with(&inside) || !real.is_file() {
            return Err(wrong(&path, "an asset must be a file inside the pack's folder. Put a copy here."));
        }
        total += real.metadata().map_err(cannot("read", &path))?.len();
        if total > limit.0 {
            let cause = format!("holds more than the {limit} that a pack may be (`pack_file` under [limits])");
            return Err(Error::limit(format!("{} {cause}.", shown(&top))));
        }
        let name = path.strip_prefix(&top).ok().and_then(Path::to_str);
        Ok((name.ok_or_else(|| wrong(&path, "its name is not UTF-8. Rename it."))?.to_owned(), read(&real)?))
    };
    walk(&top)?.into_iter().map(asset).collect()
}
