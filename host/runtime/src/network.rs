//! Joins a sandbox's network to the outside: its proxy, forwarded services, published ports and
//! lent credentials. A pack's own requests pass the same rules.

mod admission;
mod fetch;
mod gate;
mod keyring;
mod lending;
mod loopback;
mod served;
mod stand_in;
mod transport;
mod upload;
mod user_git;
mod visits;
mod weak;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use toolcrib_confine::Network;
use toolcrib_egress::{Egress, Task, forward, proxy};
use toolcrib_policy::{Error, Tier, quote};

use crate::frame::Frame;
use crate::session::Forwarded;
use crate::standing;
pub(crate) use admission::Holder;
pub(crate) use fetch::{Draft, Fetched};
use gate::Gate;
pub(crate) use lending::Loan;
pub(crate) use loopback::Loopback;
use loopback::Route;
pub(crate) use served::Site;
pub use stand_in::{HttpReply, HttpRequest, HttpStandIn};
pub(crate) use user_git::outside;
pub(crate) use visits::Visit;
pub(crate) use weak::WeakRecorder;

/// Among a command's own files, the one with every trusted certificate authority.
const AUTHORITIES: &str = "authorities.pem";
/// Programs do not agree on a name.
const AUTHORITY_VARIABLES: [&str; 7] = [
    "CARGO_HTTP_CAINFO",
    "CURL_CA_BUNDLE",
    "GIT_SSL_CAINFO",
    "NODE_EXTRA_CA_CERTS",
    "PIP_CERT",
    "REQUESTS_CA_BUNDLE",
    "SSL_CERT_FILE",
];

/// One sandbox's way out. Dropping it closes every listener and connection.
pub(crate) struct Gateway {
    network: Arc<Network>,
    egress: Arc<Egress>,
    gate: Arc<Gate>,
    proxy_port: u16,
    _listeners: Vec<Task>,
    forwarded: Forwarded,
}

/// A port of the sandbox on the user's loopback, until this is dropped.
pub(crate) struct Published {
    pub(crate) outside: u16,
    _listener: Task,
    _route: Arc<Route>,
}

impl Gateway {
    /// Starts the proxy and the forwarded TCP services, for calls with the authority of `frame`.
    /// It is called inside the tokio runtime.
    ///
    /// Equal authorities are not enough to share one: the calls must be of one pack, and have the
    /// same [`chain`].
    pub(crate) fn open(frame: &Frame, network: Arc<Network>) -> Result<Self, Error> {
        let (egress, gate) = (egress(frame), Arc::new(Gate::new(frame)));
        let mut listeners = Vec::new();
        // These come first, since the proxy can take any port and they cannot.
        if frame.is_all_built_in() && frame.authority.tier() > Tier::Safe && !frame.sandbox().bare {
            for service in egress.services() {
                let (gate, name) = (gate.clone(), quote(&service.name));
                let what = format!("The service {name} under [network.services]");
                let report = move |mut error: Error| {
                    error.message = format!("The forwarded service {name} cannot be reached. {error}");
                    gate.visits.report(&error);
                };
                let listener = network.listen(service.target.port());
                let started = listener.and_then(|listener| forward::service(listener, egress.clone(), service, report));
                listeners.push(started.map_err(cannot_listen(&what))?);
            }
        }
        let (proxy_port, proxy) = listen(&network, |listener| proxy::serve(listener, egress.clone(), gate.clone()))
            .map_err(cannot_listen("The sandbox's proxy"))?;
        listeners.push(proxy);
        Ok(Self {
            network,
            egress: egress.clone(),
            gate,
            proxy_port,
            _listeners: listeners,
            forwarded: Forwarded::default(),
        })
    }

    /// The variables that send programs to the proxy.
    pub(crate) fn env(&self) -> Vec<(String, String)> {
        proxy::variables(self.proxy_port)
    }

    /// The file that a command needs to trust the user's `ca_files`, if there are any. A tunnel's TLS
    /// is the command's own.
    pub(crate) fn authorities(&self) -> Option<(&'static str, String)> {
        self.egress.authorities().map(|bundle| (AUTHORITIES, bundle.to_owned()))
    }

    /// The variables that point to that file, in the folder where the command finds it.
    pub(crate) fn authorities_env(&self, files: Option<PathBuf>) -> Vec<(&'static str, PathBuf)> {
        let folder = files.filter(|_| self.egress.authorities().is_some());
        folder.iter().flat_map(|folder| AUTHORITY_VARIABLES.map(|name| (name, folder.join(AUTHORITIES)))).collect()
    }

    /// While `frame`'s call is still running, a new host is asked about through it.
    pub(crate) fn visit(&self, frame: &Arc<Frame>) -> Visit {
        let (visit, gate) = (self.gate.visits.begin(frame), self.gate.clone());
        if !frame.sandbox().bare {
            self.forwarded.catch_up(frame, &self.network, move |error| drop(gate.visits.report(&error)));
        }
        visit
    }

    /// Takes the same port outside if it is free, and any other if not.
    pub(crate) fn publish(&self, port: u16) -> Result<Published, Error> {
        if self.gate.stand_in.is_some() {
            return Err(Error::failed("No port can be published while the network is stood in for."));
        }
        let network = self.network.clone();
        let connect = move || {
            let network = network.clone();
            async move { network.connect(port).await }
        };
        let (outside, _listener) =
            forward::publish(port, connect).map_err(cannot_listen(&format!("The published port {port}")))?;
        let _route = self.gate.loopback.add(Route { network: self.network.clone(), inside: port, outside });
        Ok(Published { outside, _listener, _route })
    }

    /// Finds the address of `remote` in the repository at `folder`, asks if the mode wants that, and opens a way to it.
    pub(crate) async fn lend(&self, frame: &Arc<Frame>, folder: &Path, remote: &str) -> Result<Loan, Error> {
        lending::lend(frame, &self.network, folder, remote).await
    }
}

/// The packs in a call's chain that are not built in. They decide which services and approvals apply.
pub(crate) fn chain(frame: &Frame) -> standing::Holder {
    standing::Holder::of(frame.upwards().map(|frame| &frame.tool.owner.pack))
}

fn egress(frame: &Frame) -> &Arc<Egress> {
    &frame.session().host().0.egress
}

/// Starts a server on any port of the sandbox's loopback.
fn listen(network: &Network, serve: impl FnOnce(std::net::TcpListener) -> io::Result<Task>) -> io::Result<(u16, Task)> {
    let listener = network.listen(0)?;
    Ok((listener.local_addr()?.port(), serve(listener)?))
}

fn cannot_listen(what: &str) -> impl FnOnce(io::Error) -> Error {
    move |error| Error::failed(format!("{what} could not be opened: {error}."))
}
