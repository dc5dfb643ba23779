//! Finds and reads the rules of a call.

use toolcrib_kit::codec::{BOM, Sniffed, sniff};
use toolcrib_kit::extension;
use toolcrib_kit::text::escaped;
use toolcrib_rules::{File, REACH, Rules, Source};
use toolcrib_sdk::workspace::{self, Kind};
use toolcrib_sdk::{Error, Result};

use super::{few, named, walk};

/// For all of a call's files of rules together.
const MOST_BYTES: u64 = 16 << 20;
/// YARA's name, where none is given.
pub const DEFAULT_NAMESPACE: &str = "default";

pub fn compile(text: Option<String>, path: Option<String>, gaps: &mut Vec<String>) -> Result<Rules> {
    let mut reader = Reader { left: MOST_BYTES };
    let loaded = match (text, path) {
        (Some(text), None) => vec![reader.load(DEFAULT_NAMESPACE, file("rules".into(), &text))],
        (None, Some(path)) if workspace::stat(&path)?.kind == Kind::Folder => reader.load_folder(&path, gaps)?,
        (None, Some(path)) => {
            let file = reader.read(&path)?;
            vec![reader.load(DEFAULT_NAMESPACE, file)]
        }
        _ => return Err(Error::invalid("Give either `rules`, their text, or `rules_path`, a file or a folder.")),
    };
    let mut problems = Vec::new();
    let sources = loaded.into_iter().filter_map(|source| source.map_err(|why| problems.push(why)).ok()).collect();
    let (rules, uncompiled) = Rules::compile(sources);
    problems.extend(uncompiled.iter().map(ToString::to_string));
    if rules.count() == 0 {
        let lines: Vec<_> = few(problems).iter().map(|problem| escaped(problem)).collect();
        return Err(Error::invalid(match lines.is_empty() {
            true => "There are no rules in that. In a folder, they are in files that end in .yar or .yara.".into(),
            false => lines.join("\n"),
        }));
    }
    gaps.extend(few(problems.iter().map(|problem| format!("A file of rules was left out: {problem}")).collect()));
    if rules.ask_for_verification() {
        gaps.push("Signatures are not verified, so `pe.is_signed` and `verified` are never true".into());
    }
    if !rules.far_jumps().is_empty() {
        gaps.push(format!(
            "A match longer than {REACH} bytes may be missed, and the jumps in {} allow one. Split such a string, and compare its parts' places, as in `@b > @a`",
            named(rules.far_jumps().iter())
        ));
    }
    Ok(rules)
}

struct Reader {
    left: u64,
}

impl Reader {
    fn load_folder(&mut self, path: &str, gaps: &mut Vec<String>) -> Result<Vec<Result<Source, String>>> {
        let mut entries = walk(path, gaps)?;
        entries.retain(|entry| matches!(extension(&entry.path).as_str(), "yar" | "yara"));
        if entries.iter().map(|entry| entry.size).sum::<u64>() > MOST_BYTES {
            return Err(too_much());
        }
        let load = |entry: &workspace::Metadata| {
            let file = self.read(&entry.path).map_err(|error| error.message)?;
            self.load(&entry.path, file)
        };
        Ok(entries.iter().map(load).collect())
    }

    fn load(&mut self, namespace: &str, file: File) -> Result<Source, String> {
        let mut read = |path: &str| self.read(path).map_err(|error| error.message);
        Source::load(namespace, file, &mut read).map_err(|problem| problem.to_string())
    }

    fn read(&mut self, path: &str) -> Result<File> {
        self.left = self.left.checked_sub(workspace::stat(path)?.size).ok_or_else(too_much)?;
        let workspace::Contents { path, bytes, .. } = workspace::read(path)?;
        match sniff(&bytes) {
            Sniffed::Known(codec) => Ok(file(path, &codec.decode(&bytes))),
            // To YARA a string is the file's own bytes, whatever their encoding. Escapes keep that meaning.
            Sniffed::AsciiBased => {
                let chunks =
                    bytes.utf8_chunks().map(|chunk| format!("{}{}", chunk.valid(), chunk.invalid().escape_ascii()));
                Ok(file(path, &chunks.collect::<String>()))
            }
            Sniffed::Binary => Err(Error::invalid(format!(
                "{} is not text. Give the rules' source: compiled rules cannot be loaded.",
                escaped(&path)
            ))),
        }
    }
}

fn file(path: String, text: &str) -> File {
    // After a bare CR, a `//` comment would go on and silently take rules with it.
    let text = text.trim_start_matches(BOM).replace("\r\n", "\n").replace('\r', "\n");
    // boreal rejects a last line that is such a comment and has no end.
    File { path, text: text + "\n" }
}

fn too_much() -> Error {
    Error::limit(format!("The rules are over {} MiB. Use a part of them at a time.", MOST_BYTES >> 20))
}
