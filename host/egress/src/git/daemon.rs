//! The opening of git's own `git://` protocol.

use tokio::io::{AsyncRead, AsyncReadExt};

use super::{Action, is_token};
use crate::serve::HEAD_TIME;

const LONGEST_LINE: usize = 4096;

/// What a client asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Opening {
    /// A fetch or a push.
    pub action: Action,
    /// Whether it offered version 2 of the protocol, which a server learns from `GIT_PROTOCOL`.
    pub version_2: bool,
}

/// Reads the first line, and nothing after it. None unless it is a fetch or a push of `/token`.
pub async fn read_opening(stream: &mut (impl AsyncRead + Unpin), token: &str) -> Option<Opening> {
    let reading = async {
        let mut length = [0; 4];
        stream.read_exact(&mut length).await.ok()?;
        let length = usize::from_str_radix(str::from_utf8(&length).ok()?, 16).ok()?;
        let mut line = vec![0; length.checked_sub(4).filter(|&length| length <= LONGEST_LINE)?];
        stream.read_exact(&mut line).await.ok()?;
        String::from_utf8(line).ok()
    };
    let line = tokio::time::timeout(HEAD_TIME, reading).await.ok()??;
    let mut fields = line.split('\0');
    let (service, path) = fields.next()?.split_once(" /")?;
    let action = Action::named(service).filter(|_| is_token(path, token))?;
    Some(Opening { action, version_2: fields.any(|field| field == "version=2") })
}

/// A line that makes the client stop and show `message`.
pub fn error_line(message: &str) -> String {
    let message = &message[..message.floor_char_boundary(LONGEST_LINE)];
    format!("{:04x}ERR {message}", message.len() + 8)
}

#[cfg(test)]
mod tests {
    use super::*;

    async fn opening(line: &str) -> Option<Opening> {
        read_opening(&mut format!("{:04x}{line}", line.len() + 4).as_bytes(), "abc").await
    }

    #[tokio::test]
    async fn only_a_fetch_or_a_push_with_the_token_is_taken() {
        let fetch = opening("git-upload-pack /abc\0host=h\0\0version=2\0").await;
        assert_eq!(fetch, Some(Opening { action: Action::UploadPack, version_2: true }));
        let push = opening("git-receive-pack /abc\0host=h\0").await;
        assert_eq!(push, Some(Opening { action: Action::ReceivePack, version_2: false }));
        for line in ["git-upload-pack /abd\0", "git-upload-pack /abc/../x\0", "git-upload-archive /abc\0", ""] {
            assert_eq!(opening(line).await, None, "{line}");
        }
        assert_eq!(read_opening(&mut &b"0001"[..], "abc").await, None);
    }
}
