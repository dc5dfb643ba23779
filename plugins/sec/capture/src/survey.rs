//! Takes each frame to the totals and the tables.

use std::net::IpAddr;

use etherparse::{TcpSlice, UdpSlice};

use crate::cursor::Cursor;
use crate::file::{Format, Frame};
use crate::flows::{Application, Flow, Way};
use crate::fragments::Fragments;
use crate::gaps::{Gap, Gaps};
use crate::names::Name;
use crate::packet::{self, Datagram, Protocol};
use crate::streams::{Segment, Streams};
use crate::tables::Tables;
use crate::tally::{Count, Span};

/// Which packets to look at. It applies before the tables, so it reaches what full ones leave out.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Filter {
    /// At either end.
    pub host: Option<IpAddr>,
    /// At either end.
    pub port: Option<u16>,
}

/// What a capture holds. All but `format`, `total` and `span` are of the packets that passed the filter.
pub struct Summary {
    /// Of the file.
    pub format: Format,
    /// Of the file.
    pub total: Count,
    /// Of the file.
    pub span: Span,
    /// Each packet is in one.
    pub protocols: Vec<(Protocol, Count)>,
    /// In the order of their first packets, as the names are.
    pub flows: Vec<Flow>,
    /// A row for each name and type.
    pub dns: Vec<Name>,
    /// Server names.
    pub tls: Vec<Name>,
    /// Hosts.
    pub http: Vec<Name>,
    /// With how often each was met. The gravest are first.
    pub gaps: Vec<(Gap, u64)>,
}

impl Summary {
    /// The first name seen in a flow.
    pub fn name(&self, flow: &Flow) -> Option<&str> {
        let table = match flow.application? {
            Application::Dns => &self.dns,
            Application::Tls => &self.tls,
            _ => &self.http,
        };
        Some(table.get(flow.name? as usize)?.name.as_str())
    }
}

#[derive(Default)]
pub struct Survey {
    total: Count,
    span: Span,
    fragments: Fragments,
    transport: Transport,
}

#[derive(Default)]
struct Transport {
    filter: Filter,
    streams: Streams,
    tables: Tables,
}

impl Survey {
    pub fn new(filter: Filter) -> Self {
        Self { transport: Transport { filter, ..Transport::default() }, ..Self::default() }
    }

    pub fn add(&mut self, frame: &Frame) {
        let count = Count { packets: 1, bytes: frame.length.into() };
        self.total += count;
        self.span += Span::at(frame.time);
        let transport = &mut self.transport;
        match packet::datagram(frame) {
            Ok((datagram, _))
                if transport
                    .filter
                    .host
                    .is_some_and(|host| host != datagram.source && host != datagram.destination) => {}
            Ok((datagram, None)) => transport.add(&datagram, true),
            Ok((datagram, Some(fragment))) => {
                self.fragments.add(&datagram, &fragment, &mut |datagram, whole| transport.add(&datagram, whole));
            }
            Err(protocol) => {
                if transport.filter == Filter::default() {
                    transport.tables.count(protocol, count);
                }
                // What the filter asks for may be inside.
                if protocol.hides() {
                    transport.tables.gaps.add(Gap::Unread(protocol), 1);
                }
            }
        }
    }

    pub fn finish(mut self, format: Format, of_file: Gaps) -> Summary {
        self.fragments.flush(&mut |datagram, whole| self.transport.add(&datagram, whole));
        drop(self.fragments);
        let Transport { mut streams, mut tables, .. } = self.transport;
        streams.finish(&mut |way, event| tables.note(way, event));
        drop(streams);
        let Tables { protocols, flows, dns, tls, http, mut gaps } = tables;
        let late = flows.all.iter().filter(|flow| flow.application == Some(Application::Tls) && !flow.requested);
        gaps.add(Gap::NoHello, late.count() as u64);
        of_file.0.into_iter().for_each(|(gap, count)| gaps.add(gap, count));
        let (dns, tls, http) = (dns.into_rows(), tls.into_rows(), http.into_rows());
        Summary {
            format,
            total: self.total,
            span: self.span,
            protocols,
            flows: flows.all,
            dns,
            tls,
            http,
            gaps: gaps.0,
        }
    }
}

impl Transport {
    fn add(&mut self, datagram: &Datagram, whole: bool) {
        let (protocol, tables) = (Protocol::Ip(datagram.protocol), &mut self.tables);
        let has_ports = matches!(protocol, Protocol::TCP | Protocol::UDP);
        // A snap length may leave the ports and not the rest of the header.
        let mut header = Cursor(datagram.payload);
        let ports = header.short().zip(header.short()).filter(|_| has_ports);
        let unknown = protocol.hides() || has_ports && ports.is_none();
        let wanted = self.filter.port.is_none_or(|port| ports.is_some_and(|(from, to)| port == from || port == to));
        if wanted || unknown {
            tables.gaps.add(Gap::Fragments, (!whole).into());
            tables.gaps.add(Gap::Snapped, if whole && datagram.missing > 0 { datagram.count.packets } else { 0 });
        }
        if protocol.hides() {
            tables.gaps.add(Gap::Unread(protocol), datagram.count.packets);
        }
        if !wanted {
            return;
        }
        tables.count(protocol, datagram.count);
        let (from, to) = ports.unwrap_or_default();
        let way = Way { protocol: datagram.protocol, from: (datagram.source, from), to: (datagram.destination, to) };
        match protocol {
            Protocol::TCP if let Ok(tcp) = TcpSlice::from_slice(datagram.payload) => self.tcp(way, datagram, &tcp),
            Protocol::UDP if let Ok(udp) = UdpSlice::from_slice_lax(datagram.payload) => {
                tables.flow(way, None, datagram);
                tables.udp(way, udp.payload());
            }
            _ => {
                if has_ports && whole && datagram.missing == 0 {
                    tables.gaps.add(Gap::Unread(Protocol::Malformed), datagram.count.packets);
                }
                if !has_ports || ports.is_some() {
                    tables.flow(way, None, datagram);
                }
            }
        }
    }

    fn tcp(&mut self, way: Way, datagram: &Datagram, tcp: &TcpSlice) {
        let (sequence, syn, payload, missing) = (tcp.sequence_number(), tcp.syn(), tcp.payload(), datagram.missing);
        let sink = &mut |streams: &mut Streams, tables: &mut Tables, payload, missing| {
            streams.add(&Segment { way, sequence, syn, payload, missing }, &mut |way, event| tables.note(way, event));
        };
        // What an earlier connection on these ports left unfinished belongs to its own flow.
        if syn {
            sink(&mut self.streams, &mut self.tables, &[], 0);
        }
        if let Some(flow) = self.tables.flow(way, (syn && !tcp.ack()).then_some(sequence), datagram)
            && syn
            && tcp.ack()
        {
            flow.settle(way.back());
        }
        // A FIN shows whether the last bytes before it were captured. A reset's bytes are not part of the stream.
        if (!payload.is_empty() || missing > 0 || tcp.fin()) && !tcp.rst() {
            sink(&mut self.streams, &mut self.tables, payload, missing);
        }
    }
}
