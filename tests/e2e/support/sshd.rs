//! OpenSSH's sshd on loopback, in namespaces that make it a machine of its own.
//!
//! The machine has its own passwd, `/tmp` and processes, so nothing here is changed and nothing
//! outlives the test. Under root its user has another id. Otherwise it has ours, by another name.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::os::fd::OwnedFd;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::{env, fs};

use parking_lot::Mutex;
use rustix::process::{getegid, geteuid};

use super::Ran;

/// The machine's id, and its alias in the client's config.
pub const MACHINE: &str = "lab";
pub const REMOTE_USER: &str = "remote";

const NOBODY: u32 = 65534;
/// The folders that these name are shown to the machine, as the toolchains that its user has.
const TOOLCHAINS: [&str; 4] = ["PATH", "GOROOT", "PYENV_ROOT", "RUSTUP_HOME"];

/// The machine stops, with all that runs on it, when this is dropped.
pub struct Sshd {
    /// The remote user's home.
    pub home: PathBuf,
    /// For `ssh -F`.
    pub config: PathBuf,
    pub known_hosts: PathBuf,
    pub port: u16,
    folder: PathBuf,
    /// The shell text that makes the machine's mounts.
    mounts: String,
    variables: Mutex<BTreeMap<String, String>>,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    /// The `unshare` that holds the namespaces.
    machine: Option<Child>,
    is_stopped: bool,
    is_dropped: bool,
    connections: Vec<TcpStream>,
    accepted: usize,
}

/// The user and group that own the machine's files.
pub fn remote_owner() -> (u32, u32) {
    if geteuid().is_root() { (NOBODY, NOBODY) } else { (geteuid().as_raw(), getegid().as_raw()) }
}

impl Sshd {
    /// The machine sees `scratch`, where its own files are made, and has `cache` for compiled code.
    pub(super) fn new(scratch: &Path, home: PathBuf, cache: &Path) -> Self {
        let (listener, folder) = (TcpListener::bind("127.0.0.1:0").unwrap(), scratch.join("sshd"));
        for made in [&folder.join("cache"), &home] {
            fs::create_dir_all(made).unwrap();
        }
        let mut variables: BTreeMap<_, _> =
            TOOLCHAINS.into_iter().filter_map(|name| Some((name.to_owned(), env::var(name).ok()?))).collect();
        let shown = variables.values().flat_map(env::split_paths).chain([scratch.to_owned()]).collect();
        variables.insert("TOOLCRIB_CACHE".to_owned(), format!("{}/cache", folder.display()));
        let sshd = Self {
            home,
            config: folder.join("config"),
            known_hosts: folder.join("known_hosts"),
            port: listener.local_addr().unwrap().port(),
            mounts: mounts(&folder, cache, shown),
            folder,
            variables: Mutex::new(variables),
            state: Arc::default(),
        };
        sshd.write_accounts();
        sshd.write_server_config();
        sshd.change_host_key();
        sshd.write_client_config();
        sshd.reboot();
        let (state, folder) = (sshd.state.clone(), sshd.folder.clone());
        std::thread::spawn(move || accept(&listener, &state, &folder));
        sshd
    }

    /// Kills the live connections. What has left its login goes on running.
    pub fn cut(&self) {
        self.state.lock().connections.drain(..).for_each(|stream| drop(stream.shutdown(Shutdown::Both)));
    }

    /// Kills the live connections, and turns new ones away until `start`.
    pub fn stop(&self) {
        self.state.lock().is_stopped = true;
        self.cut();
    }

    pub fn start(&self) {
        self.state.lock().is_stopped = false;
    }

    /// Ends every process on the machine. Its files stay.
    pub fn reboot(&self) {
        let mut state = self.state.lock();
        state.halt();
        let mut unshare = Command::new("unshare");
        if !geteuid().is_root() {
            unshare.args(["--map-current-user", "--keep-caps"]);
        }
        // The shell is process 1, and takes the others with it. It ends on a line, or when this process is gone.
        let script = format!("{}echo up\nhead -n 1 >/dev/null\nexit", self.mounts);
        unshare.args(["--pid", "--kill-child", "--mount-proc", "bash", "-ec", &script]);
        let machine = state.machine.insert(unshare.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap());
        let said = BufReader::new(machine.stdout.take().unwrap()).lines().next();
        assert!(said.is_some(), "the machine needs namespaces: `toolcrib doctor` says how to allow them");
    }

    /// How many connections were served so far.
    pub fn connections(&self) -> usize {
        self.state.lock().accepted
    }

    /// New connections see another key. `known_hosts` keeps the first.
    pub fn change_host_key(&self) {
        self.make_key("host");
    }

    /// As `ssh-ed25519 AAAA…`.
    pub fn host_key(&self) -> String {
        fs::read_to_string(self.folder.join("host.pub")).unwrap().trim().to_owned()
    }

    /// Sets or removes a variable of the logins from now on, and says whether that changed it.
    pub fn set_env(&self, name: &str, value: Option<&str>) -> bool {
        let old = match value {
            Some(value) => self.variables.lock().insert(name.to_owned(), value.to_owned()),
            None => self.variables.lock().remove(name),
        };
        self.write_server_config();
        old.as_deref() != value
    }

    /// Runs shell text there, over a connection of its own.
    pub fn run(&self, script: &str) -> Ran {
        Ran::of(Command::new("ssh").arg("-F").arg(&self.config).args([MACHINE, script]), b"")
    }

    fn make_key(&self, name: &str) {
        let file = self.folder.join(name);
        let _ = fs::remove_file(&file);
        Ran::of(Command::new("ssh-keygen").args(["-q", "-t", "ed25519", "-N", "", "-C", "", "-f"]).arg(file), b"").ok();
    }

