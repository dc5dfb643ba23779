//! Bytes to instructions.

use iced_x86::{Code, Decoder, DecoderOptions, Formatter, GasFormatter, IntelFormatter, Mnemonic, OpKind, Register};
use yaxpeax_arch::{Decoder as _, U8Reader};
use yaxpeax_arm::armv8::a64::{InstDecoder, Opcode, Operand};

use crate::{Binary, Span};

const LONGEST_INSTRUCTION: usize = 15;

/// An instruction set.
#[derive(Clone, Copy, PartialEq)]
pub enum Arch {
    /// 32-bit x86.
    X86,
    /// 64-bit x86.
    X86_64,
    /// 64-bit ARM.
    Arm64,
}

impl Arch {
    /// By its name in [`Binary::arch`].
    pub fn named(name: &str) -> Option<Self> {
        match name {
            "x86" => Some(Self::X86),
            "x86_64" => Some(Self::X86_64),
            "arm64" => Some(Self::Arm64),
            _ => None,
        }
    }
}

/// How x86 is written.
#[derive(Clone, Copy)]
pub enum Syntax {
    /// Intel's.
    Intel,
    /// AT&T's.
    Att,
}

/// An address that an instruction uses.
#[derive(Clone, Copy)]
pub(crate) enum Target {
    Branch(u64),
    /// What is stored there is used.
    Memory(u64),
    /// It jumps to where the pointer stored there points.
    Through(u64),
    /// The address itself is wanted.
    Address(u64),
    /// A constant, which may be an address.
    Constant(u64),
}

/// An instruction, or bytes that are none.
#[derive(Default)]
pub struct Instruction {
    /// Its virtual address.
    pub address: u64,
    /// In the file's order.
    pub bytes: Vec<u8>,
    /// None if the bytes could not be decoded.
    pub text: Option<String>,
    /// The symbol that starts here.
    pub label: Option<String>,
    /// The symbol, import or quoted string that it refers to.
    pub refers: Option<String>,
    pub(crate) target: Option<Target>,
}

/// Instructions, one after another.
pub struct Run {
    /// In order of address.
    pub instructions: Vec<Instruction>,
    /// The next one's address, unless the span is finished.
    pub next: Option<u64>,
    /// The function that it starts in the middle of, as `name+0x10`.
    pub within: Option<String>,
}

impl Binary {
    /// At most `limit` instructions, with the names that are known.
    pub fn disassemble(&self, span: &Span, arch: Arch, syntax: Syntax, limit: usize) -> Run {
        let (offset, stored) = span.region.stored(span.start);
        let stored = stored.min(self.source.end.saturating_sub(offset)).min(u64::MAX - span.start);
        let length = stored.min(limit.saturating_mul(LONGEST_INSTRUCTION) as u64) as usize;
        let bytes = self.or_gap("the code", self.source.up_to(offset, length)).unwrap_or_default();
        let end = span.end.unwrap_or(u64::MAX).min(span.start + stored);
        let mut formatter = formatter(syntax);
        let all = self.decode(&bytes, span.start, arch, Some(&mut *formatter));
        let instructions: Vec<_> = all.take(limit).take_while(|it| it.address < end).collect();
        let next = instructions.last().map(|last| last.address + last.bytes.len() as u64).filter(|next| *next < end);
        let mut run = Run { instructions, next, within: None };
        self.annotate(&mut run, span, arch);
        run
    }

    /// Without a formatter, x86's text is left empty.
    pub(crate) fn decode<'a>(
        &self,
        mut bytes: &'a [u8],
        mut address: u64,
        arch: Arch,
        mut formatter: Option<&'a mut dyn Formatter>,
    ) -> impl Iterator<Item = Instruction> + use<'a> {
        let (got, mut page) = (self.got, None);
        std::iter::from_fn(move || {
            let (decoded, step) = match arch {
                _ if bytes.is_empty() => return None,
                Arch::X86 => (x86(bytes, address, 32, got, &mut formatter), 1),
                Arch::X86_64 => (x86(bytes, address, 64, None, &mut formatter), 1),
                Arch::Arm64 => (arm64(bytes, address, &mut page), bytes.len().min(4)),
            };
            let (length, text, target) = decoded.map_or((step, None, None), |it| (it.0, Some(it.1), it.2));
            let instruction =
                Instruction { address, bytes: bytes.split_off(..length)?.to_vec(), text, target, ..Default::default() };
            address = address.wrapping_add(length as u64);
            Some(instruction)
        })
    }
}

