//! Finds the calls of a name. It goes by the name alone, and knows nothing of types.

use memchr::memmem;
use tree_sitter::{Node, Tree};

use super::languages::Language;
use crate::Outline;

/// The bytes at which they are. Comments and strings have no node of that exact range.
pub(super) fn find(language: &Language, tree: &Tree, text: &str, name: &str, outline: &Outline) -> Vec<usize> {
    let is_call = |start: &usize| {
        let range = *start..start + name.len();
        let node = tree.root_node().descendant_for_byte_range(range.start, range.end);
        let is_name = |node: &Node<'_>| {
            node.byte_range() == range && (node.kind().ends_with("identifier") || node.kind() == "constant")
        };
        node.filter(is_name).is_some_and(|node| opens_arguments(&text[range.end..]) || is_callee(language, node))
            && !outline.definitions.iter().any(|definition| definition.name_at == *start)
            && !["fn", "def", "function"].contains(&text[..*start].split_whitespace().next_back().unwrap_or_default())
    };
    memmem::find_iter(text.as_bytes(), name).filter(is_call).collect()
}

/// Whether what follows a name calls it, perhaps as a macro or with type arguments. This works among a macro's bare
/// tokens too.
fn opens_arguments(rest: &str) -> bool {
    if rest.strip_prefix('!').is_some_and(|rest| rest.trim_start_matches(' ').starts_with(['(', '[', '{'])) {
        return true;
    }
    let mut rest = rest.trim_start_matches("?.").trim_start_matches("::");
    if rest.starts_with('<') {
        let mut depth = 0;
        let closes = |(_, c): &(usize, char)| {
            depth += i32::from(*c == '<') - i32::from(*c == '>');
            depth == 0
        };
        let end = rest.char_indices().take(200).take_while(|(_, c)| !";{=|\n".contains(*c)).find(closes);
        rest = end.map_or("", |(at, _)| &rest[at + 1..]);
    }
    rest.trim_start_matches(' ').starts_with('(')
}

fn is_callee(language: &Language, node: Node<'_>) -> bool {
    let Some(parent) = node.parent() else { return false };
    let is_in = |field: &str| field.is_empty() || parent.child_by_field_name(field) == Some(node);
    language.calls.iter().any(|(kind, field)| *kind == parent.kind() && is_in(field))
}
