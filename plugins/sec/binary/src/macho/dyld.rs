//! The tables that Apple's loader reads: bind opcodes, chained fixups and the trie of exports.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use object::macho;

use crate::source::{Extent, LONGEST_NAME, Source};
use crate::{Binary, Flaw, Result, Symbol, Visit, those};

const MOST_BOUND: usize = 1_000_000;
const DEEPEST: usize = 1024;

#[derive(Default)]
pub struct Dyld {
    /// The header's address, from which exports count.
    pub base: u64,
    pub binds: Option<[Extent; 2]>,
    pub chained: Option<Extent>,
    pub exports: Option<Extent>,
}

/// Libraries count from 1. Lower numbers mean that the loader is to search.
pub fn library(binary: &Binary, ordinal: i64) -> Option<String> {
    let name = binary.libraries.get(usize::try_from(ordinal.saturating_sub(1)).ok()?);
    binary.or_gap("the imports", name.cloned().ok_or(Flaw::Invalid("one is from a library that is not listed")))
}

fn import(binary: &Binary, name: String, ordinal: i64, weak: bool) -> Symbol {
    Symbol { name, library: library(binary, ordinal), traits: those(&[(weak, "weak")]), ..Symbol::default() }
}

#[derive(Clone, Copy)]
struct Cursor<'a> {
    source: &'a Source,
    table: Extent,
    at: u64,
}

impl Cursor<'_> {
    fn byte(&mut self) -> Result<u8> {
        if self.at >= self.table.size {
            return Err(Flaw::Invalid("a row runs past its table"));
        }
        self.at += 1;
        self.source.read(self.table.offset + self.at - 1)
    }

    /// LEB128. A signed one has the same length.
    fn number(&mut self) -> Result<u64> {
        let mut number = 0;
        for shift in (0..64).step_by(7) {
            let byte = self.byte()?;
            number |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(number);
            }
        }
        Err(Flaw::Invalid("a number is too long"))
    }

    /// Adds to `text` as far as the next NUL. One byte too many is kept, to show that it was cut.
    fn append(&mut self, text: &mut Vec<u8>) -> Result<()> {
        while let byte @ 1.. = self.byte()? {
            if text.len() <= LONGEST_NAME {
                text.push(byte);
            }
        }
        Ok(())
    }

    fn string(&mut self) -> Result<String> {
        let mut text = Vec::new();
        self.append(&mut text).map(|()| shown(&text))
    }
}

fn shown(text: &[u8]) -> String {
    let mark = if text.len() > LONGEST_NAME { "…" } else { "" };
    format!("{}{mark}", String::from_utf8_lossy(&text[..text.len().min(LONGEST_NAME)]))
}

/// The opcodes name an import at each place that uses it. It is visited once.
pub fn bound_imports(binary: &Binary, tables: [Extent; 2], visit: Visit) -> Result<()> {
    let mut seen = BTreeSet::new();
    for table in tables {
        let mut cursor = Cursor { source: &binary.source, table, at: 0 };
        let (mut name, mut ordinal, mut weak) = (String::new(), 0, false);
        while cursor.at < table.size {
            let byte = cursor.byte()?;
            let immediate = byte & macho::BIND_IMMEDIATE_MASK;
            // How many numbers follow, all of which say where to bind, and whether it binds.
            let (numbers, binds) = match macho::BindOpcode(byte & macho::BIND_OPCODE_MASK) {
                macho::BIND_OPCODE_SET_DYLIB_ORDINAL_IMM => {
                    ordinal = immediate.into();
                    continue;
                }
                macho::BIND_OPCODE_SET_DYLIB_ORDINAL_ULEB => {
                    ordinal = cursor.number()? as i64;
                    continue;
                }
                macho::BIND_OPCODE_SET_DYLIB_SPECIAL_IMM => {
                    ordinal = 0;
                    continue;
                }
                macho::BIND_OPCODE_SET_SYMBOL_TRAILING_FLAGS_IMM => {
                    (name, weak) = (cursor.string()?, immediate & macho::BIND_SYMBOL_FLAGS_WEAK_IMPORT.0 != 0);
                    continue;
                }
                macho::BIND_OPCODE_DONE | macho::BIND_OPCODE_SET_TYPE_IMM => (0, false),
                macho::BIND_OPCODE_SET_ADDEND_SLEB
                | macho::BIND_OPCODE_SET_SEGMENT_AND_OFFSET_ULEB
                | macho::BIND_OPCODE_ADD_ADDR_ULEB => (1, false),
                macho::BIND_OPCODE_DO_BIND | macho::BIND_OPCODE_DO_BIND_ADD_ADDR_IMM_SCALED => (0, true),
                macho::BIND_OPCODE_DO_BIND_ADD_ADDR_ULEB => (1, true),
                macho::BIND_OPCODE_DO_BIND_ULEB_TIMES_SKIPPING_ULEB => (2, true),
                // Early arm64e's. It either sizes a table or applies it.
                macho::BIND_OPCODE_THREADED => (u8::from(immediate == 0), false),
                _ => return Err(Flaw::Invalid("an opcode is unknown")),
            };
            (0..numbers).try_for_each(|_| cursor.number().map(drop))?;
            binary.source.spend(if binds { name.len() } else { 0 })?;
            if binds && seen.insert(BuildHasherDefault::<DefaultHasher>::new().hash_one((&name, ordinal))) {
                if seen.len() > MOST_BOUND {
                    return Err(Flaw::Invalid("there are more than a million"));
                }
                visit(import(binary, name.clone(), ordinal, weak));
            }
        }
    }
    Ok(())
}

