//! ELF's headers. What is imported and exported comes from the segments, as the loader sees it, since section headers
//! can be missing or false.

mod symbols;

use object::elf::{self, FileHeader32, FileHeader64};
use object::read::elf::{Dyn, FileHeader, NoteIterator, ProgramHeader, SectionHeader};
use object::{Endian, Endianness};

use self::symbols::{Dynamic, Symbols};
use crate::source::{Extent, LONGEST_LABEL, LONGEST_NAME};
use crate::{Binary, Flaw, List, Region, Result, Tables, keep, those};

trait Header: FileHeader<Endian = Endianness> {}
impl<H: FileHeader<Endian = Endianness>> Header for H {}

struct Elf<H: Header> {
    header: H,
    endian: Endianness,
    programs: Vec<H::ProgramHeader>,
    sections: Vec<H::SectionHeader>,
    dynamic: Dynamic,
    symbols: Symbols,
}

pub fn open(binary: &mut Binary) -> Result<Box<dyn Tables>> {
    match elf::FileClass(binary.source.read(4)?) {
        elf::ELFCLASS32 => Elf::<FileHeader32<Endianness>>::open(binary, "ELF32"),
        elf::ELFCLASS64 => Elf::<FileHeader64<Endianness>>::open(binary, "ELF64"),
        _ => Err(Flaw::Invalid("it is neither 32-bit nor 64-bit")),
    }
}

impl<H: Header> Elf<H> {
    fn open(binary: &mut Binary, format: &'static str) -> Result<Box<dyn Tables>> {
        let header: H = binary.source.read(0)?;
        let endian = match header.e_ident().data {
            elf::ELFDATA2LSB => Endianness::Little,
            elf::ELFDATA2MSB => Endianness::Big,
            _ => return Err(Flaw::Invalid("it has no byte order")),
        };
        binary.format = format;
        binary.big_endian = endian.is_big_endian();
        binary.arch = machine(header.e_machine(endian), header.is_type_64());
        binary.entry = Some(header.e_entry(endian).into()).filter(|entry| *entry != 0);
        binary.unlinked = header.e_type(endian) == elf::ET_REL;

        let (dynamic, symbols) = Default::default();
        let mut elf = Self { header, endian, programs: Vec::new(), sections: Vec::new(), dynamic, symbols };
        binary.attempt("the program headers", |binary| elf.read_programs(binary));
        binary.attempt("the section headers", |binary| elf.read_sections(binary));
        binary.attempt("the sections' names", |binary| elf.name_sections(binary));
        binary.attempt("the interpreter's name", |binary| elf.read_interpreter(binary));
        binary.attempt("the dynamic section", |binary| elf.read_dynamic(binary));
        binary.attempt("the libraries' names", |binary| elf.read_libraries(binary));
        binary.attempt("the notes", |binary| elf.read_build_id(binary));
        elf.find_symbols(binary);
        elf.describe(binary);
        Ok(Box::new(elf))
    }

    fn program(&self, kind: elf::ProgramType) -> Option<&H::ProgramHeader> {
        self.programs.iter().find(|program| program.p_type(self.endian) == kind)
    }

    fn read_programs(&mut self, binary: &mut Binary) -> Result<()> {
        let (header, endian) = (self.header, self.endian);
        for index in 0..header.e_phnum(endian) {
            if usize::from(header.e_phentsize(endian)) != size_of::<H::ProgramHeader>() {
                return Err(Flaw::Invalid("their size is wrong"));
            }
            let program: H::ProgramHeader = binary.source.row(header.e_phoff(endian).into(), index.into())?;
            self.programs.push(program);
            if program.p_type(endian) == elf::PT_LOAD {
                let (offset, file_size) = program.file_range(endian);
                binary.segments.push(Region {
                    name: format!("LOAD{}", binary.segments.len()),
                    address: program.p_vaddr(endian).into(),
                    size: program.p_memsz(endian).into(),
                    offset,
                    file_size,
                    access: [elf::PF_R, elf::PF_W, elf::PF_X].map(|flag| program.p_flags(endian).contains(flag)),
                });
            }
        }
        Ok(())
    }

