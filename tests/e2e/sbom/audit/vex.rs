//! Reading and writing OpenVEX.

use super::*;

const A: &str = "pkg:npm/%40s/a@1.0.0";

/// One finding, GHSA-1 or CVE-1.
fn flawed() -> Project {
    project(&[A], &[with(record("GHSA-1", "npm", "@s/a", "introduced=0 fixed=2.0.0"), json!({ "aliases": ["CVE-1"] }))])
}

fn document(statements: Value) -> Value {
    json!({
        "@context": "https://openvex.dev/ns/v0.2.0",
        "@id": "https://example.com/vex",
        "author": "Ada",
        "timestamp": "2025-01-01T12:00:00Z",
        "version": 3,
        "statements": statements,
    })
}

fn statement(fields: Value) -> Value {
    let usual = json!({
        "vulnerability": { "name": "CVE-1" },
        "products": [{ "@id": A }],
        "status": "not_affected",
        "justification": "vulnerable_code_not_present",
    });
    with(usual, fields)
}

fn read(project: &Project, statements: Value) -> Audit {
    project.write("vex.json", document(statements).to_string());
    audit(project, json!({ "vex": "vex.json" }))
}

#[test]
fn a_statement_sets_aside_only_its_vulnerability_in_its_product() {
    let product = |id: &str| json!({ "products": [{ "@id": id }] });
    let part = |id: &str, part: Value| json!({ "products": [{ "@id": id, "subcomponents": [part] }] });
    let project = flawed();
    for (fields, is_set_aside) in [
        (json!({}), true),
        (json!({ "status": "fixed" }), true),
        (json!({ "status": "under_investigation" }), false),
        (json!({ "vulnerability": { "name": "SNYK-1", "aliases": ["ghsa-1"] } }), true),
        (json!({ "vulnerability": { "name": "CVE-11" } }), false),
        (json!({ "products": [{ "identifiers": { "purl": "pkg:npm/@s/a" } }] }), true),
        (product("pkg:npm/%40s/a@1.0.1"), false),
        (product("pkg:npm/a@1.0.0"), false),
        (product("pkg:pypi/%40s/a@1.0.0"), false),
        (product("pkg:npm/%40s/a@1.0.0?arch=arm64"), false),
        (product("pkg:npm/shop@1.0.0"), true),
        (part("pkg:npm/shop", json!({ "@id": A })), true),
        (part("pkg:npm/shop", json!({ "@id": "pkg:npm/b" })), false),
        (part("pkg:npm/shop", json!({ "identifiers": { "cpe22": "cpe:/a:b:b" } })), false),
        (part("pkg:npm/shop@0.9.0", json!({ "@id": A })), false),
        (part("pkg:oci/other", json!({ "@id": A })), false),
        (json!({ "vulnerability": "CVE-1", "products": ["pkg:npm/shop"], "subcomponents": [A] }), true),
        (json!({ "vulnerability": "CVE-1", "products": ["pkg:npm/shop"], "subcomponents": ["pkg:npm/b"] }), false),
    ] {
        let audit = read(&project, json!([statement(fields.clone())]));
        assert_eq!(audit.data["verdict"], if is_set_aside { "clean" } else { "vulnerable" }, "{fields}: {audit:#?}");
        assert_eq!(audit.text.contains("Set aside by OpenVEX: 1."), is_set_aside);
        assert_eq!(audit.list("set_aside", &["id"]).len(), usize::from(is_set_aside));
    }
    let other = read(&project, json!([statement(part("pkg:oci/other", json!({ "@id": A })))]));
    assert!(other.text.contains("GHSA-1 are for another product or version. This one is pkg:npm/shop@1.0.0."));
    audit(&project, json!({ "vex": "vex.json", "product": "pkg:oci/other" })).is_clean();
}

#[test]
fn the_latest_statement_wins() {
    let project = flawed();
    let affected =
        |time: Value| statement(json!({ "status": "affected", "action_statement": "Upgrade", "timestamp": time }));
    // The other statement has the document's time, which is noon.
    read(&project, json!([statement(json!({})), affected(json!("2025-01-01T13:00:00+02:00"))])).is_clean();
    read(&project, json!([affected(Value::Null), statement(json!({}))])).is_clean();
    let reopened = read(&project, json!([affected(json!("2025-01-01T07:00:00.1-05:00")), statement(json!({}))]));
    assert!(reopened.text.contains("@s/a 1.0.0 [affected]: GHSA-1"), "{}", reopened.text);
}

#[test]
fn an_invalid_document_is_refused_with_its_statement() {
    let project = flawed();
    for (fields, words) in [
        (json!({ "justification": null }), "is not_affected, and so needs a justification"),
        (json!({ "status": "ignored" }), "needs a status"),
        (json!({ "vulnerability": {} }), "names no vulnerability"),
        (json!({ "products": [] }), "names no product"),
        (json!({ "timestamp": "yesterday" }), "needs a timestamp"),
    ] {
        read(&project, json!([statement(json!({})), statement(fields)])).fails(&format!("statement 2 {words}"));
    }
    audit(&project, json!({ "vex": "missing.json" })).fails("missing.json");
}

#[test]
fn a_written_document_is_completed_by_a_person_and_then_only_added_to() {
    let project = flawed();
    let both = || audit(&project, json!({ "vex": "vex.json", "vex_output": "vex.json" }));
    assert!(both().text.ends_with("[vex.json has 1 new statement, under_investigation.]"));
    let mut first: Value = project.text("vex.json").parse().unwrap();
    let keys: Vec<&String> = first.as_object().unwrap().keys().collect();
    assert_eq!(keys, ["@context", "@id", "author", "timestamp", "version", "tooling", "statements"]);
    assert_eq!(
        first["statements"],
        json!([{
            "vulnerability": { "name": "GHSA-1", "aliases": ["CVE-1"], "description": "" },
            "products": [{ "@id": "pkg:npm/shop@1.0.0", "subcomponents": [{ "@id": A }] }],
            "status": "under_investigation",
            "status_notes": "Fixed in 2.0.0.",
        }])
    );
    first["author"] = "Ada".into();
    first["timestamp"] = MODIFIED.into();
    first["statements"][0] =
        with(first["statements"][0].take(), json!({ "status": "not_affected", "impact_statement": "Unused" }));
    project.write("vex.json", first.to_string());
    both().is_clean();
    audit(&project, json!({ "vex_output": "vex.json" }));
    assert_eq!(project.text("vex.json"), first.to_string());

    project.write("osv/new.json", record("GHSA-2", "npm", "@s/a", "introduced=0").to_string());
    assert_eq!(both().list("findings", &["id"]), ["GHSA-2"]);
    let second: Value = project.text("vex.json").parse().unwrap();
    let added = &second["statements"][1];
    assert!(added["vulnerability"]["name"] == "GHSA-2" && added["timestamp"].is_string(), "{added}");
    let changes =
        json!({ "version": 2, "last_updated": added["timestamp"], "statements": [first["statements"][0], added] });
    assert_eq!(second, with(first, changes));
}

#[test]
fn no_other_file_is_overwritten_and_no_empty_document_is_made() {
    let (flawed, sound) = (flawed(), project(&[A], &[record("T-1", "npm", "z", "introduced=0")]));
    let before = flawed.text("bom.cdx.json");
    audit(&flawed, json!({ "vex_output": "bom.cdx.json" })).fails("bom.cdx.json is not valid OpenVEX");
    assert_eq!(flawed.text("bom.cdx.json"), before);
    assert!(audit(&sound, json!({ "vex_output": "vex.json" })).text.contains("vex.json was not written"));
    assert!(!sound.exists("vex.json"));
}
