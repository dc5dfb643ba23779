//! The table of conversations.

use std::hash::{Hash, Hasher};
use std::net::{IpAddr, SocketAddr};

use indexmap::IndexMap;

use crate::Protocol;
use crate::tally::{Count, Span};

const MOST_FLOWS: usize = 200_000;

/// An address and a port, which is 0 where a protocol has none.
pub type End = (IpAddr, u16);

/// One direction of a conversation.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Way {
    pub protocol: u8,
    pub from: End,
    pub to: End,
}

impl Way {
    pub fn back(self) -> Self {
        Self { from: self.to, to: self.from, ..self }
    }

    /// The same for both directions.
    fn either(self) -> Self {
        if (self.from.1, self.from.0) <= (self.to.1, self.to.0) { self } else { self.back() }
    }
}

impl Hash for Way {
    /// In two writes, where deriving it makes ten. It is done for every packet.
    fn hash<H: Hasher>(&self, state: &mut H) {
        let ports = u64::from(self.protocol) << 32 | u64::from(self.from.1) << 16 | u64::from(self.to.1);
        state.write_u64(ports);
        match (self.from.0, self.to.0) {
            (IpAddr::V4(from), IpAddr::V4(to)) => state.write([from.octets(), to.octets()].as_flattened()),
            (IpAddr::V6(from), IpAddr::V6(to)) => state.write([from.octets(), to.octets()].as_flattened()),
            _ => {}
        }
    }
}

/// What a flow was seen to carry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Application {
    Dns,
    Tls,
    Http,
    Quic,
    Ssh,
}

impl Application {
    /// As it is usually written.
    pub fn name(self) -> &'static str {
        match self {
            Self::Dns => "DNS",
            Self::Tls => "TLS",
            Self::Http => "HTTP",
            Self::Quic => "QUIC",
            Self::Ssh => "SSH",
        }
    }
}

/// A TCP connection, or all that two ends exchanged in another protocol.
pub struct Flow {
    /// From the client to the server.
    way: Way,
    /// By the client.
    pub sent: Count,
    /// By the client.
    pub received: Count,
    /// Of its packets.
    pub span: Span,
    /// The one whose name it has, or else the first seen.
    pub application: Option<Application>,
    /// Its first name's row in that application's table.
    pub(crate) name: Option<u32>,
    /// Whether its client is known, and not a guess.
    settled: bool,
    pub(crate) requested: bool,
    syn: Option<u32>,
}

impl Flow {
    /// What IP carries in it.
    pub fn protocol(&self) -> Protocol {
        Protocol::Ip(self.way.protocol)
    }

    /// The end that opened it or made a request. Failing that, the first to send, unless only its port is below 1024.
    pub fn client(&self) -> SocketAddr {
        self.way.from.into()
    }

    /// The other end. Ports are 0 where there are none.
    pub fn server(&self) -> SocketAddr {
        self.way.to.into()
    }

    /// Takes `way` as the client's, unless that is known already.
    pub(crate) fn settle(&mut self, way: Way) {
        if !self.settled && self.way != way {
            (self.way, self.sent, self.received) = (way, self.received, self.sent);
        }
        self.settled = true;
    }
}

#[derive(Default)]
pub struct Flows {
    /// In the order in which they began.
    pub all: Vec<Flow>,
    /// The latest between each pair of ends.
    current: IndexMap<Way, u32>,
}

impl Flows {
    pub fn get(&mut self, way: Way) -> Option<&mut Flow> {
        self.all.get_mut(*self.current.get(&way.either())? as usize)
    }

    /// Counts a packet, if there is room. `syn` is the sequence number of one that opens a connection.
    pub fn add(&mut self, way: Way, syn: Option<u32>, count: Count, span: Span) -> Option<&mut Flow> {
        let key = way.either();
        let reopened = |flow: &Flow| match (syn, flow.syn) {
            (Some(new), Some(old)) => new != old && flow.way == way,
            // An answer may be captured ahead of its SYN.
            (Some(_), None) => !(flow.settled && flow.sent.packets == 0),
            (None, _) => false,
        };
        let index = match self.current.get(&key) {
            Some(&index) if !reopened(&self.all[index as usize]) => index as usize,
            known if self.all.len() >= MOST_FLOWS => {
                if known.is_some() {
                    self.current.swap_remove(&key);
                }
                return None;
            }
            _ => {
                self.current.insert(key, self.all.len() as u32);
                self.all.push(Flow {
                    way: if way.from.1 < 1024 && way.to.1 >= 1024 { way.back() } else { way },
                    sent: Count::default(),
                    received: Count::default(),
                    span,
                    application: None,
                    name: None,
                    settled: false,
                    requested: false,
                    syn,
                });
                self.all.len() - 1
            }
        };
        let flow = &mut self.all[index];
        if syn.is_some() {
            flow.syn = flow.syn.or(syn);
            flow.settle(way);
        }
        *(if flow.way == way { &mut flow.sent } else { &mut flow.received }) += count;
        flow.span += span;
        Some(flow)
    }
}
