//! Short forms for the tests of the `code` pack.

use super::{Agent, Project, Value, json};

impl Project {
    /// A session that may run commands, and edit what it has not read.
    pub fn coder(&self) -> Agent {
        self.agent_with(&[], |session| session.one_shot().mode("auto".parse().unwrap()))
    }
}

impl Agent {
    /// The data of a call that succeeds.
    #[track_caller]
    pub fn data(&self, tool: &str, arguments: Value) -> Value {
        self.call(tool, arguments).unwrap().data.unwrap().parse().unwrap()
    }

    /// Each location as `file:line:column`.
    #[track_caller]
    pub fn places(&self, tool: &str, arguments: Value) -> Vec<String> {
        let place =
            |found: &Value| format!("{}:{}:{}", found["file"].as_str().unwrap(), found["line"], found["column"]);
        self.data(tool, arguments)["locations"].as_array().unwrap().iter().map(place).collect()
    }

    /// Each error as `line:column rule`.
    #[track_caller]
    pub fn errors(&self, path: &str) -> Vec<String> {
        let data = self.data("code.diagnostics", json!({ "path": path }));
        let errors = data["findings"].as_array().unwrap().iter().filter(|found| found["severity"] == "error");
        errors
            .map(|found| format!("{}:{} {}", found["line"], found["column"], found["rule"].as_str().unwrap()))
            .collect()
    }

    /// Each file that was not fully checked, as `file: reason`.
    #[track_caller]
    pub fn unchecked(&self, path: &str) -> Vec<String> {
        let line = |one: &Value| format!("{}: {}", one["file"].as_str().unwrap(), one["reason"].as_str().unwrap());
        self.data("code.diagnostics", json!({ "path": path }))["unchecked"]
            .as_array()
            .unwrap()
            .iter()
            .map(line)
            .collect()
    }

    #[track_caller]
    pub fn says(&self, tool: &str, arguments: Value, words: &str) -> String {
        let text = self.ok(tool, arguments);
        assert!(text.contains(words), "wanted {words:?} of {tool}: {text}");
        text
    }

    #[track_caller]
    pub fn replace(&self, path: &str, old: &str, new: &str) {
        self.ok("fs.edit", json!({ "path": path, "old_string": old, "new_string": new }));
    }

    #[track_caller]
    pub fn shell(&self, command: &str) {
        self.ok("exec.run", json!({ "command": command }));
    }
}
