//! A child's environment: an allow-list, and what makes programs behave with nobody at a terminal.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use toolcrib_confine::{Trusted, inherited_environment};
use toolcrib_policy::{Error, NameSet, Refusal, Rule, quote};

use super::Request;
use crate::Session;
use crate::frame::Frame;
use toolcrib_packfile::read_bounded;

const UNATTENDED: [(&str, &str); 12] = [
    ("TERM", "dumb"),
    ("NO_COLOR", "1"),
    ("PAGER", "cat"),
    ("GIT_PAGER", "cat"),
    // An editor that changes nothing: a merge goes on, and a commit with no message stops.
    ("EDITOR", "true"),
    ("GIT_EDITOR", "true"),
    ("GIT_TERMINAL_PROMPT", "0"),
    ("PYTHONUNBUFFERED", "1"),
    ("npm_config_update_notifier", "false"),
    // The caches are on another device. These keep the project from linking into them, or starting its own.
    ("UV_LINK_MODE", "copy"),
    ("npm_config_package_import_method", "copy"),
    // A Python fetched into the sandbox's home would be gone when the user ran the project.
    ("UV_PYTHON_DOWNLOADS", "never"),
];

/// The keys of the user's git config that children get. The rest may hold tokens, or name programs.
const GIT_KEYS: &str =
    r"^(user\.(name|email)|core\.(autocrlf|eol|excludesfile)|init\.defaultbranch|pull\.(rebase|ff)|push\.default)$";

/// After a commit, a merge, a fetch or a push, git detaches its maintenance, which would be ended half-way with the
/// command. In the foreground it could still meet the timeout, so it is left to the user's own git.
const SYSTEM_CONFIG: &str =
    "[include]\n\tpath = /etc/gitconfig\n[maintenance]\n\tauto = false\n[gc]\n\tautoDetach = false\n";

/// The user's git identity and habits, as files for children.
#[derive(Default)]
pub(super) struct UserGit {
    config: String,
    excludes: String,
}

pub(super) struct Environment(BTreeMap<OsString, OsString>);

impl UserGit {
    /// The user's files are read only for a host that was told to.
    pub(super) async fn of(session: &Session) -> Self {
        if !session.host().0.user_ignore_file {
            return Self { config: SYSTEM_CONFIG.to_owned(), excludes: String::new() };
        }
        let root = session.folder();
        let mut git = Trusted::outside(root, "git");
        git.current_dir(root).args([
            "config",
            "--global",
            "--includes",
            "--null",
            "--type=path",
            "--get-regexp",
            GIT_KEYS,
        ]);
        let printed = git.finish(b"", 1 << 20).await.map(|output| output.stdout).unwrap_or_default();
        let base = std::env::var_os("XDG_CONFIG_HOME")
            .map(PathBuf::from)
            .or_else(|| Some(std::env::home_dir()?.join(".config")));
        let (mut config, mut excludes) = (SYSTEM_CONFIG.to_owned(), base.map(|base| base.join("git/ignore")));
        for entry in String::from_utf8_lossy(&printed).split('\0') {
            match entry.split_once('\n').and_then(|(key, value)| Some((key.split_once('.')?, value))) {
                Some(((_, "excludesfile"), file)) => excludes = Some(file.into()),
                Some(((section, key), value)) => {
                    let value = value.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n");
                    config += &format!("[{section}]\n\t{key} = \"{value}\"\n");
                }
                None => {}
            }
        }
        let excludes = excludes.and_then(|file| read_bounded(&file, 1 << 20).ok()?).unwrap_or_default();
        Self { config, excludes: String::from_utf8_lossy(&excludes).into_owned() }
    }

    pub(super) fn files(&self, hidden: &BTreeSet<String>) -> Vec<(&'static str, String)> {
        let excludes = hidden.iter().fold(self.excludes.clone(), |text, line| text + "\n" + line);
        vec![("gitconfig", self.config.clone()), ("gitignore", excludes + "\n")]
    }
}

impl Environment {
    pub(super) fn new(frame: &Frame, request: &Request) -> Result<Self, Error> {
        let mut env = Self(inherited_environment().into_iter().collect());
        env.set(UNATTENDED);
        env.set(std::env::home_dir().map(|home| ("npm_config_store_dir", home.join(".local/share/pnpm/store"))));
        let granted = frame.session().host().variable_names().into_iter();
        env.set(
            granted.filter_map(|name| {
                Some((name.clone(), is_passed(frame, &name).then(|| read_variable(frame, &name))??))
            }),
        );
        check_variables(request)?;
        env.set(request.env.iter().cloned());

        let path = env.0.get(&OsString::from("PATH")).cloned().unwrap_or_else(|| "/usr/local/bin:/usr/bin:/bin".into());
        let first = request.path_first.iter().rev().map(|folder| frame.session().folder().join(folder));
        let path = std::env::join_paths(first.chain(std::env::split_paths(&path)));
        env.set([("PATH", path.map_err(|_| Error::invalid("A folder on the PATH cannot have a colon in its name."))?)]);
        Ok(env)
    }

