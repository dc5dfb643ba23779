//! What `tools/list` gives on 2026-07-28, where no request may change it.

use toolcrib::{Session, ToolInfo};

const DISPATCHER: &str = "tools.call";

/// Subdivisions that run no call, so that nothing is loaded there and no mode is changed.
pub(crate) struct Steady {
    at_the_start: Session,
    at_its_highest: Session,
}

impl Steady {
    pub(crate) fn new(session: &Session) -> Self {
        let (at_the_start, at_its_highest) = (session.subdivide(), session.subdivide());
        session.host().config().mode_named("auto").into_iter().for_each(|mode| at_its_highest.set_mode(mode));
        Self { at_the_start, at_its_highest }
    }

    pub(crate) fn tools(&self) -> Vec<ToolInfo> {
        let mut tools = self.at_the_start.listed_tools();
        // Its annotations must still be true once a person has raised the mode.
        if let Some(dispatcher) = tools.iter_mut().find(|tool| tool.name.as_str() == DISPATCHER)
            && let Ok(highest) = self.at_its_highest.tool(DISPATCHER)
        {
            (dispatcher.tier, dispatcher.open_world) = (highest.tier, highest.open_world);
        }
        tools
    }
}
