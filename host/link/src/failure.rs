//! What went wrong, in words that name no address, user or key.

use std::fmt;

use toolcrib_policy::{Error, ErrorKind, Refusal, Rule, escape_controls};

use crate::Machine;

/// An error that a pack may see, and the text behind it, which only a person may.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Failure {
    /// The cause and the fix. [`ErrorKind::Transient`] if trying again may help.
    pub error: Error,
    /// What ssh or the parser said. It may be empty.
    pub raw: String,
    pub(crate) is_unknown_key: bool,
}

/// Words of ssh's, and the cause that they stand for. These will not pass by themselves.
const LASTING: [(&[&str], &str); 3] = [
    (
        &["Permission denied (", "Too many authentication failures"],
        "it accepted none of the user's keys. A password cannot be typed here, and a key with a passphrase must be in ssh-agent",
    ),
    (&["Can't open user config", "bad configuration option", "Bad owner or permissions"], "ssh cannot use its config"),
    (&["Unable to negotiate"], "it has no algorithm in common with this ssh"),
];

const PASSING: [(&[&str], &str); 5] = [
    (&["Could not resolve"], "its name does not resolve"),
    (&["Connection refused"], "it refused the connection"),
    (&["timed out", "not responding"], "it did not answer in time"),
    (&["No route to host", "is unreachable"], "there is no route to it"),
    (&["Connection closed", "Connection reset", "closed by remote", "Broken pipe"], "it closed the connection"),
];

/// For whoever is not shown ssh's own words.
const WAY_TO_MORE: &str = " `toolcrib machine check` with its id shows the user what ssh says.";

impl Failure {
    pub(crate) fn new(error: impl Into<Error>, raw: &str) -> Self {
        let raw = escape_controls(raw.replace("\r\n", "\n").trim()).into_owned();
        Self { error: error.into(), raw, is_unknown_key: false }
    }

    /// Why ssh ended before a script of ours began, from what it `said`.
    pub(crate) fn of_ssh(machine: &Machine, said: &str) -> Self {
        let id = &machine.id;
        let refused = |cause: String, remedy: String| Self::new(Refusal::new(Rule::Trust, cause, remedy), said);
        // A server words its own goodbye, and must not pass for one that was never seen.
        let is_unknown = said.contains("host key is known for") && !said.contains("Received disconnect");
        if said.contains("IDENTIFICATION HAS CHANGED") || said.contains("REVOKED HOST KEY") {
            let renew = match machine.entry.host_key {
                Some(_) => format!("run `toolcrib machine remove {id}` and add it again"),
                None => "remove the old one with `ssh-keygen -R` and connect once with ssh".to_owned(),
            };
            return refused(
                format!("The host key of the machine `{id}` has changed, so someone may be posing as it"),
                format!("If its owner confirms the new key, the user can {renew}."),
            );
        } else if said.contains("Host key verification failed") {
            let failure = refused(
                format!("The host key of the machine `{id}`, or of a jump host before it, is not known"),
                "The user can connect once with ssh, or let `toolcrib machine add` pin the key.".to_owned(),
            );
            return Self { is_unknown_key: is_unknown, ..failure };
        }
        let find = |table: &[(&[&str], &'static str)]| {
            table.iter().find(|(signs, _)| signs.iter().any(|sign| said.contains(sign))).map(|(_, cause)| *cause)
        };
        let (kind, cause) = match find(&LASTING) {
            Some(cause) => (ErrorKind::Failed, cause),
            None => (ErrorKind::Transient, find(&PASSING).unwrap_or("ssh ended before a shell started there")),
        };
        Self::new(Error::new(kind, format!("Cannot reach the machine `{id}`: {cause}.{WAY_TO_MORE}")), said)
    }

    /// The error with the text behind it, for a person's own terminal.
    pub fn in_full(self) -> Error {
        let mut error = self.error;
        error.message = error.message.replace(WAY_TO_MORE, "");
        error.message.extend(self.raw.lines().map(|line| format!("\n  | {line}")));
        error
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.error.fmt(f)
    }
}

impl std::error::Error for Failure {}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::new(error, "")
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        failure.error
    }
}
