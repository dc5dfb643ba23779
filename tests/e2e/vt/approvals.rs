//! No file leaves without its own approval. The pack does not ask for one, so these test the host.

use std::io::Read;
use std::net::TcpListener;
use std::os::unix::fs::FileExt;

use toolcrib::{Answer, Call, CallError, Output, Rule};

use super::virustotal::{KEY, User, VirusTotal, moved, upload};
use crate::model::{endpoint, says, table};
use crate::network::servers::Server;
use crate::support::{ErrorKind, Person, Probe, assert_fails, json, steps};

/// Uploads `a.bin`, with something done while the person is being asked.
fn upload_despite(vt: &VirusTotal, meanwhile: impl FnOnce()) -> Result<Output, CallError> {
    let person = Person::new();
    let call = vt.project.agent().start(Call::new("vt.submit", upload("a.bin")).approver(person.clone()));
    let asked = person.asked();
    meanwhile();
    asked.answer(Answer::Once);
    call.wait()
}

#[test]
fn the_question_names_the_resolved_file_its_size_and_the_host() {
    let vt = VirusTotal::new();
    let deep = format!("{0}/{0}/report.pdf", "folder".repeat(30));
    vt.project.write(&deep, "long");
    vt.project.link("links/innocent.txt", "../a.bin");
    let (agent, user) = vt.answering(Answer::No);
    agent.refused("vt.submit", upload("links/innocent.txt"), Rule::Approval);
    agent.refused("vt.submit", upload(&deep), Rule::Approval);
    let (address, asked) = (vt.api.url("/api/v3/files"), user.1.lock());
    assert_eq!(
        asked[0].question,
        format!("vt.submit wants to send POST to `{address}`, with the file `a.bin` (3 bytes)")
    );
    assert_eq!(asked[0].prompt().answers(), [Answer::Once, Answer::No]);
    assert!(asked[1].detail.contains(&deep));
    assert_eq!(vt.api.connections(), 0);
}

#[test]
fn every_file_asks_in_every_mode_whatever_the_rules_and_earlier_answers() {
    let vt = VirusTotal::new();
    let own = "[modes.hunt]\nbased_on = 'auto'\nallow = ['*']";
    for (mode, config) in [("execute", ""), ("execute", "rules.allow = ['vt.submit']"), ("auto", ""), ("hunt", own)] {
        vt.config(config);
        let before = vt.posts();
        for answer in [Answer::Session, Answer::Always] {
            let (agent, user) = vt.answering_in(mode, answer, &[]);
            for path in ["a.bin", "b.bin", "a.bin"] {
                agent.ok("vt.submit", upload(path));
                assert!(user.1.lock().pop().is_some_and(|asked| asked.question.contains(path)), "{mode}: {path}");
            }
            assert!(user.questions().is_empty(), "one question is enough");
        }
        vt.answering_in(mode, Answer::No, &[]).0.refused("vt.submit", upload("b.bin"), Rule::Approval);
        vt.project.cli(&["--mode", mode, "call", "vt.submit", "path=b.bin", "force=true"]).fails(3, "no way to ask");
        assert_eq!(vt.posts(), before + 6);
    }
    for mode in ["plan", "discussion", "assess"] {
        vt.answering_in(mode, Answer::Once, &[]).0.refused("vt.submit", upload("b.bin"), Rule::Mode);
    }
    assert_eq!(vt.posts(), 24);
    vt.project.cli(&["--yes", "call", "vt.submit", "path=b.bin", "force=true", "wait=0"]).ok();
    assert_eq!(vt.posts(), 25);
}

#[test]
fn a_standing_approval_of_the_tool_does_not_cover_a_file() {
    let vt = VirusTotal::new();
    vt.config("rules.ask = ['vt.submit']");
    let (agent, user) = vt.answering(Answer::Always);
    agent.ok("vt.submit", upload("a.bin"));
    agent.ok("vt.submit", upload("b.bin"));
    let asked = user.questions();
    assert!(asked.len() == 3 && asked[1].contains("`a.bin`") && asked[2].contains("`b.bin`"), "{asked:?}");
    vt.project.agent().refused("vt.submit", upload("a.bin"), Rule::Network);
    assert_eq!(vt.posts(), 2);
}

