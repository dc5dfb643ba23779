//! Seeded random scripts, each run by bash as the interpreter would have it run.

#![allow(clippy::disallowed_methods, reason = "the test starts bash")]

use std::process::{Command, Stdio};

use fastrand::Rng;
use serde_json::json;
use toolcrib_policy::Manifest;
use toolcrib_rfx::{File, Sources};
use toolcrib_rfx_plan::{Plan, Step, Values};

/// `W` is a word, `Q` the inside of double quotes, `C` a command, and `@` the placeholder.
const WORDS: &str =
    r#"@ @ @ a WW "Q" "Q" '@' $'@' \@ $@ $x $(C) `C` ${u:-W} ${x#W} ${x:W} ${a[W]} $((W)) $[W] {W,a} <(C) ${!x} x"#;
const QUOTED: &str = r"@ @ QQ ' \@ $@ $x $(C) `C` ${u:-W} $((Q)) \\ #";
const COMMANDS: [&str; 30] = [
    "echo W",
    "echo W",
    "echo W W",
    "printf W W",
    "x=W",
    "x=W; C",
    "a[W]=W",
    "a=(W)",
    "C; C",
    "C | C",
    "( C )",
    "{ C; }",
    "cat <<E\nQ\nE\n:",
    "cat <<'E'\nQ\nE\n:",
    "cat <<< W",
    "C # W\n:",
    "[ W W ]",
    "[ W = W ]",
    "[[ W -eq W ]]",
    "[[ W =~ W ]]",
    "(( W ))",
    "let W",
    "case W in W) C;; esac",
    "for x in W; do C; done",
    "declare x=W",
    "read x <<< W; C",
    "echo >&W",
    "unset W",
    "eval W",
    "W W",
];
/// If any of it runs, there is a file named `ran`.
const VALUES: [&str; 6] = [
    "a[$(>ran)]",
    "'\"\n>ran\nE\n`>ran`;>ran #",
    "-va[`>ran`]",
    "($(>ran))",
    "touch ran",
    "';>ran;'\";>ran;\")\nE\n>ran",
];

fn grow(rng: &mut Rng, text: &str, depth: usize) -> String {
    let each = text.chars().map(|c| {
        let choices: Vec<_> = match c {
            'W' | 'Q' if depth == 0 => vec!["@", "$x", "1"],
            'C' if depth == 0 => vec!["echo @", "echo $x"],
            'W' => WORDS.split(' ').collect(),
            'Q' => QUOTED.split(' ').collect(),
            'C' => COMMANDS.to_vec(),
            _ => return c.to_string(),
        };
        let chosen = choices[rng.usize(..choices.len())];
        grow(rng, chosen, depth.saturating_sub(1))
    });
    each.collect()
}

fn import(script: &str, exec: &Manifest) -> Option<Step> {
    let reflex = json!({
        "rfx": 1, "name": "a", "description": "a", "kind": "pipeline", "risk": "dangerous",
        "params": { "properties": { "v": { "type": "string" } } },
        "steps": [{ "bash": script.replace('@', "{{ params.v }}") }],
    });
    let file = File { path: "a.rfx.yaml".to_owned(), bytes: reflex.to_string().into() };
    let sources = Sources { reflexes: vec![file], fallback_name: "kit".to_owned(), ..Sources::default() };
    let definitions = toolcrib_rfx::import(&sources, std::slice::from_ref(exec)).ok()?;
    let Plan::Pipeline(mut steps) = serde_json::from_slice(&definitions.assets[0].1).unwrap() else { panic!() };
    steps.pop()
}

#[test]
fn no_script_that_is_accepted_runs_its_value() {
    let exec = Manifest::parse(include_bytes!("../../../plugins/exec/pack.toml")).unwrap();
    let rounds = std::env::var("TOOLCRIB_TEST_ROUNDS").map_or(200, |rounds| rounds.parse().unwrap());
    let (mut rng, mut runs, mut culprits) = (Rng::with_seed(4), 0, 0);
    for _ in 0..rounds {
        let depth = rng.usize(2..5);
        let script = grow(&mut rng, "C", depth);
        let Some(step) = import(&script, &exec) else { continue };
        for value in VALUES {
            let values = Values { params: [("v".to_owned(), value.into())].into_iter().collect(), ..Values::default() };
            let Ok(()) = values.meet(&step.demands) else { continue };
            let (arguments, scratch) = (values.object(&step.arguments).unwrap(), tempfile::tempdir().unwrap());
            let mut bash = Command::new("bash");
            bash.arg("-c").arg(arguments["command"].as_str().unwrap()).current_dir(&scratch).stdin(Stdio::null());
            let variables = arguments.get("env").and_then(|env| env.as_object()).into_iter().flatten();
            bash.envs(variables.map(|(name, value)| (name, value.as_str().unwrap()))).output().unwrap();
            runs += 1;
            if scratch.path().join("ran").exists() {
                println!("{script:?} ran {value:?}");
                culprits += 1;
            }
        }
    }
    assert_eq!(culprits, 0);
    assert!(runs > rounds, "the cases are too narrow: {runs} runs");
}
