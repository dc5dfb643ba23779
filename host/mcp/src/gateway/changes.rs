//! Changes to the servers. Each is planned, put to a person, and then made just as it was shown.

use std::sync::Arc;

use futures_util::future::join_all;
use toolcrib::market::wording::section;
use toolcrib::{Error, ErrorKind, Managing, PackName, Value, escape_controls, json};

use super::roster::Roster;
use super::server::{self, Server};
use super::settings::Settings;
use super::{offering, views};

pub(super) struct Plan {
    /// What it does, to follow "wants to".
    pub(super) summary: String,
    /// The command that does the same at a terminal.
    pub(super) command: String,
    pub(super) steps: Vec<Step>,
    pub(super) notes: Vec<String>,
    /// For the person alone: text that the server wrote, which nobody has accepted.
    pub(super) private: String,
}

pub(super) struct Step {
    pub(super) name: PackName,
    pub(super) before: Option<Server>,
    pub(super) after: Option<Server>,
}

pub(super) fn add(call: &Managing, roster: &Roster, settings: Settings) -> Result<Plan, Error> {
    let name = server::name(&settings.name)?;
    if roster.read()?.contains_key(&name) {
        let message = format!("There is a server `{name}` already. Update it, or choose another name.");
        return Err(Error::new(ErrorKind::Conflict, message));
    }
    if name.is_reserved() || call.is_taken(name.as_str()) {
        return Err(Error::invalid(format!("`{name}` is a pack's name. Choose another, such as `{name}-mcp`.")));
    }
    let (server, notes) = settings.new_server(call)?;
    Ok(Plan { notes, ..Plan::of("add", Step { name, before: None, after: Some(server) }) })
}

pub(super) fn update(call: &Managing, roster: &Roster, settings: Settings) -> Result<Plan, Error> {
    let name = server::name(&settings.name)?;
    let before = roster.get(&name)?;
    let mut after = before.clone();
    let notes = settings.apply(call, &mut after)?;
    let (is_same, mut private, mut accepted) = (after == before, String::new(), Vec::new());
    let held: Vec<_> = before.tools.iter().flat_map(|pins| pins.held()).map(|pin| pin.name.clone()).collect();
    for tool in settings.accept.iter().flat_map(|tool| if tool == "*" { held.clone() } else { vec![tool.clone()] }) {
        let mut unlisted = Default::default();
        let pin = after.tools.as_mut().unwrap_or(&mut unlisted).named(&tool)?;
        if pin.held.is_some() {
            let how = if pin.accepted.is_some() { "has changed" } else { "is new" };
            private += &format!("\n{name}.{tool} {how}:\n{}", escape_controls(&pin.difference()));
            pin.accept();
            accepted.push(format!("`{tool}`"));
        }
    }
    let toggled = (after == Server { enabled: !before.enabled, ..before.clone() }).then_some(after.enabled);
    let mut plan = Plan::of("update", Step { name: name.clone(), before: Some(before), after: Some(after) });
    if !accepted.is_empty() {
        let and = if is_same { String::new() } else { format!(", and {}", plan.summary) };
        plan.summary = format!("accept how the server `{name}` now defines {}{and}", accepted.join(", "));
        plan.command = format!("accept {name}");
    } else if let Some(enabled) = toggled {
        plan.summary = format!("turn {} the server `{name}`", if enabled { "on" } else { "off" });
        plan.command = format!("{} {name}", if enabled { "enable" } else { "disable" });
    }
    Ok(Plan { notes, private, ..plan })
}

pub(super) fn remove(call: &Managing, roster: &Roster, settings: &Settings) -> Result<Plan, Error> {
    let name = server::name(&settings.name)?;
    let plan = Plan::of("remove", Step { before: Some(roster.get(&name)?), after: None, name });
    let rules = call.session().host().folders().rules_for(&plan.removed());
    Ok(Plan { notes: rules.into_iter().map(|rule| format!("Your rule {rule} goes with it.")).collect(), ..plan })
}

impl Plan {
    fn of(verb: &str, step: Step) -> Self {
        let (summary, command) = (format!("{verb} the server `{}`", step.name), format!("{verb} {}", step.name));
        let steps = Vec::from_iter((step.before != step.after).then_some(step));
        Self { summary, command, steps, notes: Vec::new(), private: String::new() }
    }

    /// Says what it would do. If it `is_confirmed`, asks a person, does it, and lists each server that is new.
    pub(super) async fn carry_out(
        self,
        call: &Managing,
        roster: &Arc<Roster>,
        is_confirmed: bool,
    ) -> Result<Value, Error> {
        let summary = &self.summary;
        if self.steps.is_empty() {
            return Ok(json!({ "state": "unchanged", "notes": self.notes }));
        }
        if !is_confirmed {
            return Ok(json!({ "state": "preview", "summary": summary, "screen": self.screen(false) }));
        }
        let remedy = format!("The user can do it at a terminal, with `toolcrib mcp {}`.", self.command);
        call.confirm(summary, self.screen(true) + &self.private, remedy).await?;
        roster.edit(|servers| {
            for Step { name, before, after } in &self.steps {
                if servers.remove(name) != *before {
                    let message = format!("The server `{name}` changed meanwhile, so nothing was done. Try again.");
                    return Err(Error::new(ErrorKind::Conflict, message));
                }
                servers.extend(after.clone().map(|server| (name.clone(), server)));
            }
            Ok(())
        })?;
        let mut notes = self.notes.clone();
        notes.extend(call.session().host().folders().forget(&self.removed()).err().map(|error| error.message));
        let outcomes = self.steps.iter().filter(|step| step.needs_listing()).map(async |Step { name, .. }| {
            offering::examine(call, roster, name)
                .await
                .unwrap_or_else(|error| json!({ "name": name, "error": error.message }))
        });
        Ok(json!({ "state": "done", "summary": summary, "notes": notes, "servers": join_all(outcomes).await }))
    }

    fn removed(&self) -> Vec<PackName> {
        self.steps.iter().filter(|step| step.after.is_none()).map(|step| step.name.clone()).collect()
    }

    fn screen(&self, person: bool) -> String {
        let step = |Step { name, before, after }: &Step| {
            let [old, new] = [before, after].map(|one| one.as_ref().map(|one| views::screen(name, one, person)));
            match (old, new) {
                (Some(old), Some(new)) => {
                    let gone = old.lines().filter(|line| !new.lines().any(|kept| kept == *line));
                    let gone: Vec<_> = gone.map(|line| line.trim().to_owned()).collect();
                    new + &section("Until now", &gone)
                }
                (old, new) => new.or(old).unwrap_or_default(),
            }
        };
        let whole = self.steps.iter().map(step).collect::<String>() + &section("Notes", &self.notes);
        whole.trim_start().to_owned()
    }
}

impl Step {
    fn needs_listing(&self) -> bool {
        let Some(after) = self.after.as_ref().filter(|after| after.enabled) else { return false };
        after.tools.is_none() || self.before.as_ref().is_some_and(|before| before.transport != after.transport)
    }
}
