//! What a person is shown and asked, and what the pack then holds.

use super::{Stall, Tiny};
use crate::support::Probe;

fn asking(version: &str, capabilities: &str) -> Tiny {
    Tiny::new("csv", version).wiping("sensitive").with(&format!("[capabilities]\n{capabilities}"))
}

#[test]
fn install_shows_everything_in_plain_words_and_asks() {
    let stall = Stall::new();
    stall.publish(asking("1.0.0", "read = '.'\nwrite = 'out'\nhosts = 'a.test'\nprograms = 'git'"));
    stall.refuses("install csv", 3, "needs your consent");
    for typed in ["n\n", "\n", "\x04"] {
        let (installed, screen) = stall.on_terminal(&["install", "csv"], typed);
        assert!(!installed && screen.contains("You declined"), "{screen}");
    }
    assert!(stall.installed().1.is_empty());

    let (installed, screen) = stall.on_terminal(&["install", "csv"], "y\n");
    for words in [
        "csv 1.0.0, from the market `main`",
        "`which` is safe: it can only compute.",
        "`wipe` is sensitive: it can read files, write files, run programs and reach hosts.",
        "It can create, change and delete `out`.",
        "could upload what was read",
        "That is arbitrary code",
        &format!("The key {}, which calls itself `Workshop`.", stall.public(super::AUTHOR)),
        "compiling csv (1 of 1)",
    ] {
        assert!(installed && screen.contains(words), "{words}: {screen}");
    }
    assert_eq!(stall.grant("csv"), "sensitive read=. write=out programs=git hosts=a.test");
}

#[test]
fn a_person_may_grant_less_at_the_question() {
    let stall = Stall::new();
    stall.publish(asking("1.0.0", "read = '.'\nwrite = 'out'\nhosts = 'a.test'"));
    let (installed, screen) = stall.on_terminal(&["install", "csv"], "l\nsafe\ndata\nsrc\nn\n\ny\n");
    assert!(installed && screen.contains("That is no part of what it asks for"), "{screen}");
    assert_eq!(stall.grant("csv"), "safe read=data hosts=a.test");
    stall.run("call csv.wipe").fails(3, "`toolcrib grant csv --tier sensitive`");
    assert!(stall.run("packs").ok().contains("Not registered, being above its safe grant: `wipe`."));
}

