//! Standard-library code, in a real command that knows nothing of Toolcrib.

mod files;
mod hostile;
mod http;

use toolcrib::{Grant, Limits, Pack, SessionBuilder, Tier};

use crate::support::{Agent, Project, Value, fixture, json};

const RUN: &str = "std.run";
const EVERYTHING: [&str; 2] = ["read=.", "write=."];

/// A session in which the command has this tier and these capabilities.
fn command(project: &Project, tier: Tier, allow: &[&str]) -> Agent {
    command_with(project, tier, allow, |session| session)
}

fn command_with(
    project: &Project,
    tier: Tier,
    allow: &[&str],
    set_up: impl FnOnce(SessionBuilder) -> SessionBuilder,
) -> Agent {
    let mut grant = Grant::new(tier);
    allow.iter().for_each(|allow| grant.allow(allow).unwrap());
    let pack = Pack::adopt(fixture("stdlib"), "std", &grant, &Limits::default()).unwrap().pack;
    project.agent_of([(pack, grant)], |session| set_up(session.one_shot()))
}

fn steps(steps: &[&str]) -> Value {
    json!({ "args": steps })
}

/// What the last step printed.
#[track_caller]
fn last(agent: &Agent, args: &[&str]) -> String {
    agent.ok(RUN, steps(args)).lines().last().unwrap().to_owned()
}
