//! A stranger's text, set apart so that it cannot pass for the host's.

use toolcrib_policy::escape_controls;

const LONGEST_NAME: usize = 200;

/// A name or a value in backticks. It cannot close them, hide a character, or pad itself onto a new line.
pub fn named(text: &str) -> String {
    let (mut shown, mut after_space) = (String::from("`"), false);
    for c in text.chars().take(LONGEST_NAME) {
        match c {
            '`' => shown.extend(c.escape_unicode()),
            ' ' if after_space => shown.extend(c.escape_unicode()),
            '\'' | '"' | '\\' => shown.push(c),
            // After a letter, combining marks are left as they are. Many scripts cannot do without them.
            _ => shown.extend(format!("a{c}").escape_debug().skip(1)),
        }
        after_space = c == ' ';
    }
    shown + if text.chars().nth(LONGEST_NAME).is_some() { "…`" } else { "`" }
}

/// Each line after a bar, broken at `width` columns. Past `most` lines, the middle is left out.
pub fn barred(text: &str, indent: &str, width: usize, most: usize) -> String {
    let escaped = escape_controls(text.trim_end()).replace('\t', "    ");
    let pieces = escaped.lines().flat_map(|line| broken(line, width));
    let mut lines: Vec<_> = pieces.map(|piece| format!("{indent}| {}\n", piece.trim_end())).collect();
    if lines.len() > most {
        let left_out = most / 2..lines.len() - most / 2;
        lines.splice(left_out.clone(), [format!("{indent}[{} more lines]\n", left_out.len())]);
    }
    lines.concat()
}

/// The start of a text, on one line of at most `width` columns.
pub fn line(text: &str, width: usize) -> String {
    let escaped = escape_controls(text).split_whitespace().collect::<Vec<_>>().join(" ");
    match &broken(&escaped, width)[..] {
        [first, _, ..] => format!("{}…", first.trim_end()),
        _ => escaped,
    }
}

/// Text as one word of a command that a person may paste into a shell.
pub fn shell_word(text: &str) -> String {
    if !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_./:=@+,".contains(c)) {
        return text.to_owned();
    }
    format!("'{}'", escape_controls(text).replace('\n', "\\n").replace('\'', r"'\''"))
}

/// Any character beyond ASCII is taken to be two columns wide.
fn broken(mut line: &str, width: usize) -> Vec<&str> {
    let mut pieces = Vec::new();
    loop {
        let mut columns = 0;
        let past_the_edge = line.char_indices().find(|(_, c)| {
            columns += if c.is_ascii() { 1 } else { 2 };
            columns > width
        });
        let Some((edge, _)) = past_the_edge else { break };
        let (piece, rest) = line.split_at(line[..edge].rfind(' ').map_or(edge, |space| space + 1));
        pieces.push(piece);
        line = rest;
    }
    pieces.push(line);
    pieces
}
