//! One HTTP request and its response, on a connection of their own.

use std::pin::Pin;
use std::task::{Context, Poll};

use bytes::Bytes;
use http::header::{CONNECTION, HOST, PROXY_AUTHORIZATION};
use http::{HeaderMap, HeaderValue};
use hyper::body::{Frame, Incoming, SizeHint};
use hyper_util::rt::TokioIo;
use toolcrib_policy::Error;
use url::{Position, Url};

use crate::body::Streamed;
use crate::connect::{Stream, broken, in_time};
use crate::{Cleared, Egress, Target, Task};

/// The most that a head may take, in either direction. It bounds a connection's buffer too.
pub(crate) const LONGEST_HEAD: usize = 64 << 10;

/// Headers about one connection, which are not passed on to the next.
pub(crate) const HOP_BY_HOP: [&str; 9] = [
    "connection",
    "keep-alive",
    "proxy-authenticate",
    "proxy-authorization",
    "proxy-connection",
    "te",
    "trailer",
    "transfer-encoding",
    "upgrade",
];

/// A response's body. Dropping it closes the connection.
pub(crate) struct Received {
    body: Incoming,
    _connection: Task,
}

impl Egress {
    /// Sends `request` to `url`, which must be what was cleared. Its own address and `Host` are replaced.
    pub(crate) async fn exchange(
        &self,
        cleared: &Cleared,
        url: &Url,
        mut request: http::Request<Streamed>,
    ) -> Result<http::Response<Received>, Error> {
        let (target, secure) = (cleared.target(), url.scheme() == "https");
        if Target::of(url)? != *target {
            return Err(Error::invalid(format!("The request is not for `{target}`, which was cleared.")));
        }
        let unusable = |error: &dyn std::error::Error| Error::invalid(format!("The address cannot be sent: {error}."));
        let host = &url[Position::BeforeHost..Position::AfterPort];
        let mut path = url[Position::BeforePath..Position::AfterQuery].to_owned();
        let forwarder = if secure { None } else { self.upstreams.route(target, false)? };
        if let Some(upstream) = forwarder {
            path = format!("http://{host}{path}");
            request.headers_mut().extend(upstream.authorization.clone().map(|value| (PROXY_AUTHORIZATION, value)));
        }
        *request.uri_mut() = path.parse().map_err(|error| unusable(&error))?;
        request.headers_mut().insert(HOST, HeaderValue::try_from(host).map_err(|error| unusable(&error))?);

        let connecting = async {
            match forwarder {
                Some(upstream) => self.to_upstream(upstream).await,
                None if secure => self.trust.secure(self.tunnel(cleared).await?, target).await,
                None => self.direct(cleared).await,
            }
        };
        over(in_time(target, connecting).await?, request, target).await
    }
}

pub(crate) async fn over(
    stream: Stream,
    request: http::Request<Streamed>,
    peer: &Target,
) -> Result<http::Response<Received>, Error> {
    let mut builder = hyper::client::conn::http1::Builder::new();
    builder.max_buf_size(LONGEST_HEAD).title_case_headers(true);
    let (mut sender, connection) = builder.handshake(TokioIo::new(stream)).await.map_err(|e| broken(peer, &e))?;
    // Its errors reach the response or the body.
    let _connection = Task::spawn(async { drop(connection.with_upgrades().await) });
    let response = sender.send_request(request).await.map_err(|error| broken(peer, &error))?;
    Ok(response.map(|body| Received { body, _connection }))
}

/// The headers that have one of these names, which are in lower case.
pub(crate) fn only(names: &[&str], headers: &HeaderMap) -> HeaderMap {
    let kept = headers.iter().filter(|(name, _)| names.contains(&name.as_str()));
    kept.map(|(name, value)| (name.clone(), value.clone())).collect()
}

pub(crate) fn strip_hop_by_hop(headers: &mut HeaderMap) {
    let listed = headers.get_all(CONNECTION).iter().filter_map(|value| value.to_str().ok());
    let listed: Vec<_> = listed.flat_map(|names| names.split(',')).map(|name| name.trim().to_owned()).collect();
    for name in listed.iter().map(String::as_str).chain(HOP_BY_HOP) {
        headers.remove(name);
    }
}

impl hyper::body::Body for Received {
    type Data = Bytes;
    type Error = hyper::Error;

    fn poll_frame(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<hyper::Result<Frame<Bytes>>>> {
        Pin::new(&mut self.body).poll_frame(cx)
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}
