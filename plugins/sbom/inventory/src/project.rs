//! Joins a project's locks into one inventory, and finds what they leave out.

use std::collections::{BTreeMap, BTreeSet};

use crate::kinds::{self, LOCKS, MANIFESTS};
use crate::locks::{self, Lock, Reader, some_of};
use crate::{Component, Ecosystem, Gap, Inventory, Source, manifest, paths};

/// Gives a file's text, none if it is not there, or why it cannot be read.
pub type Files<'a> = &'a dyn Fn(&str) -> Result<Option<String>, String>;

const NOT_READ: &str = "This package manager's files are not read.";

/// Reads one lock. The project is called `name` unless it names itself.
pub fn from_lock(files: Files, path: &str, name: &str) -> Result<Inventory, Gap> {
    let path = path.strip_suffix("go.sum").map_or_else(|| path.to_owned(), |start| format!("{start}go.mod"));
    let reader: Reader = match kinds::reader(&path) {
        Some(reader) => reader,
        None if kinds::is_unread(&path) => return Err(Gap::new(&path, NOT_READ)),
        None if path.ends_with(".txt") || path.ends_with(".in") => locks::requirements::read,
        None => return Err(Gap::new(&path, "It is not a lock. Give its folder instead.")),
    };
    let lock = locks::read(files, &path, reader)?;
    let of_its_kind = MANIFESTS.iter().filter(|(_, ecosystem, _)| *ecosystem == lock.ecosystem);
    // One of several requirements files need not hold all that the project needs.
    let of_its_kind = of_its_kind.filter(|_| !lock.is_flat || lock.ecosystem != Ecosystem::PyPi);
    let manifests = of_its_kind.map(|(name, ..)| paths::join(lock.folder(), name)).collect();
    Ok(join(files, vec![lock], manifests, Vec::new(), name))
}

/// Reads the files of a folder that are [of interest](crate::is_of_interest).
pub fn from_folder(files: Files, found: &[String], name: &str) -> Inventory {
    let mut found = BTreeSet::from_iter(found.iter().cloned());
    let mut manifests = BTreeSet::new();
    for path in found.clone() {
        let Some((_, ecosystem, _)) = MANIFESTS.iter().find(|(name, ..)| *name == paths::name(&path)) else { continue };
        // Libraries have git ignore their locks.
        let beside = LOCKS.iter().filter(|lock| lock.1 == *ecosystem);
        let beside = beside.map(|(lock, ..)| paths::join(paths::folder(&path), lock));
        found.extend(beside.filter(|lock| !matches!(files(lock), Ok(None))));
        manifests.insert(path);
    }
    let (mut locks, mut gaps) = (Vec::new(), Vec::new());
    for path in &found {
        let name = paths::name(path);
        if name == "package-lock.json" && found.contains(&paths::join(paths::folder(path), "npm-shrinkwrap.json")) {
            continue;
        }
        match kinds::reader(path).map(|reader| locks::read(files, path, reader)) {
            Some(Ok(lock)) => locks.push(lock),
            Some(Err(gap)) => gaps.push(gap),
            None if kinds::is_unread(path) => gaps.push(Gap::new(path, NOT_READ)),
            None if name == "go.work" && files(path).ok().flatten().is_none_or(|text| text.contains("=>")) => {
                gaps.push(Gap::new(path, "Its replacements are not applied: each go.mod is read by itself."));
            }
            None => {}
        }
    }
    join(files, locks, manifests, gaps, name)
}

