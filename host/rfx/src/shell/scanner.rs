//! Copies shell text, turning each placeholder into a reference that suits its quoting, and notes
//! the simple commands on the way.

use std::mem;

use toolcrib_rfx_plan::Demand;

use super::documents::Pending;

/// A placeholder is its value's index between two of these.
pub(super) const MARK: char = '\0';
/// In a word's text, whatever is only known at run time.
pub(super) const HOLE: char = '\0';
const DEEPEST: usize = 32;
const RESERVED: [&str; 11] = ["coproc", "if", "then", "else", "elif", "while", "until", "do", "!", "{", "time"];
/// Longest first.
const REDIRECTIONS: [&str; 10] = ["<<<", "&>>", ">>", ">&", "<&", "&>", "<>", ">|", "<", ">"];

pub(super) type Result<T = ()> = std::result::Result<T, String>;

#[derive(Default)]
pub(super) struct Word {
    /// Without its quotes.
    pub(super) text: String,
    /// The values in it, at any depth.
    pub(super) values: Vec<usize>,
    /// Whether it has an expansion of the script's own.
    pub(super) is_computed: bool,
    /// Whether it has one outside quotes.
    pub(super) splits: bool,
    /// Whether it has a `]` outside quotes.
    pub(super) is_bracketed: bool,
    /// Whether it has a process substitution.
    has_pipe: bool,
}

impl Word {
    /// Whether, as a file, it is an open descriptor and not something on disk.
    pub(super) fn is_stream(&self) -> bool {
        let (folder, name) = self.text.rsplit_once('/').unwrap_or(("", &self.text));
        let is_number = name.starts_with(HOLE) || name.parse::<u32>().is_ok();
        self.has_pipe
            || ["-", "stdin", "stdout", "stderr"].contains(&name)
            || (is_number && folder.split('/').any(|part| part == "fd"))
    }
}

#[derive(Default)]
pub(super) struct Command {
    pub(super) words: Vec<Word>,
    /// The values in its heredocs and here-strings.
    pub(super) input: Vec<usize>,
    /// The text of those.
    pub(super) documents: Vec<String>,
    /// Whether a redirection of its own replaces its stdin.
    pub(super) has_own_stdin: bool,
    /// Whether any input of its own has an expansion, or comes from another descriptor.
    pub(super) has_computed_input: bool,
}

#[derive(Default)]
pub(super) struct Scanner {
    text: String,
    at: usize,
    depth: usize,
    pub(super) pending: Vec<Pending>,
    pub(super) out: String,
    pub(super) commands: Vec<Command>,
    /// Each value that has been placed, in order.
    pub(super) seen: Vec<usize>,
    pub(super) demands: Vec<(usize, Demand)>,
    /// Whether bash may expand a second time something that is only known at run time.
    pub(super) rereads: bool,
}

pub(super) fn variable(index: usize) -> String {
    format!("RFX_{}", index + 1)
}

pub(super) fn ends_word(c: char) -> bool {
    " \t\n;&|<>()".contains(c)
}

impl Scanner {
    pub(super) fn scan(text: String) -> Result<Self> {
        let mut scanner = Self::default();
        scanner.within(text, |scanner| scanner.list(false))?;
        Ok(scanner)
    }

    /// Reads commands to the end, or if `nested` through the `)` that closes a substitution.
    pub(super) fn list(&mut self, nested: bool) -> Result {
        // For each open construct, whether it is a `case`, in which a lone `)` ends a pattern.
        let (mut open, mut current) = (Vec::new(), self.begin());
        loop {
            while self.copy(" ") || self.copy("\t") || self.copy("\\\n") {}
            let words = &self.commands[current].words;
            let may_count = words.is_empty() || (words.len() == 1 && words[0].text == "for");
            if self.rest().is_empty() {
                return if nested { Err(unclosed("$(")) } else { Ok(()) };
            } else if self.rest().starts_with('#') {
                let comment = self.take_while(|c| c != '\n');
                self.out.extend(comment.split(MARK).step_by(2));
            } else if self.copy("\n") {
                self.documents()?;
                current = self.begin();
            } else if may_count && self.at_arithmetic() && self.copy("((") {
                self.arithmetic("))")?;
            } else if self.copy("(") {
                open.push(false);
                current = self.begin();
            } else if self.copy(")") {
                if open.is_empty() && nested {
                    return Ok(());
                }
                open.pop_if(|is_case| !*is_case);
                current = self.begin();
            } else if self.redirection(current)? {
            } else if self.copy(";") || self.copy("&") || self.copy("|") {
                current = self.begin();
            } else {
                let word = self.word()?;
                let words = &mut self.commands[current].words;
                let is_first = words.is_empty();
                if is_first && word.text == "case" {
                    open.push(true);
                } else if is_first && word.text == "esac" {
                    open.pop_if(|is_case| *is_case);
                }
                if word.text == "{" && words.first().is_some_and(|first| first.text == "function") {
                    current = self.begin();
                } else if !(is_first && RESERVED.contains(&word.text.as_str())) {
                    words.push(word);
                }
            }
        }
    }

