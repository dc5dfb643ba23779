//! What a machine is told of the user's policy.

use std::sync::atomic::Ordering::Relaxed;

use serde_json::Value;
use toolcrib_policy::{Authority, Config, Mode, Use};

use super::seats::Seat;
use crate::frame::Frame;
use crate::registry::Tool;
use crate::remote::messages::{Deed, Opening, Step, Work};
use crate::standing::{self, Holder};
use crate::{Session, model, network};

pub(super) fn opening(session: &Session, seat: u64, root: &str) -> Opening {
    Opening {
        seat,
        id: session.id().to_owned(),
        root: root.to_owned(),
        config: narrowed(session.host().config()).to_string(),
        authorities: session.host().0.egress.added_authorities(),
        modes: names(&session.modes()),
        one_shot: session.0.reads.is_none(),
        is_bounded: session.0.bounds.needs_confinement(),
        reads_git_config: session.host().0.user_ignore_file,
    }
}

/// Chosen key by key, so that a new setting stays near until somebody decides otherwise. The rest names near's own
/// programs, folders, services and keys, and a proxy's address may hold a password.
fn narrowed(own: &Config) -> Config {
    let mut sent = Config::default();
    (sent.confinement, sent.limits, sent.files) = (own.confinement, own.limits.clone(), own.files.clone());
    (sent.rules, sent.modes) = (own.rules.clone(), own.modes.clone());
    (sent.commands, sent.exec) = (own.commands.clone(), own.exec.clone());
    (sent.network.allow, sent.network.deny) = (own.network.allow.clone(), own.network.deny.clone());
    sent.network.registries = own.network.registries;
    sent
}

pub(super) fn names(modes: &[Mode]) -> Vec<String> {
    modes.iter().map(|mode| mode.name().to_owned()).collect()
}

pub(super) fn work(seat: &Seat, frame: &Frame, deed: Deed) -> Work {
    let mut chain: Vec<_> = frame.upwards().map(|frame| step(&frame.tool)).collect();
    chain.reverse();
    let (session, held) = (frame.session(), frame.authority.held());
    let reaches_out = held.has(Use::Programs) && held.has(Use::Hosts);
    Work {
        top: frame.top.id,
        modes: names(&frame.modes),
        is_approved: frame.approved.load(Relaxed),
        has_model: model::model_for(frame).is_ok(),
        patience: frame.top.patience,
        standing: reaches_out.then(|| covered(session, &seat.line.machine.id, &network::chain(frame))),
        ..bare(seat, session, chain, &frame.authority, deed)
    }
}

pub(super) fn explaining(seat: &Seat, session: &Session, tool: &Tool, authority: &Authority, given: Value) -> Work {
    let standing = Some(covered(session, &seat.line.machine.id, &Holder::of([&tool.owner.pack])));
    Work { standing, ..bare(seat, session, vec![step(tool)], authority, Deed::Explain(given)) }
}

fn bare(seat: &Seat, session: &Session, chain: Vec<Step>, authority: &Authority, deed: Deed) -> Work {
    // A private address names something else on each machine, and the person's yes was to the workspace's.
    let is_its_own = session.machine() == Some(&seat.line.machine.id);
    let hosts = session.requested_hosts().into_iter().map(|(host, even_private)| (host, even_private && is_its_own));
    Work {
        seat: seat.number,
        top: 0,
        chain,
        modes: names(&session.modes()),
        bounded: session.0.bounds.needs_confinement().then(|| authority.held().clone()),
        is_approved: false,
        has_model: false,
        patience: None,
        hosts: hosts.collect(),
        standing: None,
        deed,
    }
}

fn step(tool: &Tool) -> Step {
    let (spec, owner) = (tool.spec(), &tool.owner);
    Step {
        tool: spec.name.to_string(),
        tier: spec.tier,
        asked: spec.capabilities.clone(),
        optional_tools: owner.pack.manifest().optional_tools.clone(),
        grant: owner.grant.clone(),
        origin: owner.pack.origin(),
        digest: owner.pack.digest().to_owned(),
        serial: owner.serial,
        keeper: owner.keeper.clone(),
        settings: owner.pack.settings().to_owned(),
    }
}

/// The subjects that `holder` has standing approvals for on a machine, as it worded them.
pub(super) fn covered(session: &Session, machine: &str, holder: &Holder) -> Vec<String> {
    let lead = standing::subject_on(machine, "");
    standing::subjects(session, holder).iter().filter_map(|one| Some(one.strip_prefix(&lead)?.to_owned())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_of_the_users_own_machine_is_sent() {
        let own = "[[hooks]]\nwhen = 'before'\ntools = '*'\ncommand = 'NEAR'\n[folders]\nread = ['/NEAR']\n\
                   [network]\ndeny = ['kept.example']\n\
                   proxy = 'http://me:NEAR@proxy'\nca_files = ['/NEAR.pem']\nservices.db = '/NEAR.sock'\n\
                   [packs.web]\nsettings.searxng_url = 'http://NEAR'";
        let sent = narrowed(&Config::parse(own.as_bytes()).unwrap()).to_string();
        assert!(sent.contains("kept.example") && !sent.contains("NEAR"), "{sent}");
    }
}
