//! `approve`.

use serde_json::json;
use toolcrib::{Answer, Error, Inbox, Reply, Session, StandingApproval, Waiting, quote};

use super::Outcome;
use crate::args::Global;
use crate::report::{Report, date};
use crate::setup::Setup;
use crate::terminal;

const DECLINED: &str = "Declined. The agent is told so when it repeats the call.";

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
        Args { id: Some(id), .. } => answer(global, id.trim()),
        Args { revoke: Some(id), .. } => revoke(&session(global)?, id.trim()),
        Args { list: true, .. } => Ok(list(&session(global)?)),
        Args { .. } => Ok(show_waiting(&inboxes(global)?)),
    }
}

/// The user's own inbox and each tenant's, or that of `--tenant` alone. There is at least one.
fn inboxes(global: &Global) -> Result<Vec<(Option<String>, Inbox)>, Error> {
    let all = Inbox::with_tenants(&global.folders()?).into_iter();
    Ok(all.map(|(tenant, inbox)| (tenant.or_else(|| global.tenant.clone()), inbox)).collect())
}

fn place(workspace: &str, tenant: Option<&str>) -> String {
    quote(workspace) + &tenant.map(|name| format!(", for the tenant `{name}`")).unwrap_or_default()
}

fn answer(global: &Global, id: &str) -> Outcome {
    terminal::require("approve")?;
    let inboxes = inboxes(global)?;
    let (tenant, inbox) = inboxes.iter().find(|(_, inbox)| inbox.find(id).is_ok()).unwrap_or(&inboxes[0]);
    let Waiting { workspace, mut prompt, inquiry, .. } = inbox.find(id)?;
    prompt.question = format!("In {}: {}", place(&workspace, tenant.as_deref()), prompt.question);
    if let Some(inquiry) = inquiry {
        let reply = terminal::inquire(&inquiry, &prompt);
        inbox.reply(id, reply.clone())?;
        return Ok(match reply {
            Reply::Text(text) => {
                Report::done("Answered. Tell the agent to repeat the call.", json!({ "id": id, "reply": text }))
            }
            _ => Report::done(DECLINED, json!({ "id": id, "reply": null })),
        });
    }
    let answer = terminal::ask(&prompt);
    inbox.answer(id, answer)?;
    let text = match answer {
        Answer::No => DECLINED,
        _ => "Approved. Tell the agent to repeat the call.",
    };
    Ok(Report::done(text, json!({ "id": id, "answer": answer })))
}

fn show_waiting(inboxes: &[(Option<String>, Inbox)]) -> Report {
    let (mut text, mut waiting) = (String::new(), Vec::new());
    for (tenant, inbox) in inboxes {
        for question in inbox.waiting() {
            let Waiting { id, workspace, time, prompt, .. } = &question;
            text += &format!("{id}  {}  {}\n  {}\n", date(*time), place(workspace, tenant.as_deref()), prompt.question);
            let mut json = json!(question);
            json["tenant"] = json!(tenant);
            waiting.push(json);
        }
    }
    text += match waiting.is_empty() {
        true => "Nothing waits for an answer.",
        false => "`toolcrib approve ID` shows one in full, and asks.",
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
    Ok(global.workspace(&Setup::unconfigured(global)?.host().build()?)?.open()?)
}
