//! Puts IP fragments together.
//!
//! etherparse's pool has no bound, and gives nothing back of a datagram that stays incomplete.

use std::net::IpAddr;

use etherparse::{IpNumber, Ipv6ExtensionsSlice};
use indexmap::IndexMap;

use crate::packet::{Datagram, Fragment};
use crate::tally::{Count, Span};

const MOST_DATAGRAMS: usize = 4096;
const MOST_BYTES: usize = 8 << 20;
const MOST_PIECES: usize = 256;
/// As on Linux. Senders reuse their ids, so old pieces must not meet new ones.
const PATIENCE_NANOSECONDS: u64 = 30_000_000_000;

type Key = (IpAddr, IpAddr, u32);
/// Takes a datagram, and whether all of its fragments were seen.
type Deliver<'a> = &'a mut dyn FnMut(Datagram, bool);

#[derive(Default)]
pub struct Fragments {
    waiting: IndexMap<Key, Pieces>,
    bytes: usize,
}

#[derive(Default)]
struct Pieces {
    /// Each one's start, its end as sent, and what was captured of it. In order of start.
    pieces: Vec<(usize, usize, Vec<u8>)>,
    length: Option<usize>,
    protocol: u8,
    bytes: usize,
    count: Count,
    span: Span,
}

impl Fragments {
    pub fn add(&mut self, datagram: &Datagram, fragment: &Fragment, deliver: Deliver) {
        let key = (datagram.source, datagram.destination, fragment.id);
        if let Some(held) = self.waiting.get(&key)
            && let (Some((first, _)), Some((now, _))) = (held.span.ends(), datagram.span.ends())
            && now.0.abs_diff(first.0) > PATIENCE_NANOSECONDS
        {
            self.release(key, deliver);
        }
        let held = self.waiting.entry(key).or_default();
        let (start, end) = (fragment.offset, fragment.offset + datagram.payload.len() + datagram.missing);
        if start == 0 || held.pieces.is_empty() {
            held.protocol = datagram.protocol;
        }
        if fragment.last {
            held.length = Some(end);
        }
        held.pieces
            .insert(held.pieces.partition_point(|piece| piece.0 <= start), (start, end, datagram.payload.into()));
        held.count += datagram.count;
        held.span += datagram.span;
        let weight = datagram.payload.len() + 64;
        held.bytes += weight;
        self.bytes += weight;
        if held.complete() || held.pieces.len() >= MOST_PIECES {
            self.release(key, deliver);
        }
        if self.waiting.len() > MOST_DATAGRAMS || self.bytes > MOST_BYTES {
            self.flush(deliver);
        }
    }

    pub fn flush(&mut self, deliver: Deliver) {
        self.bytes = 0;
        self.waiting.drain(..).for_each(|(key, held)| held.deliver(key, deliver));
    }

    fn release(&mut self, key: Key, deliver: Deliver) {
        if let Some(held) = self.waiting.swap_remove(&key) {
            self.bytes -= held.bytes;
            held.deliver(key, deliver);
        }
    }
}

impl Pieces {
    fn complete(&self) -> bool {
        let reach = || self.pieces.iter().try_fold(0, |reach, piece| (piece.0 <= reach).then_some(piece.1.max(reach)));
        self.length.is_some() && reach() >= self.length
    }

    /// With as much of its start as there is.
    fn deliver(self, (source, destination, _): Key, deliver: Deliver) {
        let mut joined = Vec::new();
        for (start, _, bytes) in &self.pieces {
            let Some(known) = joined.len().checked_sub(*start) else { break };
            joined.extend_from_slice(bytes.get(known..).unwrap_or_default());
        }
        let missing = self.length.unwrap_or(0).saturating_sub(joined.len());
        let (_, IpNumber(protocol), payload, _) = Ipv6ExtensionsSlice::from_slice_lax(IpNumber(self.protocol), &joined);
        let datagram = Datagram { source, destination, protocol, payload, missing, count: self.count, span: self.span };
        deliver(datagram, self.complete());
    }
}
