//! Addresses and names, told from the versions, files and code that look like them.

use std::net::{Ipv4Addr, Ipv6Addr};

use super::fangs::{MARKED_DOT, plain};
use super::kinds::{Candidate, Verdict};

/// Endings that mean a domain in almost any company.
const PLAIN: &str = "com net org edu gov mil biz ru cn onion";
/// Real top-level domains that more often end a file's name, or are a member in code.
const AMBIGUOUS: &str = "\
    ac ad ai am as at ax bz cc cl do gd gl gs gt id im in is la lt md mk ml mm mo ms nc ne no nr pl pm pn ps py re rs rw \
    sc sd sh so st sv tf to \
    abc active ads apple audio author auto bar book boot bot box build business buy cab cal call camera car cards case \
    center channel chrome circle city click codes company compare computer contact country coupon data date day \
    delivery design direct directory docs dot download drive email energy events exchange fail family fast final fit \
    foo free fun game global got green group help here home host hot how image inc int java jobs land lat like \
    link list map markets media menu mobile moto mov name network new next now one open page pay phone photo pid \
    pin ping play plus post press prime prod prof promo properties property pub radio read red rent report rest \
    review room run safe save search secure security seek select services sharp show silk skin smart software \
    spot star storage store stream study style support systems tab talk target team tel tools total trade training \
    trust video viz watch win windows work you zero zip zone";
/// First labels of the dotted names of programming languages.
const CODE: &str = "com org java javax android sun system microsoft self this std os sys go runtime window document \
    console log logger logging args options config module value";

fn is_among(words: &str, word: &str) -> bool {
    words.split(' ').any(|listed| listed == word)
}

fn is_defanged(found: &Candidate) -> bool {
    found.bytes().contains(&MARKED_DOT)
}

/// The last `most` bytes before it.
fn lead_in(found: &Candidate, most: usize) -> String {
    plain(&found.before()[found.start.saturating_sub(most)..]).to_ascii_lowercase()
}

pub fn ipv4(found: &mut Candidate) -> Option<Verdict> {
    found.skip_escape();
    let written = plain(found.bytes());
    let (address, is_whole) = match written.parse::<Ipv4Addr>() {
        Ok(address) => (address, true),
        Err(_) => within(found, &written)?,
    };
    let (value, octets) = (address.to_string(), address.octets());
    let is_oid =
        matches!(octets, [1, 3, 6 | 14 | 36 | 101 | 132, _] | [2, 5, ..=29, _] | [2, 23, 42 | 43 | 133 | 140, _]);
    let is_network = matches!(found.after(), [b'/', b'0'..=b'9', ..]) || matches!(octets, [0, 0, 0, 0] | [255, ..]);
    let is_round = (octets[0] == 0 || octets[3] == 0) && !is_network;
    let lead_in = lead_in(found, 20);
    // A list's last line may end in anything, but a resource's name is the string before its value.
    let line = if found.is_text { lead_in.rsplit('\n').next()? } else { &lead_in };
    let word = line.trim_end_matches(|c: char| !c.is_alphanumeric()).rsplit(|c: char| !c.is_alphanumeric()).next()?;
    let is_version = word.ends_with("version") || is_among("ver v build release section", word);
    let is_sure = is_defanged(found) || lead_in.ends_with("://");
    Some(Verdict { value, is_doubtful: !is_sure && (is_oid || is_round || is_version || !is_whole) })
}

/// An address in a longer word, such as `dump_10.1.2.3.pcap`, and whether the rest is only tcpdump's way to give a port.
fn within(found: &Candidate, word: &str) -> Option<(Ipv4Addr, bool)> {
    let is_end =
        found.after().starts_with(b" > ") || (found.before().ends_with(b" > ") && found.after().starts_with(b":"));
    if is_end && let Ok(address) = word.rsplit_once('.')?.0.parse() {
        return Some((address, true));
    }
    let is_number = |part: &str| part.parse::<u32>().is_ok();
    word.split('_').find_map(|piece| {
        let parts: Vec<_> = piece.split('.').collect();
        let mut runs = parts.split(|part| !is_number(part));
        runs.find_map(|run| Some((run.join(".").parse().ok()?, false)))
    })
}

