//! What a call may do, decided without I/O.
//!
//! A pack's [`Manifest`] asks for [`Capabilities`]; a person's [`Grant`] gives some of them; a
//! [`Mode`] sets a ceiling for the session. [`Authority`] is what is left for one call, and no
//! operation widens it. Each refusal is a [`Refusal`], with its rule and its remedy.
//!
//! Nothing here touches a file, a clock or wasmtime, so every decision can be tested as a pure
//! function, and the SDK's macro reads `pack.toml` with the same code as the host.

mod arguments;
mod authority;
mod bounds;
mod capabilities;
mod config;
mod document;
mod error;
mod forgetting;
mod glance;
mod grant;
mod hooks;
mod items;
mod limits;
mod manifest;
mod mode;
mod mode_settings;
mod model;
mod names;
mod overlay;
mod params;
mod path;
mod path_rules;
mod patterns;
mod range;
mod rules;
mod sandbox;
mod schema;
mod scope;
mod service;
mod settings;
mod suggest;
mod text;
mod tier;
mod units;

pub use arguments::check_arguments;
pub use authority::Authority;
pub use bounds::Bounds;
pub use capabilities::{AdminArea, Capabilities, Secret, SecretScheme, Use};
pub use config::{Config, FileSettings, McpSettings, PackSettings, ToolSettings};
pub use document::{DocumentError, FormatOne, decode_document, encode_like, parse as parse_document};
pub use error::{Error, ErrorKind, Refusal, Rule};
pub use glance::Glance;
pub use grant::{Grant, Origin};
pub use hooks::{HookSettings, HookTime};
pub use limits::Limits;
pub use manifest::{Lifetime, MANIFEST_SECTION, Manifest, NeededProgram, OnWrite, Retry, Role, SandboxSpec, ToolSpec};
pub use mode::Mode;
pub use mode_settings::ModeSettings;
pub use model::ModelSettings;
pub use names::{PackName, ToolName};
pub use overlay::Overlay;
pub use params::{Param, ParamType, Params};
pub use path::RelPath;
pub use path_rules::PathRules;
pub use patterns::Patterns;
pub use range::VersionRange;
pub use rules::{RuleSettings, Ruling, ToolPattern};
pub use sandbox::{CommandSettings, Confinement, ExecSettings, FolderSettings, NetworkSettings, Unlisted};
pub use scope::{FolderSet, NameSet, Scope};
pub use service::HttpSettings;
pub use settings::{is_secret_name, plain_host};
pub use suggest::{did_you_mean, nearest};
pub use text::{escape_controls, quote};
pub use tier::Tier;
pub use units::{Size, Span};
