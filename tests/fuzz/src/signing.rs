//! Signs whatever the fuzzer made, as a hostile publisher or operator would. No mutation gets past a signature.

use std::sync::LazyLock;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use ed25519_dalek::{Signer, SigningKey};
use sha2::{Digest, Sha256};

static KEY: LazyLock<SigningKey> = LazyLock::new(|| SigningKey::from_bytes(&[7; 32]));

/// The key as the market writes it. Seeds have `@KEY` in its place.
pub fn public_key() -> String {
    format!("ed25519:{}", BASE64_URL_SAFE_NO_PAD.encode(KEY.verifying_key()))
}

/// `purpose` is `pack` or `index`.
pub fn sign(purpose: &str, content: &[u8]) -> [u8; 64] {
    KEY.sign(&[format!("toolcrib {purpose} 1\0").as_bytes(), &Sha256::digest(content)].concat()).to_bytes()
}
