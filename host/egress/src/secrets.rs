//! Secrets: how one is sent, and how it is kept out of what comes back.

use std::sync::Arc;

use aho_corasick::AhoCorasick;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use http::header::AUTHORIZATION;
use http::{HeaderName, HeaderValue};
use toolcrib_policy::{Error, SecretScheme, quote};

/// It keeps a reply's length, so that its `Content-Length` and any offsets in it stay right.
const MASK: u8 = b'*';

/// A secret as a header. It cannot be printed.
pub struct Credential {
    pub(crate) header: HeaderName,
    pub(crate) value: HeaderValue,
}

/// Overwrites secrets in a response.
#[derive(Clone)]
pub struct Masks(Arc<AhoCorasick>);

/// Does so in a body that comes in pieces.
pub(crate) struct Masking {
    masks: Masks,
    /// The end of what came, as it came. It may be the start of a secret.
    held: Vec<u8>,
    /// How many of those bytes are the end of a secret whose start has gone out masked.
    covered: usize,
}

impl Credential {
    /// The header for the secret of this name.
    pub fn new(name: &str, scheme: &SecretScheme, secret: &str) -> Result<Self, Error> {
        let wrong = |why: &str| Error::invalid(format!("The secret {} {why}. The user can set it again.", quote(name)));
        let (header, value) = match scheme {
            SecretScheme::Basic if !secret.contains(':') => return Err(wrong("must have the form USER:PASSWORD")),
            SecretScheme::Basic => (AUTHORIZATION, format!("Basic {}", BASE64_STANDARD.encode(secret))),
            SecretScheme::Header(header) => {
                (header.parse().map_err(|_| wrong("has no valid header"))?, secret.to_owned())
            }
            _ => (AUTHORIZATION, format!("Bearer {secret}")),
        };
        let mut value = HeaderValue::from_bytes(value.as_bytes()).map_err(|_| wrong("must be one line of text"))?;
        value.set_sensitive(true);
        Ok(Self { header, value })
    }
}

impl Masks {
    /// Masks for these texts, none of which has a line feed, in any letter case and in UTF-16 too.
    pub fn new(forms: &[String]) -> Result<Self, Error> {
        // Without the last zero, one pattern serves both byte orders.
        let wide = |form: &String| form.bytes().flat_map(|byte| [0, byte]).skip(1).collect();
        let narrow = forms.iter().map(|form| form.clone().into_bytes());
        let patterns = narrow.chain(forms.iter().filter(|form| form.is_ascii()).map(wide));
        let built = AhoCorasick::builder().ascii_case_insensitive(true).build(patterns);
        built.map(|searcher| Self(Arc::new(searcher))).map_err(|_| Error::limit("The pack's secrets are too long."))
    }

    /// `bytes` with each secret overwritten.
    pub(crate) fn hide(&self, bytes: &[u8]) -> Vec<u8> {
        Masking::new(self.clone()).pass(bytes, true)
    }
}

impl Masking {
    pub(crate) fn new(masks: Masks) -> Self {
        Self { masks, held: Vec::new(), covered: 0 }
    }

    /// Takes the next piece, and returns what can be shown by now.
    ///
    /// How much waits must not depend on whether it looks like the start of a secret: a pack could
    /// have guesses echoed, and learn the secret a byte at a time from where its reads end.
    pub(crate) fn pass(&mut self, piece: &[u8], is_last: bool) -> Vec<u8> {
        self.held.extend(piece);
        let last_line = self.held.iter().rev().take(self.masks.0.max_pattern_len()).take_while(|&&byte| byte != b'\n');
        let end = self.held.len() - if is_last { 0 } else { last_line.count() };
        let mut shown = self.held[..end].to_vec();
        let found = self.masks.0.find_overlapping_iter(&self.held).map(|found| found.range());
        let mut covered = 0;
        for span in found.chain(std::iter::once(0..self.covered)).filter(|span| span.start < end.max(1)) {
            shown[span.start.min(end)..span.end.min(end)].fill(MASK);
            covered = covered.max(span.end.saturating_sub(end));
        }
        self.covered = covered;
        self.held.drain(..end);
        shown
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_masked_wherever_the_pieces_break() {
        let masks = Masks::new(&["abcdef".to_owned(), "defghi".to_owned()]).unwrap();
        let body = b"x abcde ABCDEFghi\nabcdef\0a\0b\0c\0d\0e\0f abcdef";
        let expected = b"x abcde *********\n******\0*********** ******";
        for size in 1..body.len() {
            let mut masking = Masking::new(masks.clone());
            let mut shown: Vec<u8> = body.chunks(size).flat_map(|piece| masking.pass(piece, false)).collect();
            shown.extend(masking.pass(&[], true));
            assert_eq!(shown, expected, "{size}");
        }
    }

    #[test]
    fn where_a_read_ends_says_nothing_of_the_secret() {
        let shown = |guess: &[u8]| Masking::new(Masks::new(&["abcdef".to_owned()]).unwrap()).pass(guess, false).len();
        assert_eq!(shown(b"some text, then abc"), shown(b"some text, then abx"));
        assert_eq!(shown(b"data: an event\n\n"), 16);
    }
}
