//! `connect`.

use std::path::PathBuf;

use serde_json::json;
use toolcrib::Pack;

use super::Outcome;
use crate::args::{Connect, Global};
use crate::report::Report;
use crate::setup::{Setup, is_home_or_above};

pub(super) fn connect(global: &Global, connect: &Connect) -> Outcome {
    let setup = Setup::for_workspace(global)?;
    // Clients start servers with an environment of their own, and the server must find the same config.
    let moved = [("TOOLCRIB_HOME", &setup.folders.config), ("TOOLCRIB_CACHE", &setup.folders.cache)];
    let moved = moved.into_iter().filter(|(name, _)| std::env::var_os(name).is_some_and(|value| !value.is_empty()));
    let remote = global.remote().map(|_| global.root_name()).transpose()?;
    let wanted = toolcrib_connect::Setup {
        command: std::env::current_exe()
            .map_err(|error| Report::failed(format!("Cannot find this program: {error}.")))?,
        root: if remote.is_some() { clients_folder(connect.write)? } else { global.root()? },
        mode: global.mode.is_some().then_some(global.mode(&setup.config)?.name().to_owned()),
        dialect: global.dialect()?.map(|dialect| dialect.name.to_owned()),
        env: moved.map(|(name, folder)| (name.to_owned(), folder.to_string_lossy().into_owned())).collect(),
        exclusive: connect.exclusive,
        packs: setup.host().build()?.packs().flat_map(|(pack, _)| offered(pack)).collect(),
    };
    let plan = match remote {
        Some(workspace) => toolcrib_connect::plan_remote(connect.client, &wanted, &workspace.to_string_lossy()),
        None => toolcrib_connect::plan(connect.client, &wanted),
    };
    let plan = plan.map_err(Report::usage)?;
    if !connect.write {
        return Ok(Report::done(plan.to_string(), json!(plan)));
    }
    let written = plan.write().map_err(Report::usage)?;
    Ok(Report::done(written.to_string(), json!(written)))
}

/// A pack's name, and those of its tools that are set up. A client keeps its own until one can take its place.
fn offered(pack: &Pack) -> impl Iterator<Item = String> {
    let tools = pack.manifest().tools.iter().filter(|tool| pack.is_set_up(tool));
    tools.map(|tool| tool.name.to_string()).chain([pack.manifest().name.to_string()])
}

/// Where the client of a remote workspace starts. In the home, a client's files are those of every project.
fn clients_folder(writes: bool) -> Result<PathBuf, Report> {
    let folder = std::env::current_dir()
        .map_err(|error| Report::usage(format!("Cannot open the current folder: {error}. Change to another.")))?;
    if writes && is_home_or_above(&folder) {
        return Err(Report::usage(
            "The set-up of a remote workspace goes into the current folder, which is your home, or above it. \
             Change to the folder that you will start the client in: an empty one will do.",
        ));
    }
    Ok(folder)
}
