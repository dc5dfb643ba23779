//! The settings of the HTTP service.

use std::num::NonZeroUsize;

use serde::{Deserialize, Serialize};

use crate::{Size, Span};

/// The config's `[http]`. Only the operator's counts: not a tenant's, and not a workspace's.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct HttpSettings {
    /// Names that a request's `Host` may have, besides `localhost`, the loopback and the server's own address.
    pub hosts: Vec<String>,
    /// Web pages that may send requests, each such as `https://app.example.com`. They get CORS headers.
    pub origins: Vec<String>,
    /// One request's body.
    pub body: Size,
    /// Connections at once. One tenant may hold its `tenant_share` of them.
    pub connections: NonZeroUsize,
    /// One token's `Mcp-Session-Id`s at once, and its named sessions.
    pub sessions: NonZeroUsize,
    /// How long a connection may take to send its next request's headers.
    pub header_time: Span,
    /// How long it may then take to send the body, and on Linux how long it may leave an answer unread.
    pub body_time: Span,
    /// How long a session lasts with no request, call or stream.
    pub session_idle: Span,
    /// How long running calls get to finish when the server stops.
    pub drain_time: Span,
}

impl Default for HttpSettings {
    fn default() -> Self {
        Self {
            hosts: Vec::new(),
            origins: Vec::new(),
            // Arguments just over their own limit should still be read, so that the call gets the refusal.
            body: Size::mib(20),
            connections: const { NonZeroUsize::new(2048).unwrap() },
            sessions: const { NonZeroUsize::new(256).unwrap() },
            header_time: Span::seconds(15),
            body_time: Span::seconds(30),
            session_idle: Span::seconds(1800),
            // Orchestrators kill a process 30 seconds after they ask it to stop.
            drain_time: Span::seconds(25),
        }
    }
}
