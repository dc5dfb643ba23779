//! The frames in a pcap or pcapng file.
//!
//! pcap-parser reads each record. The buffering is done here, so that a block of any size can be stepped over, and a
//! corrupt length is told from a file that is cut short.

use std::io::{self, Read};

use flate2::read::MultiGzDecoder;
use pcap_parser::pcapng::{EPB_MAGIC, IDB_MAGIC, ISB_MAGIC, OptionCode, PcapNGOption, SHB_MAGIC, SPB_MAGIC};
use pcap_parser::traits::PcapNGPacketBlock;
use pcap_parser::{Block, nom, pcap, pcapng};

use crate::gaps::{Gap, Gaps};
use crate::tally::Time;

/// Four times the largest packet that Linux's offloading makes.
const LARGEST_RECORD: usize = 2 << 20;
const READ: usize = 256 << 10;
const MOST_INTERFACES: usize = 1 << 16;
const INTERFACE_DROPPED: OptionCode = OptionCode(5);
const SECOND: u64 = 1_000_000_000;

/// Why nothing could be said of a file.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// It is something else.
    #[error("it is not a pcap or pcapng capture")]
    Unrecognised,
    /// It starts as a capture or as gzip does.
    #[error("its header is cut short or corrupt")]
    Header,
    /// The input itself failed.
    #[error(transparent)]
    Read(io::Error),
}

/// What kind of file it was.
#[derive(Clone, Copy, Debug)]
pub struct Format {
    /// `pcap` or `pcapng`.
    pub name: &'static str,
    /// Positions in gaps are then in the unpacked bytes.
    pub gzipped: bool,
}

pub struct Frame<'a> {
    pub link: u16,
    pub time: Option<Time>,
    /// On the wire.
    pub length: u32,
    pub bytes: &'a [u8],
}

type ParseRecord = fn(&[u8]) -> Option<pcap::LegacyPcapBlock>;
type Visit<'a> = &'a mut dyn FnMut(Frame);

enum Stop {
    Gap(Gap),
    Error(Error),
}

pub fn read(input: &mut dyn Read, visit: Visit) -> Result<(Format, Gaps), Error> {
    let mut magic = Vec::new();
    input.take(2).read_to_end(&mut magic).map_err(Error::Read)?;
    let gzipped = magic == [0x1f, 0x8b];
    let whole = magic.chain(input);
    let input: Box<dyn Read> = if gzipped { Box::new(MultiGzDecoder::new(whole)) } else { Box::new(whole) };
    let mut source = Source { input, gzipped, buffer: vec![0; LARGEST_RECORD + READ], start: 0, end: 0, position: 0 };
    let mut gaps = Gaps::default();
    let (name, outcome) = match source.peek(4) {
        Ok(magic) if magic == SHB_MAGIC.to_le_bytes() => ("pcapng", read_pcapng(&mut source, &mut gaps, visit)),
        Ok(_) => ("pcap", read_pcap(&mut source, &mut gaps, visit)),
        Err(Stop::Gap(Gap::Truncated(_))) => return Err(Error::Unrecognised),
        Err(stop) => ("", Err(stop)),
    };
    match outcome {
        Err(Stop::Error(error)) => return Err(error),
        Err(Stop::Gap(_)) if source.position == 0 => return Err(Error::Header),
        Err(Stop::Gap(gap)) => gaps.add(gap, 1),
        Ok(()) => {}
    }
    Ok((Format { name, gzipped }, gaps))
}

struct Source<'a> {
    input: Box<dyn Read + 'a>,
    gzipped: bool,
    buffer: Vec<u8>,
    start: usize,
    end: usize,
    /// Of the record being read.
    position: u64,
}

