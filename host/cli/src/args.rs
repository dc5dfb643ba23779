//! The command line as it is typed.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueHint};
use toolcrib::Tier;
use toolcrib_connect::Client;

use crate::commands::{grant, install, installed, key, market, search, sync};

const EXIT_STATUS: &str =
    "Exit status: 0 done; 1 the tool failed; 2 usage or config; 3 refused by policy, grant or trust.";

/// Sandboxed tools for AI coding agents
#[derive(Parser)]
#[command(name = "toolcrib", version, after_help = EXIT_STATUS)]
pub(crate) struct Cli {
    #[command(flatten)]
    pub(crate) global: Global,
    #[command(subcommand)]
    pub(crate) command: Command,
}

#[derive(Args, Clone)]
#[command(next_help_heading = "Global options")]
pub(crate) struct Global {
    /// The workspace, or ID:PATH for one on a machine [default: the current folder, unless that is home or above it]
    #[arg(long, global = true, value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub(crate) root: Option<PathBuf>,
    /// plan, discussion, assess, execute, auto, or one of your own [default: the config's, or execute]
    #[arg(long, global = true)]
    pub(crate) mode: Option<String>,
    /// Name the tools as another harness does: cerveau, raven, sourcecraft or avl
    #[arg(long, global = true, value_name = "NAME")]
    pub(crate) dialect: Option<String>,
    /// Use this tenant's packs, grants, secrets, approvals and audit log instead of your own
    #[arg(long, global = true, value_name = "NAME")]
    pub(crate) tenant: Option<String>,
    /// Answer yes to this command's approvals
    #[arg(long, global = true)]
    pub(crate) yes: bool,
    /// Print one JSON object
    #[arg(long, global = true)]
    pub(crate) json: bool,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Serve the tools over MCP, on stdin and stdout or over HTTP
    Serve(Serve),
    /// Add, list and revoke the tokens that `serve --http` takes
    #[command(subcommand)]
    Token(crate::commands::token::Command),
    /// Set up an agent's client to use this server
    Connect(Connect),
    /// Run one tool
    #[command(after_help = "`toolcrib tools TOOL` shows a tool's arguments, as in `toolcrib tools fs.edit`.")]
    Call(Call),
    /// Run one tool of a pack file or a plain component, which holds only what you allow here
    Run(Run),
    /// List the tools, or show one with its parameters
    Tools {
        /// A tool, or a pack
        tool: Option<String>,
    },
    /// Revert a change, unless one of its files changed since
    Undo {
        /// The change [default: the latest that still stands]
        id: Option<String>,
        /// List the latest changes instead
        #[arg(long, conflicts_with = "id")]
        list: bool,
    },
    /// Show what would happen to a call, and the rule behind it, without running anything
    Explain(Explain),
    /// Answer a waiting call, or list or revoke standing approvals
    Approve(crate::commands::approve::Args),
    /// Let this workspace's own config grant more, as it now is
    Trust(crate::commands::trust::Args),
    /// Print a session's timeline and each tool's figures
    Trace(crate::commands::trace::Args),
    /// Serve a local page to watch sessions and answer their questions
    Console(crate::commands::console::Args),
    /// Make, try and look into packs
    #[command(subcommand)]
    Pack(crate::commands::pack::Command),
    /// Make and rotate signing keys
    #[command(subcommand)]
    Key(key::Command),
    /// Add and refresh markets, or run one of your own
    #[command(subcommand)]
    Market(market::Command),
    /// Find packs in your markets
    Search(search::Args),
    /// Install packs from your markets, a file or an address
    Install(install::Install),
    /// Take newer versions of installed packs
    Update(install::Update),
    /// Go back to the version that a pack had before
    Rollback(install::Rollback),
    /// Remove installed packs, with their grants and your rules for them
    Remove(installed::Remove),
    /// List the installed packs and their grants, or show one
    Packs(installed::Packs),
    /// Give an installed pack more of what it asks for, or change its settings
    Grant(grant::Grant),
    /// Take a capability, a tier or the whole grant from an installed pack
    Revoke(grant::Revoke),
    /// Write toolcrib.lock, which names the exact packs that this workspace uses
    Lock(sync::LockArgs),
    /// Install exactly the packs in toolcrib.lock
    Sync(sync::Args),
    /// Put other MCP servers behind the sandbox, the rules and the audit log
    #[command(subcommand)]
    Mcp(crate::commands::mcp::Command),
    /// Add, list and check the other machines that tools may use, over ssh
    #[command(subcommand)]
    Machine(crate::commands::machine::Command),
    /// Keep secrets, which the host adds to packs' requests
    #[command(subcommand)]
    Secret(crate::commands::secret::Command),
    /// Print the settings in force, and where they come from
    Config,
    /// Check the config, the folders, the workspace and the packs
    Doctor,
    /// Print a shell's completion script
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

#[derive(Args)]
pub(crate) struct Serve {
    /// Serve the holders of tokens over HTTP: at a port on the loopback, or at IP:PORT [default: 8750]
    #[arg(long, value_name = "ADDR", num_args = 0..=1, default_missing_value = "8750")]
    pub(crate) http: Option<String>,
    /// List every tool, however many there are
    #[arg(long)]
    pub(crate) all_tools: bool,
    /// Serve another machine's host, which started this over ssh
    #[arg(long, hide = true, conflicts_with = "http")]
    pub(crate) far: bool,
    /// Be the process that outlives the connection
    #[arg(long, hide = true, requires = "far")]
    pub(crate) daemon: bool,
    #[command(flatten)]
    pub(crate) packs: PackFlags,
}

#[derive(Args)]
pub(crate) struct Explain {
    #[command(flatten)]
    pub(crate) call: Call,
    #[command(flatten)]
    pub(crate) packs: PackFlags,
}

#[derive(Args)]
pub(crate) struct PackFlags {
    /// Add this pack, under --tier and --allow; may be repeated
    #[arg(long = "pack", value_name = "FILE.wasm", value_hint = ValueHint::FilePath)]
    pub(crate) files: Vec<PathBuf>,
    #[command(flatten)]
    pub(crate) grant: GrantFlags,
}

#[derive(Args)]
pub(crate) struct Connect {
    /// claude-code, codex, cursor, vscode or gemini
    pub(crate) client: Client,
    /// Merge the set-up into the client's config for this workspace
    #[arg(long)]
    pub(crate) write: bool,
    /// Also turn off the client's own unsandboxed twins of these tools, where it allows that
    #[arg(long)]
    pub(crate) exclusive: bool,
}

#[derive(Args)]
pub(crate) struct Call {
    /// The tool, such as fs.read; or - to read a whole call from stdin, as tagged text
    pub(crate) tool: String,
    /// Arguments; repeat a key for a list
    #[arg(value_name = "KEY=VALUE")]
    pub(crate) pairs: Vec<String>,
    /// Arguments as a JSON object, or - to read it from stdin
    #[arg(long, value_name = "JSON|-")]
    pub(crate) args: Option<String>,
}

#[derive(Args)]
pub(crate) struct Run {
    /// The pack
    #[arg(value_name = "FILE.wasm", value_hint = ValueHint::FilePath)]
    pub(crate) file: PathBuf,
    #[command(flatten)]
    pub(crate) call: Call,
    #[command(flatten)]
    pub(crate) grant: GrantFlags,
}

#[derive(Args)]
pub(crate) struct GrantFlags {
    /// The highest tier that the pack may have: safe, sensitive or dangerous [default: safe]
    #[arg(long)]
    pub(crate) tier: Option<Tier>,
    /// Grant a capability, such as read=src, or with `all` whatever the manifest asks for; may be repeated
    #[arg(long, value_name = "KIND=VALUE")]
    pub(crate) allow: Vec<String>,
    /// Give one of the pack's settings; may be repeated
    #[arg(long, value_name = "KEY=VALUE")]
    pub(crate) set: Vec<String>,
}
