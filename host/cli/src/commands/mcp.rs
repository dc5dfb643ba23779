//! `mcp`: the tools of the `mcp` pack, as a person types them.

use std::path::PathBuf;
use std::sync::Arc;

use serde_json::{Map, Value, json};
use toolcrib::{Error, Tier};
use toolcrib_mcp::Gateway;

use super::{Outcome, call};
use crate::args::Global;
use crate::report::Report;
use crate::setup::Setup;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Add a server: `add NAME -- PROGRAM [ARGUMENT...]`, or `add NAME --url URL`
    Add(Settings),
    /// List the servers
    List,
    /// Show a server's command or address, and its grant
    Get {
        /// The server
        name: String,
    },
    /// List a server's tools as they were last seen
    Tools {
        /// The server
        name: String,
    },
    /// Start or reach a server, and compare its tools with those that you accepted
    Test {
        /// The server
        name: String,
    },
    /// Read how a server's held tools are now defined, and accept them
    Accept {
        /// The server
        name: String,
        /// Only these tools
        tools: Vec<String>,
    },
    /// Change a server or its grant
    Update {
        #[command(flatten)]
        settings: Settings,
        /// Remove a variable or a header; may be repeated
        #[arg(long, value_name = "NAME")]
        unset: Vec<String>,
        /// Take a capability away, such as write or hosts=example.com; may be repeated
        #[arg(long, value_name = "KIND[=VALUE]")]
        revoke: Vec<String>,
        /// Give one tool a tier of its own; may be repeated
        #[arg(long, value_name = "TOOL=TIER")]
        tool: Vec<String>,
    },
    /// Turn a server on
    Enable {
        /// The server
        name: String,
    },
    /// Turn a server off, and keep its settings
    Disable {
        /// The server
        name: String,
    },
    /// Remove a server, with its grant and your rules for it
    Remove {
        /// The server
        name: String,
    },
    /// Add the servers in the config files of Claude, Cursor and VS Code
    Import {
        /// Only this file [default: the clients' usual ones]
        file: Option<PathBuf>,
        /// Only this client's files
        #[arg(long, value_parser = ["claude", "cursor", "vscode"], conflicts_with = "file")]
        from: Option<String>,
        /// Only this server; may be repeated
        #[arg(long)]
        name: Vec<String>,
        #[command(flatten)]
        grant: Granted,
    },
}

#[derive(clap::Args)]
pub(crate) struct Granted {
    /// The tier of its tools [default: safe; sensitive for npx, uvx and their like; dangerous for a URL]
    #[arg(long)]
    tier: Option<Tier>,
    /// Let a stdio server read, write, or reach hosts, such as read=. or hosts=example.com; may be repeated
    #[arg(long, value_name = "KIND=VALUE")]
    allow: Vec<String>,
}

#[derive(clap::Args)]
pub(crate) struct Settings {
    /// Its tools are NAME.tool
    name: String,
    /// The program of a stdio server, and its arguments
    #[arg(last = true, value_name = "PROGRAM")]
    words: Vec<String>,
    /// Set a variable, whose value may hold ${secret:NAME} or ${env:NAME}; may be repeated
    #[arg(long, value_name = "NAME=VALUE")]
    env: Vec<String>,
    /// Start it in this folder of the workspace
    #[arg(long)]
    folder: Option<String>,
    /// The address of a streamable HTTP server
    #[arg(long)]
    url: Option<String>,
    /// Send a header, whose value may hold ${secret:NAME}; may be repeated
    #[arg(long, value_name = "NAME: VALUE")]
    header: Vec<String>,
    #[command(flatten)]
    grant: Granted,
    /// Give its tools only to this workspace
    #[arg(long)]
    here: bool,
    /// Give its tools to every workspace
    #[arg(long, conflicts_with = "here")]
    everywhere: bool,
    /// How long it may be silent when it owes an answer [default: 60s]
    #[arg(long, value_name = "TIME")]
    timeout: Option<String>,
    /// What it is for, in a line that models see
    #[arg(long, value_name = "TEXT")]
    description: Option<String>,
}

