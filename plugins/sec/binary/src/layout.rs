//! Sections and segments: which of the file's bytes are at which address.

use object::pod::Pod;

use crate::source::parse;
use crate::{Binary, Flaw, Result};

/// A section or a segment.
#[derive(Clone, Default)]
pub struct Region {
    /// For Mach-O's sections, `SEGMENT,SECTION`.
    pub name: String,
    /// Its virtual address.
    pub address: u64,
    /// In memory.
    pub size: u64,
    /// From the start of the whole file, even in a universal one.
    pub offset: u64,
    /// In the file. The rest is zeros.
    pub file_size: u64,
    /// Whether it can be read, written and executed.
    pub access: [bool; 3],
}

impl Region {
    /// As `r-x`.
    pub fn permissions(&self) -> String {
        self.access.iter().zip("rwx".chars()).map(|(allowed, letter)| if *allowed { letter } else { '-' }).collect()
    }

    /// Whether the address is in it.
    pub fn contains(&self, address: u64) -> bool {
        address.checked_sub(self.address).is_some_and(|within| within < self.size)
    }

    /// Where an address that it contains is in the file, and how many stored bytes there are from there.
    pub(crate) fn stored(&self, address: u64) -> (u64, u64) {
        let within = address - self.address;
        (self.offset.saturating_add(within), self.file_size.min(self.size).saturating_sub(within))
    }
}

/// Of a region's bytes.
#[derive(Clone, Copy)]
pub struct Entropy {
    /// For each byte, from 0 to 8.
    pub bits: f64,
    /// Whether evenly spaced pieces stood for the whole.
    pub sampled: bool,
}

impl Binary {
    /// The loaded section that holds an address, or else the segment.
    pub fn region_at(&self, address: u64) -> Option<&Region> {
        let loaded = self.sections.iter().filter(|section| section.access != [false; 3] && section.file_size > 0);
        loaded.chain(&self.segments).find(|region| region.contains(address))
    }

    /// Measures about `most` bytes at most. None if the region has no bytes, or the file lacks some of them.
    pub fn entropy(&self, region: &Region, most: u64) -> Option<Entropy> {
        const PIECE: u64 = 16 << 10;
        self.source.holds(region.offset, region.file_size).ok().filter(|()| region.file_size > 0)?;
        let step = (region.file_size / (most / PIECE).max(1)).max(PIECE);
        let mut counts = [0u64; 256];
        for start in (0..region.file_size.div_ceil(step)).map(|index| index * step) {
            let piece = self.source.up_to(region.offset + start, PIECE.min(region.file_size - start) as usize);
            self.or_gap("a section", piece)?.iter().for_each(|byte| counts[usize::from(*byte)] += 1);
        }
        let total = counts.iter().sum::<u64>() as f64;
        let shares = counts.iter().filter(|count| **count > 0).map(|count| *count as f64 / total);
        Some(Entropy { bits: shares.map(|share| share * share.recip().log2()).sum(), sampled: step > PIECE })
    }

    /// As [`Region::stored`], by the loader's view.
    pub(crate) fn stored(&self, address: u64) -> Result<(u64, u64)> {
        let index = self.segments.iter().position(|segment| segment.contains(address));
        self.source.spend(index.unwrap_or(self.segments.len()))?;
        Ok(self.segments[index.ok_or(Flaw::Unmapped)?].stored(address))
    }

    pub(crate) fn offset_of(&self, address: u64) -> Result<u64> {
        let (offset, length) = self.stored(address)?;
        if length == 0 { Err(Flaw::Unmapped) } else { Ok(offset) }
    }

    /// A row of a table in memory. Packers end their tables with the zeros that follow a section's stored bytes.
    pub(crate) fn loaded<T: Pod>(&self, table: u64, index: u64) -> Result<T> {
        let size = size_of::<T>();
        let (offset, length) = self.stored(table.saturating_add(index.saturating_mul(size as u64)))?;
        if length >= size as u64 {
            return self.source.read(offset);
        }
        self.source.spend(size.max(8))?;
        self.source.holds(offset, length)?;
        let mut bytes = self.source.up_to(offset, length as usize)?;
        bytes.resize(size, 0);
        parse(&bytes)
    }

    pub(crate) fn check_regions(&self) {
        let regions = self.sections.iter().chain(&self.segments);
        let mut lost = regions.filter(|region| self.source.holds(region.offset, region.file_size).is_err());
        if let Some(first) = lost.next() {
            let others = if lost.next().is_some() { " and others run" } else { " runs" };
            self.gap(format!("cut short or damaged: {}{others} past the end of the file", first.name));
        }
    }

    /// Notes bytes that follow everything declared, which is where installers and droppers keep their load.
    pub(crate) fn note_overlay(&mut self, tables_end: u64, end: u64) {
        let stored = self.sections.iter().chain(&self.segments).filter(|region| region.file_size > 0);
        let start = stored.map(|region| region.offset.saturating_add(region.file_size)).fold(tables_end, u64::max);
        let zeros =
            || self.source.up_to(start, (end - start) as usize).is_ok_and(|it| it.iter().all(|byte| *byte == 0));
        let padding = || end - start < 512 && zeros();
        if start < end && !padding() && self.gaps.borrow().is_empty() {
            self.fact("overlay", format!("{} bytes at {start:#x}", end - start));
        }
    }
}
