//! The ways in which programs commonly print a secret.

use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_STANDARD_NO_PAD};
use serde_json::Value;

/// A shorter piece of a secret turns up by chance.
const SHORTEST_PIECE: usize = 8;

/// The secret itself, its lines, and its JSON, URL and base64 encodings.
pub(crate) fn of(secret: &str) -> Vec<String> {
    let json = Value::from(secret).to_string();
    let form: String = url::form_urlencoded::byte_serialize(secret.as_bytes()).collect();
    let mut forms = vec![json[1..json.len() - 1].to_owned(), form.replace('+', "%20"), form];
    // PHP and others escape slashes in JSON, and many encoders leave them alone in an address.
    forms.extend([forms[0].replace('/', "\\/"), forms[1].replace("%2F", "/")]);
    // A reader that numbers lines breaks up a key that has several.
    forms.extend(secret.lines().map(str::trim).filter(|line| !line.starts_with("-----")).map(str::to_owned));
    for encoded in (0..3).map(|shift| base64_within(secret, shift)).chain([BASE64_STANDARD.encode(secret)]) {
        let in_address = encoded.replace('+', "%2B").replace('=', "%3D");
        forms.extend([encoded.replace('/', "\\/"), in_address.replace('/', "%2F"), in_address]);
        forms.extend([encoded.replace('+', "-").replace('/', "_"), encoded]);
    }
    forms.retain(|form| form.len() >= SHORTEST_PIECE);
    forms.push(secret.to_owned());
    forms
}

/// The base64 digits that depend on the secret alone, when it starts `shift` bytes into a group of
/// three. In `Authorization: Basic`, it follows a user name of any length.
fn base64_within(secret: &str, shift: usize) -> String {
    let shifted = [&[0; 2][..shift], secret.as_bytes()].concat();
    let digits = (shift * 8).div_ceil(6)..shifted.len() * 8 / 6;
    BASE64_STANDARD_NO_PAD.encode(shifted).get(digits).unwrap_or_default().to_owned()
}
