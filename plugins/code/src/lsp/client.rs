//! The protocol: the handshake, requests and their deadlines, and what a server says unasked.

use std::collections::{BTreeMap, HashMap};
use std::time::{Duration, Instant};

use toolcrib_kit::json::string;
use toolcrib_kit::paths::{absolute, without_root};
use toolcrib_kit::text::one_line;
use toolcrib_sdk::process::Child;
use toolcrib_sdk::{Error, Result, Value, json};

use super::call::{self, Call};
use super::spec::Spec;
use super::wire::{Broken, Wire};
use super::wishes::Wishes;
use super::{items, number};

pub(super) const METHOD_NOT_FOUND: i64 = -32601;
const REQUEST_FAILED: i64 = -32803;
/// Progress under this token is a request's own, and no sign of indexing.
pub(super) const OWN_TOKEN: &str = "request";
const DEFAULT_TIMEOUT: u32 = 60;
const TICK_MS: u64 = 50;
/// How long a server has to give the first sign of the loading that the table expects of it.
const EXPECTED_WITHIN: Duration = Duration::from_secs(30);
const HANDSHAKE: u64 = 1;
/// How long a server that is no longer needed has to agree to shut down, and then to exit.
const FAREWELL: (Duration, u64) = (Duration::from_secs(2), 500);

/// A result, or the code and message of an error.
pub(super) type Reply = Result<Value, (i64, String)>;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Life {
    Starting,
    /// Since then.
    Running(Instant),
    Crashed,
    /// Ended by us, so that another try would go the same way.
    Ended,
}

#[derive(Clone, Copy, PartialEq)]
enum Loading {
    Expected,
    Reported,
    Done,
}

/// What a server says is wrong with the project.
pub(super) struct Complaint {
    pub(super) text: String,
    /// Whether that keeps it from checking files.
    pub(super) hinders: bool,
    /// The token of the work with whose end it is withdrawn.
    token: Option<Value>,
}

pub(super) struct Published {
    pub(super) version: Option<usize>,
    pub(super) at: Instant,
    pub(super) diagnostics: Value,
}

pub(super) struct Client {
    pub(super) spec: Spec,
    pub(super) life: Life,
    pub(super) wishes: Wishes,
    wire: Wire,
    folders: Value,
    last_id: u64,
    reply: Option<Reply>,
    /// How long it has been waited for, over any number of calls, since it last answered or made progress.
    silence: Duration,
    loading: Loading,
    /// The titles of the work in progress, by token.
    work: BTreeMap<String, String>,
    /// How often it has begun to index.
    pub(super) begun: u64,
    /// How many runs of the compiler have begun, and how many have ended.
    pub(super) checks: (u64, u64),
    /// The last one.
    pub(super) complaint: Option<Complaint>,
    /// By path.
    pub(super) published: HashMap<String, Published>,
}

impl Client {
    pub(super) fn new(child: Child, spec: Spec, root: &str) -> Self {
        let (uri, path) = (call::uri(root), absolute(root));
        let folders = json!([{ "uri": uri, "name": path.rsplit('/').next() }]);
        let mut wire = Wire::new(child);
        wire.send(json!({ "id": HANDSHAKE, "method": "initialize", "params": {
            // It could not see this process, and would take it for gone.
            "processId": null,
            "clientInfo": { "name": "toolcrib" },
            "rootUri": uri, "rootPath": path, "workspaceFolders": folders,
            "initializationOptions": spec.options,
            "capabilities": include_str!("capabilities.json").parse::<Value>().unwrap_or_default(),
        }}));
        Self {
            loading: if spec.tells_readiness() { Loading::Expected } else { Loading::Done },
            spec,
            life: Life::Starting,
            wishes: Wishes::default(),
            wire,
            folders,
            last_id: HANDSHAKE,
            reply: None,
            silence: Duration::ZERO,
            work: BTreeMap::new(),
            begun: 0,
            checks: (0, 0),
            complaint: None,
            published: HashMap::new(),
        }
    }

    /// Ends the handshake, which may outlast a call, and reads what has come since the last one.
    pub(super) fn resume(&mut self, call: &mut Call) -> Result<()> {
        if self.life == Life::Starting {
            let hello = self.await_reply(call)?.map_err(|(_, message)| {
                self.life = Life::Ended;
                Error::failed(format!("{} did not start: {}", self.spec.cmd, one_line(&message, 600)))
            })?;
            self.wishes.declared = hello["capabilities"].clone();
            self.life = Life::Running(Instant::now());
            self.notify("initialized", json!({}));
            if !self.spec.settings.is_null() {
                self.notify("workspace/didChangeConfiguration", json!({ "settings": self.spec.settings }));
            }
        }
        while self.exchange(0, call)? && call.can_wait() {}
        Ok(())
    }

    pub(super) fn notify(&mut self, method: &str, params: Value) {
        self.wire.send(json!({ "method": method, "params": params }));
    }

