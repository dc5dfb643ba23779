//! The Brave Search API.

use std::time::Duration;

use toolcrib_kit::json::{each, string};
use toolcrib_kit::reply::Reply;
use toolcrib_page::Page;
use toolcrib_sdk::{Error, Result, Value};

use super::{Found, Hit, LONGEST_SNIPPET, ask, host, plain, unexpected};
use crate::{SearchArgs, SearchFreshness};

const MOST_WORDS: usize = 50;
/// Some plans allow one request a second, which searches made together exceed at once.
const MOST_WAITS: usize = 2;
const LONGEST_WAIT: u64 = 2;

pub(super) fn search(address: &str, args: &SearchArgs) -> Result<Found> {
    if args.query.split_whitespace().count() > MOST_WORDS {
        return Err(Error::invalid(format!("Brave takes {MOST_WORDS} words at most. Shorten the query.")));
    }
    let freshness = args.freshness.map_or("", |freshness| match freshness {
        SearchFreshness::Day => "pd",
        SearchFreshness::Week => "pw",
        SearchFreshness::Month => "pm",
        SearchFreshness::Year => "py",
    });
    // It counts pages, not results.
    let offset = (args.page - 1).to_string();
    let query = [
        ("q", args.query.trim()),
        ("count", "10"),
        ("offset", &offset),
        ("freshness", freshness),
        ("text_decorations", "false"),
    ];
    let mut waits = 0;
    loop {
        let (reply, body) = ask(&format!("{address}/res/v1/web/search"), &query)?;
        match wait(&reply) {
            _ if reply.is_success() && body["type"] == "search" => return Ok(found(&body)),
            Some(seconds @ ..=LONGEST_WAIT) if body["error"]["code"] == "RATE_LIMITED" && waits < MOST_WAITS => {
                std::thread::sleep(Duration::from_secs(seconds));
                waits += 1;
            }
            _ => return Err(failure(address, &reply, &body["error"])),
        }
    }
}

fn found(body: &Value) -> Found {
    let hit = |hit: &Value| {
        Hit::new(
            &unescaped(&hit["title"]),
            string(&hit["url"]),
            &unescaped(&hit["description"]),
            string(&hit["page_age"]),
        )
    };
    let altered =
        body["query"]["altered"].as_str().map(|query| format!("Brave searched for: {}", plain(query, LONGEST_SNIPPET)));
    Found {
        // With no results there is no `web`.
        hits: each(&body["web"]["results"]).filter_map(hit).collect(),
        has_more: body["query"]["more_results_available"] == true,
        notes: altered.into_iter().collect(),
    }
}

/// Its text has character references, and `<strong>` as its only tag: `Vec<T>` is text.
fn unescaped(text: &Value) -> String {
    let html = string(text).replace("<strong>", "").replace("</strong>", "").replace('<', "&lt;");
    Page::from_html(&html, "").markdown().to_owned()
}

/// Seconds until every window that is used up starts again. Each header has a number for each window.
fn wait(reply: &Reply) -> Option<u64> {
    let numbers =
        |name| reply.header(name).unwrap_or_default().split(',').map(|number| number.trim().parse::<u64>().ok());
    let windows = numbers("x-ratelimit-limit").zip(numbers("x-ratelimit-remaining")).zip(numbers("x-ratelimit-reset"));
    // A limit of 0 is none.
    windows.filter(|&((limit, left), _)| limit != Some(0) && left == Some(0)).filter_map(|(_, reset)| reset).max()
}

fn failure(address: &str, reply: &Reply, error: &Value) -> Error {
    let (code, detail) = (string(&error["code"]), plain(string(&error["detail"]), LONGEST_SNIPPET));
    match (reply.status, wait(reply)) {
        (status, _) if code == "SUBSCRIPTION_TOKEN_INVALID" || matches!(status, 401 | 403) => {
            let host = host(address);
            Error::failed(format!(
                "Brave rejects the key. The user can run `toolcrib secret set BRAVE_API_KEY --host {host}`."
            ))
        }
        (status, wait) if code == "QUOTA_LIMITED" || status == 402 || (status == 429 && wait > Some(3600)) => {
            let until = wait.filter(|&wait| wait > 3600).map(|wait| format!(" for another {} h", wait / 3600));
            Error::limit(format!(
                "The Brave plan's quota is used up{}. Do not retry: tell the user, and read known addresses with web.fetch.",
                until.unwrap_or_default()
            ))
        }
        (429, wait) => Error::transient(format!(
            "Brave's rate limit was reached. Try again in {} s, one search at a time.",
            wait.unwrap_or(1).max(1)
        )),
        (400 | 422, _) if !detail.is_empty() => Error::invalid(format!("Brave rejects the request: {detail}")),
        _ => unexpected("Brave", "brave_url", reply),
    }
}
