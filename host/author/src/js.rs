//! JavaScript and TypeScript, through a bundler and jco.

use serde_json::Value;
use toolcrib_policy::{Error, Manifest};

use crate::carried::SDK;
use crate::files::{document, read, write, wrong};
use crate::steps::{Ended, Inputs, Program, Steps};

const REMEDY: &str = "Install Node.js 20.19 or later, with npm.";
const NODE: Program = Program { name: "node", remedy: REMEDY };
const NPM: Program = Program { name: "npm", remedy: REMEDY };
const TOOLS: &str = ".build/tools";
const TYPES: &str = ".build/types";
const OUT: &str = ".build/out";
const BUNDLE: &str = ".build/bundle.js";

pub(crate) fn build(steps: &Steps, manifest: &Manifest, entry: &str) -> Result<Vec<u8>, Error> {
    check_node(steps)?;
    let tools = steps.pinned_tools()?;
    let inputs = Inputs::default().with(tools.join(" "));
    steps.fill(TOOLS, &inputs, || {
        (steps.tell)(&format!("Installing {} into {TOOLS}", tools.join(", ")));
        write(&steps.path(TOOLS).join("package.json"), "{}")?;
        npm_install(steps, TOOLS, &tools)
    })?;
    install_dependencies(steps)?;
    let inputs = inputs.with_tree(&steps.path(SDK).join("wit"))?;
    let wit = format!("{SDK}/wit");
    steps.fill(TYPES, &inputs, || {
        jco(steps, &["guest-types", &wit, "--out-dir", TYPES])?.or_fail("jco cannot read the WIT:").map(drop)
    })?;

    let bundler = format!("{SDK}/bundle.mjs");
    let args = [&bundler, entry].into_iter().chain(manifest.tools.iter().map(|tool| tool.name.tool()));
    steps.run(&NODE, &args.collect::<Vec<_>>())?.or_fail("The pack cannot be bundled:")?;
    let component = format!("{OUT}/component.wasm");
    steps.fill(OUT, &inputs.with(read(&steps.path(BUNDLE))?), || {
        (steps.tell)("Compiling with jco");
        // The SDK has a `fetch` of its own.
        let args = ["componentize", BUNDLE, "--wit", &wit, "--out", &component, "--disable", "http", "fetch-event"];
        let ended = jco(steps, &args)?;
        match explained(&ended.stderr) {
            Some(message) => Err(Error::failed(message)),
            None => ended.or_fail("jco failed:").map(drop),
        }
    })?;
    read(&steps.path(&component))
}

fn check_node(steps: &Steps) -> Result<(), Error> {
    let version = steps.run(&NODE, &["--version"])?.or_fail("node does not run:")?.stdout;
    let numbers: Vec<u32> = version.trim_start_matches('v').split('.').map_while(|part| part.parse().ok()).collect();
    if numbers < vec![20, 19] {
        return Err(Error::failed(format!("`node` is {version}, which jco does not run on. {REMEDY}")));
    }
    Ok(())
}

/// Runs npm only if a package is missing or package.json has changed, so an author may use another installer.
fn install_dependencies(steps: &Steps) -> Result<(), Error> {
    let path = steps.path("package.json");
    let Some(text) = document(&path)? else { return Ok(()) };
    let package: Value = text.parse().map_err(|error| wrong(&path, error))?;
    let Some(wanted) = package["dependencies"].as_object().filter(|wanted| !wanted.is_empty()) else { return Ok(()) };
    let (mark, listed) = (steps.path(".build/dependencies.json"), package["dependencies"].to_string());
    let changed = document(&mark)?.is_some_and(|before| before != listed);
    if changed || wanted.keys().any(|name| !steps.path("node_modules").join(name).is_dir()) {
        // Of the encodings that a document may have, only UTF-16 has this byte.
        if read(&path)?.contains(&0) {
            return Err(wrong(&path, "it is UTF-16, which npm cannot read. Save it as UTF-8."));
        }
        (steps.tell)("Installing the dependencies in package.json");
        npm_install(steps, ".", &[])?;
    }
    write(&mark, listed)
}

/// An install script could only build what cannot run in a pack, so none is run.
fn npm_install(steps: &Steps, folder: &str, packages: &[String]) -> Result<(), Error> {
    let mut args =
        vec!["install", "--workspaces=false", "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"];
    args.extend(packages.iter().map(String::as_str));
    Steps::new(&steps.path(folder), steps.tell)?.run(&NPM, &args)?.or_fail("npm cannot install the packages:").map(drop)
}

fn jco(steps: &Steps, args: &[&str]) -> Result<Ended, Error> {
    let program = format!("{TOOLS}/node_modules/.bin/jco");
    steps.run(&NODE, &[&[&program, args[0], "--world-name", "pack"], &args[1..]].concat())
}

/// What was wrong, among all else that jco prints.
fn explained(printed: &str) -> Option<String> {
    if let Some((_, rest)) = printed.split_once("attempted to call an unknown imported function: ") {
        return Some(format!(
            "The pack calls {} at the top level of a module, which runs during the build, with no host. \
             Move that into a function.",
            rest.lines().next()?
        ));
    }
    let (marked, _) = printed.split_once("<toolcrib>")?.1.split_once("</toolcrib>")?;
    serde_json::from_str(marked).ok()
}
