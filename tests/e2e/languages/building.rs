//! What `pack new` and `pack build` say when they cannot go on.

use crate::support::{Project, Ran};

fn scaffolded(language: &str) -> Project {
    let project = Project::new(&[]);
    project.cli(&["pack", "new", "--lang", language]).ok();
    project
}

#[track_caller]
fn assert_build_fails(project: &Project, words: &[&str]) {
    let ran = project.author(&["pack", "build"]);
    assert!(ran.status == 1 && words.iter().all(|words| ran.stderr.contains(words)), "wanted {words:?}: {ran:#?}");
    assert!(!project.exists("shop.wasm"));
}

#[test]
fn a_scaffold_overwrites_nothing() {
    let project = Project::new(&[("README.md", "mine"), ("My Tool/.git/HEAD", "")]);
    project.cli(&["pack", "new", "--lang", "js"]).fails(2, "is not empty: it holds `My Tool`");
    project.cli(&["pack", "new", "README.md", "--lang", "js"]).fails(2, "Cannot make a pack in `README.md`");
    assert!(project.text("README.md") == "mine" && !project.exists("pack.toml"));
    project.cli(&["pack", "new", "fs", "--lang", "js"]).fails(2, "built-in pack. Choose another with `--name`");
    project.cli(&["pack", "new", "a", "--lang", "js", "--name", "a\"b"]).fails(2, "is not a pack name");
    assert!(!project.exists("fs") && !project.exists("a"));
    assert_eq!(project.cli(&["--json", "pack", "new", "My Tool", "--lang", "js"]).json()["name"], "my-tool");
}

#[test]
fn the_folder_is_checked_before_any_tool_is_needed() {
    let project = scaffolded("python");
    let build =
        |args: &[&str]| Ran::of(project.command(&[&["pack", "build"], args].concat()).env("PATH", "/none"), b"");
    build(&[]).fails(1, "`python3`, which is not on PATH. Install Python");
    build(&["src"]).fails(2, "There is no pack.toml or pack.yaml in `src`");
    build(&["-o", "pack.toml"]).fails(2, "must end in `.wasm`");

    project.write("../private.txt", "not for publishing");
    project.link("assets/notes.txt", project.path("../private.txt"));
    build(&[]).fails(2, "an asset must be a file inside the pack's folder");
    project.write("src/index.js", "");
    build(&[]).fails(2, "both src/main.py and src/index.js");

    let manifest = project.text("pack.toml").replace("tier =", "teir =").replace('\n', "\r\n");
    let line = manifest.lines().position(|line| line.starts_with("teir")).unwrap() + 1;
    project.write(
        "pack.toml",
        format!("\u{feff}{manifest}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(),
    );
    build(&[]).fails(2, &format!("pack.toml`: line {line}: unknown key `teir`"));
}

#[test]
fn the_carried_sdk_changes_only_when_asked() {
    let project = scaffolded("js");
    let build =
        |args: &[&str]| Ran::of(project.command(&[&["pack", "build"], args].concat()).env("PATH", "/none"), b"");
    let (file, notice) = ("toolcrib-sdk/tools.txt", "`pack build --update-sdk` replaces it");
    let pins = project.text(file);
    project.write(file, pins.replace('\n', "\r\n"));
    assert!(!build(&[]).stderr.contains(notice));
    project.write(file, "older");
    assert!(build(&[]).stderr.contains(notice) && project.text(file) == "older");
    assert!(!build(&["--update-sdk"]).stderr.contains(notice) && project.text(file) == pins);
}

#[test]
fn python_names_a_native_extension_a_missing_function_and_an_early_call() {
    let project = scaffolded("python");
    let source = project.text("src/main.py");
    project.write("requirements.txt", "-r needs/all.txt # shared\n");
    project.write("needs/all.txt", "--requirement='base.txt'\n");
    project.write("needs/base.txt", "");
    project.write("src/main.py", source.replace("def count", "def tally"));
    assert_build_fails(&project, &["lists the tool `count`, and src/main.py has no function `count`"]);
    project.write("needs/base.txt", "rpds-py\n");
    project.write("src/main.py", format!("import tables\n{source}"));
    project.write("src/tables.py", "def table():\n    import rpds\n");
    assert_build_fails(
        &project,
        &["`rpds.rpds` is a native extension", "src/tables.py:2: import rpds", "rpds/__init__.py:"],
    );
    project.write("src/main.py", "import toolcrib\n\nSITE = toolcrib.settings()\n");
    assert_build_fails(&project, &["File \"src/main.py\", line 3", "with no host"]);
}

#[test]
fn javascript_names_a_node_built_in_a_missing_function_and_an_early_call() {
    let project = scaffolded("js");
    project.lend_js_tools(&project.root);
    let source = project.text("src/index.js");
    let package = r#"{ "type": "module", "dependencies": { "graceful-fs": "4.2.11" } }"#;
    project.write("package.json", package.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    project.author(&["pack", "build"]).fails(2, "package.json`: it is UTF-16, which npm cannot read. Save it as UTF-8");
    project.write("package.json", package);
    project.write("src/index.js", format!("import './files.js';\n{source}"));
    project.write("src/files.js", "import 'graceful-fs';\nimport './fast.node';\nimport 'left-out';\n");
    project.write("src/fast.node", "");
    let chain = "src/index.js -> src/files.js -> node_modules/graceful-fs/graceful-fs.js -> fs\n";
    let faults =
        ["`fs` is built into Node.js", chain, "`./fast.node` is a native extension", "`left-out` is not installed"];
    assert_build_fails(&project, &faults);
    project.write("src/index.js", source.replace("function count", "function tally"));
    assert_build_fails(&project, &["lists the tool `count`, and the pack exports no function `count`"]);
    project.write("src/index.js", "import { settings } from 'toolcrib';\nexport const site = settings();\n");
    assert_build_fails(&project, &["'settings' at the top level of a module"]);
}
