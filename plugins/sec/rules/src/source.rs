//! Follows `include`. boreal's own hook is not told where the including file really is, so it could neither resolve a
//! nested include nor see a cycle.

use std::fmt;
use std::ops::Range;
use std::rc::Rc;

use boreal_parser::file::YaraFileComponent;
use boreal_parser::rule::Rule;

/// As in YARA.
const MOST_DEPTH: usize = 16;
/// Files that each include the next twice make no cycle, and no end either.
const MOST_INCLUDES: usize = 10_000;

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
