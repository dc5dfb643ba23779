//! Python, through componentize-py.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use toolcrib_policy::{Error, Manifest};

use crate::carried::SDK;
use crate::files::{document, read, remove, write, wrong};
use crate::steps::{Ended, Inputs, Program, Steps};

const PYTHON: Program = Program { name: "python3", remedy: "Install Python 3.10 or later, with pip." };
const TOOLS: &str = ".build/tools";
const DEPENDENCIES: &str = ".build/dependencies";
const TYPES: &str = ".build/types";
const OUT: &str = ".build/out";
/// The SDK expects these at `/0` to `/3` during the build.
const MOUNTS: [&str; 4] = ["src", SDK, DEPENDENCIES, OUT];

pub(crate) fn build(steps: &Steps, manifest: &Manifest) -> Result<Vec<u8>, Error> {
    let (tools, (dependencies, declared)) = (steps.pinned_tools()?, dependencies(steps)?);
    let inputs = Inputs::default().with(tools.join(" "));
    steps.fill(TOOLS, &inputs, || install(steps, TOOLS, &tools))?;
    let inputs = inputs.with_tree(&steps.path(SDK))?;
    steps.fill(TYPES, &inputs, || {
        // It makes the folder itself.
        remove(&steps.path(TYPES))?;
        componentize_py(steps, &["bindings", TYPES])?.or_fail("componentize-py cannot read the WIT:").map(drop)
    })?;
    steps.fill(DEPENDENCIES, &Inputs::default().with(&declared), || install(steps, DEPENDENCIES, &dependencies))?;

    let parameters = manifest.tools.iter().map(|tool| {
        let names = tool.params.iter().map(|(name, _)| name);
        (tool.name.tool().to_owned(), json!(names.collect::<Vec<_>>()))
    });
    let parameters = Value::Object(parameters.collect()).to_string();
    let inputs = inputs.with(&parameters).with_tree(&steps.path("src"))?.with_tree(&steps.path(DEPENDENCIES))?;
    let component = format!("{OUT}/component.wasm");
    steps.fill(OUT, &inputs, || {
        (steps.tell)("Compiling with componentize-py");
        write(&steps.path(OUT).join("tools.json"), &parameters)?;
        let mut args = vec!["componentize", "toolcrib_entry", "--output", &component];
        args.extend(MOUNTS.iter().flat_map(|folder| ["--python-path", folder]));
        let mut ended = componentize_py(steps, &args)?;
        if let Ok(explained) = fs::read_to_string(steps.path(OUT).join("error.txt")) {
            return Err(Error::failed(explained));
        }
        ended.stderr.truncate(ended.stderr.find("\n\nStack backtrace:").unwrap_or(ended.stderr.len()));
        ended.or_fail("componentize-py failed:").map(drop)
    })?;
    read(&steps.path(&component))
}

/// pip's arguments for what the pack depends on, and the text that declares it.
fn dependencies(steps: &Steps) -> Result<(Vec<String>, String), Error> {
    let path = steps.path("pyproject.toml");
    let project: toml::Table =
        document(&path)?.unwrap_or_default().parse().map_err(|error: toml::de::Error| wrong(&path, error))?;
    let listed = project.get("project").and_then(|project| project.get("dependencies")).cloned();
    let listed = listed.map(toml::Value::try_into::<Vec<String>>).transpose();
    let mut args = listed.map_err(|_| wrong(&path, "`dependencies` must be a list of strings"))?.unwrap_or_default();
    if let Some(option) = args.iter().find(|arg| arg.starts_with('-')) {
        return Err(wrong(&path, format!("{option:?} is not a requirement")));
    }
    let requirements = document(&steps.path("requirements.txt"))?.unwrap_or_default();
    if requirements.lines().map(str::trim).any(|line| !line.is_empty() && !line.starts_with('#')) {
        args.push("--requirement=requirements.txt".to_owned());
    }
    let mut files = BTreeMap::new();
    gather(&steps.path("requirements.txt"), &mut files)?;
    let declared = format!("{args:?}{:?}", files.values());
    Ok((args, declared))
}

/// Adds the text of a requirements file, and of those that it names. pip reports one that is missing.
fn gather(path: &Path, files: &mut BTreeMap<PathBuf, String>) -> Result<(), Error> {
    let Some(real) = path.canonicalize().ok().filter(|real| !files.contains_key(real)) else { return Ok(()) };
    let text = document(path)?.unwrap_or_default();
    files.insert(real, text.clone());
    let joined = text.replace("\\\r\n", "").replace("\\\n", "");
    joined.lines().filter_map(included).try_for_each(|name| gather(&path.with_file_name("").join(name), files))
}

/// The file that a line names with `-r` or `-c`.
fn included(line: &str) -> Option<&str> {
    let options = ["--requirement", "--constraint", "-r", "-c"];
    let rest = options.iter().find_map(|option| line.trim_start().strip_prefix(option))?;
    let rest = rest.trim_start_matches([' ', '\t', '=']);
    match rest.chars().next()? {
        mark @ ('"' | '\'') => rest.split(mark).nth(1),
        _ => rest.split_whitespace().next(),
    }
}

/// Packages are installed as for this machine. Many that have an extension work without it, and
/// have no wheel that says so; the SDK reports one that does not.
fn install(steps: &Steps, folder: &str, packages: &[String]) -> Result<(), Error> {
    if packages.is_empty() {
        return Ok(());
    }
    if !steps.run(&PYTHON, &["-c", "import pip"])?.succeeded {
        return Err(Error::failed("`python3` has no pip. Install it: on Debian or Ubuntu, `apt install python3-pip`."));
    }
    let named = packages.join(", ").replace("--requirement=", "");
    (steps.tell)(&format!("Installing {named} into {folder}"));
    let mut args = vec!["-m", "pip", "install", "--quiet", "--no-compile", "--no-user", "--target", folder];
    args.extend(packages.iter().map(String::as_str));
    let variables = [("PIP_REQUIRE_VIRTUALENV", "0".as_ref()), ("PIP_ROOT_USER_ACTION", "ignore".as_ref())];
    steps.run_with(&PYTHON, &args, &variables)?.or_fail(&format!("pip cannot install {named}:")).map(drop)
}

fn componentize_py(steps: &Steps, args: &[&str]) -> Result<Ended, Error> {
    // Without an environment to take packages from, it would look through all that this machine has.
    let empty = steps.path(".build/no-packages");
    write(&empty.join("lib/site-packages/.keep"), "")?;
    let script = format!("import sys; sys.path.insert(0, '{TOOLS}'); import componentize_py; componentize_py.script()");
    let wit = format!("{SDK}/wit");
    let args = [&["-I", "-c", &script, "--quiet", "--wit-path", &wit, "--world", "pack"], args].concat();
    steps.run_with(&PYTHON, &args, &[("VIRTUAL_ENV", empty.as_os_str())])
}
