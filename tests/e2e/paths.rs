//! Paths as agents write them, and which files a walk visits.

use toolcrib::Rule;

use crate::support::{ErrorKind, Project, json};

#[test]
fn a_sibling_with_the_roots_prefix_and_a_link_out_are_refused() {
    let project = Project::new(&[("../shop-old/a", "old"), ("../elsewhere/b", "")]);
    project.link("lib", "../elsewhere");
    let agent = project.agent();
    agent.refused("fs.read", json!({ "path": "../shop-old/a" }), Rule::Root);
    agent.refused("fs.read", json!({ "path": project.path("../shop-old/a") }), Rule::Root);
    let message = agent.refused("fs.write", json!({ "path": "lib/new", "content": "x" }), Rule::Root);
    assert!(message.starts_with("`lib/new` leads outside the workspace, through the symlink `lib`"), "{message}");
    assert!(!project.exists("../elsewhere/new"));
}

#[test]
fn every_spelling_of_a_path_inside_the_root_works() {
    let project = Project::new(&[("src/deep/a.txt", "alpha")]);
    project.link("absolute", project.path("src/deep"));
    project.link("round-trip", "../shop/src");
    project.link("../alias", "shop");
    project.link("loop", "loop");
    let agent = project.agent();
    let absolute = [project.path("src/deep/a.txt"), project.path("../alias/src/deep/a.txt")];
    let relative = [
        "./src//deep/a.txt",
        "../shop/src/deep/a.txt",
        "absolute/a.txt",
        "absolute/../deep/a.txt",
        "round-trip/deep/a.txt",
    ];
    for path in relative.into_iter().chain(absolute.iter().filter_map(|path| path.to_str())) {
        assert_eq!(
            agent.ok("fs.grep", json!({ "pattern": "alpha", "path": path })),
            "src/deep/a.txt:1:alpha",
            "{path}"
        );
    }
    agent.fails("fs.read", json!({ "path": "loop" }), ErrorKind::InvalidArguments, "a loop of symlinks");
    agent.fails("fs.read", json!({ "path": "a\0b" }), ErrorKind::InvalidArguments, "not a path");
}

#[test]
fn a_secret_does_not_show_and_its_look_alikes_do() {
    let ordinary = [".env.example", "config/app.toml", "tokenizer.rs"];
    let project = Project::new(&ordinary.map(|path| (path, "KEY=sample")));
    project.write(".env", "KEY=hunter2");
    project.link("notes", ".env");
    let agent = project.agent();
    assert_eq!(
        agent.ok("fs.grep", json!({ "pattern": "KEY", "ignored": true })),
        ordinary.map(|path| format!("{path}:1:KEY=sample")).join("\n")
    );
    assert!(agent.refused("fs.read", json!({ "path": "notes" }), Rule::Hidden).contains("`unhide` under [files]"));

    let agent = project.config("[files]\nunhide = ['.env']\nhidden = ['config/']").agent();
    assert!(agent.ok("fs.read", json!({ "path": "notes" })).contains("hunter2"));
    agent.refused("fs.read", json!({ "path": "config/app.toml" }), Rule::Hidden);
}

/// Git itself is the judge of what is ignored.
#[test]
fn a_walk_ignores_what_git_ignores() {
    let rules = [
        ("../.gitignore", "*.log\n!keep.log\n/shop/from-above\nbuild/\n"),
        (".gitignore", "\u{feff}/top\r\ndocs/**/*.html\r\n\\#hash\r\ntrailing \r\n"),
        ("sub/.gitignore", "!again.log\n*.tmp\n"),
        ("../home/.config/git/ignore", "*.swp\n"),
    ];
    let project = Project::new(&rules);
    project.git(&["init", "-q", ".."]);
    project.write("../.git/info/exclude", "local\n");
    let names = [
        "a.log",
        "keep.log",
        "again.log",
        "from-above",
        "top",
        "build/x",
        "docs/a/b.html",
        "#hash",
        "trailing",
        "x.tmp",
        "local",
        "a.swp",
        ".dot",
    ];
    for name in names {
        project.write(name, "");
        project.write(&format!("sub/{name}"), "");
    }
    for folder in [".", "sub"] {
        let by_git = project.git(&["ls-files", "--others", "--exclude-standard", folder]);
        let by_glob = project.cli(&["call", "fs.glob", "pattern=**/*", "sort=path", &format!("path={folder}")]).ok();
        assert_eq!(by_glob, by_git);
        assert!(by_git.contains("sub/again.log") && !by_git.contains("a.log"));
    }
}

#[test]
fn the_first_hits_are_the_same_whatever_the_limit() {
    let mut rng = fastrand::Rng::with_seed(4);
    let project = Project::new(&[]);
    for index in 0..300 {
        let text: String = (0..rng.usize(..8)).map(|_| if rng.bool() { "hit\n" } else { "miss\n" }).collect();
        project.write(&format!("d{}/f{index}", rng.usize(..12)), text);
    }
    let agent = project.agent();
    let hits = |limit: usize| {
        let text = agent.ok("fs.grep", json!({ "pattern": "hit", "limit": limit, "context": limit % 2 }));
        text.lines().filter(|line| line.ends_with(":hit")).map(str::to_owned).collect::<Vec<_>>()
    };
    let all = hits(10_000);
    for limit in (0..10).map(|_| rng.usize(1..all.len())) {
        assert_eq!(hits(limit), all[..limit]);
    }
}
