//! What the fuzz targets share. `scripts/fuzz` runs them.

mod signing;
mod stretching;

use std::path::{Path, PathBuf};

pub use signing::{public_key, sign};
pub use stretching::run;

/// Makes `check`, a `fn(&[u8])`, the binary's fuzz target.
#[macro_export]
macro_rules! target {
    ($check:ident) => {
        libfuzzer_sys::fuzz_target!(|input: &[u8]| $crate::run(input, $check));
    };
}

/// An input's parts, which lie between lines of `%%`, so that a seed is a readable file. Those it lacks are empty.
pub fn parts<const N: usize>(mut input: &[u8]) -> [&[u8]; N] {
    const RULE: &[u8] = b"\n%%\n";
    std::array::from_fn(|index| match memchr::memmem::find(input, RULE).filter(|_| index + 1 < N) {
        Some(at) => &input.split_off(..at + RULE.len()).unwrap()[..at],
        None => std::mem::take(&mut input),
    })
}

/// The same, for parsers that are only ever given UTF-8.
pub fn texts<const N: usize>(input: &[u8]) -> Option<[&str; N]> {
    str::from_utf8(input).ok()?;
    Some(parts(input).map(|part| str::from_utf8(part).unwrap()))
}

/// A message about a stranger's text must not let that text act on a terminal.
#[track_caller]
pub fn assert_printable(message: &str) {
    assert!(!message.contains(|c: char| c.is_control() && c != '\n' && c != '\t'), "{message:?}");
}

/// A new folder for this process. libFuzzer exits without running destructors, so it is `scripts/fuzz` that clears up.
pub fn scratch() -> PathBuf {
    let folder = std::env::temp_dir().join(format!("toolcrib-fuzz-{:x}", fastrand::u64(..)));
    std::fs::create_dir(&folder).unwrap();
    Path::canonicalize(&folder).unwrap()
}
