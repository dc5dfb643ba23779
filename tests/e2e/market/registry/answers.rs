//! What the specifications let a registry answer, and docker-registry does not. These registries are stand-ins.

use std::collections::HashMap;
use std::io::{self, Write};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use parking_lot::Mutex;
use toolcrib::market::Digest;

use crate::market::{AUTHOR, MARKET, Stall, Tiny};
use crate::network::servers::{Seen, Server, reply};
use crate::support::{Value, json};

/// Keeps what is put, and has `first` answer in its place where that will. Its upload addresses have a query.
fn registry(first: impl Fn(&Seen, &mut dyn Write) -> Option<io::Result<()>> + Send + Sync + 'static) -> Server {
    let kept = Mutex::new(HashMap::from([("/v2/".to_owned(), Vec::new())]));
    Server::start(move |seen, out| {
        first(seen, out).unwrap_or_else(|| match seen.line.split_once(' ').unwrap() {
            ("POST", _) => reply(out, "202 Accepted", "Location: one?state=a%2Fb+c\r\n", ""),
            ("PUT", path) => {
                kept.lock()
                    .insert(path.replace("uploads/one?state=a%2Fb+c&digest=sha256%3A", "sha256:"), seen.body.clone());
                reply(out, "201 Created", "", "")
            }
            (_, path) => match kept.lock().get(path) {
                Some(bytes) => reply(out, "200 OK", "", bytes),
                None => reply(out, "404 Not Found", "", ""),
            },
        })
    })
}

fn market(server: &Server) -> String {
    format!("oci://{}/team", server.host())
}

/// Pushes a pack, and installs it from there.
#[track_caller]
fn round_trip(stall: &Stall, market: &str) {
    stall.stock("csv", &["1.0.0"]);
    stall.run(&format!("market push {MARKET} {market}")).ok();
    stall.add("main", market).ok();
    stall.install("csv --no-compile");
}

/// A registry with a token for each scope. It forbids any other token without a challenge, grants nothing on a new
/// repository but to a push, and offers a scheme of another syntax too. Its token server has no OAuth.
fn strict_registry() -> Server {
    let made = Mutex::new(Vec::new());
    registry(move |seen, out| {
        let (method, path) = seen.line.split_once(' ').unwrap();
        if path.starts_with("/token") {
            let Some((_, scope)) = path.split_once("scope=") else {
                return Some(reply(out, "405 Method Not Allowed", "", ""));
            };
            let (name, actions) = scope.split_once("%3A").unwrap();
            let mut made = made.lock();
            made.extend((actions == "push").then(|| name.to_owned()));
            let token =
                if made.iter().any(|known| known == name) { format!("{name}:{actions}") } else { "nothing".into() };
            return Some(reply(out, "200 OK", "", json!({ "token": token }).to_string()));
        }
        let name = path.split('/').nth(3)?;
        let [needed, push] =
            [if method == "GET" { "pull" } else { "push" }, "push"].map(|action| format!("{name}:{action}"));
        match seen.header("authorization").and_then(|value| value.strip_prefix("Bearer ")) {
            Some(token) if token == needed || token == push => None,
            Some(_) => Some(reply(out, "403 Forbidden", "", "")),
            None => {
                let bearer =
                    format!(r#"Bearer realm="http://{}/token",scope="{needed}""#, seen.header("host").unwrap());
                let challenges = format!("WWW-Authenticate: Negotiate YQ==\r\nWWW-Authenticate: {bearer}\r\n");
                Some(reply(out, "401 Unauthorized", &challenges, ""))
            }
        }
    })
}

#[test]
fn a_token_is_fetched_for_each_scope_and_for_a_repository_that_is_new() {
    let (stall, server) = (Stall::unadded(), strict_registry());
    let login = json!({ "auths": { server.host(): { "identitytoken": "sesame" } } });
    stall.write("../home/.docker/config.json", login.to_string());
    round_trip(&stall, &market(&server));
    assert!(server.lines().contains(&"POST /token".to_owned()));
}

/// A host in capitals, or with the port 443, differs from its addresses in the same way.
#[test]
fn a_host_is_itself_however_it_is_written() {
    let server = strict_registry();
    round_trip(&Stall::unadded(), &market(&server).replace("127.0.0.2", "0X7F.0.0.2"));
}

#[test]
fn a_refusal_gives_the_registrys_reason_and_a_warning_is_shown_once() {
    let server = registry(|seen, out| {
        let warning = "Warning: 299 - \"This registry closes in May\"\r\n";
        let errors = json!({ "errors": [{ "code": "DENIED", "message": "over \u{1b}[2Jquota", "detail": [] }] });
        match seen.line.split_once(' ')? {
            ("POST", _) => Some(reply(out, "403 Forbidden", warning, errors.to_string())),
            (_, path) => path.contains("/manifests/").then(|| reply(out, "404 Not Found", warning, "")),
        }
    });
    let ran = Stall::unadded().run(&format!("market push {MARKET} {}", market(&server)));
    assert_eq!(ran.stderr.matches("warns: `This registry closes in May`").count(), 1, "{ran:?}");
    ran.fails(1, "403 Forbidden: `DENIED over \\u{1b}[2Jquota`");
}

#[test]
fn a_short_wait_is_kept_a_few_times_and_a_long_one_is_told() {
    let busy = |seconds: u32, every: usize| {
        let count = AtomicUsize::new(1);
        registry(move |seen, out| {
            let is_busy = seen.line != "GET /v2/" && !count.fetch_add(1, SeqCst).is_multiple_of(every);
            is_busy.then(|| reply(out, "429 Too Many Requests", &format!("Retry-After: {seconds}\r\n"), ""))
        })
    };
    let stall = Stall::unadded();
    for (server, tries, words) in [(busy(3600, 100), 1, "a wait of 1h"), (busy(0, 100), 4, "429 Too Many Requests")] {
        let ran = stall.add("main", &market(&server));
        assert!(ran.status != 0 && ran.stderr.contains(words), "{ran:?}");
        assert_eq!(server.lines().iter().filter(|line| line.contains("/manifests/")).count(), tries);
    }
    round_trip(&stall, &market(&busy(0, 3)));
}

#[test]
fn a_large_manifest_with_other_kinds_of_layer_is_read_and_a_digest_pins_it() {
    let stall = Stall::unadded();
    let pack = stall.bytes(&stall.signed(Tiny::new("csv", "1.0.0").into(), AUTHOR));
    let layer = |kind: &str, digest: Value| json!({ "mediaType": kind, "digest": digest, "size": pack.len() });
    let layers = [
        layer("text/plain", format!("sha512:{}", "0".repeat(128)).into()),
        layer("application/wasm", json!(Digest::of(&pack))),
    ];
    let manifest =
        json!({ "schemaVersion": 2, "layers": layers, "annotations": { "a": "a".repeat(2 << 20) } }).to_string();
    let digest = Digest::of(manifest.as_bytes());
    let server = Server::start(move |seen, out| {
        reply(out, "200 OK", "", if seen.line.contains("/blobs/") { &pack } else { manifest.as_bytes() })
    });
    let install = |end: &str| format!("--yes install {}/csv{end} --key {AUTHOR}.pub --no-compile", market(&server));
    stall.refuses(&install("@sha256:abc"), 2, "wrong digest");
    stall.refuses(&install(&format!("@{}", Digest::of(b""))), 3, "does not match its digest");
    stall.run(&install(&format!(":1.0.0@{digest}"))).ok();
}
