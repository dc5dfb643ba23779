//! Headers and lists, beside readelf and LLVM's tools.

use super::{assert_has, built, called, hex, listed, run, system, text};
use crate::support::{Agent, ErrorKind, Project, Value, json};

/// What follows `label` on each line that starts with it.
fn fields<'a>(output: &'a str, label: &str) -> Vec<&'a str> {
    output.lines().filter_map(|line| line.trim().strip_prefix(label)).map(str::trim).collect()
}

fn sorted<T: Ord>(rows: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut rows = Vec::from_iter(rows);
    rows.sort();
    rows
}

fn summary(agent: &Agent, path: &str) -> (String, Value) {
    let (shown, data) = called(agent, "sec.binary", json!({ "path": path }));
    assert_eq!(data["partial"], json!([]), "{path}");
    (shown, data)
}

fn agrees_with_readelf(project: &Project, agent: &Agent, path: &str) {
    let (_, data) = summary(agent, path);
    let real = run(project, &format!("readelf -W -h -l -d -n {path}"));
    assert_eq!(data["format"], fields(&real, "Class:")[0]);
    assert_eq!(data["big_endian"], real.contains("big endian"));
    assert_eq!(data["entry"].as_str().unwrap_or("0x0"), fields(&real, "Entry point address:")[0]);
    let after = |label: &str| -> Vec<_> {
        real.lines().filter_map(|line| Some(line.split_once(label)?.1.trim_matches(['[', ']', ' ']))).collect()
    };
    assert_eq!(data["libraries"], json!(after("Shared library:")));
    for (fact, label) in
        [("soname", "soname:"), ("runpath", "runpath:"), ("interpreter", "interpreter:"), ("build_id", "Build ID:")]
    {
        assert_eq!(data["facts"][fact], json!(after(label).first()), "{path}");
    }

    let real = run(project, &format!("readelf -W -t {path}"));
    let lines: Vec<_> = real.lines().skip_while(|line| !line.starts_with("  [ 1]")).collect();
    let real = lines.chunks_exact(3).map(|row| {
        let numbers: Vec<_> = row[1].split_whitespace().rev().skip(4).take(3).map(hex).collect();
        let flags =
            [("ALLOC", 'r'), ("WRITE", 'w'), ("EXEC", 'x')].map(|it| if row[2].contains(it.0) { it.1 } else { '-' });
        json!([row[0].split_once("] ").unwrap().1, numbers[2], numbers[1], numbers[0], String::from_iter(flags)])
    });
    let ours = listed(agent, path, "sections");
    let ours = ours
        .iter()
        .map(|it| json!([it["name"], hex(text(&it["address"])), it["offset"], it["size"], it["permissions"]]));
    assert_eq!(Vec::from_iter(ours), Vec::from_iter(real), "{path}");

    let real = run(project, &format!("readelf -W --sym-base=10 --dyn-syms {path}"));
    let rows = real.lines().map(|line| Vec::from_iter(line.split_whitespace()));
    let rows: Vec<_> =
        rows.filter(|row| row.len() >= 8 && row[0].ends_with(':') && !["Bind", "LOCAL"].contains(&row[4])).collect();
    assert!(rows.len() >= 3);
    for part in ["imports", "exports"] {
        let real = rows.iter().filter(|row| (row[6] == "UND") == (part == "imports"));
        let real = real.map(|row| (row[7].to_owned(), hex(row[1]), row[2].parse().unwrap(), row[4] == "WEAK"));
        let ours = listed(agent, path, part).into_iter().map(|it| {
            // readelf leaves the version off a symbol that only names it.
            let version = Some(text(&it["version"])).filter(|version| version.trim_start_matches('@') != it["name"]);
            let name = format!("{}{}", text(&it["name"]), version.unwrap_or_default());
            let weak = it["traits"].as_array().unwrap().contains(&json!("weak"));
            (name, it["address"].as_str().map_or(0, hex), it["size"].as_u64().unwrap_or(0), weak)
        });
        assert_eq!(Vec::from_iter(ours), Vec::from_iter(real), "{part} of {path}");
    }
}