pub fn chained_imports(binary: &Binary, table: Extent, visit: Visit) -> Result<()> {
    let word = |at: u64| match at + 4 <= table.size {
        true => binary.source.read(table.offset + at).map(|word| u64::from(u32::from_le_bytes(word))),
        false => Err(Flaw::Invalid("a row runs past its table")),
    };
    let (version, rows, names, count, layout, compressed) =
        (word(0)?, word(8)?, word(12)?, word(16)?, word(20)?, word(24)?);
    let (0, 0, width @ 1..=3) = (version, compressed, layout) else {
        return Err(Flaw::Invalid("the chained fixups are in an unknown format"));
    };
    for index in 0..count {
        let at = rows + index * (2 << width);
        let row = word(at)?;
        // The highest fifteen ordinals stand for negative ones.
        let (ordinal, weak, name) = match layout {
            3 => (Some(row & 0xffff).filter(|ordinal| *ordinal <= 0xfff0), row >> 16, word(at + 4)?),
            _ => (Some(row & 0xff).filter(|ordinal| *ordinal <= 0xf0), row >> 8, row >> 9),
        };
        let name = binary.name(table.string(&binary.source, names + name, LONGEST_NAME));
        visit(import(binary, name, ordinal.unwrap_or(0) as i64, weak & 1 == 1));
    }
    Ok(())
}

pub fn exports(binary: &Binary, table: Extent, base: u64, visit: Visit) -> Result<()> {
    let mut name = Vec::new();
    // For each node on the way here: its next edge, how many are left, and the length of its name.
    let mut path = Vec::new();
    let mut next = (table.size > 0).then_some(0);
    // A node takes two bytes or more, so a trie with more nodes than that reaches some twice.
    for _ in 0..=table.size / 2 {
        let Some(at) = next.take() else { return Ok(()) };
        let mut node = Cursor { source: &binary.source, table, at };
        let size = node.number()?;
        if size > 0 {
            binary.source.spend(name.len())?;
            visit(export(binary, node, shown(&name), base)?);
        }
        node.at = node.at.saturating_add(size);
        let edges = node.byte()?;
        if path.len() == DEEPEST {
            break;
        }
        path.push((node, edges, name.len()));
        while let Some((edge, left, length)) = path.last_mut() {
            if *left > 0 {
                *left -= 1;
                name.truncate(*length);
                edge.append(&mut name)?;
                next = Some(edge.number()?);
                break;
            }
            path.pop();
        }
    }
    Err(Flaw::Endless)
}

fn export(binary: &Binary, mut node: Cursor, name: String, base: u64) -> Result<Symbol> {
    let (flags, value) = (macho::ExportSymbolFlags(node.number()?), node.number()?);
    let absolute = flags.kind() == macho::EXPORT_SYMBOL_FLAGS_KIND_ABSOLUTE;
    let traits = those(&[(absolute, "absolute"), (flags.contains(macho::EXPORT_SYMBOL_FLAGS_WEAK_DEFINITION), "weak")]);
    if !flags.contains(macho::EXPORT_SYMBOL_FLAGS_REEXPORT) {
        let address = Some(if absolute { value } else { base.wrapping_add(value) });
        return Ok(Symbol { name, address, traits, ..Symbol::default() });
    }
    let (library, other) = (library(binary, value as i64).unwrap_or_default(), node.string()?);
    let forward = Some(format!("{library}!{}", if other.is_empty() { &name } else { &other }));
    Ok(Symbol { name, forward, traits, ..Symbol::default() })
}