    fn read_sections(&mut self, binary: &mut Binary) -> Result<()> {
        let (header, endian) = (self.header, self.endian);
        let table = header.e_shoff(endian).into();
        if table == 0 {
            return Ok(());
        }
        if usize::from(header.e_shentsize(endian)) != size_of::<H::SectionHeader>() {
            return Err(Flaw::Invalid("their size is wrong"));
        }
        // The first row is no section. It holds the counts that are too large for the header.
        let first: H::SectionHeader = binary.source.read(table)?;
        self.sections.push(first);
        let count = match header.e_shnum(endian) {
            0 => first.sh_size(endian).into(),
            count => count.into(),
        };
        for index in 1..count {
            let section: H::SectionHeader = binary.source.row(table, index)?;
            keep(&mut self.sections, section)?;
            let flags = section.sh_flags(endian);
            binary.sections.push(Region {
                name: format!("#{index}"),
                address: section.sh_addr(endian).into(),
                size: section.sh_size(endian).into(),
                offset: section.sh_offset(endian).into(),
                file_size: section.file_range(endian).map_or(0, |range| range.1),
                access: [elf::SHF_ALLOC, elf::SHF_WRITE, elf::SHF_EXECINSTR].map(|flag| flags.contains(flag)),
            });
        }
        Ok(())
    }

    fn extent(&self, section: u32) -> Result<Extent> {
        let range = self.sections.get(section as usize).and_then(|section| section.file_range(self.endian));
        range.map(|(offset, size)| Extent { offset, size }).ok_or(Flaw::Invalid("the table of names is missing"))
    }

    fn name_sections(&self, binary: &mut Binary) -> Result<()> {
        let names = match (self.sections.first(), self.header.e_shstrndx(self.endian)) {
            (None, _) | (_, elf::SHN_UNDEF) => return Ok(()),
            (Some(first), elf::SHN_XINDEX) => self.extent(first.sh_link(self.endian))?,
            (_, index) => self.extent(index.0.into())?,
        };
        for (index, section) in self.sections.iter().skip(1).enumerate() {
            let name = names.string(&binary.source, section.sh_name(self.endian).into(), LONGEST_LABEL);
            binary.sections[index].name = binary.name(name);
        }
        Ok(())
    }

    fn read_interpreter(&self, binary: &mut Binary) -> Result<()> {
        if let Some((offset, 1..)) = self.program(elf::PT_INTERP).map(|program| program.file_range(self.endian)) {
            binary.fact("interpreter", binary.source.string(offset, LONGEST_NAME)?);
        }
        Ok(())
    }

    fn read_dynamic(&mut self, binary: &mut Binary) -> Result<()> {
        // A file of debugging information keeps the header, and none of the content.
        let program = self.program(elf::PT_DYNAMIC).filter(|program| program.file_range(self.endian).1 > 0);
        let Some(table) = program.map(|program| program.p_vaddr(self.endian).into()) else { return Ok(()) };
        for index in 0.. {
            let row: H::Dyn = binary.loaded(table, index)?;
            match row.tag(self.endian) {
                elf::DT_NULL => break,
                tag => keep(&mut self.dynamic.0, (tag, row.val(self.endian)))?,
            }
        }
        binary.got = self.dynamic.get(elf::DT_PLTGOT);
        Ok(())
    }

    fn read_libraries(&self, binary: &mut Binary) -> Result<()> {
        let names = self.dynamic.names(binary)?;
        for &(tag, value) in &self.dynamic.0 {
            let name = |most| binary.name(names.string(&binary.source, value, most));
            match tag {
                elf::DT_NEEDED => binary.libraries.push(name(LONGEST_LABEL)),
                elf::DT_SONAME => binary.fact("soname", name(LONGEST_NAME)),
                elf::DT_RPATH => binary.fact("rpath", name(LONGEST_NAME)),
                elf::DT_RUNPATH => binary.fact("runpath", name(LONGEST_NAME)),
                _ => {}
            }
        }
        Ok(())
    }

