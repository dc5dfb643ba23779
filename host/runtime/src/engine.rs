//! wasmtime: its settings, the linker, and compiling.

mod cache;
mod nesting;
mod ticker;

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock, Weak};

use parking_lot::Mutex;
use toolcrib_policy::{Error, Limits, Refusal, Rule};
use wasmtime::component::{Component, InstancePre, Linker};
use wasmtime::{Enabled, InstanceAllocationStrategy, PoolingAllocationConfig, WasmFeatures};

use crate::guest::Context;
use crate::imports::{self, BuiltinPre};
use crate::{Folders, Pack};
use cache::Cache;
pub(crate) use ticker::Ticker;

pub(crate) const MOST_TABLE_ELEMENTS: usize = 200_000;
const MOST_CORE_INSTANCES: u32 = 128;
const MOST_MEMORIES: u32 = 4;
const MOST_TABLES: u32 = 8;
/// A place in the pool has one memory, and this many tables.
const TABLES_IN_A_PLACE: u32 = 4;
/// wasmtime's own record of an instance, which grows with its globals and with the functions in its tables.
const LARGEST_RECORD: usize = 8 << 20;

/// Nothing is set up until a pack is first needed, so that listing tools does not wait for it.
pub(crate) struct Engine {
    limits: Limits,
    cache: Cache,
    /// What was compiled into the store, ahead of time.
    shipped: Cache,
    /// Whether it serves tenants. It counts if set before the start.
    is_shared: AtomicBool,
    started: OnceLock<Result<Arc<Started>, Error>>,
    /// By digest, so that tenants with the same pack compile it once and share its code.
    code: Mutex<HashMap<String, Weak<Code>>>,
}

/// A pack's compiled code, once it has been needed.
pub(crate) type Code = OnceLock<Result<Prepared, Error>>;

pub(crate) struct Started {
    pub(crate) engine: wasmtime::Engine,
    pub(crate) ticker: Ticker,
    linker: Linker<Context>,
}

/// A compiled and linked pack.
#[derive(Clone)]
pub(crate) struct Prepared {
    pub(crate) entry: Entry,
    /// How many of [`most_instances`] each of its instances counts as.
    pub(crate) places: u32,
    pub(crate) started: Arc<Started>,
}

/// How its tools are reached.
#[derive(Clone)]
pub(crate) enum Entry {
    Pack(BuiltinPre<Context>),
    Plain(InstancePre<Context>),
}

impl Engine {
    pub(crate) fn new(folders: &Folders, limits: &Limits) -> Self {
        let (cache, shipped) = (Cache::new(&folders.cache), Cache::new(folders.store().folder()));
        let (is_shared, started, code) = Default::default();
        Self { limits: limits.clone(), cache, shipped, is_shared, started, code }
    }

    pub(crate) fn expect_tenants(&self) {
        self.is_shared.store(true, Relaxed);
    }

    pub(crate) fn code_of(&self, pack: &Pack) -> Arc<Code> {
        let digest = pack.digest();
        let mut known = self.code.lock();
        known.retain(|_, code| code.strong_count() > 0);
        let code = known.get(digest).and_then(Weak::upgrade).unwrap_or_default();
        known.insert(digest.to_owned(), Arc::downgrade(&code));
        code
    }

    pub(crate) fn prepare(&self, pack: &Pack) -> Result<Prepared, Error> {
        let started = self.started.get_or_init(|| {
            start(&self.limits, self.is_shared.load(Relaxed))
                .map(Arc::new)
                .map_err(|error| Error::failed(format!("WebAssembly cannot run here: {error:#}.")))
        });
        let (started, name) = (started.clone()?, &pack.manifest().name);
        if !self.cache.has(&started.engine, pack, &self.shipped) {
            nesting::check(pack.bytes()).map_err(uncompilable(pack))?;
        }
        let component = self.cache.load_or_compile(&started.engine, pack, &self.shipped).map_err(uncompilable(pack))?;
        let linked = started.linker.instantiate_pre(&component).map_err(|error| {
            let cause = format!("the pack `{name}` wants an import that this host does not have: {error:#}");
            Refusal::new(Rule::Import, cause, "Build it against this host's WIT, or upgrade Toolcrib.")
        })?;
        let places = places(&component);
        if pack.is_plain() {
            return Ok(Prepared { entry: Entry::Plain(linked), places, started });
        }
        let pre = BuiltinPre::new(linked).map_err(|error| {
            Error::failed(format!("The pack `{name}` has the wrong export: {error:#}. Build it with the SDK."))
        })?;
        Ok(Prepared { entry: Entry::Pack(pre), places, started })
    }

    /// Whether an engine that has started would have to compile the pack.
    pub(crate) fn lacks(&self, pack: &Pack) -> bool {
        matches!(self.started.get(), Some(Ok(started)) if !self.cache.has(&started.engine, pack, &self.shipped))
    }

    pub(crate) fn compile_portable(&self, pack: &Pack) -> Result<(), Error> {
        let engine = portable().map_err(|error| Error::failed(format!("Packs cannot be compiled here: {error:#}.")))?;
        if !self.shipped.has_portable(&engine, pack) {
            nesting::check(pack.bytes()).map_err(uncompilable(pack))?;
            let code = engine.precompile_component(pack.bytes()).map_err(uncompilable(pack))?;
            self.shipped.store_portable(pack, &code).map_err(|error| {
                Error::failed(format!("Compiled code cannot be kept in the store: {error}. Make it writable."))
            })?;
        }
        Ok(())
    }

