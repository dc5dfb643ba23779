//! Handles whose contents a guest can grow, counted against its `buffers` limit.

use toolcrib_policy::Error;
use wasmtime::component::Resource;

use crate::guest::Context;

/// What one setter costs beyond its arguments, so that empty ones cannot be called without end.
const OVERHEAD: usize = 128;

pub struct Held<T> {
    pub(super) value: T,
    bytes: usize,
}

impl Context {
    /// Gives the guest a handle to `value`, which takes `bytes` of the host's memory.
    pub(super) fn hold<T: Send + 'static>(&mut self, value: T, bytes: usize) -> wasmtime::Result<Resource<Held<T>>> {
        self.charge(bytes)?;
        Ok(self.handles.push(Held { value, bytes })?)
    }

    /// Changes a held value, which grows by `bytes`.
    pub(super) fn change<T: 'static>(
        &mut self,
        handle: &Resource<Held<T>>,
        bytes: usize,
        change: impl FnOnce(&mut T),
    ) -> wasmtime::Result<()> {
        self.charge(bytes + OVERHEAD)?;
        let held = self.handles.get_mut(handle)?;
        held.bytes += bytes + OVERHEAD;
        change(&mut held.value);
        Ok(())
    }

    pub(super) fn release<T: 'static>(&mut self, handle: Resource<Held<T>>) -> wasmtime::Result<T> {
        let held = self.handles.delete(handle)?;
        self.buffered -= held.bytes;
        Ok(held.value)
    }

    fn charge(&mut self, bytes: usize) -> Result<(), Error> {
        let most = self.frame().limits().buffers;
        self.buffered += bytes;
        if self.buffered > most.bytes() {
            return Err(Error::limit(format!("it made the host hold more than {most} (`buffers` under [limits])")));
        }
        Ok(())
    }
}
