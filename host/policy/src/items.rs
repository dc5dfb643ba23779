//! Capabilities one at a time, as people name them: `read=src`.

use crate::{Capabilities, Error, Grant, Tier, did_you_mean, quote};

pub(crate) const KINDS: [&str; 11] =
    ["read", "write", "folders", "secrets", "programs", "hosts", "env", "tools", "model", "memory", "cpu"];

impl Capabilities {
    /// Whether it holds nothing.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// What either holds.
    pub fn union(&self, other: &Self) -> Self {
        Self {
            read: self.read.union(&other.read),
            write: self.write.union(&other.write),
            folders: self.folders.union(&other.folders),
            programs: self.programs.union(&other.programs),
            hosts: self.hosts.union(&other.hosts),
            env: self.env.union(&other.env),
            tools: self.tools.union(&other.tools),
            secrets: &self.secrets | &other.secrets,
            model: self.model || other.model,
            admin: &self.admin | &other.admin,
            memory: self.memory.max(other.memory),
            cpu: self.cpu.max(other.cpu),
        }
    }

    /// Each of its items that `other` does not wholly cover.
    pub fn beyond(&self, other: &Self) -> Self {
        Self {
            read: self.read.filtered(|path| !other.read.contains(path)),
            write: self.write.filtered(|path| !other.write.contains(path)),
            folders: self.folders.filtered(|path| !other.folders.contains(path)),
            programs: self.programs.filtered(|name| !other.programs.contains(name)),
            hosts: self.hosts.filtered(|name| !other.hosts.contains(name)),
            env: self.env.filtered(|name| !other.env.contains(name)),
            tools: self.tools.filtered(|name| !other.tools.contains(name)),
            secrets: &self.secrets - &other.secrets,
            model: self.model && !other.model,
            admin: &self.admin - &other.admin,
            memory: self.memory.filter(|_| self.memory > other.memory),
            cpu: self.cpu.filter(|_| self.cpu > other.cpu),
        }
    }

    /// Each item, in the form that [`Self::pick`] takes.
    pub fn items(&self) -> Vec<String> {
        fn each(kind: &str, values: impl Iterator<Item = impl ToString>) -> Vec<String> {
            values.map(|value| format!("{kind}={}", value.to_string())).collect()
        }
        let mut items = [
            each("read", self.read.iter()),
            each("write", self.write.iter()),
            each("folders", self.folders.iter()),
            each("programs", self.programs.iter()),
            each("hosts", self.hosts.iter()),
            each("secrets", self.secrets.iter().map(|secret| &secret.name)),
            each("env", self.env.iter()),
            each("tools", self.tools.iter()),
            self.model.then(|| "model".to_owned()).into_iter().collect(),
            each("memory", self.memory.iter().map(|size| size.to_string().replace(' ', ""))),
            each("cpu", self.cpu.iter().map(|time| time.to_string().replace(' ', ""))),
        ]
        .concat();
        items.dedup();
        items
    }

    /// The part of these that `item` names: `all`, a whole kind such as `hosts`, or `KIND=VALUE`.
    pub fn pick(&self, item: &str) -> Result<Self, Error> {
        let (kind, value) = item.split_once('=').map_or((item, None), |(kind, value)| (kind, Some(value)));
        let kind =
            KINDS.into_iter().find(|known| *known == kind || known.strip_suffix('s') == Some(kind)).unwrap_or(kind);
        let (mut picked, all) = (Self::default(), self.clone());
        match (kind, value) {
            ("all", None) => picked = all,
            ("read", None) => picked.read = all.read,
            ("write", None) => picked.write = all.write,
            ("folders", None) => picked.folders = all.folders,
            ("programs", None) => picked.programs = all.programs,
            ("hosts", None) => picked.hosts = all.hosts,
            ("env", None) => picked.env = all.env,
            ("tools", None) => picked.tools = all.tools,
            ("memory", None) => picked.memory = all.memory,
            ("cpu", None) => picked.cpu = all.cpu,
            ("secrets", name) => {
                picked.secrets.extend(all.secrets.into_iter().filter(|held| name.is_none_or(|name| held.name == name)));
            }
            _ if !KINDS.contains(&kind) => {
                return Err(Error::invalid(format!(
                    "{} is not a capability: write `all`, KIND or KIND=VALUE, where KIND is one of {}.{}",
                    quote(item),
                    KINDS.join(", "),
                    did_you_mean(kind, KINDS)
                )));
            }
            _ => {
                let mut named = Grant::new(Tier::Safe);
                named.allow(item)?;
                picked = self.intersect(&named.capabilities);
            }
        }
        Ok(picked)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn asked() -> Capabilities {
        let text = "read = '.'\nwrite = ['src', 'docs']\nhosts = ['a.test', 'b.*']\nmodel = true\nmemory = '1GiB'\n\
                    cpu = '90s'\nsecrets = [{ name = 'TOKEN', host = 'a.test', scheme = 'bearer' }]";
        toml::from_str(text).unwrap()
    }

    #[test]
    fn its_items_add_up_to_it() {
        let picked = asked().items().into_iter().map(|item| asked().pick(&item).unwrap());
        assert_eq!(picked.fold(Capabilities::default(), |all, one| all.union(&one)), asked());
    }

    #[test]
    fn a_pick_is_never_more_than_was_asked_for() {
        let picked = |item| asked().pick(item).unwrap().items().join(" ");
        assert_eq!(picked("write=."), "write=docs write=src");
        assert_eq!(picked("read=src/a"), "read=src/a");
        assert_eq!(picked("host"), "hosts=a.test hosts=b.*");
        assert_eq!(picked("memory=8GiB"), "memory=1GiB");
        assert_eq!([picked("programs=*"), picked("secrets=OTHER")], ["", ""]);
        assert!(asked().pick("raed").unwrap_err().message.contains("Did you mean `read`?"));
    }

    #[test]
    fn a_wider_item_is_beyond_a_narrower_one() {
        let narrow: Capabilities = toml::from_str("read = 'src'\nwrite = '.'\nhosts = ['a.*', 'b.test']").unwrap();
        let more = asked().beyond(&narrow).items().join(" ");
        assert_eq!(more, "read=. hosts=b.* secrets=TOKEN model memory=1GiB cpu=1m30s");
        assert!(asked().beyond(&asked()).is_empty());
    }
}
