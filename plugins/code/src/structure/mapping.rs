//! `map`: as much of a tree as fits in a result.

use std::collections::BTreeMap;

use toolcrib_kit::counted;
use toolcrib_sdk::{Output, Result, json, session};
use toolcrib_syntax::{Entry, Kind};

use super::{is_peripheral, result, with_index};

/// With less room for each file than this, only folders are shown.
const LEAST_FOR_A_FILE: usize = 50;
const ROOM_FOR_NOTES: usize = 400;

pub(crate) fn map(path: &str) -> Result<Output> {
    let room = (session::output_cap() as usize).saturating_sub(ROOM_FOR_NOTES).max(LEAST_FOR_A_FILE);
    with_index(|index, reader| {
        let scope = index.enter(path)?;
        let paths: Vec<_> = index.paths(&scope).map(str::to_owned).collect();
        let data = json!({ "files": paths.len() });
        if paths.is_empty() {
            return Ok(result(
                vec!["There is no source file there that `code` parses. fs.list shows all.".to_owned()],
                Vec::new(),
                data,
            ));
        }
        if paths.len() * LEAST_FOR_A_FILE > room {
            let note = format!("{}. Map one folder to see its definitions.", counted(paths.len(), "source file"));
            return Ok(result(folders(&paths, room), vec![note], data));
        }
        let notes = index.read(reader, |path| scope.holds(path));
        let mut by_folder = BTreeMap::<_, Vec<_>>::new();
        for path in &paths {
            let (folder, name) = path.rsplit_once('/').unwrap_or((".", path));
            by_folder.entry(folder).or_default().push((
                name,
                index.entry(path).map(names).unwrap_or_default(),
                is_peripheral(path),
            ));
        }
        let shown = |most: usize| {
            let file = |(name, all, is_peripheral): &(&str, Vec<&str>, bool)| {
                let some = &all[..all.len().min(if *is_peripheral { most / 3 } else { most })];
                let more = if some.len() < all.len() { format!(" +{}", all.len() - some.len()) } else { String::new() };
                format!("  {name}{}{}{more}", if some.is_empty() { "" } else { ": " }, some.join(" "))
            };
            let each = by_folder
                .iter()
                .flat_map(|(folder, files)| [format!("{folder}/")].into_iter().chain(files.iter().map(file)));
            each.collect::<Vec<_>>()
        };
        let fitting = [60, 24, 12, 8, 5, 3, 2, 1].into_iter().map(shown).find(|lines| size(lines) <= room);
        Ok(result(fitting.unwrap_or_else(|| shown(0)), notes, data))
    })
}

/// A file's outer definitions: types first, then the rest, each by length, since a long one says more of its file.
fn names(entry: &Entry) -> Vec<&str> {
    let mut outer = Vec::new();
    // The definitions in a namespace stand for it, but not those in a module of tests.
    let mut deepest = 0;
    for one in entry.definitions() {
        deepest = deepest.min(one.depth);
        match one.kind {
            _ if one.depth > deepest => {}
            Kind::Module if one.name != "tests" => deepest += 1,
            Kind::Module | Kind::Variable => {}
            _ => outer.push(one),
        }
    }
    outer.sort_by_key(|one| {
        (!one.kind.has_methods(), one.name.starts_with('_'), u32::MAX - (one.lines.1 - one.lines.0))
    });
    let mut seen = std::collections::HashSet::new();
    outer.into_iter().map(|one| one.name).filter(|name| seen.insert(*name)).collect()
}

/// Each folder with its count of files, as deep as fits.
fn folders(paths: &[String], room: usize) -> Vec<String> {
    let to_depth = |depth: usize| {
        let mut counts = BTreeMap::new();
        for path in paths {
            *counts
                .entry(path.match_indices('/').take(depth).last().map_or("./", |(at, _)| &path[..=at]))
                .or_insert(0) += 1;
        }
        counts.into_iter().map(|(folder, count)| format!("{folder} {count}")).collect::<Vec<_>>()
    };
    let mut lines = to_depth(1);
    for deeper in (2..=12).map(to_depth) {
        if size(&deeper) > room && lines.len() > 1 {
            break;
        }
        lines = deeper;
    }
    lines
}

fn size(lines: &[String]) -> usize {
    lines.iter().map(|line| line.chars().count() + 1).sum()
}
