//! Runs of printable ASCII characters, a byte or a UTF-16 unit each, as GNU `strings` defines them.
//!
//! A wide string of either order and alignment is a run in which printable bytes and zeros take turns. So one counter
//! finds them all, and the order is only a question of how the run's two ends are read.

/// The characters kept of one string. The rest are only counted.
pub const KEPT: usize = 1 << 20;

pub(crate) fn is_printable(byte: u8) -> bool {
    matches!(byte, b'\t' | b' '..=b'~')
}

/// A bit for each printable byte, and for each zero. It tests eight at a time, each in the top bit of its own byte.
fn classes(block: &[u8]) -> (u64, u64) {
    const EACH: u64 = u64::MAX / 255;
    let mut padded = [0xff; 64];
    let block = block.first_chunk().unwrap_or_else(|| {
        padded[..block.len()].copy_from_slice(block);
        &padded
    });
    let (mut printable, mut zero) = (0, 0);
    for (number, &word) in block.as_chunks().0.iter().enumerate() {
        let word = u64::from_le_bytes(word);
        let at_least = |byte: u64| (word & (0x7f * EACH)) + (0x80 - byte) * EACH;
        let gathered = |tops: u64| (((tops & !word) >> 7) & EACH).wrapping_mul(0x0102_0408_1020_4080) >> 56;
        printable |= gathered((at_least(0x20) & !at_least(0x7f)) | (at_least(9) & !at_least(10))) << (8 * number);
        zero |= gathered(!at_least(1)) << (8 * number);
    }
    (printable, zero)
}

/// Those of a block's `breaks` that may end a run of `least` bytes. It only saves looking at each short one.
fn promising(breaks: u64, least: u64) -> u64 {
    (1..=least.min(4)).fold(breaks, |ends, distance| ends & !(breaks << distance))
}

/// How many bytes before bit `at` are no `breaks`, counting on into the `carried` of earlier blocks.
fn unbroken(breaks: u64, at: u32, carried: u64) -> u64 {
    let earlier = breaks.unbounded_shl(64 - at);
    if earlier == 0 { carried + u64::from(at) } else { earlier.leading_zeros().into() }
}

/// How a string is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    /// A byte to a character.
    Ascii,
    /// The character, then a zero.
    Utf16Le,
    /// A zero, then the character.
    Utf16Be,
}

impl Encoding {
    /// As in `utf16le`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Ascii => "ascii",
            Self::Utf16Le => "utf16le",
            Self::Utf16Be => "utf16be",
        }
    }
}

/// A string that has ended.
#[derive(Debug)]
pub struct Found<'a> {
    /// Of its first byte.
    pub position: u64,
    /// How it is stored.
    pub encoding: Encoding,
    /// In characters.
    pub length: u64,
    /// Its first [`KEPT`] characters.
    pub text: &'a [u8],
}

/// Finds strings, in the order in which they end.
pub struct Scanner {
    only: Option<Encoding>,
    shortest: u64,
    position: u64,
    /// Whether the last byte was printable, and whether it was zero.
    last: (u64, u64),
    narrow: Run,
    wide: Run,
    narrowed: Vec<u8>,
}

/// A run that the last piece left open.
#[derive(Default)]
struct Run {
    length: u64,
    head: Vec<u8>,
}

impl Run {
    /// Enough for [`KEPT`] wide characters, after a byte that is not theirs.
    const HELD: usize = 2 * KEPT + 1;

    /// The first bytes of the run of `length` that ends where `read`, the piece so far, does.
    fn bytes<'a>(&'a mut self, read: &'a [u8], length: u64) -> &'a [u8] {
        if length <= read.len() as u64 {
            return &read[read.len() - length as usize..];
        }
        self.hold(read);
        &self.head
    }

    fn carry(&mut self, piece: &[u8], length: u64) {
        if length <= piece.len() as u64 {
            self.head.clear();
        }
        self.hold(&piece[piece.len() - length.min(piece.len() as u64) as usize..]);
        self.length = length;
    }

    fn hold(&mut self, bytes: &[u8]) {
        self.head.extend_from_slice(&bytes[..bytes.len().min(Self::HELD - self.head.len())]);
    }
}

