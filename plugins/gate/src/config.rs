//! `.toolcrib/testgate.yaml`.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};
use toolcrib_checks::{files, text};
use toolcrib_kit::codec::Codec;
use toolcrib_sdk::{Error, ErrorKind, Result, Value, session, workspace};

const PATH: &str = ".toolcrib/testgate.yaml";

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    enabled: Option<bool>,
    checks: Option<Vec<Check>>,
    modes: Option<BTreeMap<String, Option<Override>>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Override {
    enabled: Option<bool>,
    checks: Option<Vec<Check>>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Check {
    pub(crate) name: Name,
    mode: Option<Mode>,
    pub(crate) submode: Option<String>,
    scope: Option<Scope>,
    pub(crate) linters: Option<Vec<String>>,
    pub(crate) config: Option<String>,
    pub(crate) timeout: Option<Seconds>,
}

/// A number, in quotes or not.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "Value")]
pub(crate) struct Seconds(pub(crate) u64);

impl TryFrom<Value> for Seconds {
    type Error = String;

    fn try_from(value: Value) -> std::result::Result<Self, String> {
        let seconds = value.as_u64().or_else(|| value.as_str()?.parse().ok());
        let seconds = seconds.filter(|seconds| (1..=3600).contains(seconds)).map(Self);
        seconds.ok_or_else(|| format!("`timeout` is a number of seconds from 1 to 3600, not {value}"))
    }
}

#[derive(Clone, Copy, Debug, Deserialize, Serialize, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Name {
    Test,
    Diagnostics,
    Lint,
    Sast,
    Testgen,
    Judge,
}

#[derive(Clone, Copy, Debug, Deserialize, Serialize, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Mode {
    Block,
    Report,
    Off,
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
enum Scope {
    Changed,
    Workspace,
}

impl fmt::Display for Name {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&format!("{self:?}").to_lowercase())
    }
}

impl Check {
    fn new(name: Name, mode: Mode) -> Self {
        Self { name, mode: Some(mode), submode: None, scope: None, linters: None, config: None, timeout: None }
    }

    pub(crate) fn mode(&self) -> Mode {
        self.mode.unwrap_or(Mode::Block)
    }

    pub(crate) fn only_changed(&self) -> bool {
        self.scope != Some(Scope::Workspace)
    }

    fn overlay(&mut self, over: &Self) {
        let Self { name: _, mode, submode, scope, linters, config, timeout } = over.clone();
        self.mode = mode.or(self.mode);
        self.timeout = timeout.or(self.timeout);
        self.scope = scope.or(self.scope);
        self.submode = submode.or(self.submode.take());
        self.linters = linters.or(self.linters.take());
        self.config = config.or(self.config.take());
    }

    /// A setting that would have no effect is a mistake.
    fn mistake(&self) -> Option<String> {
        let name = self.name;
        let submodes: &[&str] = match name {
            Name::Diagnostics | Name::Lint => &["errors", "warnings"],
            Name::Sast => &["quick", "standard", "deep"],
            Name::Test | Name::Testgen | Name::Judge => &[],
        };
        match self.submode.as_deref().filter(|submode| !submodes.contains(submode)) {
            Some(_) if submodes.is_empty() => Some(format!("{name} has no `submode`: remove it")),
            Some(submode) => Some(format!("{name} has no submode `{submode}`: choose from {}", submodes.join(", "))),
            None if self.linters.is_some() && name != Name::Lint => {
                Some(format!("`linters` is for lint: remove it from {name}"))
            }
            None if self.config.is_some() && name != Name::Sast => {
                Some(format!("`config` is for sast: remove it from {name}"))
            }
            None if self.timeout.is_some() && matches!(name, Name::Diagnostics | Name::Testgen) => {
                Some(format!("{name} has no `timeout`: remove it"))
            }
            None => None,
        }
    }
}

/// The checks to run in this mode, or none if the gate is off; and notes on the file.
pub(crate) fn plan(mode: &str) -> Result<(Option<Vec<Check>>, Vec<String>)> {
    let File { mut enabled, checks, modes } = read()?;
    let usual = [
        (Name::Test, Mode::Block),
        (Name::Diagnostics, Mode::Block),
        (Name::Lint, Mode::Report),
        (Name::Sast, Mode::Report),
    ];
    let mut checks = checks.unwrap_or_else(|| usual.map(|(name, mode)| Check::new(name, mode)).into());
    let (mut overrides, mut notes) = (Vec::new(), Vec::new());
    for (name, over) in modes.into_iter().flatten() {
        // No error, since the file is shared and the mode may be a teammate's own.
        let known = session::mode_named(&name).inspect_err(|error| {
            notes.push(format!("An entry under `modes:` in {PATH} has no effect here: {}", error.message));
        });
        let name = known.ok();
        overrides.extend(over.map(|over| (name, over)));
    }
    let mut all = checks.iter().chain(overrides.iter().flat_map(|(_, over)| over.checks.iter().flatten()));
    if let Some(mistake) = all.find_map(Check::mistake) {
        return Err(invalid(&mistake));
    }
    for (_, over) in overrides.iter().filter(|(name, _)| name.as_deref() == Some(mode)) {
        enabled = over.enabled.or(enabled);
        for check in over.checks.iter().flatten() {
            if checks.iter().all(|known| known.name != check.name) {
                checks.push(check.clone());
            }
            checks.iter_mut().filter(|known| known.name == check.name).for_each(|known| known.overlay(check));
        }
    }
    checks.retain(|check| check.mode() != Mode::Off);
    Ok(((enabled != Some(false)).then_some(checks), notes))
}

fn read() -> Result<File> {
    let bytes = match workspace::read(PATH) {
        Err(error) if error.kind != ErrorKind::NotFound => return Err(error),
        Err(_) if files::exists(".toolcrib/testgate.yml") => {
            return Err(invalid("it is named testgate.yml: rename it"));
        }
        Err(_) => return Ok(File::default()),
        Ok(file) => file.bytes,
    };
    let text = Codec::detect(&bytes).ok_or_else(|| invalid("it is not text: save it as UTF-8"))?.decode(&bytes);
    let file: Option<File> = serde_saphyr::from_str(&text).map_err(|error| {
        let cause = text::head(&error.without_snippet().to_string(), 3);
        let is_misshapen = ["expected mapping", "expected sequence"].iter().any(|words| cause.contains(words));
        invalid(&if is_misshapen {
            format!("{cause}. Under `checks:`, each is written as `- name: test`")
        } else {
            cause
        })
    })?;
    Ok(file.unwrap_or_default())
}

pub(crate) fn invalid(cause: &str) -> Error {
    let end = if cause.ends_with('?') { "" } else { "." };
    Error::failed(format!(
        "Nothing was checked, because the user has to fix {PATH}: {}{end}",
        cause.trim_end_matches('.')
    ))
}
