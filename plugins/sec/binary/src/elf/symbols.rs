//! ELF's two symbol tables, with versions and relocations.

use std::collections::BTreeMap;

use object::read::elf::{Rel, SectionHeader, Sym};
use object::{Endianness, U32, elf};

use super::{Elf, Header};
use crate::source::{Extent, LONGEST_LABEL, LONGEST_NAME};
use crate::{Binary, Flaw, List, Result, Symbol, Tables, Visit, those};

/// The dynamic section's tags and values.
#[derive(Default)]
pub struct Dynamic(pub Vec<(elf::DynamicTag, u64)>);

impl Dynamic {
    /// Of a repeated tag, the loader takes the last.
    pub fn get(&self, tag: elf::DynamicTag) -> Option<u64> {
        self.0.iter().rfind(|row| row.0 == tag).map(|row| row.1)
    }

    fn table(&self, binary: &Binary, tag: elf::DynamicTag) -> Result<Option<u64>> {
        self.get(tag).map(|address| binary.offset_of(address)).transpose()
    }

    pub fn names(&self, binary: &Binary) -> Result<Extent> {
        let size = self.get(elf::DT_STRSZ).unwrap_or(u64::MAX);
        Ok(self.table(binary, elf::DT_STRTAB)?.map(|offset| Extent { offset, size }).unwrap_or_default())
    }
}

/// What is known of the dynamic symbols.
#[derive(Default)]
pub struct Symbols {
    count: u64,
    /// The table with each symbol's version index.
    indices: Option<u64>,
    /// By index: a version's name, and its library if it is another's.
    versions: BTreeMap<elf::VersionIndex, (String, Option<String>)>,
}

impl<H: Header> Elf<H> {
    /// Nothing states how many dynamic symbols there are, so the count is the most that any witness implies.
    pub(super) fn find_symbols(&mut self, binary: &mut Binary) {
        let Some(table) = self.dynamic.get(elf::DT_SYMTAB) else { return };
        let mut count = binary.attempt("the symbols' hash table", |binary| self.hashed(binary)).unwrap_or(0);
        binary.attempt("the relocations", |binary| {
            self.relocations(binary, &mut |_, _, symbol| {
                count = count.max(symbol + 1);
                Ok(())
            })
        });
        let endian = self.endian;
        let section = self.sections.iter().find(|section| section.sh_type(endian) == elf::SHT_DYNSYM);
        if let Some(section) = section.filter(|section| section.sh_addr(endian).into() == table) {
            let declared = section.sh_size(endian).into() / size_of::<H::Sym>() as u64;
            if count > declared {
                binary.gap("the headers disagree about how many dynamic symbols there are".into());
            }
            count = count.max(declared);
        }
        self.symbols.count = count;
        binary.attempt("the versions needed", |binary| self.read_needed_versions(binary));
        binary.attempt("the versions defined", |binary| self.read_defined_versions(binary));
        let indices = binary.attempt("the symbols' versions", |binary| self.dynamic.table(binary, elf::DT_VERSYM));
        self.symbols.indices = indices.flatten();
    }

    fn hashed(&self, binary: &Binary) -> Result<u64> {
        let word = |table, index| Ok::<_, Flaw>(binary.source.row::<U32<_>>(table, index)?.get(self.endian).into());
        let Some(table) = self.dynamic.table(binary, elf::DT_GNU_HASH)? else {
            return self.dynamic.table(binary, elf::DT_HASH)?.map_or(Ok(0), |table| word(table, 1));
        };
        let (buckets, first): (u64, u64) = (word(table, 0)?, word(table, 1)?);
        let start = 4 + word(table, 2)? * (size_of::<H::Word>() as u64 / 4);
        let mut last = (0..buckets).try_fold(0, |last, bucket| word(table, start + bucket).map(|it| it.max(last)))?;
        if last < first.max(1) {
            return Ok(first);
        }
        while word(table, start + buckets + last - first)? & 1 == 0 {
            last += 1;
        }
        Ok(last + 1)
    }

