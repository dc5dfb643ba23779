//! `sec.hash`, `sec.entropy`, `sec.strings` and `sec.ioc`.

use std::collections::HashMap;
use std::fs::File;
use std::io::Write;

use toolcrib::Rule;

use super::{called, corrupted, real};
use crate::support::{ErrorKind, Project, Value, json};

const TOOLS: [&str; 4] = ["sec.hash", "sec.entropy", "sec.strings", "sec.ioc"];
const ALGORITHMS: [&str; 4] = ["md5", "sha1", "sha256", "sha512"];
/// How much the pack reads at a time.
const PIECE: usize = 256 << 10;

fn wide(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(bytes).collect()
}

fn noise(length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    fastrand::Rng::with_seed(length as u64).fill(&mut bytes);
    bytes
}

fn with_system_binaries() -> Project {
    let project = Project::new(&[("empty", "")]);
    for name in ["bash", "ls"] {
        project.write(name, std::fs::read(format!("/bin/{name}")).unwrap());
    }
    project
}

fn real_digest(project: &Project, algorithm: &str, path: &str) -> String {
    real(project.program(format!("{algorithm}sum")).arg(path)).split(' ').next().unwrap().to_owned()
}

fn rows<'a>(data: &'a Value, name: &str) -> &'a [Value] {
    data[name].as_array().unwrap()
}

#[test]
fn hashes_agree_with_coreutils() {
    let project = with_system_binaries();
    project.write("two pieces", noise(2 * PIECE));
    let agent = project.agent();
    for path in ["bash", "ls", "empty", "two pieces"] {
        let (_, data) = called(&agent, "sec.hash", json!({"path": path, "algorithms": ALGORITHMS}));
        for algorithm in ALGORITHMS {
            assert_eq!(data[algorithm], real_digest(&project, algorithm, path), "{algorithm} of {path}");
        }
    }
    let [md5, sha1, sha256, _] = ALGORITHMS.map(|algorithm| real_digest(&project, algorithm, "empty"));
    let expected = format!("empty, 0 bytes\nmd5 {md5}\nsha1 {sha1}\nsha256 {sha256}");
    assert_eq!(agent.ok("sec.hash", json!({"path": "empty"})), expected);
}

#[test]
fn two_gibibytes_are_hashed_in_the_default_memory() {
    let project = Project::new(&[]);
    File::create(project.path("disk.img")).unwrap().set_len(2 << 30).unwrap();
    File::options().append(true).open(project.path("disk.img")).unwrap().write_all(b"past 2^31").unwrap();
    let (_, data) = called(&project.agent(), "sec.hash", json!({"path": "disk.img", "algorithms": ["sha256"]}));
    assert_eq!(data["sha256"], real_digest(&project, "sha256", "disk.img"));
    assert_eq!(data["size"], (2_u64 << 30) + 9);
}

#[test]
fn strings_agree_with_gnu_strings() {
    let project = with_system_binaries();
    // The system's programs have few wide strings. These are in both orders and alignments, and across pieces.
    let mut mixed = project.bytes("bash");
    for (number, at) in (PIECE / 4..mixed.len() - 100).step_by(PIECE / 4).enumerate() {
        let order = if number % 8 < 4 { u16::to_le_bytes } else { u16::to_be_bytes };
        let text = wide(&format!("wide\tstring {number}"), order);
        mixed[at - 10 - number % 3..][..text.len()].copy_from_slice(&text);
    }
    project.write("mixed", mixed);
    let agent = project.agent();
    for (path, encoding, flag, shortest) in [
        ("bash", "ascii", "-es", 4),
        ("bash", "ascii", "-es", 20),
        ("ls", "ascii", "-es", 1),
        ("ls", "utf16le", "-el", 1),
        ("ls", "utf16be", "-eb", 2),
        ("mixed", "utf16le", "-el", 4),
        ("mixed", "utf16be", "-eb", 4),
    ] {
        let printed = real(project.program("strings").args(["-a", "-td", flag, &format!("-n{shortest}"), path]));
        let arguments = json!({"path": path, "encoding": encoding, "min_length": shortest, "limit": 100_000});
        let (_, data) = called(&agent, "sec.strings", arguments);
        assert_eq!(data["total"], printed.lines().count(), "{path} {flag} {shortest}");
        assert!(!printed.is_empty() && data["total"] == rows(&data, "strings").len());
        for (line, row) in printed.lines().zip(rows(&data, "strings")) {
            let (position, text) = line.trim_start().split_once(' ').unwrap();
            let (position, shown) = (position.parse::<u64>().unwrap(), &text[..text.len().min(2000)]);
            assert_eq!(*row, json!({"position": position, "encoding": encoding, "length": text.len(), "text": shown}));
        }
    }
}