#[test]
fn another_pack_that_calls_it_asks_for_each_file() {
    let vt = VirusTotal::new();
    let host = vt.api.host();
    let secret = format!("{{ name = 'VIRUSTOTAL_API_KEY', host = '{host}', scheme = {{ header = 'x-apikey' }} }}");
    let probe = Probe::new().edited("tools = \"*\"", &format!("tools = '*'\nhosts = ['{host}']\nsecrets = [{secret}]"));
    let probe =
        probe.edited("[tools.safe]", "[tools.safe]\nuses = []").edited("[tools.typed]", "[tools.typed]\nuses = []");
    let (agent, user) = vt.answering_in("auto", Answer::Always, &[probe]);
    let call = |path| json!({ "do": "call", "tool": "vt.submit", "arguments": upload(path) });
    agent.ok("probe.dangerous", steps(json!([call("a.bin"), call("b.bin")])));
    agent.ok("tools.call", json!({ "name": "vt.submit", "arguments": upload("a.bin") }));
    assert_eq!((user.questions().len(), vt.posts()), (3, 3));
    assert!(user.1.lock()[1].prompt().question.ends_with("`b.bin` (5 bytes) (through probe.dangerous > vt.submit)."));
}

#[test]
fn a_sub_agents_upload_asks_the_person() {
    let vt = VirusTotal::new();
    let call = |(id, path)| {
        let arguments = json!({ "name": "vt_submit", "arguments": upload(path) }).to_string();
        json!({ "id": id, "type": "function", "function": { "name": "tools_call", "arguments": arguments } })
    };
    let message = json!({ "role": "assistant", "tool_calls": ([("1", "a.bin"), ("2", "b.bin")].map(call)) });
    let calls = ("200 OK", json!({ "choices": [{ "message": message, "finish_reason": "tool_calls" }] }).to_string());
    for (answer, questions, sent) in [(Answer::No, 1, 0), (Answer::Always, 2, 2)] {
        let model = endpoint(vec![calls.clone(), says("Done.")]);
        vt.config(&table(&model));
        let (agent, user) = vt.answering_in("auto", answer, &[]);
        agent.ok("agent.task", json!({ "prompt": "Scan them." }));
        assert_eq!((user.questions().len(), vt.posts()), (questions, sent));
        assert!(user.1.lock()[0].prompt().question.contains("`a.bin` (3 bytes) (through agent.task > vt.submit)"));
    }
}

#[test]
fn a_hidden_or_outside_file_is_not_even_asked_about() {
    let vt = VirusTotal::new();
    vt.config("files.hidden = ['*.pem']");
    for path in ["key.pem", ".ssh/config", "../beside.bin"] {
        vt.project.write(path, "private");
    }
    vt.project.link("sample.exe", ".env");
    vt.project.link("samples", ".ssh");
    let (agent, user) = vt.answering_in("auto", Answer::Once, &[]);
    let hidden = [".env", "sample.exe", "samples/config", "key.pem"].map(|path| (path, Rule::Hidden));
    for (path, rule) in hidden.into_iter().chain([("../beside.bin", Rule::Root)]) {
        agent.refused("vt.submit", upload(path), rule);
        agent.refused("vt.lookup", json!({ "path": path }), rule);
    }
    assert!(user.questions().is_empty() && vt.api.connections() == 0);
}

