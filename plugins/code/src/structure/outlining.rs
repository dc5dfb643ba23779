//! `outline` and `syntax`, which parse afresh and use no index.

use toolcrib_kit::{counted, extension};
use toolcrib_sdk::workspace::{self, Kind};
use toolcrib_sdk::{Output, Result, Value, json};
use toolcrib_syntax::{Definition, Fault, Reader};

use super::source::{self, LARGEST, is_source};
use super::{result, span, with_reader};

const MOST_FILES: usize = 50;
const LANGUAGES: &str = "Rust, Python, JavaScript, TypeScript, Go, C, C++, Java, C# and Ruby";

pub(crate) fn outline(path: &str, depth: Option<usize>) -> Result<Output> {
    let found = workspace::stat(path)?;
    with_reader(|reader| {
        if found.kind != Kind::Folder {
            let (lines, notes, data) = of_file(reader, &found.path, depth.unwrap_or(usize::MAX))?;
            return Ok(result(lines, notes, data));
        }
        let entries = workspace::list(&found.path)?;
        let paths: Vec<_> = entries.iter().filter(|entry| entry.kind == Kind::File && is_source(&entry.path)).collect();
        let (mut all, mut files) = (Vec::new(), Vec::new());
        for entry in paths.iter().take(MOST_FILES) {
            let failed = |error: toolcrib_sdk::Error| (Vec::new(), vec![error.message], json!({ "file": entry.path }));
            let (lines, notes, data) = of_file(reader, &entry.path, depth.unwrap_or(1)).unwrap_or_else(failed);
            let lines = lines.into_iter().chain(notes.into_iter().map(|note| format!("[{note}]")));
            all.extend([entry.path.clone()].into_iter().chain(lines.map(|line| format!("  {line}"))));
            files.push(data);
        }
        let note = match paths.len() {
            0 => Some("No source file is directly in it. code.map looks below.".to_owned()),
            count => (count > MOST_FILES)
                .then(|| format!("{} more. code.map shows them in brief.", counted(count - MOST_FILES, "file"))),
        };
        Ok(result(all, note.into_iter().collect(), json!({ "files": files })))
    })
}

/// Its lines, its notes and its data.
fn of_file(reader: &mut Reader, path: &str, depth: usize) -> Result<(Vec<String>, Vec<String>, Value)> {
    let nothing = |note: String| Ok((Vec::new(), vec![note], json!({ "file": path, "definitions": [] })));
    if !is_source(path) {
        return nothing(format!("Outlines are for {LANGUAGES}. code.symbols asks a language server."));
    }
    let file = workspace::open(path)?;
    let (bytes, is_cut) = (file.read(0, LARGEST as u32)?, file.metadata().size > LARGEST);
    let text = match source::text(&bytes) {
        Ok(text) => text,
        Err(why) => return nothing(format!("It is {}, and has no outline.", why.words())),
    };
    let text = if is_cut { &text[..text.rfind('\n').unwrap_or(0)] } else { &text[..] };
    let outline = reader.outline(&extension(path), text);
    if outline.language.is_none() {
        return nothing("It takes too long to parse, and has no outline.".to_owned());
    }
    let each = outline.definitions.iter().filter(|definition| definition.depth < depth).map(|definition| {
        let Definition { kind, name, container, signature, depth, lines, .. } = definition;
        let data = json!({ "name": name, "kind": kind.to_string(), "container": container, "signature": signature, "lines": [lines.0, lines.1] });
        (format!("{}{} {signature}", "  ".repeat(*depth), span(*lines)), data)
    });
    let (mut lines, definitions): (Vec<_>, Vec<_>) = each.unzip();
    lines.extend(lines.is_empty().then(|| "No definitions.".to_owned()));
    let note = match outline.fault {
        _ if is_cut => Some(format!("It is over 1 MiB, so this ends at line {}.", text.lines().count())),
        fault => {
            fault.map(|Fault { line, message }| format!("Line {line} does not parse: {message}. Some may be missing."))
        }
    };
    Ok((lines, note.into_iter().collect(), json!({ "file": path, "definitions": definitions })))
}

pub(crate) fn syntax(path: &str, content: &str) -> Result<Output> {
    let is_parsed = content.len() as u64 <= LARGEST;
    let outline =
        with_reader(|reader| Ok(if is_parsed { reader.check(&extension(path), content) } else { Default::default() }))?;
    let text = match (outline.language, &outline.fault) {
        (None, _) => format!("It is not checked: that is for up to 1 MiB of {LANGUAGES}."),
        (Some(language), None) => format!("It parses as {language}."),
        (Some(language), Some(Fault { line, message })) => {
            format!("It does not parse as {language}: {message}, at line {line}.")
        }
    };
    let error = outline.fault.map(|Fault { line, message }| json!({ "line": line, "message": message }));
    Ok(Output::from(text).with_data(&json!({ "language": outline.language, "error": error })))
}
