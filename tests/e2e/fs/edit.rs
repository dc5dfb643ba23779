use std::fs;
use std::time::{Duration, Instant};

use std::os::unix::fs::PermissionsExt;

use super::{GBK, SHIFT_JIS, holding, replacing, utf16};
use crate::support::{ErrorKind, Project, json};

#[test]
fn nothing_changes_but_the_text() {
    let project = Project::new(&[]);
    let agent = project.one_shot();
    let conflict = "<<<<<<< HEAD\nours\n=======\ntheirs\n>>>>>>> topic\n";
    let check = |before: &[u8], old: &str, new: &str, after: &[u8]| {
        project.write("f", before);
        agent.ok("fs.edit", replacing(old, new));
        assert_eq!(project.bytes("f").escape_ascii().to_string(), after.escape_ascii().to_string());
    };
    check(b"red\r\nblue\r\n", "red\nblue", "red\ngreen\nblue", b"red\r\ngreen\r\nblue\r\n");
    check(b"a\r\nb\nc\r\n", "a\nb\nc", "A\nB\nC", b"A\r\nB\nC\r\n");
    check(b"\xef\xbb\xbfone\n", "one", "1", b"\xef\xbb\xbf1\n");
    check(b"\xef\xbb\xbfone\n", "\u{feff}one", "\u{feff}1", b"\xef\xbb\xbf1\n");
    check(b"n=1\n# caf\xe9\n", "1", "2", b"n=2\n# caf\xe9\n");
    check(b"n=1\n# caf\xe9\n", "café", "thé", b"n=1\n# th\xe9\n");
    check(b"\xc3\xa9 \xff a\n", "a", "b", b"\xc3\xa9 \xff b\n");
    check(&utf16("😀 a\r\nb\r\n"), "a\nb", "é\nb\nc", &utf16("😀 é\r\nb\r\nc\r\n"));
    check(GBK, "注释", "中", b"// \xd6\xd0\xce\xc4\xd6\xd0\n");
    check(&[SHIFT_JIS, b"a\\b\n"].concat(), "\\", "/", &[SHIFT_JIS, b"a/b\n"].concat());
    check(b"a\nb", "b", "c", b"a\nc");
    check(b"a\nb\n\n", "b", "c", b"a\nc\n\n");
    check(b"x\n", "x", "$$ $& $1 ${x} \\1", b"$$ $& $1 ${x} \\1\n");
    check(conflict.as_bytes(), conflict, "both\n", b"both\n");
}

#[test]
fn text_that_the_encoding_lacks_is_refused() {
    let project = holding(GBK);
    project.one_shot().fails("fs.edit", replacing("注释", "😀"), ErrorKind::InvalidArguments, "GBK, which has no `😀`");
    assert_eq!(project.bytes("f"), GBK);
}

#[test]
fn spaces_for_tabs_keep_the_tabs_and_say_so() {
    let project = holding("func f() {\n\tif a {\n\t\tb()\n\t}\n}\n");
    let text = project.one_shot().ok("fs.edit", replacing("    if a {\n        b()\n", "    if a {\n        c()\n"));
    assert_eq!(project.text("f"), "func f() {\n\tif a {\n\t\tc()\n\t}\n}\n");
    assert!(text.contains("\n3\t\t\tc()\n") && text.contains("indentation") && text.contains("tabs"), "{text}");
}

#[test]
fn several_matches_need_a_choice() {
    let project = holding("a\nb\na\nb\na\n");
    let agent = project.one_shot();
    let with = |nth: Option<u8>, all: bool| json!({ "path": "f", "old_string": "a", "new_string": "x", "occurrence": nth, "replace_all": all });
    agent.fails("fs.edit", with(None, false), ErrorKind::InvalidArguments, "3 places, at lines 1, 3, 5");
    agent.fails("fs.edit", with(Some(4), false), ErrorKind::NotFound, "occurs 3 times");
    agent.fails("fs.edit", with(Some(1), true), ErrorKind::InvalidArguments, "not both");
    assert!(agent.ok("fs.edit", with(Some(2), false)).ends_with(").\n3\tx"));
    let text = agent.ok("fs.edit", with(None, true));
    assert!(text.starts_with("Edited f in 2 places") && text.ends_with("\n1\tx\n5\tx"), "{text}");
    assert_eq!(project.text("f"), "x\nb\nx\nb\nx\n");
}

