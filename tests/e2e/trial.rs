//! `pack test` and `pack inspect`, on the probe under other manifests.
//!
//! Each manifest is compiled once, so the tests share a few. Every server is one that a test starts.

mod capabilities;
mod cases;
mod generated;
mod inspect;
mod isolation;
mod replies;

use crate::support::{Probe, Project, Ran};

const STEPS: &str = "params.steps = { type = 'array', items = { type = 'object' }, required = true }";

/// The probe with this manifest from its `description` on.
fn probe(manifest: &str) -> Probe {
    let whole = format!("format = 1\nname = 'probe'\nversion = '1.0.0'\n{}", manifest.replace("STEPS", STEPS));
    Probe::new().edited(include_str!("../packs/probe/pack.toml"), &whole)
}

fn on_files() -> Probe {
    probe(
        "description = 'Files'
        capabilities = { read = ['docs', 'src'], write = ['out'], tools = ['fs.read', 'fs.grep'] }
        tools.safe = { description = 'Reads', tier = 'safe', STEPS }
        tools.sensitive = { description = 'Writes', tier = 'sensitive', STEPS }
        tools.dangerous = { description = 'Asks', tier = 'dangerous', STEPS }",
    )
}

fn on_the_web() -> Probe {
    probe(
        "description = 'The web'
        settings.site = { type = 'string', description = 'Your tracker' }
        tools.safe = { description = 'Fetches', tier = 'safe', uses = ['hosts', 'secrets'], STEPS }
        tools.sensitive = { description = 'Posts', tier = 'sensitive', STEPS }
        tools.dangerous = { description = 'Only in auto', tier = 'dangerous', modes = ['auto'], STEPS }
        [capabilities]
        read = '.'
        write = '.'
        programs = ['bash', 'make']
        env = ['SHOP_TOKEN', 'SHOP_STYLE']
        hosts = ['{site}', 'other.test']
        secrets = [
            { name = 'TOKEN', host = '{site}', scheme = 'bearer' },
            { name = 'OTHER', host = 'other.test', scheme = { header = 'X-Key' } },
        ]",
    )
}

/// A project with the pack and its cases.
fn with_cases(probe: &Probe, cases: &str) -> Project {
    let project = Project::new(&[("cases.toml", cases)]);
    project.write("probe.wasm", probe.bytes());
    project
}

/// One `[[case]]`, whose steps and other keys are TOML.
fn case(name: &str, tool: &str, steps: &str, rest: &str) -> String {
    format!("[[case]]\nname = '{name}'\ntool = '{tool}'\nargs.steps = [{steps}]\n{rest}\n")
}

/// Runs the cases alone, since every name has the empty text in it.
fn run_cases(project: &Project, flags: &[&str]) -> Ran {
    project.cli(&[&["pack", "test", "probe.wasm", "--case", ""], flags].concat())
}

#[track_caller]
fn assert_says(ran: &Ran, status: i32, parts: &[&str]) {
    let missing: Vec<_> = parts.iter().filter(|part| !ran.stdout.contains(**part)).collect();
    assert!(
        ran.status == status && missing.is_empty(),
        "wanted {missing:?}; {}:\n{}{}",
        ran.status,
        ran.stdout,
        ran.stderr
    );
}

/// The lines that a report says to paste, from `header` on.
fn pasted(ran: &Ran, header: &str) -> String {
    let lines = ran.stdout.lines().skip_while(|line| line.trim() != header);
    lines.take_while(|line| line.starts_with("    ")).map(|line| format!("{line}\n")).collect()
}
