//! `trust`.

use serde_json::json;
use toolcrib::{Error, Refusal, Rule, Trust, WorkspaceConfig, WorkspaceDocument};

use super::Outcome;
use crate::args::Global;
use crate::report::Report;
use crate::setup::{Setup, block_on_host};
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
    if global.remote().is_some() {
        return remote(global, args);
    }
    let root = global.root()?;
    if args.revoke {
        let folders = global.folders()?;
        return revoked(WorkspaceConfig::unpin(&folders, &root)? | WorkspaceDocument::unpin(&folders, &root)?);
    }

    let Setup { folders, config, .. } = Setup::of(global)?;
    let (own, mut documents) =
        (WorkspaceConfig::read(&folders, &root, &config)?, WorkspaceDocument::all(&folders, &root)?);
    if own.is_none() && documents.is_empty() {
        return Err(Report::usage("This workspace has no .toolcrib/config.toml to trust, and no lsp.yaml."));
    }
    let json = json!({ "trusted": true, "digest": own.as_ref().map(|own| &own.digest) });
    let own = own.filter(|own| own.trust != Trust::Trusted);
    documents.retain(|document| document.trust != Trust::Trusted);
    if own.is_none() && documents.is_empty() {
        return Ok(Report::done("This workspace's config is trusted as it is.", json));
    }
    ask_and_pin(own.as_ref(), &documents)?;
    Ok(Report::done("Trusted, until the file changes. Restart a running server for that to count.", json))
}

/// Only what runs in the machine's own sandbox can be trusted. Its config.toml could loosen what holds on this one.
fn remote(global: &Global, args: &Args) -> Outcome {
    const CONFIG: &str =
        "A .toolcrib/config.toml on another machine can only tighten: put the rest in your own config.";
    if args.revoke {
        let host = Setup::unconfigured(global)?.host().build()?;
        return revoked(WorkspaceDocument::unpin_in(&global.workspace(&host)?.open()?)?);
    }
    let host = Setup::of(global)?.host().build()?;
    let mut documents = block_on_host(&host, WorkspaceDocument::fetch_all(&global.workspace(&host)?.open()?))??;
    if documents.is_empty() {
        return Err(Report::usage(format!("This workspace has no .toolcrib/lsp.yaml to trust. {CONFIG}")));
    }
    documents.retain(|document| document.trust != Trust::Trusted);
    if !documents.is_empty() {
        ask_and_pin(None, &documents)?;
    }
    let text = format!("This workspace's language servers are trusted, until their file changes. {CONFIG}");
    Ok(Report::done(text, json!({ "trusted": true, "digest": null })))
}

fn revoked(was_trusted: bool) -> Outcome {
    let text = match was_trusted {
        true => "This workspace's config is no longer trusted. Restart a running server for that to count.",
        false => "This workspace's config was not trusted.",
    };
    Ok(Report::done(text, json!({ "trusted": false })))
}

fn ask_and_pin(own: Option<&WorkspaceConfig>, documents: &[WorkspaceDocument]) -> Result<(), Report> {
    terminal::require("trust")?;
    let document = |one: &WorkspaceDocument| {
        format!("{}It names programs that run in the sandbox, and packages to install.\n", shown(&one.text, &one.path))
    };
    let question: String = own.into_iter().map(about).chain(documents.iter().map(document)).collect();
    if !matches!(terminal::reply(&(question + "Trust it? [y/N] ")).as_str(), "y" | "yes") {
        let refusal = Refusal::new(Rule::Approval, "The config was not trusted", "It may only tighten.");
        return Err(Error::from(refusal).into());
    }
    own.into_iter().try_for_each(WorkspaceConfig::pin)?;
    Ok(documents.iter().try_for_each(WorkspaceDocument::pin)?)
}

fn shown(text: &str, path: &std::path::Path) -> String {
    text.lines().map(|line| format!("  | {line}\n")).collect::<String>() + &format!("That is {path:?}.\n")
}

fn about(own: &WorkspaceConfig) -> String {
    let adds = match own.needs_trust.join(", ") {
        keys if keys.is_empty() => "Nothing in it loosens your own config.".to_owned(),
        keys => format!("Trusting it makes these count too: {keys}."),
    };
    let hooks = match own.has_hooks() {
        true => "Hooks run as you, outside the sandbox, and so does any script that they name.\n",
        false => "",
    };
    format!("{}{adds}\n{hooks}", shown(&own.text, &own.path))
}
