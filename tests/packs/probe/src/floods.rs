//! Ways to use something up. None of them ends by itself.

use std::hint::black_box;
use std::io::{Write, stderr, stdout};

use toolcrib_sdk::workspace::{self, Changeset, Expect, Selection};
use toolcrib_sdk::{Result, http, session};

pub(crate) fn perform(action: &str) -> Option<Result<String>> {
    let once: fn() -> Result<()> = match action {
        "spin" => || keep(black_box(0)),
        "spin-in-host" => || workspace::stat(".").map(drop),
        "allocate" => || keep(black_box(vec![1u8; 1 << 20])),
        "recurse" => || keep(black_box(recurse(0))),
        "recurse-with-buffers" => || keep(recurse_with_buffers(0)),
        "flood-stdout" => || keep(stdout().write_all(&[b'x'; 4096])),
        "flood-stderr" => || keep(stderr().write_all(&[b'x'; 4096])),
        "flood-log" => || {
            loop {
                session::log(session::Level::Debug, "");
            }
        },
        "flood-files" => || keep(workspace::open("a.txt")?),
        "flood-options" => || keep(Selection::new(".")),
        "flood-requests" => || keep(http::Request::new("GET", "")),
        "flood-buffers" => || {
            let (changes, bytes) = (Changeset::new(), vec![0; 1 << 20]);
            loop {
                changes.write("a.txt", &bytes, &Expect::Anything);
            }
        },
        _ => return None,
    };
    loop {
        if let Err(error) = once() {
            return Some(Err(error));
        }
    }
}

fn keep<T>(value: T) -> Result<()> {
    std::mem::forget(value);
    Ok(())
}

/// Overflows the native stack. The division keeps it from becoming a loop.
#[inline(never)]
fn recurse(depth: u64) -> u64 {
    if depth == u64::MAX { 1 } else { depth / (recurse(depth + 1) | 1) }
}

/// Overflows the stack in the guest's own memory first.
#[inline(never)]
fn recurse_with_buffers(depth: u64) -> u64 {
    let buffer = black_box([depth; 512]);
    if depth == u64::MAX { 1 } else { recurse_with_buffers(depth + 1) + black_box(&buffer)[0] }
}
