//! The requests that the server answers.

use std::fmt::Display;
use std::ops::ControlFlow::{self, Break, Continue};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, DiscoverResult, InitializeRequestParams, InitializeResult,
    ListToolsResult, PaginatedRequestParams, ProtocolVersion, ServerCapabilities, ServerConfig, SubscriptionFilter,
};
use rmcp::service::{NotificationContext, RequestContext, SubscriptionContext};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde_json::Value;
use tokio::sync::watch;
use tokio::task::AbortHandle;
use toolcrib::{CallError, CancellationToken, Error, Inbox, Output, Session};

use crate::http::{Lane, Remote};
use crate::listing::Steady;
use crate::parked::{Parked, Repeat};
use crate::running::{Asked, Identity, Question, Reports, Running, Step};
use crate::sessions::Sessions;
use crate::{ServeError, asking, convert, progress};

/// How many sessions the client of a process may name.
const MOST_SUBDIVISIONS: usize = 256;
/// The instructions go into every conversation.
const MOST_PACKS_NAMED: usize = 60;
/// In the metrics, the outcome of a request that ended with a question.
const ASKED: &str = "asked";
/// How long a request waits for a person who has the console open: half of the minute after which clients give up.
const HOLD: Duration = Duration::from_secs(30);
const LOOK_EVERY: Duration = Duration::from_millis(50);

/// What belongs to a process or a token, and outlasts any one of its requests or connections.
pub(crate) struct Served {
    pub(crate) sessions: Sessions,
    steady: Steady,
    parked: Parked,
    remote: Option<Remote>,
    /// Cancelled when no more requests will come.
    ending: CancellationToken,
    /// Marked when a call has changed the list of the older revisions.
    relisted: watch::Sender<()>,
}

/// Where a request takes its call up.
enum Start {
    Running(Running),
    /// The call has this question open, to which the request brought no answer.
    Asking(Running, Box<Asked>),
    /// The call is parked, with this question in the inbox.
    Posted(Question, Reports),
}

/// Over HTTP there is one for each `Mcp-Session-Id`, and for each request without one.
pub(crate) struct Server {
    served: Arc<Served>,
    /// Tells a client of an older revision when the installed packs change.
    announcing: Mutex<Option<AbortHandle>>,
    /// What its client has been told of `relisted`.
    told: Arc<Mutex<watch::Receiver<()>>>,
}

impl Drop for Server {
    fn drop(&mut self) {
        self.announcing.lock().iter().for_each(AbortHandle::abort);
    }
}

impl Served {
    pub(crate) fn locally(session: Session, ending: CancellationToken) -> Result<Arc<Self>, ServeError> {
        Ok(Arc::new(Self { ending, ..Self::of(session, MOST_SUBDIVISIONS, None)? }))
    }

    pub(crate) fn new(session: Session, most_named: usize, remote: Option<Remote>) -> Result<Arc<Self>, ServeError> {
        Self::of(session, most_named, remote).map(Arc::new)
    }

    fn of(session: Session, most_named: usize, remote: Option<Remote>) -> Result<Self, ServeError> {
        Ok(Self {
            parked: Parked::new(&session.host().config().limits)?,
            steady: Steady::new(&session),
            sessions: Sessions::new(session, most_named),
            ending: remote.as_ref().map(|remote| remote.draining.clone()).unwrap_or_default(),
            relisted: watch::Sender::new(()),
            remote,
        })
    }
}

impl Server {
    pub(crate) fn new(served: Arc<Served>) -> Self {
        Self { told: Arc::new(Mutex::new(served.relisted.subscribe())), served, announcing: Mutex::default() }
    }

    fn whole(&self) -> &Session {
        &self.served.sessions.whole
    }

