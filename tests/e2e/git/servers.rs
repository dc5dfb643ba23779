//! Real remotes on loopback, each serving the bare repository `remote.git` beside the root.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::os::fd::OwnedFd;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use base64::Engine;
use rustls::pki_types::PrivatePkcs8KeyDer;

use crate::support::{Project, Ran, remote_owner, wait_until};

pub const PASSWORD: &str = "correct-horse-battery";

/// Stops when it is dropped.
pub struct Server {
    pub url: String,
    /// What the user's environment has, for reaching it.
    pub env: Vec<(&'static str, String)>,
    port: u16,
    stopped: Arc<AtomicBool>,
    agent: Option<Child>,
}

impl Server {
    /// OpenSSH's sshd, started for each connection. The one key that it takes is only in an agent.
    pub fn ssh(project: &Project) -> Self {
        let folder = project.path("../ssh");
        let file = |name: &str| format!("{}/{name}", folder.display());
        let settings = format!(
            "HostKey {}\nAuthorizedKeysFile {}\nSetEnv HOME={}\nStrictModes no\nUsePAM no\nPermitUserRC no\n\
             AuthenticationMethods publickey\nLogLevel ERROR\n",
            file("host"),
            file("user.pub"),
            folder.display(),
        );
        project.write("../ssh/sshd_config", settings);
        for key in ["host", "user"] {
            Ran::of(project.program("ssh-keygen").args(["-q", "-t", "ed25519", "-N", "", "-f", &file(key)]), b"").ok();
        }
        if rustix::process::geteuid().is_root() {
            // As root, sshd wants the empty folder that its service would have made.
            std::fs::create_dir_all("/run/sshd").unwrap();
        }
        let mut sshd = project.program("/usr/sbin/sshd");
        sshd.args(["-i", "-e", "-f", &file("sshd_config")]);
        assert!(project.program("/usr/sbin/sshd").arg("-V").output().is_ok(), "scripts/test installs sshd");
        let mut server = Self::listen(move |stream| {
            sshd.stdin(OwnedFd::from(stream.try_clone()?)).stdout(OwnedFd::from(stream));
            let child = sshd.spawn();
            // The command would keep the connection open.
            sshd.stdin(Stdio::null()).stdout(Stdio::null());
            child?.wait().map(drop)
        });

        let socket = file("agent");
        let mut agent = project.program("ssh-agent");
        if project.is_remote {
            // An agent answers its own user, and root.
            let (user, group) = remote_owner();
            std::os::unix::fs::chown(&folder, Some(user), Some(group)).unwrap();
            agent.uid(user).gid(group);
        }
        server.agent = Some(agent.args(["-D", "-a", &socket]).stdout(Stdio::null()).spawn().unwrap());
        let mut add = project.program("ssh-add");
        add.arg(file("user")).env("SSH_AUTH_SOCK", &socket);
        wait_until("the agent has the key", || add.output().unwrap().status.success());
        std::fs::remove_file(file("user")).unwrap();

        let port = server.port;
        project.write("../ssh/known", format!("[127.0.0.1]:{port} {}", project.text("../ssh/host.pub")));
        let client = format!(
            "User {}\nUserKnownHostsFile {}\nGlobalKnownHostsFile /dev/null\nIdentityFile none\nBatchMode yes\n",
            Ran::of(project.program("id").arg("-un"), b"").ok().trim(),
            file("known")
        );
        project.write("../ssh/config", client);
        server.url = format!("ssh://127.0.0.1:{port}{}", project.path("../remote.git").display());
        server.env = vec![("SSH_AUTH_SOCK", socket), ("GIT_SSH_COMMAND", format!("ssh -F {}", file("config")))];
        server
    }

