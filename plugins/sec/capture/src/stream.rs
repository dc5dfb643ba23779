//! Finds the messages in one direction of a TCP connection, given its bytes in order.
//!
//! Where no message is under way, the start of each segment is tried as one. That finds a hello after STARTTLS or a
//! proxy's handshake, and requests in a connection that began before the capture.

use httparse::Status;

use crate::cursor::Cursor;
use crate::flows::Application;
use crate::gaps::Gap;
use crate::http::{self, Body, Head};
use crate::{dns, tls};

/// A DNS message of the greatest length fits.
const LONGEST_MESSAGE: usize = 66 << 10;
/// After this many, an unfinished message is parsed again only as the number doubles, or one sent a byte at a time
/// would take quadratic time.
const EAGER_TRIES: u32 = 16;

pub enum Event {
    Dns(dns::Message),
    Hello(tls::Hello),
    /// And whether it is whole.
    Request(http::Request, bool),
    Carries(Application),
    Gap(Gap),
}

pub type Emit<'a> = &'a mut dyn FnMut(Event);

#[derive(Clone, Copy, Default, PartialEq)]
enum State {
    #[default]
    Unknown,
    Dns,
    /// Between requests.
    Http,
    Chunks,
    /// A hello may yet come, after a server's request to retry.
    Tls,
    /// Nothing that follows can hold a name.
    Done,
}

#[derive(Default)]
pub struct Stream {
    state: State,
    /// The start of an unfinished message.
    pending: Vec<u8>,
    tries: u32,
    /// What is left of a body or a chunk.
    skip: u64,
}

enum Step {
    Took(usize),
    More,
    Other,
}

impl Stream {
    pub fn new(port_53: bool) -> Self {
        Self { state: if port_53 { State::Dns } else { State::Unknown }, ..Self::default() }
    }

    pub fn weight(&self) -> usize {
        self.pending.capacity()
    }

    pub fn done(&self) -> bool {
        self.state == State::Done
    }

    pub fn push(&mut self, bytes: &[u8], emit: Emit) {
        if self.pending.is_empty() {
            let rest = self.messages(bytes, false, emit).unwrap_or_default();
            (self.pending, self.tries) = (rest.to_vec(), 0);
            return;
        }
        self.pending.extend_from_slice(bytes);
        self.tries += 1;
        let last = self.pending.len() > LONGEST_MESSAGE + bytes.len();
        if self.tries > EAGER_TRIES && !self.tries.is_power_of_two() && !last {
            return;
        }
        let joined = std::mem::take(&mut self.pending);
        match self.messages(&joined, last, emit) {
            Some(rest) if rest.len() == joined.len() => self.pending = joined,
            Some(rest) => (self.pending, self.tries) = (rest.to_vec(), 0),
            // What was kept only looked like the start of a message.
            None => self.push(bytes, emit),
        }
    }

    /// Steps over bytes that were not captured, and says whether they could have held a name.
    pub fn lose(&mut self, length: u64, emit: Emit) -> bool {
        self.finish(emit);
        let harmless = length <= self.skip || matches!(self.state, State::Tls | State::Done);
        if length > self.skip && self.state == State::Chunks {
            self.state = State::Http;
        }
        self.skip = self.skip.saturating_sub(length);
        !harmless
    }

    /// Takes what it can from an unfinished message.
    pub fn finish(&mut self, emit: Emit) {
        let pending = std::mem::take(&mut self.pending);
        self.messages(&pending, true, emit);
    }

