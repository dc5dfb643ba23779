//! Secrets that the embedder holds in memory.

use parking_lot::RwLock;
use pyo3::prelude::*;
use toolcrib::{Error, FoundSecret, SecretKey, SecretSource, SecretStore};

/// A shorter value could not be told from ordinary text, and so not be redacted.
const SHORTEST: usize = 4;

#[derive(FromPyObject)]
pub(crate) struct Secret {
    name: String,
    value: String,
    host: Option<String>,
    pack: Option<String>,
}

/// Those that were given, and then the user's stored ones if they were asked for.
pub(crate) struct Secrets {
    given: RwLock<Vec<(SecretKey, String)>>,
    stored: Option<SecretStore>,
}

impl Secrets {
    pub(crate) fn new(stored: Option<SecretStore>) -> Self {
        Self { given: RwLock::default(), stored }
    }

    pub(crate) fn replace(&self, secrets: Vec<Secret>) -> Result<(), Error> {
        let checked = secrets.into_iter().map(|Secret { name, value, host, pack }| {
            let key = SecretKey::new(&name, host.as_deref(), pack.as_deref())?;
            if !(SHORTEST..=SecretStore::LONGEST).contains(&value.len()) || value.contains(char::is_control) {
                let most = SecretStore::LONGEST;
                return Err(Error::invalid(format!(
                    "The secret {name} must be one line of {SHORTEST} to {most} bytes."
                )));
            }
            Ok((key, value))
        });
        *self.given.write() = checked.collect::<Result<_, _>>()?;
        Ok(())
    }
}

impl SecretSource for Secrets {
    fn find(&self, pack: &str, name: &str, host: &str) -> Result<Option<FoundSecret>, Error> {
        let hosts = [host, host.rsplit_once(':').map_or(host, |(without_port, _)| without_port)];
        let admits = |key: &SecretKey| {
            key.name == name
                && key.pack.as_ref().is_none_or(|only| only.as_str() == pack)
                && key.host.as_ref().is_none_or(|only| hosts.iter().any(|host| only.eq_ignore_ascii_case(host)))
        };
        let given = self.given.read();
        let closest =
            given.iter().filter(|(key, _)| admits(key)).max_by_key(|(key, _)| (key.host.is_some(), key.pack.is_some()));
        match closest {
            Some((key, value)) if key.host.is_some() => Ok(Some(FoundSecret::for_this_host(value.clone()))),
            Some((_, value)) => Ok(Some(FoundSecret::for_no_host(value.clone()))),
            None => self.stored.as_ref().map_or(Ok(None), |stored| stored.find(pack, name, host)),
        }
    }
}
