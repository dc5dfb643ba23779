//! One connection to a server: opening it, listing and calling. Nothing here has a time limit or tries twice.

use std::time::Duration;

use rmcp::model::{
    CallToolRequest, CallToolRequestParams, CancelledNotificationParam, ClientRequest, ErrorCode,
    ProgressNotificationParam, ProgressToken, ProtocolVersion, RequestId, ServerResult,
};
use rmcp::service::{
    ClientCacheConfig, ClientInitializeError, ClientLifecycleMode, ClientServiceExt, PeerRequestOptions, RunningService,
};
use rmcp::transport::async_rw::AsyncRwTransport;
use rmcp::transport::streamable_http_client::{StreamableHttpClientTransportConfig, StreamableHttpError};
use rmcp::transport::{DynamicTransportError, StreamableHttpClientTransport};
use rmcp::{RoleClient, ServiceError};
use tokio::sync::watch;
use toolcrib::{Command, Error, ErrorKind, NativeCall, Size, escape_controls, quote};

use super::credentials::Credentials;
use super::listener::Listener;
use super::masking;
use super::pins::{self, Listing};
use super::process::{Process, Stderr};
use super::remote::Remote;
use super::server::{Transport, address};

pub(super) const LARGEST_MESSAGE: Size = Size::mib(32);
pub(super) const MOST_CALLS: usize = 16;
const MOST_PAGES: usize = 200;
const LONGEST_ERROR: usize = 2000;

/// Why a request has no result.
pub(super) enum Failure {
    /// It was not carried out, since the session had ended or the tool's headers were not as last listed.
    Stale(Error),
    Other(Error),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Other(error)
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        let (Failure::Stale(error) | Failure::Other(error)) = failure;
        error
    }
}

pub(super) type Reports = watch::Receiver<Option<ProgressNotificationParam>>;

/// Dropping it ends the server's process, or its session.
pub(super) struct Wire {
    service: RunningService<RoleClient, Listener>,
    process: Option<Process>,
    credentials: Credentials,
}

/// A call that was sent. If it is dropped with no answer, the server is told to stop.
struct Sent<'a> {
    wire: &'a Wire,
    unanswered: Option<RequestId>,
    token: ProgressToken,
}

impl Wire {
    /// The handshake is tried first: some servers end at any other first request, and only with it does one say
    /// unasked that its tools have changed. A server that turns it down has only the revision without.
    ///
    /// `heard` is set as soon as a process starts, for a caller that gives up waiting.
    pub(super) async fn open(
        call: &NativeCall,
        transport: &Transport,
        heard: &mut Option<Stderr>,
    ) -> Result<Self, Error> {
        let refusal = match Self::open_as(call, transport, ClientLifecycleMode::Initialize, heard).await? {
            Ok(wire) => return Ok(wire),
            Err(refusal) => refusal,
        };
        let modern = ClientLifecycleMode::Discover { preferred_versions: vec![ProtocolVersion::V_2026_07_28] };
        Self::open_as(call, transport, modern, heard).await?.map_err(|_| refusal)
    }

    /// The inner error is the server's own refusal.
    async fn open_as(
        call: &NativeCall,
        transport: &Transport,
        mode: ClientLifecycleMode,
        heard: &mut Option<Stderr>,
    ) -> Result<Result<Self, Error>, Error> {
        let mut credentials = Credentials::default();
        let (opened, process) = match transport {
            Transport::Stdio { command, args, env, folder } => {
                let words = credentials.words(call, command, args)?;
                let mut command = Command::new(words).folder(folder.as_deref().unwrap_or("."));
                for (name, written) in env {
                    command = command.env(name, credentials.variable(call, name, written)?);
                }
                let (process, input, output) = Process::start(call, command).await?;
                *heard = Some(process.errors.clone());
                let lines = AsyncRwTransport::new_client(output, input).with_max_line_length(usize::MAX);
                (Listener::default().serve_with_lifecycle(lines, mode).await, Some(process))
            }
            Transport::Http { url, headers } => {
                let host = address(url)?.host_str().unwrap_or_default().to_owned();
                let headers =
                    headers.iter().map(|(name, value)| Ok((name.clone(), credentials.header(call, value, &host)?)));
                let headers = headers.collect::<Result<_, Error>>()?;
                let remote = Remote { http: call.http(), url: credentials.url(call, url, &host)?.into(), headers };
                // A new session may have other tools, so it is opened here, where they are compared.
                let config = StreamableHttpClientTransportConfig::with_uri(masking::masked(url));
                let config = config.reinit_on_expired_session(false).max_concurrent_requests(2 * MOST_CALLS);
                let requests = StreamableHttpClientTransport::with_client(remote, config);
                (Listener::default().serve_with_lifecycle(requests, mode).await, None)
            }
        };
        let failure = match opened {
            Ok(service) => {
                service.set_response_cache_config(ClientCacheConfig::disabled()).await;
                service.service().subscribe(service.peer());
                return Ok(Ok(Self { service, process, credentials }));
            }
            Err(ClientInitializeError::JsonRpcError(error)) => return Ok(Err(answered(&error.message))),
            Err(ClientInitializeError::TransportError { error, .. }) => unsent(error).into(),
            Err(ClientInitializeError::ConnectionClosed(_)) => closed(),
            Err(error) => Error::failed(format!("It does not speak MCP: {}.", quote(&error.to_string()))),
        };
        Err(explained(failure, process.as_ref()).await)
    }

