//! `pnpm-lock.yaml`, versions 6 and 9.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::{Lock, npm};
use crate::tree::{self, entries, string};
use crate::{Ecosystem, Files, manifest, paths};

const FOR_USE: [&str; 2] = ["dependencies", "optionalDependencies"];
const FOR_DEVELOPMENT: [&str; 3] = ["devDependencies", "configDependencies", "packageManagerDependencies"];

struct Reading<'a> {
    lock: &'a mut Lock,
    files: Files<'a>,
    /// The project's own packages, by their paths from the lock.
    folders: BTreeMap<String, usize>,
    /// What importers need only for development. These edges come last, after the rest has been marked.
    late: Vec<(usize, usize)>,
}

pub(crate) fn read(lock: &mut Lock, text: &str, files: Files) -> Result<(), String> {
    lock.ecosystem = Ecosystem::Npm;
    let mut reading = Reading { lock, files, folders: BTreeMap::new(), late: Vec::new() };
    // Newer versions of pnpm lock themselves and their plugins in a document before the project's.
    for document in &tree::yaml(text)? {
        reading.document(document)?;
    }
    let Reading { folders, late, .. } = reading;
    if folders.is_empty() {
        return Err("It is damaged: it names no project.".to_owned());
    }
    lock.root = folders.get("").copied();
    lock.tops = folders.into_values().collect();
    for (node, is_used) in lock.reached(lock.tops.clone()).into_iter().enumerate() {
        lock.nodes[node].dev = !is_used;
    }
    late.into_iter().for_each(|(from, to)| lock.edges[from].push(to));
    lock.expect_no_strays(lock.tops.clone());
    Ok(())
}

impl Reading<'_> {
    fn document(&mut self, top: &Value) -> Result<(), String> {
        let is_old = match string(&top["lockfileVersion"]).split('.').next() {
            Some("6") => true,
            Some("9") if top["importers"].is_object() => false,
            _ => return Err("It is not a whole pnpm lock of version 6 or 9. `pnpm install` writes one.".to_owned()),
        };
        // A package has a snapshot for each set of peers that it is used with.
        let snapshots = &top[if is_old { "packages" } else { "snapshots" }];
        let mut unused: BTreeSet<_> = entries(&top["packages"]).map(|(key, _)| key).collect();
        let mut nodes = BTreeMap::new();
        for (key, _) in entries(snapshots) {
            let bare = key.split_once('(').filter(|_| key.ends_with(')')).map_or(key, |(bare, _)| bare);
            let listed = if is_old { key } else { bare };
            unused.remove(listed);
            let package = &top["packages"][listed];
            if package["resolution"].is_object() {
                nodes.insert(key, self.package(bare.trim_start_matches('/'), package));
            } else {
                self.lock.missing.insert(bare.to_owned());
            }
        }
        self.lock.missing.extend(unused.into_iter().map(str::to_owned));

        for (key, &from) in &nodes {
            for (name, reference) in FOR_USE.iter().flat_map(|kind| entries(&snapshots[key][kind])) {
                let to = self.resolve(&nodes, "", name, string(reference));
                self.lock.need(from, to, name, true);
            }
        }
        let importers =
            if top["importers"].is_object() { entries(&top["importers"]).collect() } else { vec![(".", top)] };
        for (folder, importer) in importers {
            let from = self.folder(folder);
            for kind in FOR_USE.iter().chain(&FOR_DEVELOPMENT) {
                for (name, need) in entries(&importer[kind]) {
                    match self.resolve(&nodes, folder, name, string(&need["version"])) {
                        Some(to) if FOR_DEVELOPMENT.contains(kind) => self.late.push((from, to)),
                        to => self.lock.need(from, to, name, true),
                    }
                }
            }
        }
        Ok(())
    }

    fn package(&mut self, key: &str, package: &Value) -> usize {
        let at = key.match_indices('@').map(|(at, _)| at).find(|at| *at > 0);
        let (name, version) = at.map_or((key, ""), |at| (&key[..at], &key[at + 1..]));
        let name = package["name"].as_str().unwrap_or(name);
        let resolution = &package["resolution"];
        if let Some(folder) = resolution["directory"].as_str() {
            let mut own = manifest::beside(self.files, &paths::join(self.lock.folder(), folder), "package.json");
            own.name = Some(name.to_owned());
            return self.lock.add_local(folder, &own);
        }
        let url = match resolution["repo"].as_str() {
            Some(repository) => {
                format!("git+{}#{}", repository.trim_start_matches("git+"), string(&resolution["commit"]))
            }
            None => string(&resolution["tarball"]).to_owned(),
        };
        let version = package["version"].as_str().or(Some(version).filter(|version| !version.contains([':', '/'])));
        npm::add_package(self.lock, name, version, &url, string(&resolution["integrity"]))
    }

    fn folder(&mut self, relative: &str) -> usize {
        *self.folders.entry(paths::join("", relative)).or_insert_with(|| {
            let own = manifest::beside(self.files, &paths::join(self.lock.folder(), relative), "package.json");
            self.lock.add_local(relative, &own)
        })
    }

    fn resolve(&mut self, nodes: &BTreeMap<&str, usize>, from: &str, name: &str, reference: &str) -> Option<usize> {
        if let Some(link) = reference.strip_prefix("link:") {
            return Some(self.folder(&paths::join(from, link)));
        }
        // An alias is a whole key.
        let keys = [&format!("{name}@{reference}"), &format!("/{name}@{reference}"), reference];
        keys.iter().find_map(|key| nodes.get(key).copied())
    }
}
