//! What a machine asks and reports while a call runs there.
//!
//! None of it is trusted. Each need goes through the code that a pack's own import would reach, with near's frame of
//! the call, so it can do nothing that the call could not have done here.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use parking_lot::Mutex;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;
use toolcrib_policy::{AdminArea, Error, ErrorKind, Refusal, Rule, Use, quote};
use toolcrib_workspace::Committed;

use super::line::Line;
use super::policy;
use crate::approval::Question;
use crate::frame::{Frame, cancelled};
use crate::imports::{check_room, note_commit};
use crate::network::{Draft, Fetched, WeakRecorder};
use crate::remote::messages::{Blob, Changed, Fault, Head, Lookup, Need, Needed, Outcome, Outgoing, Report, Reported};
use crate::remote::peer::{Incoming, Listening, Reply};
use crate::{AuditKind, model, network, pipeline, rules, standing, trust};

/// The bytes that one machine's open needs may take, and the least that one counts for.
const ROOM: usize = 256 << 20;
const LEAST: usize = 256 << 10;
/// Above all the commits that one call may make.
const MOST_RECORDS: usize = 20_000;
const MOST_REMEMBERED: usize = 256;
const LONGEST_QUESTION: usize = 8000;
const MOST_SUBJECTS: usize = 64;
const LONGEST_SUBJECT: usize = 2000;
const LONGEST_READ: usize = 1 << 20;

/// One line's calls, by the number of their request.
#[derive(Default)]
pub(super) struct Calls {
    running: Mutex<HashMap<u64, Arc<Call>>>,
    /// The latest that may still have something to record, such as a job's refusals, with their counts so far.
    past: Mutex<VecDeque<(u64, WeakRecorder, usize)>>,
}

struct Call {
    frame: Arc<Frame>,
    machine: String,
    ended: CancellationToken,
    records: AtomicUsize,
    /// What near has refused and recorded, which far will report in turn.
    refused: Mutex<Option<String>>,
    responses: Mutex<HashMap<u64, Option<Fetched>>>,
    /// Held for a nested call or a completion. A guest makes one at a time, and they take no slot.
    turn: tokio::sync::Mutex<()>,
}

/// A call's needs are met for as long as this lives.
pub(super) struct InFlight<'a> {
    calls: &'a Calls,
    pub(super) id: u64,
    pub(super) is_done: bool,
}

impl<'a> InFlight<'a> {
    pub(super) fn begin(line: &'a Line, frame: &Arc<Frame>) -> Self {
        let (id, (ended, records, refused, responses, turn)) = (line.peer.number(), Default::default());
        let call =
            Call { frame: frame.clone(), machine: line.machine.id.clone(), ended, records, refused, responses, turn };
        line.calls.running.lock().insert(id, Arc::new(call));
        Self { calls: &line.calls, id, is_done: false }
    }
}

impl Drop for InFlight<'_> {
    fn drop(&mut self) {
        let Some(call) = self.calls.running.lock().remove(&self.id) else { return };
        call.ended.cancel();
        if !self.is_done || call.frame.authority.held().has(Use::Programs) {
            let mut past = self.calls.past.lock();
            past.truncate(MOST_REMEMBERED);
            past.push_front((self.id, WeakRecorder::of(&call.frame.recorder), call.records.load(Relaxed)));
        }
    }
}

impl Calls {
    pub(super) async fn listen(self: Arc<Self>, listening: Listening) {
        let (peer, room) = (&listening.0, Arc::new(Semaphore::new(ROOM)));
        while let Some(incoming) = listening.next().await {
            match incoming {
                Incoming::Notice(Reported(call, report)) => self.take(call, report),
                Incoming::Request { id, size, request: Needed(call, need) } => {
                    let taken = room.clone().try_acquire_many_owned(size.clamp(LEAST, ROOM) as u32);
                    match (self.find(call), taken) {
                        (Some(call), Ok(taken)) => peer.answer(id, Some(taken), async move {
                            let met = call.ended.run_until_cancelled(call.meet(id, need)).await;
                            met.unwrap_or_else(|| Err(cancelled())).unwrap_or_else(|error| call.refuse(error))
                        }),
                        (None, _) => peer.answer_now(id, Reply::failure(cancelled())),
                        (_, Err(_)) => {
                            let full = "Too much from this machine is waiting for an answer. Try again later.";
                            peer.answer_now(id, Reply::failure(Error::limit(full)));
                        }
                    }
                }
            }
        }
    }

    fn find(&self, id: u64) -> Option<Arc<Call>> {
        self.running.lock().get(&id).cloned()
    }

    fn take(&self, id: u64, report: Report) {
        if let Some(call) = self.find(id) {
            return call.take(report);
        }
        let recorder = self.past.lock().iter_mut().find(|(past, ..)| *past == id).and_then(|(_, recorder, count)| {
            *count += 1;
            recorder.upgrade().filter(|_| *count <= MOST_RECORDS)
        });
        let kind = match report {
            Report::Allowed { rule, message } => AuditKind::Allowed { rule, message },
            Report::Refused { rule, message } => AuditKind::Refused { rule, message },
            Report::Committed { id, changes } => AuditKind::Committed { id, changes: Changed::read(changes) },
            Report::Progress { .. } | Report::Dropped { .. } => return,
        };
        recorder.inspect(|recorder| recorder.record(|| kind));
    }
}

