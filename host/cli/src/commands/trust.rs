//! `trust`.

use serde_json::json;
use toolcrib::{Error, Refusal, Rule, Trust, WorkspaceConfig};

use super::Outcome;
use crate::args::Global;
use crate::report::Report;
use crate::setup::Setup;
use crate::terminal;

#[derive(clap::Args)]
#[group(id = "trust")]
pub(crate) struct Args {
    /// Take the trust back
    #[arg(long)]
    revoke: bool,
}

pub(super) fn trust(global: &Global, args: &Args) -> Outcome {
    terminal::reject_yes(global, "trust")?;
    let root = global.root()?;
    if args.revoke {
        let text = match WorkspaceConfig::unpin(&global.folders()?, &root)? {
            true => "This workspace's config is no longer trusted. Restart a running server for that to count.",
            false => "This workspace's config was not trusted.",
        };
        return Ok(Report::done(text, json!({ "trusted": false })));
    }

    let Setup { folders, config, .. } = Setup::of(global)?;
    let own = WorkspaceConfig::read(&folders, &root, &config)?
        .ok_or_else(|| Report::usage("This workspace has no .toolcrib/config.toml to trust."))?;
    let json = json!({ "trusted": true, "digest": own.digest });
    if own.trust == Trust::Trusted {
        return Ok(Report::done("This workspace's config is trusted as it is.", json));
    }
    terminal::require("trust")?;
    if !matches!(terminal::reply(&question(&own)).as_str(), "y" | "yes") {
        let refusal = Refusal::new(Rule::Approval, "The config was not trusted", "It may only tighten.");
        return Err(Error::from(refusal).into());
    }
    own.pin()?;
    Ok(Report::done("Trusted, until the file changes. Restart a running server for that to count.", json))
}

fn question(own: &WorkspaceConfig) -> String {
    let file: String = own.text.lines().map(|line| format!("  | {line}\n")).collect();
    let adds = match own.needs_trust.join(", ") {
        keys if keys.is_empty() => "Nothing in it loosens your own config.".to_owned(),
        keys => format!("Trusting it makes these count too: {keys}."),
    };
    let hooks = match own.needs_trust.iter().any(|key| key == "`hooks`") {
        true => "Hooks run as you, outside the sandbox, and so does any script that they name.\n",
        false => "",
    };
    format!("{file}That is {:?}.\n{adds}\n{hooks}Trust it? [y/N] ", own.path)
}
