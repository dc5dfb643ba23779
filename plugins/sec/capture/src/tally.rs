//! Counts and times.

use std::fmt;
use std::ops::AddAssign;
use std::time::{Duration, UNIX_EPOCH};

/// An amount of traffic.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Count {
    /// Frames, so each fragment is one.
    pub packets: u64,
    /// As they were on the wire, with the link's header.
    pub bytes: u64,
}

impl AddAssign for Count {
    fn add_assign(&mut self, other: Self) {
        self.packets += other.packets;
        self.bytes += other.bytes;
    }
}

/// Nanoseconds since 1970. It is shown in UTC, to the microsecond unless it has more.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Time(pub u64);

impl fmt::Display for Time {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let time = UNIX_EPOCH + Duration::from_nanos(self.0);
        match self.0 % 1000 {
            0 => humantime::format_rfc3339_micros(time).fmt(out),
            _ => humantime::format_rfc3339_nanos(time).fmt(out),
        }
    }
}

/// The earliest and the latest of some packets, which need not be in order or have times at all.
#[derive(Clone, Copy, Debug)]
pub struct Span {
    first: u64,
    last: u64,
}

impl Default for Span {
    fn default() -> Self {
        Self { first: u64::MAX, last: 0 }
    }
}

impl Span {
    pub(crate) fn at(time: Option<Time>) -> Self {
        time.map_or_else(Self::default, |Time(time)| Self { first: time, last: time })
    }

    /// None if no packet had a time.
    pub fn ends(self) -> Option<(Time, Time)> {
        (self.first <= self.last).then_some((Time(self.first), Time(self.last)))
    }
}

impl AddAssign for Span {
    fn add_assign(&mut self, other: Self) {
        *self = Self { first: self.first.min(other.first), last: self.last.max(other.last) };
    }
}
