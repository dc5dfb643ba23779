//! Accepting connections, a bounded number at a time.

use std::convert::Infallible;
use std::io;
use std::time::Duration;

use http::StatusCode;
use http::header::{CONTENT_TYPE, HeaderValue};
use hyper::body::Incoming;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::{AbortHandle, JoinSet};

use crate::body::{Streamed, whole};
use crate::exchange::LONGEST_HEAD;

/// For one listener. Further connections wait in its backlog, and take none of the host's descriptors.
pub(crate) const MOST_CONNECTIONS: usize = 128;
/// How long a client has to say what it wants.
pub(crate) const HEAD_TIME: Duration = Duration::from_secs(30);
const PAUSE_AFTER_ERROR: Duration = Duration::from_millis(50);

/// Work in the background, such as a listener and its connections. Dropping this ends it.
#[derive(Debug)]
#[must_use]
pub struct Task(AbortHandle);

impl Task {
    /// Starts `work` in the current tokio runtime.
    pub fn spawn(work: impl Future<Output = ()> + Send + 'static) -> Self {
        Self(tokio::spawn(work).abort_handle())
    }
}

impl Drop for Task {
    fn drop(&mut self) {
        self.0.abort();
    }
}

/// Runs `handle` for each connection to `listener`. It must be called in a tokio runtime.
pub fn accept<F>(listener: std::net::TcpListener, handle: impl Fn(TcpStream) -> F + Send + 'static) -> io::Result<Task>
where
    F: Future<Output = ()> + Send + 'static,
{
    listener.set_nonblocking(true)?;
    let listener = TcpListener::from_std(listener)?;
    Ok(Task::spawn(async move {
        let mut connections = JoinSet::new();
        loop {
            tokio::select! {
                Some(_) = connections.join_next() => {}
                accepted = listener.accept(), if connections.len() < MOST_CONNECTIONS => match accepted {
                    Ok((stream, _)) => {
                        // It only saves time.
                        let _ = stream.set_nodelay(true);
                        connections.spawn(handle(stream));
                    }
                    // Most likely there is no descriptor to spare, until a connection ends.
                    Err(_) => tokio::time::sleep(PAUSE_AFTER_ERROR).await,
                },
            }
        }
    }))
}

/// Answers the requests of one connection, until it ends or is upgraded.
pub(crate) async fn answer<F>(stream: TcpStream, respond: impl Fn(http::Request<Incoming>) -> F)
where
    F: Future<Output = http::Response<Streamed>>,
{
    let service = service_fn(|request| {
        let response = respond(request);
        async { Ok::<_, Infallible>(response.await) }
    });
    let mut builder = hyper::server::conn::http1::Builder::new();
    builder.timer(TokioTimer::new()).header_read_timeout(HEAD_TIME).max_buf_size(LONGEST_HEAD);
    builder.preserve_header_case(true).auto_date_header(false);
    if let Err(error) = builder.serve_connection(TokioIo::new(stream), service).with_upgrades().await {
        tracing::debug!("a child's connection ended: {error}");
    }
}

pub(crate) fn text_response(status: StatusCode, text: &str) -> http::Response<Streamed> {
    let mut response = http::Response::new(whole(format!("{text}\n")));
    *response.status_mut() = status;
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("text/plain; charset=utf-8"));
    response
}
