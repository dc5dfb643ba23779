//! Follows `include`. boreal's own hook is not told where the including file really is, so it could neither resolve a
//! nested include nor see a cycle.

use std::fmt;
use std::ops::Range;
use std::rc::Rc;

use boreal_parser::file::YaraFileComponent;
use boreal_parser::hex_string::Token;
use boreal_parser::regex::{Node, RepetitionKind, RepetitionRange};
use boreal_parser::rule::{Rule, VariableDeclarationValue};

/// As in YARA.
const MOST_DEPTH: usize = 16;
/// Files that each include the next twice make no cycle, and no end either.
const MOST_INCLUDES: usize = 10_000;
/// How far from a pattern's fixed bytes boreal looks for the rest of it. YARA follows a jump of any length.
pub const REACH: u64 = 4096;

/// A file of rules.
pub struct File {
    /// The same however the file was reached, with `/` between folders.
    pub path: String,
    /// What it says.
    pub text: String,
}

/// Why some rules cannot be used, and where.
#[derive(Debug)]
pub struct Problem {
    path: String,
    line: usize,
    column: usize,
    message: String,
    near: String,
}

impl Problem {
    pub(crate) fn new(file: &File, at: usize, message: String) -> Self {
        let (before, after) = file.text.split_at(file.text.floor_char_boundary(at));
        let line_so_far = before.rsplit('\n').next().unwrap_or_default();
        Self {
            path: file.path.clone(),
            line: before.matches('\n').count() + 1,
            column: line_so_far.chars().count() + 1,
            message,
            near: after.lines().next().unwrap_or_default().trim_end().chars().take(40).collect(),
        }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self { path, line, column, message, near } = self;
        write!(out, "{path}:{line}:{column}: {}", message.trim_end_matches('.'))?;
        if near.is_empty() { Ok(()) } else { write!(out, ", at `{near}`") }
    }
}

/// One namespace's rules, parsed but not yet compiled.
#[derive(Default)]
pub struct Source {
    pub(crate) namespace: String,
    /// The stretches between includes, in order.
    pub(crate) parts: Vec<(Rc<File>, Range<usize>)>,
    /// The rule and name of each string whose matches boreal does not hand over.
    pub(crate) private_strings: Vec<(String, String)>,
    /// Likewise each that is `xor` and `wide` but not `ascii`.
    pub(crate) wide_xors: Vec<(String, String)>,
    /// Each whose jumps can pass [`REACH`], as `rule:$name`.
    pub(crate) far_jumps: Vec<String>,
    pub(crate) has_public_global: bool,
    includes: usize,
}

impl Source {
    /// `read` gives the file at a path, or says why not.
    pub fn load(
        namespace: &str,
        file: File,
        read: &mut dyn FnMut(&str) -> Result<File, String>,
    ) -> Result<Self, Problem> {
        let mut source = Self { namespace: namespace.to_owned(), ..Self::default() };
        source.add(&Rc::new(file), &[], read)?;
        Ok(source)
    }

    fn add(
        &mut self,
        file: &Rc<File>,
        includers: &[&str],
        read: &mut dyn FnMut(&str) -> Result<File, String>,
    ) -> Result<(), Problem> {
        let parsed = boreal_parser::parse(&file.text).map_err(|error| {
            let diagnostic = error.to_diagnostic();
            Problem::new(file, diagnostic.labels.first().map_or(0, |label| label.range.start), diagnostic.message)
        })?;
        let chain = [includers, &[&file.path]].concat();
        let mut start = 0;
        for component in parsed.components {
            match component {
                YaraFileComponent::Import(_) => {}
                YaraFileComponent::Rule(rule) => self.note(&rule),
                YaraFileComponent::Include(include) => {
                    let included = self
                        .follow(&beside(&file.path, &include.path), &chain, read)
                        .map_err(|why| Problem::new(file, include.span.start, format!("cannot include: {why}")))?;
                    self.parts.push((file.clone(), start..include.span.start));
                    self.add(&Rc::new(included), &chain, read)?;
                    start = include.span.end;
                }
            }
        }
        self.parts.push((file.clone(), start..file.text.len()));
        Ok(())
    }

    fn follow(
        &mut self,
        path: &str,
        chain: &[&str],
        read: &mut dyn FnMut(&str) -> Result<File, String>,
    ) -> Result<File, String> {
        self.includes += 1;
        if self.includes > MOST_INCLUDES {
            return Err(format!("there are more than {MOST_INCLUDES} includes"));
        }
        let file = read(path)?;
        if chain.contains(&file.path.as_str()) {
            return Err(format!("it makes a cycle, {} > {}", chain.join(" > "), file.path));
        }
        if chain.len() > MOST_DEPTH {
            return Err(format!("includes are nested more than {MOST_DEPTH} deep"));
        }
        Ok(file)
    }

    fn note(&mut self, rule: &Rule) {
        self.has_public_global |= rule.is_global && !rule.is_private;
        let private = rule.variables.iter().filter(|string| rule.is_private || string.modifiers.private);
        self.private_strings.extend(private.map(|string| (rule.name.clone(), string.name.clone())));
        for string in &rule.variables {
            if string.modifiers.xor.is_some() && string.modifiers.wide && !string.modifiers.ascii {
                self.wide_xors.push((rule.name.clone(), string.name.clone()));
            }
            if span(&string.value) > REACH {
                self.far_jumps.push(format!("{}:${}", rule.name, string.name));
            }
        }
    }
}

/// About how long a match can be, counting only what YARA takes as jumps: in a regex, that is `.{n,m}?`.
fn span(value: &VariableDeclarationValue) -> u64 {
    let of_token = |token: &Token| match token {
        Token::Jump(jump) => jump.to.unwrap_or(u32::MAX),
        _ => 1,
    };
    let of_node = |node: &Node| match node {
        Node::Repetition { node, kind: RepetitionKind::Range(range), greedy: false } if **node == Node::Dot => {
            match *range {
                RepetitionRange::Exactly(most) | RepetitionRange::Bounded(_, most) => most,
                RepetitionRange::AtLeast(_) => u32::MAX,
            }
        }
        _ => 1,
    };
    match value {
        VariableDeclarationValue::HexString(tokens) if tokens.iter().any(|token| matches!(token, Token::Jump(_))) => {
            tokens.iter().map(of_token).map(u64::from).sum()
        }
        VariableDeclarationValue::Regex(regex) if let Node::Concat(nodes) = &regex.ast => {
            nodes.iter().map(of_node).map(u64::from).sum()
        }
        _ => 0,
    }
}

fn beside(includer: &str, written: &str) -> String {
    // Rules from Windows have its separator.
    let written = written.replace('\\', "/");
    match includer.rsplit_once('/') {
        Some((folder, _)) if !written.starts_with('/') => format!("{folder}/{written}"),
        _ => written,
    }
}
