//! Bounds shell text before it is parsed.
//!
//! brush-parser recurses without a limit, and backtracks exponentially on nested or unclosed
//! expansions. It also loses its place at a `)` inside a heredoc or a `case` within `$(…)`. So one
//! pass lifts everything quoted or nested out of the text into [`Piece`]s, and counts what still
//! nests. The parser is given *flat* text: bare words, operators and references to pieces. Each
//! substitution is a flat text of its own.

mod documents;
mod words;

use std::rc::Rc;

use documents::Pending;

/// How deep anything may nest.
pub(crate) const DEEPEST: usize = 48;
/// The parser reads the last arm of a `case` twice, so each level doubles its work.
const DEEPEST_CASE: usize = 4;
/// A reference is a piece's index between these two.
const REFERENCE: [char; 2] = ['\u{2}', '\u{3}'];
/// Longest first, so that the first match is the one that bash takes.
const OPERATORS: [&str; 21] = [
    ";;&", "&>>", "<<<", "<<-", ";;", ";&", "&&", "||", "|&", "&>", "<<", ">>", "<&", ">&", "<>", ">|", ";", "&", "|",
    "<", ">",
];
const COUNTED: [&str; 13] =
    ["if", "while", "until", "for", "select", "{", "case", "[[", "coproc", "fi", "done", "}", "esac"];

/// A part of a word. The texts inside are flat.
#[derive(Clone, Debug)]
pub(crate) enum Piece {
    /// Quoted or escaped text.
    Literal(Rc<str>),
    /// `$name`, or with `guarded` a form such as `${name:?}` that does not come out empty.
    Variable { name: Rc<str>, guarded: bool, quoted: bool },
    /// Arithmetic, or a parameter that is worked on.
    Computed { quoted: bool },
    /// Expansions that are made, but whose value does not show in the word.
    Aside(Rc<str>),
    /// `$(…)` or backticks.
    Output { commands: Rc<str>, quoted: bool },
    /// `<(…)` or `>(…)`.
    Pipe(Rc<str>),
    /// The body of a heredoc, as one word.
    Document(Rc<str>),
}

/// Why a text was not read in full.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Trouble {
    Syntax,
    Limit,
}

/// A stretch of a flat word.
pub(crate) enum Part<'a> {
    Bare(&'a str),
    Lifted(usize),
}

pub(crate) fn parts(word: &str) -> impl Iterator<Item = Part<'_>> {
    word.split(REFERENCE).enumerate().filter(|(_, text)| !text.is_empty()).map(|(at, text)| match text.parse() {
        Ok(index) if at % 2 == 1 => Part::Lifted(index),
        _ => Part::Bare(text),
    })
}

/// The flat form of `text`, as far as it could be read. Its pieces are added to `pieces`.
pub(crate) fn lift(text: &str, pieces: &mut Vec<Piece>) -> (String, Option<Trouble>) {
    let mut lifter = Lifter { rest: text, pieces, pending: Vec::new(), depth: 0, trouble: None };
    (lifter.commands(false), lifter.trouble)
}

struct Lifter<'a> {
    rest: &'a str,
    pieces: &'a mut Vec<Piece>,
    /// Heredocs whose bodies start after the next line end.
    pending: Vec<Pending>,
    depth: usize,
    trouble: Option<Trouble>,
}

/// A construct that has begun and not ended.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Open {
    Parenthesis,
    Array,
    Block,
    CaseSubject,
    CaseIn,
    CasePattern,
    CaseArm,
}

/// One flat text in the making.
#[derive(Default)]
struct Flat {
    text: String,
    open: Vec<Open>,
    /// Whether the next word cannot begin a command, and so cannot be a reserved word.
    in_command: bool,
    last_word: String,
}

impl Flat {
    fn top(&self) -> Option<Open> {
        self.open.last().copied()
    }

    fn turn(&mut self, into: Open) {
        self.open.pop();
        self.open.push(into);
    }

    fn is_too_deep(&self) -> bool {
        self.open.len() > DEEPEST || self.open.iter().filter(|open| **open == Open::CaseArm).count() > DEEPEST_CASE
    }
}

