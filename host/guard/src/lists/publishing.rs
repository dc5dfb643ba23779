//! Commands that publish a package.

use super::Objection;
use crate::prefixes::{Match, loosely};
use crate::word::Word;

const PUBLISHERS: [&str; 30] = [
    "bun publish",
    "cabal upload",
    "cargo publish",
    "cargo workspaces publish",
    "changeset publish",
    "dart pub publish",
    "deno publish",
    "dotnet nuget push",
    "flit publish",
    "flutter pub publish",
    "gem push",
    "hatch publish",
    "helm push",
    "jsr publish",
    "lerna publish",
    "maturin publish",
    "maturin upload",
    "mix hex.publish",
    "npm publish",
    "npm unpublish",
    "nuget push",
    "pdm publish",
    "pnpm publish",
    "pod trunk push",
    "poetry publish",
    "twine upload",
    "uv publish",
    "vsce publish",
    "yarn npm publish",
    "yarn publish",
];

pub(super) fn check(words: &[Word]) -> Option<Objection> {
    let (program, arguments) = words.split_first()?;
    let has = |texts| arguments.iter().any(|word| word.is(texts));
    let publishes = match program.program() {
        "mvn" | "mvnw" => has(&["deploy", "release:perform"]),
        "gradle" | "gradlew" => arguments.iter().any(|word| word.text.rsplit(':').next() == Some("publish")),
        "cargo" if has(&["-n"]) => false,
        _ => PUBLISHERS.iter().any(|prefix| loosely(prefix, words) == Match::Yes),
    };
    (publishes && !has(&["--dry-run", "--dry-run=true", "--help", "-h"]))
        .then_some(Objection::Asks("publishes a package"))
}
