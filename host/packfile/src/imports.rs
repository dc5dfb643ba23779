//! What a component may import.

use semver::Version;
use toolcrib_policy::{Origin, Refusal, Rule, quote};

/// The version of `toolcrib:pack` that this host has.
pub const WIT_VERSION: Version = Version::new(1, 0, 0);

const INTERFACES: [&str; 7] = ["types", "workspace", "process", "http", "state", "session", "model"];
/// Language runtimes import these whether a program uses them or not. No socket can be made.
const WASI_PACKAGES: [&str; 7] = ["cli", "clocks", "filesystem", "http", "io", "random", "sockets"];

/// Whether a pack that was built against this version of `toolcrib:pack` runs here.
pub fn has_wit(version: &Version) -> bool {
    version.major == WIT_VERSION.major && (..=WIT_VERSION.minor).contains(&version.minor) && version.pre.is_empty()
}

/// Refuses an import that the host does not offer to a pack of this origin.
pub fn check_import(import: &str, origin: Origin) -> Result<(), Refusal> {
    let (name, version) = import.split_once('@').unwrap_or((import, ""));
    let (package, interface) = name.split_once('/').unwrap_or((name, ""));
    let is_wasi = package.strip_prefix("wasi:").is_some_and(|package| WASI_PACKAGES.contains(&package));
    let remedy = match (package, interface) {
        _ if is_wasi && version.starts_with("0.2.") => return Ok(()),
        ("toolcrib:pack", _) if !version.parse().is_ok_and(|version| has_wit(&version)) => {
            "This Toolcrib has version 1.0 of that package: upgrade it."
        }
        ("toolcrib:pack", "admin") if origin != Origin::BuiltIn => "Only built-in packs may import that.",
        ("toolcrib:pack", _) if interface == "admin" || INTERFACES.contains(&interface) => return Ok(()),
        _ => "A pack may import `toolcrib:pack` and WASI 0.2. Build it without that import.",
    };
    Err(Refusal::new(Rule::Import, format!("it imports {}", quote(import)), remedy))
}