pub(super) fn run(global: &Global, command: Command) -> Outcome {
    let setup = Setup::for_workspace(global)?;
    let mut host = setup.host();
    let (tool, mut arguments) = match command {
        Command::List => ("list_servers", json!({})),
        Command::Get { name } => ("get_server", json!({ "name": name })),
        Command::Tools { name } => ("list_tools", json!({ "name": name })),
        Command::Test { name } => ("test_server", json!({ "name": name })),
        Command::Add(settings) => ("add_server", settings.arguments()?),
        Command::Accept { name, tools } => {
            let tools = if tools.is_empty() { json!(["*"]) } else { json!(tools) };
            ("update_server", json!({ "name": name, "accept": tools, "confirm": true }))
        }
        Command::Update { settings, unset, revoke, tool } => {
            let mut arguments = settings.arguments()?;
            (arguments["unset"], arguments["revoke"]) = (json!(unset), json!(revoke));
            arguments["tool_tiers"] = table(&tool, '=', "--tool takes TOOL=TIER.")?;
            ("update_server", arguments)
        }
        Command::Enable { name } => ("toggle_server", json!({ "name": name, "enabled": true, "confirm": true })),
        Command::Disable { name } => ("toggle_server", json!({ "name": name, "enabled": false, "confirm": true })),
        Command::Remove { name } => ("remove_server", json!({ "name": name, "confirm": true })),
        Command::Import { file, from, name, grant: Granted { tier, allow } } => {
            let path = file.map(|file| {
                file.canonicalize()
                    .or_else(|_| std::path::absolute(&file))
                    .unwrap_or(file)
                    .to_string_lossy()
                    .into_owned()
            });
            if let Some(path) = &path {
                host = host.servers(Arc::new(Gateway::new(&setup.folders).importing(path)));
            }
            (
                "import",
                json!({ "path": path, "from": from, "names": name, "tier": tier, "allow": allow, "confirm": true }),
            )
        }
    };
    arguments.as_object_mut().into_iter().for_each(|given| given.retain(|_, value| !value.is_null()));
    // Servers are the user's, so they are managed from any folder. Where that is no workspace, an empty one stands in.
    let is_nowhere = global.root.is_none() && global.root().is_err() && arguments["here"] != true;
    let empty = is_nowhere.then(tempfile::tempdir).transpose();
    let empty = empty.map_err(|error| Error::failed(format!("Cannot make a temporary folder: {error}.")))?;
    let global =
        Global { root: empty.as_ref().map(|empty| empty.path().into()).or(global.root.clone()), ..global.clone() };
    call::once(&global, &host.build()?, &format!("mcp.{tool}"), arguments).map_err(Report::blaming_the_arguments)
}

impl Settings {
    fn arguments(&self) -> Result<Value, Error> {
        let (command, args) = self.words.split_first().unzip();
        Ok(json!({
            "name": self.name, "command": command, "args": args, "folder": self.folder, "url": self.url,
            "env": table(&self.env, '=', "--env takes NAME=VALUE.")?,
            "headers": table(&self.header, ':', "--header takes 'NAME: VALUE'.")?,
            "tier": self.grant.tier, "allow": self.grant.allow, "timeout": self.timeout, "description": self.description,
            "here": (self.here || self.everywhere).then_some(self.here), "confirm": true,
        }))
    }
}

/// The error does not repeat the pair, which may be a token.
fn table(pairs: &[String], between: char, usage: &str) -> Result<Value, Error> {
    let pair = |pair: &String| {
        let (name, value) = pair.split_once(between).ok_or_else(|| Error::invalid(usage))?;
        Ok((name.trim().to_owned(), if between == ':' { value.trim() } else { value }.into()))
    };
    pairs.iter().map(pair).collect::<Result<Map<_, _>, _>>().map(Into::into)
}
