//! Messages to and from a child, each after a `Content-Length` header.

use std::collections::VecDeque;

use toolcrib_kit::text::one_line;
use toolcrib_sdk::process::Child;
use toolcrib_sdk::{ErrorKind, Value, serde_json};

const LARGEST_MESSAGE: usize = 64 << 20;
const LONGEST_HEADER: usize = 64 << 10;
/// A pipe takes so many bytes whole or not at all, so a write that times out can be repeated.
const ATOMIC: usize = 4096;
const KEPT_LOG: usize = 4096;

pub(super) struct Wire {
    child: Child,
    outgoing: VecDeque<u8>,
    incoming: Vec<u8>,
    /// The end of its stderr.
    log: Vec<u8>,
}

/// Why nothing more will come.
pub(super) struct Broken(pub(super) &'static str);

impl Wire {
    pub(super) fn new(child: Child) -> Self {
        Self { child, outgoing: VecDeque::new(), incoming: Vec::new(), log: Vec::new() }
    }

    /// Only queues it: a server that is itself writing does not read.
    pub(super) fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        let body = message.to_string();
        self.outgoing.extend(format!("Content-Length: {}\r\n\r\n{body}", body.len()).as_bytes());
    }

    /// Writes as much of what is queued as the child will take.
    pub(super) fn flush(&mut self, wait_ms: u64) -> Result<(), Broken> {
        while !self.outgoing.is_empty() {
            let (front, _) = self.outgoing.as_slices();
            let length = front.len().min(ATOMIC);
            match self.child.write(0, &front[..length], wait_ms.max(1)) {
                Ok(()) => drop(self.outgoing.drain(..length)),
                Err(error) if error.kind == ErrorKind::Timeout => break,
                Err(_) => return Err(Broken("ended")),
            }
        }
        Ok(())
    }

    /// Moves bytes both ways, and returns the messages that came whole.
    pub(super) fn exchange(&mut self, wait_ms: u64) -> Result<Vec<Value>, Broken> {
        self.flush(wait_ms)?;
        self.read_log();
        match self.child.read(1, 1 << 18, if self.outgoing.is_empty() { wait_ms } else { 0 }) {
            Ok(bytes) if !bytes.is_empty() => self.incoming.extend(bytes),
            Err(error) if error.kind == ErrorKind::Timeout => {}
            _ => return Err(Broken("ended")),
        }
        let (mut messages, mut taken) = (Vec::new(), 0);
        while let Some((message, length)) = first_message(&self.incoming[taken..])? {
            messages.push(message);
            taken += length;
        }
        self.incoming.drain(..taken);
        Ok(messages)
    }

    /// Sends the last of what is queued, and waits for it to exit.
    pub(super) fn close(&mut self, wait_ms: u64) {
        let _ = self.flush(wait_ms);
        self.child.close(0);
        self.child.wait(wait_ms);
    }

    /// Ends it, and returns the last that it logged.
    pub(super) fn end(&mut self) -> String {
        self.child.kill();
        self.child.wait(1000);
        self.read_log();
        let log = String::from_utf8_lossy(&self.log);
        let start = log.char_indices().rev().nth(800).map_or(0, |(at, _)| at);
        one_line(&format!("{} {}", &log[start..], self.child.notes().join(" ")), 1200)
    }

    fn read_log(&mut self) {
        self.log.extend(self.child.read(2, 1 << 16, 0).unwrap_or_default());
        self.log.drain(..self.log.len().saturating_sub(KEPT_LOG));
    }
}

/// Passes over whatever a server prints before a header.
pub(super) fn first_message(bytes: &[u8]) -> Result<Option<(Value, usize)>, Broken> {
    const NAME: &[u8] = b"content-length:";
    let garbled = || Broken("does not speak the protocol");
    let head = &bytes[..bytes.len().min(LONGEST_HEADER)];
    let name = head.windows(NAME.len()).position(|window| window.eq_ignore_ascii_case(NAME));
    let header = name
        .map(|at| at + NAME.len())
        .and_then(|value| Some(value..value + head[value..].windows(4).position(|window| window == b"\r\n\r\n")?));
    let Some(header) = header else { return if head.len() == LONGEST_HEADER { Err(garbled()) } else { Ok(None) } };
    let length = String::from_utf8_lossy(&head[header.clone()]).lines().next().and_then(|n| n.trim().parse().ok());
    let length: usize = length.ok_or_else(garbled)?;
    if length > LARGEST_MESSAGE {
        return Err(Broken("sent a message of over 64 MiB"));
    }
    let end = header.end + 4 + length;
    let Some(body) = bytes.get(header.end + 4..end) else { return Ok(None) };
    let body = String::from_utf8_lossy(body);
    let message = serde_json::from_str(&body).or_else(|_| serde_json::from_str(&without_half_characters(&body)));
    // One that is not JSON must not take the rest with it.
    Ok(Some((message.unwrap_or_default(), end)))
}

/// A server that counts in UTF-16 may cut a text between two surrogates. JSON allows that, and serde does not.
fn without_half_characters(json: &str) -> String {
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let (mut whole, mut rest) = (String::new(), json);
    while let Some((before, escape)) = rest.find('\\').map(|at| rest.split_at(at)) {
        let (length, is_half) = match unit(escape) {
            Some(0xd800..=0xdbff) if matches!(unit(&escape[6..]), Some(0xdc00..=0xdfff)) => (12, false),
            Some(0xd800..=0xdfff) => (6, true),
            _ => (escape.ceil_char_boundary(2), false),
        };
        whole.extend([before, if is_half { "\u{fffd}" } else { &escape[..length] }]);
        rest = &escape[length..];
    }
    whole + rest
}
