//! The `tools` pack, the output cap, and which tools are listed.

use toolcrib::Rule;

use crate::support::{Agent, ErrorKind, Probe, Project, json, steps};

/// Too many tools to list, in the packs `p0` to `p5`.
fn crowded(project: &Project) -> Agent {
    let probes: Vec<_> = (0..6).map(|index| Probe::new().named(&format!("p{index}"))).collect();
    project.agent_with(&probes, |session| session)
}

fn listed(agent: &Agent) -> Vec<String> {
    agent.session.tools().into_iter().filter(|tool| tool.listed).map(|tool| tool.name.to_string()).collect()
}

/// The value after `key=` in a paging note.
fn noted<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    text.rsplit_once(&format!(" {key}="))?.1.split([' ', '.', ']']).next()
}

#[test]
fn few_tools_are_all_listed_and_many_by_category() {
    let project = Project::new(&[]);
    let bounds = toolcrib::Bounds::default().tools(["fs", "tools", "market", "probe"]).unwrap();
    let few = project.agent_with(&[Probe::new()], |session| session.bounds(&bounds));
    assert_eq!(listed(&few).len(), few.session.tools().len());
    assert!(!few.ok("tools.list", json!({})).contains("not missing"));

    let many = crowded(project.config("[tools]\npin = ['p1', 'p2.safe']"));
    let strangers: Vec<_> = listed(&many).into_iter().filter(|name| name.starts_with('p')).collect();
    assert_eq!(strangers, ["p1.safe", "p1.sensitive", "p1.dangerous", "p1.flaky", "p1.brief", "p1.typed", "p2.safe"]);
    let directory = many.ok("tools.list", json!({}));
    assert!(directory.contains("\np4: Does whatever") && directory.contains("is not missing"), "{directory}");
}

#[test]
fn an_unlisted_tool_can_be_found_described_and_loaded() {
    let project = Project::new(&[]);
    let agent = crowded(&project);
    assert!(agent.ok("tools.list", json!({ "query": "Retried" })).starts_with("p0_flaky (sensitive): Is retried\n"));
    assert!(agent.ok("tools.list", json!({ "query": "zebra" })).starts_with("No tool matches"));
    assert_eq!(agent.ok("tools.list", json!({ "category": "p3" })).matches("p3_").count(), 6);
    let described = agent.ok("tools.describe", json!({ "name": "p3_typed" }));
    assert!(described.contains("\"enum\":[\"one\",") && described.ends_with("Run it with tools_call."), "{described}");
    assert_eq!(agent.ok("tools.load", json!({ "category": "p3" })).matches("Parameters: {").count(), 6);

    agent.fails("tools.load", json!({ "category": "tool" }), ErrorKind::NotFound, "Did you mean `tools`?");
    agent.fails("tools.describe", json!({ "name": "fs.edti" }), ErrorKind::NotFound, "Did you mean `fs.edit`?");
}

#[test]
fn only_what_the_session_may_use_is_shown() {
    let project = Project::new(&[]);
    let agent = project.config("mode = 'plan'").agent();
    let directory = agent.ok("tools.list", json!({}));
    assert!(directory.contains("fs_read") && !directory.contains("fs_write"), "{directory}");
    agent.refused("tools.describe", json!({ "name": "fs.write" }), Rule::Mode);
}

#[test]
fn a_result_past_its_cap_is_cut_and_can_be_paged_back_whole() {
    let project = Project::new(&[]);
    let whole: String = (1..=300)
        .map(|line| format!("line {line} {}\n", "é🦀".repeat(if line == 150 { 900 } else { line % 7 })))
        .collect();
    project.write("long.txt", &whole);
    let agent = project.config("[limits]\nresult_chars = 1000").probed(Probe::new());
    let read = || steps(json!({ "do": "read", "path": "long.txt" }));
    assert!((900..=1000).contains(&agent.ok("probe.safe", read()).chars().count()));
    let cut = agent.ok("probe.brief", read());
    assert!(cut.chars().count() <= 300 && cut.starts_with("line 1 ") && cut.contains("line 300 "), "{cut}");
    let id = noted(&cut, "id").unwrap();

    let (mut paged, mut arguments) = (String::new(), json!({ "id": id }));
    loop {
        let page = agent.ok("tools.output", arguments);
        assert!(!page.contains("[Cut"), "{page}");
        let Some((text, note)) = page.rsplit_once("\n[Line") else { break paged += &(page + "\n") };
        let column = noted(note, "column");
        paged += &format!("{text}{}", if column.is_some() { "" } else { "\n" });
        arguments = json!({ "id": id, "offset": noted(note, "offset"), "column": column });
    }
    assert_eq!(paged, whole);

    let found = agent.ok("tools.output", json!({ "id": id, "pattern": "^line 2.0 $", "limit": 1 }));
    assert_eq!(found, "210:line 210 \n[1 of 2 matching lines. Go on with offset=211.]");
    assert_eq!(agent.ok("tools.output", json!({ "id": id, "pattern": "^line 2.0 $", "offset": 211 })), "280:line 280 ");
    assert!(agent.ok("tools.output", json!({ "id": id, "pattern": "line (" })).contains("plain text"));
    agent.fails("tools.output", json!({ "id": id, "offset": 301 }), ErrorKind::InvalidArguments, "has 300 lines");
    agent.fails("tools.output", json!({ "id": "../journal/lock" }), ErrorKind::NotFound, "No saved output");
    // A later process can read it too.
    assert!(project.cli(&["call", "tools.output", &format!("id={id}"), "offset=300"]).ok().starts_with("line 300"));
}

#[test]
fn a_search_puts_first_the_pack_that_it_names() {
    let wordy = Probe::new().named("jira-logs-a").edited("Is retried", "Reads jira logs, 7 at a time");
    let project = Project::new(&[]);
    let agent = project.agent_with(&[wordy, Probe::new().named("jira-logs-7")], |session| session);
    let found = agent.ok("tools.list", json!({ "query": "jira-logs-7 flaky" }));
    assert!(found.starts_with("jira-logs-7_flaky"), "{found}");
}
