//! The real console on a port of the loopback, and a client of its API.

use std::fs::OpenOptions;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::http::client::{Reply, Request};
use crate::support::{Project, Value, json, wait_until};

pub struct Console {
    /// As it was printed, with the token.
    pub url: String,
    pub origin: String,
    pub token: String,
    pub port: u16,
    pub child: Child,
}

/// Polls as an open page does, until it is dropped.
pub struct Watching(Arc<AtomicBool>);

impl Console {
    pub fn start(project: &Project) -> Self {
        Self::start_with(project, &[])
    }

    /// With no terminal, and stdout on a pipe.
    pub fn start_with(project: &Project, flags: &[&str]) -> Self {
        let mut command = project.command(&[&["console"], flags].concat());
        let (mut child, mut url) =
            (command.stdin(Stdio::null()).stdout(Stdio::piped()).spawn().unwrap(), String::new());
        BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut url).unwrap();
        let url = url.trim_end().to_owned();
        let (origin, token) = url.split_once("/#token=").unwrap_or_else(|| panic!("{url:?}"));
        let port = origin.strip_prefix("http://127.0.0.1:").unwrap().parse().unwrap();
        Self { origin: origin.to_owned(), token: token.to_owned(), url, port, child }
    }

    /// As the page sends it.
    pub fn request(&self, method: &str, path: &str) -> Request {
        Request::new(self.port, method, path).bearer(&self.token).header("Origin", &self.origin)
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> Value {
        self.request("GET", path).send().expect(200, "").parse().unwrap()
    }

    #[track_caller]
    pub fn post(&self, path: &str, body: Value) -> Value {
        self.send(path, body).expect(200, "").parse().unwrap()
    }

    pub fn send(&self, path: &str, body: Value) -> Reply {
        self.request("POST", path).body(body.to_string()).send()
    }

    /// The question that has waited longest, once there is one.
    pub fn question(&self) -> Value {
        let mut state = self.get("/api/state");
        wait_until("a question waits", || {
            if state["waiting"][0].is_null() {
                state = self.get(&format!("/api/state?since={}", state["version"].as_str().unwrap()));
            }
            !state["waiting"][0].is_null()
        });
        state["waiting"][0].take()
    }

    /// The API's path for the session that was last active.
    pub fn latest_session(&self) -> String {
        format!("/api/sessions/{}", self.get("/api/state")["sessions"][0]["id"].as_str().unwrap())
    }

    pub fn watch(&self) -> Watching {
        let (is_over, port, token) = (Arc::new(AtomicBool::new(false)), self.port, self.token.clone());
        let watching = Watching(is_over.clone());
        self.get("/api/state");
        std::thread::spawn(move || {
            while !is_over.load(Relaxed) {
                Request::new(port, "GET", "/api/state").bearer(&token).send().status();
                std::thread::sleep(std::time::Duration::from_millis(500));
            }
        });
        watching
    }
}

impl Drop for Console {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

impl Drop for Watching {
    fn drop(&mut self) {
        self.0.store(true, Relaxed);
    }
}

/// Adds text to the log's file of this number.
pub fn append_to_log(project: &Project, file: u32, text: &str) {
    let folder = project.folders.data.join("audit");
    std::fs::create_dir_all(&folder).unwrap();
    let file = OpenOptions::new().create(true).append(true).open(folder.join(format!("{file:08}.jsonl")));
    file.unwrap().write_all(text.as_bytes()).unwrap();
}

/// The three lines of a made-up call. It comes `number` tenths of a second after noon, and takes `number`
/// microseconds. Every hundredth fails.
pub fn logged_call(project: &Project, session: &str, number: u64) -> String {
    let (tool, seconds) = (["fs.read", "fs.grep", "exec.run"][number as usize % 3], number / 10);
    let time = format!("2026-01-01T12:{:02}:{:02}.{}00000Z", seconds / 60, seconds % 60, number % 10);
    let (path, error) = (format!("src/file{number}.rs"), number.is_multiple_of(100).then_some("failed"));
    let events = [
        json!({ "event": "started", "workspace": project.root, "mode": "execute", "arguments": { "path": path } }),
        json!({ "event": "allowed", "rule": "mode", "message": "execute mode does not ask" }),
        json!({ "event": "ended", "error": error, "attempts": 1, "duration_us": number, "result": format!("result {number}") }),
    ];
    let line = |own: Value| {
        let mut line =
            json!({ "format": 1, "time": time, "session": session, "call": number, "caller": null, "tool": tool });
        line.as_object_mut().unwrap().extend(own.as_object().unwrap().clone());
        format!("{line}\n")
    };
    events.map(line).concat()
}

/// Logs a session of `count` such calls.
pub fn log_calls(project: &Project, session: &str, count: u64) {
    append_to_log(project, 1, &(1..=count).map(|number| logged_call(project, session, number)).collect::<String>());
}
