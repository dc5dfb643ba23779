//! Paths in the workspace, which are relative to its root. The root itself is `.`, or empty.

use std::sync::LazyLock;

use toolcrib_sdk::{process, workspace};

/// With no slash at the end.
static ROOT: LazyLock<String> = LazyLock::new(|| process::root().unwrap_or_default().trim_end_matches('/').to_owned());

pub fn join(folder: &str, name: &str) -> String {
    if matches!(folder, "" | ".") { name.to_owned() } else { format!("{folder}/{name}") }
}

pub fn exists(path: &str) -> bool {
    workspace::stat(path).is_ok()
}

/// As a child process sees it.
pub fn absolute(path: &str) -> String {
    match path {
        "" if !ROOT.is_empty() => ROOT.clone(),
        _ if path.starts_with('/') => path.to_owned(),
        _ => format!("{}/{path}", *ROOT),
    }
}

/// A program's words, with relative paths.
pub fn without_root(text: &str) -> String {
    if ROOT.is_empty() {
        return text.to_owned();
    }
    text.replace(&format!("file://{}/", *ROOT), "").replace(&format!("{}/", *ROOT), "")
}

/// Undoes git's quoting of a name, which is C's, with bytes in octal.
pub fn unquote(name: &str) -> String {
    let Some(inner) = name.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) else { return name.to_owned() };
    let (mut out, mut rest) = (Vec::new(), inner.as_bytes());
    loop {
        let (byte, length) = match *rest {
            [] => return String::from_utf8_lossy(&out).into_owned(),
            [b'\\', a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', ..] => ((a & 7) << 6 | (b & 7) << 3 | c & 7, 4),
            // These stand for the codes from 7 on.
            [b'\\', letter, ..] => {
                (b"abtnvfr".iter().position(|&own| own == letter).map_or(letter, |at| at as u8 + 7), 2)
            }
            [byte, ..] => (byte, 1),
        };
        out.push(byte);
        rest = &rest[length..];
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn quoted_names_are_restored() {
        assert_eq!(super::unquote(r#""a\"b\\\t\033é/.env""#), "a\"b\\\t\x1bé/.env");
    }
}
