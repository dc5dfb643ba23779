//! A pack's own requests: each hop is checked, and one that could change something is asked about.

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::Duration;

use tokio::time::{Instant, timeout_at};
use toolcrib_egress::{Request, Response};
use toolcrib_policy::{Error, Origin, Refusal, Rule, Size, Span, Tier, quote};

use super::admission::Holder;
use super::keyring::Keyring;
use super::stand_in;
use super::upload::Upload;
use crate::approval::{Question, TO_SEND, one_line};
use crate::frame::Frame;
use crate::remote::{Blob, FarBody, Outgoing, Piece};
use crate::slots::Counted;

const USUAL_TIME: Duration = Duration::from_secs(120);
const LONGEST_TIME: Duration = Duration::from_secs(3600);
const USUAL_REDIRECTS: u32 = 10;
const MOST_REDIRECTS: u32 = 20;
/// How much of a body a person is shown.
const BODY_SHOWN: usize = 2000;
/// A request that always asks is one whose text matters, such as a comment to be published.
const TEXT_SHOWN: usize = 1 << 20;
/// A body crosses the link from another machine whole.
const MOST_CARRIED: Size = Size(32 << 20);

/// A request as a pack builds it. Setters cannot fail, so the first mistake waits for `send`.
pub struct Draft {
    request: Result<Request, Error>,
    parts: Vec<Part>,
    pub(crate) time: Duration,
    /// A shorter time for the head of each response.
    pub(crate) head_time: Option<Duration>,
    pub(crate) redirects: u32,
    pub(crate) always_ask: bool,
}

enum Part {
    Bytes(Vec<u8>),
    /// It is opened by the call that sends it, which need not be the one that named it.
    File(String),
    /// The path and the bytes of a file on another machine.
    Carried(String, Vec<u8>),
}

/// A response, and the time that is left to read it.
pub struct Fetched {
    pub(crate) response: Response,
    /// On another machine, the body comes from the user's host.
    far: Option<FarBody>,
    deadline: Deadline,
    _counted: Counted,
}

struct Deadline {
    time: Duration,
    at: Instant,
}

impl Draft {
    pub(crate) fn new(method: &str, url: &str) -> Self {
        let request = Request::new(method, url);
        Self {
            request,
            parts: Vec::new(),
            time: USUAL_TIME,
            head_time: None,
            redirects: USUAL_REDIRECTS,
            always_ask: false,
        }
    }

    pub(crate) fn header(&mut self, name: &str, value: &str) {
        if let Ok(request) = &mut self.request
            && let Err(error) = request.header(name, value)
        {
            self.request = Err(error);
        }
    }

    pub(crate) fn bytes(&mut self, bytes: Vec<u8>) {
        self.parts.push(Part::Bytes(bytes));
    }

    pub(crate) fn file(&mut self, path: String) {
        self.parts.push(Part::File(path));
    }

    /// A request of a pack that runs on another machine.
    pub(crate) fn arrived(
        Outgoing { method, url, headers, body, time, head_time, redirects, always_ask }: Outgoing,
    ) -> Self {
        let part = |Piece { bytes: Blob(bytes), path }| match path {
            Some(path) => Part::Carried(path, bytes),
            None => Part::Bytes(bytes),
        };
        let parts = body.into_iter().map(part).collect();
        let mut draft = Self { parts, time, head_time, redirects, always_ask, ..Self::new(&method, &url) };
        headers.iter().for_each(|(name, value)| draft.header(name, value));
        draft
    }

    /// The same as it leaves that machine, with its files read.
    fn leaving(self, frame: &Frame) -> Result<Outgoing, Error> {
        let (request, mut room) = (self.request?, MOST_CARRIED.0);
        let too_large = || Error::limit(format!("From another machine, a request can carry {MOST_CARRIED} at most."));
        let piece = |part| {
            let (path, bytes) = match part {
                Part::Bytes(bytes) => (None, bytes),
                Part::Carried(path, bytes) => (Some(path), bytes),
                Part::File(path) => {
                    let file = frame.files(|files| files.open(&path))?;
                    let size = Some(file.metadata().size).filter(|size| *size <= room).ok_or_else(too_large)?;
                    (Some(file.metadata().path.to_string()), file.read(0, size as usize)?)
                }
            };
            room = room.checked_sub(bytes.len() as u64).ok_or_else(too_large)?;
            Ok(Piece { bytes: Blob(bytes), path })
        };
        let body = self.parts.into_iter().map(piece).collect::<Result<_, Error>>()?;
        let (method, url, headers) = (request.method().to_owned(), request.url().to_string(), request.headers());
        let Self { time, head_time, redirects, always_ask, .. } = self;
        Ok(Outgoing { method, url, headers, body, time, head_time, redirects, always_ask })
    }

