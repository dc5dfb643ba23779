//! Real traffic, captured by dumpcap and read by tshark too.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use super::craft::{self, RAW, block};
use super::{gaps, names, rows, summary};
use crate::sec::{called, corrupted, real};
use crate::support::{Agent, ErrorKind, Project, Value, json};

const LINKS: [&str; 3] = ["EN10MB.pcapng", "LINUX_SLL.pcapng", "LINUX_SLL2.pcapng"];

/// A workspace with the traffic in each of `LINKS`, and in `plain.pcap`.
fn captured() -> (Project, Agent) {
    static FILES: LazyLock<Vec<(&str, Vec<u8>)>> = LazyLock::new(|| {
        let keys = rcgen::generate_simple_self_signed(["localhost".to_owned()]).unwrap();
        let project = Project::new(&[
            ("traffic.py", include_str!("traffic.py")),
            ("cert.pem", &keys.cert.pem()),
            ("key.pem", &keys.signing_key.serialize_pem()),
        ]);
        // An ordinary user's PATH lacks `ip`.
        let path = format!("{}:/usr/sbin", std::env::var("PATH").unwrap());
        real(
            project
                .program("unshare")
                .args(["-rn", "timeout", "280", "/usr/bin/python3", "traffic.py"])
                .env("PATH", path),
        );
        real(project.program("editcap").args(["-F", "pcap", LINKS[0], "plain.pcap"]));
        LINKS.into_iter().chain(["plain.pcap"]).map(|path| (path, project.bytes(path))).collect()
    });
    let project = Project::new(&[]);
    FILES.iter().for_each(|(path, bytes)| project.write(path, bytes));
    let agent = project.agent();
    (project, agent)
}

/// The fields of each packet.
fn tshark<const N: usize>(project: &Project, path: &str, options: &[&str], fields: [&str; N]) -> Vec<[String; N]> {
    let mut command = project.program("tshark");
    command.args(["-n", "-r", path, "-T", "fields"]).args(options).args(fields.iter().flat_map(|field| ["-e", field]));
    let row = |line: &str| line.split('\t').map(str::to_owned).collect::<Vec<_>>().try_into().unwrap();
    real(&mut command).lines().map(row).collect()
}

