//! Tells a value from the white space that lays out its tags.

use serde_json::Value;

use crate::Arguments;

/// These are whole lines, so the line end before the closing tag is their last.
const LINES: [&str; 4] = ["content", "diff", "patch", "stdin"];
/// These are matched exactly, so a space at either end counts.
const EXACT: [&str; 2] = ["old_string", "new_string"];

/// Whether a parameter holds a file's text, and so is never a list.
pub(super) fn is_text(name: &str) -> bool {
    LINES.contains(&name) || EXACT.contains(&name)
}

/// `line_end` is what the call's own lines end in. So does every line of the reply, whatever the model meant.
pub(super) fn add(arguments: &mut Arguments, name: &str, between_tags: &str, line_end: &str) {
    let text = between_tags.replace(line_end, "\n");
    let Some(value) = value(name, &text) else { return };
    match arguments.get_mut(name) {
        Some(Value::Array(values)) => values.push(value.into()),
        Some(first) => *first = vec![first.take(), value.into()].into(),
        None => drop(arguments.insert(name.to_owned(), value.into())),
    }
}

/// None for a tag that a model copied from the usage and left empty.
fn value<'a>(name: &str, text: &'a str) -> Option<&'a str> {
    if !is_text(name) && !text.trim().contains('\n') {
        return Some(text.trim()).filter(|value| !value.is_empty());
    }
    // Blanks may follow the opening tag, and the closing one may be indented.
    let start = text.trim_start_matches([' ', '\t']);
    let Some(block) = start.strip_prefix('\n').or_else(|| start.strip_prefix("\r\n")) else { return Some(text) };
    let lines = block.trim_end_matches([' ', '\t']);
    Some(match lines.strip_suffix('\n') {
        None if !lines.is_empty() => block,
        Some(less) if !LINES.contains(&name) => less.strip_suffix('\r').unwrap_or(less),
        _ => lines,
    })
}
