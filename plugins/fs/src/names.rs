//! File names: which look alike, which are near, and which parts of a glob are plain.

use unicode_normalization::UnicodeNormalization;

pub(crate) fn join(folder: &str, name: &str) -> String {
    match folder {
        _ if name.starts_with('/') => name.to_owned(),
        "" | "." => name.to_owned(),
        _ => format!("{}/{name}", folder.trim_end_matches('/')),
    }
}

/// A path's folder and its last name.
pub(crate) fn split(path: &str) -> (&str, &str) {
    let path = path.trim_end_matches('/');
    path.rsplit_once('/').map_or((".", path), |(folder, name)| (if folder.is_empty() { "/" } else { folder }, name))
}

/// A path without `.` and doubled slashes.
pub(crate) fn tidy(path: &str) -> String {
    let names: Vec<_> = path.split('/').filter(|name| !matches!(*name, "" | ".")).collect();
    [if path.starts_with('/') { "/" } else { "" }, &names.join("/")].concat()
}

/// The same for names that a reader cannot tell apart: in another Unicode form, or with another
/// kind of space, quote or dash.
pub(crate) fn appearance(name: &str) -> String {
    let plain = |character| match character {
        '\u{2018}' | '\u{2019}' | '\u{02bc}' => Some('\''),
        '\u{201c}' | '\u{201d}' => Some('"'),
        '\u{2010}'..='\u{2015}' | '\u{2212}' => Some('-'),
        '\u{200b}'..='\u{200f}' | '\u{fe0f}' | '\u{feff}' => None,
        other => Some(other),
    };
    name.nfkd().filter_map(plain).collect()
}

/// How far `name` is from what was `typed`, if it is near enough to suggest.
pub(crate) fn distance(typed: &str, name: &str) -> Option<usize> {
    let [typed, name] = [typed, name].map(|name| appearance(name.trim()).to_lowercase());
    fn stem(name: &str) -> &str {
        name.rsplit_once('.').map(|(stem, _)| stem).filter(|stem| !stem.is_empty()).unwrap_or(name)
    }
    let most = (stem(&typed).chars().count() / 3).clamp(1, 3);
    let edits = (typed.len().abs_diff(name.len()) <= most * 4).then(|| strsim::osa_distance(&typed, &name));
    edits.filter(|&edits| edits <= most).or((stem(&typed) == stem(&name)).then_some(2))
}

pub(crate) fn is_plain(pattern: &str) -> bool {
    !pattern.contains(['*', '?', '[', '{', '\\']) && !pattern.starts_with('!')
}

/// A glob that matches just this name.
pub(crate) fn escape(name: &str) -> String {
    name.chars().flat_map(|c| "*?[]{}\\!# ".contains(c).then_some('\\').into_iter().chain([c])).collect()
}

/// The globs in a list such as `*.rs, *.{c,h}`.
pub(crate) fn globs(list: &str) -> impl Iterator<Item = &str> {
    let (mut depth, mut is_escaped) = (0, false);
    let is_separator = move |character| {
        if std::mem::replace(&mut is_escaped, character == '\\') {
            return false;
        }
        depth += i32::from(matches!(character, '{' | '[')) - i32::from(matches!(character, '}' | ']'));
        character == ',' && depth == 0
    };
    list.split(is_separator).map(str::trim).filter(|glob| !glob.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn look_alikes_have_one_appearance() {
        assert_eq!(appearance("Shot 9.41\u{202f}AM.png"), appearance("Shot 9.41 AM.png"));
        assert_eq!(appearance("cafe\u{301}’s.md"), appearance("café's.md"));
        assert_ne!(appearance("cafe.md"), appearance("café.md"));
    }

    #[test]
    fn slips_are_near_and_other_names_are_not() {
        for name in ["main.rs", "MIAN.RS", "mian.py"] {
            assert!(distance("mian.rs", name).is_some(), "{name}");
        }
        assert_eq!(distance("mian.rs", "lib.rs"), None);
    }

    #[test]
    fn a_list_of_globs_splits_outside_braces() {
        assert_eq!(globs("*.rs, *.{c,h},a\\,b").collect::<Vec<_>>(), ["*.rs", "*.{c,h}", "a\\,b"]);
    }
}
