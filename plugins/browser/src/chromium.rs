//! Finds Chromium and starts it.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, SystemTime};

use toolcrib_kit::json::string;
use toolcrib_sdk::process::{self, Command};
use toolcrib_sdk::{Error, Result, Value, json, state};

use crate::wire::Wire;

/// In the sandbox's own /tmp.
const PROFILES: &str = "/tmp/chromium-profiles";
const START_TIME: Duration = Duration::from_secs(90);

const FLAGS: [&str; 19] = [
    "--headless",
    "--remote-debugging-pipe",
    "--no-startup-window",
    "--no-first-run",
    // No flags stop all of Chromium's own requests, so it gets no way out. Only the pages' context has the proxy.
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-extensions",
    "--disable-breakpad",
    "--disable-quic",
    // These would use the pages' context, or reach a port that the page did not name.
    "--disable-features=AutofillServerCommunication,HttpsFirstBalancedModeAutoEnable,HttpsFirstModeIncognito,\
     HttpsUpgrades,MediaRouter,OptimizationHints,Translate,BackForwardCache",
    "--disable-backgrounding-occluded-windows",
    "--disable-smooth-scrolling",
    "--enable-unsafe-swiftshader",
    "--password-store=basic",
    "--hide-scrollbars",
    "--mute-audio",
];

/// Whether Chromium has said that its own sandbox cannot start here.
static LACKS_SANDBOX: AtomicBool = AtomicBool::new(false);

/// Returns once it answers.
pub(crate) fn start() -> Result<Wire> {
    let program = find()?;
    // Chromium is ended from outside, so it cannot tidy up. If this is refused, they go with the session.
    let _ = process::run(Command::new("rm", &["-rf".to_owned(), PROFILES.to_owned()]));
    loop {
        let profile = format!("{PROFILES}/{}", SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos());
        let mut arguments = Vec::from(FLAGS.map(str::to_owned));
        arguments.push(format!("--user-data-dir={profile}"));
        arguments.extend(LACKS_SANDBOX.load(Relaxed).then(|| "--no-sandbox".to_owned()));
        let mut wire = Wire::spawn(Command::new(&program, &arguments))?;
        match greet(&mut wire) {
            Ok(()) => return Ok(wire),
            Err(_) if is_about_its_sandbox(&wire.log()) && !LACKS_SANDBOX.swap(true, Relaxed) => {}
            Err(error) => {
                let why = error.message.replace("Open the page again. ", "");
                return Err(Error::failed(format!("`{program}` did not start as a browser. {why}")));
            }
        }
    }
}

/// The address of the sandbox's proxy, which only a child is told.
pub(crate) fn proxy() -> Result<String> {
    let system: Value = process::system()?.parse().unwrap_or_default();
    if system["confinement"] != "full" {
        return Err(Error::failed(
            "The browser needs full confinement, which alone can hold a page to the host rules. \
             `toolcrib doctor` says how to get it.",
        ));
    }
    let printed = process::run(Command::new("printenv", &["http_proxy".to_owned()]))?.stdout;
    let address = String::from_utf8_lossy(&printed).trim().to_owned();
    if address.is_empty() { Err(Error::failed("The browser's sandbox has no network.")) } else { Ok(address) }
}

fn find() -> Result<String> {
    let settings: Value = state::settings()?.parse().unwrap_or_default();
    if !string(&settings["chromium"]).is_empty() {
        return Ok(string(&settings["chromium"]).to_owned());
    }
    let mut found = crate::CHROMIUM_NAMES.iter().filter_map(|name| process::which(name).transpose());
    found.next().unwrap_or_else(|| {
        Err(Error::not_found(
            "Chromium is not on the PATH. The user can install it, as with `apt install chromium`, \
             or set `chromium` under [packs.browser.settings] in Toolcrib's config.",
        ))
    })
}

fn greet(wire: &mut Wire) -> Result<()> {
    let id = wire.send("", "Browser.getVersion", json!({}))?;
    while wire.now() < START_TIME {
        if wire.receive()?.is_some_and(|message| message["id"] == id) {
            return Ok(());
        }
    }
    Err(Error::timeout(format!("It did not answer in {} seconds.", START_TIME.as_secs())))
}

fn is_about_its_sandbox(log: &str) -> bool {
    ["--no-sandbox", "setuid sandbox", "SUID sandbox", "new namespace"].iter().any(|words| log.contains(words))
}
