//! The line between the host and a process that it forked. Each side sees the other's end.

use std::io::{self, IoSlice, IoSliceMut};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;

use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer, SendAncillaryMessage, SendFlags,
};

pub(crate) const MOST_DESCRIPTORS: usize = 64;
#[cfg(target_os = "linux")]
const FLAGS: (SendFlags, RecvFlags) = (SendFlags::NOSIGNAL, RecvFlags::CMSG_CLOEXEC);
#[cfg(not(target_os = "linux"))]
const FLAGS: (SendFlags, RecvFlags) = (SendFlags::empty(), RecvFlags::empty());

#[derive(Debug)]
pub(crate) struct Channel(UnixStream);

/// What kind of message it is. The meaning of its number and its bytes depends on that.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Tag {
    /// An errno, and what failed.
    Failed,
    /// The work is done, and here are its descriptors.
    Done,
    /// The id of the process that supervises the command.
    Supervisor,
    /// A wait status, and the names of the processes that outlived the command, each ended by NUL.
    Ended,
    Pin,
    Protect,
    Hide,
    NoExec,
}

#[derive(Debug)]
pub(crate) struct Message {
    pub(crate) tag: Tag,
    pub(crate) number: i32,
    pub(crate) bytes: Vec<u8>,
    pub(crate) descriptors: Vec<OwnedFd>,
}

/// How a message starts. With no bytes to follow, it is the whole message.
pub(crate) fn head(tag: Tag, number: i32, length: u32) -> [u8; 9] {
    let ([a, b, c, d], [e, f, g, h]) = (number.to_ne_bytes(), length.to_ne_bytes());
    [tag as u8, a, b, c, d, e, f, g, h]
}

impl Channel {
    pub(crate) fn pair() -> io::Result<(Self, Self)> {
        UnixStream::pair().map(|(a, b)| (Self(a), Self(b)))
    }

    pub(crate) fn send(&self, tag: Tag, number: i32, bytes: &[u8], descriptors: &[BorrowedFd<'_>]) -> io::Result<()> {
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(MOST_DESCRIPTORS))];
        let mut control = SendAncillaryBuffer::new(&mut space);
        if !descriptors.is_empty() {
            control.push(SendAncillaryMessage::ScmRights(descriptors));
        }
        let whole = [&head(tag, number, bytes.len() as u32), bytes].concat();
        let sent = rustix::io::retry_on_intr(|| {
            rustix::net::sendmsg(&self.0, &[IoSlice::new(&whole)], &mut control, FLAGS.0)
        })?;
        io::Write::write_all(&mut &self.0, &whole[sent..])
    }

    /// The next message. The other side's end, or its report of a failure, is an error.
    pub(crate) fn receive(&self) -> io::Result<Message> {
        use Tag::{Done, Ended, Failed, Hide, NoExec, Pin, Protect, Supervisor};
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(MOST_DESCRIPTORS))];
        let (mut control, mut head) = (RecvAncillaryBuffer::new(&mut space), [0; 9]);
        let read = rustix::io::retry_on_intr(|| {
            rustix::net::recvmsg(&self.0, &mut [IoSliceMut::new(&mut head)], &mut control, FLAGS.1)
        })?;
        let rights = control
            .drain()
            .filter_map(|part| if let RecvAncillaryMessage::ScmRights(rights) = part { Some(rights) } else { None });
        let descriptors = rights.flatten().collect();
        io::Read::read_exact(&mut &self.0, &mut head[read.bytes..])?;

        let [tag, a, b, c, d, length @ ..] = head;
        let mut bytes = vec![0; u32::from_ne_bytes(length) as usize];
        io::Read::read_exact(&mut &self.0, &mut bytes)?;
        let number = i32::from_ne_bytes([a, b, c, d]);
        match [Failed, Done, Supervisor, Ended, Pin, Protect, Hide, NoExec]
            .into_iter()
            .find(|known| *known as u8 == tag)
        {
            Some(Failed) | None => {
                Err(io::Error::new(io::Error::from_raw_os_error(number).kind(), String::from_utf8_lossy(&bytes)))
            }
            Some(tag) => Ok(Message { tag, number, bytes, descriptors }),
        }
    }
}

impl AsFd for Channel {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}
