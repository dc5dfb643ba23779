//! Stands in for all that lies outside the sandbox, and notes what the pack did with it.

use std::collections::{BTreeSet, HashSet};

use parking_lot::Mutex;
use toolcrib::{
    Answer, ApprovalRequest, Approver, AuditEvent, AuditKind, AuditSink, Error, FoundSecret, HttpReply, HttpRequest,
    HttpStandIn, Refusal, Rule, SecretSource, async_trait, quote,
};
use url::Url;

use crate::Live;
use crate::suite::{Reply, choose};

/// Of each kind of thing, so that a pack in a loop cannot fill the memory.
const MOST_NOTED: usize = 32;
/// It has a colon, as basic authentication needs.
const STAND_IN_SECRET: &str = "stand-in-user:stand-in-secret";

pub(super) struct World {
    live: Option<Live>,
    now: Mutex<Now>,
}

/// Cases run one at a time.
#[derive(Default)]
struct Now {
    session: String,
    replies: Vec<Vec<Reply>>,
    seen: Seen,
}

/// What a case's calls did.
#[derive(Default)]
pub(crate) struct Seen {
    pub(crate) refusals: Vec<(Rule, String)>,
    /// What was refused only because this is a test.
    pub(crate) declined: Vec<String>,
    pub(crate) declined_request: bool,
    /// Whether a request found one of the pack's secrets not set.
    pub(crate) lacked_secret: bool,
    /// The hosts that requests and commands wanted.
    pub(crate) hosts: Vec<String>,
    /// The method and address of each request that had no reply.
    pub(crate) unanswered: Vec<(String, String)>,
    /// The names of the secrets that requests carried.
    pub(crate) secrets: BTreeSet<String>,
    /// How many requests were really sent, and the replies that came.
    pub(crate) sent: usize,
    pub(crate) recorded: Vec<Reply>,
    pub(crate) deeds: Deeds,
}

/// What the case's own call did that bears on its tier.
#[derive(Default)]
pub(crate) struct Deeds {
    pub(crate) requested: bool,
    /// A commit, a request with a body or another method than GET or HEAD, or a command's connection.
    pub(crate) had_effect: bool,
    pub(crate) ran_command: bool,
    pub(crate) called: HashSet<String>,
}

impl World {
    pub(super) fn new(live: Option<Live>) -> Self {
        Self { live, now: Mutex::default() }
    }

    pub(super) fn begin(&self, session: &str, replies: Vec<Vec<Reply>>) {
        *self.now.lock() = Now { session: session.to_owned(), replies, seen: Seen::default() };
    }

    /// The calls under `before` are over.
    pub(super) fn scene_is_set(&self) {
        self.now.lock().seen.deeds = Deeds::default();
    }

    pub(super) fn end(&self) -> Seen {
        std::mem::take(&mut *self.now.lock()).seen
    }
}

fn note<T: PartialEq>(list: &mut Vec<T>, item: T) {
    if list.len() < MOST_NOTED && !list.contains(&item) {
        list.push(item);
    }
}

impl HttpStandIn for World {
    fn answer(&self, request: &HttpRequest) -> Result<Option<HttpReply>, Error> {
        let Now { replies, seen, .. } = &mut *self.now.lock();
        seen.secrets.extend(request.secrets.iter().cloned());
        if let Some(host) = Url::parse(&request.url).ok().as_ref().and_then(Url::host_str) {
            note(&mut seen.hosts, host.to_owned());
        }
        seen.deeds.requested = true;
        seen.deeds.had_effect |= !(matches!(request.method.as_str(), "GET" | "HEAD") && request.body.is_empty());
        if let Some(reply) = choose(replies, request) {
            return Ok(Some(reply.to_http()));
        }
        if self.live.is_some() {
            seen.sent += 1;
            return Ok(None);
        }
        note(&mut seen.unanswered, (request.method.clone(), request.url.clone()));
        Err(Error::failed(format!("This test has no reply for {}.", quote(&request.url))))
    }

    fn record(&self, request: &HttpRequest, reply: &HttpReply) {
        self.now.lock().seen.recorded.push(Reply::recorded(request, reply));
    }

    fn admit_command(&self, target: &str) -> Result<(), Error> {
        let (seen, cause) = (&mut self.now.lock().seen, format!("A command wants to reach {}", quote(target)));
        seen.deeds.had_effect = true;
        note(&mut seen.hosts, target.rsplit_once(':').map_or(target, |(host, _)| host).to_owned());
        note(&mut seen.declined, cause.clone());
        Err(Refusal::new(Rule::Network, cause, "Commands have no network in a test.").into())
    }
}

impl SecretSource for World {
    fn find(&self, pack: &str, name: &str, host: &str) -> Result<Option<FoundSecret>, Error> {
        let Some(live) = &self.live else { return Ok(Some(FoundSecret::for_this_host(STAND_IN_SECRET.to_owned()))) };
        let found = live.secrets.find(pack, name, host)?;
        self.now.lock().seen.lacked_secret |= found.is_none();
        Ok(found)
    }
}

#[async_trait]
impl Approver for World {
    /// Yes only to what is known to stay in the sandbox, so that a new kind of question gets a no.
    async fn approve(&self, request: &ApprovalRequest) -> Answer {
        let tool = request.chain.last().map(ToString::to_string).unwrap_or_default();
        let is_request = request.is_about_a_request();
        let answer = match (request.rule, &self.live) {
            (Rule::Protected | Rule::Guard, _) => Answer::Once,
            // The tier is also the rule that asks about lending credentials.
            (Rule::Tier, _) if request.subjects == [format!("tool {tool}")] => Answer::Once,
            (_, None) if is_request => Answer::Once,
            (_, Some(Live { approver: Some(person), .. })) if is_request => person.approve(request).await,
            _ => Answer::No,
        };
        let seen = &mut self.now.lock().seen;
        seen.deeds.ran_command |= matches!(request.rule, Rule::Guard | Rule::Confinement);
        if answer == Answer::No {
            seen.declined_request |= is_request;
            note(&mut seen.declined, request.question.clone());
        }
        answer
    }
}

impl AuditSink for World {
    fn record(&self, event: AuditEvent) {
        let Now { session, seen, .. } = &mut *self.now.lock();
        // A call that hung may end during a later case.
        if event.session != *session {
            return;
        }
        match event.kind {
            AuditKind::Refused { rule, message, .. } => {
                // A flood of one rule's refusals must not hide another's.
                let refusal = (rule, message);
                let alike = seen.refusals.iter().filter(|(other, _)| *other == rule).count();
                if alike < MOST_NOTED && !seen.refusals.contains(&refusal) {
                    seen.refusals.push(refusal);
                }
            }
            AuditKind::Allowed { rule: Rule::Guard, .. } => seen.deeds.ran_command = true,
            AuditKind::Committed { .. } => seen.deeds.had_effect = true,
            AuditKind::Started { .. } if event.caller.is_some() && event.digest.is_some() => {
                seen.deeds.called.insert(event.tool);
            }
            _ => {}
        }
    }
}
