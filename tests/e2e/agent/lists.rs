//! `agent.todo` and `agent.plan`.

use toolcrib::Bounds;

use super::attended;
use crate::support::{Agent, ErrorKind, Project, Value, json};

const REVISION: &str = "2025-11-25";

fn todos(names: &[&str]) -> Value {
    json!({ "todos": names.iter().map(|name| json!({ "content": name })).collect::<Value>() })
}

fn plan(agent: &Agent, arguments: Value) -> Value {
    agent.call("agent.plan", arguments).unwrap().data.unwrap().parse().unwrap()
}

#[test]
fn a_list_is_replaced_in_the_shape_that_todo_write_sends() {
    let project = Project::new(&[]);
    let (agent, _) = attended(&project, "plan");
    assert_eq!(agent.ok("agent.todo", json!({})), "The list is empty.");
    let sent = json!({ "todos": [
        { "content": "Read it", "status": "completed", "activeForm": "Reading it" },
        { "content": "Fix\nit", "status": "in_progress", "activeForm": "Fixing it", "id": 2, "priority": "high" },
        { "content": "Test it" },
    ] });
    assert_eq!(agent.ok("agent.todo", sent), "1 of 3 done. Now: Fix it");
    agent.fails("agent.todo", todos(&["a", " "]), ErrorKind::InvalidArguments, "Todo 2");
    agent.fails("agent.todo", todos(&["a"; 201]), ErrorKind::Limit, "200");
    agent.fails("agent.todo", todos(&[&"a".repeat(70_000)]), ErrorKind::Limit, "64 KiB");
    assert_eq!(agent.ok("agent.todo", json!({})), "[completed] Read it\n[in_progress] Fix it\n[pending] Test it");
    agent.ok("agent.todo", todos(&[]));
    assert_eq!(project.agent().ok("agent.todo", json!({})), "The list is empty.");
}

#[test]
fn a_session_keeps_its_own_list_and_a_new_one_is_shown_the_newest() {
    let project = Project::new(&[]);
    let (first, second) = (project.agent(), project.agent());
    first.ok("agent.todo", todos(&["first"]));
    second.ok("agent.todo", todos(&["second"]));
    assert_eq!(first.ok("agent.todo", json!({})), "[pending] first");
    assert!(first.subdivide().ok("agent.todo", json!({})).starts_with("[pending] second\n[Written "));
    // Only so many are kept.
    (0..63).for_each(|index| drop(first.subdivide().ok("agent.todo", todos(&[&format!("later {index}")]))));
    let restarted = project.agent();
    assert!(restarted.ok("agent.todo", json!({ "earlier": 63 })).starts_with("[pending] second\n"));
    restarted.fails("agent.todo", json!({ "earlier": 64 }), ErrorKind::InvalidArguments, "from 0 to 63");
    assert_eq!(first.ok("agent.todo", json!({})), "[pending] first");
}

#[test]
fn a_list_that_another_session_cleared_hides_no_other() {
    let project = Project::new(&[]);
    project.agent().ok("agent.todo", todos(&["mine"]));
    project.agent().ok("agent.todo", todos(&[]));
    let restarted = project.agent();
    assert!(restarted.ok("agent.todo", json!({})).ends_with("earlier=1 shows the one before.]"));
    assert!(restarted.ok("agent.todo", json!({ "earlier": 1 })).starts_with("[pending] mine\n"));
}

#[test]
fn a_plan_is_no_way_to_read_a_file_outside_the_bounds() {
    let project = Project::new(&[("private/plan.md", "1. Sell the shop\n"), ("docs/a.md", "")]);
    let agent = project.agent();
    agent.ok("agent.plan", json!({ "path": "private/plan.md" }));
    let bounded = agent.in_session(agent.session.sub_session().bounds(&Bounds::default().read(["docs"]).unwrap()));
    let shown = format!("{:?}", bounded.call("agent.plan", json!({})));
    assert!(shown.contains("may not read") && !shown.contains("shop"), "{shown}");
    std::fs::remove_file(project.path("private/plan.md")).unwrap();
    assert_eq!(agent.ok("agent.plan", json!({})), "1. Sell the shop");
}

