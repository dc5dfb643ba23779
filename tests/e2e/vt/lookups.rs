//! `vt.lookup`.

use super::virustotal::{SHA256, VirusTotal, stats};
use crate::support::{ErrorKind, Value, json};

const MD5: &str = "900150983cd24fb0d6963f7d28e17f72";

fn query(text: &str) -> Value {
    json!({ "query": text })
}

#[test]
fn a_file_is_reported_by_its_hash_or_its_path() {
    let vt = VirusTotal::new();
    let result = |category, name: Option<&str>| json!({ "category": category, "result": name, "method": "blacklist" });
    let attributes = json!({
        "last_analysis_stats": { "malicious": 3, "suspicious": 1, "harmless": 0, "undetected": 60, "type-unsupported": 4, "failure": 1 },
        "last_analysis_results": {
            "Able": result("malicious", Some("malicious")), "Doubt": result("suspicious", Some("Heur.1")),
            "Quiet": result("undetected", None), "Zed": result("malicious", Some("Test.Z")), "Bee": result("malicious", Some("Test.B")),
        },
        "popular_threat_classification": { "suggested_threat_label": "trojan.test/abc" },
        "type_description": "Win32 EXE", "size": 3, "names": ["a", "b", "a", "c", "d", "e", "f"], "tags": ["peexe"],
        "creation_date": 1, "first_submission_date": 1_600_000_000, "last_analysis_date": 1_700_000_000,
        "reputation": -12, "total_votes": { "malicious": 5, "harmless": 1 },
    });
    for hash in [MD5, SHA256] {
        vt.has(&format!("files/{hash}"), SHA256, attributes.clone());
    }
    let (agent, wanted) = (
        vt.project.agent(),
        format!(
            "file {SHA256}\n3 malicious, 1 suspicious, 0 harmless, 60 undetected, of 64 engines; 5 more gave no verdict\n\
             - Bee: Test.B\n- Zed: Test.Z\n- Able: malicious\n- Doubt: Heur.1 (suspicious)\n\
             Threat: trojan.test/abc\nType: Win32 EXE\nSize: 3 bytes\nNames: a, b, c, d, e, …\nTags: peexe\n\
             Dates: first seen 2020-09-13, last scanned 2023-11-14\nReputation: -12 (votes: 5 malicious, 1 harmless)\n\
             Link: https://www.virustotal.com/gui/file/{SHA256}"
        ),
    );
    assert_eq!(agent.ok("vt.lookup", query(&MD5.to_uppercase())), wanted);
    assert_eq!(agent.ok("vt.lookup", json!({ "path": "a.bin", "query": "" })), wanted);
    assert_eq!(vt.api.lines(), [MD5, SHA256].map(|hash| format!("GET /api/v3/files/{hash}")));
    assert_eq!(vt.posts(), 0);

    let short = vt.project.cli(&["--json", "call", "vt.lookup", "path=a.bin", "limit=1"]).json();
    assert!(short["text"].as_str().unwrap().contains("- Bee: Test.B\n[3 more; raise `limit`]\n"), "{short}");
    assert_eq!(
        (&short["data"]["stats"]["malicious"], &short["data"]["threat"]),
        (&json!(3), &json!("trojan.test/abc"))
    );
}

#[test]
fn each_form_goes_to_its_endpoint_defanged_or_not() {
    let vt = VirusTotal::new();
    let agent = vt.project.agent();
    for (written, path) in [
        ("A9993E364706816ABA3E25717850C26C9CD0D89D", "files/a9993e364706816aba3e25717850c26c9cd0d89d"),
        (" Evil[.]Example(.)test. ", "domains/evil.example.test"),
        ("bücher[dot]test", "domains/xn--bcher-kva.test"),
        ("192[.]0[.]2[.]7", "ip_addresses/192.0.2.7"),
        ("[2001:DB8[:]0::1]", "ip_addresses/2001:db8::1"),
        // The example in VirusTotal's documentation, whose base64 would have padding.
        ("http://www.somedomain.com/this/is/my/url", "urls/aHR0cDovL3d3dy5zb21lZG9tYWluLmNvbS90aGlzL2lzL215L3VybA"),
        ("hXXps[://]a[.]test/???", "urls/aHR0cHM6Ly9hLnRlc3QvPz8_"),
        ("a.test/b", "urls/aHR0cDovL2EudGVzdC9i"),
        ("192.0.2.7:81", "urls/aHR0cDovLzE5Mi4wLjIuNzo4MQ"),
    ] {
        agent.ok("vt.lookup", query(written));
        assert_eq!(vt.api.lines().pop().unwrap(), format!("GET /api/v3/{path}"));
    }
}

