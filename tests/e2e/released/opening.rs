//! Each stored format is put to its use.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::process::{Child, Stdio};

use super::Release;
use crate::http::client::Client;
use crate::support::json;

const SHOW: [&str; 3] = ["call", "keeper.show", "path=notes.txt"];
const WELCOME: &str = r#"{"greeting":"Welcome"} second draft"#;
const OPERATOR: &str = "keys/fixture-only-operator.key";

impl Release {
    fn empty_the_store(&self) {
        fs::remove_dir_all(self.path("../toolcrib/data/packs")).unwrap();
    }
}

#[test]
fn an_installed_pack_runs_with_its_grant_settings_assets_and_secret() {
    for old in Release::all() {
        old.says(&SHOW, WELCOME);
        old.cli(&["call", "keeper.stamp"]).fails(3, "safe");
        old.says(&["call", "skill.load", "name=keeping"], "Never change a fixture.");
        // The pack and the secret are for this address, whatever other tests listen on.
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("url=http://{}/", listener.local_addr().unwrap());
        let server = std::thread::spawn(move || {
            let (mut stream, _) = listener.accept().unwrap();
            let lines = BufReader::new(&stream).lines().map(Result::unwrap);
            let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
            stream.write_all(b"HTTP/1.1 204 No Content\r\n\r\n").unwrap();
            head
        });
        old.says(&["call", "keeper.visit", &url], "Status 204");
        assert!(server.join().unwrap().iter().any(|line| line.ends_with(": Bearer made-up-for-the-fixture")));
    }
}

#[test]
fn a_signed_pack_installs_under_the_key_that_handed_over_to_its_own() {
    for old in Release::all() {
        let pack = old.file("market/sha256/");
        let pack = old.path(&pack).into_os_string().into_string().unwrap();
        old.empty_the_store();
        old.cli(&["--yes", "install", &pack, "--key", &format!("{OPERATOR}.pub")]).fails(3, "signed");
        old.cli(&["--yes", "install", &pack, "--key", "keys/fixture-only-retired.key.pub"]).ok();
        fs::create_dir(old.path("out")).unwrap();
        old.says(&["call", "keeper.stamp"], "Stamped");
        assert_eq!(old.text("out/stamp.txt"), "stamped\n");
        old.cli(&["pack", "test", &pack, "--cases", "../author/cases.toml"]).ok();
    }
}

#[test]
fn a_market_is_searched_and_its_operator_goes_on_with_it() {
    for old in Release::all() {
        old.says(&["search", "heirloom", "--offline"], "keeper");
        old.says(&["search", "heirloom"], "keeper");
        old.cli(&["market", "revoke", "market", "keeper@1.0.0", "--reason", "Moths", "--key", OPERATOR]).ok();
        old.cli(&["market", "refresh"]).ok();
        old.cli(&SHOW).fails(3, "Moths");
    }
}

#[test]
fn a_lock_file_and_a_grants_file_fill_an_empty_store() {
    for old in Release::all() {
        old.empty_the_store();
        old.cli(&["sync", "--locked", "--grants", "../grants.toml"]).ok();
        old.says(&SHOW, WELCOME);
        old.cli(&["call", "keeper.stamp"]).fails(3, "safe");
    }
}

#[test]
fn the_config_and_what_a_person_decided_still_hold() {
    for old in Release::all() {
        old.write(".env.shared", "shown\n");
        old.write("a.private", "");
        old.cli(&["call", "fs.glob", "pattern=*"]).fails(3, "deny");
        old.cli(&["call", "fs.write", "path=other.txt", "content="]).fails(3, "other.txt");
        for hidden in ["a.private", OPERATOR] {
            old.cli(&["call", "fs.read", &format!("path={hidden}")]).fails(3, "hidden");
        }
        for set in [r#"memory = "512 MiB""#, "result_chars = 2000", r#"pin = ["keeper"]"#] {
            old.says(&["config"], set);
        }
        // Only a trusted config of the workspace can show this.
        old.says(&["call", "fs.read", "path=.env.shared"], "shown");
        old.says(&["trust"], "trusted as it is");
        // The config asks about this tool, and the first call is in the pack's store.
        old.says(&["call", "keeper.tally"], "Call 2");
        old.cli(&["approve", "--revoke", "all"]).ok();
        old.cli(&["call", "keeper.tally"]).fails(3, "ask");
    }
}

