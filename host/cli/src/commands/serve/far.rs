//! `serve --far`: what another host runs on this machine over ssh.

use std::time::Duration;

use serde_json::json;
use toolcrib::Folders;
use toolcrib::link::channel::{Listener, Place, relay};

use crate::commands::Outcome;
use crate::report::Report;
use crate::setup::Signals;

/// For the sessions that are left to end their commands.
const GRACE: Duration = Duration::from_secs(5);

/// Relays stdin and stdout to the daemon, or is that daemon.
pub(super) fn serve(is_daemon: bool) -> Outcome {
    let failed = |error| Report::failed(format!("Toolcrib cannot serve on this machine: {error}."));
    let folders = Folders::from_env()?;
    // No sandbox is shown the data folder.
    let place = Place::of_this_program(&folders.data.join("far/run")).map_err(failed)?;
    if !is_daemon {
        relay(&place, &["serve", "--far", "--daemon"]).map_err(failed)?;
        return Ok(Report::done("", json!({})));
    }
    // Setting up one sandbox must not hold up another channel's heartbeats.
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build().map_err(failed)?;
    let served = runtime.block_on(async {
        let (listener, mut signals) = (Listener::inherit(place).map_err(failed)?, Signals::catch());
        tokio::select! {
            served = toolcrib::serve_far_described(folders, toolcrib_builtin::DESCRIBED, listener) => served?,
            () = signals.next() => {}
        }
        Ok(Report::done("", json!({})))
    });
    runtime.shutdown_timeout(GRACE);
    served
}
