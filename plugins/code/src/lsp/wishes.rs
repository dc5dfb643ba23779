//! What a server has asked of its client, in the handshake or by registering since.

use std::collections::BTreeMap;

use fast_glob::glob_match;
use toolcrib_kit::json::string;
use toolcrib_kit::paths::absolute;
use toolcrib_sdk::Value;
use toolcrib_sdk::workspace::Effect;

use super::items;

pub(super) const PULL: &str = "textDocument/diagnostic";
pub(super) const WATCH: &str = "workspace/didChangeWatchedFiles";

#[derive(Default)]
pub(super) struct Wishes {
    pub(super) declared: Value,
    /// The options of each, by method and id.
    registered: BTreeMap<(String, String), Value>,
}

impl Wishes {
    pub(super) fn register(&mut self, params: &Value) {
        let each = items(&params["registrations"]).iter();
        self.registered.extend(each.map(|one| (key(one), one["registerOptions"].clone())));
    }

    pub(super) fn unregister(&mut self, params: &Value) {
        // The protocol spells it so.
        items(&params["unregisterations"]).iter().for_each(|one| drop(self.registered.remove(&key(one))));
    }

    pub(super) fn has_registered(&self, method: &str) -> bool {
        self.options(method).next().is_some()
    }

    /// None if it is not to be told of a save, and else whether with the text.
    pub(super) fn save(&self) -> Option<bool> {
        match &self.declared["textDocumentSync"] {
            sync @ Value::Object(_) if sync["save"].is_null() || sync["save"] == false => None,
            sync => Some(sync["save"]["includeText"] == true),
        }
    }

    /// The names of the sets of diagnostics that it keeps, each of which is pulled apart. One may have none.
    pub(super) fn diagnostic_sets(&self) -> Vec<Option<String>> {
        let all = items(&self.declared["diagnosticProvider"]).iter().chain(self.options(PULL));
        let mut names: Vec<_> = all.map(|options| options["identifier"].as_str().map(str::to_owned)).collect();
        names.sort();
        names.dedup();
        if names.is_empty() { vec![None] } else { names }
    }

    /// Whether one of its watchers fits a change. `root` is the project's folder.
    pub(super) fn watches(&self, path: &str, effect: Effect, root: &str) -> bool {
        let bit = match effect {
            Effect::Created => 1,
            Effect::Modified => 2,
            Effect::Removed => 4,
        };
        let (whole, root) = (absolute(path), absolute(root) + "/");
        self.options(WATCH).flat_map(|options| items(&options["watchers"])).any(|watcher| {
            // Servers put the project's folder in front as it is, brackets and all.
            let pattern = string(&watcher["globPattern"]);
            let pattern = pattern.strip_prefix(&root).unwrap_or(pattern);
            let path = if pattern.starts_with('/') { Some(&*whole) } else { whole.strip_prefix(&root) };
            watcher["kind"].as_u64().is_none_or(|kinds| kinds & bit != 0)
                && path.is_some_and(|path| glob_match(pattern, path))
        })
    }

    fn options<'a>(&'a self, method: &'a str) -> impl Iterator<Item = &'a Value> {
        self.registered.iter().filter(move |((own, _), _)| own == method).map(|(_, options)| options)
    }
}

fn key(registration: &Value) -> (String, String) {
    (string(&registration["method"]).to_owned(), string(&registration["id"]).to_owned())
}
