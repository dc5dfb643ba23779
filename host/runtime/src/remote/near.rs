//! The user's side: which calls go to a machine, and sending them there.

mod line;
mod needs;
mod policy;
mod seats;
mod workspace;

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use serde::de::DeserializeOwned;
use serde_json::Value;
use toolcrib_link::channel::LARGEST_MESSAGE;
use toolcrib_policy::{AdminArea, Capabilities, Error, Role, Rule, Use, escape_controls, quote};

pub(crate) use self::line::Lines;
use self::needs::InFlight;
use self::seats::Seat;
pub(crate) use self::seats::Seats;
pub(crate) use self::workspace::{Remote, settle};
use super::messages::{Blob, Deed, Done, Outcome, Request};
use crate::approval::Question;
use crate::frame::Frame;
use crate::imports::wit;
use crate::{CallError, Output, processes, results};

const PART: usize = 4 << 20;
/// Parsed JSON takes many times the room of its text.
const LARGEST_ERRAND_REPLY: usize = 4 << 20;
const MOST_NOTES: usize = 16;
const LONGEST_NOTE: usize = 4000;

/// Whether the call runs on its workspace's machine.
pub(crate) fn is_forwarded(frame: &Frame, arguments: &str) -> bool {
    if frame.session().machine().is_none() {
        return false;
    }
    let (whole, asked) = (&frame.tool.owner.pack.manifest().capabilities, &frame.tool.spec().capabilities);
    // The user's servers are near, and so are the clients' files that name them.
    if whole.admin.contains(&AdminArea::Servers) || processes::stays_near(frame, arguments) {
        return false;
    }
    match saved_output(frame, arguments) {
        Some(path) => frame.files(|files| files.open(&path)).is_err(),
        // The session is near, so the pack that steers it goes only where it must.
        None if whole.admin.contains(&AdminArea::Mode) => needs_the_machine(asked),
        // Any other's tools stay together, since they share their state and their compiled code.
        None => needs_the_machine(whole),
    }
}

fn needs_the_machine(asked: &Capabilities) -> bool {
    [Use::Read, Use::Write, Use::Folders, Use::Programs].into_iter().any(|kind| asked.has(kind))
}

/// The saved output that the call names, which lies wherever its own call ran.
fn saved_output(frame: &Frame, arguments: &str) -> Option<String> {
    frame.authority.check_admin(AdminArea::Outputs).ok()?;
    let arguments: Value = arguments.parse().ok()?;
    let id = frame.tool.spec().argument(Role::Output, &arguments).as_str();
    let id = id.or_else(|| arguments["path"].as_str()?.strip_prefix("output:"))?;
    Some(format!("output:{}", id.trim().trim_start_matches("output:")))
}

/// Runs the tool once, on its workspace's machine.
pub(crate) async fn forward(frame: &Arc<Frame>, arguments: &str) -> Result<Output, CallError> {
    frame.tally.is_elsewhere.store(true, Relaxed);
    // Far has a clock for it. The guest that waits here has one too.
    let _paused = frame.caller.is_some().then(|| frame.top.idle.pause());
    let reached = Seat::of(frame.session(), None, Some(frame)).await;
    let seat = reached.inspect_err(|error| frame.note_refusal(error))?;
    let mut outcome = run(&seat, frame, arguments).await?;
    if outcome.is_none() {
        copy_pack(&seat, frame).await.inspect_err(|error| frame.note_refusal(error))?;
        outcome = run(&seat, frame, arguments).await?;
    }
    let gone = || Error::failed(format!("The machine `{}` lost the pack's file. Try again.", seat.line.machine.id));
    // Far has checked and cut it, but that is only its word, and it knows none of near's secrets.
    let returned = outcome.ok_or_else(gone)?.into_result().map(Into::into).map_err(|error| {
        *frame.tally.last_rule.lock() = error.rule;
        wit::Error { kind: error.kind.into(), message: error.message, data: error.data }
    });
    results::finish(frame, Ok(returned))
}

