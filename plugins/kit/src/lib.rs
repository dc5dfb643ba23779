//! What several built-in packs have in common.

#![allow(missing_docs, reason = "it is not for the authors of other packs")]

pub mod address;
pub mod align;
pub mod codec;
pub mod document;
pub mod finding;
pub mod fold;
pub mod guess;
pub mod json;
pub mod lines;
pub mod paths;
pub mod reply;
pub mod text;
pub mod venv;
pub mod walk;

/// The endings of the files that the `code` pack parses.
pub const PARSED: [&str; 27] = [
    "rs", "py", "pyi", "js", "jsx", "mjs", "cjs", "ts", "mts", "cts", "tsx", "go", "c", "h", "cc", "cpp", "cxx", "c++",
    "hh", "hpp", "hxx", "ipp", "java", "cs", "rb", "rake", "gemspec",
];

/// A path's ending, in lower case.
pub fn extension(path: &str) -> String {
    let name = path.rsplit('/').next().unwrap_or_default();
    name.rsplit_once('.').map_or_else(String::new, |(_, extension)| extension.to_ascii_lowercase())
}

/// `1 file`, `2 files`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
