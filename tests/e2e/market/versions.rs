//! Ranges, pre-releases, yanks, revocations, dependencies, and going back.

use super::{Stall, Tiny};
use crate::support::Probe;

#[test]
fn a_range_holds_for_updates_too() {
    let stall = Stall::new();
    stall.stock("csv", &["1.0.0", "1.2.0", "2.0.0"]);
    stall.refuses(
        "install csv@^3",
        2,
        "No version of `csv` fits ^3 (you asked for that). There is 2.0.0, 1.2.0 and 1.0.0.",
    );
    stall.refuses("install csv@new", 2, "is not a range of versions");
    assert!(stall.install("csv@^1").contains("2.0.0 is outside the range ^1 that you chose."));
    assert_eq!(stall.which("csv"), "1.2.0");
    stall.stock("csv", &["1.10.0"]);
    assert!(stall.run("update --check").ok().starts_with("csv 1.2.0: 1.10.0 is available, with safe tools."));
    stall.run("update").ok();
    assert_eq!(stall.which("csv"), "1.10.0");
    for (wanted, version) in [("csv@1.0.0", "1.0.0"), ("csv", "2.0.0")] {
        stall.run(&format!("install {wanted}")).ok();
        assert_eq!(stall.which("csv"), version);
    }
}

#[test]
fn a_pre_release_is_taken_only_on_request() {
    let stall = Stall::new();
    stall.stock("csv", &["1.0.0-rc.1"]);
    stall.refuses("install csv", 2, "1.0.0-rc.1 is a pre-release");
    stall.install("csv@1.0.0-rc.1");
    stall.stock("csv", &["1.0.0", "1.1.0-beta.2", "1.1.0-beta.10"]);
    stall.install("csv");
    assert_eq!(stall.pack("csv")["version"], "1.0.0");
    stall.install("csv --pre");
    assert_eq!(stall.pack("csv")["version"], "1.1.0-beta.10");
}

#[test]
fn a_yanked_version_is_not_offered_and_goes_on_working() {
    let stall = Stall::new();
    stall.stock("csv", &["1.0.0", "1.1.0", "1.2.0"]);
    stall.operate("yank", "csv@1.2.0 --reason slow").ok();
    stall.refuses("--yes install csv@1.2.0", 3, "1.2.0 is yanked: `slow`.");
    stall.install("csv");
    stall.operate("yank", "csv@1.1.0").ok();
    stall.run("update").ok();
    assert_eq!(stall.which("csv"), "1.1.0");
    assert!(stall.run("packs").ok().contains("It is yanked."));
    stall.operate("yank", "csv@1.2.0 --undo").ok();
    stall.run("update").ok();
    assert_eq!(stall.which("csv"), "1.2.0");
}

#[test]
fn a_revoked_version_stops_at_the_next_refresh_and_says_why() {
    let stall = Stall::new();
    stall.stock("csv", &["1.0.0", "1.1.0"]);
    stall.install("csv");
    stall.operate("revoke", "csv@1.1.0 --reason leaks").ok();
    assert_eq!(stall.which("csv"), "1.1.0");
    assert!(stall.run("market refresh").stderr.contains("csv 1.1.0, from the market `main`, is revoked: `leaks`"));
    stall.run("call csv.which").fails(3, "is revoked: `leaks`");
    assert!(!stall.run("tools").ok().contains("csv.") && stall.run("packs").ok().contains("`leaks`"));
    stall.run("--yes grant csv").ok();
    stall.run("call csv.which").fails(3, "is revoked");

    // With nothing newer, an update goes down to the best that is left.
    stall.run("update").ok();
    assert_eq!(stall.which("csv"), "1.0.0");
    stall.refuses("--yes rollback csv", 3, "is revoked: `leaks`");
    stall.refuses("--yes install csv@1.1.0", 3, "is revoked: `leaks`");
}

#[test]
fn going_back_needs_no_market_and_outlasts_an_update() {
    let stall = Stall::new();
    stall.stock("csv", &["1.0.0"]);
    stall.install("csv");
    stall.refuses("rollback csv", 2, "has had no other version");
    stall.stock("csv", &["1.1.0", "1.2.0"]);
    stall.run("update").ok();
    std::fs::remove_dir_all(stall.path("../market/sha256")).unwrap();
    assert!(stall.run("rollback csv").ok().starts_with("Replaced csv 1.2.0 by 1.0.0."));
    assert!(stall.run("update").ok().contains("1.2.0 was left by a rollback"));
    assert_eq!(stall.which("csv"), "1.0.0");
    stall.stock("csv", &["1.2.1"]);
    stall.run("update").ok();
    assert_eq!(stall.which("csv"), "1.2.1");
    // Only two versions are kept, each with its manifest.
    assert_eq!(stall.installed().1.len(), 4);
}

#[test]
fn going_back_does_not_bring_back_what_was_revoked() {
    let stall = Stall::new();
    let pack = |version| Tiny::new("csv", version).wiping("sensitive").with("[capabilities]\nwrite = '.'");
    stall.publish(pack("1.0.0"));
    stall.install("csv");
    stall.publish(pack("1.1.0"));
    stall.run("update").ok();
    stall.run("revoke csv write").ok();
    stall.run("rollback csv").ok();
    assert_eq!(stall.grant("csv"), "sensitive");
    stall.run("revoke csv").ok();
    stall.run("--yes install csv").ok();
    assert_eq!(stall.grant("csv"), "none");
}

