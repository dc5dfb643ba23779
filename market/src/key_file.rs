//! A signing key, and the two files that hold its halves.

use std::fmt;
use std::fs::{File, OpenOptions};
use std::io::{self, Read, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use ed25519_dalek::{Signer as _, SigningKey};
use serde::{Deserialize, Serialize};
use toolcrib_policy::{Error, FormatOne, decode_document, escape_controls, parse_document};

use crate::keys::{Handover, MOST_HANDOVERS, PREFIX, Purpose};
use crate::{PublicKey, Signer, cannot, random, shown};

const LARGEST: u64 = 64 << 10;
const LONGEST_NAME: usize = 80;

/// A publisher's or an operator's secret key.
pub struct Key {
    secret: SigningKey,
    signer: Signer,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    format: FormatOne,
    secret: String,
    signer: Signer,
}

impl Key {
    /// A new key. One that comes `after` another is trusted wherever that one is, and takes its place.
    pub fn generate(name: Option<&str>, after: Option<&Self>) -> Result<Self, Error> {
        if name.is_some_and(|name| {
            name.chars().count() > LONGEST_NAME || name.contains('\n') || escape_controls(name) != name
        }) {
            return Err(Error::invalid(format!("A key's name is one line of up to {LONGEST_NAME} characters.")));
        }
        let secret = SigningKey::from_bytes(&random()?);
        let mut signer = Signer { key: public_half(&secret), name: name.map(Into::into), after: Vec::new() };
        if let Some(old) = after {
            let signature = hex::encode(old.sign(Purpose::Handover, &signer.key.0));
            signer.after = [&old.signer.after[..], &[Handover { key: old.signer.key, signature }]].concat();
            signer.after.drain(..signer.after.len().saturating_sub(MOST_HANDOVERS));
            signer.name = signer.name.or_else(|| old.signer.name.clone());
        }
        Ok(Self { secret, signer })
    }

    /// Reads a secret key's file, which may be a pipe.
    pub fn read(path: &Path) -> Result<Self, Error> {
        let text = read_text(path)?;
        if let Some(format) = newer_format(&text) {
            return Err(Error::invalid(format!("{} is format {format}. Upgrade Toolcrib.", shown(path))));
        }
        Self::parse(&text).ok_or_else(|| {
            // Nothing of the file is repeated: it may be a secret with a slip in it.
            let hint = match public_key_in(&text) {
                Some(_) if !text.contains("secret") => "It is the public half; name the file without `.pub`.",
                _ => "`toolcrib key new FILE` makes one.",
            };
            Error::invalid(format!("{} is not a secret key. {hint}", shown(path)))
        })
    }

    /// Whether a file holds a secret key, or may hold one in a later format.
    pub fn is_in(path: &Path) -> bool {
        read_text(path).is_ok_and(|text| Self::parse(&text).is_some() || newer_format(&text).is_some())
    }

    fn parse(text: &str) -> Option<Self> {
        let Written { secret, signer, .. } = parse_document(text).ok()?;
        let secret = SigningKey::from_bytes(&hex::decode(secret).ok()?.try_into().ok()?);
        (public_half(&secret) == signer.key).then_some(Self { secret, signer })
    }

    /// Writes `path`, for its owner alone, and `path.pub`, which it returns. Neither may exist.
    pub fn save(&self, path: &Path) -> Result<PathBuf, Error> {
        let written =
            Written { format: FormatOne, secret: hex::encode(self.secret.to_bytes()), signer: self.signer.clone() };
        let text = toml::to_string(&written).map_err(|error| Error::failed(error.to_string()))?;
        let public = path.with_added_extension("pub");
        create(path, 0o600, &format!("# A Toolcrib signing key. Keep it private.\n{text}"))?;
        create(&public, 0o644, &self.public_line()).inspect_err(|_| drop(std::fs::remove_file(path)))?;
        Ok(public)
    }

    /// Its public half.
    pub fn signer(&self) -> &Signer {
        &self.signer
    }

    pub(crate) fn public_line(&self) -> String {
        format!("{} {}", self.signer.key, self.signer.name.as_deref().unwrap_or_default()).trim_end().to_owned() + "\n"
    }

    pub(crate) fn sign(&self, purpose: Purpose, content: &[u8]) -> [u8; 64] {
        self.secret.sign(&purpose.message(content)).to_bytes()
    }
}

impl PublicKey {
    /// A key as a person gives it: written out, or as the path of its `.pub` file.
    pub fn given(text: &str) -> Result<Self, Error> {
        if let Some(word) = text.split_whitespace().next().filter(|word| word.starts_with(PREFIX)) {
            return word.parse().map_err(|error: Error| Error::invalid(error.message + "."));
        }
        let (path, content) = (Path::new(text), read_text(Path::new(text))?);
        if Key::parse(&content).is_some() {
            return Err(Error::invalid(format!("{} is a secret key. Name its `.pub` file instead.", shown(path))));
        }
        public_key_in(&content).ok_or_else(|| {
            Error::invalid(format!("{} does not hold one public key, which starts with `{PREFIX}`.", shown(path)))
        })
    }
}

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Key({})", self.signer.key)
    }
}

fn newer_format(text: &str) -> Option<i64> {
    toml::from_str::<toml::Table>(text).ok()?.get("format")?.as_integer().filter(|format| *format > 1)
}

fn public_half(secret: &SigningKey) -> PublicKey {
    PublicKey(secret.verifying_key().to_bytes())
}

/// The key that starts a line, if just one does.
fn public_key_in(text: &str) -> Option<PublicKey> {
    let mut keys = text.split(['\n', '\r']).filter_map(|line| line.split_whitespace().next()?.parse().ok());
    keys.next().filter(|first| keys.all(|other| other == *first))
}

fn read_text(path: &Path) -> Result<String, Error> {
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| file.take(LARGEST).read_to_end(&mut bytes));
    read.map_err(|error| Error::invalid(format!("Cannot read the key {}: {error}.", shown(path))))?;
    Ok(decode_document(&bytes).unwrap_or_else(|_| String::from_utf8_lossy(&bytes)).into_owned())
}

fn create(path: &Path, mode: u32, text: &str) -> Result<(), Error> {
    let mut file =
        OpenOptions::new().write(true).create_new(true).mode(mode).open(path).map_err(|error| match error.kind() {
            io::ErrorKind::AlreadyExists => {
                Error::invalid(format!("{} exists, and a key is never overwritten. Choose another name.", shown(path)))
            }
            _ => cannot("write", path)(error),
        })?;
    let written = file.write_all(text.as_bytes()).and_then(|()| file.sync_all());
    written.inspect_err(|_| drop(std::fs::remove_file(path))).map_err(cannot("write", path))
}
