//! A machine's public key, and finding out what it is.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use toolcrib_packfile::read_bounded;
use toolcrib_policy::Error;

use crate::ssh::{Keys, PATIENCE, Sharing};
use crate::{Failure, Link};

/// A public key as OpenSSH writes it: its type, then the key in Base64.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct HostKey {
    kind: String,
    blob: Vec<u8>,
}

impl HostKey {
    /// What `ssh-keygen -l` prints for it.
    pub fn fingerprint(&self) -> String {
        format!("SHA256:{}", STANDARD_NO_PAD.encode(Sha256::digest(&self.blob)))
    }

    pub(crate) fn kind(&self) -> &str {
        &self.kind
    }
}

impl TryFrom<String> for HostKey {
    type Error = &'static str;

    /// A comment after the key is dropped, so that a whole `.pub` file can be pasted.
    fn try_from(text: String) -> Result<Self, Self::Error> {
        let mut words = text.split_whitespace();
        let (kind, blob) = (words.next().unwrap_or_default(), words.next().and_then(|key| STANDARD.decode(key).ok()));
        let names_its_type = |blob: &Vec<u8>| blob.get(4..).is_some_and(|rest| rest.starts_with(kind.as_bytes()));
        let blob =
            blob.filter(names_its_type).ok_or("a host key is its type and its text, as in `ssh-ed25519 AAAA…`")?;
        Ok(Self { kind: kind.to_owned(), blob })
    }
}

impl From<HostKey> for String {
    fn from(key: HostKey) -> Self {
        format!("{} {}", key.kind, STANDARD.encode(key.blob))
    }
}

impl Link {
    /// The key that the machine shows. No credential is offered to it.
    ///
    /// `ssh-keyscan` would not read the user's config, and so could not follow an alias or a jump host.
    pub(crate) async fn shown_key(&self) -> Result<HostKey, Failure> {
        let unkept = |error| self.machines.unwritable(&error);
        let record = tempfile::NamedTempFile::new_in(self.machines.private_folder()?).map_err(unkept)?;
        let name = record.path().file_name().unwrap_or_default().to_string_lossy();
        let mut ssh = self.ssh(Keys::Record(&name), Sharing::Alone)?;
        let ended = tokio::time::timeout(PATIENCE, ssh.finish(b"", 1 << 16)).await.map_err(|_| self.silent())?;
        let line = String::from_utf8(read_bounded(record.path(), 1 << 16).map_err(unkept)?.unwrap_or_default());
        let key = line.ok().and_then(|line| HostKey::try_from(line.split_once(' ')?.1.to_owned()).ok());
        key.ok_or_else(|| match ended {
            Ok(ended) => Failure::of_ssh(self.machine(), &String::from_utf8_lossy(&ended.stderr)),
            Err(error) => Error::failed(format!("Cannot read the machine's host key: {error}.")).into(),
        })
    }
}
