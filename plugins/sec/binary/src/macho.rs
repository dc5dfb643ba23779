//! Mach-O's headers and load commands.

mod dyld;
mod symbols;

use object::macho::{self, MachHeader32, MachHeader64};
use object::pod::Pod;
use object::read::macho::{FatArch, MachHeader, Section, Segment};
use object::{BigEndian, Endian, Endianness, U32, U64};

use crate::source::{Extent, LONGEST_LABEL, LONGEST_NAME, padded};
use crate::{Binary, Flaw, Region, Result, Tables, keep, those};

trait Header: MachHeader<Endian = Endianness> {}
impl<H: MachHeader<Endian = Endianness>> Header for H {}

struct MachO<H: Header> {
    header: H,
    endian: Endianness,
    /// Where the slice starts. The commands' positions count from here.
    start: u64,
    sections: Vec<H::Section>,
    /// The symbol table and its number of rows.
    symbols: (u64, u64),
    names: Extent,
    indirect: Extent,
    dyld: dyld::Dyld,
    /// Where `main` is in the file.
    main: Option<u64>,
}

pub fn open(binary: &mut Binary, slice: Option<&str>) -> Result<Box<dyn Tables>> {
    let magic = |binary: &Binary, at| binary.source.read(at).map(u32::from_be_bytes);
    let start = match magic(binary, 0)? {
        macho::FAT_MAGIC => choose::<macho::FatArch32>(binary, slice)?,
        macho::FAT_MAGIC_64 => choose::<macho::FatArch64>(binary, slice)?,
        _ => 0,
    };
    match magic(binary, start)? {
        macho::MH_MAGIC => MachO::<MachHeader32<_>>::open(binary, start, Endianness::Big),
        macho::MH_CIGAM => MachO::<MachHeader32<_>>::open(binary, start, Endianness::Little),
        macho::MH_MAGIC_64 => MachO::<MachHeader64<_>>::open(binary, start, Endianness::Big),
        macho::MH_CIGAM_64 => MachO::<MachHeader64<_>>::open(binary, start, Endianness::Little),
        _ if start == 0 => Err(Flaw::Foreign),
        _ => Err(Flaw::Invalid("the slice is not Mach-O; it may be a static library")),
    }
}

/// Narrows the file to a slice, and returns its start.
fn choose<A: FatArch>(binary: &mut Binary, wanted: Option<&str>) -> Result<u64> {
    // A Java class has the same magic, and here its version, which is at least 45.
    let count @ 1..45 = binary.source.read::<macho::FatHeader>(0)?.nfat_arch.get(BigEndian) else {
        return Err(Flaw::Foreign);
    };
    let slices = (0..count).map(|index| binary.source.row(8, index.into())).collect::<Result<Vec<A>>>()?;
    let names: Vec<_> = slices.iter().map(|slice| machine(slice.cputype())).collect();
    for (slice, name) in slices.iter().zip(&names) {
        let (offset, size) = slice.file_range();
        binary.or_gap(&format!("the {name} slice"), binary.source.holds(offset, size));
    }
    let chosen = names.iter().position(|name| wanted.is_none_or(|wanted| wanted == name));
    let (offset, size) = slices[chosen.ok_or_else(|| Flaw::NoSlice(names.join(", ")))?].file_range();
    binary.source.end = binary.source.end.min(offset.saturating_add(size));
    binary.fact("slices", names.join(", "));
    Ok(offset)
}

/// A load command's place in the file.
#[derive(Clone, Copy)]
struct Command(Extent);

impl Command {
    fn read<T: Pod>(self, binary: &Binary, at: u64) -> Result<T> {
        if at + size_of::<T>() as u64 > self.0.size {
            return Err(Flaw::Invalid("one is too short"));
        }
        binary.source.read(self.0.offset + at)
    }
}

impl<H: Header> MachO<H> {
    fn open(binary: &mut Binary, start: u64, endian: Endianness) -> Result<Box<dyn Tables>> {
        let header: H = binary.source.read(start)?;
        let (sections, symbols, names, indirect, dyld, main) = Default::default();
        let mut file = Self { header, endian, start, sections, symbols, names, indirect, dyld, main };
        binary.format = "Mach-O";
        binary.arch = machine(header.cputype(endian));
        binary.big_endian = endian.is_big_endian();
        binary.unlinked = header.filetype(endian) == macho::MH_OBJECT;
        binary.kind = match header.filetype(endian) {
            macho::MH_OBJECT => "object file",
            macho::MH_EXECUTE => "executable",
            macho::MH_CORE => "core dump",
            macho::MH_DYLIB => "dynamic library",
            macho::MH_DYLINKER => "dynamic linker",
            macho::MH_BUNDLE => "bundle",
            macho::MH_DSYM => "debugging information",
            macho::MH_KEXT_BUNDLE => "kernel extension",
            _ => "file of unknown type",
        };
        if header.filetype(endian) == macho::MH_EXECUTE {
            let has = |flag| header.flags(endian).contains(flag);
            binary.hardening = those(&[
                (true, if has(macho::MH_PIE) { "PIE" } else { "no PIE" }),
                (true, if has(macho::MH_ALLOW_STACK_EXECUTION) { "executable stack" } else { "NX" }),
            ]);
        }
        binary.attempt("the load commands", |binary| file.read_commands(binary));
        let first = binary.segments.iter().find(|segment| segment.offset == start && segment.file_size > 0);
        file.dyld.base = first.map_or(0, |segment| segment.address);
        binary.entry = file.main.map(|main| file.dyld.base.wrapping_add(main)).or(binary.entry);
        if !binary.unlinked {
            binary.note_overlay(start, binary.source.end);
        }
        Ok(Box::new(file))
    }

