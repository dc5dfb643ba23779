//! The tools that ask a language server.

mod configuring;
mod diagnosing;
mod faults;
mod guards;
mod installing;
mod protocol;
mod real;

use crate::support::{Project, Value, json};

const WORDS: &str = "calm crash hang write\n";

/// The arguments for a name on a line.
fn at(path: &str, line: usize, symbol: &str) -> Value {
    json!({ "path": path, "line": line, "symbol": symbol })
}

fn renaming(mut at: Value, new_name: &str) -> Value {
    at["new_name"] = new_name.into();
    at
}

fn range(from: usize, to: usize) -> Value {
    json!({ "start": { "line": 0, "character": from }, "end": { "line": 0, "character": to } })
}

fn location(uri: &str) -> Value {
    json!({ "uri": uri, "range": range(0, 4) })
}

/// Has `unruly.py` answer a request so.
fn reply(project: &Project, request: &str, result: Value) {
    project.write("replies.json", json!({ format!("textDocument/{request}"): result }).to_string());
}

/// A project whose `.un` files are `unruly.py`'s, with more lines of YAML for it.
fn unruly(more: &str) -> Project {
    let files = [("unruly.py", include_str!("servers/unruly.py")), ("replies.json", "{}"), ("a.un", WORDS)];
    let project = Project::new(&files);
    project.write("../toolcrib/lsp.yaml", unruly_yaml("plain") + more);
    project
}

fn unruly_yaml(argument: &str) -> String {
    format!("unruly:\n  cmd: /usr/bin/python3\n  args: [unruly.py, {argument}]\n  extensions: [.un]\n")
}