    pub(super) fn request(&mut self, method: &str, params: &Value, call: &mut Call) -> Result<Reply> {
        (self.last_id, self.reply) = (self.last_id + 1, None);
        self.wire.send(json!({ "id": self.last_id, "method": method, "params": params }));
        self.await_reply(call).inspect_err(|_| {
            self.notify("$/cancelRequest", json!({ "id": self.last_id }));
            // Or it would go on working until the next call.
            let _ = self.wire.flush(0);
        })
    }

    /// Listens until `done`, or until the call can wait no longer.
    pub(super) fn wait(&mut self, call: &mut Call, done: impl Fn(&Self) -> bool) -> Result<()> {
        while !done(self) && call.can_wait() {
            self.exchange(TICK_MS, call)?;
        }
        Ok(())
    }

    pub(super) fn age(&self) -> Duration {
        if let Life::Running(since) = self.life { since.elapsed() } else { Duration::ZERO }
    }

    /// Whether it does not know the project yet, so that no answer is worth asking for.
    pub(super) fn is_loading(&self) -> bool {
        self.loading == Loading::Reported || (self.loading == Loading::Expected && self.age() < EXPECTED_WITHIN)
    }

    pub(super) fn is_indexing(&self) -> bool {
        self.is_loading() || (!self.work.is_empty() && !self.spec.tells_readiness())
    }

    pub(super) fn is_hindered(&self) -> bool {
        self.complaint.as_ref().is_some_and(|complaint| complaint.hinders)
    }

    /// Its complaint, unless the table calls that harmless.
    pub(super) fn warning(&self) -> Option<String> {
        let Complaint { text, hinders, .. } = self.complaint.as_ref()?;
        let matters = *hinders || !self.spec.harmless_warnings.iter().any(|start| text.starts_with(start));
        matters.then(|| format!("{} warns: {text}", self.spec.cmd))
    }

    /// Such as `gopls is still indexing (Loading packages)`.
    pub(super) fn still_indexing(&self) -> String {
        let title = self.work.values().find(|title| !title.is_empty());
        format!("{} is still indexing{}", self.spec.cmd, title.map(|title| format!(" ({title})")).unwrap_or_default())
    }

    pub(super) fn too_early(&self) -> Error {
        let cause = self.still_indexing();
        Error::transient(format!("{cause}, so it cannot tell yet. Try again, or use code.symbol or fs.grep meanwhile."))
    }

    fn await_reply(&mut self, call: &mut Call) -> Result<Reply> {
        let seconds = self.spec.timeout.unwrap_or(DEFAULT_TIMEOUT);
        loop {
            if let Some(reply) = self.reply.take() {
                return Ok(reply);
            }
            let cmd = &self.spec.cmd;
            if self.silence.as_secs() >= seconds.into() {
                self.life = Life::Ended;
                return Err(Error::timeout(format!(
                    "{cmd} did not answer in {seconds} s, and was ended. The next call starts it again. \
                     `timeout` in lsp.yaml gives it longer."
                )));
            }
            if call.is_over() {
                let late = Error::timeout(format!("{cmd} has not answered yet, and is left running. Try again."));
                return Err(if self.is_indexing() { self.too_early() } else { late });
            }
            let before = Instant::now();
            self.exchange(TICK_MS, call)?;
            self.silence += before.elapsed();
        }
    }

    /// Whether anything came.
    fn exchange(&mut self, wait_ms: u64, call: &mut Call) -> Result<bool> {
        call.progress(|| if self.is_indexing() { self.still_indexing() } else { format!("Asking {}", self.spec.cmd) });
        let messages = self.wire.exchange(wait_ms).map_err(|broken| self.lost(broken))?;
        let any = !messages.is_empty();
        messages.into_iter().filter(Value::is_object).for_each(|message| self.receive(message, call));
        // It may be waiting for one of the answers, and this may be the call's last exchange.
        let _ = self.wire.flush(0);
        Ok(any)
    }

    fn lost(&mut self, Broken(how): Broken) -> Error {
        let log = without_root(&self.wire.end());
        if self.life == Life::Starting && self.spec.absent_logs.iter().any(|sign| log.contains(sign)) {
            self.life = Life::Ended;
            return super::installing::missing(&self.spec);
        }
        self.life = Life::Crashed;
        let log = if log.is_empty() { log } else { format!(" It last said: {log}") };
        Error::failed(format!("{} {how}. The next call starts it again.{log}", self.spec.cmd))
    }

    fn receive(&mut self, mut message: Value, call: &Call) {
        let (id, params) = (message["id"].take(), message["params"].take());
        match message["method"].as_str() {
            Some(method) if id.is_null() => self.hear(method, params, call),
            Some(method) => self.serve(&id, method, &params),
            None => {
                self.silence = Duration::ZERO;
                if id == self.last_id {
                    self.reply = Some(match message["error"].take() {
                        Value::Null => Ok(message["result"].take()),
                        error => {
                            // It gave the request up, and says that another try would go the same way.
                            let is_final = error["data"]["retriggerRequest"] == false;
                            let code = if is_final { REQUEST_FAILED } else { error["code"].as_i64().unwrap_or(0) };
                            Err((code, without_root(string(&error["message"]))))
                        }
                    });
                }
            }
        }
    }

