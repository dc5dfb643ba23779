//! Bridges that let a confined git reach one remote, while the user's credentials stay outside.
//!
//! Inside, git is told to use a listener on its own loopback, with a token as the repository's path.
//! For an HTTP remote the listener relays git's [`smart`] protocol and adds `Authorization`. For any
//! other it speaks the [`daemon`] protocol, whose stream after the first line is just what `ssh` or a
//! local `git upload-pack` reads and writes.

pub mod daemon;
mod remote;
pub mod smart;

pub use remote::{Remote, Ssh};

/// The two things that a git server does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// It serves a fetch.
    UploadPack,
    /// It takes a push.
    ReceivePack,
}

impl Action {
    /// The program, and the name of the service.
    pub fn name(self) -> &'static str {
        match self {
            Self::UploadPack => "git-upload-pack",
            Self::ReceivePack => "git-receive-pack",
        }
    }

    fn named(name: &str) -> Option<Self> {
        [Self::UploadPack, Self::ReceivePack].into_iter().find(|action| action.name() == name)
    }
}

/// Compares in a time that does not tell how much of a guess was right.
fn is_token(given: &str, token: &str) -> bool {
    given.len() == token.len() && given.bytes().zip(token.bytes()).fold(0, |differ, (a, b)| differ | (a ^ b)) == 0
}
