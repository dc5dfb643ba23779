//! Replies that come from a recording instead of a server.

use toolcrib_egress::{Request, Response};
use toolcrib_policy::{Error, Size};

/// Answers packs' own requests in place of the network, as in tests. While there is one, no port is published.
pub trait HttpStandIn: Send + Sync {
    /// The reply to a request that passed every check, or none to send it for real. Each redirect is a request.
    fn answer(&self, request: &HttpRequest) -> Result<Option<HttpReply>, Error>;

    /// Is shown each real reply, with secrets masked.
    fn record(&self, _request: &HttpRequest, _reply: &HttpReply) {}

    /// Whether a pack's child may connect to `host:port`, which it cannot be stood in for.
    fn admit_command(&self, _target: &str) -> Result<(), Error> {
        Ok(())
    }
}

/// A request as its pack made it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct HttpRequest {
    /// In capitals.
    pub method: String,
    /// The whole address.
    pub url: String,
    /// With names in lower case.
    pub headers: Vec<(String, String)>,
    /// Its body.
    pub body: Vec<u8>,
    /// The names of the secrets that the host would add.
    pub secrets: Vec<String>,
}

/// A whole reply.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct HttpReply {
    /// Its status code.
    pub status: u16,
    /// Its headers.
    pub headers: Vec<(String, String)>,
    /// Its body, decompressed.
    pub body: Vec<u8>,
}

/// The stand-in's reply, or else the one that `send` gets, which is shown to the stand-in.
pub(super) async fn exchange(
    stand_in: &dyn HttpStandIn,
    (request, secrets): (&Request, Vec<String>),
    most: Size,
    send: impl Future<Output = Result<Response, Error>>,
) -> Result<Response, Error> {
    let too_large = || Error::limit(format!("A recorded body may be {most} at most (`file_size` under [limits])."));
    if request.body.size() > most.0 {
        return Err(too_large());
    }
    let (method, url) = (request.method().to_owned(), request.url().to_string());
    let shown =
        HttpRequest { method, url, headers: request.headers(), body: request.body.start(most.bytes())?, secrets };
    let reply = match stand_in.answer(&shown)? {
        Some(reply) => reply,
        None => {
            let mut response = send.await?;
            let mut reply = HttpReply { status: response.status(), headers: response.headers(), body: Vec::new() };
            while let piece @ [_, ..] = &response.read(std::num::NonZeroUsize::MAX).await?[..] {
                reply.body.extend(piece);
                if reply.body.len() > most.bytes() {
                    return Err(too_large());
                }
            }
            stand_in.record(&shown, &reply);
            reply
        }
    };
    Response::made_up(request, reply.status, &reply.headers, reply.body)
}
