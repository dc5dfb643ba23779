//! A team's lock file.

use super::{AUTHOR, OPERATOR, Stall, Tiny};

/// A lock of report 1.0.0 and its csv 1.0.0, with newer versions in the market, and a new colleague's empty store.
pub(super) fn locked() -> Stall {
    let stall = Stall::new();
    let asks =
        "[capabilities]\nread = '.'\nhosts = '{site}'\n[settings]\nsite = { type = 'string', default = 'a.test' }";
    stall.publish(Tiny::new("csv", "1.0.0").wiping("sensitive").with(asks));
    stall.publish(Tiny::new("report", "1.0.0").needing("csv = '^1'"));
    stall.stock("personal", &["1.0.0"]);
    stall.install("csv --allow read=data --allow hosts --set site=b.test");
    stall.install("report personal");
    assert!(
        stall
            .run("lock report --grants ../grants.toml")
            .ok()
            .starts_with("Wrote toolcrib.lock, with csv 1.0.0 and report 1.0.0.")
    );
    stall.stock("csv", &["1.1.0"]);
    std::fs::remove_dir_all(stall.path("../toolcrib")).unwrap();
    stall
}

#[test]
fn sync_installs_exactly_the_lock_and_still_asks() {
    let stall = locked();
    stall.operate("yank", "csv@1.0.0").ok();
    stall.refuses("sync", 3, "The lock file would add the market `main`");
    assert_eq!(stall.run("market list").ok(), "No markets.\n");
    assert!(!stall.on_terminal(&["sync"], "y\ny\nn\n").0 && stall.installed().1.is_empty());
    stall.refuses("sync", 3, "consent to install csv 1.0.0");

    let (synced, screen) = stall.on_terminal(&["sync", "--locked"], "y\ny\n");
    assert!(synced && screen.contains("1.0.0 is yanked"), "{screen}");
    assert_eq!((stall.which("csv"), stall.grant("csv")), ("1.0.0".into(), "sensitive read=. hosts=a.test".into()));

    stall.install("personal");
    assert!(stall.run("update").stderr.contains("toolcrib.lock has csv 1.0.0"));
    stall.refuses("sync", 3, "It raises its tier");
    assert!(stall.run("--yes sync").ok().contains("left installed: personal"));
    assert!(stall.run("sync --prune").ok().contains("Removed personal."));
    std::fs::remove_dir_all(stall.path("../market")).unwrap();
    assert!(stall.run("sync --locked").ok().contains("csv 1.0.0 stays as it is."));
}

#[test]
fn a_copy_of_a_revoked_file_is_revoked_too() {
    let stall = Stall::new();
    let file = stall.publish(Tiny::new("csv", "1.0.0"));
    stall.write("copy.wasm", stall.bytes(&file));
    stall.install("csv");
    stall.run("lock --grants ../grants.toml").ok();
    stall.edit("toolcrib.lock", "market = \"main\"", "location = \"copy.wasm\"");
    stall.run("remove csv").ok();
    stall.refuses("sync --grants ../grants.toml", 3, "from the market with the key");

    stall.install("copy.wasm");
    stall.operate("revoke", "csv@1.0.0 --reason leaks").ok();
    stall.run("market refresh").ok();
    stall.run("call csv.which").fails(3, "is revoked: `leaks`");
    stall.run("remove csv").ok();
    stall.refuses("install copy.wasm", 3, "is revoked: `leaks`");
}

#[test]
fn a_lock_does_not_take_the_user_back_unasked() {
    let stall = Stall::new();
    stall.stock("csv", &["1.0.0", "2.0.0"]);
    stall.install("csv@1.0.0");
    stall.run("lock").ok();
    stall.install("csv@^2");
    stall.operate("yank", "csv@1.0.0 --reason leaks").ok();
    stall.run("market refresh").ok();
    for words in ["older than the 2.0.0", "is yanked: `leaks`", "outside the range ^2"] {
        stall.refuses("sync", 3, words);
    }
}

#[test]
fn a_grants_file_does_not_bring_back_a_retired_key() {
    let stall = Stall::new();
    stall.stock("csv", &["1.0.0"]);
    stall.install("csv");
    stall.run("lock --grants ../grants.toml").ok();
    for key in ["next", "thief"] {
        stall.run(&format!("key rotate {AUTHOR} ../{key}.key")).ok();
    }
    stall.run("remove csv").ok();
    stall.install(&stall.signed(Tiny::new("csv", "1.1.0").into(), "../next.key"));
    stall.write("../grants.toml", format!("[packs.csv]\npublisher = '{}'\ntier = 'safe'", stall.public(AUTHOR)));
    for key in ["../thief.key", AUTHOR] {
        let file = stall.signed(Tiny::new("csv", "1.2.0").into(), key);
        let (digest, publisher) = (toolcrib::market::Digest::of(&stall.bytes(&file)), stall.public(key));
        let entry = format!("version = '1.2.0'\ndigest = '{digest}'\npublisher = '{publisher}'\nlocation = '{file}'");
        stall.write("toolcrib.lock", format!("format = 1\n[packs.csv]\n{entry}"));
        stall.refuses("sync --grants ../grants.toml", 3, "is pinned to");
    }
}