    async fn call(
        &self,
        request: CallToolRequestParams,
        context: &RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let mut counted = self.served.remote.as_ref().map(Remote::begin_call);
        let mut count_as =
            |outcome: &dyn Display| counted.iter_mut().for_each(|call| call.outcome = outcome.to_string());
        let (session, _in_use) = self.served.sessions.of(&context.meta)?;
        let (loaded, mode) = (session.loaded_packs(), session.mode());
        let arguments = Value::Object(request.arguments.unwrap_or_default());
        let identity =
            Arc::new(Identity { session: session.id().to_owned(), tool: request.name.to_string(), arguments });
        let start = match &request.request_state {
            Some(state) => match self.served.parked.resume(state, &identity, request.input_responses)? {
                (running, Some(asked)) => Start::Asking(running, Box::new(asked)),
                (running, None) => Start::Running(running),
            },
            None => match self.served.parked.repeat(&identity) {
                Repeat::New => Start::Running(Running::start(&session, identity.clone(), lane_of(context))),
                Repeat::Resumed(running) => Start::Running(running),
                Repeat::Unanswered(question, reports) => Start::Posted(question, reports),
            },
        };
        let reports = match &start {
            Start::Running(running) | Start::Asking(running, _) => running.reports.clone(),
            Start::Posted(_, reports) => reports.clone(),
        };
        let heartbeat = async {
            match context.meta.get_progress_token() {
                Some(token) => Box::pin(progress::relay(&context.peer, token, reports)).await,
                None => std::future::pending().await,
            }
        };
        let served = tokio::select! {
            biased;
            () = context.ct.cancelled() => Break(Err(Error::failed("The call was cancelled.").into())),
            served = self.attend(start, &identity, &session, context) => served?,
            never = heartbeat => match never {},
        };
        let outcome = match served {
            Break(outcome) => outcome,
            Continue(question) => {
                count_as(&ASKED);
                return Ok(question);
            }
        };
        count_as(outcome.as_ref().map_or_else(|error| &error.kind as &dyn Display, |_| &"ok"));

        match &outcome {
            // The protocol makes an unknown tool an error of its own, not a result.
            Err(error) if error.is_unknown_tool => return Err(ErrorData::invalid_params(error.message.clone(), None)),
            _ if session.loaded_packs() != loaded || session.mode() != mode => Box::pin(self.announce(context)).await,
            _ => {}
        }
        Ok(convert::result(outcome, session.host().config().mcp.structured_content).into())
    }

    /// Stays with a call until it ends, or until a question of its has to be this request's result.
    async fn attend(
        &self,
        mut start: Start,
        identity: &Identity,
        session: &Session,
        context: &RequestContext<RoleServer>,
    ) -> Result<ControlFlow<Result<Output, CallError>, CallToolResponse>, ErrorData> {
        let arrival = Instant::now();
        loop {
            let (mut running, open) = match start {
                Start::Running(running) => (running, None),
                Start::Asking(running, asked) => (running, Some(*asked)),
                Start::Posted(question, _) => match self.answered_in_time(identity, session, arrival).await {
                    Some(running) => (running, None),
                    None => return Ok(Continue(asking::needs_approve_command(session, &question).into())),
                },
            };
            let asked = match open {
                Some(asked) => asked,
                None => match running.next().await {
                    Step::Ends(outcome) => return Ok(Break(outcome)),
                    Step::Asks(asked) => asked,
                },
            };
            let elicitation = context.client_capabilities().and_then(|client| client.elicitation);
            if asked.question.is_for_operator() || !elicitation.is_some_and(|elicitation| elicitation.supports_form()) {
                if let Err(error) = asked.post(session) {
                    return Ok(Break(Err(error.into())));
                }
                start = Start::Posted(asked.question.clone(), running.reports.clone());
                self.served.parked.keep_posted(running, asked);
                continue;
            }
            if !has_handshake(context) {
                let (key, form) = (asking::key(&asked.question), asking::form(&asked.question)?);
                let state = self.served.parked.keep_sealed(running, asked);
                return Ok(Continue(asking::input_required(key, form, state).into()));
            }
            Box::pin(asking::elicit(&context.peer, asked)).await?;
            start = Start::Running(running);
        }
    }

    /// Waits a while for the answer to a parked call's question, if a person is watching the inbox. The call stays
    /// parked meanwhile, so a client that gives up does not lose it.
    async fn answered_in_time(&self, identity: &Identity, session: &Session, arrival: Instant) -> Option<Running> {
        let inbox = Inbox::new(session.host().folders());
        while inbox.is_watched() && arrival.elapsed() < HOLD && !self.served.ending.is_cancelled() {
            tokio::time::sleep(LOOK_EVERY).await;
            match self.served.parked.repeat(identity) {
                Repeat::Resumed(running) => return Some(running),
                Repeat::Unanswered(..) => {}
                // A repeat of the request has taken it up.
                Repeat::New => break,
            }
        }
        None
    }

    /// Tells every client of an older revision that a call changed its list: this one ahead of the result.
    async fn announce(&self, context: &RequestContext<RoleServer>) {
        {
            let mut told = self.told.lock();
            self.served.relisted.send_replace(());
            told.mark_unchanged();
        }
        if has_handshake(context) {
            let _ = context.peer.notify_tool_list_changed().await;
        }
    }