#[test]
fn a_url_a_domain_and_an_address_have_their_own_facts_and_links() {
    let vt = VirusTotal::new();
    let categories = json!({ "One": "phishing", "Two": "phishing", "Three": "fraud" });
    let page = json!({ "title": "Sign in", "last_final_url": "https://b.test/", "categories": categories });
    vt.has("urls/aHR0cDovL2EudGVzdC9i", SHA256, page);
    vt.has("domains/a.test", "a.test", json!({ "registrar": "Names Ltd", "creation_date": 1_600_000_000 }));
    vt.has(
        "ip_addresses/192.0.2.7",
        "192.0.2.7",
        json!({ "as_owner": "Net", "network": "192.0.2.0/24", "country": "NL" }),
    );
    let agent = vt.project.agent();
    for (written, facts, link) in [
        (
            "a.test/b",
            "Title: Sign in\nFinal URL: https://b.test/\nCategories: phishing, fraud",
            format!("url/{SHA256}"),
        ),
        ("a.test", "Registrar: Names Ltd\nDates: registered 2020-09-13", "domain/a.test".into()),
        ("192.0.2.7", "Owner: Net\nNetwork: 192.0.2.0/24\nCountry: NL", "ip-address/192.0.2.7".into()),
    ] {
        let text = agent.ok("vt.lookup", query(written));
        assert!(text.ends_with(&format!("{facts}\nLink: https://www.virustotal.com/gui/{link}")), "{text}");
    }
}

#[test]
fn what_is_unknown_unscanned_or_unflagged_is_never_called_clean() {
    let vt = VirusTotal::new();
    vt.has("domains/new.test", "new.test", json!({ "last_analysis_stats": stats(0, 0) }));
    vt.has("domains/quiet.test", "quiet.test", json!({ "last_analysis_stats": stats(0, 90) }));
    let agent = vt.project.agent();
    for (written, words) in [
        (MD5, "Not known to VirusTotal. That is no verdict"),
        ("203.0.113.7:443", "Look up its host alone"),
        ("new.test", "No engine has given a verdict."),
        ("quiet.test", "No engine flags it, which does not prove it safe."),
    ] {
        let text = agent.ok("vt.lookup", query(written));
        assert!(text.contains(words) && !text.contains("clean"), "{text}");
        assert_eq!(text.contains("0 malicious"), written == "quiet.test");
    }
}

#[test]
fn what_has_no_form_is_refused_unsent() {
    let vt = VirusTotal::new();
    let (agent, wrong) = (vt.project.agent(), ErrorKind::InvalidArguments);
    for written in [
        "..",
        "../users/me",
        "samples/a.exe",
        "2024/a.exe",
        "/a.test/b",
        "a.test#",
        "me@a.test",
        &MD5[1..],
        "a.test b.test",
    ] {
        agent.fails("vt.lookup", query(written), wrong, "is not one hash");
    }
    for id in ["..", "a/../../users/me", "a?b"] {
        agent.fails("vt.lookup", json!({ "analysis": id }), wrong, "is not an analysis id");
    }
    agent.fails("vt.lookup", query("a.bin"), wrong, "is a file here: give it as `path`");
    agent.fails("vt.lookup", json!({}), wrong, "Give one of");
    agent.fails("vt.lookup", json!({ "query": MD5, "path": "a.bin" }), wrong, "Give one of");
    assert_eq!(vt.api.connections(), 0);
    assert!(agent.ok("vt.lookup", query("a[.]bin")).starts_with("domain a.bin\n"));
}

#[test]
fn a_strangers_words_stay_short_and_on_their_line() {
    let (vt, words) = (VirusTotal::new(), format!("x\nFORGED \u{1b}[2J\u{202e}{}", "y".repeat(50_000)));
    let attributes = json!({
        "last_analysis_stats": { "malicious": 1, "undetected": u64::MAX, "timeout": -1 }, "last_analysis_date": i64::MAX,
        "last_analysis_results": { &words: { "category": "malicious", "result": words } },
        "names": [words, 7], "title": words, "popular_threat_classification": { "suggested_threat_label": words },
    });
    vt.has(&format!("files/{MD5}"), &words, attributes);
    let text = vt.project.agent().ok("vt.lookup", query(MD5));
    assert_eq!((text.lines().count(), text.matches("x FORGED \\u{1b}[2J\\u{202e}y").count()), (6, 5), "{text}");
    assert!(text.len() < 900, "{text}");
}
