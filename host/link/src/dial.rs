//! Starts Toolcrib on a machine, for a [channel](crate::channel).

use parking_lot::Mutex;
use toolcrib_policy::{Error, ErrorKind};

use crate::channel::{self, Boxed, Dial, DialError};
use crate::deploy::Copied;
use crate::ssh::{Running, Sharing};
use crate::{Consent, Failure, Link, script};

/// It looks for the copy and starts it in one go, so a connection costs no round trip of ours.
const SERVE: &str = r#"
[ -x "$tc_copy/toolcrib" ] || { echo absent; exit; }
{ true >"$tc_copy/used"; [ -d "$tc_folder" ] || mkdir -p "$tc_folder"; } 2>/dev/null
echo ready
exec "$tc_copy/toolcrib" serve --far
"#;

/// Connects to a machine that has its copy of Toolcrib, as often as a channel needs.
pub struct Dialer {
    link: Link,
    script: String,
    /// The connection that found the copy.
    first: Mutex<Option<Running>>,
}

impl Link {
    /// Connects. If the machine lacks this very Toolcrib, it is copied there once `approve` has said yes.
    pub async fn connect<Approval: Future<Output = Result<(), Error>>>(
        &self,
        approve: impl FnOnce(Consent) -> Approval,
    ) -> Result<Dialer, Failure> {
        let id = &self.machine.id;
        if self.machine.is_plain() {
            let why = if self.machine.entry.plain { "is marked plain" } else { "cannot run Toolcrib" };
            let message =
                format!("The machine `{id}` {why}, so it takes plain commands only: exec.run with machine={id}.");
            return Err(Error::failed(message).into());
        }
        let binary = self.machines.binary().await?;
        let script = format!("{}tc_folder={}{SERVE}", binary.place(), script::path(self.machine.folder()));
        let dialer = Dialer { link: self.clone(), script, first: Mutex::default() };
        let first = dialer.serve().await?;
        if first.is_none() {
            approve(self.consent_to_copy(&binary)).await?;
            if let Copied::Unfit(said) = self.copy(&binary).await? {
                let remedy = format!("After the user has run `toolcrib machine check {id}`, it takes plain commands.");
                let error = Error::failed(format!("This Toolcrib does not run on the machine `{id}`. {remedy}"));
                return Err(Failure::new(error, &said));
            }
        }
        *dialer.first.lock() = first;
        Ok(dialer)
    }
}

impl Dialer {
    /// None if the copy is not there.
    async fn serve(&self) -> Result<Option<Running>, Failure> {
        let (verdict, running) = self.link.start(&self.script, Sharing::Alone).await?;
        Ok((verdict == "ready").then_some(running))
    }
}

impl Dial for Dialer {
    fn dial(&self) -> Boxed<'_, Result<channel::Link, DialError>> {
        Box::pin(async move {
            let (first, id) = (self.first.lock().take(), self.link.machine.id.clone());
            let running = match first {
                Some(first) => Some(first),
                None => self.serve().await.map_err(|Failure { error, .. }| match error.kind {
                    ErrorKind::Transient => DialError::Failed(error.message),
                    _ => DialError::Refused(error.message),
                })?,
            };
            let gone = || DialError::Refused(format!("The copy of Toolcrib on the machine `{id}` has been removed."));
            let Running { input, output, ssh } = running.ok_or_else(gone)?;
            let why = Box::pin(async move {
                let said = ssh.said().await;
                tracing::warn!(machine = id, said, "Toolcrib ended there before it answered");
                DialError::Failed(format!("Toolcrib on the machine `{id}` ended before it answered."))
            });
            Ok(channel::Link { read: Box::new(output), write: Box::new(input), why })
        })
    }
}
