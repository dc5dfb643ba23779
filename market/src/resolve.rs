//! Chooses one version of each pack. No I/O.
//!
//! It searches depth first, in the order that candidates are offered. A dead end names the choices
//! that led to it, so the search jumps back over those that had no part.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use semver::Version;
use toolcrib_policy::{Error, ErrorKind, PackName, VersionRange};

use crate::wording::listed;

/// Ranges can encode a problem that no search would finish.
const MOST_TRIES: usize = 200_000;
const MOST_PACKS: usize = 256;
const MOST_VERSIONS_NAMED: usize = 8;

/// The versions of one pack.
#[derive(Debug, Default)]
pub(crate) struct Options {
    /// The best first.
    pub(crate) candidates: Vec<Arc<Candidate>>,
    /// What the user asked for.
    pub(crate) range: VersionRange,
    pub(crate) pre: bool,
}

#[derive(Debug)]
pub(crate) struct Candidate {
    pub(crate) version: Version,
    pub(crate) dependencies: BTreeMap<PackName, VersionRange>,
    pub(crate) market: Option<PackName>,
    /// Why it cannot be taken, to follow its version.
    pub(crate) bar: Option<String>,
    /// Whether the user has it, or named its file, so that the user's own range does not apply.
    pub(crate) is_at_hand: bool,
}

/// A pack's options, given the market of the first pack that needs it.
pub(crate) type Supply<'a> = &'a dyn Fn(&PackName, Option<&PackName>) -> Result<Options, Error>;
/// A version and what it needs.
pub(crate) type Present<'a> = BTreeMap<&'a PackName, (&'a Version, &'a BTreeMap<PackName, VersionRange>)>;
pub(crate) type Chosen = Vec<(PackName, Arc<Candidate>)>;

struct Search<'a> {
    roots: &'a [PackName],
    present: &'a Present<'a>,
    supply: Supply<'a>,
    known: BTreeMap<(PackName, Option<PackName>), Result<Arc<Options>, Error>>,
    chosen: Chosen,
    tries: usize,
}

struct DeadEnd {
    blame: BTreeSet<PackName>,
    why: Error,
}

/// The roots and all that they need, each before what it needs. Other packs that are `present` stay satisfied.
pub(crate) fn resolve(roots: &[PackName], present: &Present<'_>, supply: Supply<'_>) -> Result<Chosen, Error> {
    let mut search = Search { roots, present, supply, known: BTreeMap::new(), chosen: Vec::new(), tries: 0 };
    search.go_on().map_err(|dead_end| dead_end.why)?;
    Ok(search.chosen)
}

impl Search<'_> {
    fn go_on(&mut self) -> Result<(), DeadEnd> {
        let needed = self.chosen.iter().flat_map(|(_, candidate)| candidate.dependencies.keys());
        let Some(name) = self.roots.iter().chain(needed).find(|name| self.version(name).is_none()).cloned() else {
            return self.check_the_rest();
        };
        let needers: Chosen =
            self.chosen.iter().filter(|(_, chosen)| chosen.dependencies.contains_key(&name)).cloned().collect();
        let mut blame: BTreeSet<_> = needers.iter().map(|(name, _)| name.clone()).collect();
        let options = self.options(&name, &needers).map_err(|why| DeadEnd { blame: blame.clone(), why })?;
        let mut first = None;
        for candidate in options.candidates.iter().filter(|candidate| candidate.bar.is_none()) {
            self.tries += 1;
            if self.tries > MOST_TRIES || self.chosen.len() >= MOST_PACKS {
                let why = format!("The packs that `{}` needs are too many or too tangled to resolve.", self.roots[0]);
                return Err(DeadEnd { blame: BTreeSet::new(), why: Error::limit(why + " Name their versions.") });
            }
            if !fits(&name, candidate, &options, &needers) {
                continue;
            }
            self.chosen.push((name.clone(), candidate.clone()));
            let Err(mut dead_end) = self.check_needs(&name, candidate).and_then(|()| self.go_on()) else {
                return Ok(());
            };
            self.chosen.pop();
            if !dead_end.blame.remove(&name) {
                return Err(dead_end);
            }
            blame.append(&mut dead_end.blame);
            first.get_or_insert(dead_end.why);
        }
        Err(DeadEnd { blame, why: first.unwrap_or_else(|| nothing_fits(&name, &options, &needers)) })
    }

    fn version(&self, name: &PackName) -> Option<&Version> {
        self.chosen.iter().find(|(known, _)| known == name).map(|(_, candidate)| &candidate.version)
    }

    fn options(&mut self, name: &PackName, needers: &Chosen) -> Result<Arc<Options>, Error> {
        let (near, supply) = (needers.first().and_then(|(_, needer)| needer.market.clone()), self.supply);
        let known = self.known.entry((name.clone(), near.clone()));
        known.or_insert_with(|| supply(name, near.as_ref()).map(Arc::new)).clone().map_err(|mut error| {
            if let Some((needer, Candidate { version, .. })) = needers.first().map(|(name, needer)| (name, &**needer)) {
                error.message = format!("{needer} {version} needs `{name}`. {}", error.message);
            }
            error
        })
    }

    /// Whether what a candidate needs agrees with what is chosen already.
    fn check_needs(&self, name: &PackName, candidate: &Candidate) -> Result<(), DeadEnd> {
        for (needed, range) in &candidate.dependencies {
            if let Some(version) = self.version(needed).filter(|version| !range.admits_early(version)) {
                let why = format!("{name} {} needs {needed} {range}, which rules out {version}.", candidate.version);
                return Err(DeadEnd { blame: [name.clone(), needed.clone()].into(), why: Error::conflict(why) });
            }
        }
        Ok(())
    }

    /// Whether the packs that stay as they are still have what they need.
    fn check_the_rest(&self) -> Result<(), DeadEnd> {
        for (name, (own, needs)) in self.present.iter().filter(|(name, _)| self.version(name).is_none()) {
            for (needed, range) in *needs {
                let is_new = |version: &&Version| self.present.get(needed).is_none_or(|(before, _)| before != version);
                if let Some(version) =
                    self.version(needed).filter(is_new).filter(|version| !range.admits_early(version))
                {
                    let why = format!(
                        "{name} {own} is installed and needs {needed} {range}, which rules out {version}. \
                         Update or remove `{name}` first."
                    );
                    return Err(DeadEnd { blame: [needed.clone()].into(), why: Error::conflict(why) });
                }
            }
        }
        Ok(())
    }
}

