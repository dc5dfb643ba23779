//! What a component may import.

use toolcrib_policy::{Origin, Refusal, Rule, quote};

const INTERFACES: [&str; 7] = ["types", "workspace", "process", "http", "state", "session", "model"];
/// Language runtimes import these whether a program uses them or not. No socket can be made.
const WASI_PACKAGES: [&str; 7] = ["cli", "clocks", "filesystem", "http", "io", "random", "sockets"];

pub(super) fn check(import: &str, origin: Origin) -> Result<(), Refusal> {
    let (name, version) = import.split_once('@').unwrap_or((import, ""));
    let (package, interface) = name.split_once('/').unwrap_or((name, ""));
    let is_wasi = package.strip_prefix("wasi:").is_some_and(|package| WASI_PACKAGES.contains(&package));
    let remedy = match (package, interface) {
        _ if is_wasi && version.starts_with("0.2.") => return Ok(()),
        ("toolcrib:pack", _) if !version.starts_with("1.0.") => {
            "This Toolcrib has version 1.0 of that package: upgrade it."
        }
        ("toolcrib:pack", "admin") if origin != Origin::BuiltIn => "Only built-in packs may import that.",
        ("toolcrib:pack", _) if interface == "admin" || INTERFACES.contains(&interface) => return Ok(()),
        _ => "A pack may import `toolcrib:pack` and WASI 0.2. Build it without that import.",
    };
    Err(Refusal::new(Rule::Import, format!("it imports {}", quote(import)), remedy))
}