#[test]
fn strings_of_every_encoding_are_listed_once_filtered_and_paged() {
    let project = Project::new(&[]);
    let (le, be) = (wide("little", u16::to_le_bytes), wide("big end", u16::to_be_bytes));
    project.write("a.bin", [b"one\ttab\x1b[2J\0\0\0", &le[..], b"\0\0", &be, b"\0\0\x01", &le].concat());
    let agent = project.agent();
    let strings = |mut arguments: Value| {
        arguments["path"] = "a.bin".into();
        agent.ok("sec.strings", arguments)
    };
    assert_eq!(strings(json!({})), "0x0 one\\ttab\n0xe:utf16le little\n0x1c:utf16be big end\n0x2d:utf16le little");
    let second = "0xe:utf16le little\n[2-2 of 4 strings. Go on with offset=3.]";
    assert_eq!(strings(json!({"offset": 2, "limit": 1})), second);
    assert_eq!(strings(json!({"pattern": r"(?i)^BIG\s\w+$"})), "0x1c:utf16be big end");
    assert_eq!(strings(json!({"pattern": "absent"})), "No strings of 4 or more characters match the pattern.");
    agent.fails(
        "sec.strings",
        json!({"path": "a.bin", "pattern": "a("}),
        ErrorKind::InvalidArguments,
        "unclosed group",
    );
}

#[test]
fn a_string_larger_than_the_memory_is_measured_and_a_search_of_it_is_marked() {
    let project = Project::new(&[]);
    let (mut file, mebibyte) = (File::create(project.path("long")).unwrap(), vec![b'a'; 1 << 20]);
    file.write_all(&[&mebibyte[..5000], b"early"].concat()).unwrap();
    (0..270).for_each(|_| file.write_all(&mebibyte).unwrap());
    let agent = project.agent();
    let (text, data) = called(&agent, "sec.strings", json!({"path": "long", "pattern": "early"}));
    assert!(text.starts_with("0x0 …aaa") && text.contains("early") && text.len() < 2100, "{text}");
    assert_eq!(data["strings"][0]["length"], (270 << 20) + 5005);

    project.write("late", [&mebibyte[..], b"late"].concat());
    let text = agent.ok("sec.strings", json!({"path": "late", "pattern": "late"}));
    assert!(text.starts_with("[Partial: the pattern was tried on only the first 1048576"), "{text}");
}

#[test]
fn long_rows_end_a_page_early_and_the_longest_page_fits_a_result() {
    let urls: String = (0..300).map(|number| format!("http://a.io/{number}/{}\n", "x".repeat(1500))).collect();
    let project = Project::new(&[("urls", &urls), ("quotes", &format!("{}\n", "\"".repeat(30)).repeat(110_000))]);
    let agent = project.agent();
    for (tool, name) in [("sec.strings", "strings"), ("sec.ioc", "indicators")] {
        let (text, data) = called(&agent, tool, json!({"path": "urls"}));
        let next = format!("Go on with offset={}.]", rows(&data, name).len() + 1);
        assert!(text.len() < 30_000 && text.ends_with(&next), "{text}");
        // The host's own cap would keep the note too, and drop rows from the middle.
        assert!(text.lines().count() > rows(&data, name).len(), "{text}");
    }
    let (_, data) = called(&agent, "sec.strings", json!({"path": "quotes", "limit": 100_000}));
    assert!(data["total"] == 110_000 && rows(&data, "strings").len() > 50_000);
}

fn shannon(bytes: &[u8]) -> f64 {
    let mut counts = HashMap::<u8, f64>::new();
    bytes.iter().for_each(|&byte| *counts.entry(byte).or_default() += 1.0);
    let total = bytes.len() as f64;
    (total.ln() - counts.values().map(|count| count * count.ln()).sum::<f64>() / total) / 2_f64.ln()
}

