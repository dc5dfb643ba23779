//! `explain`.

use serde_json::json;
use toolcrib::{Decision, Explanation};

use super::{Outcome, call};
use crate::args::{Explain, Global};
use crate::report::Report;
use crate::setup::{Setup, block_on_host};

pub(super) fn explain(global: &Global, explain: &Explain) -> Outcome {
    let setup = Setup::for_workspace(global)?;
    let host = setup.host_with(&explain.packs)?.build()?;
    let session = global.session(&host)?.open()?;
    let judge = |tool: &str, arguments| block_on_host(&host, session.fetch_explanation(tool, arguments))?;
    if explain.call.tool == call::TAGGED {
        let reply = call::read_tagged(&session, &explain.call)?;
        let calls = call::at_least_one(session.parse_tagged(&reply)?)?.into_iter();
        let all = calls.map(|call| judge(&call.name, call.arguments.into())).collect::<Result<Vec<_>, _>>()?;
        let text = all.iter().map(describe).collect::<Vec<_>>().join("\n");
        return Ok(Report::done(text, json!({ "explanations": all })));
    }
    let arguments = call::arguments(&explain.call, setup.config.limits.arguments)?;
    let explanation = judge(&explain.call.tool, arguments)?;
    Ok(Report::done(describe(&explanation), json!(explanation)))
}

fn describe(Explanation { tool, decision, checks, notes, .. }: &Explanation) -> String {
    let deciding = checks.iter().rfind(|check| check.decision == *decision);
    let rule = deciding.filter(|_| *decision != Decision::Allow).map(|check| format!(" (rule: {})", check.rule));
    let mut text = format!("{tool}: {}{}\n", word(*decision), rule.unwrap_or_default());
    for check in checks {
        text += &format!("  {:5}  {:11}  {}\n", word(check.decision), check.rule.to_string(), check.message);
    }
    text + &notes.join("\n")
}

fn word(decision: Decision) -> &'static str {
    match decision {
        Decision::Allow => "allow",
        Decision::Ask => "ask",
        Decision::Deny => "deny",
    }
}
