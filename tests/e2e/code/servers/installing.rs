//! `code.install`, from the npm registry that the machine uses.

use std::env;
use std::path::PathBuf;

use super::at;
use crate::support::{ErrorKind, Project, Ran, Wire, json};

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
    project.with_env(&mut command, &[("PATH", env::join_paths(path).unwrap().to_str())]);
    for name in ["NPM_CONFIG_REGISTRY", "NODE_EXTRA_CA_CERTS", "HTTPS_PROXY"] {
        project.with_env(&mut command, &[(name, env::var(name).ok().as_deref())]);
    }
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

/// Installs as `py` a package whose script would leave a file called `ran`. Returns the folders of programs.
fn install_own_package(project: &Project) -> Vec<PathBuf> {
    let programs = project.data_folder().join("programs");
    let manifest = json!({
        "name": "own", "version": "1.0.0", "bin": { "pyright-langserver": "server" }, "scripts": { "postinstall": "touch ran" },
    });
    project.write("package/package.json", manifest.to_string());
    project.write("package/server", "#!/bin/sh\n");
    std::fs::create_dir_all(&programs).unwrap();
    Ran::of(project.program("tar").arg("czf").arg(programs.join("own.tgz")).arg("package"), b"").ok();
    project.write("../toolcrib/lsp.yaml", "py: { install_pkgs: [/run/toolcrib/programs/own.tgz] }");
    project.coder().says("code.install", json!({ "language": "py" }), "Installed");
    std::fs::read_dir(programs).unwrap().map(|entry| entry.unwrap().path()).filter(|path| path.is_dir()).collect()
}

#[test]
fn a_packages_install_scripts_do_not_run() {
    let project = Project::new(&[]);
    let package = install_own_package(&project)[0].join("lib/node_modules/own");
    assert!(package.join("server").exists() && !package.join("ran").exists());
}

#[test]
fn other_packages_do_not_replace_the_built_in_ones() {
    let folders = install_own_package(&Project::new(&[]));
    assert!(matches!(&folders[..], [one] if !one.ends_with("py")), "{folders:?}");
}
