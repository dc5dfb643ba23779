//! `fs.patch`. Parts: a file, and a text that is tried both as a patch and as what a true diff should make of the file.

#![no_main]
#![allow(dead_code, unused_imports, reason = "the pack's modules are included whole")]

#[path = "../../../plugins/fs/src/edit/mod.rs"]
mod edit;
#[path = "../../../plugins/fs/src/patch/mod.rs"]
mod patch;
#[path = "../../../plugins/fs/src/text/mod.rs"]
mod text;
#[path = "../../../plugins/fs/src/words.rs"]
mod words;

use std::collections::HashSet;

use patch::Content;
use similar::TextDiff;
use text::align::Line;
use text::codec::{BOM, Codec};

/// The pack cannot bound the time of hunks that must each be searched for, and leaves that to its guest's limit.
const MOST_STEPS: usize = 8;
/// The diff is the harness's own, and is quadratic.
const LARGEST_DIFFED: usize = 8 << 10;

toolcrib_fuzz::target!(check);

fn check(input: &[u8]) {
    let [file, other] = toolcrib_fuzz::parts(input);
    let (Some(codec), Ok(other)) = (Codec::detect(file), str::from_utf8(other)) else { return };
    for step in patch::parse(&patch::tidy(other), Some("f")).iter().flatten().take(MOST_STEPS) {
        if let (Ok((after, _)), Content::Hunks(hunks)) = (step.content.apply(file, codec), &step.content)
            && let Ok(before) = str::from_utf8(file)
            && codec.encoding == encoding_rs::UTF_8
        {
            let lines = hunks.iter().flat_map(|hunk| &hunk.lines);
            let removed = lines.filter_map(|line| if let Line::Remove(text) = line { Some(key(text)) } else { None });
            keeps_other_lines(before, str::from_utf8(&after).unwrap(), &removed.collect());
        }
    }
    if let Ok(before) = str::from_utf8(file)
        && codec.encoding == encoding_rs::UTF_8
        && input.len() <= LARGEST_DIFFED
    {
        a_true_diff_applies(before, other, codec);
    }
}

fn key(line: &str) -> &str {
    line.trim_matches(|c: char| c.is_whitespace() || c == BOM)
}

/// Each line that no hunk removes is still there, in order, with its own line end unless it comes last.
fn keeps_other_lines(before: &str, after: &str, removed: &HashSet<&str>) {
    if before.contains('\r') && !before.contains('\n') {
        return;
    }
    let [before, after] = [before, after].map(|text| text.trim_start_matches(BOM));
    let mut found = after.split_inclusive('\n');
    let mut kept = before.split_inclusive('\n').filter(|line| !removed.contains(key(line))).peekable();
    while let Some(line) = kept.next() {
        let is_it = |other: &str| {
            other == line || (!(line.ends_with('\n') && other.ends_with('\n')) && key(other) == key(line))
        };
        // An empty last line that loses its line end is no line.
        assert!(found.any(is_it) || (kept.peek().is_none() && key(line).is_empty()), "{line:?} is not in {after:?}");
    }
}

fn a_true_diff_applies(before: &str, after: &str, codec: Codec) {
    // `similar` ends a line at a bare CR, and diff(1) does not.
    if before == after || [before, after].iter().any(|text| text.replace("\r\n", "").contains('\r')) {
        return;
    }
    let diff = TextDiff::from_lines(before, after).unified_diff().header("a/f", "b/f").to_string();
    let tidied = patch::tidy(&diff);
    let steps = patch::parse(&tidied, None).unwrap_or_else(|error| panic!("{error:?} for {diff:?}"));
    let [step] = &steps[..] else { panic!("{} steps in {diff:?}", steps.len()) };
    let (patched, _) =
        step.content.apply(before.as_bytes(), codec).unwrap_or_else(|error| panic!("{error:?} for {diff:?}"));
    assert_eq!(String::from_utf8_lossy(&patched), after, "{diff:?}");
}
