//! Databases in the workspace: their layouts, and damage to them.

use fastrand::Rng;

use super::*;
use crate::support::Ran;

const A: &str = "pkg:npm/a@1.0.0";

fn flaw(id: &str) -> String {
    record(id, "npm", "a", "introduced=0 fixed=2.0.0").to_string()
}

/// Python writes the archive. `body` adds to `archive`, and has `flaw`, a record whose id is `ID`.
fn zip(project: &Project, path: &str, body: &str) {
    let script = format!(
        "import sys, zipfile\nflaw = sys.argv[2]\n\
         with zipfile.ZipFile(sys.argv[1], 'w', zipfile.ZIP_DEFLATED, compresslevel=1) as archive:\n {body}"
    );
    Ran::of(project.program("python3").args(["-c", &script, path, &flaw("ID")]), b"").ok();
}

#[test]
fn records_are_found_in_any_layout() {
    let project = project(&[A], &[]);
    project.write(".gitignore", "osv/\n*.json\n");
    project.write("osv/2025/03/T-1/T-1.json", flaw("T-1"));
    project.write("osv/T-2.JSON", format!("\u{feff}{}\r\n", flaw("T-2")));
    project.write("elsewhere.json", flaw("T-3"));
    project.link("osv/T-3.json", "../elsewhere.json");
    for other in ["README.md", "modified_id.csv", ".github/ci.yml", "._T-2.json"] {
        project.write(&format!("osv/{other}"), "words");
    }
    let both = "archive.writestr('npm/', ''); archive.writestr('README', ''); archive.writestr('T-4.json', flaw.replace('ID', 'T-4')); \
        archive.writestr('npm/T-5.json', flaw.replace('ID', 'T-5'), zipfile.ZIP_STORED)";
    zip(&project, "osv/all.zip", both);
    let all = audit(&project, json!({}));
    assert_eq!(all.list("findings", &["id"]), ["T-1", "T-2", "T-3", "T-4", "T-5"]);
    assert_eq!(all.data["complete"], true, "{}", all.text);
    assert_eq!(audit(&project, json!({ "database": "osv/all.zip" })).list("findings", &["id"]), ["T-4", "T-5"]);
}

#[test]
fn an_export_with_more_entries_than_plain_zip_holds_is_read_to_its_end() {
    let project = project(&[A], &[]);
    let body = "[archive.writestr(f'{n}.json', flaw.replace('ID', f'T-{n}').replace('\"a\"', '\"a\"' if n == 65999 \
        else f'\"p{n}\"'), zipfile.ZIP_STORED) for n in range(66000)]";
    zip(&project, "all.zip", body);
    let audit = audit(&project, json!({ "database": "all.zip" }));
    assert_eq!(audit.list("findings", &["id"]), ["T-65999"]);
    assert!(audit.text.contains("(66000 npm records up to 2025-03-04)"), "{}", audit.text);
}

#[test]
fn a_database_without_an_ecosystem_does_not_clear_its_packages() {
    let project = project(&[A, "pkg:pypi/b@1"], &[]);
    audit(&project, json!({})).fails("osv");
    project.write("osv/README.md", "");
    let empty = audit(&project, json!({}));
    empty.is_incomplete("database", "- a 1.0.0: The database has no npm records");
    assert_eq!(empty.status, 1);
    project.write("osv/1.json", record("T-1", "npm", "z", "introduced=0").to_string());
    let withdrawn = with(record("T-2", "PyPI", "z", "introduced=0"), json!({ "withdrawn": MODIFIED }));
    project.write("osv/2.json", withdrawn.to_string());
    audit(&project, json!({})).is_incomplete("database", "- b 1: The database has no PyPI records");
}

