//! Paths and path rules, with no files. Parts: two paths, and patterns, one on each line.

#![no_main]

use std::iter::successors;
use std::sync::LazyLock;

use toolcrib_policy::{FileSettings, PathRules, Patterns, RelPath};
use unicode_normalization::UnicodeNormalization;

static BUILT_IN: LazyLock<PathRules> = LazyLock::new(PathRules::default);
/// The workspace refuses a longer path before any rule sees it.
const LONGEST_PATH: usize = 4096;

toolcrib_fuzz::target!(check);

fn check(input: &[u8]) {
    let Some([text, other, patterns]) = toolcrib_fuzz::texts(input) else { return };
    let Ok(path) = text.parse::<RelPath>() else { return };
    assert!(!path.is_outside() && path.is_within(&RelPath::root()));
    assert!(path.as_str().split('/').all(|name| !matches!(name, "." | "..") && name.is_empty() == path.is_root()));
    assert_eq!(RelPath::try_from(String::from(path.clone())).as_ref(), Ok(&path));
    if let Ok(other) = other.parse::<RelPath>() {
        assert_eq!(path.cmp(&other), path.names().cmp(other.names()));
        assert_eq!(path.is_within(&other), Vec::from_iter(path.names()).starts_with(&Vec::from_iter(other.names())));
    }
    if text.len() > LONGEST_PATH {
        return;
    }

    let verdict =
        |rules: &PathRules, path: &RelPath| (rules.check_visible(path).is_err(), rules.protecting(path).is_some());
    let mut rules = BUILT_IN.clone();
    if !patterns.is_empty()
        && let Ok(patterns) = Patterns::new(patterns.lines())
    {
        let mut settings = FileSettings::default();
        (settings.hidden, settings.protected) = (patterns.clone(), patterns);
        rules = PathRules::new(settings);
    }
    let (built_in, (hidden, protected)) = (verdict(&BUILT_IN, &path), verdict(&rules, &path));
    assert!(hidden >= built_in.0 && protected >= built_in.1, "a pattern lifted a rule");
    // A walk, which asks name by name, sees what a read does.
    let mut on_the_way = successors(Some(path.clone()), RelPath::parent).filter(|path| !path.is_root());
    assert_eq!(on_the_way.any(|path| rules.hides_entry(&path)), hidden);

    // U+0345 is a mark that becomes a letter in upper case, so that its place among other marks comes to matter.
    if text.nfd().any(|c| c == '\u{345}') {
        return;
    }
    // Some file system takes each of these for the same name.
    for spelling in [text.to_uppercase(), text.to_lowercase(), text.nfd().collect(), text.nfc().collect()] {
        assert_eq!(verdict(&rules, &spelling.parse().unwrap()), (hidden, protected), "as {spelling:?}");
    }
}
