//! `approve`.

use std::time::{Duration, SystemTime};

use serde_json::json;
use toolcrib::{Answer, Folders, Inbox, Session, StandingApproval, Waiting, quote};

use super::Outcome;
use crate::args::Global;
use crate::report::Report;
use crate::setup::Setup;
use crate::terminal;

#[derive(clap::Args)]
#[group(id = "approve", multiple = false)]
pub(crate) struct Args {
    /// The question to answer [default: show what waits]
    id: Option<String>,
    /// List this workspace's standing approvals
    #[arg(long)]
    list: bool,
    /// Take back a standing approval, by its id in that list, or `all`
    #[arg(long, value_name = "ID")]
    revoke: Option<String>,
}

pub(super) fn approve(global: &Global, args: &Args) -> Outcome {
    terminal::reject_yes(global, "approve")?;
    match args {
        Args { id: Some(id), .. } => answer(id.trim()),
        Args { revoke: Some(id), .. } => revoke(&session(global)?, id.trim()),
        Args { list: true, .. } => Ok(list(&session(global)?)),
        Args { .. } => Ok(show_waiting(&Inbox::new(&Folders::from_env()?))),
    }
}

fn answer(id: &str) -> Outcome {
    terminal::require("approve")?;
    let inbox = Inbox::new(&Folders::from_env()?);
    let Waiting { workspace, mut prompt, .. } = inbox.find(id)?;
    prompt.question = format!("In {}: {}", quote(&workspace), prompt.question);
    let answer = terminal::ask(&prompt);
    inbox.answer(id, answer)?;
    let text = match answer {
        Answer::No => "Declined. The agent is told so when it repeats the call.",
        _ => "Approved. Tell the agent to repeat the call.",
    };
    Ok(Report::done(text, json!({ "id": id, "answer": answer })))
}

fn show_waiting(inbox: &Inbox) -> Report {
    let waiting = inbox.waiting();
    let line = |Waiting { id, workspace, time, prompt, .. }: &Waiting| {
        format!("{id}  {}  {}\n  {}\n", date(*time), quote(workspace), prompt.question)
    };
    let text = match waiting.iter().map(line).collect::<String>() {
        lines if lines.is_empty() => "Nothing waits for an answer.".to_owned(),
        lines => lines + "`toolcrib approve ID` shows one in full, and asks.",
    };
    Report::done(text, json!({ "waiting": waiting }))
}

fn list(session: &Session) -> Report {
    let approvals = session.standing_approvals();
    let line = |StandingApproval { id, subject, packs, time, .. }: &StandingApproval| {
        let holders: String = packs.iter().map(|pack| format!("  for {pack}")).collect();
        format!("{id}  {}  {}{holders}\n", date(*time), quote(subject))
    };
    let none = || "This workspace has no standing approvals.".to_owned();
    let text = if approvals.is_empty() { none() } else { approvals.iter().map(line).collect() };
    Report::done(text, json!({ "approvals": approvals }))
}

fn revoke(session: &Session, id: &str) -> Outcome {
    let all = || session.standing_approvals().into_iter().map(|approval| approval.id).collect();
    let ids: Vec<_> = if id == "all" { all() } else { vec![id.to_owned()] };
    ids.iter().try_for_each(|id| session.revoke_approval(id))?;
    let text = if ids.is_empty() { "There were none.".to_owned() } else { format!("Revoked {}.", ids.join(", ")) };
    Ok(Report::done(text, json!({ "revoked": ids })))
}

/// No config is read, so a broken one cannot stand in the way of revoking.
fn session(global: &Global) -> Result<Session, Report> {
    let setup = Setup { folders: Folders::from_env()?, config: Default::default() };
    Ok(setup.host().build()?.session(global.root()?).open()?)
}

fn date(seconds: u64) -> impl std::fmt::Display {
    // A later year than 9999 cannot be printed.
    humantime::format_rfc3339_seconds(SystemTime::UNIX_EPOCH + Duration::from_secs(seconds.min(253_402_300_799)))
}
