//! Components that never heard of Toolcrib.

use crate::support::{Project, Ran, Value, fixture, json, with_manifest};

fn project() -> Project {
    let project = Project::new(&[("a.txt", "one\ntwo\n")]);
    project.write("../Shapes_1.wasm", fixture("shapes"));
    project.write("../std.wasm", fixture("stdlib"));
    project
}

fn shapes(project: &Project, args: &[&str]) -> Ran {
    project.cli(&[&["run", "../Shapes_1.wasm"], args].concat())
}

#[test]
fn each_function_is_a_tool_with_a_schema_from_its_types() {
    let project = project();
    let mut wire = project.serve("2025-11-25", &["--pack", "../Shapes_1.wasm", "--all-tools"]);
    let tools: Vec<_> =
        wire.tools().into_iter().filter(|tool| tool["name"].as_str().unwrap().starts_with("shapes-1_")).collect();
    let names: Vec<_> = tools.iter().map(|tool| &tool["name"].as_str().unwrap()[9..]).collect();
    assert_eq!(names[..4], ["divide", "greet", "line-count", "version"]);
    assert!(
        names[4].starts_with("a-name-that") && names[4].len() == 39 && names[5..] == ["echo", "geometry-version"],
        "{names:?}"
    );
    assert_eq!(tools[1]["inputSchema"], json!({ "type": "object", "properties": { "name": { "type": "string" } } }));
    let drawing = &tools[5]["inputSchema"]["properties"]["drawing"]["properties"];
    assert_eq!(drawing["style"], json!({ "type": "array", "items": { "type": "string", "enum": ["bold", "dashed"] } }));

    let point = |x: i32, label: Value| json!({ "x": x, "y": -2, "label": label });
    let drawing = json!({
        "shapes": [{ "dot": true }, { "circle": 0.5 }, { "line": { "val0": point(1, json!("é")), "val1": point(2, Value::Null) } }],
        "unit": "foot", "style": ["dashed"], "gaps": [null, 255], "mark": "🦀", "id": u64::MAX,
    });
    assert_eq!(wire.ok("shapes-1_echo", json!({ "drawing": drawing })).parse::<Value>().unwrap(), drawing);
    assert_eq!(wire.ok(&format!("shapes-1_{}", names[4]), json!({})), "Done.");
    for (key, wrong, words) in [
        (
            "shapes",
            json!([{ "dot": true, "circle": 1 }]),
            "`drawing.shapes[]` must be an object with exactly one of the keys dot, circle, line",
        ),
        ("gaps", json!([256]), "`drawing.gaps[]` must be an integer in its range"),
        ("unit", json!("meter"), "metre"),
    ] {
        let mut drawing = drawing.clone();
        drawing[key] = wrong;
        let result = wire.call("shapes-1_echo", json!({ "drawing": drawing }));
        assert!(
            result["isError"] == true && result["content"][0]["text"].as_str().unwrap().contains(words),
            "{result}"
        );
    }
}

#[test]
fn results_are_text_and_an_err_is_a_failure() {
    let project = project();
    assert_eq!(shapes(&project, &["greet"]).ok(), "Hello, world\n");
    assert_eq!(shapes(&project, &["divide", "a=1", "b=10"]).ok(), "0.1\n");
    shapes(&project, &["divide", "a=1", "b=0"]).fails(1, "cannot divide by zero");
    shapes(&project, &["divde"]).fails(2, "divide");
}

#[test]
fn a_component_starts_with_no_capabilities() {
    let project = project();
    shapes(&project, &["line-count", "path=a.txt"]).fails(3, "`--allow read=.`");
    shapes(&project, &["line-count", "path=a.txt", "--allow", "all"]).fails(3, "may not read `a.txt`");
    assert_eq!(shapes(&project, &["line-count", "path=a.txt", "--allow", "read=."]).ok(), "2\n");
    shapes(&project, &["greet", "--allow", "read=.", "--allow", "hosts=a.test"]).fails(2, "could send them away");

    let env = |allow: &[&str]| {
        let mut command = project.command(&[&["run", "../std.wasm", "run", "args=env"], allow].concat());
        Ran::of(command.env("STYLE", "plain").env("OTHER", "x"), b"").ok()
    };
    assert_eq!((env(&[]), env(&["--allow", "env=STYLE"])), ("[]\n".into(), "[(\"STYLE\", \"plain\")]\n".into()));
}

#[test]
fn an_import_that_a_pack_may_not_have_is_refused_here_too() {
    let project = Project::new(&[]);
    for import in ["toolcrib:pack/admin@1.0.0", "wasi:keyvalue/store@0.2.0"] {
        let text = format!(
            r#"(component (import "{import}" (instance (export "escape" (func))))
                 (core module $m (func (export "f"))) (core instance $i (instantiate $m))
                 (func (export "f") (canon lift (core func $i "f"))))"#
        );
        project.write("../c.wasm", wat::parse_str(text).unwrap());
        project.cli(&["run", "../c.wasm", "f"]).fails(3, &format!("it imports `{import}` (rule: import)"));
    }
}

