//! A local page to watch sessions and answer their questions.
//!
//! The console is a process apart from the servers that it watches. It reads the audit log and the inbox in the
//! user's data folder, and writes answers and rules where `toolcrib approve` and an editor would. So it can do only
//! what its process can: one that a confined command starts sees none of those folders, and can approve nothing.
//!
//! Whoever has the token counts as the person. It is made at the start, kept in memory, and given out once, in
//! [`Console::url`]. No answer of the server's contains it.
//!
//! ```no_run
//! use toolcrib::{Error, Folders, Host, SessionBuilder};
//! use toolcrib_console::{Console, Hosts};
//!
//! struct Mine(Folders);
//!
//! impl Hosts for Mine {
//!     fn host(&self) -> Result<Host, Error> {
//!         Host::builder(self.0.clone()).config(self.0.read_config()?).installed().build()
//!     }
//!
//!     fn session(&self, workspace: &str) -> Result<SessionBuilder, Error> {
//!         Ok(self.host()?.session(workspace))
//!     }
//! }
//!
//! # async fn serve() -> Result<(), Error> {
//! let folders = Folders::from_env()?;
//! let console = Console::bind(0, folders.clone(), None, Mine(folders)).await?;
//! println!("{}", console.url());
//! match console.serve().await {}
//! # }
//! ```

mod connections;
mod gate;
mod packs;
mod questions;
mod reply;
mod routes;
mod rules;
mod sessions;
mod state;
mod undo;

use std::convert::Infallible;
use std::fmt;
use std::net::Ipv4Addr;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::net::TcpListener;
use toolcrib::{Error, Folders, Host, SessionBuilder};

use crate::gate::Gate;
use crate::sessions::Sessions;

/// Sets up hosts as the user's own commands do. Both methods may block.
pub trait Hosts: Send + Sync + 'static {
    /// A host with the config and the packs as they are now, and no workspace's own config.
    fn host(&self) -> Result<Host, Error>;

    /// A session in a workspace, named as the audit log names it. It needs the `fs` pack, to undo, and a host of
    /// its own, which is disconnected afterwards.
    fn session(&self, workspace: &str) -> Result<SessionBuilder, Error>;
}

/// A console that has its port.
pub struct Console {
    listener: TcpListener,
    url: String,
    service: Arc<Service>,
}

/// What all requests share.
struct Service {
    gate: Gate,
    user: Folders,
    /// The same, or else the tenant's.
    folders: Folders,
    tenant: Option<String>,
    hosts: Box<dyn Hosts>,
    sessions: Sessions,
    /// Held from reading the config to writing it.
    editing: Mutex<()>,
}

impl Console {
    /// Takes this port of the loopback, or a free one for 0. With a `tenant`, it is that tenant's console alone.
    #[expect(clippy::disallowed_methods, reason = "the port that the user asked for")]
    pub async fn bind(port: u16, user: Folders, tenant: Option<String>, hosts: impl Hosts) -> Result<Self, Error> {
        let failed =
            |error| Error::failed(format!("Cannot listen on port {port}: {error}. Give another port, or none."));
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await.map_err(failed)?;
        let address = listener.local_addr().map_err(failed)?;
        let (gate, token) = Gate::new()?;
        let folders = tenant.as_deref().map_or_else(|| Ok(user.clone()), |name| user.tenant(name))?;
        let (sessions, hosts) = (Sessions::new(&folders), Box::new(hosts));
        let service = Service { gate, user, folders, tenant, hosts, sessions, editing: Mutex::default() };
        Ok(Self { listener, url: format!("http://{address}/#token={token}"), service: Arc::new(service) })
    }

    /// What to open. The token is in the fragment, which a browser sends to no server.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// Serves until it is dropped.
    pub async fn serve(self) -> Infallible {
        connections::accept(self.listener, self.service).await
    }
}

impl fmt::Debug for Console {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Console").field("listener", &self.listener).finish_non_exhaustive()
    }
}

impl Service {
    /// Runs what reads files, off the threads that serve connections.
    async fn blocking<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&Self) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error> {
        let this = self.clone();
        let done = tokio::task::spawn_blocking(move || work(&this)).await;
        done.map_err(|error| Error::failed(format!("The console failed: {error}.")))?
    }
}