pub fn ipv6(found: &mut Candidate) -> Option<Verdict> {
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    let written = plain(found.bytes());
    let mut address = written.trim_end_matches('.');
    if address.len() == written.len() && !address.ends_with(':') && found.after().first().is_some_and(is_word) {
        return None;
    }
    // A label may stand before it, as in `src:fe80::1`.
    if found.before().last().is_some_and(is_word) || (address.starts_with(':') && !address.starts_with("::")) {
        address = address.split_once(':')?.1;
    }
    if !address.ends_with("::") {
        address = address.trim_end_matches(':');
    } else if found.after().first().is_some_and(is_word) {
        return None;
    }
    let parsed: Ipv6Addr = address.parse().ok()?;
    // Outside the ranges in use, it is a path in C++ or Rust, or a fingerprint.
    let is_in_use = matches!(parsed.segments(), [0x2000..0x4000 | 0xfc00.., ..] | [0x64, 0xff9b, ..])
        || parsed.to_ipv4_mapped().is_some()
        || (parsed.is_loopback() && found.is_text);
    (is_in_use && address.contains(|c: char| c.is_ascii_digit()))
        .then(|| Verdict { value: parsed.to_string(), is_doubtful: false })
}

/// In lower case, if it could be registered under a real top-level domain.
fn registrable(written: &str) -> Option<String> {
    let name = written.trim_matches(['-', '_']).to_lowercase();
    let (rest, ending) = name.rsplit_once('.')?;
    let is_real = tld::exist(ending) || is_among("onion i2p", ending) || ending == "рф";
    let is_label = |label: &str| (1..64).contains(&label.len()) && !label.starts_with('-') && !label.ends_with('-');
    let is_valid = || name.len() < 254 && rest.split('.').all(is_label);
    (is_real && is_valid() && !rest.rsplit('.').next()?.contains('_')).then_some(name)
}

/// Random bytes spell short names under two letters all the time.
fn may_be_chance(found: &Candidate, name: &str) -> bool {
    let is_short = name.rsplit_once('.').is_some_and(|(rest, ending)| ending.len() == 2 && rest.len() < 5);
    !found.is_text && is_short
}

pub fn domain(found: &mut Candidate) -> Option<Verdict> {
    found.skip_escape();
    let written = plain(found.bytes());
    let value = registrable(&written).filter(|_| !found.after().starts_with(b"@"))?;
    let is_sure = is_defanged(found)
        || found.before().ends_with(b"://")
        || value.starts_with("www.")
        || (found.before().ends_with(b"@") && !may_be_chance(found, &value));
    Some(Verdict { is_doubtful: !is_sure && is_something_else(found, &written, &value), value })
}

fn is_something_else(found: &Candidate, written: &str, name: &str) -> bool {
    let (first, ending) = (name.split('.').next().unwrap_or(name), name.rsplit('.').next().unwrap_or(name));
    let is_call = found.after().starts_with(b"(");
    let is_file = matches!(found.before(), [.., earlier, last @ (b'/' | b'\\')] if earlier != last)
        && !found.after().starts_with(b"/");
    let is_code = is_among(CODE, first) && (!is_among("com org ru cn onion", ending) || is_among("com org", first));
    let is_product = is_among("asp.net ado.net vb.net command.com", name);
    if is_call || is_file || is_code || is_product || may_be_chance(found, name) {
        return true;
    }
    let has_capitals = written.contains(char::is_uppercase);
    if is_among(PLAIN, ending) {
        // `GitHub.com` and `EVIL.COM`, but not `Windows.Net`.
        return has_capitals && !written.ends_with(ending) && written.contains(char::is_lowercase);
    }
    // Such as `.data.rel.ro`, but not `*.evil.ro`.
    let is_member = found.before().ends_with(b".") && !found.before().ends_with(b"*.");
    let is_shouted = found.is_text && !written.contains(char::is_lowercase);
    (has_capitals && !is_shouted) || is_member || written.contains('_') || is_among(AMBIGUOUS, ending)
}

pub fn email(found: &mut Candidate) -> Option<Verdict> {
    found.skip_escape();
    let written = plain(found.bytes());
    let (user, host) = written.split_once('@').filter(|(user, _)| (1..=64).contains(&user.len()))?;
    let host = registrable(host)?;
    // In `ftp://name:password@host`, it is no address.
    let is_login = lead_in(found, 128)
        .rsplit_once("://")
        .is_some_and(|(_, between)| between.chars().all(|c| c.is_ascii_graphic() && !"/?#,;\"'<>".contains(c)));
    let is_doubtful = !is_defanged(found) && may_be_chance(found, &host);
    (!is_login).then(|| Verdict { value: format!("{}@{host}", user.to_lowercase()), is_doubtful })
}
