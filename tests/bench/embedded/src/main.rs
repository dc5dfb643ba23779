//! Embeds the host, and calls `greet.hello` of the pack in its argument with each name on stdin.
//!
//! For each it prints the call's milliseconds, a space, and the result. `caller.py` does the same from Python.

use std::error::Error;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use toolcrib::{AuditLog, Folders, Grant, Host, Limits, Pack, Tier, json};

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let file = PathBuf::from(std::env::args_os().nth(1).ok_or("Usage: toolcrib-bench-embedded PACK")?);
    let (pack, folders) = (Pack::from_file(&file, &Limits::default())?, Folders::from_env()?);
    let host = Host::builder(folders.clone()).built_in(toolcrib_builtin::PACKS).pack(pack, Grant::new(Tier::Safe));
    let session = host.audit(Arc::new(AuditLog::new(&folders))).build()?.session(".").open()?;
    for name in std::io::stdin().lines() {
        let (name, start) = (name?, Instant::now());
        let output = session.call("greet_hello", json!({ "name": name })).await?;
        println!("{} {}", start.elapsed().as_secs_f64() * 1000.0, output.text);
    }
    Ok(())
}
