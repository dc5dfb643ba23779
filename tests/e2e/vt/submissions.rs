//! What `vt.submit` sends, and what it reports.

use toolcrib::Answer;

use super::virustotal::{ANALYSIS, SHA256, VirusTotal, ok, refusal, upload};
use crate::network::servers::{Authority, Server, reply};
use crate::support::{ErrorKind, json};

#[test]
fn a_new_file_is_uploaded_and_waited_for_and_a_known_one_is_not() {
    let vt = VirusTotal::new();
    let (agent, user) = vt.answering(Answer::Once);
    assert_eq!(
        agent.ok("vt.submit", json!({ "path": "a.bin", "wait": 1 })),
        format!(
            "Uploaded `a.bin`.\nAnalysis {ANALYSIS}: completed\n\
             1 malicious, 0 suspicious, 0 harmless, 69 undetected, of 70 engines\n- Acme: Test.File\n\
             Link: https://www.virustotal.com/gui/file/{SHA256}"
        )
    );
    assert_eq!(vt.state().files, [("a.bin".to_owned(), b"abc".to_vec())]);

    let again = agent.ok("vt.submit", json!({ "path": "a.bin" }));
    assert!(again.starts_with("Not uploaded: VirusTotal has `a.bin` already.") && again.contains("1 malicious"));
    assert_eq!((vt.posts(), user.questions().len()), (1, 1));
    agent.ok("vt.submit", upload("a.bin"));
    assert_eq!((vt.posts(), user.questions().len()), (2, 2));
}

#[test]
fn a_slow_analysis_gives_no_verdict_and_can_be_followed() {
    let vt = VirusTotal::new();
    let (agent, _) = vt.answering(Answer::Once);
    vt.state().queued = u32::MAX;
    let text = agent.ok("vt.submit", json!({ "path": "a.bin", "wait": 1 }));
    assert!(text.contains(&format!("{ANALYSIS}: queued\nNo verdict yet.")) && !text.contains("malicious"), "{text}");
    assert!(vt.api.lines().len() <= 4, "a free key has four requests a minute");
    vt.state().queued = 0;
    assert!(agent.ok("vt.lookup", json!({ "analysis": ANALYSIS })).contains("completed\n1 malicious"));
    agent.fails("vt.lookup", json!({ "analysis": "u-1" }), ErrorKind::NotFound, "has no analysis `u-1`");
}

#[test]
fn a_quota_that_ends_the_wait_does_not_lose_the_analysis() {
    let vt = VirusTotal::new();
    vt.state().daily = Some((498, 500));
    let text = vt.answering(Answer::Once).0.ok("vt.submit", json!({ "path": "a.bin", "wait": 1 }));
    assert!(
        text.contains(ANALYSIS) && text.contains("The wait ended early.") && text.contains("daily quota"),
        "{text}"
    );
}

#[test]
fn a_url_is_shown_and_then_scanned() {
    let vt = VirusTotal::new();
    let (agent, user) = vt.answering_in("auto", Answer::Always, &[]);
    let text = agent.ok("vt.submit", json!({ "url": "hxxps://a[.]test/?b=1&c=2", "wait": 1 }));
    assert!(text.starts_with("Submitted https://a.test/?b=1&c=2\n") && text.ends_with(&format!("/gui/url/{SHA256}")));
    agent.ok("vt.submit", json!({ "url": "b.test", "wait": 0 }));
    assert_eq!(vt.state().urls, ["https%3A%2F%2Fa.test%2F%3Fb%3D1%26c%3D2", "http%3A%2F%2Fb.test"]);
    assert!(user.questions().len() == 2 && user.1.lock()[1].detail.ends_with("url=http%3A%2F%2Fb.test"));
    agent.fails("vt.submit", json!({ "url": "samples/a.exe" }), ErrorKind::InvalidArguments, "is not a URL");
    agent.fails("vt.submit", json!({ "url": "b.test", "path": "a.bin" }), ErrorKind::InvalidArguments, "Give one of");
}

#[test]
fn a_large_file_goes_to_the_upload_address_and_a_huge_one_nowhere() {
    let vt = VirusTotal::new();
    let (agent, user) = vt.answering(Answer::Once);
    vt.sparse("huge.bin", (650 << 20) + 1);
    agent.fails("vt.submit", upload("huge.bin"), ErrorKind::Limit, "650 MiB at most");
    assert_eq!(vt.api.connections(), 0);

    let bytes = b"\r\n--\0\xff7".repeat(5_000_000);
    vt.project.write("large.bin", &bytes);
    agent.ok("vt.submit", upload("large.bin"));
    assert!(vt.state().files == [("large.bin".to_owned(), bytes)]);
    assert_eq!((vt.api.lines(), vt.big_files.connections()), (vec!["GET /api/v3/files/upload_url".to_owned()], 1));
    assert!(user.questions().len() == 1 && user.questions()[0].contains(&vt.big_files.host()));
}

#[test]
fn a_plain_upload_address_from_a_secure_api_is_made_secure() {
    let (vt, authority) = (VirusTotal::new(), Authority::new());
    let api = Server::start_secure(&authority, |seen, out| {
        let data = match seen.line.as_str() {
            "POST /once" => json!({ "id": ANALYSIS }),
            _ => json!(format!("http://{}/once", seen.header("host").unwrap())),
        };
        reply(out, "200 OK", "", json!({ "data": data }).to_string())
    });
    vt.project.write("../ca.pem", &authority.pem);
    vt.config_for(&api.host(), &format!("network.ca_files = [{:?}]", vt.project.path("../ca.pem")));
    vt.set_key(&api.host(), "any key");
    vt.sparse("large.bin", 32_000_001);
    let (agent, user) = vt.answering(Answer::No);
    agent.fails("vt.submit", upload("large.bin"), ErrorKind::Denied, "declined");
    assert!(user.questions()[0].contains(&format!("`https://{}/once`", api.host())));
}

#[test]
fn a_hostile_name_cannot_add_to_the_form_or_the_question() {
    let (vt, path) = (VirusTotal::new(), "private/样本\"; name=\"x\r\nA: b\r\n\r\n\\\u{202e}%22.exe");
    vt.project.write(path, "");
    let (agent, user) = vt.answering(Answer::Once);
    let text = agent.ok("vt.submit", upload(path));
    assert_eq!(vt.state().files, [("样本__ name__x__A_ b_______22.exe".to_owned(), Vec::new())]);
    assert!(!user.questions()[0].contains(['\r', '\n', '\u{202e}']) && text.lines().count() == 3, "{text}");
}

#[test]
fn an_upload_that_fails_is_not_sent_again() {
    let vt = VirusTotal::new();
    let (agent, user) = vt.answering(Answer::Always);
    let unsure = "It may have arrived all the same";
    for (sent, (said, kind, words)) in (1..).zip([
        (refusal(503, "TransientError", "Try later"), ErrorKind::Failed, unsure),
        (refusal(0, "", "The connection is closed"), ErrorKind::Failed, unsure),
        (ok(json!({ "data": { "id": "../users/me" } })), ErrorKind::Failed, unsure),
        (refusal(409, "AlreadyExistsError", "Already being scanned"), ErrorKind::Conflict, "Use vt.lookup"),
        (refusal(429, "TooManyRequestsError", "Too many requests"), ErrorKind::Limit, "Try again in 60 s"),
    ]) {
        vt.state().next.push_back(said);
        agent.fails("vt.submit", upload("a.bin"), kind, words);
        assert_eq!((vt.posts(), user.questions().len()), (sent, sent));
    }
}