    fn write_accounts(&self) {
        let (accounts, (user, group)) = (fs::read_to_string("/etc/passwd").unwrap(), remote_owner());
        let needed = accounts.lines().filter(|line| line.starts_with("root:") || line.starts_with("sshd:"));
        let needed: String = needed.flat_map(|line| [line, "\n"]).collect();
        let accounts = format!("{needed}{REMOTE_USER}:*:{user}:{group}::{}:/bin/sh\n", self.home.display());
        fs::write(self.folder.join("passwd"), accounts).unwrap();
        if geteuid().is_root() {
            // As root, sshd wants the empty folder that its service would have made.
            fs::create_dir_all("/run/sshd").unwrap();
        }
    }

    fn write_server_config(&self) {
        let variables = self.variables.lock();
        let variables: String =
            variables.iter().map(|(name, value)| format!(" {:?}", format!("{name}={value}"))).collect();
        let settings = format!(
            "HostKey {0}/host\nAuthorizedKeysFile {0}/user.pub\nAllowUsers {REMOTE_USER}\nSetEnv{variables}\n\
             StrictModes no\nUsePAM no\nPermitUserRC no\nAuthenticationMethods publickey\n",
            self.folder.display()
        );
        fs::write(self.folder.join("sshd_config"), settings).unwrap();
    }

    fn write_client_config(&self) {
        self.make_key("user");
        fs::write(&self.known_hosts, format!("[127.0.0.1]:{} {}\n", self.port, self.host_key())).unwrap();
        // Whatever name a test uses leads to loopback. The default key exchange would take most of a test's time.
        let settings = format!(
            "Host {MACHINE}\nUser {REMOTE_USER}\nHost *\nHostName 127.0.0.1\nPort {0}\nIdentityFile {1}/user\n\
             IdentitiesOnly yes\nIdentityAgent none\nUserKnownHostsFile {1}/known_hosts\n\
             GlobalKnownHostsFile /dev/null\nKexAlgorithms curve25519-sha256\nBatchMode yes\n",
            self.port,
            self.folder.display()
        );
        fs::write(&self.config, settings).unwrap();
    }
}

impl Drop for Sshd {
    fn drop(&mut self) {
        let mut state = self.state.lock();
        state.is_dropped = true;
        state.halt();
        drop(TcpStream::connect(("127.0.0.1", self.port)));
    }
}

impl State {
    /// Returns when no process is left on the machine.
    fn halt(&mut self) {
        if let Some(mut machine) = self.machine.take() {
            drop((machine.stdin.take().map(|mut input| input.write_all(b"\n")), machine.wait()));
        }
    }
}

/// Starts sshd for each connection, as inetd would. So the port stays ours while sshd is stopped.
fn accept(listener: &TcpListener, state: &Mutex<State>, folder: &Path) {
    for stream in listener.incoming().flatten() {
        let mut state = state.lock();
        if state.is_dropped {
            return;
        }
        let Some(machine) = state.machine.as_ref().filter(|_| !state.is_stopped) else { continue };
        let (namespaces, mut sshd) = (format!("/proc/{}/ns", machine.id()), Command::new("nsenter"));
        if !geteuid().is_root() {
            sshd.args([&format!("--user={namespaces}/user"), "--preserve-credentials"]);
        }
        sshd.args([format!("--mount={namespaces}/mnt"), format!("--pid={namespaces}/pid_for_children")]);
        sshd.args(["/usr/sbin/sshd", "-i", "-f"]).arg(folder.join("sshd_config")).arg("-E").arg(folder.join("log"));
        let end = || OwnedFd::from(stream.try_clone().unwrap());
        let mut sshd = sshd.stdin(end()).stdout(end()).stderr(Stdio::null()).spawn().unwrap();
        state.connections.push(end().into());
        state.accepted += 1;
        std::thread::spawn(move || drop((sshd.wait(), stream.shutdown(Shutdown::Both))));
    }
}

/// Covers the temporary folders, and any that is closed to other users, leaving only what leads to `shown`.
fn mounts(folder: &Path, cache: &Path, shown: Vec<PathBuf>) -> String {
    let temporary = [env::temp_dir().canonicalize().unwrap(), "/tmp".into()];
    let mut covered: BTreeMap<PathBuf, Vec<PathBuf>> = BTreeMap::from([("/tmp".into(), Vec::new())]);
    let is_closed = |folder: &Path| geteuid().is_root() && folder.metadata().unwrap().mode() & 1 == 0;
    for path in shown.iter().filter_map(|path| path.canonicalize().ok()) {
        for (inner, outer) in path.ancestors().zip(path.ancestors().skip(1)) {
            if temporary.iter().any(|one| one == outer) || is_closed(outer) {
                let kept = covered.entry(outer.to_owned()).or_default();
                kept.extend(inner.file_name().map(PathBuf::from).filter(|name| !kept.contains(name)));
            }
        }
    }
    let word = |path: &Path| format!("'{}'", path.display().to_string().replace('\'', r"'\''"));
    let (own, cache) = (word(folder), word(cache));
    let mut script = format!("mount --bind {own}/passwd /etc/passwd\nmount --bind {cache} {own}/cache\n");
    for (outer, kept) in &covered {
        // The working folder stays the one under the cover.
        let outer = word(outer);
        script += &format!("cd {outer}\nmount -t tmpfs cover {outer}\n");
        for name in kept.iter().map(|name| word(name)) {
            script += &format!("mkdir {outer}/{name}\nmount --no-canonicalize --rbind ./{name} {outer}/{name}\n");
        }
    }
    script
}
