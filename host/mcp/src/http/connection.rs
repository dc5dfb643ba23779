//! Taking connections, and the life of each.

use std::convert::Infallible;
use std::net::IpAddr;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::io::AsyncWriteExt;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;

use super::Service;
use super::lobby::Place;
use super::shares::Charge;

/// A request's line and headers.
const LARGEST_HEAD: usize = 64 << 10;
const LINGER: Duration = Duration::from_secs(2);
const AFTER_A_FAILURE: Duration = Duration::from_millis(200);

/// What a request knows of the connection that it came on.
pub(super) struct Connection {
    /// The server's address that the client reached.
    pub(super) local: Option<IpAddr>,
    pub(super) charge: Charge,
    pub(super) place: Place,
}

/// At the bound, a connection that has shown no token makes room. With none such, new ones wait in the system's queue.
pub(super) async fn accept(listener: TcpListener, service: &Arc<Service>) -> Infallible {
    let room = Arc::new(Semaphore::new(service.config.http.connections.get().min(Semaphore::MAX_PERMITS)));
    loop {
        match listener.accept().await {
            Ok((stream, _)) => {
                if room.available_permits() == 0 {
                    service.lobby.turn_out_oldest();
                }
                let (permit, ended) = (room.clone().acquire_owned().await, service.stopped.child_token());
                let (service, counted, place) =
                    (service.clone(), service.connections.begin(), service.lobby.enter(ended.clone()));
                tokio::spawn(async move {
                    ended.run_until_cancelled(serve(stream, place, &service)).await;
                    drop((permit, counted));
                });
            }
            Err(error) => {
                tracing::warn!("cannot take a connection: {error}");
                tokio::time::sleep(AFTER_A_FAILURE).await;
            }
        }
    }
}

async fn serve(mut stream: TcpStream, place: Place, service: &Service) {
    // Otherwise a stream's second event waits for the client to acknowledge its first.
    let _ = stream.set_nodelay(true);
    // The system then drops a client that has gone silent, or that leaves an answer unread.
    #[cfg(target_os = "linux")]
    let _ = rustix::net::sockopt::set_tcp_user_timeout(
        &stream,
        service.config.http.body_time.0.as_millis().min(i32::MAX as u128) as u32,
    );
    let local = stream.local_addr().ok().map(|address| address.ip().to_canonical());
    let connection = Connection { local, charge: Charge::default(), place };
    if let Err(error) = converse(&mut stream, &connection, service).await {
        tracing::debug!("a connection failed: {error}");
    }
    // Closing while a refused body still arrives would reset the connection, and the client would lose the refusal.
    let linger = async {
        stream.shutdown().await?;
        tokio::io::copy(&mut stream, &mut tokio::io::sink()).await
    };
    let _ = tokio::time::timeout(LINGER, service.closing.run_until_cancelled(linger)).await;
}

async fn converse(stream: &mut TcpStream, connection: &Connection, service: &Service) -> hyper::Result<()> {
    let answer = service_fn(|request| async { Ok::<_, Infallible>(service.answer(request, connection).await) });
    let mut builder = http1::Builder::new();
    builder.timer(TokioTimer::new()).header_read_timeout(service.config.http.header_time.0).max_buf_size(LARGEST_HEAD);
    let mut conversation = pin!(builder.serve_connection(TokioIo::new(stream), answer));
    tokio::select! {
        ended = &mut conversation => ended,
        () = service.closing.cancelled() => {
            conversation.as_mut().graceful_shutdown();
            conversation.await
        }
    }
}
