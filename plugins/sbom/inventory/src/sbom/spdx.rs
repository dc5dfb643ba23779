//! SPDX 2, in its JSON form.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::properties::DEV;
use super::{Document, Lost, TOOL, TOOL_VERSION, is_address, licence, lose, lose_others, tidy};
use crate::tree::{items, string, text};
use crate::{Component, Details, Gap, Inventory, Source};

const DOCUMENT: &str = "SPDXRef-DOCUMENT";
const UNKNOWN: &str = "NOASSERTION";
const PURPOSES: &str =
    "APPLICATION FRAMEWORK LIBRARY CONTAINER OPERATING_SYSTEM DEVICE FIRMWARE SOURCE ARCHIVE FILE INSTALL OTHER";

fn asserted(value: &Value) -> Option<String> {
    text(value).filter(|text| text != UNKNOWN && text != "NONE")
}

/// Hands over each `name=value` line of a comment, and says whether there were others.
fn has_other_lines(comment: &Value, mut take: impl FnMut(&str, &str) -> bool) -> bool {
    string(comment).lines().filter(|line| !line.split_once('=').is_some_and(|(name, value)| take(name, value))).count()
        > 0
}

fn comment(properties: Vec<(&str, String)>) -> Option<String> {
    let lines = properties.iter().map(|(name, value)| format!("{name}={}", value.replace(char::is_control, " ")));
    Some(lines.collect::<Vec<_>>().join("\n")).filter(|comment| !comment.is_empty())
}

pub(super) fn read(top: &Value) -> Result<Document, String> {
    let (format, creation) = (string(&top["spdxVersion"]).replace('-', " "), &top["creationInfo"]);
    let mut document = Document { format, is_spdx: true, created: text(&creation["created"]), ..Document::default() };
    if !top["packages"].is_array() && !top["packages"].is_null() {
        return Err("It is damaged: its packages are not a list.".to_owned());
    }
    let kept = "$schema spdxVersion dataLicense SPDXID name documentNamespace creationInfo packages relationships \
                documentDescribes hasExtractedLicensingInfos";
    lose_others(&mut document.lost, "", top, kept);
    let has_more = has_other_lines(&creation["comment"], |name, value| document.inventory.take_property(name, value));
    lose(&mut document.lost, "creationInfo.comment", has_more.into());
    let mut licences = BTreeMap::new();
    for own in items(&top["hasExtractedLicensingInfos"]) {
        licences.extend(asserted(&own["name"]).map(|name| (string(&own["licenseId"]), name)));
        lose(&mut document.lost, "texts of licences", usize::from(own["extractedText"] != own["name"]));
    }
    for package in items(&top["packages"]) {
        add(&mut document, package, &licences)?;
    }
    document.settle_ids();

    let mut described: BTreeSet<_> = items(&top["documentDescribes"]).map(string).collect();
    let (mut edges, mut for_development) = (Vec::new(), Vec::new());
    for relationship in items(&top["relationships"]) {
        let [one, kind, other] =
            ["spdxElementId", "relationshipType", "relatedSpdxElement"].map(|key| string(&relationship[key]));
        match kind {
            "DESCRIBES" => drop(described.insert(other)),
            "DESCRIBED_BY" => drop(described.insert(one)),
            "DEPENDS_ON" | "HAS_PREREQUISITE" if other == UNKNOWN => {}
            "DEPENDS_ON" | "HAS_PREREQUISITE" => edges.push((one, Some(other).filter(|other| *other != "NONE"))),
            "DEV_DEPENDENCY_OF" | "TEST_DEPENDENCY_OF" => for_development.push((other, Some(one))),
            _ if kind.ends_with("DEPENDENCY_OF") || kind == "PREREQUISITE_FOR" => edges.push((other, Some(one))),
            _ => lose(&mut document.lost, &format!("{kind} relationships"), 1),
        }
    }
    document.link(&edges);
    mark_development(&mut document.inventory, &described, &for_development);
    document.link(&for_development);

    let inventory = &mut document.inventory;
    let packages: BTreeSet<_> = inventory.components.iter().map(|component| component.id.as_str()).collect();
    let files: BTreeSet<_> = items(&top["files"]).map(|file| string(&file["SPDXID"])).collect();
    let named = edges.iter().chain(&for_development).flat_map(|&(from, to)| [Some(from), to]).flatten();
    let mut named = named.chain(described.iter().copied()).filter(|id| id.starts_with("SPDXRef-") && *id != DOCUMENT);
    if (packages.is_empty() && described.is_empty()) || named.any(|id| !packages.contains(id) && !files.contains(id)) {
        inventory.gaps.push(Gap::new("", "It may be cut short: it lacks packages that it should have."));
    }
    let root = described.first().filter(|id| described.len() == 1 && packages.contains(*id));
    inventory.root = root.map(|id| (*id).to_owned());
    Ok(document)
}

