//! Python's indentation, where its grammar accepts what Python does not.

use tree_sitter::Node;

use crate::Fault;

/// The first block that is empty, or statement that does not line up with the first of its block.
pub(super) fn fault(root: Node<'_>, text: &str) -> Option<Fault> {
    let (mut waiting, mut faults) = (vec![root], Vec::new());
    while let Some(node) = waiting.pop() {
        let inner: Vec<_> = node.named_children(&mut node.walk()).filter(|child| !child.is_extra()).collect();
        let mut starts = inner.iter().filter_map(|&statement| Some((statement, indent(statement, text)?)));
        let wanted = match node.kind() {
            "module" => Some(0),
            "block" if inner.is_empty() => {
                faults.push((node.start_position().row, "an indented block is missing"));
                None
            }
            "block" => starts.next().map(|(_, indent)| indent),
            _ => None,
        };
        let stray = wanted.and_then(|wanted| starts.find(|(_, indent)| *indent != wanted));
        faults
            .extend(stray.map(|(statement, _)| (statement.start_position().row, "the indent does not fit its block")));
        waiting.extend(inner);
    }
    faults.into_iter().min().map(|(row, message)| Fault { line: row as u32 + 1, message: message.to_owned() })
}

/// None unless the statement starts its line.
fn indent(statement: Node<'_>, text: &str) -> Option<usize> {
    let (start, column) = (statement.start_byte(), statement.start_position().column);
    let (above, before) = text.get(..start)?.split_at_checked(start.checked_sub(column)?)?;
    let is_continued = above.ends_with("\\\n") || above.ends_with("\\\r\n");
    (!is_continued && before.bytes().all(|byte| matches!(byte, b' ' | b'\t'))).then_some(column)
}
