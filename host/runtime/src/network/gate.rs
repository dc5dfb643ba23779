//! Decides where one sandbox's children may connect.

use std::sync::{Arc, Weak};

use async_trait::async_trait;
use toolcrib_egress::{Cleared, Naming, Target, is_registry, proxy, registry_names};
use toolcrib_policy::{Error, Origin, Refusal, Rule};

use super::Loopback;
use super::admission::Holder;
use super::visits::Visits;
use crate::approval::Question;
use crate::frame::Frame;
use crate::session::State;
use crate::{HttpStandIn, Session, standing};

/// The subject of the one approval that covers every public package registry.
const REGISTRIES: &str = "registries";

pub(super) struct Gate {
    pub(super) visits: Visits,
    pub(super) stand_in: Option<Arc<dyn HttpStandIn>>,
    pub(super) loopback: Arc<Loopback>,
    /// If they reach the session's sites, what a person knows them as: "The" and their pack's name.
    visitor: Option<String>,
    holder: Holder,
    /// A built-in pack ships with every host, so no person has yet agreed to any. Another pack's
    /// hosts were granted by one.
    asks: bool,
    /// Whose standing approvals count.
    chain: standing::Holder,
    /// The session owns its sandboxes.
    session: Weak<State>,
}

impl Gate {
    pub(super) fn new(frame: &Frame) -> Self {
        Self {
            visits: Visits::default(),
            stand_in: frame.session().host().0.http_stand_in.clone(),
            loopback: frame.session().0.processes.loopback.clone(),
            visitor: frame.sandbox().sites.then(|| format!("The {}", frame.name().pack())),
            holder: Holder::of(frame),
            asks: frame.tool.owner.pack.origin() == Origin::BuiltIn,
            chain: super::chain(frame),
            session: Arc::downgrade(&frame.session().0),
        }
    }

    async fn ask(&self, target: &Target) -> Result<(), Error> {
        let by_name = format!("add \"{target}\" to `allow`");
        let who = self.visitor.as_deref().unwrap_or("A command");
        let (subject, text, detail, setting) = if is_registry(target) {
            let text = format!("{who} wants to reach `{target}`, and with it all the public package registries");
            (REGISTRIES.to_owned(), text, registry_names(), format!("set `registries = true`, or {by_name},"))
        } else {
            let detail = "It could send there whatever it can read in the workspace.".to_owned();
            (format!("host {target}"), format!("{who} wants to reach `{target}`"), detail, by_name)
        };
        let remedy = format!("The user can {setting} under [network] in Toolcrib's config.");
        let subjects = vec![subject.clone()];
        if self.session.upgrade().is_some_and(|session| standing::holds(&Session(session), &self.chain, &subjects)) {
            return Ok(());
        }
        let unasked = Refusal::new(
            Rule::Network,
            format!("{text}, which needs a person's approval, and no call is running that could ask"),
            format!(
                "Reach it from a command that is waited for, so that the user is asked, or use agent_request kind=host. {remedy}"
            ),
        );
        self.visits.ask(subject, Question { rule: Rule::Network, text, detail, remedy, subjects }, unasked).await
    }
}

#[async_trait]
impl proxy::Gate for Gate {
    async fn admit(&self, target: &Target) -> Result<Cleared, Error> {
        let cleared = self.holder.clear(target).map_err(|mut refusal| {
            if let Some(who) = &self.visitor
                && target.is_this_machine()
                && !self.holder.egress.rules().denies(target)
            {
                refusal.remedy.insert_str(0, &format!("{who} reaches a job's port if it was started with `publish`. "));
            }
            refusal
        })?;
        self.stand_in.iter().try_for_each(|stand_in| stand_in.admit_command(&target.to_string()))?;
        if self.holder.requested(target).is_some() {
            self.visits.record_allowed(Rule::Approval, format!("`{target}` was approved for this session"));
        } else if !self.asks || self.holder.naming(target) == Naming::Exact {
            self.visits.record_allowed(Rule::Grant, format!("`{target}` is among the pack's hosts"));
        } else if self.holder.egress.rules().allows(target) {
            self.visits.record_allowed(Rule::Network, format!("`{target}` is allowed under [network]"));
        } else {
            self.ask(target).await?;
            self.visits.record_allowed(Rule::Approval, format!("`{target}` was approved"));
        }
        Ok(cleared)
    }

    async fn own(&self, target: &Target) -> Result<Option<proxy::Own>, Error> {
        if self.visitor.is_none() || self.holder.egress.rules().denies(target) {
            return Ok(None);
        }
        match self.loopback.site(target, &self.holder.authority) {
            // A job may hold more than another pack that is driving this one.
            None if self.chain == standing::Holder::default() => self.loopback.job(target).await,
            site => Ok(site),
        }
    }

    fn report(&self, error: &Error) -> String {
        self.visits.report(error)
    }
}
