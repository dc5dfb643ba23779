//! What a server is given to sign in with, which it must not be able to pass to a model by accident.

use toolcrib::{Error, NativeCall, Value};

use super::masking::{credentials_in, is_credential};
use super::references::{Part, parts, value_of};

/// Anything shorter would be found in ordinary text.
const SHORTEST: usize = 8;

/// Each is kept out of the session's results too, from the moment that it is filled in.
#[derive(Default)]
pub(super) struct Credentials(Vec<String>);

impl Credentials {
    /// The text as the server gets it. `host` is where it goes, if that is over the network.
    fn fill(&mut self, call: &NativeCall, text: &str, host: Option<&str>) -> Result<String, Error> {
        let mut filled = String::new();
        for part in parts(text)? {
            let value = value_of(call, part, host)?;
            if matches!(part, Part::Secret(_)) || part.variable().is_some_and(|name| is_credential(name, &value)) {
                self.add(call, &value);
            }
            filled += &value;
        }
        Ok(filled)
    }

    pub(super) fn words(&mut self, call: &NativeCall, command: &str, args: &[String]) -> Result<Vec<String>, Error> {
        let written = [command].into_iter().chain(args.iter().map(String::as_str));
        let words = written.map(|word| self.fill(call, word, None)).collect::<Result<Vec<_>, _>>()?;
        // A folder that is named by a digest is no key.
        let others: Vec<_> = words.iter().filter(|word| !word.starts_with(['/', '.', '~'])).cloned().collect();
        credentials_in(&others.join(" ")).iter().for_each(|found| self.add(call, found));
        Ok(words)
    }

    pub(super) fn variable(&mut self, call: &NativeCall, name: &str, written: &str) -> Result<String, Error> {
        let value = self.fill(call, written, None)?;
        if is_credential(name, &value) {
            call.session().redact(&value);
            self.add(call, &value);
        }
        Ok(value)
    }

    pub(super) fn url(&mut self, call: &NativeCall, written: &str, host: &str) -> Result<String, Error> {
        let url = self.fill(call, written, Some(host))?;
        let rest = url.split_once(host).map_or(&url[..], |(_, rest)| rest);
        credentials_in(rest).iter().for_each(|found| self.add(call, found));
        Ok(url)
    }

    pub(super) fn header(&mut self, call: &NativeCall, written: &str, host: &str) -> Result<String, Error> {
        if !written.contains("${") {
            self.add(call, written.rsplit(' ').next().unwrap_or_default());
        }
        self.fill(call, written, Some(host))
    }

    /// A definition is stored, and given to every session, so only the server's own credentials are looked for in it.
    pub(super) fn remove_from(&self, definition: &mut Value) {
        match definition {
            Value::String(text) => self.0.iter().for_each(|one| *text = text.replace(one, "[redacted]")),
            Value::Array(items) => items.iter_mut().for_each(|item| self.remove_from(item)),
            Value::Object(members) => members.values_mut().for_each(|member| self.remove_from(member)),
            _ => {}
        }
    }

    fn add(&mut self, call: &NativeCall, credential: &str) {
        if credential.len() >= SHORTEST {
            call.session().redact(credential);
            self.0.push(credential.to_owned());
        }
    }
}
