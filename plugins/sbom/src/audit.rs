//! `sbom.audit`: the inventory's public packages against OSV's records.

mod archive;
mod folder;
mod gaps;
mod online;
mod report;
mod scope;
mod vex;

use toolcrib_osv::{MOST_MATCHES, Matcher};
use toolcrib_sdk::{Output, Result};

use self::gaps::{Gaps, Kind};
use self::report::Report;
use self::scope::Scope;
use self::vex::Vex;
use crate::AuditArgs;
use crate::load::{load, shown};

pub(crate) fn run(args: AuditArgs) -> Result<Output> {
    let inventory = load(&args.path)?;
    // A mistake in either document is told before anything is sent.
    let vex = Vex::open(&args, &inventory)?;
    let mut gaps = Gaps::default();
    let scope = Scope::of(&inventory, &args, &mut gaps)?;
    let mut matcher = Matcher::new(&scope.packages);
    let mut source = match &args.database {
        Some(path) => folder::read(path, &mut matcher, &mut gaps).map(|()| shown(path))?,
        None => online::query(&scope, &mut matcher, &mut gaps)?,
    };
    let matches = matcher.finish();
    if args.database.is_some() {
        source += &folder::coverage(&scope, &matches, &mut gaps);
    }
    for doubt in &matches.doubts {
        let reason = format!("{} may apply, but {}", shown(&doubt.id), shown(&doubt.reason));
        gaps.skip(Kind::Record, reason, &scope, doubt.package);
    }
    if matches.is_cut {
        gaps.add(Kind::Limit, format!("Matches past the first {MOST_MATCHES}; audit one lock at a time"), None);
    }
    let (rows, notes) = vex.apply(&scope, &matches.findings)?;
    Report { scope: &scope, source, rows, gaps, notes }.output(args.offset as usize, args.limit as usize)
}