/// None if far lacks the pack, and so ran nothing.
async fn run(seat: &Seat, frame: &Arc<Frame>, arguments: &str) -> Result<Option<Outcome>, Error> {
    frame.tally.attempts.fetch_add(1, Relaxed);
    let outcome = work(seat, frame, Deed::Run(arguments.to_owned()), LARGEST_MESSAGE).await?;
    if matches!(outcome, None | Some(Outcome::Failure { ran: false, .. })) {
        frame.tally.attempts.fetch_sub(1, Relaxed);
    }
    Ok(outcome)
}

/// Has a process import done on `machine`, in its working folder, or with none in the session's remote workspace.
pub(crate) async fn errand(frame: &Arc<Frame>, machine: Option<&str>, errand: Value) -> Result<Value, Error> {
    let _paused = frame.top.idle.pause();
    let seat = Seat::of(frame.session(), machine, Some(frame)).await?;
    work(&seat, frame, Deed::Errand(errand), LARGEST_ERRAND_REPLY).await.map_err(|mut error| {
        // Far's remedy is for a workspace.
        if let (Some(id), Some(Rule::Root)) = (machine, error.rule) {
            error.message += &format!(" With machine={id}, though, the root is its `folder` in machines.toml.");
        }
        error
    })
}

/// Asks for something of the remote workspace's machine, as `admin.request` does.
pub(crate) async fn request(frame: &Arc<Frame>, kind: &str, value: &str, reason: &str) -> Result<(), Error> {
    let seat = Seat::of(frame.session(), None, Some(frame)).await?;
    let deed = Deed::Request { kind: kind.to_owned(), value: value.to_owned(), reason: reason.to_owned() };
    work(&seat, frame, deed, LARGEST_MESSAGE).await
}

/// Sends a deed once, and meets its needs until it is done.
async fn work<T: DeserializeOwned>(seat: &Seat, frame: &Arc<Frame>, deed: Deed, most: usize) -> Result<T, Error> {
    let (line, work) = (&seat.line, policy::work(seat, frame, deed));
    frame.upwards().for_each(|frame| line.watch(&frame.tool.owner));
    let mut flight = InFlight::begin(line, frame);
    let done: Done<T> = line.peer.request_as(flight.id, &Request::Work(Box::new(work)), most).await?;
    flight.is_done = true;
    if done.had_effect {
        frame.note_effect();
    }
    let brief = |note: &String| escape_controls(&note[..note.floor_char_boundary(LONGEST_NOTE)]).into_owned();
    // One call may make any number of errands, and its notes come on top of its cap.
    let mut notes = frame.top.notes.lock();
    let room = MOST_NOTES.saturating_sub(notes.len());
    notes.extend(done.notes.iter().take(room).map(brief));
    Ok(done.value?)
}

async fn copy_pack(seat: &Seat, frame: &Frame) -> Result<(), Error> {
    let (pack, peer, machine) = (&frame.tool.owner.pack, &seat.line.peer, &seat.line.machine.id);
    let (manifest, digest) = (pack.manifest(), pack.digest());
    let question = Question {
        rule: Rule::Grant,
        text: format!("{} wants its pack copied to the machine `{machine}`, to run beside its files", frame.name()),
        detail: format!(
            "{} {}, {} bytes\nsha256:{digest}",
            quote(manifest.name.as_str()),
            manifest.version,
            pack.bytes().len()
        ),
        remedy: "The user can make one call to it with `toolcrib --yes`.".to_owned(),
        subjects: Vec::new(),
    };
    apart(frame, frame.ask(question)).await?;
    let upload = peer.number();
    for part in pack.bytes().chunks(PART).chain([&[][..]]) {
        peer.request::<()>(&Request::Store { upload, digest: digest.to_owned(), part: Blob(part.to_vec()) }).await?;
    }
    Ok(())
}

/// A yes to copying something must not pass, with the pack, for a yes to its call.
async fn apart<T>(frame: &Frame, asking: impl Future<Output = T>) -> T {
    let approved = frame.approved.load(Relaxed);
    let outcome = asking.await;
    frame.approved.store(approved, Relaxed);
    outcome
}
