//! Lists the templates, the WIT and each SDK's real sources, for `src/carried.rs` to embed.

#![allow(clippy::disallowed_methods, reason = "a build script")]

use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs};

use toml::{Table, Value};

type Result<T> = std::result::Result<T, Box<dyn Error>>;
/// Each file's path in a pack, and its text.
type Files = Vec<(String, String)>;

const WIT: &str = "wit/1.0.0";
/// The crates of the Rust SDK: each one's name, its folder here, and its folder in the carried SDK.
const CRATES: [(&str, &str, &str); 3] = [
    ("toolcrib-sdk", "plugins/sdk", ""),
    ("toolcrib-sdk-macros", "plugins/sdk/macros", "macros/"),
    ("toolcrib-policy", "host/policy", "policy/"),
];

fn main() -> Result<()> {
    env::set_current_dir(Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("../.."))?;
    let mut lists = vec![
        ("WIT", tree(WIT, "wit/")?),
        ("RUST_SDK", rust_sdk()?),
        ("PYTHON_SDK", tree("plugins/sdk/python", "")?),
        ("JS_SDK", tree("plugins/sdk/js", "")?),
    ];
    for (name, folder) in [("COMMON", "common"), ("RUST", "rust"), ("PYTHON", "python"), ("JS", "js")] {
        lists.push((name, tree(&format!("host/author/templates/{folder}"), "")?));
    }
    let code: String = lists.iter().map(|(name, files)| format!("static {name}: Files = &{files:?};\n")).collect();
    Ok(fs::write(PathBuf::from(env::var("OUT_DIR")?).join("carried.rs"), code)?)
}

/// Cargo or git would act on a template under its real name, so that ends in `.in`.
fn tree(folder: &str, prefix: &str) -> Result<Files> {
    println!("cargo::rerun-if-changed=../../{folder}");
    let mut files = Files::new();
    for entry in fs::read_dir(folder)? {
        let name = entry?.file_name().to_string_lossy().into_owned();
        let (path, stem) = (format!("{folder}/{name}"), name.strip_suffix(".in"));
        if stem.is_none() && (name.starts_with('.') || name.ends_with('~') || name == "__pycache__") {
            continue;
        }
        if Path::new(&path).is_dir() {
            files.extend(tree(&path, &format!("{prefix}{name}/"))?);
        } else {
            files.push((format!("{prefix}{}", stem.unwrap_or(&name)), read(&path)?));
        }
    }
    files.sort();
    Ok(files)
}

fn read(path: &str) -> Result<String> {
    println!("cargo::rerun-if-changed=../../{path}");
    Ok(fs::read_to_string(path).map_err(|error| format!("{path}: {error}"))?)
}

fn rust_sdk() -> Result<Files> {
    let root: Table = read("Cargo.toml")?.parse()?;
    let mut files = Files::new();
    for (_, source, carried) in CRATES {
        let manifest = stand_alone(read(&format!("{source}/Cargo.toml"))?.parse()?, &root["workspace"], carried);
        files.push((format!("{carried}Cargo.toml"), toml::to_string(&manifest)?));
        let sources = tree(&format!("{source}/src"), &format!("{carried}src/"))?;
        files.extend(sources.into_iter().map(|(path, text)| (path, text.replace(&format!("../../{WIT}"), "wit"))));
    }
    Ok(files)
}

/// A crate's manifest, with all that it takes from this workspace written out.
fn stand_alone(mut manifest: Table, workspace: &Value, folder: &str) -> Table {
    manifest.retain(|key, _| ["package", "lib", "dependencies"].contains(&key));
    for section in ["package", "dependencies"] {
        let entries = manifest.get_mut(section).and_then(Value::as_table_mut).into_iter().flatten();
        for (key, value) in entries.filter(|(_, value)| value.get("workspace").is_some()) {
            assert_eq!(value.as_table().map(Table::len), Some(1), "`{key}` adds to what it inherits");
            *value = workspace[section][key].clone();
            if let Some(path) = value.get_mut("path") {
                let carried = CRATES.iter().find(|(name, ..)| name == key);
                let (.., carried) = carried.unwrap_or_else(|| panic!("the SDK needs `{key}`: add it to CRATES"));
                *path = format!("{}{carried}", if folder.is_empty() { "" } else { "../" }).into();
            }
        }
    }
    manifest
}