    fn begin(&mut self) -> usize {
        self.commands.push(Command::default());
        self.commands.len() - 1
    }

    /// Reads a redirection and its target, if one starts here.
    fn redirection(&mut self, command: usize) -> Result<bool> {
        let operator = self.rest().trim_start_matches(|c: char| c.is_ascii_digit());
        if !(operator.starts_with(['<', '>']) || self.rest().starts_with("&>")) || operator[1..].starts_with('(') {
            return Ok(false);
        }
        let descriptor = self.take_while(|c| c.is_ascii_digit());
        self.out += &descriptor;
        let is_input = self.rest().starts_with('<');
        self.commands[command].has_own_stdin |= is_input && ["", "0"].contains(&descriptor.as_str());
        if !self.rest().starts_with("<<<") && self.copy("<<") {
            return self.announce_document(command).map(|()| true);
        }
        let operator = REDIRECTIONS.into_iter().find(|operator| self.copy(operator));
        while self.copy(" ") || self.copy("\t") {}
        let target = self.word()?;
        let duplicates = matches!(operator, Some(">&" | "<&"));
        // bash expands this target once more when it is not a number.
        self.rereads |= duplicates && target.text.contains(HOLE);
        if is_input {
            self.commands[command].has_computed_input |= duplicates || target.is_computed || target.is_stream();
            self.commands[command].input.extend(target.values);
            self.commands[command].documents.extend((operator == Some("<<<")).then_some(target.text));
        }
        Ok(true)
    }

    fn word(&mut self) -> Result<Word> {
        let (mut word, first) = (Word::default(), self.seen.len());
        loop {
            if self.copy("<(") || self.copy(">(") {
                self.substitution()?;
                word.has_pipe = true;
                word.text.push(HOLE);
            } else if self.rest().is_empty() || self.rest().starts_with(ends_word) {
                word.values = self.seen[first..].to_vec();
                return Ok(word);
            } else {
                self.bare(&mut word)?;
            }
        }
    }

    /// Puts a reference to the value that stands here, if one does, between `before` and `after`.
    pub(super) fn value(&mut self, before: &str, after: &str) -> Option<usize> {
        let (index, _) = self.rest().strip_prefix(MARK)?.split_once(MARK)?;
        let (length, index) = (index.len() + 2, index.parse().ok()?);
        self.at += length;
        self.out += &format!("{before}${{{}}}{after}", variable(index));
        self.seen.push(index);
        Some(index)
    }

    /// Reads another text in place of this one.
    pub(super) fn within(&mut self, text: String, read: impl FnOnce(&mut Self) -> Result) -> Result {
        let outer = (mem::replace(&mut self.text, text), mem::take(&mut self.at));
        self.deeper(read)?;
        (self.text, self.at) = outer;
        Ok(())
    }

    pub(super) fn deeper(&mut self, read: impl FnOnce(&mut Self) -> Result) -> Result {
        if self.depth == DEEPEST {
            return Err(format!("the command nests more than {DEEPEST} deep: flatten it"));
        }
        self.depth += 1;
        read(self)?;
        self.depth -= 1;
        Ok(())
    }

    pub(super) fn rest(&self) -> &str {
        &self.text[self.at..]
    }

    pub(super) fn skip(&mut self, start: &str) -> bool {
        let found = self.rest().starts_with(start);
        self.at += if found { start.len() } else { 0 };
        found
    }

    pub(super) fn copy(&mut self, start: &str) -> bool {
        let found = self.skip(start);
        self.out += if found { start } else { "" };
        found
    }

    pub(super) fn take(&mut self) -> Option<char> {
        let c = self.rest().chars().next()?;
        self.at += c.len_utf8();
        Some(c)
    }

    pub(super) fn copy_one(&mut self) -> Option<char> {
        self.take().inspect(|c| self.out.push(*c))
    }

    pub(super) fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> String {
        let taken: String = self.rest().chars().take_while(|c| wanted(*c)).collect();
        self.at += taken.len();
        taken
    }
}

pub(super) fn unclosed(what: &str) -> String {
    format!("the command has a {what} that is never closed")
}