/// An instruction's length, text and target.
type Decoded = Option<(usize, String, Option<Target>)>;

fn formatter(syntax: Syntax) -> Box<dyn Formatter> {
    let mut formatter: Box<dyn Formatter> = match syntax {
        Syntax::Intel => Box::new(IntelFormatter::new()),
        Syntax::Att => Box::new(GasFormatter::new()),
    };
    let options = formatter.options_mut();
    options.set_hex_prefix("0x");
    options.set_hex_suffix("");
    options.set_uppercase_hex(false);
    options.set_branch_leading_zeros(false);
    options.set_show_branch_size(false);
    options.set_space_after_operand_separator(true);
    formatter
}

fn x86(bytes: &[u8], address: u64, bits: u32, got: Option<u64>, formatter: &mut Option<&mut dyn Formatter>) -> Decoded {
    let it = Decoder::try_with_ip(bits, bytes, address, DecoderOptions::NONE).ok()?.decode();
    if it.is_invalid() {
        return None;
    }
    let jumps = it.mnemonic() == Mnemonic::Jmp;
    let target = (0..it.op_count()).find_map(|operand| match it.op_kind(operand) {
        OpKind::NearBranch16 | OpKind::NearBranch32 | OpKind::NearBranch64 => {
            Some(Target::Branch(it.near_branch_target()))
        }
        OpKind::Memory
            if it.memory_index() == Register::None && !matches!(it.memory_segment(), Register::FS | Register::GS) =>
        {
            let at = match it.memory_base() {
                Register::None | Register::RIP => it.memory_displacement64(),
                Register::EBX if jumps => (got? as u32).wrapping_add(it.memory_displacement32()).into(),
                _ => return None,
            };
            Some(match it.mnemonic() {
                Mnemonic::Jmp => Target::Through(at),
                Mnemonic::Lea => Target::Address(at),
                _ => Target::Memory(at),
            })
        }
        OpKind::Immediate32 if it.mnemonic() == Mnemonic::Mov || it.code() == Code::Pushd_imm32 => {
            Some(Target::Constant(it.immediate32().into()))
        }
        _ => None,
    });
    let mut text = String::new();
    if let Some(formatter) = formatter {
        formatter.format(&it, &mut text);
    }
    Some((it.len(), text, target))
}

/// An address takes two instructions. `page` is the register and value that the one before set, if it was `adrp`.
fn arm64(bytes: &[u8], address: u64, page: &mut Option<(u16, u64)>) -> Decoded {
    let before = page.take();
    let it = InstDecoder::default().decode(&mut U8Reader::new(bytes.get(..4)?)).ok()?;
    let mut text = it.to_string();
    let in_page = |register, by: u64| before.filter(|page| page.0 == register).map(|page| page.1.wrapping_add(by));
    let relative = it.operands.iter().find_map(|operand| match operand {
        Operand::PCOffset(by) => Some((operand, *by)),
        _ => None,
    });
    let target = if let Some((operand, by)) = relative {
        let at = if it.opcode == Opcode::ADRP { address & !0xfff } else { address }.wrapping_add_signed(by);
        text = text.replace(&operand.to_string(), &format!("{at:#x}"));
        match (it.opcode, it.operands[0]) {
            (Opcode::ADRP, Operand::Register(_, register)) => {
                *page = Some((register, at));
                None
            }
            (Opcode::ADR, _) => Some(Target::Address(at)),
            (Opcode::LDR | Opcode::LDRSW | Opcode::PRFM, _) => Some(Target::Memory(at)),
            _ => Some(Target::Branch(at)),
        }
    } else {
        match (it.opcode, it.operands) {
            (Opcode::ADD, [_, Operand::RegisterOrSP(_, register), Operand::Immediate(by), _]) => {
                in_page(register, by.into()).map(Target::Address)
            }
            (Opcode::ADD, [_, Operand::RegisterOrSP(_, register), Operand::ImmShift(by, 0), _]) => {
                in_page(register, by.into()).map(Target::Address)
            }
            (_, [_, Operand::RegPreIndex(register, by, false), ..]) => in_page(register, by as u64).map(Target::Memory),
            _ => None,
        }
    };
    Some((4, text, target))
}
