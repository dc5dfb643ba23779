//! Decompresses a body only as far as it is asked for, so that a small one cannot fill the memory.

use std::io::{self, BufRead, Read};

use bytes::{Buf, Bytes};
use flate2::bufread::{DeflateDecoder, MultiGzDecoder, ZlibDecoder};

const LARGEST_PIECE: usize = 256 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Encoding {
    Gzip,
    Deflate,
    /// None, or one that is passed on as it is.
    Other,
}

pub(crate) struct Decoder {
    /// Until the first byte comes. An empty body is empty in any encoding.
    pending: Option<Encoding>,
    stage: Stage,
}

enum Stage {
    Plain(Input),
    Gzip(MultiGzDecoder<Input>),
    Zlib(ZlibDecoder<Input>),
    Raw(DeflateDecoder<Input>),
}

/// The piece that came last. It would block when that is used up.
#[derive(Default)]
struct Input {
    piece: Bytes,
    ended: bool,
}

impl Encoding {
    pub(crate) fn named(name: &[u8]) -> Self {
        match name.to_ascii_lowercase().as_slice() {
            b"gzip" | b"x-gzip" => Self::Gzip,
            b"deflate" => Self::Deflate,
            _ => Self::Other,
        }
    }
}

impl Decoder {
    pub(crate) fn new(encoding: Encoding) -> Self {
        Self { pending: Some(encoding), stage: Stage::Plain(Input::default()) }
    }

    /// The next bytes, or none if it needs to be given more first. Empty means the end.
    pub(crate) fn take(&mut self, most: usize) -> io::Result<Option<Vec<u8>>> {
        let (reader, room): (&mut dyn Read, _) = match &mut self.stage {
            Stage::Plain(input) => {
                let room = input.piece.len();
                (input, room)
            }
            Stage::Gzip(decoder) => (decoder, LARGEST_PIECE),
            Stage::Zlib(decoder) => (decoder, LARGEST_PIECE),
            Stage::Raw(decoder) => (decoder, LARGEST_PIECE),
        };
        let mut bytes = vec![0; most.min(room)];
        match reader.read(&mut bytes) {
            Ok(count) => bytes.truncate(count),
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => return Ok(None),
            Err(error) => return Err(error),
        }
        Ok(Some(bytes))
    }

    pub(crate) fn give(&mut self, piece: Bytes) {
        let Some(first) = piece.first() else { return };
        match self.pending.take() {
            Some(Encoding::Gzip) => self.stage = Stage::Gzip(MultiGzDecoder::new(Input::default())),
            // `deflate` means zlib's format, but some servers send the bare stream.
            Some(Encoding::Deflate) if first & 0x8f == 8 => {
                self.stage = Stage::Zlib(ZlibDecoder::new(Input::default()))
            }
            Some(Encoding::Deflate) => self.stage = Stage::Raw(DeflateDecoder::new(Input::default())),
            Some(Encoding::Other) | None => {}
        }
        self.input().piece = piece;
    }

    pub(crate) fn end(&mut self) {
        self.input().ended = true;
    }

    fn input(&mut self) -> &mut Input {
        match &mut self.stage {
            Stage::Plain(input) => input,
            Stage::Gzip(decoder) => decoder.get_mut(),
            Stage::Zlib(decoder) => decoder.get_mut(),
            Stage::Raw(decoder) => decoder.get_mut(),
        }
    }
}

impl Read for Input {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(buffer)?;
        self.consume(count);
        Ok(count)
    }
}

impl BufRead for Input {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.piece.is_empty() && !self.ended { Err(io::ErrorKind::WouldBlock.into()) } else { Ok(&self.piece) }
    }

    fn consume(&mut self, count: usize) {
        self.piece.advance(count);
    }
}

#[cfg(test)]
mod tests {
    use flate2::Compression;
    use flate2::read::{DeflateEncoder, GzEncoder, ZlibEncoder};

    use super::*;

    fn all(mut reader: impl Read) -> Vec<u8> {
        let mut bytes = Vec::new();
        reader.read_to_end(&mut bytes).unwrap();
        bytes
    }

    fn encoded(plain: &[u8]) -> [(Encoding, Vec<u8>); 3] {
        [
            (Encoding::Gzip, all(GzEncoder::new(plain, Compression::fast()))),
            (Encoding::Deflate, all(ZlibEncoder::new(plain, Compression::fast()))),
            (Encoding::Deflate, all(DeflateEncoder::new(plain, Compression::fast()))),
        ]
    }

    fn decoded(encoding: Encoding, bytes: &[u8], piece: usize) -> io::Result<Vec<Vec<u8>>> {
        let (mut decoder, mut pieces, mut taken) = (Decoder::new(encoding), bytes.chunks(piece), Vec::new());
        loop {
            match decoder.take(usize::MAX)? {
                Some(bytes) if bytes.is_empty() => return Ok(taken),
                Some(bytes) => taken.push(bytes),
                None => match pieces.next() {
                    Some(piece) => decoder.give(Bytes::copy_from_slice(piece)),
                    None => decoder.end(),
                },
            }
        }
    }

    #[test]
    fn a_body_may_come_in_pieces_of_any_size() {
        let plain: Vec<_> = (0..500).flat_map(|number| format!("line {number}\n").into_bytes()).collect();
        for (encoding, bytes) in encoded(&plain).into_iter().chain([(Encoding::Other, plain.clone())]) {
            for piece in [1, 7, 100_000] {
                assert_eq!(decoded(encoding, &bytes, piece).unwrap().concat(), plain, "{encoding:?} {piece}");
            }
            assert!(decoded(encoding, b"", 1).unwrap().is_empty());
        }
    }

    #[test]
    fn a_small_body_that_grows_large_is_held_a_piece_at_a_time() {
        for (encoding, bytes) in encoded(&vec![0; 2 << 20]) {
            let taken = decoded(encoding, &bytes, usize::MAX).unwrap();
            assert!(taken.iter().all(|piece| piece.len() <= LARGEST_PIECE));
            assert_eq!(taken.concat().len(), 2 << 20);
        }
    }

    #[test]
    fn a_body_that_is_cut_short_is_an_error() {
        for (encoding, bytes) in encoded(b"some words that will not all arrive") {
            assert!(decoded(encoding, &bytes[..bytes.len() / 2], 5).is_err(), "{encoding:?}");
        }
    }
}
