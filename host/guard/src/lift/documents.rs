//! Lifts heredocs, each of which becomes a here-string.

use std::mem;

use super::words::ends_word;
use super::{Lifter, Piece, Trouble};

/// A heredoc whose body is still to come.
pub(super) struct Pending {
    piece: usize,
    tag: String,
    quoted: bool,
    strips_tabs: bool,
}

impl Lifter<'_> {
    /// Reads the tag after `<<`, and returns a reference to the body.
    pub(super) fn announce_document(&mut self, strips_tabs: bool) -> String {
        self.skip_blanks();
        let (mut tag, mut quoted) = (String::new(), false);
        while !self.rest.starts_with(ends_word)
            && let Some(c) = self.next()
        {
            match c {
                '\\' if self.eat("\n") => continue,
                '\\' => tag.extend(self.next()),
                '$' if self.eat("'") => tag += &self.ansi_c(),
                '$' if self.rest.starts_with('"') => {}
                '\'' | '"' => {
                    let text = self.take_while(|inner| inner != c);
                    if self.next().is_none() || text.contains('\\') {
                        self.note(Trouble::Syntax);
                    }
                    tag += text;
                }
                _ => {
                    tag.push(c);
                    continue;
                }
            }
            quoted = true;
        }
        self.pending.push(Pending { piece: self.pieces.len(), tag, quoted, strips_tabs });
        self.literal("")
    }

    /// Reads the bodies that start here.
    pub(super) fn documents(&mut self, nested: bool) {
        for pending in mem::take(&mut self.pending) {
            let body = self.body(&pending, nested);
            self.pieces[pending.piece] = if pending.quoted {
                Piece::Literal(body.into())
            } else {
                Piece::Document(self.apart(&body, |lifter| lifter.interpolated(false)))
            };
        }
    }

    fn body(&mut self, pending: &Pending, nested: bool) -> String {
        let mut body = String::new();
        while !self.rest.is_empty() {
            if pending.strips_tabs {
                self.take_while(|c| c == '\t');
            }
            // bash lets the tag share its line with the end of a substitution.
            if nested
                && let Some(after) = self.rest.strip_prefix(&pending.tag)
                && after.trim_start_matches(' ').starts_with(')')
            {
                self.rest = after;
                break;
            }
            let line = self.line(!pending.quoted);
            if line == pending.tag {
                break;
            }
            body.extend([&line, "\n"]);
        }
        body
    }

    fn line(&mut self, continues: bool) -> String {
        let mut line = String::new();
        loop {
            let part = self.take_while(|c| c != '\n');
            line += part;
            let backslashes = part.len() - part.trim_end_matches('\\').len();
            if !(self.eat("\n") && continues && backslashes % 2 == 1) {
                return line;
            }
            line.pop();
        }
    }
}