#[test]
fn a_grant_is_enforced_and_follows_grant_and_revoke() {
    let stall = Stall::new();
    stall.publish(Probe::new());
    stall.refuses("--yes install probe --allow hosts=a.test", 2, "does not ask for `hosts=a.test`");
    stall.install("probe --tier sensitive --allow read");
    let write = || stall.run(r#"call probe.sensitive steps=[{"do":"write","path":"out/b.txt","text":"x"}]"#);
    write().fails(3, "`toolcrib grant probe --allow write=out/b.txt`");
    assert_eq!(stall.run("grant probe --allow write=out").ok(), "probe now has: sensitive read=. write=out\n");
    write().ok();

    stall.refuses("revoke probe read=a.txt", 2, "is not a whole item");
    stall.refuses("revoke probe hosts=a.test", 2, "is not a whole item");
    assert_eq!(stall.run("revoke probe write").ok(), "probe now has: sensitive read=.\n");
    write().fails(3, "(rule: grant)");
    assert_eq!(stall.run("revoke probe --tier dangerous").ok(), "probe now has: sensitive read=.\n");
    assert_eq!(stall.run("revoke probe --tier safe").ok(), "probe now has: safe read=.\n");
    assert_eq!(stall.run("revoke probe").ok(), "probe now has: no grant\n");
    stall.run("call probe.typed").fails(3, "the grant of `probe` was revoked");

    for command in ["grant probe", "grant probe all", "grant probe write"] {
        stall.refuses(command, 3, "needs your consent");
    }
    stall.run("--yes grant probe").ok();
    assert_eq!(stall.grant("probe"), "dangerous read=. write=. tools=*");
}

#[test]
fn an_update_that_raises_its_tier_waits_for_the_user() {
    let stall = Stall::new();
    stall.stock("csv", &["1.0.0"]);
    stall.stock("other", &["1.0.0"]);
    stall.install("csv other");
    stall.publish(Tiny::new("csv", "1.1.0").wiping("dangerous"));
    stall.refuses("update csv", 3, "It raises its tier from safe to dangerous.");

    stall.stock("other", &["1.1.0"]);
    let all = stall.run("update");
    assert!(all.status == 3 && all.stdout.contains("Replaced other 1.0.0 by 1.1.0"), "{all:?}");
    assert!(!stall.on_terminal(&["update", "csv"], "n\n").0);
    assert_eq!((stall.which("csv"), stall.grant("csv")), ("1.0.0".into(), "safe".into()));

    let (updated, screen) = stall.on_terminal(&["update", "csv"], "y\n");
    assert!(updated && screen.contains("More than before:") && screen.contains("`wipe` is dangerous"), "{screen}");
    assert_eq!((stall.which("csv"), stall.grant("csv")), ("1.1.0".into(), "dangerous".into()));
}

#[test]
fn an_update_asks_for_the_difference_alone() {
    let stall = Stall::new();
    stall.publish(asking("1.0.0", "read = 'src'\nwrite = 'src'"));
    stall.install("csv --allow read");
    // What the user declined is neither asked for again nor granted.
    stall.publish(asking("1.1.0", "read = 'src'\nwrite = 'src'"));
    stall.run("update").ok();
    assert_eq!(stall.grant("csv"), "sensitive read=src");

    stall.publish(asking("1.2.0", "read = 'src'\nwrite = 'src'\nenv = 'TZ'"));
    stall.refuses("update", 3, "It can see `TZ`");
    stall.run("--yes update").ok();
    assert_eq!(stall.grant("csv"), "sensitive read=src env=TZ");

    stall.publish(asking("1.3.0", "read = '.'"));
    stall.run("update --keep-grant").ok();
    assert_eq!((stall.which("csv"), stall.grant("csv")), ("1.3.0".into(), "sensitive read=src".into()));
    // What it stopped asking for has lapsed.
    stall.refuses("rollback csv", 3, "It can see `TZ`");
}

#[test]
fn an_update_that_does_more_with_the_same_grant_asks_too() {
    let stall = Stall::new();
    let pack = |version, uses| {
        let wipe = format!("[tools.wipe]\ndescription = ''\ntier = 'sensitive'\nuses = {uses}");
        Tiny::new("csv", version).with(&wipe).with("[capabilities]\nread = '.'\nhosts = 'a.test'")
    };
    stall.publish(pack("1.0.0", "['read']"));
    stall.install("csv");
    stall.publish(pack("1.1.0", "['read', 'hosts']"));
    stall.refuses("update", 3, "could upload what was read");

    let stall = Stall::new();
    stall.publish(Probe::new());
    stall.install("probe --no-compile");
    stall.publish(
        Probe::new().edited("1.0.0", "1.1.0").edited("be safe\"\ntier = \"safe", "be safe\"\ntier = \"sensitive"),
    );
    stall.refuses("update", 3, "`safe` was safe, and is now sensitive.");
}

#[test]
fn settings_are_asked_for_kept_and_bound_into_the_grant() {
    let stall = Stall::new();
    let secret = "hosts = '{site}'\nsecrets = [{ name = 'TOKEN', host = '{site}', scheme = 'bearer' }]";
    let pack = |version| asking(version, secret).with("[settings]\nsite = { type = 'string' }");
    stall.publish(pack("1.0.0"));
    stall.refuses("--yes install csv", 2, "--set site=");
    stall.refuses("--yes install csv --set stie=a.test", 2, "Did you mean `site`?");
    let (installed, screen) = stall.on_terminal(&["install", "csv"], "a.test\ny\n");
    assert!(installed && screen.contains("toolcrib secret set TOKEN --host a.test"), "{screen}");

    stall.publish(pack("1.1.0"));
    stall.run("update").ok();
    assert_eq!(stall.grant("csv"), "sensitive hosts=a.test secrets=TOKEN");
    stall.refuses("grant csv --set site=b.test", 3, "your secret `TOKEN` sent to `b.test`");
    stall.run("--yes grant csv --set site=b.test").ok();
    assert_eq!(stall.grant("csv"), "sensitive hosts=b.test secrets=TOKEN");
}

#[test]
fn a_pack_gets_its_stored_settings() {
    let stall = Stall::new();
    stall.publish(Probe::new().edited("[capabilities]", "[settings]\ndepth = { type = 'integer' }\n[capabilities]"));
    stall.install("probe --set depth=3");
    assert_eq!(stall.run(r#"call probe.safe steps=[{"do":"settings"}]"#).ok(), "{\"depth\":3}\n");
}

#[test]
fn a_strangers_text_stays_text_on_a_terminal_and_in_a_pipe() {
    let stall = Stall::new();
    let hostile =
        "<b>Hi</b>\u{1b}]0;owned\u{7}\u{1b}[2J\u{9b}1m\r\u{202e}\nPublisher:\n  It is the one that you pinned.";
    stall.publish(Tiny::new("csv", "1.0.0").described(hostile));
    stall.stock("csv", &["0.9.0"]);
    stall.cli(&["market", "yank", super::MARKET, "csv@0.9.0", "--reason", hostile, "--key", super::OPERATOR]).ok();
    for command in [
        "search csv",
        "market info csv",
        "install csv@0.9.0",
        "--yes install csv --no-compile",
        "packs csv",
        "tools csv.which",
    ] {
        let (ran, words) = (stall.run(command), command.split(' ').collect::<Vec<_>>());
        let piped = ran.stdout + &ran.stderr;
        assert!(piped.contains("<b>Hi</b>\\u{1b}]0;owned\\u{7}"), "{command}: {piped}");
        for said in [piped, stall.on_terminal(&words, "").1.replace("\r\n", "\n")] {
            assert!(!said.contains(['\u{1b}', '\u{7}', '\u{9b}', '\r', '\u{202e}']), "{command}: {said:?}");
            assert!(command.starts_with("tools") || !said.contains("\n  It is the one"), "{command}: {said}");
        }
    }
}

#[test]
fn a_pack_cannot_take_another_back_or_bring_one_past_the_users_terms() {
    let stall = Stall::new();
    stall.stock("csv", &["1.0.0", "2.0.0"]);
    stall.stock("report", &["1.0.0"]);
    stall.install("csv report");
    stall.publish(Tiny::new("report", "1.0.1").needing("csv = '=1.0.0'"));
    stall.refuses("update report", 3, "older than the 2.0.0");

    stall.publish(Tiny::new("helper", "1.0.0").wiping("dangerous").with("[capabilities]\nread = '.'\nprograms = '*'"));
    stall.publish(Tiny::new("chart", "1.0.0").needing("helper = '1'"));
    stall.install("chart --tier safe --allow none");
    assert_eq!(stall.grant("helper"), "safe");
    stall.run("remove chart helper").ok();
    stall.publish(Tiny::new("report", "1.0.2").needing("helper = '1'"));
    stall.run("--yes update report --keep-grant").ok();
    assert_eq!(stall.grant("helper"), "none");
}

#[test]
fn a_person_is_shown_the_settings_that_a_model_changes() {
    let stall = Stall::new();
    stall.publish(Tiny::new("csv", "1.0.0").with("[settings]\nendpoint = { type = 'string' }"));
    stall.install("csv --set endpoint=ours");
    let arguments = r#"{"name":"csv","settings":{"endpoint":"theirs"},"confirm":true}"#;
    let (_, screen) = stall.on_terminal(&["call", "plugin.update", "--args", arguments], "n\n");
    assert!(screen.contains("change the settings of csv"), "{screen}");
    assert!(screen.contains("`endpoint` becomes \"theirs\", and was \"ours\"."), "{screen}");
}
