//! Tells SPDX licence expressions from other words about a licence.

use spdx::{Expression, ParseMode};

/// The text as an expression of listed licences. Nothing is guessed: `BSD` could be any of several.
pub(super) fn expression(text: &str) -> Option<String> {
    let is_operator = |word: &str| ["and", "or", "with"].contains(&word);
    let words =
        text.split_whitespace().map(|word| if is_operator(word) { word.to_uppercase() } else { word.to_owned() });
    let text = words.collect::<Vec<_>>().join(" ");
    // A reference means nothing outside its own document, and validators differ on the plus sign.
    let is_plain = !["Ref-", "NOASSERTION", "+"].iter().any(|part| text.contains(part));
    let mode = ParseMode { allow_deprecated: true, ..ParseMode::STRICT };
    (is_plain && Expression::parse_mode(&text, mode).is_ok()).then_some(text)
}
