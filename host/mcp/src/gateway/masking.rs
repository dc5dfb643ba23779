//! A server's settings without their credentials.

use std::cell::RefCell;

use toolcrib::{Managing, escape_controls};

use super::references::pieces;
use super::server::{Transport, address};

/// A word with this many letters and digits, of both kinds, is taken for a key.
const SHORTEST_KEY: usize = 16;
/// The last four characters of anything shorter would be too much of it.
const SHORTEST_WITH_ENDING: usize = 12;

/// The text with only the last four characters of whatever looks like a credential. References hold none.
pub(super) fn masked(text: &str) -> String {
    one_line(&replaced(text, &ending))
}

/// Whatever [`masked`] would hide.
pub(super) fn credentials_in(text: &str) -> Vec<String> {
    let found = RefCell::new(Vec::new());
    replaced(text, &|credential| {
        found.borrow_mut().push(credential.to_owned());
        String::new()
    });
    found.into_inner()
}

fn one_line(text: &str) -> String {
    escape_controls(text).replace('\n', "\\n")
}

fn replaced(text: &str, ending: &dyn Fn(&str) -> String) -> String {
    let piece = |(before, inside): (&str, Option<&str>)| {
        let known = Managing::mask(before, ending);
        let is_word = |c: char| c.is_ascii_alphanumeric() || "-_".contains(c);
        let words = known.split_inclusive(|c| !is_word(c)).map(|piece| {
            let word = piece.trim_end_matches(|c| !is_word(c));
            if is_key(word) { ending(word) + &piece[word.len()..] } else { piece.to_owned() }
        });
        words.chain(inside.map(reference)).collect::<String>()
    };
    pieces(text).into_iter().map(piece).collect()
}

/// A header's value is a credential unless it is a reference. A scheme such as `Bearer` stays.
pub(super) fn header(value: &str) -> String {
    if value.contains("${") {
        return masked(value);
    }
    match value.split_once(' ') {
        Some((scheme @ ("Bearer" | "Basic"), rest)) => format!("{scheme} {}", ending(rest)),
        _ => ending(value),
    }
}

/// A server's command line or address. From the `person` who grants, no mask may hide a host or a command.
pub(super) fn target(transport: &Transport, person: bool) -> String {
    let text = match transport {
        Transport::Http { url, .. } => url.clone(),
        Transport::Stdio { command, args, .. } => {
            let is_plain = |word: &str| !word.is_empty() && !word.contains(|c: char| c.is_whitespace() || c == '"');
            let shown = |word: &String| if is_plain(word) { word.clone() } else { format!("{word:?}") };
            [command].into_iter().chain(args).map(shown).collect::<Vec<_>>().join(" ")
        }
    };
    let (shown, origin) = (masked(&text), |url: &str| address(url).ok().map(|url| url.origin()));
    match transport {
        _ if !person => shown,
        Transport::Http { .. } if origin(&shown).is_some_and(|shown| Some(shown) == origin(&text)) => shown,
        _ => one_line(&without_labelled(&text)),
    }
}

/// Masks only what is a plain word, and is labelled as a credential. Any other word might name what runs.
fn without_labelled(text: &str) -> String {
    let is_plain = |found: &String| {
        let others = if found.starts_with("eyJ") { "-_=+." } else { "-_=+" };
        found.chars().all(|c| c.is_ascii_alphanumeric() || others.contains(c))
    };
    credentials_in(text).into_iter().filter(is_plain).fold(text.to_owned(), |text, found| {
        let (mut shown, mut copied) = (String::new(), 0);
        for (at, _) in text.match_indices(&found) {
            if is_labelled(&text[..at], &text[at + found.len()..]) {
                shown = shown + &text[copied..at] + &ending(&found);
                copied = at + found.len();
            }
        }
        shown + &text[copied..]
    })
}

/// Whether what stands between these is all of a named credential's value, or an address's password.
///
/// A word after a flag is not: in `env -u --token WORD` it is the program.
fn is_labelled(before: &str, after: &str) -> bool {
    const NAMES: [&str; 5] = ["key", "token", "secret", "password", "authorization"];
    let is_named = |label: &str| NAMES.iter().any(|name| label.to_ascii_lowercase().ends_with(name));
    if let Some(label) = before.strip_suffix('=') {
        return is_named(label) && after.chars().take(1).all(|c| " \"&".contains(c));
    }
    if let Some(label) = before.strip_suffix(':') {
        let label = label.rsplit([' ', '"']).next().unwrap_or_default();
        return after.starts_with('@') && label.split_once("://").is_some_and(|(_, user)| !user.contains('/'));
    }
    // What is left is a header that is a whole argument, which its space has put in quotes.
    let header = before.rsplit_once(" \"").and_then(|(_, argument)| argument.split_once(": "));
    header.is_some_and(|(name, scheme)| {
        let is_word = name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c)) && !name.starts_with('-');
        is_word && is_named(name) && matches!(scheme, "" | "Bearer " | "Basic ") && after.starts_with('"')
    })
}

/// A variable's value as the person who grants it sees it: whole, if it could be a path, an address or code.
pub(super) fn assignment(name: &str, value: &str) -> String {
    let is_word = value.chars().all(|c| c.is_ascii_alphanumeric() || "-_=+".contains(c));
    (if is_word { masked } else { one_line })(&format!("{name}={value}"))
}

/// Whether a variable is named like a credential, or its value looks like one. A path only leads to one.
pub(super) fn is_credential(name: &str, value: &str) -> bool {
    !value.starts_with('/') && masked(&format!("{name}={value}")).contains('…')
}

fn reference(inside: &str) -> String {
    match inside.split_once(":-") {
        Some((name, fallback)) => format!("${{{name}:-{}}}", masked(fallback)),
        None => format!("${{{inside}}}"),
    }
}

fn ending(secret: &str) -> String {
    let count = secret.chars().count();
    let shown = if count < SHORTEST_WITH_ENDING { 0 } else { 4 };
    format!("…{}", secret.chars().skip(count - shown).collect::<String>())
}

fn is_key(word: &str) -> bool {
    let is_mixed = |part: &str| part.contains(char::is_numeric) && part.contains(char::is_alphabetic);
    let is_uuid = word.len() == 36 && word.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-');
    is_uuid || word.split(['-', '_']).any(|part| part.len() >= SHORTEST_KEY && is_mixed(part))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn credentials_keep_at_most_their_last_four_characters() {
        for (text, shown) in [
            ("run --api-key abcdefghijklmnop -v", "run --api-key …mnop -v"),
            ("postgres://me:hunter2@db/shop", "postgres://me:…@db/shop"),
            ("https://a.test/s/Zm9vYmFyMTIzNDU2Nzg5/mcp?token=abc", "https://a.test/s/…Nzg5/mcp?token=…"),
            ("-k 123e4567-e89b-12d3-a456-426614174000", "-k …4000"),
            ("--token ${secret:T} ${env:K:-Zm9vYmFyMTIzNDU2Nzg5}", "--token ${secret:T} ${env:K:-…Nzg5}"),
            (
                "npx -y @scope/mcp-server-kubernetes-v2@1.2.3\x1b\n",
                "npx -y @scope/mcp-server-kubernetes-v2@1.2.3\\u{1b}\\n",
            ),
        ] {
            assert_eq!(masked(text), shown);
        }
        assert_eq!(
            ["Bearer abcdefghijklmnop", "short", "Bearer ${secret:T}"].map(header),
            ["Bearer …mnop", "…", "Bearer ${secret:T}"]
        );
    }
}
