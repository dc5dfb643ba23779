//! Carrying an edit from a reprinted file over to the file as its owner wrote it.
//!
//! toml_edit does not print a file back exactly: it writes LF throughout, gathers dotted keys that
//! share a prefix, and spells each table's name the way it first met it.

use similar::{Algorithm, DiffTag, capture_diff_slices};

/// Applies to `source` what changed from `reprinted` to `edited`. `reprinted` must hold the lines
/// of `source`, though perhaps moved or respelt. Untouched lines keep their place and their bytes.
pub(super) fn carry_over(source: &str, reprinted: &str, edited: &str) -> Option<String> {
    let [source_lines, reprinted, edited] = [source, reprinted, edited].map(|text| text.lines().collect::<Vec<_>>());
    let origins = origins(&reprinted, &source_lines)?;

    // Slot 0 is the top of the file, slot n + 1 holds line n, and the last is the bottom.
    let mut slots: Vec<Vec<&str>> = vec![Vec::new()];
    slots.extend(source.split_inclusive('\n').map(|line| vec![line]));
    slots.push(Vec::new());
    for op in capture_diff_slices(Algorithm::Myers, &reprinted, &edited) {
        let (tag, old, new) = op.as_tag_tuple();
        if tag == DiffTag::Equal {
            continue;
        }
        for line in old.clone() {
            slots[origins[line] + 1].clear();
        }
        let slot = match old.end {
            0 => 0,
            end if end == reprinted.len() && old.is_empty() => slots.len() - 1,
            end => origins[end - 1] + 1,
        };
        slots[slot].extend(&edited[new]);
    }
    Some(join(source, slots.into_iter().flatten()))
}

/// Joins lines, giving those without a line end the one that most of `source` has.
pub(super) fn join<'a>(source: &str, lines: impl Iterator<Item = &'a str>) -> String {
    let mostly_crlf = 2 * source.matches("\r\n").count() > source.matches('\n').count();
    let line_end = if mostly_crlf { "\r\n" } else { "\n" };
    lines.flat_map(|line| [line, if line.ends_with('\n') { "" } else { line_end }]).collect()
}

/// For each reprinted line, the index of the source line that it came from.
fn origins(reprinted: &[&str], source: &[&str]) -> Option<Vec<usize>> {
    let mut origins = vec![0; reprinted.len()];
    let (mut strays, mut free) = (Vec::new(), Vec::new());
    for op in capture_diff_slices(Algorithm::Myers, reprinted, source) {
        match op.as_tag_tuple() {
            (DiffTag::Equal, lines, from) => lines.zip(from).for_each(|(line, from)| origins[line] = from),
            (_, lines, from) => {
                strays.extend(lines);
                free.extend(from);
            }
        }
    }
    // A moved line is found by its text; the respelt ones that remain are still in order.
    strays.retain(|&line| {
        let moved = free.iter().position(|&from| source[from] == reprinted[line]);
        moved.map(|at| origins[line] = free.remove(at)).is_none()
    });
    if strays.len() != free.len() {
        return None;
    }
    strays.into_iter().zip(free).for_each(|(line, from)| origins[line] = from);
    Some(origins)
}
