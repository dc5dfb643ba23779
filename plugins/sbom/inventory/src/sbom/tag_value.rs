//! SPDX's tag-value form, recast as its JSON form.

use serde_json::{Value, json};

/// Each tag that starts an element, its list, and its own field.
const STARTS: [(&str, &str, &str); 4] = [
    ("PackageName", "packages", "name"),
    ("FileName", "files", "fileName"),
    ("SnippetSPDXID", "snippets", "SPDXID"),
    ("LicenseID", "hasExtractedLicensingInfos", "licenseId"),
];

/// The fields that are not their tag without `Package`, in camel case.
const FIELDS: [(&str, &str); 6] = [
    ("SPDXVersion", "spdxVersion"),
    ("SPDXID", "SPDXID"),
    ("DocumentName", "name"),
    ("LicenseName", "name"),
    ("PackageVersion", "versionInfo"),
    ("PackageHomePage", "homepage"),
];

pub(super) fn to_json(text: &str) -> Result<Value, String> {
    let (mut top, mut creation, mut list) = (json!({}), json!({}), None);
    let mut lines = text.lines().enumerate();
    while let Some((at, line)) = lines.next() {
        if line.trim().is_empty() || line.trim_start().starts_with('#') {
            continue;
        }
        let damaged = || format!("It is damaged at line {}.", at + 1);
        let (tag, value) = line.split_once(':').ok_or_else(damaged)?;
        let (tag, mut value) = (tag.trim(), value.trim().to_owned());
        if let Some(mut line) = value.clone().strip_prefix("<text>") {
            value.clear();
            while !line.contains("</text>") {
                value.extend([line, "\n"]);
                line = lines.next().ok_or_else(damaged)?.1;
            }
            value.extend(line.split("</text>").next());
        }
        let words: Vec<_> = value.split_whitespace().collect();
        if let Some((_, name, field)) = STARTS.iter().find(|(start, ..)| *start == tag) {
            push(&mut top[name], json!({ *field: value }));
            list = Some(*name);
            continue;
        }
        match (tag, &words[..]) {
            ("Relationship", [one, kind, other]) => {
                let related = json!({ "spdxElementId": one, "relationshipType": kind, "relatedSpdxElement": other });
                push(&mut top["relationships"], related);
            }
            ("Created", _) => creation["created"] = value.into(),
            ("CreatorComment", _) => creation["comment"] = value.into(),
            ("Creator" | "LicenseListVersion", _) => {}
            _ => {
                let element = match list {
                    Some(list) => top[list].as_array_mut().and_then(|list| list.last_mut()).ok_or_else(damaged)?,
                    None => &mut top,
                };
                match (tag, &words[..]) {
                    ("ExternalRef", [_, kind, locator]) => {
                        push(
                            &mut element["externalRefs"],
                            json!({ "referenceType": kind, "referenceLocator": locator }),
                        );
                    }
                    ("PackageChecksum", _) => {
                        let (algorithm, hex) = value.split_once(':').ok_or_else(damaged)?;
                        push(&mut element["checksums"], json!({ "algorithm": algorithm, "checksumValue": hex.trim() }));
                    }
                    ("Relationship" | "ExternalRef", _) => return Err(damaged()),
                    _ => element[field(tag)] = value.into(),
                }
            }
        }
    }
    top["creationInfo"] = creation;
    Ok(top)
}

fn push(list: &mut Value, item: Value) {
    match list.as_array_mut() {
        Some(list) => list.push(item),
        None => *list = json!([item]),
    }
}

fn field(tag: &str) -> String {
    if let Some((_, field)) = FIELDS.iter().find(|(known, _)| *known == tag) {
        return (*field).to_owned();
    }
    let mut letters = tag.strip_prefix("Package").unwrap_or(tag).chars();
    letters.next().map(|first| first.to_ascii_lowercase()).into_iter().chain(letters).collect()
}