    pub(crate) fn keep_portable(&self, digests: &[String]) {
        self.shipped.keep_portable(digests);
    }

    pub(crate) fn check_cache(&self) -> Result<(), Error> {
        self.cache.check().map_err(|error| Error::failed(error.to_string()))
    }
}

fn uncompilable(pack: &Pack) -> impl FnOnce(wasmtime::Error) -> Error {
    let name = &pack.manifest().name;
    move |error| Error::failed(format!("The pack `{name}` cannot be compiled: {error:#}. Get or build it again."))
}

fn settings() -> wasmtime::Config {
    let mut config = wasmtime::Config::new();
    config.epoch_interruption(true).wasm_backtrace_max_frames(None).wasm_memory64(false);
    // These follow wasmtime's Cargo features, which an embedder's own use of it would switch on for packs too.
    let optional = WasmFeatures::THREADS | WasmFeatures::GC_TYPES | WasmFeatures::EXCEPTIONS | WasmFeatures::CM_ASYNC;
    config.wasm_features(optional, false);
    // Nothing walks a guest's frames, and these tables are a fifth of the compiled code.
    config.generate_address_map(false).native_unwind_info(false);
    config
}

/// An image is built on one processor and run on another, so naming the target leaves out this one's extras.
fn portable() -> wasmtime::Result<wasmtime::Engine> {
    let mut config = settings();
    config.target(&target_lexicon::HOST.to_string())?;
    let x86_64_v2 = ["has_sse3", "has_ssse3", "has_sse41", "has_sse42", "has_popcnt"];
    for flag in x86_64_v2.into_iter().filter(|_| cfg!(target_arch = "x86_64")) {
        #[expect(unsafe_code, reason = "choosing the compiler's instructions")]
        // SAFETY: wasmtime refuses to load the code on a processor that lacks one of these.
        unsafe {
            config.cranelift_flag_enable(flag)
        };
    }
    wasmtime::Engine::new(&config)
}

fn start(limits: &Limits, is_shared: bool) -> wasmtime::Result<Started> {
    let (mut config, mut pool) = (settings(), pool(limits));
    if is_shared {
        // A service comes to use hundreds of places, and each would keep what its hungriest call touched. Every command
        // forks the host, so it would pay for those pages too.
        pool.linear_memory_keep_resident(64 << 10).async_stack_keep_resident(16 << 10);
        config.async_stack_zeroing(true);
    }
    // The pool reserves terabytes of address space, which `ulimit -v` or a small kernel may refuse.
    let pooled = wasmtime::Engine::new(config.clone().allocation_strategy(InstanceAllocationStrategy::Pooling(pool)));
    let engine = pooled.or_else(|error| {
        tracing::info!("no instance pool, so calls start more slowly: {error:#}");
        wasmtime::Engine::new(config.memory_reservation(0).memory_reservation_for_growth(16 << 20))
    })?;
    let mut linker = Linker::new(&engine);
    crate::wasi::add_to_linker(&mut linker)?;
    imports::add_to_linker(&mut linker)?;
    Ok(Started { ticker: Ticker::start(engine.clone())?, engine, linker })
}

/// A composed component counts as several, or a tenant could empty the pool without filling its share.
fn places(component: &Component) -> u32 {
    let needs = component.resources_required();
    needs.map_or(MOST_MEMORIES, |needs| needs.num_memories.max(needs.num_tables.div_ceil(TABLES_IN_A_PLACE))).max(1)
}

/// Room for every running call at its deepest, and for parked calls and idle session instances.
pub(crate) fn most_instances(limits: &Limits) -> u32 {
    let wanted = limits.calls.get().saturating_mul(limits.nesting.saturating_add(1)).saturating_add(limits.parked);
    u32::try_from(wanted).unwrap_or(u32::MAX).min(4096) + 256
}

fn pool(limits: &Limits) -> PoolingAllocationConfig {
    let (instances, mut pool) = (most_instances(limits), PoolingAllocationConfig::new());
    pool.total_component_instances(instances).total_stacks(instances).total_memories(instances);
    pool.total_tables(instances * TABLES_IN_A_PLACE).table_elements(MOST_TABLE_ELEMENTS);
    // These four are only checked: nothing is reserved for them.
    pool.total_core_instances(instances * MOST_CORE_INSTANCES).max_core_instances_per_component(MOST_CORE_INSTANCES);
    pool.max_core_instance_size(LARGEST_RECORD).max_component_instance_size(LARGEST_RECORD);
    pool.max_memories_per_component(MOST_MEMORIES).max_memories_per_module(MOST_MEMORIES);
    pool.max_tables_per_component(MOST_TABLES).max_tables_per_module(MOST_TABLES);
    // Resetting the few pages that a call touched is much cheaper than faulting them in again.
    pool.linear_memory_keep_resident(2 << 20).table_keep_resident(64 << 10).pagemap_scan(Enabled::Auto);
    pool.max_unused_warm_slots(8);
    pool
}
