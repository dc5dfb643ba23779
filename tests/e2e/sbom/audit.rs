//! `sbom.audit`, on folders of records and against a stand-in for OSV's API.

mod folders;
mod online;
mod oracles;
mod rules;
mod service;
mod unchecked;
mod vex;

use crate::support::{Project, Value, json};

const MODIFIED: &str = "2025-03-04T05:06:07Z";

/// What an audit gave, whether or not the call failed.
#[derive(Debug)]
struct Audit {
    status: i32,
    text: String,
    data: Value,
}

/// A project whose `bom.cdx.json` lists these purls under `pkg:npm/shop@1.0.0`, with these records in `osv/`.
fn project(purls: &[impl AsRef<str>], records: &[Value]) -> Project {
    let component = |purl: &str| {
        let path = purl.split('?').next().unwrap().split_once('/').unwrap().1.replace("%2B", "+").replace("%21", "!");
        let (name, version) = path.split_once('@').map_or((&*path, None), |(name, version)| (name, Some(version)));
        let mut component =
            json!({ "type": "library", "bom-ref": purl, "name": name.replace("%40", "@"), "purl": purl });
        version.into_iter().for_each(|version| component["version"] = version.into());
        component
    };
    let bom = json!({
        "bomFormat": "CycloneDX",
        "specVersion": "1.6",
        "metadata": { "component": component("pkg:npm/shop@1.0.0") },
        "components": purls.iter().map(|purl| component(purl.as_ref())).collect::<Value>(),
    });
    let project = Project::new(&[("bom.cdx.json", &bom.to_string())]);
    // No test may reach the real service, even by mistake.
    project.config("[network]\ndeny = [\"api.osv.dev\"]\n");
    for (at, record) in records.iter().enumerate() {
        project.write(&format!("osv/{at}.json"), record.to_string());
    }
    project
}

fn purl(kind: &str, name: &str, version: &str) -> String {
    format!("pkg:{kind}/{name}@{}", version.replace('+', "%2B").replace('!', "%21"))
}

/// `events` is such as `introduced=0 fixed=1.2.0`.
fn range(kind: &str, events: &str) -> Value {
    let event = |word: &str| word.split_once('=').map(|(name, version)| json!({ name: version })).unwrap();
    json!({ "type": kind, "events": events.split_whitespace().map(event).collect::<Value>() })
}

fn record(id: &str, ecosystem: &str, name: &str, events: &str) -> Value {
    let affected =
        json!({ "package": { "ecosystem": ecosystem, "name": name }, "ranges": [range("ECOSYSTEM", events)] });
    json!({ "id": id, "modified": MODIFIED, "affected": [affected] })
}

fn with(mut object: Value, fields: Value) -> Value {
    object.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    object
}

/// Audits `bom.cdx.json` against `osv/`, unless the arguments say otherwise.
fn audit(project: &Project, arguments: Value) -> Audit {
    let arguments = with(json!({ "path": "bom.cdx.json", "database": "osv" }), arguments).to_string();
    let ran = project.cli(&["--yes", "--json", "call", "sbom.audit", "--args", &arguments]);
    let reply = ran.json();
    let (text, data) = match &reply["error"] {
        Value::Null => (&reply["text"], &reply["data"]),
        error => (&error["message"], &error["data"]),
    };
    Audit {
        status: ran.status,
        text: text.as_str().unwrap_or_else(|| panic!("{reply}")).to_owned(),
        data: data.clone(),
    }
}

impl Audit {
    /// These fields of each entry of a list in the data, joined by spaces.
    #[track_caller]
    fn list(&self, list: &str, fields: &[&str]) -> Vec<String> {
        let word = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        let line = |entry: &Value| fields.iter().map(|field| word(&entry[field])).collect::<Vec<_>>().join(" ");
        self.data[list].as_array().unwrap_or_else(|| panic!("{self:#?}")).iter().map(line).collect()
    }

    #[track_caller]
    fn is_clean(&self) {
        assert!(self.status == 0 && self.data["verdict"] == "clean" && self.data["complete"] == true, "{self:#?}");
        assert!(self.text.starts_with("Clean: "), "{self:#?}");
    }

    #[track_caller]
    fn is_incomplete(&self, kind: &str, words: &str) {
        assert!(self.data["verdict"] == "incomplete" && self.data["complete"] == false, "{self:#?}");
        assert!(self.text.contains(words) && !self.text.to_lowercase().contains("clean"), "{words}: {self:#?}");
        assert!(self.list("gaps", &["kind"]).contains(&kind.to_owned()), "{kind}: {self:#?}");
    }

    #[track_caller]
    fn fails(&self, words: &str) {
        assert!(self.status != 0 && self.text.contains(words), "{words}: {self:#?}");
    }
}
