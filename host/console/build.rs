//! Lists the files of `page/`, so that the binary carries them.

use std::error::Error;
use std::fmt::Write;
use std::path::PathBuf;

#[expect(clippy::disallowed_methods, reason = "a build script's own output")]
fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=page");
    let folder = PathBuf::from(std::env::var("CARGO_MANIFEST_DIR")?).join("page");
    let mut files = folder.read_dir()?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
    files.sort();
    let out = PathBuf::from(std::env::var("OUT_DIR")?);
    let mut list = String::from("&[\n");
    for file in files {
        let name = file.file_name().and_then(|name| name.to_str()).filter(|name| !name.starts_with('.'));
        let kind = match file.extension().and_then(|extension| extension.to_str()) {
            Some("html") => "text/html; charset=utf-8",
            Some("css") => "text/css; charset=utf-8",
            Some("js") => "text/javascript; charset=utf-8",
            Some("svg") => "image/svg+xml",
            _ => continue,
        };
        if let Some(name) = name {
            // A copy, since checkouts in different places may share a target folder.
            std::fs::copy(&file, out.join(name))?;
            writeln!(list, "    ({name:?}, {kind:?}, include_bytes!({name:?})),")?;
        }
    }
    Ok(std::fs::write(out.join("page.rs"), list + "]\n")?)
}
