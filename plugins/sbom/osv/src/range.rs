//! The OSV schema's evaluation of one version against a record's entries for its package.

use crate::Package;
use crate::record::{Affected, Range};
use crate::version::{Scheme, Version};

/// Whether the version is affected, or why the record does not tell.
pub(crate) type Answer = Result<bool, String>;

#[derive(Clone, Copy, PartialEq)]
enum Change {
    Introduced,
    Fixed,
    LastAffected,
}

pub(crate) fn affects(entries: &[&Affected], package: &Package) -> Answer {
    any(entries.iter().map(|entry| in_entry(entry, package)))
}

/// The lowest `fixed` above the package's version that no other range of the record takes back.
pub(crate) fn fix(entries: &[&Affected], package: &Package) -> Option<(Version, String)> {
    let ranges = entries.iter().flat_map(|entry| entry.ranges.iter().flatten()).filter(|range| range.kind != "GIT");
    let named = ranges.flat_map(|range| &range.events).filter_map(|event| event.fixed.as_ref());
    let mut above: Vec<(Version, String)> = named
        .filter_map(|text| Some((package.ecosystem.scheme().loose(text)?, text.clone())))
        .filter(|(version, _)| *version > package.parsed)
        .collect();
    above.sort();
    above.into_iter().find(|(parsed, version)| {
        affects(entries, &Package { parsed: parsed.clone(), version: version.clone(), ..package.clone() }) != Ok(true)
    })
}

/// One yes settles it, but a no needs every answer.
fn any(answers: impl Iterator<Item = Answer>) -> Answer {
    let mut so_far = Ok(false);
    for answer in answers {
        if answer == Ok(true) {
            return answer;
        }
        so_far = so_far.and(answer);
    }
    so_far
}

fn in_entry(entry: &Affected, package: &Package) -> Answer {
    let listed = entry.versions.as_deref().unwrap_or_default();
    if listed.iter().any(|text| package.ecosystem.scheme().loose(text).as_ref() == Some(&package.parsed)) {
        return Ok(true);
    }
    // Commits say nothing of a version, so the schema wants a list or another range beside them.
    let mut ranges = entry.ranges.iter().flatten().filter(|range| range.kind != "GIT").peekable();
    if ranges.peek().is_none() && listed.is_empty() {
        let has_commits = entry.ranges.iter().flatten().next().is_some();
        return Err(if has_commits { "it gives only git commits" } else { "it gives no versions" }.to_owned());
    }
    any(ranges.map(|range| in_range(range, package)))
}

fn in_range(range: &Range, package: &Package) -> Answer {
    let own = (package.ecosystem.scheme(), package.parsed.clone());
    let (scheme, version) = match range.kind.as_str() {
        "ECOSYSTEM" => own,
        // Python's 1.0rc1 is no SemVer, and has only its own order.
        "SEMVER" => Scheme::Semver.loose(&package.version).map_or(own, |version| (Scheme::Semver, version)),
        other => return Err(format!("its range type {other} is not known")),
    };
    let read = |text: &str| scheme.loose(text).ok_or_else(|| format!("its bound {text} is not a version"));
    let (mut changes, mut limits) = (Vec::new(), Vec::new());
    for event in &range.events {
        match [&event.introduced, &event.fixed, &event.last_affected, &event.limit].map(Option::as_deref) {
            [Some("0"), None, None, None] => changes.push((Version::Lowest, Change::Introduced)),
            [Some(text), None, None, None] => changes.push((read(text)?, Change::Introduced)),
            [None, Some(text), None, None] => changes.push((read(text)?, Change::Fixed)),
            [None, None, Some(text), None] => changes.push((read(text)?, Change::LastAffected)),
            [None, None, None, Some(text)] => limits.push(text.contains('*') || version < read(text)?),
            _ => return Err("an event is not one of introduced, fixed, last_affected and limit".to_owned()),
        }
    }
    if !changes.iter().any(|(_, change)| *change == Change::Introduced) {
        return Err("a range has no introduced event".to_owned());
    }
    changes.retain(|(at, change)| *at < version || (*at == version && *change != Change::LastAffected));
    changes.sort_by(|(one, _), (other, _)| one.cmp(other));
    let mut is_affected = false;
    for together in changes.chunk_by(|(one, _), (other, _)| one == other) {
        let opening = together.iter().filter(|(_, change)| *change == Change::Introduced).count();
        // The schema leaves ties open. A start and an end at one version either join two spans or are a span of
        // their own, and both leave things as they were.
        if opening == 0 || opening == together.len() {
            is_affected = opening > 0;
        }
    }
    Ok(is_affected && (limits.is_empty() || limits.contains(&true)))
}