/// A pre-release fits only if the user takes them, or a range names one.
fn fits(name: &PackName, candidate: &Candidate, options: &Options, needers: &Chosen) -> bool {
    let version = &candidate.version;
    let is_wanted = version.pre.is_empty() || candidate.is_at_hand || options.pre;
    is_in_range(name, candidate, options, needers)
        && (is_wanted || ranges(name, candidate, options, needers).any(|range| range.admits(version)))
}

fn is_in_range(name: &PackName, candidate: &Candidate, options: &Options, needers: &Chosen) -> bool {
    ranges(name, candidate, options, needers).all(|range| range.admits_early(&candidate.version))
}

fn ranges<'a>(
    name: &'a PackName,
    candidate: &Candidate,
    options: &'a Options,
    needers: &'a Chosen,
) -> impl Iterator<Item = &'a VersionRange> {
    let own = (!candidate.is_at_hand).then_some(&options.range);
    needers.iter().filter_map(move |(_, needer)| needer.dependencies.get(name)).chain(own)
}

fn nothing_fits(name: &PackName, options: &Options, needers: &Chosen) -> Error {
    let theirs = needers
        .iter()
        .map(|(by, needer)| format!("{} ({by} {} needs that)", needer.dependencies[name], needer.version));
    let own = Some(&options.range).filter(|range| !range.is_any()).map(|range| format!("{range} (you asked for that)"));
    let wants: Vec<_> = own.into_iter().chain(theirs).collect();
    let head = match wants.is_empty() {
        true => format!("No version of `{name}` can be installed."),
        false => format!("No version of `{name}` fits {}.", listed(&wants)),
    };
    let near = options.candidates.iter().filter(|candidate| is_in_range(name, candidate, options, needers));
    let near: Vec<_> = near.take(MOST_VERSIONS_NAMED).collect();
    let excuse = |candidate: &&Arc<Candidate>| {
        format!(
            " {} {}.",
            candidate.version,
            candidate.bar.as_deref().unwrap_or("is a pre-release: name it, or add `--pre`")
        )
    };
    let others = options.candidates.iter().filter(|candidate| candidate.bar.is_none()).take(MOST_VERSIONS_NAMED);
    let others: Vec<_> = others.map(|candidate| candidate.version.to_string()).collect();
    let rest = if others.is_empty() { String::new() } else { format!(" There is {}.", listed(&others)) };
    let kind =
        if near.iter().any(|candidate| candidate.bar.is_some()) { ErrorKind::Denied } else { ErrorKind::NotFound };
    Error::new(kind, head + &near.iter().map(excuse).collect::<String>() + &rest)
}

#[cfg(test)]
mod tests;
