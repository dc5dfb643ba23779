//! Arguments as people write them for a runner's own command line.

use toolcrib_checks::files;
use toolcrib_sdk::{Error, Result};

/// The path, and the test's name if it is an id such as `tests/test_till.py::test_shares`.
pub(crate) fn path_and_test(path: &str) -> (&str, Option<&str>) {
    match path.split_once("::") {
        Some((file, test)) if !files::exists(path) => (file, Some(test).filter(|test| !test.is_empty())),
        _ => (path, None),
    }
}

/// The pattern for a JavaScript test, named as a failure names it. Node matches a test's own name, without its suites'.
pub(crate) fn script_pattern(test: &str) -> String {
    let escape = |c: char| r"\^$.*+?()[]{}|/".contains(c).then_some('\\').into_iter().chain([c]);
    without_suites(test).chars().flat_map(escape).collect()
}

pub(crate) fn without_suites(test: &str) -> &str {
    test.rsplit_once(" > ").map_or(test, |(_, own)| own)
}

/// Splits a lone string of several options, such as `-x -q`. One option whose value has spaces stays whole.
pub(crate) fn options(args: Vec<String>) -> Result<Vec<String>> {
    let [line] = &args[..] else { return Ok(args) };
    let words: Vec<_> = line.split_whitespace().collect();
    let [first, second, ..] = words[..] else { return Ok(args) };
    let has_value = first.split_once('=').is_some_and(|(_, value)| value.starts_with('-') || !second.starts_with('-'));
    if !first.starts_with('-') || has_value {
        return Ok(args);
    }
    if line.contains(['"', '\'']) {
        return Err(Error::invalid(
            r#"No shell reads `args`, so quotes do not group words. Give a list, such as ["-k", "a or b"]."#,
        ));
    }
    Ok(words.into_iter().map(str::to_owned).collect())
}
