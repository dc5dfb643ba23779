//! Matches rules against bytes, in bounded memory and time.

use std::collections::{BTreeSet, HashSet};
use std::time::Duration;

use boreal::MetadataValue;
use boreal::scanner::{CallbackEvents, EvaluatedRule, ScanCallbackResult, ScanEvent, ScanParams};

use crate::compile::WITNESS;
use crate::{Rules, unfixed};

/// For one string, as in YARA.
const MOST_MATCHES: usize = 1_000_000;
/// For all strings together, in one pass. A match takes 24 bytes in a guest.
const ROOM_FOR_MATCHES: usize = 1 << 20;
/// However many strings share that room.
const LEAST_MATCHES: usize = 16;
/// How many places one rule's strings give together.
const MOST_PLACES: usize = 10_000;

/// What the rules found in some bytes.
#[derive(Default)]
pub struct Scan {
    /// Global rules first, and then in the order of their text.
    pub hits: Vec<Hit>,
    /// How many matches of a string were kept.
    pub cap: usize,
    /// Each string that reached the cap, as `rule:$name`. A condition that counts or places it may be wrong.
    pub capped: BTreeSet<String>,
    /// If time ran out: the first rule that was not decided. Nor was any after it.
    pub stopped_at: Option<String>,
    /// If it ran out over the patterns with no fixed bytes: the slowest, as `rule:$name`. No rule was decided.
    pub too_slow: Option<String>,
}

/// A rule that matched.
#[allow(missing_docs, reason = "YARA's own words")]
pub struct Hit {
    pub rule: String,
    pub namespace: String,
    pub tags: Vec<String>,
    pub meta: Vec<(String, Meta)>,
    pub strings: Vec<Matched>,
}

/// A value under `meta:`.
#[allow(missing_docs, reason = "YARA's own words")]
pub enum Meta {
    Text(String),
    Integer(i64),
    Boolean(bool),
}

/// A string that was found.
pub struct Matched {
    /// With its `$`.
    pub name: String,
    /// How often, up to the cap.
    pub count: usize,
    /// The first of them.
    pub places: Vec<Place>,
}

/// Where a string was found.
pub struct Place {
    /// From the start of the bytes.
    pub offset: usize,
    /// In bytes.
    pub length: usize,
    /// The key, for an `xor` string.
    pub xor: Option<u8>,
}

impl Rules {
    /// Gives the first `places` of each string. It takes up to three passes, and `time` is for each.
    pub fn scan(&mut self, bytes: &[u8], places: usize, time: Duration) -> Scan {
        let counts = match unfixed::count_all(&self.tally.unfixed, bytes, MOST_MATCHES, time) {
            Ok(counts) => counts,
            Err(slowest) => return Scan { too_slow: Some(slowest), ..Scan::default() },
        };
        // boreal has one cap for every string. So the room is first shared among all, and then among those that need it.
        let share = |strings: usize| (ROOM_FOR_MATCHES / strings.max(1)).clamp(LEAST_MATCHES, MOST_MATCHES);
        let (first, wanting) = self.pass(bytes, places, time, &counts, share(self.tally.strings));
        if wanting == 0 || first.stopped_at.is_some() || bytes.len() < first.cap || share(wanting) <= first.cap {
            return first;
        }
        drop(first);
        self.pass(bytes, places, time, &counts, share(wanting)).0
    }

