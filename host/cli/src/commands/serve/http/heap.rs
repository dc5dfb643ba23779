//! Has glibc give freed memory back to the system.
//!
//! By itself it keeps a heap for every few threads, and each stays as large as its largest call ever made it. A service
//! would creep up to the sum of those.

#![expect(unsafe_code, reason = "glibc's allocator is set through C")]

use std::ffi::c_int;
use std::time::Duration;

const TRIM_EVERY: Duration = Duration::from_secs(5);
const M_MXFAST: c_int = 1;
const M_TRIM_THRESHOLD: c_int = -1;
const M_MMAP_THRESHOLD: c_int = -3;
/// Of a free end of a heap, and of a block that gets a mapping of its own.
const LARGE: c_int = 1 << 20;

// SAFETY: these are their declarations in malloc.h. They take no pointer, and lock the heaps that they change.
unsafe extern "C" {
    safe fn mallopt(setting: c_int, value: c_int) -> c_int;
    safe fn malloc_trim(left_at_the_top: usize) -> c_int;
}

pub(super) fn keep_trimmed() {
    // Unless they are set, both rise with each large block that is freed.
    for setting in [M_TRIM_THRESHOLD, M_MMAP_THRESHOLD] {
        mallopt(setting, LARGE);
    }
    // Small blocks would wait in lists of their own. Trimming merges those into the end of their heap, which only a
    // `free` gives back, so a flood of them would stay resident.
    mallopt(M_MXFAST, 0);
    // The service works without it.
    let _ = std::thread::Builder::new().name("toolcrib-heap".into()).spawn(|| {
        loop {
            std::thread::sleep(TRIM_EVERY);
            malloc_trim(0);
        }
    });
}
