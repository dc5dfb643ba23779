//! Picks the secrets out of a settings file: dotenv, INI, TOML, YAML, JSON, `.netrc` or a bare key.
//!
//! Most values in such a file are no secret. Redacting `production` or `5432` wherever it shows
//! would garble results and protect nothing.

use serde_json::Value;

use super::shapes;

const SHORTEST_NAMED: usize = 6;
const SHORTEST_UNNAMED: usize = 8;
/// From this length on, even plain words may be a passphrase.
const LONG: usize = 16;
/// Stand-ins for a password, which are ordinary words too.
const COMMON: [&str; 12] = [
    "changeme",
    "default",
    "development",
    "disabled",
    "example",
    "localhost",
    "password",
    "postgres",
    "production",
    "required",
    "secret",
    "testing",
];

pub(super) fn secrets_in(file: &str) -> Vec<String> {
    let mut found = Vec::new();
    match serde_json::from_str(file) {
        Ok(document @ (Value::Object(_) | Value::Array(_))) => from_json("", &document, &mut found),
        _ => from_lines(file, &mut found),
    }
    found
}

fn from_json(name: &str, value: &Value, found: &mut Vec<String>) {
    match value {
        Value::String(text) => consider(name, text, found),
        Value::Array(items) => items.iter().for_each(|item| from_json(name, item, found)),
        Value::Object(entries) => entries.iter().for_each(|(name, item)| from_json(name, item, found)),
        _ => {}
    }
}

fn from_lines(mut rest: &str, found: &mut Vec<String>) {
    while !rest.is_empty() {
        let from_here = rest.trim_start();
        let (line, after) = from_here.split_once('\n').unwrap_or((from_here, ""));
        rest = after;
        // A secret that was commented out is often still good.
        let (comment, bare) = (line.starts_with(['#', ';']), line.trim_start_matches(['#', ';', ' ']));
        let Some((name, value)) = split(bare) else {
            let words: Vec<_> = line.split_whitespace().filter(|_| !comment).collect();
            match words[..] {
                [word] if !word.starts_with('[') => consider("", word, found),
                _ => words
                    .windows(2)
                    .filter(|pair| pair[0] == "password")
                    .for_each(|pair| consider(pair[0], pair[1], found)),
            }
            continue;
        };
        // A quoted value may go on over several lines.
        let onwards = if comment { value } else { &from_here[line.len() - value.len()..] };
        match quoted(onwards) {
            Some(inner) => {
                consider(name, inner, found);
                if inner.contains('\\') {
                    consider(name, &unescape(inner), found);
                }
            }
            None => consider(name, value.split(" #").next().unwrap_or(value).trim(), found),
        }
    }
}

/// `NAME=value` or `name: value`. The value is the end of the line.
fn split(line: &str) -> Option<(&str, &str)> {
    let line = line.strip_prefix("export ").or_else(|| line.strip_prefix("- ")).unwrap_or(line);
    let at = [line.find('='), line.find(": ")].into_iter().flatten().min()?;
    let (name, value) = (line[..at].trim().trim_matches(['"', '\'']), line[at + 1..].trim_start());
    // Base64 ends in `=`.
    let is_padding = value.trim_end().bytes().all(|byte| byte == b'=') && name.len() >= LONG && !name.contains('_');
    (!name.contains(' ') && !name.contains("://") && !is_padding).then_some((name, value))
}

/// What is between the quote that `text` starts with and the one that closes it.
fn quoted(text: &str) -> Option<&str> {
    let quote = text.chars().next().filter(|c| "\"'`".contains(*c))?;
    let (inner, mut escaped) = (&text[1..], false);
    let end = inner.find(|c| {
        let closes = c == quote && !escaped;
        escaped = quote == '"' && c == '\\' && !escaped;
        closes
    });
    Some(&inner[..end?])
}

fn unescape(text: &str) -> String {
    let (mut plain, mut chars) = (String::new(), text.chars());
    while let Some(c) = chars.next() {
        plain.push(match (c == '\\').then(|| chars.next()).flatten() {
            Some('n') => '\n',
            Some('r') => '\r',
            Some('t') => '\t',
            other => other.unwrap_or(c),
        });
    }
    plain
}

