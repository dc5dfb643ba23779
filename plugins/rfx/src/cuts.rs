//! Tells a step's whole output from a part of it, which must not be used as data.
//!
//! Tools say what they left out only in notes for a model, so this reads those. Text that merely
//! looks like one fails a run, which is the safer mistake.

use toolcrib_rfx_plan::Step;
use toolcrib_sdk::{Error, Value};

/// How the note of the host's own cut starts. Any tool's result may have it.
const CUT: &str = "[Cut: ";
/// Words from the notes of `fs`, `git` and exec reflexes.
const PARTIAL: [&str; 11] = [
    "Go on with offset=",
    "No room was left",
    "raise limit",
    "Raise limit",
    "Raise `limit`",
    "so there may be more",
    "could not be read",
    " follow: offset=",
    " more. Narrow ",
    "Left out as hidden",
    "output were dropped",
];
/// `grep` shortens no line of fewer bytes, so an ellipsis that ends one is the file's own.
const SHORTEST_CUT_LINE: usize = 200;

/// The output of a step that was called with `arguments`, or the error for a step that would use it.
pub(crate) fn whole<'a>(step: &Step, arguments: &Value, text: &'a str) -> Result<&'a str, Error> {
    let text = without_page_note(step, arguments, text).unwrap_or(text);
    let is_command = step.tool.starts_with("exec.");
    let sign = |line: &'a str| if line.starts_with(CUT) { Some(line) } else { omission(line).filter(|_| !is_command) };
    let Some(sign) = text.lines().find_map(sign) else { return Ok(text) };
    let remedy = if is_command {
        "Have the command write to a file, as with `> out.txt`, or print less."
    } else {
        "Have that step ask for less, raise its `limit` or a called reflex's `ingress_cap`, or use files in a `bash` step."
    };
    let id = &step.label;
    Err(Error::limit(format!(
        "The output of `{id}` was cut, so `{{{{ steps.{id}.output }}}}` cannot be used: {sign}\n{remedy}"
    )))
}

/// What in a line shows that something was left out.
fn omission(line: &str) -> Option<&str> {
    let note = line.trim_start();
    if note.starts_with('[') && note.ends_with(']') && PARTIAL.iter().any(|words| note.contains(words)) {
        return Some(note);
    }
    let by_read = line.rsplit_once("[cut, ").is_some_and(|(_, rest)| rest.contains(" more: offset="));
    let by_grep = (line.len() >= SHORTEST_CUT_LINE && line.ends_with('…'))
        || line.split_once("[column ").is_some_and(|(_, rest)| rest.contains("] …"));
    (by_read || by_grep).then_some("a long line was shortened.")
}

/// A `read` that got as far as its `to_line` is whole, though it notes that the file goes on.
fn without_page_note<'a>(step: &Step, arguments: &Value, text: &'a str) -> Option<&'a str> {
    let (lines, note) = text.rsplit_once('\n')?;
    let next = arguments["offset"].as_u64().unwrap_or(1).checked_add(arguments["limit"].as_u64()?)?;
    let has_range = step.in_dialect && step.arguments.iter().any(|(name, _)| name == "to_line");
    (has_range && note.starts_with("[Lines ") && note.ends_with(&format!(" offset={next}.]"))).then_some(lines)
}
