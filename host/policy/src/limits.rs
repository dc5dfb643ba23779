//! The limits that the user sets.

use std::num::{NonZeroU8, NonZeroUsize};

use serde::{Deserialize, Serialize};

use crate::{Size, Span};

/// Bounds on what a call may use or make the host hold. These are the config's `[limits]`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Limits {
    /// A call's arguments, as JSON.
    pub arguments: Size,
    /// How deeply arguments may nest.
    pub argument_depth: usize,
    /// A pack's file.
    pub pack_file: Size,
    /// A market's index.
    pub index_file: Size,
    /// How long a download from a market may take over each 64 KiB.
    pub download_wait: Span,
    /// One guest's memory, unless its pack was granted more.
    pub memory: Size,
    /// All guests' memory together.
    pub total_memory: Size,
    /// A call's processor time, with its imports and nested calls, unless its pack was granted more.
    pub cpu: Span,
    /// How long a call may go without progress. Waiting for a person, or for a child within its timeout, does not
    /// count.
    pub idle: Span,
    /// Top-level calls that run at once.
    pub calls: NonZeroUsize,
    /// Calls that wait for their turn.
    pub queue: usize,
    /// Calls that wait for a person's approval or answer.
    pub parked: usize,
    /// How long a call waits for a person, after which the answer is no.
    pub approval_time: Span,
    /// How deeply tools may call tools.
    pub nesting: usize,
    /// Characters of a result that reach the caller. The whole is saved.
    pub result_chars: NonZeroUsize,
    /// A whole result: text, data and up to 20 images.
    pub result_size: Size,
    /// Handles that one guest holds.
    pub handles: usize,
    /// Bytes that the host holds behind one guest's handles, hands it at once, or replaces in one commit.
    pub buffers: Size,
    /// What one call prints or logs.
    pub logs: Size,
    /// One of a pack's stores. One that outlives the session may be as large as the memory that the pack was granted.
    pub state: Size,
    /// Session-lifetime instances in one session. The least recently used makes room.
    pub instances: NonZeroUsize,
    /// A file that is read whole or changed. Ranged reads and searches have no such limit.
    pub file_size: Size,
    /// One walk or search. What it found by then is returned, and marked. Keep it below `cpu`.
    pub search_time: Span,
    /// Background jobs that run at once in one session.
    pub jobs: usize,
    /// One command's output. Past it, the command is ended.
    pub job_log: Size,
    /// A sandbox's `/tmp`, home and shared memory together.
    pub tmp: Size,
    /// One command's processes and threads, where the system can count them.
    pub processes: u32,
    /// How much of `calls`, `queue`, `parked` and `total_memory` one tenant may take, in percent.
    pub tenant_share: NonZeroU8,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            arguments: Size::mib(16),
            argument_depth: 64,
            pack_file: Size::mib(128),
            index_file: Size::mib(64),
            download_wait: Span::seconds(30),
            memory: Size::mib(256),
            total_memory: Size::mib(4096),
            cpu: Span::seconds(30),
            idle: Span::seconds(600),
            calls: const { NonZeroUsize::new(64).unwrap() },
            queue: 1024,
            parked: 64,
            approval_time: Span::seconds(900),
            nesting: 8,
            result_chars: const { NonZeroUsize::new(30_000).unwrap() },
            result_size: Size::mib(16),
            handles: 256,
            buffers: Size::mib(128),
            logs: Size::mib(1),
            state: Size::mib(16),
            instances: const { NonZeroUsize::new(16).unwrap() },
            file_size: Size::mib(32),
            search_time: Span::seconds(20),
            jobs: 16,
            job_log: Size::mib(256),
            tmp: Size::mib(4096),
            processes: 4096,
            tenant_share: const { NonZeroU8::new(25).unwrap() },
        }
    }
}
