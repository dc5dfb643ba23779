//! Where a machine is.

use std::fmt;

use serde::{Deserialize, Serialize};
use toolcrib_policy::{Error, quote};

/// `host` or `user@host`, where the host may be an alias of the user's ssh config.
///
/// It is never an option, and has nothing that a shell would act on: ssh puts both parts into a `ProxyCommand`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Destination(String);

impl TryFrom<String> for Destination {
    type Error = Error;

    fn try_from(text: String) -> Result<Self, Error> {
        let is_word = |word: &str, more: char| {
            let is_plain = |c: char| c.is_ascii_alphanumeric() || "._-".contains(c) || c == more;
            (1..=255).contains(&word.len()) && !word.starts_with('-') && word.chars().all(is_plain)
        };
        let (user, host) = text.rsplit_once('@').map_or((None, text.as_str()), |(user, host)| (Some(user), host));
        let fix = if !is_word(host, ':') || !user.is_none_or(|user| is_word(user, '@')) {
            "use an alias of the ssh config, HOST or USER@HOST, in letters, digits, `.`, `_` and `-`, with no `-` first"
        } else if host.matches(':').count() == 1 {
            "give the port apart from the host"
        } else {
            return Ok(Self(text));
        };
        Err(Error::invalid(format!("{} is not a destination: {fix}.", quote(&text))))
    }
}

impl fmt::Display for Destination {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::Destination;

    #[test]
    fn a_destination_is_no_option_and_no_shell_text() {
        for good in ["lab", "me@lab-2.example", "me@corp.example@lab", "me@fe80::1", "_svc@192.0.2.1"] {
            assert!(Destination::try_from(good.to_owned()).is_ok(), "{good}");
        }
        for bad in ["", "-V", "me@-V", "-l@lab", "@lab", "me@", "a b", "$(x)", "`x`@lab", "a;b", "a\n", "%h", "lab:22"]
        {
            assert!(Destination::try_from(bad.to_owned()).is_err(), "{bad}");
        }
    }
}
