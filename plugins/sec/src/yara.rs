//! `sec.yara`.

mod report;
mod sources;

use std::time::{Duration, Instant};

use toolcrib_kit::counted;
use toolcrib_rules::{Rules, Scan};
use toolcrib_sdk::workspace::{self, Kind, Metadata, Selection, WalkOptions};
use toolcrib_sdk::{Error, Output, Result, session};

use crate::input::Input;
use crate::listing::Page;
use report::Report;

/// Conditions and modules need a file whole. One that is named alone gets whatever memory the host allows, and the
/// host's refusal names the setting. In a folder that refusal would lose every other file's result.
const LARGEST_IN_FOLDER: u64 = 128 << 20;
const MOST_FILES: u32 = 100_000;
/// A rule that never ends would take its time again on every file.
const MOST_TIMEOUTS: usize = 3;
/// Short of the pack's processor time, so that what was found is still returned.
const TIME_FOR_FOLDER: Duration = Duration::from_secs(8 * 60);

pub fn run(args: crate::YaraArgs) -> Result<Output> {
    let target = workspace::stat(&args.path)?;
    let mut gaps = Vec::new();
    let mut rules = sources::compile(args.rules, args.rules_path, &mut gaps)?;
    let mut report = Report::new(Page::new(args.offset, args.limit), rules.count());
    let places = args.matches as usize;
    if target.kind == Kind::Folder {
        scan_folder(&target.path, &mut rules, places, &mut report, &mut gaps)?;
    } else {
        let mut bytes = Vec::new();
        read(&target.path, &mut bytes)?;
        let scan = rules.scan(&bytes, places, time_for(&bytes));
        gaps.extend(doubts(&target.path, &bytes, &scan));
        report.add(&target.path, &bytes, &scan);
    }
    Ok(report.finish(&gaps))
}

fn scan_folder(
    path: &str,
    rules: &mut Rules,
    places: usize,
    report: &mut Report,
    gaps: &mut Vec<String>,
) -> Result<()> {
    let (files, others): (Vec<_>, Vec<_>) = walk(path, gaps)?.into_iter().partition(|entry| entry.kind == Kind::File);
    let (files, large): (Vec<_>, Vec<_>) = files.into_iter().partition(|file| file.size <= LARGEST_IN_FOLDER);
    for (left, why) in
        [(others, "a link or special file".into()), (large, format!("over {} MiB", LARGEST_IN_FOLDER >> 20))]
    {
        let said = left.iter().map(|file| format!("{} was not scanned, being {why}: give it as `path`", file.path));
        gaps.extend(few(said.collect()));
    }

    // Once, since a guest's memory never shrinks and a freed buffer may not fit the next file.
    let mut bytes = Vec::with_capacity(files.iter().map(|file| file.size as usize).max().unwrap_or_default());
    let (started, mut timeouts, mut doubted, mut unread) = (Instant::now(), 0, Vec::new(), Vec::new());
    for (done, file) in files.iter().enumerate() {
        if timeouts == MOST_TIMEOUTS || started.elapsed() > TIME_FOR_FOLDER {
            let left = counted(files.len() - done, "file");
            gaps.push(format!("Time ran out with {left} not scanned, from {} on", file.path));
            break;
        }
        if done % 100 == 0 {
            session::progress("Scanning", done as u64, Some(files.len() as u64));
        }
        if let Err(error) = read(&file.path, &mut bytes) {
            unread.push(format!("{} was not scanned: {}", file.path, error.message));
            continue;
        }
        let scan = rules.scan(&bytes, places, time_for(&bytes));
        timeouts += usize::from(scan.stopped_at.is_some() || scan.too_slow.is_some());
        doubted.extend(doubts(&file.path, &bytes, &scan));
        report.add(&file.path, &bytes, &scan);
    }
    gaps.extend(few(unread).into_iter().chain(few(doubted)));
    Ok(())
}

/// All but the folders under `path`. Samples and fetched rules are often ignored by git, so that does not count.
fn walk(path: &str, gaps: &mut Vec<String>) -> Result<Vec<Metadata>> {
    let (selection, options) = (Selection::new(path), WalkOptions::new());
    selection.include_ignored();
    options.include_folders();
    options.limit(MOST_FILES);
    let mut listing = workspace::walk(&selection, &options)?;
    if listing.coverage.timed_out || listing.total > listing.entries.len() as u64 {
        gaps.push(format!("Only {} entries of {path} were listed: name a smaller folder", listing.entries.len()));
    }
    if listing.coverage.unreadable > 0 {
        gaps.push(format!("{} of the files and folders under {path} could not be read", listing.coverage.unreadable));
    }
    listing.entries.retain(|entry| entry.kind != Kind::Folder);
    Ok(listing.entries)
}

fn read(path: &str, bytes: &mut Vec<u8>) -> Result<()> {
    let mut input = Input::open(path)?;
    bytes.clear();
    if !usize::try_from(input.size).is_ok_and(|size| bytes.try_reserve_exact(size).is_ok()) {
        return Err(Error::limit(format!(
            "YARA needs a file whole in memory, and no `memory` under [limits] gives room for 2 GiB. This has {} bytes: split it.",
            input.size
        )));
    }
    input.stream(|piece| bytes.extend_from_slice(piece))?.pop().map_or(Ok(()), |shrank| Err(Error::conflict(shrank)))
}

fn time_for(bytes: &[u8]) -> Duration {
    Duration::from_secs(5 + (bytes.len() >> 20).min(200) as u64)
}

/// Why a scan's verdicts may be short or wrong.
fn doubts(path: &str, bytes: &[u8], scan: &Scan) -> impl Iterator<Item = String> {
    let seconds = time_for(bytes).as_secs();
    let late = scan.stopped_at.as_ref().map(|rule| {
        format!("{path}: after {seconds} s, rule {rule} and those after it were undecided. Look for a long loop or a slow pattern")
    });
    let slow = scan.too_slow.as_ref().map(|string| {
        format!("{path}: no rule was decided, since the search for {string} did not end in {seconds} s. Give it some fixed bytes, or bound its repeats as in {{1,100}}")
    });
    let capped = (!scan.capped.is_empty()).then(|| {
        let (cap, names) = (scan.cap, named(scan.capped.iter()));
        format!("{path}: only the first {cap} matches of {names} were kept, so conditions on their counts or places may be wrong")
    });
    late.into_iter().chain(slow).chain(capped)
}

/// The first few strings, and a count of the rest.
fn named<'a>(strings: impl ExactSizeIterator<Item = &'a String>) -> String {
    const SHOWN: usize = 3;
    let more = if strings.len() > SHOWN { format!(" and {} more", strings.len() - SHOWN) } else { String::new() };
    Vec::from_iter(strings.take(SHOWN).map(String::as_str)).join(", ") + &more
}

/// The first few gaps of one kind, and a count of the rest.
fn few(mut gaps: Vec<String>) -> Vec<String> {
    const SHOWN: usize = 5;
    if gaps.len() > SHOWN + 1 {
        let more = gaps.drain(SHOWN..).count();
        gaps.push(format!("And {more} more like that"));
    }
    gaps
}
