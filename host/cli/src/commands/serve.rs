//! `serve`.

use serde_json::json;
use toolcrib::{Grant, Pack};

use super::Outcome;
use crate::args::{Global, Serve};
use crate::report::{Report, warn};
use crate::setup::{Setup, block_on};

pub(super) fn serve(global: &Global, serve: &Serve) -> Outcome {
    if global.yes {
        return Err(Report::usage("`serve` does not take --yes: it would approve whatever the model asked for."));
    }
    if serve.packs.is_empty() && (serve.grant.tier.is_some() || !serve.grant.allow.is_empty()) {
        return Err(Report::usage(
            "--tier and --allow are for --pack. To narrow a built-in pack, use [packs.NAME] in the config.",
        ));
    }
    let setup = Setup::load()?;
    let mut host = setup.host();
    for file in &serve.packs {
        let (pack, grant) = setup.pack(file, &serve.grant)?;
        warn_of_withheld(&pack, &grant);
        host = host.pack(pack, grant);
    }
    let host = host.build()?;
    let session = global.session(&host)?;
    let session = if serve.all_tools { session.list_all_tools() } else { session }.open()?;

    // The first call is nearly always to fs. If this fails, that call says why.
    std::thread::spawn(move || host.precompile("fs"));
    block_on(toolcrib_mcp::serve_stdio(session))?.map_err(Report::failed)?;
    Ok(Report::done("", json!({})))
}

/// Otherwise the user would see a tool missing from the list, and no reason.
fn warn_of_withheld(pack: &Pack, grant: &Grant) {
    let manifest = pack.manifest();
    for refusal in manifest.tools.iter().filter_map(|tool| grant.admits(manifest, tool, pack.origin()).err()) {
        warn(refusal);
    }
}
