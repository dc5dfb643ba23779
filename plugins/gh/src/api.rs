//! Requests to the API, and its paging.

use std::time::Duration;

use toolcrib_kit::json::string;
use toolcrib_kit::reply;
use toolcrib_sdk::{Error, ErrorKind, Result, Value, http, state};

use crate::names::encoded;
use crate::{failure, throttle};

const VERSION: &str = "2022-11-28";
const JSON: &str = "application/vnd.github+json";
/// GitHub gives up on a request after ten seconds, so the rest is for a slow line.
const TIME: Duration = Duration::from_secs(60);
const LARGEST_REPLY_MIB: usize = 32;
pub(crate) const PER_PAGE: usize = 100;
/// Without a token, this is half of an hour's requests.
const MOST_PAGES: usize = 30;

/// The server that the user's settings name.
pub(crate) struct Api {
    base: String,
    /// With its port, as a secret is stored for it.
    pub(crate) host: String,
    /// The host of its pages and git remotes.
    pub(crate) site: String,
}

/// A request for something to read.
#[must_use]
pub(crate) struct Get<'a> {
    api: &'a Api,
    path: String,
    query: String,
    accept: &'static str,
}

pub(crate) struct Reply {
    pub(crate) status: u16,
    head: reply::Reply,
    /// Null if it is not JSON.
    pub(crate) body: Value,
}

/// The start of a list.
pub(crate) struct Listed {
    pub(crate) items: Vec<Value>,
    /// Whether the list goes on, or may.
    pub(crate) has_more: bool,
    /// The rest of the first page, where that is an object around the list.
    pub(crate) around: Value,
}

impl Api {
    pub(crate) fn from_settings() -> Result<Self> {
        Self::at(string(&state::settings()?.parse::<Value>().unwrap_or_default()["api"]))
    }

    fn at(address: &str) -> Result<Self> {
        let rest = address.split_once("://").map_or(address, |(_, rest)| rest);
        let host = rest.split('/').next().unwrap_or(rest);
        if ["github.com", "www.github.com"].contains(&host) {
            return Err(Error::failed(
                "github.com's API is on another host. The user can remove `api` under [packs.gh.settings].",
            ));
        }
        let (base, site) = match host.strip_prefix("api.") {
            _ if host != rest => (address.to_owned(), host),
            Some(site) => (address.to_owned(), site),
            None => (format!("{address}/api/v3"), host),
        };
        Ok(Self { base, host: host.to_owned(), site: site.split(':').next().unwrap_or(site).to_owned() })
    }

    /// `path` is made of constants, numbers and what [`names`](crate::names) has checked.
    pub(crate) fn get(&self, path: String) -> Get<'_> {
        Get { api: self, path, query: String::new(), accept: JSON }
    }

    /// Sends a write once, after a person has seen it. `look` is the tool that shows whether it arrived.
    pub(crate) fn post(&self, path: &str, body: &Value, look: &str) -> Result<Value> {
        throttle::check(path)?;
        let request = self.request("POST", path, JSON);
        request.header("Content-Type", "application/json");
        request.body(format!("{body:#}").as_bytes());
        request.always_ask();
        // A redirect would send it again, or turn it into a read that passes for success.
        request.max_redirects(0);
        let unsure = |why: &str| {
            Error::failed(format!("{why}\nIt may have been made all the same: look with {look} before you try again."))
        };
        match exchange(request) {
            Err(error) if matches!(error.kind, ErrorKind::Denied | ErrorKind::Conflict) => Err(error),
            Err(error) => Err(unsure(&error.message)),
            Ok(reply) if reply.status == 201 && reply.body["html_url"].is_string() => Ok(reply.body),
            Ok(reply) if (300..500).contains(&reply.status) => Err(failure::of(self, path, &reply)),
            Ok(reply) => Err(unsure(&format!("GitHub answered {}, and did not confirm it.", reply.status))),
        }
    }

    fn request(&self, method: &str, path: &str, accept: &str) -> http::Request {
        let request = reply::request(method, &format!("{}/{path}", self.base), accept, TIME);
        request.header("X-GitHub-Api-Version", VERSION);
        request
    }
}

