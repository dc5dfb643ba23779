//! Packets and files that loopback cannot make.

pub const RAW: u32 = 101;
pub const SYN: u8 = 2;
pub const ACK: u8 = 0x10;

pub fn header(link: u32) -> Vec<u8> {
    [0xa1b2_c3d4, 0x4_0002, 0, 0, 262_144, link].map(u32::to_le_bytes).concat()
}

pub fn record(packet: &[u8]) -> Vec<u8> {
    let length = (packet.len() as u32).to_le_bytes();
    [&[0, 0, 0, 0x60, 0, 0, 0, 0], &length[..], &length, packet].concat()
}

pub fn pcap(link: u32, packets: &[Vec<u8>]) -> Vec<u8> {
    [header(link), packets.iter().map(|packet| record(packet)).collect::<Vec<_>>().concat()].concat()
}

/// The frames in a little-endian pcap file.
pub fn frames(file: &[u8]) -> Vec<Vec<u8>> {
    let (mut rest, mut frames) = (&file[24..], Vec::new());
    while let Some(header) = rest.split_off(..16) {
        let length = u32::from_le_bytes(header[8..12].try_into().unwrap());
        frames.push(rest.split_off(..length as usize).unwrap().to_vec());
    }
    frames
}

/// A big-endian pcapng block.
pub fn block(kind: u32, parts: &[&[u8]]) -> Vec<u8> {
    let mut body = parts.concat();
    body.resize(body.len().next_multiple_of(4), 0);
    let length = (body.len() as u32 + 12).to_be_bytes();
    [&kind.to_be_bytes()[..], &length, &body, &length].concat()
}

/// From the nth address in 10.0.0.0/8 to 192.0.2.1.
pub fn ip(client: u32, protocol: u8, payload: &[u8]) -> Vec<u8> {
    let (length, source) = ((payload.len() as u16 + 20).to_be_bytes(), (10 << 24 | client).to_be_bytes());
    [&[0x45, 0], &length[..], &[0, 0, 0, 0, 64, protocol, 0, 0], &source, &[192, 0, 2, 1], payload].concat()
}

pub fn udp(client: u32, port: u16, payload: &[u8]) -> Vec<u8> {
    ip(client, 17, &[&[0x9c, 0x40], &port.to_be_bytes()[..], &counted(8, payload)[..2], &[0, 0], payload].concat())
}

pub fn tcp(client: u32, port: u16, sequence: u32, flags: u8, payload: &[u8]) -> Vec<u8> {
    let rest = [0, 0, 0, 1, 0x50, flags, 0xff, 0xff, 0, 0, 0, 0];
    ip(client, 6, &[&[0x9c, 0x40], &port.to_be_bytes()[..], &sequence.to_be_bytes(), &rest, payload].concat())
}

/// After their length plus `extra`.
pub fn counted(extra: u16, bytes: &[u8]) -> Vec<u8> {
    [&(bytes.len() as u16 + extra).to_be_bytes()[..], bytes].concat()
}

pub fn query(labels: &[&[u8]]) -> Vec<u8> {
    let mut message = vec![0, 1, 1, 0, 0, 1, 0, 0, 0, 0, 0, 0];
    for label in labels {
        message.push(label.len() as u8);
        message.extend_from_slice(label);
    }
    message.extend_from_slice(&[0, 0, 1, 0, 1]);
    message
}

/// A ClientHello in records of at most `size` bytes. `before` is other extensions.
pub fn hello(name: &[u8], before: &[u8], size: usize) -> Vec<u8> {
    let names = counted(0, &[&[0], &counted(0, name)[..]].concat());
    let extensions = counted(0, &[before, &[0, 0], &counted(0, &names)].concat());
    let body = [&[3, 3], &[7; 32][..], &[0, 0, 2, 0x13, 1, 1, 0], &extensions].concat();
    let message = [&[1, 0], &counted(0, &body)[..]].concat();
    message.chunks(size).map(|part| [&[0x16, 3, 1], &counted(0, part)[..]].concat()).collect::<Vec<_>>().concat()
}

pub fn request(host: &[u8]) -> Vec<u8> {
    [b"GET / HTTP/1.1\r\nHost: ", host, b"\r\n\r\n"].concat()
}
