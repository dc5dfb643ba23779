//! The README and docs/ against the product.

mod examples;
mod links;
mod promises;
mod readme;
mod reference;

use std::fs;
use std::path::{Path, PathBuf};

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

fn checkout() -> PathBuf {
    // Not `env!`: checkouts that share a target folder may share this binary.
    let package = std::env::var_os("CARGO_MANIFEST_DIR").expect("cargo runs the tests");
    Path::new(&package).join("../..").canonicalize().unwrap()
}

/// The text of a file, by its path in the checkout.
#[track_caller]
fn read(path: impl AsRef<Path>) -> String {
    fs::read_to_string(checkout().join(&path)).unwrap_or_else(|error| panic!("{:?}: {error}", path.as_ref()))
}

/// The files with this extension at any depth of a folder of the checkout, in order.
fn files_under(folder: &str, extension: &str) -> Vec<String> {
    let mut found = Vec::new();
    for entry in fs::read_dir(checkout().join(folder)).unwrap().map(Result::unwrap) {
        let name = entry.file_name().into_string().unwrap();
        let path = format!("{folder}/{name}");
        if entry.file_type().unwrap().is_dir() && !name.starts_with('.') && name != "node_modules" {
            found.extend(files_under(&path, extension));
        } else if entry.path().extension().is_some_and(|own| own == extension) {
            found.push(path);
        }
    }
    found.sort();
    found
}

fn pages() -> Vec<String> {
    ["README.md", "examples/README.md"].map(String::from).into_iter().chain(files_under("docs", "md")).collect()
}

fn markdown(text: &str) -> Parser<'_> {
    Parser::new_ext(text, Options::ENABLE_TABLES)
}

/// Each fenced block of a page: what follows its opening fence, and its text.
fn blocks(page: &str) -> Vec<(String, String)> {
    let (text, mut found, mut open) = (read(page), Vec::new(), None);
    for event in markdown(&text) {
        match (event, &mut open) {
            (Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))), _) => {
                open = Some((info.to_string(), String::new()));
            }
            (Event::Text(text), Some((_, code))) => code.push_str(&text),
            (Event::End(TagEnd::CodeBlock), _) => found.extend(open.take()),
            _ => {}
        }
    }
    found
}

/// The fragment that GitHub gives the first heading with this text.
fn anchor(heading: &str) -> String {
    let kept = heading.chars().filter(|c| c.is_alphanumeric() || "-_ ".contains(*c));
    kept.collect::<String>().to_lowercase().replace(' ', "-")
}
