//! Steps that start a program or send a request.

use toolcrib_sdk::http::{self, Request};
use toolcrib_sdk::process::{self, Command, Exit};
use toolcrib_sdk::{Result, Value};

use crate::Step;

/// Runs `text` as shell, or `words` as a program and its arguments.
///
/// The first line is `exit CODE`, `signal NUMBER`, `timed out` or `killed`. Then come stdout, stderr
/// and a `note: ` line for each note.
pub(crate) fn run(step: &Step) -> Result<String> {
    let command = match step.list("words").split_first() {
        Some((program, arguments)) => Command::new(program, arguments),
        None => Command::shell(step.text("text")),
    };
    step.pairs("env").for_each(|(name, value)| command.env(name, value));
    step.given("folder").inspect(|path| command.folder(path));
    step.given("stdin").inspect(|text| command.stdin(text.as_bytes()));
    step.given("credentials").inspect(|remote| command.credentials(remote));
    step.number("timeout").inspect(|&milliseconds| command.timeout(milliseconds));
    if step.0.contains_key("read-only") {
        command.read_only();
    }
    if step.0.contains_key("unconfined") {
        command.unconfined();
    }

    let finished = process::run(command)?;
    let mut text = match finished.exit {
        Exit::Code(code) => format!("exit {code}\n"),
        Exit::Signal(signal) => format!("signal {signal}\n"),
        Exit::TimedOut => "timed out\n".to_owned(),
        Exit::Killed => "killed\n".to_owned(),
    };
    text += &String::from_utf8_lossy(&[finished.stdout, finished.stderr].concat());
    text.extend(finished.notes.iter().map(|note| format!("\nnote: {note}")));
    Ok(text)
}

/// Starts `text` as a job, publishes its port `count`, and returns the port that it has outside.
pub(crate) fn publish(step: &Step) -> Result<String> {
    let command = Command::shell(step.text("text"));
    command.publish(step.count() as u16);
    Ok(process::start_job(command)?.ports.iter().map(|(_, outside)| outside.to_string()).collect())
}

/// Sends a request to `text`. Returns the status and the final address, the headers and the body, or
/// with `measure` the body's length.
pub(crate) fn fetch(step: &Step) -> Result<String> {
    let request = Request::new(step.given("method").unwrap_or("GET"), step.text("text"));
    step.pairs("headers").for_each(|(name, value)| request.header(name, value));
    step.given("body").inspect(|text| request.body(text.as_bytes()));
    step.given("path").inspect(|path| request.body_file(path));
    step.number("timeout").inspect(|&milliseconds| request.timeout(milliseconds));
    step.number("redirects").inspect(|&count| request.max_redirects(count as u32));
    if step.0.contains_key("always-ask") {
        request.always_ask();
    }

    let response = http::send(request)?;
    let mut text = format!("{} {}\n", response.status(), response.url());
    text.extend(response.headers().iter().map(|(name, value)| format!("{name}: {value}\n")));
    let (measure, mut length, mut body) = (step.0.contains_key("measure"), 0, Vec::new());
    loop {
        let bytes = response.read(u32::MAX)?;
        length += bytes.len();
        match bytes.is_empty() {
            true if measure => return Ok(format!("{text}\n{length} bytes")),
            true if step.0.contains_key("backwards") => {
                return Ok((text + &String::from_utf8_lossy(&body)).chars().rev().collect());
            }
            true => return Ok(format!("{text}\n{}", String::from_utf8_lossy(&body))),
            false if measure => {}
            false => body.extend(bytes),
        }
    }
}

impl Step {
    fn given(&self, key: &str) -> Option<&str> {
        self.0.get(key).and_then(Value::as_str)
    }

    fn number(&self, key: &str) -> Option<u64> {
        self.0.get(key).and_then(Value::as_u64)
    }

    fn list(&self, key: &str) -> Vec<String> {
        let items = self.0.get(key).and_then(Value::as_array).into_iter().flatten();
        items.filter_map(Value::as_str).map(str::to_owned).collect()
    }

    fn pairs(&self, key: &str) -> impl Iterator<Item = (&str, &str)> {
        let entries = self.0.get(key).and_then(Value::as_object).into_iter().flatten();
        entries.filter_map(|(name, value)| Some((name.as_str(), value.as_str()?)))
    }
}
