//! Markets, and installing from them. Every server and registry is one that a test starts on loopback.

mod consent;
mod durability;
mod flow;
mod image;
mod keys;
mod live;
mod lock;
mod operating;
mod refusals;
mod registry;
mod site;
mod tools;
mod transport;
mod versions;
mod workflow;

use std::collections::BTreeMap;
use std::fs;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::process::Child;

use crate::support::{Probe, Project, Ran, Value, json, with_manifest};

const OPERATOR: &str = "../operator.key";
const AUTHOR: &str = "../author.key";
const MARKET: &str = "../market";

/// One person who is operator, author and user: the two keys and the market lie beside the workspace.
struct Stall(Project);

/// A component whose `which` returns its version as MMmmpp, and whose `wipe` does the same. It compiles at once.
#[derive(Clone)]
struct Tiny {
    name: String,
    version: String,
    more: String,
    description: String,
    import: String,
}

/// A process that ends with its test.
struct Running(Child);

impl Stall {
    /// With the market added as `main`.
    fn new() -> Self {
        let stall = Self::unadded();
        stall.add("main", MARKET).ok();
        stall
    }

    fn unadded() -> Self {
        let stall = Self(Project::new(&[("a.txt", "one\n")]));
        stall.run(&format!("key new {OPERATOR}")).ok();
        stall.run(&format!("key new {AUTHOR} --name Workshop")).ok();
        stall.operate("init", "").ok();
        stall
    }

    /// Runs `toolcrib` with these words.
    fn run(&self, words: &str) -> Ran {
        self.cli(&words.split_whitespace().collect::<Vec<_>>())
    }

    fn add(&self, name: &str, location: &str) -> Ran {
        self.run(&format!("market add {name} {location} --key {OPERATOR}.pub"))
    }

    fn operate(&self, command: &str, rest: &str) -> Ran {
        self.run(&format!("market {command} {MARKET} {rest} --key {OPERATOR}"))
    }

    /// Saves a pack, signs it, and returns its path.
    fn signed(&self, bytes: Vec<u8>, key: &str) -> String {
        let file = format!(
            "../packs/{}.wasm",
            &toolcrib::market::Digest::of(&[&bytes[..], key.as_bytes()].concat()).hex()[..8]
        );
        self.write(&file, bytes);
        self.run(&format!("pack sign {file} --key {key}")).ok();
        file
    }

    /// Returns the path of its file in the market.
    fn publish(&self, pack: impl Into<Vec<u8>>) -> String {
        let file = self.signed(pack.into(), AUTHOR);
        self.operate("publish", &file).ok();
        format!("{MARKET}/sha256/{}.wasm", toolcrib::market::Digest::of(&self.bytes(&file)).hex())
    }

    /// Publishes these versions of a pack.
    fn stock(&self, name: &str, versions: &[&str]) {
        versions.iter().for_each(|version| drop(self.publish(Tiny::new(name, version))));
    }

    #[track_caller]
    fn install(&self, words: &str) -> String {
        self.run(&format!("--yes install {words}")).ok()
    }

    /// What an installed tiny pack says that its version is.
    #[track_caller]
    fn which(&self, name: &str) -> String {
        let number: u32 = self.run(&format!("call {name}.which")).ok().trim().parse().unwrap();
        format!("{}.{}.{}", number / 10_000, number / 100 % 100, number % 100)
    }

    #[track_caller]
    fn pack(&self, name: &str) -> Value {
        self.run(&format!("--json packs {name}")).json()["pack"].take()
    }

    /// Its tier and its items, as one line.
    #[track_caller]
    fn grant(&self, name: &str) -> String {
        let pack = self.pack(name);
        let words = [&pack["tier"]].into_iter().chain(pack["allow"].as_array().unwrap());
        words.map(|word| word.as_str().unwrap_or("none")).collect::<Vec<_>>().join(" ")
    }

    fn public(&self, key: &str) -> String {
        self.text(&format!("{key}.pub")).split_whitespace().next().unwrap().to_owned()
    }

    /// The path of an installed pack's file.
    fn stored(&self, name: &str) -> String {
        format!("../toolcrib/data/packs/files/{}.wasm", &self.pack(name)["digest"].as_str().unwrap()["sha256:".len()..])
    }

