//! The author's cases.

use super::{assert_says, case, on_files, run_cases, with_cases};
use crate::support::json;

#[test]
fn cases_pass_each_in_a_workspace_of_its_own() {
    let (write, read) = ("{ do = 'write', path = 'out/a.txt', text = 'new' }", "{ do = 'read', path = 'src/a.txt' }");
    let cases = [
        "fixtures = 'shared'\n".to_owned(),
        case("writes", "sensitive", write, "expect.files = { 'out/a.txt' = 'new', 'src' = true, 'b' = false }"),
        case("starts afresh", "safe", "{ do = 'count' }", "expect = { text = '1', files = { 'out/a.txt' = false } }"),
        case("fixtures", "probe.safe", read, "expect = { contains = ['shared', 'fixture'], lacks = 'own' }"),
        case("files win", "safe", read, "files.'src/a.txt' = 'own 12'\nexpect.matches = '^own \\d+$'"),
        case(
            "error",
            "safe",
            "{ do = 'read', path = 'src/b' }",
            "expect = { error = 'not-found', contains = 'src/b' }",
        ),
        case(
            "data",
            "safe",
            r#"{ do = 'data', text = '{"a":[1,{"b":2,"c":3}],"d":4}' }"#,
            "expect.data.a = [1.0, { b = 2 }]",
        ),
        case(
            "nested",
            "safe",
            "{ do = 'call', tool = 'fs.read', arguments.path = 'src/a.txt' }",
            "expect.contains = 'fixture'",
        ),
        case("approved", "dangerous", "{ do = 'context' }", "expect.matches = 'true$'"),
        case(
            "stores",
            "safe",
            "{ do = 'scan' }",
            "before = [{ tool = 'safe', args.steps = [{ do = 'store', path = 'k' }] }]\nexpect.text = 'k'",
        ),
        case("state is scratch", "safe", "{ do = 'scan' }", "expect.text = ''"),
    ];
    let project = with_cases(&on_files(), &cases.concat());
    project.write("shared/src/a.txt", "a shared fixture");
    assert_says(&run_cases(&project, &[]), 0, &["ok      `writes`", "Passed: 10 of 10 cases passed."]);
    assert!(!project.exists("out") && !project.exists("../toolcrib/data"));
}

#[test]
fn each_expectation_can_fail_and_says_how() {
    let say = "{ do = 'say', text = \"one\\ntwo\\u001b[2J\" }";
    let expectations = [
        (say, "text = \"one\\nthree\"", "should have `three` on line 2, not `two\\u{1b}[2J`"),
        (say, "contains = ['one', 'four']", "The text should contain `four`. It is:\n    | one\n    | two\\u{1b}[2J\n"),
        (say, "lacks = 'two'", "should not contain `two`"),
        (say, "matches = '^two'", "should match `^two`"),
        (say, "data = 1", "the result has no data"),
        ("{ do = 'data', text = '[1,2]' }", "data = [1]", "The data should have `[1]`. It is:\n    | [1,2]"),
        (say, "error = 'denied'", "It should fail with `denied`, and it succeeded"),
        (say, "files.a = 'x'", "The file `a` does not exist"),
        (
            "{ do = 'write', path = 'out/a', text = 'y' }",
            "files.'out/a' = 'x'",
            "`out/a` should have `x` on line 1, not `y`",
        ),
        ("{ do = 'write', path = 'out/a' }", "files.out = false", "The file `out` should not exist"),
        ("{ do = 'read', path = 'src/a' }", "error = 'denied'", "and it failed with `not-found`"),
        ("{ do = 'read', path = 'src/a' }", "lacks = []", "It failed with `not-found`"),
        ("{ do = 'panic', text = 'boom' }", "error = 'failed'", "It crashed:"),
    ];
    let cases = expectations.iter().enumerate();
    let cases =
        cases.map(|(n, (steps, expect, _))| case(&format!("n{n}."), "sensitive", steps, &format!("expect.{expect}")));
    let project = with_cases(&on_files(), &cases.collect::<String>());
    let ran = run_cases(&project, &[]);
    assert_says(&ran, 1, &expectations.map(|(.., words)| words));
    assert_says(&ran, 1, &["FAILED  `n1.` (line 7)", "Failed: 0 of 13 cases passed."]);
    assert!(!ran.stdout.contains('\x1b'));

    let json = project.cli(&["pack", "test", "probe.wasm", "--case", "n2.", "--json"]).json();
    assert_eq!(
        (&json["ok"], &json["generated"], json["cases"].as_array().unwrap().len()),
        (&json!(false), &json!([]), 1)
    );
    assert_eq!(json["cases"][0]["failures"][0]["detail"], "one\ntwo\x1b[2J");
    project
        .cli(&["pack", "test", "probe.wasm", "--case", "m2."])
        .fails(2, "No case has `m2.` in its name. Did you mean `n2.`?");
}

