//! What an embedder sends to its model.

use toolcrib::{Host, Shape, Tier};

use super::{echo, own};
use crate::support::{Probe, Project, Value, json};

#[test]
fn each_shape_has_the_same_names_and_schemas() {
    let project = Project::new(&[]);
    let session = project.with_native([echo("say", Tier::Safe)]).session;
    let parts = |shape, name: &str, schema: &str| -> Vec<(Value, Value)> {
        let part = |tool: &Value, pointer| tool.pointer(pointer).unwrap().clone();
        session.definitions(shape).iter().map(|tool| (part(tool, name), part(tool, schema))).collect()
    };
    let anthropic = parts(Shape::Anthropic, "/name", "/input_schema");
    assert_eq!(anthropic, parts(Shape::OpenAi, "/function/name", "/function/parameters"));
    assert_eq!(anthropic, parts(Shape::OpenAiResponses, "/name", "/parameters"));
    assert_eq!(anthropic, parts(Shape::Mcp, "/name", "/inputSchema"));
    let (_, say) = anthropic.iter().find(|(name, _)| name == "own_say").unwrap();
    assert_eq!((&say["required"], &say["properties"]["times"]["type"]), (&json!(["text"]), &json!("integer")));

    let served = project.serve("2025-11-25", &[]).tools();
    assert_eq!(served, project.agent().session.definitions(Shape::Mcp));
}

#[test]
fn a_message_preloads_the_packs_that_it_is_about_and_no_other() {
    let project = Project::new(&[]);
    project.config("rules.deny = ['plugin.*']");
    let session = project.agent().session;
    let has = |tool: &str| session.definitions(Shape::Anthropic).iter().any(|listed| listed["name"] == tool);
    assert!(session.preload("Fix the last digit, and uninstall it").is_empty() && !has("git_log"));
    assert_eq!(session.preload("请用Git提交"), ["git"]);
    assert!(has("git_log") && session.preload("git again").is_empty());
    assert!(session.subdivide().definitions(Shape::Anthropic).iter().all(|listed| listed["name"] != "git_log"));
}

#[test]
fn a_host_reads_nothing_of_the_users_unless_asked() {
    let project = Project::new(&[]);
    project.cli(&["--yes", "install", &Probe::new().save(&project, "p.wasm"), "--unsigned"]).ok();
    project.config("this is not TOML").write(".toolcrib/config.toml", "nor this");
    let host = || Host::builder(project.folders.clone()).native(own([echo("say", Tier::Safe)]));
    let packs = |host: Host| host.session(&project.root).open().unwrap().packs().into_iter().map(|pack| pack.name);
    assert!(packs(host().build().unwrap()).eq(["own"]));
    assert!(packs(host().installed().build().unwrap()).eq(["own", "probe"]));
}
