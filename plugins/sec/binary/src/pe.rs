//! PE's headers.

mod tables;

use std::time::{Duration, UNIX_EPOCH};

use object::read::pe::{ImageNtHeaders, ImageOptionalHeader};
use object::{LittleEndian as LE, U16, U32, U64, pe};

use crate::source::{Extent, LONGEST_LABEL, LONGEST_NAME, padded};
use crate::{Binary, Flaw, Region, Result, Tables, keep, those};

#[derive(Default)]
struct Pe {
    wide: bool,
    base: u64,
    /// Each one's address, from `base`, and size.
    directories: Vec<(u64, u64)>,
    /// COFF's symbol table and its number of rows, which GNU's linker leaves in.
    symbols: (u64, u64),
    names: Extent,
}

pub fn open(binary: &mut Binary) -> Result<Box<dyn Tables>> {
    let at = binary.source.read::<pe::ImageDosHeader>(0)?.nt_headers_offset().into();
    if binary.source.read::<[u8; 4]>(at)? != *b"PE\0\0" {
        return Err(Flaw::Invalid("there is no PE header after MZ, as in a DOS program"));
    }
    match binary.source.read::<U16<LE>>(at + 24)?.get(LE) {
        pe::IMAGE_NT_OPTIONAL_HDR32_MAGIC => read::<pe::ImageNtHeaders32>(binary, at),
        pe::IMAGE_NT_OPTIONAL_HDR64_MAGIC => read::<pe::ImageNtHeaders64>(binary, at),
        _ => Err(Flaw::Invalid("it is neither PE32 nor PE32+")),
    }
}

fn read<H: ImageNtHeaders>(binary: &mut Binary, at: u64) -> Result<Box<dyn Tables>> {
    let headers: H = binary.source.read(at)?;
    let (file, optional) = (headers.file_header(), headers.optional_header());
    let mut pe = Pe { wide: headers.is_type_64(), base: optional.image_base(), ..Pe::default() };
    if pe.base > u64::MAX - (1 << 40) {
        return Err(Flaw::Invalid("its image base leaves no room for it"));
    }
    let flags = file.characteristics.get(LE);
    binary.format = if pe.wide { "PE32+" } else { "PE32" };
    binary.kind = if flags.contains(pe::IMAGE_FILE_DLL) { "DLL" } else { "executable" };
    binary.arch = machine(file.machine.get(LE));
    binary.entry = Some(optional.address_of_entry_point()).filter(|at| *at != 0).map(|at| pe.base + u64::from(at));
    binary.fact("image base", format!("{:#x}", pe.base));
    binary.fact("subsystem", subsystem(optional.subsystem()));
    let stamp = UNIX_EPOCH + Duration::from_secs(file.time_date_stamp.get(LE).into());
    if stamp != UNIX_EPOCH {
        binary.fact("timestamp", humantime::format_rfc3339_seconds(stamp).to_string());
    }
    let has = |flag| optional.dll_characteristics().contains(flag);
    let aslr = has(pe::IMAGE_DLLCHARACTERISTICS_DYNAMIC_BASE) && !flags.contains(pe::IMAGE_FILE_RELOCS_STRIPPED);
    binary.hardening = those(&[
        (true, if aslr { "ASLR" } else { "no ASLR" }),
        (aslr && has(pe::IMAGE_DLLCHARACTERISTICS_HIGH_ENTROPY_VA), "high-entropy addresses"),
        (true, if has(pe::IMAGE_DLLCHARACTERISTICS_NX_COMPAT) { "DEP" } else { "no DEP" }),
        (true, if has(pe::IMAGE_DLLCHARACTERISTICS_GUARD_CF) { "CFG" } else { "no CFG" }),
    ]);

    binary.attempt("the data directories", |binary| {
        for index in 0..optional.number_of_rva_and_sizes().min(16) {
            let row: pe::ImageDataDirectory = binary.source.row(at + size_of::<H>() as u64, index.into())?;
            pe.directories.push((row.virtual_address.get(LE).into(), row.size.get(LE).into()));
        }
        Ok(())
    });
    binary.attempt("the symbol table", |binary| pe.find_symbols(binary, file));
    let table = at + 24 + u64::from(file.size_of_optional_header.get(LE));
    let count = file.number_of_sections.get(LE);
    binary
        .attempt("the section headers", |binary| pe.read_sections(binary, table, count, optional.section_alignment()));
    let size = optional.size_of_headers().into();
    let (name, access) = ("the headers".into(), [true, false, false]);
    binary.segments.push(Region { name, address: pe.base, size, offset: 0, file_size: size, access });

    binary.attempt("the debug directory", |binary| pe.read_debug(binary));
    binary.attempt("the TLS callbacks", |binary| pe.read_callbacks(binary));
    binary.attempt("the exports", |binary| pe.read_own_name(binary));
    for delayed in [false, true] {
        let mut libraries = Vec::new();
        binary.attempt("the imports", |binary| pe.libraries(binary, delayed, &mut |it| keep(&mut libraries, it.name)));
        binary.libraries.append(&mut libraries);
    }
    if pe.directory(pe::IMAGE_DIRECTORY_ENTRY_COM_DESCRIPTOR).is_some() {
        binary.fact("runtime", ".NET, whose managed code and references are not shown");
    }
    pe.read_tail(binary);
    Ok(Box::new(pe))
}