    /// Also says how many strings reached the cap, at most. `counts` are of the patterns with no fixed bytes.
    fn pass(&mut self, bytes: &[u8], places: usize, time: Duration, counts: &[usize], cap: usize) -> (Scan, usize) {
        let events =
            CallbackEvents::RULE_MATCH | CallbackEvents::RULE_NO_MATCH | CallbackEvents::STRING_REACHED_MATCH_LIMIT;
        let params = ScanParams::default()
            .compute_full_matches(true)
            .include_not_matched_rules(true)
            .callback_events(events)
            .match_max_length(0)
            .string_max_nb_matches(cap as u32)
            .timeout_duration(Some(time));
        self.scanner.set_scan_params(params);

        let public = || self.scanner.rules().filter(|rule| !rule.is_private);
        let globals = public().take_while(|rule| rule.is_global).count();
        let mut scan = Scan { cap, ..Scan::default() };
        let (mut global_hits, mut holding) = (Vec::new(), HashSet::new());
        let (mut decided, mut full, mut announced) = (0, 0, HashSet::new());
        for (unfixed, _) in self.tally.unfixed.iter().zip(counts).filter(|(it, count)| it.is_private && **count >= cap)
        {
            full += 1;
            scan.capped.insert(unfixed.name.clone());
        }
        let outcome = self.scanner.scan_mem_with_callback(bytes, |event| {
            match event {
                ScanEvent::StringReachedMatchLimit(string) => {
                    full += 1;
                    announced.insert((string.rule_namespace, string.rule_name, string.string_name));
                    scan.capped.insert(format!("{}:${}", string.rule_name, string.string_name));
                }
                ScanEvent::RuleMatch(rule) | ScanEvent::RuleNoMatch(rule) => {
                    // A pattern with no fixed bytes reaches the cap unannounced.
                    for string in rule.matches.iter().filter(|string| string.matches.len() >= cap) {
                        full += usize::from(!announced.remove(&(rule.namespace, rule.name, string.name)));
                        scan.capped.insert(format!("{}:${}", rule.name, string.name));
                    }
                    if decided < globals {
                        global_hits.push(self.hit(&rule, bytes, places));
                    } else if rule.matched && rule.name == WITNESS {
                        holding.insert(rule.namespace);
                    } else if rule.matched {
                        scan.hits.push(self.hit(&rule, bytes, places));
                    }
                    decided += 1;
                }
                _ => {}
            }
            ScanCallbackResult::Continue
        });
        global_hits.retain(|hit| holding.contains(hit.namespace.as_str()));
        scan.hits.splice(..0, global_hits);
        // With bytes in memory and a callback that never aborts, only time can fail.
        if outcome.is_err() {
            let next = public().skip(decided).find(|rule| rule.name != WITNESS);
            scan.stopped_at = Some(next.map_or("(private)", |rule| rule.name).to_owned());
        }
        (scan, full)
    }

    fn hit(&self, rule: &EvaluatedRule, bytes: &[u8], places: usize) -> Hit {
        let word = |symbol| self.scanner.get_string_symbol(symbol).to_owned();
        let value = |value| match value {
            MetadataValue::Bytes(text) => {
                Meta::Text(String::from_utf8_lossy(self.scanner.get_bytes_symbol(text)).into())
            }
            MetadataValue::Integer(number) => Meta::Integer(number),
            MetadataValue::Boolean(truth) => Meta::Boolean(truth),
        };
        let places = places.min(MOST_PLACES / rule.matches.len().max(1));
        let strings = rule.matches.iter().map(|string| {
            let is_wide = string.has_xor_modifier
                && self.tally.wide_xors.contains(&[rule.namespace, rule.name, string.name].map(str::to_owned));
            let first = string.matches.iter().take(places).map(|found| {
                // boreal misnumbers the upper half of such a string's keys. Each of its zeros has become the key.
                let key = match &bytes[found.offset..][..found.length] {
                    all @ [_, key, ..] if is_wide && all.chunks(2).all(|unit| unit.get(1) == Some(key)) => *key,
                    _ => found.xor_key,
                };
                Place { offset: found.offset, length: found.length, xor: string.has_xor_modifier.then_some(key) }
            });
            Matched { name: format!("${}", string.name), count: string.matches.len(), places: first.collect() }
        });
        Hit {
            rule: rule.name.to_owned(),
            namespace: rule.namespace.to_owned(),
            tags: rule.tags.iter().map(|&tag| word(tag)).collect(),
            meta: rule.metadatas.iter().map(|meta| (word(meta.name), value(meta.value))).collect(),
            strings: strings.collect(),
        }
    }
}
