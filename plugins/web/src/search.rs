//! `web.search`.

mod brave;
mod searxng;

use std::time::Duration;

use serde::{Deserialize, Serialize};
use toolcrib_kit::reply::{Reply, Stop, request};
use toolcrib_kit::text::{self, one_line};
use toolcrib_sdk::{Error, Output, Result, Value, json, serde_json, state};
use url::form_urlencoded::Serializer;

use crate::SearchArgs;

const TIME: Duration = Duration::from_secs(30);
const LARGEST: usize = 4 << 20;
const LAST_PAGE: u64 = 10;
const MOST_HITS: usize = 40;
const LONGEST_TITLE: usize = 150;
const LONGEST_SNIPPET: usize = 300;
const LONGEST_ADDRESS: usize = 2000;

const HOW_TO_CHOOSE: &str = "Under [packs.web.settings] in Toolcrib's config, the user can set `search = \"brave\"`, \
    with a key from Brave, or `search = \"searxng\"` and a SearXNG's address as `searxng_url`.";

#[derive(Deserialize)]
struct Settings {
    search: Option<String>,
    searxng_url: String,
    brave_url: String,
}

/// One page of results.
struct Found {
    hits: Vec<Hit>,
    has_more: bool,
    notes: Vec<String>,
}

#[derive(Serialize)]
struct Hit {
    title: String,
    url: String,
    snippet: String,
    /// As `2025-01-31`.
    date: Option<String>,
}

pub(crate) fn run(args: &SearchArgs) -> Result<Output> {
    if args.query.trim().is_empty() {
        return Err(Error::invalid("The query is blank. Give some keywords."));
    }
    let settings: Settings = serde_json::from_str(&state::settings()?)
        .map_err(|error| Error::failed(format!("The settings cannot be read: {error}.")))?;
    let found = match (settings.search.as_deref(), settings.searxng_url.as_str()) {
        (Some("brave"), _) => brave::search(&settings.brave_url, args),
        (Some("bing"), _) => Err(Error::failed(format!(
            "Microsoft retired the Bing Search API on 11 August 2025. Brave and SearXNG remain. {HOW_TO_CHOOSE}"
        ))),
        (_, "") => {
            Err(Error::failed(format!("No search service is set up. {HOW_TO_CHOOSE} web.fetch works without one.")))
        }
        (_, address) => searxng::search(address, args),
    }?;
    Ok(show(found, args))
}

fn show(Found { mut hits, has_more, mut notes }: Found, args: &SearchArgs) -> Output {
    if hits.len() > MOST_HITS {
        notes.push(format!("The first {MOST_HITS} of this page's {}.", hits.len()));
        hits.truncate(MOST_HITS);
    }
    let next = (has_more && !hits.is_empty() && args.page < LAST_PAGE).then_some(args.page + 1);
    notes.extend(next.map(|next| format!("For more, repeat with page={next}.")));
    let entry = |(index, Hit { title, url, snippet, date }): (usize, &Hit)| {
        let date = date.as_ref().map(|date| format!(" ({date})")).unwrap_or_default();
        format!("{}. {title}{date}\n   {url}\n   {snippet}", index + 1).trim_end().to_owned()
    };
    let listed = match (hits.is_empty(), args.page, args.freshness) {
        (false, ..) => hits.iter().enumerate().map(entry).collect::<Vec<_>>().join("\n"),
        (true, 2.., _) => format!("No results on page {}.", args.page),
        (true, _, Some(_)) => "No results. Try without `freshness`, or with other words.".to_owned(),
        (true, ..) => "No results. Try fewer or other words.".to_owned(),
    };
    Output::from(listed + &text::notes(&notes)).with_data(&json!({ "results": hits, "next_page": next }))
}

impl Hit {
    /// None if it leads nowhere that can be fetched.
    fn new(title: &str, url: &str, snippet: &str, date: &str) -> Option<Self> {
        let url = url::Url::parse(url)
            .ok()
            .filter(|url| url.scheme().starts_with("http") && url.as_str().len() <= LONGEST_ADDRESS)?;
        let date = date.get(..10).filter(|day| day.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-'));
        let (title, snippet) = (plain(title, LONGEST_TITLE), plain(snippet, LONGEST_SNIPPET));
        Some(Self { title, url: url.into(), snippet, date: date.map(str::to_owned) })
    }
}

/// A stranger's words, which must not pass for another result or drive a terminal.
fn plain(text: &str, most: usize) -> String {
    one_line(&text.replace(char::is_control, " "), most)
}

/// The reply, and its body if that is JSON. A redirect is not followed, so that a query goes only where the user said.
fn ask(endpoint: &str, query: &[(&str, &str)]) -> Result<(Reply, Value)> {
    let query =
        Serializer::new(String::new()).extend_pairs(query.iter().filter(|(_, value)| !value.is_empty())).finish();
    let request = request("GET", &format!("{endpoint}?{query}"), "application/json", TIME);
    request.max_redirects(0);
    let mut reply = Reply::to(request)?;
    match reply.read(LARGEST) {
        Ok(()) => {}
        Err(Stop::Broken(error)) => return Err(error),
        Err(Stop::Full) => return Err(Error::limit("The search service's reply is larger than 4 MB.")),
    }
    let body = serde_json::from_slice(&reply.body).unwrap_or_default();
    Ok((reply, body))
}

/// The host and port of a setting's address, which the host has put in the form `scheme://host[/path]`.
fn host(address: &str) -> &str {
    address.split('/').nth(2).unwrap_or_default()
}

/// For a reply that the service's documentation gives no meaning to.
fn unexpected(service: &str, setting: &str, reply: &Reply) -> Error {
    let check = format!("The user can check `{setting}` under [packs.web.settings] in Toolcrib's config.");
    match (reply.status, reply.header("location")) {
        (status @ 500.., _) => Error::transient(format!("{service} is failing, with HTTP {status}. Try again later.")),
        (300..400, Some(to)) => Error::failed(format!("{service} redirects to {}. {check}", plain(to, LONGEST_TITLE))),
        (status, _) => Error::failed(format!("{service} answered HTTP {status}, but not with search results. {check}")),
    }
}