impl Pe {
    /// Its virtual address and size.
    fn directory(&self, index: usize) -> Option<(u64, u64)> {
        self.directories.get(index).filter(|row| row.0 != 0).map(|(at, size)| (self.base + at, *size))
    }

    fn pointer(&self, binary: &Binary, table: u64, index: u64) -> Result<u64> {
        Ok(match self.wide {
            true => binary.loaded::<U64<LE>>(table, index)?.get(LE),
            false => binary.loaded::<U32<LE>>(table, index)?.get(LE).into(),
        })
    }

    fn find_symbols(&mut self, binary: &Binary, file: &pe::ImageFileHeader) -> Result<()> {
        if let table @ 1.. = file.pointer_to_symbol_table.get(LE).into() {
            self.symbols = (table, file.number_of_symbols.get(LE).into());
            let offset = table + self.symbols.1 * pe::IMAGE_SIZEOF_SYMBOL as u64;
            self.names = Extent { offset, size: binary.source.read::<U32<LE>>(offset)?.get(LE).into() };
        }
        binary.source.holds(self.names.offset, self.names.size)
    }

    fn read_sections(&self, binary: &mut Binary, table: u64, count: u16, alignment: u32) -> Result<()> {
        for index in 0..count {
            let row: pe::ImageSectionHeader = binary.source.row(table, index.into())?;
            let name = padded(&row.name);
            let long = name.strip_prefix('/').and_then(|index| index.parse().ok());
            let name =
                long.and_then(|index| self.names.string(&binary.source, index, LONGEST_LABEL).ok()).unwrap_or(name);
            let offset = row.pointer_to_raw_data.get(LE).into();
            let file_size = if offset == 0 { 0 } else { row.size_of_raw_data.get(LE).into() };
            let section = Region {
                name,
                address: self.base + u64::from(row.virtual_address.get(LE)),
                size: Some(row.virtual_size.get(LE).into()).filter(|size| *size != 0).unwrap_or(file_size),
                // Windows rounds down to a sector, which packers use to mislead tools that do not.
                offset: if alignment >= 0x1000 { offset & !0x1ff } else { offset },
                file_size,
                access: [pe::IMAGE_SCN_MEM_READ, pe::IMAGE_SCN_MEM_WRITE, pe::IMAGE_SCN_MEM_EXECUTE]
                    .map(|flag| row.characteristics.get(LE).contains(flag)),
            };
            let size = section.size.next_multiple_of(alignment.max(1).into());
            binary.segments.push(Region { size, ..section.clone() });
            binary.sections.push(section);
        }
        Ok(())
    }

