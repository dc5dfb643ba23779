//! What was decided about a pack, and what it kept, goes with it, so that another of its name starts with nothing.
//! So does what was approved on a machine.

use std::path::{Path, PathBuf};

use toolcrib_policy::{Config, Error, PackName};

use crate::{Folders, StandingApproval, records, retention, standing, stores};

impl Folders {
    /// The rules in the user's config that name just these packs or their tools, in words.
    pub fn rules_for(&self, packs: &[PackName]) -> Vec<String> {
        self.config_without(packs).ok().flatten().map(|(_, rules)| rules).unwrap_or_default()
    }

    /// Removes those rules, and the packs' standing approvals, durable stores and sandboxes' folders in every workspace.
    /// Returns the rules.
    pub fn forget(&self, packs: &[PackName]) -> Result<Vec<String>, Error> {
        let is_theirs = |holder: &String| packs.iter().any(|pack| holder.split('@').next() == Some(pack.as_str()));
        // A server that is removed may have hidden an installed pack of its name, whose stores these then are.
        let installed = self.store().read().map(|state| state.packs);
        let is_gone = |pack: &&PackName| installed.as_ref().is_ok_and(|installed| !installed.contains_key(*pack));
        let gone: Vec<_> = packs.iter().filter(is_gone).collect();
        for workspace in self.workspace_states() {
            revoke(&workspace, |approval| approval.packs.iter().any(is_theirs))?;
            stores::remove(&workspace, &gone)?;
        }
        retention::sandboxes::remove(&self.data, self.workspace_states(), &gone);
        let Some((edited, rules)) = self.config_without(packs)? else { return Ok(Vec::new()) };
        self.save_config(&edited).map_err(|error| {
            let (file, rules) = (self.config_file(), rules.join(", "));
            Error::failed(format!("Cannot change {}: {error}. Remove {rules} yourself.", file.display()))
        })?;
        Ok(rules)
    }

    /// Removes the standing approvals that a machine of this id asked for, in every workspace.
    pub fn forget_machine(&self, id: &str) -> Result<(), Error> {
        let lead = standing::subject_on(id, "");
        self.workspace_states().try_for_each(|state| revoke(&state, |approval| approval.subject.starts_with(&lead)))
    }

    fn workspace_states(&self) -> impl Iterator<Item = PathBuf> {
        self.data.join("workspaces").read_dir().into_iter().flatten().flatten().map(|entry| entry.path())
    }

    /// None if there is no such rule.
    fn config_without(&self, packs: &[PackName]) -> Result<Option<Edited>, Error> {
        let Ok(Some(bytes)) = self.config_bytes() else { return Ok(None) };
        let edited = Config::without_rules_for(&bytes, packs).map_err(|error| self.wrong_config(error))?;
        Ok(Some(edited).filter(|(_, rules)| !rules.is_empty()))
    }
}

fn revoke(workspace: &Path, is_void: impl Fn(&StandingApproval) -> bool) -> Result<(), Error> {
    let files = records::list(&workspace.join("approvals"), "json");
    let mut void = files.iter().filter(|file| records::read(file).is_some_and(|approval| is_void(&approval)));
    void.try_for_each(|file| records::remove(file).map(drop))
}

type Edited = (Vec<u8>, Vec<String>);
