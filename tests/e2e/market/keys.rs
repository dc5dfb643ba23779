//! Keys: their files, pinning, and rotation.

use std::os::unix::fs::PermissionsExt;

use super::{AUTHOR, MARKET, OPERATOR, Stall, Tiny};

impl Stall {
    fn publish_by(&self, key: &str, version: &str, flags: &str) -> crate::support::Ran {
        self.operate("publish", &format!("{} {flags}", self.signed(Tiny::new("csv", version).into(), key)))
    }
}

fn with_csv() -> Stall {
    let stall = Stall::new();
    stall.stock("csv", &["1.0.0"]);
    stall.install("csv");
    stall
}

#[test]
fn a_key_is_private_never_overwritten_and_never_repeated() {
    let stall = Stall::unadded();
    assert_eq!(stall.path(AUTHOR).metadata().unwrap().permissions().mode() & 0o777, 0o600);
    let before = stall.text(AUTHOR);
    stall.run(&format!("key new {AUTHOR}")).fails(2, "never overwritten");
    assert_eq!(stall.text(AUTHOR), before);
    stall.write("../taken.pub", "mine");
    stall.run("key new ../taken").fails(2, "never overwritten");
    assert!(!stall.exists("../taken"));

    stall.run(&format!("market add main {MARKET} --key {OPERATOR}")).fails(2, "Name its `.pub` file");
    stall.run(&format!("market renew {MARKET} --key {OPERATOR}.pub")).fails(2, "It is the public half");
    stall.write("../slip.key", before.replace("secret =", "secret"));
    let ran = stall.run(&format!("market renew {MARKET} --key ../slip.key"));
    assert!(!ran.stderr.contains(before.split('"').nth(1).unwrap()));
    ran.fails(2, "is not a secret key");
}

#[test]
fn keys_work_as_windows_saves_them_and_written_out() {
    let stall = Stall::unadded();
    stall.run(&format!("market add main {MARKET} --key {}", stall.public(OPERATOR))).ok();
    for file in [OPERATOR.to_owned(), format!("{OPERATOR}.pub")] {
        let text = format!("\u{feff}{}", stall.text(&file).replace('\n', "\r\n"));
        stall.write(&file, text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    }
    stall.operate("renew", "").ok();
    stall.add("main", MARKET).ok();
}

#[test]
fn a_key_in_the_workspace_is_hidden_from_tools_and_commands() {
    let stall = Stall::unadded();
    stall.run("key new mine").ok();
    stall.run("call fs.read path=mine").fails(3, "belongs to Toolcrib itself");
    assert!(!stall.run("call fs.grep pattern=secret").ok().contains("secret ="));
    let printed = stall.cli(&["call", "exec.run", "command=cat mine"]);
    assert!(printed.status == 1 && !printed.stderr.contains("secret ="), "{printed:?}");
    stall.run("call fs.read path=mine.pub").ok();
    stall.write("mine", "no longer a key");
    stall.run("call fs.read path=mine").ok();
}

#[test]
fn a_publishers_rotation_moves_the_pin_and_retires_the_old_key() {
    let stall = with_csv();
    stall.run(&format!("key rotate {AUTHOR} ../second.key")).ok();
    stall.run("key rotate ../second.key ../third.key").ok();
    stall.publish_by("../third.key", "1.1.0", "").ok();
    assert!(stall.run("update").ok().contains("handed over to a new one"));
    assert_eq!(stall.pack("csv")["publisher"], stall.public("../third.key"));

    // Going back to bytes that were installed before does not bring their key back.
    stall.run("rollback csv").ok();
    assert_eq!(stall.pack("csv")["publisher"], stall.public("../third.key"));

    // Whoever stole the old key can neither use it nor rotate it to one of their own.
    stall.run(&format!("key rotate {AUTHOR} ../thief.key")).ok();
    for (key, version) in [(AUTHOR, "1.2.0"), ("../thief.key", "1.3.0")] {
        stall.publish_by(key, version, "").fails(3, "`csv` belongs to");
    }
    for (key, version) in [(AUTHOR, "1.2.0"), ("../thief.key", "1.3.0")] {
        stall.publish_by(key, version, "--new-publisher").ok();
        stall.refuses("--yes update", 3, "is signed by another key");
    }
}

#[test]
fn an_update_from_another_key_keeps_the_old_version_until_the_user_agrees() {
    let stall = with_csv();
    stall.run("key new ../stranger.key --name Workshop").ok();
    stall.publish_by("../stranger.key", "1.1.0", "--new-publisher").ok();
    for command in ["update", "--yes update", "--yes install csv", "--yes call plugin.update name=csv confirm=true"] {
        stall.refuses(command, 3, "is signed by another key");
    }
    assert!(!stall.on_terminal(&["--yes", "update"], "y\n").0);
    stall.refuses("update csv --key ../stranger.key.pub", 3, "needs your consent");
    let (updated, screen) = stall.on_terminal(&["update"], "n\n");
    assert!(!updated && screen.contains("THAT IS NOT THE PUBLISHER THAT YOU PINNED"), "{screen}");
    assert_eq!(stall.which("csv"), "1.0.0");

    assert!(stall.on_terminal(&["update"], "y\n").0);
    assert_eq!(stall.pack("csv")["publisher"], stall.public("../stranger.key"));
    stall.publish_by(AUTHOR, "1.2.0", "--new-publisher").ok();
    stall.run(&format!("--yes update csv --key {AUTHOR}.pub")).ok();
    assert_eq!(stall.which("csv"), "1.2.0");
}

#[test]
fn an_operators_rotation_moves_the_pin_and_retires_the_old_key() {
    let stall = with_csv();
    let before = stall.bytes("../market/index.json");
    stall.run(&format!("market renew {MARKET} --key {AUTHOR}")).fails(3, "this market is signed by");
    stall.run(&format!("key rotate {OPERATOR} ../next.key")).ok();
    stall.run(&format!("market renew {MARKET} --key ../next.key")).ok();
    stall.run("market refresh").ok();
    assert!(stall.run("market list").ok().contains(&stall.public("../next.key")));
    stall.operate("renew", "").fails(3, "this market is signed by");

    stall.write("../market/index.json", before);
    (0..3).for_each(|_| drop(stall.operate("renew", "").ok()));
    stall.refuses("market refresh", 3, "it is signed by");
}
