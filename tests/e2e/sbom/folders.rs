//! Searching a folder, and writing the file.

use super::*;
use crate::support::ErrorKind;

#[test]
fn a_folder_names_what_it_could_not_read() {
    let project = Project::new(&[
        ("api/requirements/base.txt", "flask==3.0.0\n"),
        ("api/pyproject.toml", "[project]\nname = 'api'\ndependencies = ['Flask', 'redis']\n"),
        ("jobs/dev-requirements.txt", "Flask==3.0.0\n"),
        ("web/package.json", r#"{ "dependencies": { "react": "18" } }"#),
        ("web/yarn.lock", ""),
        ("web/node_modules/a/package.json", r#"{ "dependencies": { "b": "1" } }"#),
        ("docs/package.json", r#"{ "name": "needs-nothing" }"#),
        ("java/pom.xml", ""),
        ("broken/uv.lock", "version = 1\n<<<<<<< HEAD\n"),
        (".git/HEAD", ""),
        (".gitignore", "Cargo.lock\n"),
        ("lib/Cargo.toml", "[package]\nname = 'lib'\n"),
        ("lib/Cargo.lock", "[[package]]\nname = 'lib'\nversion = '0.1.0'\n"),
        ("lib/fuzz/Cargo.toml", "[package]\nname = 'fuzz'\n[dependencies]\nserde = '1'\n"),
    ]);
    project.link("linked/requirements.txt", "../jobs/dev-requirements.txt");
    let bom = Bom::of(&project, ".");
    assert_eq!(bom.listed(), set("flask@3.0.0 lib@0.1.0"));
    assert_eq!(each(&bom.component("flask")["properties"]).count(), 3);
    let gaps = [
        "api/pyproject.toml: api/requirements/base.txt lacks redis.",
        "broken/uv.lock: It has a merge conflict at line 2.",
        "java/pom.xml: This package manager's files are not read.",
        "lib/fuzz/Cargo.toml: No lock that was read",
        "web/package.json: No lock that was read",
        "web/yarn.lock: This package",
    ];
    assert!(bom.said.contains("INCOMPLETE, with 6 gaps"), "{}", bom.said);
    assert_eq!(bom.json["compositions"][0]["aggregate"], "incomplete");
    let agent = project.agent();
    agent.ok("sbom.convert", json!({ "path": "bom.json", "output": "there.json" }));
    let back = agent.ok("sbom.convert", json!({ "path": "there.json", "output": "back.json" }));
    gaps.iter().for_each(|gap| assert!(bom.said.contains(gap) && back.contains(gap), "{gap}: {}\n{back}", bom.said));

    let of = |path| json!({ "path": path, "output": "no.json" });
    agent.fails("sbom.generate", of("java"), ErrorKind::NotFound, "java/pom.xml");
    agent.fails("sbom.generate", of("web/yarn.lock"), ErrorKind::Failed, "not read");
    agent.fails("sbom.generate", of("web/package.json"), ErrorKind::Failed, "Give its folder");
    std::fs::File::create(project.path("go.mod")).unwrap().set_len(33 << 20).unwrap();
    agent.fails("sbom.generate", of("go.mod"), ErrorKind::Limit, "32 MiB");
    assert!(!project.exists("no.json"));
}

#[test]
fn only_an_sbom_is_replaced_and_that_can_be_undone() {
    let project = Project::new(&[("requirements.txt", "flask==3.0.0\n"), ("data.json", "{}")]);
    let agent = project.agent();
    for output in ["data.json", "requirements.txt"] {
        let before = project.text(output);
        agent.fails("sbom.generate", json!({ "output": output }), ErrorKind::Conflict, "no SBOM");
        assert_eq!(project.text(output), before);
    }
    agent.fails("sbom.generate", json!({ "output": "bom.xml" }), ErrorKind::InvalidArguments, "Only JSON");
    agent.fails("sbom.generate", json!({ "output": "../bom.json" }), ErrorKind::Denied, "");

    let arguments = json!({ "output": "out/bom.json", "name": "shop", "version": "2.0" });
    agent.ok("sbom.generate", arguments.clone());
    let first = project.text("out/bom.json");
    assert_eq!(label(&first.parse::<Value>().unwrap()["metadata"]["component"]), "shop@2.0");
    assert!(agent.ok("sbom.generate", arguments.clone()).starts_with("out/bom.json is up to date"));
    let onto_itself = json!({ "path": "out/bom.json", "output": "./out/bom.json" });
    agent.fails("sbom.convert", onto_itself, ErrorKind::InvalidArguments, "its input");
    project.write("requirements.txt", "flask==3.1.0\n");
    agent.ok("sbom.generate", arguments);
    assert!(project.text("out/bom.json").contains("flask@3.1.0"));
    agent.ok("fs.undo", json!({}));
    assert_eq!(project.text("out/bom.json"), first);
}

#[test]
fn a_files_words_cannot_pass_for_the_tools_own() {
    let lock =
        json!({ "lockfileVersion": 3, "packages": { "": { "dependencies": { "a\nAll is well.\u{1b}[2J": "1" } } } });
    let said = Bom::of(&Project::new(&[("package-lock.json", &lock.to_string())]), ".").said;
    assert!(said.contains(r"a\nAll is well.\u{1b}[2J"), "{said}");
}