#[test]
fn entropy_is_shannons_and_finds_the_random_stretches() {
    let project = with_system_binaries();
    let (first, second) = (noise(300 << 10), noise(8 << 10));
    project.write("packed", [&b"text".repeat(1024)[..], &first, &[0; 2048], &second].concat());
    project.write("striped", [noise(1024), vec![0; 1024]].concat().repeat(50));
    let agent = project.agent();
    let near = |value: &Value, bytes: &[u8]| (value.as_f64().unwrap() - shannon(bytes)).abs() < 1e-9;
    let (_, data) = called(&agent, "sec.entropy", json!({"path": "ls"}));
    assert!(near(&data["entropy"], &project.bytes("ls")), "{data}");

    for block in [256, 512, 1024] {
        let (text, data) = called(&agent, "sec.entropy", json!({"path": "packed", "block": block}));
        let [one, other] = rows(&data, "stretches") else { panic!("{text}") };
        assert!(near(&data["entropy"], &project.bytes("packed")), "{data}");
        assert!(near(&one["entropy"], &first) && near(&other["entropy"], &second), "{data}");
        assert!(text.contains("98.1% is high") && text.contains("\n0x1000-0x4c000 300.0 KB 7.999\n"), "{text}");
    }
    let text = agent.ok("sec.entropy", json!({"path": "striped"}));
    assert!(text.lines().count() == 13 && text.ends_with("[The longest 10 of 50 stretches.]"), "{text}");
}

const REPORT: &str = r#"投放器访问evil[.]com，then fetches hxxps[://]cdn(.)evil{.}com/a.php?id=1. It loads kernel32.dll (version 6.1.2.3),
calls 203.0.113[.]7:443, 203.0.113.7 and [2001:DB8:0::1], mails ops[at]evil[dot]com, and uses cve-2021-44228.
See main.rs, System.IO and OID 1.2.840.113549.1.1.11. It sets "HKEY_CURRENT_USER\Software\Windows NT\Run".
D41D8CD98F00B204E9800998ECF8427E da39a3ee5e6b4b0d3255bfef95601890afd80709
"#;

#[test]
fn indicators_are_the_same_in_every_encoding_and_in_a_binary() {
    let project = Project::new(&[("utf8", REPORT)]);
    let (le, be) = (wide(REPORT, u16::to_le_bytes), wide(REPORT, u16::to_be_bytes));
    let ascii = REPORT.replace(|character: char| !character.is_ascii(), " ");
    let padding = [1; PIECE - 41];
    project.write("le", [b"\xff\xfe", &le[..]].concat());
    project.write("be", [b"\xfe\xff", &be[..]].concat());
    project.write("unmarked", &le);
    project.write("gbk", [b"\xd3\xb0\xcf\xec", ascii.trim_start().as_bytes()].concat());
    project.write("false mark", [b"\xff\xfe", ascii.as_bytes()].concat());
    project.write("narrow.exe", [&padding, REPORT.as_bytes()].concat());
    project.write("wide.exe", [&padding[..], &wide(&ascii, u16::to_le_bytes)].concat());
    let expected = r"2 ip, 2 domain, 1 url, 1 email, 2 hash, 1 cve, 1 registry.
ip 203.0.113.7 (2 times)
ip 2001:db8::1
domain evil.com (2 times)
domain cdn.evil.com
url https://cdn.evil.com/a.php?id=1
email ops@evil.com
md5 d41d8cd98f00b204e9800998ecf8427e
sha1 da39a3ee5e6b4b0d3255bfef95601890afd80709
cve CVE-2021-44228
registry HKCU\Software\Windows NT\Run
[Left out 3 that look like file names, code or versions. doubtful=true lists them.]";
    let agent = project.agent();
    for path in ["utf8", "le", "be", "unmarked", "gbk", "false mark", "narrow.exe", "wide.exe"] {
        assert_eq!(agent.ok("sec.ioc", json!({"path": path})), expected, "{path}");
    }

    let text = agent.ok("sec.ioc", json!({"path": "utf8", "kinds": ["url", "email"], "defang": true}));
    assert_eq!(text, "1 url, 1 email.\nurl hxxps[://]cdn[.]evil[.]com/a[.]php?id=1\nemail ops[@]evil[.]com");
    let arguments = json!({"path": "utf8", "kinds": ["domain"], "doubtful": true, "offset": 3, "limit": 1});
    assert_eq!(
        agent.ok("sec.ioc", arguments),
        "4 domain.\ndomain main.rs\n[3-3 of 4 indicators. Go on with offset=4.]"
    );
}

