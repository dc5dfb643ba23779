//! The `skill` pack.

use toolcrib::{Grant, Limits, Pack};

use crate::support::{Agent, ErrorKind, Probe, Project, Value, json};

fn skill(name: &str, description: &str) -> String {
    format!("---\nname: {name}\ndescription: {description}\n---\n\nSteps for {description}\n")
}

fn list(agent: &Agent) -> String {
    agent.ok("skill.list", json!({}))
}

fn load(agent: &Agent, name: &str) -> String {
    agent.ok("skill.load", json!({ "name": name }))
}

fn file(name: &str, file: &str) -> Value {
    json!({ "name": name, "file": file })
}

/// A pack with these assets.
fn carrying(name: &str, assets: &[(&str, &str)]) -> (Pack, Grant) {
    let probe = Probe::new().named(name);
    let assets: Vec<_> = assets.iter().map(|(name, text)| ((*name).to_owned(), text.as_bytes().to_vec())).collect();
    (Pack::assemble(probe.bytes(), None, &assets, &Limits::default()).unwrap(), probe.granted().1)
}

#[test]
fn skills_are_found_wherever_agents_keep_them() {
    let project = Project::new(&[(".gitignore", ".claude/**\n"), ("skills/README.md", "")]);
    let agent = &project.agent();
    assert!(list(agent).starts_with("There are no skills."));
    for (path, name) in [
        (".agents/skills/a/SKILL.md", "a"),
        (".claude/skills/b/SKILL.md", "b"),
        (".github/skills/c/skill.md", "c"),
        (".opencode/skill/d/SKILL.md", "d"),
        ("skills/office/sheets/e/SKILL.md", "e"),
        ("shared/f/SKILL.md", "f"),
        ("shared/g/SKILL.md", "g"),
        (".cursor/skills/a/SKILL.md", "a"),
        (".agents/skills/a/examples/inner/SKILL.md", "not-one"),
        ("skills/node_modules/x/SKILL.md", "not-one"),
        ("tests/fixture/SKILL.md", "not-one"),
    ] {
        project.write(path, skill(name, &format!("task {name}{name}")));
    }
    project.link(".claude/skills/f", "../../shared/f");
    project.link(".claude/skills/g/SKILL.md", "../../../shared/g/SKILL.md");
    project.link(".codex/skills", "../.agents/skills");
    project.link("skills/office/again", "..");
    let lines = ["a", "b", "c", "d", "e", "f", "g"].map(|name| format!("{name}: task {name}{name}"));
    assert_eq!(list(agent), lines.join("\n"));
    assert_eq!(agent.ok("skill.list", json!({ "query": "EE" })), "e: task ee");
    assert!(load(agent, "/g").starts_with("The skill g, in shared/g,"));
}

#[test]
fn load_gives_the_body_and_the_other_files() {
    let front =
        "---\nname: pdf-forms\ndescription: Fill forms\ncompatibility: Python 3\n---\n\n# Forms\n\n---\n\nFill it.\n";
    let project = Project::new(&[
        (".gitignore", ".claude/**\n"),
        (".claude/skills/pdf/SKILL.md", front),
        (".claude/skills/pdf/references/fields.md", "Each field\n"),
        (".claude/skills/pdf/scripts/__pycache__/fill.pyc", ""),
        (".claude/skills/pdf/blank.pdf", "%PDF-1.7"),
    ]);
    let agent = &project.agent();
    let expected = "The skill pdf-forms, in .claude/skills/pdf, where its paths start.\nIt needs: Python 3\n\n\
        # Forms\n\n---\n\nFill it.\n[Pass `file` for one of its other files: blank.pdf, references/fields.md]";
    assert_eq!([load(agent, "pdf-forms"), load(agent, "pdf")], [expected; 2]);
    assert_eq!(agent.ok("skill.load", file("pdf", "./references/fields.md")), "Each field\n");
    agent.fails("skill.load", file("pdf", "blank.pdf"), ErrorKind::InvalidArguments, "is not text");
    agent.fails("skill.load", file("pdf", "fields.md"), ErrorKind::NotFound, "has no file `fields.md`");
    agent.fails("skill.load", json!({ "name": "pdf-form" }), ErrorKind::NotFound, "Did you mean pdf-forms?");
}

