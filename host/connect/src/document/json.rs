//! JSON, with the comments and trailing commas that editors allow.

use jsonc_parser::{
    ParseOptions,
    cst::{CstInputValue, CstNode, CstObject, CstObjectProp, CstRootNode},
};
use serde_json::Value;

use super::{Document, Key, Leaf, Splice};
use crate::{error::Malformed, profile::Quirk};

/// The parser's defaults would also pass a missing comma, which no client does.
const JSONC: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

pub(super) struct Json(CstRootNode);

impl Json {
    pub fn parse(text: &str) -> Result<Self, Malformed> {
        CstRootNode::parse(text, &JSONC).map(Self).map_err(|error| Malformed {
            line: error.line_display(),
            cause: format!("invalid JSON at column {}: {}", error.column_display(), error.kind()),
        })
    }

    fn node(&self, key: Key) -> Option<CstNode> {
        key.iter().try_fold(self.0.value()?, |node, name| property(&node.as_object()?, name)?.value())
    }
}

impl Document for Json {
    fn get(&self, key: Key) -> Option<Value> {
        // Null rather than absent, so that a value with no serde form is never written over.
        Some(self.node(key)?.to_serde_value().unwrap_or_default())
    }

    fn line(&self, key: Key) -> Option<usize> {
        // Nodes carry no position, so count the line ends in everything that comes before.
        let node = self.node(key)?;
        let line_ends = node
            .ancestors()
            .map(CstNode::from)
            .chain([node.clone()])
            .flat_map(|node| node.previous_siblings().collect::<Vec<_>>())
            .map(|before| before.to_string().matches('\n').count());
        Some(1 + line_ends.sum::<usize>())
    }

    fn set(&mut self, key: Key, leaf: Leaf) {
        let Some((last, parents)) = key.split_last() else { return };
        let object = parents.iter().fold(self.0.object_value_or_set(), |object, name| match property(&object, name) {
            Some(property) => property.object_value_or_set(),
            None => object.object_value_or_set(name),
        });
        let value: CstInputValue = match leaf {
            Leaf::Bool(flag) => flag.into(),
            Leaf::Text(text) => text.into(),
            Leaf::List(items) => items.to_vec().into(),
        };
        match property(&object, last) {
            Some(property) => property.set_value(value),
            None => drop(object.append(last, value)),
        }
    }

    fn splice(&mut self, key: Key, index: usize, splice: Splice) {
        let Some(list) = self.node(key).and_then(|node| node.as_array()) else { return };
        let element = list.elements().get(index).and_then(CstNode::as_string_lit);
        match (splice, element) {
            (Splice::Insert(text), _) => drop(list.insert(index, text.into())),
            (Splice::Replace(text), Some(element)) => drop(element.replace_with(text.into())),
            (Splice::Remove, Some(element)) => element.remove(),
            (_, None) => {}
        }
    }

    fn render(&self) -> String {
        self.0.to_string()
    }

    fn quirks(&self) -> Vec<Quirk> {
        let mut quirks = Vec::new();
        if self.0.children().iter().any(has_comment) {
            quirks.push(Quirk::Comments);
        }
        let strict = ParseOptions { allow_trailing_commas: false, ..JSONC };
        if CstRootNode::parse(&self.render(), &strict).is_err() {
            quirks.push(Quirk::TrailingCommas);
        }
        quirks
    }
}

fn has_comment(node: &CstNode) -> bool {
    node.is_comment() || node.children().iter().any(has_comment)
}

/// Of repeated keys the last, because that is the one that the clients' parsers keep.
fn property(object: &CstObject, name: &str) -> Option<CstObjectProp> {
    object.properties().into_iter().rfind(|property| property.decoded_name().as_deref() == Some(name))
}
