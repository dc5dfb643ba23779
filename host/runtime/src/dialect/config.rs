//! Catches a dialect's name in the config, where only real names count.

use toolcrib_dialect::{Alias, Dialect};
use toolcrib_policy::{Config, Error, ToolName, quote};

use crate::Host;

/// A rule or a hook for an absent pack is kept unchecked, so `deny = ["bash"]` would quietly deny nothing.
pub(crate) fn check_config(host: &Host, dialect: Dialect) -> Result<(), Error> {
    host.with_rules(|config| check(host, config, dialect))
}

fn check(host: &Host, config: &Config, dialect: Dialect) -> Result<(), Error> {
    let ruled = config.tool_patterns().map(|pattern| ("a rule", pattern.as_str()));
    let hooked = config.hooks.iter().flat_map(|hook| hook.tools.iter()).map(|name| ("a hook", name.as_str()));
    for (what, pattern) in ruled.chain(hooked) {
        if let Some(alias) = only_named(host, dialect, pattern).or_else(|| only_started(host, dialect, pattern)) {
            return Err(Error::invalid(format!(
                "The config has {what} for {}, which is only the {} dialect's name for a tool. Rules and hooks go by \
                 real names: write {}.",
                quote(alias.name),
                dialect.name,
                quote(alias.tool)
            )));
        }
    }
    Ok(())
}

/// A rule's `bash` has become `bash.*` by now, and its `write_file` has become `write.file`.
fn only_named(host: &Host, dialect: Dialect, pattern: &str) -> Option<&'static Alias> {
    let name = pattern.trim_end_matches(".*");
    dialect.alias(&name.replace('.', "_")).filter(|alias| match ToolName::split(name) {
        Some(parts) => Some(parts) != ToolName::split(alias.tool) && !host.has_tool(name),
        None => host.0.registry.entry(name).is_none(),
    })
}

/// A row whose name starts as the pattern does, if no real name does.
fn only_started(host: &Host, dialect: Dialect, pattern: &str) -> Option<&'static Alias> {
    let start = pattern.strip_suffix('*')?;
    let (wire, real) = (start.replace('.', "_"), start.replacen('_', ".", 1));
    let fits = |pack: &str| pack.starts_with(start) || wire.starts_with(&format!("{pack}_"));
    let is_real = host.0.registry.entries().iter().any(|entry| fits(entry.name()))
        || dialect.aliases.iter().any(|alias| alias.tool.starts_with(start) || alias.tool.starts_with(&real));
    dialect.aliases.iter().find(|alias| !is_real && alias.wire_name().starts_with(&wire))
}