    fn serve(&mut self, id: &Value, method: &str, params: &Value) {
        let answer = match self.answer(method, params) {
            Some(result) => json!({ "id": id, "result": result }),
            None => json!({ "id": id, "error": { "code": METHOD_NOT_FOUND, "message": "not supported" } }),
        };
        self.wire.send(answer);
    }

    fn answer(&mut self, method: &str, params: &Value) -> Option<Value> {
        let section = |item: &Value| {
            let keys = string(&item["section"]).split('.').filter(|key| !key.is_empty());
            keys.fold(&self.spec.settings, |settings, key| &settings[key]).clone()
        };
        match method {
            "workspace/configuration" => Some(items(&params["items"]).iter().map(section).collect()),
            "workspace/workspaceFolders" => Some(self.folders.clone()),
            "workspace/applyEdit" => Some(json!({ "applied": false })),
            "window/showDocument" => Some(json!({ "success": false })),
            "client/registerCapability" => {
                self.wishes.register(params);
                Some(Value::Null)
            }
            "client/unregisterCapability" => {
                self.wishes.unregister(params);
                Some(Value::Null)
            }
            "window/showMessageRequest" | "window/workDoneProgress/create" => Some(Value::Null),
            _ if method.starts_with("workspace/") && method.ends_with("/refresh") => Some(Value::Null),
            _ => None,
        }
    }

    fn hear(&mut self, method: &str, mut params: Value, call: &Call) {
        let message = || one_line(&without_root(string(&params["message"])), 400);
        match method {
            "$/progress" => self.track(&params["token"], &params["value"]),
            "experimental/serverStatus" => {
                self.loading = if params["quiescent"] == false { Loading::Reported } else { Loading::Done };
                let is_grave = |sign: &String| string(&params["message"]).contains(sign);
                let hinders = params["health"] == "error" || self.spec.grave_warnings.iter().any(is_grave);
                self.complaint =
                    (params["health"] != "ok").then(|| Complaint { text: message(), hinders, token: None });
            }
            "window/showMessage" if params["type"] == 1 && !self.is_hindered() => {
                self.complaint = Some(Complaint { text: message(), hinders: false, token: None });
            }
            "window/logMessage"
                if self.spec.ready_logs.iter().any(|sign| string(&params["message"]).contains(sign)) =>
            {
                self.loading = Loading::Done;
            }
            "textDocument/publishDiagnostics" if params.is_object() => {
                let version = params["version"].is_u64().then(|| number(&params["version"]));
                let published = Published { version, at: Instant::now(), diagnostics: params["diagnostics"].take() };
                self.published.extend(call.path(string(&params["uri"])).map(|path| (path, published)));
            }
            _ => {}
        }
    }

    fn track(&mut self, token: &Value, progress: &Value) {
        self.silence = Duration::ZERO;
        let (is_check, title) = (string(token).contains("flycheck"), string(&progress["title"]));
        match string(&progress["kind"]) {
            _ if token == OWN_TOKEN => {}
            "begin" if is_check => {
                self.checks.0 += u64::from(self.work.insert(token.to_string(), title.to_owned()).is_none());
            }
            // gopls shows what is wrong with a project as work that never ends.
            "begin" if title.starts_with("Error") => {
                let text = one_line(&without_root(&format!("{title}: {}", string(&progress["message"]))), 400);
                self.complaint = Some(Complaint { text, hinders: true, token: Some(token.clone()) });
            }
            "begin" => {
                self.work.insert(token.to_string(), one_line(title, 80));
                self.begun += u64::from(!self.spec.tells_readiness());
            }
            "end" => {
                self.checks.1 += u64::from(self.work.remove(&token.to_string()).is_some() && is_check);
                self.complaint.take_if(|complaint| complaint.token.as_ref() == Some(token));
            }
            _ => {}
        }
    }
}

/// A server that is killed may leave its caches half written.
impl Drop for Client {
    fn drop(&mut self) {
        if !matches!(self.life, Life::Running(_)) {
            return;
        }
        let (id, since) = (self.last_id + 1, Instant::now());
        self.wire.send(json!({ "id": id, "method": "shutdown" }));
        while since.elapsed() < FAREWELL.0
            && let Ok(messages) = self.wire.exchange(TICK_MS)
        {
            for message in messages.iter().filter(|message| !message["id"].is_null()) {
                match message["method"].as_str() {
                    Some(method) => self.serve(&message["id"], method, &message["params"]),
                    None if message["id"] == id => {
                        self.wire.send(json!({ "method": "exit" }));
                        return self.wire.close(FAREWELL.1);
                    }
                    None => {}
                }
            }
        }
    }
}
