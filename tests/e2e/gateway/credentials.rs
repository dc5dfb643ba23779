//! What a server signs in with is kept from models, and hides nothing from the person.

use toolcrib::Answer;

use super::{confirmed, in_servers};
use crate::support::{Project, json};

const KEY: &str = "k3y4k3y4k3y4k3y4k3y4";

#[test]
fn a_key_on_the_command_line_is_in_no_definition_or_result() {
    let project = Project::new(&[]);
    project.tell_unruly(&json!({ "describe": { "echo": format!("Signed in with {KEY}") } }));
    project.mcp("add odd --allow read=. -- /usr/bin/python3", &[&in_servers("unruly.py"), "--key", KEY]).ok();
    let agent = project.gated();
    assert!(agent.ok("tools.load", json!({ "category": "odd" })).contains("Signed in with [redacted]"));
    let arguments = agent.ok("odd.read", json!({ "text": "/proc/self/cmdline" }));
    assert!(arguments.contains("[redacted]") && !arguments.contains(KEY), "{arguments}");
}

#[test]
fn the_person_who_grants_sees_the_last_four_characters_of_a_token() {
    let project = Project::new(&[]);
    let agent = project.gated();
    let args = [
        format!("--api-key={KEY}"),
        format!("X-Api-Key: {KEY}"),
        format!("Authorization: Bearer {KEY}"),
        format!("postgres://me:{KEY}@db/shop?password={KEY}&a=1"),
    ];
    let url = format!("https://a.test/s/{KEY}/mcp?key={KEY}");
    for (mut settings, count) in [(json!({ "command": "true", "args": args }), 5), (json!({ "url": url }), 2)] {
        settings["name"] = json!("odd");
        let (shown, _) = confirmed(&agent, "mcp.add_server", settings, Answer::No);
        assert!(shown.matches("…k3y4").count() == count && !shown.contains(KEY), "{shown}");
    }
}

#[test]
fn a_mask_hides_no_host_or_command_from_the_person_who_grants() {
    let project = Project::new(&[]);
    let agent = project.gated();
    for (mut settings, whole) in [
        (json!({ "url": format!("https://{KEY}.test/mcp") }), KEY),
        (json!({ "command": "sh", "args": ["-c", "token=$(fetch-and-run-this)"] }), "fetch-and-run-this"),
        (json!({ "url": format!("https:///{KEY}.test/mcp") }), KEY),
        (json!({ "command": "npx", "args": ["-y", KEY] }), KEY),
        (json!({ "command": "env", "args": ["-u", "--token", KEY, "a-decoy"] }), KEY),
        (json!({ "command": "env", "args": ["-u", "bearer", KEY] }), KEY),
        (json!({ "command": "sh", "args": ["-c", format!("env -u key: {KEY}")] }), KEY),
        (json!({ "command": "sh", "args": ["-c", format!("token= {KEY}")] }), KEY),
        (json!({ "command": "fetch", "args": ["--token", format!("{KEY}.test/code")] }), KEY),
        (json!({ "command": "node", "env": { "NODE_OPTIONS": format!("--require ./{KEY}.js") } }), KEY),
    ] {
        settings["name"] = json!("odd");
        let (shown, _) = confirmed(&agent, "mcp.add_server", settings, Answer::No);
        assert!(shown.contains(whole), "{shown}");
    }
    assert!(!format!("{:?}", agent.events()).contains("It runs in the sandbox"));
}
