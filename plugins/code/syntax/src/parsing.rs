//! Parsing, with tree-sitter.

mod calls;
mod finding;
mod indentation;
mod languages;
#[cfg(test)]
mod tests;

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;
use tree_sitter::{Node, ParseOptions, Parser, Tree};

use self::languages::{LANGUAGES, Language, Rule};
use crate::{Fault, Outline};

/// Recovering from errors can take time without end. A file gets the first, and the second for each KiB.
const PATIENCE: (Duration, Duration) = (Duration::from_secs(2), Duration::from_millis(4));

/// Parses files. It keeps what it sets up for each language.
pub struct Reader {
    grammars: Vec<Option<Grammar>>,
}

struct Grammar {
    language: &'static Language,
    parser: Parser,
    /// By the id of a node's kind.
    roles: Vec<Role>,
    /// By name. tree-sitter's own lookup compares the name with each of them.
    fields: FxHashMap<Box<str>, u16>,
}

/// What a kind of node is to the search for definitions.
#[derive(Clone, Copy)]
enum Role {
    Ruled(&'static Rule),
    Holder,
    Barren,
}

impl Reader {
    /// None in a build without the grammars.
    pub fn new() -> Option<Self> {
        Some(Self { grammars: LANGUAGES.iter().map(|_| None).collect() })
    }

    /// The definitions in the text of a file with this ending.
    pub fn outline(&mut self, extension: &str, text: &str) -> Outline {
        self.read(extension, text).map(|(outline, ..)| outline).unwrap_or_default()
    }

    /// The same, with a closer look for faults than an index has time for.
    pub fn check(&mut self, extension: &str, text: &str) -> Outline {
        let Some((mut outline, tree, language)) = self.read(extension, text) else { return Outline::default() };
        if outline.fault.is_none() && language.name == "Python" {
            outline.fault = indentation::fault(tree.root_node(), text);
        }
        outline
    }

    /// The same, with the bytes at which something of this name is called.
    pub fn calls(&mut self, extension: &str, text: &str, name: &str) -> (Outline, Vec<usize>) {
        let Some((outline, tree, language)) = self.read(extension, text) else { return Default::default() };
        let places = calls::find(language, &tree, text, name, &outline);
        (outline, places)
    }

    /// Parses and does no more, for a benchmark to compare with. Returns whether it parsed.
    pub fn parse_only(&mut self, extension: &str, text: &str) -> bool {
        self.grammar(extension, text).and_then(|grammar| grammar.parser.parse(text, None)).is_some()
    }

    fn read(&mut self, extension: &str, text: &str) -> Option<(Outline, Tree, &'static Language)> {
        let grammar = self.grammar(extension, text)?;
        let tree = grammar.parse(text)?;
        let definitions = finding::definitions(grammar, &tree, text);
        let outline =
            Outline { language: Some(grammar.language.name), definitions, fault: fault(tree.root_node(), text) };
        Some((outline, tree, grammar.language))
    }

    fn grammar(&mut self, extension: &str, text: &str) -> Option<&mut Grammar> {
        let row = languages::row_of(extension, text)?;
        if self.grammars[row].is_none() {
            self.grammars[row] = Grammar::new(&LANGUAGES[row]);
        }
        self.grammars[row].as_mut()
    }
}

impl Grammar {
    fn new(language: &'static Language) -> Option<Self> {
        let (grammar, mut parser) = ((language.grammar)(), Parser::new());
        parser.set_language(&grammar).ok()?;
        let role = |id| {
            let Some(node) = grammar.node_kind_for_id(id).filter(|_| grammar.node_kind_is_named(id)) else {
                return Role::Barren;
            };
            match language.rules.iter().copied().flatten().find(|rule| rule.node == node) {
                Some(rule) => Role::Ruled(rule),
                None if language.barren.contains(&node) => Role::Barren,
                None => Role::Holder,
            }
        };
        let roles = (0..).take(grammar.node_kind_count()).map(role).collect();
        let fields =
            (1..).take(grammar.field_count()).filter_map(|id| Some((grammar.field_name_for_id(id)?.into(), id)));
        Some(Self { language, parser, roles, fields: fields.collect() })
    }

    fn field<'t>(&self, node: Node<'t>, name: &str) -> Option<Node<'t>> {
        node.child_by_field_id(*self.fields.get(name)?)
    }

    /// None if it takes too long.
    fn parse(&mut self, text: &str) -> Option<Tree> {
        let (deadline, mut steps) = (Instant::now() + PATIENCE.0 + PATIENCE.1 * (text.len() >> 10) as u32, 0u32);
        // The clock is the host's, and so is read seldom.
        let mut watch = |_: &_| {
            steps += 1;
            if steps % 64 == 0 && Instant::now() > deadline {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        };
        let options = ParseOptions::new().progress_callback(&mut watch);
        let tree = self.parser.parse_with_options(
            &mut |at, _| text.as_bytes().get(at..).unwrap_or_default(),
            None,
            Some(options),
        );
        if tree.is_none() {
            self.parser.reset();
        }
        tree
    }
}

/// The innermost error on the way to the first. An outer one may span the whole file.
fn fault(root: Node<'_>, text: &str) -> Option<Fault> {
    let mut node = Some(root).filter(Node::has_error)?;
    while let Some(inner) = node.children(&mut node.walk()).find(|child| child.has_error() || child.is_error()) {
        node = inner;
    }
    let start = text.get(node.byte_range()).unwrap_or_default().lines().next().unwrap_or_default();
    let message = match &start[..start.floor_char_boundary(40)] {
        _ if node.is_missing() => format!("`{}` is missing", node.kind()),
        "" => "something is missing".to_owned(),
        start => format!("`{start}` is not expected, or is not closed"),
    };
    Some(Fault { line: node.start_position().row as u32 + 1, message })
}
