//! The `gate` pack: decide whether work is done, by the checks in `.toolcrib/testgate.yaml`.

mod checks;
mod config;
mod diagnostics;
mod hook;
mod judge;
mod streak;
mod testgen;
mod work;

use serde::Serialize;
use toolcrib_checks::text;
use toolcrib_sdk::{Error, Output, Result, json, session};

use checks::Checked;
use config::Name;
use streak::MOST_BLOCKS;

toolcrib_sdk::pack!(Pack);

/// Of one check's text, so that six fit in a result.
const LONGEST_PART: usize = 4000;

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
        let (plan, notes) = config::plan(&session::mode())?;
        let checked = check_all(plan.as_deref().unwrap_or_default(), args.goal.as_deref().unwrap_or_default());
        let blocks = streak::count(checked.iter().any(Checked::blocks))?;
        let (verdict, heading) = match blocks {
            _ if plan.is_none() => (Verdict::Off, format!("The gate is off in {} mode.", session::mode())),
            0 if checked.iter().all(Checked::was_skipped) => (Verdict::Passed, "The gate checked nothing.".to_owned()),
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

fn check_all(plan: &[config::Check], goal: &str) -> Vec<Checked> {
    let (judges, others): (Vec<_>, Vec<_>) = plan.iter().partition(|check| check.name == Name::Judge);
    let work = work::Work::new(goal, !judges.is_empty() || others.iter().any(|check| check.only_changed()));
    let mut checked = Vec::new();
    for check in others.into_iter().chain(judges) {
        session::progress(&format!("Checking: {}", check.name), checked.len() as u64, Some(plan.len() as u64));
        checked.push(checks::run(check, &work, &checked));
    }
    checked
}
