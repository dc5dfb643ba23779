//! The HTTP proxy that is a sandbox's only way out: `CONNECT`, and plain requests.

use std::io;
use std::net::TcpListener;
use std::sync::Arc;

use async_trait::async_trait;
use http::{Method, StatusCode, Version};
use hyper::body::Incoming;
use hyper::upgrade::OnUpgrade;
use hyper_util::rt::TokioIo;
use parking_lot::Mutex;
use tokio::net::TcpStream;
use toolcrib_policy::{Error, ErrorKind, quote};
use url::Url;

use crate::body::{Streamed, relayed, whole};
use crate::connect::{Stream, in_time};
use crate::exchange::strip_hop_by_hop;
use crate::serve::{answer, text_response};
use crate::{Cleared, Egress, Target, Task, accept};

/// Decides for the children behind one proxy.
#[async_trait]
pub trait Gate: Send + Sync {
    /// Clears `target` or refuses it. It may wait for a person.
    async fn admit(&self, target: &Target) -> Result<Cleared, Error>;

    /// Hears why a request was refused or failed, and gives the words that the child is sent.
    fn report(&self, error: &Error) -> String;
}

struct Connection {
    egress: Arc<Egress>,
    gate: Arc<dyn Gate>,
    /// The two ends of an accepted `CONNECT`. They are joined in the connection's own task, so that a
    /// tunnel counts as a connection and ends with the listener.
    tunnel: Mutex<Option<(OnUpgrade, Stream)>>,
}

/// Serves the proxy on `listener`.
pub fn serve(listener: TcpListener, egress: Arc<Egress>, gate: Arc<dyn Gate>) -> io::Result<Task> {
    accept(listener, move |stream| {
        Connection { egress: egress.clone(), gate: gate.clone(), tunnel: Mutex::default() }.run(stream)
    })
}

/// The variables that send programs to a proxy on this port of their loopback.
pub fn variables(port: u16) -> Vec<(String, String)> {
    let proxy = format!("http://127.0.0.1:{port}");
    let own = "localhost,.localhost,127.0.0.1,::1,0.0.0.0";
    let usual = [("http_proxy", &*proxy), ("https_proxy", &proxy), ("all_proxy", &proxy), ("no_proxy", own)];
    let both = usual.into_iter().flat_map(|(name, value)| [(name.to_owned(), value), (name.to_uppercase(), value)]);
    // Node's own `fetch` and Yarn ignore the usual ones unless they are told.
    let special = [("NODE_USE_ENV_PROXY", "1"), ("YARN_HTTP_PROXY", &*proxy), ("YARN_HTTPS_PROXY", &proxy)];
    let all = both.chain(special.map(|(name, value)| (name.to_owned(), value)));
    all.map(|(name, value)| (name, value.to_owned())).collect()
}

impl Connection {
    async fn run(self, stream: TcpStream) {
        answer(stream, |request| self.respond(request)).await;
        if let Some((upgrade, mut outside)) = self.tunnel.into_inner()
            && let Ok(inside) = upgrade.await
        {
            // Either end may hang up as it likes.
            let _ = tokio::io::copy_bidirectional(&mut TokioIo::new(inside), &mut outside).await;
        }
    }

    async fn respond(&self, request: http::Request<Incoming>) -> http::Response<Streamed> {
        let tunnels = request.method() == Method::CONNECT;
        let outcome = if tunnels { self.connect(request).await } else { self.relay(request).await };
        outcome.unwrap_or_else(|error| {
            let status = match error.kind {
                ErrorKind::Denied => StatusCode::FORBIDDEN,
                ErrorKind::InvalidArguments => StatusCode::BAD_REQUEST,
                _ => StatusCode::BAD_GATEWAY,
            };
            text_response(status, &self.gate.report(&error))
        })
    }

    async fn connect(&self, request: http::Request<Incoming>) -> Result<http::Response<Streamed>, Error> {
        let target = Target::parse(&request.uri().to_string())?;
        let cleared = self.gate.admit(&target).await?;
        let outside = in_time(&target, self.egress.tunnel(&cleared)).await?;
        *self.tunnel.lock() = Some((hyper::upgrade::on(request), outside));
        Ok(http::Response::new(whole("")))
    }

    async fn relay(&self, mut request: http::Request<Incoming>) -> Result<http::Response<Streamed>, Error> {
        let written = request.uri().to_string();
        let url = Url::parse(&written)
            .map_err(|_| Error::invalid(format!("A proxy needs a whole address, not {}.", quote(&written))))?;
        let cleared = self.gate.admit(&Target::of(&url)?).await?;
        strip_hop_by_hop(request.headers_mut());
        *request.version_mut() = Version::HTTP_11;
        let mut response = self.egress.exchange(&cleared, &url, request.map(relayed)).await?;
        strip_hop_by_hop(response.headers_mut());
        Ok(response.map(relayed))
    }
}
