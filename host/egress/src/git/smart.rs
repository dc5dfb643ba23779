//! Relays git's smart HTTP protocol to one repository, and adds the user's credentials.

use std::io;
use std::net::TcpListener;
use std::sync::Arc;

use async_trait::async_trait;
use bytes::Bytes;
use http::header::{AUTHORIZATION, LOCATION};
use http::{HeaderMap, HeaderValue, Method, StatusCode};
use http_body_util::BodyExt;
use hyper::body::{Body, Incoming};
use parking_lot::Mutex;
use toolcrib_policy::{Error, ErrorKind, Refusal, Rule, quote};
use url::Url;

use super::{Action, Remote, is_token};
use crate::body::{Streamed, relayed, whole};
use crate::exchange::{Received, only};
use crate::serve::{answer, text_response};
use crate::target::unescape;
use crate::upstream::basic;
use crate::{Cleared, Egress, Task, accept};

/// A body up to this size is kept, to be sent again with credentials. Before git sends one above
/// 1 MiB it probes with a tiny one, which meets the challenge instead.
const LARGEST_KEPT: u64 = 2 << 20;
const MOST_ATTEMPTS: usize = 6;

const SENT: [&str; 6] = ["accept", "accept-encoding", "content-encoding", "content-type", "git-protocol", "user-agent"];
/// No cookie and no challenge goes in.
const RETURNED: [&str; 2] = ["content-encoding", "content-type"];

/// The host's side of a bridge.
#[async_trait]
pub trait Lender: Send + Sync {
    /// The user name and password for `url`. It is asked only once the server has wanted them.
    async fn credentials(&self, url: &Url) -> Result<(String, String), Error>;

    /// Hears why a request was refused or failed.
    fn report(&self, error: &Error);
}

struct Bridge {
    egress: Arc<Egress>,
    cleared: Cleared,
    remote: Url,
    token: String,
    lender: Arc<dyn Lender>,
    /// The repository's address, which its server may move.
    base: Mutex<Url>,
    authorization: Mutex<Option<HeaderValue>>,
}

/// One of the four requests that the protocol has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Step {
    Discover(Action),
    Perform(Action),
}

/// Serves the repository at `remote` as `/token` on `listener`.
pub fn serve(
    listener: TcpListener,
    egress: Arc<Egress>,
    cleared: Cleared,
    remote: Url,
    token: String,
    lender: Arc<dyn Lender>,
) -> io::Result<Task> {
    let (base, authorization) = (Mutex::new(remote.clone()), Mutex::default());
    let bridge = Arc::new(Bridge { egress, cleared, remote, token, lender, base, authorization });
    accept(listener, move |stream| {
        let bridge = bridge.clone();
        async move { answer(stream, |request| bridge.respond(request)).await }
    })
}

impl Step {
    fn of(method: &Method, path_and_query: &str, token: &str) -> Option<Self> {
        let (_, rest) =
            path_and_query.strip_prefix('/')?.split_once('/').filter(|(given, _)| is_token(given, token))?;
        match *method {
            Method::GET => Action::named(rest.strip_prefix("info/refs?service=")?).map(Self::Discover),
            Method::POST => Action::named(rest).map(Self::Perform),
            _ => None,
        }
    }

    fn url(self, base: &Url) -> Url {
        let (mut url, folder) = (base.clone(), base.path().trim_end_matches('/'));
        match self {
            Self::Discover(action) => {
                url.set_path(&format!("{folder}/info/refs"));
                url.set_query(Some(&format!("service={}", action.name())));
            }
            Self::Perform(action) => url.set_path(&format!("{folder}/{}", action.name())),
        }
        url
    }
}

impl Bridge {
    async fn respond(&self, request: http::Request<Incoming>) -> http::Response<Streamed> {
        let Some(step) = Step::of(request.method(), &request.uri().to_string(), &self.token) else {
            return text_response(
                StatusCode::FORBIDDEN,
                "This address serves only git's fetch and push of one remote.",
            );
        };
        match self.relay(step, request).await {
            Ok(received) => {
                let (head, body) = received.into_parts();
                let mut response = http::Response::new(relayed(body));
                (*response.status_mut(), *response.headers_mut()) = (head.status, only(&RETURNED, &head.headers));
                response
            }
            // Never 401, which would make the git inside look for a password.
            Err(error) => {
                self.lender.report(&error);
                let denied = error.kind == ErrorKind::Denied;
                text_response(if denied { StatusCode::FORBIDDEN } else { StatusCode::BAD_GATEWAY }, &error.message)
            }
        }
    }

