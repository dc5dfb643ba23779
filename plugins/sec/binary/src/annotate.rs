//! Names for what instructions refer to. The addresses are gathered first and the symbols streamed past them, so a
//! table of millions costs no memory.

use std::collections::BTreeMap;

use crate::decode::Target;
use crate::source::before_nul;
use crate::{Arch, Binary, List, Run, Span};

const LONGEST_SHOWN: usize = 120;

fn short(name: &str) -> String {
    name.char_indices().nth(LONGEST_SHOWN).map_or_else(|| name.to_owned(), |(at, _)| format!("{}…", &name[..at]))
}

impl Binary {
    pub(crate) fn annotate(&self, run: &mut Run, span: &Span, arch: Arch) {
        if self.tables.is_none() {
            return;
        }
        // Where a program can be loaded anywhere, a constant is no address.
        let fixed = self.segments.iter().all(|segment| segment.file_size == 0 || segment.address >= 0x10000);
        let mut names = BTreeMap::<u64, Option<String>>::new();
        let mut stubs = BTreeMap::new();
        for instruction in &mut run.instructions {
            names.insert(instruction.address, None);
            instruction.target.take_if(|target| self.unlinked || matches!(target, Target::Constant(_)) && !fixed);
            let Some(target) = instruction.target else { continue };
            names.insert(target.address(), None);
            if let Target::Branch(at) = target
                && let Some(slot) = *stubs.entry(at).or_insert_with(|| self.stub(at, arch))
            {
                names.insert(slot, None);
            }
        }

        let mut slots = BTreeMap::new();
        self.each(List::Slots, |symbol| {
            if let Some(at) = symbol.address.filter(|at| names.contains_key(at)) {
                let library = symbol.library.filter(|_| self.format.starts_with("PE"));
                slots.insert(at, short(&library.map_or(symbol.name.clone(), |it| format!("{it}!{}", symbol.name))));
            }
        });
        for list in [List::Exports, List::Symbols] {
            self.each(list, |symbol| {
                let Some(at) = span.place(&symbol) else { return };
                // Of aliases, `puts` says more than `_IO_puts`.
                if let Some(name) = names.get_mut(&at)
                    && name
                        .as_ref()
                        .is_none_or(|name| name.starts_with(['_', '.']) && !symbol.name.starts_with(['_', '.']))
                {
                    *name = Some(short(&symbol.name));
                }
                if at < span.start && span.start - at < symbol.size {
                    run.within = Some(format!("{}+{:#x}", short(&symbol.name), span.start - at));
                }
            });
        }

        let name = |at| names.get(&at).cloned().flatten();
        let suffix = if self.format.starts_with("ELF") { "@plt" } else { "" };
        for instruction in &mut run.instructions {
            instruction.label = name(instruction.address);
            instruction.refers = instruction.target.and_then(|target| match target {
                Target::Branch(at) => {
                    let import = stubs.get(&at).and_then(|slot| slots.get(slot.as_ref()?));
                    name(at).or_else(|| import.map(|import| format!("{import}{suffix}")))
                }
                Target::Memory(at) | Target::Through(at) => slots.get(&at).cloned().or_else(|| name(at)),
                Target::Address(at) | Target::Constant(at) => name(at).or_else(|| self.quoted(at)),
            });
        }
    }

    fn peek(&self, address: u64, length: usize) -> Option<Vec<u8>> {
        let (offset, stored) = self.stored(address).ok()?;
        self.source.up_to(offset, stored.min(length as u64) as usize).ok()
    }

    /// The slot that the code at an address jumps through, if that is all that it does.
    fn stub(&self, address: u64, arch: Arch) -> Option<u64> {
        let bytes = self.peek(address, 20)?;
        // The landing pads `endbr64`, `endbr32` and `bti c`.
        let pads = [[0xf3, 0x0f, 0x1e, 0xfa], [0xf3, 0x0f, 0x1e, 0xfb], [0x5f, 0x24, 0x03, 0xd5]];
        let skip = if pads.iter().any(|pad| bytes.starts_with(pad)) { 4 } else { 0 };
        let mut code = self.decode(&bytes[skip..], address.wrapping_add(skip as u64), arch, None);
        if arch != Arch::Arm64 {
            return if let Target::Through(slot) = code.next()?.target? { Some(slot) } else { None };
        }
        let load = code.nth(1)?;
        let (Target::Memory(slot), text) = (load.target?, load.text?) else { return None };
        let jump = text.strip_prefix("ldr ")?.split(',').next().map(|register| format!("br {register}"));
        code.take(2).any(|it| it.text == jump).then_some(slot)
    }

    /// The text at an address, if there is plainly some.
    fn quoted(&self, address: u64) -> Option<String> {
        let bytes = self.peek(address, LONGEST_SHOWN + 1)?;
        let text = str::from_utf8(before_nul(&bytes)).ok()?;
        let plain = text.len() >= 4 && text.bytes().all(|byte| matches!(byte, b' '..=b'~' | b'\t' | b'\n' | b'\r'));
        plain.then(|| format!("\"{}\"", short(text)))
    }
}

impl Target {
    fn address(self) -> u64 {
        let (Self::Branch(at) | Self::Memory(at) | Self::Through(at) | Self::Address(at) | Self::Constant(at)) = self;
        at
    }
}
