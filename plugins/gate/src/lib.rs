//! The `gate` pack: decide whether work is done, by the checks in `.toolcrib/testgate.yaml`.

mod checks;
mod config;
mod diagnostics;
mod hook;
mod judge;
mod passed;
mod streak;
mod testgen;
mod work;

use serde::Serialize;
use toolcrib_checks::text;
use toolcrib_sdk::{Error, Output, Result, json, session};

use checks::Checked;
use config::Name;
use streak::MOST_BLOCKS;
use work::Work;

toolcrib_sdk::pack!(Pack);

/// Of one check's text, so that six fit in a result.
const LONGEST_PART: usize = 4000;
const NO_BASE: &str = "Every file counts until the gate passes with everything committed.";

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Verdict {
    Off,
    Passed,
    Blocked,
    /// It would block, but has done so too often.
    Released,
}

struct Pack;

impl Tools for Pack {
    fn run(args: RunArgs) -> Result<Output> {
        let (plan, mut notes) = config::plan(&session::mode())?;
        let checks = plan.as_deref().unwrap_or_default();
        let work = Work::new(args.goal.as_deref().unwrap_or_default(), checks);
        notes.extend(work.edits_without_base().map(|_| NO_BASE.to_owned()));
        let checked = check_all(checks, &work);
        let blocks = streak::count(checked.iter().any(Checked::blocks))?;
        let (all, idle) = (checked.len(), checked.iter().filter(|one| !one.ran()).count());
        if let Some(commit) = work.commit().filter(|_| blocks == 0 && idle < all) {
            passed::keep(commit, checks)?;
        }
        let (verdict, heading) = match blocks {
            _ if plan.is_none() => (Verdict::Off, format!("The gate is off in {} mode.", session::mode())),
            0 if idle == all => (Verdict::Passed, "The gate checked nothing.".to_owned()),
            0 if idle > 0 => (Verdict::Passed, format!("The gate passed, but {idle} of {all} checks did not run.")),
            0 => (Verdict::Passed, "The gate passed.".to_owned()),
            1..=MOST_BLOCKS => (
                Verdict::Blocked,
                format!("The gate blocks ({blocks} of {MOST_BLOCKS}). Fix what is marked BLOCKS, then try again."),
            ),
            _ => (
                Verdict::Released,
                format!(
                    "The gate lets go after {MOST_BLOCKS} blocks in a row, but checks still fail. Tell the user which."
                ),
            ),
        };
        let parts = checked.iter().map(|one| text::clip(&one.told(), LONGEST_PART));
        let said = [heading].into_iter().chain(parts).collect::<Vec<_>>().join("\n") + &text::notes(&notes);
        let data = json!({ "verdict": verdict, "blocks": blocks.min(MOST_BLOCKS), "checks": checked });
        match args.hook {
            Some(client) => Ok(Output::from(hook::answer(client, verdict, &said)).with_data(&data)),
            None if verdict == Verdict::Blocked => Err(Error::failed(said).with_data(&data)),
            None => Ok(Output::from(said).with_data(&data)),
        }
    }
}

fn check_all(plan: &[config::Check], work: &Work<'_>) -> Vec<Checked> {
    let (judges, others): (Vec<_>, Vec<_>) = plan.iter().partition(|check| check.name == Name::Judge);
    let mut checked = Vec::new();
    for check in others.into_iter().chain(judges) {
        session::progress(&format!("Checking: {}", check.name), checked.len() as u64, Some(plan.len() as u64));
        checked.push(checks::run(check, work, &checked));
    }
    checked
}
