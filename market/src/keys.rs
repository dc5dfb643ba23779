//! Public keys, and how one hands over to the next.

use std::fmt;
use std::str::FromStr;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use ed25519_dalek::{Signature, VerifyingKey};
use serde::{Deserialize, Serialize};
use toolcrib_policy::{Error, quote};

use crate::Digest;
use crate::wording::named;

pub(crate) const PREFIX: &str = "ed25519:";
/// Each costs a signature check.
pub(crate) const MOST_HANDOVERS: usize = 64;

/// An Ed25519 key, written as `ed25519:` and its URL-safe base64.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PublicKey(pub(crate) [u8; 32]);

/// Whoever signed a pack or an index.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Signer {
    /// The key.
    pub key: PublicKey,
    /// What its holder calls itself. Nobody has checked that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// The keys before it, oldest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) after: Vec<Handover>,
}

/// A former key, and its signature on the next one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Handover {
    pub(crate) key: PublicKey,
    pub(crate) signature: String,
}

/// What a signature is for, so that one of these cannot pass for another.
#[derive(Clone, Copy)]
pub(crate) enum Purpose {
    Pack,
    Index,
    Handover,
}

impl Purpose {
    pub(crate) fn message(self, content: &[u8]) -> Vec<u8> {
        let label = match self {
            Self::Pack => "toolcrib pack 1\0",
            Self::Index => "toolcrib index 1\0",
            Self::Handover => "toolcrib handover 1\0",
        };
        [label.as_bytes(), &Digest::of(content).0].concat()
    }
}

impl PublicKey {
    pub(crate) fn signed(&self, purpose: Purpose, content: &[u8], signature: &[u8]) -> bool {
        let (key, signature) = (VerifyingKey::from_bytes(&self.0), Signature::from_slice(signature));
        key.ok()
            .zip(signature.ok())
            .is_some_and(|(key, signature)| key.verify_strict(&purpose.message(content), &signature).is_ok())
    }
}

impl Signer {
    /// Whether this is `key`, or `key` handed over to it, at once or through others.
    pub fn follows(&self, key: &PublicKey) -> bool {
        let mut next = self.key;
        for Handover { key: former, signature } in self.after.iter().rev().take(MOST_HANDOVERS) {
            if next == *key || !former.signed(Purpose::Handover, &next.0, &hex::decode(signature).unwrap_or_default()) {
                break;
            }
            next = *former;
        }
        next == *key
    }
}

/// Its key, and the name that it claims.
impl fmt::Display for Signer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.key.fmt(f)?;
        self.name.iter().try_for_each(|name| write!(f, ", which calls itself {}", named(name)))
    }
}

impl FromStr for PublicKey {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let decoded = text.strip_prefix(PREFIX).and_then(|digits| BASE64_URL_SAFE_NO_PAD.decode(digits).ok());
        decoded.and_then(|bytes| bytes.try_into().ok()).map(Self).ok_or_else(|| {
            Error::invalid(format!("{} is not a public key, which is `{PREFIX}` and 43 more characters", quote(text)))
        })
    }
}

impl fmt::Display for PublicKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{PREFIX}{}", BASE64_URL_SAFE_NO_PAD.encode(self.0))
    }
}

crate::as_text!(PublicKey);

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Key;

    #[test]
    fn a_key_follows_only_those_that_signed_for_it() {
        let first = Key::generate(None, None).unwrap();
        let second = Key::generate(None, Some(&first)).unwrap();
        let third = Key::generate(None, Some(&second)).unwrap();
        assert!([&first, &second, &third].iter().all(|key| third.signer().follows(&key.signer().key)));
        assert!(!first.signer().follows(&second.signer().key));

        let stranger = Key::generate(None, None).unwrap();
        let borrowed = Signer { after: third.signer().after.clone(), ..stranger.signer().clone() };
        assert!(!borrowed.follows(&first.signer().key) && !borrowed.follows(&second.signer().key));
    }

    #[test]
    fn a_signature_holds_for_one_purpose() {
        let key = Key::generate(None, None).unwrap();
        let signature = key.sign(Purpose::Pack, b"content");
        let holds = |purpose| key.signer().key.signed(purpose, b"content", &signature);
        assert_eq!([Purpose::Pack, Purpose::Index, Purpose::Handover].map(holds), [true, false, false]);
    }
}
