//! Gathers what was found in each command into one verdict.

use toolcrib_policy::{CommandSettings, Unlisted};

use crate::Verdict;

/// How many reasons a question gives.
const MOST_REASONS: usize = 5;
/// A command with more subjects than this asks every time.
const MOST_SUBJECTS: usize = 32;

#[derive(Default)]
pub(crate) struct Findings {
    denial: Option<Verdict>,
    reasons: Vec<String>,
    subjects: Vec<String>,
    /// A standing approval must cover every part that asks, so one part without a subject leaves none.
    asks_every_time: bool,
    allowed: Option<String>,
    /// The first part that cannot be named, whether or not that matters to the user's rules.
    pub(crate) first_unknown: Option<String>,
}

impl Findings {
    pub(crate) fn allow(&mut self, why: impl FnOnce() -> String) {
        self.allowed.get_or_insert_with(why);
    }

    pub(crate) fn ask(&mut self, why: String, subject: Option<String>) {
        if !self.reasons.contains(&why) {
            // What can never be remembered is what the person most needs to see.
            let at = if subject.is_none() && !self.asks_every_time { 0 } else { self.reasons.len() };
            self.reasons.insert(at, why);
            self.reasons.truncate(MOST_REASONS);
        }
        match subject {
            Some(subject) if self.subjects.contains(&subject) => {}
            Some(subject) if self.subjects.len() < MOST_SUBJECTS => self.subjects.push(subject),
            _ => self.asks_every_time = true,
        }
    }

    pub(crate) fn deny(&mut self, why: String, remedy: &str) {
        self.denial.get_or_insert_with(|| Verdict::Deny { why, remedy: remedy.to_owned() });
    }

    /// Something runs that cannot be named. That matters only if the user has rules that it might break.
    pub(crate) fn unknown(&mut self, what: &str, settings: &CommandSettings) {
        self.first_unknown.get_or_insert_with(|| what.to_owned());
        if settings.others == Unlisted::Deny {
            let why = format!("{what}, and `others` under [commands] is \"deny\"");
            self.deny(why, "Write the command out in plain shell, with each program named.");
        } else if settings.others == Unlisted::Ask || !settings.ask.is_empty() || !settings.deny.is_empty() {
            self.ask(format!("{what}, so it cannot be checked against the rules under [commands]"), None);
        }
    }

    pub(crate) fn verdict(self) -> Verdict {
        match self.denial {
            Some(denial) => denial,
            None if self.reasons.is_empty() => {
                Verdict::Allow { why: self.allowed.unwrap_or_else(|| "The guard has no objection".to_owned()) }
            }
            None => Verdict::Ask {
                why: self.reasons.join(". "),
                subjects: if self.asks_every_time { Vec::new() } else { self.subjects },
            },
        }
    }
}
