//! A host with one grant, which runs each case in a workspace of its own.

mod world;

use std::io;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::Value;
use toolcrib::{
    CallError, Config, Error, ErrorKind, Folders, Grant, Host, Mode, Origin, Session, Span, ToolSpec, quote,
};

use crate::disk::{self, Found, Scratch};
use crate::suite::{Arguments, Case, Reply};
use crate::trial::grant_for;
use crate::{Failure, Live, Suite, Trial};
pub(crate) use world::Seen;
use world::World;

const USUAL_TIMEOUT: Span = Span::seconds(30);
/// Auto itself would lend the user's git credentials without a question that a test could decline.
const ASKING_AUTO: &str = "[modes.test-auto]\nbased_on = 'auto'\nasks_from = 'dangerous'";
const MODES: [&str; 5] = ["execute", "test-auto", "plan", "discussion", "assess"];
/// What the host says after a tool's name, when it could not accept how the tool ended.
const STOPPED: [&str; 5] =
    ["crashed:", "was stopped: ", "returned more than ", "returned data that ", "returned an image that "];
/// How the SDKs begin the message of an exception that the tool did not catch.
const UNCAUGHT: [&str; 2] = ["Traceback (most recent call last)", "Uncaught "];

pub(crate) struct Rig {
    host: Host,
    world: Arc<World>,
    scratch: Scratch,
}

/// What came of one case.
pub(crate) struct Run {
    pub(crate) ending: Ending,
    /// The result's text, or the error's.
    pub(crate) text: String,
    pub(crate) data: Option<Value>,
    pub(crate) time: Duration,
    pub(crate) seen: Seen,
    /// A digest of the workspace afterwards.
    pub(crate) tree: u64,
    pub(crate) changed_files: bool,
    pub(crate) files: Found,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Ending {
    Done,
    /// The tool's own answer.
    Error(ErrorKind),
    /// The host's answer, before any of the pack ran.
    TurnedAway(ErrorKind),
    /// A trap, an uncaught exception, or a limit of the host's.
    Crashed(ErrorKind),
    Hung(Span),
    /// This tool, under `before`, failed.
    NotReached(String),
}

impl Rig {
    /// With `live`, requests that have no reply are really sent.
    pub(crate) fn new(trial: &Trial, grant: Grant, live: Option<Live>) -> Result<Self, Error> {
        let Trial { bench, described, pack, dependencies, suite, .. } = trial;
        let scratch = Scratch::new(&std::env::temp_dir(), "toolcrib-test-")?;
        let mut folders = Folders::under(scratch.path().join("toolcrib"));
        folders.cache.clone_from(&bench.cache);
        let mut config = Config::parse(ASKING_AUTO.as_bytes()).map_err(|error| Error::failed(error.to_string()))?;
        (config.limits, config.confinement) = (bench.limits.clone(), bench.confinement);
        config.folders.read = grant.capabilities.folders.iter().map(|folder| folder.as_str().into()).collect();
        if let Some(live) = &live {
            config.network = live.config.network.clone();
            config.network.services.clear();
        }
        let world = Arc::new(World::new(live));
        let host = Host::builder(folders).config(config).built_in(bench.built_in).built_in_described(described);
        let host = host.pack(pack.clone(), grant);
        let host = dependencies.iter().fold(host, |host, pack| host.pack(pack.clone(), grant_for(pack)));
        let host = host.variables(suite.env.clone()).secrets(world.clone()).http_stand_in(world.clone());
        Ok(Self { host: host.audit(world.clone()).build()?, world, scratch })
    }

    /// Compiles the pack and those that it may call, so that no call's time includes that.
    pub(crate) async fn compile(&self, suite: &Suite, grant: &Grant) -> Result<(), Error> {
        let steps: Vec<_> = suite.cases.iter().flat_map(|case| &case.before).map(|step| step.tool.get_ref()).collect();
        let is_called = |tool: &ToolSpec| {
            grant.capabilities.tools.contains(tool.name.as_str())
                || steps.iter().any(|name| *name == tool.name.as_str())
        };
        let packs = self.host.packs().map(|(pack, _)| pack);
        let packs =
            packs.filter(|pack| pack.origin() != Origin::BuiltIn || pack.manifest().tools.iter().any(is_called));
        let names: Vec<_> = packs.map(|pack| pack.manifest().name.to_string()).collect();
        let host = self.host.clone();
        let compiled = tokio::task::spawn_blocking(move || names.iter().try_for_each(|name| host.precompile(name)));
        compiled.await.map_err(|_| Error::failed("The compiler failed on the pack."))?
    }

