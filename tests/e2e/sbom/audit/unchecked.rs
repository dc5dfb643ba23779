//! Packages and records that cannot be judged. None of them may end in "clean".

use super::*;

const SOUND: &str = "pkg:npm/sound@1.0.0";

fn unrelated() -> Vec<Value> {
    ["npm", "PyPI", "Go", "crates.io"].map(|name| record(&format!("T-{name}"), name, "z", "introduced=0")).into()
}

#[test]
fn a_package_that_cannot_be_looked_up_is_a_gap() {
    audit(&project(&[SOUND], &unrelated()), json!({})).is_clean();
    for (purl, kind, words) in [
        ("pkg:npm/a", "version", "- a: No pinned version"),
        ("pkg:npm/a@1.2", "version", "- a 1.2: Not one exact version by npm's rules"),
        ("pkg:pypi/a@2019-bad", "version", "PyPI's rules"),
        ("pkg:golang/example.com/a@v1.2", "version", "Go's rules"),
        ("pkg:gem/a@1.0.0", "ecosystem", "The ecosystem gem is not supported"),
        ("pkg:npm/a@1.0.0?repository_url=https://npm.example.com", "source", "From npm.example.com."),
    ] {
        let audit = audit(&project(&[SOUND, purl], &unrelated()), json!({}));
        audit.is_incomplete(kind, words);
        assert!(audit.status == 0 && audit.text.contains("Checked 1 of 2 packages"), "{audit:#?}");
    }
}

#[test]
fn an_inventory_that_is_empty_or_has_gaps_is_not_clean() {
    let empty = audit(&project(&[""; 0], &unrelated()), json!({}));
    empty.is_incomplete("inventory", "lists no public dependency");
    assert_eq!(empty.status, 1);
    let project = project(&[SOUND], &unrelated());
    audit(&project, json!({ "private": ["*"] })).is_incomplete("inventory", "Left out as private: 1.");
    project.write("bom.cdx.json", project.text("bom.cdx.json").replace(r#","purl":"pkg:npm/sound@1.0.0""#, ""));
    audit(&project, json!({})).is_incomplete("ecosystem", "- sound 1.0.0: No purl");

    project.write("app/requirements.txt", "a==1.0\nb>=2\n");
    audit(&project, json!({ "path": "app" })).is_incomplete("version", "- b: No pinned version");
    project.write("app/requirements.txt", "a==1.0\n");
    project.write("app/Cargo.lock", "[[package");
    audit(&project, json!({ "path": "app" })).is_incomplete("inventory", "app/Cargo.lock");
}

#[test]
fn a_record_that_does_not_tell_is_a_gap() {
    let events = |events| json!({ "ranges": [range("SEMVER", events)] });
    for (fields, words) in [
        (json!({ "ranges": [range("GIT", "introduced=0 fixed=abc")] }), "it gives only git commits"),
        (json!({ "ranges": [], "versions": [] }), "it gives no versions"),
        (json!({ "ranges": [range("DATE", "introduced=2.0.0")] }), "its range type DATE is not known"),
        (events("introduced=0 fixed=0.1.x"), "its bound 0.1.x is not a version"),
        (events("fixed=2.0.0"), "a range has no introduced event"),
        (events("introduced=2.0.0 patched=3.0.0"), "an event is not one of"),
        (
            json!({ "ranges": [{ "type": "SEMVER", "events": [{ "introduced": "0", "fixed": "0.1.0" }] }] }),
            "an event is",
        ),
    ] {
        let mut unclear = record("T-1", "npm", "sound", "");
        unclear["affected"][0] = with(unclear["affected"][0].take(), fields);
        audit(&project(&[SOUND], &[unclear]), json!({}))
            .is_incomplete("record", &format!("T-1 may apply, but {words}"));
    }
}

#[test]
fn findings_do_not_hide_gaps() {
    let audit = audit(&project(&["pkg:npm/z@1.0.0", "pkg:gem/a@1"], &unrelated()), json!({}));
    assert_eq!((&audit.data["verdict"], &audit.data["complete"]), (&json!("vulnerable"), &json!(false)));
    assert!(audit.text.contains("\nNot checked:\n- a 1: The ecosystem gem is not supported\nFindings:\nunrated z"));
}

#[test]
fn matches_past_the_limit_are_a_gap() {
    let purls: Vec<String> = (0..1000).map(|at| format!("pkg:npm/p{at}@1.0.0")).collect();
    let records: Vec<Value> = (0..21).map(|at| record(&format!("T-{at}"), "npm", "*", "fixed=1.0.0")).collect();
    audit(&project(&purls, &records), json!({})).is_incomplete("limit", "Matches past the first 20000");
}
