//! `vt.lookup`.

use toolcrib_sdk::{Error, Output, Result, workspace};

use crate::LookupArgs;
use crate::api::Api;
use crate::indicator::{Indicator, Kind, is_analysis_id};
use crate::report::{self, shown};
use crate::sample::Sample;

pub(crate) fn run(api: &Api, args: &LookupArgs) -> Result<Output> {
    let limit = args.limit as usize;
    let indicator = match (args.query.as_deref(), args.path.as_deref(), args.analysis.as_deref()) {
        (Some(query), None, None) => named_by(query)?,
        (None, Some(path), None) => Sample::read(path)?.hash,
        (None, None, Some(id)) => return analysis(api, id.trim(), limit),
        _ => return Err(Error::invalid("Give one of `query`, `path` and `analysis`.")),
    };
    let report = match api.find(&indicator.path())? {
        Some(found) => report::known(&indicator, &found["data"], limit),
        None => report::unknown(&indicator),
    };
    Ok(report.output())
}

fn named_by(query: &str) -> Result<Indicator> {
    let indicator = Indicator::parse(query)?;
    // `invoice.zip` has the form of a domain, whose report would pass for the file's.
    if matches!(indicator.kind, Kind::Domain | Kind::Url)
        && !query.contains("://")
        && workspace::stat(query).is_ok_and(|found| found.kind == workspace::Kind::File)
    {
        return Err(Error::invalid(format!(
            "`{}` is a file here: give it as `path`. For the site of that name, write a dot as `[.]`.",
            shown(query, 100)
        )));
    }
    Ok(indicator)
}

fn analysis(api: &Api, id: &str, limit: usize) -> Result<Output> {
    if !is_analysis_id(id) {
        return Err(Error::invalid(format!("`{}` is not an analysis id from vt.submit.", shown(id, 100))));
    }
    let missing = || Error::not_found(format!("VirusTotal has no analysis `{id}`. Look up the file or URL itself."));
    Ok(report::analysis(id, &api.find(&format!("analyses/{id}"))?.ok_or_else(missing)?, limit).output())
}
