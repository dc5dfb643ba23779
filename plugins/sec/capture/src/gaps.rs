//! What was in a capture and was not read.

use crate::Protocol;

/// A damaged file can name thousands of link types and EtherTypes.
const MOST_UNREAD: usize = 12;

/// A reason why a name or a flow may be missing from a summary.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gap {
    /// The file ends in the record at this position.
    Truncated(u64),
    /// The record at this position makes no sense, so the next cannot be found.
    Corrupt(u64),
    /// The gzip stream fails after this many bytes of output.
    Gzip(u64),
    /// Packets that the flow table had no room for.
    FlowsFull,
    /// Sightings that the named table had no room for.
    NamesFull(&'static str),
    /// Packets that the capturing program says it lost.
    Dropped,
    /// pcapng blocks that may hold packets, of an obsolete or unknown type.
    Blocks,
    /// Packets whose time is impossible.
    Time,
    /// Packets cut by a snap length.
    Snapped,
    /// Packets of a protocol that may carry others.
    Unread(Protocol),
    /// Packets on the port of the named tunnel.
    Tunnel(&'static str),
    /// Packets of the named protocol, whose names are encrypted or compressed.
    Opaque(&'static str),
    /// IP datagrams that lack a fragment.
    Fragments,
    /// Stretches of a TCP stream that were not captured.
    Holes,
    /// Messages of the named kind that are cut short or malformed.
    Broken(&'static str),
    /// TLS connections that began before the capture did.
    NoHello,
}

impl Gap {
    /// In a sentence, given how often it was met.
    pub fn describe(self, count: u64) -> String {
        let narrow = "Narrow the call with host or port.";
        let what = match self {
            Self::Truncated(at) => return format!("The file is cut short in the record at byte {at}."),
            Self::Corrupt(at) => return format!("The record at byte {at} is corrupt, so the rest was not read."),
            Self::Gzip(at) => return format!("The gzip data is cut short or corrupt. {at} bytes of it were read."),
            Self::FlowsFull => return format!("The flow table is full. Packets in no listed flow: {count}. {narrow}"),
            Self::NamesFull(table) => {
                return format!("The {table} table is full. Sightings left out: {count}. {narrow}");
            }
            Self::Dropped => "Packets that the capturing program dropped",
            Self::Blocks => "Blocks of an obsolete or unknown type, which may hold packets",
            Self::Time => "Packets with an impossible time",
            Self::Snapped => "Packets cut by the snap length, whose names may be lost",
            Self::Unread(Protocol::Malformed) => "Packets whose headers are cut or malformed",
            Self::Unread(protocol) => &format!("Packets of {protocol}, whose contents were not read"),
            Self::Tunnel(name) => &format!("Packets to the port of {name}, a tunnel whose contents were not read"),
            Self::Opaque(name) => return format!("There is {name} traffic, whose names were not read."),
            Self::Fragments => "IP datagrams that lack a fragment",
            Self::Holes => "Stretches of TCP missing from the capture, which may have held names",
            Self::Broken(what) => &format!("{what} that are cut short or malformed"),
            Self::NoHello => "TLS connections whose ClientHello is not in the capture",
        };
        format!("{what}: {count}.")
    }
}

/// Each gap, and how often it was met.
#[derive(Default)]
pub struct Gaps(pub Vec<(Gap, u64)>);

impl Gaps {
    pub fn add(&mut self, gap: Gap, count: u64) {
        if count == 0 {
            return;
        }
        if let Some((_, sum)) = self.0.iter_mut().find(|(known, _)| *known == gap) {
            *sum = sum.saturating_add(count);
        } else if matches!(gap, Gap::Unread(protocol) if protocol != Protocol::Other)
            && self.0.iter().filter(|(known, _)| matches!(known, Gap::Unread(_))).count() >= MOST_UNREAD
        {
            self.add(Gap::Unread(Protocol::Other), count);
        } else {
            self.0.insert(self.0.partition_point(|(known, _)| *known < gap), (gap, count));
        }
    }
}
