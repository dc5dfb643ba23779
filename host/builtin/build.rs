//! Builds each pack under plugins/ as a component, and lists them for `src/lib.rs` to embed.

#![allow(clippy::disallowed_methods, reason = "a build script")]

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const PACKS: [&str; 7] = ["exec", "fs", "git", "market", "mcp", "plugin", "tools"];
/// Not a pack until `pack import` gives it a manifest.
const RFX: &str = "rfx";
const TARGET: &str = "wasm32-wasip2";

fn main() {
    if let Err(error) = build() {
        println!("cargo::error={error}");
    }
}

fn build() -> Result<(), Box<dyn Error>> {
    let root = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("../..");
    for source in ["plugins", "wit", "host/dialect/src", "host/policy/src", "Cargo.toml", "Cargo.lock"] {
        println!("cargo::rerun-if-changed=../../{source}");
    }
    check_target()?;

    // OUT_DIR is TARGET/PROFILE/build/PACKAGE/out. A folder beside the profiles is shared by all of
    // them, and is not under the lock that the outer cargo holds.
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let packs = out.ancestors().nth(4).unwrap_or(&out).join("packs");
    let mut cargo = Command::new(env::var("CARGO")?);
    cargo.current_dir(&root).args(["build", "--locked", "--profile", "pack", "--target", TARGET]);
    cargo.arg("--target-dir").arg(&packs);
    cargo.args(PACKS.iter().chain([&RFX]).map(|pack| format!("--package=toolcrib-pack-{pack}")));
    // The host's flags, and clippy, are not for the guests.
    for name in ["CARGO_ENCODED_RUSTFLAGS", "RUSTFLAGS", "RUSTC_WORKSPACE_WRAPPER", "CARGO_BUILD_BUILD_DIR"] {
        cargo.env_remove(name);
    }
    // The first costs a call nothing until it is used, and spares most calls from growing their memory.
    cargo.env("CARGO_TARGET_WASM32_WASIP2_RUSTFLAGS", "-Clink-arg=--initial-memory=2097152 -Ctarget-feature=+simd128");
    if !cargo.status()?.success() {
        // Cargo shows a build script's stderr only if the script itself fails.
        eprintln!("the built-in packs did not compile");
        std::process::exit(1);
    }

    let file = |pack: &str| format!("toolcrib_pack_{pack}.wasm");
    for file in PACKS.into_iter().chain([RFX]).map(file) {
        fs::copy(packs.join(TARGET).join("pack").join(&file), out.join(&file))?;
    }
    let list = PACKS.map(|pack| format!("include_bytes!({:?})", file(pack))).join(", ");
    // Copies, since checkouts in different places may share this folder.
    for pack in PACKS {
        fs::copy(root.join("plugins").join(pack).join("pack.toml"), out.join(format!("{pack}.toml")))?;
    }
    let manifest = |pack| format!("include_bytes!(\"{pack}.toml\")");
    fs::write(out.join("manifests.rs"), format!("&[{}]", PACKS.map(manifest).join(", ")))?;
    Ok(fs::write(out.join("packs.rs"), format!("&[{list}]"))?)
}

fn check_target() -> Result<(), Box<dyn Error>> {
    let printed = Command::new(env::var("RUSTC")?).args(["--print", "target-libdir", "--target", TARGET]).output()?;
    if Path::new(String::from_utf8(printed.stdout)?.trim()).is_dir() {
        return Ok(());
    }
    Err(format!("Toolcrib's packs are built for {TARGET}. Run `rustup target add {TARGET}`, and build again.").into())
}
