//! `code.install`, from the npm registry that the machine uses.

use std::env;

use super::at;
use crate::support::{ErrorKind, Project, Wire, json};

#[test]
fn a_missing_server_is_installed_with_progress_and_then_answers() {
    let registry = env::var("NPM_CONFIG_REGISTRY").expect("scripts/test sets NPM_CONFIG_REGISTRY");
    let host = registry.split('/').nth(2).unwrap();
    let project = Project::new(&[("a.py", "total = 1\n"), (".npmrc", "dry-run=true\n")]);
    project.config(format!("[network]\nallow = ['{host}']\n[exec]\nenv = ['NPM_CONFIG_REGISTRY']\n"));
    project.write("../toolcrib/lsp.yaml", "py: { install_pkgs: [pyright@1.1.414] }");
    let path = env::var_os("PATH").unwrap();
    let path = env::split_paths(&path).filter(|folder| !folder.join("pyright-langserver").exists());
    let mut command = project.command(&["--mode", "auto", "serve", "--all-tools"]);
    command.env("PATH", env::join_paths(path).unwrap()).env("NPM_CONFIG_REGISTRY", &registry);
    command.envs(env::vars().filter(|(name, _)| ["NODE_EXTRA_CA_CERTS", "HTTPS_PROXY"].contains(&&**name)));
    let mut server = Wire::start(command, "2025-06-18");

    let missing = server.call("code_diagnostics", json!({ "path": "a.py" })).to_string();
    assert!(missing.contains("not installed. code.install with language=py installs it."), "{missing}");
    let arguments = json!({ "language": "Python" });
    server
        .send("tools/call", json!({ "name": "code_install", "arguments": arguments, "_meta": { "progressToken": 1 } }));
    let progress = server.message().to_string();
    assert!(progress.contains("Installing pyright@1.1.414 with npm"), "{progress}");
    let installed = server.response().to_string();
    assert!(installed.contains("Installed pyright@1.1.414 with npm."), "{installed}");
    assert!(server.ok("code_hover", at("a.py", 1, "total")).contains("total: "));
    assert_eq!(std::fs::read_dir(&project.root).unwrap().count(), 2);
}

#[test]
fn what_cannot_be_installed_says_how_else_to_get_it() {
    let project = Project::new(&[]);
    let (agent, language) = (project.coder(), |name| json!({ "language": name }));
    agent.fails("code.install", language("haskell"), ErrorKind::NotFound, "ghcup install hls");
    let known = agent.fails("code.install", language("cobol"), ErrorKind::InvalidArguments, "There are: go, ");
    assert_eq!(known.split(", ").count(), 24);
    project.write("../toolcrib/lsp.yaml", "py: { install_pkgs: [/no/such/package.tgz] }");
    agent.fails("code.install", language("py"), ErrorKind::Failed, "with npm failed:\nnpm ");
    project.agent().fails("code.install", language("py"), ErrorKind::Denied, "");
}
