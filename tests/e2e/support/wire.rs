//! A client that speaks raw JSON-RPC to `toolcrib serve`, to see exactly what is on the wire.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use serde_json::{Value, json};

use super::Project;

pub struct Wire {
    /// The answer to `initialize` or `server/discover`.
    pub hello: Value,
    /// Each notification so far.
    pub notifications: Vec<Value>,
    pub child: Child,
    input: Option<ChildStdin>,
    lines: Receiver<String>,
    revision: String,
    capabilities: Value,
    requests: u64,
}

impl Project {
    /// Starts `toolcrib serve ARGS`, and opens the conversation in this revision of the protocol.
    pub fn serve(&self, revision: &str, args: &[&str]) -> Wire {
        Wire::start(self.command(&[&["serve"], args].concat()), revision)
    }
}

impl Wire {
    pub fn start(command: Command, revision: &str) -> Self {
        Self::start_with(command, revision, json!({}))
    }

    /// As a client that declares these capabilities.
    pub fn start_with(mut command: Command, revision: &str, capabilities: Value) -> Self {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let (sender, lines) = channel();
        let output = BufReader::new(child.stdout.take().unwrap());
        std::thread::spawn(move || output.lines().map_while(Result::ok).try_for_each(|line| sender.send(line)));
        let (input, revision) = (child.stdin.take(), revision.to_owned());
        let mut wire = Wire {
            hello: Value::Null,
            notifications: Vec::new(),
            child,
            input,
            lines,
            revision,
            capabilities,
            requests: 0,
        };
        if wire.is_stateless() {
            wire.hello = wire.request("server/discover", json!({}))["result"].take();
        } else {
            let client = json!({ "protocolVersion": wire.revision, "capabilities": wire.capabilities, "clientInfo": { "name": "test", "version": "1" } });
            wire.hello = wire.request("initialize", client)["result"].take();
            wire.notify("notifications/initialized", json!({}));
        }
        wire
    }

    fn is_stateless(&self) -> bool {
        self.revision.as_str() >= "2026-07-28"
    }

    pub fn send_line(&mut self, line: impl AsRef<[u8]>) {
        self.input.as_ref().unwrap().write_all(&[line.as_ref(), b"\n"].concat()).unwrap();
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send_line(json!({ "jsonrpc": "2.0", "method": method, "params": params }).to_string());
    }

    /// Sends a request without waiting, and returns its id.
    pub fn send(&mut self, method: &str, mut params: Value) -> u64 {
        if self.is_stateless() {
            params["_meta"]["io.modelcontextprotocol/protocolVersion"] = json!(self.revision);
            params["_meta"]["io.modelcontextprotocol/clientCapabilities"] = self.capabilities.clone();
            params["_meta"]["io.modelcontextprotocol/clientInfo"] = json!({ "name": "test", "version": "1" });
        }
        self.requests += 1;
        self.send_line(
            json!({ "jsonrpc": "2.0", "id": self.requests, "method": method, "params": params }).to_string(),
        );
        self.requests
    }

    /// The next line, which must be the answers to a batch.
    #[track_caller]
    pub fn answers(&mut self) -> Vec<Value> {
        let line = self.lines.recv_timeout(Duration::from_secs(120)).expect("the server says something");
        serde_json::from_str(&line).unwrap_or_else(|_| panic!("not a batch: {line}"))
    }

    /// The next line, which must be JSON-RPC.
    #[track_caller]
    pub fn message(&mut self) -> Value {
        let line = self.lines.recv_timeout(Duration::from_secs(120)).expect("the server says something");
        let message: Value = line.parse().unwrap_or_else(|_| panic!("not JSON on stdout: {line}"));
        assert_eq!(message["jsonrpc"], "2.0", "{line}");
        message
    }

    /// The next message that is not a notification.
    #[track_caller]
    pub fn response(&mut self) -> Value {
        loop {
            match self.message() {
                message if message.get("method").is_some() => self.notifications.push(message),
                message => return message,
            }
        }
    }

    #[track_caller]
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.send(method, params);
        let response = self.response();
        assert_eq!(response["id"], id, "{response}");
        response
    }

    pub fn tools(&mut self) -> Vec<Value> {
        self.request("tools/list", json!({}))["result"]["tools"].as_array().unwrap().clone()
    }

    /// A call's `result`.
    #[track_caller]
    pub fn call(&mut self, tool: &str, arguments: Value) -> Value {
        let mut response = self.request("tools/call", json!({ "name": tool, "arguments": arguments }));
        assert!(response.get("error").is_none(), "{response}");
        response["result"].take()
    }

    /// The text of a call that must succeed.
    #[track_caller]
    pub fn ok(&mut self, tool: &str, arguments: Value) -> String {
        let result = self.call(tool, arguments);
        assert_ne!(result["isError"], true, "{result}");
        result["content"][0]["text"].as_str().unwrap().to_owned()
    }

    pub fn close_input(&mut self) {
        self.input = None;
    }

    /// Closes the server's stdin, and returns whether it then exited with success.
    pub fn close(mut self) -> bool {
        self.close_input();
        self.child.wait().unwrap().success()
    }
}

impl Drop for Wire {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
