//! The exec pack, with real confined processes.

mod jobs;
mod mcp;
mod run;
mod venv;

use toolcrib::{CallError, Output};

use crate::support::{Agent, Value, json};

#[track_caller]
fn run(agent: &Agent, command: &str) -> String {
    agent.ok("exec.run", json!({ "command": command }))
}

/// The data of a result or of a failure.
#[track_caller]
fn data(outcome: &Result<Output, CallError>) -> Value {
    let data = outcome.as_ref().map_or_else(|error| &error.data, |output| &output.data);
    data.as_deref().unwrap_or_else(|| panic!("no data: {outcome:#?}")).parse().unwrap()
}

/// Shell text that waits until the test makes this file.
fn until_there_is(file: &str) -> String {
    format!("until [ -e {file} ]; do sleep 0.02; done")
}

/// Whether any process on the machine has this argument.
pub(crate) fn is_alive(argument: &str) -> bool {
    let lines = std::fs::read_dir("/proc")
        .unwrap()
        .flatten()
        .filter_map(|entry| std::fs::read(entry.path().join("cmdline")).ok());
    lines.into_iter().any(|line| line.split(|&byte| byte == 0).any(|word| word == argument.as_bytes()))
}

/// A long time for `sleep`, which no other test's process has as an argument, nor this test's in its remote run.
pub(crate) fn unique_seconds(test: u32) -> String {
    format!("900.{}{test}{}", std::process::id(), module_path!().len())
}

/// The word after `key` in a note.
#[track_caller]
pub(crate) fn word_after<'a>(text: &'a str, key: &str) -> &'a str {
    let (_, rest) = text.split_once(key).unwrap_or_else(|| panic!("no {key:?} in {text}"));
    rest.split([' ', ']']).next().unwrap()
}
