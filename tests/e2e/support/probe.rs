//! The fixture pack in tests/packs/probe, built for real, under any name, lifetime and grant.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use serde_json::{Value, json};
use toolcrib::{Grant, Limits, Pack, Tier};

use super::{Project, Ran};

const SECTION: &[u8] = b"toolcrib-manifest";
const MANIFEST: &str = include_str!("../../packs/probe/pack.toml");

static BUILT: LazyLock<Vec<u8>> = LazyLock::new(|| fixture("toolcrib_test_probe"));

/// A component of tests/packs.
pub fn fixture(name: &str) -> Vec<u8> {
    static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
        let packs = Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("test-packs");
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(["build", "--locked", "-p", "toolcrib-test-*", "--profile", "pack", "--target", "wasm32-wasip2"]);
        Ran::of(cargo.arg("--target-dir").arg(&packs).env_remove("RUSTFLAGS"), b"").ok();
        packs.join("wasm32-wasip2/pack")
    });
    std::fs::read(FOLDER.join(format!("{name}.wasm"))).unwrap()
}

#[derive(Clone)]
pub struct Probe {
    manifest: String,
    tier: Tier,
    allow: Option<Vec<String>>,
}

impl Probe {
    /// Granted every tier, and all that it asks for: to read and write everything, and call any tool.
    pub fn new() -> Self {
        Self { manifest: MANIFEST.to_owned(), tier: Tier::Dangerous, allow: None }
    }

    pub fn named(self, name: &str) -> Self {
        self.edited("name = \"probe\"", &format!("name = \"{name}\""))
    }

    pub fn for_the_session(self) -> Self {
        self.edited("lifetime = \"call\"", "lifetime = \"session\"")
    }

    /// With a change to its manifest.
    pub fn edited(mut self, old: &str, new: &str) -> Self {
        assert!(self.manifest.contains(old));
        self.manifest = self.manifest.replace(old, new);
        self
    }

    /// Granted only these, each `KIND=VALUE`.
    pub fn allow(mut self, allow: &[&str]) -> Self {
        self.allow = Some(allow.iter().map(ToString::to_string).collect());
        self
    }

    pub fn up_to(mut self, tier: Tier) -> Self {
        self.tier = tier;
        self
    }

    pub fn bytes(&self) -> Vec<u8> {
        let mut bytes = BUILT.clone();
        if self.manifest == MANIFEST {
            return bytes;
        }
        // Misspell the name of the section that the SDK made, and add another.
        let start = bytes.windows(SECTION.len()).position(|window| window == SECTION).unwrap();
        bytes[start] = b'x';
        with_manifest(bytes, &self.manifest)
    }

    /// Saves it beside the workspace, and returns its path.
    pub fn save(&self, project: &Project, file: &str) -> String {
        let path = format!("../{file}");
        project.write(&path, self.bytes());
        path
    }

    pub fn granted(&self) -> (Pack, Grant) {
        let pack = Pack::from_bytes(self.bytes(), &Limits::default()).unwrap();
        let mut grant =
            if self.allow.is_some() { Grant::new(self.tier) } else { Grant::as_requested(pack.manifest(), self.tier) };
        self.allow.iter().flatten().for_each(|allow| grant.allow(allow).unwrap());
        (pack, grant)
    }
}

/// Adds a manifest to a component, as a custom section.
pub fn with_manifest(mut component: Vec<u8>, manifest: &str) -> Vec<u8> {
    let size = 1 + SECTION.len() + manifest.len();
    component.push(0);
    component.extend((0..5).map(|group| (size >> (7 * group)) as u8 & 0x7f | if group < 4 { 0x80 } else { 0 }));
    component.push(SECTION.len() as u8);
    component.extend([SECTION, manifest.as_bytes()].concat());
    component
}

/// The probe's arguments for one step, or a list of them.
pub fn steps(steps: Value) -> Value {
    json!({ "steps": if steps.is_array() { steps } else { json!([steps]) } })
}

/// The probe's arguments for calling another tool.
pub fn nested(tool: &str, arguments: Value) -> Value {
    steps(json!({ "do": "call", "tool": tool, "arguments": arguments }))
}
