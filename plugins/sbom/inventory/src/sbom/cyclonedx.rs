//! CycloneDX, in its JSON form.

use serde_json::{Value, json};

use super::{Document, Format, Lost, TOOL, TOOL_VERSION, licence, lose, lose_others, tidy};
use crate::tree::{items, string, text};
use crate::{Component, Details, Gap, Inventory};

/// Those of 1.5.
const KINDS: &str = "application framework library container platform operating-system device device-driver firmware \
    file machine-learning-model data";

pub(super) fn read(top: &Value) -> Result<Document, String> {
    let (version, metadata) = (string(&top["specVersion"]), &top["metadata"]);
    if !version.starts_with("1.") || !(top["components"].is_array() || top["components"].is_null()) {
        return Err("It is damaged, or not CycloneDX 1.".to_owned());
    }
    let format = format!("CycloneDX {version}");
    let mut document = Document { format, created: text(&metadata["timestamp"]), ..Document::default() };
    let kept = "$schema bomFormat specVersion serialNumber version metadata components dependencies compositions";
    lose_others(&mut document.lost, "", top, kept);
    lose_others(&mut document.lost, "metadata.", metadata, "timestamp tools component properties");
    for property in items(&metadata["properties"]) {
        let is_kept = document.inventory.take_property(string(&property["name"]), string(&property["value"]));
        lose(&mut document.lost, "metadata.properties", usize::from(!is_kept));
    }
    if document.inventory.gaps.is_empty() {
        lose(&mut document.lost, "compositions", items(&top["compositions"]).count());
        if items(&top["compositions"]).any(|part| string(&part["aggregate"]).starts_with("incomplete")) {
            document.inventory.gaps.push(Gap::new("", "It says that it is incomplete."));
        }
    }
    let root = metadata.get("component");
    // Some tools list the root among the components as well.
    let is_root = |one: &Value| root.is_some_and(|root| root == one);
    for component in root.into_iter().chain(items(&top["components"]).filter(|one| !is_root(one))) {
        add(&mut document, component)?;
    }
    document.settle_ids();
    document.inventory.root = root.map(|_| document.inventory.components[0].id.clone());
    let edges = items(&top["dependencies"]).flat_map(|entry| {
        items(&entry["dependsOn"]).map(|to| Some(string(to))).chain([None]).map(|to| (string(&entry["ref"]), to))
    });
    document.link(&edges.collect::<Vec<_>>());
    items(&top["dependencies"])
        .for_each(|entry| lose_others(&mut document.lost, "dependency.", entry, "ref dependsOn"));
    Ok(document)
}

fn add(document: &mut Document, stated: &Value) -> Result<(), String> {
    let [kind, name, group, version, description, copyright, cpe, purl, id] =
        ["type", "name", "group", "version", "description", "copyright", "cpe", "purl", "bom-ref"]
            .map(|key| text(&stated[key]));
    let website = items(&stated["externalReferences"]).find(|reference| reference["type"] == "website");
    let (supplier, homepage) = (text(&stated["supplier"]["name"]), website.and_then(|website| text(&website["url"])));
    let details = Details { kind, name, group, version, description, supplier, copyright, cpe, homepage };
    let mut component = document.component(details, purl)?;
    component.id = id.unwrap_or_default();
    component.dev = stated["scope"] == "excluded";
    items(&stated["hashes"]).for_each(|hash| document.add_hash(&mut component, &hash["alg"], &hash["content"]));

    let lost = &mut document.lost;
    let mut licences = Vec::new();
    for one in items(&stated["licenses"]) {
        licences
            .extend([&one["expression"], &one["license"]["id"], &one["license"]["name"]].into_iter().find_map(text));
        lose_others(lost, "license.", &one["license"], "id name");
    }
    if licences.len() > 1 {
        licences.iter_mut().filter(|one| one.contains(" OR ")).for_each(|one| *one = format!("({one})"));
    }
    component.licence = (!licences.is_empty()).then(|| licences.join(" AND "));
    for property in items(&stated["properties"]) {
        let is_kept = component.take_property(string(&property["name"]), string(&property["value"]));
        lose(lost, "component.properties", usize::from(!is_kept));
    }
    let kept = "type name group version description copyright cpe purl bom-ref externalReferences supplier scope hashes \
                licenses properties components";
    lose_others(lost, "component.", stated, kept);
    lose_others(lost, "supplier.", &stated["supplier"], "name");
    lose(lost, "component.scope", usize::from(stated["scope"] == "optional"));
    lose(lost, "component.externalReferences", items(&stated["externalReferences"]).count() - website.iter().count());
    lose(lost, "the nesting of components", items(&stated["components"]).count());
    document.inventory.components.push(component);
    items(&stated["components"]).try_for_each(|inner| add(document, inner))
}

pub(super) fn write(inventory: &Inventory, format: Format, created: &str, lost: &mut Lost) -> Value {
    let (mut root, mut components, mut dependencies) = (None, Vec::new(), Vec::new());
    for component in &inventory.components {
        let written = component_of(component, format, lost);
        if inventory.root.as_ref() == Some(&component.id) {
            root = Some(written)
        } else {
            components.push(written)
        }
        // No entry means that they are not known, and an empty one that there are none.
        dependencies.extend(component.dependencies.iter().map(|ids| json!({ "ref": component.id, "dependsOn": ids })));
    }
    let metadata = json!({
        "timestamp": created,
        "tools": { "components": [{ "type": "application", "name": TOOL, "version": TOOL_VERSION }] },
        "component": root,
        "properties": properties(inventory.properties()),
    });
    let mut top = json!({
        "bomFormat": "CycloneDX",
        "specVersion": if format == Format::CycloneDx15 { "1.5" } else { "1.6" },
        "serialNumber": "",
        "version": 1,
        "metadata": tidy(metadata),
    });
    (top["components"], top["dependencies"]) = (components.into(), dependencies.into());
    if !inventory.gaps.is_empty() {
        top["compositions"] = json!([{ "aggregate": "incomplete" }]);
    }
    top
}

fn component_of(component: &Component, format: Format, lost: &mut Lost) -> Value {
    let details = &component.details;
    let kind = details.kind.as_deref().unwrap_or("library");
    let is_known =
        KINDS.split(' ').any(|known| known == kind) || (kind, format) == ("cryptographic-asset", Format::CycloneDx16);
    lose(lost, "types of component that the format lacks", usize::from(!is_known));
    let hashes: Vec<_> =
        component.hashes.iter().map(|hash| json!({ "alg": hash.algorithm, "content": hash.hex })).collect();
    // An `id` must be on the list in the reader's copy of the schema, which may be older than the licence.
    let licences = component.licence.as_ref().map(|stated| match licence::expression(stated) {
        Some(expression) => json!([{ "expression": expression }]),
        None => json!([{ "license": { "name": stated } }]),
    });
    tidy(json!({
        "type": if is_known { kind } else { "library" },
        "bom-ref": component.id,
        "supplier": details.supplier.as_ref().map(|name| json!({ "name": name })),
        "group": details.group,
        "name": component.stated_name(),
        "version": component.stated_version(),
        "description": details.description,
        "scope": component.dev.then_some("excluded"),
        "hashes": hashes,
        "licenses": licences,
        "copyright": details.copyright,
        "cpe": details.cpe,
        "purl": component.purl,
        "externalReferences": details.homepage.as_ref().map(|url| json!([{ "type": "website", "url": url }])),
        "properties": properties(component.properties()),
    }))
}

fn properties(pairs: Vec<(&str, String)>) -> Value {
    pairs.into_iter().map(|(name, value)| json!({ "name": name, "value": value })).collect()
}
