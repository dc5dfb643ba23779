//! CycloneDX's XML form, recast as its JSON form.

use roxmltree::Node;
use serde_json::{Map, Value, json};

use crate::tree::DEEPEST;

const LISTS: &str = "components hashes licenses properties externalReferences dependencies compositions services \
    vulnerabilities annotations authors";

pub(super) fn to_json(text: &str) -> Result<Value, String> {
    let document = roxmltree::Document::parse(text).map_err(|error| format!("It is not valid XML: {error}."))?;
    // The parser keeps its own stack, but `value` goes down the guest's.
    if document.descendants().any(|node| node.ancestors().nth(DEEPEST + 1).is_some()) {
        return Err(format!("It is nested over {DEEPEST} deep."));
    }
    let root = document.root_element();
    let Some((_, version)) = root.tag_name().namespace().and_then(|name| name.split_once("cyclonedx.org/schema/bom/"))
    else {
        return Ok(Value::Null);
    };
    let mut top = object(root);
    top.extend([("bomFormat".to_owned(), "CycloneDX".into()), ("specVersion".to_owned(), version.into())]);
    Ok(top.into())
}

fn value(node: Node) -> Value {
    let (name, text) = (node.tag_name().name(), node.text().unwrap_or_default().trim());
    let inner = node.children().filter(Node::is_element);
    match name {
        "licenses" => inner.map(|one| json!({ one.tag_name().name(): value(one) })).collect(),
        "dependencies" => {
            let stated =
                node.descendants().filter(|one| one.parent() == Some(node) || one.first_element_child().is_some());
            stated.filter(|one| one.has_tag_name("dependency")).map(value).collect()
        }
        _ if LISTS.split(' ').any(|list| list == name) => inner.map(value).collect(),
        "dependency" => {
            let needed = inner.filter(|one| one.has_tag_name("dependency")).map(|one| one.attribute("ref"));
            json!({ "ref": node.attribute("ref"), "dependsOn": needed.collect::<Value>() })
        }
        "hash" => json!({ "alg": node.attribute("alg"), "content": text }),
        "property" => json!({ "name": node.attribute("name"), "value": text }),
        _ if node.first_element_child().is_none() => text.into(),
        _ => object(node).into(),
    }
}

fn object(node: Node) -> Map<String, Value> {
    let attributes = node.attributes().filter(|one| one.namespace().is_none());
    let attributes = attributes.map(|one| (one.name().to_owned(), one.value().into()));
    attributes
        .chain(node.children().filter(Node::is_element).map(|one| (one.tag_name().name().to_owned(), value(one))))
        .collect()
}
