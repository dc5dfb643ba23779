//! Keeps known secrets out of results and the audit log.
//!
//! Results lose only secrets that were registered: a model must be able to read and edit a file
//! that merely looks as if it held one. The log is read by nobody who needs the exact text, so it
//! loses whatever looks like a secret too.

mod excerpt;
mod forms;
mod shapes;
mod values;

use std::borrow::Cow;
use std::collections::HashSet;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Acquire, Ordering::Release};

use aho_corasick::AhoCorasick;
use parking_lot::Mutex;
use serde_json::Value;

use crate::Session;
pub(crate) use forms::of as forms;

const MARK: &str = "[redacted]";
/// Anything shorter is in every text.
const SHORTEST_SECRET: usize = 4;
/// The searcher takes many times the room of its secrets.
const MOST_BYTES: usize = 1 << 20;

#[derive(Default)]
pub(crate) struct Redactor {
    any: AtomicBool,
    known: Mutex<Known>,
}

#[derive(Default)]
struct Known {
    secrets: HashSet<String>,
    bytes: usize,
    overflowed: bool,
    /// Built when it is first needed after a change.
    searcher: Option<Arc<AhoCorasick>>,
}

/// The parts of a text to hide.
#[derive(Default)]
struct Spans(Vec<Range<usize>>);

impl Session {
    /// Keeps `secret` out of the results and audit events of this session, and of those that it came from or that
    /// come from it, from now on. One of fewer than four bytes is ignored.
    pub fn redact(&self, secret: &str) {
        self.0.redactor.add(secret);
    }
}

/// The text with whatever looks like a secret replaced by what `mask` makes of it.
pub(crate) fn mask_likely(text: &str, mask: impl Fn(&str) -> String) -> String {
    let (mut spans, mut shown, mut at) = (Vec::new(), String::new(), 0);
    shapes::find(text, &mut spans);
    for span in spans {
        shown = shown + &text[at..span.start] + &mask(&text[span.clone()]);
        at = span.end;
    }
    shown + &text[at..]
}

impl Redactor {
    /// Redacts `secret` from now on.
    pub(crate) fn add(&self, secret: &str) {
        let secret = secret.trim();
        let mut known = self.known.lock();
        if secret.len() < SHORTEST_SECRET || known.secrets.contains(secret) {
            return;
        }
        if known.bytes + secret.len() > MOST_BYTES {
            if !std::mem::replace(&mut known.overflowed, true) {
                tracing::warn!("This session has more than 1 MiB of secrets. The rest are not redacted.");
            }
            return;
        }
        known.bytes += secret.len();
        known.secrets.insert(secret.to_owned());
        known.searcher = None;
        self.any.store(true, Release);
    }

    /// Redacts the values in a file such as `.env`, which a command is about to be given.
    pub(crate) fn add_values_of(&self, file: &[u8]) {
        let text = toolcrib_policy::decode_document(file).unwrap_or_else(|_| String::from_utf8_lossy(file));
        values::secrets_in(&text).iter().for_each(|secret| self.add(secret));
    }

    /// Removes the known secrets from `text`.
    pub(crate) fn redact(&self, text: &mut String) {
        if let Some(searcher) = self.searcher()
            && let Cow::Owned(redacted) = Spans::of(&searcher, text).hide(text, text.len())
        {
            *text = redacted;
        }
    }

    /// Overwrites them in a stretch of a log, whose offsets must stay as they are.
    pub(crate) fn blank(&self, bytes: &mut [u8]) {
        let Some(searcher) = self.searcher() else { return };
        let Spans(spans) = Spans::of(&searcher, bytes);
        spans.into_iter().for_each(|span| bytes[span].fill(b'*'));
    }

    /// How far a secret may reach past either end of such a stretch.
    pub(crate) fn reach(&self) -> usize {
        self.searcher().map_or(0, |searcher| searcher.max_pattern_len())
    }

    /// Removes them from a valid JSON document, which stays valid. It goes by tokens, since a
    /// parsed document takes many times the room of its text and has a limit on its depth.
    pub(crate) fn redact_json(&self, json: &mut String) {
        let Some(searcher) = self.searcher() else { return };
        let (mut redacted, mut copied) = (String::new(), 0);
        for token in scalars(json) {
            let written = &json[token.clone()];
            let decoded = written.contains('\\').then(|| serde_json::from_str::<String>(written).ok());
            let text = decoded.as_ref().and_then(Option::as_deref).unwrap_or_else(|| written.trim_matches('"'));
            if let Cow::Owned(hidden) = Spans::of(&searcher, text).hide(text, text.len()) {
                redacted += &json[copied..token.start];
                redacted += &Value::String(hidden).to_string();
                copied = token.end;
            }
        }
        if copied > 0 {
            *json = redacted + &json[copied..];
        }
    }

