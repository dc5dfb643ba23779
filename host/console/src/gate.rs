//! Who may ask: this machine's own names, the page's own origin, and the token.

use http::header::{AUTHORIZATION, HOST, ORIGIN};
use http::uri::Authority;
use http::{HeaderMap, HeaderName, StatusCode};
use toolcrib::{Error, ErrorKind};

use crate::reply::Failure;

/// Has only the token's digest.
pub(crate) struct Gate(blake3::Hash);

impl Gate {
    /// A gate, and its new token.
    pub(crate) fn new() -> Result<(Self, String), Error> {
        let mut bytes = [0; 32];
        getrandom::fill(&mut bytes).map_err(|error| Error::failed(format!("Cannot make a token: {error}.")))?;
        let token = hex::encode(bytes);
        Ok((Self(blake3::hash(token.as_bytes())), token))
    }

    pub(crate) fn check_token(&self, headers: &HeaderMap) -> Result<(), Failure> {
        let given = only(headers, AUTHORIZATION).and_then(|value| value.split_once(' '));
        let given = given.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
        // These digests compare in constant time.
        if given.is_some_and(|(_, token)| blake3::hash(token.trim().as_bytes()) == self.0) {
            return Ok(());
        }
        let why = "This needs the console's token. Open the whole address that `toolcrib console` printed.";
        Err(Failure(StatusCode::UNAUTHORIZED, Error::new(ErrorKind::Denied, why)))
    }
}

/// Refuses what another site has a browser send, also under a name of its own that it points here.
///
/// `Host` may have any port, since a tunnel can change it. `Origin` must have that same one.
pub(crate) fn check_names(headers: &HeaderMap) -> Result<(), Failure> {
    let refused = |why| Failure::from(Error::new(ErrorKind::Denied, why));
    let is_loopback = |host: &&str| {
        let authority = host.parse::<Authority>().ok().filter(|_| !host.contains('@'));
        authority.is_some_and(|found| ["127.0.0.1", "localhost", "[::1]"].contains(&found.host()))
    };
    let host = only(headers, HOST).filter(is_loopback);
    let host = host.ok_or_else(|| refused("The console answers only as 127.0.0.1 or localhost."))?;
    let origin = only(headers, ORIGIN).and_then(|origin| origin.strip_prefix("http://"));
    if headers.contains_key(ORIGIN) && origin != Some(host) {
        return Err(refused("The console answers only its own page."));
    }
    Ok(())
}

fn only(headers: &HeaderMap, name: HeaderName) -> Option<&str> {
    let mut values = headers.get_all(name).into_iter();
    values.next().filter(|_| values.next().is_none())?.to_str().ok()
}
