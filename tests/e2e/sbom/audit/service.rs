//! A stand-in for OSV's API, written from its documentation.

use super::*;
use crate::network::servers::{Seen, Server, reply};

/// The real service pages after a thousand ids.
const PAGE: usize = 2;

pub(super) type Reply = (&'static str, String);

/// Starts a service for the project. A record affects the versions that it lists. `fault` may answer in its place.
pub(super) fn serve(
    project: &Project,
    records: Vec<Value>,
    fault: impl Fn(&Seen) -> Option<Reply> + Send + Sync + 'static,
) -> Server {
    let server = Server::start(move |seen, out| {
        let (status, body) = fault(seen).unwrap_or_else(|| answer(seen, &records));
        reply(out, status, "Content-Type: application/json\r\nLocation: /v1/elsewhere\r\n", body)
    });
    project.config(format!("[packs.sbom.settings]\nosv = '{}'\n", server.url("")));
    server
}

/// A record that lists one version, and has a range around it.
pub(super) fn listing(id: &str, ecosystem: &str, name: &str, version: &str) -> Value {
    let mut record = record(id, ecosystem, name, "introduced=0 fixed=9.0.0");
    record["affected"][0]["versions"] = json!([version]);
    record
}

pub(super) fn queries(seen: &Seen) -> Vec<Value> {
    serde_json::from_slice::<Value>(&seen.body).unwrap_or_default()["queries"].as_array().cloned().unwrap_or_default()
}

fn answer(seen: &Seen, records: &[Value]) -> Reply {
    let error = |status, code: u8, message: &str| (status, json!({ "code": code, "message": message }).to_string());
    let (mut words, queries) = (seen.line.split(' '), queries(seen));
    match (words.next().unwrap(), words.next().unwrap()) {
        ("POST", "/v1/querybatch") if queries.len() > 1000 => error("400 Bad Request", 3, "Too many queries."),
        ("POST", "/v1/querybatch") => {
            let results: Value = queries.iter().map(|query| result(query, records)).collect();
            ("200 OK", json!({ "results": results }).to_string())
        }
        (_, path) => match records.iter().find(|record| record["id"].as_str() == path.strip_prefix("/v1/vulns/")) {
            Some(record) => ("200 OK", record.to_string()),
            None => error("404 Not Found", 5, "Bug not found."),
        },
    }
}

/// Empty fields are left out, as protobuf's JSON has it.
fn result(query: &Value, records: &[Value]) -> Value {
    let affects = |record: &&Value| {
        let entry = &record["affected"][0];
        entry["package"] == query["package"] && entry["versions"][0] == query["version"]
    };
    let all: Vec<Value> =
        records.iter().filter(affects).map(|one| json!({ "id": one["id"], "modified": MODIFIED })).collect();
    let start = query["page_token"].as_str().map_or(0, |token| token.parse().unwrap());
    let mut result = json!({});
    if start < all.len() {
        result["vulns"] = all[start..].iter().take(PAGE).cloned().collect();
    }
    if start + PAGE < all.len() {
        result["next_page_token"] = (start + PAGE).to_string().into();
    }
    result
}
