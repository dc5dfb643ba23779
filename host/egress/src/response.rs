//! The response to a pack's own request.

use http::header::{CONTENT_ENCODING, CONTENT_LENGTH, LOCATION};
use http::{HeaderMap, HeaderValue};
use http_body_util::BodyExt;
use toolcrib_policy::Error;
use url::Url;

use crate::Target;
use crate::connect::broken;
use crate::decode::{Decoder, Encoding};
use crate::exchange::{LONGEST_HEAD, Received};

/// A response whose body is read, and decompressed, a piece at a time. Dropping it closes its connection.
pub struct Response {
    url: Url,
    peer: Target,
    status: u16,
    headers: HeaderMap,
    body: Received,
    decoder: Decoder,
    /// A body that broke off must never be taken for one that ended.
    failure: Option<Error>,
}

impl Response {
    /// About the most memory that one takes: its head, its buffers and the decompressor's window.
    pub const HELD: usize = 4 * LONGEST_HEAD;

    pub(crate) fn new(url: Url, peer: Target, response: http::Response<Received>) -> Self {
        let (http::response::Parts { status, mut headers, .. }, body) = response.into_parts();
        let encoding = headers.get(CONTENT_ENCODING).map_or(Encoding::Other, |name| Encoding::named(name.as_bytes()));
        if encoding != Encoding::Other {
            headers.remove(CONTENT_ENCODING);
            headers.remove(CONTENT_LENGTH);
        }
        Self { url, peer, status: status.as_u16(), headers, body, decoder: Decoder::new(encoding), failure: None }
    }

    /// Its status code.
    pub fn status(&self) -> u16 {
        self.status
    }

    /// The address that gave it.
    pub fn url(&self) -> &Url {
        &self.url
    }

    /// Its headers as text, with names in lower case. They describe the body as [`Self::read`] gives it.
    pub fn headers(&self) -> Vec<(String, String)> {
        self.headers.iter().map(|(name, value)| (name.to_string(), text(value))).collect()
    }

    /// Where it redirects to, if it does.
    pub fn location(&self) -> Option<String> {
        self.headers.get(LOCATION).filter(|_| matches!(self.status, 301..=303 | 307 | 308)).map(text)
    }

    /// Waits for the next bytes of the body, `most` at most. Empty means its end.
    pub async fn read(&mut self, most: std::num::NonZeroUsize) -> Result<Vec<u8>, Error> {
        loop {
            if let Some(failure) = &self.failure {
                return Err(failure.clone());
            }
            match self.decoder.take(most.get()) {
                Ok(Some(bytes)) => return Ok(bytes),
                Ok(None) => match self.body.frame().await {
                    Some(Ok(frame)) => self.decoder.give(frame.into_data().unwrap_or_default()),
                    Some(Err(error)) => self.failure = Some(broken(&self.peer, &error)),
                    None => self.decoder.end(),
                },
                Err(error) => {
                    let message = format!("The body from `{}` cannot be decompressed: {error}.", self.peer);
                    self.failure = Some(Error::failed(message));
                }
            }
        }
    }
}

fn text(value: &HeaderValue) -> String {
    String::from_utf8_lossy(value.as_bytes()).into_owned()
}
