//! Lifts the quotes and expansions out of a word.

use std::mem;

use super::{Lifter, Piece, REFERENCE, Trouble};

/// The parser tries each `[` of a word as an array index, twice over.
const MOST_BRACKETS: usize = 3;
/// How far to look for the `))` that tells arithmetic from two subshells.
const LONGEST_ARITHMETIC: usize = 1024;

pub(super) fn ends_word(c: char) -> bool {
    " \t\n;&|<>()".contains(c)
}

fn is_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

impl<'a> Lifter<'a> {
    pub(super) fn word(&mut self, in_command: bool) -> String {
        let (mut word, mut brackets) = (String::new(), 0);
        loop {
            if self.eat("<(") || self.eat(">(") {
                let commands = self.substitution();
                word += &self.add(Piece::Pipe(commands));
                continue;
            }
            if self.rest.starts_with(ends_word) {
                return word;
            }
            let Some(c) = self.next() else { return word };
            brackets += usize::from(c == '[');
            if let Some(lifted) = self.special(c) {
                word += &lifted;
            } else if "?*+@!".contains(c) && (in_command || !word.is_empty()) && self.eat("(") {
                // An extended glob may match anything.
                word += &format!("*{}", self.enclosed('(', ')'));
            } else if REFERENCE.contains(&c) || (c == '[' && brackets > MOST_BRACKETS) {
                word += &self.literal(&c.to_string());
            } else {
                word.push(c);
            }
        }
    }

    /// What a character outside quotes begins, if anything.
    fn special(&mut self, c: char) -> Option<String> {
        Some(match c {
            '\\' => match self.next() {
                Some('\n') => String::new(),
                escaped => self.literal(&escaped.unwrap_or('\\').to_string()),
            },
            '\'' => {
                let text = self.single_quoted();
                self.literal(text)
            }
            '"' => self.interpolated(true),
            '`' => self.backticks(false),
            '$' => self.dollar(false),
            _ => return None,
        })
    }

