//! `browser.check`, and pages that misbehave.

use super::assert_has;
use crate::support::{ErrorKind, Project, Wire, json, wait_until};

#[test]
fn every_kind_of_problem_is_reported_with_its_place() {
    let page = "<h1>Hi</h1><p id=late hidden>Soon</p><img src=gone.png>
<script src=../lib/syntax.js></script>
<script>
console.error('bad total', { a: 1 }, [2], '\\ud83d');
for (let i = 0; i < 3; i++) console.log('tick');
Promise.reject(new RangeError('unheard'));
new Worker('../lib/worker.js');
setTimeout(() => late.hidden = false, 1000);
</script>";
    let project =
        Project::new(&[("my pages/a.html", page), ("lib/syntax.js", "\nlet = = 1"), ("lib/worker.js", "nope()")]);
    let agent = project.agent();
    let text = agent.ok("browser.check", json!({ "path": "my pages/a.html", "expect": "#late" }));
    let wanted = [
        "expect: `#late` rendered: \"Soon\"",
        "request: GET my pages/gone.png: 404 Not Found",
        "SyntaxError: Unexpected token '='\n  at lib/syntax.js:2:7",
        "console.error: bad total {a: 1} [2]",
        "at my pages/a.html:4:9",
        "RangeError: unheard",
        "nope is not defined",
        "console.log: tick (3 times)",
    ];
    assert_has(&text, &wanted);
    assert!(!text.contains("favicon"), "{text}");

    for (eval, value) in [
        ("({ n: 1 + 1, all: document.querySelectorAll('h1') })", r#"eval: {"n":2,"all":["<h1>Hi</h1>"]}"#),
        ("const a = await Promise.resolve(4); a", "eval: 4"),
        ("return 'x'", "eval: \"x\""),
        ("void 0", "eval: undefined"),
        ("missing.x", "eval threw: ReferenceError: missing is not defined"),
    ] {
        assert_has(&agent.ok("browser.check", json!({ "eval": eval })), &[value]);
    }
    agent.fails("browser.check", json!({ "expect": "h1[" }), ErrorKind::InvalidArguments, "not a CSS selector");
}

#[test]
fn a_built_page_finds_what_it_links_to_from_its_own_top() {
    let page = "<script type=module src=\"/assets/app.mjs\"></script><body>";
    let project = Project::new(&[("dist/index.html", page), ("dist/assets/app.mjs", "document.body.append('née')")]);
    let agent = project.agent();
    assert_has(&agent.ok("browser.check", json!({ "path": "dist", "expect": "text=née" })), &["No problems"]);
    assert_eq!(agent.ok("browser.serve", json!({ "action": "list" })), "Nothing is being served.");
}

#[test]
fn a_hung_page_is_ended_and_a_promise_that_never_settles_is_not() {
    let hung = "<script>console.log('before'); for (;;);</script>";
    let project = Project::new(&[("hung.html", hung), ("a.html", "<p>Well")]);
    let agent = project.agent();
    let text = agent.fails("browser.check", json!({ "path": "hung.html", "timeout": 2 }), ErrorKind::Timeout, "loop");
    assert_has(&text, &["console.log: before"]);
    agent.fails("browser.check", json!({}), ErrorKind::NotFound, "No page is open");
    agent.ok("browser.check", json!({ "path": "a.html" }));
    agent.fails(
        "browser.check",
        json!({ "eval": "new Promise(() => {})", "timeout": 1 }),
        ErrorKind::Timeout,
        "promise",
    );
    assert_has(&agent.ok("browser.check", json!({ "expect": "p" })), &["rendered: \"Well\""]);
}

/// The processes under the server whose command lines have these words.
fn descendants(wire: &Wire, words: &str) -> Vec<String> {
    let read = |path: String| String::from_utf8_lossy(&std::fs::read(path).unwrap_or_default()).into_owned();
    let parent = |id: &String| Some(read(format!("/proc/{id}/stat")).rsplit(')').next()?.split(' ').nth(2)?.to_owned());
    let is_ours = |id: &String| std::iter::successors(parent(id), parent).any(|id| id == wire.child.id().to_string());
    let all = std::fs::read_dir("/proc").unwrap().flatten().filter_map(|entry| entry.file_name().into_string().ok());
    all.filter(|id| id.parse::<u32>().is_ok() && read(format!("/proc/{id}/cmdline")).contains(words) && is_ours(id))
        .collect()
}

#[test]
fn a_crash_is_reported_and_the_next_page_opens() {
    let project = Project::new(&[("a.html", "<p>Well")]);
    let mut wire = project.serve("2025-06-18", &["--all-tools"]);
    for (victims, words) in [("--type=renderer", "The page crashed"), ("--remote-debugging-pipe", "Chromium ended")] {
        wire.ok("browser_check", json!({ "path": "a.html" }));
        let victims = descendants(&wire, victims);
        assert!(!victims.is_empty());
        project.program("bash").args(["-c", "kill -9 \"$@\"", "-"]).args(victims).output().unwrap();
        let result = wire.call("browser_act", json!({ "action": "screenshot" }));
        assert_has(&result.to_string(), &["\"isError\":true", words]);
    }
    wire.ok("browser_check", json!({ "path": "a.html" }));

    // Seen from inside its sandbox, the workspace is empty.
    let browser = &descendants(&wire, "--remote-debugging-pipe")[0];
    assert_eq!(std::fs::read_dir(format!("/proc/{browser}/root{}", project.root.display())).unwrap().count(), 0);
    // Those of the earlier starts are gone.
    assert_eq!(std::fs::read_dir(format!("/proc/{browser}/root/tmp/chromium-profiles")).unwrap().count(), 1);

    wire.ok("browser_act", json!({ "action": "close" }));
    wait_until("Chromium is gone", || descendants(&wire, "--user-data-dir").is_empty());
}

#[test]
fn the_setting_names_the_program() {
    let project = Project::new(&[("a.html", "")]);
    for (program, kind, words) in
        [("no-such-browser", ErrorKind::NotFound, "`no-such-browser`"), ("false", ErrorKind::Failed, "did not start")]
    {
        let agent = project.config(format!("[packs.browser.settings]\nchromium = '{program}'")).agent();
        agent.fails("browser.check", json!({ "path": "a.html" }), kind, words);
    }
}
