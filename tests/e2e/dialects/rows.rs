//! Each row of each dialect, with its effect.

use std::collections::HashSet;

use toolcrib::Dialect;

use super::{REVISION, fails, job_id, lines, names, serve, unknown};
use crate::model;
use crate::network::servers::{Server, reply};
use crate::support::{Project, Value, Wire, json, wait_until};

/// A client that keeps track of the rows that it has tried.
struct Speaker {
    dialect: Dialect,
    server: Wire,
    tried: HashSet<String>,
}

impl Speaker {
    fn new(project: &Project, dialect: &str) -> Self {
        let command = project.command(&["serve", "--dialect", dialect, "--all-tools"]);
        let server = Wire::start_with(command, REVISION, json!({ "elicitation": { "form": {} } }));
        Self { dialect: Dialect::named(dialect).unwrap(), server, tried: HashSet::new() }
    }

    /// The text of a call that must put a form to the user, who fills it in so.
    #[track_caller]
    fn answering(&mut self, tool: &str, arguments: Value, content: Value) -> String {
        self.tried.insert(tool.to_owned());
        self.server.send("tools/call", json!({ "name": tool, "arguments": arguments }));
        let form =
            std::iter::repeat_with(|| self.server.message()).find(|message| message.get("id").is_some()).unwrap();
        assert_eq!(form["method"], "elicitation/create", "{form}");
        let result = json!({ "action": "accept", "content": content });
        self.server.send_line(json!({ "jsonrpc": "2.0", "id": form["id"], "result": result }).to_string());
        self.server.response()["result"]["content"][0]["text"].as_str().unwrap().to_owned()
    }

    #[track_caller]
    fn has(&mut self, tool: &str, arguments: Value, words: &str) -> String {
        let text = self.ok(tool, arguments);
        assert!(text.contains(words), "{tool}: wanted {words:?} in {text}");
        text
    }

    fn fetches_and_renders(&mut self, site: &Server) {
        assert!(!self.has("web_fetch", json!({ "url": site.url("/") }), "# Prices").contains("42"));
        self.has("web_fetch", json!({ "url": site.url("/"), "render": true, "max_length": 5000 }), "42");
    }

    #[track_caller]
    fn ok(&mut self, tool: &str, arguments: Value) -> String {
        self.tried.insert(tool.to_owned());
        self.server.ok(tool, arguments)
    }

    /// Every other row must be waiting for its tool. So a new tool's rows fail here until they have a test.
    #[track_caller]
    fn finish(mut self) {
        let listed = names(&mut self.server);
        for row in self.dialect.aliases {
            let name = row.wire_name();
            assert_eq!(listed.contains(&name), self.tried.contains(&name), "{name} must be both listed and tried");
            if !self.tried.contains(&name) {
                let message = unknown(&mut self.server, &name);
                assert!(message.contains(&format!("`{}` stands for {}", row.name, row.tool)), "{message}");
            }
        }
    }
}

const PAGE: &str = "<!doctype html><h1>Prices</h1><p id=sum></p><script>sum.innerText = 6 * 7</script>";

/// A server of [`PAGE`], which the user has allowed.
fn site(project: &Project, more_config: &str) -> Server {
    let server = Server::start(|_, out| reply(out, "200 OK", "Content-Type: text/html\r\n", PAGE));
    project.config(format!("[network]\nallow = ['{}']\n{more_config}", server.host()));
    server
}

#[test]
fn cerveau() {
    let project = Project::new(&[("list.txt", &lines(5)), ("web/index.html", PAGE)]);
    let site = site(&project, "");
    let mut agent = Speaker::new(&project, "cerveau");
    let part = agent.ok("read", json!({ "path": "list.txt", "from_line": 2, "to_line": "3" }));
    assert_eq!(part, "2\tline 2\n3\tline 3\n[Lines 2-3 of 5. Go on with from_line=4.]");

    agent.ok("write", json!({ "path": "src/a.py", "content": "a = 1\nb = 2\nc = 3\n" }));
    agent.ok("edit", json!({ "path": "src/a.py", "old_string": "a = 1", "new_string": "a = 10" }));
    let edit = json!({ "path": "src/a.py", "old_string": "b = 2", "new_string": "b = 20" });
    agent.ok("apply_patch", json!({ "edits": [edit] }));
    agent.ok("apply_patch", json!({ "patch": "--- a/src/a.py\n+++ b/src/a.py\n@@ -3 +3 @@\n-c = 3\n+c = 30\n" }));
    assert_eq!(project.text("src/a.py"), "a = 10\nb = 20\nc = 30\n");

    assert_eq!(agent.ok("grep", json!({ "pattern": "b = \\d+" })), "src/a.py:2:b = 20");
    assert_eq!(agent.ok("glob", json!({ "pattern": "*.py" })), "src/a.py");
    assert_eq!(agent.ok("bash", json!({ "command": "wc -l < list.txt | tee count" })), "5");
    assert_eq!(project.text("count"), "5\n");

    project.write("lib/pay.py", "def pay():\n    pay()\n");
    assert_eq!(agent.ok("file_map", json!({ "path": "lib" })), "lib/\n  pay.py: pay");
    assert_eq!(agent.ok("outline_file", json!({ "path": "lib/pay.py" })), "1-2 def pay()");
    assert_eq!(agent.ok("find_symbol", json!({ "name": "pay" })), "lib/pay.py:1-2 function pay: def pay()");
    assert_eq!(agent.ok("find_references", json!({ "name": "pay" })), "lib/pay.py:2 in pay: pay()");

    agent.has("serve", json!({ "action": "start", "path": "web" }), "http://");
    agent.has("check_page", json!({ "path": "web/index.html", "expect": "#sum" }), "rendered: \"42\"");
    agent.fetches_and_renders(&site);
    agent.has("commit_plan", json!({ "title": "Pay", "steps": ["Charge", "Ship"] }), "\"Pay\": 2 steps");
    assert_eq!(agent.answering("ask_user", json!({ "question": "Which?" }), json!({ "text": "blue" })), "blue");
    agent.ok("remember", json!({ "content": "Releases go out on Fridays" }));
    agent.has("memory_recall", json!({ "query": "release" }), "on Fridays");
    agent.finish();
}