    fn single_quoted(&mut self) -> &'a str {
        let text = self.take_while(|c| c != '\'');
        self.expect("'");
        text
    }

    fn expect(&mut self, end: &str) {
        if !self.eat(end) {
            self.note(Trouble::Syntax);
        }
    }

    /// The inside of double quotes, or else all that is left, as in a heredoc.
    pub(super) fn interpolated(&mut self, in_quotes: bool) -> String {
        let (mut flat, mut text) = (String::new(), String::new());
        loop {
            match self.next() {
                Some('"') if in_quotes => break,
                Some('\\') if self.eat("\n") => {}
                Some('\\') if self.rest.starts_with(['$', '`', '\\']) || (in_quotes && self.rest.starts_with('"')) => {
                    text.extend(self.next());
                }
                Some(c @ ('$' | '`')) => {
                    if !text.is_empty() {
                        flat += &self.literal(&mem::take(&mut text));
                    }
                    flat += &if c == '$' { self.dollar(true) } else { self.backticks(true) };
                }
                Some(c) => text.push(c),
                None if in_quotes => break self.note(Trouble::Syntax),
                None => break,
            }
        }
        if flat.is_empty() || !text.is_empty() {
            flat += &self.literal(&text);
        }
        flat
    }

    fn dollar(&mut self, quoted: bool) -> String {
        while self.eat("\\\n") {}
        if let Some(inner) = self.arithmetic() {
            inner + &self.add(Piece::Computed { quoted: true })
        } else if self.eat("(") {
            let commands = self.substitution();
            self.add(Piece::Output { commands, quoted })
        } else if self.eat("[") {
            self.enclosed('[', ']') + &self.add(Piece::Computed { quoted: true })
        } else if self.eat("{") {
            let name = self.take_while(|c| is_name(c) || c == '@');
            let guarded = [":?", ":-", ":="].iter().any(|operator| self.rest.starts_with(operator));
            let piece = if !name.is_empty() && (guarded || self.rest.starts_with('}')) {
                Piece::Variable { name: name.into(), guarded, quoted }
            } else {
                // `"${list[@]}"` gives several words in spite of its quotes.
                Piece::Computed { quoted: quoted && !self.rest.starts_with("[@]") && name != "@" }
            };
            self.enclosed('}', '}') + &self.add(piece)
        } else if !quoted && self.eat("'") {
            let text = self.ansi_c();
            self.literal(&text)
        } else if !quoted && self.eat("\"") {
            self.interpolated(true)
        } else {
            let is_special = self.rest.starts_with(|c: char| c.is_ascii_digit() || "@*#?-$!".contains(c));
            let name = if is_special { self.next().into_iter().collect() } else { self.take_while(is_name).to_owned() };
            if name.is_empty() {
                return self.literal("$");
            }
            self.add(Piece::Variable { name: name.into(), guarded: false, quoted })
        }
    }

    fn substitution(&mut self) -> std::rc::Rc<str> {
        // A line end in here does not begin the body of a heredoc out there.
        let outer = mem::take(&mut self.pending);
        let commands = self.deeper(|lifter| lifter.commands(true));
        let inner = mem::replace(&mut self.pending, outer);
        self.pending.extend(inner);
        commands
    }

    fn backticks(&mut self, quoted: bool) -> String {
        let mut text = String::new();
        loop {
            match self.next() {
                Some('`') => break,
                Some('\\') if self.rest.starts_with(['$', '`', '\\']) || (quoted && self.rest.starts_with('"')) => {
                    text.extend(self.next());
                }
                Some(c) => text.push(c),
                None => break self.note(Trouble::Syntax),
            }
        }
        let commands = self.apart(&text, |lifter| lifter.commands(false));
        self.add(Piece::Output { commands, quoted })
    }

    /// The expansions of a `((…))` that starts here. As in bash, `((a); b)` is not one.
    pub(super) fn arithmetic(&mut self) -> Option<String> {
        let inside = self.rest.strip_prefix("((")?;
        let (mut depth, mut quote, mut escaped) = (1, None, false);
        let end = inside.bytes().take(LONGEST_ARITHMETIC).position(|byte| {
            match (byte, quote) {
                _ if mem::take(&mut escaped) => {}
                (b'\\', None | Some(b'"')) => escaped = true,
                (b'\'' | b'"', None) => quote = Some(byte),
                (_, Some(open)) if byte == open => quote = None,
                (b'(', None) => depth += 1,
                (b')', None) => depth -= 1,
                _ => {}
            }
            depth == 0
        })?;
        self.rest = inside[end..].strip_prefix("))")?;
        let inner = self.apart(&inside[..end], |lifter| lifter.interpolated(false));
        Some(self.add(Piece::Aside(inner)))
    }

    /// The expansions up to the `close` that matches an `open` just read.
    fn enclosed(&mut self, open: char, close: char) -> String {
        let inner = self.deeper(|lifter| {
            let (mut inner, mut depth) = (String::new(), 1);
            while depth > 0 {
                match lifter.next() {
                    Some(c) if c == close => depth -= 1,
                    Some('<' | '>') if lifter.eat("(") => {
                        let commands = lifter.substitution();
                        inner += &lifter.add(Piece::Pipe(commands));
                    }
                    Some(c) if c == open => depth += 1,
                    // Single quotes do not always stop an expansion in here.
                    Some('\'') => {
                        let text = lifter.single_quoted();
                        inner += &lifter.apart(text, |lifter| lifter.interpolated(false));
                    }
                    Some(c) => inner.extend(lifter.special(c)),
                    None => {
                        lifter.note(Trouble::Syntax);
                        break;
                    }
                }
            }
            inner
        });
        if inner.is_empty() { String::new() } else { self.add(Piece::Aside(inner)) }
    }

    /// The value of a `$'…'`.
    pub(super) fn ansi_c(&mut self) -> String {
        let mut text = String::new();
        loop {
            text += self.take_while(|c| c != '\'' && c != '\\');
            if !self.eat("\\") {
                self.expect("'");
                return text;
            }
            if let Some(c) = self.code(8, 3) {
                text.push(c);
                continue;
            }
            let escaped = match self.next() {
                Some('x') => self.code(16, 2),
                Some('u') => self.code(16, 4),
                Some('U') => self.code(16, 8),
                Some('n') => Some('\n'),
                Some('t') => Some('\t'),
                Some('r') => Some('\r'),
                Some('e' | 'E') => Some('\u{1b}'),
                Some(c @ ('\\' | '\'' | '"' | '?')) => Some(c),
                _ => None,
            };
            text.push(escaped.unwrap_or(crate::word::UNKNOWN));
        }
    }

    fn code(&mut self, radix: u32, most: usize) -> Option<char> {
        let (digits, rest) = self.rest.split_at(self.rest.chars().take(most).take_while(|c| c.is_digit(radix)).count());
        self.rest = rest;
        let code = u32::from_str_radix(digits, radix).ok()?;
        char::from_u32(if radix == 8 { code & 0xff } else { code })
    }
}
