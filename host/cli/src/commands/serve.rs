//! `serve`.

mod http;

use serde_json::json;

use super::Outcome;
use crate::args::{Global, Serve};
use crate::report::Report;
use crate::setup::{Setup, block_on};

pub(super) fn serve(global: &Global, serve: &Serve) -> Outcome {
    if global.yes {
        return Err(Report::usage("`serve` does not take --yes: it would approve whatever the model asked for."));
    }
    if let Some(address) = &serve.http {
        return http::serve(global, serve, address);
    }
    let host = Setup::for_workspace(global)?.host_with(&serve.packs)?.build()?;
    let session = global.session(&host)?;
    let session = if serve.all_tools { session.list_all_tools() } else { session }.open()?;

    // The first call is nearly always to fs. If this fails, that call says why.
    std::thread::spawn(move || host.precompile("fs"));
    block_on(toolcrib_mcp::serve_stdio(session))?.map_err(Report::failed)?;
    Ok(Report::done("", json!({})))
}
