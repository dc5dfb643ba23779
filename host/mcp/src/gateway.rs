//! Other MCP servers as packs.
//!
//! A server's tools are offered from the definitions that the user accepted, so nothing starts until one is called.
//! Each is a native tool whose only ways out are those of its call: a confined child, or egress.

mod changes;
mod command_line;
mod credentials;
mod importing;
mod link;
mod listener;
mod masking;
mod offering;
mod pins;
mod process;
mod references;
mod remote;
mod results;
mod roster;
mod server;
mod settings;
mod views;
mod wire;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::Semaphore;
use toolcrib::{Error, Folders, Managing, NativePack, PackName, Servers, Value, async_trait, quote};

use self::importing::Wanted;
use self::roster::{Roster, Stamp};
use self::settings::Settings;

/// The user's other MCP servers, for [`HostBuilder::servers`](toolcrib::HostBuilder::servers). The built-in `mcp`
/// pack adds and changes them.
pub struct Gateway {
    roster: Arc<Roster>,
    /// A file outside the workspace that a person named for import.
    named_file: Option<PathBuf>,
    offered: Mutex<Offered>,
}

#[derive(Default)]
struct Offered {
    packs: Option<(Stamp, Arc<[NativePack]>)>,
    /// Room for each server's calls. It outlasts a change to the server, as its calls may.
    rooms: HashMap<PackName, Arc<Semaphore>>,
}

impl Gateway {
    /// The servers that are kept in these folders. A tenant's host takes one made from the tenant's folders.
    pub fn new(folders: &Folders) -> Self {
        Self { roster: Arc::new(Roster::new(folders)), named_file: None, offered: Mutex::default() }
    }

    /// Lets `mcp.import` read this one file wherever it lies, when it is given this very path.
    #[must_use]
    pub fn importing(self, file: impl Into<PathBuf>) -> Self {
        Self { named_file: Some(file.into()), ..self }
    }
}

#[async_trait]
impl Servers for Gateway {
    fn packs(&self) -> Arc<[NativePack]> {
        let Offered { packs, rooms } = &mut *self.offered.lock();
        if let Some((_, packs)) = packs.as_ref().filter(|(stamp, _)| self.roster.is_current(stamp)) {
            return packs.clone();
        }
        let (servers, stamp) = self.roster.read_stamped();
        let servers = servers.inspect_err(|error| tracing::warn!("no MCP server is offered: {error}"));
        let servers = servers.unwrap_or_default();
        rooms.retain(|name, _| servers.contains_key(name));
        let enabled = servers.into_iter().filter(|(_, server)| server.enabled);
        let offered = enabled.map(|(name, server)| {
            let room = rooms.entry(name.clone()).or_insert_with(offering::room).clone();
            offering::pack(&self.roster, name, server, &room)
        });
        packs.insert((stamp, offered.collect())).1.clone()
    }

    async fn query(&self, call: &Managing, operation: &str, arguments: Value) -> Result<Value, Error> {
        if operation == "list" {
            return Ok(views::servers(&self.roster.read()?));
        }
        let name = server::name(arguments["name"].as_str().unwrap_or_default())?;
        match operation {
            "get" => Ok(views::server(&name, &self.roster.get(&name)?)),
            "test" => offering::examine(call, &self.roster, &name).await,
            _ => Err(unknown(operation)),
        }
    }

    async fn change(
        &self,
        call: &Managing,
        operation: &str,
        arguments: Value,
        is_confirmed: bool,
    ) -> Result<Value, Error> {
        // Neither a tenant, nor a model from a preview, may learn what exists outside the workspace.
        let looks_outside = is_confirmed && !call.session().host().is_tenant();
        let plan = match operation {
            "add" => changes::add(call, &self.roster, Settings { looks_outside, ..parse(arguments)? })?,
            "update" => changes::update(call, &self.roster, Settings { looks_outside, ..parse(arguments)? })?,
            "remove" => changes::remove(call, &self.roster, &parse(arguments)?)?,
            "import" => {
                let wanted = Wanted { looks_outside, ..parse(arguments)? };
                importing::plan(call, &self.roster, &wanted, self.named_file.as_deref())?
            }
            _ => return Err(unknown(operation)),
        };
        plan.carry_out(call, &self.roster, is_confirmed).await
    }
}

fn parse<T: serde::de::DeserializeOwned>(mut arguments: Value) -> Result<T, Error> {
    arguments.as_object_mut().into_iter().for_each(|given| given.retain(|_, value| !value.is_null()));
    serde_json::from_value(arguments).map_err(|error| Error::invalid(format!("The arguments do not fit: {error}.")))
}

fn unknown(operation: &str) -> Error {
    Error::invalid(format!("There is no operation {} on servers.", quote(operation)))
}
