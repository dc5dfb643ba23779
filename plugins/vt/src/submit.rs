//! `vt.submit`.

use std::time::{Duration, Instant};

use toolcrib_kit::json::string;
use toolcrib_sdk::{Error, ErrorKind, Output, Result, Value, http, json, session};
use url::form_urlencoded::Serializer;

use crate::api::{self, Api};
use crate::report::{self, shown};
use crate::sample::Sample;
use crate::{SubmitArgs, indicator};

/// With the form around it, a file of this size is still under the 32 MiB that a request may have.
const LARGEST_DIRECT: u64 = 32_000_000;
const UPLOAD_TIME: Duration = Duration::from_secs(3600);
/// A free key has four requests a minute, and each look is one.
const LOOKS: u32 = 2;
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
/// Of the caller's patience, for the last look.
const SPARE: Duration = Duration::from_secs(5);

pub(crate) fn run(api: &Api, args: &SubmitArgs) -> Result<Output> {
    let (began, limit) = (Instant::now(), args.limit as usize);
    let (request, what) = match (args.path.as_deref(), args.url.as_deref()) {
        (Some(path), None) => {
            let sample = Sample::read(path)?;
            let path = shown(&sample.path, 300);
            if args.force != Some(true)
                && let Some(found) = api.find(&sample.hash.path())?
            {
                let mut report = report::known(&sample.hash, &found["data"], limit);
                report.lines.insert(0, format!("Not uploaded: VirusTotal has `{path}` already. force=true sends it."));
                report.data["submitted"] = json!(false);
                return Ok(report.output());
            }
            (upload(api, &sample)?, format!("Uploaded `{path}`."))
        }
        (None, Some(url)) => {
            let url = indicator::to_scan(url)?;
            (scan(api, &url), format!("Submitted {}", shown(&url, 300)))
        }
        _ => return Err(Error::invalid("Give one of `path` and `url`.")),
    };
    let id = send_once(api, request)?;

    let patience = session::patience().map_or(Duration::MAX, Duration::from_millis);
    let time = Duration::from_secs(args.wait).min(patience.saturating_sub(began.elapsed() + SPARE));
    // It has been sent, so a failure here must not lose its id or invite a second upload.
    let outcome = wait_for(api, &id, time);
    let mut report = report::analysis(&id, outcome.as_ref().unwrap_or(&Value::Null), limit);
    report.lines.insert(0, what);
    report.lines.extend(outcome.err().map(|error| format!("[The wait ended early. {}]", error.message)));
    report.data["submitted"] = json!(true);
    Ok(report.output())
}

/// The host asks a person about a built-in pack's file, whatever the pack does.
fn upload(api: &Api, sample: &Sample) -> Result<http::Request> {
    let address = if sample.size > LARGEST_DIRECT { api.upload_address()? } else { api.address("files") };
    let request = api::request("POST", &address, UPLOAD_TIME);
    // No file can be made to contain its own hash.
    let (boundary, name) = (&sample.hash.text, sample.name());
    request.header("Content-Type", &format!("multipart/form-data; boundary={boundary}"));
    let head = format!(
        "--{boundary}\r\nContent-Disposition: form-data; name=\"file\"; filename=\"{name}\"\r\n\
         Content-Type: application/octet-stream\r\n\r\n"
    );
    request.body(head.as_bytes());
    request.body_file(&sample.path);
    request.body(format!("\r\n--{boundary}--\r\n").as_bytes());
    Ok(request)
}

fn scan(api: &Api, url: &str) -> http::Request {
    let request = api::request("POST", &api.address("urls"), api::USUAL_TIME);
    request.header("Content-Type", "application/x-www-form-urlencoded");
    request.body(Serializer::new(String::new()).append_pair("url", url).finish().as_bytes());
    request.always_ask();
    request
}

/// The id of the analysis that it started.
fn send_once(api: &Api, request: http::Request) -> Result<String> {
    let unsure = |why: &str| {
        Error::failed(format!("{why}\nIt may have arrived all the same: use vt.lookup before you try again."))
    };
    match api.send(request) {
        Ok(body) => Some(string(&body["data"]["id"]).to_owned())
            .filter(|id| indicator::is_analysis_id(id))
            .ok_or_else(|| unsure("VirusTotal's reply names no analysis.")),
        Err(error) if matches!(error.kind, ErrorKind::Transient | ErrorKind::Timeout) => Err(unsure(&error.message)),
        Err(error) => Err(error),
    }
}

/// The analysis as it was last seen, or null.
fn wait_for(api: &Api, id: &str, time: Duration) -> Result<Value> {
    let (began, pause, mut seen) = (Instant::now(), (time / LOOKS).min(LONGEST_PAUSE), Value::Null);
    while began.elapsed() < time && seen["data"]["attributes"]["status"] != "completed" {
        session::progress("Waiting for the analysis", began.elapsed().as_secs(), Some(time.as_secs()));
        std::thread::sleep(pause.min(time.saturating_sub(began.elapsed())));
        // A new analysis can take a moment to appear.
        seen = api.find(&format!("analyses/{id}"))?.unwrap_or_default();
    }
    Ok(seen)
}
