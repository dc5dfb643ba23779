//! Counts what the host holds for one guest.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use toolcrib_policy::{Error, Size};

#[derive(Clone)]
pub(crate) struct Buffers {
    used: Arc<AtomicUsize>,
    most: Size,
}

/// Bytes that count until this is dropped.
pub(crate) struct Charge {
    buffers: Buffers,
    bytes: usize,
}

impl Buffers {
    pub(super) fn new(most: Size) -> Self {
        Self { used: Arc::default(), most }
    }

    pub(crate) fn charge(&self, bytes: usize) -> Result<Charge, Error> {
        let mut charge = Charge { buffers: self.clone(), bytes: 0 };
        charge.add(bytes).map(|()| charge)
    }
}

impl Charge {
    pub(crate) fn add(&mut self, bytes: usize) -> Result<(), Error> {
        let Buffers { used, most } = &self.buffers;
        let add = |used: usize| used.checked_add(bytes).filter(|total| *total <= most.bytes());
        if used.fetch_update(Relaxed, Relaxed, add).is_err() {
            return Err(Error::limit(format!("it made the host hold more than {most} (`buffers` under [limits])")));
        }
        self.bytes += bytes;
        Ok(())
    }

    /// Makes it at least `bytes`.
    pub(crate) fn raise_to(&mut self, bytes: usize) -> Result<(), Error> {
        self.add(bytes.saturating_sub(self.bytes))
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        self.buffers.used.fetch_sub(self.bytes, Relaxed);
    }
}
