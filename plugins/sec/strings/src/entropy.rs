//! Shannon entropy in bits a byte, of the whole and of the stretches where it is high.

use std::cmp::Reverse;

/// How many stretches are kept.
const LONGEST: usize = 10;
/// Fewer bytes than this cannot show that they are random.
const SMALLEST_BLOCK: u64 = 256;

/// Neighbouring blocks that are each of high entropy.
#[derive(Debug, PartialEq)]
pub struct Stretch {
    /// Of its first byte.
    pub position: u64,
    /// In bytes.
    pub length: u64,
    /// Of all its bytes together.
    pub entropy: f64,
}

/// What a [`Meter`] found.
#[derive(Debug, Default, PartialEq)]
pub struct Reading {
    /// Of the whole stream.
    pub entropy: f64,
    /// How many stretches there are.
    pub stretches: u64,
    /// The bytes in all of them.
    pub high_bytes: u64,
    /// The longest few, by position.
    pub longest: Vec<Stretch>,
}

/// The entropy from which a block counts as high. It is less for small ones, in which even random bytes fall well
/// short of 8: about 7.2 in 256 bytes, and 7.6 in 512.
pub fn threshold(block: u64) -> f64 {
    match block {
        ..512 => 6.8,
        512..1024 => 7.0,
        _ => 7.2,
    }
}

/// Measures a stream in blocks.
pub struct Meter {
    block_size: u64,
    whole: Counts,
    block: Counts,
    stretch: Counts,
    reading: Reading,
}

struct Counts {
    each: [u64; 256],
    total: u64,
}

impl Counts {
    const NONE: Self = Self { each: [0; 256], total: 0 };

    fn add(&mut self, other: &Self) {
        self.each.iter_mut().zip(&other.each).for_each(|(count, more)| *count += more);
        self.total += other.total;
    }

    fn entropy(&self) -> f64 {
        let shares = self.each.iter().filter(|&&count| count > 0).map(|&count| count as f64 / self.total as f64);
        // Not `sum`, which gives -0 for nothing.
        shares.fold(0.0, |bits, share| bits - share * share.log2())
    }
}

impl Meter {
    /// With blocks of this many bytes.
    pub fn new(block_size: u64) -> Self {
        let [whole, block, stretch] = [Counts::NONE; 3];
        Self { block_size: block_size.max(SMALLEST_BLOCK), whole, block, stretch, reading: Reading::default() }
    }

    /// Takes the next bytes.
    pub fn feed(&mut self, mut piece: &[u8]) {
        while !piece.is_empty() {
            let (part, rest) = piece.split_at((self.block_size - self.block.total).min(piece.len() as u64) as usize);
            part.iter().for_each(|&byte| self.block.each[usize::from(byte)] += 1);
            self.block.total += part.len() as u64;
            if self.block.total == self.block_size {
                self.end_block();
            }
            piece = rest;
        }
    }

    /// Ends the stream.
    pub fn finish(mut self) -> Reading {
        self.end_block();
        self.end_stretch();
        self.reading.longest.sort_by_key(|stretch| stretch.position);
        Reading { entropy: self.whole.entropy(), ..self.reading }
    }

    fn end_block(&mut self) {
        if self.block.total >= SMALLEST_BLOCK && self.block.entropy() >= threshold(self.block.total) {
            self.stretch.add(&self.block);
        } else {
            self.end_stretch();
        }
        self.whole.add(&self.block);
        self.block = Counts::NONE;
    }

    fn end_stretch(&mut self) {
        let (length, reading) = (self.stretch.total, &mut self.reading);
        if length > 0 {
            reading.stretches += 1;
            reading.high_bytes += length;
            reading.longest.push(Stretch {
                position: self.whole.total - length,
                length,
                entropy: self.stretch.entropy(),
            });
            reading.longest.sort_by_key(|stretch| Reverse(stretch.length));
            reading.longest.truncate(LONGEST);
            self.stretch = Counts::NONE;
        }
    }
}
