//! What a command prints, and its exit status.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;
use std::time::{Duration, UNIX_EPOCH};

use serde_json::{Value, json};
use toolcrib::{CallError, Error, ErrorKind, escape_controls};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Status {
    Done = 0,
    Failed = 1,
    Usage = 2,
    Refused = 3,
}

/// A command's whole answer, for a person and for a program.
pub(crate) struct Report {
    status: Status,
    /// Whether the text is an error's, which goes to stderr.
    is_error: bool,
    text: String,
    json: Value,
}

impl Report {
    /// `json` is an object, to which `ok` is added.
    pub(crate) fn new(status: Status, text: impl Into<String>, json: Value) -> Self {
        Self { status, is_error: false, text: text.into(), json }
    }

    pub(crate) fn done(text: impl Into<String>, json: Value) -> Self {
        Self::new(Status::Done, text, json)
    }

    pub(crate) fn usage(message: impl Display) -> Self {
        Error::invalid(message.to_string()).into()
    }

    pub(crate) fn failed(message: impl Display) -> Self {
        Error::failed(message.to_string()).into()
    }

    /// The answer of a command that went on past these failures, and has the status of the worst.
    pub(crate) fn despite(failures: Vec<Error>, text: String, mut json: Value) -> Self {
        let mut failures: Vec<Self> = failures.into_iter().map(Into::into).collect();
        failures.sort_by_key(|failure| failure.status as u8);
        json["errors"] = failures.iter().map(|failure| failure.json["error"].clone()).collect();
        let Some(worst) = failures.pop() else { return Self::done(text, json) };
        json["error"] = worst.json["error"].clone();
        failures.iter().for_each(|failure| warn(&failure.text));
        if text.is_empty() {
            return Self { json, ..worst };
        }
        warn(&worst.text);
        Self::new(worst.status, text, json)
    }

    /// For a command whose flags are a tool's arguments: what the tool finds wrong with them is a usage error.
    pub(crate) fn blaming_the_arguments(self) -> Self {
        let is_usage = self.json["error"]["kind"] == json!(ErrorKind::InvalidArguments);
        Self { status: if is_usage { Status::Usage } else { self.status }, ..self }
    }

    pub(crate) fn print(self, as_json: bool) -> ExitCode {
        let written = if as_json {
            let mut object = serde_json::Map::from_iter([("ok".to_owned(), json!(self.status == Status::Done))]);
            object.extend(self.json.as_object().cloned().unwrap_or_default());
            write(io::stdout(), &Value::Object(object).to_string())
        } else if self.is_error {
            write(io::stderr(), &format!("toolcrib: {}", self.text))
        } else {
            write(io::stdout(), &self.text)
        };
        match written {
            // A reader such as `head` has seen all that it wants.
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                warn(format_args!("cannot write the result: {error}"));
                ExitCode::FAILURE
            }
            _ => ExitCode::from(self.status as u8),
        }
    }
}

pub(crate) fn warn(message: impl Display) {
    let _ = write(io::stderr(), &format!("toolcrib: {message}"));
}

/// Files and packs wrote much of this text. A pipe gets it exactly; a terminal must not obey it.
fn write(mut stream: impl Write + IsTerminal, text: &str) -> io::Result<()> {
    let text = if stream.is_terminal() { escape_controls(text) } else { text.into() };
    stream.write_all(text.as_bytes())?;
    if !text.is_empty() && !text.ends_with('\n') {
        stream.write_all(b"\n")?;
    }
    stream.flush()
}

/// Rows with their columns lined up.
pub(crate) fn table<const N: usize>(rows: impl IntoIterator<Item = [String; N]>) -> String {
    let rows: Vec<_> = rows.into_iter().collect();
    let widths: [_; N] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0));
    let line = |row: &[String; N]| {
        let cells = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}  "));
        cells.collect::<String>().trim_end().to_owned() + "\n"
    };
    rows.iter().map(line).collect()
}

/// A document that the host has checked to be JSON.
pub(crate) fn parsed(data: Option<&str>) -> Value {
    data.and_then(|data| data.parse().ok()).unwrap_or_default()
}

impl From<CallError> for Report {
    fn from(CallError { kind, message, rule, data, ran, .. }: CallError) -> Self {
        let status = match kind {
            ErrorKind::Denied => Status::Refused,
            ErrorKind::InvalidArguments | ErrorKind::NotFound | ErrorKind::Limit if !ran => Status::Usage,
            _ => Status::Failed,
        };
        let json =
            json!({ "error": { "kind": kind, "message": message, "rule": rule, "data": parsed(data.as_deref()) } });
        Self { status, is_error: true, text: message, json }
    }
}

impl From<Error> for Report {
    fn from(error: Error) -> Self {
        CallError::from(error).into()
    }
}

/// Seconds since the Unix epoch, as a file or another machine gave them.
pub(crate) fn date(seconds: u64) -> String {
    // A later year than 9999 cannot be printed.
    humantime::format_rfc3339_seconds(UNIX_EPOCH + Duration::from_secs(seconds.min(253_402_300_799))).to_string()
}

#[test]
fn any_number_of_seconds_is_a_date() {
    assert_eq!([date(86_400), date(u64::MAX)], ["1970-01-02T00:00:00Z", "9999-12-31T23:59:59Z"]);
}
