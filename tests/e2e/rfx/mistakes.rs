//! A wrong file gives its name, the line and the cause.

use super::{HEADER, PACK, import, save};
use crate::support::Project;

const PIPELINE: &str = "name: a
kind: pipeline
risk: safe
params:
  properties:
    path: { type: string }
steps:
  - id: first
    read: { path: '{{ params.path }}' }
  - glob: { pattern: x }
    when: steps.first.ok";

const EXEC: &str = "name: a
kind: exec
risk: safe
card: { subprocess: true }
argv: [/usr/bin/env, cat]
timeout: 1m30s";

/// Two lines come before each text.
#[track_caller]
fn check(good: &str, cases: &[(&str, &str, &str)]) {
    let project = Project::new(&[]);
    for (right, wrong, expected) in cases {
        assert!(good.contains(right), "{right}");
        save(&project, good);
        project.write("../kit/a.rfx.yaml", project.text("../kit/a.rfx.yaml").replacen(right, wrong, 1));
        import(&project).fails(2, &format!("../kit/a.rfx.yaml, line {expected}"));
        assert!(!project.exists(PACK));
    }
    save(&project, good);
    import(&project).ok();
}

#[test]
fn a_step_cannot_ask_to_leave_its_card() {
    let outside = |key: &str| format!("12: `{key}` would take this step outside its card");
    let (unconfined, machine, publish) = (outside("unconfined"), outside("machine"), outside("publish"));
    let step = "glob: { pattern: x }";
    check(
        &PIPELINE.replace(step, &format!("{step}\n  - bash: {{ command: ls, cwd: ., timeout: 5, venv: false }}")),
        &[
            (step, "bash: { command: ls, unconfined: true }", &unconfined),
            (step, "bash: { command: ls, <<: { unconfined: true } }", &unconfined),
            (step, "exec.run: { command: ls, unconfined: '{{ params.path }}' }", &unconfined),
            (step, "exec_run: { command: ls, unconfined: true }", &unconfined),
            (step, "bash: { command: ls, machine: other }", &machine),
            (step, "exec.start: { command: ls, machine: '{{ params.path }}' }", &machine),
            (step, "exec.start: { command: ls, publish: [8000] }", &publish),
        ],
    );
}

#[test]
fn in_a_pipeline() {
    check(
        PIPELINE,
        &[
            ("risk:", "rsik:", "5: unknown key `rsik` in a reflex. Did you mean `risk`?"),
            ("safe", "save", "5: `risk` must be one of safe, sensitive, dangerous, not `save`. Did you mean `safe`?"),
            ("risk: safe", "", "1: the key `risk` is missing"),
            ("risk: safe", "risk:", "5: `risk` needs a value"),
            ("risk: safe", "risk: safe\nrisk: dangerous", "6: `risk` is given twice"),
            ("name: a", "name: b", "3: `name` must be the file's, `a`, not `b`"),
            ("risk: safe", "risk: safe\nmodes: [auto]", "6: a mode must be one of"),
            ("risk: safe", "risk: safe\ningress_cap: -1", "6: `ingress_cap` must be a whole number"),
            ("risk: safe", "risk: safe\ntimeout: 1s", "6: `timeout` is only for `kind: exec`"),
            ("risk: safe", "risk: safe\ncard: { fs: src }", "6: `fs` takes workspace, none or absolute paths"),
            ("risk: safe", "risk: safe\ncard: { network: 'https://a.test' }", "6: `network` takes none, any"),
            ("risk: safe", "risk: safe\ncard: { network: a..test }", "6: `network` takes none, any"),
            ("risk: safe", "risk: safe\ncard: { network: true }", "6: `network` takes none, any"),
            ("risk: safe", "risk: safe\ncard: { network: [none, a.test] }", "6: `network` has none together with more"),
            ("risk: safe", "risk: safe\ncard: { env: 'A*' }", "6: `env` takes the names of variables"),
            ("risk: safe", "risk: safe\ncontract: { output_regex: '(' }", "6: `output_regex` cannot be used"),
            ("string", "strnig", "8: `type` must be one of"),
            ("string", "string, maxLenght: 1", "8: unknown key `maxLenght` in a schema. Did you mean `maxLength`?"),
            ("string", "string, pattern: '(?=a)'", "8: the pattern `(?=a)` cannot be used"),
            ("string", "integer, default: x", "8: `default` must be a whole number"),
            (
                "  properties:",
                "  required: [pth]\n  type: object\n  properties:",
                "7: `pth` is required, but not among",
            ),
            ("params.path", "params.pth", "11: `pth` is not among the `properties` of `params`. Did you mean `path`?"),
            ("params.path", "env.HOME", "11: `{{ env.HOME }}` is not a placeholder"),
            ("params.path", "steps.first.output", "11: no earlier step has the id `first`"),
            ("'{{ params.path }}'", "{{ params.path }}", "11: a value that starts with `{{` needs quotes"),
            ("read: { path", "read: { pth", "11: unknown key `pth` in `read`. Did you mean `path`?"),
            ("read:", "raed:", "11: `raed` is not a tool, nor a reflex of this pack. Did you mean `read`?"),
            ("read:", "web_fetch:", "11: unknown key `path` in `web_fetch`"),
            ("read:", "tools.list:", "11: tools.list works on the host itself"),
            ("{ pattern: x }", "{}", "12: `glob` needs `pattern`"),
            ("{ pattern: x }", "x", "12: `glob` must be a map"),
            ("  - glob", "    glob", "12: a step has one tool, and this has `read` and `glob`"),
            ("when:", "wehn:", "13: unknown key `wehn` in a step, besides its tool. Did you mean `when`?"),
            ("when: steps.first.ok", "id: first", "13: an earlier step has the id `first` too"),
            ("steps.first.ok", "first.ok", "13: `when` must be"),
            ("steps.first.ok", "!steps.first.ok", "13: a value that starts with `!` needs quotes"),
            ("    when", "\twhen", "13: this is not YAML"),
            (
                "first.ok",
                "first.ok\n  - bash: ls\ncard: { subprocess: false }",
                "14: this step runs a command, and the card",
            ),
            ("first.ok", "first.ok\n---\nrfx: 1", "15: a second document starts here"),
        ],
    );
}

