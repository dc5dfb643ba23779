//! Rust, through cargo.

use std::path::Path;

use serde_json::Value;
use toolcrib_policy::Error;

use crate::files::read;
use crate::steps::{Program, Steps};

const TARGET: &str = "wasm32-wasip2";
const REMEDY: &str = "Install Rust from https://rustup.rs.";
const CARGO: Program = Program { name: "cargo", remedy: REMEDY };
const RUSTC: Program = Program { name: "rustc", remedy: REMEDY };

pub(crate) fn build(steps: &Steps) -> Result<Vec<u8>, Error> {
    let libraries = steps.run(&RUSTC, &["--print", "target-libdir", "--target", TARGET])?;
    if !Path::new(&libraries.or_fail("rustc does not run:")?.stdout).is_dir() {
        return Err(Error::failed(format!("A pack is built for {TARGET}. Run `rustup target add {TARGET}`.")));
    }
    (steps.tell)("Compiling with cargo");
    let format = "--message-format=json-render-diagnostics";
    let mut built = steps.run(&CARGO, &["build", "--quiet", "--release", "--lib", "--target", TARGET, format])?;
    if let Some(blame) = blame(steps, &built.stderr) {
        built.stderr += &blame;
    }
    let built = built.or_fail("The pack does not compile:")?;
    if !built.stderr.is_empty() {
        (steps.tell)(&built.stderr);
    }
    let own = steps.path("Cargo.toml");
    let messages = built.stdout.lines().filter_map(|line| line.parse::<Value>().ok());
    let files = messages.filter(|message| message["manifest_path"].as_str().is_some_and(|path| own == Path::new(path)));
    let mut files = files.filter_map(|message| message["filenames"].as_array().cloned()).flatten();
    match files.find_map(|file| file.as_str().filter(|file| file.ends_with(".wasm")).map(str::to_owned)) {
        Some(file) => read(file.as_ref()),
        None => {
            Err(Error::invalid("Cargo made no component. Put `crate-type = [\"cdylib\"]` under [lib] in Cargo.toml."))
        }
    }
}

/// Says how a dependency that cargo could not build came to be one.
fn blame(steps: &Steps, said: &str) -> Option<String> {
    let leads = ["error: could not compile `", "error: failed to run custom build command for `"];
    let rest = said.lines().find_map(|line| leads.iter().find_map(|lead| line.strip_prefix(lead)))?;
    let name = rest.split(['`', ' ']).next()?;
    let tree = steps.run(&CARGO, &["tree", "--quiet", "--target", TARGET, "--invert", name]).ok()?.stdout;
    tree.contains('\n').then(|| {
        format!(
            "\n\n`{name}` does not build for {TARGET}. Drop it, or the feature that needs it. It is used by:\n{tree}"
        )
    })
}
