//! Other MCP servers behind the host: real ones, and one that misbehaves.

mod command_lines;
mod credentials;
mod faults;
mod grants;
mod importing;
mod managing;
mod pins;
mod protocol;
mod real;
mod remote;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use toolcrib::{Answer, Call, HostBuilder, SessionBuilder};
use toolcrib_mcp::Gateway;

use crate::support::{Agent, Person, Project, Ran, Value, json};

fn servers_folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/servers").canonicalize().unwrap()
}

fn in_servers(path: &str) -> String {
    servers_folder().join(path).to_str().unwrap().to_owned()
}

impl Project {
    /// Runs `toolcrib --yes mcp WORDS`, and then the words that have spaces in them.
    fn mcp(&self, words: &str, more: &[&str]) -> Ran {
        self.cli(
            &["--yes", "mcp"]
                .into_iter()
                .chain(words.split_whitespace())
                .chain(more.iter().copied())
                .collect::<Vec<_>>(),
        )
    }

    /// Adds tests/servers/unruly.py, which can read the workspace.
    fn add_unruly(&self, name: &str, flags: &str) -> String {
        self.mcp(&format!("add {name} --allow read=. {flags} -- /usr/bin/python3"), &[&in_servers("unruly.py")]).ok()
    }

    fn tell_unruly(&self, settings: &Value) {
        self.write("unruly.json", settings.to_string());
    }

    fn gated(&self) -> Agent {
        self.gated_with(|session| session)
    }

    fn gated_with(&self, set_up: impl FnOnce(SessionBuilder) -> SessionBuilder) -> Agent {
        self.agent_on(|host: HostBuilder| host.servers(Arc::new(Gateway::new(&self.folders))), set_up)
    }
}

/// Makes a change as a model would, with the person's answer. Returns all that they were shown, and the outcome.
fn confirmed(agent: &Agent, tool: &str, mut arguments: Value, answer: Answer) -> (String, Result<String, String>) {
    let person = Person::new();
    arguments["confirm"] = json!(true);
    let started = agent.start(Call::new(tool, arguments).approver(person.clone()));
    let asked = person.asked();
    let shown = format!("{}\n{}", asked.request.detail, asked.request.question);
    asked.answer(answer);
    (shown, started.wait().map(|output| output.text).map_err(|error| error.message))
}
