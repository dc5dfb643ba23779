//! From a frame to the IP datagram in it.

use std::fmt;
use std::net::IpAddr;

use etherparse::{EtherType, IpNumber, Ipv6ExtensionSlice, LaxIpSlice, SingleVlanSlice};

use crate::file::Frame;
use crate::tally::{Count, Span};

/// The innermost protocol of a packet that is known without its ports.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Protocol {
    /// In IPv4 or IPv6.
    Ip(u8),
    /// By EtherType. 0 is for 802.2 frames, which have none.
    Ether(u16),
    /// A link type that is not read.
    Link(u16),
    /// Its headers are cut or make no sense.
    Malformed,
    /// Any for which a table had no room.
    Other,
}

impl Protocol {
    pub(crate) const TCP: Self = Self::Ip(IpNumber::TCP.0);
    pub(crate) const UDP: Self = Self::Ip(IpNumber::UDP.0);

    /// Whether there can be flows or names inside it that are not read.
    pub(crate) fn hides(self) -> bool {
        !matches!(
            self,
            Self::Ip(1 | 2 | 6 | 17 | 58 | 59 | 88 | 89 | 103 | 112)
                | Self::Ether(0 | 0x0806 | 0x8035 | 0x8809 | 0x8863 | 0x888e | 0x88cc | 0x88f7 | 0x9000)
        )
    }
}

impl fmt::Display for Protocol {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::Ip(1) => "ICMP",
            Self::Ip(2) => "IGMP",
            Self::Ip(4) => "IPv4-in-IP",
            Self::Ip(6) => "TCP",
            Self::Ip(17) => "UDP",
            Self::Ip(41) => "IPv6-in-IP",
            Self::Ip(47) => "GRE",
            Self::Ip(50) => "ESP",
            Self::Ip(58) => "ICMPv6",
            Self::Ip(89) => "OSPF",
            Self::Ip(112) => "VRRP",
            Self::Ip(132) => "SCTP",
            Self::Ip(number) => return write!(out, "IP protocol {number}"),
            Self::Ether(0) => "LLC",
            Self::Ether(0x0806) => "ARP",
            Self::Ether(0x8847) => "MPLS",
            Self::Ether(0x8864) => "PPPoE",
            Self::Ether(0x888e) => "EAPOL",
            Self::Ether(0x88cc) => "LLDP",
            Self::Ether(0x88e5) => "MACsec",
            Self::Ether(number) => return write!(out, "EtherType {number:#06x}"),
            Self::Link(number @ (105 | 119 | 127 | 163)) => return write!(out, "Wi-Fi (link type {number})"),
            Self::Link(number) => return write!(out, "link type {number}"),
            Self::Malformed => "malformed",
            Self::Other => "other protocols",
        })
    }
}

/// One packet's, or that of several fragments.
pub struct Datagram<'a> {
    pub source: IpAddr,
    pub destination: IpAddr,
    pub protocol: u8,
    pub payload: &'a [u8],
    /// How many more bytes were sent than captured.
    pub missing: usize,
    pub count: Count,
    pub span: Span,
}

pub struct Fragment {
    pub id: u32,
    pub offset: usize,
    pub last: bool,
}

/// The error is what the frame holds instead.
pub fn datagram<'a>(frame: &Frame<'a>) -> Result<(Datagram<'a>, Option<Fragment>), Protocol> {
    let bytes = network_layer(frame.link, frame.bytes)?;
    let (ip, error) = LaxIpSlice::from_slice(bytes).map_err(|_| Protocol::Malformed)?;
    let (mut protocol, mut payload) = (ip.payload().ip_number, ip.payload().payload);
    let (header, stated, fragment) = match &ip {
        LaxIpSlice::Ipv4(ip) => {
            let header = ip.header();
            let fragment = header.is_fragmenting_payload().then(|| Fragment {
                id: u32::from(header.protocol().0) << 16 | u32::from(header.identification()),
                offset: header.fragments_offset().byte_offset().into(),
                last: !header.more_fragments(),
            });
            if fragment.is_some() {
                protocol = header.protocol();
            }
            (header.slice().len(), usize::from(header.total_len()), fragment)
        }
        LaxIpSlice::Ipv6(ip) => {
            let (mut end, mut fragment) = (40, None);
            for extension in ip.extensions().clone() {
                end += match extension {
                    Ipv6ExtensionSlice::Fragment(header) if header.is_fragmenting_payload() => {
                        let offset = header.fragment_offset().byte_offset().into();
                        fragment =
                            Some(Fragment { id: header.identification(), offset, last: !header.more_fragments() });
                        protocol = header.next_header();
                        break;
                    }
                    Ipv6ExtensionSlice::Fragment(header) => header.slice().len(),
                    Ipv6ExtensionSlice::Authentication(header) => header.slice().len(),
                    Ipv6ExtensionSlice::HopByHop(header)
                    | Ipv6ExtensionSlice::Routing(header)
                    | Ipv6ExtensionSlice::DestinationOptions(header) => header.slice().len(),
                };
            }
            (end + 8, 40 + usize::from(ip.header().payload_length()), fragment)
        }
    };
    if fragment.is_some() {
        // etherparse reads on into a fragment as if it began with headers.
        payload = bytes.get(header..stated.min(bytes.len())).ok_or(Protocol::Malformed)?;
    } else if error.is_some() {
        return Err(Protocol::Malformed);
    }
    let datagram = Datagram {
        source: ip.source_addr(),
        destination: ip.destination_addr(),
        protocol: protocol.0,
        payload,
        missing: stated.saturating_sub(bytes.len()),
        count: Count { packets: 1, bytes: frame.length.into() },
        span: Span::at(frame.time),
    };
    Ok((datagram, fragment))
}

/// The bytes from the IP header on.
fn network_layer(link: u16, frame: &[u8]) -> Result<&[u8], Protocol> {
    let (type_at, header) = match link {
        // Raw IP has several numbers.
        12 | 14 | 101 | 228 | 229 => return Ok(frame),
        // BSD's loopback has an address family, in either byte order. The systems disagree on IPv6's.
        0 | 108 => {
            return match frame.split_first_chunk() {
                Some(([2 | 24 | 28 | 30, 0, 0, 0] | [0, 0, 0, 2 | 24 | 28 | 30], rest)) => Ok(rest),
                _ => Err(Protocol::Link(link)),
            };
        }
        // Ethernet, then Linux's two cooked headers.
        1 => (12, 14),
        113 => (14, 16),
        276 => (0, 20),
        _ => return Err(Protocol::Link(link)),
    };
    let mut rest = frame.get(header..).ok_or(Protocol::Malformed)?;
    let mut kind = EtherType(u16::from_be_bytes([frame[type_at], frame[type_at + 1]]));
    loop {
        (kind, rest) = match (kind, rest) {
            (EtherType::IPV4 | EtherType::IPV6, _) => return Ok(rest),
            (EtherType::VLAN_TAGGED_FRAME | EtherType::PROVIDER_BRIDGING | EtherType::VLAN_DOUBLE_TAGGED_FRAME, _) => {
                let tag = SingleVlanSlice::from_slice(rest).map_err(|_| Protocol::Malformed)?;
                (tag.ether_type(), tag.payload_slice())
            }
            // A length, then SNAP.
            (EtherType(..1536), [0xaa, 0xaa, 3, 0, 0, 0, high, low, rest @ ..]) => {
                (EtherType(u16::from_be_bytes([*high, *low])), rest)
            }
            (EtherType(..1536), _) => return Err(Protocol::Ether(0)),
            (EtherType(other), _) => return Err(Protocol::Ether(other)),
        };
    }
}
