//! A native tool's requests.

use std::fmt;
use std::num::NonZeroUsize;
use std::sync::Arc;

use toolcrib_egress::{Request, Response};
use toolcrib_policy::{Error, quote};

use super::NativeCall;
use crate::network::Holder;

const CHUNK: NonZeroUsize = NonZeroUsize::new(64 << 10).unwrap();
const MOST_REDIRECTS: usize = 5;

/// Sends requests to the hosts that a call held, under the user's network rules, proxy and authorities. It may
/// outlive the call. It asks nobody, and sets no time limit.
#[derive(Clone)]
pub struct Http(Arc<Holder>);

/// A response whose body is yet to be read.
pub struct HttpResponse(Response);

impl NativeCall {
    /// Its way to the hosts that it holds.
    pub fn http(&self) -> Http {
        Http(Arc::new(Holder::of(&self.frame)))
    }
}

impl Http {
    /// Sends one request. A redirect is followed only if it keeps the origin and the method, since the headers may
    /// hold a credential.
    pub async fn send(
        &self,
        method: &str,
        url: &str,
        headers: &[(String, String)],
        body: Vec<u8>,
    ) -> Result<HttpResponse, Error> {
        let mut request = Request::new(method, url)?;
        headers.iter().try_for_each(|(name, value)| request.header(name, value))?;
        request.body.push(body);
        let (origin, method) = (request.url().origin(), request.method().to_owned());
        for _ in 0..=MOST_REDIRECTS {
            let response = request.send(&self.0.egress, &self.0.clear(request.target())?, &[]).await?;
            let Some(location) = response.location() else { return Ok(HttpResponse(response)) };
            request = request.redirected(response.status(), &location)?;
            if request.url().origin() != origin || request.method() != method {
                break;
            }
        }
        Err(Error::failed(format!(
            "The request was redirected to {}. Use that address instead.",
            quote(request.url().as_str())
        )))
    }
}

impl HttpResponse {
    /// Its status.
    pub fn status(&self) -> u16 {
        self.0.status()
    }

    /// The first header of this name.
    pub fn header(&self, name: &str) -> Option<String> {
        self.0.headers().into_iter().find_map(|(own, value)| own.eq_ignore_ascii_case(name).then_some(value))
    }

    /// The next part of the body, decompressed, as soon as there is one. None at its end.
    pub async fn chunk(&mut self) -> Result<Option<Vec<u8>>, Error> {
        Ok(Some(self.0.read(CHUNK).await?).filter(|bytes| !bytes.is_empty()))
    }
}

impl fmt::Debug for Http {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Http").finish_non_exhaustive()
    }
}

impl fmt::Debug for HttpResponse {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("HttpResponse").field("status", &self.status()).finish_non_exhaustive()
    }
}
