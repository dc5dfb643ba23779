//! The table of what each tool may do in each mode, and changes to it.

mod cell;
mod file;

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;
use serde_json::{Value, json};
use toolcrib::{Config, Decision, Error, Mode, Overlay, ToolSpec, WorkspaceConfig, quote};

use self::cell::{Cell, Source};
use self::file::File;
use crate::Service;
use crate::packs::{self, Known};

/// How many of the latest workspaces are checked for a config that overrides a change.
const WORKSPACES_CHECKED: usize = 20;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Edit {
    /// Of the file that the person was shown.
    version: String,
    tool: String,
    /// With none, the entry is for every mode.
    mode: Option<String>,
    /// With none, the entry is removed. The key is required, so that a slip in its name removes nothing.
    #[serde(deserialize_with = "Option::deserialize")]
    decision: Option<Wanted>,
    /// The one that the table is shown for.
    workspace: Option<String>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Wanted {
    Allow,
    Ask,
    Deny,
}

/// The config and the packs at one moment.
struct Table<'a> {
    service: &'a Service,
    file: File,
    config: Config,
    packs: Vec<Known>,
}

pub(crate) fn show(service: &Service, workspace: Option<&str>) -> Result<Value, Error> {
    Ok(Table::read(service)?.shown(workspace, Vec::new()))
}

pub(crate) fn change(service: &Service, edit: &Edit) -> Result<Value, Error> {
    let _editing = service.editing.lock();
    let Table { config, packs, .. } = Table::read(service)?;
    let mut tools = packs.iter().flat_map(|pack| pack.manifest.tools.iter().map(move |tool| (pack, tool)));
    let (pack, tool) = tools.find(|(_, tool)| tool.name.as_str() == edit.tool).ok_or_else(|| {
        Error::not_found(format!("There is no tool {}. Its pack may have been removed.", quote(&edit.tool)))
    })?;
    let mode = edit.mode.as_deref().map(|name| config.mode_named(name)).transpose()?;
    let decision = edit.decision.map(|wanted| match wanted {
        Wanted::Allow => Decision::Allow,
        Wanted::Ask => Decision::Ask,
        Wanted::Deny => Decision::Deny,
    });

    // It is read again last of all, to leave an editor next to no time to come between.
    let mut file = File::read(&service.folders)?;
    if file.version != edit.version {
        return Err(Error::conflict("The config has changed since it was shown, so nothing was written. Look again."));
    }
    if file.entry(mode.as_ref().map(Mode::name), &tool.name) != decision {
        file.set(mode.as_ref().map(Mode::name), &tool.name, decision);
        let bytes = file.to_bytes()?;
        check(service, &bytes)?;
        file.save(&service.folders, &bytes)?;
    }

    let table = Table::read(service)?;
    let modes = mode.map_or_else(|| cell::modes(&table.config), |mode| vec![mode]);
    let notes = decision.map(|decision| table.overrides(pack, tool, &modes, decision)).unwrap_or_default();
    Ok(table.shown(edit.workspace.as_deref(), notes))
}

/// Refuses bytes that a host could not read.
fn check(service: &Service, bytes: &[u8]) -> Result<(), Error> {
    let parsed = match service.tenant {
        Some(_) => Overlay::parse(bytes, &service.user.read_config()?).map(drop),
        None => Config::parse(bytes).map(drop),
    };
    parsed.map_err(|error| Error::invalid(format!("The change would break the config, so it was not made: {error}")))
}

impl<'a> Table<'a> {
    fn read(service: &'a Service) -> Result<Self, Error> {
        // The file is read first. So if it changes meanwhile, the version is the older one, and an edit is refused.
        let (file, host) = (File::read(&service.folders), service.hosts.host()?);
        Ok(Self { service, file: file?, config: host.config().clone(), packs: packs::known(&host)? })
    }

    /// A local workspace's own config over the user's, if it has one.
    fn in_force(&self, workspace: &str) -> Result<Option<Config>, Error> {
        if !workspace.starts_with('/') {
            return Ok(None);
        }
        let own = WorkspaceConfig::read(&self.service.folders, Path::new(workspace), &self.config)?;
        Ok(own.map(|own| own.in_force))
    }

    fn shown(&self, workspace: Option<&str>, mut notes: Vec<String>) -> Value {
        let in_force = workspace.map_or(Ok(None), |workspace| self.in_force(workspace)).unwrap_or_else(|error| {
            notes.push(format!("The workspace's own config is left out. {error}"));
            None
        });
        if workspace.is_some_and(|workspace| !workspace.starts_with('/')) {
            notes.push("A config in a workspace on another machine is left out.".to_owned());
        }
        let modes = cell::modes(&self.config);
        let row = |pack: &Known, tool: &ToolSpec| {
            let cell = |mode: &Mode| {
                let own = Cell::of(&self.config, pack, tool, mode);
                let cell = in_force.iter().fold(own, |own, in_force| own.under(in_force, pack, tool, mode));
                Cell { set: self.file.entry(Some(mode.name()), &tool.name), ..cell }
            };
            json!({
                "tool": tool.name,
                "pack": pack.manifest.name,
                "tier": tool.tier,
                "description": tool.description,
                "everywhere": self.file.entry(None, &tool.name),
                "cells": modes.iter().map(cell).collect::<Vec<_>>(),
            })
        };
        let tools = self.packs.iter().flat_map(|pack| pack.manifest.tools.iter().map(move |tool| (pack, tool)));
        let config = in_force.as_ref().unwrap_or(&self.config);
        json!({
            "file": self.file.path.to_string_lossy(),
            "version": self.file.version,
            "default_mode": config.mode,
            "ask_every_call": config.rules.ask_every_call,
            "modes": modes,
            "workspace": workspace,
            "notes": notes,
            "tools": tools.map(|(pack, tool)| row(pack, tool)).collect::<Value>(),
        })
    }

    /// Says where something else than the new entry decides.
    fn overrides(&self, pack: &Known, tool: &ToolSpec, modes: &[Mode], wanted: Decision) -> Vec<String> {
        let workspaces = self.service.sessions.workspaces(WORKSPACES_CHECKED).into_iter();
        let overlaid: Vec<_> = workspaces.filter_map(|root| Some((self.in_force(&root).ok()??, root))).collect();
        let mut found = BTreeMap::<_, Vec<_>>::new();
        for mode in modes {
            let own = || Cell::of(&self.config, pack, tool, mode);
            let theirs = overlaid.iter().map(|(config, root)| (Some(root), own().under(config, pack, tool, mode)));
            let theirs = theirs.filter(|(_, cell)| cell.source == Source::Workspace);
            for (root, Cell { decision, source, why, .. }) in [(None, own())].into_iter().chain(theirs) {
                // An entry for every mode is not expected to lift their ceilings.
                if decision != wanted && (source != Source::Ceiling || modes.len() == 1) {
                    found.entry((root, decision, why)).or_default().push(mode.name());
                }
            }
        }
        let note = |((root, decision, why), modes): ((Option<&String>, Decision, String), Vec<&str>)| {
            let place = root.map(|root| format!(" in {}", quote(root))).unwrap_or_default();
            let outcome = match decision {
                Decision::Allow => "is still allowed",
                Decision::Ask => "still asks",
                Decision::Deny => "is still denied",
            };
            format!("Saved, but in {} mode{place} it {outcome}: {why}.", modes.join(" or "))
        };
        found.into_iter().map(note).collect()
    }
}
