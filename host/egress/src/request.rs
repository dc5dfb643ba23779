//! A pack's own request, and what a redirect makes of it.

use http::header::{ACCEPT, ACCEPT_ENCODING, CONTENT_LENGTH, CONTENT_TYPE, RANGE, USER_AGENT};
use http::{HeaderMap, HeaderName, HeaderValue, Method};
use toolcrib_policy::{Error, quote};
use url::Url;

use crate::exchange::{HOP_BY_HOP, LONGEST_HEAD, only};
use crate::{Body, Cleared, Credential, Egress, Response, Target};

const LONGEST_URL: usize = 16 << 10;
const MOST_HEADERS: usize = 100;

/// These would make the request another than the one that was checked and shown.
const HOSTS_OWN: [&str; 6] =
    ["host", "content-length", "expect", "x-http-method", "x-http-method-override", "x-method-override"];

/// Any other header may be a credential, so only these follow a redirect to another origin.
const CROSS_ORIGIN: [&str; 6] = ["accept", "accept-encoding", "accept-language", "content-type", "range", "user-agent"];

/// A request whose method, address and headers are known to be well formed.
#[derive(Clone)]
pub struct Request {
    method: Method,
    url: Url,
    target: Target,
    headers: HeaderMap,
    /// What it carries.
    pub body: Body,
}

impl Request {
    /// A request with no headers and no body.
    pub fn new(method: &str, url: &str) -> Result<Self, Error> {
        let parsed = Method::from_bytes(method.to_ascii_uppercase().as_bytes()).ok();
        let method = parsed
            .filter(|parsed| ![Method::CONNECT, Method::TRACE].contains(parsed) && method.len() <= 32)
            .ok_or_else(|| Error::invalid(format!("{} is not a method that can be sent.", quote(method))))?;
        let (url, target) = locate(None, url)?;
        Ok(Self { method, url, target, headers: HeaderMap::new(), body: Body::default() })
    }

    /// Adds a header. Its value must be one line of text.
    pub fn header(&mut self, name: &str, value: &str) -> Result<(), Error> {
        let wrong = |why: &str| Error::invalid(format!("The header {} {why}.", quote(name)));
        let name = HeaderName::try_from(name).map_err(|_| wrong("has no valid name"))?;
        if HOP_BY_HOP.contains(&name.as_str()) || HOSTS_OWN.contains(&name.as_str()) {
            return Err(wrong("is not one that a pack may set"));
        }
        let value = HeaderValue::from_bytes(value.as_bytes()).map_err(|_| wrong("must be one line of text"))?;
        let size: usize = self.headers.iter().chain([(&name, &value)]).map(|(n, v)| n.as_str().len() + v.len()).sum();
        if self.headers.len() >= MOST_HEADERS || size > LONGEST_HEAD {
            let most = LONGEST_HEAD >> 10;
            return Err(Error::limit(format!("A request may have {MOST_HEADERS} headers, of {most} KiB in all.")));
        }
        self.headers.append(name, value);
        Ok(())
    }

    /// Its method, in capitals.
    pub fn method(&self) -> &str {
        self.method.as_str()
    }

    /// Whether it is a GET or a HEAD.
    pub fn only_reads(&self) -> bool {
        [Method::GET, Method::HEAD].contains(&self.method)
    }

    /// Its address.
    pub fn url(&self) -> &Url {
        &self.url
    }

    /// Where it goes.
    pub fn target(&self) -> &Target {
        &self.target
    }

    /// The headers that the pack set.
    pub fn headers(&self) -> Vec<(String, String)> {
        crate::response::as_text(&self.headers)
    }

    /// Whether nobody on the way can read it: it uses TLS, or stays on this machine.
    pub fn is_private(&self) -> bool {
        self.url.scheme() == "https" || self.target.host.is_loopback()
    }

    /// The request that a redirect with this status asks for. It is yet to be cleared.
    pub fn redirected(mut self, status: u16, location: &str) -> Result<Self, Error> {
        let (url, target) = locate(Some(&self.url), location)?;
        if url.origin() != self.url.origin() {
            self.headers = only(&CROSS_ORIGIN, &self.headers);
        }
        if (status == 303 && self.method != Method::HEAD) || (status < 303 && self.method == Method::POST) {
            (self.method, self.body) = (Method::GET, Body::default());
            self.headers.remove(CONTENT_TYPE);
        }
        Ok(Self { url, target, ..self })
    }