#[test]
fn a_file_that_becomes_a_link_to_a_hidden_one_after_it_is_hashed_is_refused() {
    let vt = VirusTotal::new();
    let path = vt.project.path("a.bin");
    let api = Server::start(move |_, out| {
        std::fs::remove_file(&path)?;
        std::os::unix::fs::symlink(".env", &path)?;
        crate::network::servers::reply(out, "404 Not Found", "", r#"{"error":{"code":"NotFoundError"}}"#)
    });
    vt.config_for(&api.url(""), "");
    vt.set_key(&api.host(), KEY);
    let user = User::new(Answer::Once);
    let agent = vt.project.agent_with(&[], |session| session.approver(user.clone()));
    agent.refused("vt.submit", json!({ "path": "a.bin" }), Rule::Hidden);
    assert!(user.questions().is_empty() && api.connections() == 1);
}

#[test]
fn only_the_bytes_that_were_approved_are_sent() {
    let vt = VirusTotal::new();
    let (project, path) = (&vt.project, vt.project.path("a.bin"));
    for changed in ["xyz", "a"] {
        project.write("a.bin", "abc");
        assert_fails(upload_despite(&vt, || project.write("a.bin", changed)), ErrorKind::Conflict, "`a.bin` changed");
    }
    assert_eq!(vt.api.connections(), 0);

    project.write("a.bin", "abc");
    upload_despite(&vt, || project.write("a.bin", "abc and more")).unwrap();
    project.write("a.bin", "abc");
    project.link("swapped", ".env");
    upload_despite(&vt, || std::fs::rename(project.path("swapped"), &path).unwrap()).unwrap();
    assert_eq!(vt.state().files, vec![("a.bin".to_owned(), b"abc".to_vec()); 2]);
}

#[test]
fn a_change_while_it_is_being_sent_ends_the_upload() {
    // More than the connection's buffers hold.
    const SIZE: u64 = 30 << 20;
    let (vt, listener) = (VirusTotal::new(), TcpListener::bind("127.0.0.2:0").unwrap());
    let host = listener.local_addr().unwrap().to_string();
    vt.config_for(&format!("http://{host}"), "");
    vt.set_key(&host, KEY);
    vt.sparse("a.bin", SIZE);
    let file = std::fs::File::options().write(true).open(vt.project.path("a.bin")).unwrap();
    let received = std::thread::spawn(move || {
        let (stream, mut received) = (listener.accept().unwrap().0, Vec::new());
        file.write_all_at(&[0xff; 4096], SIZE - 4096).unwrap();
        let _ = stream.take(SIZE).read_to_end(&mut received);
        received
    });
    let outcome = vt.answering(Answer::Once).0.call("vt.submit", upload("a.bin"));
    assert!(!received.join().unwrap().contains(&0xff));
    assert_fails(outcome, ErrorKind::Failed, "`a.bin` changed");
}

#[test]
fn a_redirect_takes_neither_the_key_nor_the_file_anywhere() {
    let (vt, other) = (VirusTotal::new(), Server::saying("{}"));
    let (agent, user) = vt.answering(Answer::Always);
    let places = [vt.api.url("/api/v3/files"), vt.big_files.url("/"), other.url("/")];
    for (sent, (status, place)) in (1..).zip([307, 308, 303].into_iter().zip(&places)) {
        vt.state().next.extend([moved(status, place), moved(status, place)]);
        agent.fails("vt.submit", upload("a.bin"), ErrorKind::Failed, "redirect was not followed");
        agent.fails("vt.lookup", json!({ "path": "a.bin" }), ErrorKind::Failed, "redirect was not followed");
        assert_eq!((vt.posts(), user.questions().len()), (sent, sent));
    }
    assert_eq!(other.connections() + vt.big_files.connections(), 0);
}

#[test]
fn an_upload_address_on_another_host_gets_neither_the_key_nor_the_file() {
    let (vt, other) = (VirusTotal::new(), Server::saying("{}"));
    vt.config(&format!("network.allow = ['{}']", other.host()));
    vt.set_key(&other.host(), KEY);
    vt.sparse("large.bin", 32_000_001);
    let (agent, user) = vt.answering_in("auto", Answer::Once, &[]);
    vt.state().upload_url = other.url("/up");
    agent.refused("vt.submit", upload("large.bin"), Rule::Manifest);
    vt.state().upload_url = format!("http://{}@{}/up", vt.big_files.host(), other.host());
    agent.fails("vt.submit", upload("large.bin"), ErrorKind::InvalidArguments, "has a user name");
    assert!(user.questions().is_empty() && other.connections() == 0 && vt.posts() == 0);
}