#[test]
fn two_hosts_write_at_once_and_what_they_wrote_survives_kill_9() {
    let project = Project::new(&[]);
    std::thread::scope(|scope| {
        for name in ["left", "right"] {
            let mut server = project.serve(REVISION, &[]);
            scope.spawn(move || {
                for round in 0..20 {
                    let item = format!("{name} {round}");
                    server.ok("agent_todo", todos(&[&item]));
                    server.ok("agent_plan", json!({ "steps": [item] }));
                    assert_eq!(server.ok("agent_todo", json!({})), format!("[pending] {item}"));
                    assert_eq!(server.ok("agent_plan", json!({})), format!("1. {item}"));
                }
                // Some of these are under way when it dies.
                let last = json!({ "name": "agent_todo", "arguments": todos(&[&format!("{name} 19")]) });
                (0..20).for_each(|_| _ = server.send("tools/call", last.clone()));
                server.response();
                server.child.kill().unwrap();
            });
        }
    });
    let mut restarted = project.serve(REVISION, &[]);
    for tool in ["agent_todo", "agent_plan"] {
        let shown = restarted.ok(tool, json!({})) + &restarted.ok(tool, json!({ "earlier": 1 }));
        assert!(shown.contains("left 19\n[Written ") && shown.contains("right 19\n[Written "), "{shown}");
    }
}

#[test]
fn a_plan_comes_from_steps_or_from_markdown_however_it_is_laid_out() {
    let project = Project::new(&[]);
    let agent = project.agent();
    assert!(agent.ok("agent.plan", json!({})).starts_with("There is no plan."));
    let said = agent.ok("agent.plan", json!({ "title": "Refunds", "steps": ["Add it", "Test it"], "markdown": "" }));
    assert_eq!(said, "Committed the plan \"Refunds\": 2 steps.");
    assert_eq!(agent.ok("agent.plan", json!({})), "# Refunds\n1. Add it\n2. Test it");
    for text in [
        "# Refunds\n\nNotes:\n- old\n\n## Steps\n1. Add `refund`\n   - a detail\n2. Test\n   it\n\n```\n3. code\n```\n",
        "\u{feff}Refunds\r\n===\r\n\r\n- [x] Add `refund`\r\n\r\n- [ ] **Test** it\r\n",
        "---\nkind: plan\n---\n# Refunds\n* Add `refund`\n* Test it",
        "# Refunds\n## Add `refund`\nWords.\n## Test it",
    ] {
        let made = plan(&agent, json!({ "markdown": text }));
        assert_eq!(
            (&made["title"], &made["steps"]),
            (&json!("Refunds"), &json!(["Add `refund`", "Test it"])),
            "{text}"
        );
    }
    let phases = "## Goal\n## Step 1: Add\n1. one\n2. two\n## Step 2: Test";
    assert_eq!(plan(&agent, json!({ "markdown": phases }))["steps"], json!(["Step 1: Add", "Step 2: Test"]));
    agent.fails("agent.plan", json!({ "markdown": "Just words." }), ErrorKind::InvalidArguments, "no steps");
    agent.fails("agent.plan", json!({ "markdown": "- a", "steps": ["b"] }), ErrorKind::InvalidArguments, "one of");
    assert_eq!(agent.ok("agent.plan", json!({})), phases);
}

#[test]
fn a_plan_file_is_committed_when_it_is_written_in_discussion_mode() {
    let project = Project::new(&[]);
    let put =
        |agent: &Agent, path: &str, content: &str| agent.ok("fs.write", json!({ "path": path, "content": content }));
    let (agent, _) = attended(&project, "discussion");
    assert!(
        put(&agent, "docs/refund-plan.md", "# Refunds\n1. Add\n")
            .ends_with("[Committed the plan \"Refunds\": 1 step.]")
    );
    agent
        .ok("fs.edit", json!({ "path": "docs/refund-plan.md", "old_string": "Add\n", "new_string": "Add\n2. Test\n" }));
    assert!(put(&agent, "PLAN.md", "Soon.").contains("not committed as the plan"));
    assert!(put(&agent, "docs/Plans/next.md", "Soon.").contains("not committed as the plan"));
    for other in ["docs/planets.md", "planète.md", "floorplan.md", "plan/a.md", "plans/old/a.md", "docs/plan.txt"] {
        put(&agent, other, "1. Mars\n");
    }
    put(&project.agent(), "plans/other.md", "1. Other\n");
    let kept = plan(&agent, json!({}));
    assert_eq!((&kept["path"], &kept["steps"]), (&json!("docs/refund-plan.md"), &json!(["Add", "Test"])));
    assert_eq!(plan(&project.agent(), json!({}))["path"], kept["path"]);
    assert_eq!(plan(&agent, json!({ "path": "plans/other.md" }))["steps"], json!(["Other"]));
}
