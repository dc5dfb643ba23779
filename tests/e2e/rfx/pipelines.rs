//! Steps, conditions, nesting, modes and caps.

use std::time::Duration;

use toolcrib::{Call, Tier};

use super::{PACK, agent, kit, pack, run};
use crate::support::{ErrorKind, assert_fails, json, wait_until};

fn headings(text: &str) -> Vec<&str> {
    text.lines().filter_map(|line| line.strip_prefix("== ")?.strip_suffix(" ==")).collect()
}

#[test]
fn steps_run_in_order_and_pass_on_their_output() {
    let (project, _) = kit(&[]);
    let text = agent(&project).ok("kit.steps", json!({ "word": "{{ params.last }}" }));
    assert_eq!(
        headings(&text),
        [
            "said (bash) [ok]",
            "step 2 (write) [ok]",
            "step 3 (read) [ok]",
            "step 4 (fs.glob) [ok]",
            "step 5 (bash) [ok]"
        ]
    );
    assert_eq!(project.text("out.txt"), "one\n{{ params.last }}!\nthree\n");
    assert!(text.contains("2\t{{ params.last }}!") && !text.contains("three") && !text.contains("\tone"), "{text}");
    assert!(text.ends_with("out.txt\n== step 5 (bash) [ok] =="), "{text}");
}

#[test]
fn the_dialects_names_work_and_a_lone_placeholder_keeps_its_type() {
    let (project, _) = kit(&[]);
    let text = agent(&project).ok("kit.dialect", json!({ "edits": [{ "old_string": "b", "new_string": "2" }] }));
    assert!(text.ends_with("(glob) [ok] ==\na.txt\n== step 5 (grep) [ok] ==\na.txt:1:1.10 2 c"), "{text}");
}

#[test]
fn a_built_in_tool_gets_the_program_that_it_needs() {
    let (project, _) = kit(&[("new.txt", "")]);
    project.git(&["init", "--quiet"]);
    assert!(run(&project, &["--mode", "plan"], &["changes"]).ok().contains("new.txt"));
}

#[test]
fn conditions_follow_an_optional_step() {
    let (project, _) = kit(&[("a.txt", "x")]);
    let agent = agent(&project);
    let states = |text: &str| headings(text).iter().map(|line| line.rsplit(' ').next().unwrap()).collect::<String>();
    assert_eq!(
        states(&agent.ok("kit.branches", json!({ "path": "a.txt" }))),
        "[ok][ok][skipped][skipped][skipped][ok]"
    );
    let text = agent.fails("kit.branches", json!({ "path": "b" }), ErrorKind::InvalidArguments, "`good` was skipped");
    assert_eq!(states(&text), "[FAILED][skipped][ok][ok][skipped][FAILED]");
    let text = agent.fails("kit.branches", json!({}), ErrorKind::InvalidArguments, "no value: give `path`");
    assert_eq!(states(&text), "[FAILED]");
}

#[test]
fn a_failed_step_ends_the_run_with_what_there_is() {
    let (project, _) = kit(&[]);
    let so_far =
        "== step 1 (bash) [ok] ==\nfirst\n== step 2 (bash) [FAILED] ==\nwhy\n[The command exited with code 3.]";
    assert_eq!(agent(&project).fails("kit.stops", json!({}), ErrorKind::Failed, "why"), so_far);
    assert!(!project.exists("after"));
}

#[test]
fn a_step_that_outlasts_the_clients_patience_is_waited_for() {
    for status in [0, 1] {
        let (project, _) = kit(&[]);
        let agent = agent(&project);
        let started =
            agent.start(Call::new("kit.waits", json!({ "status": status })).patience(Duration::from_millis(50)));
        wait_until("the command is a job", || agent.ok("exec.list", json!({})).contains("running, 6 bytes"));
        // Long enough for the next step to have run, if it were going to.
        std::thread::sleep(Duration::from_millis(300));
        assert!(!project.exists("seen"));
        project.write("go", "");
        if status == 0 {
            started.wait().unwrap();
            assert_eq!(project.text("seen"), "begun\nended");
        } else {
            assert_fails(started.wait(), ErrorKind::Failed, "exited with code 1");
            assert!(!project.exists("seen"));
        }
    }
}

#[test]
fn reflexes_nest_and_a_long_name_is_shortened() {
    let (project, said) = kit(&[]);
    let text = agent(&project).ok("kit.outer", json!({ "text": "deep" }));
    assert_eq!((headings(&text).len(), project.text("inner.txt")), (3, "<deep>".to_owned()));
    assert!(
        said.contains("outer.rfx.yaml, line 5: the tier is raised from safe to sensitive, since `middle`"),
        "{said}"
    );

    let pack = pack(&project);
    let long = pack.manifest().tools.iter().find(|tool| tool.name.tool().starts_with("a-reflex-whose")).unwrap();
    assert!(long.name.wire().len() == 48 && said.contains(&format!("so the tool is {}", long.name)), "{said}");
    assert_eq!(pack.manifest().tool("outer").unwrap().tier, Tier::Sensitive);
}

#[test]
fn modes_and_caps_hold() {
    let (project, _) = kit(&[("big.txt", &"0123456789\n".repeat(1000))]);
    for mode in ["plan", "execute", "auto"] {
        let text = run(&project, &["--mode", mode], &["capped"]).ok();
        assert!(text.contains("[Cut: lines") && (3500..=4001).contains(&text.len()), "{text}");
        run(&project, &["--mode", mode], &["uncapped"]).fails(3, "not available in");
    }
    run(&project, &["--mode", "discussion"], &["capped"]).fails(3, "not available in discussion mode");
    assert!(run(&project, &["--mode", "discussion"], &["uncapped"]).ok().len() > 11_000);
}

#[test]
fn the_schema_is_shown_over_mcp_and_enforced() {
    let (project, _) = kit(&[]);
    let mut wire = project.serve("2025-06-18", &["--all-tools", "--pack", PACK, "--allow", "all"]);
    let schema = wire.tools().into_iter().find(|tool| tool["name"] == "kit_typed").unwrap()["inputSchema"].take();
    let shown = &schema["properties"];
    assert_eq!(
        shown["hash"],
        json!({ "type": "string", "description": "One, two or three.", "pattern": "^[a-f0-9]{4}$" })
    );
    assert_eq!((&shown["level"]["enum"], &shown["free"]), (&json!([1, 2]), &json!({})));
    assert_eq!(shown["either"], json!({ "anyOf": [{ "type": "boolean" }, { "type": "integer", "minimum": 0 }] }));
    assert!(shown["shape"]["oneOf"][1]["required"] == json!(["radius"]) && schema.get("anyOf").is_none());

    let good = json!({ "level": 2, "share": 0.5, "tags": ["a"], "either": 0, "shape": { "side": 1, "more": 2 }, "free": [null] });
    assert_eq!(wire.ok("kit_typed", good.clone()).parse::<serde_json::Value>().unwrap(), good);
    for (key, value, words) in [
        ("hash", json!("xyzw"), "must match"),
        ("level", json!(3), "one of 1, 2"),
        ("level", json!(null), "`arguments` fits none"),
        ("share", json!(0), "at least"),
        ("tags", json!([]), "not be empty"),
        ("tags", json!(["abc"]), "at most 2 characters"),
        ("either", json!(-1), "fits none"),
        ("shape", json!({ "side": 1, "radius": 1 }), "just one"),
    ] {
        let mut arguments = good.clone();
        arguments[key] = value;
        let result = wire.call("kit_typed", arguments);
        assert!(result["isError"] == true && result.to_string().contains(words), "{key}: {result}");
    }
}
