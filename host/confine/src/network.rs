//! A sandbox's own loopback, as the host reaches it.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener};
use std::os::fd::OwnedFd;

use parking_lot::Mutex;
use tokio::net::{TcpSocket, TcpStream};

type Supply = Box<dyn Fn(bool) -> io::Result<Vec<OwnedFd>> + Send + Sync>;

/// A sandbox's network. A socket belongs to the namespace that it was made in, whoever holds it,
/// so the host has them made inside, a batch at a time, and uses them from outside.
pub struct Network {
    supply: Supply,
    /// For IPv4, and for IPv6.
    spare: Mutex<[Vec<OwnedFd>; 2]>,
}

impl Network {
    #[cfg_attr(not(target_os = "linux"), expect(dead_code, reason = "only Linux has namespaces"))]
    pub(crate) fn new(spare: Vec<OwnedFd>, supply: Supply) -> Self {
        Self { supply, spare: Mutex::new([spare, Vec::new()]) }
    }

    /// Listens on this port of the sandbox's 127.0.0.1; 0 takes any. The listener does not block.
    pub fn listen(&self, port: u16) -> io::Result<TcpListener> {
        let socket = self.socket(false)?;
        rustix::net::sockopt::set_socket_reuseaddr(&socket, true)?;
        rustix::net::bind(&socket, &SocketAddr::from((Ipv4Addr::LOCALHOST, port)))?;
        rustix::net::listen(&socket, 128)?;
        Ok(socket.into())
    }

    /// Connects to this port of the sandbox's loopback. The stream does not block.
    pub async fn connect(&self, port: u16) -> io::Result<TcpStream> {
        let attempt = |address: IpAddr| async move {
            TcpSocket::from_std_stream(self.socket(address.is_ipv6())?.into()).connect((address, port).into()).await
        };
        // A server told to listen on `localhost` may have taken either.
        match attempt(Ipv4Addr::LOCALHOST.into()).await {
            Err(error) => attempt(Ipv6Addr::LOCALHOST.into()).await.map_err(|_| error),
            connected => connected,
        }
    }

    fn socket(&self, ipv6: bool) -> io::Result<OwnedFd> {
        let spare = &mut self.spare.lock()[usize::from(ipv6)];
        if spare.is_empty() {
            *spare = (self.supply)(ipv6)?;
        }
        spare.pop().ok_or_else(|| io::Error::other("the sandbox made no socket"))
    }
}

impl std::fmt::Debug for Network {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Network")
    }
}
