//! The OSV schema's rules, and what a finding says.

use super::*;

/// Each case is a purl's type, a range, and versions marked `+` if affected, with their fix after `>`.
const RANGES: &[(&str, &str, &str, &str)] = &[
    ("npm", "SEMVER", "introduced=0", "+0.0.0-0 +0.0.0 +99.0.0"),
    ("npm", "SEMVER", "introduced=0 fixed=1.0.2", "+1.0.1>1.0.2 +1.0.2-rc.1>1.0.2 -1.0.2 -1.0.2+b -1.0.10"),
    ("npm", "ECOSYSTEM", "introduced=1.0.0 last_affected=2.1.4", "-1.0.0-a +1.0.0 +2.1.4 +2.1.4+b -2.1.5-0"),
    ("npm", "SEMVER", "introduced=1.0.0-beta.2 fixed=1.0.0-beta.11", "-1.0.0-beta +1.0.0-beta.9>1.0.0-beta.11 -1.0.0"),
    (
        "cargo",
        "SEMVER",
        "fixed=3.2.5 introduced=1.0.0 introduced=3.0.0 fixed=1.0.2",
        "-0.9.0 +1.0.0>1.0.2 -1.0.2 -2.0.0 +3.0.0>3.2.5 -3.2.5",
    ),
    // Ties: spans that touch, in either order; a span of one version; an empty one.
    ("cargo", "SEMVER", "introduced=1.0.0 fixed=2.0.0 introduced=2.0.0 fixed=3.0.0", "+1.0.0>3.0.0 +2.0.0>3.0.0"),
    ("cargo", "SEMVER", "introduced=2.0.0 fixed=3.0.0 introduced=1.0.0 fixed=2.0.0", "+2.0.0>3.0.0 +2.5.0>3.0.0"),
    ("cargo", "SEMVER", "last_affected=2.0.0 introduced=2.0.0", "-1.9.0 +2.0.0 -2.0.1"),
    ("cargo", "SEMVER", "introduced=2.0.0 fixed=2.0.0", "-2.0.0 -2.0.1"),
    ("cargo", "SEMVER", "introduced=0.0.0-0 fixed=300.0.10+openssl-3.0.7", "-300.0.10+openssl-3.0.1"),
    ("npm", "SEMVER", "introduced=1.0.0 limit=2.0.0", "-0.9.0 +1.9.9 -2.0.0"),
    ("npm", "SEMVER", "limit=2.0.0 limit=3.0.0 introduced=1.0.0", "+2.5.0 -3.0.0"),
    ("npm", "SEMVER", "introduced=1.0.0 limit=2.0.0 limit=*", "+9.0.0"),
    ("npm", "ECOSYSTEM", "introduced=1 fixed=v1.2", "-0.9.0 +1.1.9>v1.2 -1.2.0"),
    ("golang", "SEMVER", "introduced=0 fixed=0.17.0", "+v0.0.0-20190620200207-3b0461eec859>0.17.0 -v0.17.0"),
    (
        "golang",
        "SEMVER",
        "introduced=0 fixed=0.0.0-20220906165146-f3363e06e74c",
        "+v0.0.0-20220906165145-ffffffffffff>0.0.0-20220906165146-f3363e06e74c -v0.0.0-20221001000000-000000000abc",
    ),
    ("golang", "SEMVER", "introduced=1.2.3 last_affected=1.2.3", "-v1.2.4-0.20200101000000-abcdefabcdef +v1.2.3"),
    ("golang", "ECOSYSTEM", "introduced=0 fixed=19.03.9", "+v19.3.8+incompatible>19.03.9 -v19.3.9+incompatible"),
    ("golang", "SEMVER", "introduced=0 fixed=2.8.2+incompatible", "-v2.8.2+incompatible -v2.8.2"),
    (
        "pypi",
        "ECOSYSTEM",
        "introduced=1.0 fixed=2.0",
        "-1.0rc1 +1>2.0 +1.10>2.0 +2.0.dev1>2.0 -2.0.0 -2.0.post1 -1!1.5",
    ),
    ("pypi", "ECOSYSTEM", "introduced=0 last_affected=2.0.0", "+0.dev0 +2.0.0+cpu -2.0.0.post1"),
    ("pypi", "SEMVER", "introduced=1.0.0 fixed=1.10.0", "+1.9>1.10.0 +1.10rc1>1.10.0 -1.10"),
];

