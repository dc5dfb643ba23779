//! Wherever the pieces end, the results are the same; and what counts as an indicator.

use fastrand::Rng;
use toolcrib_strings::entropy::Meter;
use toolcrib_strings::ioc::{Extractor, Findings, Form, Kind, defanged};
use toolcrib_strings::scan::{Encoding, KEPT, Scanner};

const WORDS: &str = "http:// hxxps[://] evil .com [.] (dot) [at] @ 10.1.2.3 2001:db8::1 :: : / \\ \\/ ( ) [ ] HKLM\\ Run \
    Software\\Microsoft\\ CVE-2021-44228 d41d8cd98f00b204e9800998ecf8427e ü 中 \u{200b} % %2F . - _ www. a.ru version";

fn wide(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(bytes).collect()
}

/// Bits of indicators in every encoding, among noise.
fn jumble(random: &mut Rng, length: usize) -> Vec<u8> {
    let words: Vec<_> = WORDS.split(' ').chain([" ", " ", "\n"]).collect();
    let mut bytes = Vec::new();
    while bytes.len() < length {
        let text: String = (0..random.usize(..12)).map(|_| words[random.usize(..words.len())]).collect();
        match random.u8(..200) {
            0 => bytes.extend((0..3000).map(|_| random.u8(..))),
            1..30 => bytes.extend(wide(&text, u16::to_le_bytes)),
            30..60 => bytes.extend(wide(&text, u16::to_be_bytes)),
            60..100 => bytes.extend((0..random.usize(..4)).map(|_| random.u8(..) * random.u8(..2))),
            _ => bytes.extend(text.bytes()),
        }
    }
    bytes
}

fn split<'a>(mut bytes: &'a [u8], random: &mut Rng) -> Vec<&'a [u8]> {
    let (mut pieces, most) = (Vec::new(), 1 << random.u8(..17));
    while !bytes.is_empty() {
        pieces.push(bytes.split_off(..random.usize(..=most).min(bytes.len())).unwrap());
    }
    pieces
}

fn strings(pieces: &[&[u8]], only: Option<Encoding>, shortest: u32) -> Vec<(u64, Encoding, u64, String)> {
    let (mut scanner, mut all) = (Scanner::new(only, shortest), Vec::new());
    let mut keep = |found: toolcrib_strings::scan::Found| {
        all.push((found.position, found.encoding, found.length, String::from_utf8(found.text.to_vec()).unwrap()));
    };
    pieces.iter().for_each(|piece| scanner.feed(piece, &mut keep));
    scanner.finish(&mut keep);
    all
}

fn findings(pieces: &[&[u8]], form: Form, doubtful: bool) -> Findings {
    let mut extractor = Extractor::new(form, &Kind::ALL, doubtful);
    pieces.iter().for_each(|piece| extractor.feed(piece));
    extractor.finish()
}

fn values(bytes: &[u8], form: Form) -> String {
    let values: Vec<_> = findings(&[bytes], form, false).indicators.into_iter().map(|found| found.value).collect();
    values.join(" | ")
}

#[test]
fn any_split_gives_the_same_strings_and_entropy() {
    for seed in 0..100 {
        let random = &mut Rng::with_seed(seed);
        let bytes = jumble(random, 20_000);
        let (pieces, shortest) = (split(&bytes, random), random.u32(1..8));
        for only in [None, Some(Encoding::Ascii), Some(Encoding::Utf16Le), Some(Encoding::Utf16Be)] {
            let whole = strings(&[&bytes], only, shortest);
            assert!(!whole.is_empty() && whole == strings(&pieces, only, shortest), "seed {seed}");
        }
        let block = random.u64(256..2000);
        let [whole, parted] = [&[&bytes[..]][..], &pieces].map(|pieces| {
            let mut meter = Meter::new(block);
            pieces.iter().for_each(|piece| meter.feed(piece));
            meter.finish()
        });
        assert_eq!(whole, parted, "seed {seed}");
    }
}

#[test]
fn the_printable_bytes_are_asciis_and_the_tab() {
    let found = strings(&[&Vec::from_iter(0..=255)], Some(Encoding::Ascii), 1);
    assert_eq!(found, [(9, Encoding::Ascii, 1, "\t".into()), (32, Encoding::Ascii, 95, (' '..='~').collect())]);
}

#[test]
fn any_split_gives_the_same_indicators() {
    for seed in 0..10 {
        let random = &mut Rng::with_seed(seed);
        let bytes = jumble(random, 250_000);
        let form = [Form::Utf8, Form::Legacy, Form::Utf16Le, Form::Utf16Be, Form::Binary][seed as usize % 5];
        let whole = findings(&[&bytes], form, true);
        assert!(whole.indicators.len() > 100 && whole == findings(&split(&bytes, random), form, true), "seed {seed}");
    }
}

#[test]
fn indicators_across_the_windows_of_one_long_line_are_each_counted_once() {
    let random = &mut Rng::with_seed(1);
    let all = "hxxp://a[.]evil[.]com/x 10.1.2.3 bob [at] mail.org HKLM\\Software\\Windows NT\\Run, CVE-2021-44228";
    let line: String = (0..6000).map(|_| format!("{all}{}", " ".repeat(random.usize(1..9)))).collect();
    let found = findings(&[line.as_bytes()], Form::Utf8, false).indicators;
    assert_eq!(found.iter().map(|found| found.count).collect::<Vec<_>>(), [6000; 7], "{found:?}");
}

