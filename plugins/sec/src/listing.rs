//! Long lists in pages, and results that say what they lack.

use toolcrib_kit::text::escaped;
use toolcrib_sdk::{Output, Value, json};

/// The rows that a call asked for.
#[derive(Clone, Copy)]
pub struct Page {
    pub skip: usize,
    pub limit: usize,
}

impl Page {
    /// `offset` is from 1.
    pub fn new(offset: u64, limit: u64) -> Self {
        let count = |number: u64| usize::try_from(number).unwrap_or(usize::MAX);
        Self { skip: count(offset.saturating_sub(1)), limit: count(limit) }
    }

    pub fn of<T>(self, rows: &[T]) -> &[T] {
        let rest = rows.get(self.skip..).unwrap_or_default();
        &rest[..rest.len().min(self.limit)]
    }

    /// Whether another row may follow those in `text`. Long rows end a page early, so that one of the default length
    /// fits a result's text, and any fits a result.
    pub fn has_room(self, shown: usize, text: &str) -> bool {
        shown < self.limit && text.len() < self.limit.saturating_mul(120).clamp(24_000, 5 << 19)
    }

    /// How to go on, if `shown` rows from this page's start are not all of `total`.
    pub fn note(self, shown: usize, total: u64, plural: &str) -> Option<String> {
        let (first, last) = (self.skip as u64 + 1, self.skip as u64 + shown as u64);
        match shown {
            _ if self.skip == 0 && last >= total => None,
            0 => Some(format!("There are {total} {plural}, so none from offset={first}.")),
            _ if last < total => Some(format!("{first}-{last} of {total} {plural}. Go on with offset={}.", last + 1)),
            _ => Some(format!("{first}-{last} of {total} {plural}.")),
        }
    }
}

/// A result. Each of `gaps` says what could not be read, and so why an absence proves nothing. They come first, where
/// no cap cuts them, and are `partial` in the data, which is an object.
pub fn result(text: &str, mut data: Value, gaps: &[String], notes: &[String]) -> Output {
    let marks: String = gaps.iter().map(|gap| format!("[Partial: {}]\n", escaped(gap))).collect();
    data["partial"] = json!(gaps);
    Output::from(format!("{marks}{}{}", text.trim_end(), toolcrib_kit::text::notes(notes))).with_data(&data)
}
