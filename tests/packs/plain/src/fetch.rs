//! One request through `wasi:http`.

use std::error::Error;
use std::io::{Read, Write};

use wasip2::http::outgoing_handler;
use wasip2::http::types::{Fields, Method, OutgoingBody, OutgoingRequest, Scheme};

/// Returns the status, the headers and the body. `url` starts with `http://`.
pub(crate) fn fetch(method: &str, url: &str, body: &str) -> Result<String, Box<dyn Error + Send + Sync>> {
    let rest = url.trim_start_matches("http://");
    let (host, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
    let request = OutgoingRequest::new(Fields::from_list(&[("x-from".to_owned(), b"wasi".to_vec())])?);
    let set = request.set_method(&Method::Other(method.to_owned())).and(request.set_scheme(Some(&Scheme::Http)));
    set.and(request.set_authority(Some(host)))
        .and(request.set_path_with_query(Some(path)))
        .map_err(|()| "no request")?;

    let outgoing = request.body().map_err(|()| "no body")?;
    let pending = outgoing_handler::handle(request, None)?;
    outgoing.write().map_err(|()| "no stream")?.write_all(body.as_bytes())?;
    OutgoingBody::finish(outgoing, None)?;
    pending.subscribe().block();
    let response = pending.get().and_then(Result::ok).ok_or("no response")??;

    let mut text = format!("{}\n", response.status());
    for (name, value) in response.headers().entries() {
        text += &format!("{name}: {}\n", String::from_utf8_lossy(&value));
    }
    let incoming = response.consume().map_err(|()| "no body")?;
    incoming.stream().map_err(|()| "no stream")?.read_to_string(&mut text)?;
    Ok(text)
}
