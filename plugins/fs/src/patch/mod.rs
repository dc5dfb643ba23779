//! Patches: each form is parsed into the same steps.

mod blocks;
mod envelope;
mod header;
pub(crate) mod hunk;
#[cfg(test)]
mod tests;
mod unified;

use std::borrow::Cow;

use toolcrib_sdk::{Error, ErrorKind, Result};

use self::hunk::Hunk;
use crate::edit::{self, Which};
use crate::text::align::align;
use crate::text::codec::{BOM, Codec};
use crate::text::document::Document;
use crate::text::lines;

/// One thing to do to one file.
#[derive(Debug, Default)]
pub(crate) struct Step<'a> {
    /// What the file may be called. The first that exists is meant, or else the first.
    pub(crate) names: Vec<String>,
    pub(crate) action: Action,
    pub(crate) content: Content<'a>,
    pub(crate) executable: Option<bool>,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) enum Action {
    #[default]
    Update,
    Create,
    Delete,
    Rename(String),
    Copy(String),
}

/// How a file's text changes.
#[derive(Debug, Default)]
pub(crate) enum Content<'a> {
    #[default]
    Same,
    Hunks(Vec<Hunk<'a>>),
    /// Whole lines to find and replace, and where they may start, from 0.
    Block {
        old: String,
        new: String,
        hint: Option<usize>,
    },
    Edit {
        old: &'a str,
        new: &'a str,
        which: Which,
    },
}

/// A file's new bytes, and what the caller would not expect.
pub(crate) type Applied = (Vec<u8>, Option<&'static str>);

impl Content<'_> {
    /// Whether it needs nothing to be there, and so can make a new file.
    pub(crate) fn only_adds(&self) -> bool {
        match self {
            Self::Same => false,
            Self::Hunks(hunks) => hunks.iter().all(|hunk| hunk.old().is_empty() && hunk.hint.unwrap_or(0) == 0),
            Self::Block { old, .. } => old.is_empty(),
            Self::Edit { old, .. } => old.is_empty(),
        }
    }

    pub(crate) fn apply(&self, bytes: &[u8], codec: Codec) -> Result<Applied> {
        let open = |known: &str| Document::new(bytes, codec.knowing(bytes, known));
        let replace = |document: &Document, old: &str, new: &str, which| {
            edit::replace(document, old, new, which).map(|edited| (edited.spliced.bytes, edited.note))
        };
        match self {
            Self::Same => Ok((bytes.to_vec(), None)),
            Self::Hunks(hunks) => hunk::apply(&open(&hunks.iter().map(Hunk::old).collect::<String>()), hunks),
            Self::Edit { old, new, which } => replace(&open(old), old, new, *which),
            Self::Block { old, new, hint } => {
                let document = open(old);
                if lines::is_blank(old) && !lines::is_blank(&document.text) {
                    return Err(Error::invalid("SEARCH is empty, but the file is not. Give the lines to replace."));
                }
                hunk::apply(&document, &[Hunk { lines: align(old, new), hint: *hint, ..Hunk::default() }]).or_else(
                    |error| {
                        // Models also search for part of a line.
                        let [old, new] = [old, new].map(|text| text.strip_suffix('\n').unwrap_or(text));
                        if error.kind == ErrorKind::NotFound && document.text.contains(old) {
                            replace(&document, old, new, Which::Only)
                        } else {
                            Err(error)
                        }
                    },
                )
            }
        }
    }
}

#[derive(Clone, Copy)]
enum Form {
    Unified,
    Envelope,
    Blocks,
}

/// The first marker decides, since a patch may be about a file that holds another form's.
fn form(line: &str) -> Option<Form> {
    if envelope::starts(line) {
        Some(Form::Envelope)
    } else if blocks::starts(line) {
        Some(Form::Blocks)
    } else {
        unified::starts(line).then_some(Form::Unified)
    }
}

fn first_marker(patch: &str) -> Option<&str> {
    patch.split_inclusive('\n').find(|line| form(line.trim()).is_some())
}

/// Undoes what happens to a patch on its way here: a BOM, CRLF or CR on every line, indentation as a whole.
pub(crate) fn tidy(patch: &str) -> Cow<'_, str> {
    let patch = patch.trim_start_matches(BOM);
    // A diff of a CRLF file has CRs too, but not on its own markers.
    let is_crlf = first_marker(patch).is_some_and(|line| line.ends_with("\r\n"));
    let patch = match is_crlf {
        true => lines::with_lf(patch),
        false if patch.contains('\n') => patch.into(),
        false => patch.replace('\r', "\n").into(),
    };
    let margin = first_marker(&patch).map_or("", lines::indent);
    if margin.is_empty() || patch.lines().any(|line| form(line).is_some() && lines::indent(line).is_empty()) {
        return patch;
    }
    patch.split_inclusive('\n').map(|line| line.strip_prefix(margin).unwrap_or(line)).collect::<String>().into()
}

/// Parses a patch that has been through [`tidy`]. `path` is the file that the caller named.
pub(crate) fn parse<'a>(patch: &'a str, path: Option<&str>) -> Result<Vec<Step<'a>>> {
    let lines: Vec<_> = patch.split_inclusive('\n').collect();
    let steps = match lines.iter().find_map(|line| form(line.trim_end())) {
        Some(Form::Unified) => unified::parse(&lines, path)?,
        Some(Form::Envelope) => envelope::parse(&lines)?,
        Some(Form::Blocks) => blocks::parse(&lines, path)?,
        None => Vec::new(),
    };
    if steps.is_empty() {
        return Err(Error::invalid(
            "The patch has no hunks. Send a unified diff (`--- a/FILE`, `+++ b/FILE`, `@@`, then lines that start \
             with a space, `-` or `+`), a `*** Begin Patch` block, SEARCH/REPLACE blocks, or `edits`.",
        ));
    }
    if steps.iter().any(|step| step.names.is_empty()) {
        return Err(Error::invalid("The patch does not say which file to change. Pass `path`."));
    }
    Ok(steps)
}

/// An error about the line at `index`, from 0.
fn malformed(index: usize, why: &str) -> Error {
    Error::invalid(format!("Line {} of the patch: {why}", index + 1))
}

fn is_fence(line: &str) -> bool {
    line.starts_with("```") || line.starts_with("~~~")
}
