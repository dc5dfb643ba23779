//! A change's diff in a few words, to tell it from another change to the same file.

use toolcrib::market::wording::line;
use toolcrib::quote;

const WIDTH: usize = 48;
/// What is kept of a long line before the place where it differs, in characters.
const LEAD: usize = 16;

/// The numbers of lines added and removed, and the first added line, or else the first removed. None if no line changed.
pub(super) fn of(diff: &str) -> Option<String> {
    let (mut added, mut removed, mut left, mut is_cut) = (Vec::new(), Vec::new(), 0_usize, false);
    for row in diff.lines() {
        // Only a hunk's length tells a file's `--- ` heading from a removed line that starts with `-- `.
        match row.split_at_checked(1) {
            Some(("@", _)) => left = row.split(' ').skip(1).take(2).map(length).fold(0, usize::saturating_add),
            Some(("[", _)) => (left, is_cut) = (0, true),
            Some((" ", _)) => left = left.saturating_sub(2),
            Some((sign @ ("+" | "-"), text)) if left > 0 => {
                left -= 1;
                let side = if sign == "+" { &mut added } else { &mut removed };
                side.push(text.trim());
            }
            _ => {}
        }
    }
    if added.is_empty() && removed.is_empty() {
        return None;
    }
    let counts = format!("+{} -{}{}", added.len(), removed.len(), if is_cut { " or more" } else { "" });
    let [new, old] = [added, removed].map(|side| side.into_iter().find(|text| !text.is_empty()));
    let sample = new.map(|new| from_the_difference(new, old.unwrap_or_default())).or(old.map(str::to_owned));
    Some(counts + &sample.map(|text| format!(" {}", quote(&line(&text, WIDTH)))).unwrap_or_default())
}

/// Of a hunk's `-START,LENGTH`, where a length of 1 is left out.
fn length(range: &str) -> usize {
    range.split_once(',').map_or(1, |(_, length)| length.parse().unwrap_or(0))
}

fn from_the_difference(new: &str, old: &str) -> String {
    let same = new.chars().zip(old.chars()).take_while(|(new, old)| new == old).count();
    if same < WIDTH - LEAD || new.len() <= WIDTH {
        return new.to_owned();
    }
    std::iter::once('…').chain(new.chars().skip(same - LEAD)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn gist(hunks: &str) -> Option<String> {
        of(&format!("--- `a`\n+++ `a`\n{hunks}"))
    }

    #[test]
    fn lines_are_counted_and_headings_are_not() {
        let two_files = "@@ -1,2 +1,3 @@\n x\n--- old\n+\n+  ++ new\n--- `b`\n+++ `b` (absent)\n@@ -1 +0,0 @@\n-y\n";
        assert_eq!(gist(two_files).unwrap(), "+2 -2 `++ new`");
        assert_eq!(gist("@@ -1 +0,0 @@\n-gone\n\\ No newline at end of file\n").unwrap(), "+0 -1 `gone`");
        assert_eq!(gist("@@ -0,0 +1,9 @@\n+a\n[99 more bytes]\n--- `b`\n+++ `b`\n").unwrap(), "+1 -0 or more `a`");
        assert_eq!(gist("[bytes that are not text differ]\n"), None);
    }

    #[test]
    fn a_long_line_is_shown_where_it_differs() {
        let same = "x".repeat(100);
        let shown = gist(&format!("@@ -1 +1 @@\n-{same}1\n+{same}2\n")).unwrap();
        assert_eq!(shown, format!("+1 -1 `…{}2`", &same[..LEAD]));
    }
}
