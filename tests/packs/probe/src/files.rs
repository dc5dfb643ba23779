//! Each operation of the `workspace` import, with no checks.

use std::collections::BTreeSet;

use toolcrib_sdk::workspace::{self, Changeset, Expect, Metadata, SearchOptions, Selection, WalkOptions};
use toolcrib_sdk::{Error, Result};

use crate::Step;

pub(crate) fn perform(action: &str, step: &Step) -> Result<String> {
    let (path, text) = (step.text("path"), step.text("text"));
    let lossy = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    let names = |entries: Vec<Metadata>| entries.into_iter().map(|entry| entry.path).collect::<Vec<_>>().join(" ");
    let changes = Changeset::new();
    match action {
        "read" => return Ok(lossy(&workspace::read(path)?.bytes)),
        "read-many" => return Ok(lossy(&workspace::read_many(&[path.to_owned()], 1 << 20).remove(0)?.bytes)),
        "open" => return Ok(lossy(&workspace::open(path)?.read(0, 1 << 20)?)),
        "stat" => return Ok(workspace::stat(path)?.size.to_string()),
        "list" => return Ok(names(workspace::list(path)?)),
        "walk" => return Ok(names(workspace::walk(&everything(path), &WalkOptions::new())?.entries)),
        "search" => {
            let found = workspace::search(&everything(path), &SearchOptions::new("."))?;
            return Ok(found
                .files
                .into_iter()
                .flat_map(|file| file.lines)
                .map(|line| line.text)
                .collect::<Vec<_>>()
                .join(" "));
        }
        "undo" => return Ok(workspace::undo(Some(text).filter(|id| !id.is_empty()))?.reverted),
        // Does something many times over, and returns each different thing that came of it.
        "repeat" => {
            let outcome = |_| perform(step.text("what"), step).unwrap_or_else(|error| format!("{:?}", error.kind));
            return Ok(Vec::from_iter((0..step.count()).map(outcome).collect::<BTreeSet<_>>()).join("\n"));
        }
        "write" => changes.write(path, text.repeat(step.count() as usize).as_bytes(), &Expect::Anything),
        "write-many" => {
            (0..step.count())
                .for_each(|index| changes.write(&format!("{path}/{index}"), text.as_bytes(), &Expect::Anything));
        }
        "remove" => changes.remove(path, &Expect::Anything),
        "rename" => changes.rename(path, text, &Expect::Anything),
        "chmod" => changes.set_executable(path, true),
        _ => return Err(Error::invalid(format!("no step `{action}`"))),
    }
    Ok(format!("committed {}", workspace::commit(changes)?.changes.len()))
}

fn everything(path: &str) -> Selection {
    let selection = Selection::new(path);
    selection.include_ignored();
    selection
}
