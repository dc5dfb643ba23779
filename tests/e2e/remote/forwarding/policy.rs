//! The user's policy holds on the machine, and nothing there widens it.

use toolcrib::{Answer, Bounds, Call, Rule};

use super::{answering, read, run, write};
use crate::network::servers::Server;
use crate::support::*;

#[test]
fn the_users_settings_hold_there_and_the_remote_users_own_do_not() {
    let project = Project::remote(&[("pay.csv", "salaries"), (".env", "KEY=1"), ("big.txt", &"x".repeat(5000))]);
    project.config(
        "files.hidden = ['*.csv']\ncommands.deny = ['whoami']\nlimits.file_size = '4KiB'\npacks.fs.write = ['src']",
    );
    project.write("../home/.config/toolcrib/config.toml", "files.unhide = ['.env']\nrules.deny = ['fs.write']");
    let agent = project.agent();
    agent.refused("fs.read", read("pay.csv"), Rule::Hidden);
    agent.refused("fs.read", read(".env"), Rule::Hidden);
    agent.fails("exec.run", run("cat pay.csv"), ErrorKind::Failed, "Permission denied");
    agent.refused("exec.run", run("whoami"), Rule::Guard);
    agent.refused("fs.write", write("top.txt"), Rule::Grant);
    agent.fails("fs.write", json!({ "path": "src/big", "content": "x".repeat(5000) }), ErrorKind::Limit, "file_size");
    agent.ok("fs.write", write("src/a.txt"));
}

#[test]
fn toolcribs_own_files_on_the_machine_are_hidden_even_from_its_home() {
    let project = Project::remote(&[]);
    project.write("../home/.config/toolcrib/secrets.json", "theirs");
    project.write("../home/notes.txt", "plain");
    let agent = project.agent();
    let home = agent.in_session(agent.session.host().session_on(MACHINE, "~"));
    assert!(home.ok("fs.read", read("notes.txt")).contains("plain"));
    home.refused("fs.read", read(".config/toolcrib/secrets.json"), Rule::Hidden);
    for path in [".toolcrib-far/bin/planted", ".local/share/toolcrib/far/packs/planted.wasm"] {
        home.refused("fs.write", write(path), Rule::Hidden);
    }
}

#[test]
fn modes_and_bounds_hold_there() {
    let project = Project::remote(&[("docs/a.md", "open"), ("src/a.rs", "closed")]);
    let agent = project.agent();
    let bounds = Bounds::default().read(["docs"]).unwrap().write(["docs"]).unwrap();
    let narrow = agent.in_session(agent.session.sub_session().bounds(&bounds));
    narrow.ok("fs.write", write("docs/b.md"));
    narrow.refused("fs.read", read("src/a.rs"), Rule::Bounds);
    narrow.fails("exec.run", run("cat docs/a.md src/a.rs"), ErrorKind::Failed, "No such file");
    narrow.refused("exec.run", json!({ "command": "true", "unconfined": true }), Rule::Bounds);

    agent.ok("exec.start", run("exec 9>lock; flock 9; touch held; sleep 600"));
    wait_until("the job runs", || project.exists("held"));
    agent.session.set_mode("discussion".parse().unwrap());
    let lock = std::fs::File::open(project.path("lock")).unwrap();
    wait_until("the lower mode has ended the job", || lock.try_lock().is_ok());
    agent.refused("fs.write", write("src/b.rs"), Rule::Mode);
    agent.ok("fs.write", write("notes.md"));
}

#[test]
fn the_workspaces_own_config_only_tightens_from_the_first_call_on() {
    let own = "mode = 'discussion'\nrules.deny = ['fs.glob', 'time']\npacks.fs.read = ['docs', '.env']\n\
               [files]\nhidden = ['*.csv']\nunhide = ['.env']\n[[hooks]]\nwhen = 'before'\ntools = '*'\ncommand = 'exit 1'";
    let files =
        [(".toolcrib/config.toml", own), (".env", "KEY=1"), ("docs/a.csv", ""), ("docs/a.md", ""), ("b.md", "")];
    let project = Project::remote(&files);
    // The one runs near, and the other is the first of its host.
    project.agent().refused("time.now", json!({}), Rule::Rules);
    let agent = project.agent();
    agent.refused("exec.run", run("true"), Rule::Mode);
    agent.refused("fs.glob", json!({ "pattern": "*" }), Rule::Rules);
    agent.refused("fs.read", read("b.md"), Rule::Grant);
    agent.refused("fs.read", read("docs/a.csv"), Rule::Hidden);
    agent.refused("fs.read", read(".env"), Rule::Hidden);
    agent.ok("fs.read", read("docs/a.md"));
    project.cli(&["--mode", "execute", "call", "exec.run", "command=true"]).ok();

    project.write(".toolcrib/config.toml", "rules.deni = []");
    project.agent().fails("fs.read", read("b.md"), ErrorKind::InvalidArguments, "/.toolcrib/config.toml: ");
}

#[test]
fn nested_calls_meet_the_users_rules_and_hooks_and_hold_no_more_than_their_caller() {
    let project = Project::remote(&[("docs/a.md", "open"), ("src/a.rs", "closed")]);
    let heard = project.path("../near/heard");
    project.config(format!(
        "rules.deny = ['fs.glob']\n[[hooks]]\nwhen = 'before'\ntools = 'fs.list'\ncommand = 'cat > {heard:?}; exit 1'"
    ));
    let (agent, _) = answering(&project, Answer::Once, &[Probe::new().allow(&["read=docs", "tools=*"])]);
    let calling = |tool: &str, arguments| steps(json!({ "do": "call", "tool": tool, "arguments": arguments }));
    assert!(agent.ok("probe.safe", calling("fs.read", read("docs/a.md"))).contains("open"));
    assert!(agent.events().iter().any(|event| event.tool == "fs.read" && event.caller == Some(1)));
    agent.refused("probe.safe", calling("fs.read", read("src/a.rs")), Rule::Caller);
    agent.refused("probe.safe", calling("fs.glob", json!({ "pattern": "*" })), Rule::Rules);
    agent.refused("probe.safe", calling("fs.list", read("docs")), Rule::Hook);
    assert_eq!(project.text("../near/heard").parse::<Value>().unwrap()["workspace"], project.address(""));
}

#[test]
fn what_a_person_adds_for_the_session_is_of_the_machine() {
    let (project, server) = (Project::remote(&[]), Server::saying("reached"));
    project.write("../home/shared/a.txt", "beside");
    let (person, outside) = (Person::new(), project.path("../home/shared/a.txt"));
    let agent = project.agent_with(&[], |session| session.approver(person.clone()));
    let (fetch, outside) = (run(&format!("curl -sf {}", server.url("/"))), read(outside.to_str().unwrap()));
    agent.refused("fs.read", outside.clone(), Rule::Root);
    assert!(agent.call("exec.run", fetch.clone()).is_err());

    for (kind, value) in [("folder", "~/shared".to_owned()), ("host", server.host())] {
        let call =
            agent.start(Call::new("agent.request", json!({ "kind": kind, "value": value, "reason": "To test" })));
        person.asked().answer(Answer::Once);
        call.wait().unwrap();
    }
    assert!(agent.ok("fs.read", outside).contains("beside"));
    assert!(agent.ok("exec.run", fetch).contains("reached"));
}