#[test]
fn a_command_has_arguments_input_and_a_status() {
    let project = project();
    assert_eq!(project.cli(&["run", "../std.wasm", "run", "args=stdin", "args=env", "stdin=é in"]).ok(), "é in\n[]\n");
    project
        .cli(&["run", "../std.wasm", "run", "args=env", "args=what"])
        .fails(1, "[]\n[stderr]\nwhat: no such step\n[It exited with 1.]");
    project.cli(&["run", "../std.wasm", "run", "args=env", "args=exit"]).fails(1, "[]\n[It exited with 1.]");
}

#[test]
fn import_makes_an_ordinary_pack_that_must_still_be_granted() {
    let project = project();
    let import = ["pack", "import", "../Shapes_1.wasm", "-o", "../p.wasm", "--name", "geo", "--allow", "read=."];
    let text = project.cli(&import).ok();
    assert!(text.contains("geo.line-count (safe)") && text.contains("`[constructor]canvas` is no tool"), "{text}");
    project.cli(&["run", "../p.wasm", "line-count", "path=a.txt"]).fails(3, "(rule: grant)");
    assert_eq!(project.cli(&["run", "../p.wasm", "line-count", "path=a.txt", "--allow", "all"]).ok(), "2\n");

    project.cli(&["pack", "import", "../p.wasm", "-o", "../q.wasm"]).fails(2, "a pack already");
    project.cli(&["pack", "import", "../std.wasm", "-o", "../std.wasm"]).fails(2, "would overwrite its source");
    project.write("reflexes/a.rfx.yaml", "rfx: 1");
    project.cli(&["pack", "import", "reflexes", "-o", "reflexes/a.rfx.yaml"]).fails(2, "would overwrite its source");
    let other =
        "format = 1\nname = 'geo'\nversion = '1.0.0'\ndescription = ''\n[tools.other]\ndescription = ''\ntier = 'safe'";
    project.write("../p.wasm", with_manifest(fixture("shapes"), other));
    project.cli(&["run", "../p.wasm", "other"]).fails(2, "nor a function for geo.other");
}

#[test]
fn comments_in_the_wit_describe_the_tools() {
    let docs =
        r#"\01{\"worlds\":{\"w\":{\"docs\":\"Counts\",\"func_exports\":{\"seven\":{\"docs\":\"Gives seven\"}}}}}"#;
    let text = format!(
        r#"(component (@custom "package-docs" "{docs}")
             (core module $m (func (export "f") (result i32) i32.const 7)) (core instance $i (instantiate $m))
             (func (export "seven") (result u8) (canon lift (core func $i "f"))))"#
    );
    let project = Project::new(&[]);
    project.write("../time.wasm", wat::parse_str(text).unwrap());
    let tools = project.serve("2025-11-25", &["--pack", "../time.wasm", "--all-tools"]).tools();
    assert!(tools.iter().any(|tool| tool["name"] == "wasm-time_seven" && tool["description"] == "Gives seven"));
    assert_eq!(project.cli(&["run", "../time.wasm", "seven"]).ok(), "7\n");
}

#[test]
fn types_that_multiply_are_refused_before_they_are_written_out() {
    let mut text =
        format!(r#"(type $d0 (record (field "{}" u8))) (import "t0" (type $t0 (eq $d0)))"#, "a".repeat(50_000));
    for level in 1..=3 {
        let fields: String = (0..16).map(|field| format!(r#"(field "f{field}" $t{})"#, level - 1)).collect();
        text += &format!(r#"(type $d{level} (record {fields})) (import "t{level}" (type $t{level} (eq $d{level})))"#);
    }
    let text = format!(
        r#"(component {text}
             (core module $m (memory (export "m") 1) (func (export "f") (param i32))
               (func (export "r") (param i32 i32 i32 i32) (result i32) i32.const 0))
             (core instance $i (instantiate $m))
             (func (export "f") (param "p" $t3)
               (canon lift (core func $i "f") (memory (core memory $i "m")) (realloc (core func $i "r")))))"#
    );
    let project = Project::new(&[]);
    project.write("../big.wasm", wat::parse_str(text).unwrap());
    project.cli(&["run", "../big.wasm", "f"]).fails(2, "its types are too large");
}

#[test]
fn a_damaged_component_is_an_error_and_never_a_crash() {
    let (whole, mut random) = (fixture("shapes"), fastrand::Rng::with_seed(4));
    let (asks, limits) = (toolcrib::Grant::new(toolcrib::Tier::Safe), toolcrib::Limits::default());
    let mut refused = 0;
    for _ in 0..300 {
        // The component's own types are at its two ends, around the core module.
        let (mut bytes, near) = (whole.clone(), random.usize(8..3000));
        bytes[if random.bool() { near } else { whole.len() - near }] = random.u8(..);
        refused += usize::from(toolcrib::Pack::adopt(bytes, "x", &asks, &limits).is_err());
    }
    assert!((1..300).contains(&refused), "{refused}");
}
