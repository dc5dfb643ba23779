//! Headers, symbols and instructions of executables.
//!
//! The `object` crate supplies each format's structures. Its readers are not used: they hold whole tables, of sizes that
//! the file declares, and give up on a file at its first flaw. Here a table is visited a row at a time through a cache of
//! fixed size, and a flaw becomes a gap that costs only the row or table that has it.

mod annotate;
mod decode;
mod elf;
mod layout;
mod macho;
mod pe;
mod source;
mod start;

use std::cell::RefCell;
use std::io::{Read, Seek};

pub use decode::{Arch, Instruction, Run, Syntax};
pub use layout::{Entropy, Region};
use source::Source;
pub use start::{Miss, Span};

/// Sections, segments or libraries kept for one file.
const MOST_ROWS: usize = 65_536;
const MOST_GAPS: usize = 12;

/// Why something could not be read.
#[derive(Debug, thiserror::Error)]
pub enum Flaw {
    /// It is not PE, ELF or Mach-O.
    #[error("not a PE, ELF or Mach-O file")]
    Foreign,
    /// The file ends first.
    #[error("it runs past the end of the file")]
    Short,
    /// An address that the file gives has no bytes.
    #[error("it points outside the file's segments")]
    Unmapped,
    /// Reading it took far more than the file's size explains.
    #[error("its rows loop or overlap")]
    Endless,
    /// It breaks the format's rules.
    #[error("{0}")]
    Invalid(&'static str),
    /// A universal file lacks the architecture that was asked for.
    #[error("it has slices only for {0}")]
    NoSlice(String),
    /// The reader failed.
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

type Result<T, E = Flaw> = std::result::Result<T, E>;

/// A list of names in a file.
#[derive(Clone, Copy, PartialEq)]
pub enum List {
    /// What it takes from libraries.
    Imports,
    /// What it offers.
    Exports,
    /// The symbol table, which stripping removes.
    Symbols,
    /// The pointers that the loader fills in, each under the name of what it will point to.
    Slots,
}

/// A row of a [`List`].
#[derive(Clone, Default)]
pub struct Symbol {
    /// As stored, not demangled. `#N` for a PE's row that has only an ordinal.
    pub name: String,
    /// ELF's, with its `@` or `@@`.
    pub version: String,
    /// Where an import comes from, if the file says.
    pub library: Option<String>,
    /// Its virtual address. For a PE's import, its slot's.
    pub address: Option<u64>,
    /// Zero if unknown.
    pub size: u64,
    /// An index into [`Binary::sections`].
    pub section: Option<usize>,
    /// A PE's number for it.
    pub ordinal: Option<u64>,
    /// The export of another library that this one stands for.
    pub forward: Option<String>,
    /// Such as `function`, `weak` or `delayed`.
    pub traits: Vec<&'static str>,
}

type Visit<'a> = &'a mut dyn FnMut(Symbol);

/// Where one format keeps its lists.
trait Tables {
    fn visit(&self, binary: &Binary, list: List, visit: Visit) -> Result<()>;
}

/// An executable, a library or an object file.
#[derive(Default)]
pub struct Binary {
    /// Such as `ELF64`, `PE32+` or `Mach-O`.
    pub format: &'static str,
    /// Such as `executable` or `DLL`.
    pub kind: &'static str,
    /// The processor's name.
    pub arch: String,
    /// Its byte order.
    pub big_endian: bool,
    /// Whether it is yet to be linked, so that addresses count from each section's start and targets are blank.
    pub unlinked: bool,
    /// The virtual address at which it starts.
    pub entry: Option<u64>,
    /// What else its headers say, by label.
    pub facts: Vec<(&'static str, String)>,
    /// The defences that it has or lacks.
    pub hardening: Vec<&'static str>,
    /// Those that it asks the loader for.
    pub libraries: Vec<String>,
    /// In the file's order.
    pub sections: Vec<Region>,
    /// What the loader maps.
    pub segments: Vec<Region>,
    /// What 32-bit x86 code keeps in `ebx` to reach its imports.
    got: Option<u64>,
    source: Source,
    tables: Option<Box<dyn Tables>>,
    gaps: RefCell<Vec<String>>,
}

impl Binary {
    /// Reads the headers. `slice` chooses within a universal Mach-O, whose first is the default.
    pub fn open(file: impl Read + Seek + 'static, size: u64, slice: Option<&str>) -> Result<Self> {
        let mut binary = Self { source: Source::new(file, size), ..Self::default() };
        let tables = match binary.source.up_to(0, 4)?[..] {
            [0x7f, b'E', b'L', b'F'] => elf::open(&mut binary),
            [b'M', b'Z', ..] => pe::open(&mut binary),
            [_, _, _, _] => macho::open(&mut binary, slice),
            _ => Err(Flaw::Foreign),
        }?;
        binary.tables = Some(tables);
        binary.check_regions();
        Ok(binary)
    }

    /// Takes a file as bare code, loaded at address 0.
    pub fn raw(file: impl Read + Seek + 'static, size: u64) -> Self {
        let segments = vec![Region { name: "the file".into(), size, file_size: size, ..Region::default() }];
        Self { format: "raw", segments, source: Source::new(file, size), ..Self::default() }
    }

    /// Visits each row that can be read, in the file's order.
    pub fn each(&self, list: List, mut visit: impl FnMut(Symbol)) {
        let what = match list {
            List::Imports => "the imports",
            List::Exports => "the exports",
            List::Symbols => "the symbol table",
            List::Slots => "the table of imported addresses",
        };
        self.source.allow_a_table();
        let read = self.tables.as_ref().map_or(Ok(()), |tables| tables.visit(self, list, &mut visit));
        self.source.allow_a_table();
        self.or_gap(what, read);
    }

    /// What could not be read so far.
    pub fn gaps(&self) -> Vec<String> {
        self.gaps.borrow().clone()
    }

    fn gap(&self, gap: String) {
        let mut gaps = self.gaps.borrow_mut();
        let gap = if gaps.len() < MOST_GAPS { gap } else { "there is more damage than is listed".into() };
        if !gaps.contains(&gap) {
            gaps.push(gap);
        }
    }

    fn or_gap<T>(&self, what: &str, outcome: Result<T>) -> Option<T> {
        outcome.map_err(|flaw| self.gap(format!("could not read all of {what}: {flaw}"))).ok()
    }

    /// Reads something whose loss need not cost the rest.
    fn attempt<T>(&mut self, what: &str, read: impl FnOnce(&mut Self) -> Result<T>) -> Option<T> {
        let outcome = read(self);
        self.source.allow_a_table();
        self.or_gap(what, outcome)
    }

    /// A row whose name is lost is still a row.
    fn name(&self, outcome: Result<String>) -> String {
        self.or_gap("the names, so some are shown as ?", outcome).unwrap_or_else(|| "?".into())
    }

    /// Adds to a fact, unless the file has repeated it beyond reason.
    fn fact(&mut self, label: &'static str, value: impl Into<String>) {
        match self.facts.iter_mut().find(|fact| fact.0 == label) {
            Some((_, known)) if known.len() < source::LONGEST_NAME => *known += &format!(", {}", value.into()),
            Some((_, known)) if !known.ends_with('…') => known.push('…'),
            Some(_) => {}
            None => self.facts.push((label, value.into())),
        }
    }
}

/// Adds to a list that is held in memory.
fn keep<T>(rows: &mut Vec<T>, row: T) -> Result<()> {
    if rows.len() == MOST_ROWS {
        return Err(Flaw::Invalid("there are more than 65,536"));
    }
    rows.push(row);
    Ok(())
}

/// The words whose condition holds.
fn those(words: &[(bool, &'static str)]) -> Vec<&'static str> {
    words.iter().filter(|word| word.0).map(|word| word.1).collect()
}
