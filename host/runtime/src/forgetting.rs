//! What was decided about a pack, and what it kept, goes with it, so that another of its name starts with nothing.

use toolcrib_packfile::read_bounded;
use toolcrib_policy::{Config, Error, PackName};

use crate::folders::LARGEST_CONFIG;
use crate::{Folders, StandingApproval, records, stores};

impl Folders {
    /// The rules in the user's config that name just these packs or their tools, in words.
    pub fn rules_for(&self, packs: &[PackName]) -> Vec<String> {
        self.config_without(packs).ok().flatten().map(|(_, rules)| rules).unwrap_or_default()
    }

    /// Removes those rules, and the packs' standing approvals and durable stores in every workspace. Returns the rules.
    pub fn forget(&self, packs: &[PackName]) -> Result<Vec<String>, Error> {
        let is_theirs = |holder: &String| packs.iter().any(|pack| holder.split('@').next() == Some(pack.as_str()));
        // A server that is removed may have hidden an installed pack of its name, whose stores these then are.
        let installed = self.store().read().map(|state| state.packs);
        let is_gone = |pack: &&PackName| installed.as_ref().is_ok_and(|installed| !installed.contains_key(*pack));
        let gone: Vec<_> = packs.iter().filter(is_gone).collect();
        for workspace in self.data.join("workspaces").read_dir().into_iter().flatten().flatten() {
            for file in records::list(&workspace.path().join("approvals"), "json") {
                if records::read::<StandingApproval>(&file).is_some_and(|approval| approval.packs.iter().any(is_theirs))
                {
                    records::remove(&file)?;
                }
            }
            stores::remove(&workspace.path(), &gone)?;
        }
        let Some((edited, rules)) = self.config_without(packs)? else { return Ok(Vec::new()) };
        self.save_config(&edited).map_err(|error| {
            let (file, rules) = (self.config_file(), rules.join(", "));
            Error::failed(format!("Cannot change {}: {error}. Remove {rules} yourself.", file.display()))
        })?;
        Ok(rules)
    }

    /// None if there is no such rule.
    fn config_without(&self, packs: &[PackName]) -> Result<Option<Edited>, Error> {
        let path = self.config_file();
        let Ok(Some(bytes)) = read_bounded(&path, LARGEST_CONFIG) else { return Ok(None) };
        let edited = Config::without_rules_for(&bytes, packs);
        Ok(Some(edited.map_err(|error| Error::invalid(format!("{}: {error}", path.display())))?)
            .filter(|(_, rules)| !rules.is_empty()))
    }
}

type Edited = (Vec<u8>, Vec<String>);
