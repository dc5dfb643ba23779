//! Sandboxed WebAssembly tools for AI agents: the embedding API.
//!
//! A [`Host`] holds the engine, the packs and the limits. A [`Session`] is one agent's work in one
//! workspace, in one [`Mode`]. A [`Call`] runs one tool, in a fresh instance of its pack that holds
//! only what the manifest, the [`Grant`], the tool's [`Tier`], the mode and its caller all allow.
//!
//! ```
//! use toolcrib::{Folders, Host, Shape, json};
//!
//! # #[tokio::main]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let (state, project) = (tempfile::tempdir()?, tempfile::tempdir()?);
//! # let (state, project) = (state.path(), project.path());
//! # std::fs::write(project.join("notes.md"), "TODO: ship it\n")?;
//! let host = Host::builder(Folders::under(state)).built_in(toolcrib_builtin::PACKS).build()?;
//! let session = host.session(project).open()?;
//! let tools = session.definitions(Shape::Anthropic); // for the model's request
//! let output = session.call("fs_grep", json!({ "pattern": "TODO" })).await?; // from its reply
//! assert_eq!(output.text.trim(), "notes.md:1:TODO: ship it");
//! # assert!(tools.iter().any(|tool| tool["name"] == "fs_grep"));
//! # Ok(())
//! # }
//! ```
//!
//! | To | See |
//! |---|---|
//! | Run a pack that you do not trust | [`HostBuilder::pack`], [`Grant`] |
//! | Add tools of your own | [`NativePack`] |
//! | Put questions to a person | [`Approver`], [`Inquiry`] |
//! | Let packs use your model | [`Model`] |
//! | Follow what happens | [`Host::events`], [`AuditSink`] |
//! | Serve many customers from one engine | [`Host::tenant`] |
//! | Work in a folder on another machine | [`Host::session_on`] |
//! | Give a sub-agent less | [`Session::sub_session`], [`Bounds`] |
//! | Run prompts written for another harness | [`SessionBuilder::dialect`], [`Session::run_tagged`] |
//! | Keep the list of tools short | [`Session::definitions`], [`Session::preload`] |
//!
//! Nothing of the user's is read unless you ask: not the config ([`Folders::read_config`]), the installed packs
//! ([`HostBuilder::installed`]) or the secrets ([`HostBuilder::secrets`]).
//!
//! Calls need a tokio runtime with I/O and timers on. Guests run on the runtime's blocking threads, never
//! on its workers, and dropping a call's future ends its guest.

mod approval;
mod audit;
mod audit_log;
mod call;
mod definitions;
mod dialect;
mod engine;
mod events;
mod explain;
mod folders;
mod forgetting;
mod frame;
mod guarding;
mod guest;
mod hooks;
mod host;
mod imports;
mod inbox;
mod inquiry;
mod instances;
mod listing;
mod machine;
mod machines;
mod managing;
mod model;
mod native;
mod network;
mod pack;
mod pipeline;
mod plain;
mod processes;
mod records;
mod redaction;
mod registry;
mod remote;
mod repeats;
mod results;
mod retention;
mod rules;
mod secrets;
mod servers;
mod session;
mod signing_keys;
mod slots;
mod standing;
mod stores;
mod tagged;
mod tenant;
mod trust;
mod wasi;
mod watching;

pub use approval::{Answer, ApprovalRequest, Approver, Prompt};
pub use async_trait::async_trait;
pub use audit::{AuditEvent, AuditKind, AuditSink, HookOutcome};
pub use audit_log::{AuditLog, Figures, LogCursor, LogIndex, LogPlace, LoggedSession, ToolFigures};
pub use call::{Call, CallError, Image, Output, Progress};
pub use definitions::Shape;
pub use events::Events;
pub use explain::{Check, Decision, Explanation};
pub use folders::Folders;
pub use host::{Host, HostBuilder, PackChanges};
pub use inbox::{Inbox, Posted, Waiting};
pub use inquiry::{Inquiry, Reply};
pub use listing::{PackInfo, ToolInfo};
pub use model::{Chat, Completion, Message, Model, OfferedTool, ToolCall};
pub use native::{Child, Command, Http, HttpResponse, NativeCall, NativeHandler, NativePack, NativeTool};
pub use network::{HttpReply, HttpRequest, HttpStandIn};
pub use pack::Pack;
pub use plain::Adopted;
pub use remote::{serve_far, serve_far_described, split_root};
pub use secrets::{FoundSecret, SecretKey, SecretSource, SecretStore};
pub use serde_json::{Value, json};
pub use servers::{Managing, Servers};
pub use session::{Session, SessionBuilder};
pub use standing::StandingApproval;
pub use tagged::TaggedResult;
pub use tokio_util::sync::CancellationToken;
pub use toolcrib_confine::{Support, is_shown_to_every_command, support};
pub use toolcrib_dialect::tagged::TaggedCall;
pub use toolcrib_dialect::{DIALECTS, Dialect};
pub use toolcrib_link as link;
pub use toolcrib_market as market;
pub use toolcrib_policy::{
    Bounds, Capabilities, Config, Confinement, DocumentError, Error, ErrorKind, Grant, HookSettings, HookTime,
    Lifetime, Limits, Manifest, Mode, ModelSettings, NeededProgram, OnWrite, Origin, Overlay, PackName, Param,
    ParamType, Params, Refusal, Retry, Role, Rule, Ruling, SandboxSpec, Secret, SecretScheme, Size, Span, Tier,
    ToolName, ToolSpec, Use, VersionRange, decode_document, did_you_mean, escape_controls, parse_document, quote,
};
pub use toolcrib_workspace::{Change, ChangeId, Effect, Recorded, Recovery, Summary};
pub use trust::{Trust, WorkspaceConfig, WorkspaceDocument};
