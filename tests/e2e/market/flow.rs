//! From publishing to calling.

use super::{AUTHOR, MARKET, Stall, Tiny, whole_flow};

#[test]
fn over_a_folder() {
    whole_flow(&Stall::new(), || ());
}

#[test]
fn search_ranks_names_first_and_says_what_it_left_out() {
    let stall = Stall::new();
    stall.publish(Tiny::new("sheets", "1.0.0").described("Reads CSV files and 表格"));
    stall.stock("csv-tools", &["1.0.0"]);
    stall.stock("csv", &["1.0.0", "2.0.0-rc.1"]);
    stall.stock("gone", &["1.0.0"]);
    stall.operate("yank", "gone@1.0.0").ok();
    let found = |words: &str| {
        let said = stall.run(&format!("search {words}")).ok();
        said.lines().map(|line| line.split("  ").next().unwrap().to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(found("CSV"), ["csv", "csv-tools", "sheets"]);
    assert_eq!([found("csv files"), found("表格")], [["sheets"]; 2]);
    assert_eq!(found("files zebra"), ["sheets", "[No pack has every word. These have some.]"]);
    assert_eq!(found("--limit 1"), ["csv", "[2 more match. Add a word, or raise --limit.]"]);
    assert_eq!([found("gone"), found("***")], [["No pack matches."]; 2]);
    assert_eq!(stall.run("--json search csv").json()["packs"][0]["version"], "1.0.0");
    assert!(stall.run("market info csv").ok().contains("2.0.0-rc.1, safe"));
    stall.run("install cvs").fails(2, "Did you mean `csv`?");
}

#[test]
fn installed_packs_work_with_their_market_gone() {
    let stall = Stall::new();
    stall.stock("csv", &["1.0.0"]);
    stall.install("csv");
    std::fs::remove_dir_all(stall.path(MARKET)).unwrap();
    assert_eq!(stall.which("csv"), "1.0.0");
    let searched = stall.run("search csv");
    assert!(searched.stderr.contains("The last index of `main` is used") && searched.ok().contains("(installed)"));
    assert_eq!(stall.run("search --offline csv").stderr, "");
    stall.run("market refresh").fails(1, "Cannot read");

    assert!(stall.run("market remove main").ok().contains("hear of no update or revocation: csv"));
    assert!(stall.run("packs").ok().contains("Its market `main` was removed"));
    assert_eq!(stall.which("csv"), "1.0.0");
    stall.run("search csv").fails(2, "toolcrib market add");
}

#[test]
fn a_file_installs_signed_or_by_name_unsigned() {
    let stall = Stall::unadded();
    stall.write("../csv.wasm", Vec::from(Tiny::new("csv", "1.0.0")));
    stall.refuses("--yes install ../csv.wasm", 3, "`--unsigned`");
    assert!(stall.run("--yes install ../csv.wasm --unsigned").stderr.contains("Unknown: it is not signed"));
    assert_eq!(stall.which("csv"), "1.0.0");
    // Nothing ties one unsigned file to the next, so each is asked about.
    stall.write("../csv.wasm", Vec::from(Tiny::new("csv", "1.0.1")));
    stall.refuses("install ../csv.wasm --unsigned", 3, "needs your consent");

    let signed = stall.signed(Tiny::new("csv", "1.1.0").into(), AUTHOR);
    assert!(stall.run(&format!("pack inspect {signed}")).ok().contains("which calls itself `Workshop`"));
    stall.install(&signed);
    stall.refuses("--yes install ../csv.wasm --unsigned", 3, "is not signed, and `csv` is pinned");
    assert_eq!(stall.run("update").ok(), "csv 1.1.0 stays as it is.\n");
}

#[test]
fn removing_takes_the_grant_the_rules_and_the_approvals() {
    let stall = Stall::new();
    stall.publish(Tiny::new("csv", "1.0.0").wiping("dangerous"));
    stall.install("csv");
    stall.config("[rules]\r\nallow = ['csv.which', 'fs.read']  # mine\r\n[modes.auto]\r\ndeny = ['csv']\r\n");
    assert!(stall.on_terminal(&["call", "csv.wipe"], "a\n").0);
    assert!(stall.run("approve --list").ok().contains("csv.wipe"));

    let said = stall.run("remove csv").ok();
    assert!(said.contains("Removed the rule `csv` in `deny` under [modes.auto]."), "{said}");
    assert_eq!(
        stall.text("../toolcrib/config.toml"),
        "[rules]\r\nallow = ['fs.read']  # mine\r\n[modes.auto]\r\ndeny = []\r\n"
    );
    assert!(stall.installed().1.is_empty());
    stall.run("call csv.which").fails(2, "There is no tool");
    stall.run("remove csv").fails(2, "is not installed");
    stall.run("remove fs").fails(2, "is built in");
    stall.install("csv");
    stall.run("call csv.wipe").fails(3, "needs a person's approval");
}

#[test]
fn a_misspelt_rule_withholds_its_pack_and_no_other() {
    let stall = Stall::new();
    stall.publish(Tiny::new("csv", "1.0.0").wiping("sensitive"));
    stall.install("csv");
    stall.config("rules.deny = ['csv.wiep']");
    stall.run("call csv.wipe").fails(2, "Did you mean `csv.wipe`?");
    assert!(!stall.run("tools").ok().contains("csv."));
    assert!(stall.run("doctor").stdout.contains("names no tool"));
    stall.run("call fs.read path=a.txt").ok();
}

#[test]
fn a_pack_file_hides_the_installed_pack_of_its_name() {
    let stall = Stall::new();
    stall.stock("csv", &["1.0.0"]);
    stall.install("csv");
    stall.write("../csv.wasm", Vec::from(Tiny::new("csv", "2.0.0")));
    assert_eq!(stall.run("run ../csv.wasm which").ok(), "20000\n");
}
