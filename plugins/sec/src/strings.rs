//! `sec.strings`.

use std::fmt::Write;

use serde::Serialize;
use toolcrib_kit::text::escaped;
use toolcrib_sdk::{Error, Output, Result, json, serde_json};
use toolcrib_strings::Pattern;
use toolcrib_strings::scan::{Encoding, Found, KEPT, Scanner};

use crate::input::Input;
use crate::listing::{self, Page};
use crate::{StringsArgs, StringsEncoding};

/// Characters shown of one string.
const SHOWN: usize = 2000;
/// Of those, how many come before a match that would be out of sight.
const BEFORE_MATCH: usize = 100;

pub fn run(args: StringsArgs) -> Result<Output> {
    let pattern = args.pattern.as_deref().map(Pattern::new).transpose();
    let pattern = pattern.map_err(|error| Error::invalid(format!("`pattern` is not a regex over ASCII: {error}")))?;
    let only = match args.encoding {
        StringsEncoding::All => None,
        StringsEncoding::Ascii => Some(Encoding::Ascii),
        StringsEncoding::Utf16le => Some(Encoding::Utf16Le),
        StringsEncoding::Utf16be => Some(Encoding::Utf16Be),
    };
    let page = Page::new(args.offset, args.limit);
    let mut list = List { page, pattern, total: 0, unsearched: 0, text: String::new(), rows: Vec::new() };

    let mut input = Input::open(&args.path)?;
    let mut scanner = Scanner::new(only, args.min_length as u32);
    let mut gaps = input.stream(|piece| scanner.feed(piece, &mut |found| list.add(found)))?;
    scanner.finish(&mut |found| list.add(found));

    if list.unsearched > 0 {
        gaps.push(format!(
            "the pattern was tried on only the first {KEPT} characters of {} of the strings",
            list.unsearched
        ));
    }
    if list.total == 0 {
        let matching = if list.pattern.is_some() { " match the pattern" } else { "" };
        list.text = format!("No strings of {} or more characters{matching}.", args.min_length);
    }
    let note = page.note(list.rows.len(), list.total, "strings");
    let data = Data { path: &input.path, total: list.total, strings: &list.rows, partial: &gaps };
    let data = serde_json::to_string(&data).ok();
    Ok(Output { data, ..listing::result(&list.text, json!({}), &gaps, note.as_slice()) })
}

/// Not a `Value`, since making one for each row of a long page takes longer than finding the strings.
#[derive(Serialize)]
struct Data<'a> {
    path: &'a str,
    total: u64,
    strings: &'a [Row],
    partial: &'a [String],
}

#[derive(Serialize)]
struct Row {
    position: u64,
    encoding: &'static str,
    length: u64,
    text: String,
    /// The characters before `text`.
    #[serde(skip_serializing_if = "Option::is_none")]
    skipped: Option<usize>,
}

/// Counts every string, and keeps the page's.
struct List {
    page: Page,
    pattern: Option<Pattern>,
    total: u64,
    /// Strings that may match in the part that was not kept.
    unsearched: u64,
    text: String,
    rows: Vec<Row>,
}

impl List {
    fn add(&mut self, Found { position, encoding, length, text }: Found) {
        let Some(matched) = self.pattern.as_ref().map_or(Some(0..0), |pattern| pattern.find(text, 0)) else {
            self.unsearched += u64::from(length > text.len() as u64);
            return;
        };
        self.total += 1;
        if self.total <= self.page.skip as u64 || !self.page.has_room(self.rows.len(), &self.text) {
            return;
        }
        let from = if matched.end > SHOWN { matched.start.saturating_sub(BEFORE_MATCH) } else { 0 };
        let text = str::from_utf8(&text[from..text.len().min(from + SHOWN)]).unwrap_or_default();
        _ = write!(self.text, "{position:#x}");
        if encoding != Encoding::Ascii {
            self.text.extend([":", encoding.name()]);
        }
        self.text += if from > 0 { " …" } else { " " };
        // A tab is the only character of a string that needs it.
        match text.contains('\t') {
            true => self.text += &escaped(text),
            false => self.text += text,
        }
        if (text.len() as u64) < length {
            _ = write!(self.text, "… [{length} characters]");
        }
        self.text.push('\n');
        let skipped = (from > 0).then_some(from);
        self.rows.push(Row { position, encoding: encoding.name(), length, text: text.to_owned(), skipped });
    }
}
