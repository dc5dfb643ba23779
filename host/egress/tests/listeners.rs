//! What a listener holds, and when it lets go.

#![allow(clippy::disallowed_methods, reason = "tests start servers")]

use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use toolcrib_egress::{Cleared, Egress, Naming, Target, accept, proxy};
use toolcrib_policy::{Error, NetworkSettings};

/// Admits one server.
struct Only(Arc<Egress>, Target);

#[async_trait::async_trait]
impl proxy::Gate for Only {
    async fn admit(&self, target: &Target) -> Result<Cleared, Error> {
        assert_eq!(*target, self.1);
        Ok(self.0.rules().clear(target, Naming::Exact)?)
    }

    fn report(&self, error: &Error) -> String {
        error.to_string()
    }
}

fn listener() -> (SocketAddr, std::net::TcpListener) {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    (listener.local_addr().unwrap(), listener)
}

#[tokio::test]
async fn a_tunnel_keeps_early_bytes_and_ends_with_its_proxy() {
    let server = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let target = Target::parse(&server.local_addr().unwrap().to_string()).unwrap();
    let (egress, (address, listener)) =
        (Arc::new(Egress::new(&NetworkSettings::default(), |_| None).unwrap()), listener());
    let proxy = proxy::serve(listener, egress.clone(), Arc::new(Only(egress, target.clone()))).unwrap();

    let mut inside = TcpStream::connect(address).await.unwrap();
    inside.write_all(format!("CONNECT {target} HTTP/1.1\r\n\r\nearly").as_bytes()).await.unwrap();
    let (mut outside, mut first) = (server.accept().await.unwrap().0, [0; 5]);
    outside.read_exact(&mut first).await.unwrap();
    assert_eq!(&first, b"early");

    drop(proxy);
    assert_eq!(outside.read(&mut first).await.unwrap(), 0);
    let mut answer = String::new();
    inside.read_to_string(&mut answer).await.unwrap();
    assert_eq!(answer, "HTTP/1.1 200 OK\r\n\r\n");
}

#[tokio::test]
async fn connections_past_the_bound_wait_their_turn() {
    static OPEN: AtomicUsize = AtomicUsize::new(0);
    let (address, listener) = listener();
    let _task = accept(listener, |mut stream| async move {
        stream.write_u64(OPEN.fetch_add(1, SeqCst) as u64 + 1).await.unwrap();
        let _ = stream.read_u8().await;
        OPEN.fetch_sub(1, SeqCst);
    });

    let mut served = Vec::new();
    for count in 1..=128 {
        let mut stream = TcpStream::connect(address).await.unwrap();
        assert_eq!(stream.read_u64().await.unwrap(), count);
        served.push(stream);
    }
    let mut waiting = Vec::new();
    for _ in 0..10 {
        waiting.push(TcpStream::connect(address).await.unwrap());
    }
    for stream in &mut waiting {
        served.pop();
        assert_eq!(stream.read_u64().await.unwrap(), 128);
    }
}
