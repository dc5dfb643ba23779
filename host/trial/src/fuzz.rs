//! Calls one tool with generated arguments, until one breaks it.

use std::collections::{BTreeMap, HashSet};

use serde_json::{Map, Value};
use toolcrib::{Error, ToolSpec};

use crate::contracts::Contract;
use crate::generate::Generator;
use crate::rig::{Ending, Rig, Run};
use crate::suite::{Arguments, Case, Expect, FilePath, Reply, unplaced};
use crate::trial::Tried;
use crate::{Failure, GeneratedReport, Suite};

const SAMPLES: [(&str, &str); 3] = [
    ("sample.txt", "one two three\nfour, five\n"),
    ("empty.txt", ""),
    ("sample folder/é.md", "\u{feff}# 日本語 🦀\r\n\r\nno line end"),
];

pub(crate) struct Fuzzer<'a> {
    pub(crate) rig: &'a Rig,
    pub(crate) suite: &'a Suite,
    pub(crate) tool: &'a ToolSpec,
    pub(crate) contract: &'a Contract,
}

impl Fuzzer<'_> {
    /// Starts from the tool's cases in `tried` that succeeded, and returns its own calls too.
    pub(crate) async fn run(&self, tried: &[Tried]) -> Result<(GeneratedReport, Vec<Tried>), Error> {
        let tool = self.tool.name.clone();
        let (mut report, mut made) =
            (GeneratedReport { tool, calls: 0, errors: 0, failures: vec![], arguments: None }, vec![]);
        for case in self.plan(tried) {
            if report.calls == usize::from(self.suite.generate.count) {
                break;
            }
            let (run, failure) = self.judge(&case).await?;
            if matches!(run.ending, Ending::TurnedAway(_) | Ending::NotReached(_)) {
                continue;
            }
            report.calls += 1;
            if let Some(failure) = failure {
                let (case, failure) = self.shrink(case, run, failure).await?;
                report.failures = vec![failure, Failure::to_paste("This case does it again:", case.written())];
                report.arguments = Some(case.args.0.into());
                break;
            }
            report.errors += usize::from(run.ending != Ending::Done);
            made.push(Tried { case, run, is_generated: true });
        }
        Ok((report, made))
    }

    /// Ordinary arguments, then one change at a time, then several at once. There are some to spare.
    fn plan(&self, tried: &[Tried]) -> Vec<Case> {
        let own = tried.iter().filter(|tried| tried.case.tool() == self.tool.name.as_str());
        let mut bases: Vec<_> =
            own.filter(|tried| tried.run.ending == Ending::Done).map(|tried| tried.case.clone()).collect();
        let (has_cases, schema) = (!bases.is_empty(), Value::Object(self.tool.params.schema()));
        if !has_cases {
            bases.push(Case::bare(&self.tool.name));
        }
        bases.iter_mut().for_each(|base| self.furnish(base));
        // Each tool has its own sequence, which adding another tool does not change.
        let seed = self
            .tool
            .name
            .tool()
            .bytes()
            .fold(self.suite.generate.seed, |seed, byte| seed.rotate_left(7) ^ u64::from(byte));
        let mut generator = Generator::new(seed, self.paths(&bases[0]));
        let (least, all) = (generator.ordinary(&schema, false), generator.ordinary(&schema, true));
        if !has_cases {
            let bare = bases.remove(0);
            bases.extend([&least, &all].map(|args| Case { args: Arguments(args.clone()), ..bare.clone() }));
        }

        let (count, changes) = (usize::from(self.suite.generate.count), generator.changes(&schema));
        let rng = generator.rng();
        let mut calls: Vec<(usize, Map<_, _>)> = vec![(0, least), (0, all)];
        let mut add = |base: usize, changes: Vec<&(String, Value)>| {
            calls.push((base, bases[base].args.0.clone().into_iter().chain(changes.into_iter().cloned()).collect()));
        };
        for change in changes.iter().take(count - count / 5) {
            add(rng.usize(..bases.len()), vec![change]);
        }
        for _ in 0..count {
            add(rng.usize(..bases.len()), (0..3).filter_map(|_| rng.choice(&changes)).collect());
        }
        let mut seen = HashSet::new();
        calls.retain(|(_, args)| seen.insert(Value::Object(args.clone()).to_string()));
        calls.into_iter().map(|(base, args)| Case { args: Arguments(args), ..bases[base].clone() }).collect()
    }

    /// Makes a case whole without its name or its recording, and adds the samples where the tool can read them.
    fn furnish(&self, case: &mut Case) {
        case.http = self.suite.replies_for(case).concat();
        case.http.push(Reply::not_found());
        (case.name, case.expect) = (unplaced(format!("generated for {}", self.tool.name.tool())), Expect::default());

        let folders = self.tool.capabilities.read.iter().map(|path| path.as_str());
        let folder = folders.filter(|path| !path.contains('.')).min().unwrap_or_default();
        let taken = self.paths(case);
        let inside = |inner: &str, outer: &str| {
            inner.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        let samples = SAMPLES
            .iter()
            .filter_map(|(name, text)| Some((FilePath::try_from(format!("./{folder}/{name}")).ok()?, *text)));
        let free = samples.filter(|(path, _)| {
            !taken.iter().any(|other| inside(path.as_str(), other) || inside(other, path.as_str()))
        });
        case.files.extend(free.map(|(path, text)| (path, text.to_owned())));
    }

    /// A case's files, with the plainest sample first.
    fn paths(&self, case: &Case) -> Vec<String> {
        let written = case.files.keys().chain(self.suite.files.keys()).map(FilePath::as_str);
        let copied = self.suite.fixtures_of(case).flat_map(|fixtures| fixtures.files());
        let mut paths: Vec<_> = written.chain(copied).map(str::to_owned).collect();
        paths.sort_by_key(|path| SAMPLES.iter().position(|(name, _)| path.ends_with(name)).unwrap_or(SAMPLES.len()));
        paths
    }

    async fn judge(&self, case: &Case) -> Result<(Run, Option<Failure>), Error> {
        let call = || self.rig.run(self.suite, case, vec![case.http.clone()]);
        let mut run = call().await?;
        // One slow call may be the machine's doing.
        if run.breakdown().is_none() && self.contract.is_late(&run) {
            run = call().await?;
        }
        let failure = match run.ending {
            Ending::TurnedAway(_) | Ending::NotReached(_) => None,
            _ => run.breakdown().or_else(|| self.contract.check(&run)),
        };
        Ok((run, failure))
    }

    /// Leaves out each argument and file that the failure does not need.
    async fn shrink(&self, mut case: Case, run: Run, mut failure: Failure) -> Result<(Case, Failure), Error> {
        if !run.seen.deeds.requested && case.before.is_empty() {
            case.http.clear();
        }
        // Each try would take as long again.
        if run.time.as_secs() > 0 || matches!(run.ending, Ending::Hung(_)) {
            return Ok((case, failure));
        }
        let (arguments, files): (Map<_, _>, BTreeMap<_, _>) = (case.args.0.clone(), case.files.clone());
        let parts = arguments.keys().map(|key| (Some(key), None)).chain(files.keys().map(|path| (None, Some(path))));
        for (key, path) in parts {
            let mut smaller = case.clone();
            smaller.args.0.retain(|other, _| Some(other) != key);
            smaller.files.retain(|other, _| Some(other) != path);
            // A traceback's last line names its exception.
            let gist = |failure: &Failure| (failure.what.clone(), failure.detail.lines().last().map(str::to_owned));
            if let (_, Some(again)) = self.judge(&smaller).await?
                && gist(&again) == gist(&failure)
            {
                (case, failure) = (smaller, again);
            }
        }
        Ok((case, failure))
    }
}
