//! How Rust's threads reach Python's.

use std::collections::VecDeque;
use std::io::{Read, Write};
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use toolcrib::{CallError, Output, Progress};

use crate::failure::Failure;
use crate::process::check_not_forked;
use crate::request::Request;

/// Past this many unread messages, progress is dropped.
const BACKLOG: usize = 4096;

pub(crate) enum Message {
    Done(Result<Output, CallError>),
    Progress(Progress),
    Request(Request),
    /// The request of this id was answered, or is no longer wanted.
    Over(u64),
}

/// An addressee's key, the kind of message, and what it holds.
type Letter = (u64, &'static str, Py<PyAny>);

/// Messages for one sync call, or for all the calls of one event loop.
#[pyclass(frozen, module = "toolcrib._native")]
pub(crate) struct Mailbox(Arc<Queue>);

#[derive(Default)]
struct Queue {
    messages: Mutex<VecDeque<(u64, Message)>>,
    arrived: Condvar,
    /// For an event loop. The second end is readable while there are messages.
    bell: Option<(UnixStream, UnixStream)>,
}

/// One addressee in a mailbox.
#[derive(Clone)]
pub(crate) struct Address(Arc<Queue>, u64);

impl Address {
    pub(crate) fn post(&self, message: Message) {
        let mut messages = self.0.messages.lock();
        if messages.len() >= BACKLOG && matches!(message, Message::Progress(_)) {
            return;
        }
        if let Some(mut bell) = self.0.bell.as_ref().map(|(end, _)| end).filter(|_| messages.is_empty()) {
            // It is empty, and its other end is open, so this cannot fail.
            let _ = bell.write(&[0]);
        }
        messages.push_back((self.1, message));
        drop(messages);
        self.0.arrived.notify_all();
    }
}

impl FromPyObject<'_, '_> for Address {
    type Error = PyErr;

    fn extract(pair: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        let (mailbox, key): (Bound<'_, Mailbox>, u64) = pair.extract()?;
        Ok(Self(mailbox.get().0.clone(), key))
    }
}

#[pymethods]
impl Mailbox {
    #[new]
    fn new() -> Self {
        Self(Arc::default())
    }

    /// One to read with `drain`, and the descriptor that says when.
    #[staticmethod]
    fn with_bell() -> PyResult<(Self, RawFd)> {
        let (ring, hear) = UnixStream::pair()?;
        hear.set_nonblocking(true)?;
        let descriptor = hear.as_raw_fd();
        Ok((Self(Arc::new(Queue { bell: Some((ring, hear)), ..Queue::default() })), descriptor))
    }

    /// Every message, without waiting.
    fn drain(&self, py: Python<'_>) -> PyResult<Vec<Letter>> {
        check_not_forked().map_err(Failure::from)?;
        let mut messages = self.0.messages.lock();
        if let Some(mut bell) = self.0.bell.as_ref().map(|(_, end)| end) {
            // It fails only if nothing was posted.
            let _ = bell.read(&mut [0]);
        }
        let taken = std::mem::take(&mut *messages);
        drop(messages);
        taken.into_iter().map(|(key, message)| letter(py, key, message)).collect()
    }

    /// Waits for any message but the result of a job other than `key`, since several threads may be reading.
    fn take(&self, py: Python<'_>, key: u64, milliseconds: u32) -> PyResult<Option<Letter>> {
        check_not_forked().map_err(Failure::from)?;
        let deadline = Instant::now() + Duration::from_millis(milliseconds.into());
        let is_wanted = |(to, message): &(u64, Message)| *to == key || !matches!(message, Message::Done(_));
        let taken = py.detach(|| {
            let mut messages = self.0.messages.lock();
            loop {
                if let Some(place) = messages.iter().position(is_wanted) {
                    return messages.remove(place);
                }
                if self.0.arrived.wait_until(&mut messages, deadline).timed_out() {
                    return None;
                }
            }
        });
        taken.map(|(key, message)| letter(py, key, message)).transpose()
    }
}

fn letter(py: Python<'_>, key: u64, message: Message) -> PyResult<Letter> {
    let (kind, content) = match message {
        Message::Done(Ok(Output { text, data, images, .. })) => {
            let images: Vec<_> = images.into_iter().map(|image| (image.media_type, image.bytes)).collect();
            ("done", (text, data, images).into_py_any(py)?)
        }
        Message::Done(Err(CallError { kind, message, rule, data, ran, .. })) => {
            ("failed", (kind.to_string(), message, rule.map(|rule| rule.to_string()), data, ran).into_py_any(py)?)
        }
        Message::Progress(Progress { message, done, total, .. }) => {
            ("progress", (message, done, total).into_py_any(py)?)
        }
        Message::Request(request) => ("request", request.into_py_any(py)?),
        Message::Over(id) => ("over", id.into_py_any(py)?),
    };
    Ok((key, kind, content))
}
