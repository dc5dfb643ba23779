//! What an audit could not check. With any of it, the verdict is not "clean".

use std::collections::{BTreeMap, BTreeSet};

use toolcrib_sdk::{Value, json};

use super::scope::Scope;

const REASONS_SHOWN: usize = 12;
const SUBJECTS_SHOWN: usize = 4;
/// A folder may hold a million unreadable files.
const MOST_KEPT: usize = 1000;

/// In the order that they are shown.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    Service,
    Database,
    Limit,
    Inventory,
    Ecosystem,
    Source,
    Version,
    Record,
}

/// Its words are fit to be shown.
#[derive(Default)]
pub(super) struct Gaps {
    by_reason: BTreeMap<(Kind, String), Subjects>,
    skipped: BTreeSet<usize>,
}

#[derive(Default)]
struct Subjects {
    first: Vec<String>,
    count: usize,
}

impl Gaps {
    pub(super) fn add(&mut self, kind: Kind, reason: impl Into<String>, subject: Option<String>) {
        let mut key = (kind, reason.into());
        if self.by_reason.len() >= MOST_KEPT && !self.by_reason.contains_key(&key) {
            key.1 = "For other reasons".to_owned();
        }
        let subjects = self.by_reason.entry(key).or_default();
        subjects.count += usize::from(subject.is_some());
        subjects.first.extend(subject.filter(|_| subjects.count <= MOST_KEPT));
    }

    /// A gap that leaves one of the scope's packages unchecked.
    pub(super) fn skip(&mut self, kind: Kind, reason: impl Into<String>, scope: &Scope, package: usize) {
        self.skipped.insert(package);
        self.add(kind, reason, Some(scope.label(package)));
    }

    pub(super) fn skipped(&self) -> usize {
        self.skipped.len()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.by_reason.is_empty()
    }

    pub(super) fn lines(&self) -> Vec<String> {
        let line = |((_, reason), subjects): (&(Kind, String), &Subjects)| {
            let names = subjects.first[..subjects.count.min(SUBJECTS_SHOWN)].join(", ");
            match subjects.count {
                0 => format!("- {reason}"),
                1..=SUBJECTS_SHOWN => format!("- {names}: {reason}"),
                count => format!("- {names} and {} more: {reason}", count - SUBJECTS_SHOWN),
            }
        };
        let rest = self.by_reason.len().saturating_sub(REASONS_SHOWN);
        let more = (rest > 0).then(|| format!("- and {rest} more, which the data lists"));
        self.by_reason.iter().take(REASONS_SHOWN).map(line).chain(more).collect()
    }

    pub(super) fn data(&self) -> Value {
        let one = |((kind, reason), subjects): (&(Kind, String), &Subjects)| json!({ "kind": kind.word(), "reason": reason, "count": subjects.count, "subjects": subjects.first });
        self.by_reason.iter().map(one).collect()
    }
}

impl Kind {
    fn word(self) -> &'static str {
        match self {
            Self::Service => "service",
            Self::Database => "database",
            Self::Limit => "limit",
            Self::Inventory => "inventory",
            Self::Ecosystem => "ecosystem",
            Self::Source => "source",
            Self::Version => "version",
            Self::Record => "record",
        }
    }
}
