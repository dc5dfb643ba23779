//! `package-lock.json` and `npm-shrinkwrap.json`, versions 1 to 3.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

use super::{Lock, archive, repository};
use crate::model::is_exact;
use crate::tree::{self, entries, string, text};
use crate::{Ecosystem, Files, Hash, Source, manifest, paths};

pub(crate) fn read(lock: &mut Lock, source: &str, files: Files) -> Result<(), String> {
    lock.ecosystem = Ecosystem::Npm;
    let mut top = tree::json(source)?;
    let packages = match top["lockfileVersion"].as_u64() {
        Some(2 | 3) if top["packages"].is_object() => top["packages"].take(),
        Some(1) => from_version_1(&top, lock, files),
        None if top["dependencies"].is_object() => from_version_1(&top, lock, files),
        _ => return Err("It is not an npm lock of version 1, 2 or 3.".to_owned()),
    };
    let links = || entries(&packages).filter(|(_, entry)| entry["link"] == true);
    let link_names: BTreeMap<_, _> =
        links().map(|(place, link)| (string(&link["resolved"]), installed_as(place))).collect();

    let mut places = BTreeMap::new();
    for (place, entry) in entries(&packages).filter(|(_, entry)| entry["link"] != true) {
        let node = match installed_as(place) {
            Some(name) => add_installed(lock, entry["name"].as_str().unwrap_or(name), entry),
            // npm keeps the entry of a member that was removed.
            None if entry["extraneous"] == true => continue,
            None => {
                let outer =
                    if place.is_empty() { top["name"].as_str() } else { link_names.get(place).copied().flatten() };
                let name = text(&entry["name"]).or(outer.map(str::to_owned));
                lock.add_local(
                    place,
                    &manifest::Manifest { name, version: text(&entry["version"]), ..Default::default() },
                )
            }
        };
        lock.nodes[node].dev = entry["dev"] == true;
        lock.nodes[node].licence = text(&entry["license"]).or(text(&entry["license"]["type"]));
        places.insert(place, node);
    }
    let own = places.clone();
    for (place, link) in links() {
        match own.get(string(&link["resolved"])) {
            Some(&target) => drop(places.insert(place, target)),
            None => drop(lock.missing.insert(place.to_owned())),
        }
    }
    for (&place, &from) in &own {
        let entry = &packages[place];
        for key in ["dependencies", "devDependencies", "optionalDependencies", "peerDependencies"] {
            for (name, _) in entries(&entry[key]) {
                let is_needed = key == "dependencies" || (key == "devDependencies" && place.is_empty());
                let is_needed = is_needed && entry["optionalDependencies"][name].is_null();
                lock.need(from, resolve(&places, place, name), name, is_needed);
            }
        }
    }
    lock.root = own.get("").copied();
    let mut is_needed = vec![false; lock.nodes.len()];
    lock.edges.iter().flatten().for_each(|&node| is_needed[node] = true);
    lock.tops = (0..lock.nodes.len()).filter(|&node| !is_needed[node]).collect();
    Ok(())
}

fn installed_as(place: &str) -> Option<&str> {
    place.rsplit_once("node_modules/").map(|(_, name)| name)
}

/// As Node.js does: in the nearest `node_modules` that has it.
fn resolve(places: &BTreeMap<&str, usize>, mut from: &str, name: &str) -> Option<usize> {
    loop {
        let found = places.get(format!("{from}/node_modules/{name}").trim_start_matches('/'));
        if found.is_some() || from.is_empty() {
            return found.copied();
        }
        from = paths::folder(from);
    }
}

fn add_installed(lock: &mut Lock, name: &str, entry: &Value) -> usize {
    add_package(lock, name, entry["version"].as_str(), string(&entry["resolved"]), string(&entry["integrity"]))
}

pub(super) fn add_package(lock: &mut Lock, name: &str, version: Option<&str>, url: &str, integrity: &str) -> usize {
    let registry = [format!("/{name}/-/"), format!("/{}/-/", name.replace('/', "%2f")), format!("/download/{name}/")];
    let registry = registry.iter().find_map(|middle| url.split_once(middle)).map(|(start, _)| start);
    let source = match url.split(':').next().unwrap_or_default() {
        _ if url.is_empty() || registry.is_some() => Source::Registry,
        "file" => lock.local(url),
        "http" | "https" => archive(url),
        _ => repository(url),
    };
    let node = lock.add(name, version, source);
    lock.set_registry(node, registry.unwrap_or_default());
    for hash in integrity.split_whitespace() {
        lock.add_hash(node, hash.split_once('-').and_then(|(algorithm, digest)| Hash::from_base64(algorithm, digest)));
    }
    node
}

/// Version 1 nests its packages, and leaves what the root needs to `package.json`.
fn from_version_1(top: &Value, lock: &Lock, files: Files) -> Value {
    let own = manifest::beside(files, lock.folder(), "package.json");
    let needs: Map<_, _> = own.needs.into_iter().map(|need| (need.name, "*".into())).collect();
    let mut packages =
        json!({ "": { "version": top["version"], "license": own.licence, "optionalDependencies": needs } });
    let mut open = vec![(String::new(), top)];
    while let Some((outer, holder)) = open.pop() {
        for (name, old) in entries(&holder["dependencies"]) {
            let place = format!("{outer}node_modules/{name}");
            let stated = string(&old["version"]);
            let alias = stated.strip_prefix("npm:").and_then(|alias| alias.rsplit_once('@'));
            let (name, version) = alias.unwrap_or((name, stated));
            let is_address = !is_exact(version) && version.contains(':');
            packages[&place] = json!({
                "name": name,
                "version": (!is_address).then_some(version),
                "resolved": if is_address { version } else { string(&old["resolved"]) },
                "integrity": old["integrity"],
                "dev": old["dev"],
                "dependencies": old["requires"],
            });
            open.push((format!("{place}/"), old));
        }
    }
    packages
}
