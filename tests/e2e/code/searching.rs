//! `code.search`, and its index.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::time::Duration;

use toolcrib::{Bounds, Call};

use super::shop;
use crate::support::{Agent, ErrorKind, Project, json};

fn best(agent: &Agent, query: &str) -> String {
    agent.data("code.search", json!({ "query": query }))["hits"][0]["name"].as_str().unwrap_or("nothing").to_owned()
}

#[test]
fn a_definition_is_found_by_its_words_in_any_case_and_by_its_comment() {
    let project = shop();
    let agent = project.agent();
    for query in ["retry with backoff", "retry_with_backoff", "retry-with-backoff", "waiting after failures"] {
        assert_eq!(best(&agent, query), "retryWithBackoff", "{query}");
    }
    let mut hit =
        agent.data("code.search", json!({ "query": "how do we give money back to customers?" }))["hits"][0].take();
    assert!(hit["score"].take().as_f64().unwrap() > 0.0);
    let expected = json!({
        "file": "app/orders.py", "lines": [3, 4], "name": "refund", "kind": "method", "container": "Orders",
        "signature": "def refund(self, order)", "score": null, "words": ["give", "money", "back", "customers"],
    });
    assert_eq!(hit, expected);
    assert!(agent.ok("code.search", json!({ "query": "charge", "path": "net" })).starts_with("net/retry.rs:2-4"));
    assert!(agent.ok("code.search", json!({ "query": "zeppelin" })).starts_with("No definition in 2 source files"));
    agent.fails("code.search", json!({ "query": "+=" }), ErrorKind::InvalidArguments, "fs.grep");
}

#[test]
fn chinese_comments_are_found_by_chinese_queries_in_utf8_and_gbk() {
    let project =
        Project::new(&[("a.go", "package a\n// 计算订单的总价格\nfunc F() {}\n// 删除过期的用户会话\nfunc G() {}\n")]);
    // 发送电子邮件通知
    project
        .write("b.py", b"def h():\n    # \xb7\xa2\xcb\xcd\xb5\xe7\xd7\xd3\xd3\xca\xbc\xfe\xcd\xa8\xd6\xaa\n    pass\n");
    let agent = project.agent();
    assert_eq!(["订单总价怎么算", "会话过期", "邮件通知", "删"].map(|query| best(&agent, query)), ["F", "G", "h", "G"]);
}

#[test]
fn an_edit_through_fs_or_exec_shows_in_the_next_search() {
    let project = shop();
    let agent = project.agent();
    assert_eq!(best(&agent, "invoice"), "nothing");
    agent.ok("fs.write", json!({ "path": "a.py", "content": "def print_invoice(): pass\n" }));
    assert_eq!(best(&agent, "invoice"), "print_invoice");
    agent.ok("exec.run", json!({ "command": "sed -i s/print/shred/ a.py; rm -r net" }));
    assert_eq!([best(&agent, "invoice"), best(&agent, "backoff")], ["shred_invoice", "nothing"]);
}

#[test]
fn ignored_files_are_searched_only_when_named_and_what_cannot_be_read_never() {
    let project = shop();
    project.write(".gitignore", "vendor\n");
    project.write("vendor/lib.py", "def zeppelin(): pass\n");
    (0..40).for_each(|number| project.write(&format!("vault/k{number}.py"), "def password(): pass\n"));
    let agent = project.agent();
    assert!(agent.ok("code.search", json!({ "query": "zeppelin", "path": "vendor" })).starts_with("vendor/lib.py:1"));
    assert_eq!([best(&agent, "zeppelin"), best(&agent, "password")], ["nothing", "password"]);

    // By now the store has those entries.
    let narrow = agent.in_session(agent.session.sub_session().bounds(&Bounds::default().read(["app"]).unwrap()));
    assert_eq!([best(&narrow, "password"), best(&narrow, "money")], ["nothing", "refund"]);
    project.config("files.hidden = ['vault']");
    assert_eq!(best(&project.agent(), "password"), "nothing");
}

#[test]
fn a_long_index_shows_progress_says_when_it_is_cut_and_is_kept_for_the_next_session() {
    let project = Project::new(&[]);
    (0..100).for_each(|number| project.write(&format!("f{number}.py"), format!("def before{number}(): pass\n")));
    let (agent, done) = (project.agent(), Arc::new(AtomicU64::new(0)));
    let search = || Call::new("code.search", json!({ "query": "before7" }));
    let cut = agent.start(search().patience(Duration::ZERO)).wait().unwrap().text;
    assert!(cut.contains("100 files not indexed yet"), "{cut}");
    let seen = done.clone();
    agent.start(search().on_progress(move |report| seen.store(report.done, SeqCst))).wait().unwrap();
    assert_eq!(done.load(SeqCst), 100);

    // Only an entry that was kept could have the old name of a file whose size and time are as they were.
    let modified = project.path("f7.py").metadata().unwrap().modified().unwrap();
    project.write("f7.py", "def behind7(): pass\n");
    std::fs::File::open(project.path("f7.py")).unwrap().set_modified(modified).unwrap();
    project.write("f8.py", "def after8(): pass\n");
    let next = project.agent();
    assert_eq!(
        [best(&next, "before7"), best(&next, "after8"), best(&next, "before8")],
        ["before7", "after8", "nothing"]
    );
}