#[test]
fn elf_agrees_with_readelf() {
    let project = built::project();
    system(&project);
    let agent = project.agent();
    for path in ["ls", "libc.so", "x86.elf", "x86.so", "arm64.elf", "ppc.elf", "ppc.so"] {
        agrees_with_readelf(&project, &agent, path);
    }
    assert_has(&summary(&agent, "ls").0, &["executable", "stack canary", "\n  libc.so.6 ("]);
    assert_has(&summary(&agent, "libc.so").0, &["shared library"]);
    let parts = ["ELF32 executable, ppc, big-endian\n", "in .text (r-x)", "hardening: PIE, NX, full RELRO\n"];
    assert_has(&summary(&agent, "ppc.elf").0, &parts);
    for path in ["arm64.elf", "x86_64.o"] {
        let real = run(&project, &format!("llvm-nm --defined-only --special-syms {path}"));
        let real = real.lines().filter(|line| !line.ends_with(" shop.c"));
        let real = real.map(|line| (hex(&line[..16]), line[19..].to_owned()));
        let ours = listed(&agent, path, "symbols").into_iter();
        let ours = ours.filter_map(|it| Some((hex(it["address"].as_str()?), text(&it["name"]).to_owned())));
        assert_eq!(sorted(ours), sorted(real));
    }
}

#[test]
fn elf_without_section_headers_lists_the_same() {
    let project = built::project();
    system(&project);
    let agent = project.agent();
    for path in ["ls", "libc.so", "x86.elf", "ppc.so"] {
        run(&project, &format!("llvm-objcopy --strip-sections {path} bare"));
        assert_has(&summary(&agent, "bare").0, &["segments (", "LOAD0"]);
        for part in ["imports", "exports"] {
            assert_eq!(listed(&agent, "bare", part), listed(&agent, path, part), "{part} of {path}");
        }
    }
}

#[test]
fn pe_agrees_with_llvm() {
    let project = built::project();
    let agent = project.agent();
    for (arch, format) in [("x86", "PE32"), ("x86_64", "PE32+"), ("arm64", "PE32+")] {
        let path = &format!("{arch}.exe");
        let (shown, data) = summary(&agent, path);
        let real = run(&project, &format!("llvm-readobj --file-headers {path}"));
        let base = hex(fields(&real, "ImageBase:")[0]);
        assert_eq!(hex(text(&data["entry"])), base + hex(fields(&real, "AddressOfEntryPoint:")[0]));
        assert_has(
            &shown,
            &[&format!("{format} executable, {arch}\n"), "ASLR", ", DEP, no CFG", "late.dll, delayed (1): late"],
        );
        let facts = json!({
            "image_base": format!("{base:#x}"),
            "subsystem": "console",
            "timestamp": "2023-11-14T22:13:20Z",
            "pdb": "C:\\shop.pdb",
            "certificate_table": "none",
            // What pefile gives for these imports.
            "imphash": "dff4a707dc06cafff0f5ae29bc58a07f",
        });
        assert_eq!(data["facts"], facts);

        let real = run(&project, &format!("llvm-readobj --sections {path}"));
        let ours = listed(&agent, path, "sections");
        let column = |label| fields(&real, label).into_iter().map(|field| field.split(' ').next().unwrap());
        let our = |key: &str| Vec::from_iter(ours.iter().map(|row| row[key].clone()));
        assert_eq!(our("name"), Vec::from_iter(column("Name:")));
        assert_eq!(
            our("address"),
            Vec::from_iter(column("VirtualAddress:").map(|it| format!("{:#x}", base + hex(it))))
        );
        assert_eq!(our("size"), Vec::from_iter(column("VirtualSize:").map(hex)));
        assert_eq!(our("offset"), Vec::from_iter(column("PointerToRawData:").map(hex)));

        let real = run(&project, &format!("llvm-readobj --coff-imports {path}"));
        let real = fields(&real, "Symbol:").into_iter().map(|row| match row.split_once(" (") {
            Some((name, _)) => name.to_owned(),
            None => format!("#{}", row.trim_matches(['(', ')'])),
        });
        let ours = listed(&agent, path, "imports");
        assert_eq!(Vec::from_iter(ours.iter().map(|it| text(&it["name"]))), Vec::from_iter(real));
        assert_eq!(ours.len(), 4);

        let path = &format!("{arch}.dll");
        let base = hex(text(&summary(&agent, path).1["facts"]["image_base"]));
        let real = run(&project, &format!("llvm-objdump -p {path}"));
        let real = real.lines().skip_while(|line| !line.trim().starts_with("Ordinal  ")).skip(1);
        let real =
            real.map(|line| Vec::from_iter(line.split_whitespace()).join(" ")).filter(|row| !row.ends_with(" 0"));
        let ours = listed(&agent, path, "exports").into_iter().map(|it| {
            let name = Some(text(&it["name"])).filter(|name| !name.starts_with('#')).unwrap_or_default();
            match it["forward"].as_str() {
                Some(forward) => format!("{} {name} (forwarded to {forward})", it["ordinal"]),
                None => format!("{} {:#x} {name}", it["ordinal"], hex(text(&it["address"])) - base).trim().to_owned(),
            }
        });
        assert_eq!(sorted(ours), sorted(real));
        assert_has(&summary(&agent, path).0, &[" DLL, ", "exported as: till.dll", "exports (5)", "#9"]);
    }
}