fn consider(name: &str, value: &str, found: &mut Vec<String>) {
    let is_path = ["/", "./", "../", "~/"].iter().any(|start| value.starts_with(start)) && !has_random_part(value);
    let secret = if let Some(at) = value.find("://") {
        let password = shapes::url_password(&value[at..]).map(|place| &value[at..][place]);
        if let Some(password) = password {
            consider("password", password, found);
            let query = password.replace('+', "%2B").replace('&', "%26").replace('=', "%3D");
            url::form_urlencoded::parse(query.as_bytes()).for_each(|(plain, _)| consider("password", &plain, found));
        }
        password.is_some() || has_random_part(value)
    } else if shapes::is_secret_name(name) || name.to_ascii_lowercase().ends_with("key") {
        value.len() >= SHORTEST_NAMED && !COMMON.iter().any(|word| value.eq_ignore_ascii_case(word))
    } else {
        let only_words = parts(value).all(|part| !is_mixed(part));
        let is_plain = only_words && (value.len() < LONG || value.contains([' ', '.', ',']));
        value.len() >= SHORTEST_UNNAMED && !is_plain && !is_path
    };
    if secret && found.last().is_none_or(|last| last != value) {
        found.push(value.to_owned());
    }
}

fn parts(value: &str) -> impl Iterator<Item = &str> {
    value.split(|c: char| c.is_whitespace() || "-_.,:/".contains(c))
}

/// Neither a word nor a number, nor as short as `v2` or `utf8`.
fn is_mixed(part: &str) -> bool {
    part.len() > 4 && !part.chars().all(char::is_alphabetic) && !part.bytes().all(|byte| byte.is_ascii_digit())
}

fn has_random_part(value: &str) -> bool {
    parts(value).any(|part| part.len() >= LONG && is_mixed(part))
}

#[cfg(test)]
mod tests {
    use super::secrets_in;

    #[test]
    fn secrets_are_found_in_each_form_of_file() {
        for (file, secret) in [
            ("A=1\r\nexport API_KEY=hunter2 # mine\r\n", "hunter2"),
            ("THING = 'x9f3 k2m1q#'\n", "x9f3 k2m1q#"),
            ("# OLD_TOKEN=abcdefg\n", "abcdefg"),
            ("PHRASE=correct-horse-battery\n", "correct-horse-battery"),
            ("KEY=\"line one\nline two\"\nB=2", "line one\nline two"),
            (r#"KEY="say \"hi\"\nthere""#, "say \"hi\"\nthere"),
            ("TOKEN=\"never closed\n", "\"never closed"),
            ("DATABASE_URL=postgres://me:p%40ss+word@db/shop", "p@ss+word"),
            ("HOOK=https://chat.example/T01/a1b2c3d4e5f6g7h8i9", "https://chat.example/T01/a1b2c3d4e5f6g7h8i9"),
            ("db:\n  password: open=sesame\n", "open=sesame"),
            ("[default]\naws_secret_access_key = abc/def+ghi\n", "abc/def+ghi"),
            ("//registry.example/:_authToken=abcdefgh\n", "abcdefgh"),
            (r#"{"a": [{"clientSecret": "abcdefgh"}]}"#, "abcdefgh"),
            ("machine host login me password swordfish\n", "swordfish"),
            ("https://me:swordfish@host\n", "swordfish"),
            ("-----BEGIN PRIVATE KEY-----\nMC4CAQAwBQYDK2VwBCIEIA==\n", "MC4CAQAwBQYDK2VwBCIEIA=="),
        ] {
            assert!(secrets_in(file).iter().any(|found| found == secret), "{file}: {:?}", secrets_in(file));
        }
    }

    #[test]
    fn short_and_plain_values_are_left() {
        let file = "# Settings for the shop\n[default]\nNODE_ENV=production\nPORT=5432\nDEBUG=true\nEMPTY=\n\
                    REGION=us-east-1\nHOST=db.internal.example.com\nURL=http://localhost:3000/api/v2\nLANG=en_US.UTF-8\n\
                    TITLE=\"My little shop of things\"\nDATA=/var/lib/shop/uploads\nDB_PASSWORD=postgres\nTOKEN=abc\n\
                    IP=192.168.100.200\nSOME_LONG_NAME_FOR_IT=\n";
        assert_eq!(secrets_in(file), [""; 0]);
    }
}
