//! `cases.toml`.

mod expect;
mod reply;
mod values;

use std::collections::{BTreeMap, HashSet};
use std::fmt::Display;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use toml::Spanned;
use toolcrib::{Error, Manifest, Span, ToolName, did_you_mean, quote};

use crate::disk::{Document, Fixtures};
use crate::recording::Recordings;
pub(crate) use expect::Expect;
pub(crate) use reply::{Reply, choose};
pub(crate) use values::{Arguments, FilePath, OneOrMany, Pattern, inline};

/// The built-in packs that a case may set its scene with.
const SCENERY: [&str; 3] = ["fs", "exec", "git"];

/// An author's cases, with their recorded replies.
#[derive(Default)]
pub struct Suite {
    /// The pack's settings.
    pub settings: Map<String, Value>,
    /// How arguments are generated.
    pub generate: Generate,
    pub(crate) document: Document,
    pub(crate) env: BTreeMap<String, String>,
    pub(crate) timeout: Option<Span>,
    pub(crate) files: BTreeMap<FilePath, String>,
    pub(crate) http: Vec<Reply>,
    pub(crate) cases: Vec<Case>,
    pub(crate) recordings: Recordings,
    shared_fixtures: Option<String>,
    fixtures: BTreeMap<String, Fixtures>,
}

/// The `[generate]` table.
#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Generate {
    /// The most calls for each tool.
    pub count: u16,
    /// The same seed gives the same calls.
    pub seed: u64,
    pub(crate) skip: Vec<Spanned<String>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    format: Option<Spanned<u64>>,
    #[serde(default)]
    settings: Arguments,
    #[serde(default)]
    env: BTreeMap<String, String>,
    timeout: Option<Span>,
    fixtures: Option<Spanned<String>>,
    #[serde(default)]
    files: BTreeMap<FilePath, String>,
    #[serde(default)]
    http: Vec<Reply>,
    #[serde(default)]
    generate: Generate,
    #[serde(default)]
    case: Vec<Case>,
}

/// One call and its scene. Generated calls are cases too, so that one that fails can be printed as such.
#[derive(Clone, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Case {
    pub(crate) name: Spanned<String>,
    pub(crate) tool: Spanned<String>,
    #[serde(default)]
    pub(crate) args: Arguments,
    pub(crate) fixtures: Option<Spanned<String>>,
    #[serde(default)]
    pub(crate) files: BTreeMap<FilePath, String>,
    #[serde(default)]
    pub(crate) before: Vec<Step>,
    #[serde(default)]
    pub(crate) http: Vec<Reply>,
    #[serde(default, skip_serializing)]
    pub(crate) expect: Expect,
}

#[derive(Clone, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Step {
    pub(crate) tool: Spanned<String>,
    #[serde(default)]
    pub(crate) args: Arguments,
}

impl Default for Generate {
    fn default() -> Self {
        Self { count: 100, seed: 1, skip: Vec::new() }
    }
}

impl Suite {
    /// Reads a file of cases, the recordings beside it, and the names of its fixtures.
    pub fn read(path: &Path) -> Result<Self, Error> {
        let document = Document::read(path)?;
        let Written { format, settings, env, timeout, fixtures: shared, files, http, generate, case: cases } =
            document.parse()?;
        if let Some(format) = format.filter(|format| *format.get_ref() != 1) {
            return Err(document.mistake(&format, "this Toolcrib reads format 1: write that, or upgrade it."));
        }
        let mut names = HashSet::new();
        if let Some(Case { name, .. }) = cases.iter().find(|case| !names.insert(case.name())) {
            let cause = format!("two cases are named {}. Rename one.", quote(name.get_ref()));
            return Err(document.mistake(name, cause));
        }
        let mut fixtures = BTreeMap::new();
        for name in shared.iter().chain(cases.iter().flat_map(|case| &case.fixtures)) {
            if !fixtures.contains_key(name.get_ref()) {
                let found = Fixtures::list(document.folder(), name.get_ref());
                fixtures.insert(name.get_ref().clone(), found.map_err(|why| document.mistake(name, why))?);
            }
        }
        let (recordings, shared_fixtures) = (Recordings::read(&recordings_of(path))?, shared.map(Spanned::into_inner));
        let settings = settings.0;
        Ok(Self {
            settings,
            generate,
            document,
            env,
            timeout,
            files,
            http,
            cases,
            recordings,
            shared_fixtures,
            fixtures,
        })
    }