    pub(super) fn set(&mut self, variables: impl IntoIterator<Item = (impl Into<OsString>, impl Into<OsString>)>) {
        self.0.extend(variables.into_iter().map(|(name, value)| (name.into(), value.into())));
    }

    /// Points git to the files of [`UserGit::files`], if it gets them, and adds `settings`.
    pub(super) fn set_git(&mut self, files: Option<PathBuf>, settings: &[(String, String)]) {
        // The lowest layer, so that a repository's own identity wins. The excludes must be the highest.
        self.set(files.iter().map(|folder| ("GIT_CONFIG_SYSTEM", folder.join("gitconfig"))));
        let excludes = files
            .map(|folder| ("core.excludesFile".to_owned(), folder.join("gitignore").to_string_lossy().into_owned()));
        let given =
            self.0.get(&OsString::from("GIT_CONFIG_COUNT")).and_then(|count| count.to_str()?.parse::<u16>().ok());
        for (index, (key, value)) in (usize::from(given.unwrap_or(0))..).zip(excludes.iter().chain(settings)) {
            self.set([(format!("GIT_CONFIG_KEY_{index}"), key), (format!("GIT_CONFIG_VALUE_{index}"), value)]);
            self.set([("GIT_CONFIG_COUNT", (index + 1).to_string())]);
        }
    }

    pub(super) fn to_list(&self) -> Vec<(OsString, OsString)> {
        self.0.clone().into_iter().collect()
    }
}

pub(super) fn check_variables(request: &Request) -> Result<(), Error> {
    let is_bad =
        |(name, value): &&(String, String)| name.is_empty() || name.contains(['=', '\0']) || value.contains('\0');
    request.env.iter().find(is_bad).map_or(Ok(()), |(name, _)| {
        Err(Error::invalid(format!(
            "{} cannot be set: a variable's name has no `=`, and neither it nor its value a NUL.",
            quote(name)
        )))
    })
}

/// Teaches the session the secrets that it would learn by starting a command, for the log of one that it did not start.
pub(super) fn learn_secrets(frame: &Frame) {
    let (session, workspace) = (frame.session(), frame.workspace());
    for name in session.host().variable_names().iter().filter(|name| is_passed(frame, name)) {
        read_variable(frame, name);
    }
    let expose = &session.host().config().exec.expose;
    if *expose != Default::default() {
        let exposed = workspace.survey(expose).exposed;
        let files = exposed.iter().filter_map(|path| workspace.read_exposed(path));
        files.for_each(|file| session.0.redactor.add_values_of(&file));
    }
}

/// A built-in pack asks for every variable, and gets those that the user's config names.
fn is_passed(frame: &Frame, name: &str) -> bool {
    let (held, config) = (&frame.authority.held().env, frame.session().host().config());
    if held.contains(name) && frame.requested().is_some_and(|requested| requested.has_variable(name)) {
        return true;
    }
    let allowed: &NameSet = if frame.is_all_built_in() { &config.exec.env } else { held };
    // Whoever allows `*` is not thinking of the model's key.
    held.contains(name)
        && if is_models_key(frame, name) { allowed.iter().any(|own| own == name) } else { allowed.contains(name) }
}

pub(crate) fn is_models_key(frame: &Frame, name: &str) -> bool {
    frame.session().host().config().model.as_ref().is_some_and(|model| model.env.as_deref() == Some(name))
}

fn read_variable(frame: &Frame, name: &str) -> Option<String> {
    let value = frame.session().host().variable(name)?;
    let words = ["KEY", "TOKEN", "SECRET", "PASS", "CREDENTIAL"];
    if words.iter().any(|word| name.to_ascii_uppercase().contains(word)) || is_models_key(frame, name) {
        frame.session().0.redactor.add(&value);
    }
    Some(value)
}

pub(crate) fn variable(frame: &Frame, name: &str) -> Result<Option<String>, Error> {
    frame.authority.check_variable(name)?;
    if !is_passed(frame, name) {
        let remedy = match frame.is_all_built_in() {
            true => "The user can add it to `env` under [exec] in Toolcrib's config.",
            false => "It is the model's key, which no pattern grants. The user can grant it by its name.",
        };
        return Err(Refusal::new(
            Rule::Grant,
            format!("{} may not see the variable {}", frame.name(), quote(name)),
            remedy,
        )
        .into());
    }
    Ok(read_variable(frame, name))
}

/// Looks along the host's PATH, which children share. A name with a slash is no program's name.
pub(crate) fn which(program: &str) -> Option<PathBuf> {
    let runs =
        |path: &PathBuf| path.metadata().is_ok_and(|found| found.is_file() && found.permissions().mode() & 0o111 != 0);
    let path = std::env::var_os("PATH").filter(|_| !program.contains('/'))?;
    std::env::split_paths(&path).filter(|folder| folder.is_absolute()).map(|folder| folder.join(program)).find(runs)
}
