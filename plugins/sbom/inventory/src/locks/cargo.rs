//! `Cargo.lock`, versions 1 to 4.

use super::{Lock, repository};
use crate::tree::{self, items, string};
use crate::{Ecosystem, Files, Hash, Source, manifest};

pub(crate) fn read(lock: &mut Lock, text: &str, files: Files) -> Result<(), String> {
    lock.ecosystem = Ecosystem::Cargo;
    let top = tree::toml(text)?;
    if let Some(version) = top["version"].as_u64().filter(|version| *version > 4) {
        return Err(format!("Its format is version {version}, and 1 to 4 are read."));
    }
    let packages: Vec<_> = items(&top["package"]).chain(top.get("root")).collect();
    if packages.is_empty() {
        return Err("It lists no package. `cargo generate-lockfile` writes it anew.".to_owned());
    }
    for package in &packages {
        let [name, version, origin] = ["name", "version", "source"].map(|key| string(&package[key]));
        let (kind, url) = origin.split_once('+').unwrap_or((origin, ""));
        let old_checksum = &top["metadata"][format!("checksum {name} {version} ({origin})")];
        let checksum = package["checksum"].as_str().or(old_checksum.as_str()).filter(|sum| *sum != "<none>");
        let source = match kind {
            "" if checksum.is_none() => Source::Path(String::new()),
            "git" => repository(origin),
            "registry" | "sparse" => Source::Registry,
            _ => return Err(format!("It is damaged: {name} has no known source.")),
        };
        let node = lock.add(name, Some(version), source);
        if kind != "git" {
            lock.set_registry(node, url);
        }
        if let Some(checksum) = checksum {
            lock.add_hash(node, Hash::from_hex("SHA-256", checksum));
        }
    }
    let named = lock.by_name();
    for (from, package) in packages.iter().enumerate() {
        for wanted in items(&package["dependencies"]).chain(package.get("replace")).map(string) {
            // `NAME VERSION (SOURCE)`, with only as much as tells it from the others.
            let mut words = wanted.splitn(3, ' ');
            let (name, version) = (words.next().unwrap_or_default(), words.next());
            let source = words.next().map(|source| source.trim_matches(['(', ')']));
            let origin = |node: usize| string(&packages[node]["source"]);
            let fitting = named.get(name).into_iter().flatten().copied().filter(|&node| {
                version.is_none_or(|version| packages[node]["version"] == version)
                    && source.is_none_or(|source| origin(node).split('#').next() == source.split('#').next())
            });
            // A path has no source to be told by.
            lock.need(from, fitting.min_by_key(|&node| origin(node).len()), wanted, true);
        }
    }
    lock.tops = (0..packages.len()).filter(|&node| lock.nodes[node].is_local()).collect();
    lock.expect_no_strays(lock.tops.clone());
    let own = manifest::beside(files, lock.folder(), "Cargo.toml");
    lock.root = lock.tops.iter().copied().find(|&node| own.name.as_ref() == Some(&lock.nodes[node].name));
    if let Some(root) = lock.root {
        lock.nodes[root].licence = own.licence;
        let reached = lock.reached(vec![root]);
        lock.tops.retain(|&node| !reached[node]);
    }
    Ok(())
}
