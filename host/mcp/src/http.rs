//! MCP over streamable HTTP, for many tokens at once.
//!
//! rmcp speaks the protocol. Each token has an instance of its transport to itself, so no session id, event id or
//! request state means anything under another token.

mod batch;
mod body;
mod connection;
mod conversations;
mod lane;
mod lobby;
mod metrics;
mod names;
mod refusal;
mod routes;
mod seats;
mod shares;

use std::fmt;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use tokio::net::TcpListener;
use tokio::time::timeout;
use toolcrib::{CancellationToken, Config, Error, Host, SessionBuilder};

pub(crate) use self::lane::Lane;
use self::lobby::Lobby;
use self::metrics::Metrics;
use self::names::Names;
pub(crate) use self::seats::Remote;
use self::seats::Seats;
use self::shares::Shares;
use crate::activity::Activity;
use crate::{Tokens, ToolAccess};

/// How often tokens in use are checked for having been revoked, and sessions for being idle.
const SWEEP_EVERY: Duration = Duration::from_millis(200);
/// How long the last results get to reach their clients.
const LAST_WORDS: Duration = Duration::from_secs(1);

type Open = dyn Fn(&ToolAccess) -> Result<SessionBuilder, Error> + Send + Sync;

/// A server that has its port, and serves tenants' tools at `/mcp` to the holders of [`Tokens`].
///
/// It has no TLS. Its settings are `[http]` in the operator's config.
///
/// ```no_run
/// use toolcrib::{Folders, Host, Tier};
/// use toolcrib_mcp::{Access, HttpServer, Tokens, ToolAccess};
///
/// # async fn serve(packs: &[&'static [u8]]) -> Result<(), toolcrib::Error> {
/// let operator = Host::builder(Folders::under("state")).built_in(packs).build()?;
/// let acme = operator.tenant("acme")?.build()?;
/// let access = Access::Tools(ToolAccess::new("acme", "/srv/acme", Tier::Sensitive));
/// let (_, secret) = Tokens::new(operator.folders()).add("acme-agent", access)?;
///
/// let open = move |access: &ToolAccess| match access.tenant.as_str() {
///     "acme" => Ok(acme.session(&access.root)),
///     other => Err(toolcrib::Error::not_found(format!("There is no tenant {other}."))),
/// };
/// let server = HttpServer::bind(([127, 0, 0, 1], 0).into(), &operator, open).await?;
/// println!("{} takes {secret}", server.url());
/// server.serve(async { drop(tokio::signal::ctrl_c().await) }).await;
/// # Ok(())
/// # }
/// ```
pub struct HttpServer {
    listener: TcpListener,
    address: SocketAddr,
    service: Arc<Service>,
}

/// What all connections share.
struct Service {
    config: Config,
    tokens: Tokens,
    open: Arc<Open>,
    names: Names,
    seats: Seats,
    shares: Shares,
    lobby: Lobby,
    metrics: Metrics,
    connections: Activity,
    /// The calls and the answers that a drain waits for.
    work: Activity,
    draining: CancellationToken,
    /// Each connection is to close once its answer is out.
    closing: CancellationToken,
    stopped: CancellationToken,
}

impl HttpServer {
    /// Takes the port, for the tokens in `operator`'s folders.
    ///
    /// `open` sets up a session on a [tenant's host](Host::tenant) at the token's root, and the server holds it to
    /// the token's mode and tier. It may block. It is called at a token's first request, and again once that
    /// session has expired. Its error is logged, and not shown to the client.
    #[expect(clippy::disallowed_methods, reason = "the port that the operator asked for")]
    pub async fn bind(
        address: SocketAddr,
        operator: &Host,
        open: impl Fn(&ToolAccess) -> Result<SessionBuilder, Error> + Send + Sync + 'static,
    ) -> Result<Self, Error> {
        let config = operator.config().clone();
        let service = Service {
            tokens: Tokens::new(operator.folders()),
            open: Arc::new(open),
            names: Names::new(&config.http.hosts, &config.http.origins)?,
            seats: Seats::default(),
            shares: Shares::new(&config),
            lobby: Lobby::default(),
            metrics: Metrics::new().map_err(|error| Error::failed(format!("Cannot set up the metrics: {error}.")))?,
            connections: Activity::default(),
            work: Activity::default(),
            draining: CancellationToken::new(),
            closing: CancellationToken::new(),
            stopped: CancellationToken::new(),
            config,
        };
        let failed =
            |error| Error::failed(format!("Cannot listen on {address}: {error}. Use another address or port."));
        let listener = TcpListener::bind(address).await.map_err(failed)?;
        Ok(Self { address: listener.local_addr().map_err(failed)?, listener, service: Arc::new(service) })
    }

    /// Where it listens, with the real port if 0 was asked for.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// What to give a client.
    pub fn url(&self) -> String {
        format!("http://{}{}", self.address, routes::MCP)
    }

    /// Serves until `stop` is ready. Then it takes no new request, gives running calls `drain_time` to finish, and
    /// ends every session. Dropping the future ends them at once.
    ///
    /// The runtime should have several workers. Each running or parked call takes one of its blocking threads.
    pub async fn serve(self, stop: impl Future<Output = ()>) {
        let Self { listener, service, .. } = self;
        let _ending = Ending(&service);
        let drained = async {
            stop.await;
            service.draining.cancel();
            if timeout(service.config.http.drain_time.0, service.work.quiet()).await.is_err() {
                tracing::warn!("calls still ran after `drain_time` under [http], and are ended");
                service.seats.close_sessions();
                let _ = timeout(LAST_WORDS, service.work.quiet()).await;
            }
        };
        let sweeping = async {
            loop {
                tokio::time::sleep(SWEEP_EVERY).await;
                service.seats.sweep(&service);
            }
        };
        tokio::select! {
            () = drained => {}
            _ = sweeping => {}
            never = connection::accept(listener, &service) => match never {},
        }
        service.closing.cancel();
        let _ = timeout(LAST_WORDS, service.connections.quiet()).await;
    }
}

impl fmt::Debug for HttpServer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("HttpServer").field("address", &self.address).finish_non_exhaustive()
    }
}

/// Leaves nothing running, however the serving ends.
struct Ending<'a>(&'a Service);

impl Drop for Ending<'_> {
    fn drop(&mut self) {
        self.0.stopped.cancel();
        self.0.seats.end_all();
    }
}