#[test]
fn front_matter_is_read_as_people_write_it() {
    let project = Project::new(&[]);
    let agent = &project.agent();
    let plain = "Use for PDFs";
    let check = |bytes: &[u8], description: &str| {
        project.write("skills/pdf/SKILL.md", bytes);
        let listed = agent.subdivide().ok("skill.list", json!({}));
        assert_eq!(listed, format!("pdf: {description}"), "{}", String::from_utf8_lossy(bytes));
    };
    for (matter, description) in [
        ("description: Use for PDFs # a comment", plain),
        ("name: \"pdf\"\ndescription: >-\n  Use for\n  PDFs\nmetadata:\n  name: other\n  description: no", plain),
        ("description: |\n  Use for\n\n  PDFs\nallowed-tools: [Read, Bash(git:*)]", plain),
        ("description:\n  Use for\n  PDFs", plain),
        ("  name: pdf\n  description: Use for PDFs", plain),
        ("{\"name\": \"pdf\", \"description\": \"Use for PDFs\"}", plain),
        ("Name:pdf\nDescription:Use for PDFs", plain),
        ("summary: &s Use for PDFs\ndescription: *s", plain),
        ("description: >\n  Use for\n  PDFs\nargument-hint: [file] [page]\nmetadata:\n\tname: other", plain),
        ("description: Use\nwhen_to_use: for PDFs", plain),
        ("description: Use for\nPDFs\nlicense: MIT", plain),
        ("description: Use when: a PDF\n  is named: always", "Use when: a PDF is named: always"),
        ("description: \"Fill\" a form, or `sign` it", "\"Fill\" a form, or `sign` it"),
        ("description: 'It's for PDFs'", "It's for PDFs"),
        ("description: [beta] *PDFs*", "[beta] *PDFs*"),
        ("name：pdf\ndescription：处理 PDF：填表", "处理 PDF：填表"),
    ] {
        check(format!("---\n{matter}\n---\nBody\n").as_bytes(), description);
    }
    let usual = skill("pdf", plain);
    check(format!("\u{feff}\n{}", usual.replace("---", "--- ").replace('\n', "\r\n")).as_bytes(), plain);
    check(format!("<!-- Generated -->\n{usual}").as_bytes(), plain);
    check(&format!("\u{feff}{usual}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(), plain);
    check(b"---\ndescription: Use for PDFs\n---", plain);
}

#[test]
fn a_broken_skill_is_named_and_hides_no_other() {
    let project = Project::new(&[("skills/good/SKILL.md", &skill("good", "Works"))]);
    let broken = [
        ("bare", "# Only a body\n".to_owned(), "has no front matter"),
        ("open", "---\ndescription: A\n".to_owned(), "has no end"),
        ("mute", "---\nname: mute\ndescription:\n---\n".to_owned(), "has no `description`"),
        ("twice", "---\ndescription: A\ndescription: B\n---\n".to_owned(), "`description` twice"),
        ("deep", format!("---\nname: {}\n---\n", "[".repeat(100_000)), "has no `description`"),
        ("binary", "\0\x01\x02\0".to_owned(), "is not text"),
        ("huge", skill("huge", "A") + &"x".repeat(1 << 20), "1 MiB"),
    ];
    broken.iter().for_each(|(name, text, _)| project.write(&format!("skills/{name}/SKILL.md"), text));
    project.link("skills/moved", "../nowhere");
    let agent = &project.agent();
    let listed = list(agent);
    assert!(listed.starts_with("good: Works\n[") && listed.contains("skills/moved cannot be used"), "{listed}");
    for (name, _, words) in broken {
        let told = agent.fails("skill.load", json!({ "name": name }), ErrorKind::Failed, words);
        assert!(told.contains(&format!("skills/{name}")) && listed.contains(&told), "{told}\n{listed}");
    }
}

#[test]
fn a_skill_for_people_to_ask_for_is_not_listed() {
    let front = "---\ndescription: Ship it\ndisable-model-invocation: true\n---\nPush.";
    let project = Project::new(&[("skills/ship/SKILL.md", front), ("skills/a/SKILL.md", &skill("a", "A"))]);
    let agent = &project.agent();
    assert!(list(agent) == "a: A" && load(agent, "ship").ends_with("Push."));
}

#[test]
fn a_clash_is_said_and_each_side_can_be_loaded() {
    let project = Project::new(&[
        (".claude/skills/pdf/SKILL.md", &skill("pdf", "second")),
        (".agents/skills/pdf/SKILL.md", &skill("pdf", "first")),
    ]);
    let agent = &project.agent_of([carrying("office", &[("skills/pdf/SKILL.md", &skill("pdf", "third"))])], |it| it);
    let note = "[Several skills are named pdf. That loads the one at .agents/skills/pdf; \
        load another as .claude/skills/pdf, office:pdf.]";
    assert_eq!(list(agent), format!("pdf: first\n.claude/skills/pdf: second\noffice:pdf: third\n{note}"));
    assert!(load(agent, "pdf").ends_with(&format!("Steps for first\n{note}")));
    assert!(load(agent, ".claude/skills/pdf").ends_with("second") && load(agent, "office:pdf").ends_with("third"));
}

#[test]
fn hidden_files_and_paths_outside_the_skill_stay_unreadable() {
    let private = &skill("private", "PRIVATE");
    let project = Project::new(&[
        ("skills/a/SKILL.md", &skill("a", "A")),
        ("skills/a/.env", private),
        ("skills/a-b/notes.md", private),
        ("../beyond/SKILL.md", private),
    ]);
    project.link("skills/a/sibling", "../a-b");
    project.link("skills/a/settings.md", ".env");
    project.link("skills/a/far.md", project.path("../beyond/SKILL.md"));
    project.link("skills/far", project.path("../beyond"));
    project.link("skills/env/SKILL.md", "../a/.env");
    project.link("skills/other/SKILL.md", "../a-b/notes.md");
    let agent = &project.agent();
    let said = list(agent) + &load(agent, "a");
    assert!(!said.contains("PRIVATE") && !load(agent, "a").contains(".env"), "{said}");
    assert!(["far", "env", "other"].iter().all(|name| said.contains(&format!("skills/{name} cannot"))), "{said}");
    let absolute = project.path("skills/a-b/notes.md");
    for path in ["../a-b/notes.md", "../a-b/absent.md", "sibling/notes.md", absolute.to_str().unwrap()] {
        agent.fails("skill.load", file("a", path), ErrorKind::InvalidArguments, "outside the skill");
    }
    for path in [".env", "settings.md", "far.md"] {
        agent.fails("skill.load", file("a", path), ErrorKind::Denied, "(rule: ");
    }
}

#[test]
fn a_packs_skills_are_offered_only_while_the_session_can_use_the_pack() {
    let (project, sheets) = (Project::new(&[]), skill("sheets", "Edit sheets"));
    let assets = [("skills/sheets/SKILL.md", &sheets[..]), ("skills/sheets/a/b.md", "Cells"), ("model.txt", "PRIVATE")];
    let agent = &project.agent_of([carrying("office", &assets)], |session| session);
    assert_eq!(list(agent), "sheets: Edit sheets");
    let expected = "The skill sheets, from the pack office.\n\nSteps for Edit sheets\n\
        [Pass `file` for one of its other files: a/b.md]";
    assert_eq!(load(agent, "sheets"), expected);
    assert_eq!(agent.ok("skill.load", file("sheets", "a/b.md")), "Cells");
    agent.fails("skill.load", file("sheets", "../../model.txt"), ErrorKind::InvalidArguments, "outside the skill");
    agent.fails("skill.load", file("sheets", "model.txt"), ErrorKind::NotFound, "has no file");

    let denied = &project.config("rules.deny = ['office']").agent_of([carrying("office", &assets)], |session| session);
    assert!(list(denied).starts_with("There are no skills."));
}

#[test]
fn pack_build_carries_a_skill_to_whoever_installs_the_pack() {
    let project = Project::new(&[]);
    project.cli(&["pack", "new", "office", "--lang", "rust"]).ok();
    project.write("office/assets/skills/sheets/SKILL.md", skill("sheets", "Edit sheets"));
    project.write("office/assets/skills/sheets/cells.md", "Cells");
    let built = project.author(&["--json", "pack", "build", "office"]).json();
    project.cli(&["--yes", "install", built["file"].as_str().unwrap(), "--unsigned"]).ok();
    assert_eq!(project.cli(&["call", "skill.list"]).ok().trim(), "sheets: Edit sheets");
    assert_eq!(project.cli(&["call", "skill.load", "name=sheets", "file=cells.md"]).ok().trim(), "Cells");
}

#[test]
fn looking_for_skills_keeps_no_installed_pack_in_memory() {
    let project = Project::new(&[]);
    project.cli(&["--yes", "install", &Probe::new().save(&project, "probe.wasm"), "--unsigned", "--no-compile"]).ok();
    let mut wire = project.serve("2025-11-25", &[]);
    assert!(wire.ok("skill_list", json!({})).starts_with("There are no skills."));
    // Only a host that has to read the file again can miss it.
    let digest = toolcrib::market::Digest::of(&Probe::new().bytes()).hex();
    std::fs::remove_file(project.path(&format!("../toolcrib/data/packs/files/{digest}.wasm"))).unwrap();
    let result = wire.call("probe_safe", json!({ "steps": [] }));
    assert!(result.to_string().contains("changed or removed"), "{result}");
}
