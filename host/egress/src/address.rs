//! Which addresses are not on the public internet.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

/// The first match counts.
const IPV4: &[([u8; 4], u32, &str)] = &[
    ([169, 254, 169, 254], 32, "a cloud's metadata address"),
    ([168, 63, 129, 16], 32, "a cloud's metadata address"),
    ([0, 0, 0, 0], 8, "an address of this machine"),
    ([127, 0, 0, 0], 8, "a loopback address"),
    ([10, 0, 0, 0], 8, "a private address"),
    ([172, 16, 0, 0], 12, "a private address"),
    ([192, 168, 0, 0], 16, "a private address"),
    ([100, 64, 0, 0], 10, "a carrier-grade NAT address"),
    ([169, 254, 0, 0], 16, "a link-local address"),
    ([224, 0, 0, 0], 4, "a multicast address"),
    ([192, 0, 0, 0], 24, "a reserved address"),
    ([192, 0, 2, 0], 24, "a reserved address"),
    ([192, 88, 99, 0], 24, "a reserved address"),
    ([198, 18, 0, 0], 15, "a reserved address"),
    ([198, 51, 100, 0], 24, "a reserved address"),
    ([203, 0, 113, 0], 24, "a reserved address"),
    ([240, 0, 0, 0], 4, "a reserved address"),
];

/// What kind of address this is, if it is not a public one.
pub(crate) fn special_kind(address: IpAddr) -> Option<&'static str> {
    match carried(address) {
        address @ IpAddr::V4(_) => {
            IPV4.iter().find(|&&(start, bits, _)| is_within(address, start.into(), bits)).map(|&(.., kind)| kind)
        }
        IpAddr::V6(Ipv6Addr::LOCALHOST) => Some("a loopback address"),
        IpAddr::V6(Ipv6Addr::UNSPECIFIED) => Some("an address of this machine"),
        IpAddr::V6(address) => match address.segments() {
            [0xfc00..=0xfdff | 0xfec0..=0xfeff, ..] => Some("a private address"),
            [0xfe80..=0xfebf, ..] => Some("a link-local address"),
            [0xff00..=0xffff, ..] => Some("a multicast address"),
            // Teredo and the other protocol assignments, and the two blocks for documentation.
            [0x2001, 0..=0x1ff | 0xdb8, ..] | [0x3fff, 0..=0xfff, ..] => Some("a reserved address"),
            [0x2000..=0x3fff, ..] => None,
            _ => Some("a reserved address"),
        },
    }
}

/// The IPv4 address that a mapped, NAT64 or 6to4 address leads to. Any other is itself.
pub(crate) fn carried(address: IpAddr) -> IpAddr {
    let IpAddr::V6(long) = address else { return address };
    match long.segments() {
        [0, 0, 0, 0, 0, 0xffff, high, low] | [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => {
            Ipv4Addr::from_bits(u32::from(high) << 16 | u32::from(low)).into()
        }
        _ => address,
    }
}

/// Whether the first `bits` of the two are the same.
pub(crate) fn is_within(address: IpAddr, start: IpAddr, bits: u32) -> bool {
    match (address, start) {
        (IpAddr::V4(a), IpAddr::V4(b)) => (a.to_bits() ^ b.to_bits()).leading_zeros() >= bits,
        (IpAddr::V6(a), IpAddr::V6(b)) => (a.to_bits() ^ b.to_bits()).leading_zeros() >= bits,
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_that_are_not_public_are_known_in_every_form() {
        for (kind, addresses) in [
            ("loopback", "127.0.0.1 127.255.255.254 ::1 ::ffff:127.0.0.1 64:ff9b::7f00:1 2002:7f00:1::"),
            ("this machine", "0.0.0.0 0.1.2.3 ::"),
            ("private", "10.0.0.1 172.16.0.0 172.31.255.255 192.168.1.1 fd00:ec2::254 fec0::1 64:ff9b::a00:1"),
            ("metadata", "169.254.169.254 168.63.129.16 ::ffff:a9fe:a9fe 64:ff9b::a9fe:a9fe"),
            ("link-local", "169.254.170.2 fe80::1"),
            ("NAT", "100.64.0.0 100.100.100.200 100.127.255.255"),
            ("multicast", "224.0.0.1 239.255.255.250 ff02::1"),
            ("reserved", "255.255.255.255 198.19.0.1 192.0.0.192 ::7f00:1 ::ffff:0:7f00:1 64:ff9b:1::1 2001::1"),
        ] {
            for address in addresses.split(' ') {
                let found = special_kind(address.parse().unwrap());
                assert!(found.is_some_and(|found| found.contains(kind)), "{address}: {found:?}");
            }
        }
    }

    #[test]
    fn their_neighbours_are_public() {
        let public = "9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 172.15.255.255 172.32.0.0 223.255.255.255 \
                      2001:200::1 2a00::1 ::ffff:11.0.0.1 64:ff9b::b00:1";
        for address in public.split(' ') {
            assert_eq!(special_kind(address.parse().unwrap()), None, "{address}");
        }
    }
}
