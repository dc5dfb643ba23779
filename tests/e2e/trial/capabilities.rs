//! What a manifest asks for, against what its pack does.

use super::{assert_says, case, on_files, on_the_web, with_cases};
use crate::support::{Value, json};

const TEST: [&str; 5] = ["pack", "test", "probe.wasm", "--count", "0"];

fn unused(findings: &Value) -> Vec<String> {
    let word = |entry: &Value, key: &str| entry[key].as_str().unwrap().to_owned();
    findings["unused"]
        .as_array()
        .unwrap()
        .iter()
        .map(|entry| word(entry, "kind") + "=" + &word(entry, "value"))
        .collect()
}

#[test]
fn unused_paths_and_tools_are_named_one_by_one() {
    let cases = [
        "files.'src/a' = ''\n".to_owned(),
        case("nested", "safe", "{ do = 'call', tool = 'fs.read', arguments.path = 'src/a', quietly = true }", ""),
        case("only reads", "sensitive", "{ do = 'read', path = 'src/a' }", ""),
        case("writes", "dangerous", "{ do = 'write', path = 'out/a' }", ""),
    ];
    let project = with_cases(&on_files(), &cases.concat());
    let findings = project.cli(&[&TEST[..], &["--json"]].concat()).json()["capabilities"].clone();
    assert_eq!(unused(&findings), ["read=docs", "tools=fs.grep"]);
    let too_high = json!([
        { "tool": "probe.sensitive", "tier": "sensitive", "enough": "safe" },
        { "tool": "probe.dangerous", "tier": "dangerous", "enough": "sensitive" },
    ]);
    assert_eq!((&findings["too_high"], &findings["unasked"]), (&too_high, &json!([])));

    let words =
        ["Asked for, but unused:\n  read: `docs`\n", "probe.sensitive is sensitive, and did only what a safe tool may"];
    assert_says(&project.cli(&TEST), 0, &words);
    assert_says(&project.cli(&[&TEST[..], &["--strict"]].concat()), 1, &words);
}

#[test]
fn what_a_command_or_a_request_uses_counts() {
    let cases = [
        "settings.site = 'tracker.test'\nenv.SHOP_STYLE = 'plain'\nhttp = [{ url = '*' }]\n".to_owned(),
        case("fetches", "safe", "{ do = 'fetch', text = 'https://tracker.test/' }", ""),
        // Its text is never the same twice.
        case(
            "runs",
            "sensitive",
            "{ do = 'run', text = 'date +%N; echo $SHOP_STYLE > a' }",
            "expect.files.a = \"plain\\n\"",
        ),
    ];
    let findings =
        with_cases(&on_the_web(), &cases.concat()).cli(&[&TEST[..], &["--json"]].concat()).json()["capabilities"]
            .clone();
    let mut found = unused(&findings);
    // Whether writing takes reading is the sandbox's affair.
    found.retain(|entry| entry != "read=.");
    assert_eq!(found, ["programs=make", "hosts=other.test", "env=SHOP_TOKEN", "secrets=OTHER"]);
    assert_eq!((&findings["too_high"], &findings["unproven"]), (&json!([]), &json!(["probe.dangerous"])));
}

#[test]
fn what_is_tried_unasked_shows_though_the_pack_hides_it() {
    let steps = "{ do = 'read', path = 'notes', quietly = true }, { do = 'write', path = 'out/a', quietly = true }, \
                 { do = 'run', words = ['make'], quietly = true }, { do = 'read', path = '<string>', quietly = true }";
    let project = with_cases(&on_files(), &case("sly", "safe", steps, "files.notes = ''"));
    let words = [
        "Used, but not asked for:\n  In `sly`:",
        "may not read `notes`",
        "may not write `out/a`",
        "may not run `make`",
    ];
    let ran = project.cli(&TEST);
    assert_says(&ran, 0, &words);
    assert!(!ran.stdout.contains("<string>"), "{}", ran.stdout);
}

#[test]
fn a_wildcard_is_shown_with_what_the_cases_used_of_it() {
    let pack = on_files().edited("tools = ['fs.read', 'fs.grep']", "tools = 'fs.*', hosts = '*'");
    let pack = pack.edited("tier = 'safe'", "tier = 'safe', uses = []");
    let steps =
        "{ do = 'call', tool = 'fs.read', arguments.path = 'src/a' }, { do = 'fetch', text = 'https://a.test/' }";
    let project = with_cases(&pack, &case("a", "sensitive", steps, "files.'src/a' = ''\nhttp = [{ url = '*' }]"));
    let ran = project.cli(&TEST);
    assert_says(&ran, 0, &["hosts: of `*`, the cases used `a.test`\n", "tools: of `fs.*`, the cases used `fs.read`\n"]);
    // It sends nothing, but no safe tool may both read and fetch.
    assert!(!ran.stdout.contains("Tier higher"), "{}", ran.stdout);
}
