//! Requests to the API.

use std::time::Duration;

use toolcrib_kit::json::string;
use toolcrib_kit::reply::{self, Reply};
use toolcrib_sdk::{ErrorKind, Result, Value, http, state};

use crate::{failure, quota};

pub(crate) const USUAL_TIME: Duration = Duration::from_secs(60);
const LARGEST_REPLY_MIB: usize = 16;

/// The server that the user's settings name.
pub(crate) struct Api {
    base: String,
}

impl Api {
    pub(crate) fn from_settings() -> Result<Self> {
        let settings = state::settings()?.parse::<Value>().unwrap_or_default();
        let address = string(&settings["api"]);
        let has_path = address.matches('/').count() > 2;
        Ok(Self { base: if has_path { address.to_owned() } else { format!("{address}/api/v3") } })
    }

    /// `path` is made of constants and what [`indicator`](crate::indicator) has checked.
    pub(crate) fn address(&self, path: &str) -> String {
        format!("{}/{path}", self.base)
    }

    /// The reply about one object, or none if VirusTotal has no such thing.
    pub(crate) fn find(&self, path: &str) -> Result<Option<Value>> {
        match self.send(request("GET", &self.address(path), USUAL_TIME)) {
            Ok(body) if body["data"]["attributes"].is_object() => Ok(Some(body)),
            Ok(_) => Err(failure::not_the_api(200)),
            Err(error) if error.kind == ErrorKind::NotFound => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// Where one large file may be sent. The host judges that address like any other.
    pub(crate) fn upload_address(&self) -> Result<String> {
        let body = self.send(request("GET", &self.address("files/upload_url"), USUAL_TIME))?;
        let address = body["data"].as_str().ok_or_else(|| failure::not_the_api(200))?;
        // VirusTotal's own example is plain HTTP, which the key may not travel over.
        Ok(match address.strip_prefix("http://") {
            Some(rest) if self.base.starts_with("https:") => format!("https://{rest}"),
            _ => address.to_owned(),
        })
    }

    /// The body of a success.
    pub(crate) fn send(&self, request: http::Request) -> Result<Value> {
        quota::check()?;
        match exchange(request)? {
            (reply, body) if reply.is_success() => Ok(body),
            (reply, body) if reply.status == 429 => Err(quota::note(self, &reply, &body)),
            (reply, body) => Err(failure::of(&reply, &body)),
        }
    }
}

pub(crate) fn request(method: &str, address: &str, time: Duration) -> http::Request {
    let request = reply::request(method, address, "application/json", time);
    // The API has none. One would send a file again, or turn its upload into a read that passes for success.
    request.max_redirects(0);
    request
}

pub(crate) fn exchange(request: http::Request) -> Result<(Reply, Value)> {
    let mut reply = Reply::to(request)?;
    let body = reply.json("VirusTotal", LARGEST_REPLY_MIB)?;
    Ok((reply, body))
}
