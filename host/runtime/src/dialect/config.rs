//! Catches a dialect's name in the config, where only real names count.

use toolcrib_dialect::Dialect;
use toolcrib_policy::{Error, ToolName, quote};

use crate::Host;

/// A rule or a hook for an absent pack is kept unchecked, so `deny = ["bash"]` would quietly deny nothing.
pub(crate) fn check_config(host: &Host, dialect: Dialect) -> Result<(), Error> {
    let config = host.config();
    // A rule's `bash` has become `bash.*` by now, and its `write_file` has become `write.file`.
    let ruled = config.tool_patterns().map(|pattern| ("a rule", pattern.as_str().trim_end_matches(".*")));
    let hooked = config.hooks.iter().flat_map(|hook| hook.tools.iter()).map(|name| ("a hook", name.as_str()));
    for (what, name) in ruled.chain(hooked) {
        let Some(alias) = dialect.alias(&name.replace('.', "_")) else { continue };
        let is_real = match ToolName::split(name) {
            Some(parts) => Some(parts) == ToolName::split(alias.tool) || host.has_tool(name),
            None => host.0.registry.entry(name).is_some(),
        };
        if !is_real {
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
