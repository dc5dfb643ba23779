//! Puts TCP segments in order, for the connections that were active most recently.
//!
//! These are apart from the flow table, so that names are still found when it is full.

use indexmap::IndexMap;

use crate::flows::Way;
use crate::gaps::Gap;
use crate::stream::{Emit, Event, Stream};

/// In each of two generations.
const MOST_STREAMS: usize = 50_000;
const MOST_BYTES: usize = 12 << 20;
/// How much may wait for a segment before that is taken as lost.
const MOST_AHEAD: usize = 64;
const MOST_BYTES_AHEAD: usize = 256 << 10;
/// TCP's largest window. A segment further off belongs to another connection.
const WINDOW: i64 = 1 << 30;

pub struct Segment<'a> {
    pub way: Way,
    pub sequence: u32,
    pub syn: bool,
    pub payload: &'a [u8],
    /// How many more bytes were sent than captured.
    pub missing: usize,
}

pub type Sink<'a> = &'a mut dyn FnMut(Way, Event);

/// A stream that has no segment for a whole generation is finished and forgotten.
#[derive(Default)]
pub struct Streams {
    young: IndexMap<Way, Ordered>,
    old: IndexMap<Way, Ordered>,
    young_bytes: usize,
}

struct Ordered {
    stream: Stream,
    /// The sequence number at position 0.
    origin: u32,
    /// The positions that have been passed on.
    floor: i64,
    next: i64,
    /// Each early segment's start, its end as sent, and its bytes. The nearest is last.
    ahead: Vec<(i64, i64, Vec<u8>)>,
}

impl Streams {
    pub fn add(&mut self, segment: &Segment, sink: Sink) {
        let way = segment.way;
        let emit: Emit = &mut |event| sink(way, event);
        let sequence = segment.sequence.wrapping_add(segment.syn.into());
        let ordered = self.young.entry(way).or_insert_with(|| {
            let ordered = self.old.swap_remove(&way).unwrap_or_else(|| Ordered::new(way, sequence));
            self.young_bytes += ordered.weight();
            ordered
        });
        self.young_bytes -= ordered.weight();
        if segment.syn && sequence != ordered.origin || (ordered.position(sequence) - ordered.next).abs() > WINDOW {
            std::mem::replace(ordered, Ordered::new(way, sequence)).finish(emit);
        }
        ordered.add(ordered.position(sequence), segment, emit);
        self.young_bytes += ordered.weight();
        if self.young.len() >= MOST_STREAMS || self.young_bytes >= MOST_BYTES {
            self.age(sink);
        }
    }

    pub fn finish(&mut self, sink: Sink) {
        self.age(sink);
        self.age(sink);
    }

    fn age(&mut self, sink: Sink) {
        self.old.drain(..).for_each(|(way, ordered)| ordered.finish(&mut |event| sink(way, event)));
        std::mem::swap(&mut self.young, &mut self.old);
        self.young_bytes = 0;
    }
}

fn stream(way: Way) -> Stream {
    Stream::new(way.from.1 == 53 || way.to.1 == 53)
}

impl Ordered {
    fn new(way: Way, origin: u32) -> Self {
        Self { stream: stream(way), origin, floor: 0, next: 0, ahead: Vec::new() }
    }

    fn weight(&self) -> usize {
        self.stream.weight() + self.ahead.iter().map(|(.., bytes)| bytes.len() + 128).sum::<usize>()
    }

    /// Sequence numbers wrap, so it is the nearest position that has this one.
    fn position(&self, sequence: u32) -> i64 {
        self.next + i64::from(sequence.wrapping_sub(self.origin.wrapping_add(self.next as u32)).cast_signed())
    }

    fn add(&mut self, start: i64, segment: &Segment, emit: Emit) {
        let end = start + (segment.payload.len() + segment.missing) as i64;
        if self.stream.done() {
            self.next = self.next.max(end);
            return;
        }
        if start < self.floor {
            // With no SYN captured, the first segment seen need not be the first sent.
            let mut alone = stream(segment.way);
            alone.push(segment.payload.get(..(self.floor - start) as usize).unwrap_or(segment.payload), emit);
            alone.finish(emit);
            self.floor = start;
        }
        if start <= self.next {
            self.pass(start, end, segment.payload, emit);
        } else {
            self.ahead
                .insert(self.ahead.partition_point(|early| early.0 > start), (start, end, segment.payload.into()));
        }
        while let Some(&(start, ..)) = self.ahead.last()
            && (start <= self.next || self.ahead.len() > MOST_AHEAD || self.weight() > MOST_BYTES_AHEAD)
        {
            self.pass_nearest(emit);
        }
    }

    fn pass_nearest(&mut self, emit: Emit) {
        if let Some((start, end, bytes)) = self.ahead.pop() {
            self.pass(start, end, &bytes, emit);
        }
        if self.ahead.is_empty() {
            self.ahead = Vec::new();
        }
    }

    /// Gives the stream what is new in a segment.
    fn pass(&mut self, start: i64, end: i64, bytes: &[u8], emit: Emit) {
        if start > self.next && self.stream.lose((start - self.next) as u64, emit) {
            emit(Event::Gap(Gap::Holes));
        }
        let from = self.next.max(start);
        let new = bytes.get((from - start) as usize..).unwrap_or_default();
        if !new.is_empty() {
            self.stream.push(new, emit);
        }
        let captured = from + new.len() as i64;
        if end > captured {
            // The cut packet is a gap already.
            self.stream.lose((end - captured) as u64, emit);
        }
        self.next = from.max(end);
    }

    fn finish(mut self, emit: Emit) {
        while !self.ahead.is_empty() {
            self.pass_nearest(emit);
        }
        self.stream.finish(emit);
    }
}
