//! Files that are cut short, corrupt, huge or built to mislead.

use super::{assert_has, built, called, listed, run, text};
use crate::sec::corrupted;
use crate::support::{Agent, ErrorKind, Value, json};

const FIXTURES: [&str; 11] = [
    "x86_64.elf",
    "x86.so",
    "ppc.elf",
    "arm64.o",
    "x86.exe",
    "arm64.exe",
    "x86_64.dll",
    "x86_64.macho",
    "arm64.macho",
    "arm64.dylib",
    "universal",
];

/// The data, or none after an error of the tool's own: not a trap or a limit.
#[track_caller]
fn outcome(agent: &Agent, tool: &str, what: &str) -> Option<Value> {
    match agent.call(tool, json!({ "path": "damaged" })) {
        Ok(output) => {
            let data: Value = serde_json::from_str(&output.data.unwrap()).unwrap();
            assert_eq!(output.text.starts_with("[Partial: "), data["partial"] != json!([]), "{what}");
            Some(data)
        }
        Err(error) => {
            let ours = error.kind == ErrorKind::NotFound
                || error.kind == ErrorKind::Failed
                    && ["damaged ", "It has no", "Its code is"].iter().any(|it| error.message.starts_with(it));
            assert!(ours, "{tool} on {what}: {error:?}");
            None
        }
    }
}

fn find(bytes: &[u8], part: &[u8]) -> usize {
    bytes.windows(part.len()).position(|window| window == part).unwrap()
}

fn put(bytes: &mut [u8], at: usize, words: &[u32]) {
    let new = Vec::from_iter(words.iter().flat_map(|word| word.to_le_bytes()));
    bytes[at..at + new.len()].copy_from_slice(&new);
}

fn word(bytes: &[u8], at: usize) -> u32 {
    u32::from_le_bytes(bytes[at..at + 4].try_into().unwrap())
}

fn section(agent: &Agent, path: &str, name: &str) -> Value {
    listed(agent, path, "sections").into_iter().find(|it| it["name"] == name).unwrap()
}

#[test]
fn every_truncation_is_an_error_or_marked() {
    let project = built::project();
    let (agent, mut random) = (project.agent(), fastrand::Rng::with_seed(9));
    for path in FIXTURES {
        let bytes = project.bytes(path);
        // lld pads a PE after its last table, and no header declares that.
        let end =
            if path.ends_with(".exe") { bytes.iter().rposition(|byte| *byte != 0).unwrap() + 1 } else { bytes.len() };
        let lengths = (0..24).map(|index| random.usize(..if index < 8 { 700 } else { end }));
        for length in lengths.chain([end - 1]) {
            project.write("damaged", &bytes[..length]);
            for tool in ["sec.binary", "sec.disasm"] {
                let what = format!("{length} bytes of {path}");
                assert!(
                    outcome(&agent, tool, &what).is_none_or(|data| data["partial"] != json!([])),
                    "{tool} on {what}"
                );
            }
        }
    }
}

#[test]
fn corruption_never_traps() {
    let project = built::project();
    let (agent, mut random) = (project.agent(), fastrand::Rng::with_seed(9));
    let before = listed(&agent, "x86.exe", "imports");
    for path in FIXTURES {
        let (bytes, mut noticed) = (project.bytes(path), 0);
        for round in 0..40 {
            project.write("damaged", corrupted(&bytes, &mut random));
            let what = format!("round {round} of {path}");
            noticed +=
                usize::from(outcome(&agent, "sec.binary", &what).is_none_or(|data| data["partial"] != json!([])));
            outcome(&agent, "sec.disasm", &what);
        }
        assert!(noticed > 0, "{path}");
    }
    assert_eq!(listed(&agent, "x86.exe", "imports"), before);
}

#[test]
fn one_damaged_table_leaves_the_others() {
    let project = built::project();
    let agent = project.agent();
    let mut elf = project.bytes("x86_64.elf");
    put(&mut elf, 0x28, &[0x7fff_0000]);
    let mut pe = project.bytes("x86_64.exe");
    let imports = word(&pe, 0x3c) as usize + 24 + 112 + 8;
    put(&mut pe, imports, &[0x7fff_0000]);
    for (bytes, parts) in [
        (elf, ["[Partial: could not read all of the section headers", "till_open"]),
        (pe, ["[Partial: could not read all of the imports", "late.dll, delayed (1): late"]),
    ] {
        project.write("damaged", bytes);
        let shown = agent.ok("sec.binary", json!({ "path": "damaged" }));
        assert_has(&shown, &parts);
        assert!(!shown.contains("imphash"));
    }
}

