//! Reads a stretch of a job's log as text.

use toolcrib_kit::fold::{fold, settled};
use toolcrib_sdk::process::{self, Job};
use toolcrib_sdk::{Result, session};

/// Up to this much is returned whole, for the host to cut and save: what it saves is folded, and
/// outlives the job.
const LARGEST_WHOLE: u64 = 2 << 20;
/// Room under the cap for the notes.
const NOTE_ROOM: u64 = 1500;

pub(crate) struct Stretch {
    pub(crate) text: String,
    /// The offset to go on from.
    pub(crate) end: u64,
    /// False if its middle was left in the log.
    pub(crate) is_whole: bool,
}

pub(crate) fn read_from(job: &Job, offset: u64) -> Result<Stretch> {
    let is_whole = job.log_size.saturating_sub(offset) <= LARGEST_WHOLE;
    let half = (u64::from(session::output_cap()).saturating_sub(NOTE_ROOM) / 2).clamp(100, LARGEST_WHOLE / 2);
    let start = if is_whole { offset } else { job.log_size - half };
    let mut last = read(job, start, job.log_size)?;
    if job.exit.is_none() {
        last.truncate(settled(&last));
    }
    let end = start + last.len() as u64;
    if is_whole {
        return Ok(Stretch { text: fold(&last), end, is_whole });
    }
    let first = read(job, offset, offset + half)?;
    let (head, tail) = (whole_lines_at_start(&first), whole_lines_at_end(&last));
    let left_out = end - offset - (head.len() + tail.len()) as u64;
    // The log of a job on another machine is not among this workspace's outputs.
    let note = match job.id.contains(':') {
        true => {
            format!("[Cut: {left_out} bytes. Read on: exec_tail id={} offset={}]", job.id, offset + head.len() as u64)
        }
        false => format!("[Cut: {left_out} bytes. The whole is saved: tools_output id={}]", job.id),
    };
    Ok(Stretch { text: format!("{}\n{note}\n{}", fold(head).trim_end_matches('\n'), fold(tail)), end, is_whole })
}

fn read(job: &Job, start: u64, end: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    while let left @ 1.. = end.saturating_sub(start + bytes.len() as u64) {
        let more = process::read_job(&job.id, start + bytes.len() as u64, u32::try_from(left).unwrap_or(u32::MAX))?;
        if more.is_empty() {
            break;
        }
        bytes.extend(more);
    }
    Ok(bytes)
}

/// Whole lines unless that would lose most of it, and then whole characters.
fn whole_lines_at_start(bytes: &[u8]) -> &[u8] {
    let end = bytes.iter().rposition(|&byte| byte == b'\n').filter(|end| *end >= bytes.len() / 2);
    &bytes[..end.map_or_else(|| settled(bytes), |end| end + 1)]
}

fn whole_lines_at_end(bytes: &[u8]) -> &[u8] {
    let start = bytes[..bytes.len() / 2].iter().position(|&byte| byte == b'\n');
    let continuations = bytes.iter().take(3).take_while(|&&byte| byte & 0xc0 == 0x80).count();
    &bytes[start.map_or(continuations, |start| start + 1)..]
}