    fn read_build_id(&self, binary: &mut Binary) -> Result<()> {
        let endian = self.endian;
        for program in self.programs.iter().filter(|program| program.p_type(endian) == elf::PT_NOTE) {
            let (offset, size) = program.file_range(endian);
            binary.source.holds(offset, size)?;
            // A core dump's notes can be large. A linker puts the id among the first.
            let bytes = binary.source.up_to(offset, size.min(64 << 10) as usize)?;
            binary.source.spend(bytes.len())?;
            let notes = NoteIterator::<H>::new(endian, program.p_align(endian), &bytes);
            let mut notes = notes.into_iter().flatten().map_while(|note| note.ok());
            if let Some(id) = notes.find(|note| note.name() == b"GNU" && note.n_type(endian) == elf::NT_GNU_BUILD_ID) {
                binary.fact("build id", hex::encode(id.desc()));
                break;
            }
        }
        Ok(())
    }

    fn describe(&self, binary: &mut Binary) {
        let (header, endian) = (self.header, self.endian);
        let flag = |tag, flag: u64| self.dynamic.get(tag).is_some_and(|flags| flags & flag != 0);
        let interpreted = self.program(elf::PT_INTERP).is_some();
        // libc has an interpreter too, so that it can be run for its version.
        let pie = flag(elf::DT_FLAGS_1, elf::DF_1_PIE.0) || interpreted && self.dynamic.get(elf::DT_SONAME).is_none();
        let kind = header.e_type(endian);
        binary.kind = match kind {
            elf::ET_REL => "object file",
            elf::ET_CORE => "core dump",
            elf::ET_DYN if !pie => "shared library",
            elf::ET_EXEC | elf::ET_DYN if interpreted || !binary.gaps().is_empty() => "executable",
            elf::ET_EXEC | elf::ET_DYN => "static executable",
            _ => "file of unknown type",
        };
        if !matches!(kind, elf::ET_EXEC | elf::ET_DYN) {
            return;
        }
        let relro = self.program(elf::PT_GNU_RELRO).is_some();
        let now = self.dynamic.get(elf::DT_BIND_NOW).is_some()
            || flag(elf::DT_FLAGS, elf::DF_BIND_NOW.0)
            || flag(elf::DT_FLAGS_1, elf::DF_1_NOW.0);
        let stack = self.program(elf::PT_GNU_STACK).map(|stack| stack.p_flags(endian).contains(elf::PF_X));
        let (mut canary, mut fortified) = (false, false);
        binary.attempt("the imports", |binary| {
            self.visit(binary, List::Imports, &mut |import| {
                canary |= import.name == "__stack_chk_fail";
                fortified |= import.name.starts_with("__") && import.name.ends_with("_chk");
            })
        });
        binary.hardening = those(&[
            (kind == elf::ET_DYN && pie, "PIE"),
            (kind == elf::ET_EXEC, "no PIE"),
            (stack == Some(false), "NX"),
            (stack == Some(true), "executable stack"),
            (stack.is_none(), "NX not asked for"),
            (relro && now, "full RELRO"),
            (relro && !now, "partial RELRO"),
            (!relro, "no RELRO"),
            (canary, "stack canary"),
            (fortified, "fortified"),
        ]);
        let table: u64 = header.e_shoff(endian).into();
        binary.note_overlay(table.saturating_add(size_of_val(&self.sections[..]) as u64), binary.source.end);
    }
}

fn machine(machine: elf::Machine, wide: bool) -> String {
    match machine {
        elf::EM_386 => "x86",
        elf::EM_X86_64 => "x86_64",
        elf::EM_AARCH64 => "arm64",
        elf::EM_ARM => "arm",
        elf::EM_MIPS if wide => "mips64",
        elf::EM_MIPS => "mips",
        elf::EM_PPC => "ppc",
        elf::EM_PPC64 => "ppc64",
        elf::EM_RISCV if wide => "riscv64",
        elf::EM_RISCV => "riscv32",
        elf::EM_S390 => "s390",
        elf::EM_SPARC | elf::EM_SPARC32PLUS | elf::EM_SPARCV9 => "sparc",
        elf::EM_SH => "superh",
        elf::EM_68K => "m68k",
        elf::EM_LOONGARCH => "loongarch",
        elf::EM_BPF => "bpf",
        other => return format!("machine {other:#x}"),
    }
    .into()
}