    fn instructions(&self) -> String {
        let mut text = format!(
            "Sandboxed tools for one workspace, in {} mode. Paths are relative to its root. \
             Read a file before you edit it. A refusal names its rule: tell the user rather than work around it.",
            self.whole().mode().name()
        );
        if let Some(machine) = self.whole().machine() {
            // The client's own tools see another folder, and a model would take it for the same.
            text += &format!(" The workspace is on the machine `{machine}`, where only these tools reach.");
        }
        let mut unlisted = self.whole().unlisted_packs();
        if unlisted.len() > MOST_PACKS_NAMED {
            let more = unlisted.drain(MOST_PACKS_NAMED..).count();
            unlisted.push(format!("and {more} more, which tools_list shows"));
        }
        if !unlisted.is_empty() {
            let packs = unlisted.join(", ");
            text += &format!(
                " More tools are in these categories: {packs}. tools_load gives their schemas, and tools_call runs them."
            );
        }
        text
    }
}

/// Whether the revision is older than 2026-07-28. From that one on, a server sends no requests, and
/// its list may not vary by connection or as a side effect of a call.
fn has_handshake(context: &RequestContext<RoleServer>) -> bool {
    context.protocol_version().is_some_and(|version| version.as_str() < ProtocolVersion::V_2026_07_28.as_str())
}

/// Whether there was a change that the client had not been told of.
fn catch_up(told: &Mutex<watch::Receiver<()>>) -> bool {
    told.lock().borrow_and_update().has_changed()
}

fn lane_of(context: &RequestContext<RoleServer>) -> Lane {
    let head = context.extensions.get::<http::request::Parts>();
    head.and_then(|head| head.extensions.get().cloned()).unwrap_or_default()
}

impl ServerHandler for Server {
    /// rmcp asks for this at each stateless request. The instructions go over every pack, so they are not in it.
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().enable_tool_list_changed().build())
            .with_server_info(convert::implementation())
    }

    async fn initialize(
        &self,
        request: InitializeRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<InitializeResult, ErrorData> {
        context.peer.set_peer_info(request.clone());
        Ok(self.negotiate_initialize(&request)?.with_instructions(self.instructions()))
    }

    async fn discover(&self, _: RequestContext<RoleServer>) -> Result<DiscoverResult, ErrorData> {
        let info = self.get_info().with_instructions(self.instructions());
        Ok(DiscoverResult::from_server_info(self.supported_protocol_versions().into_owned(), info))
    }

    async fn on_initialized(&self, context: NotificationContext<RoleServer>) {
        let mut changes = self.whole().host().pack_changes();
        let (mut relisted, told) = (self.served.relisted.subscribe(), self.told.clone());
        let announcing = tokio::spawn(async move {
            loop {
                tokio::select! {
                    () = changes.next() => {}
                    // A token's other clients share its session. The one that made the call was told with the result.
                    Ok(()) = relisted.changed() => if !catch_up(&told) {
                        continue;
                    },
                }
                if context.peer.notify_tool_list_changed().await.is_err() {
                    return;
                }
            }
        });
        self.announcing.lock().replace(announcing.abort_handle()).iter().for_each(AbortHandle::abort);
    }

    fn accepted_subscription_filter(&self, requested: &SubscriptionFilter) -> Option<SubscriptionFilter> {
        // rmcp cuts it down to the capabilities that are advertised.
        Some(requested.clone())
    }

    async fn listen(&self, context: SubscriptionContext) -> Result<(), ErrorData> {
        let mut changes = self.whole().host().pack_changes();
        loop {
            tokio::select! {
                () = context.cancelled() => return Ok(()),
                () = self.served.ending.cancelled() => return Ok(()),
                // It fails if the client did not ask for these.
                () = changes.next() => drop(context.sink().notify_tool_list_changed().await),
            }
        }
    }

    async fn list_tools(
        &self,
        page: Option<PaginatedRequestParams>,
        context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        if page.and_then(|page| page.cursor).is_some_and(|cursor| !cursor.is_empty()) {
            return Err(ErrorData::invalid_params("The list has one page. Ask for it without a cursor.", None));
        }
        let (session, _in_use) = self.served.sessions.of(&context.meta)?;
        let (tools, meta) = match has_handshake(&context) {
            true => (session.listed_tools(), None),
            false => (self.served.steady.tools(), Some(convert::signature())),
        };
        Ok(ListToolsResult { meta, ..ListToolsResult::with_all_items(tools.into_iter().map(convert::tool).collect()) })
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let mut response = self.call(request, &context).await?;
        if !has_handshake(&context) {
            convert::sign(&mut response);
        }
        Ok(response)
    }
}
