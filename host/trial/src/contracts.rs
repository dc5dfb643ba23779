//! What a pack promises of every call, in its asset `contracts.json`.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::Deserialize;
use toolcrib::{Error, Pack, decode_document, did_you_mean, escape_controls, quote};

use crate::Failure;
use crate::rig::{Ending, Run};
use crate::suite::{OneOrMany, Pattern};

const ASSET: &str = "contracts.json";

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Contract {
    max_ms: Option<u64>,
    output_regex: Option<Pattern>,
    must_not_contain: Option<OneOrMany>,
}

/// Each tool's contract, by its short name.
pub(crate) fn read(pack: &Pack) -> Result<BTreeMap<String, Contract>, Error> {
    let Some(bytes) = pack.asset(ASSET) else { return Ok(BTreeMap::new()) };
    let wrong =
        |cause: String| Error::invalid(format!("The pack's asset `{ASSET}` is wrong: {}", escape_controls(&cause)));
    let text = decode_document(bytes).map_err(|error| wrong(error.to_string()))?;
    let contracts: BTreeMap<String, Contract> =
        serde_json::from_str(&text).map_err(|error| wrong(format!("{error}.")))?;
    if let Some(name) = contracts.keys().find(|name| pack.manifest().tool(name).is_none()) {
        let near = did_you_mean(name, pack.manifest().tools.iter().map(|tool| tool.name.tool()));
        return Err(wrong(format!("there is no tool {}.{near}", quote(name))));
    }
    Ok(contracts)
}

impl Contract {
    pub(crate) fn is_late(&self, run: &Run) -> bool {
        // In RFX, 0 is the same as no bound.
        self.max_ms.is_some_and(|most| most > 0 && run.time > Duration::from_millis(most))
    }

    pub(crate) fn check(&self, run: &Run) -> Option<Failure> {
        let mut forbidden = OneOrMany::all(&self.must_not_contain).iter().filter(|part| !part.is_empty());
        let unmatched =
            self.output_regex.as_ref().filter(|regex| run.ending == Ending::Done && !regex.is_in(&run.text));
        let broken = if let Some(part) = forbidden.find(|part| run.text.contains(*part)) {
            format!("`must_not_contain` has {}", quote(part))
        } else if let Some(regex) = unmatched {
            format!("`output_regex` is {}", regex.quoted())
        } else if self.is_late(run) {
            format!("`max_ms` is {}, and it took {} ms", self.max_ms?, run.time.as_millis())
        } else {
            return None;
        };
        Some(Failure::new(format!("It broke its contract: {broken}. It gave:"), &run.text))
    }
}
