//! The `machines` area of the `admin` import.
//!
//! A model names a destination and a port, never a file or an option of ssh's. Nothing is run or reached until a person
//! has agreed, and what comes back has no address in it.

use std::num::NonZeroU16;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Value, json};
use toolcrib_link::{Consent, Entry, Machine, Machines};
use toolcrib_policy::{Error, Refusal, Rule, Tier, quote};

use crate::Session;
use crate::frame::Frame;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Addition {
    id: String,
    destination: String,
    port: Option<NonZeroU16>,
    description: Option<String>,
    folder: Option<String>,
    #[serde(default)]
    plain: bool,
}

pub(crate) fn query(frame: &Frame, operation: &str) -> Result<Value, Error> {
    expect(operation, "list")?;
    let machines = frame.session().host().machines().list()?;
    Ok(json!({ "machines": machines.iter().map(Machine::view).collect::<Value>() }))
}

/// Says what adding a machine would do. If it `is_confirmed`, asks a person and adds it.
pub(crate) async fn change(
    frame: &Frame,
    operation: &str,
    arguments: &str,
    is_confirmed: bool,
) -> Result<Value, Error> {
    expect(operation, "add")?;
    frame.check_tier(Tier::Dangerous, "add a machine")?;
    frame.check_not_a_tenant("log in with the operator's ssh keys")?;
    let Addition { id, destination, port, description, folder, plain } = serde_json::from_str(arguments)
        .map_err(|error| Error::invalid(format!("The arguments are wrong: {error}.")))?;
    let mut entry = Entry::new(destination.try_into()?);
    let [description, folder] = [description, folder].map(|text| text.filter(|text| !text.is_empty()));
    (entry.port, entry.description, entry.folder, entry.plain) = (port, description, folder, plain);
    let machine = Machine::new(&id, entry)?;

    let machines = for_connecting(frame.session())?;
    if !is_confirmed {
        let Consent { what, detail, .. } = machines.preview(&machine).await?;
        return Ok(json!({ "state": "preview", "summary": what, "screen": detail }));
    }
    // A copy over a slow line is not idleness. Each of its steps has a time limit of its own.
    let _paused = frame.top.idle.pause();
    let added = machines.add(machine, None, |consent| ask(frame, consent)).await?;
    Ok(json!({ "state": "done", "machine": added.view() }))
}

/// The registry, for a session that is about to run ssh. Its tools can have chosen neither that program nor its config.
pub(crate) fn for_connecting(session: &Session) -> Result<Machines, Error> {
    let (machines, workspace) = (session.host().machines(), session.widest_workspace());
    let is_shown = |path: &Path| {
        let extra = workspace.extra_folders().iter().map(|(folder, _)| folder.as_path());
        extra.chain([session.folder()]).any(|folder| path.starts_with(folder))
    };
    // What is hidden was settled when the workspace was opened, and the registry may be newer.
    let is_open = |file: &PathBuf| {
        let real = file.canonicalize().unwrap_or_else(|_| file.clone());
        (is_shown(file) || is_shown(&real)) && !workspace.private_paths().iter().any(|own| real.starts_with(own))
    };
    if session.machine().is_none() && machines.ssh_files().iter().any(is_open) {
        let cause = "machines.toml has come to name an ssh config or a key that this session's tools can reach";
        let remedy = "The user should check that file, and then restart Toolcrib, which hides it.";
        return Err(Refusal::new(Rule::Hidden, cause, remedy).into());
    }
    Ok(machines.clone().outside(session.folder()))
}

pub(crate) async fn ask(frame: &Frame, Consent { what, detail, remedy, .. }: Consent) -> Result<(), Error> {
    frame.confirm(&what, detail, remedy).await
}

fn expect(operation: &str, known: &str) -> Result<(), Error> {
    let unknown = || Error::invalid(format!("{} is not an operation on machines: use `{known}`.", quote(operation)));
    (operation == known).then_some(()).ok_or_else(unknown)
}
