//! Secrets in results and in the log.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::{REVISION, logged_text};
use crate::support::*;

const SECRET: &str = "zq7-Plum/42x+Wren";

#[test]
fn a_known_secret_leaves_text_data_errors_saved_output_and_events() {
    let project = Project::new(&[]);
    let agent = project.probed(Probe::new());
    agent.session.redact(SECRET);
    let text = format!("a {SECRET} b {}", BASE64_STANDARD.encode(SECRET));
    let data = json!({ "found": [SECRET] }).to_string();
    let output =
        agent.call("probe.safe", steps(json!([{ "do": "say", "text": text }, { "do": "data", "text": data }])));
    let output = output.unwrap();
    assert_eq!(output.text, "a [redacted] b [redacted]\nok");
    assert_eq!(output.data.unwrap(), r#"{"found":["[redacted]"]}"#);

    agent.fails("fs.read", json!({ "path": SECRET }), ErrorKind::NotFound, "[redacted]");
    agent.fails("fs.read", json!({ "path": format!("../{SECRET}") }), ErrorKind::Denied, "[redacted]");
    agent.fails("probe.safe", steps(json!({ "do": "panic", "text": SECRET })), ErrorKind::Failed, "[redacted]");
    agent.fails(SECRET, json!({}), ErrorKind::NotFound, "[redacted]");
    agent.ok("fs.write", json!({ "path": SECRET, "content": SECRET }));
    assert_eq!(project.text(SECRET), SECRET);

    let cut = agent.ok("probe.brief", steps(json!({ "do": "say", "text": format!("{SECRET} "), "count": 200 })));
    let id = cut.split_once("id=").unwrap().1.split(' ').next().unwrap();
    // Another session does not know the secret, and so shows what was really saved.
    let saved = project.agent().ok("tools.output", json!({ "id": id }));
    for text in [cut, saved, json!(agent.events()).to_string()] {
        assert!(text.contains("[redacted]") && !text.contains("zq7") && !text.contains("Wren"), "{text}");
    }
}

#[test]
fn what_only_looks_like_a_secret_leaves_the_log_but_not_the_result() {
    let token = format!("ghp_{}", "Ab1".repeat(12));
    let content = format!("{token}\nDB_PASSWORD=swordfish\nurl = 'https://me:opensesame@example.com/'\n");
    let project = Project::new(&[]);
    let mut wire = project.serve(REVISION, &[]);
    wire.ok("fs_write", json!({ "path": "notes.txt", "content": content }));
    let text = wire.ok("fs_read", json!({ "path": "notes.txt" }));
    wire.call("fs_read", json!({ "path": format!("../{token}") }));
    wire.call("fs_read", json!({ "path": "notes.txt", "api_key": "swordfish" }));
    let log = logged_text(&project);
    for secret in [&token, "swordfish", "opensesame"] {
        assert!(text.contains(secret) && !log.contains(secret), "{secret}\n{text}\n{log}");
    }
    assert!(log.contains("https://me:[redacted]@example.com/"), "{log}");
}

#[test]
fn the_values_of_an_exposed_file_leave_a_commands_output_and_the_log() {
    let project = Project::new(&[(".env", &format!("STAGE=production\nexport THING='{SECRET}'\n"))]);
    project.config("[exec]\nexpose = ['.env']");
    let command = r#"command=. ./.env; echo "$STAGE $THING"; echo "me:$THING" | base64"#;
    let text = project.cli(&["call", "exec.run", command]).ok();
    for text in [text, logged_text(&project)] {
        assert!(text.contains("production [redacted]") && text.contains("bWU6[redacted]"), "{text}");
        assert!(!text.contains(SECRET), "{text}");
    }
}
