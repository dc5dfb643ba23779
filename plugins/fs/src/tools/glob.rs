//! `fs.glob`.

use toolcrib_sdk::workspace::{self, Kind, Listing, Selection, WalkOptions};
use toolcrib_sdk::{Error, ErrorKind, Output, Result};

use super::report::Report;
use super::{missing, narrow};
use crate::names::{self, is_plain, join, tidy};
use crate::{GlobArgs, GlobSort};

pub(crate) fn run(args: &GlobArgs) -> Result<Output> {
    if args.pattern.is_empty() {
        return Err(Error::invalid("`pattern` is empty. For every file, pass `*`."));
    }
    let (start, glob) = split(&args.path, &args.pattern);
    let mut listing = match walk(args, &start, glob.as_deref()) {
        // A folder that only the pattern names is a pattern that matches nothing.
        Err(error) if error.kind == ErrorKind::NotFound => {
            workspace::stat(&args.path).map_err(|error| missing::explain(&args.path, error))?;
            return Ok(format!("No files match. {}", missing::explain(&start, error).message).into());
        }
        listing => listing?,
    };
    // A walk that starts at a file returns it, whatever the glob.
    if glob.is_some() && start != args.path && listing.entries.first().is_some_and(|only| only.path == tidy(&start)) {
        (listing.entries, listing.total) = (Vec::new(), 0);
    }
    if glob.as_deref().is_some_and(|glob| is_plain(glob) && !glob.contains('/')) {
        add_named(args, &mut listing)?;
    }

    let mut report = Report(String::with_capacity(listing.entries.iter().map(|entry| entry.path.len() + 1).sum()));
    listing.entries.iter().for_each(|entry| report.line(&[&entry.path]));
    let (shown, total) = (listing.entries.len() as u64, listing.total);
    if total == 0 {
        let hint = if args.ignored == Some(true) { "" } else { " Ignored files need ignored=true." };
        report.line(&["No files match.", hint]);
    } else if total > shown {
        report.note(&format!("{shown} of {total} files. Narrow the pattern, or raise limit."));
    }
    report.coverage(listing.coverage);
    Ok(report.finish())
}

/// Where to start, and the glob from there if any is left. Starting at the folders that a pattern
/// names outright walks less, and finds them even if they are ignored.
fn split(path: &str, pattern: &str) -> (String, Option<String>) {
    if !pattern.contains('/') || pattern.starts_with('!') {
        return (path.to_owned(), Some(pattern.to_owned()));
    }
    let mut start = if pattern.starts_with('/') { "/" } else { path }.to_owned();
    let mut rest = pattern.trim_start_matches('/');
    while !rest.is_empty() {
        let (name, after) = rest.split_once('/').unwrap_or((rest, ""));
        let next = join(&start, name);
        // Web frameworks have folders that are really called `[id]`.
        if !is_plain(name) && (name.contains(['*', '?']) || workspace::stat(&next).is_err()) {
            return (start, Some(format!("/{rest}{}", if rest.ends_with('/') { "**" } else { "" })));
        }
        (start, rest) = (next, after.trim_start_matches('/'));
    }
    (start, None)
}

fn walk(args: &GlobArgs, start: &str, glob: Option<&str>) -> Result<Listing> {
    let (files, options) = (Selection::new(start), WalkOptions::new());
    if let Some(glob) = glob {
        files.glob(glob);
        if glob.starts_with('/') && !glob.contains("**") {
            files.max_depth(narrow(glob.matches('/').count() as u64));
        }
    }
    if args.ignored == Some(true) {
        files.include_ignored();
    }
    options.limit(narrow(args.limit));
    if args.sort == GlobSort::Modified {
        options.newest_first();
    }
    workspace::walk(&files, &options)
}

/// A bare name matches at any depth, and also names outright what is in the starting folder.
fn add_named(args: &GlobArgs, listing: &mut Listing) -> Result<()> {
    let Ok(named) = workspace::stat(&join(&args.path, &args.pattern)) else { return Ok(()) };
    let entries = &mut listing.entries;
    if named.kind == Kind::Folder && entries.is_empty() {
        *listing = walk(args, &named.path, None)?;
    } else if named.kind == Kind::File
        && listing.total == entries.len() as u64
        && names::split(&named.path).1 == args.pattern
        && !entries.iter().any(|entry| entry.path == named.path)
    {
        let at = entries.partition_point(|entry| match args.sort {
            GlobSort::Modified => entry.modified > named.modified,
            GlobSort::Path => entry.path < named.path,
        });
        entries.insert(at, named);
        entries.truncate(narrow(args.limit) as usize);
        listing.total += 1;
    }
    Ok(())
}
