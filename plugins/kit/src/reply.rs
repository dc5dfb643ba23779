//! A request, and a reply that is read only so far.

use std::time::Duration;

use toolcrib_sdk::{Error, Result, Value, http, serde_json};

const PIECE: u32 = 256 << 10;

pub struct Reply {
    pub status: u16,
    /// After redirects.
    pub url: String,
    pub body: Vec<u8>,
    headers: Vec<(String, String)>,
    response: http::Response,
}

/// Why reading stopped before the body's end.
pub enum Stop {
    Full,
    Broken(Error),
}

pub fn request(method: &str, url: &str, accept: &str, time: Duration) -> http::Request {
    let request = http::Request::new(method, url);
    request.header("Accept", accept);
    request.timeout(time.as_millis() as u64);
    request
}

impl Reply {
    /// Sends the request, and waits for the reply's head.
    pub fn to(request: http::Request) -> Result<Self> {
        let response = http::send(request)?;
        Ok(Self {
            status: response.status(),
            url: response.url(),
            body: Vec::new(),
            headers: response.headers(),
            response,
        })
    }

    pub fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }

    /// `name` is in lower case.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(known, _)| known == name).map(|(_, value)| value.trim())
    }

    /// Reads on until the body ends, or is longer than `most`.
    pub fn read(&mut self, most: usize) -> Result<(), Stop> {
        while self.body.len() <= most {
            let piece = self.response.read(PIECE).map_err(Stop::Broken)?;
            if piece.is_empty() {
                return Ok(());
            }
            self.body.extend(piece);
        }
        Err(Stop::Full)
    }

    /// The whole body, which may take `mebibytes`, or null if it is not JSON.
    pub fn json(&mut self, sender: &str, mebibytes: usize) -> Result<Value> {
        match self.read(mebibytes << 20) {
            Ok(()) => Ok(serde_json::from_slice(&std::mem::take(&mut self.body)).unwrap_or_default()),
            Err(Stop::Full) => Err(Error::limit(format!("{sender}'s reply is over {mebibytes} MiB."))),
            Err(Stop::Broken(error)) => Err(error),
        }
    }
}
