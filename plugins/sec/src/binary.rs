//! `sec.binary`.

mod summary;

use std::io::Read;

use toolcrib_binary::{Binary, Flaw, List, Region, Symbol};
use toolcrib_kit::text::escaped;
use toolcrib_sdk::{Error, Output, Result, Value, json};

use crate::input::Input;
use crate::listing::{self, Page};
use crate::{BinaryArch, BinaryArgs, BinaryPart};

/// Bytes measured for entropy: in one section, and in all of a call's.
const MEASURED: (u64, u64) = (16 << 20, 256 << 20);

/// In one result. As JSON values, each takes about a kilobyte of memory.
pub const MOST_ROWS: usize = 50_000;

pub fn run(args: BinaryArgs) -> Result<Output> {
    let arch = args.arch.map(|arch| match arch {
        BinaryArch::X86 => "x86",
        BinaryArch::X8664 => "x86_64",
        BinaryArch::Arm64 => "arm64",
    });
    let binary = open(&args.path, arch, "Try sec.strings or sec.entropy.")?;
    let page = Page::new(args.offset, args.limit);
    let pattern = args.pattern.as_deref().map(str::to_lowercase);
    let wanted = |name: &str| pattern.as_ref().is_none_or(|pattern| name.to_lowercase().contains(pattern));
    let (mut rows, mut total) = (Rows::new(page), 0);
    let mut is_shown = |rows: &Rows| {
        total += 1;
        total > page.skip as u64 && rows.has_room()
    };
    let (list, plural) = match args.part {
        BinaryPart::Summary if pattern.is_some() => {
            return Err(Error::invalid("pattern narrows a list. Give part=sections, imports, exports or symbols."));
        }
        BinaryPart::Summary => return Ok(summary::of(&binary)),
        BinaryPart::Sections => (None, regions(&binary).1),
        BinaryPart::Imports => (Some(List::Imports), "imports"),
        BinaryPart::Exports => (Some(List::Exports), "exports"),
        BinaryPart::Symbols => (Some(List::Symbols), "symbols"),
    };
    if let Some(list) = list {
        binary.each(list, |symbol| {
            if (wanted(&symbol.name) || symbol.library.as_deref().is_some_and(wanted)) && is_shown(&rows) {
                rows.push(symbol_row(&symbol));
            }
        });
    } else {
        let (regions, _) = regions(&binary);
        for region in regions.iter().filter(|region| wanted(&region.name)) {
            if is_shown(&rows) {
                rows.push(region_row(&binary, region, regions.len().min(page.limit)));
            }
        }
    }
    let (gaps, matching) = (binary.gaps(), if pattern.is_some() { " with that in their names" } else { "" });
    let text = match args.part {
        _ if total == 0 && gaps.is_empty() => format!("No {plural}{matching}."),
        _ if total == 0 => format!("No {plural}{matching} could be read."),
        BinaryPart::Sections => format!("{REGION_COLUMNS}\n{}", rows.text),
        _ => rows.text,
    };
    let notes = Vec::from_iter(page.note(rows.data.len(), total, plural).filter(|_| total > 0));
    let mut data = json!({ "total": total });
    data[plural] = rows.data.into();
    Ok(listing::result(&text, data, &gaps, &notes))
}

/// `advice` is for a file that cannot be read as an executable.
pub fn open(path: &str, arch: Option<&str>, advice: &str) -> Result<Binary> {
    let input = Input::open(path)?;
    let (name, size) = (escaped(&input.path), input.size);
    let flaw = match Binary::open(input, size, arch) {
        Ok(binary) => return Ok(binary),
        Err(Flaw::NoSlice(slices)) => return Err(Error::not_found(format!("{name} has slices only for {slices}."))),
        Err(Flaw::Foreign) => format!("is not a PE, ELF or Mach-O file. It seems to be {}", likeness(path, size)?),
        Err(Flaw::Short) => "is cut short or damaged: its header runs past the end of the file".into(),
        Err(Flaw::Io(error)) => return Err(Error::failed(format!("Could not read {name}: {error}"))),
        Err(flaw) => format!("has a header that cannot be read: {flaw}"),
    };
    Err(Error::failed(format!("{name} {flaw}. {advice}")))
}