#[test]
fn a_pe_shows_what_follows_it() {
    let project = built::project();
    let mut bytes = project.bytes("x86_64.dll");
    let end = bytes.len();
    bytes.resize(end + 1024, 7);
    let directories = usize::from(bytes[0x3c]) + 24 + 112;
    for (index, address, size) in [(4, end + 1000, 24), (14, 0x1000, 72)] {
        let row = [address as u32, size].map(u32::to_le_bytes);
        bytes[directories + index * 8..][..8].copy_from_slice(row.as_flattened());
    }
    project.write("signed.dll", bytes);
    let real = run(&project, "llvm-readobj --file-headers signed.dll");
    assert_eq!([fields(&real, "CertificateTableSize:"), fields(&real, "CLRRuntimeHeaderSize:")], [["0x18"], ["0x48"]]);
    let parts = [&format!("overlay: 1000 bytes at {end:#x}"), "certificate table: 24 bytes", "runtime: .NET"];
    assert_has(&summary(&project.agent(), "signed.dll").0, &parts);
}

#[test]
fn mach_o_agrees_with_llvm() {
    let project = built::project();
    let agent = project.agent();
    for path in ["x86_64.macho", "arm64.macho", "x86_64.dylib", "arm64.dylib"] {
        let real = run(&project, &format!("llvm-readobj --sections {path}"));
        let ours = listed(&agent, path, "sections");
        let column = |label| fields(&real, label).into_iter().map(|field| field.split(' ').next().unwrap());
        let our = |key: &str| Vec::from_iter(ours.iter().map(|row| row[key].clone()));
        assert_eq!(
            our("name"),
            Vec::from_iter(column("Segment:").zip(column("Name:")).map(|(a, b)| format!("{a},{b}")))
        );
        assert_eq!(our("address"), Vec::from_iter(column("Address:").map(str::to_lowercase)));
        assert_eq!(our("size"), Vec::from_iter(column("Size:").map(hex)));
        assert_eq!(our("offset"), Vec::from_iter(column("Offset:").map(|it| it.parse::<u64>().unwrap())));

        // llvm-nm reads the symbol table, where the tool reads dyld's.
        let real = run(&project, &format!("llvm-nm --extern-only --defined-only {path}"));
        let ours = listed(&agent, path, "exports");
        let ours = ours.iter().map(|it| (hex(text(&it["address"])), text(&it["name"])));
        assert_eq!(sorted(ours), sorted(real.lines().map(|line| (hex(&line[..16]), &line[19..]))));
    }
    for arch in ["x86_64", "arm64"] {
        let path = &format!("{arch}.macho");
        let real = run(&project, &format!("llvm-nm -m --undefined-only {path}"));
        let real =
            fields(&real, "(undefined) external").into_iter().filter_map(|it| it.strip_suffix(" (from libtill)"));
        let ours = listed(&agent, path, "imports");
        let ours = sorted(ours.iter().filter(|it| it["library"] == "@rpath/libtill.dylib").map(|it| text(&it["name"])));
        assert_eq!((ours.len(), ours), (3, sorted(real)));

        let (shown, data) = summary(&agent, path);
        assert_has(&shown, &[&format!("Mach-O executable, {arch}\n"), "PIE", "macOS 13.0", "rpath: /opt/till"]);
        let main = listed(&agent, path, "symbols").into_iter().find(|it| it["name"] == "_main").unwrap();
        assert_eq!(data["entry"], main["address"]);

        let real = run(&project, &format!("llvm-objdump --macho --private-headers --arch={arch} universal"));
        let (_, slice) = called(&agent, "sec.binary", json!({ "path": "universal", "arch": arch }));
        assert_eq!(slice["facts"]["uuid"], fields(&real, "uuid")[0].replace('-', "").to_lowercase());
        assert_eq!(slice["facts"]["slices"], "x86_64, arm64");
        assert_eq!(
            [&slice["entry"], &slice["counts"], &slice["partial"]],
            [&data["entry"], &data["counts"], &json!([])]
        );
    }
    agent.fails(
        "sec.binary",
        json!({ "path": "universal", "arch": "x86" }),
        ErrorKind::NotFound,
        "only for x86_64, arm64",
    );
}