    fn read_commands(&mut self, binary: &mut Binary) -> Result<()> {
        let mut offset = self.start + size_of::<H>() as u64;
        let end = offset + u64::from(self.header.sizeofcmds(self.endian));
        for _ in 0..self.header.ncmds(self.endian) {
            let head: macho::LoadCommand<Endianness> = binary.source.read(offset)?;
            let size = head.cmdsize.get(self.endian).into();
            if size < 8 || offset + size > end {
                return Err(Flaw::Invalid("one has an impossible size"));
            }
            binary.source.holds(offset, size)?;
            let read = self.read_command(binary, head.cmd.get(self.endian), Command(Extent { offset, size }));
            binary.or_gap("the load commands", read);
            offset += size;
        }
        if offset == end { Ok(()) } else { Err(Flaw::Invalid("their count and their size disagree")) }
    }

    /// A table that a command declares. One that the file lacks is a gap even if nobody asks for it.
    fn extent(&self, binary: &Binary, offset: U32<Endianness>, count: U32<Endianness>, width: usize) -> Extent {
        let offset = self.start + u64::from(offset.get(self.endian));
        let size = u64::from(count.get(self.endian)) * width as u64;
        binary.or_gap("the linker's tables", binary.source.holds(offset, size));
        Extent { offset, size }
    }

    fn read_command(&mut self, binary: &mut Binary, kind: macho::LoadCommandType, command: Command) -> Result<()> {
        let endian = self.endian;
        let word = |binary: &Binary, at| command.read::<U32<_>>(binary, at).map(|word| word.get(endian));
        let text = |binary: &Binary, most| command.0.string(&binary.source, word(binary, 8)?.into(), most);
        let data = |binary: &Binary| {
            let row: macho::LinkeditDataCommand<_> = command.read(binary, 0)?;
            Ok::<_, Flaw>(self.extent(binary, row.dataoff, row.datasize, 1))
        };
        match kind {
            macho::LC_SEGMENT | macho::LC_SEGMENT_64 => self.read_segment(binary, command)?,
            macho::LC_LOAD_DYLIB
            | macho::LC_LOAD_WEAK_DYLIB
            | macho::LC_REEXPORT_DYLIB
            | macho::LC_LAZY_LOAD_DYLIB
            | macho::LC_LOAD_UPWARD_DYLIB => {
                let name = binary.name(text(binary, LONGEST_LABEL));
                keep(&mut binary.libraries, name)?;
            }
            macho::LC_ID_DYLIB => binary.fact("install name", text(binary, LONGEST_NAME)?),
            macho::LC_LOAD_DYLINKER => binary.fact("interpreter", text(binary, LONGEST_NAME)?),
            macho::LC_RPATH => binary.fact("rpath", text(binary, LONGEST_NAME)?),
            macho::LC_UUID => binary.fact("uuid", hex::encode(command.read::<[u8; 16]>(binary, 8)?)),
            macho::LC_BUILD_VERSION => {
                binary.fact("platform", platform(macho::Platform(word(binary, 8)?), word(binary, 12)?))
            }
            macho::LC_VERSION_MIN_MACOSX => binary.fact("platform", platform(macho::PLATFORM_MACOS, word(binary, 8)?)),
            macho::LC_VERSION_MIN_IPHONEOS => binary.fact("platform", platform(macho::PLATFORM_IOS, word(binary, 8)?)),
            macho::LC_CODE_SIGNATURE => {
                binary.fact("code signature", format!("{} bytes, not verified", data(binary)?.size));
            }
            macho::LC_ENCRYPTION_INFO | macho::LC_ENCRYPTION_INFO_64 if word(binary, 16)? != 0 => {
                binary.gap(format!("{} bytes at {:#x} are encrypted", word(binary, 12)?, word(binary, 8)?));
            }
            macho::LC_MAIN => self.main = Some(command.read::<U64<_>>(binary, 8)?.get(endian)),
            macho::LC_UNIXTHREAD => {
                // The instruction pointer's place among the registers, which follow four words.
                binary.entry = match self.header.cputype(endian) {
                    macho::CPU_TYPE_X86_64 => Some(command.read::<U64<_>>(binary, 16 + 16 * 8)?.get(endian)),
                    macho::CPU_TYPE_ARM64 => Some(command.read::<U64<_>>(binary, 16 + 32 * 8)?.get(endian)),
                    macho::CPU_TYPE_X86 => Some(word(binary, 16 + 10 * 4)?.into()),
                    macho::CPU_TYPE_ARM => Some(word(binary, 16 + 15 * 4)?.into()),
                    macho::CPU_TYPE_POWERPC => Some(word(binary, 16)?.into()),
                    _ => None,
                };
            }
            macho::LC_SYMTAB => {
                let row: macho::SymtabCommand<_> = command.read(binary, 0)?;
                let table = self.extent(binary, row.symoff, row.nsyms, size_of::<H::Nlist>());
                self.symbols = (table.offset, row.nsyms.get(endian).into());
                self.names = self.extent(binary, row.stroff, row.strsize, 1);
            }
            macho::LC_DYSYMTAB => {
                let row: macho::DysymtabCommand<_> = command.read(binary, 0)?;
                self.indirect = self.extent(binary, row.indirectsymoff, row.nindirectsyms, 4);
            }
            macho::LC_DYLD_INFO | macho::LC_DYLD_INFO_ONLY => {
                let row: macho::DyldInfoCommand<_> = command.read(binary, 0)?;
                let binds = [(row.bind_off, row.bind_size), (row.lazy_bind_off, row.lazy_bind_size)];
                self.dyld.binds = Some(binds.map(|(offset, size)| self.extent(binary, offset, size, 1)));
                self.dyld.exports = Some(self.extent(binary, row.export_off, row.export_size, 1));
            }
            macho::LC_DYLD_CHAINED_FIXUPS => self.dyld.chained = Some(data(binary)?),
            macho::LC_DYLD_EXPORTS_TRIE => self.dyld.exports = Some(data(binary)?),
            _ => {}
        }
        Ok(())
    }

