//! The one change to a repository's config that a tool may make unasked: a branch's upstream.

use toolcrib_policy::{Error, Refusal, RelPath, Rule, quote};

use super::clearance::working_folder;
use crate::frame::Frame;
use crate::network::outside;

pub(crate) async fn set_git_config(frame: &Frame, folder: &str, key: &str, value: Option<&str>) -> Result<(), Error> {
    frame.authority.check_program("git")?;
    // The config belongs to the whole repository, and a mode's patterns do not cover it.
    frame.authority.check_write(&RelPath::root())?;
    let (root, folder) = (frame.session().folder(), working_folder(frame, folder)?);
    let git = async |arguments: &[&str]| {
        let mut git = outside(root, "git");
        git.current_dir(&folder).env("GIT_CEILING_DIRECTORIES", root.parent().unwrap_or(root));
        git.args(["config", "--local"]).args(arguments);
        git.finish(b"", 1 << 20).await.map_err(|error| Error::failed(format!("Cannot run git: {error}.")))
    };

    let is_plain = |text: &str| !text.is_empty() && !text.contains(|c: char| c.is_control() || c.is_whitespace());
    let part = key.strip_prefix("branch.").filter(|rest| is_plain(rest)).and_then(|rest| rest.rsplit_once('.'));
    let harmless = match (part, value) {
        (Some((_, "remote" | "merge")), None) | (Some((_, "remote")), Some(".")) => true,
        (Some((_, "merge")), Some(name)) => is_plain(name) && name.starts_with("refs/"),
        // Git would also take an address here.
        (Some((_, "remote")), Some(remote)) => {
            is_plain(remote) && git(&["--get", &format!("remote.{remote}.url")]).await?.status.success()
        }
        _ => false,
    };
    if !harmless {
        let cause = format!("{} may not set {} to that in git's config", frame.name(), quote(key));
        return Err(Refusal::new(
            Rule::Protected,
            cause,
            "Only a branch's upstream can be set, to a configured remote. The user can set the rest.",
        )
        .into());
    }

    frame.note_effect();
    let output = match value {
        Some(value) => git(&["--replace-all", "--", key, value]).await?,
        None => git(&["--unset-all", "--", key]).await?,
    };
    // 5 is a key that was not set.
    if output.status.success() || (value.is_none() && output.status.code() == Some(5)) {
        return Ok(());
    }
    Err(Error::failed(format!("git could not set {}: {}", quote(key), String::from_utf8_lossy(&output.stderr).trim())))
}