#[test]
fn entropy_tells_packed_sections_from_plain() {
    let project = built::project();
    project.write("every", Vec::from_iter((0..=255).cycle().take(17 << 20)));
    project.write("four", "abcd".repeat(100));
    run(&project, "llvm-objcopy --add-section .every=every --add-section .four=four x86.elf more");
    let shown = project.agent().ok("sec.binary", json!({ "path": "more", "part": "sections" }));
    let last = |name| fields(&shown, name)[0].rsplit(' ').next().unwrap();
    assert_eq!([last(".every"), last(".four")], ["~8.00", "2.00"]);
}

#[test]
fn lists_come_in_pages() {
    let project = Project::new(&[]);
    system(&project);
    let agent = project.agent();
    let all = listed(&agent, "libc.so", "exports");
    let (shown, data) = called(&agent, "sec.binary", json!({ "path": "libc.so", "part": "exports", "offset": 201 }));
    assert_eq!(data["exports"], json!(all[200..400]));
    assert_has(&shown, &[&format!("201-400 of {} exports. Go on with offset=401.", all.len())]);
    let (_, data) = called(&agent, "sec.binary", json!({ "path": "libc.so", "part": "exports", "pattern": "PRINTF" }));
    assert_eq!(data["total"], all.iter().filter(|it| text(&it["name"]).contains("printf")).count());
    assert!(summary(&agent, "libc.so").0.len() < 5000);
}

#[test]
fn other_files_are_named_for_what_they_are() {
    let project = Project::new(&[("script", "#!/bin/sh\necho\n"), ("empty", ""), ("zip", "PK\x03\x04\0\0")]);
    project.write("class", b"\xca\xfe\xba\xbe\0\0\0\x34\0\0");
    project.write("dos", [&b"MZ"[..], &[0; 100]].concat());
    let agent = project.agent();
    for (path, words) in [
        ("script", "text, starting `#!/bin/sh`"),
        ("empty", "empty"),
        ("zip", "zip archive"),
        ("class", "Java"),
        ("dos", "DOS"),
    ] {
        agent.fails("sec.binary", json!({ "path": path }), ErrorKind::Failed, words);
    }
    agent.fails("sec.disasm", json!({ "path": "zip" }), ErrorKind::Failed, "raw=true");
}