#[test]
fn raven() {
    let project = Project::new(&[("list.txt", &lines(5))]);
    let mut agent = Speaker::new(&project, "raven");
    assert_eq!(agent.ok("read_file", json!({ "file_path": "list.txt", "offset": 5 })), "5\tline 5");
    agent.ok("write_file", json!({ "file_path": "src/a.py", "content": "a = 1\n" }));
    agent.ok("edit_file", json!({ "file_path": "src/a.py", "old_string": "1", "new_string": "2" }));
    assert_eq!(project.text("src/a.py"), "a = 2\n");

    assert!(agent.ok("list_dir", json!({ "path": "src" })).ends_with("a.py"));
    assert_eq!(agent.ok("grep", json!({ "pattern": "a = ", "path": "src" })), "src/a.py:1:a = 2");
    assert_eq!(agent.ok("glob", json!({ "pattern": "*.txt" })), "list.txt");

    assert_eq!(agent.ok("exec", json!({ "command": "ls", "working_dir": "src", "timeout": 120 })), "a.py");
    // It cannot end before the call has returned, and a job has no timeout.
    let command = "until [ -e go ]; do sleep 0.02; done; touch gone";
    let started =
        agent.ok("exec", json!({ "command": command, "working_dir": "src", "timeout": 0, "run_in_background": true }));
    assert!(agent.ok("exec_list", json!({})).contains(&format!("{} is running", job_id(&started))));
    project.write("src/go", "");
    wait_until("the job has done its work", || project.exists("src/gone"));

    agent.has("todo", json!({ "todos": [{ "content": "Ship", "status": "in_progress" }] }), "0 of 1 done");
    agent.has("todo", json!({}), "[in_progress] Ship");
    agent.has("ops_connection_add", json!({ "id": "lab", "destination": "lab", "plain": true }), "This would log in");
    agent.finish();
}

#[test]
fn sourcecraft() {
    let project = Project::new(&[("list.txt", &lines(5)), ("notes.md", "x = 1\n")]);
    let endpoint = model::endpoint(vec![model::says("It has five lines.")]);
    let site = site(&project, &model::table(&endpoint));
    let mut agent = Speaker::new(&project, "sourcecraft");
    let part = agent.ok("read_file", json!({ "path": "list.txt", "start_line": "4", "end_line": 9 }));
    assert_eq!(part, "4\tline 4\n5\tline 5");

    let write = |count| json!({ "path": "src/a.py", "content": "x = 1\ny = 0\nx = 1\n", "line_count": count });
    fails(&mut agent.server, "write_to_file", write(40), "may have been cut off");
    assert!(!project.exists("src"));
    agent.ok("write_to_file", write(3));
    let diff = "<<<<<<< SEARCH\n:start_line:3\n-------\nx = 1\n=======\nx = 2\n>>>>>>> REPLACE\n";
    agent.ok("apply_diff", json!({ "path": "src/a.py", "diff": diff }));
    assert_eq!(project.text("src/a.py"), "x = 1\ny = 0\nx = 2\n");

    let found = agent.ok("search_files", json!({ "path": ".", "regex": "^x = 1", "file_pattern": "*.py" }));
    assert_eq!(found, "src/a.py:1:x = 1");
    assert!(agent.ok("list_files", json!({ "path": ".", "recursive": "true" })).contains("src/a.py"));
    assert_eq!(agent.ok("execute_command", json!({ "command": "tail -n 1 a.py", "cwd": "src" })), "x = 2");
    assert!(agent.ok("list_code_definition_names", json!({ "path": "src" })).starts_with("src/a.py\n  1 x = 1"));

    agent.fetches_and_renders(&site);
    agent.has("browser_action", json!({ "action": "launch", "url": site.url("/") }), "42");
    let asked = json!({ "question": "Which?", "options": ["red", "blue"] });
    assert_eq!(agent.answering("ask_followup_question", asked, json!({ "choice": "red" })), "red");
    agent.has("new_task", json!({ "mode": "plan", "message": "Count list.txt" }), "It has five lines.");
    assert!(model::requests(&endpoint)[0].to_string().contains("Count list.txt"));
    agent.has("attempt_completion", json!({ "result": "Counted" }), "Complete.");
    agent.ok("switch_mode", json!({ "mode_slug": "plan", "reason": "To think" }));
    fails(&mut agent.server, "write_to_file", write(3), "not available in plan mode");
    agent.answering("switch_mode", json!({ "mode_slug": "execute" }), json!({ "answer": "once" }));
    agent.ok("write_to_file", write(3));
    agent.finish();
}