impl Call {
    fn take(&self, report: Report) {
        let frame = &self.frame;
        match report {
            Report::Progress { message, done, total } => frame.report_progress(message, done, total),
            Report::Dropped { response } => drop(self.responses.lock().remove(&response)),
            _ if self.records.fetch_add(1, Relaxed) >= MOST_RECORDS => {}
            Report::Allowed { rule, message } => frame.recorder.record(|| AuditKind::Allowed { rule, message }),
            Report::Refused { message, .. } if self.refused.lock().take_if(|own| *own == message).is_some() => {}
            Report::Refused { rule, message } => {
                frame.note_refusal(&Fault { kind: ErrorKind::Denied, message, rule: Some(rule) }.into());
            }
            Report::Committed { id, changes } if check_room(frame).is_ok() => {
                note_commit(frame, &Committed { id: Some(id), reverted: None, changes: Changed::read(changes) });
            }
            Report::Committed { .. } => {}
        }
    }

    /// The audit log has near's refusals whatever far says of them.
    fn refuse(&self, error: Error) -> Reply {
        self.frame.note_refusal(&error);
        *self.refused.lock() = Some(error.message.clone());
        Reply::failure(error)
    }

    async fn meet(&self, id: u64, need: Need) -> Result<Reply, Error> {
        let frame = &self.frame;
        match need {
            Need::Approval(question) => {
                frame.ask(self.worded(question)).await?;
                Ok(Reply::with(policy::covered(frame.session(), &self.machine, &network::chain(frame))))
            }
            Need::Inquiry { question, options } => frame.inquire(&question, &options).await.map(Reply::with),
            Need::Call { tool, arguments } => {
                let (_turn, arguments) = (self.turn.lock().await, frame.parse_arguments(&arguments)?);
                Ok(Reply::with(Outcome::from(pipeline::call_nested(frame.clone(), tool, arguments).await)))
            }
            Need::Dispatch { tool, arguments } => {
                frame.authority.check_admin(AdminArea::Dispatch)?;
                // It would have the whole session's authority, so only what the manifest names will do.
                if !frame.authority.held().tools.contains(&tool) {
                    return Err(self.not_for_a_machine(&format!("start {}", quote(&tool))));
                }
                let (_turn, arguments) = (self.turn.lock().await, frame.parse_arguments(&arguments)?);
                let outcome = pipeline::dispatch(frame.clone(), frame.session().clone(), tool, arguments).await;
                Ok(Reply::with(Outcome::from(outcome)))
            }
            Need::Completion(chat) => {
                let _turn = self.turn.lock().await;
                model::complete(frame, chat, Some(std::time::Duration::MAX)).await.map(Reply::with)
            }
            Need::Send(outgoing) => self.send(id, outgoing).await.map(Reply::with),
            Need::Read { response, most } => self.read(response, most).await.map(Reply::with),
            Need::Lookup(lookup) => self.look_up(lookup),
        }
    }

    /// Says first, in near's words, whose question it is.
    fn worded(&self, Question { rule, text, detail, remedy, mut subjects }: Question) -> Question {
        if subjects.len() > MOST_SUBJECTS || subjects.iter().any(|subject| subject.len() > LONGEST_SUBJECT) {
            subjects.clear();
        }
        let brief = |text: &str| text[..text.floor_char_boundary(LONGEST_QUESTION)].to_owned();
        Question {
            rule,
            text: format!("On the machine `{}`, {}", self.machine, brief(&text)),
            detail: rules::shown(&detail),
            remedy: brief(&remedy),
            subjects: subjects.iter().map(|subject| standing::subject_on(&self.machine, subject)).collect(),
        }
    }

    async fn send(&self, response: u64, outgoing: Outgoing) -> Result<Head, Error> {
        // `exec` holds hosts for its commands, which leave from the machine.
        if !self
            .frame
            .tool
            .owner
            .pack
            .imports()
            .any(|name| name.contains(":pack/http") || name.starts_with("wasi:http/"))
        {
            return Err(self.not_for_a_machine("send a request"));
        }
        let most = self.frame.limits().handles;
        if self.responses.lock().len() >= most {
            return Err(Error::limit(format!("A call may hold {most} responses at most (`handles` under [limits]).")));
        }
        let fetched = Draft::arrived(outgoing).send(&self.frame).await?;
        let head = &fetched.response;
        let head = Head { response, status: head.status(), url: head.url().to_string(), headers: head.headers() };
        self.responses.lock().insert(response, Some(fetched));
        Ok(head)
    }

    async fn read(&self, response: u64, most: usize) -> Result<Blob, Error> {
        let taken = self.responses.lock().get_mut(&response).and_then(Option::take);
        let mut fetched = taken.ok_or_else(|| Error::failed("The response is no longer open."))?;
        let bytes = fetched.read(most.min(LONGEST_READ)).await;
        self.responses.lock().entry(response).and_modify(|place| *place = Some(fetched));
        bytes.map(Blob)
    }

    fn look_up(&self, lookup: Lookup) -> Result<Reply, Error> {
        let (session, authority) = (self.frame.session(), &self.frame.authority);
        authority.check_admin(lookup.area())?;
        Ok(match lookup {
            Lookup::Tool(name) => Reply::with(session.tool(&name)?),
            Lookup::Packs => Reply::with(session.packs()),
            Lookup::Assets { pack } => Reply::with(session.assets_of(&pack)?),
            Lookup::Asset { pack, name } => Reply::with(Blob(session.usable_pack(&pack)?.copy_of_asset(&name)?)),
            Lookup::Document(name) => Reply::with(trust::document(session, &name)?),
            Lookup::Pinned { name, digest } => trust::check_pinned(session, &name, &digest).map(Reply::with)?,
        })
    }

    fn not_for_a_machine(&self, what: &str) -> Error {
        let cause =
            format!("The machine `{}` asked to {what} for {}, which never does", self.machine, self.frame.name());
        Refusal::new(Rule::Import, cause, "The user should check that machine.").into()
    }
}
