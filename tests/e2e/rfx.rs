//! RFX packs, imported by the binary and run on the interpreter.
//!
//! Each pack's bytes are compiled once, so the tests that run a reflex share one pack: `rfx/reflexes.yaml`.

mod cards;
mod cuts;
mod exec;
mod files;
mod mistakes;
mod pipelines;
mod shell;

use toolcrib::{Grant, Host, Limits, Pack, Tier};

use crate::support::{Agent, Project, Ran};

const HEADER: &str = "rfx: 1\npack: kit\nversion: 1.0.0\ndescription: Reflexes to test\n";
const PACK: &str = "../kit.wasm";

/// Saves a reflex beside the workspace. `text` starts with its `name`, and lacks `rfx` and `description`.
fn save(project: &Project, text: &str) {
    let name = text.lines().find_map(|line| line.strip_prefix("name: ")).unwrap();
    project.write(&format!("../kit/{name}.rfx.yaml"), format!("rfx: 1\ndescription: A test\n{text}\n"));
    project.write("../kit/pack.yaml", HEADER);
}

fn import(project: &Project) -> Ran {
    project.cli(&["pack", "import", "../kit", "-o", PACK])
}

/// A workspace with these files, and the shared pack beside it. Also gives what the import said.
fn kit(files: &[(&str, &str)]) -> (Project, String) {
    let project = Project::new(files);
    include_str!("rfx/reflexes.yaml").split("\n---\n").for_each(|text| save(&project, text));
    save(&project, &shell::reflex());
    cuts::reflexes().iter().for_each(|text| save(&project, text));
    let said = import(&project).ok();
    (project, said)
}

fn pack(project: &Project) -> Pack {
    Pack::from_file(&project.path(PACK), &Limits::default()).unwrap()
}

/// A session in auto mode, with all that the pack asks for.
fn agent(project: &Project) -> Agent {
    let pack = pack(project);
    let grant = Grant::as_requested(pack.manifest(), Tier::Dangerous);
    let host = Host::builder(project.folders.clone()).config(project.folders.read_config().unwrap());
    let host = host.built_in(toolcrib_builtin::PACKS).pack(pack, grant).build().unwrap();
    let mut agent = project.agent();
    agent.session = host.session(&project.root).mode("auto".parse().unwrap()).open().unwrap();
    agent
}

/// `toolcrib GLOBAL run PACK CALL`, with all that the pack asks for.
fn run(project: &Project, global: &[&str], call: &[&str]) -> Ran {
    project.cli(&[global, &["run", PACK], call, &["--tier", "dangerous", "--allow", "all"]].concat())
}
