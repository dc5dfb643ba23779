//! Finds what looks like a secret, for the log. One pass with no regex, since every call pays for it.

use std::ops::Range;

/// How well-known tokens start, and the fewest characters that follow.
const TOKENS: [(&str, usize); 27] = [
    ("AIza", 30),
    ("AKIA", 16),
    ("ASIA", 16),
    ("dop_v1_", 30),
    ("ghp_", 20),
    ("gho_", 20),
    ("ghr_", 20),
    ("ghs_", 20),
    ("ghu_", 20),
    ("github_pat_", 20),
    ("glpat-", 16),
    ("hf_", 30),
    ("npm_", 36),
    ("pypi-", 40),
    ("rk_live_", 16),
    ("shpat_", 30),
    ("sk-", 20),
    ("sk_live_", 16),
    ("sk_test_", 16),
    ("whsec_", 20),
    ("xapp-", 16),
    ("xoxa-", 16),
    ("xoxb-", 16),
    ("xoxp-", 16),
    // These three go on past dots.
    ("eyJ", 30),
    ("SG.", 40),
    ("ya29.", 20),
];
const SHORTEST_TOKEN: usize = 20;

/// How the names of secrets end, in lower case and without punctuation.
const NAMES: [&str; 16] = [
    "accesskey",
    "apikey",
    "authorization",
    "cookie",
    "credential",
    "credentials",
    "encryptionkey",
    "passphrase",
    "passwd",
    "password",
    "privatekey",
    "secret",
    "secretkey",
    "secretkeybase",
    "signingkey",
    "token",
];

/// Whether a key, a variable or an option is named like `DB_PASSWORD`, `apiKey` or `--auth-token`.
pub(super) fn is_secret_name(name: &str) -> bool {
    let backwards = || name.bytes().rev().filter(u8::is_ascii_alphanumeric).map(|byte| byte.to_ascii_lowercase());
    let last_word = name.rsplit_once(['_', '-', '.']).map_or("", |(_, word)| word);
    NAMES.iter().any(|ending| backwards().take(ending.len()).eq(ending.bytes().rev()))
        || ["pass", "pwd", "auth"].iter().any(|word| last_word.eq_ignore_ascii_case(word))
}

/// Adds the places of tokens, private keys, passwords in URLs and the values of secrets' names.
pub(super) fn find(text: &str, spans: &mut Vec<Range<usize>>) {
    let mut at = 0;
    while let Some(skipped) = text.as_bytes()[at..].iter().position(|&byte| is_word(byte)) {
        let start = at + skipped;
        let end = start + length(&text[start..], is_word);
        let (word, rest) = (&text[start..end], &text[end..]);
        let after = |found: Range<usize>| end + found.start..end + found.end;
        let span = if let Some(length) = token(&text[start..]) {
            Some(start..start + length)
        } else if word == "-----BEGIN" {
            private_key(rest).map(after)
        } else if rest.starts_with("://") {
            url_password(rest).map(after)
        } else {
            value_of(word, rest).map(after)
        };
        at = span.as_ref().map_or(end, |span| span.end);
        spans.extend(span.filter(|span| !span.is_empty()));
    }
}

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-'
}

fn length(text: &str, holds: impl Fn(u8) -> bool) -> usize {
    text.bytes().take_while(|&byte| holds(byte)).count()
}

fn token(text: &str) -> Option<usize> {
    let is_token = |byte| is_word(byte) || byte == b'.';
    text.as_bytes().get(..SHORTEST_TOKEN).filter(|start| start.iter().copied().all(is_token))?;
    let (prefix, fewest) = TOKENS.iter().find(|(prefix, _)| text.starts_with(prefix))?;
    let dotted = prefix.ends_with('.') || *prefix == "eyJ";
    let length = if dotted { length(text, is_token) } else { length(text, is_word) };
    (length >= prefix.len() + fewest).then_some(length)
}

/// `rest` follows `-----BEGIN`.
fn private_key(rest: &str) -> Option<Range<usize>> {
    let label = &rest[..rest.find("-----")?];
    let start = label.len() + "-----".len();
    label.contains("PRIVATE KEY").then(|| start..rest[start..].find("-----END").map_or(rest.len(), |end| start + end))
}

