//! Serves a market's folder over HTTP: the files of a market, and nothing else that lies there.

use std::convert::Infallible;
use std::net::{SocketAddr, TcpListener};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use http::header::{ALLOW, CACHE_CONTROL, CONTENT_TYPE, ETAG, IF_NONE_MATCH, X_CONTENT_TYPE_OPTIONS};
use http::{HeaderValue, Method, Request, Response, StatusCode};
use http_body_util::Full;
use hyper::body::{Bytes, Incoming};
use hyper::server::conn::http1::Builder;
use hyper_util::rt::{TokioIo, TokioTimer};
use toolcrib_egress::{Task, accept};
use toolcrib_policy::{Error, PackName};

use crate::location::INDEX_FILE;
use crate::operator::no_market_in;
use crate::{Digest, cannot};

type Reply = Response<Full<Bytes>>;

/// Listens until the task is dropped, and returns the address. It must be called in a tokio runtime.
pub fn serve_folder(folder: &Path, address: SocketAddr) -> Result<(SocketAddr, Task), Error> {
    if !folder.join(INDEX_FILE).is_file() {
        return Err(no_market_in(folder));
    }
    let folder = folder.canonicalize().map_err(cannot("open", folder))?;
    let failed = |error| Error::failed(format!("Cannot listen on {address}: {error}. Choose another with `--listen`."));
    let listener = TcpListener::bind(address).map_err(failed)?;
    let bound = listener.local_addr().map_err(failed)?;
    let task = accept(listener, move |stream| {
        let folder = folder.clone();
        let service = hyper::service::service_fn(move |request| {
            let folder = folder.clone();
            async move {
                let replied = tokio::task::spawn_blocking(move || reply(&folder, &request)).await;
                Ok::<_, Infallible>(replied.unwrap_or_else(|_| bare(StatusCode::INTERNAL_SERVER_ERROR)))
            }
        });
        // A client that leaves is no news.
        async { drop(Builder::new().timer(TokioTimer::new()).serve_connection(TokioIo::new(stream), service).await) }
    });
    Ok((bound, task.map_err(failed)?))
}

fn reply(folder: &Path, request: &Request<Incoming>) -> Reply {
    if ![Method::GET, Method::HEAD].contains(request.method()) {
        let mut refused = bare(StatusCode::METHOD_NOT_ALLOWED);
        refused.headers_mut().insert(ALLOW, HeaderValue::from_static("GET, HEAD"));
        return refused;
    }
    let found = locate(folder, request.uri().path()).and_then(|(path, kind)| {
        let file = path.metadata().ok().filter(|file| file.is_file())?;
        let tag = format!("\"{:x}-{:x}-{:x}-{:x}\"", file.ino(), file.len(), file.mtime(), file.mtime_nsec());
        let is_known = request.headers().get(IF_NONE_MATCH).is_some_and(|known| known == tag.as_str());
        let (status, body) =
            if is_known { (StatusCode::NOT_MODIFIED, Vec::new()) } else { (StatusCode::OK, std::fs::read(path).ok()?) };
        let reply = Response::builder().status(status).header(CONTENT_TYPE, kind).header(ETAG, tag);
        reply.header(CACHE_CONTROL, "no-cache").header(X_CONTENT_TYPE_OPTIONS, "nosniff").body(body.into()).ok()
    });
    found.unwrap_or_else(|| bare(StatusCode::NOT_FOUND))
}

/// The file, if the path is one that a market has and no link leads it away, and its media type.
fn locate(folder: &Path, path: &str) -> Option<(PathBuf, &'static str)> {
    let name = Some(path.strip_prefix('/')?).filter(|name| !name.is_empty()).unwrap_or("index.html");
    let (stem, extension) = name.rsplit_once('.')?;
    let is_own = match (stem.split_once('/'), extension) {
        (Some(("pack", pack)), "html") => pack.parse::<PackName>().is_ok(),
        (Some(("sha256", digits)), "wasm") => format!("sha256:{digits}").parse::<Digest>().is_ok(),
        _ => name == INDEX_FILE || super::FILES.contains(&name),
    };
    let kind = match extension {
        "html" => "text/html; charset=utf-8",
        "css" => "text/css; charset=utf-8",
        "js" => "text/javascript; charset=utf-8",
        "json" => "application/json",
        "wasm" => "application/wasm",
        _ => "text/plain; charset=utf-8",
    };
    let file = Some(folder.join(name)).filter(|file| is_own && file.canonicalize().is_ok_and(|real| real == *file))?;
    Some((file, kind))
}

fn bare(status: StatusCode) -> Reply {
    let mut reply = Response::new(format!("{status}\n").into());
    *reply.status_mut() = status;
    reply
}
