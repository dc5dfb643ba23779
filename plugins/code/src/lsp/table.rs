//! Which servers there are: the built-in table, with the user's `lsp.yaml` over it.

use std::collections::BTreeMap;

use serde::Deserialize;
use toolcrib_kit::extension;
use toolcrib_sdk::serde_json::{self, Map};
use toolcrib_sdk::{Error, ErrorKind, Result, Value, admin};

use super::installing::check_manager;
use super::source::digest;
use super::{items, string, yaml};

const BUILT_IN: &str = include_str!("servers.yaml");
const DOCUMENTS: [&str; 6] =
    [".toolcrib/lsp.yaml", ".toolcrib/lsp.yml", ".toolcrib/lsp.json", "lsp.yaml", "lsp.yml", "lsp.json"];

/// One server. `docs/language-servers.md` explains each key.
#[derive(Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Spec {
    #[serde(skip)]
    pub(super) id: String,
    /// Its folder among the installed programs.
    #[serde(skip)]
    pub(super) folder: String,
    pub(super) disabled: bool,
    pub(super) cmd: String,
    pub(super) args: Vec<String>,
    pub(super) env: BTreeMap<String, String>,
    pub(super) extensions: Vec<String>,
    language: Option<String>,
    languages: BTreeMap<String, String>,
    pub(super) root_markers: Vec<String>,
    pub(super) needs_marker: bool,
    pub(super) restart_on: Vec<String>,
    pub(super) indexed_by: Option<Vec<String>>,
    pub(super) venv: bool,
    pub(super) options: Map<String, Value>,
    pub(super) without: Option<Without>,
    pub(super) settings: Value,
    pub(super) timeout: Option<u32>,
    pub(super) diagnostics: Diagnostics,
    pub(super) only_diagnostics: bool,
    pub(super) reopens: bool,
    pub(super) reports_status: bool,
    pub(super) ready_logs: Vec<String>,
    pub(super) absent_logs: Vec<String>,
    pub(super) harmless_warnings: Vec<String>,
    /// Package managers in order of preference, each with its packages.
    install: Map<String, Value>,
    install_via: Option<String>,
    install_pkgs: Option<Vec<String>>,
    pub(super) install_hint: Option<String>,
}

/// More options, for a project that has no file with one of these endings.
#[derive(Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Without {
    pub(super) extensions: Vec<String>,
    pub(super) options: Map<String, Value>,
}

/// How to get all of a file's diagnostics.
#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Diagnostics {
    /// Ask, or else wait for them.
    #[default]
    Standard,
    /// It publishes them in parts and never says which is the last, but passes requests on to tsserver.
    Tsserver,
    /// Most come from a compiler that it runs on request.
    Flycheck,
}

impl Spec {
    pub(super) fn handles(&self, path: &str) -> bool {
        self.extensions.contains(&extension(path))
    }

    pub(super) fn language(&self, path: &str) -> &str {
        self.languages.get(&extension(path)).or(self.language.as_ref()).unwrap_or(&self.id)
    }

    /// Whether it says when it is ready, so that its other work is no sign of indexing.
    pub(super) fn tells_readiness(&self) -> bool {
        self.reports_status || !self.ready_logs.is_empty()
    }

    pub(super) fn is_called(&self, name: &str) -> bool {
        self.language.iter().chain(self.languages.values()).chain(&self.extensions).any(|known| known == name)
            || self.cmd == name
    }

    /// The ways to install it: a package manager, and packages.
    pub(super) fn recipes(&self) -> Vec<(&str, Vec<&str>)> {
        let listed = |via: &str| self.install.get(via).map_or(&[][..], items).iter().map(string).collect();
        let packages = |via| {
            self.install_pkgs.as_ref().map_or_else(|| listed(via), |own| own.iter().map(|name| &**name).collect())
        };
        let managers = self.install_via.iter().chain(self.install.keys());
        let is_overridden = self.install_via.is_some() || self.install_pkgs.is_some();
        managers.take(if is_overridden { 1 } else { usize::MAX }).map(|via| (&**via, packages(via))).collect()
    }

    fn new(id: &str, fields: Value, is_built_in_recipe: bool) -> Result<Self, String> {
        if id.is_empty() || !id.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c)) {
            return Err("a server's name may have letters, digits, `_` and `-`".to_owned());
        }
        let mut spec: Self = serde_json::from_value(fields).map_err(|error| error.to_string())?;
        if !spec.disabled && (spec.cmd.is_empty() || spec.extensions.is_empty()) {
            return Err("a server needs `cmd` and `extensions`".to_owned());
        }
        spec.recipes().iter().try_for_each(|(via, _)| check_manager(via))?;
        spec.extensions.iter_mut().for_each(|ending| *ending = ending.trim_start_matches('.').to_ascii_lowercase());
        // One workspace's choice of packages must not replace what the others run.
        let recipe = spec.recipes().iter().map(|(via, names)| format!("{via} {}", names.join(" "))).collect::<String>();
        spec.folder = if is_built_in_recipe { id.to_owned() } else { format!("{id}.{}", digest(&recipe)) };
        spec.id = id.to_owned();
        Ok(spec)
    }
}

/// The servers as they are configured now, those that the user added first.
pub(super) fn load(notes: &mut Vec<String>) -> Result<Vec<Spec>> {
    for name in DOCUMENTS {
        match admin::config_file(name) {
            Ok(Some(bytes)) => {
                return merged(&String::from_utf8_lossy(&bytes))
                    .map_err(|cause| Error::failed(format!("{name}: {cause}. The user can correct that file.")));
            }
            Ok(None) => {}
            Err(error) if error.kind == ErrorKind::Denied => notes.push(format!("Ignored: {}", error.message)),
            Err(error) => return Err(error),
        }
    }
    merged("").map_err(Error::failed)
}

fn merged(document: &str) -> Result<Vec<Spec>, String> {
    let (built_in, own) = (servers(BUILT_IN)?, servers(document)?);
    let added = own.keys().filter(|id| !built_in.contains_key(*id));
    let spec = |id: &String| {
        let mut fields = built_in.get(id).and_then(Value::as_object).cloned().unwrap_or_default();
        let changes = own.get(id).map_or(Ok(Map::new()), |changes| map(changes.clone()))?;
        let is_built_in_recipe = !changes.keys().any(|key| key.starts_with("install"));
        fields.extend(changes);
        Spec::new(id, fields.into(), is_built_in_recipe)
    };
    added.chain(built_in.keys()).map(|id| spec(id).map_err(|cause| format!("`{id}`: {cause}"))).collect()
}

/// They may lie under the one key `servers`.
fn servers(document: &str) -> Result<Map<String, Value>, String> {
    let top = map(yaml::parse(document)?)?;
    match top.get("servers") {
        Some(servers) if top.len() == 1 => map(servers.clone()),
        _ => Ok(top),
    }
}

fn map(value: Value) -> Result<Map<String, Value>, String> {
    match value {
        Value::Object(map) => Ok(map),
        Value::Null => Ok(Map::new()),
        _ => Err("expected names, each with a colon and its value".to_owned()),
    }
}
