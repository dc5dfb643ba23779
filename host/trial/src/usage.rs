//! Compares what a pack asks for with what it does.
//!
//! A capability can be used where the host sees no single check, as when a command reads a file. So
//! each is withdrawn in turn, and counts as used if the calls then go differently.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;
use toolcrib::{Capabilities, Error, Grant, Rule};

use crate::rig::{Ending, Rig, Run};
use crate::trial::Tried;
use crate::{Entry, Trial, Unasked, Wildcard};

/// For each tool, the generated calls that are made again for each entry.
const GENERATED_REPLAYS: usize = 4;
const MOST_UNASKED: usize = 20;

/// The keys and values of `[capabilities]`. As JSON, they need no code for each kind.
fn as_json(capabilities: &Capabilities) -> Value {
    serde_json::to_value(capabilities).unwrap_or_default()
}

fn values(held: &Value) -> &[Value] {
    match held {
        Value::Array(items) => items,
        Value::Null | Value::Bool(false) => &[],
        one => std::slice::from_ref(one),
    }
}

fn entry(kind: &str, value: &Value) -> Entry {
    let value = match value.get("name").unwrap_or(value) {
        Value::String(text) if text.is_empty() => ".".to_owned(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    };
    Entry { kind: kind.to_owned(), value }
}

pub(crate) fn entries(capabilities: &Capabilities) -> Vec<Entry> {
    let json = as_json(capabilities);
    let kinds = json.as_object().into_iter().flatten();
    kinds.flat_map(|(kind, held)| values(held).iter().map(|value| entry(kind, value))).collect()
}

fn without(grant: &Grant, gone: &Entry) -> Result<Grant, Error> {
    let mut json = as_json(&grant.capabilities);
    match &mut json[&gone.kind] {
        Value::Array(items) => items.retain(|value| entry(&gone.kind, value) != *gone),
        _ => drop(json.as_object_mut().and_then(|kinds| kinds.remove(&gone.kind))),
    }
    let mut grant = grant.clone();
    grant.capabilities = serde_json::from_value(json).map_err(|error| Error::failed(error.to_string()))?;
    Ok(grant)
}

/// `full` has the whole grant, and made the runs in `tried`.
pub(crate) async fn unused(trial: &Trial, full: &Rig, tried: &[Tried]) -> Result<Vec<Entry>, Error> {
    let (replays, mut unused) = (worth_replaying(tried), Vec::new());
    for entry in entries(&trial.grant.capabilities) {
        let is_used = match entry.kind.as_str() {
            // A stand-in reply is the same without it.
            "secrets" => tried.iter().any(|tried| tried.run.seen.secrets.contains(&entry.value)),
            _ => is_missed(trial, full, &entry, &replays).await?,
        };
        if !is_used {
            unused.push(entry);
        }
    }
    // A command that outlasts its wait becomes a job, and no case can be expected to take that long.
    let is_unused = |name: &str| unused.iter().any(|entry| entry.kind == "tools" && entry.value == name);
    if trial.grant.capabilities.tools.contains("exec.run") && !is_unused("exec.run") {
        unused.retain(|entry| entry.kind != "tools" || entry.value != "exec.tail");
    }
    Ok(unused)
}

/// Every case, and a few generated calls to each tool, those that succeeded first.
fn worth_replaying(tried: &[Tried]) -> Vec<&Tried> {
    let mut replays: Vec<_> = tried.iter().filter(|tried| !matches!(tried.run.ending, Ending::Hung(_))).collect();
    replays.sort_by_key(|tried| (tried.is_generated, tried.run.ending != Ending::Done));
    let mut counts = BTreeMap::new();
    replays.retain(|&tried| {
        let count = counts.entry(tried.case.tool()).or_insert(0);
        *count += usize::from(tried.is_generated);
        *count <= GENERATED_REPLAYS
    });
    replays
}

async fn is_missed(trial: &Trial, full: &Rig, entry: &Entry, replays: &[&Tried]) -> Result<bool, Error> {
    let grant = without(&trial.grant, entry)?;
    let (suite, rig) = (&trial.suite, Rig::new(trial, grant, None)?);
    for Tried { case, run: first, is_generated } in replays {
        let replies = || if *is_generated { vec![case.http.clone()] } else { suite.replies_for(case) };
        let now = rig.run(suite, case, replies()).await?;
        let is_new = |refusal| !first.seen.refusals.contains(refusal);
        if now.seen.refusals.iter().any(|refusal| matches!(refusal.0, Rule::Grant | Rule::Caller) && is_new(refusal)) {
            return Ok(true);
        }
        let changed = differences(first, &now);
        if changed.contains(&true) {
            // What holds a time or an id differs in any case.
            let unsteady = differences(first, &full.run(suite, case, replies()).await?);
            let is_failing =
                !is_generated && case.expect.check(first).is_empty() && !case.expect.check(&now).is_empty();
            if is_failing || changed.iter().zip(unsteady).any(|(changed, unsteady)| *changed && !unsteady) {
                return Ok(true);
            }
        }
    }
    Ok(false)
}

fn differences(a: &Run, b: &Run) -> [bool; 5] {
    [a.ending != b.ending, a.text != b.text, a.data != b.data, a.tree != b.tree, a.changed_files != b.changed_files]
}

pub(crate) fn wildcards(grant: &Grant, tried: &[Tried]) -> Vec<Wildcard> {
    let cases = || tried.iter().filter(|tried| !tried.is_generated).map(|tried| &tried.run.seen);
    let narrow = |entry: Entry| {
        let names: BTreeSet<_> = match entry.kind.as_str() {
            "hosts" => cases().flat_map(|seen| &seen.hosts).collect(),
            "tools" => cases().flat_map(|seen| &seen.deeds.called).collect(),
            _ => return None,
        };
        let stem = entry.value.strip_suffix('*')?;
        let used: Vec<_> = names.into_iter().filter(|name| name.starts_with(stem)).cloned().collect();
        (!used.is_empty()).then_some(Wildcard { entry, used })
    };
    entries(&grant.capabilities).into_iter().filter_map(narrow).collect()
}

/// To show a line of code that has no file, Python's own C code tries to open a name such as `<string>`.
fn is_for_no_file(refusal: &str) -> bool {
    let path = refusal.split_once(" may not read `<").and_then(|(_, rest)| rest.split_once('`'));
    path.is_some_and(|(path, _)| path.ends_with('>') || path.starts_with("pack>/"))
}

pub(crate) fn unasked(rig: &Rig, tried: &[Tried]) -> Vec<Unasked> {
    let (mut found, mut kinds) = (Vec::<Unasked>::new(), Vec::new());
    for Tried { case, run, is_generated } in tried {
        let held = rig.tool(case.tool()).map(|(tool, _)| entries(&tool.capabilities)).unwrap_or_default();
        for (rule, refusal) in run.seen.refusals.iter().filter(|(_, refusal)| !is_for_no_file(refusal)) {
            // The remedy names the key that is wanting.
            let remedy = refusal.rsplit_once("(rule: ").map_or("", |(_, remedy)| remedy);
            let holds_that_kind = held.iter().any(|entry| remedy.contains(&format!("`{}`", entry.kind)));
            let kind = (case.tool(), remedy);
            let counts = match rule {
                Rule::Manifest | Rule::Tier | Rule::Caller if !is_generated => true,
                Rule::Manifest | Rule::Tier => !holds_that_kind && !kinds.contains(&kind),
                _ => false,
            };
            if counts && found.len() < MOST_UNASKED && !found.iter().any(|known| known.refusal == *refusal) {
                kinds.push(kind);
                found.push(Unasked { case: (!is_generated).then(|| case.name().to_owned()), refusal: refusal.clone() });
            }
        }
    }
    found
}
