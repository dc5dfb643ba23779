//! Runs an exec reflex's program.

use toolcrib_rfx_plan::{APPROVED, Exec, Values};
use toolcrib_sdk::process::{self, Command, Exit, Finished};
use toolcrib_sdk::{Error, ErrorKind, Output, Result, Value, session};

pub(crate) fn run(exec: &Exec, values: &Values) -> Result<Output> {
    let Finished { exit, stdout, stderr, dropped, mut notes } =
        process::run(command(exec, values).map_err(Error::invalid)?)?;
    let (stdout, stderr) = (String::from_utf8_lossy(&stdout), String::from_utf8_lossy(&stderr));
    if dropped > 0 {
        notes.push(format!("{dropped} more bytes of output were dropped (`result_size` under [limits])."));
    }
    let noted = |text: &str| notes.iter().fold(text.to_owned(), |text, note| format!("{text}\n[{note}]"));
    let parsed = stdout.parse::<Value>().unwrap_or_default();
    let result = parsed["output"].as_str().unwrap_or(&stdout);
    let (kind, end) = match exit {
        Exit::Code(0) => return Ok(noted(result).into()),
        Exit::Code(code) => (ErrorKind::Failed, format!("exited with code {code}")),
        Exit::Signal(signal) => (ErrorKind::Failed, format!("was ended by signal {signal}")),
        Exit::Killed => (ErrorKind::Failed, "was killed".to_owned()),
        Exit::TimedOut => {
            let seconds = exec.timeout_ms as f64 / 1000.0;
            (ErrorKind::Timeout, format!("was ended after {seconds} s, the reflex's `timeout`"))
        }
    };
    // A helper that speaks JSON says on stdout what went wrong.
    let head = format!("`{}` {end}.", exec.program);
    let said: Vec<_> =
        [&head, stderr.trim_end(), result.trim_end()].into_iter().filter(|text| !text.is_empty()).collect();
    Err(Error::new(kind, noted(&said.join("\n"))))
}

fn command(exec: &Exec, values: &Values) -> Result<Command, String> {
    values.meet(&exec.demands)?;
    let arguments: Vec<_> = exec.arguments.iter().map(|word| values.text(word)).collect::<Result<_, _>>()?;
    let command = Command::new(&exec.program, &arguments);
    for (name, value) in &exec.variables {
        command.env(name, &values.text(value)?);
    }
    if session::approved() {
        command.env(APPROVED, "1");
    }
    command.stdin(format!("{}\n", Value::Object(values.params.clone())).as_bytes());
    command.timeout(exec.timeout_ms);
    Ok(command)
}
