//! `toolcrib:pack/state`.

use wasmtime::component::Resource;

use super::bindings::toolcrib::pack::state as api;
use super::{Fault, length};
use crate::guest::Context;
use crate::stores::{Shared, Value};

pub struct OpenStore(Shared);

impl api::Host for Context {
    fn open(&mut self, lifetime: api::Lifetime) -> Result<Resource<OpenStore>, Fault> {
        let store = self.frame().session().0.stores.open(self.frame(), lifetime == api::Lifetime::Workspace)?;
        Ok(self.handles.push(OpenStore(store))?)
    }

    fn settings(&mut self) -> Result<String, Fault> {
        Ok(self.frame().tool.owner.pack.settings().to_owned())
    }

    fn assets(&mut self) -> Result<Vec<String>, Fault> {
        Ok(self.frame().tool.owner.pack.assets().map(str::to_owned).collect())
    }

    fn asset(&mut self, name: String) -> Result<Vec<u8>, Fault> {
        Ok(self.frame().tool.owner.pack.copy_of_asset(&name)?)
    }
}

impl api::HostStore for Context {
    fn get(&mut self, handle: Resource<OpenStore>, key: String) -> Result<Value, Fault> {
        Ok(self.handles.get(&handle)?.0.lock().get(&key)?)
    }

    fn set(&mut self, handle: Resource<OpenStore>, key: String, value: Value) -> Result<(), Fault> {
        self.set_many(handle, vec![(key, value)])
    }

    fn set_many(&mut self, handle: Resource<OpenStore>, entries: Vec<(String, Value)>) -> Result<(), Fault> {
        self.handles.get(&handle)?.0.lock().set(entries)?;
        self.frame().note_effect();
        Ok(())
    }

    fn swap(&mut self, handle: Resource<OpenStore>, key: String, expected: Value, value: Value) -> Result<bool, Fault> {
        self.swap_many(handle, key.clone(), expected, vec![(key, value)])
    }

    fn swap_many(
        &mut self,
        handle: Resource<OpenStore>,
        key: String,
        expected: Value,
        entries: Vec<(String, Value)>,
    ) -> Result<bool, Fault> {
        let is_swapped = self.handles.get(&handle)?.0.lock().swap(&key, expected, entries)?;
        if is_swapped {
            self.frame().note_effect();
        }
        Ok(is_swapped)
    }

    fn scan(
        &mut self,
        handle: Resource<OpenStore>,
        prefix: String,
        after: Option<String>,
        limit: u32,
    ) -> Result<Vec<(String, Vec<u8>)>, Fault> {
        Ok(self.handles.get(&handle)?.0.lock().scan(&prefix, after.as_deref(), length(limit))?)
    }

    fn drop(&mut self, handle: Resource<OpenStore>) -> wasmtime::Result<()> {
        Ok(self.handles.delete(handle).map(drop)?)
    }
}
