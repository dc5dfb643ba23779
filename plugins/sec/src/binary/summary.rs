//! What an analyst wants to know first.

use md5::{Digest, Md5};
use toolcrib_binary::{Binary, List, Symbol};
use toolcrib_sdk::{Output, Value, json};

use super::{REGION_COLUMNS, hex, region_row, regions, shown};
use crate::listing;

const SECTIONS: usize = 40;
const LIBRARIES: usize = 30;
/// Shared among the libraries.
const IMPORTS: usize = 120;
const EXPORTS: usize = 12;
const NAME: usize = 50;

/// The first few names of many.
#[derive(Default)]
struct Sample {
    names: Vec<String>,
    count: usize,
}

impl Sample {
    fn add(&mut self, name: &str) {
        self.count += 1;
        if self.names.len() < IMPORTS {
            self.names.push(shown(name, NAME));
        }
    }

    fn line(&self, label: &str, most: usize) -> String {
        let names = &self.names[..self.names.len().min(most)];
        let more = if self.count > names.len() { " …" } else { "" };
        format!("{label} ({}){}{}{more}", self.count, if names.is_empty() { "" } else { ": " }, names.join(" "))
    }
}

pub fn of(binary: &Binary) -> Output {
    let mut groups: Vec<(String, Sample)> = Vec::new();
    let (mut imports, mut imphash) = (0, Imphash::new(binary));
    binary.each(List::Imports, |import| {
        imports += 1;
        imphash.add(&import);
        let delayed = if import.traits.contains(&"delayed") { ", delayed" } else { "" };
        let label = import.library.map_or("any library".into(), |library| library + delayed);
        if groups.len() < LIBRARIES && groups.iter().all(|group| group.0 != label) {
            groups.push((label.clone(), Sample::default()));
        }
        if let Some((_, sample)) = groups.iter_mut().find(|group| group.0 == label) {
            sample.add(&import.name);
        }
    });
    let (mut exports, mut symbols) = (Sample::default(), 0u64);
    binary.each(List::Exports, |export| exports.add(&export.name));
    binary.each(List::Symbols, |_| symbols += 1);

    let order = if binary.big_endian { ", big-endian" } else { "" };
    let mut lines = vec![format!("{} {}, {}{order}", binary.format, binary.kind, binary.arch)];
    if let Some(entry) = binary.entry {
        let region = binary.region_at(entry).map(|it| format!("in {} ({})", shown(&it.name, NAME), it.permissions()));
        lines.push(format!("entry: {entry:#x} {}", region.as_deref().unwrap_or("outside the file's segments")));
    }
    if !binary.hardening.is_empty() {
        lines.push(format!("hardening: {}", binary.hardening.join(", ")));
    }
    let mut facts = binary.facts.clone();
    facts.extend(imphash.finish().filter(|_| binary.gaps().is_empty()).map(|hash| ("imphash", hash)));
    lines.extend(facts.iter().map(|(label, value)| format!("{label}: {}", shown(value, 500))));
    // PE names each import's library, so there the groups below say the same.
    let ungrouped = |library: &String| groups.iter().all(|group| !group.0.starts_with(library));
    if binary.libraries.iter().any(ungrouped) {
        let names = binary.libraries.iter().take(LIBRARIES).map(|name| shown(name, 100)).collect();
        lines.push(Sample { names, count: binary.libraries.len() }.line("libraries", LIBRARIES));
    }

    let (regions, plural) = regions(binary);
    let first = &regions[..regions.len().min(SECTIONS)];
    let (rows, data): (Vec<_>, Vec<_>) = first.iter().map(|it| region_row(binary, it, first.len())).unzip();
    lines.push(format!("{plural} ({}): {REGION_COLUMNS}", regions.len()));
    lines.extend(rows.iter().map(|row| format!("  {row}")));

    let mut cut = Vec::from_iter((regions.len() > SECTIONS).then_some("sections"));
    let each = IMPORTS / groups.len().max(1);
    lines.push(format!("imports ({imports})"));
    lines.extend(groups.iter().map(|(label, sample)| format!("  {}", sample.line(&shown(label, 100), each))));
    cut.extend((groups.iter().map(|group| group.1.count.min(each)).sum::<usize>() < imports).then_some("imports"));
    lines.push(exports.line("exports", EXPORTS));
    cut.extend((exports.count > EXPORTS).then_some("exports"));
    lines.push(format!("symbols ({symbols})"));
    cut.extend((symbols > 0).then_some("symbols"));

    let notes = Vec::from_iter((!cut.is_empty()).then(|| format!("For a whole list, give part={}.", cut.join(" or "))));
    let facts = facts.into_iter().map(|(label, value)| (label.replace(' ', "_"), Value::from(value)));
    let mut summary = json!({
        "format": binary.format,
        "kind": binary.kind,
        "arch": binary.arch,
        "big_endian": binary.big_endian,
        "entry": binary.entry.map(hex),
        "hardening": binary.hardening,
        "facts": Value::from_iter(facts),
        "libraries": binary.libraries[..binary.libraries.len().min(1000)],
        "counts": { "sections": binary.sections.len(), "imports": imports, "exports": exports.count, "symbols": symbols },
    });
    summary[plural] = data.into();
    listing::result(&lines.join("\n"), summary, &binary.gaps(), &notes)
}

/// The hash of a PE's imports by which analysts group samples, as pefile defines it.
struct Imphash {
    hash: Option<Md5>,
    started: bool,
}

impl Imphash {
    fn new(binary: &Binary) -> Self {
        Self { hash: binary.format.starts_with("PE").then(Md5::new), started: false }
    }

    fn add(&mut self, import: &Symbol) {
        let Some(hash) = self.hash.as_mut().filter(|_| !import.traits.contains(&"delayed")) else { return };
        let library = import.library.as_deref().unwrap_or_default().to_lowercase();
        let stem = [".dll", ".ocx", ".sys"].iter().find_map(|end| library.strip_suffix(end)).unwrap_or(&library);
        let name = match import.ordinal {
            // pefile has tables of these libraries' names. Without them, the hash would match nobody else's.
            Some(_) if ["ws2_32", "wsock32", "oleaut32"].contains(&stem) => return self.hash = None,
            Some(ordinal) => format!("ord{ordinal}"),
            None => import.name.to_lowercase(),
        };
        hash.update(format!("{}{stem}.{name}", if self.started { "," } else { "" }));
        self.started = true;
    }

    fn finish(self) -> Option<String> {
        self.hash.filter(|_| self.started).map(|hash| ::hex::encode(hash.finalize()))
    }
}