#[test]
fn avl() {
    let project = Project::new(&[("a.txt", "alpha\n")]);
    let found = json!({ "results": [{ "title": "Vectors", "url": "https://docs.test/vec", "content": "They grow" }] });
    let searxng =
        Server::start(move |_, out| reply(out, "200 OK", "Content-Type: application/json\r\n", found.to_string()));
    project.config(format!("[packs.web.settings]\nsearch = 'searxng'\nsearxng_url = '{}'", searxng.url("")));
    let mut agent = Speaker::new(&project, "avl");
    agent.ok("fs_exec", json!({ "command": "cp a.txt b.txt" }));
    assert_eq!(agent.ok("fs_read", json!({ "path": "b.txt" })), "1\talpha");
    assert_eq!(agent.ok("fs.exec", json!({ "command": "cat b.txt" })), "alpha");

    let started = agent.ok("fs_exec_start", json!({ "command": "echo up; sleep 900", "ready": "up", "wait": 120 }));
    let id = job_id(&started);
    assert!(agent.ok("fs_exec_tail", json!({ "id": id, "offset": 0 })).starts_with("up\n"));
    assert!(agent.ok("fs_exec_list", json!({})).contains(&format!("{id} is running")));
    agent.ok("fs_exec_kill", json!({ "id": id }));
    assert!(agent.ok("fs.exec.list", json!({})).contains(&format!("{id} was killed")));

    agent.has("web_bing", json!({ "query": "vec" }), "https://docs.test/vec");
    project.write("report.txt", "It calls 203.0.113[.]9 at night.");
    agent.has("sec_ioc_extract", json!({ "path": "report.txt" }), "203.0.113.9");
    let todo = json!({ "content": "Ship", "status": "completed", "activeForm": "Shipping" });
    agent.has("TodoWrite", json!({ "todos": [todo] }), "1 of 1 done");
    agent.ok("EnterPlanMode", json!({}));
    fails(&mut agent.server, "fs_exec", json!({ "command": "touch c.txt" }), "not available in plan mode");
    agent.answering("ExitPlanMode", json!({ "plan": "Touch c.txt" }), json!({ "answer": "once" }));
    agent.ok("fs_exec", json!({ "command": "touch c.txt" }));
    assert!(project.exists("c.txt"));
    agent.finish();
}

#[test]
fn a_repeated_read_goes_on_in_cerveau_alone() {
    let project = Project::new(&[("long.txt", &lines(6500)), ("short.txt", "alpha\n")]);
    let first_line = |server: &mut Wire, tool: &str, arguments: Value| {
        let text = server.ok(tool, arguments);
        text.split('\t').next().unwrap().parse::<u32>().unwrap()
    };
    let (mut server, long) = (serve(&project, "cerveau", &[]), || json!({ "path": "long.txt" }));

    // Every line comes once, with no scolding for the same call, and then it starts again.
    let mut seen = String::new();
    while !seen.ends_with("line 6500\n") {
        let page = server.ok("read", long());
        assert!(!page.contains("the same call") && seen.len() < lines(6500).len(), "{page:.100}");
        seen.extend(page.lines().filter_map(|line| Some(format!("{}\n", line.split_once('\t')?.1))));
    }
    assert_eq!(seen, lines(6500));
    assert_eq!(first_line(&mut server, "read", long()), 1);

    // Other reads leave the place alone. A range or a change ends it.
    server.ok("read", json!({ "path": "short.txt" }));
    assert_eq!(first_line(&mut server, "fs_read", long()), 1);
    assert!(first_line(&mut server, "read", long()) > 1);
    assert_eq!(first_line(&mut server, "read", json!({ "path": "long.txt", "from_line": 7 })), 7);
    assert_eq!(first_line(&mut server, "read", long()), 1);
    server.ok("edit", json!({ "path": "long.txt", "old_string": "line 6500", "new_string": "end" }));
    assert_eq!(first_line(&mut server, "read", long()), 1);

    let elsewhere = json!({ "name": "read", "arguments": long(), "_meta": { "toolcrib/session": "other" } });
    let page = server.request("tools/call", elsewhere)["result"]["content"][0]["text"].take();
    assert!(page.as_str().unwrap().starts_with("1\tline 1\n"));

    let mut server = serve(&project, "sourcecraft", &[]);
    assert_eq!([(); 2].map(|()| first_line(&mut server, "read_file", long())), [1, 1]);
}
