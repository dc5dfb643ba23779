//! OSV's exported records, read one at a time from the workspace.

use std::collections::BTreeSet;

use toolcrib_kit::codec::{Codec, Sniffed, sniff};
use toolcrib_kit::{counted, extension};
use toolcrib_osv::{Matcher, Matches, Record};
use toolcrib_sdk::Result;
use toolcrib_sdk::workspace::{self, Kind as Entry, Metadata, Selection, WalkOptions};

use super::archive;
use super::gaps::{Gaps, Kind};
use super::scope::Scope;
use crate::load::shown;

pub(super) const LARGEST_RECORD: usize = 16 << 20;
const PAGE: u32 = 100_000;

/// A file's bytes, or why they could not be had.
pub(super) type Bytes = Result<Vec<u8>, String>;

struct Reader<'a, 'p> {
    matcher: &'a mut Matcher<'p>,
    gaps: &'a mut Gaps,
}

pub(super) fn read(path: &str, matcher: &mut Matcher, gaps: &mut Gaps) -> Result<()> {
    let (top, mut reader) = (workspace::stat(path)?, Reader { matcher, gaps });
    if top.kind != Entry::Folder {
        reader.visit(&top);
        return Ok(());
    }
    let (selection, options) = (Selection::new(&top.path), WalkOptions::new());
    // A copy of a database is what ignore files are for.
    selection.include_ignored();
    options.include_folders();
    options.limit(PAGE);
    loop {
        let listing = workspace::walk(&selection, &options)?;
        listing.entries.iter().for_each(|entry| reader.visit(entry));
        if listing.coverage.timed_out || listing.coverage.unreadable > 0 {
            reader.gaps.add(Kind::Database, "Parts of the folder could not be listed", None);
        }
        match listing.entries.last() {
            Some(last) if listing.total > listing.entries.len() as u64 => options.after(&last.path),
            _ => return Ok(()),
        }
    }
}

/// Marks the packages of each ecosystem that had no record. Returns the size and age of the rest, since nothing shows
/// whether a copy is whole or current.
pub(super) fn coverage(scope: &Scope, matches: &Matches, gaps: &mut Gaps) -> String {
    let mut covered = BTreeSet::new();
    for (index, package) in scope.packages.iter().enumerate() {
        let name = package.ecosystem.name();
        let Some(&(count, latest)) = matches.coverage.get(&package.ecosystem) else {
            let reason = format!("The database has no {name} records. Add OSV's export {name}/all.zip");
            gaps.skip(Kind::Database, reason, scope, index);
            continue;
        };
        let age = latest.map(|time| format!(" up to {:.10}", time.to_string())).unwrap_or_default();
        covered.insert((name, counted(count, &format!("{name} record")) + &age));
    }
    let parts: Vec<String> = covered.into_iter().map(|(_, part)| part).collect();
    if parts.is_empty() { String::new() } else { format!(" ({})", parts.join(", ")) }
}

impl Reader<'_, '_> {
    fn visit(&mut self, entry: &Metadata) {
        let path = entry.path.as_str();
        let leads_to_file = || workspace::stat(path).is_ok_and(|target| target.kind == Entry::File);
        match entry.kind {
            Entry::Folder => {}
            Entry::Symlink if !leads_to_file() => self.unread(path, "a link that is not followed"),
            _ if extension(path) == "zip" => {
                if let Err(why) = archive::each(path, |name, bytes| self.file(&format!("{path}/{name}"), bytes)) {
                    self.unread(path, &why);
                }
            }
            _ => self.file(path, &mut || {
                let read = workspace::read_many(&[path.to_owned()], LARGEST_RECORD as u64).remove(0);
                read.map(|contents| contents.bytes).map_err(|error| error.message)
            }),
        }
    }

    fn file(&mut self, path: &str, bytes: &mut dyn FnMut() -> Bytes) {
        let name = path.rsplit('/').next().unwrap_or_default();
        let is_id = name.split_once('-').is_some_and(|(prefix, _)| prefix.bytes().all(|c| c.is_ascii_uppercase()));
        match extension(name).as_str() {
            // macOS keeps a file's attributes under this name.
            _ if name.starts_with("._") => {}
            "json" => match bytes().and_then(|bytes| parsed(&bytes)) {
                Ok(record) => self.matcher.offer(&record),
                Err(why) => self.unread(path, &why),
            },
            "yaml" | "yml" if is_id => self.unread(path, "records must be JSON"),
            "zip" | "gz" | "tgz" | "tar" | "xz" | "zst" | "jsonl" => {
                self.unread(path, "unpack it to a file for each record")
            }
            _ => {}
        }
    }

    fn unread(&mut self, path: &str, why: &str) {
        self.gaps.add(Kind::Record, format!("Unreadable: {}", shown(why)), Some(shown(path)));
    }
}

fn parsed(bytes: &[u8]) -> Result<Record, String> {
    let codec = if let Sniffed::Known(codec) = sniff(bytes) { codec } else { Codec::PLAIN };
    Record::parse(&codec.decode(bytes))
}
