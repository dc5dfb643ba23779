//! `lsp.yaml`, the user's and the workspace's.

use super::{at, unruly, unruly_yaml};
use crate::support::{ErrorKind, json};

#[test]
fn a_workspaces_file_counts_only_while_it_is_trusted() {
    let project = unruly("");
    project.write(".toolcrib/lsp.yaml", unruly_yaml("cloned"));
    let agent = project.coder();
    let hover = |words| agent.says("code.hover", at("a.un", 1, "calm"), words);
    assert!(hover("\nplain\n").contains("[Ignored: .toolcrib/lsp.yaml is not trusted"));

    let (done, screen) = project.on_terminal(&["trust"], "y\n");
    assert!(done && screen.contains("cloned"), "{screen}");
    assert!(!hover("\ncloned\n").contains("Ignored"));
    project.write(".toolcrib/lsp.yaml", unruly_yaml("pulled"));
    assert!(hover("\nplain\n").contains("has changed since it was trusted"));
    project.write(".toolcrib/lsp.yaml", unruly_yaml("cloned"));
    hover("\ncloned\n");
    project.cli(&["trust", "--revoke"]).ok();
    hover("\nplain\n");
}

#[test]
fn the_users_file_is_read_again_when_it_changes() {
    let project = unruly("");
    project.write("a.go", "calm\n");
    let (agent, calm) = (project.coder(), at("a.go", 1, "calm"));
    let json = json!({ "servers": { "go": { "cmd": "/usr/bin/python3", "args": ["unruly.py", "json"] } } });
    project.write("../toolcrib/lsp.json", format!("{json:#}").replace("  ", "\t"));
    for (yaml, kind, words) in [
        ("go: { disabled: true }", ErrorKind::NotFound, "`go` is disabled"),
        (
            "go: { cmd: no-such-server, install_via: npm, install_pkgs: [x] }",
            ErrorKind::NotFound,
            "code.install with language=go",
        ),
        ("own: { cmd: no-such-server, extensions: [go] }", ErrorKind::NotFound, "put no-such-server on the PATH"),
        ("go: { command: x }", ErrorKind::Failed, "lsp.yaml: `go`: unknown field `command`"),
        ("go: { install_via: magic }", ErrorKind::Failed, "none of the package managers"),
        ("own: { cmd: x }", ErrorKind::Failed, "needs `cmd` and `extensions`"),
        ("go:\n  args: [\n", ErrorKind::Failed, "lsp.yaml: line "),
    ] {
        project.write("../toolcrib/lsp.yaml", yaml);
        agent.fails("code.hover", calm.clone(), kind, words);
    }
    std::fs::remove_file(project.path("../toolcrib/lsp.yaml")).unwrap();
    agent.says("code.hover", calm, "\njson\n");
}
