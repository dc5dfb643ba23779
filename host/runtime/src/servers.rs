//! How a gateway plugs in: the packs that it offers, and the `servers` area of the `admin` import.

use std::path::Path;
use std::sync::Arc;

use async_trait::async_trait;
use serde_json::Value;
use toolcrib_policy::{Error, Origin, Tier, quote};

use crate::frame::Frame;
use crate::processes::kept_from_servers;
use crate::registry::Registered;
use crate::{Call, CallError, NativePack, Output, Session};

/// Other servers' tools, as packs that may change while the host runs. `toolcrib_mcp::Gateway` is the one for MCP.
#[async_trait]
pub trait Servers: Send + Sync {
    /// The packs as they are now. It is asked at every call and several times a second, so it must be quick, and
    /// give the same `Arc` while nothing has changed. When a pack's [identity](NativePack::identity) changes or it
    /// goes, its calls and commands are ended.
    fn packs(&self) -> Arc<[NativePack]>;

    /// Answers one of the `mcp` pack's reads.
    async fn query(&self, call: &Managing, operation: &str, arguments: Value) -> Result<Value, Error>;

    /// Says what a change would do. If it `is_confirmed`, [asks](Managing::confirm) and then makes it.
    async fn change(
        &self,
        call: &Managing,
        operation: &str,
        arguments: Value,
        is_confirmed: bool,
    ) -> Result<Value, Error>;
}

/// A call of the `mcp` pack, as [`Servers`] sees it.
pub struct Managing(Arc<Frame>);

impl Managing {
    /// Its session.
    pub fn session(&self) -> &Session {
        self.0.session()
    }

    /// Asks a person, in every mode, whether the call may do `what`. Only they see the `detail`.
    pub async fn confirm(&self, what: &str, detail: String, remedy: String) -> Result<(), Error> {
        self.0.confirm(what, detail, remedy).await
    }

    /// A file of the workspace that the call may read, or none if it has more than `most` bytes.
    pub fn read(&self, path: &str, most: usize) -> Result<Option<Vec<u8>>, Error> {
        let file = self.0.files(|files| files.open(path))?;
        Ok(Some(file.read(0, most.saturating_add(1))?).filter(|bytes| bytes.len() <= most))
    }

    /// The text with whatever the audit log would take for a secret replaced by what `mask` makes of it.
    pub fn mask(text: &str, mask: impl Fn(&str) -> String) -> String {
        crate::redaction::mask_likely(text, mask)
    }

    /// Refuses a real, absolute path that no server is shown, whatever its grant.
    pub fn check_folder(&self, folder: &Path) -> Result<(), Error> {
        let Some(cause) = kept_from_servers(&self.0, folder) else { return Ok(()) };
        let folder = quote(&folder.to_string_lossy());
        Err(Error::invalid(format!("{folder} {cause}, so no server is shown it. Give it a folder of its own.")))
    }

    /// Whether a pack that is not a server has this name.
    pub fn is_taken(&self, name: &str) -> bool {
        let entry = self.session().host().0.registry.entry(name);
        entry.is_some_and(|entry| !entry.registered().is_ok_and(|owner| owner.pack.origin() == Origin::Server))
    }

    /// Runs a tool of a pack that is not offered, as a top-level call under the session's mode, bounds and rules.
    /// What it kept and started ends with it.
    pub async fn dispatch(&self, pack: &NativePack, tool: &str) -> Result<Output, CallError> {
        let (top, (pack, grant)) = (&self.0.top, pack.granted(Origin::Server)?);
        let owner = Registered::new(pack, grant, String::new(), Default::default());
        let found = owner.tool(tool).ok_or_else(|| Error::not_found(format!("There is no tool {}.", quote(tool))))?;
        let mut call = Call::new(found.spec().name.as_str(), Value::Null).cancel_with(top.cancel.clone());
        (call.approver, call.unlisted) = (top.asking.approver.clone(), Some(found));
        let (_aside, _paused) = (top.slot.step_aside(), top.idle.pause());
        let session = self.session().sub_session().one_shot().open()?;
        let outcome = session.run(call).await;
        session.close();
        outcome
    }
}

/// The gateway of the call's host, with the call and its arguments.
fn managing(frame: &Arc<Frame>, arguments: &str) -> Result<(Arc<dyn Servers>, Managing, Value), Error> {
    let served = frame.session().host().0.registry.served.as_ref();
    let servers = served.ok_or_else(|| Error::failed("This host has no gateway to other servers."))?.servers.clone();
    Ok((servers, Managing(frame.clone()), frame.parse_arguments(arguments)?))
}

pub(crate) async fn query(frame: &Arc<Frame>, operation: &str, arguments: &str) -> Result<Value, Error> {
    let (servers, call, arguments) = managing(frame, arguments)?;
    servers.query(&call, operation, arguments).await
}

pub(crate) async fn change(
    frame: &Arc<Frame>,
    operation: &str,
    arguments: &str,
    is_confirmed: bool,
) -> Result<Value, Error> {
    frame.check_tier(Tier::Dangerous, "change servers")?;
    let (servers, call, arguments) = managing(frame, arguments)?;
    servers.change(&call, operation, arguments, is_confirmed).await
}
