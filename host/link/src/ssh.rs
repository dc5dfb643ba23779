//! Runs the system's `ssh`.

use std::io::Write;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use sha2::{Digest, Sha256};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout};
use tokio::task::JoinHandle;
use tokio::time::timeout;
use toolcrib_confine::{Trusted, TrustedChild};
use toolcrib_packfile::save_with;
use toolcrib_policy::{Error, ErrorKind};

use crate::{Failure, Link, script};

/// How long a machine may take over any one step.
pub(crate) const PATIENCE: Duration = Duration::from_secs(60);
/// How much a login shell may print before our script starts.
const MOST_NOISE: u64 = 1 << 20;
const MOST_SAID: usize = 8 << 10;
/// The host's name in a `known_hosts` of ours.
const ALIAS: &str = "toolcrib-machine";

/// These hold whatever the user's config says, since ssh keeps the first value that it is given.
const FORCED: [&str; 16] = [
    "BatchMode=yes",
    "UpdateHostKeys=no",
    "VerifyHostKeyDNS=no",
    "NoHostAuthenticationForLocalhost=no",
    "ForwardAgent=no",
    "ForwardX11=no",
    "ClearAllForwardings=yes",
    "Tunnel=no",
    "GSSAPIDelegateCredentials=no",
    "PermitLocalCommand=no",
    "RemoteCommand=none",
    "RequestTTY=no",
    "ConnectTimeout=15",
    "ServerAliveInterval=10",
    "ServerAliveCountMax=3",
    "LogLevel=ERROR",
];

/// What to make of the key that the machine shows.
pub(crate) enum Keys<'a> {
    /// It must be the pinned one, or with no pin one that the user knows.
    Check,
    /// Write it to this file of the private folder, and do not log in.
    Record(&'a str),
}

/// Whether a connection is kept for the next command. One that the user opened is never used: its host key was not
/// checked by our rules.
#[derive(Clone, Copy)]
pub(crate) enum Sharing {
    Alone,
    Shared,
}

/// A script that has started on the machine.
pub(crate) struct Running {
    pub(crate) input: ChildStdin,
    pub(crate) output: BufReader<ChildStdout>,
    pub(crate) ssh: Process,
}

/// Dropping it ends ssh.
pub(crate) struct Process {
    child: TrustedChild,
    said: Arc<Mutex<Vec<u8>>>,
    listening: JoinHandle<()>,
}

impl Link {
    pub(crate) fn ssh(&self, keys: Keys, sharing: Sharing) -> Result<Trusted, Error> {
        let entry = &self.machine.entry;
        // Our files are named from here, so their paths need no quoting and a socket's is never too long.
        let folder = self.machines.private_folder()?;
        let mut options = Vec::from(FORCED.map(str::to_owned));
        let own_keys = match keys {
            Keys::Record(file) => {
                let more = ["StrictHostKeyChecking=accept-new", "HashKnownHosts=no", "PreferredAuthentications=none"];
                options.extend(more.map(str::to_owned));
                Some(file.to_owned())
            }
            Keys::Check => {
                options.push("StrictHostKeyChecking=yes".to_owned());
                let line = entry.host_key.clone().map(|key| format!("{ALIAS} {}\n", String::from(key)));
                let pin = line.map(|line| {
                    let name = format!("key-{}", short_hash(&line));
                    if !std::fs::read(folder.join(&name)).is_ok_and(|kept| kept == line.as_bytes()) {
                        save_with(&folder.join(&name), 0o600, |file| file.write_all(line.as_bytes()))?;
                    }
                    Ok(name)
                });
                pin.transpose().map_err(|error| self.machines.unwritable(&error))?
            }
        };
        if let Some(file) = own_keys {
            options.extend([format!("UserKnownHostsFile=./{file}"), format!("HostKeyAlias={ALIAS}")]);
            options.extend(["GlobalKnownHostsFile=/dev/null", "CheckHostIP=no"].map(str::to_owned));
        }
        match sharing {
            Sharing::Alone => options.push("ControlPath=none".to_owned()),
            Sharing::Shared => {
                let way = format!("{:?}", (&entry.destination, &entry.host_key, &self.identity, &self.ssh_config));
                options.push(format!("ControlPath=./{}-%C", short_hash(&way)));
                options.extend(["ControlMaster=auto", "ControlPersist=60"].map(str::to_owned));
            }
        }
        options.extend(entry.port.map(|port| format!("Port={port}")));
        if let Some(path) = &self.identity {
            let path = path.to_string_lossy().replace('\\', r"\\").replace('"', "\\\"").replace('%', "%%");
            options.extend([format!("IdentityFile=\"{path}\""), "IdentitiesOnly=yes".to_owned()]);
        }

        let mut ssh = Trusted::outside(self.machines.workspace.as_ref().unwrap_or(&folder), "ssh");
        // A jump host's ssh gets none of our options, and would otherwise open a window to ask.
        ssh.current_dir(&folder).env("SSH_ASKPASS_REQUIRE", "never");
        if let Some(config) = &self.ssh_config {
            ssh.arg("-F").arg(config);
        }
        ssh.args(options.iter().flat_map(|option| ["-o", option.as_str()]));
        ssh.args(["--", &entry.destination.to_string(), script::BOOTSTRAP]);
        Ok(ssh)
    }