    pub(crate) async fn send(self, frame: &Frame) -> Result<Fetched, Error> {
        if let Some(near) = frame.upstream() {
            let _counted = frame.session().host().0.slots.open_file()?;
            let (response, body) = near.send(frame, self.leaving(frame)?).await?;
            // Near keeps the time.
            return Ok(Fetched { response, far: Some(body), deadline: Deadline::after(LONGEST_TIME), _counted });
        }
        let (mut request, holder, slots) = (self.request?, Holder::of(frame), &frame.session().host().0.slots);
        if frame.authority.tier() == Tier::Safe && !(request.only_reads() && self.parts.is_empty()) {
            let what = if request.only_reads() { "a body" } else { request.method() };
            let cause = format!("{} is a safe tool, and may not send {what}", frame.name());
            let remedy = "Only a tool that its manifest makes sensitive can send more than a bare GET or HEAD.";
            return Err(Refusal::new(Rule::Tier, cause, remedy).into());
        }
        let (mut files, mut uploads) = (Vec::new(), Vec::new());
        for part in self.parts {
            match part {
                Part::Bytes(bytes) => request.body.push(bytes),
                Part::File(path) => {
                    let file = Arc::new(Upload::open(frame, &path)?);
                    request.body.push_source(file.clone());
                    files.push((file.metadata().path.to_string(), file.metadata().size));
                    uploads.push(file);
                }
                Part::Carried(path, bytes) => {
                    files.push((path, bytes.len() as u64));
                    request.body.push(bytes);
                }
            }
        }

        let (_counted, time) = (slots.open_file()?, self.time.min(LONGEST_TIME));
        let mut deadline = Deadline::after(time);
        let (most, keyring) = (self.redirects.min(MOST_REDIRECTS), Keyring::of(frame)?);
        for hop in 0..=most {
            let (cleared, began) = (holder.clear(request.target())?, Instant::now());
            let (secrets, credentials) = keyring.for_request(&request).await?;
            // Another pack's standing approval covers its files, since it could send their bytes itself. The
            // built-in packs share one holder and come with their grants, so each of their files gets an answer.
            let file_asks = !files.is_empty() && frame.tool.owner.pack.origin() == Origin::BuiltIn;
            if !request.only_reads() || file_asks || (self.always_ask && hop == 0) {
                frame.ask(question(frame, &request, &files, self.always_ask || file_asks)?).await?;
                uploads.iter().try_for_each(|file| file.check_unchanged())?;
            }
            deadline.at += began.elapsed();
            if !request.only_reads() {
                frame.note_effect();
            }
            let send = async {
                let head = Deadline::after(self.head_time.unwrap_or(time).min(time));
                let mut response = head.keep(request.send(&holder.egress, &cleared, &credentials)).await?;
                keyring.masks.iter().for_each(|masks| response.mask(masks));
                Ok(response)
            };
            let response = match &frame.session().host().0.http_stand_in {
                Some(stand_in) => {
                    let most = frame.limits().file_size;
                    deadline.keep(stand_in::exchange(&**stand_in, (&request, secrets), most, send)).await?
                }
                None => deadline.keep(send).await?,
            };
            frame.top.idle.restart();
            match response.location().filter(|_| most > 0) {
                Some(location) => request = request.redirected(response.status(), &location)?,
                None => return Ok(Fetched { response, far: None, deadline, _counted }),
            }
            if request.body.size() == 0 {
                files.clear();
                uploads.clear();
            }
        }
        let next = quote(request.url().as_str());
        Err(Error::limit(format!("The request was redirected more than {most} times, last to {next}.")))
    }
}

/// Each file is its path and its size.
fn question(frame: &Frame, request: &Request, files: &[(String, u64)], always: bool) -> Result<Question, Error> {
    let (method, size) = (request.method(), request.body.size());
    let list = |lead: &str, name: fn(&(String, u64)) -> String| match files {
        [] => String::new(),
        _ => format!("{lead} {}", files.iter().map(name).collect::<Vec<_>>().join(", ")),
    };
    let carrying = list(", with", |(path, size)| format!("the file {} ({size} bytes)", quote(path)));
    let mut detail = format!("{method} {}", request.url());
    if size > 0 {
        // Whole, since the question cuts a long path.
        let with = list(", with the contents of", |(path, _)| format!("`{}`", one_line(path)));
        let start = request.body.start(if always && files.is_empty() { TEXT_SHOWN } else { BODY_SHOWN })?;
        let more = if size > start.len() as u64 { "…" } else { "" };
        detail += &format!("\n\nA body of {size} bytes{with}:\n{}{more}", String::from_utf8_lossy(&start));
    }
    let origin = request.url().origin().ascii_serialization();
    Ok(Question {
        rule: Rule::Network,
        text: format!("{} {TO_SEND} {method} to {}{carrying}", frame.name(), quote(request.url().as_str())),
        detail,
        remedy: "The user can make the call with `toolcrib --yes`.".to_owned(),
        subjects: if always { Vec::new() } else { vec![format!("request {} {method} {origin}", frame.name())] },
    })
}

impl Fetched {
    pub(crate) async fn read(&mut self, most: usize) -> Result<Vec<u8>, Error> {
        let most = NonZeroUsize::new(most).ok_or_else(|| Error::invalid("A read must ask for at least one byte."))?;
        match &self.far {
            Some(body) => body.read(most.get()).await,
            None => self.deadline.keep(self.response.read(most)).await,
        }
    }
}

impl Deadline {
    fn after(time: Duration) -> Self {
        Self { time, at: Instant::now() + time }
    }

    async fn keep<T>(&self, work: impl Future<Output = Result<T, Error>>) -> Result<T, Error> {
        // A timer alone would never stop a body that always has more ready.
        if Instant::now() < self.at
            && let Ok(outcome) = timeout_at(self.at, work).await
        {
            return outcome;
        }
        Err(Error::timeout(format!("The request took more than its {}, and was stopped.", Span(self.time))))
    }
}
