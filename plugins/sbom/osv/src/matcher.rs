//! Checks packages against records one at a time, keeping only what concerns them.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;

use crate::record::Affected;
use crate::{Ecosystem, Finding, Package, Record, finding, range};

/// How many findings and doubts are kept.
pub const MOST_MATCHES: usize = 20_000;
/// The name that stands for every package of an ecosystem.
const EVERY: &str = "*";

/// A record that names a package, and does not tell whether this version is affected.
#[derive(Debug)]
pub struct Doubt {
    /// The package's place in the list that was checked.
    pub package: usize,
    /// The record's.
    pub id: String,
    /// Why not.
    pub reason: String,
}

/// What the records said.
#[derive(Debug, Default)]
pub struct Matches {
    /// Worst first.
    pub findings: Vec<Finding>,
    /// Those that no finding under another id settles.
    pub doubts: Vec<Doubt>,
    /// There were more than [`MOST_MATCHES`].
    pub is_cut: bool,
    /// For each ecosystem, how many records were offered that still stand, and when the latest was modified.
    pub coverage: BTreeMap<Ecosystem, (usize, Option<Timestamp>)>,
}

/// An audit under way.
pub struct Matcher<'a> {
    packages: &'a [Package],
    by_name: BTreeMap<(Ecosystem, String), Vec<usize>>,
    by_id: BTreeMap<String, Said>,
    kept: usize,
    matches: Matches,
}

/// What one record says of the packages.
#[derive(Default)]
struct Said {
    modified: Option<Timestamp>,
    findings: Vec<Finding>,
    doubts: Vec<Doubt>,
}

impl<'a> Matcher<'a> {
    /// Findings name a package by its place in `packages`.
    pub fn new(packages: &'a [Package]) -> Self {
        let mut by_name: BTreeMap<_, Vec<usize>> = BTreeMap::new();
        for (index, Package { ecosystem, name, .. }) in packages.iter().enumerate() {
            for key in [ecosystem.key(name), EVERY.to_owned()] {
                by_name.entry((*ecosystem, key)).or_default().push(index);
            }
        }
        Self { packages, by_name, by_id: BTreeMap::new(), kept: 0, matches: Matches::default() }
    }

    /// Judges every package by a record. Of two with one id, the later stands.
    pub fn offer(&mut self, record: &Record) {
        let modified = record.modified.parse().ok();
        let ecosystems: BTreeSet<Ecosystem> = record.affected().filter_map(|entry| Some(name_in(entry)?.0)).collect();
        for ecosystem in ecosystems.into_iter().filter(|_| !record.is_withdrawn()) {
            let (count, latest) = self.matches.coverage.entry(ecosystem).or_default();
            (*count, *latest) = (*count + 1, modified.max(*latest));
        }
        let named = self.entries(record);
        let earlier = self.by_id.get(&record.id);
        if earlier.map_or(named.is_empty(), |earlier| earlier.modified > modified) {
            return;
        }
        let mut said = Said { modified, ..Said::default() };
        for (index, entries) in named.into_iter().filter(|_| !record.is_withdrawn()) {
            let package = &self.packages[index];
            match range::affects(&entries, package) {
                Ok(false) => {}
                _ if !self.has_room() => break,
                Ok(true) => said.findings.push(Finding::new(index, package, record, &entries)),
                Err(reason) => said.doubts.push(Doubt { package: index, id: record.id.clone(), reason }),
            }
        }
        let kept = self.by_id.entry(record.id.clone()).or_default();
        if kept.modified == modified {
            // Neither copy is the later, so both are heard.
            kept.findings.append(&mut said.findings);
            kept.doubts.append(&mut said.doubts);
        } else {
            *kept = said;
        }
    }

    /// Takes a service's word that `id` affects these packages. The record, if it could be had, adds the details.
    pub fn accept(&mut self, id: &str, record: Option<&Record>, packages: &BTreeSet<usize>) {
        if record.is_some_and(Record::is_withdrawn) {
            return;
        }
        let mut named = record.map(|record| self.entries(record)).unwrap_or_default();
        for &index in packages {
            if !self.has_room() {
                return;
            }
            let (package, entries) = (&self.packages[index], named.remove(&index).unwrap_or_default());
            let mut finding = record
                .map_or_else(|| Finding::bare(index, id), |record| Finding::new(index, package, record, &entries));
            finding.is_confirmed = range::affects(&entries, package) == Ok(true);
            self.by_id.entry(id.to_owned()).or_default().findings.push(finding);
        }
    }

    /// Merges aliases, and sorts.
    pub fn finish(self) -> Matches {
        let (findings, doubts): (Vec<_>, Vec<_>) =
            self.by_id.into_values().map(|said| (said.findings, said.doubts)).unzip();
        let mut findings = finding::merged(findings.into_iter().flatten().collect());
        findings.sort_by_cached_key(|finding| {
            (Reverse(finding.severity), &self.packages[finding.package].name, finding.package, finding.id.clone())
        });
        let found: BTreeSet<_> =
            findings.iter().flat_map(|one| one.ids().map(|id| (one.package, id.clone()))).collect();
        let doubts = doubts.into_iter().flatten().filter(|doubt| !found.contains(&(doubt.package, doubt.id.clone())));
        Matches { findings, doubts: doubts.collect(), ..self.matches }
    }

    /// The record's entries for each package that it names.
    fn entries<'r>(&self, record: &'r Record) -> BTreeMap<usize, Vec<&'r Affected>> {
        let mut named: BTreeMap<usize, Vec<_>> = BTreeMap::new();
        for entry in record.affected() {
            let key = name_in(entry).map(|(ecosystem, name)| (ecosystem, ecosystem.key(name)));
            for &index in key.and_then(|key| self.by_name.get(&key)).into_iter().flatten() {
                named.entry(index).or_default().push(entry);
            }
        }
        named
    }

    fn has_room(&mut self) -> bool {
        self.kept += 1;
        self.matches.is_cut = self.kept > MOST_MATCHES;
        !self.matches.is_cut
    }
}

fn name_in(entry: &Affected) -> Option<(Ecosystem, &str)> {
    let package = entry.package.as_ref()?;
    Some((Ecosystem::named(package.ecosystem.trim())?, package.name.trim()))
}
