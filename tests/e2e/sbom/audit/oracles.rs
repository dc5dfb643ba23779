//! The order of seeded versions, against each ecosystem's own implementation.

use std::collections::BTreeSet;

use fastrand::Rng;

use super::*;
use crate::support::Ran;

const VERSIONS: usize = 70;

fn seeded(seed: u64, parts: &[&[&str]]) -> Vec<String> {
    let (mut rng, mut versions) = (Rng::with_seed(seed), BTreeSet::new());
    while versions.len() < VERSIONS {
        versions.insert(parts.iter().map(|choices| *rng.choice(*choices).unwrap()).collect::<String>());
    }
    versions.into_iter().collect()
}

/// `signs` has the oracle's comparison of each version with each, as -1, 0 or 1. Every version is the start of one range
/// and the end of two, so the findings give the whole order.
fn agrees(kind: &str, ecosystem: &str, name: &str, versions: &[String], signs: &str) {
    let signs: Vec<i8> = signs.split_whitespace().map(|sign| sign.parse().unwrap()).collect();
    assert_eq!(signs.len(), VERSIONS * VERSIONS);
    let (mut records, mut wanted) = (Vec::new(), BTreeSet::new());
    for (column, bound) in versions.iter().enumerate() {
        let bound = if ecosystem == "Go" { &bound[1..] } else { bound };
        for (events, affected) in
            [("introduced", 0..=1), ("introduced=0 fixed", -1..=-1), ("introduced=0 last_affected", -1..=0)]
        {
            let id = format!("{events}={bound}");
            records.push(record(&id, ecosystem, name, &id));
            let rows =
                versions.iter().enumerate().filter(|(row, _)| affected.contains(&signs[row * VERSIONS + column]));
            wanted.extend(rows.map(|(_, version)| format!("{version} {id}")));
        }
    }
    let purls: Vec<String> = versions.iter().map(|version| purl(kind, name, version)).collect();
    let audit = audit(&project(&purls, &records), json!({ "go": (ecosystem == "Go").then_some("1.22.3") }));
    let found = BTreeSet::from_iter(audit.list("findings", &["version", "id"]));
    assert_eq!(found.symmetric_difference(&wanted).take(10).collect::<Vec<_>>(), [""; 0], "{}", audit.text);
    assert_eq!(audit.data["complete"], true);
}

#[test]
fn pypi_agrees_with_packaging() {
    let parts: &[&[&str]] = &[
        &["", "", "", "", "", "1!"],
        &["1", "1.0", "1.0.0", "1.0.0.1", "1.2", "1.10", "01.2"],
        &["", "", "", "a1", "-alpha.1", "b2", "b10", "rc1", "C1", "pre"],
        &["", "", ".post1", "-1", ".rev2"],
        &["", "", ".dev0", "-dev3"],
    ];
    let versions = seeded(1, parts);
    let script = "import sys\nfrom pip._vendor.packaging.version import Version\nall = list(map(Version, sys.argv[1:]))\n\
        print(*((a > b) - (a < b) for a in all for b in all))";
    let signs = Ran::of(Project::new(&[]).program("python3").args(["-c", script]).args(&versions), b"").ok();
    agrees("pypi", "PyPI", "a", &versions, &signs);
}

#[test]
fn npm_and_crates_io_agree_with_npms_semver() {
    let parts: &[&[&str]] = &[
        &["0.0.0", "1.0.0", "1.2.0", "1.10.0"],
        &["", "", "-0", "-2", "-10", "-1a", "-a", "-A", "-a.2", "-a.10", "-a.b", "-a-b", "-a.2.0", "-rc1", "-rc10"],
        &["", "", "+1", "+b.02"],
    ];
    let versions = seeded(2, parts);
    let script = r#"const fs = require("fs");
        const npm = process.env.PATH.split(":").map(folder => folder + "/npm").find(fs.existsSync);
        const semver = require("module").createRequire(fs.realpathSync(npm))("semver"), all = process.argv.slice(1);
        console.log(all.flatMap(a => all.map(b => semver.compare(a, b))).join(" "))"#;
    let signs = Ran::of(Project::new(&[]).program("node").args(["-e", script]).args(&versions), b"").ok();
    agrees("npm", "npm", "a", &versions, &signs);
    agrees("cargo", "crates.io", "a", &versions, &signs);
}

#[test]
fn go_agrees_with_its_own_semver() {
    let parts: &[&[&str]] = &[
        &["v0.0.0", "v0.1.0", "v2.0.0", "v2.0.1", "v2.0.10", "v10.0.0"],
        &[
            "",
            "-20190620200207-3b0461eec859",
            "-20220906165146-000000000001",
            "-0.20200101000000-abcdefabcdef",
            "-rc.1",
            "-rc.1.0.20200101000000-abcdefabcdef",
            "-rc.10",
            "-beta1",
        ],
        &["", "+incompatible"],
    ];
    let versions = seeded(3, parts);
    let main = format!(
        "package main\nimport \"oracle/semver\"\nfunc main() {{\nall := []string{{\"{}\"}}\n\
         for _, a := range all {{ for _, b := range all {{ println(semver.Compare(a, b)) }} }}\n}}\n",
        versions.join("\", \"")
    );
    let oracle = Project::new(&[("go.mod", "module oracle\ngo 1.21\n"), ("main.go", &main)]);
    let root = Ran::of(oracle.program("go").args(["env", "GOROOT"]), b"").ok();
    oracle.link("semver", format!("{}/src/cmd/vendor/golang.org/x/mod/semver", root.trim()));
    let cache = concat!(env!("CARGO_TARGET_TMPDIR"), "/go-build");
    let ran = Ran::of(oracle.program("go").args(["run", "."]).env("GOCACHE", cache).env("GOTOOLCHAIN", "local"), b"");
    assert_eq!(ran.status, 0, "{}", ran.stderr);
    agrees("golang", "Go", "example.com/a", &versions, &ran.stderr);
}
