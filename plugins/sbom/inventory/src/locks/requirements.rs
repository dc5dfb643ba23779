//! pip's requirements files.

use std::collections::{BTreeMap, BTreeSet};

use super::{Lock, archive, repository};
use crate::model::is_exact;
use crate::{Ecosystem, Files, Gap, Source, manifest, paths};

const MOST_FILES: usize = 200;

/// They choose among a version's files, or where to look for more.
const IGNORED: &str = "-f --find-links --extra-index-url --no-index --pre --prefer-binary --require-hashes \
    --no-binary --only-binary --trusted-host --use-feature --all-releases --only-final";

struct Requirement {
    name: String,
    version: Option<String>,
    source: Source,
    hashes: Vec<String>,
    is_constraint: bool,
}

enum Line<'a> {
    Include { path: &'a str, is_constraint: bool },
    Index(&'a str),
    Wanted(Requirement),
    Nothing,
}

pub(crate) fn read(lock: &mut Lock, text: &str, files: Files) -> Result<(), String> {
    (lock.ecosystem, lock.is_flat) = (Ecosystem::PyPi, true);
    let (mut wanted, mut index) = (Vec::new(), String::new());
    let mut seen = BTreeSet::from([(lock.path.clone(), false)]);
    let mut open = vec![(lock.path.clone(), text.to_owned(), false)];
    while let Some((file, text, constrains)) = open.pop() {
        let mut unread = Vec::new();
        for (number, line) in lines(&text) {
            match parse(lock, &line, files) {
                Some(Line::Include { path, .. }) if path.contains("://") => {
                    lock.gaps.push(Gap::new(&file, format!("Line {number} includes a URL, which is not fetched.")));
                }
                Some(Line::Include { path, is_constraint }) => {
                    let path = paths::join(paths::folder(&file), path);
                    if !seen.insert((path.clone(), is_constraint)) {
                        continue;
                    }
                    if seen.len() > MOST_FILES {
                        return Err(format!("It includes over {MOST_FILES} files."));
                    }
                    match files(&path).and_then(|text| text.ok_or_else(|| "It is not there.".to_owned())) {
                        Ok(text) => open.push((path, text, is_constraint)),
                        Err(why) => lock.gaps.push(Gap::new(&file, format!("Line {number} includes {path}. {why}"))),
                    }
                }
                Some(Line::Index(url)) => url.clone_into(&mut index),
                Some(Line::Wanted(one)) => wanted.push(Requirement { is_constraint: constrains, ..one }),
                Some(Line::Nothing) => {}
                None => unread.push(number),
            }
        }
        // By number alone, since a line may hold a password.
        if let Some(first) = unread.first() {
            let more = if unread.len() > 1 { format!(", nor do {} more", unread.len() - 1) } else { String::new() };
            lock.gaps.push(Gap::new(&file, format!("Line {first} names no package that can be read{more}.")));
        }
    }

    let mut named = BTreeMap::<_, Vec<_>>::new();
    wanted.iter().for_each(|one| named.entry(&one.name).or_default().push(one));
    for mut lines in named.into_values().filter(|lines| lines.iter().any(|one| !one.is_constraint)) {
        // A range gives way to a pin, and a constraint to the requirement's own pin.
        let rank = |one: &Requirement| (one.version.is_none() && one.source == Source::Registry, one.is_constraint);
        let best = lines.iter().map(|one| rank(one)).min();
        lines.retain(|one| Some(rank(one)) == best);
        for one in lines {
            let node = lock.add(&one.name, one.version.as_deref(), one.source.clone());
            lock.set_registry(node, if one.source == Source::Registry { &index } else { "" });
            one.hashes.iter().for_each(|hash| lock.add_labelled_hash(node, hash));
            lock.tops.push(node);
        }
    }
    Ok(())
}

/// Each with its number, continuations joined and comments gone.
fn lines(text: &str) -> Vec<(usize, String)> {
    let (mut lines, mut goes_on) = (Vec::<(usize, String)>::new(), false);
    for (at, line) in text.replace("\r\n", "\n").split(['\n', '\r']).enumerate() {
        let line = if line.trim_start().starts_with('#') { "" } else { line };
        match lines.last_mut().filter(|_| goes_on) {
            Some((_, start)) => start.push_str(line.trim_end_matches('\\')),
            None => lines.push((at + 1, line.trim_end_matches('\\').to_owned())),
        }
        goes_on = line.ends_with('\\');
    }
    for (_, line) in &mut lines {
        let comment = line.match_indices('#').find(|(at, _)| line[..*at].ends_with(char::is_whitespace));
        *line = line[..comment.map_or(line.len(), |(at, _)| at)].trim().to_owned();
    }
    lines.retain(|(_, line)| !line.is_empty());
    lines
}

fn parse<'a>(lock: &Lock, line: &'a str, files: Files) -> Option<Line<'a>> {
    if !line.starts_with('-') {
        return requirement(lock, line, files).map(Line::Wanted);
    }
    let end = if line.starts_with("--") { line.find([' ', '\t', '=']).unwrap_or(line.len()) } else { 2 };
    let (option, value) = line.split_at_checked(end)?;
    let value = value.trim_start_matches('=').trim().trim_matches(['"', '\'']);
    match option {
        "-r" | "--requirement" => Some(Line::Include { path: value, is_constraint: false }),
        "-c" | "--constraint" => Some(Line::Include { path: value, is_constraint: true }),
        "-e" | "--editable" => {
            let is_bare_folder = !value.contains([':', '@']) && !value.starts_with(['.', '/']);
            requirement(lock, &format!("{}{value}", if is_bare_folder { "./" } else { "" }), files).map(Line::Wanted)
        }
        "-i" | "--index-url" => value.split_whitespace().next().map(Line::Index),
        _ => IGNORED.split(' ').any(|ignored| ignored == option).then_some(Line::Nothing),
    }
}

