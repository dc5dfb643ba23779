//! Indicators of compromise.
//!
//! The stream's narrow and wide text each go down a lane, which undoes defanging and searches a window at a time. A
//! pattern finds candidates of each kind, and a function then judges each by its shape and its neighbours.

mod fangs;
mod hosts;
mod kinds;
mod lane;
mod registry;
mod table;
mod url;

pub use fangs::defanged;
pub use kinds::Kind;
use lane::{Lane, Search};
pub use table::{Findings, Indicator};

use crate::scan::{Encoding, Found, Scanner, is_printable};

/// Nothing shorter is worth searching, and a binary is full of such runs.
const SHORTEST: usize = 4;

/// What a stream seems to be, from its start. Its ASCII and UTF-16 strings are searched whatever it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// Text in UTF-8.
    Utf8,
    /// Text in some other encoding that extends ASCII.
    Legacy,
    /// Text in UTF-16, the low byte first.
    Utf16Le,
    /// Text in UTF-16, the high byte first.
    Utf16Be,
    /// Not text.
    Binary,
}

/// Finds and counts indicators.
pub struct Extractor {
    form: Form,
    search: Search,
    narrow: Lane,
    /// The length of the narrow lane's last line.
    run: usize,
    wide: Lane,
    scanner: Scanner,
    strings: WideStrings,
    /// Half of a UTF-16 unit.
    odd_byte: Option<u8>,
}

#[derive(Default)]
struct WideStrings {
    /// Where the last ASCII string ended.
    ascii_end: u64,
    cut: u64,
}

impl WideStrings {
    fn take(&mut self, found: Found, lane: &mut Lane) {
        if found.encoding == Encoding::Ascii {
            self.ascii_end = found.position + found.length;
            return;
        }
        // An ASCII string's last character and its terminator read as the first character of a wide string after it.
        let borrowed = self.ascii_end == found.position + 1;
        lane.pending.extend_from_slice(&found.text[usize::from(borrowed)..]);
        lane.pending.push(b'\n');
        self.cut += u64::from(found.length > found.text.len() as u64);
    }
}

impl Extractor {
    /// With `doubtful`, those that look like something else are kept too.
    pub fn new(form: Form, kinds: &[Kind], doubtful: bool) -> Self {
        let is_utf16 = matches!(form, Form::Utf16Le | Form::Utf16Be);
        Self {
            form,
            search: Search::new(kinds, doubtful),
            narrow: Lane::new(matches!(form, Form::Utf8 | Form::Legacy)),
            run: 0,
            wide: Lane::new(is_utf16),
            scanner: Scanner::new(None, SHORTEST as u32),
            strings: WideStrings::default(),
            odd_byte: None,
        }
    }

    /// Takes the next bytes.
    pub fn feed(&mut self, piece: &[u8]) {
        self.read_narrow(piece);
        match self.form {
            Form::Utf16Le => self.decode(piece, u16::from_le_bytes),
            Form::Utf16Be => self.decode(piece, u16::from_be_bytes),
            _ => self.scanner.feed(piece, &mut |found| self.strings.take(found, &mut self.wide)),
        }
        // The end of the narrow lane may yet turn out to be a short run, and be taken back.
        self.narrow.advance(SHORTEST, &mut self.search);
        self.wide.advance(0, &mut self.search);
    }

    /// Ends the stream.
    pub fn finish(mut self) -> Findings {
        self.read_narrow(b"\n");
        self.scanner.finish(&mut |found| self.strings.take(found, &mut self.wide));
        self.narrow.finish(&mut self.search);
        self.wide.finish(&mut self.search);
        self.search.table.findings(self.strings.cut)
    }

    /// Makes a line of each run of text that is long enough.
    fn read_narrow(&mut self, piece: &[u8]) {
        let (lines, is_utf8) = (&mut self.narrow.pending, self.form == Form::Utf8);
        let (mut end, mut run) = (lines.len(), self.run);
        lines.resize(end + piece.len(), 0);
        for &byte in piece {
            let is_text = is_printable(byte) | (is_utf8 & !byte.is_ascii());
            lines[end] = if is_text { byte } else { b'\n' };
            end = if is_text | (run >= SHORTEST) { end + 1 } else { end - run };
            run = if is_text { SHORTEST.min(run + 1) } else { 0 };
        }
        lines.truncate(end);
        self.run = run;
    }

    fn decode(&mut self, piece: &[u8], unit: fn([u8; 2]) -> u16) {
        for &byte in piece {
            let Some(first) = self.odd_byte.take() else {
                self.odd_byte = Some(byte);
                continue;
            };
            // No indicator has a character that takes two units.
            let character = char::from_u32(unit([first, byte]).into()).filter(|c| *c == '\t' || !c.is_control());
            self.wide.pending.extend_from_slice(character.unwrap_or('\n').encode_utf8(&mut [0; 4]).as_bytes());
        }
    }
}