impl Source<'_> {
    /// Whether there are `length` more bytes.
    fn has(&mut self, length: usize) -> Result<bool, Stop> {
        while self.end - self.start < length {
            self.buffer.copy_within(self.start..self.end, 0);
            (self.start, self.end) = (0, self.end - self.start);
            match self.input.read(&mut self.buffer[self.end..self.end + READ]) {
                Ok(0) => return Ok(false),
                Ok(read) => self.end += read,
                Err(error) if self.gzipped && error.kind() != io::ErrorKind::Other => {
                    return Err(Stop::Gap(Gap::Gzip(self.position)));
                }
                Err(error) => return Err(Stop::Error(Error::Read(error))),
            }
        }
        Ok(true)
    }

    fn peek(&mut self, length: usize) -> Result<&[u8], Stop> {
        if length > LARGEST_RECORD {
            return Err(self.corrupt());
        }
        if !self.has(length)? {
            return Err(Stop::Gap(Gap::Truncated(self.position)));
        }
        Ok(&self.buffer[self.start..self.start + length])
    }

    /// The number at `at` in the record.
    fn word(&mut self, at: usize, big_endian: bool) -> Result<u32, Stop> {
        let word = self.peek(at + 4)?.last_chunk().copied().unwrap_or_default();
        Ok(if big_endian { u32::from_be_bytes(word) } else { u32::from_le_bytes(word) })
    }

    /// Drops the first bytes of the record.
    fn skip(&mut self, mut length: usize) -> Result<(), Stop> {
        while length > 0 {
            let step = self.peek(length.min(READ))?.len();
            self.start += step;
            length -= step;
        }
        Ok(())
    }

    fn corrupt(&self) -> Stop {
        Stop::Gap(Gap::Corrupt(self.position))
    }
}

/// Zeros, as a crash leaves them, would otherwise count as packets. Some writers leave a link's header out of the
/// length on the wire, hence the slack.
fn plausible(captured: u32, length: u32) -> bool {
    (1..1 << 27).contains(&length) && captured <= length + 64
}

fn read_pcap(source: &mut Source, gaps: &mut Gaps, visit: Visit) -> Result<(), Stop> {
    if let Err(nom::Err::Error(_)) = pcap::parse_pcap_header(source.peek(4)?) {
        return Err(Stop::Error(Error::Unrecognised));
    }
    let Ok((_, header)) = pcap::parse_pcap_header(source.peek(24)?) else { return Err(source.corrupt()) };
    source.skip(header.size())?;
    source.position = header.size() as u64;
    let big_endian = header.is_bigendian();
    let (size, parse): (_, ParseRecord) = match header.is_modified_format() {
        true => (24, |bytes| Some(pcap::parse_pcap_frame_modified(bytes).ok()?.1)),
        false if big_endian => (16, |bytes| Some(pcap::parse_pcap_frame_be(bytes).ok()?.1)),
        false => (16, |bytes| Some(pcap::parse_pcap_frame(bytes).ok()?.1)),
    };
    let tick = if header.is_nanosecond_precision() { 1 } else { 1000 };
    // The upper half says whether frames end in a checksum.
    let link = header.network.0 as u16;
    while source.has(1)? {
        let (captured, length) = (source.word(8, big_endian)?, source.word(12, big_endian)?);
        if !plausible(captured, length) {
            return Err(source.corrupt());
        }
        let size = size + captured as usize;
        let Some(record) = parse(source.peek(size)?) else { return Err(source.corrupt()) };
        let fraction = u64::from(record.ts_usec) * tick;
        let time = (fraction <= SECOND).then(|| Time(u64::from(record.ts_sec) * SECOND + fraction));
        if time.is_none() {
            gaps.add(Gap::Time, 1);
        }
        visit(Frame { link, time, length, bytes: record.data });
        source.skip(size)?;
        source.position += size as u64;
    }
    Ok(())
}

struct Interface {
    link: u16,
    snap_length: u32,
    ticks_a_second: Option<u64>,
    offset_seconds: i64,
    dropped: u64,
}

impl Interface {
    fn time(&self, ticks: u64) -> Option<Time> {
        let nanoseconds = match self.ticks_a_second? {
            rate if SECOND.is_multiple_of(rate) => i128::from(ticks) * i128::from(SECOND / rate),
            rate => i128::from(ticks) * i128::from(SECOND) / i128::from(rate),
        };
        (nanoseconds + i128::from(self.offset_seconds) * i128::from(SECOND)).try_into().ok().map(Time)
    }
}

