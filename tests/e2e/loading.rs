//! Files that are not packs, packs that import too much, and the cache of compiled code.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use toolcrib::{Host, Pack};

use crate::support::{Probe, Project, Ran, with_manifest};

const MANIFEST: &str =
    "format = 1\nname = 'raw'\nversion = '1.0.0'\ndescription = ''\n[tools.go]\ndescription = ''\ntier = 'safe'\n";
const SAY_HELLO: &str = r#"steps={"do": "say", "text": "hello"}"#;

/// A component with the right export, whose tool returns "hi", and with these extra parts.
fn component(imports: &str, core: &str) -> Vec<u8> {
    let text = format!(
        r#"(component
          {imports}
          (core module $m
            (memory (export "memory") 1)
            (data (i32.const 16) "\00\00\00\00\40\00\00\00\02")
            (data (i32.const 64) "hi")
            (func (export "realloc") (param i32 i32 i32 i32) (result i32) i32.const 1024)
            (func (export "call") (param i32 i32 i32 i32) (result i32) i32.const 16)
            {core})
          (core instance $i (instantiate $m))
          (type $kind (enum "invalid-arguments" "not-found" "denied" "conflict" "transient" "timeout" "limit" "failed"))
          (type $error (record (field "kind" $kind) (field "message" string) (field "data" (option string))))
          (type $image (record (field "media-type" string) (field "bytes" (list u8))))
          (type $output (record (field "text" string) (field "data" (option string)) (field "images" (list $image))))
          (func $call (param "name" string) (param "arguments" string) (result (result $output (error $error)))
            (canon lift (core func $i "call") (memory (core memory $i "memory")) (realloc (core func $i "realloc"))))
          (instance $tool
            (export "kind" (type $kind)) (export "error" (type $error))
            (export "image" (type $image)) (export "output" (type $output))
            (export "call" (func $call)))
          (export "toolcrib:pack/tool@1.0.0" (instance $tool)))"#
    );
    wat::parse_str(text).unwrap()
}

fn run(project: &Project, bytes: impl AsRef<[u8]>) -> Ran {
    project.write("../pack.wasm", bytes);
    project.cli(&["run", "../pack.wasm", "go"])
}

