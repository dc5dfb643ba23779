//! HTTP, through the user's proxy and authorities, bounded in size and in time.

use std::num::NonZeroUsize;
use std::time::Duration;

use tokio::time::{Instant, sleep, timeout, timeout_at};
use toolcrib_egress::{Credential, Naming, Request, Response};
use toolcrib_policy::{Error, SecretScheme};
use url::Url;

use super::answers::{address, header, refusal, retry_after};
use super::{Bound, Fetched};
use crate::{Client, Event, distrust};

/// So much must come in each `download_wait`, or a server could drip for ever.
const PIECE: NonZeroUsize = NonZeroUsize::new(64 << 10).unwrap();
const MOST_REDIRECTS: usize = 10;
/// How often, and for how long each time, a server that has had too many requests is waited for.
const MOST_WAITS: usize = 3;
const LONGEST_WAIT: Duration = Duration::from_secs(10);

pub(crate) struct Web<'a> {
    pub(super) client: &'a Client,
    /// The host that the user named, which may have any address. Wherever it points on to must be public.
    named: String,
}

impl<'a> Web<'a> {
    pub(super) fn new(client: &'a Client, url: &Url) -> Self {
        Self { client, named: url.host_str().unwrap_or_default().to_owned() }
    }

    pub(super) async fn file(&self, url: &str, token: Option<&str>, bound: &Bound) -> Result<Vec<u8>, Error> {
        Ok(self.get(url, token, None, bound).await?.map(|fetched| fetched.bytes).unwrap_or_default())
    }

    /// A file, or none if it is still the one with this tag.
    pub(super) async fn get(
        &self,
        url: &str,
        token: Option<&str>,
        known: Option<&str>,
        bound: &Bound,
    ) -> Result<Option<Fetched>, Error> {
        let mut request = Request::new("GET", url)?;
        request.header("cache-control", "no-cache")?;
        known.iter().try_for_each(|tag| request.header("if-none-match", tag))?;
        let scheme = |token: &str| if token.contains(':') { SecretScheme::Basic } else { SecretScheme::Bearer };
        let credential = token.map(|token| Credential::new("token", &scheme(token), token)).transpose()?;
        let response = self.send(request, credential.as_ref()).await?;
        if response.status() == 304 && known.is_some() {
            return Ok(None);
        }
        let tag = header(&response, "etag").filter(|tag| tag.len() <= 200 && tag.bytes().all(|b| b.is_ascii_graphic()));
        Ok(Some(Fetched { bytes: self.body(response, bound).await?, tag }))
    }

    /// Follows redirects. The credential goes to the first origin alone, and never in the clear.
    pub(super) async fn send(&self, mut request: Request, credential: Option<&Credential>) -> Result<Response, Error> {
        if credential.is_some() && !request.is_private() {
            let cause = format!("a token would be sent to `{}` over plain HTTP", request.target());
            return Err(distrust(cause, "Use an https address."));
        }
        let origin = request.url().origin();
        for _ in 0..=MOST_REDIRECTS {
            let credential = credential.filter(|_| request.url().origin() == origin);
            let response = self.send_patiently(&request, credential.map_or(&[], std::slice::from_ref)).await?;
            match response.location() {
                Some(location) => request = request.redirected(response.status(), &location)?,
                None => return Ok(response),
            }
        }
        Err(Error::failed(format!("{} redirects more than {MOST_REDIRECTS} times.", address(request.url()))))
    }

    /// Follows no redirect. It comes back after a 429 that names a short wait.
    pub(super) async fn send_patiently(
        &self,
        request: &Request,
        credentials: &[Credential],
    ) -> Result<Response, Error> {
        for _ in 0..MOST_WAITS {
            let response = self.send_once(request, credentials).await?;
            match retry_after(&response) {
                Some(wait) if response.status() == 429 && wait <= LONGEST_WAIT => sleep(wait).await,
                _ => return Ok(response),
            }
        }
        self.send_once(request, credentials).await
    }

    async fn send_once(&self, request: &Request, credentials: &[Credential]) -> Result<Response, Error> {
        let Client { egress, limits, .. } = self.client;
        let naming = if request.target().is_named_by(&self.named) { Naming::Exact } else { Naming::Wildcard };
        let cleared = egress.rules().clear(request.target(), naming)?;
        let pieces = u32::try_from(request.body.size() / PIECE.get() as u64).unwrap_or(u32::MAX).saturating_add(1);
        let sent = timeout(limits.download_wait.0 * pieces, request.send(egress, &cleared, credentials));
        sent.await.map_err(|_| self.too_slow(request.url()))?
    }

    /// The response if it is a success, and otherwise the server's reason.
    pub(super) async fn success(&self, mut response: Response) -> Result<Response, Error> {
        if matches!(response.status(), 200..=299) {
            return Ok(response);
        }
        let (mut body, deadline) = (Vec::new(), Instant::now() + self.client.limits.download_wait.0.min(LONGEST_WAIT));
        while let Ok(Ok(piece)) = timeout_at(deadline, response.read(PIECE)).await
            && !piece.is_empty()
            && body.len() < PIECE.get()
        {
            body.extend(piece);
        }
        Err(refusal(&response, &body))
    }

    /// The body of a response that must be a success.
    pub(super) async fn body(&self, response: Response, bound: &Bound) -> Result<Vec<u8>, Error> {
        let mut response = self.success(response).await?;
        let declared = header(&response, "content-length").and_then(|length| length.parse::<u64>().ok());
        if declared.is_some_and(|length| length > bound.most) {
            return Err(bound.exceeded());
        }
        let total = if bound.is_exact { Some(bound.most) } else { declared };
        let (mut bytes, wait) = (Vec::new(), self.client.limits.download_wait.0);
        let mut deadline = Instant::now() + wait;
        loop {
            let piece = match timeout_at(deadline, response.read(PIECE)).await {
                Ok(piece) => piece?,
                Err(_) => return Err(self.too_slow(response.url())),
            };
            if piece.is_empty() {
                return Ok(bytes);
            }
            if (bytes.len() + piece.len()) / PIECE > bytes.len() / PIECE {
                deadline = Instant::now() + wait;
            }
            bytes.extend(piece);
            if bytes.len() as u64 > bound.most {
                return Err(bound.exceeded());
            }
            self.client.tell(Event::Download { what: &bound.what, done: bytes.len() as u64, total });
        }
    }

    fn too_slow(&self, url: &Url) -> Error {
        let wait = self.client.limits.download_wait;
        Error::timeout(format!(
            "{} sent less than 64 KiB in {wait}, so the download was given up (`download_wait` under [limits]).",
            address(url)
        ))
    }
}