    /// Each dynamic relocation that has a symbol: its address, its type and the symbol's index.
    fn relocations(
        &self,
        binary: &Binary,
        visit: &mut dyn FnMut(u64, elf::RelocationType, u64) -> Result<()>,
    ) -> Result<()> {
        // Its rows have a layout of their own.
        if self.header.is_mips64el(self.endian) {
            return Ok(());
        }
        let plt_has_addends = self.dynamic.get(elf::DT_PLTREL) == Some(elf::DT_RELA.0 as u64);
        for (table, size, has_addends) in [
            (elf::DT_JMPREL, elf::DT_PLTRELSZ, plt_has_addends),
            (elf::DT_RELA, elf::DT_RELASZ, true),
            (elf::DT_REL, elf::DT_RELSZ, false),
        ] {
            let Some(size @ 1..) = self.dynamic.get(size) else { continue };
            let Some(table) = self.dynamic.table(binary, table)? else { continue };
            let step = if has_addends { size_of::<H::Rela>() } else { size_of::<H::Rel>() } as u64;
            for index in 0..size / step {
                let row: H::Rel = binary.source.read(table.saturating_add(index * step))?;
                if let symbol @ 1.. = row.r_sym(self.endian) {
                    visit(row.r_offset(self.endian).into(), row.r_type(self.endian), symbol.into())?;
                }
            }
        }
        Ok(())
    }

    fn read_needed_versions(&mut self, binary: &Binary) -> Result<()> {
        let (endian, source, names) = (self.endian, &binary.source, self.dynamic.names(binary)?);
        let name = |index: U32<_>| names.string(source, index.get(endian).into(), LONGEST_LABEL);
        let next = |at: u64, by: U32<_>| Some(by.get(endian)).filter(|by| *by != 0).map(|by| at + u64::from(by));
        let mut library = self.dynamic.table(binary, elf::DT_VERNEED)?;
        while let Some(at) = library {
            let need: elf::Verneed<Endianness> = source.read(at)?;
            let mut version = next(at, need.vn_aux);
            while let Some(at) = version {
                let row: elf::Vernaux<Endianness> = source.read(at)?;
                let index = row.vna_other(endian).index();
                self.symbols.versions.insert(index, (name(row.vna_name)?, Some(name(need.vn_file)?)));
                version = next(at, row.vna_next);
            }
            library = next(at, need.vn_next);
        }
        Ok(())
    }

    fn read_defined_versions(&mut self, binary: &Binary) -> Result<()> {
        let (endian, source, names) = (self.endian, &binary.source, self.dynamic.names(binary)?);
        let Some(mut at) = self.dynamic.table(binary, elf::DT_VERDEF)? else { return Ok(()) };
        loop {
            let row: elf::Verdef<Endianness> = source.read(at)?;
            let first: elf::Verdaux<Endianness> = source.read(at + u64::from(row.vd_aux.get(endian)))?;
            let name = names.string(source, first.vda_name.get(endian).into(), LONGEST_LABEL)?;
            self.symbols.versions.insert(row.vd_ndx.get(endian), (name, None));
            match row.vd_next.get(endian) {
                0 => return Ok(()),
                by => at += u64::from(by),
            }
        }
    }

