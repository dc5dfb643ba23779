//! HTTP and MCP by hand, to send what no real client would and to see exactly what comes back.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use super::STATELESS;
use crate::support::{Value, json};

pub struct Request {
    port: u16,
    line: String,
    headers: Vec<(String, String)>,
    body: String,
}

/// An answer, read no further than the test has asked.
pub struct Reply {
    pub stream: BufReader<TcpStream>,
    head: Vec<String>,
    /// What has arrived of the body, and has not been taken.
    unread: Vec<u8>,
    has_ended: bool,
}

/// A token's holder.
#[derive(Clone)]
pub struct Client {
    pub secret: String,
    /// Its `Mcp-Session-Id`.
    pub id: Option<String>,
    port: u16,
    revision: &'static str,
    capabilities: Value,
    part: Option<String>,
}

impl Request {
    pub fn new(port: u16, method: &str, path: &str) -> Self {
        let request =
            Self { port, line: format!("{method} {path} HTTP/1.1"), headers: Vec::new(), body: String::new() };
        request.header("Host", &format!("127.0.0.1:{port}")).header("Accept", "application/json, text/event-stream")
    }

    /// In place of any of that name.
    pub fn header(self, name: &str, value: &str) -> Self {
        self.without(name).and_header(name, value)
    }

    pub fn and_header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.to_owned(), value.to_owned()));
        self
    }

    pub fn without(mut self, name: &str) -> Self {
        self.headers.retain(|(other, _)| other != name);
        self
    }

    pub fn bearer(self, secret: &str) -> Self {
        self.header("Authorization", &format!("Bearer {secret}"))
    }

    pub fn body(self, body: String) -> Self {
        let length = body.len().to_string();
        Self { body, ..self }.header("Content-Type", "application/json").header("Content-Length", &length)
    }

    /// With no length given ahead.
    pub fn chunked(self) -> Self {
        let body = format!("{:x}\r\n{}\r\n0\r\n\r\n", self.body.len(), self.body);
        Self { body, ..self }.without("Content-Length").header("Transfer-Encoding", "chunked")
    }

    /// Runs `meanwhile` once the server has accepted the headers, and then sends the body.
    pub fn send_after(mut self, meanwhile: impl FnOnce()) -> Reply {
        let body = std::mem::take(&mut self.body);
        let mut reply = self.header("Expect", "100-continue").send();
        assert_eq!(reply.status(), 100);
        reply.head.clear();
        meanwhile();
        reply.stream.get_mut().write_all(body.as_bytes()).unwrap();
        reply
    }

    /// On a connection of its own, which stays open until the reply is dropped.
    pub fn send(self) -> Reply {
        let headers: String = self.headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        Reply::to(self.port, &format!("{}\r\n{headers}\r\n{}", self.line, self.body))
    }
}

impl Reply {
    /// Connects, and sends these bytes.
    pub fn to(port: u16, sent: &str) -> Self {
        let mut stream = TcpStream::connect(("127.0.0.1", port)).unwrap();
        // The deadline only turns a hang into a failure.
        stream.set_read_timeout(Some(Duration::from_secs(120))).unwrap();
        stream.write_all(sent.as_bytes()).unwrap();
        Self { stream: BufReader::new(stream), head: Vec::new(), unread: Vec::new(), has_ended: false }
    }

    pub fn status(&mut self) -> u16 {
        while self.head.last().is_none_or(|line| !line.is_empty()) {
            let line = self.line();
            self.head.push(line);
        }
        self.head[0].split(' ').nth(1).expect("the server answers").parse().unwrap()
    }

    pub fn header(&mut self, name: &str) -> Option<String> {
        self.status();
        self.head.iter().find_map(|line| Some(line.strip_prefix(name)?.strip_prefix(": ")?.to_owned()))
    }

    /// The whole body of an answer that must have this status and these words.
    #[track_caller]
    pub fn expect(&mut self, status: u16, words: &str) -> String {
        while self.read_more() {}
        let body = String::from_utf8(std::mem::take(&mut self.unread)).unwrap();
        assert!(
            self.status() == status && body.contains(words),
            "wanted {status} and {words:?}: {:?} {body}",
            self.head
        );
        body
    }

    /// The next JSON-RPC message, unless the answer has ended.
    #[track_caller]
    pub fn message(&mut self) -> Option<Value> {
        if self.header("content-type").is_none_or(|kind| kind != "text/event-stream") {
            let status = self.status();
            let body = Some(self.expect(status, "")).filter(|body| !body.is_empty())?;
            return Some(body.parse().unwrap_or_else(|_| panic!("{status}: {body}")));
        }
        loop {
            while let Some(end) = self.unread.iter().position(|&byte| byte == b'\n') {
                let line: Vec<_> = self.unread.drain(..=end).collect();
                if let Some(data) = line.strip_prefix(b"data:").filter(|data| !data.trim_ascii().is_empty()) {
                    return Some(serde_json::from_slice(data).unwrap());
                }
            }
            if !self.read_more() {
                return None;
            }
        }
    }

    /// The next message that is neither a notification nor a request.
    #[track_caller]
    pub fn response(&mut self) -> Value {
        std::iter::from_fn(|| self.message()).find(|message| message.get("method").is_none()).expect("a response")
    }