impl Lifter<'_> {
    /// Reads to the end, or if `nested` to the `)` that closes a substitution.
    fn commands(&mut self, nested: bool) -> String {
        let mut flat = Flat::default();
        loop {
            if flat.is_too_deep() {
                self.give_up();
            }
            if self.skip_blanks() {
                flat.text.push(' ');
            }
            if self.rest.is_empty() {
                if nested {
                    self.note(Trouble::Syntax);
                }
                return flat.text;
            } else if self.rest.starts_with('#') {
                self.take_while(|c| c != '\n');
            } else if self.eat("\n") {
                flat.text.push('\n');
                flat.in_command = false;
                self.documents(nested);
            } else if self.rest.starts_with('(') {
                self.open_parenthesis(&mut flat);
            } else if self.eat(")") {
                if nested && flat.open.is_empty() {
                    return flat.text;
                }
                self.close_parenthesis(&mut flat);
            } else if let Some(operator) = self.operator() {
                self.place_operator(operator, &mut flat);
            } else {
                let word = self.word(flat.in_command);
                self.place_word(word, &mut flat);
            }
        }
    }

    fn open_parenthesis(&mut self, flat: &mut Flat) {
        let counts = flat.last_word == "for";
        if (counts || !flat.in_command)
            && flat.top() != Some(Open::CasePattern)
            && let Some(inner) = self.arithmetic()
        {
            flat.text += &format!("(({inner}{})) ", if counts { "; ;" } else { "" });
        } else if self.eat("(") && flat.top() != Some(Open::CasePattern) {
            flat.open.push(if flat.text.ends_with('=') { Open::Array } else { Open::Parenthesis });
            // The parser would take two in a row for arithmetic, even with a space between.
            let follows_another = flat.text.trim_end_matches(' ').ends_with('(');
            flat.text += if follows_another { "\n(" } else { "(" };
        }
        flat.in_command = false;
    }

    fn close_parenthesis(&mut self, flat: &mut Flat) {
        flat.in_command = flat.top() == Some(Open::Array);
        flat.text += ") ";
        match flat.top() {
            Some(Open::CasePattern) => flat.turn(Open::CaseArm),
            Some(Open::Parenthesis | Open::Array) => drop(flat.open.pop()),
            _ => self.note(Trouble::Syntax),
        }
    }

    fn operator(&mut self) -> Option<&'static str> {
        if self.at_pipe() { None } else { OPERATORS.into_iter().find(|operator| self.eat(operator)) }
    }

    fn place_operator(&mut self, operator: &str, flat: &mut Flat) {
        flat.in_command = operator.contains(['<', '>']);
        if matches!(operator, ";;" | ";&" | ";;&") && flat.top() == Some(Open::CaseArm) {
            flat.turn(Open::CasePattern);
        }
        if matches!(operator, "<<" | "<<-") {
            flat.text += &format!("<<< {}", self.announce_document(operator == "<<-"));
        } else {
            flat.text += operator;
        }
        flat.text.push(' ');
    }

    /// A reserved word that is not counted here is quoted, so that the parser cannot nest on it.
    fn place_word(&mut self, word: String, flat: &mut Flat) {
        let reserved =
            !flat.in_command && matches!(flat.top(), None | Some(Open::Parenthesis | Open::Block | Open::CaseArm));
        let ends_case = flat.top() == Some(Open::CasePattern) || (reserved && flat.top() == Some(Open::CaseArm));
        let mut begins_command = reserved;
        match word.as_str() {
            // Without the braces, the parser takes `esac)` for one more pattern.
            "esac" if ends_case && flat.open.pop().is_some() => {
                flat.text += "esac\n}";
                begins_command = true;
            }
            "case" if reserved => {
                flat.open.push(Open::CaseSubject);
                flat.text += "{ case";
            }
            "if" | "while" | "until" | "{" if reserved => {
                flat.open.push(Open::Block);
                flat.text += &word;
            }
            "for" | "select" if reserved => {
                flat.open.push(Open::Block);
                flat.text += "for";
                begins_command = false;
            }
            "fi" | "done" | "}" if reserved && flat.top() == Some(Open::Block) => {
                flat.open.pop();
                flat.text += &word;
            }
            "[[" if reserved => flat.text += &format!("(({})) ", self.condition()),
            "coproc" if reserved => {}
            "then" | "do" | "else" | "elif" | "!" | "time" if reserved => flat.text += &word,
            _ => {
                if reserved && matches!(word.as_str(), "fi" | "done" | "}" | "esac") {
                    self.note(Trouble::Syntax);
                }
                // The parser panics on a descriptor number that does not fit an integer.
                let overflows = word.len() > 9 && word.bytes().all(|byte| byte.is_ascii_digit());
                let quoted = overflows || COUNTED.contains(&word.as_str());
                flat.text += &if quoted { self.literal(&word) } else { word.clone() };
                begins_command = flat.last_word == "function" || (flat.last_word == "time" && word == "-p");
                match flat.top() {
                    Some(Open::CaseSubject) => flat.turn(Open::CaseIn),
                    Some(Open::CaseIn) => flat.turn(Open::CasePattern),
                    _ => {}
                }
            }
        }
        flat.in_command = !begins_command;
        let is_keyword = reserved && matches!(word.as_str(), "for" | "function" | "time");
        flat.last_word = if is_keyword { word } else { String::new() };
    }

    /// The expansions of a `[[ … ]]`, whose operators run nothing.
    fn condition(&mut self) -> String {
        let mut inner = String::new();
        loop {
            self.skip_blanks();
            if self.rest.is_empty() {
                self.note(Trouble::Syntax);
                break;
            } else if !self.at_pipe() && self.rest.starts_with(words::ends_word) {
                self.next();
                continue;
            }
            match self.word(true) {
                word if word == "]]" => break,
                word => inner += &word,
            }
        }
        self.add(Piece::Aside(inner.into()))
    }

    /// Reads one level deeper, unless that is too deep.
    fn deeper(&mut self, read: impl FnOnce(&mut Self) -> String) -> Rc<str> {
        if self.depth >= DEEPEST {
            self.give_up();
            return "".into();
        }
        self.depth += 1;
        let flat = read(self);
        self.depth -= 1;
        flat.into()
    }

    /// Reads another text, one level deeper.
    fn apart(&mut self, text: &str, read: impl FnOnce(&mut Lifter<'_>) -> String) -> Rc<str> {
        self.deeper(|outer| {
            let mut inner =
                Lifter { rest: text, pieces: outer.pieces, pending: Vec::new(), depth: outer.depth, trouble: None };
            let flat = read(&mut inner);
            outer.trouble = outer.trouble.max(inner.trouble);
            flat
        })
    }

    fn add(&mut self, piece: Piece) -> String {
        self.pieces.push(piece);
        format!("{}{}{}", REFERENCE[0], self.pieces.len() - 1, REFERENCE[1])
    }

    fn literal(&mut self, text: &str) -> String {
        self.add(Piece::Literal(text.into()))
    }

    fn note(&mut self, trouble: Trouble) {
        self.trouble = self.trouble.max(Some(trouble));
    }

    fn give_up(&mut self) {
        self.note(Trouble::Limit);
        self.rest = "";
    }

    fn at_pipe(&self) -> bool {
        self.rest.starts_with("<(") || self.rest.starts_with(">(")
    }

    fn skip_blanks(&mut self) -> bool {
        let before = self.rest.len();
        while self.eat(" ") || self.eat("\t") || self.eat("\\\n") {}
        self.rest.len() < before
    }

    fn eat(&mut self, start: &str) -> bool {
        self.rest.strip_prefix(start).map(|rest| self.rest = rest).is_some()
    }

    fn next(&mut self) -> Option<char> {
        let c = self.rest.chars().next()?;
        self.rest = &self.rest[c.len_utf8()..];
        Some(c)
    }
}

impl<'a> Lifter<'a> {
    fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        let (taken, rest) = self.rest.split_at(self.rest.find(|c| !wanted(c)).unwrap_or(self.rest.len()));
        self.rest = rest;
        taken
    }
}
