//! The questions that wait, and the person's answers.

use serde::Deserialize;
use serde_json::{Value, json};
use toolcrib::{Answer, Error, Inbox, Reply, Waiting, quote};

use crate::Service;

/// A person's answer to the question that they were shown.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Given {
    id: String,
    answer: Option<Answer>,
    reply: Option<String>,
}

/// What waits, oldest first, each with its tenant. Servers take this as a sign that a person is there.
pub(crate) fn watch(service: &Service) -> Vec<(Option<String>, Waiting)> {
    let mut all = Vec::new();
    for (tenant, inbox) in Inbox::with_tenants(&service.folders) {
        if let Err(error) = inbox.note_watched() {
            tracing::debug!("servers will not wait for an answer: {error}");
        }
        let tenant = tenant.or_else(|| service.tenant.clone());
        all.extend(inbox.waiting().into_iter().map(|question| (tenant.clone(), question)));
    }
    all.sort_by_key(|(_, question)| question.time);
    all
}

pub(crate) fn shown(tenant: &Option<String>, waiting: &Waiting) -> Value {
    let Waiting { id, workspace, session, time, prompt, inquiry, .. } = waiting;
    let (kind, detail, answers, options) = match inquiry {
        Some(inquiry) => ("question", inquiry.question.clone(), &[][..], &inquiry.options[..]),
        None => ("approval", unbarred(&prompt.detail), prompt.answers(), &[][..]),
    };
    json!({
        "id": id,
        "tenant": tenant,
        "workspace": workspace,
        "session": session,
        "time_ms": time.saturating_mul(1000),
        "kind": kind,
        "question": prompt.question,
        "detail_kind": kind_of(waiting, &detail),
        "detail": detail,
        "standing": prompt.standing,
        "answers": answers,
        "options": options,
    })
}

/// A terminal needs a bar to set a tool's words off. The page has a box.
fn unbarred(detail: &str) -> String {
    detail.lines().map(|line| line.strip_prefix("  | ").unwrap_or(line)).collect::<Vec<_>>().join("\n")
}

/// The page draws a diff as a change to files, so the text alone must never make it one.
fn kind_of(waiting: &Waiting, detail: &str) -> &'static str {
    match waiting {
        Waiting { is_diff: true, .. } => "diff",
        Waiting { inquiry: None, .. } if detail.starts_with('{') && !detail.contains('\n') => "json",
        _ => "text",
    }
}

pub(crate) fn answer(service: &Service, Given { id, answer, reply }: Given) -> Result<Value, Error> {
    let mut inboxes = Inbox::with_tenants(&service.folders).into_iter();
    let (waiting, inbox) = inboxes.find_map(|(_, inbox)| Some((inbox.find(&id).ok()?, inbox))).ok_or_else(|| {
        Error::not_found(format!("The question {} no longer waits: it was answered, or has expired.", quote(&id)))
    })?;
    match (answer, reply) {
        (Some(answer), None) if waiting.inquiry.is_some() || waiting.prompt.answers().contains(&answer) => {
            inbox.answer(&id, answer)?;
        }
        (Some(_), None) => return Err(Error::invalid("An answer to this question cannot stand. Give `once` or `no`.")),
        (None, Some(text)) => inbox.reply(&id, Reply::Text(text))?,
        _ => return Err(Error::invalid("Give either `answer` or `reply`.")),
    }
    Ok(json!({ "id": id }))
}
