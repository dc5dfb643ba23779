//! A stand-in for a server's reply, and which request it answers.

use std::collections::BTreeMap;
use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::{Deserialize, Serialize};
use serde_json::json;
use toolcrib::{HttpReply, HttpRequest, quote};
use url::Url;

use super::values::Json;
use crate::Failure;

/// These describe one connection, or let their reader log in.
const UNRECORDED_HEADERS: [&str; 8] = [
    "authorization",
    "connection",
    "content-encoding",
    "content-length",
    "date",
    "keep-alive",
    "set-cookie",
    "transfer-encoding",
];

#[derive(Clone, Deserialize, Serialize)]
#[serde(try_from = "Written", into = "Written")]
pub(crate) struct Reply {
    method: String,
    url: String,
    sent: Option<String>,
    status: u16,
    headers: BTreeMap<String, String>,
    /// Shared, since every generated call has a copy of its case.
    body: Arc<[u8]>,
}

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct Written {
    method: Option<String>,
    url: String,
    sent: Option<String>,
    status: Option<u16>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    headers: BTreeMap<String, String>,
    body: Option<String>,
    #[serde(skip_serializing)]
    json: Option<Json>,
    base64: Option<String>,
}

impl Reply {
    /// What a generated call gets for any request that nothing else answers.
    pub(crate) fn not_found() -> Self {
        let headers = [("content-type".to_owned(), "application/json".to_owned())].into();
        Self { method: "*".into(), url: "*".into(), sent: None, status: 404, headers, body: Arc::new(*b"{}") }
    }

    pub(crate) fn recorded(request: &HttpRequest, reply: &HttpReply) -> Self {
        let mut headers = BTreeMap::<String, String>::new();
        for (name, value) in &reply.headers {
            let name = name.to_ascii_lowercase();
            if !UNRECORDED_HEADERS.contains(&name.as_str()) {
                headers.entry(name).and_modify(|all| *all += &format!(", {value}")).or_insert_with(|| value.clone());
            }
        }
        // A real star must not become a wildcard.
        let url = request.url.strip_suffix('*').map_or_else(|| request.url.clone(), |stem| format!("{stem}%2A"));
        Self {
            method: request.method.clone(),
            url,
            sent: None,
            status: reply.status,
            headers,
            body: reply.body.as_slice().into(),
        }
    }

    pub(crate) fn missing((method, url): &(String, String)) -> Failure {
        Failure::to_paste(
            format!(
                "There is no reply for {}. Run with --record, or add to the case:",
                quote(&format!("{method} {url}"))
            ),
            super::table("[[case.http]]", &json!({ "method": method, "url": url, "status": 200, "body": "" })),
        )
    }

    pub(crate) fn to_http(&self) -> HttpReply {
        HttpReply { status: self.status, headers: self.headers.clone().into_iter().collect(), body: self.body.to_vec() }
    }

    fn answers(&self, request: &HttpRequest) -> bool {
        let is_there = match self.url.strip_suffix('*') {
            Some(stem) => request.url.starts_with(stem),
            None => comparable(&self.url) == comparable(&request.url),
        };
        is_there
            && (self.method == "*" || self.method == request.method)
            && self.sent.as_ref().is_none_or(|sent| String::from_utf8_lossy(&request.body).contains(sent))
    }
}

/// The first table's first reply to `request`. It is taken out if another there would answer the same again.
pub(crate) fn choose(tables: &mut [Vec<Reply>], request: &HttpRequest) -> Option<Reply> {
    tables.iter_mut().find_map(|table| {
        let at = table.iter().position(|reply| reply.answers(request))?;
        let (first, rest) = (&table[at], &table[at + 1..]);
        let has_next =
            rest.iter().any(|next| (&next.url, &next.sent) == (&first.url, &first.sent) && next.answers(request));
        Some(if has_next { table.remove(at) } else { first.clone() })
    })
}

/// An address without what libraries spell differently: the order and the escapes of its query.
fn comparable(url: &str) -> Option<(String, Vec<(String, String)>)> {
    let mut url = Url::parse(url).ok()?;
    let mut query: Vec<_> = url.query_pairs().into_owned().collect();
    query.sort();
    url.set_query(None);
    url.set_fragment(None);
    Some((url.as_str().replace("%2A", "*"), query))
}

impl TryFrom<Written> for Reply {
    type Error = String;

    fn try_from(written: Written) -> Result<Self, String> {
        let Written { method, url, sent, status, mut headers, body, json, base64 } = written;
        let has_scheme = url.starts_with("http://") || url.starts_with("https://");
        if url != "*" && !(has_scheme && (url.ends_with('*') || Url::parse(&url).is_ok())) {
            return Err(format!("{} is not an address: write it whole, as in \"https://a.example/b\"", quote(&url)));
        }
        let status = status.unwrap_or(200);
        if !(200..600).contains(&status) {
            return Err(format!("{status} is not a reply's status: write one from 200 to 599"));
        }
        let is_token = |name: &str| !name.is_empty() && name.bytes().all(|c| c.is_ascii_graphic() && c != b':');
        if let Some((name, _)) = headers.iter().find(|(name, value)| !is_token(name) || value.contains(['\r', '\n'])) {
            return Err(format!(
                "the header {} must have one word as its name, and one line as its value",
                quote(name)
            ));
        }
        let body = match (body, json, base64) {
            (body, None, None) => body.unwrap_or_default().into_bytes(),
            (None, Some(Json(value)), None) => {
                if !headers.keys().any(|name| name.eq_ignore_ascii_case("content-type")) {
                    headers.insert("content-type".to_owned(), "application/json".to_owned());
                }
                value.to_string().into_bytes()
            }
            (None, None, Some(text)) => BASE64_STANDARD
                .decode(text.split_whitespace().collect::<String>())
                .map_err(|error| format!("`base64` is not Base64: {error}"))?,
            _ => return Err("a reply has one of `body`, `json` and `base64`: remove the others".to_owned()),
        };
        let method = method.map_or_else(|| "GET".to_owned(), |method| method.to_ascii_uppercase());
        Ok(Self { method, url, sent, status, headers, body: body.into() })
    }
}

impl From<Reply> for Written {
    fn from(Reply { method, url, sent, status, headers, body }: Reply) -> Self {
        let (body, base64) = match String::from_utf8(body.to_vec()) {
            Ok(text) => (Some(text), None),
            Err(error) => (None, Some(BASE64_STANDARD.encode(error.as_bytes()))),
        };
        Self { method: Some(method), url, sent, status: Some(status), headers, body, json: None, base64 }
    }
}
