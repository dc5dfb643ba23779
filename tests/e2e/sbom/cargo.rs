//! Beside `cargo metadata`.

use std::collections::BTreeMap;
use std::path::Path;

use super::*;

/// Its packages and its edges.
fn metadata(folder: &Path, flag: &str) -> (Set, Set) {
    let args = ["metadata", "--format-version=1", "--all-features", flag];
    let all: Value = printed(Command::new("cargo").args(args).current_dir(folder)).parse().unwrap();
    let labels: BTreeMap<_, _> = each(&all["packages"]).map(|package| (word(&package["id"]), label(package))).collect();
    let pairs = each(&all["resolve"]["nodes"]).flat_map(|node| each(&node["dependencies"]).map(|to| (&node["id"], to)));
    let edges = pairs.map(|(from, to)| format!("{}>{}", labels[word(from)], labels[word(to)])).collect();
    (labels.into_values().collect(), edges)
}

#[test]
fn this_repository_is_as_cargo_lists_it() {
    let project = Project::new(&[("Cargo.lock", &committed("Cargo.lock"))]);
    let bom = Bom::whole(&project, "Cargo.lock");
    let (packages, edges) = metadata(&repository(""), "--locked");
    assert_same(&bom.listed(), &packages);
    assert_same(&bom.edges().into_iter().filter(|edge| !edge.starts_with("project@")).collect(), &edges);
    assert_generates_valid(&project, ".");
}

#[test]
fn each_version_of_the_lock_is_read_with_git_and_path_sources() {
    let package =
        |name: &str, version: &str| format!("[package]\nname = '{name}'\nversion = '{version}'\nedition = '2021'\n");
    let project = Project::new(&[
        ("src/lib.rs", ""),
        ("till/src/lib.rs", ""),
        ("till/Cargo.toml", &package("till", "0.2.0+build.5")),
        ("../coins/src/lib.rs", ""),
        ("../coins/Cargo.toml", &package("coins", "0.3.0")),
    ]);
    for args in [&["init", "-b", "main"][..], &["add", "."], &["commit", "-m", "Start"]] {
        project.git(&[&["-C", "../coins"], args].concat());
    }
    let revision = project.git(&["-C", "../coins", "rev-parse", "HEAD"]).trim().to_owned();
    let url = format!("file://{}", project.path("../coins").display());
    let needs = format!("[dependencies]\ntill.path = 'till'\ncoins = {{ git = '{url}', branch = 'main' }}\n");
    project.write("Cargo.toml", package("shop", "1.0.0") + "license = 'MIT'\n" + &needs);
    // Its own home, since cargo keeps a clone there.
    let cargo = |args: &[&str]| {
        printed(Command::new("cargo").args(args).current_dir(&project.root).env("CARGO_HOME", project.path("../home")))
    };
    cargo(&["generate-lockfile"]);
    let fourth = project.text("Cargo.lock");
    let second = fourth.replace("version = 4\n", "");
    let first = second.replace(" \"coins\",", &format!(" \"coins 0.3.0 (git+{url}?branch=main)\","));
    let first = first.replace(" \"till\",", " \"till 0.2.0+build.5\",");
    let first = format!("{first}\n[metadata]\n\"checksum coins 0.3.0 (git+{url}?branch=main)\" = \"<none>\"\n");
    assert!(fourth != second && second != first);
    for lock in [fourth.replace("version = 4", "version = 3"), first, second, fourth] {
        project.write("Cargo.lock", &lock);
        let tree = cargo(&["tree", "--locked", "--prefix=none"]);
        let theirs = tree.lines().skip(1).map(|line| line.split(" (").next().unwrap().replace(" v", "@")).collect();
        let bom = Bom::whole(&project, ".");
        assert_same(&bom.listed(), &theirs);
        assert_eq!(bom.edges(), set("shop@1.0.0>coins@0.3.0 shop@1.0.0>till@0.2.0+build.5"));
        assert_eq!(bom.root()["licenses"][0]["expression"], "MIT");
        assert_eq!(bom.component("till")["purl"], "pkg:cargo/till@0.2.0%2Bbuild.5");
        let purl = word(&bom.component("coins")["purl"]);
        assert!(
            purl.starts_with("pkg:cargo/coins@0.3.0?vcs_url=git%2Bfile:")
                && purl.ends_with(&format!("coins%40{revision}"))
        );
    }
}

#[test]
fn the_first_version_keeps_its_checksums_apart() {
    let (hex, source) = ("ab".repeat(32), "registry+https://crates.example/index");
    let lock = format!(
        "[root]\nname = 'shop'\nversion = '1.0.0'\ndependencies = ['coins 0.3.0 ({source})']\n\
         [[package]]\nname = 'coins'\nversion = '0.3.0'\nsource = '{source}'\n\
         [metadata]\n'checksum coins 0.3.0 ({source})' = '{hex}'\n"
    );
    let bom = Bom::whole(&Project::new(&[("Cargo.lock", &lock)]), ".");
    assert_eq!(bom.component("coins")["hashes"], json!([{ "alg": "SHA-256", "content": hex }]));
    assert_eq!(
        bom.component("coins")["purl"],
        "pkg:cargo/coins@0.3.0?repository_url=https:%2F%2Fcrates.example%2Findex"
    );
}
