//! Limits a guest's memory, and all guests' together.

use std::sync::Arc;

use toolcrib_policy::{Error, Size};
use wasmtime::ResourceLimiter;

use crate::engine::MOST_TABLE_ELEMENTS;
use crate::slots::{Counted, Slots};

/// Growth past a limit traps. If it merely failed, the guest would abort with no word of the cause.
pub(super) struct Memory {
    limit: Size,
    used: usize,
    slots: Arc<Slots>,
    _instance: Counted,
}

impl Memory {
    pub(super) fn new(limit: Size, slots: &Arc<Slots>) -> Result<Self, Error> {
        Ok(Self { limit, used: 0, slots: slots.clone(), _instance: slots.instance()? })
    }

    fn grow(&mut self, bytes: usize) -> Result<(), Error> {
        if self.used.saturating_add(bytes) > self.limit.bytes() {
            return Err(Error::limit(format!(
                "it wanted more than {} of memory (`memory` under [limits])",
                self.limit
            )));
        }
        self.slots.take_memory(bytes)?;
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
        self.slots.return_memory(self.used);
    }
}
