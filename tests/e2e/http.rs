//! `serve --http`.

mod ceilings;
pub(crate) mod client;
mod conformance;
mod fairness;
mod gate;
mod isolation;
mod library;
mod lifetimes;
mod protocol;
mod tokens;

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::ops::Deref;
use std::process::{Child, Stdio};

use rustix::process::{Pid, Signal, kill_process};

use self::client::{Client, Request};
use crate::support::{Probe, Project, Value, json, steps, wait_until};

const STATELESS: &str = "2026-07-28";
const HANDSHAKE: &str = "2025-11-25";
/// What a token needs for nothing to be refused or asked about by tier.
const EVERYTHING: [&str; 4] = ["--tier", "dangerous", "--mode", "auto"];

/// The real binary on a port of the loopback. Every tenant has the probe pack.
struct Service {
    project: Project,
    child: Child,
    port: u16,
    metrics_token: String,
}

impl Service {
    fn start(config: &str) -> Self {
        Self::start_under("env", config)
    }

    /// Through a program that becomes the command that it is given.
    fn start_under(program: &str, config: &str) -> Self {
        let project = Project::new(&[]);
        let pack = Probe::new().save(project.config(config), "probe.wasm");
        let metrics_token = project.cli(&["token", "add", "watcher", "--metrics"]).ok().trim().to_owned();
        let mut serve = project.program(program);
        serve.arg(Project::binary()).args(["serve", "--http", "0"]);
        serve.args(["--pack", &pack, "--tier", "dangerous", "--allow", "all"]);
        let log = File::create(project.path("../log")).unwrap();
        let (mut child, mut url) = (serve.stdout(Stdio::piped()).stderr(log).spawn().unwrap(), String::new());
        BufReader::new(child.stdout.take().unwrap()).read_line(&mut url).unwrap();
        let port = url.strip_prefix("http://127.0.0.1:").and_then(|rest| rest.strip_suffix("/mcp\n")?.parse().ok());
        let port = port.unwrap_or_else(|| panic!("{url:?}: {}", project.text("../log")));
        Self { project, child, port, metrics_token }
    }

    /// Adds a token whose root is `../NAME`, unless the flags give another.
    fn token(&self, name: &str, flags: &[&str]) -> Client {
        let own = format!("../{name}");
        std::fs::create_dir_all(self.path(&own)).unwrap();
        let root: &[&str] = if flags.contains(&"--root") { &[] } else { &["--root", &own] };
        Client::new(self.port, self.cli(&[&["token", "add", name], root, flags].concat()).ok().trim())
    }

    /// A request with no token.
    fn get(&self, path: &str) -> Request {
        Request::new(self.port, "GET", path)
    }

    fn metrics(&self) -> String {
        self.get("/metrics").bearer(&self.metrics_token).send().expect(200, "")
    }

    /// The value of one series, such as `sessions{tenant="ada"}`.
    fn metric(&self, series: &str) -> u64 {
        let value = |line: &str| line.strip_prefix(&format!("toolcrib_{series} "))?.parse().ok();
        self.metrics().lines().find_map(value).unwrap_or(0)
    }

    fn wait_for_calls(&self, tenant: &str, count: u64) {
        wait_until("the calls run", || self.metric(&format!("calls_running{{tenant=\"{tenant}\"}}")) == count);
    }

    fn terminate(&self) {
        self.signal(Signal::TERM);
    }

    fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    fn exit_status(&mut self) -> Option<i32> {
        wait_until("the server exits", || self.child.try_wait().unwrap().is_some());
        self.child.wait().unwrap().code()
    }
}

impl Deref for Service {
    type Target = Project;

    fn deref(&self) -> &Project {
        &self.project
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// The probe's arguments for a call that lasts until its root has the file `go`.
fn until_go() -> Value {
    steps(json!({ "do": "await", "path": "go" }))
}

fn say(text: &str) -> Value {
    steps(json!({ "do": "say", "text": text }))
}
