//! A server as a pack, and what happens when one of its tools is called.

use std::sync::Arc;

use tokio::sync::Semaphore;
use toolcrib::{
    CallError, Error, Managing, NativeCall, NativeHandler, NativePack, NativeTool, Output, PackName, Refusal, Rule,
    Tier, Value, async_trait, escape_controls, json, quote,
};

use super::link::{Link, Open};
use super::pins::{Listing, Pin, Pins};
use super::roster::Roster;
use super::server::Server;
use super::wire::{Failure, MOST_CALLS};
use super::{results, views};

const LONGEST_DESCRIPTION: usize = 4000;
/// The tool that lists the others. Only [`examine`] can reach it.
const LISTER: &str = "list";
/// What a server with no tools offers, so that it can be asked again.
const RECONNECT: &str = "reconnect";

struct Offered {
    roster: Arc<Roster>,
    name: PackName,
    server: Server,
}

struct Forwarded {
    offered: Arc<Offered>,
    room: Arc<Semaphore>,
    /// The server's name for it.
    own: String,
    accepted: Option<Value>,
}

/// Calls to a server wait outside the host's slots, so they have a bound of their own.
pub(super) fn room() -> Arc<Semaphore> {
    Arc::new(Semaphore::new(MOST_CALLS))
}

pub(super) fn pack(roster: &Arc<Roster>, name: PackName, mut server: Server, room: &Arc<Semaphore>) -> NativePack {
    let pins = server.tools.take().unwrap_or_default();
    let offered = Arc::new(Offered { roster: roster.clone(), name, server });
    let pack = pins.all().fold(offered.empty_pack(), |pack, (own, pin)| {
        let (room, own, accepted) = (room.clone(), own.clone(), pin.accepted.clone());
        let handler = Arc::new(Forwarded { offered: offered.clone(), room, own, accepted });
        let definition = pin.accepted.as_ref().unwrap_or(&Value::Null);
        let tier = offered.server.tier_of(&pin.name);
        let tool = NativeTool::with_handler(&pin.name, description(definition), tier, handler);
        let tool = offered.granted(tool.forwarded_parameters(&definition["inputSchema"]));
        pack.tool(match pin {
            // It stays, so that a rule for it still names a tool.
            Pin { is_absent: true, .. } => tool.withheld(absent(&offered.name, &pin.name)),
            Pin { held: Some(_), .. } => tool.withheld(held(&offered.name, &pin.name)),
            _ => tool,
        })
    });
    if pins.present().next().is_some() || pins.all().any(|(_, pin)| pin.name == RECONNECT) {
        return pack;
    }
    let about = "This server listed no tools when it was last asked. Ask it again";
    pack.tool(offered.lister(RECONNECT, about, |server, open, held| match (open.listing.len(), held) {
        (0, _) => "It still lists no tools.".to_owned(),
        (count, 0) => format!("It lists {count} tools. Load its category again to see them."),
        (count, held) => format!(
            "It lists {count} tools, of which {held} are held. The user can read and accept them with `toolcrib mcp accept {server}`."
        ),
    }))
}

/// Starts a server afresh, compares its tools with those that were accepted, and ends it.
pub(super) async fn examine(call: &Managing, roster: &Arc<Roster>, name: &PackName) -> Result<Value, Error> {
    let server = roster.get(name)?;
    if !server.enabled {
        return Err(Error::failed(format!("The server `{name}` is turned off. `mcp.toggle_server` turns it on.")));
    }
    if let Some(own) = server.workspace.as_ref().filter(|own| *own != call.session().root()) {
        let cause = format!("the server `{name}` is only for the workspace {}", quote(&own.to_string_lossy()));
        return Err(Refusal::new(Rule::Grant, cause, "Test it there.").into());
    }
    let offered = Arc::new(Offered { roster: roster.clone(), name: name.clone(), server });
    let list = offered.lister(LISTER, "List the server's tools", |_, open, _| open.wire.revision());
    let listed = call.dispatch(&offered.empty_pack().tool(list), LISTER).await;
    let revision = listed.map_err(|CallError { kind, message, rule, .. }| {
        let mut error = Error::new(kind, message);
        error.rule = rule;
        error
    })?;
    let mut view = views::server(name, &roster.get(name)?);
    view["revision"] = json!(revision.text);
    Ok(view)
}

pub(super) fn description(definition: &Value) -> String {
    let text = [&definition["description"], &definition["title"]].into_iter().find_map(Value::as_str);
    let text = text.unwrap_or_default().trim();
    escape_controls(&text[..text.floor_char_boundary(LONGEST_DESCRIPTION)].replace("\r\n", "\n")).into_owned()
}

