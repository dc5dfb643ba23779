//! One tool, and whether a session may use it.

use std::sync::Arc;

use toolcrib_policy::{Grant, Manifest, Origin, Refusal, Rule, ToolSpec};

use super::Registered;
use crate::Session;
use crate::frame::Frame;

/// One tool of a registered pack.
#[derive(Clone)]
pub(crate) struct Tool {
    pub(crate) owner: Arc<Registered>,
    pub(super) index: usize,
}

/// The tool that started something which outlives its call, then each that called that tool.
#[derive(Default)]
pub(crate) struct Lineage(Vec<Tool>);

impl Tool {
    pub(crate) fn spec(&self) -> &ToolSpec {
        &self.owner.pack.manifest().tools[self.index]
    }

    /// The code of a tool that is no component's.
    pub(crate) fn handler(&self) -> Option<&Arc<dyn crate::NativeHandler>> {
        self.owner.pack.native().map(|tools| &tools[self.index].handler)
    }

    /// Refuses a tool that was withdrawn, or that the session may not use.
    pub(crate) fn check_usable(&self, session: &Session) -> Result<(), Refusal> {
        let Registered { pack, grant, withdrawn, .. } = &*self.owner;
        if withdrawn.is_cancelled() {
            return Err(self.owner.withdrawal());
        }
        check_usable(pack.manifest(), self.spec(), grant, pack.origin(), session)
    }
}

impl Lineage {
    pub(crate) fn of(frame: &Frame) -> Self {
        Self(frame.upwards().map(|frame| frame.tool.clone()).collect())
    }

    pub(crate) fn own(&self) -> Option<&Tool> {
        self.0.first()
    }

    pub(crate) fn is_usable(&self, session: &Session) -> bool {
        self.0.iter().all(|tool| tool.check_usable(session).is_ok())
    }
}

pub(super) fn check_usable(
    manifest: &Manifest,
    spec: &ToolSpec,
    grant: &Grant,
    origin: Origin,
    session: &Session,
) -> Result<(), Refusal> {
    grant.admits(manifest, spec, origin)?;
    session.0.bounds.admits(&spec.name, spec.tier)?;
    if spec.needs_model && session.host().0.model.is_none() && !session.host().0.calls_bring_a_model {
        return Err(Refusal::new(Rule::Import, format!("{} needs a model", spec.name), crate::model::HOW_TO_SET));
    }
    session.modes().into_iter().try_for_each(|mode| {
        mode.admits(spec, origin)?;
        session.host().with_rules(|config| config.check_not_denied(&spec.name, &mode))
    })
}
