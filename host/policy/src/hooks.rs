//! The user's hooks.

/// One hook.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct HookSettings {
    /// The shell command.
    pub command: String,
    /// Whether it runs before a call or after it.
    pub when: String,
    /// The tools that it runs for.
    #[serde(default = "crate::NameSet::everything")]
    pub tools: crate::NameSet,
}
