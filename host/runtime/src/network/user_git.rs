//! What the user's own git, outside the sandbox, knows of remotes and credentials.

use std::path::{Path, PathBuf};
use std::time::Duration;

use toolcrib_confine::Trusted;
use toolcrib_policy::{Error, escape_controls, quote};
use url::Url;

const MOST_PRINTED: u64 = 1 << 20;
/// Long enough for a keychain to be unlocked.
const PATIENCE: Duration = Duration::from_secs(60);

/// If the host was started by a git hook, these name another repository.
const REPOSITORY_VARIABLES: [&str; 6] =
    ["GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_NAMESPACE"];

/// The real git, in one folder.
pub(super) struct UserGit {
    pub(super) root: PathBuf,
    pub(super) folder: PathBuf,
}

/// One of a remote's addresses.
pub(super) struct Address {
    /// As the config has it, which is what the git inside will start from.
    pub(super) written: String,
    /// After the user's `insteadOf` rules.
    pub(super) real: String,
    /// The key under `url.<base>` that rewrites it.
    pub(super) rewrite: &'static str,
}

impl UserGit {
    /// The addresses that fetching from `remote` and pushing to it use.
    pub(super) async fn addresses(&self, remote: &str) -> Result<Vec<Address>, Error> {
        let urls = self.config(&format!("remote.{remote}.url")).await?;
        if urls.is_empty() {
            return Err(Error::not_found(format!("{} is not a remote of this repository.", quote(remote))));
        }
        let push_urls = self.config(&format!("remote.{remote}.pushurl")).await?;
        // Git applies `pushInsteadOf` only where there is no `pushurl`.
        let pushing = if push_urls.is_empty() { (urls.clone(), "pushInsteadOf") } else { (push_urls, "insteadOf") };
        let mut addresses = Vec::new();
        for ((written, rewrite), flag) in [((urls, "insteadOf"), "--no-push"), (pushing, "--push")] {
            let real = self.run(&["remote", "get-url", "--all", flag, "--", remote], "").await?.unwrap_or_default();
            if real.lines().count() != written.len() {
                return Err(Error::failed(format!(
                    "The addresses of the remote {} cannot be told apart. Give it one `url`, or a `pushurl` for each.",
                    quote(remote)
                )));
            }
            let pairs = written.into_iter().zip(real.lines());
            addresses.extend(pairs.map(|(written, real)| Address { written, real: real.to_owned(), rewrite }));
        }
        Ok(addresses)
    }

    /// The top of the working tree, where a relative remote starts.
    pub(super) async fn top(&self) -> Result<PathBuf, Error> {
        let way_up = self.run(&["rev-parse", "--show-cdup"], "").await?.unwrap_or_default();
        Ok(self.folder.join(way_up.trim_end()))
    }

    /// The shell text that starts ssh, chosen as git chooses it.
    pub(super) async fn ssh_command(&self) -> Result<String, Error> {
        let variable = |name| std::env::var(name).ok().filter(|value: &String| !value.is_empty());
        if let Some(command) = variable("GIT_SSH_COMMAND") {
            return Ok(command);
        }
        let configured = self.config("core.sshCommand").await?.pop().filter(|command| !command.is_empty());
        Ok(configured.unwrap_or_else(|| r#""${GIT_SSH:-ssh}""#.to_owned()))
    }

    /// The user name and password that the user's helpers have for `url`.
    pub(super) async fn credentials(&self, url: &Url) -> Option<(String, String)> {
        let said = self.run(&["credential", "fill"], &format!("url={url}\n\n")).await.ok()??;
        let field = |key| said.lines().find_map(|line| line.strip_prefix(key)).map(str::to_owned);
        field("username=").zip(field("password="))
    }

    async fn config(&self, key: &str) -> Result<Vec<String>, Error> {
        let values = self.run(&["config", "--null", "--get-all", "--", key], "").await?.unwrap_or_default();
        Ok(values.split_terminator('\0').map(str::to_owned).collect())
    }

    /// What it printed, or none if it had no answer.
    async fn run(&self, arguments: &[&str], input: &str) -> Result<Option<String>, Error> {
        let failed =
            |why: &str| Error::failed(format!("`git {}` failed: {}", arguments[0], escape_controls(why.trim())));
        let mut git = outside(&self.root, "git");
        git.current_dir(&self.folder);
        // Any tool that writes files can lay out a bare repository, with a config of its own.
        git.args(["-c", "safe.bareRepository=explicit", "-c", "credential.interactive=false"]).args(arguments);
        git.env("GIT_TERMINAL_PROMPT", "0").env("GIT_ASKPASS", "").env("GCM_INTERACTIVE", "never");
        let finished = tokio::time::timeout(PATIENCE, git.finish(input.as_bytes(), MOST_PRINTED)).await;
        let output = finished.map_err(|_| failed("it did not end."))?.map_err(|error| failed(&error.to_string()))?;
        match output.status.code() {
            Some(0) => Ok(Some(String::from_utf8_lossy(&output.stdout).into_owned())),
            Some(1) => Ok(None),
            _ => Err(failed(&String::from_utf8_lossy(&output.stderr))),
        }
    }
}

/// One of the user's own programs, with the user's environment. It starts at the root.
pub(crate) fn outside(root: &Path, program: &str) -> Trusted {
    let mut command = Trusted::outside(root, program);
    command.current_dir(root);
    for name in REPOSITORY_VARIABLES {
        command.env_remove(name);
    }
    command
}
