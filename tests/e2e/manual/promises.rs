//! The tests that docs/security.md names.

use std::process::Command;

use super::{files_under, read};
use crate::support::Ran;

/// A bare name is in the module of the name before it, or else is a unit test in a folder that its row names. `*` at
/// the end stands for any rest.
#[test]
fn each_has_its_test() {
    let listed =
        Ran::of(Command::new(std::env::current_exe().unwrap()).args(["--list", "--format", "terse"]), b"").ok();
    let tests: Vec<_> = listed.lines().filter_map(|line| line.strip_suffix(": test")).collect();
    let is_here = |name: &str| {
        tests.iter().any(|test| name.strip_suffix('*').map_or(*test == name, |start| test.starts_with(start)))
    };

    let page = read("docs/security.md");
    let section = page.split("\n## ").find(|section| section.starts_with("Promises and their tests")).unwrap();
    let rows = section.lines().filter(|line| line.starts_with("| ") && !line.starts_with("| **")).skip(1);
    let (mut missing, mut promises) = (Vec::new(), 0);
    for row in rows {
        let cell = row.trim_end_matches([' ', '|']).rsplit(" | ").next().unwrap();
        let (folders, names): (Vec<_>, Vec<_>) =
            cell.split('`').skip(1).step_by(2).partition(|name| name.contains('/'));
        assert!(!names.is_empty(), "This promise names no test: {row}");
        let units: String = folders.iter().flat_map(|folder| files_under(folder, "rs")).map(read).collect();
        let mut module = "";
        for name in names {
            let (own, last) = name.rsplit_once("::").unwrap_or((module, name));
            module = own;
            if !is_here(&format!("{module}::{last}")) && !units.contains(&format!("fn {last}(")) {
                missing.push(name);
            }
        }
        promises += 1;
    }
    assert!(promises > 0 && missing.is_empty(), "docs/security.md names tests that there are not: {missing:#?}");
}
