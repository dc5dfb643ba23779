//! Small HTTP servers on loopback, which keep what they were sent.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

use parking_lot::Mutex;
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustls::pki_types::PrivateKeyDer;
use rustls::{ServerConfig, ServerConnection, StreamOwned};

/// Loopback, but not in a child's `NO_PROXY`, so a child sends it to the proxy.
const ADDRESS: &str = "127.0.0.2";

type Respond = dyn Fn(&Seen, &mut dyn Write) -> io::Result<()> + Send + Sync;

/// It also acts as a proxy that is its own destination: after `CONNECT` it serves the tunnel itself.
pub struct Server {
    pub address: SocketAddr,
    state: Arc<State>,
}

struct State {
    respond: Box<Respond>,
    tls: Option<Arc<ServerConfig>>,
    seen: Mutex<Vec<Seen>>,
    connections: AtomicUsize,
    stopped: AtomicBool,
}

#[derive(Clone, Debug)]
pub struct Seen {
    /// Such as `GET /a`.
    pub line: String,
    /// With names in lower case.
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

/// A private certificate authority, and a certificate from it for the servers' address and `files.test`.
pub struct Authority {
    pub pem: String,
    config: Arc<ServerConfig>,
}

impl Server {
    pub fn saying(text: &'static str) -> Self {
        Self::start(move |_, out| reply(out, "200 OK", "", text))
    }

    pub fn redirecting(status: &'static str, to: String) -> Self {
        Self::start(move |_, out| reply(out, status, &format!("Location: {to}\r\n"), ""))
    }

    pub fn start(respond: impl Fn(&Seen, &mut dyn Write) -> io::Result<()> + Send + Sync + 'static) -> Self {
        Self::new(Box::new(respond), None)
    }

    /// It speaks TLS to a client that does.
    pub fn secure(authority: &Authority, text: &'static str) -> Self {
        Self::start_secure(authority, move |_, out| reply(out, "200 OK", "", text))
    }

    pub fn start_secure(
        authority: &Authority,
        respond: impl Fn(&Seen, &mut dyn Write) -> io::Result<()> + Send + Sync + 'static,
    ) -> Self {
        Self::new(Box::new(respond), Some(authority.config.clone()))
    }

    fn new(respond: Box<Respond>, tls: Option<Arc<ServerConfig>>) -> Self {
        let listener = TcpListener::bind((ADDRESS, 0)).unwrap();
        let (seen, connections, stopped) = Default::default();
        let state = Arc::new(State { respond, tls, seen, connections, stopped });
        let server = Self { address: listener.local_addr().unwrap(), state: state.clone() };
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten().take_while(|_| !state.stopped.load(SeqCst)) {
                state.connections.fetch_add(1, SeqCst);
                let state = state.clone();
                std::thread::spawn(move || state.serve(stream));
            }
        });
        server
    }

    /// `host:port`.
    pub fn host(&self) -> String {
        self.address.to_string()
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://{}{path}", self.address)
    }

    pub fn seen(&self) -> Vec<Seen> {
        self.state.seen.lock().clone()
    }

    pub fn lines(&self) -> Vec<String> {
        self.seen().into_iter().map(|seen| seen.line).collect()
    }

    pub fn connections(&self) -> usize {
        self.state.connections.load(SeqCst)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.state.stopped.store(true, SeqCst);
        let _ = TcpStream::connect(self.address);
    }
}

impl State {
    fn serve(&self, mut stream: TcpStream) -> io::Result<()> {
        const HANDSHAKE: u8 = 22;
        let mut first = [0];
        stream.peek(&mut first)?;
        if let Some(config) = self.tls.clone().filter(|_| first == [HANDSHAKE]) {
            let mut stream = StreamOwned::new(ServerConnection::new(config).unwrap(), stream);
            (self.respond)(&self.read(&mut stream)?, &mut stream)?;
            stream.conn.send_close_notify();
            return stream.flush();
        }
        let seen = self.read(&mut stream)?;
        if seen.line.starts_with("CONNECT ") {
            stream.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
            return self.serve(stream);
        }
        (self.respond)(&seen, &mut stream)
    }

    fn read(&self, stream: impl Read) -> io::Result<Seen> {
        let mut stream = BufReader::new(stream);
        let mut lines = stream.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty());
        let line = lines.next().ok_or(io::ErrorKind::UnexpectedEof)?.replace(" HTTP/1.1", "");
        let header = |line: String| line.split_once(": ").map(|(name, value)| (name.to_lowercase(), value.to_owned()));
        let mut seen = Seen { line, headers: lines.filter_map(header).collect(), body: Vec::new() };
        seen.body = vec![0; seen.header("content-length").map_or(0, |length| length.parse().unwrap())];
        stream.read_exact(&mut seen.body)?;
        self.seen.lock().push(seen.clone());
        Ok(seen)
    }
}

impl Seen {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(known, _)| known == name).map(|(_, value)| value.as_str())
    }
}

impl Authority {
    pub fn new() -> Self {
        let mut params = CertificateParams::default();
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        params.distinguished_name.push(DnType::CommonName, "Test authority");
        let issuer = CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap();
        let (key, names) = (KeyPair::generate().unwrap(), [ADDRESS.to_owned(), "files.test".to_owned()]);
        let certificate = CertificateParams::new(names).unwrap().signed_by(&key, &issuer).unwrap();
        #[expect(deprecated, reason = "it is the provider that the host uses")]
        let builder = ServerConfig::builder_with_provider(Arc::new(rustls::crypto::ring::default_provider()));
        let builder = builder.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
        let key = PrivateKeyDer::Pkcs8(key.serialize_der().into());
        Self { pem: issuer.pem(), config: Arc::new(builder.with_single_cert(vec![certificate.into()], key).unwrap()) }
    }
}

/// Each of `headers` ends with its line break.
pub fn reply(out: &mut dyn Write, status: &str, headers: &str, body: impl AsRef<[u8]>) -> io::Result<()> {
    let body = body.as_ref();
    let head = format!("HTTP/1.1 {status}\r\nConnection: close\r\nContent-Length: {}\r\n{headers}\r\n", body.len());
    out.write_all(&[head.as_bytes(), body].concat())
}