#[test]
fn a_file_that_cannot_be_read_is_a_gap() {
    let sound = || project(&[A], &[record("T-0", "npm", "z", "introduced=0")]);
    for (name, text, words) in [
        ("cut.json", flaw("T-1")[..60].to_owned(), "EOF while parsing"),
        ("list.json", format!("[{}]", flaw("T-1")), "invalid type"),
        ("other.json", "{}".to_owned(), "missing field `id`"),
        ("next.json", flaw("T-1").replacen('{', r#"{"schema_version":"2.0.0","#, 1), "schema version 2.0.0"),
        ("huge.json", " ".repeat(17 << 20), ""),
        ("PYSEC-1.yaml", "id: PYSEC-1".to_owned(), "records must be JSON"),
        ("all.tar.gz", String::new(), "unpack it"),
        ("all.zip", "<Error>NoSuchKey</Error>".to_owned(), "not a whole zip file"),
    ] {
        let project = sound();
        project.write(&format!("osv/{name}"), text);
        audit(&project, json!({})).is_incomplete("record", &format!("- osv/{name}: Unreadable: {words}"));
    }
    let project = sound();
    project.write("more/1.json", flaw("T-1"));
    project.link("osv/more", "../more");
    audit(&project, json!({})).is_incomplete("record", "a link that is not followed");
    let project = sound();
    zip(&project, "osv/all.zip", "archive.writestr('1.json', flaw + ' ' * (17 << 20))");
    audit(&project, json!({})).is_incomplete("record", "osv/all.zip/1.json: Unreadable: it is over 16 MiB");
}

#[test]
fn a_damaged_archive_gives_its_finding_or_a_gap() {
    let (project, mut rng) = (project(&[A], &[record("T-0", "npm", "z", "introduced=0")]), Rng::with_seed(4));
    let script = "import sys, zipfile\nfor n in range(400):\n \
        with zipfile.ZipFile(f'osv/{n}.zip', 'w', [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED][n % 2]) as archive:\n  \
        archive.writestr('1.json', sys.argv[1].replace('ID', f'T-{n}'))";
    Ran::of(project.program("python3").args(["-c", script, &flaw("ID")]), b"").ok();
    for at in 0..400 {
        let mut bytes = project.bytes(&format!("osv/{at}.zip"));
        let place = rng.usize(..bytes.len());
        if at % 5 == 0 {
            bytes.truncate(place)
        } else {
            bytes[place] ^= rng.u8(1..)
        }
        project.write(&format!("osv/{at}.zip"), bytes);
    }
    let audit = audit(&project, json!({}));
    let (found, named) = (audit.list("findings", &["id", "fixed"]), audit.list("gaps", &["subjects"]).concat());
    let is_lost = |at: &usize| !found.contains(&format!("T-{at} 2.0.0")) && !named.contains(&format!("osv/{at}.zip"));
    assert_eq!((0..400).filter(is_lost).collect::<Vec<_>>(), [0; 0]);
    assert!((20..200).contains(&found.len()), "{}", audit.text);
}

#[test]
fn a_damaged_record_that_is_no_longer_json_is_named_and_none_stops_the_audit() {
    let (project, mut rng) = (project(&[A, "pkg:pypi/a@1.0rc1"], &[]), Rng::with_seed(5));
    let mut whole = record("T-1", "PyPI", "a", "introduced=0.1a1 fixed=1!2.0.post1 limit=3");
    whole["severity"] = json!([
        { "score": "CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:H/A:H" },
        { "score": "CVSS:4.0/AV:N/AC:L/AT:N/PR:N/UI:N/VC:N/VI:N/VA:H/SC:N/SI:N/SA:N" },
    ]);
    let mut broken = Vec::new();
    for at in 0..1000 {
        let mut bytes = if at % 2 == 0 { whole.to_string() } else { flaw("T-2") }.into_bytes();
        let place = rng.usize(..bytes.len());
        match at % 3 {
            0 => bytes.truncate(place),
            1 => drop(bytes.drain(place..bytes.len().min(place + rng.usize(1..8)))),
            _ => bytes[place] = rng.u8(..128),
        }
        broken.extend(serde_json::from_slice::<Value>(&bytes).is_err().then(|| format!("\"osv/{at}.json\"")));
        project.write(&format!("osv/{at}.json"), bytes);
    }
    let audit = audit(&project, json!({}));
    let named = audit.list("gaps", &["subjects"]).concat();
    assert!(broken.len() > 500 && broken.iter().all(|path| named.contains(path)), "{}", audit.text);
    assert!(audit.data["verdict"] == "vulnerable" && audit.text.len() < 10_000, "{}", audit.text);
}
