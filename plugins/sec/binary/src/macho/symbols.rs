//! Mach-O's symbol table. It stands in for dyld's tables in files that are too old to have them, or not yet linked.

use object::read::macho::{Nlist, Section};
use object::{U32, macho};

use super::{Header, MachO, dyld};
use crate::source::LONGEST_NAME;
use crate::{Binary, Flaw, List, Result, Symbol, Tables, Visit, those};

impl<H: Header> MachO<H> {
    fn symbol(&self, binary: &Binary, row: &H::Nlist) -> Symbol {
        let endian = self.endian;
        let two_level = row.is_undefined() && self.header.flags(endian).contains(macho::MH_TWOLEVEL);
        let ordinal = Some(row.library_ordinal(endian).0).filter(|at| two_level && *at <= macho::MAX_LIBRARY_ORDINAL);
        Symbol {
            name: binary.name(self.names.string(&binary.source, row.n_strx(endian).into(), LONGEST_NAME)),
            library: ordinal.and_then(|ordinal| dyld::library(binary, ordinal.into())),
            address: (row.n_type().typ() == macho::N_SECT).then(|| row.n_value(endian).into()),
            section: usize::from(row.n_sect()).checked_sub(1),
            traits: those(&[
                (row.n_desc(endian).intersects(macho::N_WEAK_REF | macho::N_WEAK_DEF), "weak"),
                (!row.n_type().contains(macho::N_EXT), "local"),
            ]),
            ..Symbol::default()
        }
    }

    fn symbols(&self, binary: &Binary, visit: Visit, wanted: fn(&H::Nlist) -> bool) -> Result<()> {
        for index in 0..self.symbols.1 {
            let row: H::Nlist = binary.source.row(self.symbols.0, index)?;
            if !row.is_stab() && wanted(&row) {
                visit(self.symbol(binary, &row));
            }
        }
        Ok(())
    }

    fn slots(&self, binary: &Binary, visit: Visit) -> Result<()> {
        let (endian, width) = (self.endian, size_of::<H::Word>() as u64);
        let kinds = [macho::S_LAZY_SYMBOL_POINTERS, macho::S_NON_LAZY_SYMBOL_POINTERS];
        for section in self.sections.iter().filter(|section| kinds.contains(&section.section_type(endian))) {
            for slot in 0..section.size(endian).into() / width {
                let row = u64::from(section.reserved1(endian)) + slot;
                if row >= self.indirect.size / 4 {
                    return Err(Flaw::Invalid("a pointer has no row"));
                }
                // The marks for local and absolute pointers are beyond any count.
                let index = binary.source.row::<U32<_>>(self.indirect.offset, row)?.get(endian).into();
                if index < self.symbols.1 {
                    let address = section.addr(endian).into().checked_add(slot * width);
                    visit(Symbol { address, ..self.symbol(binary, &binary.source.row(self.symbols.0, index)?) });
                }
            }
        }
        Ok(())
    }
}

impl<H: Header> Tables for MachO<H> {
    fn visit(&self, binary: &Binary, list: List, visit: Visit) -> Result<()> {
        match list {
            List::Imports => match (self.dyld.chained, self.dyld.binds) {
                (Some(table), _) => dyld::chained_imports(binary, table, visit),
                (_, Some(tables)) => dyld::bound_imports(binary, tables, visit),
                _ => self.symbols(binary, visit, |row| row.is_undefined()),
            },
            List::Exports => match self.dyld.exports {
                Some(trie) => dyld::exports(binary, trie, self.dyld.base, visit),
                None => self.symbols(binary, visit, |row| !row.is_undefined() && row.n_type().contains(macho::N_EXT)),
            },
            List::Symbols => self.symbols(binary, visit, |_| true),
            List::Slots => self.slots(binary, visit),
        }
    }
}
