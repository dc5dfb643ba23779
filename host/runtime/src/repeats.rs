//! Notices a model that makes the same call again and again.
//!
//! The count lives in memory. The disk is read at a session's first call, and is written only
//! while a session is marked, so that restarting the server does not start the count again.

#![allow(clippy::disallowed_methods, reason = "the host's own files, not the workspace's")]

use std::io::{self, Write};
use std::path::PathBuf;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};
use toolcrib_workspace::create_private_folder;

use crate::audit::Recorder;
use crate::frame::{Frame, Top};
use crate::{AuditKind, Error, Session};

const FORMAT: u64 = 1;
/// This many identical calls mark the session.
const MARKED: u32 = 3;
/// The note is at its firmest by then, so later counts need not be saved.
const MOST_COUNTED: u32 = 10;

/// None until the saved mark has been looked for.
#[derive(Default)]
pub(crate) struct Repeats(Mutex<Option<Run>>);

/// Identical calls in a row.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Run {
    format: u64,
    /// A digest, since arguments can be large or secret.
    call: [u8; 32],
    count: u32,
}

/// Counts a call that was admitted. Its arguments are coerced, so their order and spelling make no difference.
pub(crate) fn note(frame: &Frame, arguments: &str) {
    if frame.caller.is_none() {
        count(&frame.recorder, &frame.top, (!frame.tool.spec().polling).then_some(arguments));
    }
}

/// Counts a call that was turned away. Only an excerpt of its arguments is left, and the error.
pub(crate) fn note_turned_away(recorder: &Recorder, top: &Top, excerpt: &Value, error: &Error) {
    if recorder.caller.is_none() {
        count(recorder, top, Some(&format!("{excerpt}{error}")));
    }
}

/// Counts a top-level call. With nothing to tell it by, it only ends the run before it.
fn count(recorder: &Recorder, top: &Top, identity: Option<&str>) {
    let session = &recorder.session;
    if is_one_shot(session) {
        return;
    }
    let call = identity.map(|text| Sha256::new_with_prefix(&recorder.name).chain_update([0]).chain_update(text));
    let call = call.map(|digest| digest.finalize().into());
    let mut held = session.0.repeats.0.lock();
    let run = held.get_or_insert_with(|| load(session));
    if call != Some(run.call) {
        end(recorder, run);
    }
    let Some(call) = call else { return };
    *run = Run { format: FORMAT, call, count: run.count.saturating_add(1) };
    if run.count < MARKED {
        return;
    }
    if run.count <= MOST_COUNTED
        && let Err(error) = save(session, run)
    {
        tracing::debug!("The mark for repeated calls will not outlast this server: {error}");
    }
    top.notes.lock().push(wording(run.count));
    recorder.record(|| AuditKind::Repeated { count: run.count });
}

impl Session {
    /// Says that the user has sent the model a message. That ends a run of identical calls, and
    /// takes away the session's mark: the user may well have asked for the same thing again.
    pub fn note_user_message(&self) {
        if !is_one_shot(self) {
            let recorder = Recorder { session: self.clone(), call: 0, caller: None, name: String::new(), pack: None };
            end(&recorder, self.0.repeats.0.lock().get_or_insert_with(|| load(self)));
        }
    }
}

/// Its caller is a person or a script, who repeats on purpose.
fn is_one_shot(session: &Session) -> bool {
    session.0.reads.is_none()
}

fn end(recorder: &Recorder, run: &mut Run) {
    let ended = std::mem::take(run);
    if ended.count >= MARKED {
        // Another session in the workspace may have saved a mark of its own since.
        if load(&recorder.session).call == ended.call {
            let _ = std::fs::remove_file(file(&recorder.session));
        }
        recorder.record(|| AuditKind::MovedOn);
    }
}

fn wording(count: u32) -> String {
    match count {
        ..=MARKED => format!("This is the same call {count} times in a row. If it is not helping, try another way."),
        4..=5 => format!(
            "This is the same call {count} times in a row, and repeating it is unlikely to help. \
             Change the arguments or use another tool."
        ),
        6..MOST_COUNTED => format!(
            "Stop: this is the same call {count} times in a row. Do not make it again. Tell the user what is in your way."
        ),
        MOST_COUNTED.. => format!(
            "Stop: this is the same call {MOST_COUNTED} or more times in a row. Do not make it again. \
             Tell the user what is in your way."
        ),
    }
}

fn file(session: &Session) -> PathBuf {
    session.0.workspace.state_folder().join("repeats.json")
}

/// A mark that cannot be read is no mark: it is only advice.
fn load(session: &Session) -> Run {
    let saved = std::fs::read(file(session)).ok().and_then(|bytes| serde_json::from_slice::<Run>(&bytes).ok());
    saved.filter(|run| run.format == FORMAT).unwrap_or_default()
}

fn save(session: &Session, run: &Run) -> io::Result<()> {
    let folder = session.0.workspace.state_folder();
    create_private_folder(folder)?;
    let mut staged = tempfile::NamedTempFile::new_in(folder)?;
    staged.write_all(&serde_json::to_vec(run)?)?;
    staged.persist(file(session))?;
    Ok(())
}
