//! An embedded host and a session, with calls that block.

use std::path::PathBuf;
use std::sync::{Arc, LazyLock};

use parking_lot::Mutex;
use serde_json::Value;
use tokio::runtime::Runtime;
use tokio::task::JoinHandle;
use toolcrib::{
    AuditEvent, AuditKind, AuditSink, Call, CallError, ErrorKind, Grant, Host, HostBuilder, Output, Pack, Rule,
    SecretStore, Session, SessionBuilder,
};

use super::{MACHINE, Probe, Project, give};

/// One worker, so that a guest that blocked it would hang every test.
static RUNTIME: LazyLock<Runtime> =
    LazyLock::new(|| tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap());

#[derive(Clone)]
pub struct Agent {
    pub session: Session,
    audit: Arc<Events>,
    /// The root, if it is a remote user's, who is given what the test makes there.
    remote_root: Option<PathBuf>,
}

/// A call under way.
pub struct Started(JoinHandle<Result<Output, CallError>>);

#[derive(Default)]
struct Events(Mutex<Vec<AuditEvent>>);

impl AuditSink for Events {
    fn record(&self, event: AuditEvent) {
        self.0.lock().push(event);
    }
}

impl Project {
    /// A session as an MCP client would have it, on a host of its own with the built-in packs.
    pub fn agent(&self) -> Agent {
        self.agent_with(&[], |session| session)
    }

    /// The same, with no record of reads, as `toolcrib call` has it.
    pub fn one_shot(&self) -> Agent {
        self.agent_with(&[], SessionBuilder::one_shot)
    }

    /// The same as `agent`, with the probe pack too.
    pub fn probed(&self, probe: Probe) -> Agent {
        self.agent_with(&[probe], |session| session)
    }

    pub fn agent_with(&self, probes: &[Probe], set_up: impl FnOnce(SessionBuilder) -> SessionBuilder) -> Agent {
        self.agent_of(probes.iter().map(Probe::granted), set_up)
    }

    pub fn agent_of(
        &self,
        packs: impl IntoIterator<Item = (Pack, Grant)>,
        set_up: impl FnOnce(SessionBuilder) -> SessionBuilder,
    ) -> Agent {
        self.agent_on(|host| packs.into_iter().fold(host, |host, (pack, grant)| host.pack(pack, grant)), set_up)
    }

    /// The same, on a host that an embedder has added to.
    pub fn agent_on(
        &self,
        add: impl FnOnce(HostBuilder) -> HostBuilder,
        set_up: impl FnOnce(SessionBuilder) -> SessionBuilder,
    ) -> Agent {
        let audit = Arc::new(Events::default());
        let host = add(Host::builder(self.folders.clone()).config(self.folders.read_config().unwrap()));
        let host = host.machines(self.folders.machines().program(Self::binary()));
        let host = host.secrets(Arc::new(SecretStore::new(&self.folders)));
        let host = host.built_in(toolcrib_builtin::PACKS).installed().audit(audit.clone()).build().unwrap();
        self.hand_over();
        let root = self.root.to_str().unwrap();
        let session = if self.is_remote { host.session_on(MACHINE, root) } else { host.session(root) };
        let session = set_up(session).open().unwrap();
        Agent { session, audit, remote_root: self.is_remote.then(|| self.root.clone()) }
    }
}

impl Agent {
    pub fn start(&self, call: Call) -> Started {
        self.remote_root.iter().for_each(|root| give(root));
        let session = self.session.clone();
        Started(RUNTIME.spawn(async move { session.run(call).await }))
    }

    pub fn call(&self, tool: &str, arguments: Value) -> Result<Output, CallError> {
        self.start(Call::new(tool, arguments)).wait()
    }

    /// The text of a call that must succeed.
    #[track_caller]
    pub fn ok(&self, tool: &str, arguments: Value) -> String {
        match self.call(tool, arguments) {
            Ok(output) => output.text,
            Err(error) => panic!("{tool} failed: {error:#?}"),
        }
    }

    /// The message of a call that must fail with this kind and these words.
    #[track_caller]
    pub fn fails(&self, tool: &str, arguments: Value, kind: ErrorKind, words: &str) -> String {
        assert_fails(self.call(tool, arguments), kind, words).message
    }

    /// The message of a call that this rule must refuse.
    #[track_caller]
    pub fn refused(&self, tool: &str, arguments: Value, rule: Rule) -> String {
        let error = assert_fails(self.call(tool, arguments), ErrorKind::Denied, &format!("(rule: {rule})"));
        assert_eq!((error.rule, self.refusals().last().copied()), (Some(rule), Some(rule)), "{error}");
        error.message
    }

    /// A new session on the same host.
    pub fn subdivide(&self) -> Self {
        Self { session: self.session.subdivide(), ..self.clone() }
    }

    /// Another session, whose events are this one's only if its host is.
    pub fn in_session(&self, session: SessionBuilder) -> Self {
        Self { session: session.open().unwrap(), ..self.clone() }
    }

    pub fn events(&self) -> Vec<AuditEvent> {
        self.audit.0.lock().clone()
    }

    pub fn refusals(&self) -> Vec<Rule> {
        let rule = |event: AuditEvent| if let AuditKind::Refused { rule, .. } = event.kind { Some(rule) } else { None };
        self.events().into_iter().filter_map(rule).collect()
    }
}

impl Started {
    /// The deadline only turns a deadlock into a failure.
    pub fn wait(self) -> Result<Output, CallError> {
        let ended = RUNTIME.block_on(async { tokio::time::timeout(std::time::Duration::from_secs(300), self.0).await });
        ended.expect("the call never ended").unwrap()
    }

    /// Drops the call's future.
    pub fn abandon(self) {
        self.0.abort();
    }
}

#[track_caller]
pub fn assert_fails(outcome: Result<Output, CallError>, kind: ErrorKind, words: &str) -> CallError {
    match outcome {
        Err(error) if error.kind == kind && error.message.contains(words) => error,
        other => panic!("wanted {kind} and {words:?}: {other:#?}"),
    }
}
