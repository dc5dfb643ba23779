//! RFX templates. Parts: a text with `@` for each placeholder, and a value. Nothing is run.
//!
//! The text is tried as a shell script, and with a word on each line as a program's arguments.

#![no_main]

use std::path::Path;
use std::sync::LazyLock;

use serde_json::{Value, json};
use toolcrib_guard::{Place, Verdict, judge_shell};
use toolcrib_policy::{CommandSettings, Manifest};
use toolcrib_rfx::{File, Sources};
use toolcrib_rfx_plan::{Plan, Values};

const PLACEHOLDER: &str = "{{ params.v }}";
static EXEC: LazyLock<[Manifest; 1]> =
    LazyLock::new(|| [Manifest::parse(include_bytes!("../../../plugins/exec/pack.toml")).unwrap()]);

toolcrib_fuzz::target!(check);

fn check(input: &[u8]) {
    let Some([template, value]) = toolcrib_fuzz::texts(input) else { return };
    // It could spell a placeholder by itself.
    if template.contains("params") {
        return;
    }
    // Each import costs much more than its template, so an input gets one.
    if value.len().is_multiple_of(4) { as_words(template, value) } else { as_script(template, value) }
}

fn as_words(template: &str, value: &str) {
    let words: Vec<_> = template.split('\n').collect();
    let argv = ["/bin/echo"].iter().chain(&words).map(|word| word.replace('@', PLACEHOLDER));
    let reflex = json!({ "kind": "exec", "card": { "subprocess": true }, "argv": Vec::from_iter(argv) });
    let Some(Plan::Exec(exec)) = import(reflex) else { return };
    let values = values(&value[..value.floor_char_boundary(100)]);
    let filled = exec.arguments.iter().map(|word| values.text(word).unwrap());
    let expected = words.iter().map(|word| word.replace('@', values.params["v"].as_str().unwrap()));
    assert_eq!(Vec::from_iter(filled), Vec::from_iter(expected), "a value did not stay in its own argument");
}

fn as_script(template: &str, value: &str) {
    let reflex = json!({ "kind": "pipeline", "steps": [{ "bash": template.replace('@', PLACEHOLDER) }] });
    let Some(Plan::Pipeline(steps)) = import(reflex) else { return };
    let command = |value| values(value).object(&steps[0].arguments).unwrap().remove("command").unwrap();
    assert_eq!(command(value), command("x"), "a value is in the shell's text");

    // The guard splits words as bash does, by code that shares nothing with the importer's. If the value `a /` were
    // split after `rm -rf`, it would see the root removed. A script's own expansions may split what they like.
    if !template.contains(['$', '`']) {
        let [spaced, solid] = ["a /", "a_/"].map(|value| is_denied(command("x").as_str().unwrap(), value));
        assert!(solid || !spaced, "a value was split in {}", command("x"));
    }
}

fn is_denied(command: &str, value: &str) -> bool {
    let (root, variables) = (Path::new("/home/ann/shop"), [("RFX_1".to_owned(), value.to_owned())]);
    let place = Place { root, folder: root, home: None, disposable: &[], variables: &variables };
    matches!(judge_shell(command, place, &CommandSettings::default()), Verdict::Deny { .. })
}

fn values(value: &str) -> Values {
    Values { params: [("v".to_owned(), value.into())].into_iter().collect(), ..Values::default() }
}

fn import(mut reflex: Value) -> Option<Plan> {
    let params = json!({ "properties": { "v": { "type": "string" } } });
    let common = json!({ "rfx": 1, "name": "a", "description": "a", "risk": "dangerous", "params": params });
    reflex.as_object_mut()?.extend(common.as_object()?.clone());
    let file = File { path: "a.rfx.yaml".to_owned(), bytes: reflex.to_string().into() };
    let sources = Sources { reflexes: vec![file], fallback_name: "kit".to_owned(), ..Sources::default() };
    Some(serde_json::from_slice(&toolcrib_rfx::import(&sources, &*EXEC).ok()?.assets[0].1).unwrap())
}