/// Marks what is reached through a dependency for development, and in no other way.
fn mark_development(inventory: &mut Inventory, described: &BTreeSet<&str>, edges: &[(&str, Option<&str>)]) {
    let needs: BTreeMap<_, _> = inventory.components.iter().map(|one| (one.id.as_str(), &one.dependencies)).collect();
    let reached = |mut open: Vec<String>| {
        let mut reached = BTreeSet::new();
        while let Some(id) = open.pop() {
            if reached.insert(id.clone()) {
                open.extend(needs.get(id.as_str()).copied().into_iter().flatten().flatten().cloned());
            }
        }
        reached
    };
    let developing = reached(edges.iter().filter_map(|(_, to)| to.map(str::to_owned)).collect());
    let others = needs.keys().copied().filter(|id| described.contains(id) || !developing.contains(*id));
    let used = reached(others.map(str::to_owned).collect());
    inventory.components.iter_mut().for_each(|component| component.dev |= !used.contains(&component.id));
}

fn add(document: &mut Document, package: &Value, licences: &BTreeMap<&str, String>) -> Result<(), String> {
    let [version, description, copyright, homepage, supplier, purpose, declared, concluded, download] = [
        "versionInfo",
        "description",
        "copyrightText",
        "homepage",
        "supplier",
        "primaryPackagePurpose",
        "licenseDeclared",
        "licenseConcluded",
        "downloadLocation",
    ]
    .map(|key| asserted(&package[key]));
    let reference = |kind: &str| {
        let found = items(&package["externalRefs"]).find(|one| string(&one["referenceType"]).starts_with(kind));
        found.and_then(|one| text(&one["referenceLocator"]))
    };
    let (purl, cpe) = (reference("purl"), reference("cpe2"));
    let other_references = items(&package["externalRefs"]).count() - purl.iter().chain(&cpe).count();
    let supplier =
        supplier.map(|party| party.split_once(':').map_or(party.as_str(), |(_, name)| name).trim().to_owned());
    let kind = purpose.map(|purpose| purpose.to_ascii_lowercase().replace('_', "-"));
    let name = text(&package["name"]);
    let details = Details { kind, name, group: None, version, description, supplier, copyright, cpe, homepage };
    let mut component = document.component(details, purl)?;
    component.id = string(&package["SPDXID"]).to_owned();
    items(&package["checksums"])
        .for_each(|sum| document.add_hash(&mut component, &sum["algorithm"], &sum["checksumValue"]));

    let lost = &mut document.lost;
    lose(
        lost,
        "package.licenseConcluded",
        usize::from(declared.is_some() && concluded.is_some() && declared != concluded),
    );
    component.licence =
        declared.or(concluded).map(|licence| licences.get(licence.as_str()).cloned().unwrap_or(licence));
    lose(
        lost,
        "package.comment",
        has_other_lines(&package["comment"], |name, value| component.take_property(name, value)).into(),
    );
    lose(lost, "package.externalRefs", other_references);
    lose(lost, "package.downloadLocation", usize::from(download.is_some() && component.source == Source::Registry));
    let kept = "SPDXID name versionInfo description copyrightText homepage supplier primaryPackagePurpose licenseDeclared \
                licenseConcluded downloadLocation externalRefs checksums comment filesAnalyzed";
    lose_others(lost, "package.", package, kept);
    document.inventory.components.push(component);
    Ok(())
}

/// Readable, and unique by the digest of `key`.
fn identifier(prefix: &str, words: &str, key: &str) -> String {
    let words = words.split(|c: char| !c.is_ascii_alphanumeric() && c != '.').filter(|word| !word.is_empty());
    let digest = blake3::hash(key.as_bytes()).to_hex();
    [prefix].into_iter().chain(words.take(8)).chain([&digest[..12]]).collect::<Vec<_>>().join("-")
}

