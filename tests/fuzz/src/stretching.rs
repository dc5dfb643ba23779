//! Makes large inputs of small ones, since coverage never leads a fuzzer to deep nesting or to quadratic time.

use std::ffi::OsString;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write;
use std::sync::LazyLock;
use std::time::Duration;

use fastrand::Rng;
use rustix::time::{ClockId, clock_gettime};

/// Just under the largest RFX file.
const SIZE: usize = 250 << 10;
/// Half of a host thread's, and as much as a guest has.
const STACK: usize = 1 << 20;
/// Processor time, so that a busy machine makes no finding. Instrumented code is several times slower than a release.
const LONGEST: Duration = Duration::from_secs(10);

/// If this names a file, each input is stretched, and saved there first: an overflowed stack leaves libFuzzer no
/// chance to. A target that is given that file repeats the finding.
static SAVED: LazyLock<Option<OsString>> = LazyLock::new(|| std::env::var_os("TOOLCRIB_FUZZ_STRETCHED"));

/// Runs `check` on the input, stretched if that was asked for.
pub fn run(input: &[u8], check: fn(&[u8])) {
    match &*SAVED {
        Some(file) if !input.is_empty() => {
            let input = stretched(input);
            std::fs::write(file, &input).unwrap();
            within_bounds(&input, check);
        }
        _ if input.len() >= SIZE => within_bounds(input, check),
        _ => check(input),
    }
}

fn within_bounds(input: &[u8], check: fn(&[u8])) {
    let now = || Duration::try_from(clock_gettime(ClockId::ProcessCPUTime)).unwrap();
    let start = now();
    std::thread::scope(|scope| {
        drop(std::thread::Builder::new().stack_size(STACK).spawn_scoped(scope, || check(input)))
    });
    let taken = now() - start;
    assert!(taken < LONGEST, "{} bytes took {taken:?}", input.len());
}

/// Repeats one or two pieces of the input. Which ones depends on the input alone.
fn stretched(input: &[u8]) -> Vec<u8> {
    let mut hasher = DefaultHasher::new();
    input.hash(&mut hasher);
    let mut rng = Rng::with_seed(hasher.finish());
    let (mut out, mut rest, pieces) = (Vec::new(), input, rng.usize(1..=2));
    for done in 1..=pieces {
        if rest.is_empty() {
            break;
        }
        let (before, piece, after) = choose(rest, &mut rng);
        out.extend(before);
        // Keys and names that are all the same would be refused, or kept once.
        let numbered = piece.iter().rposition(u8::is_ascii_alphanumeric).filter(|_| rng.bool());
        for count in 0.. {
            let (start, end) = piece.split_at(numbered.map_or(0, |at| at + 1));
            out.extend(start);
            if numbered.is_some() {
                write!(out, "{count}").unwrap();
            }
            out.extend(end);
            if out.len() >= SIZE * done / pieces {
                break;
            }
        }
        rest = after;
    }
    [&out, rest].concat()
}

/// A few bytes, or a few whole lines, with what is around them.
fn choose<'a>(input: &'a [u8], rng: &mut Rng) -> (&'a [u8], &'a [u8], &'a [u8]) {
    let mut start = rng.usize(..input.len());
    let length = if rng.u8(..3) == 0 {
        start = memchr::memrchr(b'\n', &input[..start]).map_or(0, |end| end + 1);
        input[start..].split_inclusive(|byte| *byte == b'\n').take(rng.usize(1..=4)).map(<[u8]>::len).sum()
    } else {
        let most = rng.usize(1..=12);
        rng.usize(1..=most).min(input.len() - start)
    };
    (&input[..start], &input[start..start + length], &input[start + length..])
}
