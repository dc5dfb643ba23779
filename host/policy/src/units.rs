//! Sizes and durations as people write them in settings.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::{Error, quote};

/// A number of bytes, written with its unit, such as `"256MiB"`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "Written", into = "String")]
pub struct Size(pub u64);

/// A length of time, written with its unit, such as `"30s"`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "Written", into = "String")]
pub struct Span(pub Duration);

/// Takes a bare number too, so that the error can ask for its unit.
#[derive(Deserialize)]
#[serde(untagged, expecting = "a number with its unit, in quotes")]
enum Written {
    Text(String),
    Number(f64),
}

impl Written {
    fn parse<T: FromStr>(self) -> Result<T, T::Err> {
        match self {
            Self::Text(text) => text.parse(),
            Self::Number(number) => number.to_string().parse(),
        }
    }
}

impl Size {
    /// So many mebibytes.
    pub const fn mib(count: u64) -> Self {
        Self(count << 20)
    }

    /// The size as a length in memory.
    pub fn bytes(self) -> usize {
        usize::try_from(self.0).unwrap_or(usize::MAX)
    }
}

impl Span {
    /// Keeps a deadline far from what a clock can represent.
    const LONGEST: Duration = Duration::from_secs(366 * 24 * 3600);

    /// So many seconds.
    pub const fn seconds(count: u64) -> Self {
        Self(Duration::from_secs(count))
    }
}

impl FromStr for Size {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        match text.trim().parse::<bytesize::ByteSize>() {
            Ok(size) if text.contains(char::is_alphabetic) => Ok(Self(size.as_u64())),
            _ => Err(Error::invalid(format!("{} is not a size: write it with a unit, like \"256MiB\"", quote(text)))),
        }
    }
}

impl FromStr for Span {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        humantime::parse_duration(text).ok().filter(|span| *span <= Self::LONGEST).map(Self).ok_or_else(|| {
            Error::invalid(format!("{} is not a time of up to a year: write it with a unit, like \"30s\"", quote(text)))
        })
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let whole = |(shift, _): &(u32, &str)| self.0 != 0 && self.0.trailing_zeros() >= *shift;
        let (shift, unit) = [(30, "GiB"), (20, "MiB"), (10, "KiB")].into_iter().find(whole).unwrap_or((0, "B"));
        write!(f, "{} {unit}", self.0 >> shift)
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        humantime::format_duration(self.0).fmt(f)
    }
}

macro_rules! written_as_text {
    ($($unit:ty),*) => {$(
        impl TryFrom<Written> for $unit {
            type Error = Error;

            fn try_from(written: Written) -> Result<Self, Error> {
                written.parse()
            }
        }

        impl From<$unit> for String {
            fn from(value: $unit) -> Self {
                value.to_string()
            }
        }
    )*};
}

written_as_text!(Size, Span);
