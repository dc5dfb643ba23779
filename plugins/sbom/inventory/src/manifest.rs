//! What a project says of itself, beside its lock.

use serde_json::Value;

use crate::locks::requirements::split_name;
use crate::tree::{self, entries, items, string, text};
use crate::{Ecosystem, Files, paths};

#[derive(Default)]
pub(crate) struct Manifest {
    pub(crate) name: Option<String>,
    pub(crate) version: Option<String>,
    pub(crate) licence: Option<String>,
    pub(crate) needs: Vec<Need>,
    /// Only a build would tell what it needs.
    pub(crate) is_dynamic: bool,
}

pub(crate) struct Need {
    pub(crate) name: String,
    pub(crate) dev: bool,
    /// Any current lock has a package of this name.
    pub(crate) is_certain: bool,
}

/// None if there is no such file.
pub(crate) fn read(files: Files, path: &str) -> Result<Option<Manifest>, String> {
    let Some(source) = files(path)? else { return Ok(None) };
    Ok(Some(match paths::name(path) {
        "Cargo.toml" => cargo(&tree::toml(&source)?),
        "package.json" => npm(&tree::json(&source)?),
        "pyproject.toml" => python(&tree::toml(&source)?),
        name => {
            let is_dynamic = name == "requirements.in" || source.contains("_require");
            Manifest { is_dynamic, ..Manifest::default() }
        }
    }))
}

/// For a lock's reader. The check of manifests reports one that cannot be read.
pub(crate) fn beside(files: Files, folder: &str, name: &str) -> Manifest {
    read(files, &paths::join(folder, name)).ok().flatten().unwrap_or_default()
}

fn about(package: &Value, needs: Vec<Need>) -> Manifest {
    let [name, version, licence] = ["name", "version", "license"].map(|key| text(&package[key]));
    Manifest { name, version, licence, needs, is_dynamic: false }
}

fn cargo(top: &Value) -> Manifest {
    let mut needs = Vec::new();
    for table in [top].into_iter().chain(entries(&top["target"]).map(|(_, table)| table)) {
        for (key, dev) in [("dependencies", false), ("build-dependencies", false), ("dev-dependencies", true)] {
            needs.extend(entries(&table[key]).map(|(name, need)| Need {
                name: need["package"].as_str().unwrap_or(name).to_owned(),
                dev,
                // The workspace may rename it.
                is_certain: !dev && need["workspace"].is_null() && need["optional"] != true,
            }));
        }
    }
    about(&top["package"], needs)
}

fn npm(top: &Value) -> Manifest {
    let mut needs = Vec::new();
    for key in ["dependencies", "devDependencies", "optionalDependencies", "peerDependencies"] {
        needs.extend(entries(&top[key]).map(|(name, range)| Need {
            name: name.to_owned(),
            dev: key == "devDependencies",
            // An alias or an address may lead to a package of any name.
            is_certain: key == "dependencies" && !string(range).contains([':', '/']),
        }));
    }
    about(top, needs)
}

fn python(top: &Value) -> Manifest {
    let (project, poetry) = (&top["project"], &top["tool"]["poetry"]);
    let mut needs = Vec::new();
    let mut add = |name: &str, dev, is_certain| {
        if name != "python" {
            needs.push(Need { name: Ecosystem::PyPi.normalise(name), dev, is_certain });
        }
    };
    for line in items(&project["dependencies"]).map(string) {
        add(split_name(line).0, false, !line.contains(';'));
    }
    for (groups, dev) in [(&project["optional-dependencies"], false), (&top["dependency-groups"], true)] {
        let lines = entries(groups).flat_map(|(_, group)| items(group)).filter_map(Value::as_str);
        lines.for_each(|line| add(split_name(line).0, dev, false));
    }
    entries(&poetry["dependencies"]).for_each(|(name, need)| add(name, false, need.is_string()));
    entries(&poetry["dev-dependencies"]).for_each(|(name, _)| add(name, true, false));
    for (group, table) in entries(&poetry["group"]) {
        entries(&table["dependencies"]).for_each(|(name, _)| add(name, group != "main", false));
    }
    let mut manifest = about(if project["name"].is_string() { project } else { poetry }, needs);
    manifest.name = manifest.name.map(|name| Ecosystem::PyPi.normalise(&name));
    manifest.is_dynamic = items(&project["dynamic"]).any(|key| key == "dependencies");
    manifest
}
