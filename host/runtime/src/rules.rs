//! Decides whether a call may start, must ask first, or is denied.

mod followed;

use toolcrib_policy::{
    Authority, Config, Error, Manifest, Mode, PackName, Refusal, Rule, Ruling, ToolName, ToolPattern, did_you_mean,
    quote,
};

pub(crate) use self::followed::Followed;
use crate::approval::Question;
use crate::frame::Frame;
use crate::registry::Tool;
use crate::{AuditKind, Session};

const LONGEST_DETAIL: usize = 1 << 20;

/// Records what lets the call through. The caller records a refusal.
pub(crate) async fn check(frame: &Frame, arguments: &str) -> Result<(), Error> {
    match ruling(frame.session(), &frame.tool, &frame.modes) {
        Ruling::Allow { rule, why } => {
            frame.recorder.record(|| AuditKind::Allowed { rule, message: why });
            Ok(())
        }
        Ruling::Ask { rule, why, remedy, may_stand } => {
            let subjects = subjects(frame.name(), may_stand);
            frame.ask(Question { rule, text: why, detail: shown(arguments), remedy, subjects }).await
        }
        Ruling::Deny(refusal) => Err(refusal.into()),
    }
}

/// The strictest of the modes' rulings, by the rules as they are now.
pub(crate) fn ruling(session: &Session, tool: &Tool, modes: &[Mode]) -> Ruling {
    let host = session.host();
    host.0.registry.look_at_rules();
    host.with_rules(|config| match check_followed(session, config, tool, modes) {
        Ok(()) => strictest(config, tool, modes),
        Err(error) => Ruling::Deny(Refusal::new(
            Rule::Rules,
            format!("Toolcrib's config was changed, and is now wrong: {}", error.message.trim_end_matches('.')),
            "The user has to correct it. No restart is needed.",
        )),
    })
}

/// What a host checks of its rules when it starts.
fn check_followed(session: &Session, config: &Config, tool: &Tool, modes: &[Mode]) -> Result<(), Error> {
    let (host, followed) = (session.host(), &session.host().0.registry.rules);
    // The cause can quote the config, which is hidden from a model, and from a tenant.
    if followed.is_broken() {
        return Err(Error::invalid("it cannot be read, and `toolcrib doctor` says why."));
    }
    if followed.is_on() && (&config.rules, &config.modes) != (&host.config().rules, &host.config().modes) {
        // The session would go on in that mode, without its lists.
        if let Some(mode) = modes.iter().find(|mode| config.mode_named(mode.name()).is_err()) {
            return Err(Error::invalid(format!("it no longer has the mode `{}`, which is in use.", mode.name())));
        }
        check_names(config, tool.owner.pack.manifest())?;
        session.0.dialect.map_or(Ok(()), |dialect| crate::dialect::check_config(host, dialect))?;
    }
    Ok(())
}

fn strictest(config: &Config, tool: &Tool, modes: &[Mode]) -> Ruling {
    let of = |mode| config.ruling(tool.spec(), tool.owner.pack.origin(), mode);
    modes[1..].iter().map(of).fold(of(&modes[0]), |own, above| match (&own, &above) {
        (Ruling::Deny(_), _) | (_, Ruling::Allow { .. }) => own,
        _ => above,
    })
}

/// The authority of a call to `tool` in `session`, whose modes these are.
pub(crate) fn authority(
    session: &Session,
    tool: &Tool,
    modes: &[Mode],
    caller: Option<&Authority>,
) -> Result<Authority, Refusal> {
    let (pack, spec) = (&tool.owner.pack, tool.spec());
    pack.check_offered(spec, session.root())?;
    let own = Authority::new(pack.manifest(), spec, pack.origin(), &tool.owner.grant, &modes[0], caller)?;
    modes[1..].iter().try_fold(own, |authority, mode| authority.also_under(mode, spec))?.within(&session.0.bounds)
}

/// What a standing answer to a question about a whole tool would cover.
pub(crate) fn subjects(tool: &ToolName, may_stand: bool) -> Vec<String> {
    may_stand.then(|| format!("tool {tool}")).into_iter().collect()
}

pub(crate) fn shown(arguments: &str) -> String {
    match arguments.split_at(arguments.floor_char_boundary(LONGEST_DETAIL)) {
        (all, "") => all.to_owned(),
        (start, rest) => format!("{start}\n[{} more bytes of the arguments are not shown]", rest.len()),
    }
}

/// Refuses a rule or a hook for a tool that this pack does not have: a misspelt `deny` would deny nothing.
/// One for an absent pack is left alone, since one config serves hosts with different packs.
pub(crate) fn check_names(config: &Config, manifest: &Manifest) -> Result<(), Error> {
    let names = || manifest.tools.iter().map(|tool| &tool.name);
    let near = |name| did_you_mean(name, names().map(ToolName::as_str));
    let mut own = config.tool_patterns().filter(|pattern| pattern.pack() == Some(manifest.name.as_str()));
    if let Some(pattern) = own.find(|pattern| !names().any(|name| pattern.matches(name))).map(ToolPattern::as_str) {
        return Err(Error::invalid(format!(
            "The config has a rule for `{pattern}`, which names no tool.{}",
            near(pattern)
        )));
    }
    match hooked(config, &manifest.name).find(|hooked| !names().any(|name| name.is_named(hooked))) {
        Some(name) => Err(Error::invalid(format!(
            "[[hooks]] in the config names {}, which is not a tool that hooks run for.{}",
            quote(name),
            near(name)
        ))),
        None => Ok(()),
    }
}

/// Whether [`check_names`] has anything to check for this pack.
pub(crate) fn name_tools_of(config: &Config, pack: &PackName) -> bool {
    config.tool_patterns().any(|pattern| pattern.pack() == Some(pack.as_str())) || hooked(config, pack).next().is_some()
}

fn hooked<'a>(config: &'a Config, pack: &'a PackName) -> impl Iterator<Item = &'a str> {
    let whole = config.hooks.iter().flat_map(|hook| hook.tools.iter()).filter(|name| !name.ends_with('*'));
    whole.map(String::as_str).filter(|name| ToolName::split(name).is_some_and(|(own, _)| own == pack.as_str()))
}
