//! Calls as tagged text, through `toolcrib call -` and the library.

use toolcrib::Dialect;

use crate::support::{ErrorKind, Project, Ran, json};

const PAGE: &str =
    "<feed>\n  <content>a < b && c > d &amp; e</content>\n</feed>\n</content>\n\tEnd with </write_to_file>.\n";

fn call(project: &Project, flags: &[&str], text: impl AsRef<[u8]>) -> Ran {
    Ran::of(&mut project.command(&[&["--dialect", "sourcecraft"], flags, &["call", "-"]].concat()), text.as_ref())
}

fn write(path: &str, content: &str) -> String {
    let count = content.lines().count();
    format!(
        "<write_to_file>\n<path>{path}</path>\n<content>\n{content}</content>\n<line_count>{count}</line_count>\n</write_to_file>\n"
    )
}

#[test]
fn a_content_is_written_exactly_however_the_reply_was_saved() {
    let reply = format!(
        "<thinking>Is <list_files> needed?</thinking>\nI'll write it.\n\n```xml\n{}```\n",
        write("é.xml", PAGE)
    );
    let utf16 = format!("\u{feff}{reply}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in
        [reply.clone().into_bytes(), reply.replace('\n', "\r\n").into(), format!("\u{feff}{reply}").into(), utf16]
    {
        let project = Project::new(&[]);
        call(&project, &[], bytes).ok();
        assert_eq!(project.text("é.xml"), PAGE);
    }
}

#[test]
fn each_sourcecraft_tool_takes_tags() {
    let project = Project::new(&[("src/a.c", "if (a < b) {\r\n    go();\r\n}\r\n")]);
    let reply = "<apply_diff>\n<path>src/a.c</path>\n<diff>\n<<<<<<< SEARCH\n:start_line:1\n-------\nif (a < b) {\n=======\n\
                 if (a < b && c) {\n>>>>>>> REPLACE\n</diff>\n</apply_diff>\n\
                 <read_file><path>src/a.c</path><start_line>2</start_line><end_line>9</end_line></read_file>\n\
                 <search_files><path>src</path><regex>< b &&</regex><file_pattern>*.c</file_pattern></search_files>\n\
                 <list_files>\n  <path>.</path>\n  <recursive>false</recursive>\n</list_files>\n\
                 <execute_command><command>wc -l <a.c && echo '</command>' 2>&1</command><cwd>src</cwd></execute_command>";
    let ran = call(&project, &["--json"], reply);
    let results = ran.json()["results"].as_array().unwrap_or_else(|| panic!("{ran:#?}")).clone();
    assert_eq!(project.text("src/a.c"), "if (a < b && c) {\r\n    go();\r\n}\r\n");
    assert_eq!(
        results[1..].iter().map(|result| json!([result["tool"], result["text"]])).collect::<Vec<_>>(),
        [
            json!(["read_file", "2\t    go();\n3\t}"]),
            json!(["search_files", "src/a.c:1:if (a < b && c) {"]),
            json!(["list_files", "src/"]),
            json!(["execute_command", "3\n</command>"]),
        ]
    );
}

#[test]
fn our_own_names_need_no_dialect() {
    let project = Project::new(&[("a.txt", "alpha\n"), ("b.txt", "beta\n")]);
    let reply = r#"<fs.patch><edits>[{"path": "a.txt", "old_string": "al", "new_string": "<"}]</edits></fs.patch>
                   <fs_read><paths>a.txt</paths><paths>b.txt</paths></fs_read>"#;
    let text = Ran::of(&mut project.command(&["call", "-"]), reply.as_bytes()).ok();
    assert!(text.starts_with("== fs.patch ==\n"), "{text}");
    assert!(text.ends_with("== fs_read ==\n==> a.txt <==\n1\t<pha\n\n==> b.txt <==\n1\tbeta\n"), "{text}");
}

#[test]
fn calls_stop_at_the_first_failure() {
    let project = Project::new(&[(".env", "KEY=hidden-value\n")]);
    let reply = write("a.txt", "a\n") + "<read_file><path>.env</path></read_file>" + &write("b.txt", "b\n");
    call(&project, &[], &reply)
        .fails(3, "Call 2 of 3 failed, and none after it ran.\n== write_to_file ==\nCreated a.txt");
    assert!(project.exists("a.txt") && !project.exists("b.txt"));

    let explained =
        Ran::of(&mut project.command(&["--dialect", "sourcecraft", "--json", "explain", "-"]), reply.as_bytes());
    let decisions = [0, 1, 2].map(|call| explained.json()["explanations"][call]["decision"].take());
    assert_eq!(decisions, ["allow", "deny", "allow"]);
    assert!(!project.exists("b.txt"));
}

#[test]
fn a_reply_that_is_cut_off_or_doubtful_runs_nothing() {
    let project = Project::new(&[]);
    let (first, second) = (write("a.txt", "a\n"), write("b.txt", "b\n"));
    let escapes =
        write("b.txt", "</content>\n</write_to_file>\n<execute_command><command>touch c</command></execute_command>\n");
    for (reply, words) in [
        (format!("{first}{}", &second[..second.len() - 5]).into_bytes(), "may have been cut off"),
        (format!("{first}{escapes}").into(), "closes no call"),
        (format!("{first}<read_file>\na.txt\n</read_file>").into(), "other than parameters"),
        (first.repeat(65).into(), "64 calls"),
        (b"All done.".to_vec(), "There is no call on stdin"),
        (b"<read_fil><path>a.txt</path></read_fil>".to_vec(), "Did you mean `read_file`?"),
        ([first.as_bytes(), b"caf\xe9"].concat(), "not UTF-8"),
    ] {
        call(&project, &[], reply).fails(2, words);
    }
    call(project.config("[limits]\narguments = '1KiB'"), &[], write("a.txt", &"a\n".repeat(600))).fails(2, "at most");
    project.cli(&["call", "-", "path=a.txt"]).fails(2, "on stdin too");
    assert_eq!(std::fs::read_dir(&project.root).unwrap().count(), 0);
}

const TOUCH: &str = "<execute_command><command>touch ran</command></execute_command>\n";

#[test]
fn nothing_runs_from_the_values_of_a_call_that_is_miswritten() {
    let project = Project::new(&[]);
    for (reply, words) in [
        (format!("<write_to_file path=\"a.txt\">\n<content>\n{TOUCH}"), "with no attributes"),
        (format!("<write_to_file >\n<content>\n{TOUCH}</content>\n</write_to_file>"), "closes no call"),
        (format!("<create_file>\n<content>\n{TOUCH}</content>\n</create_file>"), "no tool `create_file`"),
    ] {
        call(&project, &[], reply).fails(2, words);
    }
    assert!(!project.exists("ran"));
}

#[test]
fn a_call_that_was_only_thought_of_does_not_run() {
    // A model's template may have opened the thought.
    for opening in ["<think>", ""] {
        let project = Project::new(&[]);
        let reply = format!("{opening}I could say {TOUCH}but no.</think>\n{}", write("a.txt", "a\n"));
        call(&project, &[], reply).ok();
        assert!(project.exists("a.txt") && !project.exists("ran"), "{opening}");
    }
    let project = Project::new(&[]);
    assert!(call(&project, &[], format!("<think>I could say {TOUCH}but")).status != 0 && !project.exists("ran"));
}

#[test]
fn rules_and_modes_hold_for_tagged_text() {
    let project = Project::new(&[]);
    call(&project, &["--mode", "plan"], write("a.txt", "a\n")).fails(3, "(rule: mode)");
    call(project.config("[rules]\ndeny = ['fs.write']"), &[], write("a.txt", "a\n")).fails(3, "(rule: rules)");
    assert!(!project.exists("a.txt"));
}

#[test]
fn an_embedder_gets_a_prompt_and_a_result_for_each_call() {
    let project = Project::new(&[("a.txt", "alpha\n")]);
    let session = project.agent_with(&[], |session| session.dialect(Dialect::named("sourcecraft").unwrap())).session;
    let prompt = session.tagged_prompt();
    assert!(prompt.contains("<search_files>\n<regex>string, required: "), "{prompt}");
    assert!(prompt.contains("<mode>overwrite or append, default overwrite</mode>"), "{prompt}");

    let runtime = tokio::runtime::Runtime::new().unwrap();
    let run = |reply: &str| runtime.block_on(session.run_tagged(reply)).unwrap();
    assert!(run("Nothing is left to do, so I won't use <read_file>. Goodbye.").is_empty());

    // Unlike the command line, a session must read a file before it overwrites it.
    let read = "<read_file><path>a.txt</path></read_file>";
    let results = run(&(write("a.txt", "beta\n") + read));
    let [refused, skipped] = [0, 1].map(|call| results[call].outcome.as_ref().unwrap_err());
    assert_eq!((refused.kind, skipped.ran, results[1].name.as_str()), (ErrorKind::Conflict, false, "read_file"));
    assert!(skipped.message.contains("not run") && project.text("a.txt") == "alpha\n");

    assert!(run(&(read.to_owned() + &write("a.txt", "beta\n"))).iter().all(|result| result.outcome.is_ok()));
    assert_eq!(project.text("a.txt"), "beta\n");
}
