//! Outlines, maps, symbols and callers, and the note that `fs` gives of broken source.

use super::{ORDERS, shop};
use crate::support::{ErrorKind, Project, json};

#[test]
fn an_outline_has_lines_and_signatures_for_a_file_or_a_folder() {
    let project = shop();
    let outline = |path: &str| project.cli(&["--mode", "plan", "call", "code.outline", &format!("path={path}")]).ok();
    let whole =
        "1-7 class Orders\n  3-4 def refund(self, order)\n  6-7 def ship(self, order)\n10-11 def charge(amount)\n";
    assert_eq!(outline("app/orders.py"), whole);
    assert_eq!(outline("app"), "app/orders.py\n  1-7 class Orders\n  10-11 def charge(amount)\n");
    assert!(outline("notes.txt").contains("Outlines are for Rust"));
    assert_eq!(
        project.agent().ok("code.map", json!({})),
        "app/\n  orders.py: Orders charge\nnet/\n  retry.rs: retryWithBackoff"
    );
}

#[test]
fn a_large_tree_is_mapped_by_its_folders() {
    let project = Project::new(&[]);
    (0..300).for_each(|number| project.write(&format!("src/part{}/f{number}.go", number % 2), "package p\n"));
    let map = project.agent().ok("code.map", json!({}));
    assert_eq!(map, "src/part0/ 150\nsrc/part1/ 150\n[300 source files. Map one folder to see its definitions.]");
}

#[test]
fn a_name_leads_to_its_definition_and_its_callers() {
    let project = shop();
    project.write("app/old.py", "def refund(): pass\n");
    let agent = project.agent();
    let symbol = |name: &str| agent.ok("code.symbol", json!({ "name": name }));
    assert_eq!(symbol("Orders::refund"), "app/orders.py:3-4 method Orders.refund: def refund(self, order)");
    assert_eq!(symbol("refund").lines().count(), 2);
    assert!(symbol("backoff").starts_with("No definition is named `backoff`. These are like it:\nnet/retry.rs:2-4"));
    agent.fails("code.symbol", json!({ "name": "two words" }), ErrorKind::InvalidArguments, "code.search");

    let callers = "app/orders.py:4 in Orders.refund: return charge(-order.total)\n\
                   app/orders.py:7 in Orders.ship: charge(order.total)\n\
                   net/retry.rs:3 in retryWithBackoff: charge(tries) // not charge(0)";
    assert_eq!(agent.ok("code.callers", json!({ "name": "charge" })), callers);
    assert!(agent.ok("code.callers", json!({ "name": "charge", "limit": 2 })).ends_with("or raise `limit`.]"));
    assert!(agent.ok("code.callers", json!({ "name": "ship" })).starts_with("Nothing calls `ship`"));
}

#[test]
fn no_odd_file_fails_a_call() {
    let project = Project::new(&[("broken.py", "def before(): pass\ndef (:\n"), ("empty.rs", "")]);
    project.write("huge.py", "def before(): pass\n".repeat(100_000));
    project.write("app.min.js", "function before(){}".repeat(2000));
    project.write("blob.c", b"before\0\0\0\x01\x02\x03\xff\xfe".repeat(50));
    project.write("deep.js", format!("function before() {{}}\nx = {}", "[\n".repeat(50_000)));
    project.write("latin.py", b"# caf\xe9\ndef before(): pass\n");
    project.write(
        "wide.cs",
        "\u{feff}class A {\r\n void before() {}\r\n}".encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(),
    );
    let agent = project.agent();
    for (path, words) in [
        ("broken.py", "Line 2 does not parse"),
        ("empty.rs", "No definitions"),
        ("huge.py", "def before"),
        ("app.min.js", "minified"),
        ("blob.c", "binary"),
        ("deep.js", "1 function before()"),
        ("latin.py", "2 def before()"),
        ("wide.cs", "2 void before()"),
    ] {
        let outline = agent.ok("code.outline", json!({ "path": path }));
        assert!(outline.contains(words), "{path}: {outline}");
    }
    let found = agent.ok("code.search", json!({ "query": "before" }));
    assert!(["broken.py:1", "latin.py:2", "wide.cs:2"].iter().all(|place| found.contains(place)), "{found}");
    assert!(found.ends_with("[3 files left out: 1 over 1 MiB, 1 minified, 1 binary or unreadable.]"), "{found}");
    assert!(agent.ok("code.symbol", json!({ "name": "before" })).contains("wide.cs:2"));
    assert!(agent.ok("code.callers", json!({ "name": "before" })).contains("left out"));
    assert!(agent.ok("code.map", json!({})).contains("wide.cs: A"));
}

#[test]
fn an_ending_in_capitals_counts_and_a_name_deep_in_a_tree_is_passed_over() {
    let deep = format!("{}{}{};\nzed();\n", "[\n".repeat(40_000), "zed,\n".repeat(40_000), "]\n".repeat(40_000));
    let project = Project::new(&[("UP.PY", "def shout(): pass\n"), ("deep.js", &deep)]);
    let agent = project.agent();
    assert!(agent.ok("code.symbol", json!({ "name": "shout" })).starts_with("UP.PY:1"));
    assert!(agent.ok("code.search", json!({ "query": "shout" })).starts_with("UP.PY:1"));
    assert_eq!(agent.ok("code.callers", json!({ "name": "zed" })), "deep.js:120002: zed();");
}

#[test]
fn an_edit_that_breaks_source_is_made_and_noted() {
    let project = shop();
    let agent = project.one_shot();
    agent.session.host().precompile("code").unwrap();
    let edit = |old: &str, new: &str| {
        agent.ok("fs.edit", json!({ "path": "app/orders.py", "old_string": old, "new_string": new }))
    };
    assert!(edit("def charge(amount):", "def charge(amount:").contains("app/orders.py no longer parses as Python"));
    assert!(!edit("def ship", "def send").contains("parse"));
    assert!(!agent.ok("fs.write", json!({ "path": "b.py", "content": ORDERS })).contains("parse"));
    for (name, content, said) in [
        ("e.py", "def a():\n    # None.\nb = 1\n", "an indented block is missing"),
        ("f.py", "def a():\n    b = 1\n      c = 2\n", "does not fit its block, at line 3"),
        ("g.py", "a = 1\n  b = 2\n", "does not fit its block, at line 2"),
    ] {
        let wrote = agent.ok("fs.write", json!({ "path": name, "content": content }));
        assert!(wrote.contains(said), "{wrote}");
    }
    let sound = "if a: b; c\nd = 1; \\\n  e = 2\nclass F:\n\t# G\n  # H\n\t@i\n\tdef j(k):\n\t\treturn (1,\n2)\n";
    assert!(!agent.ok("fs.write", json!({ "path": "h.py", "content": sound })).contains("parse"));
    assert!(agent.ok("fs.write", json!({ "path": "c.rs", "content": "fn a() {" })).contains("does not parse as Rust"));

    project.config("rules.deny = ['code.*']");
    assert!(!project.one_shot().ok("fs.write", json!({ "path": "d.rs", "content": "fn a() {" })).contains("parse"));
}