#[test]
fn a_long_string_is_counted_whole_and_kept_in_part() {
    let text = "ab".repeat(KEPT);
    for bytes in [text.clone().into_bytes(), [&[0][..], &wide(&text, u16::to_le_bytes)].concat()] {
        for size in [1000, usize::MAX] {
            let found = strings(&bytes.chunks(size).collect::<Vec<_>>(), None, 4);
            assert!(
                matches!(&found[..], [(0, _, length, kept)] if *length == 2 * KEPT as u64 && *kept == text[..KEPT])
            );
        }
    }
}

#[test]
fn a_wide_string_is_found_once_in_either_order_and_alignment() {
    let (le, be) = (wide("wide", u16::to_le_bytes), wide("wide", u16::to_be_bytes));
    for (encoding, bytes) in [(Encoding::Utf16Le, le), (Encoding::Utf16Be, be)] {
        for padding in [&b""[..], b"\x01", b"\x01\x01", b"\0\0"] {
            let found = strings(&[padding, &bytes, padding], None, 4);
            assert_eq!(found, [(padding.len() as u64, encoding, 4, "wide".into())]);
        }
    }
}

#[test]
fn indicators_are_found_as_people_write_them() {
    for (text, expected) in [
        ("hXXps[://]Evil(.)COM/A{.}php?x=1.", "evil.com | https://evil.com/A.php?x=1"),
        ("h[tt]p[:]//1[.]2[.]3[.]0:80, fxp://u:pw@x.org", "1.2.3.0 | x.org | ftp://u:pw@x.org | http://1.2.3.0:80"),
        ("hxxp[s]://a[.]io/?a[x]=1&b[t]=2 ht[t]p://a.io", "a.io | http://a.io | https://a.io/?a[x]=1&b[t]=2"),
        ("IP 9.8.7.6.443 > 10.1.1.7.ssh: Flags, from go.evil.ru", "10.1.1.7 | 9.8.7.6 | go.evil.ru"),
        ("Bob.Do+x [at] evil [dot] sh, al(@)b(DOT)co", "b.co | evil.sh | al@b.co | bob.do+x@evil.sh"),
        ("[http://a.io/x](http://a.io/y_(z)).", "a.io | http://a.io/x | http://a.io/y_(z)"),
        (r#"{"u":"http:\/\/a.io\/b","t":"x\nevil.com"} %2Fbad.net"#, "a.io | bad.net | evil.com | http://a.io/b"),
        ("'http://a.io/1,http://a.io/2' <http://a.io>", "a.io | http://a.io | http://a.io/1 | http://a.io/2"),
        ("访问evil.com获取，http://a.cn/x。", "a.cn | evil.com | http://a.cn/x"),
        ("pаypal.com münchen.de xn--e1afmkfd.xn--p1ai", "münchen.de | pаypal.com | xn--e1afmkfd.xn--p1ai"),
        ("GitHub.com, EVIL.TOP and *.cdn.xyz; t.me/x.", "cdn.xyz | evil.top | github.com | t.me"),
        ("8.8.8.8:53 10.0.0.0/8 5.6.7.8-5.6.7.9.", "10.0.0.0 | 5.6.7.8 | 5.6.7.9 | 8.8.8.8"),
        ("src:FE80:0::1%eth0 [2001:db8::2]:443 ::1, 2a00[:]1[:][:]5.", "2001:db8::2 | 2a00:1::5 | ::1 | fe80::1"),
        ("cve-2021-44228, CVE\u{2011}2014\u{2011}0160", "CVE-2014-0160 | CVE-2021-44228"),
        ("md5=D41D8CD98F00B204E9800998ECF8427E.", "d41d8cd98f00b204e9800998ecf8427e"),
        (r"HKEY_CURRENT_USER\\A\\Run and hkcu:\a\run.", r"HKCU\A\Run"),
        (r"HKLM\Windows NT\Internet Settings to run C:\x", r"HKLM\Windows NT\Internet Settings"),
        (r"[hklm\image file execution options\a.exe]", r"HKLM\image file execution options\a.exe"),
        (r"Software\Microsoft\Run /v x", r"Software\Microsoft\Run"),
    ] {
        assert_eq!(values(text.as_bytes(), Form::Utf8), expected);
        assert_eq!(values(&wide(text, u16::to_le_bytes), Form::Utf16Le), expected);
        assert_eq!(values(&wide(text, u16::to_be_bytes), Form::Utf16Be), expected);
        for found in findings(&[text.as_bytes()], Form::Utf8, false).indicators {
            assert!(values(defanged(found.kind, &found.value).as_bytes(), Form::Utf8).contains(&found.value));
        }
    }
}

#[test]
fn files_code_and_versions_are_not_indicators() {
    let text = "kernel32.dll main.rs setup.py libc.so README.md System.IO System.Net java.io ASP.NET self.name a.zip \
        log.info x.top() .data.rel.ro 1.2.840.113549.1.1.11 2.5.4.3 1.3.6.1 v1.2.3.4 Version=4.2.1.7 Chrome/120.0.0.0 \
        999.1.1.1 1.2.3 std::vec Face::add a::b 12:30:45 00:1a:2b:3c:4d:5e icon@2x.png http:// http://%s/ \
        00000000000000000000000000000000 0123456789abcdef0123456789abcdef d41d8cd98f00b204e9800998ecf8427e0 CVE-2021-1 \
        dump_10.1.2.3.pcap";
    assert_eq!(values(text.as_bytes(), Form::Utf8), "");
    let doubtful = findings(&[text.as_bytes()], Form::Utf8, true).indicators;
    assert!(["main.rs", "2.5.4.3", "10.1.2.3"].iter().all(|value| doubtful.iter().any(|found| found.value == *value)));
}

#[test]
fn a_wide_string_does_not_take_the_last_letter_of_the_string_before_it() {
    assert_eq!(values(&[&b"hello\0"[..], &wide("evil.com\0", u16::to_le_bytes)].concat(), Form::Binary), "evil.com");
}
