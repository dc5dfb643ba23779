//! `poetry.lock`, formats 1 and 2.

use super::{Lock, archive, repository};
use crate::tree::{self, entries, items, string};
use crate::{Ecosystem, Files, Source, manifest};

pub(crate) fn read(lock: &mut Lock, text: &str, files: Files) -> Result<(), String> {
    lock.ecosystem = Ecosystem::PyPi;
    let top = tree::toml(text)?;
    let metadata = &top["metadata"];
    // It comes after the packages, so a lock that was cut short lacks it.
    if !metadata["content-hash"].is_string()
        || !metadata["lock-version"].as_str().unwrap_or("1").starts_with(['1', '2'])
    {
        return Err("It is not a whole Poetry lock of format 1 or 2. `poetry lock` writes one.".to_owned());
    }
    let packages: Vec<_> = items(&top["package"]).collect();
    for package in &packages {
        let (name, origin) = (string(&package["name"]), &package["source"]);
        let url = string(&origin["url"]);
        let source = match string(&origin["type"]) {
            "git" => {
                let revision = origin["resolved_reference"].as_str().unwrap_or(string(&origin["reference"]));
                repository(&format!("{url}#{revision}"))
            }
            "url" => archive(url),
            "directory" | "file" => lock.local(url),
            _ => Source::Registry,
        };
        let is_listed = source == Source::Registry;
        let node = lock.add(name, Some(string(&package["version"])), source);
        lock.set_registry(node, if is_listed { url } else { "" });
        for file in items(&package["files"]).chain(items(&metadata["files"][name])) {
            lock.add_labelled_hash(node, string(&file["hash"]));
        }
    }
    let named = lock.by_name();
    let all = |name: &str| named.get(&Ecosystem::PyPi.normalise(name)).cloned().unwrap_or_default();
    for (from, package) in packages.iter().enumerate() {
        for (name, need) in entries(&package["dependencies"]) {
            let found = all(name);
            // One with a marker or for an extra may be left out.
            if found.is_empty() && need.is_string() {
                lock.missing.insert(name.to_owned());
            }
            lock.edges[from].extend(found);
        }
    }
    let own = manifest::beside(files, lock.folder(), "pyproject.toml");
    let direct =
        |dev| own.needs.iter().filter(|need| need.dev == dev).flat_map(|need| all(&need.name)).collect::<Vec<_>>();
    let (is_used, is_for_development) = (lock.reached(direct(false)), lock.reached(direct(true)));
    for (at, package) in packages.iter().enumerate() {
        lock.nodes[at].dev = match (package["groups"].as_array(), package["category"].as_str()) {
            (Some(groups), _) => !groups.iter().any(|group| group == "main"),
            (_, Some(category)) => category == "dev",
            // Format 2.0 does not say.
            _ => is_for_development[at] && !is_used[at],
        };
    }
    let root = lock.add_local(".", &own);
    lock.edges[root] = [direct(false), direct(true)].concat();
    lock.root = Some(root);
    Ok(())
}