#[test]
fn in_an_exec_reflex() {
    check(
        EXEC,
        &[
            ("subprocess: true", "", "7: an exec reflex needs `subprocess: true`"),
            ("/usr/bin/env, ", "", "7: `argv` must start with an absolute path"),
            ("cat", "-S, cat", "7: name the program itself"),
            ("cat", "CRV_RFX_HUMAN_APPROVED=1, cat", "7: only an approval sets"),
            ("1m30s", "90", "8: `90` is not a duration"),
            ("1m30s", "2h", "8: `timeout` must be above 0, and 1h at most"),
        ],
    );
}

#[test]
fn in_the_packs_own_file_and_in_several_files_at_once() {
    let project = Project::new(&[]);
    save(&project, EXEC);
    for (right, wrong, expected) in [
        ("rfx: 1", "rfx: 2\nnew: key", "line 1: `rfx` must be 1"),
        ("kit", "Kit", "line 2: `Kit` is not a pack name"),
        ("kit", "git", "line 2: `git` is the name of a built-in pack"),
        ("1.0.0", "one", "line 3: `one` is not a version"),
    ] {
        project.write("../kit/pack.yaml", HEADER.replace(right, wrong));
        import(&project).fails(2, &format!("pack.yaml, {expected}"));
    }
    save(&project, "name: b");
    project.write("../kit/a.rfx.yaml", format!("rfx: 1\nname: a\ndescription: {}", "é".repeat(101)));
    let ran = import(&project);
    assert!(ran.stderr.contains("a.rfx.yaml, line 3: `description` must have 1 to 200 bytes, not 202"), "{ran:?}");
    ran.fails(2, "b.rfx.yaml, line 1: the key `kind` is missing");
}

#[test]
fn cycles_and_a_fourth_level_are_refused() {
    let project = Project::new(&[]);
    let calls = |name: &str, step: &str| {
        save(&project, &format!("name: {name}\nkind: pipeline\nrisk: safe\nsteps:\n  - {step}"))
    };
    calls("a", "a: {}");
    import(&project).fails(2, "a.rfx.yaml, line 7: this makes a cycle, a > a");
    calls("a", "b: {}");
    calls("b", "c: {}");
    calls("c", "kit.a: {}");
    import(&project).fails(2, "c.rfx.yaml, line 7: this makes a cycle, a > b > c > a");
    calls("c", "fs.list: {}");
    import(&project).ok();
    calls("d", "a: {}");
    import(&project).fails(2, "d.rfx.yaml, line 7: reflexes nest 3 levels at most");
    calls("d", "c: { x: 1 }");
    import(&project).fails(2, "d.rfx.yaml, line 7: unknown key `x` in `c`");
}

#[test]
fn bombs_are_refused() {
    let project = Project::new(&[]);
    save(&project, EXEC);
    let laughs: String =
        (1..30).map(|level| format!("k{level}: &k{level} [{}]\n", format!("*k{},", level - 1).repeat(9))).collect();
    let chain: String = (1..99).map(|level| format!("k{level}: &k{level} [*k{}]\n", level - 1)).collect();
    for (text, words) in [
        (format!("k0: &k0 x\n{laughs}"), "with its aliases written out"),
        (format!("k0: &k0 x\n{chain}"), "nests more than 32 deep"),
        ("- ".repeat(100_000), "nests more than 32 deep"),
        (format!("a: {}", "[".repeat(200_000)), "line 1: this"),
        ("a: &a [*a]".to_owned(), "inside its anchor"),
        ("#".repeat(300_000), "256 KiB at most"),
    ] {
        project.write("../kit/a.rfx.yaml", text);
        import(&project).fails(2, words);
    }
}
