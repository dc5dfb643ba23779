//! Generated arguments, and contracts.

use toolcrib::{Limits, Pack};

use super::{assert_says, on_the_web, pasted, probe, run_cases, with_cases};
use crate::support::{Probe, Project, json};

/// Each tool's schema admits one thing to do.
fn doing(tools: &[(&str, &str, &str)]) -> Probe {
    let tool = |(name, action, params): &(&str, &str, &str)| {
        format!(
            "[tools.{name}]\ndescription = ''\ntier = 'safe'
            params.steps = {{ type = 'array', required = true, min_length = 1, max_length = 1, items = {{ type = 'object', \
            properties = {{ do = {{ type = 'string', required = true, enum = [{action}] }}, {params} }} }} }}\n"
        )
    };
    probe(&format!("description = ''\ncapabilities.read = 'src'\n{}", tools.iter().map(tool).collect::<String>()))
}

#[test]
fn a_crash_or_a_limit_fails_with_a_case_that_repeats_it() {
    let pack = doing(&[
        ("safe", "'read'", "path = { type = 'string', required = true }"),
        ("flaky", "'say', 'panic'", "text = { type = 'string' }"),
        (
            "brief",
            "'say'",
            "text = { type = 'string', default = 'x' }, count = { type = 'integer', minimum = 0, maximum = 99_999 }",
        ),
    ]);
    let project = with_cases(&pack, "");
    project.config("[limits]\nresult_size = '64KiB'");
    let test = ["pack", "test", "probe.wasm"];
    let ran = project.cli(&test);
    assert_says(
        &ran,
        1,
        &[
            "ok      probe.safe: ",
            "FAILED  probe.flaky",
            "It crashed:",
            "FAILED  probe.brief",
            "The host had to stop it",
        ],
    );
    assert!(!ran.stdout.contains("not asked for") && !ran.stdout.contains("unused"), "{}", ran.stdout);

    let report = |seed| project.cli(&[&test[..], &["--json", "--seed", seed]].concat()).json()["generated"].clone();
    let (first, again, other) = (report("5"), report("5"), report("6"));
    assert!(first == again && first != other);
    // Some paths exist, and the others are ordinary errors.
    assert!((1..first[0]["calls"].as_u64().unwrap()).contains(&first[0]["errors"].as_u64().unwrap()), "{first}");
    assert_eq!(first[1]["arguments"]["steps"][0]["do"], "panic");

    project.write("cases.toml", pasted(&ran, "[[case]]"));
    assert_says(&run_cases(&project, &[]), 1, &["FAILED  `generated for flaky`", "It crashed:"]);
    project.write("cases.toml", "[generate]\ncount = 3\nskip = ['flaky', 'brief']");
    assert_says(&project.cli(&test), 0, &["probe.safe: 3 generated calls", "1 of 1 tool passed"]);
}

#[test]
fn contracts_hold_on_generated_arguments_or_the_test_fails() {
    let digits = "text = { type = 'string', required = true, pattern = '^[0-9]{2,}$' }";
    let any = "text = { type = 'string', required = true }";
    let sleep = "count = { type = 'integer', required = true, minimum = 30, maximum = 30 }";
    let tools =
        [("safe", "'say'", digits), ("flaky", "'say'", any), ("brief", "'say'", any), ("sensitive", "'sleep'", sleep)];
    let with_contracts = |contracts: String| {
        let assets = [("contracts.json".to_owned(), contracts.into_bytes())];
        let project = Project::new(&[]);
        project
            .write("p.wasm", Pack::assemble(doing(&tools).bytes(), None, &assets, &Limits::default()).unwrap().bytes());
        project.cli(&["pack", "test", "p.wasm"])
    };
    let contracts = json!({
        "safe": { "output_regex": "^[0-9]+$", "must_not_contain": ["x"] },
        "flaky": { "output_regex": "^[ -~]*$" },
        "brief": { "must_not_contain": "$(" },
        "sensitive": { "max_ms": 1 },
    });
    let broken = ["`output_regex` is `^[ -~]*$`", "`must_not_contain` has `$(`", "`max_ms` is 1, and it took"];
    let ran = with_contracts(contracts.to_string());
    assert_says(&ran, 1, &broken);
    assert_says(&ran, 1, &["ok      probe.safe: ", "1 of 4 tools passed"]);
    with_contracts(json!({ "saef": {} }).to_string()).fails(2, "`contracts.json` is wrong: there is no tool `saef`");
}

#[test]
fn a_pack_with_no_cases_gets_stand_in_settings() {
    let project = Project::new(&[]);
    project.write("p.wasm", on_the_web().bytes());
    assert_says(
        &project.cli(&["pack", "test", "p.wasm", "--count", "2"]),
        0,
        &["there are no cases", "hosts: `example.test`"],
    );
    project.write("cases.toml", "[[case]]\nname = 'a'\ntool = 'safe'");
    project.cli(&["pack", "test", "p.wasm"]).fails(2, "from [settings] in its cases");
}
