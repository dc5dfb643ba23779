//! Instructions, beside objdump and llvm-objdump.

use super::{assert_has, built, called, hex, listed, run, system, text};
use crate::support::{Agent, ErrorKind, Project, Value, json};

/// One spelling for what disassemblers write differently, without prefixes.
fn mnemonic(text: &str) -> String {
    const PREFIXES: [&str; 12] =
        ["cs", "ds", "data16", "notrack", "bnd", "lock", "rep", "repz", "repe", "repnz", "repne", "addr32"];
    let mut words = text.split_whitespace().skip_while(|word| PREFIXES.contains(word));
    match words.next().unwrap_or_default() {
        "movabs" => "mov",
        "b.hs" => "b.cs",
        "b.lo" => "b.cc",
        "orr" if text.contains("zr, #") => "mov",
        "xchg" if words.collect::<String>() == "ax,ax" => "nop",
        word if ["stos", "movs", "scas", "cmps", "lods"]
            .iter()
            .any(|it| word.strip_prefix(it).is_some_and(|it| it.len() == 1)) =>
        {
            &word[..4]
        }
        word => word,
    }
    .into()
}

/// Compares addresses, bytes and mnemonics from the start of a section, and returns how many instructions that was.
fn agrees(project: &Project, agent: &Agent, tool: &str, path: &str, section: &str) -> usize {
    let (_, data) = called(agent, "sec.disasm", json!({ "path": path, "section": section, "limit": 8000 }));
    assert_eq!(data["partial"], json!([]));
    let stop = data["next"].as_str().map(|next| format!("--stop-address={next}")).unwrap_or_default();
    let real = run(project, &format!("{tool} -d -z --section={section} {stop} {path}"));
    let real: Vec<_> = (real.lines().filter_map(|line| {
        let (address, rest) = line.trim().split_once(':').filter(|it| !it.0.contains([' ', '.']) && it.0 != path)?;
        let (bytes, instruction) = rest.trim().split_once('\t')?;
        // Some versions show an ARM instruction as one number.
        let bytes = match bytes.trim() {
            word if word.len() == 8 && !word.contains(' ') => format!("{:08x}", (hex(word) as u32).swap_bytes()),
            bytes => bytes.replace(' ', ""),
        };
        Some((hex(address), bytes, mnemonic(instruction)))
    }))
    .collect();
    let ours = data["instructions"].as_array().unwrap();
    let ours =
        ours.iter().map(|it| (hex(text(&it["address"])), text(&it["bytes"]).to_owned(), mnemonic(text(&it["text"]))));
    assert_eq!(ours.len(), real.len(), "{path}");
    let differences: Vec<_> = ours.zip(&real).filter(|(ours, real)| ours != *real).take(20).collect();
    assert!(differences.is_empty(), "{path}: {differences:x?}");
    real.len()
}

#[test]
fn instructions_agree_with_objdump() {
    let project = built::project();
    system(&project);
    let agent = project.agent();
    let gnu = "objdump -M intel --insn-width=15";
    let llvm = "llvm-objdump --x86-asm-syntax=intel";
    let (native, x86) = if cfg!(target_arch = "x86_64") { (gnu, gnu) } else { ("objdump", llvm) };
    for (tool, path) in [(native, "ls"), (native, "libc.so"), (x86, "x86.sums"), (llvm, "arm64.sums")] {
        assert!(agrees(&project, &agent, tool, path, ".text") > 1500, "{path}");
    }
    for path in ["x86.exe", "x86_64.exe", "arm64.exe", "x86_64.macho", "arm64.macho"] {
        assert!(agrees(&project, &agent, llvm, path, if path.ends_with("exe") { ".text" } else { "__text" }) > 15);
    }
}

#[test]
fn calls_are_named_as_objdump_names_them() {
    let project = Project::new(&[]);
    system(&project);
    let (_, data) = called(&project.agent(), "sec.disasm", json!({ "path": "ls", "section": ".text", "limit": 3000 }));
    let real = run(&project, &format!("objdump -d --section=.text --stop-address={} ls", text(&data["next"])));
    let real = real.lines().filter_map(|line| line.strip_suffix("@plt>")?.rsplit_once('<'));
    let real: Vec<_> = real.map(|(start, name)| (hex(start.split(':').next().unwrap().trim()), name)).collect();
    let ours = data["instructions"].as_array().unwrap().iter();
    let ours = ours.filter_map(|it| Some((hex(text(&it["address"])), text(&it["refers"]).strip_suffix("@plt")?)));
    assert!(real.len() > 50);
    assert_eq!(Vec::from_iter(ours), real);
}

#[test]
fn the_entry_point_shows_its_calls_and_strings_in_every_format() {
    let project = built::project();
    let agent = project.agent();
    for (path, parts) in [
        ("x86.elf", &["\nmain:\n", "; till_open@plt", "; twice"][..]),
        ("x86_64.elf", &["; \"front till\"", "; till_open@plt", "; twice"]),
        ("arm64.elf", &["; \"front till\"", "; till_open@plt", "; twice"]),
        ("x86.exe", &["\n_main:\n", "; till.dll!till_open", "; _twice"]),
        ("x86_64.exe", &["front", "; till.dll!till_open", "; till.dll!#9"]),
        ("arm64.exe", &["; till.dll!till_open", "; twice"]),
        ("x86_64.macho", &["; \"front till\"", "; _till_open", "; _twice"]),
        ("arm64.macho", &["; \"front till\"", "; _till_open", "; _twice"]),
    ] {
        assert_has(&agent.ok("sec.disasm", json!({ "path": path })), parts);
    }
    let code = |arguments| agent.ok("sec.disasm", arguments);
    assert_eq!(code(json!({ "path": "universal", "arch": "arm64" })), code(json!({ "path": "arm64.macho" })));
    run(&project, "llvm-objcopy --strip-sections x86_64.elf bare");
    assert_has(&code(json!({ "path": "bare" })), &["in LOAD", "; till_open@plt"]);
    assert_has(&code(json!({ "path": "x86_64.elf", "syntax": "att" })), &["%rdi"]);
    agent.fails("sec.disasm", json!({ "path": "ppc.elf" }), ErrorKind::Failed, "Its code is ppc");
}