#[test]
fn an_import_that_a_pack_may_not_have_is_refused() {
    let project = Project::new(&[]);
    for (import, remedy) in [
        ("toolcrib:pack/admin@1.0.0", "Only built-in packs may import that"),
        ("wasi:keyvalue/store@0.2.0", "Build it without that import"),
        ("evil:host/shell", "Build it without that import"),
        ("toolcrib:pack/workspace@1.1.0", "upgrade it"),
        // An interface that it may have, with a function that the interface has not.
        ("toolcrib:pack/workspace@1.0.0", "wants an import that this host does not have"),
    ] {
        let imports = format!(r#"(import "{import}" (instance (export "escape" (func))))"#);
        let ran = run(&project, with_manifest(component(&imports, ""), MANIFEST));
        assert!(ran.stderr.contains(import), "{ran:?}");
        ran.fails(3, remedy);
    }
    assert_eq!(run(&project, with_manifest(component("", ""), MANIFEST)).ok(), "hi\n");
}

#[test]
fn a_stranger_cannot_pose_as_a_built_in_pack() {
    let project = Project::new(&[]);
    let with = |manifest: &str| run(&project, with_manifest(component("", ""), manifest));
    with(&MANIFEST.replace("'raw'", "'test'")).fails(2, "`test` is the name of a built-in pack");
    with(&format!("{MANIFEST}[capabilities]\nadmin = ['registry']")).fails(3, "asks for `admin`");
    for (key, asking) in [
        ("sandbox.sites", "[sandbox]\nsites = true"),
        ("needs", "[needs.x]\ntitle = ''\nnames = []\ninstall = ''"),
        ("on_write", "params.path.type = 'string'\non_write = { modes = [], paths = [], failure = '' }"),
        ("all_machines", "all_machines = true"),
        ("role", "params.on = { type = 'string', role = 'machine' }"),
        ("role", "params.id = { type = 'string', role = 'job' }"),
    ] {
        with(&format!("{MANIFEST}{asking}")).fails(3, &format!("asks for `{key}`"));
    }
    // These give it nothing.
    let own = "params.line = { type = 'string', role = 'shell' }\n[sandbox]\nbare = true\nhide_tracked = true";
    assert_eq!(with(&format!("{MANIFEST}{own}")).ok(), "hi\n");
}

#[test]
fn code_that_runs_at_start_is_limited_and_does_not_run_for_listing() {
    let project = Project::new(&[]);
    project.config("[limits]\ncpu = '100ms'");
    run(&project, with_manifest(component("", "(func $spin (loop br 0)) (start $spin)"), MANIFEST))
        .fails(1, "processor time");
    run(&project, with_manifest(component("", "(memory 60000)"), MANIFEST)).fails(1, "more than 256 MiB of memory");

    project.write("../pack.wasm", with_manifest(component("", "(func $trap unreachable) (start $trap)"), MANIFEST));
    let mut server = project.serve("2025-11-25", &["--pack", "../pack.wasm"]);
    assert!(server.tools().iter().any(|tool| tool["name"] == "raw_go"));
    assert!(server.ok("tools_describe", serde_json::json!({ "name": "raw.go" })).starts_with("raw_go (safe)"));
    assert_eq!(server.call("raw_go", serde_json::json!({}))["isError"], true);
}

#[test]
fn a_file_that_is_no_pack_gets_its_cause() {
    let project = Project::new(&[]);
    let whole = Probe::new().bytes();
    for (bytes, cause) in [
        (Vec::new(), "is not a WebAssembly component"),
        (b"<html>Not found</html>".to_vec(), "is not a WebAssembly component"),
        (wat::parse_str("(module)").unwrap(), "a core WebAssembly module"),
        (whole[..whole.len() / 2].to_vec(), "is damaged"),
        (component("", ""), "has no manifest"),
        (with_manifest(whole, MANIFEST), "several manifests"),
        (with_manifest(wat::parse_str("(component)").unwrap(), MANIFEST), "does not export"),
        (with_manifest(component("", ""), &MANIFEST.replace("tier", "teir")), "line 7: unknown key `teir`"),
    ] {
        run(&project, bytes).fails(2, cause);
    }
    run(&project, with_manifest(component("", "(func (result i32))"), MANIFEST)).fails(1, "cannot be compiled");
    project.cli(&["run", "absent.wasm", "go"]).fails(2, "`absent.wasm`: cannot read it");
    project.cli(&["run", "/dev/zero", "go"]).fails(2, "not a regular file");
    fs::File::create(project.path("huge.wasm")).unwrap().set_len(129 << 20).unwrap();
    project.cli(&["run", "huge.wasm", "go"]).fails(2, "larger than the 128 MiB");
}

/// A project with a cache of its own, and whether a call there has to compile.
fn with_own_cache() -> (Project, impl Fn(&Project) -> bool) {
    let mut project = Project::new(&[]);
    project.folders.cache = project.path("../cache");
    project.write("../pack.wasm", with_manifest(component("", ""), MANIFEST));
    let compiles = |project: &Project| {
        let ran = Ran::of(project.command(&["run", "../pack.wasm", "go"]).env("TOOLCRIB_LOG", "info"), b"");
        let compiled = ran.stderr.contains("compiling the pack");
        assert_eq!(ran.ok(), "hi\n");
        compiled
    };
    (project, compiles)
}

fn entries(project: &Project) -> Vec<PathBuf> {
    let files = fs::read_dir(project.path("../cache/compiled-1")).unwrap().map(|entry| entry.unwrap().path());
    files.filter(|file| file.extension().is_none()).collect()
}

#[test]
fn a_damaged_cache_is_compiled_again() {
    let (project, compiles) = with_own_cache();
    assert!(compiles(&project) && !compiles(&project));
    let entry = entries(&project).remove(0);
    let good = fs::read(&entry).unwrap();
    // One that wasmtime itself would load without noticing: the tool would return "ho".
    let mut altered = good.clone();
    altered[good.windows(4).position(|window| window == b"\0hi\0").unwrap() + 2] = b'o';

    project.cli(&["run", &Probe::new().save(&project, "probe.wasm"), "safe", SAY_HELLO]).ok();
    let other_packs = fs::read(entries(&project).into_iter().find(|file| *file != entry).unwrap()).unwrap();
    for damaged in [altered, good[..good.len() / 2].to_vec(), Vec::new(), other_packs] {
        fs::write(&entry, damaged).unwrap();
        assert!(compiles(&project) && !compiles(&project));
    }
}

#[test]
fn a_cache_that_others_can_write_or_that_cannot_be_made_is_not_used() {
    let (project, compiles) = with_own_cache();
    assert!(compiles(&project));
    fs::set_permissions(project.path("../cache/compiled-1"), fs::Permissions::from_mode(0o777)).unwrap();
    assert!(compiles(&project) && compiles(&project));

    fs::remove_dir_all(project.path("../cache")).unwrap();
    project.write("../cache", "a file in the way");
    assert!(compiles(&project));
}

#[test]
fn a_pack_runs_where_address_space_is_limited() {
    let (project, _) = with_own_cache();
    let mut shell = project.program("sh");
    shell.args(["-c", "ulimit -v 8000000 && exec \"$0\" run ../pack.wasm go"]).arg(Project::binary());
    assert_eq!(Ran::of(&mut shell, b"").ok(), "hi\n");
}

#[test]
fn the_built_in_packs_are_as_they_are_described() {
    let folders = Project::new(&[]).folders.clone();
    let read = Host::builder(folders.clone()).built_in(toolcrib_builtin::PACKS).build().unwrap();
    let described = Host::builder(folders).built_in_described(toolcrib_builtin::DESCRIBED).build().unwrap();
    let facts = |(pack, grant): (&Pack, _)| {
        let (imports, assets) = (Vec::from_iter(pack.imports()), Vec::from_iter(pack.assets()));
        format!("{:?} {} {imports:?} {assets:?} {} {grant:?}", pack.manifest(), pack.digest(), pack.is_plain())
    };
    assert_eq!(described.packs().count(), toolcrib_builtin::PACKS.len());
    described.packs().map(facts).zip(read.packs().map(facts)).for_each(|(said, found)| assert_eq!(said, found));
}