    /// `git http-backend` behind TLS and basic authentication, with the password in a credential helper.
    pub fn https(project: &Project) -> Self {
        let made = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
        project.write("../ca.pem", made.cert.pem());
        let key = PrivatePkcs8KeyDer::from(made.signing_key.serialize_der());
        #[allow(deprecated, reason = "ring is the provider that the host is built with")]
        let tls = rustls::ServerConfig::builder_with_provider(Arc::new(rustls::crypto::ring::default_provider()));
        let tls = tls.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
        let tls = Arc::new(tls.with_single_cert(vec![made.cert.der().clone()], key.into()).unwrap());
        let base = project.root.parent().unwrap().to_owned();
        let mut server = Self::listen(move |stream| {
            let mut backend = Command::new("git");
            backend.arg("http-backend").env_clear().env("PATH", std::env::var_os("PATH").unwrap());
            backend.env("GIT_PROJECT_ROOT", &base).env("GIT_HTTP_EXPORT_ALL", "1").env("REMOTE_USER", "ada");
            let mut stream = rustls::StreamOwned::new(rustls::ServerConnection::new(tls.clone()).unwrap(), stream);
            let response = respond(&mut BufReader::new(&mut stream), backend)?;
            stream.write_all(&response)?;
            stream.conn.send_close_notify();
            stream.flush()
        });
        server.url = format!("https://127.0.0.1:{}/remote.git", server.port);
        project.write("../home/.git-credentials", format!("https://ada:{PASSWORD}@127.0.0.1:{}\n", server.port));
        project.git(&["config", "--global", "credential.helper", "store"]);
        server
    }

    pub fn address(&self) -> String {
        format!("127.0.0.1:{}", self.port)
    }

    fn listen(mut serve: impl FnMut(TcpStream) -> io::Result<()> + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (port, stopped) = (listener.local_addr().unwrap().port(), Arc::new(AtomicBool::new(false)));
        let seen = stopped.clone();
        std::thread::spawn(move || {
            // A client that hangs up is for the test to notice.
            listener.incoming().flatten().take_while(|_| !seen.load(SeqCst)).for_each(|stream| drop(serve(stream)));
        });
        Self { url: String::new(), env: Vec::new(), port, stopped, agent: None }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.stopped.store(true, SeqCst);
        drop(TcpStream::connect(self.address()));
        if let Some(agent) = &mut self.agent {
            drop((agent.kill(), agent.wait()));
        }
    }
}

/// Answers one request, through CGI.
fn respond(request: &mut impl BufRead, mut backend: Command) -> io::Result<Vec<u8>> {
    let head: Vec<_> = request.lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let header = |name: &str| {
        let mut fields = head.iter().filter_map(|line| line.split_once(": "));
        fields.find(|(key, _)| key.eq_ignore_ascii_case(name)).map_or("", |(_, value)| value)
    };
    let mut body = Vec::new();
    if header("transfer-encoding") == "chunked" {
        let mut size = 1;
        while size > 0 {
            let line = request.lines().next().ok_or(io::ErrorKind::UnexpectedEof)??;
            size = u64::from_str_radix(&line, 16).map_err(io::Error::other)?;
            request.take(size).read_to_end(&mut body)?;
            request.read_exact(&mut [0; 2])?;
        }
    } else {
        request.take(header("content-length").parse().unwrap_or(0)).read_to_end(&mut body)?;
    }
    let expected = base64::engine::general_purpose::STANDARD.encode(format!("ada:{PASSWORD}"));
    if header("authorization") != format!("Basic {expected}") {
        let challenge = "WWW-Authenticate: Basic realm=\"git\"\r\nContent-Length: 0\r\nConnection: close";
        return Ok(format!("HTTP/1.1 401 Unauthorized\r\n{challenge}\r\n\r\n").into());
    }

    let mut words = head[0].split(' ');
    let (method, target) = (words.next().unwrap(), words.next().unwrap());
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    backend.envs([("REQUEST_METHOD", method), ("PATH_INFO", path), ("QUERY_STRING", query)]);
    backend.envs([("CONTENT_TYPE", header("content-type")), ("HTTP_CONTENT_ENCODING", header("content-encoding"))]);
    let mut child =
        backend.env("GIT_PROTOCOL", header("git-protocol")).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let sent = child.stdin.take().unwrap().write_all(&body);
    let output = child.wait_with_output()?;
    sent.map(|()| [b"HTTP/1.1 200 OK\r\nConnection: close\r\n".as_slice(), &output.stdout].concat())
}