    /// Sends it once, and waits for the head of the response. No redirect is followed, and the
    /// credentials are not kept for one.
    pub async fn send(
        &self,
        egress: &Egress,
        cleared: &Cleared,
        credentials: &[Credential],
    ) -> Result<Response, Error> {
        let mut request = http::Request::new(self.body.stream());
        *request.method_mut() = self.method.clone();
        let headers = request.headers_mut();
        headers.clone_from(&self.headers);
        for Credential { header, value } in credentials {
            headers.insert(header, value.clone());
            // An echo of it could not be found in a reply that is cut into ranges, or packed some other way.
            headers.remove(RANGE);
            headers.remove(ACCEPT_ENCODING);
        }
        // A piece from the middle of a compressed body cannot be decompressed.
        let encodings = if headers.contains_key(RANGE) { "identity" } else { "gzip, deflate" };
        let agent = concat!("toolcrib/", env!("CARGO_PKG_VERSION"));
        for (name, value) in [(ACCEPT, "*/*"), (ACCEPT_ENCODING, encodings), (USER_AGENT, agent)] {
            headers.entry(name).or_insert(HeaderValue::from_static(value));
        }
        if !self.only_reads() {
            headers.insert(CONTENT_LENGTH, self.body.size().into());
        }
        let response = egress.exchange(cleared, &self.url, request).await?;
        Ok(Response::new(self.url.clone(), self.target.clone(), response))
    }
}

fn locate(base: Option<&Url>, text: &str) -> Result<(Url, Target), Error> {
    let wrong = |why: &dyn std::fmt::Display| Error::invalid(format!("{} cannot be fetched: {why}.", quote(text)));
    if text.len() > LONGEST_URL {
        return Err(wrong(&"it is too long"));
    }
    let url = Url::options().base_url(base).parse(text).map_err(|error| wrong(&error))?;
    let target = Target::of(&url)?;
    // `https://trusted.example@other.example` would mislead the person who is asked about it.
    if !url.username().is_empty() || url.password().is_some() {
        return Err(Error::invalid(format!(
            "The address at `{target}` has a user name or a password in it. Send an Authorization header instead."
        )));
    }
    Ok((url, target))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn post() -> Request {
        let mut request = Request::new("post", "https://a.test/docs/old").unwrap();
        for name in ["Authorization", "X-Api-Key", "Accept"] {
            request.header(name, "x").unwrap();
        }
        request.body.push(b"data".to_vec());
        request
    }

    #[test]
    fn credentials_do_not_follow_a_redirect_to_another_origin() {
        let names = |location| post().redirected(307, location).unwrap().headers.keys().count();
        assert_eq!(names("./guide/"), 3);
        assert_eq!(["https://b.test/", "http://a.test/", "https://a.test:8443/"].map(names), [1; 3]);
    }

    #[test]
    fn only_307_and_308_repeat_a_post() {
        for (status, method, size) in [(301, "GET", 0), (302, "GET", 0), (303, "GET", 0), (308, "POST", 4)] {
            let next = post().redirected(status, "./guide/").unwrap();
            assert_eq!((next.method(), next.body.size()), (method, size));
            assert_eq!(next.url().as_str(), "https://a.test/docs/guide/");
        }
        assert!(post().redirected(302, "file:///notes").is_err_and(|error| error.rule.is_some()));
    }

    #[test]
    fn a_request_cannot_be_made_to_say_something_else() {
        for (name, value) in [("a", "b\r\nc: d"), ("a b", "c"), ("Host", "b"), ("X-HTTP-Method-Override", "PUT")] {
            assert!(post().header(name, value).is_err(), "{name}");
        }
        for (method, url) in [("CONNECT", "http://a.test"), ("GET /", "http://a.test"), ("GET", "http://b@a.test")] {
            assert!(Request::new(method, url).is_err(), "{method} {url}");
        }
    }
}