impl Scanner {
    /// For strings of at least `shortest` characters, in one encoding or in all.
    pub fn new(only: Option<Encoding>, shortest: u32) -> Self {
        let (narrow, wide) = Default::default();
        Self { only, shortest: shortest.max(1).into(), position: 0, last: (0, 0), narrow, wide, narrowed: Vec::new() }
    }

    /// Gives `found` each string that ends in this piece.
    pub fn feed(&mut self, piece: &[u8], found: &mut dyn FnMut(Found)) {
        let wants_narrow = matches!(self.only, None | Some(Encoding::Ascii));
        let wants_wide = self.only != Some(Encoding::Ascii);
        // A wide run is counted in turns from one class to the other, which are one fewer than its bytes.
        let (least_narrow, least_turns) = (self.shortest, 2 * self.shortest - 1);
        let (mut narrow, mut turns) = (self.narrow.length, self.wide.length.saturating_sub(1));
        for (number, block) in piece.chunks(64).enumerate() {
            let ((printable, zero), size) = (classes(block), block.len() as u32);
            let narrow_breaks = !printable;
            let wide_breaks = !((zero & (printable << 1 | self.last.0)) | (printable & (zero << 1 | self.last.1)));
            let narrow_ends = if wants_narrow { promising(narrow_breaks, least_narrow) } else { 0 };
            let wide_ends = if wants_wide { promising(wide_breaks, least_turns) } else { 0 };
            let mut ends = (narrow_ends | wide_ends) & (u64::MAX >> (64 - size));
            while ends != 0 {
                let at = ends.trailing_zeros();
                let read = &piece[..64 * number + at as usize];
                let (length, turned) = (unbroken(narrow_breaks, at, narrow), unbroken(wide_breaks, at, turns));
                if narrow_ends >> at & 1 == 1 && length >= least_narrow {
                    self.end_narrow(read, length, found);
                }
                if wide_ends >> at & 1 == 1 && turned >= least_turns {
                    self.end_wide(read, turned + 1, found);
                }
                ends &= ends - 1;
            }
            (narrow, turns) = (unbroken(narrow_breaks, size, narrow), unbroken(wide_breaks, size, turns));
            self.last = (printable >> (size - 1) & 1, zero >> (size - 1) & 1);
        }
        if !piece.is_empty() {
            self.narrow.carry(piece, narrow);
            self.wide.carry(piece, turns + 1);
        }
        self.position += piece.len() as u64;
    }

    /// Gives `found` the strings that reach the end of the stream.
    pub fn finish(mut self, found: &mut dyn FnMut(Found)) {
        self.feed(&[0xff], found);
    }

    fn end_narrow(&mut self, read: &[u8], length: u64, found: &mut dyn FnMut(Found)) {
        let position = self.position + read.len() as u64 - length;
        let text = self.narrow.bytes(read, length);
        found(Found { position, encoding: Encoding::Ascii, length, text: &text[..text.len().min(KEPT)] });
    }

    fn end_wide(&mut self, read: &[u8], bytes: u64, found: &mut dyn FnMut(Found)) {
        let start = self.position + read.len() as u64 - bytes;
        let run = self.wide.bytes(read, bytes);
        let natural = if run[0] == 0 { Encoding::Utf16Be } else { Encoding::Utf16Le };
        let shifted = if run[0] == 0 { Encoding::Utf16Le } else { Encoding::Utf16Be };
        // With a byte to spare, both orders are as long, and the one at an even position is the likelier.
        let encoding = self.only.unwrap_or(if bytes % 2 == 1 && start % 2 == 1 { shifted } else { natural });
        let skipped = u64::from(encoding != natural);
        let length = (bytes - skipped) / 2;
        if length >= self.shortest {
            let (units, _) = run[skipped as usize..].as_chunks();
            self.narrowed.clear();
            self.narrowed.extend(units.iter().take(KEPT).map(|[first, second]| first | second));
            found(Found { position: start + skipped, encoding, length, text: &self.narrowed });
        }
    }
}
