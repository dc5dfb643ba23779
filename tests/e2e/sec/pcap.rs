//! `sec.pcap`.

mod craft;
mod real;

use std::fs::File;
use std::io::{BufWriter, Write};

use craft::{ACK, RAW, SYN, counted, hello, ip, query, request, tcp, udp};

use super::called;
use crate::support::{Agent, ErrorKind, Project, Value, json};

fn summary(agent: &Agent, path: &str) -> (String, Value) {
    called(agent, "sec.pcap", json!({ "path": path }))
}

fn rows(agent: &Agent, path: &str, part: &str) -> Vec<Value> {
    let (_, data) = called(agent, "sec.pcap", json!({ "path": path, "part": part, "limit": 1000 }));
    data[part]["rows"].as_array().unwrap().clone()
}

fn names(agent: &Agent, path: &str, part: &str) -> Vec<String> {
    rows(agent, path, part).iter().map(|row| row["name"].as_str().unwrap().to_owned()).collect()
}

/// One to a line.
fn gaps(agent: &Agent, path: &str) -> String {
    let (_, data) = summary(agent, path);
    data["partial"].as_array().unwrap().iter().map(|gap| gap.as_str().unwrap()).collect::<Vec<_>>().join("\n")
}

/// A workspace with these IP packets in `a`.
fn holding(packets: &[Vec<u8>]) -> (Project, Agent) {
    let project = Project::new(&[]);
    project.write("a", craft::pcap(RAW, packets));
    let agent = project.agent();
    (project, agent)
}

#[test]
fn hellos_are_found_however_they_are_sent() {
    let padding = [&[0, 21], &counted(0, &[0; 1500])[..]].concat();
    let (late, start) = (hello(b"wrapped.test", &padding, 16384), u32::MAX - 700);
    let mut packets = vec![
        // The name is in the second segment, which comes first. They overlap, and the sequence numbers wrap.
        tcp(1, 443, start - 1, SYN, b""),
        tcp(1, 443, start.wrapping_add(1000), ACK, &late[1000..]),
        tcp(1, 443, start, ACK, &late[..1200]),
        // The same ports again, with data in the SYN.
        tcp(1, 443, 5000, SYN, &hello(b"again.test", &[], 16384)),
        tcp(2, 53, 1, ACK, &hello(b"records.test", &[], 7)),
        tcp(3, 25, 1, ACK, b"STARTTLS\r\n"),
        tcp(3, 25, 11, ACK, &hello(b"mail.test", &[], 16384)),
        tcp(4, 443, 1, ACK, &hello(b"cover.test", &[0xfe, 0x0d, 0, 0], 16384)),
    ];
    packets.extend(hello(b"bytes.test", &[], 16384).iter().zip(1..).map(|(&byte, at)| tcp(5, 443, at, ACK, &[byte])));
    let (_project, agent) = holding(&packets);
    let all = ["wrapped.test", "again.test", "records.test", "mail.test", "cover.test", "bytes.test"];
    assert_eq!(names(&agent, "a", "tls"), all);
    let (text, data) = summary(&agent, "a");
    assert_eq!((&data["flows"]["total"], &data["partial"]), (&json!(6), &json!([])), "{text}");
    assert!(all.iter().all(|name| text.contains(&format!(" TLS {name}\n"))), "{text}");
    assert!(text.contains("cover.test (ECH) 1") && text.contains("the real name may be encrypted"), "{text}");
}

#[test]
fn odd_requests_and_queries_give_their_names() {
    let pipelined = [request(b"first.test"), request(b"FIRST.test"), b"GET / HTTP/1.0\r\n\r\n".into()].concat();
    let (_project, agent) = holding(&[
        tcp(1, 80, 1, ACK, &pipelined),
        tcp(2, 80, 1, ACK, b"GET http://user:word@target.test/a HTTP/1.1\nbad header\nhost: front.test\n\n"),
        // With no SYN, and the later one first.
        tcp(3, 80, 1000, ACK, &request(b"later.test")),
        tcp(3, 80, 1000 - request(b"earlier.test").len() as u32, ACK, &request(b"earlier.test")),
        tcp(4, 554, 1, ACK, b"OPTIONS rtsp://camera.test RTSP/1.0\r\n\r\n"),
        udp(5, 5300, &query(&[b"AnY", b"port"])),
        tcp(5, 5300, 1, ACK, &counted(0, &query(&[b"any", b"port"]))),
        udp(6, 5300, &[query(&[b"not", b"dns"]), vec![0]].concat()),
    ]);
    assert_eq!(
        names(&agent, "a", "http"),
        ["first.test", "", "target.test", "front.test", "later.test", "earlier.test"]
    );
    let (text, _) = summary(&agent, "a");
    assert!(text.starts_with("pcap: 8 packets") && text.contains("answers)\n  AnY.port A 2/0\nNo TLS"), "{text}");
}