    fn read_debug(&self, binary: &mut Binary) -> Result<()> {
        let Some((table, size)) = self.directory(pe::IMAGE_DIRECTORY_ENTRY_DEBUG) else { return Ok(()) };
        for index in 0..size / size_of::<pe::ImageDebugDirectory>() as u64 {
            let row: pe::ImageDebugDirectory = binary.loaded(table, index)?;
            let at = row.pointer_to_raw_data.get(LE).into();
            match row.typ.get(LE) {
                pe::IMAGE_DEBUG_TYPE_REPRO => binary.fact("timestamp", "not a time: the build is reproducible"),
                pe::IMAGE_DEBUG_TYPE_CODEVIEW => {
                    let path = match &binary.source.read::<[u8; 4]>(at)? {
                        b"RSDS" => binary.source.string(at + 24, LONGEST_NAME)?,
                        b"NB10" => binary.source.string(at + 16, LONGEST_NAME)?,
                        _ => String::new(),
                    };
                    if !path.is_empty() {
                        binary.fact("pdb", path);
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// These run before the entry point.
    fn read_callbacks(&self, binary: &mut Binary) -> Result<()> {
        let Some((directory, _)) = self.directory(pe::IMAGE_DIRECTORY_ENTRY_TLS) else { return Ok(()) };
        let table @ 1.. = self.pointer(binary, directory, 3)? else { return Ok(()) };
        for index in 0.. {
            let callback @ 1.. = self.pointer(binary, table, index)? else { break };
            binary.fact("tls callbacks", format!("{callback:#x}"));
        }
        Ok(())
    }

    /// The certificate table is not loaded, so its place is a position in the file.
    fn read_tail(&self, binary: &mut Binary) {
        let mut end = binary.source.end;
        match self.directories.get(pe::IMAGE_DIRECTORY_ENTRY_SECURITY) {
            Some(&(offset @ 1.., size @ 1..)) => {
                binary.or_gap("the certificate table", binary.source.holds(offset, size));
                binary.fact("certificate table", format!("{size} bytes at {offset:#x}, not verified"));
                if offset + size == end {
                    end = offset;
                }
            }
            _ if binary.gaps().is_empty() => binary.fact("certificate table", "none"),
            _ => {}
        }
        binary.note_overlay(self.names.offset + self.names.size, end);
    }
}

fn machine(machine: pe::Machine) -> String {
    match machine {
        pe::IMAGE_FILE_MACHINE_I386 => "x86",
        pe::IMAGE_FILE_MACHINE_AMD64 => "x86_64",
        pe::IMAGE_FILE_MACHINE_ARM64 => "arm64",
        pe::IMAGE_FILE_MACHINE_ARM | pe::IMAGE_FILE_MACHINE_ARMNT | pe::IMAGE_FILE_MACHINE_THUMB => "arm",
        pe::IMAGE_FILE_MACHINE_IA64 => "ia64",
        pe::IMAGE_FILE_MACHINE_RISCV64 => "riscv64",
        other => return format!("machine {other:#x}"),
    }
    .into()
}

fn subsystem(subsystem: pe::Subsystem) -> String {
    match subsystem {
        pe::IMAGE_SUBSYSTEM_NATIVE => "native (a driver, or a program run at boot)",
        pe::IMAGE_SUBSYSTEM_WINDOWS_GUI => "GUI",
        pe::IMAGE_SUBSYSTEM_WINDOWS_CUI => "console",
        pe::IMAGE_SUBSYSTEM_EFI_APPLICATION => "EFI application",
        pe::IMAGE_SUBSYSTEM_EFI_BOOT_SERVICE_DRIVER | pe::IMAGE_SUBSYSTEM_EFI_RUNTIME_DRIVER => "EFI driver",
        pe::IMAGE_SUBSYSTEM_WINDOWS_BOOT_APPLICATION => "boot application",
        other => return other.to_string(),
    }
    .into()
}
