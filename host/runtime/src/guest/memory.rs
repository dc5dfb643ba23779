//! Limits a guest's memory, and all guests' together.

use std::sync::Arc;

use toolcrib_policy::{Error, Size};
use wasmtime::ResourceLimiter;

use crate::engine::MOST_TABLE_ELEMENTS;
use crate::slots::{Counted, Slots};

/// Growth past a limit traps. If it merely failed, the guest would abort with no word of the cause.
///
/// wasmtime asks here before it looks at the maximum that the guest declared. Growth past that is the guest's own
/// affair, and fails without being counted.
pub(super) struct Memory {
    limit: Size,
    used: usize,
    slots: Arc<Slots>,
    _instance: Counted,
}

impl Memory {
    pub(super) fn new(limit: Size, slots: &Arc<Slots>, places: u32) -> Result<Self, Error> {
        Ok(Self { limit, used: 0, slots: slots.clone(), _instance: slots.instance(places)? })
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
    fn memory_growing(&mut self, current: usize, desired: usize, most: Option<usize>) -> wasmtime::Result<bool> {
        if most.is_some_and(|most| most < desired && most <= self.limit.bytes()) {
            return Ok(false);
        }
        self.grow(desired.saturating_sub(current))?;
        Ok(true)
    }

    fn memory_grow_failed(&mut self, error: wasmtime::Error) -> wasmtime::Result<()> {
        Err(Error::limit(format!("the system would give it no more memory ({})", error.root_cause())).into())
    }

    fn table_growing(&mut self, current: usize, desired: usize, most: Option<usize>) -> wasmtime::Result<bool> {
        if most.is_some_and(|most| most < desired && most < MOST_TABLE_ELEMENTS) {
            return Ok(false);
        }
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