#[test]
fn tables_that_loop_or_overlap_are_given_up() {
    let project = built::project();
    let agent = project.agent();

    // A trie whose root is its own child.
    let mut dylib = project.bytes("arm64.dylib");
    let command = find(&dylib, &[0x33, 0, 0, 0x80, 16, 0, 0, 0]);
    let trie = word(&dylib, command + 8) as usize;
    dylib[trie..trie + 5].copy_from_slice(b"\0\x01a\0\0");

    // Thousands of libraries, which all take the same thousands of imports.
    let mut pe = project.bytes("x86.dll");
    let (header, start, rows) = (word(&pe, 0x3c) as usize, pe.len(), 4000);
    let address = 0x10_0000;
    pe.resize(start + rows * 24 + 64, 0);
    let (lookups, size) = (address + rows as u32 * 20 + 20, (pe.len() - start) as u32);
    for row in 0..rows {
        put(&mut pe, start + row * 20, &[lookups, 0, 0, lookups, lookups]);
        put(&mut pe, start + rows * 20 + 20 + row * 4, &[0x8000_0041]);
    }
    let data = find(&pe, b".data\0");
    put(&mut pe, data + 8, &[size, address, size, start as u32]);
    put(&mut pe, header + 24 + 96 + 8, &[address, size]);

    for (bytes, part) in [(dylib, "exports"), (pe, "imports")] {
        project.write("damaged", bytes);
        let shown = agent.ok("sec.binary", json!({ "path": "damaged", "part": part }));
        assert_has(&shown, &[&format!("[Partial: could not read all of the {part}: its rows loop or overlap]")]);
    }
}

#[test]
fn a_file_larger_than_memory_is_read_whatever_it_declares() {
    let project = built::project();
    let agent = project.agent();
    let mut bytes = project.bytes("x86_64.elf");
    let sections = listed(&agent, "x86_64.elf", "sections");
    let table = word(&bytes, 0x28) as usize;
    for name in [".strtab", ".comment"] {
        let index = sections.iter().position(|it| it["name"] == name).unwrap() + 1;
        put(&mut bytes, table + index * 64 + 32, &[590 << 20]);
    }
    let write = |bytes: &[u8]| {
        project.write("huge", bytes);
        std::fs::File::options().write(true).open(project.path("huge")).unwrap().set_len(600 << 20).unwrap();
    };
    write(&bytes);
    assert_eq!(listed(&agent, "huge", "symbols"), listed(&agent, "x86_64.elf", "symbols"));
    assert_has(&agent.ok("sec.binary", json!({ "path": "huge" })), &["~0.0", "overlay: "]);
    assert_has(&agent.ok("sec.disasm", json!({ "path": "huge", "symbol": "main" })), &["; twice"]);

    // Nine million sections, by the count that the first row may hold.
    bytes[0x3c..0x3e].fill(0);
    put(&mut bytes, table + 32, &[9_000_000]);
    write(&bytes);
    assert_has(&agent.ok("sec.binary", json!({ "path": "huge" })), &["there are more than 65,536", "till_open"]);
}

#[test]
fn a_false_section_header_does_not_hide_the_code_that_runs() {
    let project = built::project();
    let agent = project.agent();
    let mut bytes = project.bytes("x86_64.elf");
    let offset = section(&agent, "x86_64.elf", ".text")["offset"].as_u64().unwrap();
    let table = word(&bytes, 0x28) as usize;
    let field = table + find(&bytes[table..], &offset.to_le_bytes());
    put(&mut bytes, field, &[64]);
    project.write("lying", bytes);
    let code = |path| called(&agent, "sec.disasm", json!({ "path": path, "limit": 8 })).1["instructions"].take();
    assert_eq!(code("lying"), code("x86_64.elf"));
}

#[test]
fn names_cannot_steer_a_terminal_or_flood_a_page() {
    let project = built::project();
    let agent = project.agent();
    let mut bytes = project.bytes("x86_64.elf");
    for name in ["till_open", ".text", "libtill", "twice", "/opt/till"] {
        let at = find(&bytes, name.as_bytes());
        bytes[at + 1..at + 3].copy_from_slice(b"\x1b\n");
    }
    project.write("sly", bytes);
    let parts = ["summary", "sections", "imports", "symbols"]
        .map(|part| ("sec.binary", json!({ "path": "sly", "part": part })));
    for (tool, arguments) in parts.into_iter().chain([("sec.disasm", json!({ "path": "sly" }))]) {
        let shown = agent.ok(tool, arguments);
        assert!(shown.contains("\\u{1b}\\n") && !shown.contains('\x1b'), "{shown}");
    }

    project.write("long.c", String::from_iter((0..30).map(|index| format!("int n{index}{};", "x".repeat(9000)))));
    run(&project, "clang -target x86_64-linux-gnu -c long.c");
    let (shown, data) = called(&agent, "sec.binary", json!({ "path": "long.o", "part": "exports" }));
    assert!(shown.contains("of 30 exports. Go on with offset=") && shown.len() < 30_000);
    assert!(text(&data["exports"][0]["name"]).ends_with("x…"));
}
