//! The response to a pack's own request.

use bytes::Bytes;
use http::header::{CONTENT_ENCODING, CONTENT_LENGTH, LOCATION, TRANSFER_ENCODING};
use http::{HeaderMap, HeaderName, HeaderValue};
use http_body_util::BodyExt;
use toolcrib_policy::{Error, quote};
use url::Url;

use crate::connect::broken;
use crate::decode::{Decoder, Encoding};
use crate::exchange::{LONGEST_HEAD, Received};
use crate::secrets::Masking;
use crate::{Masks, Request, Target};

const PIECE: usize = 64 << 10;

/// A response whose body is read, and decompressed, a piece at a time. Dropping it closes its connection.
pub struct Response {
    url: Url,
    peer: Target,
    status: u16,
    headers: HeaderMap,
    /// None if the decoder has all of it.
    body: Option<Received>,
    decoder: Decoder,
    masking: Option<Masking>,
    /// What is masked and not yet read.
    ready: Bytes,
    /// A body that broke off must never be taken for one that ended.
    failure: Option<Error>,
}

impl Response {
    /// About the most memory that one takes: its head, its buffers and the decompressor's window.
    pub const HELD: usize = 4 * LONGEST_HEAD;

    pub(crate) fn new(url: Url, peer: Target, response: http::Response<Received>) -> Self {
        let (http::response::Parts { status, mut headers, .. }, body) = response.into_parts();
        let encoding = match headers.get_all(CONTENT_ENCODING).iter().collect::<Vec<_>>()[..] {
            [name] => Encoding::named(name.as_bytes()),
            _ => Encoding::Other,
        };
        if encoding != Encoding::Other {
            headers.remove(CONTENT_ENCODING);
            headers.remove(CONTENT_LENGTH);
        }
        let (status, body, decoder) = (status.as_u16(), Some(body), Decoder::new(encoding));
        Self { url, peer, status, headers, body, decoder, masking: None, ready: Bytes::new(), failure: None }
    }

    /// A response to `request` that no server sent.
    pub fn made_up(request: &Request, status: u16, headers: &[(String, String)], body: Vec<u8>) -> Result<Self, Error> {
        let header = |(name, value): &(String, String)| {
            let parsed = HeaderName::try_from(name).ok().zip(HeaderValue::from_bytes(value.as_bytes()).ok());
            parsed.ok_or_else(|| Error::invalid(format!("The reply's header {} is not valid.", quote(name))))
        };
        let (headers, mut decoder) =
            (headers.iter().map(header).collect::<Result<_, _>>()?, Decoder::new(Encoding::Other));
        decoder.give(body.into());
        let (url, peer) = (request.url().clone(), request.target().clone());
        Ok(Self { url, peer, status, headers, body: None, decoder, masking: None, ready: Bytes::new(), failure: None })
    }

    /// Overwrites secrets in its headers, `Location` included, and in its body.
    pub fn mask(&mut self, masks: &Masks) {
        let is_packed = |name, plain: &[u8]| {
            self.headers.get_all(name).iter().any(|value| !value.as_bytes().eq_ignore_ascii_case(plain))
        };
        if is_packed(CONTENT_ENCODING, b"identity") || is_packed(TRANSFER_ENCODING, b"chunked") {
            self.failure = Some(Error::failed(format!(
                "The body from `{}` is packed in a way that cannot be searched for secrets, so it is withheld.",
                self.peer
            )));
        }
        let masked = self.headers.iter().filter_map(|(name, value)| {
            let name = HeaderName::from_bytes(&masks.hide(name.as_ref())).ok()?;
            Some((name, HeaderValue::from_bytes(&masks.hide(value.as_bytes())).ok()?))
        });
        self.headers = masked.collect();
        self.masking = Some(Masking::new(masks.clone()));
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
        as_text(&self.headers)
    }

    /// Where it redirects to, if it does.
    pub fn location(&self) -> Option<String> {
        self.headers.get(LOCATION).filter(|_| matches!(self.status, 301..=303 | 307 | 308)).map(text)
    }

    /// Waits for the next bytes of the body, `most` at most. Empty means its end.
    pub async fn read(&mut self, most: std::num::NonZeroUsize) -> Result<Vec<u8>, Error> {
        if self.masking.is_none() {
            return self.decoded(most.get()).await;
        }
        while self.ready.is_empty() {
            let piece = self.decoded(PIECE).await?;
            self.ready =
                self.masking.as_mut().map(|masking| masking.pass(&piece, piece.is_empty())).unwrap_or_default().into();
            if piece.is_empty() {
                break;
            }
        }
        Ok(self.ready.split_to(most.get().min(self.ready.len())).into())
    }

    async fn decoded(&mut self, most: usize) -> Result<Vec<u8>, Error> {
        loop {
            if let Some(failure) = &self.failure {
                return Err(failure.clone());
            }
            match (self.decoder.take(most), &mut self.body) {
                (Ok(Some(bytes)), _) => return Ok(bytes),
                (Ok(None), None) => self.decoder.end(),
                (Ok(None), Some(body)) => match body.frame().await {
                    Some(Ok(frame)) => self.decoder.give(frame.into_data().unwrap_or_default()),
                    Some(Err(error)) => self.failure = Some(broken(&self.peer, &error)),
                    None => self.decoder.end(),
                },
                (Err(error), _) => {
                    let message = format!("The body from `{}` cannot be decompressed: {error}.", self.peer);
                    self.failure = Some(Error::failed(message));
                }
            }
        }
    }
}

pub(crate) fn as_text(headers: &HeaderMap) -> Vec<(String, String)> {
    headers.iter().map(|(name, value)| (name.to_string(), text(value))).collect()
}

fn text(value: &HeaderValue) -> String {
    String::from_utf8_lossy(value.as_bytes()).into_owned()
}
