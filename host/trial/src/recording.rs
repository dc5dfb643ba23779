//! Real replies, saved for the tests to use.

use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use toolcrib::{Approver, Config, Error, Rule, SecretSource, quote};

use crate::disk::{Document, LARGEST_DOCUMENT};
use crate::rig::{Ending, Rig, Run};
use crate::suite::{Case, Reply};
use crate::{Failure, Recorded, Suite};

const HEADING: &str = "# Written by `toolcrib pack test --record`. Look for private data before you commit it.\n";

/// What of the user's a recording works with.
#[derive(Clone)]
pub struct Live {
    /// Its `[network]` settings are used.
    pub config: Config,
    /// The real secrets.
    pub secrets: Arc<dyn SecretSource>,
    /// Who is asked about a request that could change something.
    pub approver: Option<Arc<dyn Approver>>,
}

#[derive(Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Recordings {
    format: u64,
    case: Vec<Recording>,
}

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct Recording {
    name: String,
    http: Vec<Reply>,
}

impl Recordings {
    pub(crate) fn read(path: &Path) -> Result<Self, Error> {
        let found: Self = if path.exists() { Document::read(path)?.parse()? } else { Self::default() };
        if found.format > 1 {
            let file = quote(&path.to_string_lossy());
            return Err(Error::invalid(format!(
                "{file} is format {}, and this Toolcrib reads 1: upgrade it.",
                found.format
            )));
        }
        Ok(found)
    }

    pub(crate) fn of(&self, case: &str) -> &[Reply] {
        self.case.iter().find(|recording| recording.name == case).map_or(&[], |recording| &recording.http)
    }

    fn set(&mut self, name: &str, http: Vec<Reply>) {
        match self.case.iter_mut().find(|recording| recording.name == name) {
            Some(recording) => recording.http = http,
            None => self.case.push(Recording { name: name.to_owned(), http }),
        }
    }

    fn save(&mut self, path: &Path) -> Result<(), Error> {
        let unsaved =
            |cause: String| Error::failed(format!("Cannot save {}: {cause}.", quote(&path.to_string_lossy())));
        self.format = 1;
        let text = HEADING.to_owned() + &toml::to_string(self).map_err(|error| unsaved(error.to_string()))?;
        if text.len() > LARGEST_DOCUMENT.bytes() {
            return Err(unsaved(format!("the replies are over {LARGEST_DOCUMENT}, so make the cases ask for less")));
        }
        toolcrib_packfile::save(path, text.as_bytes()).map_err(|error| unsaved(error.to_string()))
    }
}

/// Whether a request failed, or was never sent for want of a yes, a secret or the user's network rules.
fn is_incomplete(Run { ending, seen, .. }: &Run) -> bool {
    let was_held_back = seen.lacked_secret || seen.refusals.iter().any(|(rule, _)| *rule == Rule::Network);
    seen.recorded.len() < seen.sent
        || seen.declined_request
        || (was_held_back && seen.recorded.is_empty() && *ending != Ending::Done)
}

/// Saves after each case, since a request may not be one to make twice.
pub(crate) async fn record(rig: &Rig, suite: &mut Suite) -> Result<Vec<Recorded>, Error> {
    let mut reports = Vec::new();
    let cases: Vec<Case> = suite.cases.iter().filter(|case| case.http.is_empty()).cloned().collect();
    for case in cases {
        let run = rig.run(suite, &case, vec![suite.http.clone()]).await?;
        let mut report = Recorded { case: case.name().to_owned(), replies: 0, failure: None };
        if is_incomplete(&run) {
            report.failure =
                Some(Failure::new("A request got no reply, so nothing was saved. The tool said:", run.text));
        } else if run.seen.recorded.is_empty() {
            continue;
        } else {
            report.replies = run.seen.recorded.len();
            suite.recordings.set(case.name(), run.seen.recorded);
            let file = suite.recordings_file();
            suite.recordings.save(&file)?;
        }
        reports.push(report);
    }
    Ok(reports)
}
