//! `serve`.

mod far;
mod http;

use std::time::Duration;

use serde_json::json;

use super::Outcome;
use crate::args::{Global, Serve};
use crate::report::Report;
use crate::setup::{Setup, block_on_host};

/// Time for the client to list the tools. Starting the engine maps memory, which holds up every other thread.
const LISTING: Duration = Duration::from_millis(20);

pub(super) fn serve(global: &Global, serve: &Serve) -> Outcome {
    if global.yes {
        return Err(Report::usage("`serve` does not take --yes: it would approve whatever the model asked for."));
    }
    if serve.far {
        return far::serve(serve.daemon);
    }
    if let Some(address) = &serve.http {
        return http::serve(global, serve, address);
    }
    let setup = Setup::for_workspace(global)?;
    let host = setup.host_with(&serve.packs)?.build()?;
    host.follow_rules(setup.workspace);
    let session = global.session(&host)?;
    let session = if serve.all_tools { session.list_all_tools() } else { session }.open()?;

    // The first call is nearly always to fs. If this fails, that call says why.
    let compiling = host.clone();
    std::thread::spawn(move || {
        std::thread::sleep(LISTING);
        compiling.precompile("fs")
    });
    block_on_host(&host, toolcrib_mcp::serve_stdio(session))?.map_err(Report::failed)?;
    Ok(Report::done("", json!({})))
}
