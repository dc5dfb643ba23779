//! Flows and names in packet captures.
//!
//! A capture is read once, from start to end, in bounded memory. The totals are exact whatever its size. Every table
//! has a limit, and whatever was present but not read is counted as a [`Gap`].
//!
//! DNS messages and ClientHellos are read here and not by a crate. Those crates reject a whole message for one unknown
//! type or a missing tail, and the names in odd or cut messages are the ones that an analyst is after.

mod cursor;
mod dns;
mod file;
mod flows;
mod fragments;
mod gaps;
mod http;
mod names;
mod packet;
mod stream;
mod streams;
mod survey;
mod tables;
mod tally;
mod tls;

use std::io::Read;

pub use dns::RecordType;
pub use file::{Error, Format};
pub use flows::{Application, Flow};
pub use gaps::Gap;
pub use names::{Name, Sample};
pub use packet::Protocol;
pub use survey::{Filter, Summary};
pub use tally::{Count, Span, Time};

/// Reads a pcap or pcapng file, gzipped or not. Damage past its header ends the reading with a [`Gap`], not an error.
pub fn summarise(input: &mut dyn Read, filter: Filter) -> Result<Summary, Error> {
    let mut survey = survey::Survey::new(filter);
    let (format, gaps) = file::read(input, &mut |frame| survey.add(&frame))?;
    Ok(survey.finish(format, gaps))
}
