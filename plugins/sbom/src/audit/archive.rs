//! A zip file of any size, an entry at a time.

use std::error::Error;
use std::io::{self, Read};

use miniz_oxide::inflate::decompress_to_vec_with_limit;
use rawzip::{CompressionMethod, RECOMMENDED_BUFFER_SIZE, ReaderAt, ZipArchive, ZipFileHeaderRecord, ZipLocator};
use toolcrib_sdk::workspace;

use super::folder::{Bytes, LARGEST_RECORD};

type Outcome<T> = Result<T, Box<dyn Error>>;

struct Ranged(workspace::File);

impl ReaderAt for Ranged {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        let bytes = self.0.read(offset, buffer.len().min(1 << 20) as u32).map_err(|e| io::Error::other(e.message))?;
        buffer[..bytes.len()].copy_from_slice(&bytes);
        Ok(bytes.len())
    }
}

/// Hands `take` each entry's name, and a way to its bytes.
pub(super) fn each(path: &str, mut take: impl FnMut(&str, &mut dyn FnMut() -> Bytes)) -> Result<(), String> {
    let file = workspace::open(path).map_err(|error| error.message)?;
    let (size, mut buffer) = (file.metadata().size, vec![0; RECOMMENDED_BUFFER_SIZE]);
    let located = ZipLocator::new().locate_in_reader(Ranged(file), &mut buffer, size);
    let archive = located.map_err(|(_, error)| format!("not a whole zip file ({error})"))?;
    let (mut entries, mut count) = (archive.entries(&mut buffer), 0);
    while let Some(entry) = entries.next_entry().map_err(|error| error.to_string())? {
        count += 1;
        let name = String::from_utf8_lossy(entry.file_path().as_ref()).into_owned();
        // Entries are passed over by name, and no checksum covers a name. Its second copy does.
        if !name.ends_with(".json") && !is_named_twice(&archive, &entry).unwrap_or(false) {
            return Err("it is damaged".to_owned());
        }
        take(&name, &mut || unpacked(&archive, &entry).map_err(|error| error.to_string()));
    }
    match archive.entries_hint() {
        promised if count < promised => Err(format!("it has {count} of its {promised} entries")),
        _ => Ok(()),
    }
}

fn unpacked(archive: &ZipArchive<Ranged>, entry: &ZipFileHeaderRecord) -> Outcome<Vec<u8>> {
    let (packed_size, size) = (entry.compressed_size_hint(), entry.uncompressed_size_hint());
    if packed_size.max(size) > LARGEST_RECORD as u64 {
        return Err(format!("it is over {} MiB", LARGEST_RECORD >> 20).into());
    }
    let mut packed = vec![0; packed_size as usize];
    archive.get_entry(entry.wayfinder())?.reader().read_exact(&mut packed)?;
    let bytes = match entry.compression_method() {
        CompressionMethod::STORE => Some(packed),
        CompressionMethod::DEFLATE => decompress_to_vec_with_limit(&packed, LARGEST_RECORD).ok(),
        other => return Err(format!("it is compressed with {other}").into()),
    };
    Ok(bytes.filter(|bytes| rawzip::crc32(bytes) == entry.crc32()).ok_or("it is damaged")?)
}

fn is_named_twice(archive: &ZipArchive<Ranged>, entry: &ZipFileHeaderRecord) -> Outcome<bool> {
    let (local, mut buffer) = (archive.get_entry(entry.wayfinder())?, vec![0; RECOMMENDED_BUFFER_SIZE]);
    Ok(local.local_header(&mut buffer)?.file_path().as_ref() == entry.file_path().as_ref())
}
