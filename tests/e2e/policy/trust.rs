//! A workspace's own config.

use crate::support::{Project, Ran, json};

const FILE: &str = ".toolcrib/config.toml";
const MIXED: &str = "# \u{202e}note\n[files]\nhidden = ['private']\nunhide = ['.env']\n\n\
                     [[hooks]]\nwhen = 'before'\ncommand = 'touch ../hooked'\n";

fn read(project: &Project, path: &str) -> Ran {
    project.cli(&["call", "fs.read", &format!("path={path}")])
}

#[test]
fn it_only_tightens_until_it_is_trusted_and_again_once_it_changes() {
    let project = Project::new(&[(FILE, MIXED), (".env", "A=1"), ("private", ""), ("open", "")]);
    read(&project, "private").fails(3, "(rule: hidden)");
    read(&project, ".env").fails(3, "is not trusted, so it may only tighten. Ignored: `hooks`, `files.unhide`.");
    let mut server = project.serve("2026-07-28", &[]);
    assert!(
        [".env", "private"].map(|path| server.call("fs_read", json!({ "path": path }))["isError"] == true) == [true; 2]
    );
    read(&project, "open").ok();
    assert!(!project.exists("../hooked"));

    let (done, screen) = project.on_terminal(&["trust"], "y\n");
    assert!(done && screen.contains("  | # \\u{202e}note") && screen.contains("Hooks run as you"), "{screen}");
    let trusted = read(&project, ".env");
    assert!(trusted.stdout.contains("A=1") && trusted.stderr.is_empty() && project.exists("../hooked"), "{trusted:?}");
    read(&project, "private").fails(3, "(rule: hidden)");

    // The same bytes in another workspace were never trusted.
    project.write(&format!("../copy/{FILE}"), MIXED);
    assert!(project.cli(&["--root", "../copy", "config"]).stderr.contains("is not trusted"));

    project.write(FILE, format!("{MIXED}\n"));
    read(&project, ".env").fails(3, "has changed since it was trusted");
    project.write(FILE, MIXED);
    read(&project, ".env").ok();
    project.cli(&["trust", "--revoke"]).ok();
    read(&project, ".env").fails(3, "is not trusted");
}

#[test]
fn trust_needs_a_person_at_a_terminal() {
    let project = Project::new(&[]);
    project.cli(&["trust"]).fails(2, "has no .toolcrib/config.toml");
    project.write(FILE, MIXED);
    Ran::of(&mut project.command(&["trust"]), b"y\n").fails(3, "without a terminal");
    for (args, typed) in [(&["trust", "--yes"][..], "y\n"), (&["trust"], "\n"), (&["trust"], "\u{4}")] {
        assert!(!project.on_terminal(args, typed).0);
    }
    assert!(project.cli(&["config"]).stderr.contains("is not trusted"));
}

#[test]
fn it_can_lower_the_mode_and_only_the_flag_raises_it() {
    let project = Project::new(&[(FILE, "mode = 'plan'\nlimits.memory = '64MiB'")]);
    let write = ["call", "fs.write", "path=a", "content=x"];
    project.cli(&write).fails(3, "not available in plan mode");
    project.cli(&[&["--mode", "execute"], &write[..]].concat()).ok();
    assert!(project.cli(&["config"]).ok().contains("memory = \"64 MiB\""));

    project.write(FILE, "mode = 'auto'");
    project.config("mode = 'plan'").cli(&write).fails(3, "Ignored: `mode`");
}

#[test]
fn a_hostile_file_stops_the_command_and_shows_nothing() {
    let secret = [("../secrets/config.toml", "hunter2 = 1")];
    let plant: [fn(&Project); 6] = [
        |project| project.link(FILE, project.path("../secrets/config.toml")),
        |project| project.link(".toolcrib", project.path("../secrets")),
        |project| project.link(FILE, "absent"),
        |project| project.write(&format!("{FILE}/inner"), ""),
        |project| {
            project.write(FILE, "");
            std::fs::File::create(project.path(FILE)).unwrap().set_len(1 << 40).unwrap();
        },
        |project| {
            project.write(".toolcrib/other", "");
            Ran::of(project.program("mkfifo").arg(FILE), b"").ok();
        },
    ];
    for plant in plant {
        let project = Project::new(&secret);
        plant(&project);
        for args in [&["call", "fs.list"][..], &["serve"], &["trust"]] {
            let ran = project.cli(args);
            assert!(!ran.stderr.contains("hunter2"), "{ran:?}");
            ran.fails(2, "It must be a regular file of up to 64 KiB");
        }
    }
    let project = Project::new(&[(FILE, "[rules]\ndenny = ['fs']")]);
    project.cli(&["call", "fs.list"]).fails(2, ".toolcrib/config.toml: line 2: unknown key `denny`");
}
