//! What native tools keep between a session's calls.

use std::any::{Any, TypeId};
use std::collections::HashMap;
use std::sync::Arc;
use std::thread::JoinHandle;

use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;
use toolcrib_policy::Authority;

use crate::frame::Frame;
use crate::session::State;
use crate::standing::Holder;

/// The packs of the call's chain, its own pack's digest, its authority, and the value's type.
type Key = (Holder, String, Authority, TypeId);
/// With its pack's sign of withdrawal.
type Value = (Arc<dyn Any + Send + Sync>, CancellationToken);

#[derive(Default)]
pub(crate) struct Kept {
    values: Mutex<HashMap<Key, Value>>,
    pub(super) leaving: Leaving,
}

/// A thread for each child that was given time to end by itself.
pub(super) type Leaving = Arc<Mutex<Vec<JoinHandle<()>>>>;

/// This runs ahead of the session's processes, whose end kills every child that is left.
impl Drop for State {
    fn drop(&mut self) {
        self.kept.clear();
        let waits = std::mem::take(&mut *self.kept.leaving.lock());
        waits.into_iter().for_each(|wait| drop(wait.join()));
    }
}

impl Kept {
    pub(super) fn get<T: Default + Send + Sync + 'static>(&self, frame: &Frame) -> Arc<T> {
        let owner = &frame.tool.owner;
        let key =
            (crate::network::chain(frame), owner.pack.digest().to_owned(), frame.authority.clone(), TypeId::of::<T>());
        let new = || (Arc::new(T::default()) as _, owner.withdrawn.clone());
        self.values.lock().entry(key).or_insert_with(new).0.clone().downcast().expect("the type is in the key")
    }

    pub(crate) fn clear(&self) {
        // The values are the embedder's, so they are dropped outside the lock.
        let _dropped: Vec<_> = self.values.lock().drain().collect();
    }

    pub(crate) fn drop_withdrawn(&self) {
        let _dropped: Vec<_> = self.values.lock().extract_if(|_, (_, withdrawn)| withdrawn.is_cancelled()).collect();
    }
}
