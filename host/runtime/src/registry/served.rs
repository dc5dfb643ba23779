//! The packs that stand for other servers, as their [`Servers`] has them at this moment.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;
use toolcrib_policy::{Config, Error, Grant, Origin, Refusal, Rule};

use super::{Registered, Watch};
use crate::{Host, NativePack, Pack, Servers, rules};

type Packs = BTreeMap<String, Arc<Registered>>;

pub(crate) struct Served {
    pub(crate) servers: Arc<dyn Servers>,
    config: Config,
    watch: Arc<Watch>,
    seen: Mutex<Option<(Arc<[NativePack]>, Packs)>>,
}

impl Host {
    /// The packs that stand for its [servers](crate::HostBuilder::servers) now, each with its grant. None is started.
    pub fn server_packs(&self) -> Vec<(Pack, Grant)> {
        let copied = |packs: &Packs| packs.values().map(|own| (own.pack.clone(), own.grant.clone())).collect();
        self.0.registry.served.as_ref().map(|served| served.look(copied)).unwrap_or_default()
    }
}

impl Served {
    pub(super) fn new(servers: Arc<dyn Servers>, config: Config, watch: Arc<Watch>) -> Arc<Self> {
        Arc::new(Self { servers, config, watch, seen: Mutex::default() })
    }

    /// A misspelt `deny` would deny nothing, so a server that the config misnames a tool of is withheld.
    fn granted(&self, native: &NativePack) -> Result<(Pack, Grant), Error> {
        let (pack, grant) = native.granted(Origin::Server)?;
        let Err(error) = rules::check_names(&self.config, pack.manifest()) else { return Ok((pack, grant)) };
        tracing::warn!("{error}");
        let cause = format!("the server `{}` is withheld until the config is mended", pack.manifest().name);
        native.withheld(&Refusal::new(Rule::Grant, cause, error.message)).granted(Origin::Server)
    }

    pub(super) fn look<T>(&self, read: impl FnOnce(&Packs) -> T) -> T {
        let mut seen = self.seen.lock();
        let offered = self.servers.packs();
        if let Some((_, packs)) = seen.as_ref().filter(|(before, _)| Arc::ptr_eq(before, &offered)) {
            return read(packs);
        }
        let is_first = seen.is_none();
        let (mut gone, mut packs) = (seen.take().map(|(_, packs)| packs).unwrap_or_default(), Packs::new());
        for native in offered.iter() {
            let granted = self.granted(native);
            let Ok((pack, grant)) = granted.inspect_err(|error| tracing::warn!("a server is left out: {error}")) else {
                continue;
            };
            // What runs goes on if only the list of tools has changed.
            let name = pack.manifest().name.to_string();
            let is_same = gone.get(&name).is_some_and(|old| old.pack.digest() == pack.digest());
            let kept = is_same.then(|| gone.remove(&name)).flatten();
            let withdrawn = kept.map_or_else(CancellationToken::new, |old| old.withdrawn.clone());
            packs.insert(name, Registered::new(pack, grant, String::new(), withdrawn));
        }
        gone.values().for_each(|old| old.withdrawn.cancel());
        let (found, has_any) = (read(&packs), !packs.is_empty());
        *seen = Some((offered, packs));
        drop(seen);
        self.watch.report(!gone.is_empty(), !is_first);
        if has_any {
            self.watch.start();
        }
        found
    }
}
