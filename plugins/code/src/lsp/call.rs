//! What lasts for one tool call: its time, its notes and the root.

use std::time::{Duration, Instant};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use toolcrib_kit::paths::{absolute, without_root};
use toolcrib_kit::text;
use toolcrib_sdk::{Output, Result, Value, json, process, session};

/// For a caller that is not known to give up.
const LONGEST: Duration = Duration::from_secs(300);
const PROGRESS_EVERY: Duration = Duration::from_secs(2);
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

pub(super) struct Call {
    /// Absolute, with a slash at the end.
    root: String,
    started: Instant,
    time: Duration,
    told: Instant,
    pub(super) notes: Vec<String>,
}

impl Call {
    pub(super) fn new() -> Result<Self> {
        let time = session::patience().map_or(LONGEST, |most| (Duration::from_millis(most) * 9 / 10).min(LONGEST));
        let (root, started) = (format!("{}/", process::root()?.trim_end_matches('/')), Instant::now());
        Ok(Self { root, started, time, told: started, notes: Vec::new() })
    }

    pub(super) fn is_over(&self) -> bool {
        self.started.elapsed() >= self.time
    }

    /// False once there is only time left to ask for what the server knows so far.
    pub(super) fn can_wait(&self) -> bool {
        self.started.elapsed() < self.time * 4 / 5
    }

    pub(super) fn progress(&mut self, message: impl FnOnce() -> String) {
        if self.told.elapsed() >= PROGRESS_EVERY {
            self.told = Instant::now();
            session::progress(&message(), self.started.elapsed().as_secs(), None);
        }
    }

    pub(super) fn note(&mut self, note: impl AsRef<str>) {
        let note = without_root(note.as_ref());
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    /// Keeps the first of `found`, and says so if there are more.
    pub(super) fn cut<T>(&mut self, found: &mut Vec<T>, limit: usize) {
        if found.len() > limit {
            self.note(format!("The first {limit} of {}. Raise `limit` for more.", found.len()));
            found.truncate(limit);
        }
    }

    /// Relative if it is in the workspace. None for what is no file, such as a class in an archive.
    pub(super) fn path(&self, uri: &str) -> Option<String> {
        let (_, mut path) = uri.split_once(':').filter(|(scheme, _)| scheme.eq_ignore_ascii_case("file"))?;
        if let Some(rest) = path.strip_prefix("//") {
            let (host, rest) = rest.split_at(rest.find('/')?);
            path = (host.is_empty() || host.eq_ignore_ascii_case("localhost")).then_some(rest)?;
        }
        let path = percent_decode_str(path).decode_utf8_lossy();
        Some(path.strip_prefix(&self.root).unwrap_or(&path).to_owned())
    }

    /// `otherwise` stands in for no lines.
    pub(super) fn finish(self, lines: Vec<String>, otherwise: &str, mut data: Value) -> Output {
        let said = if lines.is_empty() { otherwise.to_owned() } else { lines.join("\n") };
        data["notes"] = json!(self.notes);
        Output::from(said + &text::notes(&self.notes)).with_data(&data)
    }
}

pub(super) fn uri(path: &str) -> String {
    format!("file://{}", utf8_percent_encode(&absolute(path), ESCAPED))
}
