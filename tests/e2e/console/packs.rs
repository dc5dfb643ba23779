//! The packs and their grants.

use super::served::Console;
use crate::support::{Probe, Project, Value, json};

#[test]
fn packs_are_listed_with_their_grants_as_they_are_now() {
    let project = Project::new(&[]);
    let console = Console::start(&project);
    let file = Probe::new().save(project.config("[packs.fs]\nwrite = 'src'"), "probe.wasm");
    project.cli(&["--yes", "install", &file, "--unsigned", "--tier", "safe"]).ok();
    let find = |path: &str, list: &str, key: &str, name: &str| -> Value {
        console.get(path)[list].as_array().unwrap().iter().find(|item| item[key] == name).unwrap().clone()
    };
    let (probe, fs) = (find("/api/packs", "packs", "name", "probe"), find("/api/packs", "packs", "name", "fs"));
    assert_eq!(json!([probe["origin"], probe["tier"], fs["origin"]]), json!(["installed", "safe", "built-in"]));
    assert!(probe["notes"].to_string().contains("above its safe grant"), "{probe}");
    assert!(fs["allow"].as_array().unwrap().contains(&json!("write=src")), "{fs}");

    let source = |tool| find("/api/rules", "tools", "tool", tool)["cells"][3]["source"].take();
    assert_eq!([source("probe.safe"), source("probe.sensitive")], ["tier", "grant"]);
    project.cli(&["revoke", "probe"]).ok();
    assert_eq!(source("probe.safe"), "grant");
}
