//! Commands for a machine that has no Toolcrib. Nothing confines them.

use std::time::Duration;

use memchr::memmem;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::ChildStdout;
use tokio::time::timeout;
use toolcrib_policy::{Error, quote};

use crate::script::{self, word};
use crate::ssh::{Running, Sharing};
use crate::{Failure, Link};

/// Linux takes no longer argument.
const LONGEST_COMMAND: usize = 128 << 10;

/// The command starts only once all of its input and our `go` have come, so a failure before then ran nothing.
///
/// sshd does not end a command when its connection goes. So a watcher waits for the end of the script's input, and then
/// ends the process group, which sshd made for this script alone.
const RUN: &str = r#"
{ [ -d "$tc_folder" ] || mkdir -p "$tc_folder"; } && cd "$tc_folder" && cd "$tc_cwd" || { echo unentered; exit; }
if [ "$tc_size" -gt 0 ]; then
  tc_input=$(mktemp) || { echo unkept; exit; }
  exec 4>"$tc_input" 5<"$tc_input" 6<"$tc_input"
  rm -f "$tc_input"
else
  exec 5</dev/null
fi
echo ready
IFS= read -r tc_go || exit
if [ "$tc_size" -gt 0 ]; then
  head -c "$tc_size" >&4 && [ $(wc -c <&6) -eq "$tc_size" ] || exit
fi
exec 3<&0 4>&- 6<&-
{ read -r tc_go; kill -s KILL -- "-$$"; } <&3 >/dev/null 2>&1 &
tc_shell=$(command -v bash || command -v sh)
(eval "$tc_exports"; exec "$tc_shell" -c "$tc_command") <&5 2>&1 3<&- 5<&-
echo "$tc_mark $?"
"#;

/// A command for [`Link::run`].
#[derive(Clone, Debug, Default)]
pub struct Plain {
    /// Text for bash, or for sh where there is none.
    pub command: String,
    /// Where it runs: an absolute path, or one from the machine's folder.
    pub cwd: Option<String>,
    /// Variables to set, beside those of the remote user.
    pub env: Vec<(String, String)>,
    /// All of its input.
    pub stdin: Vec<u8>,
    /// How long it may run.
    pub timeout: Duration,
}

/// How a plain command that started came to its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PlainEnd {
    /// With this status, which is 128 more than the signal if one ended it.
    Exited(i32),
    /// Its time ran out, and it was ended.
    TimedOut,
    /// The connection went first, so nobody knows how far it got.
    Lost,
}

impl Link {
    /// Runs a command once, over a connection that is kept a minute for the next. An error means that it did not start.
    ///
    /// `on_output` gets its stdout and stderr together, as they come, and nothing of ssh's own. Dropping the future
    /// ends the command's process group.
    pub async fn run(&self, plain: &Plain, on_output: impl FnMut(&[u8])) -> Result<PlainEnd, Failure> {
        let (id, mark) = (&self.machine.id, script::mark());
        let (verdict, running) = self.start(&plain.script(self.machine.folder(), &mark)?, Sharing::Shared).await?;
        let Running { mut input, mut output, ssh } = running;
        if verdict != "ready" {
            drop(input);
            let error = match (verdict.as_str(), &plain.cwd) {
                ("unentered", Some(cwd)) => {
                    Error::not_found(format!("The machine `{id}` has no folder {}.", quote(cwd)))
                }
                ("unentered", None) => {
                    Error::failed(format!("The working folder of the machine `{id}` cannot be made."))
                }
                _ => Error::failed(format!("The machine `{id}` cannot keep the command's input in a temporary file.")),
            };
            return Err(Failure::new(error, &ssh.said().await));
        }
        let run = async {
            input.write_all(b"go\n").await.ok()?;
            input.write_all(&plain.stdin).await.ok()?;
            forward(&mut output, mark.as_bytes(), on_output).await
        };
        let end = match timeout(plain.timeout, run).await {
            Ok(status) => status.map_or(PlainEnd::Lost, PlainEnd::Exited),
            Err(_) => PlainEnd::TimedOut,
        };
        // The output ends once the watcher has done its work.
        drop(input);
        let _ = timeout(Duration::from_secs(2), tokio::io::copy(&mut output, &mut tokio::io::sink())).await;
        ssh.end().await;
        Ok(end)
    }
}

impl Plain {
    fn script(&self, folder: &str, mark: &str) -> Result<String, Error> {
        let mut exports = String::new();
        for (name, value) in &self.env {
            let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
            if !is_plain || !name.starts_with(|c: char| !c.is_ascii_digit()) || name.starts_with("tc_") {
                let rule = "use letters, digits and `_`, with no digit or `tc_` first";
                return Err(Error::invalid(format!("{} is not a variable's name: {rule}.", quote(name))));
            }
            exports += &format!("export {name}={}\n", word(value));
        }
        if self.command.len() + exports.len() >= LONGEST_COMMAND {
            return Err(Error::limit(
                "A plain command and its variables may be 128 KiB at most. Send the rest as stdin.",
            ));
        }
        let (folder, cwd) = (script::path(folder), script::path(self.cwd.as_deref().unwrap_or(".")));
        let (command, exports, size) = (word(&self.command), word(&exports), self.stdin.len());
        let script = format!(
            "tc_folder={folder} tc_cwd={cwd} tc_command={command} tc_exports={exports} tc_size={size} tc_mark={mark}{RUN}"
        );
        if script.contains('\0') {
            return Err(Error::invalid("A command, its folder and its variables cannot hold a NUL."));
        }
        Ok(script)
    }
}

/// Passes on all that comes before `mark`, and gives the status after it. ssh's own status would not do: 255 is both a
/// command's and a lost connection's.
async fn forward(output: &mut BufReader<ChildStdout>, mark: &[u8], mut on_output: impl FnMut(&[u8])) -> Option<i32> {
    let mut held = Vec::new();
    while let Ok(chunk @ [_, ..]) = output.fill_buf().await {
        let read = chunk.len();
        held.extend(chunk);
        output.consume(read);
        if let Some(at) = memmem::find(&held, mark) {
            on_output(&held[..at]);
            let (mut rest, mut status) = (held[at + mark.len()..].chain(output).take(8), String::new());
            rest.read_line(&mut status).await.ok()?;
            return status.strip_suffix('\n')?.trim().parse().ok();
        }
        let begun = (1..mark.len()).rev().find(|&length| held.ends_with(&mark[..length])).unwrap_or(0);
        on_output(held.drain(..held.len() - begun).as_slice());
    }
    on_output(&held);
    None
}
