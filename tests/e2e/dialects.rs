//! Other harnesses' names, through the real binary.

mod listing;
mod policy;
mod rows;
mod tagged;
mod wording;

use crate::support::{Project, Value, Wire, json};

const REVISION: &str = "2025-11-25";

fn serve(project: &Project, dialect: &str, flags: &[&str]) -> Wire {
    project.serve(REVISION, &[&["--dialect", dialect], flags].concat())
}

fn names(server: &mut Wire) -> Vec<String> {
    server.tools().iter().map(|tool| tool["name"].as_str().unwrap().to_owned()).collect()
}

/// The text of a call that must fail with these words.
#[track_caller]
fn fails(server: &mut Wire, tool: &str, arguments: Value, words: &str) -> String {
    let result = server.call(tool, arguments);
    let text = result["content"][0]["text"].as_str().unwrap();
    assert!(result["isError"] == true && text.contains(words), "{tool}: wanted {words:?}: {result}");
    text.to_owned()
}

/// The protocol error for a name that is no tool's.
#[track_caller]
fn unknown(server: &mut Wire, tool: &str) -> String {
    let response = server.request("tools/call", json!({ "name": tool, "arguments": {} }));
    response["error"]["message"].as_str().unwrap_or_else(|| panic!("{response}")).to_owned()
}

/// `line 1` to `line N`.
fn lines(count: usize) -> String {
    (1..=count).map(|line| format!("line {line}\n")).collect()
}

#[track_caller]
fn job_id(text: &str) -> &str {
    let (_, rest) = text.split_once(" id=").unwrap_or_else(|| panic!("no job in {text}"));
    rest.split([' ', ']']).next().unwrap()
}
