//! Quotes and expansions, each with its own way to refer to a value.

use std::mem;

use toolcrib_rfx_plan::Demand;

use super::scanner::{HOLE, MARK, Result, Scanner, Word, unclosed};

/// How far to look for the `))` that tells arithmetic from two subshells.
const LONGEST_ARITHMETIC: usize = 4096;

fn is_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

impl Scanner {
    /// Reads one piece of a word, outside quotes.
    pub(super) fn bare(&mut self, word: &mut Word) -> Result {
        // A backslash would make the value's first character literal, which it is anyway.
        if self.before_value('\\') {
            self.take();
        }
        if self.value("\"", "\"").is_some() {
            word.text.push(HOLE);
        } else if self.copy("\\") {
            word.text.extend(self.copy_one().filter(|c| *c != '\n'));
        } else if self.copy("'") {
            self.single_quoted(word, "'")?;
        } else if self.copy("$'") {
            self.single_quoted(word, "$'")?;
        } else if self.copy("\"") || self.copy("$\"") {
            self.interpolated(word, true)?;
        } else if self.expansion(word, false)? {
            word.splits = true;
        } else {
            word.is_bracketed |= self.rest().starts_with(']');
            word.text.extend(self.copy_one());
        }
        Ok(())
    }

    /// A value steps out of the quotes, which `opening` then opens again.
    fn single_quoted(&mut self, word: &mut Word, opening: &str) -> Result {
        let reopen = format!("\"{opening}");
        while !self.copy("'") {
            if self.value("'\"", &reopen).is_some() {
                word.text.push(HOLE);
            } else if opening == "$'" && self.rest().starts_with('\\') {
                self.escape(word);
            } else {
                word.text.push(self.copy_one().ok_or_else(|| unclosed("single quote"))?);
            }
        }
        Ok(())
    }

    /// The inside of double quotes, or else all that is left, as in a heredoc.
    pub(super) fn interpolated(&mut self, word: &mut Word, in_quotes: bool) -> Result {
        while !(in_quotes && self.copy("\"")) {
            if self.value("", "").is_some() {
                word.text.push(HOLE);
            } else if self.rest().starts_with('\\') {
                self.escape(word);
            } else if !self.expansion(word, true)? {
                match self.copy_one() {
                    Some(c) => word.text.push(c),
                    None if in_quotes => return Err(unclosed("double quote")),
                    None => break,
                }
            }
        }
        Ok(())
    }

    /// A backslash in quotes. Before a value it stands for itself.
    fn escape(&mut self, word: &mut Word) {
        if self.before_value('\\') {
            self.out.push('\\');
        } else {
            self.copy_one();
        }
        word.text.extend(self.copy_one());
    }

    fn before_value(&self, c: char) -> bool {
        self.rest().strip_prefix(c).is_some_and(|rest| rest.starts_with(MARK))
    }

    /// Reads what a `$` or a backtick begins here, if anything.
    fn expansion(&mut self, word: &mut Word, quoted: bool) -> Result<bool> {
        if self.before_value('$') {
            self.out.push('\\');
            return Ok(false);
        } else if self.skip("`") {
            self.backticks(quoted)?;
        } else if !self.copy("$") {
            return Ok(false);
        } else if self.at_arithmetic() && self.copy("((") {
            self.arithmetic("))")?;
        } else if self.copy("(") {
            self.substitution()?;
        } else if self.copy("[") {
            self.arithmetic("]")?;
        } else if self.copy("{") {
            self.deeper(|scanner| scanner.parameter(quoted))?;
        } else if !self.copy("$") && !self.rest().starts_with(|c| is_name(c) || "@*#?-!".contains(c)) {
            word.text.push('$');
            return Ok(true);
        }
        word.text.push(HOLE);
        word.is_computed = true;
        Ok(true)
    }

    pub(super) fn substitution(&mut self) -> Result {
        // A line end in here does not begin the body of a heredoc out there.
        let outer = mem::take(&mut self.pending);
        self.deeper(|scanner| scanner.list(true))?;
        self.pending.splice(..0, outer);
        Ok(())
    }

    /// Backticks become `$(…)`, which needs no second layer of escapes.
    fn backticks(&mut self, quoted: bool) -> Result {
        let mut inner = String::new();
        while !self.skip("`") {
            let escapes = |rest: &str| rest.starts_with(['$', '`', '\\']) || (quoted && rest.starts_with('"'));
            if self.rest().strip_prefix('\\').is_some_and(escapes) {
                self.take();
            }
            inner.push(self.take().ok_or_else(|| unclosed("backtick"))?);
        }
        let end = if inner.contains('#') || inner.contains("<<") { "\n)" } else { " )" };
        let outer = mem::take(&mut self.pending);
        self.out += "$( ";
        self.within(inner, |scanner| scanner.list(false))?;
        self.out += end;
        self.pending = outer;
        Ok(())
    }

    /// What follows `${`.
    fn parameter(&mut self, quoted: bool) -> Result {
        self.rereads |= self.copy("!");
        self.copy("#");
        let name = self.take_while(is_name);
        self.out += &name;
        if name.is_empty() && self.rest().starts_with(['@', '*', '?', '-', '$']) {
            self.copy_one();
        }
        if self.copy("[") {
            self.arithmetic("]")?;
        }
        self.rereads |= self.copy("@");
        if self.rest().starts_with(MARK) {
            return Err("a value cannot name a variable, as it does after `${` here".to_owned());
        }
        let is_default = self.rest().strip_prefix(':').unwrap_or(self.rest()).starts_with(['-', '=', '?', '+']);
        if !is_default && self.copy(":") {
            return self.arithmetic("}");
        }
        let word = &mut Word::default();
        while !self.copy("}") {
            if self.rest().is_empty() {
                return Err(unclosed("${"));
            } else if quoted && is_default && self.copy("'") {
                // Here single quotes stand for themselves.
            } else {
                self.bare(word)?;
            }
        }
        Ok(())
    }

    /// Whether a `((` starts here. As in bash, `((a); b)` is not one.
    pub(super) fn at_arithmetic(&self) -> bool {
        let Some(inside) = self.rest().strip_prefix("((") else { return false };
        let mut depth = 1;
        let end = inside.bytes().take(LONGEST_ARITHMETIC).position(|byte| {
            depth += i32::from(byte == b'(') - i32::from(byte == b')');
            depth == 0
        });
        end.is_none_or(|end| inside[end..].starts_with("))"))
    }

    /// Reads through `close`. bash evaluates the text of any variable in here, and with it what its
    /// subscripts substitute.
    pub(super) fn arithmetic(&mut self, close: &str) -> Result {
        self.deeper(|scanner| {
            let mut depth = 0;
            while !(depth <= 0 && scanner.copy(close)) {
                if scanner.before_value('\\') || scanner.before_value('$') {
                    scanner.take();
                }
                if let Some(index) = scanner.value("", "") {
                    scanner.demands.push((index, Demand::Integer));
                } else if scanner.expansion(&mut Word::default(), true)? {
                    scanner.rereads = true;
                } else {
                    let c = scanner.copy_one().ok_or_else(|| unclosed("piece of arithmetic"))?;
                    depth += i32::from("([".contains(c)) - i32::from(")]".contains(c));
                    scanner.rereads |= c.is_ascii_alphabetic() || c == '_';
                }
            }
            Ok(())
        })
    }
}
