//! What lets a test read as: these files, this call, this result.
//!
//! ```ignore
//! let project = Project::new(&[("a.txt", "one\n")]);
//! let agent = project.agent();
//! assert!(agent.ok("fs.read", json!({ "path": "a.txt" })).contains("one"));
//! agent.fails("fs.read", json!({ "path": ".env" }), ErrorKind::Denied, "hidden");
//! ```

mod agent;
mod asserts;
mod coding;
mod machine;
mod person;
mod probe;
mod project;
mod rerun;
mod sshd;
mod terminal;
mod wire;

pub use agent::{Agent, assert_fails};
pub use asserts::{assert_has, assert_lacks};
pub use machine::{AWKWARD_ROOT, give};
pub use person::Person;
pub use probe::{Probe, fixture, nested, steps, with_manifest};
pub use project::{Project, Ran};
pub use serde_json::{Value, json};
pub use sshd::{MACHINE, REMOTE_USER, Sshd, remote_owner};
pub use toolcrib::ErrorKind;
pub use wire::Wire;

/// Waits for something that another thread or process is about to do. The deadline only keeps a
/// broken test from hanging.
#[track_caller]
pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    let deadline = std::time::Instant::now() + std::time::Duration::from_secs(120);
    while !condition() {
        assert!(std::time::Instant::now() < deadline, "gave up waiting until {what}");
        std::thread::sleep(std::time::Duration::from_millis(2));
    }
}

/// The built-in packs that are loaded by category.
pub const UNLISTED: &str = "browser, code, gate, gh, git, lint, machine, market, mcp, memory, plugin, sast, sbom, sec, skill, sys, test, time, vt, web";
