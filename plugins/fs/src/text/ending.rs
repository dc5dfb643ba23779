//! The last line end of a file.
//!
//! Changes by whole lines are worked out as if every line were ended. This squares them with a
//! file whose last line is not, before the change or after it.

use super::document::Splice;

/// For a text of `length` bytes with no final line end. `splices` are in order, and no two touch.
pub(crate) fn settle(splices: &mut Vec<Splice>, length: usize, wants_newline: bool) {
    match splices.last_mut().filter(|last| last.range.end >= length) {
        Some(last) => {
            if last.range.start >= length {
                last.text.to_mut().insert(0, '\n');
            }
            last.range = last.range.start.min(length)..length;
            if !wants_newline {
                remove(splices, length);
            }
        }
        None if wants_newline => splices.push(Splice::new(length..length, "\n")),
        None => {}
    }
}

/// Drops the line end that the text would finish with after `splices`.
pub(crate) fn remove(splices: &mut Vec<Splice>, length: usize) {
    match splices.last_mut().filter(|last| last.range.end == length) {
        Some(last) if last.text.is_empty() => last.range.start = last.range.start.saturating_sub(1),
        Some(last) if last.text.ends_with('\n') => drop(last.text.to_mut().pop()),
        Some(_) => {}
        None => splices.push(Splice::new(length.saturating_sub(1)..length, "")),
    }
}
