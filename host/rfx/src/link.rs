//! Reflexes that call reflexes, and the tier that each ends up with.

use toolcrib_policy::{Capabilities, Error, Tier, Use};

use crate::node::Remark;
use crate::reflex::Reflex;
use crate::steps::{Nested, check_names};

/// How many reflexes may be running, one inside another.
const MOST_LEVELS: usize = 3;

/// Gives each reflex the needs of those that it calls, since a callee holds nothing that its caller does not.
pub(crate) fn link(reflexes: &mut [Reflex<'_>], notices: &mut Vec<String>) -> Result<(), Error> {
    let mut levels = vec![None; reflexes.len()];
    (0..reflexes.len()).try_for_each(|index| visit(reflexes, &mut levels, &mut vec![index], notices))
}

/// Settles the last reflex of `chain`, after those that it calls.
fn visit(
    reflexes: &mut [Reflex<'_>],
    levels: &mut [Option<usize>],
    chain: &mut Vec<usize>,
    notices: &mut Vec<String>,
) -> Result<(), Error> {
    let Some(&index) = chain.last().filter(|&&index| levels[index].is_none()) else { return Ok(()) };
    let (file, mut level) = (reflexes[index].file, 1);
    for Nested { reflex: inner, call } in std::mem::take(&mut reflexes[index].nested) {
        let remark = |text: String| Remark::new(call.line, text);
        if let Some(start) = chain.iter().position(|outer| *outer == inner) {
            let names: Vec<_> = chain[start..].iter().chain([&inner]).map(|&each| reflexes[each].file.stem()).collect();
            return Err(
                file.error(&remark(format!("this makes a cycle, {}: a reflex cannot call itself", names.join(" > "))))
            );
        }
        chain.push(inner);
        visit(reflexes, levels, chain, notices)?;
        chain.pop();
        level = level.max(1 + levels[inner].unwrap_or(0));
        if level > MOST_LEVELS {
            let why = format!("reflexes nest {MOST_LEVELS} levels at most, and `{}` already has that many", call.key);
            return Err(file.error(&remark(why)));
        }
        check_names(&call, &reflexes[inner].params.1, None).map_err(|mistake| file.error(&mistake))?;

        let callee = &reflexes[inner];
        let (tier, held, card) = (callee.tier(), callee.capabilities(), callee.card.allows.clone());
        let (name, runs, writes) = (callee.tool.clone(), callee.needs.may_write, callee.needs.writes);
        let outer = &mut reflexes[index];
        if !covers(&outer.card.allows, &card) {
            notices.push(file.word(&remark(format!("`{}` gets only what this reflex's card allows too", call.key))));
        }
        let needs = &mut outer.needs;
        needs.raise(tier, || format!("`{}` is {tier}", call.key));
        needs.tools = needs.tools.union(&held.tools);
        needs.tools.add(name.as_str())?;
        needs.programs = needs.programs.union(&held.programs);
        needs.writes |= writes;
        if runs {
            needs.subprocess.get_or_insert(call.line);
            needs.may_write = true;
        }
    }
    levels[index] = Some(level);
    settle(&mut reflexes[index], notices)
}

fn settle(reflex: &mut Reflex<'_>, notices: &mut Vec<String>) -> Result<(), Error> {
    let (file, (risk, line)) = (reflex.file, reflex.risk);
    match (reflex.needs.subprocess, reflex.card.subprocess) {
        (Some(line), Some(false)) => {
            return Err(
                file.error(&Remark::new(line, "this step runs a command, and the card says `subprocess: false`"))
            );
        }
        (Some(line), None) => {
            let text =
                "this step runs a command, so the pack asks to start programs: add `subprocess: true` to the card";
            notices.push(file.word(&Remark::new(line, text)));
        }
        _ => {}
    }
    let held = reflex.capabilities();
    if held.has(Use::Hosts) {
        reflex.needs.raise(Tier::Sensitive, || "a safe tool's steps and programs have no network".to_owned());
    }
    if let Some((tier, why)) = reflex.needs.tier.as_ref().filter(|(tier, _)| *tier > risk) {
        let still =
            if reflex.needs.may_write && !held.has(Use::Write) { " Its commands still cannot write." } else { "" };
        notices.push(
            file.word(&Remark::new(line, format!("the tier is raised from {risk} to {tier}, since {why}.{still}"))),
        );
    }
    let only_edits =
        reflex.tier() == Tier::Sensitive && held.has(Use::Write) && !held.has(Use::Programs) && !held.has(Use::Hosts);
    let admits =
        |mode: &&str| reflex.tier() == Tier::Safe || *mode == "execute" || (*mode == "discussion" && only_edits);
    if !reflex.modes.is_empty() && !reflex.modes.iter().any(admits) {
        let text = format!("none of its `modes` admits a {} tool, so it can never run: add autopilot", reflex.tier());
        notices.push(file.word(&Remark::new(line, text)));
    }
    Ok(())
}

fn covers(outer: &Capabilities, inner: &Capabilities) -> bool {
    inner.read.iter().all(|path| outer.read.contains(path))
        && inner.folders.iter().all(|folder| outer.folders.contains(folder))
        && inner.hosts.iter().all(|host| outer.hosts.contains(host))
        && inner.env.iter().all(|name| outer.env.contains(name))
}

impl Reflex<'_> {
    pub(crate) fn tier(&self) -> Tier {
        self.needs.tier.as_ref().map_or(self.risk.0, |(tier, _)| self.risk.0.max(*tier))
    }

    /// Its card, and what its steps need within it. A raised tier gives a command no right to write.
    pub(crate) fn capabilities(&self) -> Capabilities {
        let mut held = self.card.allows.clone();
        (held.tools, held.programs) = (self.needs.tools.clone(), self.needs.programs.clone());
        if self.needs.writes || (self.needs.may_write && self.risk.0 > Tier::Safe) {
            held.write = held.read.clone();
        }
        held
    }
}
