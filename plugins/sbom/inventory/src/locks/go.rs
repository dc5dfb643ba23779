//! `go.mod`, with `go.sum` for hashes and for the modules that a file from before Go 1.17 leaves out.

use std::collections::{BTreeMap, BTreeSet};

use semver::Version;

use super::{Lock, some_of};
use crate::{Ecosystem, Files, Hash, Source, paths};

/// A path and a version.
type Module<'a> = (&'a str, &'a str);

#[derive(Default)]
struct GoMod<'a> {
    module: &'a str,
    /// From Go 1.17 on, it requires every module that the build uses.
    is_whole: bool,
    required: Vec<Module<'a>>,
    direct: BTreeSet<&'a str>,
    excluded: BTreeSet<Module<'a>>,
    /// An empty version is any version on the left, and a folder on the right.
    replaced: BTreeMap<Module<'a>, Module<'a>>,
}

pub(crate) fn read(lock: &mut Lock, text: &str, files: Files) -> Result<(), String> {
    (lock.ecosystem, lock.is_flat) = (Ecosystem::Go, true);
    let file = parse(text)?;
    let sum_text =
        files(&paths::join(lock.folder(), "go.sum")).map_err(|why| format!("Its go.sum cannot be read. {why}"))?;
    let sums = sums(lock, sum_text.as_deref().unwrap_or_default());

    let mut candidates = file.required.clone();
    if !file.is_whole {
        // go.sum has a line for every version in the graph, under the name of its replacement if it has one.
        let originals: BTreeMap<_, _> = file.replaced.iter().map(|(old, new)| (new, old)).collect();
        candidates.extend(sums.keys().map(|module| match originals.get(module) {
            Some(&&(path, version)) => (path, if version.is_empty() { "v0.0.0-0" } else { version }),
            None => *module,
        }));
    }
    let mut selected = BTreeMap::new();
    for module @ (path, version) in candidates.into_iter().filter(|(path, _)| *path != file.module) {
        let highest = selected.entry(path).or_insert(None);
        if !file.excluded.contains(&module) && highest.is_none_or(|highest| number(highest) < number(version)) {
            *highest = Some(version);
        }
    }

    let root = lock.add(file.module, None, lock.local("."));
    lock.root = Some(root);
    let mut unsummed = BTreeSet::new();
    for (path, version) in selected {
        let replacement = [version.unwrap_or_default(), ""].into_iter().find_map(|old| file.replaced.get(&(path, old)));
        let node = match replacement.copied().or(version.map(|version| (path, version))) {
            Some((folder, "")) => lock.add(path, None, lock.local(folder)),
            Some(module @ (path, version)) => {
                let node = lock.add(path, Some(version), Source::Registry);
                match sums.get(&module) {
                    Some(hash) => lock.nodes[node].hashes.extend(hash.clone()),
                    None => drop(unsummed.insert(path.to_owned())),
                }
                node
            }
            None => lock.add(path, None, Source::Registry),
        };
        if file.direct.contains(path) {
            lock.edges[root].push(node);
        }
    }
    if !unsummed.is_empty() {
        lock.gap(format!("go.sum lacks {}, so modules may be missing. Run `go mod tidy`.", some_of(&unsummed)));
    }
    // What is left of a go.mod that was cut short can be valid.
    if file.required.is_empty() && file.is_whole && !sums.is_empty() {
        lock.gap("It requires nothing, yet go.sum has modules. Run `go mod tidy`.");
    }
    Ok(())
}

fn number(version: &str) -> Option<Version> {
    version.strip_prefix('v')?.parse().ok()
}

fn parse(text: &str) -> Result<GoMod<'_>, String> {
    let (mut file, mut block) = (GoMod::default(), None);
    for (at, line) in text.lines().enumerate() {
        let (code, comment) = line.split_once("//").unwrap_or((line, ""));
        let mut words = words(code);
        match (block, &words[..]) {
            (_, []) | (None, [_, "(", ")"]) => continue,
            (None, &[verb, "("]) => {
                block = Some(verb);
                continue;
            }
            (Some(_), [")"]) => {
                block = None;
                continue;
            }
            (Some(verb), _) => words.insert(0, verb),
            (None, _) => {}
        }
        match words[..] {
            ["module", path] => file.module = path,
            ["go", version] => {
                let minor = version.split(|c: char| !c.is_ascii_digit()).nth(1).and_then(|minor| minor.parse().ok());
                file.is_whole = minor >= Some(17_u32);
            }
            ["require", path, version] if number(version).is_some() => {
                file.required.push((path, version));
                if comment.trim().split(';').next() != Some("indirect") {
                    file.direct.insert(path);
                }
            }
            ["exclude", path, version] => drop(file.excluded.insert((path, version))),
            ["replace", old, "=>", new] => drop(file.replaced.insert((old, ""), (new, ""))),
            ["replace", old, "=>", new, to] => drop(file.replaced.insert((old, ""), (new, to))),
            ["replace", old, from, "=>", new] => drop(file.replaced.insert((old, from), (new, ""))),
            ["replace", old, from, "=>", new, to] => drop(file.replaced.insert((old, from), (new, to))),
            ["toolchain" | "godebug" | "retract" | "tool" | "ignore", ..] => {}
            _ => return Err(format!("Line {} cannot be read. `go mod tidy` says why, or mends it.", at + 1)),
        }
    }
    if block.is_some() || file.module.is_empty() {
        return Err("It is damaged: it has an open block, or no `module` line.".to_owned());
    }
    Ok(file)
}

fn words(mut code: &str) -> Vec<&str> {
    let mut words = Vec::new();
    loop {
        code = code.trim_start();
        let (word, rest) = match code.chars().next() {
            None => return words,
            Some(quote @ ('"' | '`')) => code[1..].split_once(quote).unwrap_or((code, "")),
            Some('(' | ')') => code.split_at(1),
            Some(_) => code.split_at(code.find(|c: char| c.is_whitespace() || "()".contains(c)).unwrap_or(code.len())),
        };
        words.push(word);
        code = rest;
    }
}

/// Each module, with the hash of its files unless only its go.mod is needed.
fn sums<'a>(lock: &mut Lock, text: &'a str) -> BTreeMap<Module<'a>, Option<Hash>> {
    let mut sums = BTreeMap::new();
    for (at, line) in text.lines().enumerate().filter(|(_, line)| !line.trim().is_empty()) {
        let entry =
            <[_; 3]>::try_from(line.split_whitespace().collect::<Vec<_>>()).ok().and_then(|[path, version, hash]| {
                let bare = version.trim_end_matches("/go.mod");
                let hash = number(bare).and(Hash::from_base64("SHA-256", hash.strip_prefix("h1:")?))?;
                Some(((path, bare), (bare == version).then_some(hash)))
            });
        let Some((module, hash)) = entry else {
            lock.gap(format!("go.sum cannot be read from line {} on.", at + 1));
            break;
        };
        let known: &mut Option<Hash> = sums.entry(module).or_default();
        *known = hash.or(known.take());
    }
    sums
}