fn likeness(path: &str, size: u64) -> Result<String> {
    let mut start = Vec::new();
    Input::open(path)?.take(4096).read_to_end(&mut start).map_err(|error| Error::failed(error.to_string()))?;
    let described = toolcrib_media::describe(&start, size);
    let first_line = start.split(|byte| *byte == b'\n').next().unwrap_or_default();
    Ok(match toolcrib_media::picture(&start, size) {
        _ if size == 0 => "empty".into(),
        Some(_) => "a picture".into(),
        None if described.contains('(') || start.contains(&0) => {
            format!("a {}", described.trim_end_matches(". Not shown."))
        }
        None => format!("text, starting `{}`", shown(&String::from_utf8_lossy(first_line), 60)),
    })
}

/// Escaped, and no longer than `most` even then.
pub fn shown(text: &str, most: usize) -> String {
    toolcrib_kit::text::clip(&escaped(text), most)
}

/// A page, which long names end early.
pub struct Rows {
    pub text: String,
    pub data: Vec<Value>,
    page: Page,
    weight: usize,
}

impl Rows {
    pub fn new(page: Page) -> Self {
        Self { text: String::new(), data: Vec::new(), page, weight: 0 }
    }

    /// A row's data can be far longer than its line.
    pub fn has_room(&self) -> bool {
        self.page.has_room(self.data.len(), &self.text) && self.data.len() < MOST_ROWS && self.weight < 6 << 20
    }

    pub fn push(&mut self, (line, data): (String, Value)) {
        self.weight += line.len() + data.to_string().len();
        self.text += &line;
        self.text.push('\n');
        self.data.push(data);
    }
}

/// An object without its nulls.
pub fn present(mut data: Value) -> Value {
    if let Some(fields) = data.as_object_mut() {
        fields.retain(|_, value| !value.is_null());
    }
    data
}

/// Addresses are text in data too, since many readers of JSON lose the low bits of large numbers.
pub fn hex(number: u64) -> String {
    format!("{number:#x}")
}

fn symbol_row(symbol: &Symbol) -> (String, Value) {
    let Symbol { name, version, library, size, ordinal, forward, traits, .. } = symbol;
    let from = library.as_ref().map(|library| format!("{}!", library.rsplit('/').next().unwrap_or_default()));
    let words = [
        symbol.address.map(hex),
        Some(format!("{}{name}{version}", from.unwrap_or_default())),
        forward.as_ref().map(|forward| format!("-> {forward}")),
        ordinal.filter(|_| !name.starts_with('#')).map(|ordinal| format!("#{ordinal}")),
        Some(traits.join(" ")).filter(|traits| !traits.is_empty()),
        (*size > 0).then(|| format!("{size} bytes")),
    ];
    let data = json!({
        "name": name,
        "version": Some(version).filter(|version| !version.is_empty()),
        "library": library,
        "address": symbol.address.map(hex),
        "size": Some(size).filter(|size| **size > 0),
        "ordinal": ordinal,
        "forward": forward,
        "traits": traits,
    });
    (shown(&words.into_iter().flatten().collect::<Vec<_>>().join(" "), 4200), present(data))
}

const REGION_COLUMNS: &str = "name address size offset permissions entropy";

/// Segments stand in where a file has no sections.
fn regions(binary: &Binary) -> (&[Region], &'static str) {
    match binary.sections.is_empty() {
        true => (&binary.segments, "segments"),
        false => (&binary.sections, "sections"),
    }
}

/// One of `among` in the result.
fn region_row(binary: &Binary, region: &Region, among: usize) -> (String, Value) {
    let Region { name, address, size, offset, file_size, .. } = region;
    let entropy = binary.entropy(region, MEASURED.0.min(MEASURED.1 / among.max(1) as u64));
    let measure = entropy.map_or("-".into(), |it| format!("{}{:.2}", if it.sampled { "~" } else { "" }, it.bits));
    // PE pads what it stores, which is no news.
    let stored = if file_size < size { format!(" ({file_size} stored)") } else { String::new() };
    let permissions = region.permissions();
    let line = format!("{} {address:#x} {size} {offset:#x} {permissions} {measure}{stored}", shown(name, 200));
    let data = json!({
        "name": name,
        "address": hex(*address),
        "size": size,
        "offset": offset,
        "file_size": file_size,
        "permissions": permissions,
        "entropy": entropy.map(|it| (it.bits * 1000.0).round() / 1000.0),
        "sampled": entropy.and_then(|it| it.sampled.then_some(true)),
    });
    (line, present(data))
}
