//! The packs, with their grants.

use serde_json::{Value, json};
use toolcrib::{Error, Grant, Host, Manifest, Origin, Pack, PackName};

use crate::Service;

/// A pack whose manifest can be read. None of its code runs for this.
pub(crate) struct Known {
    pub(crate) manifest: Manifest,
    pub(crate) origin: Origin,
    /// None once it is revoked.
    pub(crate) grant: Option<Grant>,
}

/// The packs that the host was built with, and then its servers.
fn own(host: &Host) -> Vec<(Pack, Grant)> {
    host.packs().map(|(pack, grant)| (pack.clone(), grant.clone())).chain(host.server_packs()).collect()
}

/// Those, and then the installed ones that they do not hide.
pub(crate) fn known(host: &Host) -> Result<Vec<Known>, Error> {
    let (store, present) = (host.folders().store(), own(host));
    let is_hidden = |name: &PackName| present.iter().any(|(pack, _)| pack.manifest().name == *name);
    let own = present.iter().map(|(pack, grant)| (pack.manifest().clone(), pack.origin(), Some(grant.clone())));
    let installed = store.read()?.packs.into_iter().filter(|(name, _)| !is_hidden(name)).filter_map(|(name, pack)| {
        let grant = pack.grant.filter(|_| pack.current.revoked.is_none());
        Some((store.manifest(&name, &pack.current).ok()?, Origin::Installed, grant))
    });
    Ok(own.chain(installed).map(|(manifest, origin, grant)| Known { manifest, origin, grant }).collect())
}

/// The installed ones first, as `toolcrib packs` has them.
pub(crate) fn list(service: &Service) -> Result<Value, Error> {
    let (host, store) = (service.hosts.host()?, service.folders.store());
    let (state, mut all) = (store.read()?, Vec::new());
    for (name, pack) in &state.packs {
        let mut shown = pack.summary(name, &state);
        shown["origin"] = json!(Origin::Installed);
        shown["description"] =
            store.manifest(name, &pack.current).map_or_else(|error| error.message, |found| found.description).into();
        all.push(shown);
    }
    for (pack, grant) in &own(&host) {
        let (manifest, mut tools, mut notes) = (pack.manifest(), Vec::new(), Vec::new());
        for tool in &manifest.tools {
            match grant.admits(manifest, tool, pack.origin()) {
                Ok(()) => tools.push(&tool.name),
                Err(refusal) => notes.push(refusal.to_string()),
            }
        }
        all.push(json!({
            "name": manifest.name,
            "version": manifest.version,
            "description": manifest.description,
            "origin": pack.origin(),
            "source": null,
            "tier": grant.tier,
            "allow": grant.capabilities.items(),
            "tools": tools,
            "notes": notes,
        }));
    }
    Ok(json!({ "packs": all }))
}
