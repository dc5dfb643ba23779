//! The questions and answers in a DNS message.

use std::fmt;
use std::net::IpAddr;

use crate::cursor::Cursor;
use crate::names::text;

/// DNS, mDNS and LLMNR.
pub const PORTS: [u16; 3] = [53, MULTICAST_PORT, 5355];
pub const MULTICAST_PORT: u16 = 5353;
const LONGEST_NAME: usize = 255;
/// Labels and pointers in a name. Pointers can form a loop.
const MOST_STEPS: usize = 160;

/// The type of a question or a record, shown by its usual name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RecordType(pub u16);

impl fmt::Display for RecordType {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self.0 {
            1 => "A",
            2 => "NS",
            5 => "CNAME",
            6 => "SOA",
            10 => "NULL",
            12 => "PTR",
            13 => "HINFO",
            15 => "MX",
            16 => "TXT",
            28 => "AAAA",
            33 => "SRV",
            35 => "NAPTR",
            39 => "DNAME",
            43 => "DS",
            46 => "RRSIG",
            47 => "NSEC",
            48 => "DNSKEY",
            52 => "TLSA",
            64 => "SVCB",
            65 => "HTTPS",
            251 => "IXFR",
            252 => "AXFR",
            255 => "ANY",
            257 => "CAA",
            other => return write!(out, "TYPE{other}"),
        })
    }
}

pub struct Record {
    pub name: String,
    pub kind: RecordType,
    pub value: String,
}

#[derive(Default)]
pub struct Message {
    pub response: bool,
    code: u16,
    pub questions: Vec<(String, RecordType)>,
    pub answers: Vec<Record>,
    /// If not, it has what came before the damage.
    pub whole: bool,
    /// Whether nothing follows it, and all of its questions are of the Internet class.
    exact: bool,
}

impl Message {
    /// In mDNS the additional records count as answers, since a service's addresses are there.
    pub fn read(bytes: &[u8], multicast: bool) -> Self {
        let mut message = Self::default();
        message.whole = message.fill(bytes, multicast).is_some();
        message
    }

    /// Away from DNS's ports, only a flawless message with one question is believed.
    pub fn recognise(bytes: &[u8]) -> Option<Self> {
        let likely = matches!(bytes, [_, _, flags, _, 0, 1, 0, _, 0, _, 0, _, 1..64, ..] if flags & 0x78 == 0);
        likely.then(|| Self::read(bytes, false)).filter(|message| message.whole && message.exact)
    }

    pub fn error(&self) -> Option<String> {
        let names = ["FORMERR", "SERVFAIL", "NXDOMAIN", "NOTIMP", "REFUSED"];
        let name = names.get(usize::from(self.code.checked_sub(1)?));
        Some(name.map_or_else(|| format!("RCODE{}", self.code), |&name| name.to_owned()))
    }

    fn fill(&mut self, bytes: &[u8], multicast: bool) -> Option<()> {
        let mut rest = Cursor(bytes.get(2..)?);
        let flags = rest.short()?;
        (self.response, self.code) = (flags & 0x8000 != 0, flags & 0xf);
        let [questions, answers, authorities, additions] =
            [rest.length(2)?, rest.length(2)?, rest.length(2)?, rest.length(2)?];
        let mut internet = true;
        for _ in 0..questions {
            self.questions.push((name(&mut rest, bytes)?, RecordType(rest.short()?)));
            internet &= rest.short()? & 0x7fff == 1;
        }
        for index in 0..answers + authorities + additions {
            let (name, kind) = (name(&mut rest, bytes)?, RecordType(rest.short()?));
            rest.take(6)?;
            let data = rest.counted(2)?;
            // OPT and NSEC say nothing of a name.
            let added = multicast && index >= answers + authorities && !matches!(kind.0, 41 | 47);
            if self.response && (index < answers || added) {
                let value = value(kind, Cursor(data), bytes).unwrap_or_else(|| format!("({} bytes)", data.len()));
                self.answers.push(Record { name, kind, value });
            }
        }
        self.exact = internet && rest.0.is_empty();
        Some(())
    }
}

fn name<'a>(rest: &mut Cursor<'a>, message: &'a [u8]) -> Option<String> {
    let (mut name, mut elsewhere) = (Vec::new(), None);
    for _ in 0..MOST_STEPS {
        let at = elsewhere.as_mut().unwrap_or(&mut *rest);
        match at.byte()? {
            0 => return Some(name.split_last().map_or_else(|| ".".to_owned(), |(_, name)| text(name))),
            length @ 1..64 if name.len() + usize::from(length) < LONGEST_NAME => {
                name.extend_from_slice(at.take(length.into())?);
                name.push(b'.');
            }
            high @ 0xc0.. => {
                let target = usize::from(high & 0x3f) << 8 | usize::from(at.byte()?);
                elsewhere = Some(Cursor(message.get(target..)?));
            }
            _ => return None,
        }
    }
    None
}

fn value<'a>(kind: RecordType, mut data: Cursor<'a>, message: &'a [u8]) -> Option<String> {
    Some(match kind.0 {
        1 => IpAddr::from(<[u8; 4]>::try_from(data.0).ok()?).to_string(),
        28 => IpAddr::from(<[u8; 16]>::try_from(data.0).ok()?).to_string(),
        2 | 5 | 6 | 12 | 39 => name(&mut data, message)?,
        // A priority, then a name.
        15 | 64 | 65 => format!("{} {}", data.short()?, name(&mut data, message)?),
        16 => {
            let strings: Vec<_> = std::iter::from_fn(|| data.counted(1)).collect();
            format!("\"{}\"", text(&strings.join(&b"\" \""[..])))
        }
        33 => {
            data.take(4)?;
            let port = data.short()?;
            format!("{}:{port}", name(&mut data, message)?)
        }
        _ => return None,
    })
}