#[test]
fn a_version_for_a_later_wit_is_passed_over() {
    let stall = Stall::new();
    stall.publish(Tiny::new("csv", "1.0.0").built_against("1.0.0"));
    stall.publish(Tiny::new("csv", "1.1.0").built_against("1.1.0"));
    stall.publish(Tiny::new("csv", "2.0.0").built_against("2.0.0"));
    assert!(stall.install("csv").contains("2.0.0 needs toolcrib:pack 2.0.0, and this Toolcrib has 1.0.0."));
    assert_eq!(stall.which("csv"), "1.0.0");
    stall.refuses("--yes install csv@1.1", 3, "1.1.0 needs toolcrib:pack 1.1.0");
}

#[test]
fn a_pack_calls_what_it_depends_on() {
    let stall = Stall::new();
    stall.stock("csv", &["1.0.0", "1.4.0", "2.0.0"]);
    stall.publish(Probe::new().edited("[capabilities]", "[dependencies]\ncsv = '^1'\n[capabilities]"));
    // Each is asked about, and a no to either installs neither.
    let (installed, screen) = stall.on_terminal(&["install", "probe"], "y\nn\n");
    assert!(
        !installed && screen.contains("csv 1.4.0, which `probe` needs") && stall.installed().1.is_empty(),
        "{screen}"
    );
    stall.install("probe");
    assert_eq!(stall.run(r#"call probe.safe steps=[{"do":"call","tool":"csv.which","arguments":{}}]"#).ok(), "10400\n");

    stall.refuses("--yes install csv@2", 1, "probe 1.0.0 is installed and needs csv ^1");
    stall.refuses("remove csv", 1, "probe 1.0.0 needs csv ^1, and would be without it");
    assert!(stall.run("update").ok().contains("2.0.0 does not fit with other packs"));
    assert!(stall.run("remove probe").ok().contains("Nothing needs `csv` any more"));
}

#[test]
fn packs_that_need_each_other_are_updated_together() {
    let stall = Stall::new();
    stall.stock("base", &["1.0.0"]);
    stall.publish(Tiny::new("middle", "1.0.0").needing("base = '1'"));
    stall.publish(Tiny::new("top", "1.0.0").needing("base = '1'\nmiddle = '1'"));
    stall.install("top");
    stall.stock("base", &["2.0.0"]);
    stall.publish(Tiny::new("middle", "2.0.0").needing("base = '2'"));
    stall.publish(Tiny::new("top", "2.0.0").needing("base = '2'\nmiddle = '2'"));
    stall.publish(Tiny::new("top", "3.0.0").needing("absent = '1'"));
    stall.run("update").ok();
    assert_eq!(["top", "middle", "base"].map(|name| stall.which(name)), ["2.0.0"; 3]);
    stall.refuses("install top@3", 2, "top 3.0.0 needs `absent`. The market `main` has no pack `absent`.");
    stall.refuses("rollback top", 3, "takes its place everywhere");
    stall.run("--yes rollback top").ok();
    assert_eq!(["top", "middle", "base"].map(|name| stall.which(name)), ["1.0.0"; 3]);
}

#[test]
fn pack_test_lends_a_pack_its_installed_dependencies() {
    let stall = Stall::new();
    stall.stock("csv", &["1.4.0"]);
    let probe =
        Probe::new().edited("[capabilities]", "[dependencies]\ncsv = '^1'\n[capabilities]").save(&stall, "p.wasm");
    let case = "[[case]]\nname = 'calls'\ntool = 'safe'\nexpect.contains = '10400'\n\
                args.steps = [{ do = 'call', tool = 'csv.which', arguments = {} }]";
    stall.write("../cases.toml", case);
    stall.run(&format!("pack test {probe} --case calls")).fails(2, "Run `toolcrib install 'csv@^1'` first");
    stall.install("csv");
    stall.run(&format!("pack test {probe} --case calls")).ok();
}

#[test]
fn a_revocation_reaches_a_rollback_and_a_market_under_a_new_name() {
    let stall = Stall::new();
    stall.stock("csv", &["1.0.0"]);
    stall.install("csv");
    stall.stock("csv", &["1.1.0"]);
    stall.run("update").ok();
    stall.operate("revoke", "csv@1.0.0 --reason leaks").ok();
    stall.run("rollback csv").fails(3, "is revoked: `leaks`");

    stall.run("market remove main").ok();
    stall.run(&format!("market init ../other --key {}", super::AUTHOR)).ok();
    stall
        .run(&format!("market add main ../other --key {}.pub", super::AUTHOR))
        .fails(3, "`csv` came from another market");
    stall.operate("revoke", "csv@1.1.0 --reason worse").ok();
    stall.add("renamed", super::MARKET).ok();
    stall.run("call csv.which").fails(3, "from the market `renamed`, is revoked: `worse`");
}