    /// Gives the bytes that need more after them, or None if `bytes` do not even start with a message.
    fn messages<'a>(&mut self, bytes: &'a [u8], last: bool, emit: Emit) -> Option<&'a [u8]> {
        let mut rest = bytes;
        loop {
            let skipped = self.skip.min(rest.len() as u64);
            self.skip -= skipped;
            rest = &rest[skipped as usize..];
            if rest.is_empty() || self.done() {
                return Some(&[]);
            }
            match self.message(rest, last, emit) {
                Step::Took(length) => rest = &rest[length..],
                Step::More if !last => return Some(rest),
                Step::Other if rest.len() == bytes.len() => return None,
                Step::More | Step::Other => return Some(&[]),
            }
        }
    }

    fn message(&mut self, bytes: &[u8], last: bool, emit: Emit) -> Step {
        if self.state == State::Chunks {
            match httparse::parse_chunk_size(bytes) {
                Ok(Status::Complete((length, size))) => {
                    (self.state, self.skip) =
                        if size == 0 { (State::Http, 0) } else { (State::Chunks, size.saturating_add(2)) };
                    return Step::Took(length);
                }
                Ok(Status::Partial) => return Step::More,
                Err(_) => self.state = State::Http,
            }
        }
        // Port 53 is a favourite for other protocols, so these are tried there too.
        if tls::may_start(bytes) {
            return if bytes.len() < 6 { Step::More } else { self.hello(bytes, last, emit) };
        }
        if self.state != State::Tls {
            if let Some(step) = self.request(bytes, last, emit) {
                return step;
            }
            if self.announces(bytes, emit) {
                return Step::Took(bytes.len());
            }
        }
        let message = Cursor(bytes).counted(2);
        match self.state {
            State::Dns if message.is_none() && !last => Step::More,
            State::Dns => {
                let message = message.or(bytes.get(2..)).unwrap_or_default();
                emit(Event::Dns(dns::Message::read(message, false)));
                Step::Took(bytes.len().min(message.len() + 2))
            }
            State::Unknown if let Some(parsed) = message.and_then(dns::Message::recognise) => {
                emit(Event::Dns(parsed));
                self.state = State::Dns;
                Step::Took(message.map_or(0, <[u8]>::len) + 2)
            }
            // A chunked body's trailers, and the empty line that ends them or that old clients add.
            State::Http if let Some(end) = bytes.iter().position(|&byte| byte == b'\n') => {
                if bytes[..end].is_ascii() {
                    Step::Took(end + 1)
                } else {
                    Step::Other
                }
            }
            _ => Step::Other,
        }
    }

    fn hello(&mut self, bytes: &[u8], last: bool, emit: Emit) -> Step {
        let (hello, length) = tls::read(bytes);
        if length.is_none() && !last {
            return Step::More;
        }
        // Once TLS has begun, an encrypted handshake message starts like a hello one time in 256.
        if hello.whole || self.state != State::Tls {
            emit(Event::Hello(hello));
        }
        self.state = State::Tls;
        Step::Took(length.unwrap_or(bytes.len()))
    }

    fn request(&mut self, bytes: &[u8], last: bool, emit: Emit) -> Option<Step> {
        let (request, length) = match http::read(bytes) {
            Head::Whole(request, length) => (request, Some(length)),
            Head::Started(_) | Head::Unsure if !last => return Some(Step::More),
            Head::Started(request) | Head::Malformed(request) => (request, None),
            Head::Unsure | Head::Other => return None,
        };
        (self.state, self.skip) = match request.body {
            _ if length.is_none() => (State::Http, 0),
            Body::Length(length) => (State::Http, length),
            Body::Chunked => (State::Chunks, 0),
        };
        emit(Event::Request(request, length.is_some()));
        Some(Step::Took(length.unwrap_or(bytes.len())))
    }

    /// Recognises a protocol that gives no name in this direction.
    fn announces(&mut self, bytes: &[u8], emit: Emit) -> bool {
        let (state, application) = match bytes {
            _ if self.state != State::Http && bytes.starts_with(b"HTTP/1.") => (State::Done, Application::Http),
            _ if bytes.starts_with(b"SSH-2.0-") => (State::Done, Application::Ssh),
            _ if bytes.starts_with(b"PRI * HTTP/2.0\r\n") => {
                emit(Event::Gap(Gap::Opaque("cleartext HTTP/2")));
                (State::Done, Application::Http)
            }
            _ if self.state != State::Http && tls::is_record(bytes) => (State::Tls, Application::Tls),
            _ => return false,
        };
        self.state = state;
        emit(Event::Carries(application));
        true
    }
}
