//! A stand-in for VirusTotal's API and its host for large files, written from the documentation of version 3.
//!
//! It refuses whatever that does not describe, and learns of what is submitted to it.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use parking_lot::{Mutex, MutexGuard};
use toolcrib::{Answer, ApprovalRequest, Approver, SecretKey, SecretStore, async_trait};

use crate::network::servers::{Seen, Server, reply};
use crate::support::{Agent, Probe, Project, Ran, Value, json};

pub const KEY: &str = "5a17d1a05a17d1a1c0ffee02c0ffee03deadbe04deadbe05feedfa06feedfa07";
/// Of `abc`, which `a.bin` holds.
pub const SHA256: &str = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
/// Its MD5 and a time, in base64.
pub const ANALYSIS: &str = "OTAwMTUwOTgzY2QyNGZiMGQ2OTYzZjdkMjhlMTdmNzI6MTcwMDAwMDAwMA==";
const ONE_USE: &str = "/_ah/upload/AMmfu6b/ALBNUaY/";

/// A status, header lines and a body. Status 0 closes the connection with no reply.
#[derive(Clone)]
pub struct Said(pub u16, pub String, pub Value);

pub struct VirusTotal {
    pub api: Server,
    pub big_files: Server,
    pub project: Project,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
pub struct State {
    /// By their paths under the API.
    objects: BTreeMap<String, Value>,
    /// The next replies to requests that have the key, whatever they ask.
    pub next: VecDeque<Said>,
    /// Each upload's name and bytes.
    pub files: Vec<(String, Vec<u8>)>,
    /// As the form had them.
    pub urls: Vec<String>,
    pub upload_url: String,
    /// How many more looks find an analysis queued.
    pub queued: u32,
    /// Requests a day that are used and allowed.
    pub daily: Option<(u32, u32)>,
}

/// Gives one answer to every question, and keeps them.
pub struct User(Answer, pub Mutex<Vec<ApprovalRequest>>);

#[async_trait]
impl Approver for User {
    async fn approve(&self, request: &ApprovalRequest) -> Answer {
        self.1.lock().push(request.clone());
        self.0
    }
}

impl User {
    pub fn new(answer: Answer) -> Arc<Self> {
        Arc::new(Self(answer, Mutex::default()))
    }

    pub fn questions(&self) -> Vec<String> {
        self.1.lock().iter().map(|request| request.question.clone()).collect()
    }
}

impl VirusTotal {
    pub fn new() -> Self {
        let vt = Self::without_a_key();
        vt.set_key(&vt.api.host(), KEY);
        vt.set_key(&vt.big_files.host(), KEY);
        vt
    }

    pub fn without_a_key() -> Self {
        let state = Arc::new(Mutex::new(State::default()));
        let [api, big_files] = [State::api, State::big_files].map(|route: fn(&mut State, &Seen) -> Said| {
            let state = state.clone();
            Server::start(move |seen, out| {
                let mut state = state.lock();
                let Said(status, headers, body) = match seen.header("x-apikey") {
                    None => refusal(401, "AuthenticationRequiredError", "X-Apikey header is missing"),
                    Some(KEY) => state.next.pop_front().unwrap_or_else(|| route(&mut state, seen)),
                    Some(_) => refusal(401, "WrongCredentialsError", "Wrong API key"),
                };
                if status == 0 { Ok(()) } else { reply(out, &format!("{status} Said"), &headers, body.to_string()) }
            })
        });
        state.lock().upload_url = big_files.url(ONE_USE);
        let project = Project::new(&[("a.bin", "abc"), ("b.bin", "other"), (".env", "TOKEN=private")]);
        let vt = Self { api, big_files, project, state };
        vt.config("");
        vt
    }

    /// The user's config: this, and the settings that keep the pack from the real service.
    pub fn config(&self, toml: &str) {
        self.config_for(&self.api.url("/api/v3"), toml);
    }

    pub fn config_for(&self, api: &str, toml: &str) {
        let uploads = self.big_files.host();
        self.project.config(format!("{toml}\n[packs.vt.settings]\napi = '{api}'\nuploads = '{uploads}'\n"));
    }

    pub fn set_key(&self, host: &str, key: &str) {
        let name = SecretKey::new("VIRUSTOTAL_API_KEY", Some(host), None).unwrap();
        SecretStore::new(&self.project.folders).set(&name, key).unwrap();
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock()
    }

    pub fn has(&self, path: &str, id: &str, attributes: Value) {
        self.state().objects.insert(path.to_owned(), json!({ "data": { "id": id, "attributes": attributes } }));
    }

    pub fn answering(&self, answer: Answer) -> (Agent, Arc<User>) {
        self.answering_in("execute", answer, &[])
    }

    pub fn answering_in(&self, mode: &str, answer: Answer, probes: &[Probe]) -> (Agent, Arc<User>) {
        let (user, mode) = (User::new(answer), self.project.folders.read_config().unwrap().mode_named(mode).unwrap());
        (self.project.agent_with(probes, |session| session.approver(user.clone()).mode(mode)), user)
    }

    /// Makes a file of zeros that takes no room.
    pub fn sparse(&self, path: &str, size: u64) {
        std::fs::File::create(self.project.path(path)).unwrap().set_len(size).unwrap();
    }