#[test]
fn ranges_follow_the_schema_in_each_ecosystems_order() {
    let (mut purls, mut records, mut wanted) = (Vec::new(), Vec::new(), Vec::new());
    for (at, &(kind, range_type, events, versions)) in RANGES.iter().enumerate() {
        let name = if kind == "golang" { format!("example.com/p{at}") } else { format!("p{at}") };
        let ecosystem = [("cargo", "crates.io"), ("golang", "Go"), ("npm", "npm"), ("pypi", "PyPI")];
        let mut record = record(&format!("T-{at}"), ecosystem.iter().find(|one| one.0 == kind).unwrap().1, &name, "");
        record["affected"][0]["ranges"][0] = range(range_type, events);
        records.push(record);
        for case in versions.split(' ') {
            let (version, fix) = case[1..].split_once('>').unwrap_or((&case[1..], "null"));
            purls.push(purl(kind, &name, version));
            wanted.extend(case.starts_with('+').then(|| format!("T-{at} {version} {fix}")));
        }
    }
    let audit = audit(&project(&purls, &records), json!({ "go": "1.22.3" }));
    let mut found = audit.list("findings", &["id", "version", "fixed"]);
    found.sort();
    wanted.sort();
    assert_eq!(found, wanted);
    assert_eq!(
        (&audit.data["complete"], &audit.data["checked"]),
        (&json!(true), &json!(purls.len() + ["stdlib", "toolchain"].len())),
        "{}",
        audit.text
    );
}

#[test]
fn a_version_is_affected_if_any_list_range_or_entry_for_its_package_says_so() {
    let entry = |ecosystem: &str, name: &str, fields| {
        with(json!({ "package": { "ecosystem": ecosystem, "name": name } }), fields)
    };
    let ranges = |events| json!({ "ranges": [range("ECOSYSTEM", events)] });
    let commits = range("GIT", "introduced=0 fixed=3f38f73218e5e782fe411ccbb3b44a793c0b343a");
    let affected = json!([
        entry("PyPI", "Zope.Inter__face", json!({ "ranges": [commits], "versions": ["1.0.0", "2019-bad"] })),
        entry("PyPI", "zope-inter-face", json!({ "ranges": [commits, range("ECOSYSTEM", "introduced=3 fixed=4")] })),
        entry("PyPI", "zope-inter-face", ranges("introduced=3.5 fixed=5")),
        entry("PyPI", "other", ranges("introduced=0 fixed=3.1")),
        entry("npm", "zope-inter-face", ranges("introduced=0")),
        entry("crates.io", "Serde-Json ", ranges("introduced=0")),
        entry("npm", "jsonstream", ranges("introduced=0")),
        json!({ "ranges": [commits] }),
    ]);
    let purls = ["1.0", "2.0", "3.0"].map(|version| purl("pypi", "zope-inter-face", version));
    let purls = [&purls[..], &[purl("cargo", "serde_json", "1.0.0"), purl("npm", "JSONStream", "1.0.0")]].concat();
    let audit =
        audit(&project(&purls, &[json!({ "id": "T-1", "modified": MODIFIED, "affected": affected })]), json!({}));
    assert_eq!(
        audit.list("findings", &["package", "version", "fixed"]),
        ["serde_json 1.0.0 null", "zope-inter-face 1.0 5", "zope-inter-face 3.0 5"]
    );
    assert_eq!(audit.data["complete"], true);
}

#[test]
fn a_star_names_every_package_of_its_ecosystem() {
    let records = [record("T-1", "npm", "*", "introduced=0"), record("T-2", "PyPI", "z", "introduced=0")];
    let audit = audit(&project(&["pkg:npm/a@1.0.0", "pkg:npm/%40b/c@2.0.0", "pkg:pypi/a@1"], &records), json!({}));
    assert_eq!(audit.list("findings", &["ecosystem", "package"]), ["npm @b/c", "npm a"]);
}

#[test]
fn withdrawn_records_and_earlier_copies_do_not_count() {
    let old = |id| record(id, "npm", "a", "introduced=0");
    let later = json!({ "modified": "2025-03-04T05:06:07.5Z" });
    let withdrawn = with(with(old("T-1"), later.clone()), json!({ "withdrawn": MODIFIED }));
    let narrowed = with(record("T-2", "npm", "a", "introduced=2.0.0"), later);
    let mut records = [old("T-1"), withdrawn, old("T-2"), narrowed];
    for _ in 0..2 {
        audit(&project(&["pkg:npm/a@1.0.0"], &records), json!({})).is_clean();
        records.reverse();
    }
}

