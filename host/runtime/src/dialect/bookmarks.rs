//! Where a session's reads were cut, for a dialect in which the same read again goes on from there.

use parking_lot::Mutex;
use serde_json::Value;

use crate::Output;

const MOST_KEPT: usize = 64;
/// A read with any of these says for itself which part it wants.
const PLACES: [&str; 4] = ["offset", "limit", "column", "paths"];

/// Each path as it was given, and its first unread line. The oldest is first.
#[derive(Default)]
pub(crate) struct Bookmarks(Mutex<Vec<(String, u64)>>);

impl Bookmarks {
    /// Takes out the file's bookmark. A read of the whole file then starts there, and its path is returned.
    pub(super) fn resume(&self, arguments: &mut Value) -> Option<String> {
        let path = arguments["path"].as_str()?.to_owned();
        let next = self.0.lock().extract_if(.., |(known, _)| *known == path).last();
        if PLACES.iter().any(|name| !arguments[name].is_null()) {
            return None;
        }
        if let Some((_, next)) = next {
            arguments["offset"] = next.into();
        }
        Some(path)
    }

    pub(super) fn keep(&self, path: &str, read: &Output) {
        let data = read.data.as_deref().and_then(|data| data.parse::<Value>().ok());
        let mut kept = self.0.lock();
        kept.extend(data.and_then(|data| data["next_offset"].as_u64()).map(|next| (path.to_owned(), next)));
        if kept.len() > MOST_KEPT {
            kept.remove(0);
        }
    }

    /// For when files may have changed, or an edit found that one has. Its next read must start at the top.
    pub(super) fn clear(&self) {
        self.0.lock().clear();
    }
}