#[test]
fn a_miss_shows_the_nearest_text() {
    let project =
        Project::new(&[("f", "use a;\nlet total = price * count;\n"), ("main.rs", ""), ("blob", "a\0\0\x01")]);
    let agent = project.one_shot();
    agent.fails(
        "fs.edit",
        replacing("let total = price * amount;", "x"),
        ErrorKind::NotFound,
        "2\tlet total = price * count;",
    );
    let at = |path| json!({ "path": path, "old_string": "a", "new_string": "b" });
    agent.fails("fs.edit", at("mian.rs"), ErrorKind::NotFound, "Did you mean `main.rs`?");
    agent.fails("fs.edit", at("blob"), ErrorKind::InvalidArguments, "binary");
}

#[test]
fn mode_and_links_survive() {
    let project = holding("1\n");
    fs::set_permissions(project.path("f"), fs::Permissions::from_mode(0o750)).unwrap();
    fs::hard_link(project.path("f"), project.path("hard")).unwrap();
    project.link("soft", "f");
    project.one_shot().ok("fs.edit", json!({ "path": "soft", "old_string": "1", "new_string": "2" }));
    assert_eq!([project.text("f"), project.text("hard")], ["2\n", "2\n"]);
    assert!(project.path("soft").is_symlink());
    assert_eq!(project.path("f").metadata().unwrap().permissions().mode() & 0o777, 0o750);
}

#[test]
fn breaking_json_or_toml_gets_a_note() {
    let project = Project::new(&[("a.json", "{\"a\": 1}"), ("a.toml", "a = 1\n"), ("b.json", "// why\n{\"a\": 1}")]);
    let agent = project.one_shot();
    let broken = |path| agent.ok("fs.edit", json!({ "path": path, "old_string": "1", "new_string": "1,," }));
    assert!(broken("a.json").contains("no longer parses as JSON"));
    assert!(broken("a.toml").contains("no longer parses as TOML"));
    assert!(!broken("a.json").contains("JSON") && !broken("b.json").contains("JSON"));
}

#[test]
fn a_change_does_not_wait_for_the_parsers_to_compile_and_a_later_one_has_them() {
    let mut project = Project::new(&[]);
    project.empty_the_cache();
    let (agent, deadline) = (project.one_shot(), Instant::now() + Duration::from_secs(300));
    let is_noted = |count: usize| {
        let arguments = json!({ "path": format!("{count}.rs"), "content": "fn a() {" });
        agent.ok("fs.write", arguments).contains("does not parse as Rust")
    };
    assert!(!is_noted(0));
    for _ in (1..).take_while(|count| !is_noted(*count)) {
        assert!(Instant::now() < deadline, "the parsers were never compiled");
        std::thread::sleep(Duration::from_millis(500));
    }
}

#[test]
fn a_file_just_under_the_limit_can_be_edited_and_one_over_it_cannot() {
    let body = "a line of a generated file, caf\u{e9}\r\n".repeat(900_000);
    let project = holding(format!("{body}\tlast"));
    let agent = project.one_shot();
    assert!(agent.ok("fs.edit", replacing("    last", "    final")).contains("900001\t\tfinal"));
    agent.ok("fs.patch", json!({ "path": "f", "patch": "@@\n-  final\n+  done\n" }));
    assert!(project.text("f") == format!("{body}\tdone"));
    project.write("f", body.repeat(2));
    agent.fails("fs.edit", replacing("a", "b"), ErrorKind::Limit, "file_size");
}
