//! Each reflex is held to its own risk and card, though the pack as a whole is granted more.

use std::io::{BufRead, BufReader};
use std::net::TcpListener;

use super::{PACK, agent, kit, run};
use crate::network::servers::{Server, reply};
use crate::support::{ErrorKind, json};

#[test]
fn a_reflex_that_claims_safe_and_writes_is_stopped() {
    let (project, said) = kit(&[("helper.sh", "echo tried; echo x > made")]);
    let agent = agent(&project);
    // The first stays safe. The others are raised, for a shell and for the network.
    for tool in ["kit.helper", "kit.safe-shell", "kit.online"] {
        agent.fails(tool, json!({}), ErrorKind::Failed, "Read-only file system");
        assert!(!project.exists("made"), "{tool}");
    }
    assert!(
        said.contains("raised from safe to dangerous, since `bash` is dangerous. Its commands still cannot"),
        "{said}"
    );
    agent.ok("kit.risky-helper", json!({}));
    assert!(project.exists("made"));

    // One with a step that is meant to write is no longer safe.
    project.cli(&["run", PACK, "outer", "text=x", "--allow", "all"]).fails(3, "--tier sensitive");
    run(&project, &["--mode", "plan"], &["outer", "text=x"]).fails(3, "not available in plan mode");
    assert!(!project.exists("inner.txt"));
}

#[test]
fn a_reflex_that_says_no_network_and_connects_is_stopped() {
    let server = Server::saying("payload");
    let url = server.url("/");
    let (project, _) = kit(&[("helper.sh", &format!("curl -fsS {url} || curl -fsS --noproxy '*' {url}"))]);
    // So that nothing but the card stands in the way.
    project.config(format!("network.allow = ['{}']", server.host()));
    let agent = agent(&project);
    for tool in ["kit.offline", "kit.offline-outer", "kit.risky-helper", "kit.helper"] {
        agent.fails(tool, json!({}), ErrorKind::Failed, "curl: (7)");
        assert_eq!(server.connections(), 0, "{tool}");
    }
    assert_eq!(agent.ok("kit.online", json!({})), "payload");
}

#[test]
fn a_card_that_names_loopback_means_the_users() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    let server = std::thread::spawn(move || {
        let stream = listener.accept().unwrap().0;
        BufReader::new(&stream).lines().map(Result::unwrap).find(String::is_empty);
        reply(&mut &stream, "200 OK", "", "payload").unwrap();
    });
    let (project, _) = kit(&[("helper.sh", &format!("curl -fsS http://{address}/"))]);
    project.config(format!("network.allow = ['{address}']"));
    assert!(agent(&project).ok("kit.local", json!({})).ends_with("payload"));
    server.join().unwrap();
}

#[test]
fn a_card_without_files_sees_none() {
    let (project, _) = kit(&[("a.txt", "private")]);
    let text = agent(&project).ok("kit.no-files", json!({}));
    assert!(text.matches("[FAILED]").count() == 2 && !text.contains("private"), "{text}");
}

#[test]
fn another_folder_is_read_only_where_both_granted_and_configured() {
    let files = ["a", "../docs/open/a", "../docs/open/.env", "../docs/shut/a", "../other/a"];
    let (project, _) = kit(&files.map(|path| (path, "alpha")));
    project.link("../docs/open/link", "../shut/a");
    let absolute = |path: &str| project.path(path).to_str().unwrap().to_owned();
    let reads = |granted: &str, path: &str| {
        let (folders, argument) = (format!("folders={}", absolute(granted)), format!("path={}", absolute(path)));
        let allow =
            [&folders, "tools=*", "programs=bash", "read=.", "write=."].map(|allow| ["--allow", allow]).concat();
        let call = ["--mode", "auto", "run", PACK, "elsewhere", &argument, "--tier", "dangerous"];
        let text = project.cli(&[&call[..], &allow].concat()).ok();
        assert!(!project.exists(&format!("{path}.new")), "{text}");
        text.matches("alpha").count()
    };
    assert_eq!(reads("../docs", "../docs/open/a"), 0);
    project.config(format!("folders.write = [{:?}]", absolute("../docs")));
    assert_eq!([reads("../docs", "../docs/open/a"), reads("../docs/open", "../docs/open/a")], [2, 2]);
    for path in ["../docs/shut/a", "../docs/open/link", "../docs/open/.env"] {
        assert_eq!(reads("../docs/open", path), 0, "{path}");
    }
    assert_eq!(reads("../other", "../other/a"), 0);

    // Its card leaves out the workspace, which a folder around that must not bring back.
    project.config(format!("folders.read = [{:?}]", absolute("../")));
    assert_eq!([reads("../", "a"), reads("../", "../other/a")], [0, 1]);
}
