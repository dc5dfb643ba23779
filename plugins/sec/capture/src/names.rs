//! A table of names, with a little of what was seen with each.

use std::fmt::Write;

use indexmap::IndexMap;

use crate::dns::RecordType;

const MOST_NAMES: usize = 100_000;
const MOST_BYTES: usize = 16 << 20;
/// For a string's header, the allocator's, and spare room in its list.
const OVERHEAD: usize = 48;
const MOST_VALUES: usize = 16;
/// Above any legal name.
const LONGEST: usize = 256;

/// The first few distinct values.
#[derive(Default)]
pub struct Sample {
    /// In the order seen.
    pub values: Vec<String>,
    /// Whether there were others.
    pub more: bool,
}

/// A DNS name with one type, a TLS server name or an HTTP host.
#[derive(Default)]
pub struct Name {
    /// As first spelt, since a tunnel's data may be in the case. Empty for a hello or a request that had none.
    pub name: String,
    /// For DNS.
    pub kind: Option<RecordType>,
    /// Queries, hellos or requests.
    pub requests: u64,
    /// For DNS.
    pub responses: u64,
    /// DNS answers and errors, the protocols that a hello offered, or methods with their paths.
    pub details: Sample,
    /// Where the requests went.
    pub servers: Sample,
    /// Whether a hello had the extension for an encrypted one, so that this name may be a cover.
    pub encrypted_hello: bool,
}

#[derive(Default)]
pub struct Names {
    rows: IndexMap<(String, Option<RecordType>), Name>,
    bytes: usize,
}

/// A row being added to.
pub struct Row<'a> {
    pub index: u32,
    pub name: &'a mut Name,
    bytes: &'a mut usize,
}

impl Names {
    /// None if the name is new and the table is full.
    pub fn row(&mut self, name: &str, kind: Option<RecordType>) -> Option<Row<'_>> {
        let key = (name.to_ascii_lowercase(), kind);
        let index = match self.rows.get_index_of(&key) {
            Some(index) => index,
            None if self.rows.len() >= MOST_NAMES || self.bytes >= MOST_BYTES => return None,
            None => {
                self.bytes += 2 * name.len() + OVERHEAD;
                self.rows.insert_full(key, Name { name: name.to_owned(), kind, ..Name::default() }).0
            }
        };
        Some(Row { index: index as u32, name: &mut self.rows[index], bytes: &mut self.bytes })
    }

    pub fn into_rows(self) -> Vec<Name> {
        self.rows.into_values().collect()
    }
}

impl Row<'_> {
    pub fn detail(&mut self, value: &str) {
        self.name.details.add(value, self.bytes);
    }

    pub fn server(&mut self, value: &str) {
        self.name.servers.add(value, self.bytes);
    }
}

impl Sample {
    fn add(&mut self, value: &str, bytes: &mut usize) {
        if self.values.iter().any(|known| known == value) {
            return;
        }
        if self.values.len() >= MOST_VALUES || *bytes >= MOST_BYTES {
            self.more = true;
        } else {
            *bytes += value.len() + OVERHEAD;
            self.values.push(value.to_owned());
        }
    }
}

/// Bytes that are not UTF-8 are spelt out, since they may be a tunnel's data.
pub fn text(bytes: &[u8]) -> String {
    let mut text = String::new();
    for chunk in bytes[..bytes.len().min(LONGEST)].utf8_chunks() {
        text.push_str(chunk.valid());
        if !chunk.invalid().is_empty() {
            let _ = write!(text, "{}", chunk.invalid().escape_ascii());
        }
    }
    if bytes.len() > LONGEST {
        text.push('…');
    }
    text
}