impl Get<'_> {
    pub(crate) fn with(mut self, name: &str, value: impl ToString) -> Self {
        let joint = if self.query.is_empty() { '?' } else { '&' };
        self.query += &format!("{joint}{name}={}", encoded(&value.to_string()));
        self
    }

    pub(crate) fn maybe(self, name: &str, value: Option<&str>) -> Self {
        value.into_iter().fold(self, |get, value| get.with(name, value))
    }

    pub(crate) fn accepting(self, accept: &'static str) -> Self {
        Self { accept, ..self }
    }

    pub(crate) fn one(self) -> Result<Value> {
        Some(self.send()?.body).filter(Value::is_object).ok_or_else(|| self.not_github())
    }

    /// The first `most` items of a reply that is a list.
    pub(crate) fn list(self, most: usize) -> Result<Listed> {
        self.with("per_page", most.min(PER_PAGE)).pages(None, most, |_| true)
    }

    /// The first `most` items that `keep` takes, of a list that may be under `key`.
    pub(crate) fn pages(mut self, key: Option<&str>, most: usize, keep: fn(&Value) -> bool) -> Result<Listed> {
        let (mut items, mut around, mut has_more) = (Vec::new(), Value::Null, false);
        for page in 0..MOST_PAGES {
            let mut reply = self.send()?;
            let list = match key {
                Some(key) => reply.body.get_mut(key).map(Value::take),
                None => Some(reply.body.take()),
            };
            let Some(Value::Array(list)) = list else { return Err(self.not_github()) };
            items.extend(list.into_iter().filter(keep));
            let next = reply.header("link").and_then(next_query).map(str::to_owned);
            // Any page of a search can be the one that ran out of time.
            if page == 0 || reply.body["incomplete_results"] == true {
                around = reply.body;
            }
            has_more = next.is_some() || items.len() > most;
            match next {
                Some(query) if items.len() < most => self.query = query,
                _ => break,
            }
        }
        items.truncate(most);
        Ok(Listed { items, has_more, around })
    }

    fn send(&self) -> Result<Reply> {
        throttle::check(&self.path)?;
        let reply = exchange(self.api.request("GET", &format!("{}{}", self.path, self.query), self.accept))?;
        if reply.status == 200 { Ok(reply) } else { Err(failure::of(self.api, &self.path, &reply)) }
    }

    fn not_github(&self) -> Error {
        Error::failed(format!(
            "The reply from {} is not one of GitHub's API. The user can check `api` under [packs.gh.settings].",
            self.api.base
        ))
    }
}

impl Reply {
    pub(crate) fn header(&self, name: &str) -> Option<&str> {
        self.head.header(name)
    }
}

fn exchange(request: http::Request) -> Result<Reply> {
    let mut head = reply::Reply::to(request)?;
    Ok(Reply { status: head.status, body: head.json("GitHub", LARGEST_REPLY_MIB)?, head })
}

/// The query of the next page, which may hold a cursor. The rest of the link is not taken, so it cannot lead elsewhere.
fn next_query(links: &str) -> Option<&str> {
    let mut links = links.split('<').filter_map(|link| link.split_once('>'));
    let (address, _) = links.find(|(_, relation)| relation.contains("rel=\"next\""))?;
    Some(&address[address.find('?')?..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_server_has_its_base_and_site() {
        for (setting, base, site) in [
            ("https://api.github.com", "https://api.github.com", "github.com"),
            ("https://api.acme.ghe.com", "https://api.acme.ghe.com", "acme.ghe.com"),
            ("https://git.test:8443", "https://git.test:8443/api/v3", "git.test"),
            ("https://api.test/api/v3", "https://api.test/api/v3", "api.test"),
        ] {
            let api = Api::at(setting).unwrap();
            assert_eq!((api.base.as_str(), api.site.as_str()), (base, site));
        }
        assert!(Api::at("https://github.com").is_err());
    }
}