fn read_pcapng(source: &mut Source, gaps: &mut Gaps, visit: Visit) -> Result<(), Stop> {
    let (mut big_endian, mut interfaces) = (false, Vec::new());
    while source.has(1)? {
        let kind = source.word(0, big_endian)?;
        if kind == SHB_MAGIC {
            big_endian = source.word(8, true)? == pcapng::BOM_MAGIC;
        }
        let size = source.word(4, big_endian)?;
        if size < 12 || !size.is_multiple_of(4) {
            return Err(source.corrupt());
        }
        if [SHB_MAGIC, IDB_MAGIC, EPB_MAGIC, SPB_MAGIC, ISB_MAGIC].contains(&kind) {
            let parse = if big_endian { pcapng::parse_block_be } else { pcapng::parse_block_le };
            let closed = source.word(size as usize - 4, big_endian)? == size;
            let block = parse(source.peek(size as usize)?).ok().filter(|_| closed);
            if block.and_then(|(_, block)| take(&block, big_endian, &mut interfaces, gaps, visit)).is_none() {
                return Err(source.corrupt());
            }
        } else if !matches!(kind, 4..=0x20 | 0x101..=0x2ff | 0xbad | 0x4000_0bad | 0x8000_0000..=0x8000_00ff) {
            // Type 2 is the obsolete packet block. One far from every assigned type may be a packet's, overwritten.
            gaps.add(Gap::Blocks, 1);
        }
        source.skip(size as usize - 4)?;
        if source.word(0, big_endian)? != size {
            return Err(source.corrupt());
        }
        source.skip(4)?;
        source.position += u64::from(size);
    }
    Ok(())
}

/// None if the block makes no sense.
fn take(block: &Block, big_endian: bool, interfaces: &mut Vec<Interface>, gaps: &mut Gaps, visit: Visit) -> Option<()> {
    // pcap-parser takes every option as little-endian, and refuses resolutions that are powers of two.
    let number = |options: &[PcapNGOption], code| {
        let bytes = *options.iter().find(|option| option.code == code)?.value.first_chunk()?;
        Some(if big_endian { u64::from_be_bytes(bytes) } else { u64::from_le_bytes(bytes) })
    };
    match block {
        Block::SectionHeader(_) => interfaces.clear(),
        Block::InterfaceDescription(block) if interfaces.len() < MOST_INTERFACES => {
            let base: u64 = if block.if_tsresol & 0x80 == 0 { 10 } else { 2 };
            interfaces.push(Interface {
                link: block.linktype.0 as u16,
                snap_length: if block.snaplen == 0 { u32::MAX } else { block.snaplen },
                ticks_a_second: base.checked_pow((block.if_tsresol & 0x7f).into()),
                offset_seconds: number(&block.options, OptionCode::IfTsoffset).unwrap_or(0).cast_signed(),
                dropped: 0,
            });
        }
        Block::InterfaceStatistics(block) => {
            let interface = interfaces.get_mut(block.if_id as usize)?;
            // Each block counts from the start of the capture.
            let dropped = number(&block.options, INTERFACE_DROPPED).unwrap_or(0).max(interface.dropped);
            gaps.add(Gap::Dropped, dropped - interface.dropped);
            interface.dropped = dropped;
        }
        Block::EnhancedPacket(block) if plausible(block.caplen, block.origlen) => {
            let interface = interfaces.get(block.if_id as usize)?;
            let time = interface.time(u64::from(block.ts_high) << 32 | u64::from(block.ts_low));
            if time.is_none() {
                gaps.add(Gap::Time, 1);
            }
            visit(Frame { link: interface.link, time, length: block.origlen, bytes: block.packet_data() });
        }
        Block::SimplePacket(block) if plausible(0, block.origlen) => {
            let (interface, bytes) = (interfaces.first()?, block.packet_data());
            let bytes = bytes.get(..interface.snap_length as usize).unwrap_or(bytes);
            visit(Frame { link: interface.link, time: None, length: block.origlen, bytes });
        }
        _ => return None,
    }
    Some(())
}