    async fn relay(&self, step: Step, request: http::Request<Incoming>) -> Result<http::Response<Received>, Error> {
        let (head, body) = request.into_parts();
        let (mut streamed, mut kept) = (None, None::<Bytes>);
        if body.size_hint().exact().is_some_and(|size| size <= LARGEST_KEPT) {
            let collected = body.collect().await.map_err(|error| Error::failed(format!("git hung up: {error}.")))?;
            kept = Some(collected.to_bytes());
        } else {
            streamed = Some(relayed(body));
        }

        for _ in 0..MOST_ATTEMPTS {
            let Some(body) = kept.clone().map(whole).or_else(|| streamed.take()) else { break };
            let (url, authorization) = (step.url(&self.base.lock()), self.authorization.lock().clone());
            let mut request = http::Request::new(body);
            (*request.method_mut(), *request.headers_mut()) = (head.method.clone(), only(&SENT, &head.headers));
            request.headers_mut().extend(authorization.clone().map(|value| (AUTHORIZATION, value)));
            let response = self.egress.exchange(&self.cleared, &url, request).await?;
            match response.status() {
                StatusCode::UNAUTHORIZED if authorization.is_some() => {
                    return Err(Error::failed(format!("{} did not accept the user's credentials.", self.shown())));
                }
                StatusCode::UNAUTHORIZED => self.authorize().await?,
                status if status.is_redirection() => self.follow(step, &url, response.headers())?,
                _ => return Ok(response),
            }
        }
        Err(Error::failed(format!("{} kept redirecting, or wanted credentials in the middle of a push.", self.shown())))
    }

    async fn authorize(&self) -> Result<(), Error> {
        let (user, password) = match self.remote.password() {
            Some(password) => (unescape(self.remote.username()), unescape(password)),
            None => self.lender.credentials(&self.remote).await?,
        };
        *self.authorization.lock() = Some(basic(&user, &password));
        Ok(())
    }

    /// As git does, it follows a redirect of the first request only. The credentials are for one origin.
    fn follow(&self, step: Step, from: &Url, headers: &HeaderMap) -> Result<(), Error> {
        let location = headers.get(LOCATION).and_then(|value| value.to_str().ok()).unwrap_or_default();
        if let (Step::Discover(_), Ok(mut moved)) = (step, from.join(location))
            && let Some(folder) = moved.path().strip_suffix("/info/refs").map(str::to_owned)
            && moved.origin() == self.remote.origin()
        {
            moved.set_path(&folder);
            moved.set_query(None);
            *self.base.lock() = moved;
            return Ok(());
        }
        let cause = format!("{} redirects to {}, which is not that remote", self.shown(), quote(location));
        Err(Refusal::new(Rule::Network, cause, "The user can change its address with `git remote set-url`.").into())
    }

    fn shown(&self) -> String {
        quote(&Remote::Http(self.remote.clone()).to_string())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_protocols_own_requests_are_relayed() {
        let base = "https://a.test/team/shop.git/".parse().unwrap();
        let relayed = |method, path| Step::of(&method, path, "abc").map(|step| step.url(&base).to_string());
        assert_eq!(
            relayed(Method::GET, "/abc/info/refs?service=git-upload-pack").unwrap(),
            "https://a.test/team/shop.git/info/refs?service=git-upload-pack"
        );
        assert_eq!(
            relayed(Method::POST, "/abc/git-receive-pack").unwrap(),
            "https://a.test/team/shop.git/git-receive-pack"
        );
        for (method, path) in [
            (Method::POST, "/abd/git-receive-pack"),
            (Method::POST, "/abc/../other.git/git-receive-pack"),
            (Method::GET, "/abc/info/refs?service=git-upload-pack&more"),
            (Method::GET, "/abc/HEAD"),
            (Method::DELETE, "/abc/git-receive-pack"),
        ] {
            assert_eq!(relayed(method, path), None, "{path}");
        }
    }
}
