//! `uv.lock`.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{Lock, archive, repository};
use crate::tree::{self, entries, items, string};
use crate::{Ecosystem, Files, Source};

pub(crate) fn read(lock: &mut Lock, text: &str, _: Files) -> Result<(), String> {
    lock.ecosystem = Ecosystem::PyPi;
    let top = tree::toml(text)?;
    let packages: Vec<_> = items(&top["package"]).collect();
    if top["version"] != 1 || packages.is_empty() {
        return Err("It is not a whole uv lock of version 1. `uv lock` writes one.".to_owned());
    }
    for package in &packages {
        add(lock, package)?;
    }
    let named = lock.by_name();
    let all = |need: &Value| named.get(string(&need["name"])).into_iter().flatten().copied();
    // A name stands alone unless the lock has several packages by it.
    let fits = |need: &Value, node: usize| {
        ["version", "source"].iter().all(|key| need[key].is_null() || need[key] == packages[node][key])
    };
    let find = |need: &Value| all(need).find(|&node| fits(need, node));
    let grouped = |groups| entries(groups).flat_map(|(_, group)| items(group));
    for (from, package) in packages.iter().enumerate() {
        let groups = ["optional-dependencies", "dev-dependencies"].into_iter().flat_map(|key| grouped(&package[key]));
        for need in items(&package["dependencies"]).chain(groups) {
            lock.need(from, find(need), string(&need["name"]), true);
        }
    }

    let here = lock.local(".");
    lock.root = lock.nodes.iter().position(|node| node.source == here);
    for member in items(&top["manifest"]["members"]).map(string) {
        match named.get(member) {
            Some(nodes) => lock.tops.extend(nodes),
            None => drop(lock.missing.insert(member.to_owned())),
        }
    }
    lock.tops.extend(lock.root.into_iter().chain(items(&top["manifest"]["requirements"]).flat_map(all)));

    // Every extra of the project is for use, and of another package only those that are asked for.
    let extras = |node: usize| entries(&packages[node]["optional-dependencies"]).map(|(extra, _)| extra);
    let with_extras = |&node: &usize| extras(node).chain([""]).map(move |extra| (node, extra));
    let mut open: Vec<_> = lock.tops.iter().flat_map(with_extras).collect();
    let mut used = BTreeSet::new();
    while let Some((node, extra)) = open.pop() {
        if used.insert((node, extra)) {
            let package = packages[node];
            let needs =
                if extra.is_empty() { &package["dependencies"] } else { &package["optional-dependencies"][extra] };
            for (need, to) in items(needs).filter_map(|need| Some((need, find(need)?))) {
                open.extend(items(&need["extra"]).map(string).chain([""]).map(|extra| (to, extra)));
            }
        }
    }
    lock.nodes.iter_mut().enumerate().for_each(|(at, node)| node.dev = !used.contains(&(at, "")));
    lock.tops.extend(grouped(&top["manifest"]["dependency-groups"]).flat_map(all));
    lock.expect_no_strays(lock.tops.clone());
    Ok(())
}

fn add(lock: &mut Lock, package: &Value) -> Result<(), String> {
    let name = string(&package["name"]);
    let origin = entries(&package["source"]).find(|(kind, _)| *kind != "subdirectory");
    let source = match origin.map(|(kind, place)| (kind, string(place))) {
        Some(("registry", _)) => Source::Registry,
        Some(("git", url)) => repository(url),
        Some(("url", url)) => archive(url),
        Some(("path" | "directory" | "editable" | "virtual", path)) => lock.local(path),
        _ => return Err(format!("It is damaged: {name} has no known source.")),
    };
    let node = lock.add(name, package["version"].as_str(), source);
    lock.set_registry(node, string(&package["source"]["registry"]));
    for hash in items(&package["wheels"]).chain([&package["sdist"]]).filter_map(|file| file["hash"].as_str()) {
        lock.add_labelled_hash(node, hash);
    }
    Ok(())
}
