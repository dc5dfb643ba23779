//! Taking connections, within a bound.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::io::AsyncWriteExt;
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinHandle;

use crate::{Service, routes};

/// A browser opens six.
const MOST_CONNECTIONS: usize = 64;
/// A request's line and headers. A browser sends the cookies of every other server on the loopback.
const LARGEST_HEAD: usize = 64 << 10;
/// An idle connection is closed after this too.
const HEADER_TIME: Duration = Duration::from_secs(10);
const LINGER: Duration = Duration::from_secs(2);
const AFTER_A_FAILURE: Duration = Duration::from_millis(200);

/// Dropping it ends the connection.
struct Open {
    task: JoinHandle<()>,
    has_shown_token: Arc<AtomicBool>,
}

impl Drop for Open {
    fn drop(&mut self) {
        self.task.abort();
    }
}

/// At the bound the oldest connection makes room, and first one that has shown no token. So another user of the
/// machine cannot keep the person out by holding connections open.
pub(crate) async fn accept(listener: TcpListener, service: Arc<Service>) -> Infallible {
    let mut all = VecDeque::<Open>::new();
    loop {
        let Ok((stream, _)) =
            listener.accept().await.inspect_err(|error| tracing::warn!("cannot take a connection: {error}"))
        else {
            tokio::time::sleep(AFTER_A_FAILURE).await;
            continue;
        };
        all.retain(|open| !open.task.is_finished());
        if all.len() >= MOST_CONNECTIONS {
            all.remove(all.iter().position(|open| !open.has_shown_token.load(Relaxed)).unwrap_or(0));
        }
        let has_shown_token = Arc::new(AtomicBool::new(false));
        all.push_back(Open {
            task: tokio::spawn(serve(stream, service.clone(), has_shown_token.clone())),
            has_shown_token,
        });
    }
}

async fn serve(mut stream: TcpStream, service: Arc<Service>, has_shown_token: Arc<AtomicBool>) {
    let _ = stream.set_nodelay(true);
    let answer = service_fn(|request| async {
        Ok::<_, Infallible>(routes::answer(&service, request, &has_shown_token).await.unwrap_or_else(Into::into))
    });
    let mut builder = http1::Builder::new();
    builder.timer(TokioTimer::new()).header_read_timeout(HEADER_TIME).max_buf_size(LARGEST_HEAD);
    if let Err(error) = builder.serve_connection(TokioIo::new(&mut stream), answer).await {
        tracing::debug!("a connection failed: {error}");
    }
    // Closing while a refused body still arrives would reset the connection, and the client would lose the refusal.
    let linger = async {
        stream.shutdown().await?;
        tokio::io::copy(&mut stream, &mut tokio::io::sink()).await
    };
    let _ = tokio::time::timeout(LINGER, linger).await;
}
