//! What one tenant's requests may hold, so that there is always room for another's.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use toolcrib::Config;

use super::lane::Lane;
use super::refusal::Refusal;

/// How many bodies of the largest size one tenant may have in the server at once.
const BODIES: usize = 8;
/// A request that takes more room than this is large.
const SMALL: usize = 256 << 10;

pub(super) struct Shares {
    /// Only the operator makes tenants, so this is bounded.
    tenants: Mutex<HashMap<String, Share>>,
    connections: usize,
    bytes: usize,
}

#[derive(Clone)]
pub(super) struct Share {
    connections: Arc<Semaphore>,
    bytes: Arc<Semaphore>,
    most_bytes: usize,
    lane: Lane,
}

/// A connection counts against the tenant that used it last, since a proxy may use one for several.
#[derive(Default)]
pub(super) struct Charge(Mutex<Option<OwnedSemaphorePermit>>);

/// The memory that one request takes, which counts until its answer and its call have both ended.
#[derive(Default)]
pub(super) struct Room(Option<OwnedSemaphorePermit>);

impl Shares {
    pub(super) fn new(config: &Config) -> Self {
        let percent = usize::from(config.limits.tenant_share.get().min(100));
        Self {
            tenants: Mutex::default(),
            connections: config.http.connections.get().saturating_mul(percent).div_ceil(100),
            bytes: config.http.body.bytes().saturating_mul(BODIES),
        }
    }

    pub(super) fn of(&self, tenant: &str) -> Share {
        let semaphore = |permits: usize| Arc::new(Semaphore::new(permits.min(Semaphore::MAX_PERMITS)));
        let new = || Share {
            connections: semaphore(self.connections),
            bytes: semaphore(self.bytes),
            most_bytes: self.bytes,
            lane: Lane::apart(),
        };
        self.tenants.lock().entry(tenant.to_owned()).or_insert_with(new).clone()
    }
}

impl Share {
    pub(super) fn charge(&self, Charge(charge): &Charge) -> Result<(), Refusal> {
        let mut charge = charge.lock();
        if !charge.as_ref().is_some_and(|permit| Arc::ptr_eq(permit.semaphore(), &self.connections)) {
            *charge = Some(self.connections.clone().try_acquire_owned().map_err(|_| Refusal::TooManyConnections)?);
        }
        Ok(())
    }

    pub(super) fn make_room(&self, room: &mut Room, bytes: usize) -> Result<(), Refusal> {
        if bytes > self.most_bytes - room.bytes() {
            return Err(Refusal::TooManyValues);
        }
        let more = u32::try_from(bytes).ok().and_then(|bytes| self.bytes.clone().try_acquire_many_owned(bytes).ok());
        let more = more.ok_or(Refusal::TooManyBytes)?;
        match &mut room.0 {
            Some(held) => held.merge(more),
            None => room.0 = Some(more),
        }
        Ok(())
    }

    pub(super) fn lane_for(&self, room: &Room) -> Lane {
        if room.bytes() > SMALL { self.lane.clone() } else { Lane::default() }
    }
}

impl Room {
    fn bytes(&self) -> usize {
        self.0.as_ref().map_or(0, OwnedSemaphorePermit::num_permits)
    }
}
