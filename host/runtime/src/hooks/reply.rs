//! What a hook prints.

use serde::Deserialize;
use serde_json::{Map, Value};
use toolcrib_policy::HookTime;

/// An unknown key is an error, or a misspelt denial would let the call through.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Reply {
    pub(super) decision: Decision,
    pub(super) reason: Option<String>,
    pub(super) note: Option<String>,
    pub(super) arguments: Option<Map<String, Value>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Decision {
    /// The hook has no objection. That is all that `allow` can mean too.
    #[default]
    #[serde(alias = "allow")]
    Continue,
    Ask,
    Deny,
    Withhold,
}

impl Reply {
    /// The error completes a sentence about the hook.
    pub(super) fn parse(printed: &[u8], when: HookTime) -> Result<Self, String> {
        let reply: Self = match printed.trim_ascii() {
            [] => Self::default(),
            // Serde would take a list as the fields in order.
            object @ [b'{', ..] => {
                serde_json::from_slice(object).map_err(|error| format!("its reply is not valid: {error}"))?
            }
            _ => return Err("it printed something other than a JSON object on stdout".to_owned()),
        };
        match (when, reply.decision) {
            (HookTime::Before, Decision::Withhold) => Err("only an after-hook can `withhold`".to_owned()),
            (HookTime::After, Decision::Ask | Decision::Deny) => {
                Err("only a before-hook can `ask` or `deny`; an after-hook can `withhold`".to_owned())
            }
            (HookTime::After, Decision::Continue) if reply.arguments.is_some() => {
                Err("only a before-hook can change `arguments`".to_owned())
            }
            _ => Ok(reply),
        }
    }
}
