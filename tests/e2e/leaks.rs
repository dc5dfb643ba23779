//! One tool of a pack cannot hand another what that one may not have.

use toolcrib::Rule;

use crate::network::servers::Server;
use crate::support::{Agent, ErrorKind, Probe, Project, json, steps};

/// One instance for the session. `brief` is safe and reads; `safe` is safe and has the network;
/// `flaky` is safe, reads and calls tools; `sensitive` has everything.
fn agent(server: &Server) -> (Project, Agent) {
    let project = Project::new(&[("a.txt", "PRIVATE")]);
    let probe = Probe::new()
        .for_the_session()
        .edited("tools = \"*\"", &format!("tools = \"*\"\nprograms = \"*\"\nhosts = [{:?}]", server.host()))
        .edited("[tools.safe]", "[tools.safe]\nuses = [\"hosts\"]")
        .edited("tier = \"sensitive\"\nretry", "tier = \"safe\"\nuses = [\"read\", \"tools\", \"programs\"]\nretry")
        .edited("[tools.typed]", "[tools.typed]\nuses = []");
    let agent = project.agent_with(&[probe.clone(), probe.named("other")], |session| session);
    (project, agent)
}

#[test]
fn what_a_safe_tool_read_cannot_reach_the_network() {
    let server = Server::saying("hello");
    let (_project, agent) = agent(&server);
    let fetch = json!({ "do": "fetch", "text": server.url("/PRIVATE") });
    agent.refused("probe.flaky", steps(fetch.clone()), Rule::Manifest);
    for tool in ["probe.safe", "other.safe"] {
        agent.refused(
            "probe.flaky",
            steps(json!({ "do": "call", "tool": tool, "arguments": steps(fetch.clone()) })),
            Rule::Caller,
        );
    }
    agent.refused("probe.safe", steps(json!({ "do": "read", "path": "a.txt" })), Rule::Manifest);
    agent.refused(
        "probe.safe",
        steps(json!({ "do": "call", "tool": "fs.read", "arguments": { "path": "a.txt" } })),
        Rule::Manifest,
    );
    let curl = json!({ "do": "run", "text": format!("curl -sS {}", server.url("/PRIVATE")) });
    assert!(!agent.ok("probe.flaky", steps(curl)).starts_with("exit 0"));
    assert_eq!(server.connections(), 0);
    assert!(agent.ok("probe.safe", steps(fetch)).ends_with("hello"));
}

#[test]
fn nor_through_the_packs_store_or_its_memory() {
    let server = Server::saying("hello");
    let (_project, agent) = agent(&server);
    let leave = steps(
        json!([{ "do": "store", "path": "k", "text": "PRIVATE" }, { "do": "keep", "path": "a.txt", "quietly": true }]),
    );
    let collect = steps(json!([{ "do": "load", "path": "k" }, { "do": "recall" }]));
    for reader in ["probe.brief", "probe.sensitive"] {
        agent.ok(reader, leave.clone());
        assert_eq!(agent.ok(reader, collect.clone()), "PRIVATE\nPRIVATE");
    }
    // The tool that has the network, called by one that has read, has neither the network nor its usual store.
    agent.ok("probe.flaky", steps(json!({ "do": "call", "tool": "probe.safe", "arguments": leave })));
    assert_eq!(agent.ok("probe.safe", collect), "\n");
}

#[test]
fn a_sensitive_tools_handle_is_of_no_use_to_a_safe_one() {
    let server = Server::saying("hello");
    let (_project, agent) = agent(&server);
    let handle: u64 =
        agent.ok("probe.sensitive", steps(json!({ "do": "take-handle", "path": "a.txt" }))).parse().unwrap();
    let read = steps(json!({ "do": "use-handle", "count": handle }));
    for tool in ["probe.safe", "probe.brief"] {
        agent.fails(tool, read.clone(), ErrorKind::Failed, "unknown handle");
    }
    assert_eq!(agent.ok("probe.sensitive", read), "PRIVATE");

    let job = agent.ok("probe.sensitive", steps(json!({ "do": "start-job", "text": "cat a.txt; sleep 600" })));
    for (tool, action) in [
        ("probe.safe", "read-job"),
        ("probe.safe", "kill-job"),
        ("probe.flaky", "kill-job"),
        ("other.sensitive", "read-job"),
    ] {
        let outcome = agent.call(tool, steps(json!({ "do": action, "text": job })));
        assert!(
            outcome.is_err_and(|error| matches!(error.kind, ErrorKind::Denied | ErrorKind::NotFound)),
            "{tool} {action}"
        );
    }
    agent.refused("probe.flaky", steps(json!({ "do": "job-listens", "text": job })), Rule::Tier);
    agent.ok("probe.sensitive", steps(json!({ "do": "kill-job", "text": job })));
    agent.refused("probe.flaky", steps(json!({ "do": "forget-job", "text": job })), Rule::Tier);
}

#[test]
fn a_jobs_log_is_only_for_tools_that_hold_its_variables() {
    let probe = Probe::new()
        .edited("tools = \"*\"", "programs = \"*\"\nenv = [\"STYLE\"]")
        .edited("[tools.sensitive]", "[tools.sensitive]\nuses = [\"read\", \"programs\"]");
    let project = Project::new(&[]);
    let agent = project.probed(probe);
    let job = agent.ok("probe.safe", steps(json!({ "do": "start-job", "text": "env" })));
    let read = steps(json!({ "do": "read-job", "text": job }));
    agent.ok("probe.safe", read.clone());
    agent.fails("probe.sensitive", read, ErrorKind::NotFound, "There is no job");
}