#[test]
fn aliases_make_one_finding_and_the_worst_comes_first() {
    let cvss = |scores: &[&str]| json!({ "severity": scores.iter().map(|score| json!({ "type": "CVSS", "score": score })).collect::<Value>() });
    let v3 = "CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:H/A:H";
    let v4 = "CVSS:4.0/AV:N/AC:L/AT:N/PR:N/UI:N/VC:N/VI:N/VA:H/SC:N/SI:N/SA:N";
    let flaw = |id, fixed: &str, fields| with(record(id, "npm", "a", &format!("introduced=0 {fixed}")), fields);
    let mut unmaintained = flaw("RUSTSEC-1", "", json!({ "aliases": null, "severity": null, "schema_version": null }));
    unmaintained["affected"][0]["database_specific"] = json!({ "informational": "unmaintained" });
    let records = [
        flaw("A-1", "fixed=1.2.0", json!({ "aliases": ["CVE-1"], "details": "Long\n words." })),
        flaw("B-1", "fixed=1.1.0", with(cvss(&[v3]), json!({ "aliases": ["CVE-2"], "summary": "Runs \u{1b}[2Jcode" }))),
        flaw("C-1", "", json!({ "aliases": ["CVE-1", "CVE-2"] })),
        flaw("D-1", "fixed=2.0.0", with(cvss(&[v3, v4]), json!({ "related": ["A-1"], "details": "Long\n words." }))),
        flaw("E-1", "", with(cvss(&["nonsense"]), json!({ "database_specific": { "severity": "MODERATE" } }))),
        flaw("F-1", "", cvss(&["AV:N/AC:L/Au:N/C:P/I:P/A:P"])),
        flaw("MAL-1", "", json!({})),
        unmaintained,
    ];
    let project = project(&["pkg:npm/a@1.0.0"], &records);
    let all = audit(&project, json!({}));
    assert_eq!(
        all.list("findings", &["id", "severity", "score"]),
        [
            "B-1 critical 9.8",
            "MAL-1 critical null",
            "D-1 high 8.7",
            "F-1 high 7.5",
            "E-1 medium null",
            "RUSTSEC-1 unrated null"
        ]
    );
    assert_eq!(all.data["findings"][0]["aliases"], json!(["A-1", "C-1", "CVE-1", "CVE-2"]));
    assert!(all.text.contains("\ncritical 9.8 a 1.0.0: B-1, A-1, C-1; fixed in 1.2.0. Runs "), "{}", all.text);
    assert!(all.text.ends_with("\nunrated a 1.0.0 [unmaintained]: RUSTSEC-1; no fixed version."), "{}", all.text);
    assert!(!all.text.contains('\u{1b}'));
    assert_eq!(
        audit(&project, json!({ "offset": 3, "limit": 1 })).text,
        "Vulnerable: 6 findings (2 critical, 2 high, 1 medium, 1 unrated). Checked 1 package against osv (8 npm records up to 2025-03-04).\n\
         high 8.7 a 1.0.0: D-1; fixed in 2.0.0. Long words.\n\
         [Findings 3-3 of 6. Pass offset=4 for more.]"
    );
}

#[test]
fn gos_standard_library_is_checked_at_the_release_that_is_named() {
    let records = [record("GO-1", "Go", "stdlib", "introduced=0 fixed=1.20.10 introduced=1.21.0-0 fixed=1.21.3")];
    let project = project(&["pkg:golang/example.com/a@v1.0.0"], &records);
    audit(&project, json!({})).is_incomplete("version", "- Go's standard library. Pass go=VERSION");
    for (release, found) in [("1.20", "v1.20.0 1.20.10"), ("go1.21rc2", "v1.21.0-rc.2 1.21.3")] {
        assert_eq!(audit(&project, json!({ "go": release })).list("findings", &["version", "fixed"]), [found]);
    }
    audit(&project, json!({ "go": "go1.20.10" })).is_clean();
    audit(&project, json!({ "go": "latest" })).fails("is no Go release");
}
