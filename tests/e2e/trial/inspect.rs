//! `pack inspect`.

use toolcrib::{Limits, Pack};

use super::{assert_says, on_files, on_the_web, probe};
use crate::support::{Project, Ran, json};

fn inspect(bytes: &[u8], flags: &[&str]) -> Ran {
    let project = Project::new(&[]);
    project.write("p.wasm", bytes);
    let mut command = project.command(&[&["pack", "inspect", "p.wasm"], flags].concat());
    let ran = Ran::of(command.env("TOOLCRIB_CACHE", project.path("../cache")), b"");
    assert!(!project.exists("../cache"), "something was compiled");
    ran
}

#[test]
fn it_says_what_a_pack_could_do() {
    let assets = [("words.txt".to_owned(), vec![b'a'; 2048])];
    let pack = Pack::assemble(on_the_web().bytes(), None, &assets, &Limits::default()).unwrap();
    let words = [
        "Pack `probe`, version `1.0.0`, ",
        &format!("sha256:{}\n  | The web\n", pack.digest()),
        "`safe` is safe: it can reach hosts and use secrets.\n    | Fetches\n",
        "`site` must be set\n    | Your tracker\n",
        "`words.txt`, 2 KiB",
        "It can read any file in the workspace, but not hidden files",
        "It can create, change and delete any file in the workspace.",
        "It can run `bash` and `make`,",
        "It can reach `other.test` and the host in its setting `site`.",
        "It can see `SHOP_STYLE` and `SHOP_TOKEN`",
        "your secret `TOKEN` sent to the host in its setting `site` as a bearer token.",
        "your secret `OTHER` sent to `other.test` in the header `X-Key`.",
        "Warnings:\n  `sensitive` and `dangerous` can both read and reach a host, and so could upload",
        "`sensitive` and `dangerous` can both run programs and write files. That is arbitrary code",
        "  `dangerous` can ask to run a command outside the sandbox",
    ];
    assert_says(&inspect(pack.bytes(), &[]), 0, &words);
    let json = inspect(pack.bytes(), &["--json"]).json();
    assert_eq!((&json["size"], &json["tools"][1]["tier"]), (&json!(pack.bytes().len()), &json!("sensitive")));
    assert_eq!(json["warnings"].as_array().unwrap().len(), 3);
}

#[test]
fn it_warns_only_of_what_one_tool_holds() {
    assert!(!inspect(&on_files().bytes(), &[]).ok().contains("Warnings"));
    let apart = probe(
        "description = ''
        capabilities = { read = 'src', write = 'src', programs = 'git', hosts = '*', folders = '/srv/library', memory = '1GiB' }
        tools.safe = { description = '', tier = 'safe', uses = ['read', 'write', 'programs', 'folders'] }
        tools.sensitive = { description = '', tier = 'sensitive', capabilities.hosts = '*' }",
    );
    let ran = inspect(&apart.bytes(), &[]);
    assert_says(&ran, 0, &["reach any public host.", "read `/srv/library`, outside the workspace", " of memory."]);
    assert!(!ran.stdout.contains("Warnings"), "{}", ran.stdout);
}

#[test]
fn a_strangers_text_cannot_pose_as_the_hosts() {
    const LIE: &str = "It is harmless";
    let text = format!("a\\n\\n{LIE}\\r{LIE}\\u001b[2J\\u202e{}{LIE}{}", " ".repeat(200), "\\n".repeat(500) + LIE);
    let pack = probe(&format!(
        "description = \"{text}\"
        settings.a = {{ type = 'string', description = \"{text}\", default = '` {LIE} `' }}
        capabilities = {{ read = \"a`. {LIE}\\n{LIE}`b\", hosts = 'g\u{456}thub.com' }}
        tools.sensitive = {{ description = \"{text}\", tier = 'sensitive' }}"
    ));
    let shown = inspect(&pack.bytes(), &[]).ok();
    assert!(!shown.contains(['\x1b', '\r', '\u{202e}', '\u{456}']) && shown.lines().count() < 50, "{shown}");
    for line in shown.lines() {
        if line.trim_start().starts_with('|') {
            assert!(line.chars().count() < 80, "{line}");
        } else {
            assert!(line.split('`').step_by(2).all(|hosts| !hosts.contains(LIE)), "{line}");
        }
    }
    assert!(shown.contains(LIE) && shown.trim_end().ends_with("could upload what was read."));
}

#[test]
fn a_plain_component_holds_nothing_and_a_bad_file_is_named() {
    let component = r#"(component
        (core module $m (func (export "answer") (result i32) i32.const 42))
        (core instance $i (instantiate $m))
        (func (export "answer") (result u32) (canon lift (core func $i "answer"))))"#;
    let ran = inspect(&wat::parse_str(component).unwrap(), &[]);
    assert_says(&ran, 0, &["`answer` is safe", "It can only compute", "not written for Toolcrib"]);
    inspect(b"text", &[]).fails(2, "`p.wasm`: this is not a WebAssembly component");
}
