//! `sec.disasm`.

use toolcrib_binary::{Arch, Binary, Instruction, Miss, Span, Syntax};
use toolcrib_kit::text::escaped;
use toolcrib_sdk::{Error, Output, Result, Value, json};

use crate::binary::{MOST_ROWS, Rows, hex, open, present, shown};
use crate::input::Input;
use crate::listing::{self, Page};
use crate::{DisasmArch, DisasmArgs, DisasmSyntax};

pub fn run(args: DisasmArgs) -> Result<Output> {
    let asked = args.arch.map(|arch| match arch {
        DisasmArch::X86 => "x86",
        DisasmArch::X8664 => "x86_64",
        DisasmArch::Arm64 => "arm64",
    });
    let raw = args.raw.unwrap_or(false);
    let binary = if raw {
        let input = Input::open(&args.path)?;
        let size = input.size;
        Binary::raw(input, size)
    } else {
        open(&args.path, asked, "To take it as bare code, give raw=true and arch.")?
    };
    // Asking for another than the file's own is how to read 64-bit code that a 32-bit program jumps to.
    let name = asked.unwrap_or(&binary.arch);
    let arch = Arch::named(name).ok_or_else(|| match raw {
        true => Error::invalid("Raw bytes need arch: x86, x86_64 or arm64."),
        false => Error::failed(format!("Its code is {name}. Only x86, x86_64 and arm64 can be disassembled.")),
    })?;
    let span = span(&binary, &args)?;
    let syntax = if args.syntax == DisasmSyntax::Att { Syntax::Att } else { Syntax::Intel };
    let limit = usize::try_from(args.limit).unwrap_or(usize::MAX).min(MOST_ROWS);
    let run = binary.disassemble(&span, arch, syntax, limit);

    let (mut rows, mut next, mut invalid) = (Rows::new(Page { skip: 0, limit }), run.next, 0);
    for instruction in &run.instructions {
        if !rows.has_room() {
            next = Some(instruction.address);
            break;
        }
        invalid += usize::from(instruction.text.is_none());
        rows.push(row(instruction));
    }
    let region = escaped(&span.region.name);
    let mut notes = Vec::new();
    if !raw && name != binary.arch {
        notes.push(format!("Read as {name}, though the file says {}.", binary.arch));
    }
    if !raw && !span.region.access[2] {
        notes.push(format!("{region} is not executable, so this may be data."));
    }
    if span.resolver {
        notes.push("This is a resolver: it runs at load time, and returns the function that calls will reach.".into());
    }
    if binary.unlinked {
        notes.push("It is not linked, so the addresses of other functions and of data are not filled in.".into());
    }
    if invalid > 0 {
        notes.push(format!("{invalid} could not be decoded. They may be data, or packed."));
    }
    notes.push(match (next, span.end) {
        (Some(next), end) => {
            let section = if binary.unlinked { format!("section={region} ") } else { String::new() };
            let end = end.filter(|_| !span.guessed).map(|end| format!(" The function ends at {end:#x}."));
            format!("Go on with {section}address={next:#x}.{}", end.unwrap_or_default())
        }
        (None, Some(_)) if span.guessed => "The next symbol starts here.".into(),
        (None, Some(end)) if span.region.contains(end - 1) && binary.gaps().is_empty() => "End of the function.".into(),
        (None, Some(_)) => "End of the function, or of what the file has of it.".into(),
        (None, None) => format!("End of {region}."),
    });
    let within = run.within.as_ref().map(|within| format!(", from {}", escaped(within))).unwrap_or_default();
    let text = format!("{name} in {region}{within}\n{}", rows.text);
    let mut data = json!({ "arch": name, "region": span.region.name, "next": next.map(hex) });
    data["instructions"] = rows.data.into();
    Ok(listing::result(&text, data, &binary.gaps(), &notes))
}

fn span(binary: &Binary, args: &DisasmArgs) -> Result<Span> {
    let (section, address) = (args.section.as_deref(), args.address.as_deref().map(number).transpose()?);
    let raw = args.raw.unwrap_or(false);
    let found = match &args.symbol {
        _ if raw && (args.symbol.is_some() || section.is_some()) => {
            return Err(Error::invalid("Raw bytes have no symbols or sections. Give address, a position in the file."));
        }
        Some(_) if section.is_some() || address.is_some() => {
            return Err(Error::invalid("Give symbol alone, without address or section."));
        }
        Some(symbol) => binary.function(symbol),
        None if raw || section.is_some() || address.is_some() => binary.span(section, address),
        None if binary.entry.is_some() => binary.span(None, binary.entry),
        None => {
            let mut code = binary.sections.iter().filter(|section| section.access[2] && section.file_size > 0);
            match code.clone().find(|section| section.name.ends_with("text")).or_else(|| code.next()) {
                Some(section) => binary.span(Some(&section.name), None),
                None => return Err(Error::failed("It has no entry point or section of code. Give symbol or address.")),
            }
        }
    };
    let symbol = shown(args.symbol.as_deref().unwrap_or_default(), 200);
    found.map_err(|miss| {
        let message = match miss {
            Miss::Symbol(near) if near.is_empty() => {
                format!("No symbol is named {symbol}. List them with sec.binary part=symbols or part=exports.")
            }
            Miss::Symbol(near) => {
                let near: Vec<_> = near.iter().map(|name| shown(name, 200)).collect();
                format!("No symbol is named {symbol}. These contain it: {}.", near.join(", "))
            }
            Miss::Elsewhere(place) => {
                let place = place.map_or("another file".into(), |place| shown(&place, 200));
                format!("The code of {symbol} is not here, but in {place}.")
            }
            Miss::ThreadLocal => format!("{symbol} is a thread-local variable, and has no code."),
            Miss::Section => "No section has that name. List them with sec.binary part=sections.".into(),
            Miss::Unmapped(at) if raw => format!("The file ends before position {at:#x}."),
            Miss::Unmapped(at) => {
                let place = section.map_or("the file's segments".into(), escaped);
                format!("{at:#x} is outside {place}. For their addresses, use sec.binary part=sections.")
            }
            Miss::Blank(at, region) => format!("The file stores no bytes for {at:#x}, in {}.", escaped(&region)),
        };
        let partial =
            binary.gaps().first().map(|gap| format!(" The file is damaged, so this proves little: {}.", escaped(gap)));
        Error::not_found(message + &partial.unwrap_or_default())
    })
}

/// Bare digits could be either base, and the wrong one would give plausible code.
fn number(text: &str) -> Result<u64> {
    let digits = text.strip_prefix("0x").or_else(|| text.strip_prefix("0X")).or((text == "0").then_some(text));
    let number = digits.and_then(|digits| u64::from_str_radix(digits, 16).ok());
    number.ok_or_else(|| Error::invalid("Write address in hexadecimal, with its prefix: 0x401000."))
}

fn row(instruction: &Instruction) -> (String, Value) {
    let Instruction { address, text, label, refers, .. } = instruction;
    let bytes = ::hex::encode(&instruction.bytes);
    let heading = label.as_ref().map(|label| format!("{}:\n", escaped(label))).unwrap_or_default();
    let remark = refers.as_ref().map(|refers| format!(" ; {}", escaped(refers))).unwrap_or_default();
    let line = format!("{heading}{address:#x} {bytes} {}{remark}", text.as_deref().unwrap_or("(bad)"));
    (line, present(json!({ "address": hex(*address), "bytes": bytes, "text": text, "label": label, "refers": refers })))
}
