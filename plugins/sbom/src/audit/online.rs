//! OSV's API: `querybatch` for the ids that affect each package, then each record.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use toolcrib_kit::json::{each, string};
use toolcrib_kit::reply::{self, Reply, Stop};
use toolcrib_kit::text::one_line;
use toolcrib_osv::{MOST_MATCHES, Matcher, Record};
use toolcrib_sdk::{Error, ErrorKind, Result, Value, http, json, state};

use super::folder::LARGEST_RECORD;
use super::gaps::{Gaps, Kind};
use super::scope::{Scope, host};
use crate::load::shown;

/// The API refuses more.
const BATCH: usize = 1000;
/// Of one batch. Each is a question for the user, and a real one holds thousands of ids.
const MOST_PAGES: usize = 10;
const MOST_RECORDS: usize = 2000;
/// After so many in a row, the service is taken to be down.
const MOST_FAILURES: usize = 3;
const TIME: Duration = Duration::from_secs(60);

struct Service {
    base: String,
    /// The packages that each id affects.
    named: BTreeMap<String, BTreeSet<usize>>,
}

/// Returns the service's host.
pub(super) fn query(scope: &Scope, matcher: &mut Matcher, gaps: &mut Gaps) -> Result<String> {
    let settings: Value = state::settings()?.parse().unwrap_or_default();
    let base = string(&settings["osv"]).trim_end_matches('/').trim_end_matches("/v1").to_owned();
    let mut service = Service { base, named: BTreeMap::new() };
    let mut open: BTreeSet<usize> = (0..scope.packages.len()).collect();
    match service.ids(scope, &mut open) {
        Ok(()) => {}
        Err(error) if error.kind == ErrorKind::Denied && open.len() == scope.packages.len() => {
            let other = "With database=FOLDER, the audit reads OSV's exported records and sends nothing.";
            return Err(Error { message: format!("{}\n{other}", error.message), ..error });
        }
        Err(error) => {
            let reason = format!("No whole answer from OSV: {}", said(&error));
            open.into_iter().for_each(|package| gaps.skip(Kind::Service, &reason, scope, package));
        }
    }
    service.records(matcher, gaps);
    Ok(shown(&host(&service.base)))
}

impl Service {
    /// Takes each package out of `open` once its last page has come.
    fn ids(&mut self, scope: &Scope, open: &mut BTreeSet<usize>) -> Result<()> {
        while !open.is_empty() {
            let mut asked: Vec<(usize, Value)> = open.iter().take(BATCH).map(|&at| (at, question(scope, at))).collect();
            for _ in 0..MOST_PAGES {
                if !asked.is_empty() {
                    asked = self.page(asked, open)?;
                }
            }
            if !asked.is_empty() {
                return Err(Error::limit(format!("it went on past {MOST_PAGES} pages")));
            }
        }
        Ok(())
    }

    /// Returns the queries that have another page.
    fn page(&mut self, asked: Vec<(usize, Value)>, open: &mut BTreeSet<usize>) -> Result<Vec<(usize, Value)>> {
        let request = self.request("POST", "querybatch");
        request.header("Content-Type", "application/json");
        let queries: Value = asked.iter().map(|(_, query)| query.clone()).collect();
        request.body(json!({ "queries": queries }).to_string().as_bytes());
        // Most redirects would turn it into a GET with no queries.
        request.max_redirects(0);
        let reply: Value = exchange(request)?.parse().map_err(|_| Error::failed("its reply is not JSON"))?;
        // Only its place ties a result to its query, so a short list tells nothing.
        let results: Vec<&Value> = each(&reply["results"]).collect();
        if results.len() != asked.len() {
            return Err(Error::failed(format!("it answered {} of {} queries", results.len(), asked.len())));
        }
        let mut next = Vec::new();
        for ((package, mut query), result) in asked.into_iter().zip(results) {
            let (ids, token) = read(result).ok_or_else(|| Error::failed("a result is not in the API's form"))?;
            for id in ids {
                if self.named.len() >= MOST_MATCHES {
                    return Err(Error::limit(format!("it named over {MOST_MATCHES} records")));
                }
                self.named.entry(id.to_owned()).or_default().insert(package);
            }
            if token.is_empty() {
                open.remove(&package);
            } else {
                query["page_token"] = token.into();
                next.push((package, query));
            }
        }
        Ok(next)
    }

    /// An id whose record cannot be had is a finding all the same.
    fn records(&self, matcher: &mut Matcher, gaps: &mut Gaps) {
        let mut failures = 0;
        for (count, (id, packages)) in self.named.iter().enumerate() {
            let record = match failures {
                _ if count >= MOST_RECORDS => Err(format!("one audit fetches {MOST_RECORDS}; use database=FOLDER")),
                MOST_FAILURES.. => Err("those before it failed".to_owned()),
                _ => self.record(id).or_else(|_| self.record(id)).map_err(|error| said(&error)),
            };
            failures = if record.is_ok() { 0 } else { failures + 1 };
            matcher.accept(id, record.as_ref().ok(), packages);
            if let Err(why) = record {
                gaps.add(Kind::Service, format!("No record, so no severity or fix: {why}"), Some(id.clone()));
            }
        }
    }

    fn request(&self, method: &str, path: &str) -> http::Request {
        reply::request(method, &format!("{}/v1/{path}", self.base), "application/json", TIME)
    }

    fn record(&self, id: &str) -> Result<Record> {
        let text = exchange(self.request("GET", &format!("vulns/{id}")))?;
        let record = Record::parse(&text).map_err(Error::failed)?;
        if record.id == id { Ok(record) } else { Err(Error::failed("it sent another record")) }
    }
}

fn question(scope: &Scope, package: usize) -> Value {
    let package = &scope.packages[package];
    json!({ "package": { "ecosystem": package.ecosystem.name(), "name": package.name }, "version": package.version })
}

/// A result's ids, and its token or an empty one. Nothing found is `{}`, and an object of other fields is not that.
fn read(result: &Value) -> Option<(Vec<&str>, &str)> {
    let fields = result.as_object()?;
    let (vulns, token) = (fields.get("vulns"), fields.get("next_page_token").or(fields.get("nextPageToken")));
    if !fields.is_empty() && vulns.or(token).is_none() {
        return None;
    }
    let ids = match vulns.filter(|vulns| !vulns.is_null()) {
        Some(vulns) => vulns.as_array()?.iter().map(|one| one["id"].as_str().filter(is_id)).collect::<Option<_>>()?,
        None => Vec::new(),
    };
    Some((ids, token.filter(|token| !token.is_null()).map_or(Some(""), Value::as_str)?))
}

/// It becomes part of an address.
fn is_id(text: &&str) -> bool {
    text.len() <= 200
        && text.starts_with(|c: char| c.is_ascii_alphanumeric())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_.:".contains(c))
}

fn exchange(request: http::Request) -> Result<String> {
    let mut reply = Reply::to(request)?;
    reply.read(LARGEST_RECORD).map_err(|stop| match stop {
        Stop::Full => Error::limit(format!("its reply is over {} MiB", LARGEST_RECORD >> 20)),
        Stop::Broken(error) => error,
    })?;
    let text = String::from_utf8_lossy(&reply.body).into_owned();
    match reply.status {
        200 => Ok(text),
        status => {
            let reply: Value = text.parse().unwrap_or_default();
            Err(Error::failed(format!("status {status} {}", string(&reply["message"]))))
        }
    }
}

fn said(error: &Error) -> String {
    shown(&one_line(&error.message, 300))
}
