//! `toolcrib explain`.

use crate::support::{Probe, Project, Ran};

/// Its first line, which has the decision and the rule.
fn verdict(project: &Project, args: &[&str]) -> String {
    project.cli(&[&["explain"], args].concat()).ok().lines().next().unwrap().split_once(": ").unwrap().1.to_owned()
}

#[test]
fn it_agrees_with_the_call() {
    let project = Project::new(&[("src/a", "x"), ("docs/a", "x"), (".env", "")]);
    project.link("src/harmless", "../.mcp.json");
    project.config("rules = { ask = ['fs.glob'], deny = ['fs.grep'] }\npacks.fs.write = ['src', '.mcp.json']\npacks.git.tier = 'safe'");
    for (args, expected) in [
        (&["fs.read", "path=src/a"][..], "allow"),
        (&["fs.write", "path=src/b", "content=x"], "allow"),
        (&["fs.read", "path=src/../.env"], "deny (rule: hidden)"),
        (&["fs.read", "path=../x"], "deny (rule: root)"),
        (&["fs.write", "path=src/harmless", "content=x"], "ask (rule: protected)"),
        (&["fs.write", "path=docs/b", "content=x"], "deny (rule: grant)"),
        (&["--mode", "discussion", "fs.write", "path=src/c", "content=x"], "deny (rule: mode)"),
        (&["--mode", "plan", "fs.undo"], "deny (rule: mode)"),
        (&["fs_glob", "pattern=*"], "ask (rule: rules)"),
        (&["tools.call", "name=fs_grep", "arguments={\"pattern\": \"x\"}"], "deny (rule: rules)"),
        (&["git.push"], "deny (rule: grant)"),
    ] {
        assert_eq!(verdict(&project, args), expected, "{args:?}");
        let called = project.cli(&[&["call"], args].concat());
        match expected.split_once(' ') {
            None => drop(called.ok()),
            Some((decision, rule)) => {
                assert_eq!(called.stderr.contains("no way to ask"), decision == "ask", "{called:?}");
                called.fails(3, rule);
            }
        }
    }
    assert_eq!(verdict(&project, &["fs.read", "paths=src/a", "paths=.env"]), "deny (rule: hidden)");
    project.cli(&["explain", "fs.raed"]).fails(2, "Did you mean `fs.read`?");
}

#[test]
fn it_gives_the_guards_verdict_on_a_command() {
    let project = Project::new(&[]);
    project.config("confinement = 'none'\n[commands]\nask = ['touch']\ndeny = ['mkdir']");
    for (args, expected) in [
        (&["command=ls | wc -l"][..], "allow"),
        (&["command=ls && touch x"], "ask (rule: guard)"),
        (&["command=touch x; mkdir y"], "deny (rule: guard)"),
        (&["command=git push --force"], "ask (rule: guard)"),
        (&["command=ls", "unconfined=true"], "ask (rule: confinement)"),
    ] {
        assert_eq!(verdict(&project, &[&["exec.run"], args].concat()), expected, "{args:?}");
    }
}

#[test]
fn it_names_hooks_and_runs_nothing() {
    let project = Project::new(&[]);
    project.config("[[hooks]]\nwhen = 'before'\ntools = ['fs.write', 'probe']\ncommand = 'touch ../hooked'");
    let probe = Probe::new().save(&project, "probe.wasm");
    let explain = |args: &[&str]| {
        Ran::of(project.command(&[&["explain"], args].concat()).env("TOOLCRIB_CACHE", project.path("../cache")), b"")
    };
    let text = explain(&["fs.write", "path=a"]).ok();
    assert!(text.contains("`touch ../hooked` would run before") && text.contains("would be turned away"), "{text}");
    assert!(!explain(&["fs.list"]).ok().contains("hook"));
    let object = explain(&["--json", "probe.dangerous", "--pack", &probe, "--tier", "dangerous"]).json();
    assert!(object["decision"] == "ask" && object["checks"][2]["rule"] == "tier", "{object}");
    assert!(["a", "../hooked", "../cache", "../toolcrib/data"].iter().all(|path| !project.exists(path)));
}
