//! `console`.

use std::io::Write;

use serde_json::json;
use toolcrib::{Error, Folders, Host, SessionBuilder};
use toolcrib_console::{Console, Hosts};

use super::Outcome;
use crate::args::Global;
use crate::report::{Report, warn};
use crate::setup::{GRACE, Setup, Signals, runtime};
use crate::terminal;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The port on the loopback [default: a free one]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
}

/// Each host is set up afresh, as a command with these flags would set it up.
struct AsCommands(Global);

/// It starts whatever the config holds, so that a mistake there does not keep questions from being answered.
pub(crate) fn console(global: &Global, args: &Args) -> Outcome {
    terminal::reject_yes(global, "console")?;
    global.folders()?;
    let runtime = runtime()?;
    let served = runtime.block_on(listen(global, args.port.unwrap_or_default()));
    runtime.shutdown_timeout(GRACE);
    served.map(|()| Report::done("", json!({}))).map_err(Into::into)
}

async fn listen(global: &Global, port: u16) -> Result<(), Error> {
    let (mut signals, hosts) = (Signals::catch_for_a_service(), AsCommands(global.clone()));
    let console = Console::bind(port, Folders::from_env()?, global.tenant.clone(), hosts).await?;
    let line = if global.json { json!({ "ok": true, "url": console.url() }).to_string() } else { console.url().into() };
    // Nobody could use it without this line.
    writeln!(std::io::stdout(), "{line}")
        .map_err(|error| Error::failed(format!("Cannot print the address: {error}.")))?;
    if terminal::is_present() {
        warn("open that address in your browser. Whoever has it can approve as you. Ctrl-C stops the console.");
    }
    tokio::select! {
        never = console.serve() => match never {},
        () = signals.next() => Ok(()),
    }
}

impl Hosts for AsCommands {
    fn host(&self) -> Result<Host, Error> {
        Setup::of(&self.0)?.host().build()
    }

    fn session(&self, workspace: &str) -> Result<SessionBuilder, Error> {
        let global = Global { root: Some(workspace.into()), dialect: None, ..self.0.clone() };
        global.session(&Setup::for_workspace(&global)?.host().build()?)
    }
}
