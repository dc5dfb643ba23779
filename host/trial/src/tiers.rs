//! Finds tools that did nothing to need their tier.

use toolcrib::{Manifest, Tier, ToolSpec};

use crate::rig::{Ending, Rig, Run};
use crate::trial::Tried;
use crate::usage::entries;
use crate::{Entry, TooHigh};

/// A safe tool cannot have one of these together with hosts.
const PRIVATE: [&str; 5] = ["read", "folders", "programs", "env", "tools"];

pub(crate) fn too_high(rig: &Rig, manifest: &Manifest, tried: &[Tried], unused: &[Entry]) -> Vec<TooHigh> {
    let judge = |tool: &ToolSpec| {
        let calls = || tried.iter().filter(|tried| tried.case.tool() == tool.name.as_str());
        // Generated arguments alone seldom reach what a tool is for.
        calls().find(|tried| !tried.is_generated && tried.run.ending == Ending::Done)?;
        let held = entries(&tool.capabilities);
        let sees_private = held.iter().any(|entry| PRIVATE.contains(&entry.kind.as_str()) && !unused.contains(entry));
        let enough = calls().map(|tried| needed(rig, tool, &tried.run, sees_private)).max()?;
        (enough < tool.tier).then(|| TooHigh { tool: tool.name.clone(), tier: tool.tier, enough })
    };
    manifest.tools.iter().filter_map(judge).collect()
}

fn needed(rig: &Rig, tool: &ToolSpec, run: &Run, sees_private: bool) -> Tier {
    let deeds = &run.seen.deeds;
    // What a command needs of that tier, a test refuses, and so does not see.
    let own = if deeds.ran_command && tool.tier == Tier::Dangerous {
        Tier::Dangerous
    } else if deeds.had_effect || run.changed_files || (deeds.requested && sees_private) {
        Tier::Sensitive
    } else {
        Tier::Safe
    };
    deeds.called.iter().filter_map(|name| rig.tool(name)).map(|(callee, _)| callee.tier).fold(own, Tier::max)
}
