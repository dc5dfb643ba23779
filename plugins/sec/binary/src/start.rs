//! Finds the code that a caller means.

use crate::{Binary, List, Region, Symbol};

/// Stored code.
#[derive(Clone)]
pub struct Span {
    /// The section or segment that it is in.
    pub region: Region,
    /// Its first address.
    pub start: u64,
    /// Where its function ends, if it is one.
    pub end: Option<u64>,
    /// Whether that end is only where the next symbol starts.
    pub guessed: bool,
    /// Whether its symbol names the code that chooses a function at load time, as glibc's `memcpy` does.
    pub resolver: bool,
    /// In an unlinked file, whose addresses repeat, the index of its section.
    pub section: Option<usize>,
}

/// Why there is no such code.
pub enum Miss {
    /// No symbol has the name. These have it within theirs.
    Symbol(Vec<String>),
    /// The symbol's code is in another library, or in this export of one.
    Elsewhere(Option<String>),
    /// The symbol's value is a position among each thread's variables, and no address.
    ThreadLocal,
    /// No section has the name.
    Section,
    /// Nothing is loaded at this address.
    Unmapped(u64),
    /// The file holds no bytes for this address, in this region.
    Blank(u64, String),
}

impl Symbol {
    /// Its address, if that is a place in the program and its name is worth showing. ARM marks code and data with `$x`
    /// and `$d`.
    pub(crate) fn place(&self) -> Option<u64> {
        let placed = !self.traits.iter().any(|word| ["thread-local", "absolute"].contains(word));
        let marker = ["$x", "$d"].contains(&self.name.split('.').next().unwrap_or_default());
        self.address.filter(|_| placed && !marker)
    }
}

impl Binary {
    /// From an address, which is looked for in `section` if there is one. With only a section, from its start.
    pub fn span(&self, section: Option<&str>, address: Option<u64>) -> Result<Span, Miss> {
        let index = match section {
            Some(name) => {
                let named = |it: &Region| it.name == name || it.name.split_once(',').is_some_and(|it| it.1 == name);
                Some(self.sections.iter().position(named).ok_or(Miss::Section)?)
            }
            None if self.unlinked => {
                self.sections.iter().position(|it| it.access[2] && it.contains(address.unwrap_or(0)))
            }
            None => None,
        };
        self.span_in(index, address)
    }

    fn span_in(&self, section: Option<usize>, address: Option<u64>) -> Result<Span, Miss> {
        let region = section.and_then(|index| self.sections.get(index));
        let start = address.or(region.map(|region| region.address)).unwrap_or(0);
        let region = match region {
            Some(region) => region.clone(),
            None => self.as_loaded(start).ok_or(Miss::Unmapped(start))?,
        };
        if !region.contains(start) && address.is_some() {
            return Err(Miss::Unmapped(start));
        }
        let (offset, length) = region.stored(start);
        if length == 0 || offset >= self.source.end {
            return Err(Miss::Blank(start, region.name));
        }
        let section = section.filter(|_| self.unlinked);
        Ok(Span { region, start, end: None, guessed: false, resolver: false, section })
    }

    /// A section's header can lie about its bytes, since no loader reads it. Then the segment is what runs.
    fn as_loaded(&self, address: u64) -> Option<Region> {
        let region = self.region_at(address)?;
        let segment = self.segments.iter().find(|segment| segment.contains(address));
        Some(segment.filter(|segment| segment.stored(address).0 != region.stored(address).0).unwrap_or(region).clone())
    }

    /// A function, by its name with or without a version, or without the underscore that its compiler added.
    pub fn function(&self, name: &str) -> Result<Span, Miss> {
        let (mut best, mut near) = (None::<(u8, Symbol)>, Vec::new());
        for list in [List::Exports, List::Symbols, List::Imports] {
            self.each(list, |mut symbol| {
                let rank = match name.strip_prefix(&symbol.name) {
                    Some("") if symbol.version.starts_with("@@") => 0,
                    Some(rest) if rest.is_empty() || rest == symbol.version => 1,
                    _ if !self.format.starts_with("ELF") && symbol.name.strip_prefix('_') == Some(name) => 2,
                    _ => {
                        if near.len() < 5 && symbol.name.contains(name) && !near.contains(&symbol.name) {
                            near.push(symbol.name);
                        }
                        return;
                    }
                };
                symbol.address = symbol.address.filter(|_| list != List::Imports);
                let rank = rank + if symbol.address.is_some() { 0 } else { 3 };
                if best.as_ref().is_none_or(|best| rank < best.0) {
                    best = Some((rank, symbol));
                }
            });
        }
        let (_, symbol) = best.ok_or(Miss::Symbol(near))?;
        if symbol.traits.contains(&"thread-local") {
            return Err(Miss::ThreadLocal);
        }
        let start = symbol.address.ok_or(Miss::Elsewhere(symbol.forward.or(symbol.library)))?;
        let mut span = self.span_in(symbol.section.filter(|_| self.unlinked), Some(start))?;
        span.resolver = symbol.traits.contains(&"resolver");
        span.guessed = symbol.size == 0;
        span.end = if span.guessed { self.next_symbol(&span) } else { start.checked_add(symbol.size) };
        Ok(span)
    }

    fn next_symbol(&self, span: &Span) -> Option<u64> {
        let mut next = None;
        for list in [List::Exports, List::Symbols] {
            self.each(list, |symbol| {
                let later = span.place(&symbol).filter(|at| *at > span.start && span.region.contains(*at));
                next = next.into_iter().chain(later).min();
            });
        }
        next
    }
}

impl Span {
    /// A symbol's address, if it counts from where this span's do.
    pub(crate) fn place(&self, symbol: &Symbol) -> Option<u64> {
        symbol.place().filter(|_| self.section.is_none() || self.section == symbol.section)
    }
}