#[test]
fn a_mistake_gives_the_file_the_line_and_the_fix() {
    let project = with_cases(&on_files(), "");
    project.link("linked/a", "../probe.wasm");
    let reply = "[[case.http]]\nurl = 'https://a.test/'";
    for (rest, words) in [
        ("expect.contians = 'a'", ["line 5: unknown key `contians`", "Did you mean `contains`?"]),
        ("expect.error = 'not_found'", ["line 5", "Did you mean `not-found`?"]),
        ("expect.matches = '('", ["line 5", "`(` is not a regular expression: unclosed group"]),
        ("files.'../a' = ''", ["line 5", "without `..`"]),
        ("fixtures = '/'", ["line 5", "write it relative"]),
        ("fixtures = 'none'", ["line 5", "cannot read the fixtures `none`"]),
        ("fixtures = 'linked'", ["line 5", "linked/a` is a link"]),
        ("before = [{ tool = 'saef' }]", ["line 5", "Did you mean `safe`?"]),
        ("[[case]]\nname = 'a'\ntool = 'safe'", ["line 6", "two cases are named `a`"]),
        ("[[case]]\nname = 'b'", ["line 5", "missing key `tool`"]),
        ("[[case]]\nname = 'b'\ntool = 'safe'\nargs = 3", ["line 8", "write a table"]),
        ("[[case.http]]\nurl = 'a.test'", ["line 5", "write it whole"]),
        (&format!("{reply}\nbody = ''\njson = 1"), ["line 5", "one of `body`, `json` and `base64`"]),
        ("[generate]\nskip = ['other']", ["line 6", "It has safe, sensitive, dangerous"]),
    ] {
        project.write("cases.toml", case("a", "safe", "", rest));
        let ran = run_cases(&project, &[]);
        assert!(words.iter().all(|words| ran.stderr.contains(words)), "{rest}: {ran:?}");
        ran.fails(2, "`cases.toml`: line");
    }
    project.cli(&["pack", "test", "probe.wasm", "--cases", "other.toml"]).fails(2, "`other.toml`: cannot read it");
}

#[test]
fn cases_saved_on_windows_mean_the_same() {
    let rest = "files.'src/é' = '''\none\ntwo\n'''\nexpect.text = \"one\\ntwo\" # café";
    let text = format!("\u{feff}{}", case("a", "safe", "{ do = 'read', path = 'src/é' }", rest).replace('\n', "\r\n"));
    let project = with_cases(&on_files(), "");
    for bytes in [text.as_bytes().to_vec(), text.encode_utf16().flat_map(u16::to_le_bytes).collect()] {
        project.write("cases.toml", bytes);
        assert_says(&run_cases(&project, &[]), 0, &["1 of 1 case passed"]);
    }
}

#[test]
fn a_call_that_never_answers_fails() {
    let cases = format!("timeout = '200ms'\n{}", case("waits", "safe", "{ do = 'await', path = 'src/never' }", ""));
    assert_says(&run_cases(&with_cases(&on_files(), &cases), &[]), 1, &["It had not answered after 200ms"]);
}
