//! The server name in a ClientHello.

use crate::cursor::Cursor;
use crate::names::text;

const SERVER_NAME: u16 = 0;
const PROTOCOLS: u16 = 16;
const ENCRYPTED_HELLO: u16 = 0xfe0d;

#[derive(Default)]
pub struct Hello {
    pub name: Option<String>,
    pub protocols: Vec<String>,
    pub encrypted: bool,
    /// If not, it has what came before the damage.
    pub whole: bool,
}

/// Whether the bytes agree, as far as they go, with the start of a ClientHello.
pub fn may_start(bytes: &[u8]) -> bool {
    bytes.iter().zip([0x16..=0x16, 3..=3, 0..=4, 0..=0x40, 0..=0xff, 1..=1]).all(|(byte, range)| range.contains(byte))
}

/// Whether they start with any record.
pub fn is_record(bytes: &[u8]) -> bool {
    matches!(bytes, [0x14..=0x17, 3, 0..=4, 0..=0x48, _, ..])
}

/// What there is of the hello, and its length in `bytes` if no more of it can follow. It may be in many records.
pub fn read(bytes: &[u8]) -> (Hello, Option<usize>) {
    let (mut rest, mut joined, mut hello) = (Cursor(bytes), Vec::new(), Hello::default());
    let ended = loop {
        let (Some(header), Some(length)) = (rest.take(3), rest.length(2)) else { break false };
        if !may_start(header) {
            break true;
        }
        let Some(record) = rest.take(length) else {
            joined.extend_from_slice(rest.0);
            break false;
        };
        joined.extend_from_slice(record);
        if Cursor(joined.get(1..).unwrap_or_default()).counted(3).is_some() {
            break true;
        }
    };
    hello.whole = hello.fill(&joined).is_some();
    (hello, ended.then_some(bytes.len() - rest.0.len()))
}

impl Hello {
    fn fill(&mut self, message: &[u8]) -> Option<()> {
        let mut rest = Cursor(message.get(1..)?);
        let length = rest.length(3)?;
        let complete = rest.take(length).map(|body| rest = Cursor(body));
        // The version and the random bytes, then the session, the ciphers and the compression methods.
        rest.take(34)?;
        for width in [1, 2, 1] {
            rest.counted(width)?;
        }
        if !rest.0.is_empty() {
            rest.short()?;
        }
        while !rest.0.is_empty() {
            let (kind, mut data) = (rest.short()?, Cursor(rest.counted(2)?));
            match kind {
                SERVER_NAME if self.name.is_none() => {
                    data.take(3)?;
                    self.name = Some(text(data.counted(2)?));
                }
                PROTOCOLS => {
                    data.short()?;
                    self.protocols = std::iter::from_fn(|| data.counted(1)).take(32).map(text).collect();
                }
                ENCRYPTED_HELLO => self.encrypted = true,
                _ => {}
            }
        }
        complete
    }
}