    fn symbol(&self, binary: &Binary, row: &H::Sym, names: Extent) -> Symbol {
        let (endian, kind, section) = (self.endian, row.st_type(), row.st_shndx(self.endian));
        let placed = !matches!(section, elf::SHN_UNDEF | elf::SHN_COMMON);
        Symbol {
            name: binary.name(names.string(&binary.source, row.st_name(endian).into(), LONGEST_NAME)),
            address: (placed && kind != elf::STT_FILE).then(|| row.st_value(endian).into()),
            size: row.st_size(endian).into(),
            section: section.index().and_then(|index| usize::from(index).checked_sub(1)),
            traits: those(&[
                (kind == elf::STT_FUNC, "function"),
                (kind == elf::STT_GNU_IFUNC, "resolver"),
                (kind == elf::STT_OBJECT, "data"),
                (kind == elf::STT_TLS, "thread-local"),
                (kind == elf::STT_FILE, "file"),
                (section == elf::SHN_ABS && kind != elf::STT_FILE, "absolute"),
                (row.is_weak(), "weak"),
                (row.is_local(), "local"),
            ]),
            ..Symbol::default()
        }
    }

    fn add_version(&self, binary: &Binary, symbol: &mut Symbol, index: u64) -> Result<()> {
        let Some(table) = self.symbols.indices else { return Ok(()) };
        let number = binary.source.row::<elf::Versym<_>>(table, index)?.0.get(self.endian);
        if number.index() > elf::VER_NDX_GLOBAL {
            let version = self.symbols.versions.get(&number.index());
            let (name, library) = version.ok_or(Flaw::Invalid("a symbol has one that is not declared"))?;
            let default = library.is_none() && !number.is_hidden();
            symbol.version = format!("{}{name}", if default { "@@" } else { "@" });
            symbol.library.clone_from(library);
        }
        Ok(())
    }

    fn visit_dynamic(&self, binary: &Binary, list: List, visit: Visit) -> Result<()> {
        let Some(table) = self.dynamic.table(binary, elf::DT_SYMTAB)? else { return Ok(()) };
        let names = self.dynamic.names(binary)?;
        if list == List::Slots {
            let pointers = match self.header.e_machine(self.endian) {
                elf::EM_AARCH64 => [elf::R_AARCH64_GLOB_DAT, elf::R_AARCH64_JUMP_SLOT],
                // 32-bit x86 has the same numbers.
                _ => [elf::R_X86_64_GLOB_DAT, elf::R_X86_64_JUMP_SLOT],
            };
            return self.relocations(binary, &mut |address, kind, index| {
                if pointers.contains(&kind) {
                    let symbol = self.symbol(binary, &binary.source.row(table, index)?, names);
                    visit(Symbol { address: Some(address), ..symbol });
                }
                Ok(())
            });
        }
        for index in 1..self.symbols.count {
            let row: H::Sym = binary.source.row(table, index)?;
            if self.belongs(&row, list) {
                let mut symbol = self.symbol(binary, &row, names);
                binary.or_gap("the symbols' versions", self.add_version(binary, &mut symbol, index));
                visit(symbol);
            }
        }
        Ok(())
    }

    fn visit_static(&self, binary: &Binary, list: List, visit: Visit) -> Result<()> {
        let section = self.sections.iter().find(|section| section.sh_type(self.endian) == elf::SHT_SYMTAB);
        let Some(section) = section else { return Ok(()) };
        let (table, size) = section.file_range(self.endian).unwrap_or_default();
        let names = self.extent(section.sh_link(self.endian))?;
        for index in 1..size / size_of::<H::Sym>() as u64 {
            let row: H::Sym = binary.source.row(table, index)?;
            if self.belongs(&row, list) {
                visit(self.symbol(binary, &row, names));
            }
        }
        Ok(())
    }

    fn belongs(&self, row: &H::Sym, list: List) -> bool {
        row.st_name(self.endian) != 0
            && match list {
                List::Imports => row.is_undefined(self.endian),
                List::Exports => !row.is_undefined(self.endian) && !row.is_local(),
                List::Symbols => true,
                List::Slots => false,
            }
    }
}

impl<H: Header> Tables for Elf<H> {
    fn visit(&self, binary: &Binary, list: List, visit: Visit) -> Result<()> {
        if list == List::Symbols || binary.unlinked {
            self.visit_static(binary, list, visit)
        } else {
            self.visit_dynamic(binary, list, visit)
        }
    }
}
