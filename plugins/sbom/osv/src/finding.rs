//! One vulnerability of one package, however many records tell of it.

use std::collections::BTreeSet;

use crate::record::{Affected, Record};
use crate::version::Version;
use crate::{Package, Severity, range};

/// Its words come from records, and may hold any character.
#[derive(Clone, Debug, Default)]
pub struct Finding {
    /// The package's place in the list that was checked.
    pub package: usize,
    /// The id of its worst record.
    pub id: String,
    /// Its other ids.
    pub aliases: BTreeSet<String>,
    /// The worst that its records give.
    pub severity: Severity,
    /// One line, or empty.
    pub summary: String,
    /// RustSec's `unmaintained`, `unsound` or `notice`.
    pub informational: Option<String>,
    /// False if only the service says that the version is affected.
    pub is_confirmed: bool,
    fix: Option<(Version, String)>,
}

impl Finding {
    pub(crate) fn bare(package: usize, id: &str) -> Self {
        Self { package, id: id.to_owned(), ..Self::default() }
    }

    pub(crate) fn new(index: usize, package: &Package, record: &Record, entries: &[&Affected]) -> Self {
        let mut fields = entries.iter().filter_map(|entry| entry.database_specific.as_ref());
        Self {
            package: index,
            id: record.id.clone(),
            aliases: record
                .aliases
                .iter()
                .flatten()
                .filter(|id| !id.is_empty() && **id != record.id)
                .cloned()
                .collect(),
            severity: Severity::of(record, entries),
            summary: record.summary(),
            informational: fields.find_map(|fields| fields.informational.as_str()).map(str::to_owned),
            is_confirmed: true,
            fix: range::fix(entries, package),
        }
    }

    /// Its id, then its aliases.
    pub fn ids(&self) -> impl Iterator<Item = &String> {
        [&self.id].into_iter().chain(&self.aliases)
    }

    /// The lowest fixed version above the package's. Where records differ, the highest of theirs.
    pub fn fix(&self) -> Option<&str> {
        self.fix.as_ref().map(|(_, text)| text.as_str())
    }

    fn joined(self, other: Self) -> Self {
        let rank = |finding: &Self| (finding.severity, !finding.summary.is_empty());
        let (mut kept, rest) = if rank(&other) > rank(&self) { (other, self) } else { (self, other) };
        kept.aliases.extend(rest.aliases.into_iter().chain([rest.id]));
        kept.aliases.remove(&kept.id);
        kept.informational = kept.informational.or(rest.informational);
        kept.is_confirmed |= rest.is_confirmed;
        kept.fix = kept.fix.max(rest.fix);
        kept
    }
}

/// Joins each package's findings that share an id: the schema makes aliases symmetric and transitive.
pub(crate) fn merged(mut findings: Vec<Finding>) -> Vec<Finding> {
    findings.sort_by_key(|finding| finding.package);
    let mut all: Vec<Finding> = Vec::new();
    for finding in findings {
        let start = all.partition_point(|earlier| earlier.package < finding.package);
        let shares = |earlier: &mut Finding| finding.ids().any(|id| earlier.id == *id || earlier.aliases.contains(id));
        let same: Vec<Finding> = all.extract_if(start.., shares).collect();
        all.extend(same.into_iter().chain([finding]).reduce(Finding::joined));
    }
    all
}
