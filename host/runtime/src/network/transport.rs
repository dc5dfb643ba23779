//! Joins a confined git to the program, outside, that reaches its remote.

use std::io;
use std::path::PathBuf;
use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt, copy, sink};
use tokio::net::TcpStream;
use tokio::time::timeout;
use toolcrib_confine::Trusted;
use toolcrib_egress::git::daemon::{Opening, error_line, read_opening};
use toolcrib_egress::git::{Action, Ssh};
use toolcrib_policy::{Error, Refusal, Rule, escape_controls, quote};

use super::user_git::outside;

const LONGEST_COMPLAINT: u64 = 2000;
/// A shared ssh connection that stays behind keeps stderr open, so its end cannot be waited for.
const LAST_WORDS: Duration = Duration::from_millis(200);

pub(super) enum Transport {
    Ssh { command: String, remote: Ssh, root: PathBuf },
    Local { path: PathBuf, root: PathBuf },
}

impl Transport {
    /// Serves one connection. Whatever goes wrong is reported before git can see the connection end.
    pub(super) async fn serve(&self, mut stream: TcpStream, token: &str, report: impl Fn(&Error)) {
        let Some(opening) = read_opening(&mut stream, token).await else { return };
        let mut has_spoken = false;
        if let Err(error) = self.relay(&mut stream, opening, &mut has_spoken).await {
            report(&error);
            if !has_spoken {
                // If git has gone, the report is enough.
                let _ = stream.write_all(error_line("the remote could not be reached").as_bytes()).await;
            }
        }
    }

    async fn relay(&self, stream: &mut TcpStream, opening: Opening, has_spoken: &mut bool) -> Result<(), Error> {
        let name = if matches!(self, Self::Ssh { .. }) { "ssh" } else { "git upload-pack" };
        let broken = |error: io::Error| Error::failed(format!("{name} failed: {error}."));
        let mut child = self.command(opening)?.start().map_err(broken)?;
        let (Some(mut stdin), Some(mut stdout), Some(mut stderr)) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            return Err(broken(io::ErrorKind::BrokenPipe.into()));
        };
        let (mut from_git, mut to_git) = stream.split();
        let mut said = Vec::new();

        let status = {
            // Either side may stop listening first, and the exit status says whether that was wrong.
            let feeding = async move { drop(copy(&mut from_git, &mut stdin).await) };
            let mut listening = std::pin::pin!(async {
                let _ = (&mut stderr).take(LONGEST_COMPLAINT).read_to_end(&mut said).await;
                let _ = copy(&mut stderr, &mut sink()).await;
            });
            let mut running = std::pin::pin!(async {
                *has_spoken = !matches!(copy(&mut stdout, &mut to_git).await, Ok(0));
                drop(stdout);
                child.wait().await
            });
            let (mut feeding, mut fed, mut heard) = (std::pin::pin!(feeding), false, false);
            let status = loop {
                tokio::select! {
                    () = &mut feeding, if !fed => fed = true,
                    () = &mut listening, if !heard => heard = true,
                    status = &mut running => break status.map_err(broken)?,
                }
            };
            if !heard && !status.success() {
                let _ = timeout(LAST_WORDS, listening).await;
            }
            status
        };
        if status.success() {
            return Ok(());
        }
        let said = String::from_utf8_lossy(&said).replace('\r', "");
        let hint = match self {
            Self::Ssh { .. } if !*has_spoken => {
                "\nssh cannot prompt here: its key must be in the user's agent or need no passphrase, and the host \
                 must be known."
            }
            _ => "",
        };
        Err(Error::failed(format!("{name} failed ({status}): {}{hint}", escape_controls(said.trim()))))
    }

    fn command(&self, Opening { action, version_2 }: Opening) -> Result<Trusted, Error> {
        let mut command = match self {
            Self::Ssh { command, remote, root } => {
                let mut shell = outside(root, "sh");
                shell.arg("-c").arg(format!("{command} \"$@\"")).arg("ssh").args(remote.arguments(action));
                shell.env("SSH_ASKPASS_REQUIRE", "never");
                shell
            }
            Self::Local { path, root } if action == Action::UploadPack => {
                let mut git = outside(root, "git");
                // A partial clone would otherwise run whatever its own config names, to fill its gaps.
                git.current_dir("/").args(["upload-pack", "--"]).arg(path).env("GIT_NO_LAZY_FETCH", "1");
                git
            }
            Self::Local { path, .. } => {
                let path = quote(&path.to_string_lossy());
                let cause = format!("A push to {path} would write outside the workspace, and run its hooks unconfined");
                let remedy = "The user can push there themselves, or add it to `write` under [folders].";
                return Err(Refusal::new(Rule::Root, cause, remedy).into());
            }
        };
        command.env("GIT_PROTOCOL", if version_2 { "version=2" } else { "" });
        Ok(command)
    }
}