    pub(crate) async fn run(&self, suite: &Suite, case: &Case, replies: Vec<Vec<Reply>>) -> Result<Run, Error> {
        let folder = Scratch::new(self.scratch.path(), "workspace-")?;
        let root = folder.path();
        furnish(root, suite, case)?;
        let session = self.host.session(root).one_shot().approver(self.world.clone()).open()?;
        self.world.begin(session.id(), replies);
        let timeout = suite.timeout.unwrap_or(USUAL_TIMEOUT);

        for step in &case.before {
            let mut run = self.call(&session, step.tool.get_ref(), &step.args, timeout).await;
            if run.ending != Ending::Done {
                (run.ending, run.seen) = (Ending::NotReached(step.tool.get_ref().clone()), self.world.end());
                return Ok(run);
            }
        }
        self.world.scene_is_set();
        let (tree_before, _) = disk::survey(root, [].iter());
        let mut run = self.call(&session, case.tool(), &case.args, timeout).await;
        // That ends its jobs.
        drop(session);
        run.seen = self.world.end();
        (run.tree, run.files) = disk::survey(root, case.expect.files.keys());
        run.changed_files = run.tree != tree_before;
        Ok(run)
    }

    async fn call(&self, session: &Session, tool: &str, args: &Arguments, timeout: Span) -> Run {
        session.set_mode(self.mode_for(tool));
        let began = Instant::now();
        let (ending, text, data) =
            match tokio::time::timeout(timeout.0, session.call(tool, args.0.clone().into())).await {
                Ok(Ok(output)) => (Ending::Done, output.text, output.data),
                Ok(Err(error)) => (ending_of(&error), error.message, error.data),
                Err(_) => (Ending::Hung(timeout), String::new(), None),
            };
        let (data, time) = (data.and_then(|data| data.parse().ok()), began.elapsed());
        Run { ending, text, data, time, seen: Seen::default(), tree: 0, changed_files: false, files: Found::new() }
    }

    /// The first mode that admits the tool.
    fn mode_for(&self, tool: &str) -> Mode {
        let mut modes = MODES.iter().filter_map(|name| self.host.config().mode_named(name).ok());
        let admits = |mode: &Mode| self.tool(tool).is_some_and(|(spec, origin)| mode.admits(spec, origin).is_ok());
        modes.find(admits).unwrap_or_default()
    }

    pub(crate) fn tool(&self, name: &str) -> Option<(&ToolSpec, Origin)> {
        self.host.packs().find_map(|(pack, _)| {
            Some((pack.manifest().tools.iter().find(|tool| tool.name.as_str() == name)?, pack.origin()))
        })
    }
}

impl Run {
    /// What is wrong with it whatever was expected.
    pub(crate) fn breakdown(&self) -> Option<Failure> {
        let what = match &self.ending {
            Ending::Crashed(ErrorKind::Limit | ErrorKind::Timeout) => "The host had to stop it:".to_owned(),
            Ending::Crashed(_) => "It crashed:".to_owned(),
            Ending::Hung(time) => format!("It had not answered after {time}. If it needs longer, set `timeout`."),
            Ending::NotReached(tool) => format!("The call to {} under `before` did not succeed:", quote(tool)),
            Ending::Done | Ending::Error(_) | Ending::TurnedAway(_) => return None,
        };
        Some(Failure::new(what, &self.text))
    }
}

/// A crash is told by its wording. A pack that imitated that would only fail its own test.
fn ending_of(CallError { kind, message, ran, .. }: &CallError) -> Ending {
    let after_name = message.split_once(' ').map_or("", |(_, rest)| rest);
    let is_crash = STOPPED.iter().any(|start| after_name.starts_with(start))
        || (*kind == ErrorKind::Failed && UNCAUGHT.iter().any(|start| message.starts_with(start)))
        || (*kind == ErrorKind::Timeout && message.contains("`idle` under [limits]"));
    match ran {
        false => Ending::TurnedAway(*kind),
        true if is_crash => Ending::Crashed(*kind),
        true => Ending::Error(*kind),
    }
}

fn furnish(root: &Path, suite: &Suite, case: &Case) -> Result<(), Error> {
    let unmade = |what: &str, error: io::Error| {
        Error::invalid(format!("Cannot make {what} for the case {}: {error}.", quote(case.name())))
    };
    for fixtures in suite.fixtures_of(case) {
        fixtures.copy_to(root).map_err(|error| unmade("a copy of the fixtures", error))?;
    }
    let mut files = suite.files.iter().chain(&case.files);
    files.try_for_each(|(path, text)| {
        disk::write(root, path, text).map_err(|error| unmade(&quote(path.as_str()), error))
    })
}