    /// Every installed pack's record, and every pack's and manifest's file.
    fn installed(&self) -> (Value, BTreeMap<PathBuf, Vec<u8>>) {
        let mut files = files_in(&self.path("../toolcrib/data/packs"));
        let state = files.remove(Path::new("state.json")).map(|bytes| serde_json::from_slice::<Value>(&bytes).unwrap());
        files.retain(|path, _| path.extension().is_some_and(|end| end != "json"));
        (state.map_or(json!({}), |mut state| state["packs"].take()), files)
    }

    /// A command must be refused with these words, and leave what is installed as it was.
    #[track_caller]
    fn refuses(&self, command: &str, status: i32, words: &str) {
        let before = self.installed();
        self.run(command).fails(status, words);
        assert!(self.installed() == before, "{command} changed the store");
    }

    fn edit(&self, path: &str, old: &str, new: &str) {
        let bytes = self.bytes(path);
        let start = bytes.windows(old.len()).position(|window| window == old.as_bytes()).expect(old);
        self.write(path, [&bytes[..start], new.as_bytes(), &bytes[start + old.len()..]].concat());
    }
}

impl Deref for Stall {
    type Target = Project;

    fn deref(&self) -> &Project {
        &self.0
    }
}

impl Tiny {
    fn new(name: &str, version: &str) -> Self {
        let (more, import) = Default::default();
        Self { name: name.into(), version: version.into(), more, description: format!("The {name} pack"), import }
    }

    /// With more of a manifest, from a table's header on.
    fn with(mut self, toml: &str) -> Self {
        self.more += &format!("{toml}\n");
        self
    }

    fn wiping(self, tier: &str) -> Self {
        self.with(&format!("[tools.wipe]\ndescription = 'Wipes'\ntier = '{tier}'"))
    }

    fn needing(self, needs: &str) -> Self {
        self.with(&format!("[dependencies]\n{needs}"))
    }

    fn described(mut self, description: &str) -> Self {
        self.description = description.to_owned();
        self
    }

    fn built_against(mut self, wit: &str) -> Self {
        self.import = format!(r#"(import "toolcrib:pack/types@{wit}" (instance))"#);
        self
    }
}

impl From<Tiny> for Vec<u8> {
    fn from(Tiny { name, version, more, description, import }: Tiny) -> Self {
        let parsed: toolcrib::market::Version = version.parse().unwrap();
        let component = format!(
            r#"(component {import}
                 (core module $m (func (export "f") (result i32) i32.const {}))
                 (core instance $i (instantiate $m))
                 (func $f (result u32) (canon lift (core func $i "f")))
                 (export "which" (func $f)) (export "wipe" (func $f)))"#,
            parsed.major * 10_000 + parsed.minor * 100 + parsed.patch
        );
        let description = Value::from(description);
        let manifest = format!(
            "format = 1\nname = '{name}'\nversion = '{version}'\ndescription = {description}\n\
             [tools.which]\ndescription = {description}\ntier = 'safe'\nuses = []\n{more}"
        );
        with_manifest(wat::parse_str(component).unwrap(), &manifest)
    }
}

impl From<Probe> for Vec<u8> {
    fn from(probe: Probe) -> Self {
        probe.bytes()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// By their paths under it.
fn files_in(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut files = BTreeMap::new();
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let name = PathBuf::from(entry.file_name());
        match fs::read(entry.path()) {
            Ok(bytes) => drop(files.insert(name, bytes)),
            Err(_) => files.extend(files_in(&entry.path()).into_iter().map(|(path, bytes)| (name.join(path), bytes))),
        }
    }
    files
}

/// Publishes, searches, installs and calls, then updates. `deliver` gets the folder to where `main` is served from.
fn whole_flow(stall: &Stall, deliver: impl Fn()) {
    stall.publish(Probe::new());
    deliver();
    assert!(stall.run("search told").ok().starts_with("probe  1.0.0  dangerous  main  Does whatever it is told"));
    assert!(stall.install("probe --tier safe").starts_with("Installed probe 1.0.0."));
    assert_eq!(stall.run(r#"call probe.safe steps=[{"do":"read","path":"a.txt"}]"#).ok(), "one\n");
    stall.publish(Probe::new().edited("1.0.0", "1.1.0"));
    deliver();
    assert!(stall.run("update --no-compile").ok().starts_with("Replaced probe 1.0.0 by 1.1.0."));
}