#[derive(Debug, Default, PartialEq)]
struct Facts {
    /// Packets and bytes.
    total: [u64; 2],
    /// The first and the last time, in nanoseconds.
    span: [u128; 2],
    /// By protocol, sender and receiver.
    ways: BTreeMap<[String; 3], [u64; 2]>,
    /// By table and name.
    requests: BTreeMap<(&'static str, String), u64>,
    addresses: BTreeSet<(String, String)>,
}

fn theirs(project: &Project, path: &str) -> Facts {
    #[rustfmt::skip]
    let fields = [
        "frame.number", "frame.len", "frame.time_epoch", "ip.src", "ip.dst", "ipv6.src", "ipv6.dst", "tcp.srcport",
        "tcp.dstport", "udp.srcport", "udp.dstport", "ip.reassembled_in", "ipv6.reassembled.in", "dns.flags.response",
        "dns.qry.name", "dns.resp.name", "dns.a", "dns.aaaa", "tls.handshake.extensions_server_name", "http.host",
    ];
    let options = ["-2", "-d", "tcp.port==7443,tls", "-d", "tcp.port==7080,http"];
    let packets = tshark(project, path, &options, fields);
    let mut facts = Facts { span: [u128::MAX, 0], ..Facts::default() };
    for packet in &packets {
        let [number, length, time, .., in_4, in_6, response, question, owners, a, aaaa, server, host] = packet;
        let add = |[packets, bytes]: &mut [u64; 2]| {
            (*packets, *bytes) = (*packets + 1, *bytes + length.parse::<u64>().unwrap())
        };
        add(&mut facts.total);
        let time = time.replace('.', "").parse().unwrap();
        facts.span = [facts.span[0].min(time), facts.span[1].max(time)];
        // tshark gives ports only with a datagram's last fragment.
        let whole: usize = [in_4, in_6, number].iter().find_map(|number| number.parse().ok()).unwrap();
        let [_, _, _, from_4, to_4, from_6, to_6, from_tcp, to_tcp, from_udp, to_udp, ..] = &packets[whole - 1];
        let (from, to) = if from_4.is_empty() {
            (format!("[{from_6}]"), format!("[{to_6}]"))
        } else {
            (from_4.clone(), to_4.clone())
        };
        let protocol = if from_tcp.is_empty() { "UDP" } else { "TCP" };
        add(facts
            .ways
            .entry([protocol.into(), format!("{from}:{from_tcp}{from_udp}"), format!("{to}:{to_tcp}{to_udp}")])
            .or_default());
        let query = if matches!(response.as_str(), "0" | "False") { question.as_str() } else { "" };
        for (table, name) in
            [("dns", query), ("tls", server), ("http", host)].into_iter().filter(|(_, name)| !name.is_empty())
        {
            *facts.requests.entry((table, name.into())).or_default() += 1;
        }
        for address in [a, aaaa].into_iter().filter(|address| !address.is_empty()) {
            facts.addresses.insert((owners.split(',').next().unwrap().into(), address.clone()));
        }
    }
    facts
}

fn ours(agent: &Agent, path: &str) -> Facts {
    let amount = |data: &Value| ["packets", "bytes"].map(|key| data[key].as_u64().unwrap());
    let word = |value: &Value| value.as_str().unwrap().to_owned();
    let (_, data) = summary(agent, path);
    assert_eq!(data["partial"], json!([]), "{path}");
    let time = |key| {
        humantime::parse_rfc3339(&word(&data[key])).unwrap().duration_since(std::time::UNIX_EPOCH).unwrap().as_nanos()
    };
    let mut facts = Facts { total: amount(&data), span: ["first", "last"].map(time), ..Facts::default() };
    for flow in rows(agent, path, "flows") {
        for (from, to, way) in [("client", "server", "sent"), ("server", "client", "received")] {
            let ([packets, bytes], key) = (amount(&flow[way]), ["protocol", from, to].map(|key| word(&flow[key])));
            if packets > 0 {
                let sum = facts.ways.entry(key).or_default();
                *sum = [sum[0] + packets, sum[1] + bytes];
            }
        }
    }
    for (table, key) in [("dns", "queries"), ("tls", "hellos"), ("http", "requests")] {
        for row in rows(agent, path, table).iter().filter(|row| row["name"] != "") {
            if row[key] != 0 {
                *facts.requests.entry((table, word(&row["name"]))).or_default() += row[key].as_u64().unwrap();
            }
            let answers = row["answers"].as_array().into_iter().flatten().map(word);
            let addresses = answers.filter(|answer| answer.parse::<std::net::IpAddr>().is_ok());
            facts.addresses.extend(addresses.map(|address| (word(&row["name"]), address)));
        }
    }
    facts
}

#[test]
fn flows_and_names_are_tsharks_on_every_link_and_in_every_format() {
    let (project, agent) = captured();
    real(project.program("editcap").args(["-F", "nsecpcap", LINKS[2], "nano.pcap"]));
    real(project.program("gzip").args(["-k", LINKS[1]]));
    let ethernet = craft::frames(&project.bytes("plain.pcap"));
    let relinked = |path, link, header: &dyn Fn(&[u8]) -> Vec<u8>| {
        let frames: Vec<_> = ethernet.iter().map(|frame| [&header(&frame[..14]), &frame[14..]].concat()).collect();
        project.write(path, craft::pcap(link, &frames));
        path
    };
    let family = |header: &[u8]| if header[12] == 8 { 2u32 } else { 24 };
    let others = [
        relinked("vlan.pcap", 1, &|header| [&header[..12], &[0x88, 0xa8, 0, 5, 0x81, 0, 0, 6], &header[12..]].concat()),
        relinked("null.pcap", 0, &|header| family(header).to_le_bytes().into()),
        relinked("loop.pcap", 108, &|header| family(header).to_be_bytes().into()),
        relinked("raw.pcap", RAW, &|_| Vec::new()),
    ];
    let mut swapped = [0xa1b2_3c4d, 0x2_0004, 0, 0, 262_144, 1].map(u32::to_be_bytes).concat();
    for (frame, index) in ethernet.iter().zip(0..) {
        swapped.extend([1 << 30, index, frame.len() as u32, frame.len() as u32].map(u32::to_be_bytes).concat());
        swapped.extend(frame);
    }
    project.write("swapped.pcap", swapped);
    for path in [LINKS[0], "LINUX_SLL.pcapng.gz", "nano.pcap", "plain.pcap", "swapped.pcap"].into_iter().chain(others) {
        let facts = ours(&agent, path);
        assert_eq!(facts, theirs(&project, path), "{path}");
        assert_eq!((facts.requests.len(), facts.addresses.len()), (24, 8), "{facts:#?}");
    }
}

#[test]
fn sections_have_their_own_byte_order_interfaces_and_clocks() {
    let (project, agent) = captured();
    let packet = |interface: u32, ticks: u64, packet: Vec<u8>| {
        let length = (packet.len() as u32).to_be_bytes();
        block(6, &[&interface.to_be_bytes(), &ticks.to_be_bytes(), &length, &length, &packet])
    };
    let asking = |name: &[u8]| craft::udp(1, 53, &craft::query(&[name]));
    let section = [
        block(0x0a0d_0d0a, &[&[0x1a, 0x2b, 0x3c, 0x4d, 0, 1, 0, 0], &[0xff; 8]]),
        // Milliseconds, then 1024ths of a second with an offset.
        block(1, &[&[0, 101, 0, 0, 0, 4, 0, 0], &[0, 9, 0, 1, 3, 0, 0, 0]]),
        block(
            1,
            &[&[0, 0, 0, 0, 0, 4, 0, 0], &[0, 9, 0, 1, 0x8a, 0, 0, 0], &[0, 14, 0, 8], &4_000_000_000u64.to_be_bytes()],
        ),
        // A block that is larger than any packet's, and of no interest.
        block(0xbad, &[&vec![0; 3 << 20]]),
        packet(0, 1_000_000_000_250, asking(b"early")),
        packet(1, 1536, [vec![0, 0, 0, 2], asking(b"late")].concat()),
    ];
    project.write("joined.pcapng", [section.concat(), project.bytes(LINKS[2])].concat());
    let (text, _) = summary(&agent, "joined.pcapng");
    assert!(text.contains("2001-09-09T01:46:40.250000Z to 2096-10-02T07:06:41.500000Z"), "{text}");
    let mut expected = theirs(&project, LINKS[2]).requests;
    expected.extend(["early", "late"].map(|name| (("dns", name.to_owned()), 1)));
    assert_eq!(ours(&agent, "joined.pcapng").requests, expected);
}

#[test]
fn the_text_names_each_flow_and_can_be_narrowed_and_paged() {
    let (project, agent) = captured();
    let part = |part: &str, port: u16| {
        agent.ok("sec.pcap", json!({ "path": LINKS[0], "part": part, "host": "::1", "port": port }))
    };
    for (text, words) in [
        (part("dns", 53), "\n  www.six.test A 2/2 CNAME cdn.www.six.test, 192.0.2.7\n"),
        (part("dns", 53), "\n  gone.six.test TYPE65399 1/1 NXDOMAIN\n"),
        (part("dns", 5353), "\n  printer.six.test A 0/1 192.0.2.9"),
        (part("tls", 443), "\n  (no name) 1 [::1]:443  h2, aaa"),
        (part("http", 7080), "\n  one.six.test 2 [::1]:7080  GET /first, POST /sized\n"),
        (part("http", 7080), "\n  far.six.test 1 [::1]:7080  GET /proxied\n"),
        (part("flows", 7443), " TLS split.six.test"),
        (part("flows", 7443), " > [::1]:7443 "),
    ] {
        assert!(text.contains(words) && !text.contains("four"), "{words:?} in {text}");
    }
    let (_, data) = called(&agent, "sec.pcap", json!({ "path": LINKS[0], "host": "::1", "port": 53 }));
    let wanted = |[_, from, to]: &[String; 3]| from == "[::1]:53" || to == "[::1]:53";
    let packets =
        theirs(&project, LINKS[0]).ways.into_iter().filter(|(way, _)| wanted(way)).map(|(_, [packets, _])| packets);
    assert_eq!(data["matching"]["packets"], packets.sum::<u64>());

    let (text, data) =
        called(&agent, "sec.pcap", json!({ "path": LINKS[0], "part": "flows", "offset": 3, "limit": 2 }));
    assert!(text.ends_with("[3-4 of 17 flows. Go on with offset=5.]"), "{text}");
    assert_eq!(data["flows"]["rows"], json!(rows(&agent, LINKS[0], "flows")[2..4]));
    assert!(summary(&agent, LINKS[0]).0.contains("The rest: part=flows"));
    agent.fails("sec.pcap", json!({ "path": LINKS[0], "host": "six.test" }), ErrorKind::InvalidArguments, "part=dns");
}

#[test]
fn segments_and_fragments_may_be_reordered_and_segments_repeated() {
    let (project, agent) = captured();
    let (frames, expected) = (craft::frames(&project.bytes("plain.pcap")), ours(&agent, "plain.pcap"));
    let tcp_flags = |frame: &[u8]| match frame[12] {
        8 => (frame[23] == 6).then(|| frame[47]),
        _ => (frame[20] == 6).then(|| frame[67]),
    };
    for seed in 0..5 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut mixed = Vec::new();
        for frame in &frames {
            let copies = if tcp_flags(frame).is_some() { random.usize(1..=2) } else { 1 };
            mixed.extend(vec![frame.clone(); copies]);
        }
        // No data can overtake its connection's SYN.
        for between in mixed.split_mut(|frame| tcp_flags(frame).is_some_and(|flags| flags & craft::SYN != 0)) {
            between.chunks_mut(16).for_each(|near| random.shuffle(near));
        }
        project.write("mixed.pcap", craft::pcap(1, &mixed));
        let facts = ours(&agent, "mixed.pcap");
        assert_eq!((&facts.requests, &facts.addresses), (&expected.requests, &expected.addresses), "seed {seed}");
    }
}

