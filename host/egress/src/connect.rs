//! Opening a connection to a target that has been cleared.

use std::fmt;
use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use http::header::{HOST, PROXY_AUTHORIZATION};
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio::task::JoinSet;
use tokio::time::timeout;
use toolcrib_policy::{Error, ErrorKind, NetworkSettings};

use crate::target::{Host, Target};
use crate::tls::Trust;
use crate::upstream::{Upstream, Upstreams};
use crate::{Cleared, Rules, Service, body, exchange, services};

/// For the look-up, the connection and the handshakes together.
const CONNECT_TIME: Duration = Duration::from_secs(30);
/// How long one address has before the next is tried beside it, so that broken IPv6 costs little.
const HEAD_START: Duration = Duration::from_millis(250);

pub(crate) trait Duplex: AsyncRead + AsyncWrite + Send + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Unpin> Duplex for T {}
pub(crate) type Stream = Box<dyn Duplex>;

/// The way out: the user's rules, proxy, certificate authorities and services.
pub struct Egress {
    rules: Rules,
    services: Vec<Service>,
    pub(crate) upstreams: Upstreams,
    pub(crate) trust: Arc<Trust>,
}

impl Egress {
    /// Checks the settings and reads `ca_files`. `variable` gives the proxy variables.
    pub fn new(settings: &NetworkSettings, variable: impl Fn(&str) -> Option<String>) -> Result<Self, Error> {
        Ok(Self {
            rules: Rules::new(settings)?,
            services: services::parse(settings)?,
            upstreams: Upstreams::new(settings.proxy.as_deref(), &variable)?,
            trust: Arc::new(Trust::new(&settings.ca_files)?),
        })
    }

    /// What may be reached.
    pub fn rules(&self) -> &Rules {
        &self.rules
    }

    /// The TCP services to forward.
    pub fn services(&self) -> &[Service] {
        &self.services
    }

    /// Every trusted authority as one PEM file, if `ca_files` adds any to the system's.
    pub fn authorities(&self) -> Option<&str> {
        self.trust.bundle()
    }

    /// The certificates in `ca_files` as PEM, without any key that those files hold beside them.
    pub fn added_authorities(&self) -> String {
        self.trust.added()
    }

    /// A stream of bytes to the target, through the user's proxy if there is one for it.
    pub(crate) async fn tunnel(&self, cleared: &Cleared) -> Result<Stream, Error> {
        let target = cleared.target();
        let Some(upstream) = self.upstreams.route(target, true)? else { return self.direct(cleared).await };
        let mut request = http::Request::connect(target.to_string()).header(HOST, target.to_string());
        if let Some(authorization) = &upstream.authorization {
            request = request.header(PROXY_AUTHORIZATION, authorization);
        }
        let request = request.body(body::whole("")).map_err(|error| Error::invalid(format!("{error}.")))?;
        let mut response = exchange::over(self.to_upstream(upstream).await?, request, &upstream.target).await?;
        if !response.status().is_success() {
            let (proxy, status) = (&upstream.target, response.status());
            return Err(Error::failed(format!("The user's proxy `{proxy}` answered {status} for `{target}`.")));
        }
        let upgraded = hyper::upgrade::on(&mut response).await.map_err(|error| broken(&upstream.target, &error))?;
        Ok(Box::new(TokioIo::new(upgraded)))
    }

    /// Connects to one of the target's addresses that the rules admit.
    pub(crate) async fn direct(&self, cleared: &Cleared) -> Result<Stream, Error> {
        let addresses = resolve(cleared.target()).await?;
        dial(cleared.target(), self.rules.admitted(cleared, addresses)?).await
    }

    /// The user chose the proxy, so it may have any address.
    pub(crate) async fn to_upstream(&self, upstream: &Upstream) -> Result<Stream, Error> {
        let reached = async {
            let stream = dial(&upstream.target, resolve(&upstream.target).await?).await?;
            if upstream.secure { self.trust.secure(stream, &upstream.target).await } else { Ok(stream) }
        };
        reached.await.map_err(|error| Error::new(error.kind, format!("The user's proxy cannot be used. {error}")))
    }
}

pub(crate) async fn in_time(
    target: &Target,
    connecting: impl Future<Output = Result<Stream, Error>>,
) -> Result<Stream, Error> {
    let late = format!("`{target}` did not take a connection in {} seconds.", CONNECT_TIME.as_secs());
    timeout(CONNECT_TIME, connecting).await.unwrap_or_else(|_| Err(Error::new(ErrorKind::Transient, late)))
}

async fn resolve(target: &Target) -> Result<Vec<IpAddr>, Error> {
    match &target.host {
        Host::Address(address) => Ok(vec![*address]),
        host if host.is_localhost() => Ok(vec![Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()]),
        Host::Name(name) => match tokio::net::lookup_host((name.as_str(), target.port)).await {
            Ok(found) => Ok(found.map(|address| address.ip()).collect()),
            Err(error) => Err(Error::new(ErrorKind::Transient, format!("The name `{name}` was not found: {error}."))),
        },
    }
}

async fn dial(target: &Target, addresses: Vec<IpAddr>) -> Result<Stream, Error> {
    let (mut waiting, mut attempts) = (addresses.into_iter(), JoinSet::new());
    let mut first_error = None;
    loop {
        if let Some(address) = waiting.next() {
            attempts.spawn(TcpStream::connect(SocketAddr::new(address, target.port)));
        }
        match timeout(HEAD_START, attempts.join_next()).await {
            Ok(Some(Ok(Ok(stream)))) => {
                // It only saves time.
                let _ = stream.set_nodelay(true);
                return Ok(Box::new(stream));
            }
            Ok(Some(Ok(Err(error)))) => first_error = first_error.or(Some(error)),
            Ok(None) => return Err(broken(target, &first_error.unwrap_or(io::ErrorKind::AddrNotAvailable.into()))),
            Ok(Some(Err(_))) | Err(_) => {}
        }
    }
}

pub(crate) fn broken(target: &Target, error: &dyn std::error::Error) -> Error {
    let causes: Vec<_> = std::iter::successors(Some(error), |error| error.source()).map(|e| e.to_string()).collect();
    Error::new(ErrorKind::Transient, format!("The connection to `{target}` failed: {}.", causes.join(": ")))
}

impl fmt::Debug for Egress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Egress").field("rules", &self.rules).field("services", &self.services).finish_non_exhaustive()
    }
}
