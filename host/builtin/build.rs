//! Builds each pack under plugins/ as a component, and lists them for `src/lib.rs` to embed.

#![allow(clippy::disallowed_methods, reason = "a build script")]

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use sha2::{Digest, Sha256};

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
    let names = pack_names(&root)?;
    let names = || names.iter().map(String::as_str);

    // OUT_DIR is TARGET/PROFILE/build/PACKAGE/out. A folder beside the profiles is shared by all of
    // them, and is not under the lock that the outer cargo holds.
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let packs = out.ancestors().nth(4).unwrap_or(&out).join("packs");
    let mut cargo = Command::new(env::var("CARGO")?);
    cargo.current_dir(&root).args(["build", "--locked", "--profile", "pack", "--target", TARGET]);
    cargo.arg("--target-dir").arg(&packs);
    cargo.args(names().chain([RFX]).map(|pack| format!("--package=toolcrib-pack-{pack}")));
    // The host's flags, and clippy, are not for the guests.
    for name in ["CARGO_ENCODED_RUSTFLAGS", "RUSTFLAGS", "RUSTC_WORKSPACE_WRAPPER", "CARGO_BUILD_BUILD_DIR"] {
        cargo.env_remove(name);
    }
    // The first costs a call nothing until it is used, and spares most calls from growing their memory.
    cargo.env("CARGO_TARGET_WASM32_WASIP2_RUSTFLAGS", "-Clink-arg=--initial-heap=786432 -Ctarget-feature=+simd128");
    let clang = clang();
    match &clang {
        Some(variables) => cargo.envs(variables.iter().cloned()),
        None => {
            println!(
                "cargo::warning=The code pack is built without its parsers. Install clang and wasi-libc, or set WASI_SDK_PATH."
            );
            cargo.arg("--no-default-features")
        }
    };
    println!("cargo::rustc-env=TOOLCRIB_HAS_PARSERS={}", if clang.is_some() { "yes" } else { "" });
    if !cargo.status()?.success() {
        // Cargo shows a build script's stderr only if the script itself fails.
        eprintln!("the built-in packs did not compile");
        std::process::exit(1);
    }

    let file = |pack: &str| format!("toolcrib_pack_{pack}.wasm");
    for file in names().chain([RFX]).map(file) {
        fs::copy(packs.join(TARGET).join("pack").join(&file), out.join(&file))?;
    }
    let list = names().map(|pack| format!("include_bytes!({:?})", file(pack))).collect::<Vec<_>>().join(", ");
    // Copies, since checkouts in different places may share this folder.
    for pack in names() {
        fs::copy(root.join("plugins").join(pack).join("pack.toml"), out.join(format!("{pack}.toml")))?;
    }
    let manifest = |pack| format!("include_bytes!(\"{pack}.toml\")");
    fs::write(out.join("manifests.rs"), format!("&[{}]", names().map(manifest).collect::<Vec<_>>().join(", ")))?;
    let mut described = String::new();
    for (index, pack) in names().enumerate() {
        let digest = Sha256::digest(fs::read(out.join(file(pack)))?);
        described += &format!("(PACKS[{index}], MANIFESTS[{index}], \"{digest:x}\"), ");
    }
    fs::write(out.join("described.rs"), format!("&[{described}]"))?;
    Ok(fs::write(out.join("packs.rs"), format!("&[{list}]"))?)
}

/// The folders of plugins/ that have a manifest.
fn pack_names(root: &Path) -> Result<Vec<String>, Box<dyn Error>> {
    let folders = fs::read_dir(root.join("plugins"))?.collect::<Result<Vec<_>, _>>()?;
    let packs = folders.iter().filter(|folder| folder.path().join("pack.toml").is_file());
    let mut names: Vec<_> = packs.map(|folder| folder.file_name().to_string_lossy().into_owned()).collect();
    names.sort();
    Ok(names)
}

/// How to compile C for a pack, if this machine can: with the WASI SDK, or with the system's clang and wasi-libc.
fn clang() -> Option<[(String, String); 2]> {
    let target = TARGET.replace('-', "_");
    let names = [format!("CC_{target}"), format!("CFLAGS_{target}")];
    names
        .iter()
        .map(String::as_str)
        .chain(["WASI_SDK_PATH"])
        .for_each(|name| println!("cargo::rerun-if-env-changed={name}"));
    let given = env::var(&names[0]).ok().map(|program| (program, env::var(&names[1]).unwrap_or_default()));
    let sdk = env::var("WASI_SDK_PATH").ok().map(|sdk| (format!("{sdk}/bin/clang"), String::new()));
    let headers =
        ["/usr/include/wasm32-wasi", "/usr/share/wasi-sysroot/include/wasm32-wasi", "/usr/wasm32-wasi/include"];
    let system = headers.map(|headers| ("clang".to_owned(), format!("--target=wasm32-wasi -isystem {headers}")));
    let works = |(program, flags): &(String, String)| {
        let mut compiler = Command::new(program);
        compiler.arg(format!("--target={TARGET}")).args(flags.split_whitespace());
        compiler
            .args(["-include", "wasi/api.h", "-fsyntax-only", "-xc", "/dev/null"])
            .output()
            .is_ok_and(|ran| ran.status.success())
    };
    let (program, flags) = given.into_iter().chain(sdk).chain(system).find(works)?;
    let [compiler, options] = names;
    Some([(compiler, program), (options, flags)])
}

fn check_target() -> Result<(), Box<dyn Error>> {
    let printed = Command::new(env::var("RUSTC")?).args(["--print", "target-libdir", "--target", TARGET]).output()?;
    if Path::new(String::from_utf8(printed.stdout)?.trim()).is_dir() {
        return Ok(());
    }
    Err(format!("Toolcrib's packs are built for {TARGET}. Run `rustup target add {TARGET}`, and build again.").into())
}