#[test]
fn a_snap_length_keeps_the_counts_and_the_names_that_fit() {
    let (project, agent) = captured();
    let counts = |path| {
        let flows = rows(&agent, path, "flows");
        // Only its cut message says who is the client of mDNS.
        flows
            .iter()
            .filter(|flow| !flow.to_string().contains(":5353\""))
            .map(|flow| ["client", "server", "sent", "received"].map(|key| flow[key].clone()))
            .collect::<Vec<_>>()
    };
    for (length, path) in [("80", "80.pcap"), ("400", "400.pcap")] {
        real(project.program("editcap").args(["-F", "pcap", "-s", length, "plain.pcap", path]));
        assert_eq!(counts(path), counts("plain.pcap"));
        assert!(gaps(&agent, path).contains("cut by the snap length"));
    }
    assert_eq!(names(&agent, "80.pcap", "tls"), [""; 0]);
    assert!(names(&agent, "400.pcap", "tls").contains(&"shop.six.test".to_owned()));
    assert_eq!(names(&agent, "400.pcap", "http"), names(&agent, "plain.pcap", "http"));
}

#[test]
fn a_cut_or_corrupted_capture_is_an_error_or_is_marked() {
    let (project, agent) = captured();
    real(project.program("gzip").args(["-k", "plain.pcap"]));
    let mut random = fastrand::Rng::with_seed(9);
    for path in ["plain.pcap", LINKS[0], "plain.pcap.gz"] {
        let (bytes, whole) = (project.bytes(path), summary(&agent, path).1);
        let read = |bytes: &[u8]| {
            project.write("damaged", bytes);
            match agent.call("sec.pcap", json!({ "path": "damaged" })) {
                Ok(output) => Some((output.text, output.data.unwrap().parse::<Value>().unwrap())),
                Err(error) => {
                    assert!(error.message.starts_with("Cannot read damaged: it"), "{error:#?}");
                    None
                }
            }
        };
        for length in [0, 1, 3, 10, 20] {
            assert_eq!(read(&bytes[..length]), None);
        }
        let mut marked = 0;
        for _ in 0..20 {
            // A file that ends between two records is a whole capture of fewer packets.
            let (text, _) = read(&bytes[..random.usize(1000..bytes.len())]).unwrap();
            marked +=
                usize::from(text.starts_with("[Partial: The") && text.lines().next().unwrap().contains("cut short"));
        }
        assert!(marked >= 16, "{path}: {marked}");
        for round in 0..60 {
            if let Some((text, data)) = read(&corrupted(&bytes, &mut random)) {
                assert!(
                    data["packets"] == whole["packets"] || text.starts_with("[Partial: "),
                    "{path}, {round}: {text}"
                );
            }
        }
    }
    let bytes = project.bytes("plain.pcap");
    project.write("zeros", [&bytes[..], &[0; 4096]].concat());
    assert_eq!(
        gaps(&agent, "zeros"),
        format!("The record at byte {} is corrupt, so the rest was not read.", bytes.len())
    );
}