#[test]
fn the_journal_is_undone_and_the_log_traced() {
    for old in Release::all() {
        let sessions = old.cli(&["--json", "trace", "--list"]).json();
        assert_eq!(sessions["unreadable_lines"], 0);
        let ids = sessions["sessions"].as_array().unwrap().iter().map(|session| session["id"].as_str().unwrap());
        let traces: String = ids.map(|id| old.cli(&["trace", id]).ok()).collect();
        for seen in ["keeper.tally", "fs.edit", "second", "docs/plan.md", "seq 1000"] {
            assert!(traces.contains(seen), "{seen}: {traces}");
        }

        old.says(&["undo"], "docs/plan.md");
        assert!(!old.exists("docs"));
        old.says(&["undo"], "notes.txt");
        assert_eq!(old.text("notes.txt"), "first draft\n");

        let saved = format!("path=output:{}", old.file("/outputs/").rsplit_once('/').unwrap().1);
        old.says(&["call", "fs.read", &saved, "offset=500", "limit=1"], "500\t500");
    }
}

#[test]
fn memories_todos_and_the_plan_are_recalled() {
    for old in Release::all() {
        old.says(&["call", "memory.recall", "query=shop"], "The shop uses pnpm");
        old.says(&["call", "memory.recall", "query=npm", "history=true"], "The shop uses npm");
        old.cli(&["call", "memory.remember", "content=The shop uses bun", "subject=package manager"]).ok();
        let now = old.cli(&["call", "memory.recall", "query=shop"]).ok();
        assert!(now.contains("bun") && !now.contains("pnpm"), "{now}");
        old.says(&["call", "agent.todo"], "Oil the hinges");
        old.says(&["call", "agent.plan"], "Unlock");
    }
}

#[test]
fn a_command_sees_only_the_hidden_file_that_was_recorded_as_tracked() {
    for old in Release::all() {
        old.track_two_secrets();
        let shown = old.cli(&["call", "exec.run", "command=cat .env .env.local; true"]).ok();
        assert!(shown.contains("after in .env\n") && !shown.contains("after in .env.local"), "{shown}");
    }
}

#[test]
fn a_servers_pinned_tool_runs_until_it_is_reworded() {
    for old in Release::all() {
        old.says(&["call", "bell.ring"], "Ding");
        old.write("server.sh", old.text("server.sh").replace("Ring the bell", "Ring it twice"));
        old.cli(&["call", "bell.ring"]).fails(3, "mcp accept");
    }
}

#[test]
fn a_machine_is_listed_and_removed() {
    for old in Release::all() {
        old.says(&["call", "machine.list"], "lab (A fixture): linux");
        old.cli(&["machine", "remove", "lab"]).ok();
        old.says(&["machine", "list"], "There are no machines");
    }
}

#[test]
fn a_token_opens_its_workspace_at_its_tier() {
    struct Serving(Child);
    impl Drop for Serving {
        fn drop(&mut self) {
            let _ = self.0.kill().and_then(|()| self.0.wait());
        }
    }
    for old in Release::all() {
        let mut serving = Serving(old.command(&["serve", "--http", "0"]).stdout(Stdio::piped()).spawn().unwrap());
        let url = BufReader::new(serving.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let port = url.trim_end_matches("/mcp").rsplit_once(':').unwrap().1.parse().unwrap();
        let client = Client::new(port, old.text("../token.txt").trim());
        assert_eq!(client.ok("fs_read", json!({ "path": "notes.txt" })), "1\tsecond draft");
        client.fails("fs_write", json!({ "path": "notes.txt", "content": "" }), "safe");
    }
}