    /// The revision of MCP that it speaks.
    pub(super) fn revision(&self) -> String {
        self.service.peer_info().map(|hello| hello.protocol_version.to_string()).unwrap_or_default()
    }

    pub(super) fn is_closed(&self) -> bool {
        self.service.is_closed() || self.service.is_transport_closed()
    }

    /// Whether it has said that its tools changed since this was last asked.
    pub(super) fn take_change(&self) -> bool {
        self.service.service().take_change()
    }

    pub(super) async fn list(&self) -> Result<Listing, Error> {
        match self.service.list_all_tools_with_max_pages(MOST_PAGES).await {
            Ok(tools) => {
                let mut listing = pins::listing(tools.items)?;
                listing.values_mut().for_each(|definition| self.credentials.remove_from(definition));
                Ok(listing)
            }
            Err(error) => Err(self.failure(error).await.into()),
        }
    }

    /// Sends a call, with the `state` that the server last gave for it. Returns its progress, and its answer to wait for.
    pub(super) async fn send(
        &self,
        tool: &str,
        arguments: &toolcrib::Value,
        state: Option<String>,
    ) -> Result<(Reports, impl Future<Output = Result<ServerResult, Failure>>), Failure> {
        let mut parameters = CallToolRequestParams::new(tool.to_owned());
        parameters.arguments = arguments.as_object().cloned();
        parameters.request_state = state;
        let request = ClientRequest::CallToolRequest(CallToolRequest::new(parameters));
        let handle = match self.service.send_cancellable_request(request, PeerRequestOptions::no_options()).await {
            Ok(handle) => handle,
            Err(error) => return Err(self.failure(error).await),
        };
        let (reporter, reports) = watch::channel(None);
        let mut sent = Sent { wire: self, unanswered: Some(handle.id.clone()), token: handle.progress_token.clone() };
        self.service.service().calls.lock().insert(sent.token.clone(), reporter);
        Ok((reports, async move {
            let answer = handle.await_response().await;
            sent.answered();
            match answer {
                Ok(result) => Ok(result),
                Err(error) => Err(self.failure(error).await),
            }
        }))
    }

    /// What the sandbox has to say of the server, such as the hosts that it was refused.
    pub(super) fn notes(&self, again: bool) -> Vec<String> {
        self.process.iter().flat_map(|process| process.notes(again)).collect()
    }

    async fn failure(&self, error: ServiceError) -> Failure {
        let failure = match error {
            ServiceError::McpError(error) if error.code == ErrorCode::INVALID_PARAMS => {
                return Error::invalid(answered(&error.message).message).into();
            }
            ServiceError::McpError(error) if error.code == ErrorCode::HEADER_MISMATCH => {
                return Failure::Stale(answered(&error.message));
            }
            ServiceError::McpError(error) => return answered(&error.message).into(),
            ServiceError::TransportSend(error) => match unsent(error) {
                Failure::Other(error) => error,
                stale => return stale,
            },
            ServiceError::TransportClosed => closed(),
            error => {
                return Error::failed(format!("Its answer does not fit MCP: {}.", quote(&error.to_string()))).into();
            }
        };
        explained(failure, self.process.as_ref()).await.into()
    }
}

impl Sent<'_> {
    fn answered(&mut self) {
        self.unanswered = None;
    }
}

impl Drop for Sent<'_> {
    fn drop(&mut self) {
        self.wire.service.service().calls.lock().remove(&self.token);
        if let (Some(id), Ok(runtime)) = (self.unanswered.take(), tokio::runtime::Handle::try_current()) {
            let peer = self.wire.service.peer().clone();
            let told = async move { peer.notify_cancelled(CancelledNotificationParam::new(Some(id), None)).await };
            runtime.spawn(tokio::time::timeout(Duration::from_secs(10), told));
        }
    }
}

async fn explained(error: Error, process: Option<&Process>) -> Error {
    match process {
        Some(process) => process.explain(error).await,
        None => error,
    }
}

pub(super) fn too_large() -> Error {
    Error::limit(format!("It sent a message of over {LARGEST_MESSAGE}."))
}

fn closed() -> Error {
    Error::new(ErrorKind::Transient, "The connection to it closed.")
}

fn answered(message: &str) -> Error {
    let message = &message[..message.floor_char_boundary(LONGEST_ERROR)];
    Error::failed(format!("It answered with an error: {}", escape_controls(message)))
}

fn unsent(error: DynamicTransportError) -> Failure {
    match error.error.downcast::<StreamableHttpError<Error>>().map(|error| *error) {
        Ok(StreamableHttpError::Client(error)) => error.into(),
        Ok(StreamableHttpError::SessionExpired) => {
            Failure::Stale(Error::new(ErrorKind::Transient, "It has ended the session."))
        }
        _ => closed().into(),
    }
}
