//! `fs.list`.

use toolcrib_sdk::workspace::{self, Coverage, Kind, Listing, Selection, WalkOptions};
use toolcrib_sdk::{ErrorKind, Output, Result};

use super::report::Report;
use super::{missing, narrow};
use crate::ListArgs;

pub(crate) fn run(args: &ListArgs) -> Result<Output> {
    let is_recursive = args.recursive == Some(true);
    let listing = if is_recursive { tree(args) } else { folder(args) };
    let Listing { entries, total, coverage } = listing.map_err(|error| missing::explain(&args.path, error))?;
    let mut report = Report::default();
    for entry in &entries {
        let sign = match entry.kind {
            Kind::Folder => "/",
            Kind::Symlink => "@",
            Kind::File | Kind::Other => "",
        };
        report.line(&[&entry.path, sign]);
    }
    if total == 0 {
        report.line(&[if is_recursive {
            "The folder is empty, or all in it is ignored."
        } else {
            "The folder is empty."
        }]);
    } else if total > entries.len() as u64 {
        report.note(&format!("{} of {total} entries. Raise limit, or list a folder inside.", entries.len()));
    }
    report.coverage(coverage);
    Ok(report.finish())
}

fn folder(args: &ListArgs) -> Result<Listing> {
    let mut entries = match workspace::list(&args.path) {
        // A file lists as itself, as with ls.
        Err(error) if error.kind == ErrorKind::InvalidArguments => {
            vec![workspace::stat(&args.path).map_err(|_| error)?]
        }
        entries => entries?,
    };
    let total = entries.len() as u64;
    entries.truncate(narrow(args.limit) as usize);
    Ok(Listing { entries, total, coverage: Coverage { timed_out: false, unreadable: 0 } })
}

fn tree(args: &ListArgs) -> Result<Listing> {
    let options = WalkOptions::new();
    options.include_folders();
    options.limit(narrow(args.limit));
    workspace::walk(&Selection::new(&args.path), &options)
}