/// A requirement's name, and what follows its extras.
pub(crate) fn split_name(text: &str) -> (&str, &str) {
    let text = text.trim_start();
    let end = text.find(|c: char| !c.is_ascii_alphanumeric() && !"._-".contains(c));
    let (name, rest) = text.split_at(end.unwrap_or(text.len()));
    let extras = rest.trim_start().strip_prefix('[').and_then(|rest| rest.split_once(']'));
    (name, extras.map_or(rest, |(_, rest)| rest).trim())
}

fn requirement(lock: &Lock, line: &str, files: Files) -> Option<Requirement> {
    let options = line.match_indices("--").find(|(at, _)| line[..*at].ends_with(char::is_whitespace));
    let (text, options) = line.split_at(options.map_or(line.len(), |(at, _)| at));
    let hashes = options.split("--hash").skip(1).map(|rest| rest.trim_start_matches('=').split_whitespace().next());
    let hashes = hashes.map(|hash| hash.unwrap_or_default().to_owned()).collect();
    // Whatever its marker says: the list is for every platform.
    let text = text.split(';').next()?.trim();
    let (name, rest) = split_name(text);
    let is_file = [".whl", ".zip", ".tar.gz"].iter().any(|end| text.ends_with(end));
    let (name, version, source) = match rest.strip_prefix('@') {
        Some(place) => located(lock, Some(name), place.trim(), files)?,
        None if is_file || text.starts_with('.') || text.contains(['/', '\\']) => located(lock, None, text, files)?,
        None if name.ends_with(|c: char| c.is_ascii_alphanumeric()) => (name.to_owned(), pin(rest)?, Source::Registry),
        None => return None,
    };
    let name = Some(Ecosystem::PyPi.normalise(&name)).filter(|name| !name.is_empty())?;
    Some(Requirement { name, version, source, hashes, is_constraint: false })
}

/// The one version that the specifiers allow, if they name one. None if they are not specifiers.
fn pin(specifiers: &str) -> Option<Option<String>> {
    let mut pin = None;
    for one in specifiers.trim_matches(['(', ')']).split(',').map(str::trim).filter(|one| !one.is_empty()) {
        let operator =
            ["===", "==", "~=", "!=", "<=", ">=", "<", ">"].into_iter().find(|start| one.starts_with(start))?;
        let version = one[operator.len()..].trim();
        if !is_exact(version.trim_end_matches(".*")) || version.ends_with('.') {
            return None;
        }
        if operator.starts_with("==") && is_exact(version) {
            pin = Some(version.trim_start_matches('v').to_owned());
        }
    }
    Some(pin)
}

/// The name, version and source of what is at a URL or a path.
fn located(lock: &Lock, name: Option<&str>, place: &str, files: Files) -> Option<(String, Option<String>, Source)> {
    let egg = place.split_once("egg=").map(|(_, egg)| split_name(egg).0);
    let bare = place.split(['?', '#', '[']).next()?;
    let file = percent_encoding::percent_decode_str(paths::name(bare)).decode_utf8_lossy();
    let packaged = match file.strip_suffix(".whl") {
        Some(wheel) => wheel.split_once('-').and_then(|(name, rest)| Some((name, rest.split('-').next()?))),
        None => file.strip_suffix(".tar.gz").or(file.strip_suffix(".zip")).and_then(|sdist| sdist.rsplit_once('-')),
    };
    let packaged = packaged.filter(|(_, version)| is_exact(version));
    let source = match place.split_once("://") {
        Some((scheme, _)) if scheme.contains('+') => repository(place),
        Some((scheme, _)) if scheme != "file" => archive(place),
        _ => lock.local(bare),
    };
    let mut own = manifest::Manifest::default();
    if let Source::Path(folder) = &source {
        own = manifest::beside(files, folder, "pyproject.toml");
        own.name.get_or_insert_with(|| {
            Some(paths::name(folder)).filter(|name| !name.is_empty()).unwrap_or("project").into()
        });
    }
    let name = name.or(egg).or(packaged.map(|(name, _)| name)).or(own.name.as_deref())?;
    Some((name.to_owned(), packaged.map(|(_, version)| version.to_owned()).or(own.version), source))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_package_of_a_blank_name_is_refused_since_no_sbom_could_hold_it() {
        let files = |path: &str| Ok((path == "requirements.txt").then(|| "./ /\n".to_owned()));
        let gap = crate::from_lock(&files, "requirements.txt", "shop").err().unwrap();
        assert!(gap.reason.contains("no valid name"), "{gap:?}");
    }
}