    /// How many requests with a body reached either host, well formed or not.
    pub fn posts(&self) -> usize {
        [&self.api, &self.big_files]
            .iter()
            .flat_map(|server| server.seen())
            .filter(|seen| !seen.body.is_empty())
            .count()
    }
}

impl State {
    fn api(&mut self, seen: &Seen) -> Said {
        let Some((method, path)) = seen.line.split_once(" /api/v3/") else {
            return Said(404, String::new(), json!(""));
        };
        if let Some((used, allowed)) = &mut self.daily {
            if path == "users/me" {
                let quotas = json!({
                    "api_requests_hourly": { "used": 4, "allowed": 240 },
                    "api_requests_daily": { "used": used, "allowed": allowed },
                    "api_requests_monthly": { "used": used, "allowed": 15500 },
                });
                return ok(json!({ "data": { "type": "user", "attributes": { "apikey": KEY, "quotas": quotas } } }));
            } else if used >= allowed {
                return refusal(429, "QuotaExceededError", "Quota exceeded");
            }
            *used += 1;
        }
        match (method, path) {
            ("POST", "files") if seen.body.len() > 32 << 20 => Said(413, String::new(), json!("Too large")),
            ("POST", "files") => self.take_file(seen),
            ("POST", "urls") => self.take_url(seen),
            ("GET", _) if !seen.body.is_empty() => malformed(),
            ("GET", "files/upload_url") => ok(json!({ "data": self.upload_url })),
            ("GET", _) => match self.objects.get(path) {
                Some(_) if path.starts_with("analyses/") && self.queued > 0 => {
                    self.queued -= 1;
                    ok(json!({ "data": { "attributes": { "status": "queued", "stats": stats(0, 0), "results": {} } } }))
                }
                Some(object) => ok(object.clone()),
                None => refusal(404, "NotFoundError", "Resource not found."),
            },
            _ => malformed(),
        }
    }

    fn big_files(&mut self, seen: &Seen) -> Said {
        if seen.line == format!("POST {ONE_USE}") { self.take_file(seen) } else { malformed() }
    }

    fn take_file(&mut self, seen: &Seen) -> Said {
        let Some((name, bytes)) = only_part(seen) else { return malformed() };
        let sha256 = &Ran::of(&mut std::process::Command::new("sha256sum"), bytes).ok()[..64];
        self.files.push((name.to_owned(), bytes.to_vec()));
        let attributes = json!({ "last_analysis_stats": stats(1, 69), "names": [name] });
        self.objects.insert(format!("files/{sha256}"), json!({ "data": { "id": sha256, "attributes": attributes } }));
        self.analyse(ANALYSIS, json!({ "file_info": { "sha256": sha256, "size": bytes.len() } }))
    }

    fn take_url(&mut self, seen: &Seen) -> Said {
        let is_form = seen.header("content-type") == Some("application/x-www-form-urlencoded");
        let url = str::from_utf8(&seen.body).ok().and_then(|form| form.strip_prefix("url="));
        let Some(url) = url.filter(|url| is_form && !url.contains('&')) else { return malformed() };
        self.urls.push(url.to_owned());
        self.analyse(&format!("u-{SHA256}-1700000000"), json!({ "url_info": { "id": SHA256 } }))
    }

    fn analyse(&mut self, id: &str, meta: Value) -> Said {
        let results = json!({ "Acme": { "category": "malicious", "result": "Test.File" } });
        let attributes = json!({ "status": "completed", "stats": stats(1, 69), "results": results });
        self.objects.insert(format!("analyses/{id}"), json!({ "meta": meta, "data": { "attributes": attributes } }));
        ok(json!({ "data": { "type": "analysis", "id": id } }))
    }
}

/// The name and bytes of a form that has one part, `file`, with no header or parameter besides the usual.
fn only_part(seen: &Seen) -> Option<(&str, &[u8])> {
    let boundary = seen.header("content-type")?.strip_prefix("multipart/form-data; boundary=")?;
    let part = seen.body.strip_prefix(format!("--{boundary}\r\n").as_bytes()).filter(|_| boundary.len() <= 70)?;
    let part = part.strip_suffix(format!("\r\n--{boundary}--\r\n").as_bytes())?;
    let (head, bytes) = part.split_at(part.windows(4).position(|end| end == b"\r\n\r\n")?);
    let name = str::from_utf8(head).ok()?.strip_prefix("Content-Disposition: form-data; name=\"file\"; filename=\"")?;
    let name = name.strip_suffix("\"\r\nContent-Type: application/octet-stream")?;
    (!name.contains(['"', '\\', '\r', '\n'])).then_some((name, &bytes[4..]))
}

pub fn stats(malicious: u32, undetected: u32) -> Value {
    json!({ "malicious": malicious, "suspicious": 0, "harmless": 0, "undetected": undetected, "timeout": 0 })
}

pub fn ok(body: Value) -> Said {
    Said(200, String::new(), body)
}

pub fn refusal(status: u16, code: &str, message: &str) -> Said {
    Said(status, String::new(), json!({ "error": { "code": code, "message": message } }))
}

pub fn moved(status: u16, to: &str) -> Said {
    Said(status, format!("Location: {to}\r\n"), json!({}))
}

fn malformed() -> Said {
    refusal(400, "BadRequestError", "Malformed request")
}

/// Arguments that upload a file at once, and do not wait.
pub fn upload(path: &str) -> Value {
    json!({ "path": path, "force": true, "wait": 0 })
}
