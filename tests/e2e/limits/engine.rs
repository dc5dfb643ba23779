//! Components written to meet the edges of wasmtime's limiter, pool and compiler.

use toolcrib::{Grant, Limits, Pack, Tier};

use crate::support::{ErrorKind, Project, Ran, json, with_manifest};

/// A plain component whose `f` runs `body`, with more in its core module and around that.
fn component(around: &str, core: &str, body: &str) -> Vec<u8> {
    let text = format!(
        r#"(component {around}
             (core module $m {core} (func (export "f") (result i32) {body}))
             (core instance $i (instantiate $m))
             (func (export "f") (result s32) (canon lift (core func $i "f"))))"#
    );
    wat::parse_str(text).unwrap()
}

fn run(project: &Project, component: Vec<u8>) -> Ran {
    project.write("../c.wasm", component);
    project.cli(&["run", "../c.wasm", "f"])
}

#[test]
fn growth_past_a_declared_maximum_fails_and_costs_nothing() {
    let project = Project::new(&[]);
    project.config("limits.memory = '1MiB'");
    for (core, refused, granted) in [
        ("(memory 1 2)", "(memory.grow (i32.const 10))", "(memory.grow (i32.const 1))"),
        (
            "(table 1 2 funcref)",
            "(table.grow (ref.null func) (i32.const 100000))",
            "(table.grow (ref.null func) (i32.const 1))",
        ),
    ] {
        let body = format!("(drop {refused}) (drop {refused}) {granted}");
        assert_eq!(run(&project, component("", core, &body)).ok(), "1\n");
    }
}

#[test]
fn memory_that_the_system_refuses_is_named_as_the_cause() {
    let project = Project::new(&[]);
    project.config("limits.memory = '4GiB'");
    project.write("../c.wasm", component("", "(memory 1)", "(memory.grow (i32.const 65000))"));
    let mut shell = project.program("sh");
    shell.args(["-c", "ulimit -v 4000000 && exec \"$0\" run ../c.wasm f"]).arg(Project::binary());
    Ran::of(&mut shell, b"").fails(1, "the system would give it no more memory");
}

#[test]
fn a_module_with_over_a_mebibyte_of_globals_and_references_runs() {
    let globals = "(global (mut i32) (i32.const 0))".repeat(70_000);
    assert_eq!(run(&Project::new(&[]), component("", &globals, "i32.const 7")).ok(), "7\n");
}

#[test]
fn components_that_multiply_are_refused_before_they_are_compiled() {
    let project = Project::new(&[]);
    let twice = "(instance (instantiate 0)) (instance (instantiate 0))";
    let nested = |depth| (0..depth).fold("(component)".to_owned(), |inner, _| format!("(component {inner} {twice})"));
    let with = |around: String| run(&project, component(&around, "", "i32.const 7"));
    assert_eq!(with(nested(4) + twice).ok(), "7\n");
    with(nested(19) + twice).fails(1, "instantiated too many times");
    for indirect in [
        "(component $c) (component (alias outer 1 0 (component)))",
        r#"(component (import "c" (component)))"#,
        r#"(component (component $c) (export "c" (component $c)))"#,
        r#"(component $c) (instance $b (export "c" (component $c))) (alias export $b "c" (component))"#,
    ] {
        with(indirect.to_owned()).fails(1, "only where it is defined");
    }
}

#[test]
fn a_tenant_whose_pack_has_many_memories_cannot_empty_the_pool() {
    let project = Project::new(&[]);
    project.config("[limits]\ncalls = 1\nnesting = 0\nparked = 0");
    let manifest = "format = 1\nname = 'wide'\nversion = '1.0.0'\ndescription = ''\nlifetime = 'session'\n\
                    [tools.f]\ndescription = ''\ntier = 'safe'";
    let bytes = with_manifest(component("", &"(memory 1)".repeat(4), "i32.const 7"), manifest);
    let (pack, operator) = (Pack::from_bytes(bytes, &Limits::default()).unwrap(), project.agent());
    let [ann, bob] = ["ann", "bob"].map(|name| {
        operator.session.host().tenant(name).unwrap().pack(pack.clone(), Grant::new(Tier::Safe)).build().unwrap()
    });
    let sessions = (0..300).map(|_| operator.in_session(ann.session(&project.root)));
    let _kept: Vec<_> = sessions.take_while(|agent| agent.call("wide.f", json!({})).is_ok()).collect();
    let full = "Too many instances of packs are alive";
    assert_eq!(operator.in_session(bob.session(&project.root)).ok("wide.f", json!({})), "7");
    operator.in_session(ann.session(&project.root)).fails("wide.f", json!({}), ErrorKind::Limit, full);
}
