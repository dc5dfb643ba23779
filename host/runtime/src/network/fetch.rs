//! A pack's own requests: each hop is checked, and one that could change something is asked about.

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::Duration;

use tokio::time::{Instant, timeout_at};
use toolcrib_egress::{Request, Response};
use toolcrib_policy::{Error, Origin, Refusal, Rule, Span, Tier, quote};
use toolcrib_workspace::Metadata;

use super::admission::Holder;
use super::keyring::Keyring;
use super::stand_in;
use super::upload::Upload;
use crate::approval::{Question, one_line};
use crate::frame::Frame;
use crate::slots::Counted;

const USUAL_TIME: Duration = Duration::from_secs(120);
const LONGEST_TIME: Duration = Duration::from_secs(3600);
const USUAL_REDIRECTS: u32 = 10;
const MOST_REDIRECTS: u32 = 20;
/// How much of a body a person is shown.
const BODY_SHOWN: usize = 2000;
/// A request that always asks is one whose text matters, such as a comment to be published.
const TEXT_SHOWN: usize = 1 << 20;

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
}

/// A response, and the time that is left to read it.
pub struct Fetched {
    pub(crate) response: Response,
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

    pub(crate) async fn send(self, frame: &Frame) -> Result<Fetched, Error> {
        let (mut request, holder, slots) = (self.request?, Holder::of(frame), &frame.session().host().0.slots);
        if frame.authority.tier() == Tier::Safe && !(request.only_reads() && self.parts.is_empty()) {
            let what = if request.only_reads() { "a body" } else { request.method() };
            let cause = format!("{} is a safe tool, and may not send {what}", frame.name());
            let remedy = "Only a tool that its manifest makes sensitive can send more than a bare GET or HEAD.";
            return Err(Refusal::new(Rule::Tier, cause, remedy).into());
        }
        let mut files = Vec::new();
        for part in self.parts {
            match part {
                Part::Bytes(bytes) => request.body.push(bytes),
                Part::File(path) => {
                    let file = Arc::new(Upload::open(frame, &path)?);
                    request.body.push_source(file.clone());
                    files.push(file);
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
                files.iter().try_for_each(|file| file.check_unchanged())?;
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
                None => return Ok(Fetched { response, deadline, _counted }),
            }
            if request.body.size() == 0 {
                files.clear();
            }
        }
        let next = quote(request.url().as_str());
        Err(Error::limit(format!("The request was redirected more than {most} times, last to {next}.")))
    }
}

fn question(frame: &Frame, request: &Request, files: &[Arc<Upload>], always: bool) -> Result<Question, Error> {
    let (method, size) = (request.method(), request.body.size());
    let list = |lead: &str, name: fn(&Metadata) -> String| match files {
        [] => String::new(),
        _ => format!("{lead} {}", files.iter().map(|file| name(file.metadata())).collect::<Vec<_>>().join(", ")),
    };
    let carrying = list(", with", |file| format!("the file {} ({} bytes)", file.path.quoted(), file.size));
    let mut detail = format!("{method} {}", request.url());
    if size > 0 {
        // Whole, since the question cuts a long path.
        let with = list(", with the contents of", |file| format!("`{}`", one_line(&file.path.to_string())));
        let start = request.body.start(if always && files.is_empty() { TEXT_SHOWN } else { BODY_SHOWN })?;
        let more = if size > start.len() as u64 { "…" } else { "" };
        detail += &format!("\n\nA body of {size} bytes{with}:\n{}{more}", String::from_utf8_lossy(&start));
    }
    let origin = request.url().origin().ascii_serialization();
    Ok(Question {
        rule: Rule::Network,
        text: format!("{} wants to send {method} to {}{carrying}", frame.name(), quote(request.url().as_str())),
        detail,
        remedy: "The user can make the call with `toolcrib --yes`.".to_owned(),
        subjects: if always { Vec::new() } else { vec![format!("request {} {method} {origin}", frame.name())] },
    })
}

impl Fetched {
    pub(crate) async fn read(&mut self, most: usize) -> Result<Vec<u8>, Error> {
        let most = NonZeroUsize::new(most).ok_or_else(|| Error::invalid("A read must ask for at least one byte."))?;
        self.deadline.keep(self.response.read(most)).await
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