    /// A call's text, or its failure's.
    #[track_caller]
    pub fn outcome(&mut self) -> Result<String, String> {
        let response = self.response();
        let text = response["result"]["content"][0]["text"].as_str().unwrap_or_else(|| panic!("{response}")).to_owned();
        if response["result"]["isError"] == true { Err(text) } else { Ok(text) }
    }

    /// Waits until the server closes the connection.
    pub fn wait_for_the_close(mut self) {
        if let Err(error) = self.stream.read_to_end(&mut Vec::new()) {
            assert_eq!(error.kind(), std::io::ErrorKind::ConnectionReset);
        }
    }

    fn read_more(&mut self) -> bool {
        if self.has_ended {
            return false;
        }
        let is_chunked = self.header("transfer-encoding").is_some();
        let length = match is_chunked {
            true => u64::from_str_radix(&self.line(), 16).unwrap_or(0),
            false => self.header("content-length").map_or(0, |length| length.parse().unwrap()),
        };
        (&mut self.stream).take(length).read_to_end(&mut self.unread).unwrap();
        if is_chunked {
            self.line();
        }
        self.has_ended = !is_chunked || length == 0;
        true
    }

    fn line(&mut self) -> String {
        let mut line = String::new();
        self.stream.read_line(&mut line).unwrap();
        line.trim_end().to_owned()
    }
}

impl Client {
    /// It speaks 2026-07-28, and cannot ask its user.
    pub fn new(port: u16, secret: &str) -> Self {
        Self { secret: secret.to_owned(), id: None, port, revision: STATELESS, capabilities: json!({}), part: None }
    }

    pub fn able_to_ask(&self) -> Self {
        Self { capabilities: json!({ "elicitation": { "form": {} } }), ..self.clone() }
    }

    /// In the session of this name.
    pub fn named(&self, part: &str) -> Self {
        Self { part: Some(part.to_owned()), ..self.clone() }
    }

    /// The same under another's token.
    pub fn with_token_of(&self, other: &Self) -> Self {
        Self { secret: other.secret.clone(), ..self.clone() }
    }

    /// A new conversation in this revision, after any handshake that it has.
    #[track_caller]
    pub fn speaking(&self, revision: &'static str) -> Self {
        let mut client = Self { revision, id: None, ..self.clone() };
        if revision < STATELESS {
            let mut reply = self.initialize(revision).send();
            assert_eq!(reply.response()["result"]["protocolVersion"], revision);
            client.id = reply.header("mcp-session-id");
            client.post(json!({ "method": "notifications/initialized" })).send().expect(202, "");
        }
        client
    }

    pub fn initialize(&self, revision: &'static str) -> Request {
        let info = json!({ "name": "test", "version": "1" });
        let hello = json!({ "protocolVersion": revision, "capabilities": self.capabilities, "clientInfo": info });
        Self { revision, id: None, ..self.clone() }.request("initialize", hello)
    }

    pub fn http(&self, method: &str) -> Request {
        let request = Request::new(self.port, method, "/mcp").bearer(&self.secret);
        self.id
            .iter()
            .fold(request, |request, id| request.header("Mcp-Session-Id", id))
            .header("MCP-Protocol-Version", self.revision)
    }

    pub fn post(&self, mut message: Value) -> Request {
        message["jsonrpc"] = json!("2.0");
        self.http("POST").body(message.to_string())
    }

    pub fn request(&self, method: &str, mut params: Value) -> Request {
        static REQUESTS: AtomicU64 = AtomicU64::new(1);
        if self.revision == STATELESS {
            params["_meta"]["io.modelcontextprotocol/protocolVersion"] = json!(self.revision);
            params["_meta"]["io.modelcontextprotocol/clientCapabilities"] = self.capabilities.clone();
        }
        self.part.iter().for_each(|part| params["_meta"]["toolcrib/session"] = json!(part));
        let request = self.post(json!({ "id": REQUESTS.fetch_add(1, Relaxed), "method": method, "params": params }));
        params["name"]
            .as_str()
            .iter()
            .fold(request, |request, name| request.header("Mcp-Name", name))
            .header("Mcp-Method", method)
    }

    pub fn list(&self) -> Request {
        self.request("tools/list", json!({}))
    }

    /// Opens the stream on which changes to the list are announced.
    pub fn listen(&self) -> Reply {
        let mut stream = match self.id {
            Some(_) => self.http("GET"),
            None => self.request("subscriptions/listen", json!({ "notifications": { "toolsListChanged": true } })),
        }
        .send();
        assert_eq!(stream.status(), 200);
        if self.id.is_none() {
            assert_eq!(stream.message().unwrap()["method"], "notifications/subscriptions/acknowledged");
        }
        stream
    }

    pub fn calling(&self, tool: &str, arguments: Value) -> Request {
        self.request("tools/call", json!({ "name": tool, "arguments": arguments }))
    }

    pub fn start(&self, tool: &str, arguments: Value) -> Reply {
        self.calling(tool, arguments).send()
    }

    /// The text of a call that must succeed.
    #[track_caller]
    pub fn ok(&self, tool: &str, arguments: Value) -> String {
        self.start(tool, arguments).outcome().unwrap()
    }

    /// The text of a call that must fail with these words.
    #[track_caller]
    pub fn fails(&self, tool: &str, arguments: Value, words: &str) -> String {
        let text = self.start(tool, arguments).outcome().unwrap_err();
        assert!(text.contains(words), "wanted {words:?}: {text}");
        text
    }
}
