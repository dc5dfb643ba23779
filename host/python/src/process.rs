//! The one runtime of the process, and what forks and exits mean for it.

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::SeqCst};
use std::time::Duration;

use parking_lot::Mutex;
use pyo3::prelude::*;
use tokio::runtime::{Builder, Handle, Runtime};
use tokio::task::AbortHandle;
use toolcrib::Error;

/// How long a cancelled guest gets to finish a commit before the process ends.
const GRACE: Duration = Duration::from_secs(2);

/// The id of the process that started threads, or 0.
static OWNER: AtomicU32 = AtomicU32::new(0);
static IS_EXITING: AtomicBool = AtomicBool::new(false);
static RUNTIME: Mutex<Option<(Handle, Option<Runtime>)>> = Mutex::new(None);

fn is_forked() -> bool {
    ![0, std::process::id()].contains(&OWNER.load(SeqCst))
}

/// A fork has none of its parent's threads, the compiler's included, and any lock may be held for good.
pub(crate) fn check_not_forked() -> Result<(), Error> {
    if is_forked() {
        return Err(Error::failed(
            "This process was forked from one that had used Toolcrib, whose threads a fork does not copy. \
             Fork before the first session is opened, or use multiprocessing's `spawn` or `forkserver`.",
        ));
    }
    Ok(())
}

/// Starts it if need be. After [`shut_down`] it can still be entered, but runs no task.
fn runtime() -> Result<Handle, Error> {
    check_not_forked()?;
    OWNER.store(std::process::id(), SeqCst);
    let mut started = RUNTIME.lock();
    if let Some((handle, _)) = &*started {
        return Ok(handle.clone());
    }
    // Guests have threads of their own, so few are needed for the rest.
    let threads = std::thread::available_parallelism().map_or(1, |cores| cores.get().min(4));
    let built = Builder::new_multi_thread().worker_threads(threads).thread_name("toolcrib").enable_all().build();
    let runtime = built.map_err(|error| Error::failed(format!("Cannot start threads: {error}.")))?;
    Ok(started.insert((runtime.handle().clone(), Some(runtime))).0.clone())
}

pub(crate) fn spawn(task: impl Future<Output = ()> + Send + 'static) -> Result<AbortHandle, Error> {
    if IS_EXITING.load(SeqCst) {
        return Err(Error::failed("The interpreter is exiting."));
    }
    Ok(runtime()?.spawn(task).abort_handle())
}

/// Does work that may block, without the GIL, and where it can start tasks.
pub(crate) fn blocking<T: Send>(py: Python<'_>, work: impl FnOnce() -> Result<T, Error> + Send) -> Result<T, Error> {
    py.detach(|| {
        let runtime = runtime()?;
        let _inside = runtime.enter();
        work()
    })
}

/// Ends every call, for good.
#[pyfunction]
pub(crate) fn shut_down(py: Python<'_>) {
    IS_EXITING.store(true, SeqCst);
    if !is_forked() {
        py.detach(|| {
            let running = RUNTIME.lock().as_mut().and_then(|(_, runtime)| runtime.take());
            running.into_iter().for_each(|runtime| runtime.shutdown_timeout(GRACE));
        });
    }
}

/// A value that can be given up early, and that a fork never drops: that would end the parent's commands.
pub(crate) struct Owned<T>(Mutex<Option<T>>);

impl<T> Owned<T> {
    pub(crate) fn new(value: T) -> Self {
        Self(Mutex::new(Some(value)))
    }

    pub(crate) fn take(&self) -> Option<T> {
        if is_forked() { None } else { self.0.lock().take() }
    }
}

impl<T: Clone> Owned<T> {
    /// `what` is its name in an error.
    pub(crate) fn get(&self, what: &str) -> Result<T, Error> {
        check_not_forked()?;
        self.0.lock().clone().ok_or_else(|| Error::failed(format!("The {what} was closed.")))
    }
}

impl<T> Drop for Owned<T> {
    fn drop(&mut self) {
        if is_forked() {
            std::mem::forget(self.0.get_mut().take());
        }
    }
}