    fn searcher(&self) -> Option<Arc<AhoCorasick>> {
        if !self.any.load(Acquire) {
            return None;
        }
        let Known { secrets, searcher, .. } = &mut *self.known.lock();
        let build = || {
            let forms: HashSet<_> = secrets.iter().flat_map(|secret| forms::of(secret)).collect();
            Arc::new(AhoCorasick::new(forms).expect("`MOST_BYTES` is far below the searcher's limits"))
        };
        Some(searcher.get_or_insert_with(build).clone())
    }
}

/// Where the strings, keys included, and the numbers of a JSON document are.
fn scalars(json: &str) -> impl Iterator<Item = Range<usize>> {
    let (bytes, mut at) = (json.as_bytes(), 0);
    std::iter::from_fn(move || {
        let start = at + bytes.get(at..)?.iter().position(|byte| matches!(byte, b'"' | b'-' | b'0'..=b'9'))?;
        at = start + 1;
        if bytes[start] == b'"' {
            loop {
                at += memchr::memchr2(b'"', b'\\', bytes.get(at..)?)? + 1;
                match bytes[at - 1] {
                    b'"' => break,
                    _ => at += 1,
                }
            }
        } else {
            at += bytes[at..].iter().take_while(|byte| byte.is_ascii_digit() || b".eE+-".contains(byte)).count();
        }
        Some(start..at)
    })
}

impl Spans {
    /// Overlapping matches count, or one secret could leave the tail of another showing.
    fn of(searcher: &AhoCorasick, text: &(impl AsRef<[u8]> + ?Sized)) -> Self {
        let mut spans = Self::default();
        for found in searcher.find_overlapping_iter(text) {
            match spans.0.last_mut() {
                Some(last) if found.start() <= last.end => *last = last.start.min(found.start())..found.end(),
                _ => spans.0.push(found.range()),
            }
        }
        spans
    }

    /// The text up to `end`, with a mark for each span that starts before it.
    fn hide(mut self, text: &str, end: usize) -> Cow<'_, str> {
        if self.0.is_empty() {
            return Cow::Borrowed(&text[..end]);
        }
        self.0.sort_unstable_by_key(|span| span.start);
        let (mut shown, mut at) = (String::new(), 0);
        for span in self.0.iter().take_while(|span| span.start < end) {
            if span.start > at || shown.is_empty() {
                shown += &text[at..span.start];
                shown += MARK;
            }
            at = at.max(span.end);
        }
        Cow::Owned(shown + text.get(at..end).unwrap_or_default())
    }
}

#[cfg(test)]
mod tests {
    use base64::Engine;
    use base64::prelude::BASE64_STANDARD;

    use super::*;

    fn redacted(secrets: &[&str], text: &str) -> String {
        let (redactor, mut text) = (Redactor::default(), text.to_owned());
        secrets.iter().for_each(|secret| redactor.add(secret));
        redactor.redact(&mut text);
        text
    }

    #[test]
    fn secrets_that_overlap_leave_nothing_showing() {
        assert_eq!(redacted(&["abcdef", "defghi", "bcde"], "é abcdefghi é abcdef"), "é [redacted] é [redacted]");
        assert_eq!(redacted(&["", "a"], "a b"), "a b");
    }

    #[test]
    fn encoded_forms_go_too() {
        let secret = "p@ss w/rd+\"1234é";
        for text in ["p%40ss%20w%2Frd%2B%221234%C3%A9", "p%40ss+w%2Frd%2B%221234%C3%A9", "p@ss w/rd+\\\"1234é"] {
            assert_eq!(redacted(&[secret], text), MARK, "{text}");
        }
        assert_eq!(redacted(&[secret], &BASE64_STANDARD.encode(secret)), MARK);
        for user in ["a:", "ab:", "abc:"] {
            let left = redacted(&[secret], &BASE64_STANDARD.encode(format!("{user}{secret}\n")));
            assert!(left.contains(MARK) && left.len() <= MARK.len() + 10, "{left}");
        }
    }

    #[test]
    fn data_stays_json() {
        let redactor = Redactor::default();
        ["hun\"ter2", "31415926", "true"].iter().for_each(|secret| redactor.add(secret));
        let mut json = r#"{"a\\":"x \u0068un\"ter2","hun\"ter2":[31415926,1e400,true,"é"]}"#.to_owned();
        redactor.redact_json(&mut json);
        assert_eq!(json, r#"{"a\\":"x [redacted]","[redacted]":["[redacted]",1e400,true,"é"]}"#);
    }
}