fn join(files: Files, locks: Vec<Lock>, mut manifests: BTreeSet<String>, mut gaps: Vec<Gap>, name: &str) -> Inventory {
    for lock in &locks {
        let manifest = MANIFESTS.iter().find(|(_, ecosystem, _)| *ecosystem == lock.ecosystem);
        for (node, (name, ..)) in lock.nodes.iter().filter_map(|node| Some((node, manifest?))) {
            match &node.source {
                Source::Path(folder) if !folder.is_empty() => drop(manifests.insert(paths::join(folder, name))),
                _ => {}
            }
        }
    }
    gaps.extend(manifests.iter().filter_map(|path| Some(Gap::new(path, unlocked(files, path, &locks)?))));

    let mut inventory = Inventory { files: locks.iter().map(|lock| lock.path.clone()).collect(), ..Default::default() };
    if locks.iter().any(|lock| lock.is_flat && lock.ecosystem == Ecosystem::PyPi) {
        let note = "Requirements files give only what they name: indirect dependencies are there if pip freeze or \
                    pip-compile wrote them.";
        inventory.notes.push(note.to_owned());
    }
    let own_root = if let [lock] = &locks[..] { lock.root.map(|root| lock.nodes[root].id.clone()) } else { None };
    let (mut components, mut tops) = (BTreeMap::<String, Component>::new(), BTreeSet::new());
    for lock in locks {
        tops.extend(lock.tops.iter().chain(&lock.root).map(|&top| lock.nodes[top].id.clone()));
        gaps.extend(lock.gaps);
        for node in lock.nodes {
            match components.get_mut(&node.id) {
                Some(known) => merge(known, node),
                None => drop(components.insert(node.id.clone(), node)),
            }
        }
    }
    let id = own_root.unwrap_or_else(|| "project".to_owned());
    tops.remove(&id);
    let root = components.entry(id.clone()).or_insert_with(|| Component {
        id: id.clone(),
        name: name.to_owned(),
        source: Source::Path(String::new()),
        ..Component::default()
    });
    root.dependencies.get_or_insert_default().extend(tops);
    root.details.kind = Some("application".to_owned());
    gaps.sort();
    gaps.dedup();
    Inventory { root: Some(id), components: components.into_values().collect(), gaps, ..inventory }
}

fn merge(known: &mut Component, other: Component) {
    known.dev &= other.dev;
    known.hashes.extend(other.hashes);
    known.found_in.extend(other.found_in);
    known.licence = known.licence.take().or(other.licence);
    if let Some(dependencies) = other.dependencies {
        known.dependencies.get_or_insert_default().extend(dependencies);
    }
}

/// Why the locks do not hold what a manifest needs, if they do not.
fn unlocked(files: Files, path: &str, locks: &[Lock]) -> Option<String> {
    let (_, ecosystem, command) = MANIFESTS.iter().find(|(name, ..)| *name == paths::name(path))?;
    let manifest = match manifest::read(files, path) {
        Ok(manifest) => manifest?,
        Err(reason) => return Some(reason),
    };
    let folder = paths::folder(path);
    let is_it = |node: &Component| match &node.source {
        // Cargo's lock does not say where a member is.
        Source::Path(_) if *ecosystem == Ecosystem::Cargo => manifest.name.as_ref() == Some(&node.name),
        Source::Path(place) => place == folder,
        _ => false,
    };
    let covers = |lock: &&Lock| {
        let is_beside = lock.folder() == folder || lock.folder() == paths::join(folder, "requirements");
        lock.ecosystem == *ecosystem && (is_beside || lock.nodes.iter().any(is_it))
    };
    let covering: Vec<_> = locks.iter().filter(covers).collect();
    let Some(first) = covering.first() else {
        let advice = format!("No lock that was read lists its dependencies. `{command}` makes one.");
        return (manifest.is_dynamic || !manifest.needs.is_empty()).then_some(advice);
    };
    let has = |name: &str| covering.iter().any(|lock| lock.nodes.iter().any(|node| node.name == name));
    let missing = manifest.needs.iter().filter(|need| need.is_certain && !has(&need.name));
    let missing: BTreeSet<_> = missing.map(|need| need.name.clone()).collect();
    (!missing.is_empty()).then(|| format!("{} lacks {}. Bring it up to date.", first.path, some_of(&missing)))
}
