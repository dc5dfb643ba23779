//! Shares out tasks that give rise to more tasks.
//!
//! Each walk has threads of its own. In a shared pool, one session's search of a huge tree would
//! hold up every other's.

use std::sync::LazyLock;
use std::thread;

use parking_lot::{Condvar, Mutex};

/// More threads than this only contend in the kernel.
const MOST_THREADS: usize = 12;

static THREADS: LazyLock<usize> =
    LazyLock::new(|| thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS));

pub(super) struct Queue<T> {
    state: Mutex<State<T>>,
    changed: Condvar,
}

struct State<T> {
    tasks: Vec<T>,
    running: usize,
}

/// Reports a task's end even if it panics, or the other threads would wait for ever.
struct Running<'a, T> {
    queue: &'a Queue<T>,
    more: Vec<T>,
}

impl<T: Send> Queue<T> {
    /// Performs every task, the newest first, and returns the state of each thread that took part.
    pub(super) fn drain<S: Send>(
        tasks: Vec<T>,
        start: impl Fn() -> S + Sync,
        perform: impl Fn(&mut S, T) -> Vec<T> + Sync,
        finish: impl Fn(&mut S) + Sync,
    ) -> Vec<S> {
        let queue = Self { state: Mutex::new(State { tasks, running: 0 }), changed: Condvar::new() };
        let work = || {
            let mut own = start();
            while let Some(task) = queue.take() {
                let mut running = Running { queue: &queue, more: Vec::new() };
                running.more = perform(&mut own, task);
            }
            finish(&mut own);
            own
        };
        thread::scope(|scope| {
            // If no thread can be had, this one does all the work.
            let helpers: Vec<_> =
                (1..*THREADS).filter_map(|_| thread::Builder::new().spawn_scoped(scope, work).ok()).collect();
            let own = work();
            let others = helpers
                .into_iter()
                .map(|helper| helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
            others.chain([own]).collect()
        })
    }

    fn take(&self) -> Option<T> {
        let mut state = self.state.lock();
        self.changed.wait_while(&mut state, |state| state.tasks.is_empty() && state.running > 0);
        let task = state.tasks.pop()?;
        state.running += 1;
        Some(task)
    }
}

impl<T> Drop for Running<'_, T> {
    fn drop(&mut self) {
        let mut state = self.queue.state.lock();
        state.running -= 1;
        state.tasks.append(&mut self.more);
        if state.running == 0 || state.tasks.len() > 1 {
            self.queue.changed.notify_all();
        }
    }
}
