//! The `sbom` pack, beside the real package managers and the formats' own validators.
//!
//! The files in `sbom/locks` are what npm, pnpm and Poetry wrote for the manifests there, less the funding links.

mod audit;
mod cargo;
mod damage;
mod documents;
mod folders;
mod go;
mod node;
mod python;
mod sources;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::{Project, Ran, Value, json};

type Set = BTreeSet<String>;

fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").canonicalize().unwrap().join(path)
}

fn committed(path: &str) -> String {
    std::fs::read_to_string(repository(path)).unwrap()
}

fn fixture(name: &str) -> String {
    committed(&format!("tests/e2e/sbom/locks/{name}"))
}

fn judge(project: &Project, program: &str) -> Command {
    project.program(repository("tests/e2e/sbom/judges").join(program))
}

#[track_caller]
fn printed(command: &mut Command) -> String {
    Ran::of(command, b"").ok()
}

fn each(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn word(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn set(words: &str) -> Set {
    words.split_whitespace().map(str::to_owned).collect()
}

/// `name@version`
fn label(package: &Value) -> String {
    format!("{}@{}", word(&package["name"]), word(&package["version"]))
}

/// What the validators find wrong with each file.
fn faults(project: &Project, files: &[&str]) -> Vec<Vec<String>> {
    let script = repository("tests/e2e/sbom/judges/validate.py");
    serde_json::from_str(&printed(judge(project, ".venv/bin/python").arg(script).args(files))).unwrap()
}

#[track_caller]
fn assert_valid(project: &Project, files: &[&str]) {
    assert_eq!(faults(project, files), vec![Vec::<String>::new(); files.len()], "{files:?}");
}

/// Writes both formats, and has them validated.
#[track_caller]
fn assert_generates_valid(project: &Project, path: &str) {
    let (agent, outputs) = (project.agent(), ["valid.cdx.json", "valid.spdx.json"]);
    for output in outputs {
        agent.ok("sbom.generate", json!({ "path": path, "output": output }));
    }
    assert_valid(project, &outputs);
}

/// A CycloneDX document, and what the tool said as it wrote it.
struct Bom {
    said: String,
    json: Value,
}

impl Bom {
    #[track_caller]
    fn of(project: &Project, path: &str) -> Self {
        let said = project.agent().ok("sbom.generate", json!({ "path": path, "output": "bom.json" }));
        Self { said, json: project.text("bom.json").parse().unwrap() }
    }

    #[track_caller]
    fn whole(project: &Project, path: &str) -> Self {
        let bom = Self::of(project, path);
        assert!(!bom.said.contains("INCOMPLETE") && bom.json["compositions"].is_null(), "{}", bom.said);
        bom
    }

    fn root(&self) -> &Value {
        &self.json["metadata"]["component"]
    }

    fn listed(&self) -> Set {
        each(&self.json["components"]).map(label).collect()
    }

    fn for_use(&self) -> Set {
        each(&self.json["components"]).filter(|component| component["scope"] != "excluded").map(label).collect()
    }

    #[track_caller]
    fn component(&self, name: &str) -> &Value {
        each(&self.json["components"]).find(|component| component["name"] == name).expect(name)
    }

    /// `user@1>used@2`
    fn edges(&self) -> Set {
        let all = each(&self.json["components"]).chain([self.root()]);
        let labels: std::collections::BTreeMap<_, _> = all.map(|one| (word(&one["bom-ref"]), label(one))).collect();
        let pairs =
            each(&self.json["dependencies"]).flat_map(|one| each(&one["dependsOn"]).map(|to| (&one["ref"], to)));
        pairs.map(|(from, to)| format!("{}>{}", labels[word(from)], labels[word(to)])).collect()
    }
}

#[track_caller]
fn assert_same(ours: &Set, theirs: &Set) {
    let differences: Vec<_> = ours.symmetric_difference(theirs).map(|one| (ours.contains(one), one)).collect();
    assert!(differences.is_empty() && !theirs.is_empty(), "only ours (true) or only theirs (false): {differences:?}");
}
