//! The ways in which programs commonly print a secret.

use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_STANDARD_NO_PAD};
use serde_json::Value;

/// A shorter piece of a secret turns up by chance.
const SHORTEST_PIECE: usize = 8;

/// What Gson, .NET and Go write as `\uXXXX` in JSON.
const JSON_ESCAPED: [&str; 3] = ["<>&='", "<>&+'\"`", "<>&"];
/// The punctuation that encoders leave alone in an address: RFC 3986's, Python's, JavaScript's, and a form's.
const URL_KEPT: [&str; 4] = ["-._~", "-._~/", "-._~!'()*", "-._*"];

/// The secret itself, its lines, and its base64, each also as JSON and addresses have it.
pub(crate) fn of(secret: &str) -> Vec<String> {
    let encoded = (0..3).map(|shift| base64_within(secret, shift)).chain([BASE64_STANDARD.encode(secret)]);
    let plain = encoded.flat_map(|encoded| [encoded.replace('+', "-").replace('/', "_"), encoded]);
    let mut forms: Vec<_> = plain.chain([secret.to_owned()]).flat_map(|text| escaped(&text)).collect();
    // A reader that numbers lines breaks up a key that has several.
    forms.extend(secret.lines().map(str::trim).filter(|line| !line.starts_with("-----")).map(str::to_owned));
    forms.retain(|form| form.len() >= SHORTEST_PIECE);
    forms.push(secret.to_owned());
    forms.sort_unstable();
    forms.dedup();
    forms
}

fn escaped(text: &str) -> Vec<String> {
    let in_json = |special: &str| {
        let each = |c: char| match Value::from(c.to_string()).to_string() {
            _ if special.contains(c) => format!("\\u{:04x}", u32::from(c)),
            quoted => quoted[1..quoted.len() - 1].to_owned(),
        };
        text.chars().map(each).collect::<String>()
    };
    let in_address = |kept: &str| {
        let is_kept = |byte: u8| byte.is_ascii_alphanumeric() || kept.as_bytes().contains(&byte);
        let each = |byte: u8| if is_kept(byte) { char::from(byte).to_string() } else { format!("%{byte:02X}") };
        text.bytes().map(each).collect::<String>()
    };
    let mut forms = vec![text.to_owned(), in_json(""), in_json("").replace('/', "\\/")];
    forms.extend(JSON_ESCAPED.map(in_json));
    forms.extend(URL_KEPT.map(in_address).into_iter().flat_map(|form| [form.replace("%20", "+"), form]));
    forms
}

/// The base64 digits that depend on the secret alone, when it starts `shift` bytes into a group of
/// three. In `Authorization: Basic`, it follows a user name of any length.
fn base64_within(secret: &str, shift: usize) -> String {
    let shifted = [&[0; 2][..shift], secret.as_bytes()].concat();
    let digits = (shift * 8).div_ceil(6)..shifted.len() * 8 / 6;
    BASE64_STANDARD_NO_PAD.encode(shifted).get(digits).unwrap_or_default().to_owned()
}
