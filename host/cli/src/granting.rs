//! From `--tier`, `--allow` and `--set` to packs that are ready to be added to a host.

use std::path::PathBuf;

use serde_json::{Map, Value};
use toolcrib::{Error, Grant, Limits, Manifest, Pack, Param, Tier, did_you_mean, quote};

use crate::args::GrantFlags;
use crate::terminal;

impl GrantFlags {
    pub(crate) fn is_empty(&self) -> bool {
        self.tier.is_none() && self.allow.is_empty() && self.set.is_empty()
    }

    /// What the flags give whatever the manifest says. A component with no manifest asks for just this.
    fn outright(&self) -> Result<Grant, Error> {
        let mut grant = Grant::new(self.tier.unwrap_or(Tier::Safe));
        self.spelled_out().try_for_each(|allow| grant.allow(allow)).map(|()| grant)
    }

    /// Each pack with its settings, and its grant. A setting or a secret goes to the packs that have one of that name.
    pub(crate) fn packs(&self, files: &[PathBuf], limits: &Limits) -> Result<Vec<(Pack, Grant)>, Error> {
        let outright = self.outright()?;
        let packs: Vec<_> =
            files.iter().map(|file| Pack::from_any_file(file, &outright, limits)).collect::<Result<_, _>>()?;
        check_settings(&packs.iter().map(Pack::manifest).collect::<Vec<_>>(), &self.set)?;
        let granted: Vec<_> = packs.iter().map(|pack| self.grant(pack)).collect::<Result<_, _>>()?;
        let secrets = || {
            granted
                .iter()
                .flat_map(|(pack, _)| &pack.manifest().capabilities.secrets)
                .map(|secret| secret.name.as_str())
        };
        match self.secrets().find(|name| secrets().all(|known| known != *name)) {
            Some(name) => {
                Err(Error::invalid(format!("No secret {} is asked for.{}", quote(name), did_you_mean(name, secrets()))))
            }
            None => Ok(granted),
        }
    }

    fn grant(&self, pack: &Pack) -> Result<(Pack, Grant), Error> {
        let manifest = pack.manifest();
        let given = ask_for_the_rest(manifest, manifest.needed_settings(), settings_for(manifest, &self.set));
        let pack = pack.with_settings(given)?;

        let (manifest, tier) = (pack.manifest(), self.tier.unwrap_or(Tier::Safe));
        let all = self.allow.iter().any(|allow| allow == "all");
        let mut grant = if all { Grant::as_requested(manifest, tier) } else { Grant::new(tier) };
        self.spelled_out().try_for_each(|allow| grant.allow(allow))?;
        let is_asked_for = |name: &&str| manifest.capabilities.secrets.iter().any(|secret| secret.name == *name);
        self.secrets().filter(is_asked_for).try_for_each(|name| grant.allow_secret(manifest, name))?;
        Ok((pack, grant))
    }

    fn spelled_out(&self) -> impl Iterator<Item = &str> {
        self.allow.iter().map(String::as_str).filter(|allow| *allow != "all" && secret_in(allow).is_none())
    }

    fn secrets(&self) -> impl Iterator<Item = &str> {
        self.allow.iter().filter_map(|allow| secret_in(allow))
    }
}

fn secret_in(allow: &str) -> Option<&str> {
    allow.strip_prefix("secrets=").or_else(|| allow.strip_prefix("secret="))
}

/// Refuses a `--set` that is for none of these packs.
pub(crate) fn check_settings(manifests: &[&Manifest], pairs: &[String]) -> Result<(), Error> {
    for pair in pairs {
        let (key, _) =
            pair.split_once('=').ok_or_else(|| Error::invalid(format!("{} is not KEY=VALUE.", quote(pair))))?;
        if manifests.iter().all(|manifest| setting(manifest, key).is_none()) {
            let names = manifests.iter().flat_map(|manifest| manifest.settings.iter().map(|(name, _)| name));
            return Err(Error::invalid(format!("There is no setting {}.{}", quote(key), did_you_mean(key, names))));
        }
    }
    Ok(())
}

/// Those of the `--set` pairs that are for this pack.
pub(crate) fn settings_for(manifest: &Manifest, pairs: &[String]) -> Map<String, Value> {
    let pairs = pairs.iter().filter_map(|pair| pair.split_once('='));
    pairs.filter_map(|(key, value)| Some((setting(manifest, key)?.to_owned(), value.into()))).collect()
}

/// The setting that `KEY` or `PACK.KEY` names in this pack.
fn setting<'a>(manifest: &Manifest, key: &'a str) -> Option<&'a str> {
    let name = key.split_once('.').filter(|(pack, _)| *pack == manifest.name.as_str()).map_or(key, |(_, name)| name);
    manifest.settings.iter().any(|(known, _)| known == name).then_some(name)
}

/// Asks a person at the terminal for each setting that the pack needs and was not given.
pub(crate) fn ask_for_the_rest<'a>(
    manifest: &Manifest,
    needed: impl IntoIterator<Item = (&'a str, &'a Param)>,
    mut given: Map<String, Value>,
) -> Map<String, Value> {
    for (name, param) in needed {
        if !given.contains_key(name) && terminal::is_present() {
            let about = param.description.as_deref().map(|text| format!(", which it describes as {}", quote(text)));
            let question =
                format!("The pack `{}` needs its setting `{name}`{}: ", manifest.name, about.unwrap_or_default());
            let typed = terminal::line(&question).ok().filter(|typed| !typed.is_empty());
            given.extend(typed.map(|typed| (name.to_owned(), typed.into())));
        }
    }
    given
}
