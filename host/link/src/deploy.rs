//! Copies Toolcrib to a machine.

use std::io;
use std::os::unix::fs::FileExt;

use tokio::io::AsyncWriteExt;
use tokio::process::ChildStdin;
use tokio::time::timeout;
use toolcrib_policy::{Error, ErrorKind};

use crate::binary::Binary;
use crate::ssh::{PATIENCE, Sharing};
use crate::{Consent, Failure, Link};

/// The private folder, in the remote user's home, that holds the copies.
pub const FAR_FOLDER: &str = ".toolcrib-far";

const CHUNK: u64 = 256 << 10;

/// A copy gets its name only once it is whole, has the digest and has run. So one that is there is never looked at again.
/// Then all but the three that were used last go, and so does what a broken copy left a day ago.
const COPY: &str = r#"
umask 077
mkdir -p "$tc_copy" && chmod 700 "$tc_far" || { echo unwritable; exit; }
tc_new=$tc_copy/.tmp$$
trap 'rm -f "$tc_new"; rmdir "$tc_copy" 2>/dev/null' EXIT
trap exit HUP PIPE TERM
echo ready
head -c "$tc_size" >"$tc_new" || { echo unwritable; exit; }
case $({ sha256sum || shasum -a 256 || openssl dgst -sha256 -r; } <"$tc_new" 2>/dev/null) in
  "$tc_digest"*) ;;
  '') echo unchecked; exit ;;
  *) echo damaged; exit ;;
esac
chmod 700 "$tc_new"
"$tc_new" machine facts </dev/null >/dev/null || { echo unfit; exit; }
sync "$tc_new" 2>/dev/null
true >"$tc_copy/used" && mv -f "$tc_new" "$tc_copy/toolcrib" || { echo unwritable; exit; }
if cd "$tc_far/bin"; then
  ls -td -- */used | sed -n '4,$s|^\([0-9a-f]\{64\}\)/used$|\1|p' | while read -r tc_old; do
    [ "$tc_old" = "$tc_digest" ] || rm -rf "./$tc_old"
  done
  find . -name '.tmp*' -type f -mtime +0 -exec rm -f {} +
fi
echo copied
"#;

/// How a copy that arrived whole turned out.
pub(crate) enum Copied {
    Runs,
    /// With what the machine said when it was tried.
    Unfit(String),
}

impl Binary {
    /// Sets `tc_far` and `tc_copy`, the folder of this binary's copy.
    pub(crate) fn place(&self) -> String {
        format!("tc_digest={}\ntc_far=$HOME/{FAR_FOLDER}\ntc_copy=$tc_far/bin/$tc_digest\n", self.digest)
    }

    /// What a person is told of it.
    pub(crate) fn account(&self) -> String {
        let megabytes = self.size.div_ceil(1_000_000);
        format!("Copy: Toolcrib and its packs, {megabytes} MB, into ~/{FAR_FOLDER}/bin\nSHA-256: {}", self.digest)
    }

    async fn send(&self, input: &mut ChildStdin) -> io::Result<()> {
        for at in (0..self.size).step_by(CHUNK as usize) {
            let (file, mut chunk) = (self.file.clone(), vec![0; CHUNK.min(self.size - at) as usize]);
            let read = tokio::task::spawn_blocking(move || file.read_exact_at(&mut chunk, at).map(|()| chunk));
            timeout(PATIENCE, input.write_all(&read.await??)).await??;
        }
        Ok(())
    }
}

impl Link {
    pub(crate) fn consent_to_copy(&self, binary: &Binary) -> Consent {
        let id = &self.machine.id;
        Consent {
            what: format!("copy Toolcrib to the machine `{id}`, and run it there"),
            detail: format!("Machine: {}\n{}", self.machine.address(), binary.account()),
            remedy: format!("The user can run `toolcrib machine check {id}`."),
        }
    }

    /// A person must have agreed.
    pub(crate) async fn copy(&self, binary: &Binary) -> Result<Copied, Failure> {
        let script = format!("{}tc_size={}{COPY}", binary.place(), binary.size);
        let (mut verdict, mut running) = self.start(&script, Sharing::Alone).await?;
        if verdict == "ready" {
            // If the script gave up, it has said why.
            let wait = if binary.send(&mut running.input).await.is_ok() { 5 * PATIENCE } else { PATIENCE / 30 };
            verdict = timeout(wait, running.line()).await.ok().flatten().unwrap_or_default();
        }
        drop(running.input);
        let said = running.ssh.said().await;
        let (kind, cause) = match verdict.as_str() {
            "copied" => return Ok(Copied::Runs),
            "unfit" => return Ok(Copied::Unfit(said)),
            "unwritable" => (ErrorKind::Failed, "the home folder there is full, or cannot be written"),
            "unchecked" => (ErrorKind::Failed, "it needs sha256sum, shasum or openssl to check the copy"),
            "damaged" => (ErrorKind::Transient, "what arrived had another digest, and was removed. Try again"),
            _ => (ErrorKind::Transient, "the connection was lost. Try again"),
        };
        let message = format!("Cannot copy Toolcrib to the machine `{}`: {cause}.", self.machine.id);
        Err(Failure::new(Error::new(kind, message), &said))
    }
}