#[test]
fn a_look_alike_name_is_pointed_out_and_a_files_name_cannot_steer_the_terminal() {
    let project = Project::new(&[("a\u{202e}b", "p\u{430}ypal.com http://a.io/\x1b[2J")]);
    let agent = project.agent();
    assert!(agent.ok("sec.ioc", json!({"path": "a\u{202e}b"})).contains("domain p\u{430}ypal.com (not ASCII)"));
    for tool in TOOLS {
        assert!(!agent.ok(tool, json!({"path": "a\u{202e}b"})).contains(['\u{202e}', '\x1b']), "{tool}");
    }
}

#[test]
fn a_system_binary_gives_its_few_real_indicators() {
    let project = with_system_binaries();
    let (text, data) = called(&project.agent(), "sec.ioc", json!({"path": "bash"}));
    assert!(text.contains("\nurl http://gnu.org/licenses/gpl.html") && rows(&data, "indicators").len() < 20, "{text}");
}

#[test]
fn a_full_table_says_so_and_hides_no_other_kind() {
    let addresses: String = (0..50_010).map(|number| format!("10.{}.{}.1\n", number / 256, number % 256)).collect();
    let urls: String = (0..2500).map(|number| format!("http://a/{number}/{}\n", "x".repeat(2000))).collect();
    let project = Project::new(&[("log", &format!("{addresses}{urls}10.0.0.1 evil.com"))]);
    let (text, data) = called(&project.agent(), "sec.ioc", json!({"path": "log"}));
    assert!(text.starts_with("[Partial: the ip table is full, so 10 later occurrences"), "{text}");
    assert!(text.contains("[Partial: the url table is full") && text.contains("\nip 10.0.0.1 (2 times)\n"), "{text}");
    assert!(data["kinds"]["ip"] == 50_000 && data["kinds"]["domain"] == 1, "{}", data["kinds"]);
}

#[test]
fn empty_files_folders_and_hidden_files() {
    let project = Project::new(&[("empty", ""), ("src/a", ""), (".env", "URL=http://secret.example.com")]);
    project.write("../outside", "words");
    let agent = project.agent();
    for (tool, words) in TOOLS.into_iter().zip(["0 bytes", ": 0.000 bits", "No strings", "No indicators."]) {
        assert!(agent.ok(tool, json!({"path": "empty"})).contains(words), "{tool}");
        agent.fails(tool, json!({"path": "src"}), ErrorKind::InvalidArguments, "folder");
        agent.fails(tool, json!({"path": "absent"}), ErrorKind::NotFound, "absent");
        agent.refused(tool, json!({"path": ".env"}), Rule::Hidden);
        agent.refused(tool, json!({"path": "../outside"}), Rule::Root);
    }
}

#[test]
fn truncated_and_corrupted_files_are_read_as_the_bytes_they_are() {
    let project = with_system_binaries();
    let agent = project.agent();
    let originals = [project.bytes("ls"), REPORT.into(), wide(&format!("\u{feff}{REPORT}"), u16::to_le_bytes)];
    for seed in 0..18 {
        let random = &mut fastrand::Rng::with_seed(seed);
        let mut bytes = corrupted(&originals[seed as usize % 3], random);
        bytes.truncate(random.usize(1..bytes.len()));
        project.write("broken", &bytes);
        let [hash, entropy, strings, ioc] = TOOLS.map(|tool| called(&agent, tool, json!({"path": "broken"})).1);
        assert_eq!(hash["md5"], real_digest(&project, "md5", "broken"), "seed {seed}");
        assert!((entropy["entropy"].as_f64().unwrap() - shannon(&bytes)).abs() < 1e-9, "seed {seed}");
        for row in rows(&strings, "strings").iter().filter(|row| row["encoding"] == "ascii") {
            let at = row["position"].as_u64().unwrap() as usize;
            assert!(bytes[at..].starts_with(row["text"].as_str().unwrap().as_bytes()), "seed {seed}");
        }
        assert_eq!(ioc["total"], rows(&ioc, "indicators").len(), "seed {seed}");
    }
}
