//! What a step's key names: a tool in the `cerveau` dialect, one of ours, or another reflex.

use sha2::{Digest, Sha256};
use toolcrib_dialect::{Alias, CERVEAU};
use toolcrib_policy::{Manifest, PackName, ToolName, ToolSpec, Use, did_you_mean, quote};

const DIGEST_DIGITS: usize = 6;

pub(crate) struct Tools<'a> {
    pub(crate) pack: &'a PackName,
    pub(crate) reflexes: Vec<String>,
    pub(crate) built_in: &'a [Manifest],
}

pub(crate) enum Target<'a> {
    BuiltIn(&'a ToolSpec, Option<&'static Alias>),
    /// By its place among the pack's.
    Reflex(usize),
}

impl<'a> Tools<'a> {
    pub(crate) fn find(&self, key: &str) -> Result<Target<'a>, String> {
        let own = key.strip_prefix(&format!("{}.", self.pack)).unwrap_or(key);
        let reflex = self.reflexes.iter().position(|name| name == own).map(Target::Reflex);
        let alias = match CERVEAU.resolve(key, |tool| self.built_in(tool).is_some()) {
            Ok(alias) => alias,
            Err(missing) => return reflex.ok_or_else(|| missing.to_string()),
        };
        match (self.built_in(alias.map_or(key, |alias| alias.tool)), reflex) {
            (_, Some(reflex)) if alias.is_none() => Ok(reflex),
            (Some(tool), _) if tool.capabilities.has(Use::Admin) && !tool.capabilities.has(Use::Read) => {
                Err(format!("{} works on the host itself, which no imported pack may", tool.name))
            }
            (Some(tool), _) => Ok(Target::BuiltIn(tool, alias)),
            (None, _) => {
                let names =
                    CERVEAU.aliases.iter().map(|alias| alias.name).chain(self.reflexes.iter().map(String::as_str));
                let near =
                    did_you_mean(key, names.chain(self.all().map(|tool| tool.name.as_str())).chain(crate::steps::KEYS));
                Err(format!("{} is not a tool, nor a reflex of this pack.{near}", quote(key)))
            }
        }
    }

    /// The short name of a reflex's tool: its own, or the start of it and a digest.
    pub(crate) fn short_name(&self, reflex: &str) -> String {
        let digest = &hex::encode(Sha256::digest(reflex))[..DIGEST_DIGITS];
        // The longest name of a pack leaves no room for the dash.
        let name = ToolName::new(self.pack, reflex)
            .or_else(|_| ToolName::shortened(self.pack, reflex, &format!("-{digest}")))
            .or_else(|_| ToolName::shortened(self.pack, reflex, digest));
        name.as_ref().map_or(reflex, ToolName::tool).to_owned()
    }

    fn built_in(&self, name: &str) -> Option<&'a ToolSpec> {
        let wanted = ToolName::split(name)?;
        self.all().find(|tool| (tool.name.pack(), tool.name.tool()) == wanted)
    }

    fn all(&self) -> impl Iterator<Item = &'a ToolSpec> + use<'a> {
        self.built_in.iter().flat_map(|manifest| &manifest.tools)
    }
}
