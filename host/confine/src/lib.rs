//! The only code that starts a process.

#![allow(clippy::disallowed_methods, reason = "this is the crate that owns processes")]

mod trusted;

pub use trusted::{Trusted, TrustedChild};

/// A sandbox's network.
#[derive(Debug)]
pub struct Network;

impl Network {
    /// Listens on this port of the sandbox's 127.0.0.1; 0 takes any. The listener does not block.
    pub fn listen(&self, _port: u16) -> std::io::Result<std::net::TcpListener> {
        Err(std::io::ErrorKind::Unsupported.into())
    }

    /// Connects to this port of the sandbox's loopback. The stream does not block.
    pub async fn connect(&self, _port: u16) -> std::io::Result<tokio::net::TcpStream> {
        Err(std::io::ErrorKind::Unsupported.into())
    }
}