fn held(server: &PackName, tool: &str) -> Refusal {
    Refusal::new(
        Rule::Trust,
        format!("{server}.{tool} is held: the user has not accepted the definition that its server now gives"),
        format!("The user can read and accept it with `toolcrib mcp accept {server} {tool}`."),
    )
}

fn absent(server: &PackName, tool: &str) -> Refusal {
    let cause = format!("{server}.{tool} was gone when its server was last asked");
    Refusal::new(Rule::Trust, cause, "`mcp.test_server` asks it again.")
}

impl Offered {
    /// A tool that lists the server's, and compares them with those that were accepted. `say` is told how many are held.
    fn lister(self: &Arc<Self>, name: &str, about: &str, say: fn(&PackName, &Open, usize) -> String) -> NativeTool {
        // Listing changes nothing, and the sandbox holds a dangerous server to no more than a sensitive one.
        let (offered, tier) = (self.clone(), self.server.tier.min(Tier::Sensitive));
        self.granted(NativeTool::new(name, about, tier, move |call: NativeCall| {
            let offered = offered.clone();
            async move {
                let (open, _) = call.wait_aside(offered.open(&call)).await?;
                open.doubt();
                let held = offered.compare(&open.listing)?;
                Ok(say(&offered.name, &open, held).into())
            }
        }))
    }

    /// What the server says of itself is not passed on: only its tools' definitions are pinned.
    fn empty_pack(&self) -> NativePack {
        let (name, own) = (self.name.as_str(), self.server.description.clone());
        let pack = NativePack::new(name, own.unwrap_or_else(|| format!("The tools of the MCP server {name}")));
        pack.keywords([name]).identity(self.server.identity())
    }

    /// A record that does not check out is given nothing, and so cannot start.
    fn granted(&self, tool: NativeTool) -> NativeTool {
        let tool = tool.capabilities(&self.server.capabilities().unwrap_or_default());
        self.server.workspace.iter().fold(tool, NativeTool::only_in)
    }

    async fn open(&self, call: &NativeCall) -> Result<(Open, bool), Error> {
        let opened = call.kept::<Link>().open(call, &self.server).await;
        opened.map_err(|error| self.worded("cannot be used", error))
    }

    /// Records a listing, unless the server has been replaced meanwhile. Returns how many tools are held.
    fn compare(&self, listing: &Listing) -> Result<usize, Error> {
        let mut held = 0;
        self.roster.edit(|servers| {
            match servers.get_mut(&self.name).filter(|server| server.transport == self.server.transport) {
                Some(Server { tools: Some(pins), .. }) => {
                    pins.compare(&self.name, listing);
                    held = pins.held().count();
                }
                Some(server) => server.tools = Some(Pins::first(&self.name, listing)),
                None => {}
            }
            Ok(())
        })?;
        Ok(held)
    }

    fn worded(&self, what: &str, mut error: Error) -> Error {
        if error.rule.is_none() {
            error.message = format!("The server `{}` {what}. {error}", self.name);
        }
        error
    }
}

impl Forwarded {
    /// A connection on which the tool is as it was accepted.
    async fn open(&self, call: &NativeCall) -> Result<Open, Error> {
        let (open, is_new) = self.offered.open(call).await?;
        if is_new && let Err(error) = self.offered.compare(&open.listing) {
            tracing::warn!("{error}");
        }
        // This holds even if the listing could not be recorded.
        match open.listing.get(&self.own) {
            None => Err(Error::not_found(format!("The server no longer has {}.", call.tool()))),
            given if given != self.accepted.as_ref() => Err(held(&self.offered.name, call.tool().tool()).into()),
            Some(_) => Ok(open),
        }
    }
}

#[async_trait]
impl NativeHandler for Forwarded {
    async fn call(&self, call: NativeCall) -> Result<Output, CallError> {
        let Offered { name, server, .. } = &*self.offered;
        let _place = self.room.try_acquire().map_err(|_| {
            Error::limit(format!("The server `{name}` has {MOST_CALLS} calls under way. Wait for one to end."))
        })?;
        let exchange = async {
            let mut open = self.open(&call).await?;
            let mut answer = open.call(&call, &self.own, server.timeout).await;
            if matches!(answer, Err(Failure::Stale(_))) {
                open = self.open(&call).await?;
                answer = open.call(&call, &self.own, server.timeout).await;
            }
            let answer = answer.map_err(|failure| self.offered.worded("gave no result", failure.into()))?;
            results::output(answer, |again| open.wire.notes(again))
        };
        call.wait_aside(exchange).await
    }
}
