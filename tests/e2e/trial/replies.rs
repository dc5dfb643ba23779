//! Stand-in replies, and recording them.

use super::{assert_says, case, on_the_web, pasted, run_cases, with_cases};
use crate::network::servers::{Server, reply};
use crate::support::Ran;

fn settings(server: &Server) -> String {
    format!("settings.site = '{}'\n", server.host())
}

fn fetch(url: &str, rest: &str) -> String {
    format!("{{ do = 'fetch', text = '{url}'{rest} }},")
}

#[test]
fn requests_get_the_cases_replies_and_reach_no_server() {
    let server = Server::saying("real");
    let (a, b) = (server.url("/a?x=1&y=a+b"), server.url("/b"));
    let replies = format!(
        "expect.matches = '(?s)^201 .*x-kind: test.*first.*second.*second.*application/json.*\"id\":7.*shared$'
        http = [
            {{ url = '{0}', status = 201, headers.x-kind = 'test', body = 'first' }},
            {{ url = '{0}', body = 'second' }},
            {{ url = '{b}', method = 'post', sent = 'other', status = 500 }},
            {{ url = '{b}', method = 'post', sent = 'title', json.id = 7 }},
        ]",
        server.url("/a?y=a%20b&x=1")
    );
    let steps = fetch(&a, "").repeat(3) + &fetch(&b, ", method = 'POST', body = 'a title'") + &fetch(&b, "");
    let shared = format!("http = [{{ url = '{}', body = 'shared' }}]\n", server.url("/*"));
    let project = with_cases(&on_the_web(), &(settings(&server) + &shared + &case("a", "sensitive", &steps, &replies)));
    assert_says(&run_cases(&project, &[]), 0, &["1 of 1"]);
    assert_eq!(server.connections(), 0);
}

#[test]
fn a_request_with_no_reply_fails_with_the_lines_to_add() {
    let server = Server::saying("real");
    let cases = settings(&server) + &case("hides it", "safe", &fetch(&server.url("/a"), ", quietly = true"), "");
    let project = with_cases(&on_the_web(), &cases);
    let ran = run_cases(&project, &[]);
    assert_says(&ran, 1, &[&format!("There is no reply for `GET {}`. Run with --record", server.url("/a"))]);
    project.write("cases.toml", cases + &pasted(&ran, "[[case.http]]"));
    assert_says(&run_cases(&project, &[]), 0, &["1 of 1"]);
    assert_eq!(server.connections(), 0);
}

#[test]
fn recording_uses_the_real_secret_and_saves_none_of_it() {
    const SECRET: &str = "plum-orchard-4471";
    let server = Server::start(|seen, out| {
        let echo =
            format!("{} with {:?}\r\nend", seen.line, seen.headers.iter().find(|(name, _)| name == "authorization"));
        reply(out, "200 OK", "Set-Cookie: id=biscuit\r\nX-Kind: real\r\n", echo)
    });
    let cases = [
        settings(&server),
        case(
            "gets",
            "safe",
            &fetch(&server.url("/a"), ""),
            "expect.contains = ['GET /a', 'Bearer', \"\\r\\nend\", 'x-kind: real']",
        ),
        case("posts", "sensitive", &fetch(&server.url("/b"), ", method = 'POST'"), "expect.contains = 'POST /b'"),
        case(
            "has its own",
            "safe",
            &fetch(&server.url("/c"), ""),
            &format!("http = [{{ url = '{}' }}]", server.url("/c")),
        ),
    ];
    let project = with_cases(&on_the_web(), &cases.concat());
    let unset = ["FAILED  to record `gets`", "toolcrib secret set TOKEN"];
    assert_says(&run_cases(&project, &["--record"]), 1, &unset);
    Ran::of(&mut project.command(&["secret", "set", "TOKEN", "--host", &server.host()]), SECRET.as_bytes()).ok();

    // Nobody is there to allow the POST.
    assert_says(
        &run_cases(&project, &["--record"]),
        1,
        &["saved   `gets`: 1 reply", "FAILED  to record `posts`", "ok      `gets`"],
    );
    assert_eq!(server.lines(), ["GET /a"]);
    let ran = project.cli(&["pack", "test", "probe.wasm", "--record", "--yes", "--case", "posts"]);
    assert_says(&ran, 0, &["The replies are in `cases.replies.toml`"]);
    assert!(
        server.seen().iter().all(|seen| seen.headers.contains(&("authorization".into(), format!("Bearer {SECRET}"))))
    );

    let saved = project.text("cases.replies.toml");
    assert!(saved.contains("GET /a") && !saved.contains(SECRET) && !saved.contains("biscuit"), "{saved}");
    assert_says(&run_cases(&project, &[]), 0, &["3 of 3"]);
    assert_eq!(server.lines(), ["GET /a", "POST /b"]);
}
