//! Where a URL ends, in prose, markup and code.

use super::fangs::{MARKED_DOT, plain};
use super::kinds::{Candidate, Verdict};

/// Named schemes, since in a binary any letters may come before one.
pub const START: &str = r"(?i)(?:h(?:tt|xx|xt|tx|\*\*|__)ps?|s?f[tx]ps?|tftp|wss?|ldaps?|rmi|smb|ssh|ircs?|socks[45]|(?:stratum\+)?(?:tcp|ssl)|udp)://";
const LONGEST: usize = 2048;

pub fn judge(found: &mut Candidate) -> Option<Verdict> {
    let scheme = plain(found.bytes()).to_ascii_lowercase();
    let scheme = match scheme.strip_prefix('h') {
        Some(rest) => format!("htt{}", &rest[2..]),
        None => scheme.replace('x', "t"),
    };
    let length = extent(found.after());
    let written = plain(&found.after()[..length]);
    found.end += length;
    let rest = if length >= LONGEST {
        &format!("{written}…")
    } else {
        written.trim_end_matches(['.', ',', ';', ':', '!', '?', '*', '(', '[', '{'])
    };
    let (authority, path) = rest.split_at(rest.find(['/', '?', '#']).unwrap_or(rest.len()));
    let (login, host) = authority.split_at(authority.rfind('@').map_or(0, |at| at + 1));
    // A template, such as `http://%s/gate.php`.
    let is_doubtful = host.contains(['%', '$', '{']) || !host.contains(char::is_alphanumeric);
    let host = if is_doubtful { host.to_owned() } else { host.to_lowercase() };
    (!host.is_empty()).then(|| Verdict { value: format!("{scheme}{login}{host}{path}"), is_doubtful })
}

/// How much of what follows a scheme belongs to it.
fn extent(text: &[u8]) -> usize {
    let (mut at, mut open, mut is_in_host) = (0, 0, true);
    while at < LONGEST {
        match text[at..] {
            [0xc3..=0xd4, 0x80..=0xbf, ..] => at += 1,
            [b'(' | b'[' | b'{', ..] => open += 1,
            [b')' | b']' | b'}', ..] if open == 0 => break,
            [b')' | b']' | b'}', ..] => open -= 1,
            [b'/' | b'?' | b'#', ..] => is_in_host = false,
            [b',' | b';', ref rest @ ..] if is_in_host || rest.starts_with(b"http") || rest.starts_with(b"hxxp") => {
                break;
            }
            [b'"' | b'\'' | b'`' | b'<' | b'>' | b'\\' | b'^' | b'|', ..] => break,
            [MARKED_DOT | b'!'..=b'~', ..] => {}
            _ => break,
        }
        at += 1;
    }
    at
}
