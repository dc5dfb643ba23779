//! Enters what was seen in the tables.

use std::net::SocketAddr;

use crate::dns::{self, RecordType};
use crate::flows::{Application, Flow, Flows, Way};
use crate::gaps::{Gap, Gaps};
use crate::names::{Names, Row};
use crate::packet::{Datagram, Protocol};
use crate::stream::Event;
use crate::tally::Count;

const MOST_PROTOCOLS: usize = 24;
const TUNNELS: [(u16, &str); 9] = [
    (1194, "OpenVPN"),
    (1701, "L2TP"),
    (2152, "GTP"),
    (3544, "Teredo"),
    (4500, "IPsec"),
    (4789, "VXLAN"),
    (6081, "Geneve"),
    (8472, "Linux's VXLAN"),
    (51820, "WireGuard"),
];

#[derive(Default)]
pub struct Tables {
    pub protocols: Vec<(Protocol, Count)>,
    pub flows: Flows,
    pub dns: Names,
    pub tls: Names,
    pub http: Names,
    pub gaps: Gaps,
}

impl Tables {
    pub fn count(&mut self, protocol: Protocol, count: Count) {
        if let Some((_, sum)) = self.protocols.iter_mut().find(|(known, _)| *known == protocol) {
            *sum += count;
        } else if self.protocols.len() < MOST_PROTOCOLS
            || matches!(protocol, Protocol::TCP | Protocol::UDP | Protocol::Other)
        {
            self.protocols.push((protocol, count));
        } else {
            self.count(Protocol::Other, count);
        }
    }

    pub fn flow(&mut self, way: Way, syn: Option<u32>, datagram: &Datagram) -> Option<&mut Flow> {
        let flow = self.flows.add(way, syn, datagram.count, datagram.span);
        if flow.is_none() {
            self.gaps.add(Gap::FlowsFull, datagram.count.packets);
        }
        flow
    }

    pub fn udp(&mut self, way: Way, payload: &[u8]) {
        let uses = |port| way.from.1 == port || way.to.1 == port;
        // A long header with version 1, version 2 or a draft's. A short one shows nothing, so there the port decides.
        let quic = matches!(
            payload,
            [0xc0..=0xff, 0, 0, 0, 1, 0..=20, ..]
                | [0xc0..=0xff, 0x6b, 0x33, 0x43, 0xcf, ..]
                | [0xc0..=0xff, 0xff, 0, 0, 1..=34, 0..=20, ..]
        );
        if dns::PORTS.into_iter().any(uses) {
            self.note(way, Event::Dns(dns::Message::read(payload, uses(dns::MULTICAST_PORT))));
        } else if let Some(message) = dns::Message::recognise(payload) {
            self.note(way, Event::Dns(message));
        } else if matches!(payload, [0x14..=0x17, 0xfe, 0xfd | 0xff, ..]) {
            self.gaps.add(Gap::Opaque("DTLS"), 1);
        } else if quic || uses(443) && matches!(payload, [0x40..0x80, ..]) {
            self.gaps.add(Gap::Opaque("QUIC"), 1);
            self.note(way, Event::Carries(Application::Quic));
        } else if let Some((_, name)) = TUNNELS.iter().find(|(port, _)| *port == way.to.1) {
            self.gaps.add(Gap::Tunnel(name), 1);
        }
    }

    pub fn note(&mut self, way: Way, event: Event) {
        match event {
            Event::Gap(gap) => self.gaps.add(gap, 1),
            Event::Carries(application) => {
                if let Some(flow) = self.flows.get(way) {
                    flow.application.get_or_insert(application);
                }
            }
            Event::Dns(message) => self.dns(way, &message),
            Event::Hello(hello) => {
                self.gaps.add(Gap::Broken("ClientHellos"), (!hello.whole).into());
                self.gaps.add(Gap::Opaque("DNS over TLS"), (way.to.1 == 853).into());
                if hello.name.is_none() && !hello.whole {
                    label(&mut self.flows, way, Application::Tls, None);
                } else if let Some(mut row) = self.row(way, Application::Tls, &hello.name.unwrap_or_default(), None) {
                    row.name.requests += 1;
                    row.name.encrypted_hello |= hello.encrypted;
                    hello.protocols.iter().for_each(|protocol| row.detail(protocol));
                }
            }
            Event::Request(mut request, whole) => {
                self.gaps.add(Gap::Broken("HTTP requests"), (!whole).into());
                if request.hosts.is_empty() && whole {
                    request.hosts.push(String::new());
                }
                for host in &request.hosts {
                    if let Some(mut row) = self.row(way, Application::Http, host, None) {
                        row.name.requests += 1;
                        row.detail(&request.line);
                    }
                }
            }
        }
    }

    fn dns(&mut self, way: Way, message: &dns::Message) {
        self.gaps.add(Gap::Broken("DNS messages"), (!message.whole).into());
        // A response to a group is an announcement, and the group is nobody's client.
        let announced = way.to.0.is_multicast();
        let way = if message.response && !announced { way.back() } else { way };
        // mDNS and zone transfers answer with no one question, so each record goes under its own name.
        let by_question = message.questions.len() == 1 && !announced;
        for (name, kind) in message.questions.iter().filter(|_| by_question || !message.response) {
            let Some(mut row) = self.row(way, Application::Dns, name, Some(*kind)) else { continue };
            if !message.response {
                row.name.requests += 1;
                continue;
            }
            row.name.responses += 1;
            message.error().iter().for_each(|error| row.detail(error));
            for answer in &message.answers {
                row.detail(&if answer.kind == *kind {
                    answer.value.clone()
                } else {
                    format!("{} {}", answer.kind, answer.value)
                });
            }
        }
        for answer in message.answers.iter().filter(|_| !by_question) {
            if let Some(mut row) = self.row(way, Application::Dns, &answer.name, Some(answer.kind)) {
                row.name.responses += 1;
                row.detail(&answer.value);
            }
        }
    }

    /// The row for a name that the client on `way` asked for, if there is room.
    fn row(&mut self, way: Way, application: Application, name: &str, kind: Option<RecordType>) -> Option<Row<'_>> {
        let table = match application {
            Application::Dns => &mut self.dns,
            Application::Tls => &mut self.tls,
            _ => &mut self.http,
        };
        let mut row = table.row(name, kind);
        match &mut row {
            Some(row) => row.server(&SocketAddr::from(way.to).to_string()),
            None => self.gaps.add(Gap::NamesFull(application.name()), 1),
        }
        label(&mut self.flows, way, application, row.as_ref().filter(|_| !name.is_empty()).map(|row| row.index));
        row
    }
}

/// Notes a request on its flow.
fn label(flows: &mut Flows, way: Way, application: Application, name: Option<u32>) {
    if let Some(flow) = flows.get(way) {
        flow.settle(way);
        flow.requested = true;
        if flow.name.is_none() {
            (flow.application, flow.name) = (Some(application), name);
        }
    }
}
