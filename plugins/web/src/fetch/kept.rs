//! Keeps long pages for the session, so that their parts come from one download and fit together.
//!
//! A failure here only costs a download, so none is reported.

use std::time::{Duration, SystemTime};

use toolcrib_kit::reply::{Reply, request};
use toolcrib_sdk::state::{self, Lifetime};
use toolcrib_sdk::{ErrorKind, Result, serde_json};

use super::ACCEPT;
use super::document::{self, Document};

/// How long a page is trusted whose server does not say whether it has changed.
const UNVERSIONED: Duration = Duration::from_secs(600);

pub(super) struct Kept {
    pub(super) document: Document,
    since: SystemTime,
}

pub(super) fn find(url: &str) -> Option<Kept> {
    let mut value = state::open(Lifetime::Session).ok()?.get(url).ok()??;
    let body = value.split_off(value.iter().position(|&byte| byte == b'\n')? + 1);
    let (since, document) = serde_json::from_slice(&value).ok()?;
    Some(Kept { document: Document { body, ..document }, since })
}

/// Keeps a download, or forgets the one before it.
pub(super) fn keep(url: &str, document: &Document, is_long: bool) {
    let Ok(store) = state::open(Lifetime::Session) else { return };
    let is_wanted = is_long && document.may_be_kept && document.cut.is_none();
    let head = serde_json::to_vec(&(SystemTime::now(), document)).ok().filter(|_| is_wanted);
    let value = head.map(|head| [&head[..], b"\n", &document.body].concat());
    if store.set(url, value.as_deref()).is_err() {
        // The store is full, and the page being read matters most.
        let all = store.scan("", None, u32::MAX).unwrap_or_default();
        let _ = store.set_many(&all.into_iter().map(|(key, _)| (key, None)).collect::<Vec<_>>());
        let _ = store.set(url, value.as_deref());
    }
}

impl Kept {
    /// Always asks the server: the store is shared with calls that hold other hosts, and only a request shows
    /// that this one may reach the page.
    pub(super) fn is_current(&self, url: &str, time: Duration) -> Result<bool> {
        let reply = match Reply::to(request("HEAD", url, ACCEPT, time)) {
            Err(error) if matches!(error.kind, ErrorKind::Timeout | ErrorKind::Denied) => return Err(error),
            // Some servers hang up on HEAD.
            Err(_) => return Ok(false),
            Ok(reply) => reply,
        };
        let is_recent = self.since.elapsed().is_ok_and(|age| age < UNVERSIONED);
        let is_same = match document::version(&reply).zip(self.document.version.as_deref()) {
            Some((now, then)) if reply.is_success() => now == then,
            _ => is_recent && (reply.is_success() || matches!(reply.status, 405 | 501)),
        };
        Ok(is_same && reply.url == self.document.url)
    }
}
