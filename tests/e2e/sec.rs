//! The `sec` pack, beside the real tools.

mod binary;
mod bytes;
mod pcap;
mod yara;

use std::process::Command;

use crate::support::{Agent, Ran, Value};

/// What a real tool prints.
#[track_caller]
fn real(command: &mut Command) -> String {
    Ran::of(command.env("LC_ALL", "C"), b"").ok()
}

/// The text and the data of a call that must succeed.
#[track_caller]
fn called(agent: &Agent, tool: &str, arguments: Value) -> (String, Value) {
    let output = agent.call(tool, arguments).unwrap_or_else(|error| panic!("{tool} failed: {error:#?}"));
    (output.text, serde_json::from_str(&output.data.unwrap()).unwrap())
}

/// A copy with a few short runs overwritten, half of them near the start, where the headers are.
fn corrupted(bytes: &[u8], random: &mut fastrand::Rng) -> Vec<u8> {
    let mut copy = bytes.to_vec();
    for _ in 0..random.usize(1..=8) {
        let within = if random.bool() { bytes.len().min(1024) } else { bytes.len() };
        let (at, length) = (random.usize(..within), random.usize(1..=8));
        let fill = random.choice([Some(0), Some(0x7f), Some(0xff), None]).unwrap();
        copy[at..].iter_mut().take(length).for_each(|byte| *byte = fill.unwrap_or_else(|| random.u8(..)));
    }
    copy
}
