//! The whole of one pack's test.

use std::path::PathBuf;

use serde_json::{Map, Value};
use toolcrib::{Confinement, Error, Grant, Limits, Manifest, Pack, Tier};

use crate::contracts::{self, Contract};
use crate::fuzz::Fuzzer;
use crate::generate::Generator;
use crate::rig::{Ending, Rig, Run};
use crate::suite::Case;
use crate::{CaseReport, Findings, Live, Recorded, Report, Suite, recording, tiers, usage};

/// All that a trial takes from the machine that it runs on.
pub struct Bench {
    /// The packs that nested calls reach, such as `toolcrib_builtin::PACKS`.
    pub built_in: &'static [&'static [u8]],
    /// Where compiled code is kept.
    pub cache: PathBuf,
    /// Bounds on calls.
    pub limits: Limits,
    /// The lowest level of confinement at which commands may run.
    pub confinement: Confinement,
}

/// A pack and its cases.
pub struct Trial {
    pub(crate) bench: Bench,
    pub(crate) described: &'static [(&'static [u8], &'static [u8], &'static str)],
    pub(crate) pack: Pack,
    pub(crate) dependencies: Vec<Pack>,
    pub(crate) suite: Suite,
    pub(crate) grant: Grant,
}

/// A call that was made.
pub(crate) struct Tried {
    pub(crate) case: Case,
    pub(crate) run: Run,
    pub(crate) is_generated: bool,
}

impl Trial {
    /// Checks the cases and their settings against the pack. Nothing is compiled yet.
    pub fn new(bench: Bench, pack: Pack, mut suite: Suite) -> Result<Self, Error> {
        suite.resolve(pack.manifest())?;
        let mut settings = if suite.cases.is_empty() { stand_in_settings(pack.manifest()) } else { Map::new() };
        settings.extend(suite.settings.clone());
        let pack = pack.with_settings(settings).map_err(|mut error| {
            error.message += " A test takes its settings from [settings] in its cases, and from --set.";
            error
        })?;
        let grant = grant_for(&pack);
        Ok(Self { bench, described: &[], pack, dependencies: Vec::new(), suite, grant })
    }

    /// Gives it built-in packs as `toolcrib_builtin::DESCRIBED` has them, in place of [`Bench::built_in`]. A trial makes a
    /// host for each capability, and these need not be read for each.
    pub fn built_in_described(&mut self, packs: &'static [(&'static [u8], &'static [u8], &'static str)]) {
        (self.bench.built_in, self.described) = (&[], packs);
    }

    /// Adds a pack that this one depends on, with all that it asks for. It holds no more than its caller.
    pub fn lend_pack(&mut self, pack: Pack) {
        self.dependencies.push(pack);
    }

    /// Lets the pack read a real folder that it asks for. A test withholds those otherwise.
    pub fn lend_folder(&mut self, path: &str) -> Result<(), Error> {
        self.grant.allow(&format!("folders={path}"))
    }

    /// The cases.
    pub fn suite(&self) -> &Suite {
        &self.suite
    }

    /// Runs the cases that have no replies of their own against the real hosts, and saves the replies.
    pub async fn record(&mut self, live: Live) -> Result<Vec<Recorded>, Error> {
        let rig = Rig::new(self, self.grant.clone(), Some(live))?;
        rig.compile(&self.suite, &self.grant).await?;
        recording::record(&rig, &mut self.suite).await
    }

    /// Runs the cases and, if `whole`, the generated calls and the search for what is not needed.
    pub async fn run(&self, whole: bool) -> Result<Report, Error> {
        let (suite, contracts) = (&self.suite, contracts::read(&self.pack)?);
        let rig = Rig::new(self, self.grant.clone(), None)?;
        rig.compile(suite, &self.grant).await?;

        let (mut cases, mut generated, mut tried) = (Vec::new(), Vec::new(), Vec::new());
        for case in &suite.cases {
            let run = rig.run(suite, case, suite.replies_for(case)).await?;
            let (name, line) = (case.name().to_owned(), suite.document.line(&case.name));
            cases.push(CaseReport { name, line, failures: case.expect.check(&run) });
            tried.push(Tried { case: case.clone(), run, is_generated: false });
        }
        let (manifest, none) = (self.pack.manifest(), Contract::default());
        for tool in manifest.tools.iter().filter(|_| whole && suite.generate.count > 0) {
            if !suite.generate.skip.iter().any(|skipped| skipped.get_ref() == tool.name.as_str()) {
                let contract = contracts.get(tool.name.tool()).unwrap_or(&none);
                let (report, made) = Fuzzer { rig: &rig, suite, tool, contract }.run(&tried).await?;
                generated.push(report);
                tried.extend(made);
            }
        }

        let mut capabilities = Findings { unasked: usage::unasked(&rig, &tried), ..Findings::default() };
        if whole {
            self.find_excess(&rig, &tried, &mut capabilities).await?;
        }
        Ok(Report { cases, seed: suite.generate.seed, generated, capabilities })
    }

    async fn find_excess(&self, rig: &Rig, tried: &[Tried], findings: &mut Findings) -> Result<(), Error> {
        let manifest = self.pack.manifest();
        let (asked, granted) =
            (Grant::as_requested(manifest, Tier::Dangerous), usage::entries(&self.grant.capabilities));
        findings.withheld = usage::entries(&asked.capabilities);
        findings.withheld.retain(|entry| !granted.contains(entry));
        findings.unused = usage::unused(self, rig, tried).await?;
        findings.wildcards = usage::wildcards(&self.grant, tried);
        findings.too_high = tiers::too_high(rig, manifest, tried, &findings.unused);
        let succeeded =
            |name: &str| tried.iter().any(|tried| tried.case.tool() == name && tried.run.ending == Ending::Done);
        let names = manifest.tools.iter().map(|tool| &tool.name);
        findings.unproven = names.filter(|name| !succeeded(name.as_str())).cloned().collect();
        Ok(())
    }
}

/// All that a pack asks for, but for the user's real folders.
pub(crate) fn grant_for(pack: &Pack) -> Grant {
    let mut grant = Grant::as_requested(pack.manifest(), Tier::Dangerous);
    grant.capabilities.folders = Default::default();
    grant
}

/// So that a stranger's pack can be tried as it comes.
fn stand_in_settings(manifest: &Manifest) -> Map<String, Value> {
    let schema = Value::Object(manifest.settings.schema());
    let mut settings = Generator::new(0, Vec::new()).ordinary(&schema, true);
    settings.retain(|name, _| manifest.needed_settings().any(|(needed, _)| needed == name));
    settings
}