    /// Starts a script of sh on the machine, and gives the first line that it prints.
    pub(crate) async fn start(&self, script: &str, sharing: Sharing) -> Result<(String, Running), Failure> {
        let unstarted = |cause: &dyn std::fmt::Display| {
            Error::failed(format!(
                "Cannot start ssh: {cause}. Install OpenSSH's client (`apt install openssh-client`)."
            ))
        };
        let mut child = self.ssh(Keys::Check, sharing)?.start().map_err(|error| unstarted(&error))?;
        let (Some(input), Some(output), Some(errors)) = (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            return Err(unstarted(&"it has no pipes").into());
        };
        let said = Arc::default();
        let ssh = Process { child, listening: tokio::spawn(listen(errors, Arc::clone(&said))), said };
        let mut running = Running { input, output: BufReader::new(output), ssh };
        match timeout(PATIENCE, running.begin(script)).await.map_err(|_| self.silent())? {
            Some(first) => Ok((first, running)),
            None => Err(Failure::of_ssh(&self.machine, &running.ssh.said().await)),
        }
    }

    pub(crate) fn silent(&self) -> Failure {
        let (id, seconds) = (&self.machine.id, PATIENCE.as_secs());
        Error::new(ErrorKind::Transient, format!("The machine `{id}` did not answer in {seconds} seconds.")).into()
    }
}

impl Running {
    async fn begin(&mut self, script: &str) -> Option<String> {
        let mark = script::mark();
        // If ssh has ended, its own words say why.
        let _ = self.input.write_all(script::line(&mark, script).as_bytes()).await;
        let (mut noise, mut line) = ((&mut self.output).take(MOST_NOISE), Vec::new());
        while line.trim_ascii_end() != mark.as_bytes() {
            line.clear();
            noise.read_until(b'\n', &mut line).await.ok().filter(|&read| read > 0)?;
        }
        self.line().await
    }

    /// The next line, if it is whole and short.
    pub(crate) async fn line(&mut self) -> Option<String> {
        let mut line = Vec::new();
        (&mut self.output).take(4096).read_until(b'\n', &mut line).await.ok()?;
        Some(String::from_utf8_lossy(line.strip_suffix(b"\n")?).into_owned())
    }
}

impl Process {
    /// The end of what ssh and the machine printed on stderr, once ssh is over or has had a moment to be.
    pub(crate) async fn said(mut self) -> String {
        let _ = timeout(Duration::from_secs(2), &mut self.listening).await;
        String::from_utf8_lossy(&self.said.lock()).into_owned()
    }

    /// Ends ssh alone. A proxy in its process group may be carrying the shared connection.
    pub(crate) async fn end(mut self) {
        let _ = self.child.kill().await;
    }
}

async fn listen(mut errors: ChildStderr, said: Arc<Mutex<Vec<u8>>>) {
    let mut chunk = [0; 1024];
    while let Ok(read @ 1..) = errors.read(&mut chunk).await {
        let mut said = said.lock();
        said.extend(&chunk[..read]);
        let over = said.len().saturating_sub(MOST_SAID);
        said.drain(..over);
    }
}

pub(crate) fn short_hash(text: &str) -> String {
    hex::encode(&Sha256::digest(text)[..8])
}
