//! Sandboxed WebAssembly tools for AI agents: the embedding API.
//!
//! A [`Host`] holds the engine, the packs and the limits. A [`Session`] is one agent's work in one
//! workspace, in one [`Mode`]. A [`Call`] runs one tool, in a fresh instance of its pack that holds
//! only what the manifest, the [`Grant`], the tool's [`Tier`], the mode and its caller all allow.
//!
//! ```no_run
//! use toolcrib::{Folders, Grant, Host, Limits, Pack, Tier};
//!
//! # async fn example() -> Result<(), Box<dyn std::error::Error>> {
//! let pack = Pack::from_file("todo.wasm".as_ref(), &Limits::default())?;
//! let mut grant = Grant::new(Tier::Safe);
//! grant.allow("read=src")?;
//! let host = Host::builder(Folders::under("state")).pack(pack, grant).build()?;
//! let session = host.session("my-project").open()?;
//! let output = session.call("todo.list", serde_json::json!({ "path": "src" })).await?;
//! println!("{}", output.text);
//! # Ok(())
//! # }
//! ```
//!
//! Calls need a tokio runtime with its timers on. Guests run on the runtime's blocking threads, never
//! on its workers, and dropping a call's future ends its guest.

mod approval;
mod audit;
mod audit_log;
mod call;
mod engine;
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
mod instances;
mod listing;
mod managing;
mod network;
mod pack;
mod pipeline;
mod plain;
mod processes;
mod records;
mod redaction;
mod registry;
mod repeats;
mod results;
mod rules;
mod secrets;
mod session;
mod signing_keys;
mod slots;
mod standing;
mod stores;
mod trust;
mod wasi;

pub use approval::{Answer, ApprovalRequest, Approver, Prompt};
pub use async_trait::async_trait;
pub use audit::{AuditEvent, AuditKind, AuditSink, HookOutcome};
pub use audit_log::{AuditLog, LogIndex, LoggedSession};
pub use call::{Call, CallError, Image, Output, Progress};
pub use explain::{Check, Decision, Explanation};
pub use folders::Folders;
pub use host::{Host, HostBuilder, PackChanges};
pub use inbox::{Inbox, Posted, Waiting};
pub use listing::{PackInfo, ToolInfo};
pub use network::{HttpReply, HttpRequest, HttpStandIn};
pub use pack::Pack;
pub use plain::Adopted;
pub use secrets::{FoundSecret, SecretKey, SecretSource, SecretStore};
pub use session::{Session, SessionBuilder};
pub use standing::StandingApproval;
pub use tokio_util::sync::CancellationToken;
pub use toolcrib_confine::{Support, support};
pub use toolcrib_market as market;
pub use toolcrib_policy::{
    Capabilities, Config, Confinement, DocumentError, Error, ErrorKind, Grant, HookSettings, HookTime, Lifetime,
    Limits, Manifest, Mode, Origin, PackName, Param, ParamType, Params, Refusal, Rule, Secret, SecretScheme, Size,
    Span, Tier, ToolName, ToolSpec, Use, VersionRange, decode_document, did_you_mean, escape_controls, parse_document,
    quote,
};
pub use toolcrib_workspace::{Change, ChangeId, Effect, Recovery, Summary};
pub use trust::{Trust, WorkspaceConfig};