    /// The file that recorded replies are kept in.
    pub fn recordings_file(&self) -> PathBuf {
        recordings_of(&self.document.path)
    }

    /// Keeps the cases that have one of `words` in their name. Each word must find one.
    pub fn pick(&mut self, words: &[String]) -> Result<(), Error> {
        if let Some(word) = words.iter().find(|word| !self.cases.iter().any(|case| case.name().contains(*word))) {
            let near = did_you_mean(word, self.cases.iter().map(Case::name));
            return Err(Error::invalid(format!("No case has {} in its name.{near}", quote(word))));
        }
        self.cases.retain(|case| words.iter().any(|word| case.name().contains(word)));
        Ok(())
    }

    /// Gives every tool its full name, or says which is not there.
    pub(crate) fn resolve(&mut self, manifest: &Manifest) -> Result<(), Error> {
        let document = &self.document;
        let resolve = |name: &mut Spanned<String>| {
            let given = name.get_ref();
            let found = manifest.tool(given).or_else(|| manifest.tools.iter().find(|tool| tool.name.as_str() == given));
            let Some(tool) = found else {
                let known: Vec<_> = manifest.tools.iter().map(|tool| tool.name.tool()).collect();
                let (near, known) = (did_you_mean(given, known.iter().copied()), known.join(", "));
                let cause = format!("the pack {} has no tool {}. It has {known}.{near}", manifest.name, quote(given));
                return Err(document.mistake(name, cause));
            };
            *name.get_mut() = tool.name.to_string();
            Ok(())
        };
        let is_scenery = |name: &str| name.split_once('.').is_some_and(|(pack, _)| SCENERY.contains(&pack));
        for Case { tool, before, .. } in &mut self.cases {
            let steps = before.iter_mut().map(|step| &mut step.tool).filter(|tool| !is_scenery(tool.get_ref()));
            steps.chain([tool]).try_for_each(resolve)?;
        }
        self.generate.skip.iter_mut().try_for_each(resolve)
    }

    /// The folders to copy for a case, in order.
    pub(crate) fn fixtures_of<'a>(&'a self, case: &'a Case) -> impl Iterator<Item = &'a Fixtures> {
        let names = self.shared_fixtures.iter().chain(case.fixtures.as_ref().map(Spanned::get_ref));
        names.filter_map(|name| self.fixtures.get(name))
    }

    /// The replies for a case, in tables of which the first to have a match answers.
    pub(crate) fn replies_for(&self, case: &Case) -> Vec<Vec<Reply>> {
        vec![case.http.clone(), self.recordings.of(case.name()).to_vec(), self.http.clone()]
    }
}

impl Case {
    pub(crate) fn bare(tool: &ToolName) -> Self {
        let (args, fixtures, files, before, http, expect) = Default::default();
        Self { name: unplaced(""), tool: unplaced(tool), args, fixtures, files, before, http, expect }
    }

    pub(crate) fn name(&self) -> &str {
        self.name.get_ref()
    }

    pub(crate) fn tool(&self) -> &str {
        self.tool.get_ref()
    }

    /// As it would be written in a file.
    pub(crate) fn written(&self) -> String {
        table("[[case]]", &serde_json::to_value(self).unwrap_or_default())
    }
}

pub(crate) fn unplaced(text: impl Display) -> Spanned<String> {
    Spanned::new(0..0, text.to_string())
}

/// A TOML table with a line for each key that is not empty.
pub(crate) fn table(header: &str, keys: &Value) -> String {
    let is_empty = |value: &Value| match value {
        Value::Array(items) => items.is_empty(),
        Value::Object(entries) => entries.is_empty(),
        other => other.is_null(),
    };
    let given = keys.as_object().into_iter().flatten().filter(|(_, value)| !is_empty(value));
    given.fold(header.to_owned(), |text, (key, value)| format!("{text}\n{key} = {}", inline(value)))
}

fn recordings_of(cases: &Path) -> PathBuf {
    cases.with_extension("replies.toml")
}
