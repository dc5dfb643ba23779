//! PE's imports, exports and symbols.

use object::{LittleEndian as LE, U16, U32, pe};

use super::Pe;
use crate::source::{LONGEST_LABEL, LONGEST_NAME, padded};
use crate::{Binary, Flaw, List, Result, Symbol, Tables, Visit, those};

/// One library's imports.
pub struct Library {
    pub name: String,
    lookups: u64,
    slots: u64,
    /// What the lookups' addresses count from.
    base: u64,
}

fn string(binary: &Binary, address: u64, most: usize) -> String {
    binary.name(binary.offset_of(address).and_then(|offset| binary.source.string(offset, most)))
}

impl Pe {
    fn address(&self, relative: U32<LE>) -> u64 {
        self.base + u64::from(relative.get(LE))
    }

    pub(super) fn libraries(
        &self,
        binary: &Binary,
        delayed: bool,
        visit: &mut dyn FnMut(Library) -> Result<()>,
    ) -> Result<()> {
        let directory = if delayed { pe::IMAGE_DIRECTORY_ENTRY_DELAY_IMPORT } else { pe::IMAGE_DIRECTORY_ENTRY_IMPORT };
        let Some((table, _)) = self.directory(directory) else { return Ok(()) };
        for index in 0.. {
            let (base, fields) = if delayed {
                let row: pe::ImageDelayloadDescriptor = binary.loaded(table, index)?;
                // Visual C++ 6 wrote whole addresses.
                let whole = row.attributes.get(LE) & 1 == 0 && u64::from(row.dll_name_rva.get(LE)) >= self.base;
                let fields = [row.dll_name_rva, row.import_name_table_rva, row.import_address_table_rva];
                (if whole { 0 } else { self.base }, fields)
            } else {
                let row: pe::ImageImportDescriptor = binary.loaded(table, index)?;
                (self.base, [row.name, row.original_first_thunk, row.first_thunk])
            };
            let [name, lookups, slots] = fields.map(|field| u64::from(field.get(LE)));
            if name == 0 || slots == 0 {
                if name | lookups | slots != 0 {
                    return Err(Flaw::Invalid("a library's row is incomplete"));
                }
                break;
            }
            let lookups = base + if lookups == 0 { slots } else { lookups };
            visit(Library { name: string(binary, base + name, LONGEST_LABEL), lookups, slots: base + slots, base })?;
        }
        Ok(())
    }

    fn imports(&self, binary: &Binary, library: &Library, delayed: bool, visit: Visit) -> Result<()> {
        let width = if self.wide { 8 } else { 4 };
        for index in 0.. {
            let lookup @ 1.. = self.pointer(binary, library.lookups, index)? else { break };
            let ordinal = (lookup >> (width * 8 - 1) == 1).then_some(lookup & 0xffff);
            let name = || string(binary, library.base.saturating_add(lookup + 2), LONGEST_NAME);
            binary.source.spend(library.name.len())?;
            visit(Symbol {
                name: ordinal.map_or_else(name, |ordinal| format!("#{ordinal}")),
                library: Some(library.name.clone()),
                address: Some(library.slots + index * width),
                ordinal,
                traits: those(&[(delayed, "delayed")]),
                ..Symbol::default()
            });
        }
        Ok(())
    }

    pub(super) fn read_own_name(&self, binary: &mut Binary) -> Result<()> {
        if let Some((at, _)) = self.directory(pe::IMAGE_DIRECTORY_ENTRY_EXPORT) {
            let name = binary.loaded::<pe::ImageExportDirectory>(at, 0)?.name;
            if name.get(LE) != 0 {
                binary.fact("exported as", string(binary, self.address(name), LONGEST_LABEL));
            }
        }
        Ok(())
    }

    /// Those with names, then those with only an ordinal.
    fn exports(&self, binary: &Binary, visit: Visit) -> Result<()> {
        let Some((at, size)) = self.directory(pe::IMAGE_DIRECTORY_ENTRY_EXPORT) else { return Ok(()) };
        let directory: pe::ImageExportDirectory = binary.loaded(at, 0)?;
        let count = u64::from(directory.number_of_functions.get(LE));
        let word = |table, index| binary.loaded(self.address(table), index).map(|word| self.address(word));
        let mut export = |index: u64, name: Option<String>| {
            let address = word(directory.address_of_functions, index)?;
            let ordinal = index + u64::from(directory.base.get(LE));
            let forward = (at..at + size).contains(&address).then(|| string(binary, address, LONGEST_NAME));
            if address != self.base {
                let name = name.unwrap_or_else(|| format!("#{ordinal}"));
                let address = forward.is_none().then_some(address);
                visit(Symbol { name, address, ordinal: Some(ordinal), forward, ..Symbol::default() });
            }
            Ok(())
        };
        let mut named = vec![false; 1 << 16];
        let names = (0..directory.number_of_names.get(LE).into()).try_for_each(|row| {
            let index = binary.loaded::<U16<LE>>(self.address(directory.address_of_name_ordinals), row)?.get(LE);
            if u64::from(index) >= count {
                return Err(Flaw::Invalid("a name has no address"));
            }
            named[usize::from(index)] = true;
            export(index.into(), Some(string(binary, word(directory.address_of_names, row)?, LONGEST_NAME)))
        });
        binary.or_gap("the exports' names", names);
        let mut unnamed = (0..count).filter(|index| named.get(*index as usize) != Some(&true));
        unnamed.try_for_each(|index| export(index, None))
    }

    fn symbols(&self, binary: &Binary, visit: Visit) -> Result<()> {
        let ((table, count), mut index) = (self.symbols, 0);
        while index < count {
            let row: pe::ImageSymbol = binary.source.row(table, index)?;
            index += 1 + u64::from(row.number_of_aux_symbols);
            let function = row.typ.get(LE).derived_type() == pe::IMAGE_SYM_DTYPE_FUNCTION;
            // The others that have further rows stand for source files and for pieces of sections.
            if row.number_of_aux_symbols > 0 && !function {
                continue;
            }
            let name = match row.name {
                [0, 0, 0, 0, at @ ..] => {
                    binary.name(self.names.string(&binary.source, u32::from_le_bytes(at).into(), LONGEST_NAME))
                }
                name => padded(&name),
            };
            let section =
                usize::from(row.section_number.get(LE)).checked_sub(1).filter(|at| *at < binary.sections.len());
            visit(Symbol {
                name,
                address: section.map(|section| binary.sections[section].address + u64::from(row.value.get(LE))),
                section,
                traits: those(&[(function, "function"), (row.storage_class == pe::IMAGE_SYM_CLASS_STATIC, "local")]),
                ..Symbol::default()
            });
        }
        Ok(())
    }
}

impl Tables for Pe {
    fn visit(&self, binary: &Binary, list: List, visit: Visit) -> Result<()> {
        match list {
            List::Exports => return self.exports(binary, visit),
            List::Symbols => return self.symbols(binary, visit),
            List::Imports | List::Slots => {}
        }
        for delayed in [false, true] {
            let read = self.libraries(binary, delayed, &mut |library| {
                binary.or_gap("the imports", self.imports(binary, &library, delayed, visit));
                Ok(())
            });
            binary.or_gap("the imports", read);
        }
        Ok(())
    }
}
