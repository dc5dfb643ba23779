//! `agent.complete`.

use toolcrib_sdk::{ErrorKind, Output, Result, Value, admin, json, workspace};

const GATE: &str = "gate.run";
/// The gate itself says that the second is misnamed.
const SETTINGS: [&str; 2] = [".toolcrib/testgate.yaml", ".toolcrib/testgate.yml"];

pub(crate) fn run(result: &str) -> Result<Output> {
    let done = |more: &str, gate: Value| {
        Ok(Output::from(format!("Complete.{more}")).with_data(&json!({ "result": result, "gate": gate })))
    };
    if SETTINGS.iter().all(|path| workspace::stat(path).is_err_and(|error| error.kind == ErrorKind::NotFound)) {
        return done(&format!(" Nothing was checked, since there is no {}.", SETTINGS[0]), Value::Null);
    }
    if let Err(withheld) = admin::tool(GATE) {
        return done(&format!(" The gate did not run, so tell the user: {}", withheld.message), Value::Null);
    }
    let checked = admin::dispatch(GATE, &json!({ "goal": result }).to_string()).map_err(|mut error| {
        error.message.insert_str(0, "Not complete. ");
        error
    })?;
    done(&format!(" {}", checked.text), checked.data.and_then(|data| data.parse().ok()).unwrap_or_default())
}
