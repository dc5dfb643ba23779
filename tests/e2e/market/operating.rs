//! An operator's folder.

use std::process::Stdio;

use super::{AUTHOR, MARKET, OPERATOR, Stall, Tiny, files_in};

#[test]
fn publish_takes_all_its_packs_or_none() {
    let stall = Stall::new();
    stall.stock("csv", &["1.0.0+a"]);
    let (good, before) = (stall.signed(Tiny::new("good", "1.0.0").into(), AUTHOR), files_in(&stall.path(MARKET)));
    let signed = |pack: Tiny, key| stall.signed(pack.into(), key);
    stall.write("../unsigned.wasm", Vec::from(Tiny::new("new", "1.0.0")));
    for (file, status, words) in [
        ("../unsigned.wasm".to_owned(), 3, "is not signed"),
        ("a.txt".to_owned(), 2, "not a WebAssembly component"),
        (signed(Tiny::new("csv", "1.0.0+b"), AUTHOR), 3, "a version never changes"),
        (signed(Tiny::new("csv", "2.0.0"), OPERATOR), 3, "`csv` belongs to"),
        (
            signed(Tiny::new("new", "1.0.0").with("[tools.absent]\ndescription = ''\ntier = 'safe'"), AUTHOR),
            2,
            "new.absent",
        ),
    ] {
        stall.operate("publish", &format!("{good} {file}")).fails(status, words);
        stall.run(&format!("market publish {MARKET} {file} --dry-run")).fails(status, words);
    }
    stall.run(&format!("market publish {MARKET} {good} --key {AUTHOR}")).fails(3, "this market is signed by");
    assert!(
        stall.run(&format!("market publish {MARKET} {good} --dry-run")).ok().contains("good 1.0.0 can be published")
    );
    stall.operate("init", "").fails(2, "exists");
    stall.operate("yank", "csv@2.0.0").fails(2, "It has 1.0.0+a.");
    stall.operate("revoke", "csv").fails(2, "is not NAME@VERSION");
    assert!(files_in(&stall.path(MARKET)) == before);
}

#[test]
fn publishing_again_mends_the_folder_and_a_lost_file_can_still_be_revoked() {
    let stall = Stall::new();
    let file = stall.publish(Tiny::new("csv", "1.0.0"));
    std::fs::remove_file(stall.path(&file)).unwrap();
    std::fs::remove_file(stall.path("../market/pack/csv.html")).unwrap();
    stall.publish(Tiny::new("csv", "1.0.0"));
    assert!(stall.exists("../market/pack/csv.html"));
    stall.install("csv");
    std::fs::remove_file(stall.path(&file)).unwrap();
    stall.operate("revoke", "csv@1.0.0").ok();
    assert_eq!(stall.run("search csv").ok(), "No pack matches.\n");
    assert!(stall.text("../market/pack/csv.html").contains("has been withdrawn"));
}

#[test]
fn a_key_in_the_markets_own_folder_is_refused() {
    let stall = Stall::unadded();
    stall.write("../market/secret.key", stall.bytes(OPERATOR));
    stall.run(&format!("market renew {MARKET} --key ../market/secret.key")).fails(2, "meant to be served");
}

#[test]
fn publishes_at_once_all_land() {
    let stall = Stall::new();
    let files = ["a", "b", "c", "d"].map(|name| stall.signed(Tiny::new(name, "1.0.0").into(), AUTHOR));
    let publish = |file: &String| {
        stall.command(&["market", "publish", MARKET, file, "--key", OPERATOR]).stdout(Stdio::null()).spawn()
    };
    assert!(files.each_ref().map(publish).into_iter().all(|child| child.unwrap().wait().unwrap().success()));
    assert!(stall.run("market refresh").ok().starts_with("main: 4 packs in index number 5"));
}
