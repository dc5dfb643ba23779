//! The bytes on a link: a greeting each way, then frames. Numbers are big-endian.

use std::io;

use bytes::{Buf, BufMut};
use tokio::io::{AsyncRead, AsyncReadExt};

/// Each greeting starts with its mark and this, in every version.
pub(super) const VERSION: u16 = 1;
/// The marks differ, so that an echo of near's is not taken for far's. Only their first byte is a NUL.
const NEAR: &[u8] = b"\0toolcrib near\n";
const FAR: &[u8] = b"\0toolcrib far\n";
/// What a login shell may print before the relay starts.
const MOST_NOISE: usize = 256 << 10;

pub(super) type ChannelId = [u8; 16];

/// Near's greeting.
pub(super) struct Hello {
    pub(super) channel: ChannelId,
    /// 0 opens the channel. A higher one resumes it, unless a still higher one got there first.
    pub(super) dial: u64,
    /// How many messages near has.
    pub(super) received: u64,
}

/// Far's greeting.
#[derive(Clone, Copy)]
pub(super) enum Welcome {
    /// With how many messages far has.
    Accepted(u64),
    Unknown,
    Busy,
    OtherVersion(u16),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Message = 1,
    Heartbeat = 2,
    Close = 3,
}

/// What starts each frame.
pub(super) struct Header {
    pub(super) kind: Kind,
    /// How many messages came before this frame.
    pub(super) sequence: u64,
    /// How many of the other side's messages have been taken by this side's reader.
    pub(super) taken: u64,
    pub(super) length: u32,
}

impl Hello {
    pub(super) fn encode(&self) -> Vec<u8> {
        [NEAR, &VERSION.to_be_bytes(), &self.channel, &self.dial.to_be_bytes(), &self.received.to_be_bytes()].concat()
    }

    /// None if it is of another version.
    pub(super) async fn read(link: &mut (impl AsyncRead + Unpin)) -> io::Result<Option<Self>> {
        skip_to(NEAR, 0, link).await?;
        if link.read_u16().await? != VERSION {
            return Ok(None);
        }
        let mut channel = ChannelId::default();
        link.read_exact(&mut channel).await?;
        Ok(Some(Self { channel, dial: link.read_u64().await?, received: link.read_u64().await? }))
    }
}

impl Welcome {
    pub(super) fn encode(self) -> Vec<u8> {
        let (version, answer, received) = match self {
            Self::Accepted(received) => (VERSION, 0, received),
            Self::Unknown => (VERSION, 1, 0),
            Self::Busy => (VERSION, 2, 0),
            Self::OtherVersion(version) => (version, 1, 0),
        };
        [FAR, &version.to_be_bytes(), &[answer], &received.to_be_bytes()].concat()
    }

    pub(super) async fn read(link: &mut (impl AsyncRead + Unpin)) -> io::Result<Self> {
        skip_to(FAR, MOST_NOISE, link).await?;
        match link.read_u16().await? {
            VERSION => {}
            other => return Ok(Self::OtherVersion(other)),
        }
        match (link.read_u8().await?, link.read_u64().await?) {
            (0, received) => Ok(Self::Accepted(received)),
            (1, _) => Ok(Self::Unknown),
            (2, _) => Ok(Self::Busy),
            _ => Err(io::ErrorKind::InvalidData.into()),
        }
    }
}

/// Reads past `mark`, which at most `noise` other bytes may come before.
async fn skip_to(mark: &[u8], noise: usize, link: &mut (impl AsyncRead + Unpin)) -> io::Result<()> {
    let mut matched = 0;
    for _ in 0..noise + mark.len() {
        let byte = link.read_u8().await?;
        matched = if byte == mark[matched] { matched + 1 } else { usize::from(byte == mark[0]) };
        if matched == mark.len() {
            return Ok(());
        }
    }
    Err(io::ErrorKind::InvalidData.into())
}

impl Header {
    pub(super) const SIZE: usize = 21;

    pub(super) fn encode(&self) -> [u8; Self::SIZE] {
        let mut bytes = [0; Self::SIZE];
        let mut rest = &mut bytes[..];
        rest.put_u8(self.kind as u8);
        rest.put_u64(self.sequence);
        rest.put_u64(self.taken);
        rest.put_u32(self.length);
        bytes
    }

    pub(super) fn decode(mut bytes: &[u8]) -> Option<Self> {
        let number = bytes.try_get_u8().ok()?;
        let kind = [Kind::Message, Kind::Heartbeat, Kind::Close].into_iter().find(|kind| *kind as u8 == number)?;
        let (sequence, taken) = (bytes.try_get_u64().ok()?, bytes.try_get_u64().ok()?);
        Some(Self { kind, sequence, taken, length: bytes.try_get_u32().ok()? })
    }
}
