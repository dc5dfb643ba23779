//! The part of a grant that is filled in from a server's command line.

use toolcrib::Answer;

use super::{confirmed, in_servers};
use crate::support::{Project, Ran, Value, json};

fn stored(project: &Project, name: &str) -> Value {
    project.cli(&["--json", "mcp", "get", name]).json()["data"].take()
}

#[test]
fn a_server_whose_code_is_in_the_workspace_stays_there() {
    let project = Project::new(&[("../other/server.py", "raise SystemExit(9)")]);
    project.write("server.py", std::fs::read(in_servers("unruly.py")).unwrap());
    let added = project.mcp("add own -- /usr/bin/python3 server.py", &[]).ok();
    assert!(added.contains("`server.py` is in the workspace: whoever can change it"), "{added}");
    assert_eq!(project.cli(&["call", "own.echo", "text=hi"]).ok().trim(), "hi");
    project.cli(&["--root", "../other", "call", "own.echo"]).fails(3, "only for the workspace");
    project.cli(&["--root", "../other", "mcp", "test", "own"]).fails(3, "only for the workspace");
}

#[test]
fn a_folder_of_the_workspace_ties_a_server_to_it_unless_it_is_named_for_each() {
    let project = Project::new(&[("docs/a.md", "")]);
    project.mcp("add one -- true", &[project.path("docs").to_str().unwrap()]).ok();
    project.mcp("add each -- true --dir=${workspaceFolder}/docs", &[]).ok();
    let [one, each] = ["one", "each"].map(|name| stored(&project, name));
    assert_eq!((&one["allow"], &one["workspace"]), (&json!(["read=docs"]), &json!(project.root)));
    assert_eq!((&each["allow"], &each["workspace"]), (&json!(["read=docs"]), &Value::Null));
}

#[test]
fn a_new_command_takes_the_place_of_the_old_ones_folders() {
    let project = Project::new(&[("../old/a.txt", ""), ("../home/new/a.txt", "")]);
    project.mcp("add odd -- true ../old", &[]).ok();
    let updated = project.mcp("update odd -- true ~/new /no/such/file ~/", &[]).ok();
    assert!(
        updated.contains("There is nothing at `/no/such/file`") && updated.contains("your whole home"),
        "{updated}"
    );
    let new = project.path("../home/new").canonicalize().unwrap();
    assert_eq!(stored(&project, "odd")["allow"], json!([format!("folders={}", new.display())]));
}

#[test]
fn a_preview_tells_a_model_nothing_of_what_is_outside_and_the_person_sees_the_grant() {
    let project = Project::new(&[("../there/a.txt", "")]);
    let agent = project.gated();
    let settings = |path: &str| json!({ "name": "odd", "command": "true", "args": [path] });
    let [there, absent] = ["there", "absent"]
        .map(|name| agent.ok("mcp.add_server", settings(&format!("../{name}"))).replace(&format!("../{name}"), ""));
    assert_eq!(there, absent);
    let (shown, _) = confirmed(&agent, "mcp.add_server", settings("../there"), Answer::No);
    assert!(shown.contains("It can read, outside the workspace,"), "{shown}");
}

#[test]
fn a_server_works_in_the_workspace_that_holds_its_code() {
    let project = Project::new(&[("../kit/pyproject.toml", ""), ("../kit/.env", "A=1"), ("../kit/sub/a.txt", "one")]);
    project.write("../kit/server.py", std::fs::read(in_servers("unruly.py")).unwrap());
    let kit = project.path("../kit").canonicalize().unwrap();
    project.mcp("add kit -- /usr/bin/python3", &[kit.join("server.py").to_str().unwrap()]).ok();
    for root in [".", "../kit", "../kit/sub"] {
        let read =
            |file: &str| project.cli(&["--root", root, "call", "kit.read", &format!("text={}/{file}", kit.display())]);
        assert!(read("server.py").ok().contains("misbehaves"));
        read(".env").fails(1, "Errno");
    }
}

#[test]
fn servers_are_managed_from_the_home_too() {
    let project = Project::new(&[("../home/a.txt", "")]);
    let at_home = |words: &[&str]| {
        Ran::of(project.command(&[&["--yes", "mcp"], words].concat()).current_dir(project.path("../home")), b"")
    };
    assert!(at_home(&["add", "odd", "--", "/usr/bin/python3", &in_servers("unruly.py")]).ok().contains("odd works"));
    at_home(&["update", "odd", "--here"]).fails(2, "Change to a project");
}
