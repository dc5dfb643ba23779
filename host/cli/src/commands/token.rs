//! `token`.

use serde_json::{Value, json};
use toolcrib::{Error, Folders, Tier, is_shown_to_every_command, quote};
use toolcrib_mcp::{Access, Token, Tokens, ToolAccess};

use super::Outcome;
use crate::args::Global;
use crate::report::{Report, date, table, warn};

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Make a token for --root, --mode and --tenant, and print it this once
    Add {
        /// Its name, which is its tenant's too unless --tenant gives another
        name: String,
        /// The highest tier of its tools: safe, sensitive or dangerous [default: safe]
        #[arg(long)]
        tier: Option<Tier>,
        /// Let it read /metrics, and nothing else
        #[arg(long, conflicts_with = "tier")]
        metrics: bool,
    },
    /// List the tokens, without their secrets
    List,
    /// End a token, with its calls and jobs
    Revoke {
        /// Its name
        name: String,
    },
}

pub(super) fn run(global: &Global, command: &Command) -> Outcome {
    let folders = Folders::from_env()?;
    let tokens = Tokens::new(&folders);
    let is_meant =
        |token: &Token| global.tenant.is_none() || token.tools().map(|tools| &tools.tenant) == global.tenant.as_ref();
    match command {
        Command::Add { name, tier, metrics } => {
            let access = if *metrics { for_metrics(global)? } else { for_tools(global, &folders, name, *tier)? };
            let others = tokens.list()?;
            let (token, secret) = tokens.add(name, access)?;
            token.tools().into_iter().for_each(|tools| warn_of_exposure(tools, &others));
            // Only the secret goes to stdout, for `TOKEN=$(toolcrib token add ...)`.
            warn(format_args!("the token `{name}` has {}. It is shown only this once.", purpose(&token)));
            Ok(Report::done(&secret, json!({ "token": described(&token), "secret": secret })))
        }
        Command::List => {
            global.folders()?;
            let all: Vec<_> = tokens.list()?.into_iter().filter(is_meant).collect();
            let rows = table(all.iter().map(|token| [token.name.clone(), date(token.created), purpose(token)]));
            let text = if all.is_empty() { "No tokens.".to_owned() } else { rows };
            Ok(Report::done(text, json!({ "tokens": all.iter().map(described).collect::<Value>() })))
        }
        Command::Revoke { name } => {
            if tokens.list()?.iter().any(|token| token.name == *name && !is_meant(token)) {
                return Err(Report::usage(format!("The token `{name}` is not that tenant's. Check --tenant.")));
            }
            let token = tokens.revoke(name)?;
            Ok(Report::done(format!("Revoked {name}."), json!({ "token": described(&token) })))
        }
    }
}

fn for_metrics(global: &Global) -> Result<Access, Error> {
    if global.root.is_some() || global.mode.is_some() || global.tenant.is_some() {
        return Err(Error::invalid("A token for the metrics has no root, mode or tenant. Leave those flags out."));
    }
    Ok(Access::Metrics)
}

fn for_tools(global: &Global, folders: &Folders, name: &str, tier: Option<Tier>) -> Result<Access, Error> {
    let tenant = global.tenant.as_deref().unwrap_or(name);
    let config = folders.tenant(tenant)?.read_config_over(&folders.read_config()?)?;
    let mut tools = ToolAccess::new(tenant, global.root()?, tier.unwrap_or(Tier::Safe));
    tools.mode = global.mode.is_some().then_some(global.mode(&config)?.name().to_owned());
    Ok(Access::Tools(tools))
}

/// Tenants are kept apart by their roots.
fn warn_of_exposure(ToolAccess { tenant, root, .. }: &ToolAccess, others: &[Token]) {
    for other in others.iter().filter_map(Token::tools).filter(|other| other.tenant != *tenant) {
        if root.starts_with(&other.root) || other.root.starts_with(root) {
            let theirs = quote(&other.root.to_string_lossy());
            warn(format_args!("the tenant `{}` has the root {theirs}, so the two share files.", other.tenant));
        }
    }
    if is_shown_to_every_command(root) {
        warn("this root lies in the system or a toolchain, which every tenant's commands can read.");
    }
}

fn purpose(token: &Token) -> String {
    token.tools().map_or("the metrics".to_owned(), |ToolAccess { tenant, root, mode, tier, .. }| {
        let (root, mode) = (quote(&root.to_string_lossy()), mode.as_deref().unwrap_or("the config's"));
        format!("the tenant `{tenant}`'s tools up to {tier}, in {root}, in {mode} mode")
    })
}

fn described(token: &Token) -> Value {
    let mut json = token.tools().map_or_else(|| json!({}), |tools| json!(tools));
    (json["name"], json["created"]) = (json!(token.name), json!(date(token.created)));
    json["metrics"] = json!(token.access == Access::Metrics);
    json
}