pub(super) fn write(inventory: &Inventory, created: &str, lost: &mut Lost) -> Value {
    let named = |one: &Component| {
        identifier("SPDXRef", &format!("{} {}", one.name, one.stated_version().unwrap_or_default()), &one.id)
    };
    let known: BTreeMap<_, _> = inventory.components.iter().map(|one| (&one.id, (named(one), one))).collect();
    let related = |one: &str, kind, other: &str| json!({ "spdxElementId": one, "relationshipType": kind, "relatedSpdxElement": other });
    let root = inventory.root.as_ref().and_then(|root| known.get(root));
    let described: Vec<_> = root.map_or_else(|| known.values().collect(), |root| vec![root]);
    let mut relationships: Vec<_> = described.iter().map(|(id, _)| related(DOCUMENT, "DESCRIBES", id)).collect();
    if described.is_empty() {
        relationships.push(related(DOCUMENT, "DESCRIBES", "NONE"));
    }
    let (mut packages, mut licences) = (Vec::new(), BTreeMap::new());
    for (id, component) in known.values() {
        packages.push(package(id, component, &mut licences, lost));
        for (to, needed) in component.dependencies.iter().flatten().filter_map(|to| known.get(to)) {
            let is_for_development = needed.dev && !component.dev;
            relationships.push(if is_for_development {
                related(to, "DEV_DEPENDENCY_OF", id)
            } else {
                related(id, "DEPENDS_ON", to)
            });
        }
    }
    let licences = licences.iter().map(|(id, words)| json!({ "licenseId": id, "name": words, "extractedText": words }));
    let creation = json!({
        "created": created,
        "creators": [format!("Tool: {TOOL}-{TOOL_VERSION}")],
        "comment": comment(inventory.properties()),
    });
    let mut top = json!({
        "spdxVersion": "SPDX-2.3",
        "dataLicense": "CC0-1.0",
        "SPDXID": DOCUMENT,
        "name": root.map_or("project", |(_, root)| root.stated_name()),
        "documentNamespace": "",
        "creationInfo": tidy(creation),
    });
    (top["packages"], top["relationships"]) = (packages.into(), relationships.into());
    top["hasExtractedLicensingInfos"] = licences.collect();
    tidy(top)
}

fn package(id: &str, component: &Component, licences: &mut BTreeMap<String, String>, lost: &mut Lost) -> Value {
    let details = &component.details;
    let name = match &details.group {
        Some(group) => {
            format!("{group}{}{}", if component.name.contains(':') { ':' } else { '/' }, component.stated_name())
        }
        None => component.stated_name().to_owned(),
    };
    let download = match &component.source {
        Source::Git(url) | Source::Url(url) if is_address(url) => url,
        _ => UNKNOWN,
    };
    let licence = component.licence.as_ref().map(|stated| {
        licence::expression(stated).unwrap_or_else(|| {
            let id = identifier("LicenseRef", stated, stated);
            licences.insert(id.clone(), stated.clone());
            id
        })
    });
    let checksums = component
        .hashes
        .iter()
        .map(|hash| json!({ "algorithm": hash.algorithm.replace("SHA-", "SHA"), "checksumValue": hash.hex }));
    let reference = |category, kind, locator| json!({ "referenceCategory": category, "referenceType": kind, "referenceLocator": locator });
    let purl = component.purl.as_ref().map(|purl| reference("PACKAGE-MANAGER", "purl", purl));
    let cpe = details
        .cpe
        .as_ref()
        .map(|cpe| reference("SECURITY", if cpe.starts_with("cpe:2.3:") { "cpe23Type" } else { "cpe22Type" }, cpe));
    let purpose = details.kind.as_deref().unwrap_or("library").to_ascii_uppercase().replace('-', "_");
    let is_known = PURPOSES.split(' ').any(|known| known == purpose);
    lose(lost, "types of component that the format lacks", usize::from(!is_known));
    let mut properties = component.properties();
    properties.extend(component.dev.then(|| (DEV, "true".to_owned())));
    tidy(json!({
        "SPDXID": id,
        "name": name,
        "versionInfo": component.stated_version(),
        "supplier": details.supplier.as_ref().map(|name| format!("Organization: {}", name.replace(char::is_control, " "))),
        "downloadLocation": download,
        "filesAnalyzed": false,
        "checksums": checksums.collect::<Value>(),
        "homepage": details.homepage,
        "licenseDeclared": licence.as_deref().unwrap_or(UNKNOWN),
        "copyrightText": details.copyright,
        "description": details.description,
        "comment": comment(properties),
        "externalRefs": purl.into_iter().chain(cpe).collect::<Value>(),
        "primaryPackagePurpose": if is_known { &purpose } else { "OTHER" },
    }))
}
