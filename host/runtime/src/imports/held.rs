//! Handles whose contents a guest can grow, counted against its `buffers` limit.

use wasmtime::component::Resource;

use crate::guest::{Charge, Context};

/// What one setter costs beyond its arguments, so that empty ones cannot be called without end.
const OVERHEAD: usize = 128;

pub struct Held<T> {
    pub(super) value: T,
    charge: Charge,
}

impl Context {
    /// Gives the guest a handle to `value`, which takes `bytes` of the host's memory.
    pub(super) fn hold<T: Send + 'static>(&mut self, value: T, bytes: usize) -> wasmtime::Result<Resource<Held<T>>> {
        let charge = self.buffers.charge(bytes)?;
        Ok(self.handles.push(Held { value, charge })?)
    }

    /// Changes a held value, which grows by `bytes`.
    pub(super) fn change<T: 'static>(
        &mut self,
        handle: &Resource<Held<T>>,
        bytes: usize,
        change: impl FnOnce(&mut T),
    ) -> wasmtime::Result<()> {
        let held = self.handles.get_mut(handle)?;
        held.charge.add(bytes + OVERHEAD)?;
        change(&mut held.value);
        Ok(())
    }

    pub(super) fn release<T: 'static>(&mut self, handle: Resource<Held<T>>) -> wasmtime::Result<T> {
        Ok(self.handles.delete(handle)?.value)
    }
}

/// Setters: each with the bytes that it adds, and its change to the held value.
macro_rules! setters {
    ($held:ty, $value:ident: $(fn $name:ident($($argument:ident: $kind:ty),*) $bytes:expr => $change:expr;)*) => {$(
        fn $name(&mut self, handle: Resource<$held>, $($argument: $kind),*) -> wasmtime::Result<()> {
            self.change(&handle, $bytes, |$value| $change)
        }
    )*};
}

pub(super) use setters;
