//! Bounds what checking one set of arguments may cost, since a stranger wrote the parameters.

use serde_json::Value;

use crate::Limits;

/// What is left to spend.
pub(crate) struct Room {
    /// On filling in defaults. Defaults of arrays of objects with defaults multiply, so that a small
    /// manifest or call could otherwise fill the host's memory.
    bytes: usize,
    /// On patterns and alternatives, whose work is the size of the schema times that of the value.
    work: usize,
}

impl Room {
    const LEAST: usize = 16 << 10;
    /// About what a parsed value takes beyond its text.
    const PER_VALUE: usize = 64;

    pub(super) fn for_a_call(limits: &Limits) -> Self {
        Self { bytes: limits.arguments.bytes().max(Self::LEAST), work: 1 << 27 }
    }

    pub(crate) fn for_a_default() -> Self {
        Self { bytes: Self::LEAST, work: 1 << 18 }
    }

    pub(super) fn spend(&mut self, cost: usize) -> Result<(), String> {
        self.bytes = self.bytes.checked_sub(cost).ok_or("with its defaults filled in, this is too large.")?;
        Ok(())
    }

    /// Once this has failed, it always does.
    pub(super) fn work(&mut self, steps: usize) -> Result<(), String> {
        self.work = self.work.saturating_sub(steps);
        if self.work == 0 {
            return Err("checking this against its schema is too much work. Send less in one call.".to_owned());
        }
        Ok(())
    }

    pub(super) fn cost(value: &Value) -> usize {
        Self::PER_VALUE
            + match value {
                Value::String(text) => text.len(),
                Value::Array(items) => items.iter().map(Self::cost).sum(),
                Value::Object(map) => map.iter().map(|(key, value)| key.len() + Self::cost(value)).sum(),
                _ => 0,
            }
    }
}
