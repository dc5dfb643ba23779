//! Streamable HTTP servers: one made with the official Python SDK, and one by hand.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

use toolcrib::Rule;

use super::in_servers;
use crate::support::{ErrorKind, Project, Ran, json};

const TOKEN: &str = "let-me-in-please";

struct Shop {
    process: Child,
    url: String,
}

impl Shop {
    fn open(project: &Project, style: &str) -> Self {
        Self::run(project, "shop.py", style)
    }

    fn run(project: &Project, script: &str, style: &str) -> Self {
        let mut python = project.program(in_servers(".venv/bin/python"));
        let mut process = python.args([&in_servers(script), TOKEN, style]).stdout(Stdio::piped()).spawn().unwrap();
        let port = BufReader::new(process.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Self { process, url: format!("http://127.0.0.1:{port}/mcp") }
    }

    fn add(&self, project: &Project, flags: &str, token: &str) -> String {
        project
            .mcp(&format!("add shop --url {} {flags} --header", self.url), &[&format!("Authorization: Bearer {token}")])
            .ok()
    }
}

impl Drop for Shop {
    fn drop(&mut self) {
        let _ = (self.process.kill(), self.process.wait());
    }
}

#[test]
fn a_remote_server_works_with_streams_or_without_and_its_token_stays_hidden() {
    for style in ["streams", "json"] {
        let project = Project::new(&[]);
        let shop = Shop::open(&project, style);
        assert!(shop.add(&project, "--tier sensitive", TOKEN).contains("shop works"));
        let agent = project.gated();
        assert_eq!(agent.ok("shop.price", json!({ "item": "nails", "count": "2" })), "2 nails: 6");
        assert_eq!(agent.ok("shop.leak", json!({})), "It is [redacted].");
        let shown = agent.call("mcp.get_server", json!({ "name": "shop" })).unwrap();
        assert!(shown.text.contains("Authorization: Bearer …ease") && !format!("{shown:?}").contains(TOKEN));
        assert!(!project.cli(&["--json", "trace"]).ok().contains(TOKEN));

        drop(shop);
        agent.fails("shop.price", json!({ "item": "nails" }), ErrorKind::Transient, "`shop`");
    }
}

#[test]
fn a_remote_server_asks_at_each_call_unless_given_a_lower_tier() {
    let project = Project::new(&[]);
    let shop = Shop::open(&project, "streams");
    assert!(shop.add(&project, "", "wrong").contains("HTTP status 401"));
    Ran::of(&mut project.command(&["secret", "set", "SHOP", "--host", "127.0.0.1"]), TOKEN.as_bytes()).ok();
    assert!(project.mcp("update shop --header", &["authorization: Bearer ${secret:SHOP}"]).ok().contains("2 tools"));
    project.cli(&["call", "shop.price", "item=nails"]).fails(3, "dangerous");
    project.mcp("update shop --tool price=safe", &[]).ok();
    assert_eq!(project.cli(&["--mode", "plan", "call", "shop.price", "item=nails"]).ok().trim(), "1 nails: 3");

    project.config("network.deny = ['127.0.0.1']");
    project.gated().refused("shop.price", json!({ "item": "nails" }), Rule::Network);
}

#[test]
fn a_call_outlives_the_end_of_its_session() {
    let project = Project::new(&[]);
    let shop = Shop::open(&project, "streams");
    shop.add(&project, "--tier sensitive", TOKEN);
    let agent = project.gated();
    agent.ok("shop.price", json!({ "item": "nails" }));
    let forget = format!("import urllib.request as web; web.urlopen('{}')", shop.url.replace("/mcp", "/forget"));
    Ran::of(project.program("/usr/bin/python3").args(["-c", &forget]).env("no_proxy", "*"), b"").ok();
    assert_eq!(agent.ok("shop.price", json!({ "item": "screws" })), "1 screws: 3");
}

#[test]
fn a_server_with_only_the_newest_revision_is_found_and_a_call_outlives_wrong_headers() {
    let project = Project::new(&[]);
    let newest = Shop::run(&project, "newest.py", "");
    let added = newest.add(&project, "--tier sensitive --timeout 20s", TOKEN);
    assert!(added.contains("MCP 2026-07-28"), "{added}");
    let told = project.gated().ok("shop.where", json!({ "region": "north" }));
    assert_eq!(told, "north after tools/call tools/list tools/call");
}

#[test]
fn a_token_follows_no_server_to_another_host() {
    let project = Project::new(&[]);
    let (old, new) = (Shop::open(&project, "json"), Shop::open(&project, "json"));
    old.add(&project, "", TOKEN);
    let moved = project.mcp("update shop --url", &[&new.url]).ok();
    assert!(moved.contains("headers were for its old host") && moved.contains("HTTP status 401"), "{moved}");
}

#[test]
fn an_address_that_would_expose_a_credential_is_refused() {
    let project = Project::new(&[]);
    let agent = project.gated();
    for (settings, words) in [
        (json!({ "url": "http://a.test/mcp", "headers": { "X-Key": "k" } }), "in the clear"),
        (json!({ "url": "http://a.test/mcp?key=k" }), "in the clear"),
        (json!({ "url": "http://a.test/${secret:K}" }), "in the clear"),
        (json!({ "url": "https://me:hunter2@a.test/mcp" }), "me:…@a.test"),
        (json!({ "url": "https://${env:HOST}/mcp" }), "Write the host out"),
        (json!({ "url": "ftp://a.test" }), "not an address"),
        (json!({ "url": "https://a.test", "headers": { "A": "b\r\nC: d" } }), "one line"),
        (json!({ "url": "https://a.test", "allow": ["read=."] }), "Leave out `allow`"),
        (json!({ "url": "https://a.test/${env:A}", "tier": "safe" }), "cannot send a variable"),
    ] {
        let mut arguments = settings;
        arguments["name"] = json!("far");
        agent.fails("mcp.add_server", arguments, ErrorKind::InvalidArguments, words);
    }
}
