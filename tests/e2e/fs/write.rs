use super::{GBK, data, holding, replacing, utf16};
use crate::support::{ErrorKind, Project, json};

#[test]
fn a_new_file_gets_its_folders_and_exactly_its_content() {
    let project = Project::new(&[]);
    let agent = project.agent();
    let text = agent.ok("fs.write", json!({ "path": "a/b/c.txt", "content": "one\r\ntwo\n三" }));
    assert!(text.starts_with("Created a/b/c.txt, 3 lines (change "), "{text}");
    assert_eq!(project.text("a/b/c.txt"), "one\r\ntwo\n三");
    agent.ok("fs.write", json!({ "path": "empty", "content": "" }));
    assert_eq!(project.text("empty"), "");
    assert!(agent.ok("fs.write", json!({ "path": "a.json", "content": "{" })).contains("not valid JSON"));
    agent.fails("fs.write", json!({ "path": "a", "content": "" }), ErrorKind::InvalidArguments, "folder");
}

#[test]
fn an_existing_file_keeps_its_encoding_bom_and_line_ends() {
    let project = Project::new(&[]);
    let agent = project.one_shot();
    let check = |before: &[u8], mode: &str, content: &str, after: &[u8]| {
        project.write("f", before);
        agent.ok("fs.write", json!({ "path": "f", "content": content, "mode": mode }));
        assert_eq!(project.bytes("f"), after);
    };
    check(b"\xef\xbb\xbfa\r\n", "overwrite", "b\nc\n", b"\xef\xbb\xbfb\r\nc\r\n");
    check(&utf16("a\r\n"), "overwrite", "é\n", &utf16("é\r\n"));
    check(GBK, "overwrite", "中\n", b"\xd6\xd0\n");
    check(b"\0\x01\r\n\xff", "overwrite", "é\n", "é\n".as_bytes());
    check(&utf16("a\r\n"), "append", "b\n", &utf16("a\r\nb\r\n"));
    check(b"caf\xe9\n", "append", "thé\n", b"caf\xe9\nth\xe9\n");
    check(b"a", "append", "b", b"ab");
}

#[test]
fn writing_what_is_there_makes_no_change() {
    let project = holding("a\r\n");
    let output = project.one_shot().call("fs.write", json!({ "path": "f", "content": "a\n" })).unwrap();
    assert!(output.text.starts_with("No change"));
    assert_eq!(data(&output), json!({ "id": null, "paths": [] }));
}

#[test]
fn a_change_is_undone_by_its_id_unless_the_file_moved_on() {
    let project = holding("1\n");
    let agent = project.one_shot();
    let edited = agent.call("fs.edit", replacing("1", "2")).unwrap();
    let id = data(&edited)["id"].as_str().unwrap().to_owned();
    assert!(edited.text.contains(&format!("(change {id})")));
    agent.ok("fs.write", json!({ "path": "g", "content": "new" }));

    project.write("f", "3\n");
    agent.fails("fs.undo", json!({ "id": id }), ErrorKind::Conflict, "changed");
    project.write("f", "2\n");
    assert!(agent.ok("fs.undo", json!({ "id": id })).ends_with("\nrestored f"));
    assert!(agent.ok("fs.undo", json!({})).ends_with("\nremoved g"));
    assert!(project.text("f") == "1\n" && !project.exists("g"));
}