#[test]
fn an_index_that_cannot_be_trusted_is_not_passed_over_in_silence() {
    let stall = Stall::new();
    let older = stall.bytes("../market/index.json");
    stall.stock("csv", &["1.0.0"]);
    stall.install("csv");
    stall.run("lock").ok();
    stall.write("../market/index.json", older);
    assert!(stall.run("sync").stderr.contains("no revocation is heard of"));
    let checked = stall.run("update --check");
    assert!(checked.status == 3 && checked.stdout.starts_with("csv 1.0.0: not checked."), "{checked:?}");
}

#[test]
fn an_operators_file_gives_the_grants() {
    let stall = locked();
    stall.run("sync --locked --grants ../grants.toml").ok();
    assert_eq!(stall.grant("csv"), "sensitive read=data hosts=b.test");
    stall.edit("../grants.toml", "\"read=data\"", "\"write=.\"");
    stall.run("sync --grants ../grants.toml").ok();
    assert_eq!(stall.grant("csv"), "sensitive hosts=b.test");
}

#[test]
fn a_grants_file_covers_only_what_it_names() {
    let stall = locked();
    let (whole, author) = (stall.text("../grants.toml"), stall.public(AUTHOR));
    for (text, status, words) in [
        (whole.replace(&stall.public(OPERATOR), &author), 3, "having that key in `markets`"),
        (whole.replace(&author, &stall.public(OPERATOR)), 3, "is signed by"),
        (whole.replace(&format!("publisher = \"{author}\""), ""), 2, "give its `publisher` or its `digest`"),
        (
            whole.replace(&format!("publisher = \"{author}\""), &format!("digest = 'sha256:{}'", "0".repeat(64))),
            3,
            "the lock file has another",
        ),
        (whole.replace("packs.report", "packs.other"), 3, "consent to install report 1.0.0"),
        (whole.replace("read=", "raed="), 2, "Did you mean `read`?"),
        (whole.replace("tier", "teir"), 2, "Did you mean `tier`?"),
    ] {
        stall.write("../grants.toml", text);
        stall.refuses("sync --grants ../grants.toml", status, words);
    }
}

#[test]
fn a_lock_that_is_wrong_or_revoked_installs_nothing() {
    let stall = locked();
    stall.add("ours", "../market").ok();
    let (whole, author) = (stall.text("toolcrib.lock"), stall.public(AUTHOR));
    let without_csv = format!(
        "{}[packs.report]{}",
        whole.split("[packs.csv]").next().unwrap(),
        whole.split("[packs.report]").nth(1).unwrap()
    );
    for (text, status, words) in [
        (whole.replacen("1.0.0", "1.1.0", 1), 3, "does not have csv 1.1.0 with the locked digest"),
        (whole.replace(&author, &stall.public(OPERATOR)), 3, "another name, version or publisher"),
        (whole.replace("main", "ours").replace(&stall.public(OPERATOR), &author), 3, "is not your market of that name"),
        (whole.replace("market = \"main\"", "market = \"other\""), 2, "needs either a `market`"),
        (whole.replace("market = \"main\"", "market = \"main\"\ntier = 'dangerous'"), 2, "unknown key `tier`"),
        (format!("<<<<<<< HEAD\n{whole}"), 2, "line 1"),
        (without_csv, 1, "report 1.0.0 needs csv ^1, and would be without it"),
    ] {
        stall.write("toolcrib.lock", text);
        stall.refuses("--yes sync", status, words);
    }
    stall.write("toolcrib.lock", &whole);
    stall.operate("revoke", "csv@1.0.0 --reason leaks").ok();
    stall.refuses("--yes sync", 3, "the locked csv 1.0.0 is revoked: `leaks`");
}

#[test]
fn a_lock_keeps_the_teams_name_for_a_market() {
    let stall = locked();
    stall.add("ours", "../market").ok();
    stall.run("lock").fails(2, "Run `toolcrib sync` first");
    let before = stall.text("toolcrib.lock");
    stall.write("toolcrib.lock", format!("\u{feff}{}", before.replace('\n', "\r\n")));
    stall.run("--yes sync").ok();
    stall.run("lock").ok();
    assert_eq!(stall.text("toolcrib.lock"), before);
    stall.run("lock --drop csv").fails(2, "Another locked pack needs `csv`");
    assert_eq!(stall.run("lock --drop report").ok(), "Wrote toolcrib.lock, with csv 1.0.0.\n");
}

#[test]
fn a_file_in_the_repository_is_locked_by_its_relative_path() {
    let stall = Stall::unadded();
    stall.write("tools/csv.wasm", Vec::from(Tiny::new("csv", "1.0.0")));
    stall.install("tools/csv.wasm --unsigned");
    stall.run("sync --locked").fails(2, "has no toolcrib.lock");
    stall.run("sync").ok();
    assert!(stall.text("toolcrib.lock").contains("location = \"tools/csv.wasm\""));
    stall.run("remove csv").ok();
    stall.refuses("--yes sync", 3, "`--unsigned`");
    stall.edit("tools/csv.wasm", "pack\"", "pick\"");
    stall.refuses("--yes sync --unsigned", 3, "does not have the digest");
    stall.edit("tools/csv.wasm", "pick\"", "pack\"");
    stall.run("--yes sync --unsigned").ok();
    assert_eq!(stall.which("csv"), "1.0.0");
}
