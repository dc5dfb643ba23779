//! Heredocs.

use std::mem;
use std::ops::Range;

use super::scanner::{MARK, Result, Scanner, Word, ends_word, unclosed};

/// A heredoc whose body is still to come.
pub(super) struct Pending {
    command: usize,
    tag: String,
    /// Where the tag stands in the output, if it is quoted there.
    quoted: Option<Range<usize>>,
    strips_tabs: bool,
}

impl Scanner {
    /// Reads what follows `<<`.
    pub(super) fn announce_document(&mut self, command: usize) -> Result {
        let strips_tabs = self.copy("-");
        while self.copy(" ") || self.copy("\t") {}
        let (start, mut tag) = (self.out.len(), String::new());
        while !self.rest().starts_with(ends_word)
            && let Some(c) = self.copy_one()
        {
            match c {
                '\\' => tag.extend(self.copy_one()),
                '\'' | '"' => {
                    let inside = self.take_while(|inner| inner != c);
                    self.out += &inside;
                    self.copy_one().ok_or_else(|| unclosed("quote"))?;
                    tag += &inside;
                }
                _ => tag.push(c),
            }
        }
        if tag.contains([MARK, '$']) {
            return Err("a heredoc's delimiter must be a plain word, such as EOF, with no placeholder".to_owned());
        }
        let quoted = (self.out[start..] != tag).then_some(start..self.out.len());
        self.pending.push(Pending { command, tag, quoted, strips_tabs });
        Ok(())
    }

    /// Reads the bodies that start here.
    pub(super) fn documents(&mut self) -> Result {
        for pending in mem::take(&mut self.pending) {
            let (first, (mut body, last_line)) = (self.seen.len(), self.body(&pending));
            self.commands[pending.command].documents.push(body.clone());
            match pending.quoted {
                Some(_) if !body.contains(MARK) => self.out += &body,
                quoted => {
                    // Nothing expands under a quoted tag, so the quoting moves from the tag into the body.
                    if let Some(place) = quoted {
                        let is_plain = |c: char| c.is_ascii_alphanumeric() || c == '_';
                        if pending.tag.is_empty() || !pending.tag.chars().all(is_plain) {
                            return Err(
                                "a heredoc with a placeholder needs a plain word, such as 'EOF', as its delimiter"
                                    .to_owned(),
                            );
                        }
                        // The same length, so that the places of other tags stay right.
                        self.out.replace_range(place.clone(), &format!("{:1$}", pending.tag, place.len()));
                        body = body.replace('\\', r"\\").replace('$', r"\$").replace('`', r"\`");
                    }
                    let mut text = Word::default();
                    self.within(body, |scanner| scanner.interpolated(&mut text, false))?;
                    self.commands[pending.command].has_computed_input |= text.is_computed;
                }
            }
            self.out += &last_line;
            self.commands[pending.command].input.extend(&self.seen[first..]);
        }
        Ok(())
    }

    /// Takes the body, and the line that ends it.
    fn body(&mut self, pending: &Pending) -> (String, String) {
        let (mut body, mut continued) = (String::new(), false);
        while !self.rest().is_empty() {
            let line = self.take_while(|c| c != '\n');
            let end = if self.skip("\n") { "\n" } else { "" };
            let bare = if pending.strips_tabs { line.trim_start_matches('\t') } else { &line };
            if bare == pending.tag && !continued {
                return (body, line + end);
            }
            continued = pending.quoted.is_none() && (line.len() - line.trim_end_matches('\\').len()) % 2 == 1;
            body.extend([&line, end]);
        }
        (body, String::new())
    }
}
