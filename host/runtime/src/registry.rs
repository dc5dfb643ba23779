//! The host's packs, each with its grant and its compiled code.

mod entry;
mod installed;
mod registered;
mod served;
mod tool;
mod watch;

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};

use tokio_util::sync::CancellationToken;
use toolcrib_market::Store;
use toolcrib_policy::{Config, Error, Grant, Origin, ToolName, did_you_mean};

pub(crate) use self::entry::Entry;
pub(crate) use self::installed::{Installed, Shelved};
pub(crate) use self::registered::Registered;
use self::served::Served;
pub(crate) use self::tool::{Lineage, Tool};
use self::watch::Watch;
use crate::rules::{self, Followed};
use crate::{Pack, Servers, WorkspaceConfig};

#[derive(Clone, Default)]
pub(crate) struct Registry {
    /// Those that the host was built with. Each hides a server or an installed pack of its name.
    fixed: BTreeMap<String, Arc<Registered>>,
    /// A server hides an installed pack too, which would otherwise take over the rules that name it.
    pub(crate) served: Option<Arc<Served>>,
    pub(crate) installed: Option<Arc<Installed>>,
    pub(crate) watch: Arc<Watch>,
    pub(crate) rules: Arc<Followed>,
}

impl Registry {
    pub(crate) fn add(&mut self, pack: Pack, grant: Grant) -> Result<(), Error> {
        let name = pack.manifest().name.to_string();
        if self.fixed.contains_key(&name) {
            return Err(Error::invalid(format!(
                "Two packs are named `{name}`, so their tools would clash. Leave one out."
            )));
        }
        self.fixed.insert(name, Registered::new(pack, grant, String::new(), CancellationToken::new()));
        Ok(())
    }

    /// Adds the sources whose packs change while the host runs.
    pub(crate) fn follow(&mut self, store: Option<Store>, servers: Option<Arc<dyn Servers>>, config: &Config) {
        self.installed = store.map(|store| Installed::new(store, config.clone(), self.watch.clone()));
        self.served = servers.map(|servers| Served::new(servers, config.clone(), self.watch.clone()));
        let (installed, served) =
            (self.installed.as_ref().map(Arc::downgrade), self.served.as_ref().map(Arc::downgrade));
        if installed.is_some() || served.is_some() {
            let (rules, watch) = (self.rules.clone(), Arc::downgrade(&self.watch));
            let _ = self.watch.look.set(Box::new(move || {
                watch.upgrade().into_iter().for_each(|watch| watch.report(false, rules.look()));
                let installed = installed.as_ref().and_then(Weak::upgrade).map(|installed| installed.look(|_| ()));
                served.as_ref().and_then(Weak::upgrade).map(|served| served.look(|_| ())).or(installed).is_some()
            }));
        }
    }

    /// The same packs under a workspace's config, which may narrow the built-in ones and add to the rules.
    pub(crate) fn tightened(&self, workspace: WorkspaceConfig) -> Self {
        let mut fixed = self.fixed.clone();
        for (name, settings) in &workspace.in_force.packs {
            fixed.entry(name.to_string()).and_modify(|owner| {
                let grant = owner.grant.clone().narrowed(settings);
                *owner = Registered::new(owner.pack.clone(), grant, owner.keeper.clone(), owner.withdrawn.clone());
            });
        }
        Self { fixed, rules: Arc::new(self.rules.under(workspace)), ..self.clone() }
    }

    /// Refuses a narrowing, a rule or a hook that applies to nothing, which would leave the user believing in it.
    pub(crate) fn check_names(&self, config: &Config) -> Result<(), Error> {
        let built_in = || {
            let packs = self.fixed().map(|entry| &entry.pack).filter(|pack| pack.origin() == Origin::BuiltIn);
            packs.map(|pack| pack.manifest().name.as_str())
        };
        if let Some(name) = config.packs.keys().find(|name| !built_in().any(|known| known == name.as_str())) {
            let near = did_you_mean(name.as_str(), built_in());
            return Err(Error::invalid(format!(
                "The config has [packs.{name}], which is not a built-in pack.{near} Narrow an installed one with `toolcrib revoke`."
            )));
        }
        self.fixed().try_for_each(|entry| rules::check_names(config, entry.pack.manifest()))
    }

    /// Notices a change to the rules, which changes what is listed.
    pub(crate) fn look_at_rules(&self) {
        self.watch.report(false, self.rules.look());
    }

    pub(crate) fn fixed(&self) -> impl Iterator<Item = &Arc<Registered>> {
        self.fixed.values()
    }

    /// Those that the host was built with, and then the servers and the installed ones as they are now.
    pub(crate) fn entries(&self) -> Vec<Entry> {
        self.look_at_rules();
        let mut served = self.served.as_ref().map(|served| served.look(Clone::clone)).unwrap_or_default();
        served.retain(|name, _| !self.fixed.contains_key(name));
        let is_taken = |name: &str| self.fixed.contains_key(name) || served.contains_key(name);
        let installed = self.installed.iter().flat_map(|installed| installed.all());
        let visible = installed.filter(|shelved| !is_taken(shelved.name.as_str())).map(Entry::Installed);
        self.fixed().chain(served.values()).cloned().map(Entry::Fixed).chain(visible).collect()
    }

    pub(crate) fn entry(&self, name: &str) -> Option<Entry> {
        let served = || self.served.as_ref()?.look(|packs| packs.get(name).cloned());
        let installed = || self.installed.as_ref()?.get(name).map(Entry::Installed);
        self.fixed.get(name).cloned().or_else(served).map(Entry::Fixed).or_else(installed)
    }

    /// The tool of this full name or wire name, whether or not it may be used. This may read its pack's file.
    pub(crate) fn find(&self, name: &str) -> Result<Option<Tool>, Error> {
        let Some((entry, tool)) = ToolName::split(name).and_then(|(pack, tool)| Some((self.entry(pack)?, tool))) else {
            return Ok(None);
        };
        Ok(entry.registered()?.tool(tool))
    }

    /// Reads a tool's pack if it is yet to be read, on a thread that may block.
    pub(crate) async fn preload(&self, name: &str) {
        if let Some(Entry::Installed(shelved)) = ToolName::split(name).and_then(|(pack, _)| self.entry(pack))
            && shelved.is_unread()
        {
            // Finding the tool meets any error again.
            let _ = tokio::task::spawn_blocking(move || shelved.registered().map(drop)).await;
        }
    }
}