    fn read_segment(&mut self, binary: &mut Binary, command: Command) -> Result<()> {
        let endian = self.endian;
        let segment: H::Segment = command.read(binary, 0)?;
        let access = [macho::VM_PROT_READ, macho::VM_PROT_WRITE, macho::VM_PROT_EXECUTE]
            .map(|flag| segment.initprot(endian).contains(flag));
        let (offset, file_size) = segment.file_range(endian);
        let (address, size) = (segment.vmaddr(endian).into(), segment.vmsize(endian).into());
        let (name, offset) = (padded(segment.segname()), self.start.saturating_add(offset));
        keep(&mut binary.segments, Region { name, address, size, offset, file_size, access })?;
        for index in 0..u64::from(segment.nsects(endian)) {
            let at = size_of::<H::Segment>() as u64 + index * size_of::<H::Section>() as u64;
            let section: H::Section = command.read(binary, at)?;
            keep(&mut self.sections, section)?;
            binary.sections.push(Region {
                name: format!("{},{}", padded(section.segname()), padded(section.sectname())),
                address: section.addr(endian).into(),
                size: section.size(endian).into(),
                offset: self.start + u64::from(section.offset(endian)),
                // A file of debugging information lists the program's sections, at position 0.
                file_size: section.file_size(endian).filter(|_| section.offset(endian) != 0).unwrap_or(0),
                access,
            });
        }
        Ok(())
    }
}

fn platform(platform: macho::Platform, version: u32) -> String {
    let name = match platform {
        macho::PLATFORM_MACOS => "macOS".into(),
        macho::PLATFORM_IOS => "iOS".into(),
        macho::PLATFORM_TVOS => "tvOS".into(),
        macho::PLATFORM_WATCHOS => "watchOS".into(),
        macho::PLATFORM_MACCATALYST => "Mac Catalyst".into(),
        macho::PLATFORM_IOSSIMULATOR => "iOS simulator".into(),
        other => format!("number {other},"),
    };
    format!("{name} {}.{} or later", version >> 16, version >> 8 & 0xff)
}

fn machine(cpu: macho::CpuType) -> String {
    match cpu {
        macho::CPU_TYPE_X86 => "x86",
        macho::CPU_TYPE_X86_64 => "x86_64",
        macho::CPU_TYPE_ARM64 | macho::CPU_TYPE_ARM64_32 => "arm64",
        macho::CPU_TYPE_ARM => "arm",
        macho::CPU_TYPE_POWERPC => "ppc",
        macho::CPU_TYPE_POWERPC64 => "ppc64",
        other => return format!("machine {other:#x}"),
    }
    .into()
}
