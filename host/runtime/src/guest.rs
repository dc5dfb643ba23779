//! One instance of a pack, and one run of it.

mod buffers;
mod memory;
mod printed;
mod traps;

use std::borrow::BorrowMut;
use std::sync::Arc;
use std::time::Duration;

use rustix::time::{ClockId, clock_gettime};
use toolcrib_policy::{Error, Span};
use wasmtime::component::ResourceTable;
use wasmtime::{Store, UpdateDeadline};
use wasmtime_wasi::{WasiCtx, WasiCtxView, WasiView};

use crate::engine::{Entry, Prepared};
use crate::frame::Frame;
use crate::imports::{Builtin, wit};
use crate::processes::Unclaimed;
use crate::results::Returned;
use crate::{plain, wasi};
pub(crate) use buffers::{Buffers, Charge};
use memory::Memory;
pub(crate) use printed::Printed;

/// An instance between calls.
pub(crate) struct Guest {
    /// Behind a trait, or proving that a session is `Send` takes an embedder's crate past the recursion limit.
    store: Box<dyn BorrowMut<Store<Context>> + Send>,
    /// None for a plain component, which is never used twice.
    exports: Option<Builtin>,
}

/// What an instance's imports work with.
pub(crate) struct Context {
    /// None between calls, so that an idle instance holds neither its session nor a slot.
    frame: Option<Arc<Frame>>,
    pub(crate) handles: ResourceTable,
    /// What the host keeps behind those handles.
    pub(crate) buffers: Buffers,
    pub(crate) printed: Printed,
    pub(crate) unclaimed: Unclaimed,
    pub(crate) wasi: WasiCtx,
    pub(crate) faces: wasi::Faces,
    memory: Memory,
    cpu_limit: Span,
    cpu_at_start: Duration,
}

/// Runs the tool, in the instance that `kept` holds or in a new one.
///
/// The instance is left in `kept` only if it returned by itself. After a trap, or if this future
/// is dropped, nobody knows what state it is in.
pub(crate) async fn run(
    prepared: &Prepared,
    frame: &Arc<Frame>,
    arguments: &str,
    kept: &mut Option<Guest>,
) -> Returned {
    let _ticking = prepared.started.ticker.keep_ticking();
    let (mut boxed, mut exports) = match kept.take() {
        Some(Guest { store, exports: exports @ Some(_) }) => (store, exports),
        _ => (Box::new(new_store(prepared, frame)?) as _, None),
    };
    let store: &mut Store<Context> = (*boxed).borrow_mut();
    let context = store.data_mut();
    (context.frame, context.cpu_at_start) = (Some(frame.clone()), thread_cpu_time());
    let requests = context.faces.begin(frame);
    store.set_epoch_deadline(1);

    let called = call(prepared, store, &mut exports, frame, arguments).await;
    drop(requests);
    let context = store.data_mut();
    let mut printed = context.printed.take();
    if !printed.is_empty() {
        frame.session().0.redactor.redact(&mut printed);
        tracing::debug!("{} printed {printed:?}", frame.name());
    }
    let returned = called.map_err(|trap| context.faces.explain(frame, traps::explain(frame, &trap, &printed)))?;
    let returned = context.faces.end(frame, returned).await?;
    context.unclaimed.claim(frame).await;
    context.frame = None;
    *kept = Some(Guest { store: boxed, exports });
    Ok(returned)
}

async fn call(
    prepared: &Prepared,
    store: &mut Store<Context>,
    exports: &mut Option<Builtin>,
    frame: &Frame,
    arguments: &str,
) -> wasmtime::Result<Result<wit::Output, wit::Error>> {
    let exports = match (&prepared.entry, exports) {
        (Entry::Plain(pre), _) => return Box::pin(plain::call(pre, store, frame, arguments)).await,
        (_, Some(exports)) => exports,
        (Entry::Pack(pre), none) => none.insert(pre.instantiate_async(&mut *store).await?),
    };
    exports.toolcrib_pack_tool().call_call(store, frame.name().tool(), arguments).await
}

fn new_store(prepared: &Prepared, frame: &Frame) -> Result<Store<Context>, Error> {
    let (limits, held) = (frame.limits(), frame.authority.held());
    let (printed, buffers) = (Printed::new(limits), Buffers::new(limits.buffers));
    let mut handles = ResourceTable::new();
    handles.set_max_capacity(limits.handles);
    let memory_limit = held.memory.map_or(limits.memory, |granted| granted.max(limits.memory));
    let context = Context {
        frame: None,
        handles,
        unclaimed: Unclaimed::default(),
        wasi: wasi::builder(frame, &printed).build(),
        faces: wasi::Faces::new(&buffers),
        buffers,
        printed,
        memory: Memory::new(memory_limit, &frame.session().host().0.slots, prepared.places)?,
        cpu_limit: held.cpu.map_or(limits.cpu, |granted| granted.max(limits.cpu)),
        cpu_at_start: Duration::ZERO,
    };

    let mut store = Store::new(&prepared.started.engine, context);
    store.limiter(|context| &mut context.memory);
    store.set_max_component_handles(limits.handles);
    store.set_hostcall_fuel(limits.buffers.bytes());
    store.epoch_deadline_callback(|store| {
        store.data().check_clocks()?;
        Ok(UpdateDeadline::Continue(1))
    });
    Ok(store)
}

impl Guest {
    /// Whether dropping it would close a file or end a child.
    pub(crate) fn holds_handles(&self) -> bool {
        let store: &Store<Context> = (*self.store).borrow();
        !store.data().handles.is_empty()
    }
}

impl Context {
    /// The running call.
    pub(crate) fn frame(&self) -> &Arc<Frame> {
        self.frame.as_ref().expect("guest code runs only inside `run`")
    }

    fn check_clocks(&self) -> Result<(), Error> {
        self.frame().check_not_ended()?;
        if thread_cpu_time().saturating_sub(self.cpu_at_start) > self.cpu_limit.0 {
            return Err(Error::limit(format!(
                "it used more than {} of processor time (`cpu` under [limits])",
                self.cpu_limit
            )));
        }
        self.frame().top.idle.check().map(drop)
    }
}

impl WasiView for Context {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        WasiCtxView { ctx: &mut self.wasi, table: &mut self.handles }
    }
}

/// A call keeps its thread from start to end, so this counts the guest, its imports and its nested
/// calls, and stands still while it is parked.
fn thread_cpu_time() -> Duration {
    Duration::try_from(clock_gettime(ClockId::ThreadCPUTime)).unwrap_or_default()
}
