//! What a remote's URL means.

use std::fmt;
use std::path::PathBuf;

use toolcrib_policy::{Error, Refusal, Rule, quote};
use url::Url;

use super::Action;
use crate::Target;
use crate::target::{Host, split_port, unescape};

/// A repository somewhere else. It is displayed without any password.
#[derive(Clone, PartialEq, Eq)]
pub enum Remote {
    /// `http://` or `https://`.
    Http(Url),
    /// `ssh://`, or `host:path`.
    Ssh(Ssh),
    /// `file://`, or a path, which may be relative.
    Local(PathBuf),
}

/// A repository behind ssh. No part of it can be taken for an option or for shell syntax.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ssh {
    written: String,
    /// `host` or `user@host`, as written, since it may be an alias in the user's ssh config.
    destination: String,
    port: Option<u16>,
    path: String,
    target: Target,
}

impl Remote {
    /// Reads a URL as git does. Remote helpers and other protocols are refused.
    pub fn parse(text: &str) -> Result<Self, Error> {
        let unusable = |why: &str| {
            let remedy = "The user can give the remote an ssh or https address, or run git themselves.";
            Error::from(Refusal::new(Rule::Network, format!("The remote's address {why}"), remedy))
        };
        let malformed = || unusable("is malformed, or could be mistaken for an option");
        if text.is_empty() || text.starts_with('-') || text.contains(char::is_control) {
            return Err(malformed());
        }
        let is_word = |word: &str| word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(&byte));
        if let Some((helper, _)) = text.split_once("::").filter(|(helper, _)| is_word(helper)) {
            return Err(unusable(&format!("needs the remote helper {}", quote(helper))));
        }
        match text.split_once("://") {
            Some(("http" | "https", _)) => {
                let url = Url::parse(text).ok().filter(|url| url.query().is_none() && url.fragment().is_none());
                url.map(Self::Http).ok_or_else(malformed)
            }
            Some(("ssh" | "git+ssh" | "ssh+git", rest)) => {
                Ssh::from_url(text, &unescape(rest)).map(Self::Ssh).ok_or_else(malformed)
            }
            Some(("file", path)) if path.starts_with('/') => Ok(Self::Local(unescape(path).into())),
            Some((scheme, _)) => Err(unusable(&format!("uses the protocol {}", quote(scheme)))),
            None if text.split('/').next().is_some_and(|start| start.contains(':')) => {
                Ssh::from_short(text).map(Self::Ssh).ok_or_else(malformed)
            }
            None => Ok(Self::Local(text.into())),
        }
    }

    /// The host that it is on, unless that is this machine's disk.
    pub fn target(&self) -> Result<Option<Target>, Error> {
        match self {
            Self::Http(url) => Target::of(url).map(Some),
            Self::Ssh(ssh) => Ok(Some(ssh.target.clone())),
            Self::Local(_) => Ok(None),
        }
    }
}

impl Ssh {
    fn from_url(written: &str, rest: &str) -> Option<Self> {
        let (authority, path) = rest.split_at(rest.find('/')?);
        let (user, place) = authority.rsplit_once('@').map_or((None, authority), |(user, place)| (Some(user), place));
        let (host, port) = split_port(place)?;
        Self::new(written, user, host, port, if path.starts_with("/~") { &path[1..] } else { path })
    }

    fn from_short(written: &str) -> Option<Self> {
        let first = written.find(':')?;
        let colon = if written[..first].contains('[') { written.find("]:")? + 1 } else { first };
        let (authority, path) = (&written[..colon], &written[colon + 1..]);
        let (user, host) = authority.rsplit_once('@').map_or((None, authority), |(user, host)| (Some(user), host));
        Self::new(written, user, host, None, path)
    }

    fn new(written: &str, user: Option<&str>, host: &str, port: Option<u16>, path: &str) -> Option<Self> {
        // ssh puts both into the user's ProxyCommand, which a shell reads.
        let plain = |word: &str, more: &[u8]| {
            !word.is_empty()
                && !word.starts_with('-')
                && word
                    .bytes()
                    .all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte) || more.contains(&byte))
        };
        let target = Target { host: Host::parse(host)?, port: port.unwrap_or(22) };
        let host = host.trim_matches(['[', ']']);
        let path_is_plain = !path.is_empty() && !path.starts_with('-') && !path.contains(char::is_control);
        (plain(host, b":") && user.is_none_or(|user| plain(user, b"@+")) && path_is_plain).then(|| Self {
            written: written.to_owned(),
            destination: user.map_or_else(|| host.to_owned(), |user| format!("{user}@{host}")),
            port,
            path: path.to_owned(),
            target,
        })
    }

    /// The arguments that make OpenSSH run `action` on this repository, and never prompt.
    pub fn arguments(&self, action: Action) -> Vec<String> {
        let mut arguments = ["-o", "BatchMode=yes", "-o", "SendEnv=GIT_PROTOCOL"].map(str::to_owned).to_vec();
        arguments.extend(self.port.into_iter().flat_map(|port| ["-p".to_owned(), port.to_string()]));
        // The one form of quoting that git-shell accepts.
        let path = self.path.replace('\'', r"'\''").replace('!', r"'\!'");
        arguments.extend([self.destination.clone(), format!("{} '{path}'", action.name())]);
        arguments
    }
}

impl fmt::Display for Remote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            // A user name may be a token too.
            Self::Http(url) => write!(f, "{}://{}", url.scheme(), &url[url::Position::BeforeHost..]),
            Self::Ssh(ssh) => f.write_str(&ssh.written),
            Self::Local(path) => path.display().fmt(f),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ssh_runs_one_git_program_on_one_path() {
        for (url, expected) in [
            ("git@a.test:team/shop.git", "git@a.test|git-upload-pack 'team/shop.git'"),
            ("Work_Alias:shop", "Work_Alias|git-upload-pack 'shop'"),
            ("ssh://me@a.test:2222/~/my%20shop", "-p|2222|me@a.test|git-upload-pack '~/my shop'"),
            ("ssh://[::1]/srv/shop", "::1|git-upload-pack '/srv/shop'"),
            ("me@[::1]:shop", "me@::1|git-upload-pack 'shop'"),
            ("a.test:it's; $(x)!", r"a.test|git-upload-pack 'it'\''s; $(x)'\!''"),
        ] {
            let Ok(Remote::Ssh(ssh)) = Remote::parse(url) else { panic!("{url}") };
            assert_eq!(ssh.arguments(Action::UploadPack)[4..].join("|"), expected);
        }
    }

    #[test]
    fn an_address_cannot_carry_an_option_or_a_command() {
        for url in [
            "-oProxyCommand=x:shop",
            "ssh://-oProxyCommand=x/shop",
            "ssh://%2dFconfig/shop",
            "ssh://-F@a.test/shop",
            "ssh://`x`@a.test/shop",
            "ssh://a$(x).test/shop",
            "ssh://a.test:-1/shop",
            "a.test:--help",
            "ext::sh -c x",
            "git://a.test/shop",
            "https://a.test/shop\nhost=b.test",
            "https://a.test/admin?x=",
        ] {
            assert!(Remote::parse(url).is_err_and(|error| error.rule == Some(Rule::Network)), "{url}");
        }
    }

    #[test]
    fn a_remote_is_shown_without_its_password() {
        for (url, shown) in
            [("https://me:pw@a.test/x", "https://a.test/x"), ("file:///a%20b", "/a b"), ("./a:b", "./a:b")]
        {
            assert_eq!(Remote::parse(url).unwrap().to_string(), shown);
        }
    }
}