#[test]
fn what_is_present_and_not_read_is_said() {
    let mut fragment = udp(1, 53, &query(&[b"fragment"]));
    fragment[6] = 0x20;
    let mut answer = [query(&[b"quic", b"test"]), vec![0xc0, 12, 0, 1, 0, 1, 0, 0, 0, 9, 0, 4, 192, 0, 2, 1]].concat();
    (answer[2], answer[7]) = (0x81, 1);
    let (project, agent) = holding(&[
        udp(1, 5355, &answer),
        udp(2, 8443, &[0xc3, 0, 0, 0, 1, 8, 1, 2, 3, 4, 5, 6, 7, 8]),
        udp(3, 4789, &[8; 60]),
        ip(4, 47, &[0; 40]),
        fragment,
        tcp(5, 443, 1, ACK, &hello(b"unfinished.test", &[], 16384)[..60]),
        tcp(6, 443, 1, ACK, &[0x17, 3, 3, 0, 2, 9, 9]),
        tcp(7, 80, 0, SYN, b""),
        tcp(7, 80, 500, ACK, &request(b"after.test")),
        tcp(8, 80, 1, ACK, b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"),
        // A name that points at itself.
        udp(9, 53, &[0, 1, 1, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0xc0, 12, 0, 1, 0, 1]),
        vec![0x45, 0, 0],
    ]);
    let expected = [
        "Packets of GRE, whose contents were not read: 1.",
        "Packets whose headers are cut or malformed: 1.",
        "Packets to the port of VXLAN, a tunnel whose contents were not read: 1.",
        "There is QUIC traffic, whose names were not read.",
        "There is cleartext HTTP/2 traffic, whose names were not read.",
        "IP datagrams that lack a fragment: 1.",
        "Stretches of TCP missing from the capture, which may have held names: 1.",
        "ClientHellos that are cut short or malformed: 1.",
        "DNS messages that are cut short or malformed: 1.",
        "TLS connections whose ClientHello is not in the capture: 1.",
    ];
    assert_eq!(gaps(&agent, "a"), expected.join("\n"));
    assert_eq!(names(&agent, "a", "http"), ["after.test"]);
    assert_eq!(names(&agent, "a", "dns"), ["quic.test", "fragment"]);
    assert!(agent.ok("sec.pcap", json!({ "path": "a", "part": "flows" })).contains(" QUIC (resolved from quic.test)"));

    let mut announcement = udp(1, 5353, &answer);
    announcement[16..20].copy_from_slice(&[224, 0, 0, 251]);
    project.write("group", craft::pcap(RAW, &[announcement]));
    assert!(summary(&agent, "group").0.contains("UDP 10.0.0.1:40000 > 224.0.0.251:5353 1/"));
    project.write("radio", craft::pcap(127, &[vec![0; 50]]));
    let text = agent.ok("sec.pcap", json!({ "path": "radio", "port": 53 }));
    assert!(
        text.starts_with("[Partial: Packets of Wi-Fi (link type 127), whose contents were not read: 1.]"),
        "{text}"
    );
    project.write("empty", craft::header(1));
    assert!(summary(&agent, "empty").0.starts_with("pcap: 0 packets, 0 bytes\nNo flows."));
    project.write("notes", "no capture at all");
    agent.fails("sec.pcap", json!({ "path": "notes" }), ErrorKind::Failed, "not a pcap or pcapng capture");
}

#[test]
fn names_stay_text_and_a_default_page_fits() {
    let steering = "\x1b[2J\n\u{202e}".as_bytes();
    let mut packets =
        vec![udp(0, 53, &query(&[steering, b"\xff"])), tcp(0, 80, 1, ACK, &request("a\u{202e}b".as_bytes()))];
    let long = |client: u32| [steering, client.to_string().as_bytes(), &[1; 2000]].concat();
    packets.extend((1..=100).map(|client| tcp(client, 443, 1, ACK, &hello(&long(client), &[], 16384))));
    let (_project, agent) = holding(&packets);
    for part in ["summary", "flows", "dns", "tls", "http"] {
        let text = agent.ok("sec.pcap", json!({ "path": "a", "part": part }));
        assert!(
            text.len() < 26_000 && !text.contains(['\x1b', '\x01', '\u{202e}']) && !text.contains("2J\n"),
            "{text}"
        );
        assert_eq!(text.contains("Go on with offset="), matches!(part, "flows" | "tls"), "{text}");
    }
    assert!(summary(&agent, "a").0.contains(r"\u{1b}[2J\n\u{202e}.\xff A 1/0"));
}

/// Every table overflows, and so does the room for unfinished messages, early segments and fragments.
#[test]
fn a_gibibyte_of_distinct_flows_and_names_is_summarised_in_the_default_memory() {
    const ROUNDS: u32 = 250_000;
    let name = [&b"########"[..], &[b'x'; 55]].concat();
    let mut fragment = udp(0, 9, &[0; 1100]);
    fragment[6] = 0x20;
    let packets = [
        udp(0, 53, &query(&[&name])),
        tcp(0, 443, 1, ACK, &hello(&name, &[], 16384)),
        tcp(0, 80, 1, ACK, &request(&name)),
        tcp(0, 8080, 1, ACK, &request(&[b'y'; 1300])[..1300]),
        tcp(0, 8080, 9000, ACK, &[b'z'; 1300]),
        fragment,
    ];
    let mut round = craft::pcap(RAW, &packets).split_off(24);
    let places = |mark: &[u8]| (0..round.len()).filter(|&at| round[at..].starts_with(mark)).collect::<Vec<_>>();
    let (addresses, numbers) = (places(&[10, 0, 0, 0, 192]), places(b"########"));
    let project = Project::new(&[]);
    let mut file = BufWriter::with_capacity(1 << 20, File::create(project.path("big")).unwrap());
    file.write_all(&craft::header(RAW)).unwrap();
    for index in 0..ROUNDS {
        let (address, number) = ((10 << 24 | index).to_be_bytes(), format!("{index:08}"));
        addresses.iter().for_each(|&at| round[at..at + 4].copy_from_slice(&address));
        numbers.iter().for_each(|&at| round[at..at + 8].copy_from_slice(number.as_bytes()));
        file.write_all(&round).unwrap();
    }
    let file = file.into_inner().unwrap();
    assert!(file.metadata().unwrap().len() >= 1 << 30);

    let agent = project.agent();
    let (text, data) = called(&agent, "sec.pcap", json!({ "path": "big", "part": "flows", "limit": 100_000 }));
    let amount = |protocol| {
        let lengths = packets.iter().filter(|packet| packet[9] == protocol).map(|packet| packet.len() as u64);
        json!({ "packets": lengths.clone().count() as u64 * u64::from(ROUNDS), "bytes": lengths.sum::<u64>() * u64::from(ROUNDS) })
    };
    assert_eq!(data["protocols"], json!({ "TCP": amount(6), "UDP": amount(17) }));
    assert_eq!(
        [&data["packets"], &data["bytes"]],
        [6, round.len() as u64 - 6 * 16].map(|each| json!(each * u64::from(ROUNDS))).each_ref()
    );
    assert_eq!(data["flows"]["total"], 200_000);
    for table in ["flow", "DNS", "TLS", "HTTP"] {
        assert!(text.contains(&format!("[Partial: The {table} table is full.")), "{}", data["partial"]);
    }
    // The 60,000th client is in no flow, until the call is narrowed to it. What follows it would only take time.
    file.set_len(24 + 60_000 * round.len() as u64).unwrap();
    let text = agent.ok("sec.pcap", json!({ "path": "big", "host": "10.0.234.95" }));
    assert!(
        text.contains("Matching: 6 packets") && text.contains(" TLS 00059999x") && !text.contains("full"),
        "{text}"
    );
}