/// `rest` starts with `://`.
pub(super) fn url_password(rest: &str) -> Option<Range<usize>> {
    let start = "://".len();
    let authority = &rest[start..][..length(&rest[start..], |byte| !byte.is_ascii_whitespace() && byte != b'/')];
    let user = &authority[..authority.rfind('@')?];
    Some(start + user.find(':')? + 1..start + user.len())
}

/// The value in `NAME=value`, `"name": "value"`, `--name value` or `Bearer value`. `rest` follows the name.
fn value_of(name: &str, rest: &str) -> Option<Range<usize>> {
    let gap = rest.trim_start_matches(['\\', '"', '\'']).trim_start_matches(' ');
    let value = match gap.as_bytes() {
        // A comparison, an arrow or a path, in code.
        [b'=', b'=' | b'>', ..] | [b':', b':', ..] => return None,
        [b'=' | b':', ..] if is_secret_name(name) => gap[1..].trim_start_matches(' '),
        [b'-', ..] => return None,
        _ if rest.starts_with(' ') && (name == "Bearer" || name.starts_with("--") && is_secret_name(name)) => gap,
        _ => return None,
    };
    let value = value.strip_prefix('\\').filter(|value| value.starts_with('"')).unwrap_or(value);
    let start = rest.len() - value.len();
    if let Some(quote) = value.bytes().next().filter(|byte| b"\"'".contains(byte)) {
        let mut escaped = false;
        let inside = value.bytes().skip(1).take_while(|&byte| {
            let closes = byte == quote && !escaped;
            escaped = byte == b'\\' && !escaped;
            !closes && byte != b'\n'
        });
        return Some(start + 1..start + 1 + inside.count());
    }
    // A header's value, or one in YAML, has spaces in it.
    let ends: &[u8] = if gap.starts_with(':') { b"\r\n\"'" } else { b"\r\n\"' \t&;" };
    Some(start..start + length(value, |byte| !ends.contains(&byte)))
}

#[cfg(test)]
mod tests {
    use crate::redaction::Redactor;

    #[test]
    fn what_looks_like_a_secret_is_found() {
        let tail = "aB3".repeat(12);
        for (text, expected) in [
            (format!("é ghp_{tail}."), "é [redacted]."),
            (format!("key sk-ant-{tail} é"), "key [redacted] é"),
            (format!("eyJ{tail}.{tail}.{tail} x"), "[redacted] x"),
            (format!("https://ghp_{tail}@host/a"), "https://[redacted]@host/a"),
            ("psql postgres://me:p@é@db:5432/a@b".into(), "psql postgres://me:[redacted]@db:5432/a@b"),
            ("DB_PASSWORD=hunter2 make".into(), "DB_PASSWORD=[redacted] make"),
            ("GET /?access_token=abc&page=2".into(), "GET /?access_token=[redacted]&page=2"),
            (r#"{"apiKey": "a \" b", "n": 1}"#.into(), r#"{"apiKey": "[redacted]", "n": 1}"#),
            ("curl -H 'Authorization: Basic YTpi' x".into(), "curl -H 'Authorization: [redacted]' x"),
            ("login --password 'a b' -v".into(), "login --password '[redacted]' -v"),
            ("with Bearer abc.def now".into(), "with Bearer [redacted] now"),
            ("-----BEGIN EC PRIVATE KEY-----\nabc\nde".into(), "-----BEGIN EC PRIVATE KEY-----[redacted]"),
        ] {
            assert_eq!(Redactor::default().excerpt(&text, 1000), expected);
        }
    }

    #[test]
    fn ordinary_text_stays() {
        for text in [
            "src/tokenizer.rs: max_tokens=5 PWD=/a",
            "if token == other { Token::new() }",
            "http://localhost:8080/a@b ssh://git@host/x",
            "task-runner-with-a-very-long-name npm_config_registry",
            "the password is wrong; --token --help; token=",
            "-----BEGIN CERTIFICATE-----\nabc",
        ] {
            assert_eq!(Redactor::default().excerpt(text, 1000), text);
        }
    }

    #[test]
    fn no_cut_of_a_text_panics() {
        let text = "é token=\"é\\é\" a://é:é@é --secret é -----BEGIN é PRIVATE KEY-----é password:\\\"é";
        for (at, _) in text.char_indices() {
            for part in [&text[..at], &text[at..]] {
                assert!(Redactor::default().excerpt(part, at).len() <= text.len() * 3);
            }
        }
    }
}