#[test]
fn a_function_stops_at_its_end_and_a_page_says_how_to_go_on() {
    let project = built::project();
    let agent = project.agent();
    let code = |arguments| called(&agent, "sec.disasm", arguments);
    let rows = |data: &Value| data["instructions"].as_array().unwrap().clone();
    let symbol = listed(&agent, "x86_64.elf", "symbols").into_iter().find(|it| it["name"] == "twice").unwrap();
    let (shown, whole) = code(json!({ "path": "x86_64.elf", "symbol": "twice" }));
    assert_eq!(symbol["size"], rows(&whole).iter().map(|it| text(&it["bytes"]).len() / 2).sum::<usize>());
    assert!(shown.ends_with("ret\n[End of the function.]"), "{shown}");

    let (shown, first) = code(json!({ "path": "x86_64.elf", "symbol": "twice", "limit": 2 }));
    assert_has(&shown, &[&format!("Go on with address={}.", text(&first["next"]))]);
    let (shown, second) = code(json!({ "path": "x86_64.elf", "address": first["next"], "limit": 2 }));
    assert_has(&shown, &["from twice+0x"]);
    assert_eq!([rows(&first), rows(&second)].concat(), rows(&whole)[..4]);

    let (shown, _) = code(json!({ "path": "arm64.macho", "symbol": "twice" }));
    assert!(shown.ends_with("ret\n[The next symbol starts here.]"), "{shown}");
    let (shown, _) = code(json!({ "path": "x86_64.o", "symbol": "main" }));
    assert!(shown.contains("It is not linked") && !shown.contains(';'), "{shown}");

    for (arguments, words) in [
        (json!({ "path": "x86_64.elf", "symbol": "twi" }), "These contain it: twice"),
        (json!({ "path": "x86_64.exe", "symbol": "#9" }), "not here, but in till.dll"),
        (json!({ "path": "x86_64.dll", "symbol": "till_nap" }), "KERNEL32.Sleep"),
        (json!({ "path": "x86_64.elf", "address": "0xffffffffffffffff" }), "outside"),
        (json!({ "path": "x86_64.elf", "section": ".nothing" }), "No section"),
    ] {
        agent.fails("sec.disasm", arguments, ErrorKind::NotFound, words);
    }
    agent.fails("sec.disasm", json!({ "path": "x86.elf", "address": "4096" }), ErrorKind::InvalidArguments, "0x401000");
}

#[test]
fn a_variable_or_a_resolver_does_not_pass_for_the_function() {
    let source = "__thread int mine = 1; int coins = 7; int one(void) { return 1; }
        void *choose(void) { return one; } int chosen(void) __attribute__((ifunc(\"choose\")));";
    let project = Project::new(&[("till.c", source)]);
    run(&project, "cc -shared -fPIC till.c -o till.so");
    let (agent, of) = (project.agent(), |symbol| json!({ "path": "till.so", "symbol": symbol }));
    agent.fails("sec.disasm", of("mine"), ErrorKind::NotFound, "mine is a thread-local variable");
    assert_has(&agent.ok("sec.disasm", of("coins")), &[".data is not executable"]);
    assert_has(&agent.ok("sec.disasm", of("chosen")), &["This is a resolver"]);
    let plain = agent.ok("sec.disasm", of("one"));
    assert!(!plain.contains("resolver") && !plain.contains("executable"), "{plain}");
}

#[test]
fn raw_bytes_show_what_is_not_code() {
    let project = Project::new(&[]);
    project.write("x86", b"\x90\x06\x48\x31\xc0\xeb\xf9\xe8");
    project.write("arm", b"\xc0\x03\x5f\xd6\xff\xff\xff\xff\xfe\xff\xff\x17\x01");
    let agent = project.agent();
    let code = |path, arch, address| {
        agent.ok("sec.disasm", json!({ "path": path, "raw": true, "arch": arch, "address": address }))
    };
    let parts = [
        "0x0 90 nop\n0x1 06 (bad)\n0x2 4831c0 xor rax, rax\n0x5 ebf9 jmp 0\n0x7 e8 (bad)\n",
        "[2 could not be decoded",
    ];
    assert_has(&code("x86", "x86_64", "0"), &parts);
    assert_has(&code("x86", "x86", "0x1"), &["file\n0x1 06 push es\n0x2 48 dec eax\n"]);
    assert_has(
        &code("arm", "arm64", "0"),
        &["0x0 c0035fd6 ret\n0x4 ffffffff (bad)\n0x8 feffff17 b 0x0\n0xc 01 (bad)\n"],
    );
    agent.fails("sec.disasm", json!({ "path": "x86", "raw": true }), ErrorKind::InvalidArguments, "need arch");

    let mut noise = vec![0; 200_000];
    fastrand::Rng::with_seed(9).fill(&mut noise);
    project.write("noise", noise);
    for arch in ["x86", "x86_64", "arm64"] {
        let (_, data) =
            called(&agent, "sec.disasm", json!({ "path": "noise", "raw": true, "arch": arch, "limit": 100_000 }));
        assert!(data["instructions"].as_array().unwrap().len() > 30_000);
    }
}
