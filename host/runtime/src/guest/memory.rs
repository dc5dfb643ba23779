//! Limits a guest's memory, and all guests' together.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use toolcrib_policy::{Error, Size};
use wasmtime::ResourceLimiter;

use crate::engine::MOST_TABLE_ELEMENTS;

/// Growth past a limit traps. If it merely failed, the guest would abort with no word of the cause.
pub(super) struct Memory {
    limit: Size,
    used: usize,
    total_limit: Size,
    total_used: Arc<AtomicUsize>,
}

impl Memory {
    pub(super) fn new(limit: Size, total_limit: Size, total_used: Arc<AtomicUsize>) -> Self {
        Self { limit, used: 0, total_limit, total_used }
    }

    fn grow(&mut self, bytes: usize) -> Result<(), Error> {
        if self.used.saturating_add(bytes) > self.limit.bytes() {
            return Err(Error::limit(format!(
                "it wanted more than {} of memory (`memory` under [limits])",
                self.limit
            )));
        }
        let add = |used: usize| used.checked_add(bytes).filter(|total| *total <= self.total_limit.bytes());
        if self.total_used.fetch_update(Relaxed, Relaxed, add).is_err() {
            let most = self.total_limit;
            return Err(Error::limit(format!(
                "all tools together wanted more than {most} of memory (`total_memory` under [limits])"
            )));
        }
        self.used += bytes;
        Ok(())
    }
}

impl ResourceLimiter for Memory {
    fn memory_growing(&mut self, current: usize, desired: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        self.grow(desired.saturating_sub(current))?;
        Ok(true)
    }

    fn table_growing(&mut self, current: usize, desired: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        if desired > MOST_TABLE_ELEMENTS {
            return Err(Error::limit(format!("it wanted a table of more than {MOST_TABLE_ELEMENTS} elements")).into());
        }
        self.grow(desired.saturating_sub(current) * size_of::<usize>())?;
        Ok(true)
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        self.total_used.fetch_sub(self.used, Relaxed);
    }
}
