//! Decides whether a call may start, must ask first, or is denied.

use toolcrib_policy::{Error, Rule};

use crate::approval::Question;
use crate::frame::Frame;

pub(crate) async fn check(frame: &Frame, arguments: &str) -> Result<(), Error> {
    let tier = frame.authority.tier();
    // These ask later, when the real command or remote is known, and only if it leaves the sandbox.
    let asks_at_spawn = frame.tool.owner.pack.origin() == toolcrib_policy::Origin::BuiltIn
        && matches!(frame.name().pack(), "exec" | "git");
    if asks_at_spawn || !frame.mode.asks_for(tier) {
        return Ok(());
    }
    let question = Question {
        rule: Rule::Tier,
        text: format!("{} is a {tier} tool", frame.name()),
        detail: arguments.to_owned(),
        remedy: "The user can choose `--mode auto`, or make the call with `toolcrib --yes`.".to_owned(),
        subjects: Vec::new(),
    };
    frame.ask(question).await
}
