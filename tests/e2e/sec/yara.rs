//! `sec.yara`, beside Debian's `yara`.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::os::unix::fs::FileExt;

use super::{called, corrupted, real};
use crate::support::{Agent, ErrorKind, Project, Value, json};

/// Each rule whose name starts with `no_` must match nothing, and each other public one something.
const RULES: &str = r#"
import "elf"
import "pe"
import "math"
import "hash"
import "time"

private global rule has_bytes { condition: filesize > 0 }
global rule is_small { condition: filesize < 100MB }
private rule is_elf { condition: uint32be(0) == 0x7f454c46 }

rule text : one two { meta: by = "me" strings: $a = "GLIBC_" $b = "Usage" condition: any of them }
rule any_case { strings: $a = "gNu" nocase condition: $a }
rule wide_text { strings: $a = "Toolcrib" wide $b = "toolcrib" wide ascii nocase condition: all of them }
rule whole_word { strings: $a = "file" fullword condition: $a }
rule xored { strings: $a = "a harmless secret" xor $b = "harmless" xor(1-0x60) condition: all of them }
rule encoded { strings: $a = "This program cannot" base64 condition: $a }
rule jumps { strings: $a = { 47 4C 49 [1-3] 5F 32 } $b = { 2E ?? 65 78 7? 00 } condition: any of them }
rule alternatives { strings: $a = { 2E ( 64 61 74 61 | 62 73 73 | 72 ?? 64 61 ) } condition: $a }
rule regexes { strings: $a = /GLIBC_2\.[0-9]{1,2}/ $b = /\bstr(n?cmp|len)\b/ $c = /--[a-z]{4,12}=/i condition: 1 of them }
rule unfixed { strings: $a = /[a-z]{14}/ condition: $a }
rule hidden_string { strings: $a = "libc" private $ = "main" condition: all of them }
rule counts { strings: $a = { 00 00 00 00 } condition: #a > 2000 and #a in (0..64) > 1 }
rule placed { strings: $a = "ELF" $b = "ld-linux" condition: is_elf and $a at @a and $b in (0..4096) and !b == 8 }
rule each { strings: $a = ".text" $b = ".data" $c = "absent!" condition: for 2 of them : (# > 0 and @ > 64) }
rule loops { strings: $a = "GLIBC" condition: for any i in (2..#a) : (@a[i] - @a[i - 1] < 16) }
rule elf_module {
    condition: elf.type == elf.ET_DYN and for any s in elf.sections : (s.name == ".text" and s.size > 100)
        and for any s in elf.dynsym : (s.name == "malloc") and elf.entry_point < filesize
}
rule pe_module {
    condition: pe.machine == pe.MACHINE_AMD64 and pe.imports("kernel32.dll", "Sleep") and pe.exports("greet")
        and pe.sections[0].name == ".text" and pe.number_of_signatures == 0 and pe.imphash() matches /^[0-9a-f]{32}$/
}
rule math_module { condition: math.in_range(math.entropy(0, filesize), 4.0, 7.0) and math.mean(0, filesize) < 127.5 }
rule hash_module {
    condition: hash.md5(0, 3) == "900150983cd24fb0d6963f7d28e17f72" and hash.crc32(0, 3) == 0x352441c2
        and hash.sha1(0, 3) startswith "a9993e36" and hash.sha256(0, 3) startswith "ba7816bf"
}
rule time_module { condition: time.now() > 1700000000 }
rule first { strings: $a = "MZ\x90\x00\x03" condition: $a at 0 }
rule no_text { strings: $a = "in none of these files" condition: $a }
rule no_place { strings: $a = "ELF" condition: $a at 0 }
rule no_dll { condition: pe.is_dll() or elf.machine == elf.EM_MIPS }
"#;

const FIND: &str = r#"rule find { strings: $a = "needle" condition: $a }"#;

/// For each file and rule, its strings' names, offsets and lengths.
type Found = BTreeMap<(String, String), BTreeSet<(String, u64, u64)>>;

/// System programs, a PE, and some text in disguise.
fn samples() -> Project {
    let source =
        "#include <windows.h>\n__declspec(dllexport) void greet(void) { Sleep(1); }\nint main(void) { greet(); }";
    let project = Project::new(&[("rules.yar", RULES), ("greet.c", source)]);
    for name in ["ls", "grep", "tar"] {
        project.write(&format!("files/{name}"), fs::read(format!("/bin/{name}")).unwrap());
    }
    real(project.program("x86_64-w64-mingw32-gcc").args(["-s", "greet.c", "-o", "files/greet.exe"]));
    let wide: Vec<u8> = "Toolcrib".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let xored = b"a harmless secret".map(|byte| byte ^ 0x5a);
    project.write("files/made", [b"abc TOOLCRIB ", &wide[..], &xored, b" VGhpcyBwcm9ncmFtIGNhbm5vdCBiZQ=="].concat());
    project
}

fn rows(data: &Value) -> &[Value] {
    data["matches"].as_array().unwrap()
}

/// Each match, as `file rule`.
fn names(data: &Value) -> Vec<String> {
    rows(data)
        .iter()
        .map(|row| format!("{} {}", row["file"].as_str().unwrap(), row["rule"].as_str().unwrap()))
        .collect()
}

fn scan(agent: &Agent, path: &str, rules: &str) -> (String, Value) {
    called(agent, "sec.yara", json!({ "path": path, "rules": rules }))
}

#[test]
fn rules_strings_and_offsets_are_those_of_yara() {
    let project = samples();
    let (mut theirs, mut key) = (Found::new(), Default::default());
    for line in real(project.program("yara").args(["-w", "-s", "-L", "-p", "1", "rules.yar", "files"])).lines() {
        if let Some(place) = line.strip_prefix("0x") {
            let parts: Vec<_> = place.splitn(4, ':').collect();
            let place = (parts[2].into(), u64::from_str_radix(parts[0], 16).unwrap(), parts[1].parse().unwrap());
            theirs.get_mut(&key).unwrap().insert(place);
        } else {
            key = line.split_once(' ').map(|(rule, file)| (file.into(), rule.into())).unwrap();
            theirs.insert(key.clone(), BTreeSet::new());
        }
    }
    let matched: BTreeSet<_> = theirs.keys().map(|(_, rule)| rule.as_str()).collect();
    let public =
        RULES.lines().filter_map(|line| line.trim_start_matches("global ").strip_prefix("rule ")?.split(' ').next());
    assert_eq!(matched, public.filter(|rule| !rule.starts_with("no_")).collect(), "the rules prove too little");

    let arguments = json!({ "path": "files", "rules_path": "rules.yar", "matches": 1000, "limit": 100_000 });
    let (_, data) = called(&project.agent(), "sec.yara", arguments);
    assert_eq!(data["partial"], json!([]));
    assert_eq!(
        names(&data).into_iter().collect::<BTreeSet<_>>(),
        theirs.keys().map(|(file, rule)| format!("{file} {rule}")).collect()
    );
    for row in rows(&data) {
        let key = (row["file"].as_str().unwrap().into(), row["rule"].as_str().unwrap().into());
        let mut expected = BTreeMap::<&str, Vec<_>>::new();
        theirs[&key]
            .iter()
            .for_each(|(name, offset, length)| expected.entry(name).or_default().push((*offset, *length)));
        let expected: Vec<_> =
            expected.iter().map(|(name, all)| (*name, all.len(), all[..all.len().min(1000)].to_vec())).collect();
        let number = |value: &Value| value.as_u64().unwrap();
        let ours = row["strings"].as_array().unwrap().iter().map(|string| {
            let places =
                string["places"].as_array().unwrap().iter().map(|at| (number(&at["offset"]), number(&at["length"])));
            (string["name"].as_str().unwrap(), number(&string["count"]) as usize, places.collect::<Vec<_>>())
        });
        assert_eq!(ours.collect::<Vec<_>>(), expected, "{key:?}");
    }
}

#[test]
fn a_match_is_shown_with_its_tags_meta_and_escaped_bytes() {
    let project = Project::new(&[
        ("in/a", "k=1\x1b k=1\x1b k=2\" k=3\n"),
        ("in/b\x1b", "k=4. \x09\x04\x0d\x0d\x0e"),
        ("in/c", ""),
    ]);
    let rules = r#"import "string" import "console"
        rule keys : red blue { meta: by = "a\x1b\"b" by = "c" score = 7 old = false
            strings: $k = /k=[0-9]./s $x = "hello" xor condition: any of them and string.length("ab") == 2 and console.log("") }"#;
    let (text, data) = scan(&project.agent(), "in", rules);
    let expected = r#"1 rule on 3 files: 2 matches in 2 files.
in/a
  keys [red, blue] by="a\u{1b}\"b" by="c" score=7 old=false
    $k x4: 0x0 0x5 "k=1\x1b", 0xa "k=2\""
in/b\u{1b}
  keys
    $k x1: 0x0 "k=4."
    $x x1: 0x5 "\t\x04\r\r\x0e" xor 0x61"#;
    assert_eq!(text, expected);
    let row = &rows(&data)[1];
    assert_eq!((&row["namespace"], &row["tags"]), (&json!("default"), &json!(["red", "blue"])));
    assert_eq!(row["meta"], json!([["by", "a\x1b\"b"], ["by", "c"], ["score", 7], ["old", false]]));
}

#[test]
fn pages_fit_a_result_and_lose_no_match() {
    let project = Project::new(&[("in/a", "x"), ("in/b", "x")]);
    let meta: String = (0..8).map(|index| format!("m{index} = \"{}\" ", "w".repeat(150))).collect();
    let rules: String = (0..40).map(|index| format!("rule r{index} {{ meta: {meta} condition: true }}\n")).collect();
    let (agent, mut seen) = (project.agent(), Vec::new());
    while seen.len() < 80 {
        let (text, data) =
            called(&agent, "sec.yara", json!({ "path": "in", "rules": rules, "offset": seen.len() + 1 }));
        assert!(text.len() < 30_000 && (1..=50).contains(&rows(&data).len()), "{text}");
        seen.extend(names(&data));
        assert_eq!(text.contains(&format!("Go on with offset={}", seen.len() + 1)), seen.len() < 80, "{text}");
    }
    assert_eq!(
        seen,
        ["a", "b"].map(|file| (0..40).map(|index| format!("in/{file} r{index}")).collect::<Vec<_>>()).concat()
    );
}

#[test]
fn each_file_of_a_rule_folder_is_a_namespace_and_a_broken_one_is_a_gap() {
    let project = Project::new(&[
        (".gitignore", "rules\nin\n"),
        ("in/a", "a needle"),
        ("rules/a.yar", &format!("private global rule never {{ condition: filesize == 0 }} {FIND}")),
        ("rules/b.yar", "global rule holds { condition: filesize > 0 }"),
        ("rules/c.yar", &format!("global rule yes {{ condition: true }} global rule no {{ condition: false }} {FIND}")),
        ("rules/deep/d.YARA", FIND),
        ("rules/e.yar", &format!("{FIND}\nrule bad {{ condition: nothing }}")),
        ("rules/f.yar", "rule {"),
        ("rules/notes.txt", "not rules"),
    ]);
    let (text, data) = called(&project.agent(), "sec.yara", json!({ "path": ".", "rules_path": "rules" }));
    let found: Vec<_> = rows(&data)
        .iter()
        .filter(|row| row["file"] == "in/a")
        .map(|row| json!([row["namespace"], row["rule"]]))
        .collect();
    assert_eq!(found, [json!(["rules/b.yar", "holds"]), json!(["rules/deep/d.YARA", "find"])]);
    assert_eq!((data["partial"].as_array().unwrap().len(), &data["rules"]), (2, &json!(7)), "{text}");
    for words in ["left out: rules/e.yar:2:23: ", "left out: rules/f.yar:1:6: ", "find (rules/deep/d.YARA)"] {
        assert!(text.contains(words), "{text}");
    }
}

#[test]
fn includes_are_relative_to_their_file_and_cycles_are_refused() {
    let project = Project::new(&[
        ("a", "a needle"),
        ("r/index.yar", "import \"math\"\ninclude \"sub/index.yar\" // why\nrule both { condition: find and middle }"),
        ("r/sub/index.yar", "include \"..\\find.inc\"\nrule middle { condition: math.abs(-1) == 1 }"),
        ("r/find.inc", FIND),
        ("r/late.yar", "include \"find.inc\"\n\n/* é */ rule late { condition: $gone }"),
        ("r/one.yar", "include \"sub/two.yar\""),
        ("r/sub/two.yar", "\n include \"../sub/../one.yar\""),
    ]);
    let agent = project.agent();
    assert_eq!(names(&scan(&agent, "a", "include \"r/index.yar\"").1), ["a find", "a middle", "a both"]);
    let fails = |rules, words| {
        agent.fails("sec.yara", json!({ "path": "a", "rules_path": rules }), ErrorKind::InvalidArguments, words)
    };
    fails("r/late.yar", "r/late.yar:3:32: ");
    fails("r/one.yar", "r/sub/two.yar:2:2: cannot include: it makes a cycle, r/one.yar > r/sub/two.yar > r/one.yar");

    for level in 0..20 {
        project.write(&format!("deep/{level}"), format!("include \"{}\"", level + 1));
        project.write(
            &format!("wide/{level}"),
            format!("include \"{}\"\n", level + 1).repeat(if level < 3 { 30 } else { 0 }),
        );
    }
    fails("deep/0", "nested more than 16 deep");
    fails("wide/0", "more than 10000 includes");
}

#[test]
fn rules_are_read_as_people_save_them() {
    let rules = "// café\nrule find {\n strings: $a = \"né\"\n condition: $a\n}\n";
    let project = Project::new(&[("in/utf8", "né")]);
    project.write("in/latin1", b"n\xe9");
    let utf16 = |bytes: fn(u16) -> [u8; 2]| format!("\u{feff}{rules}").encode_utf16().flat_map(bytes).collect();
    let agent = project.agent();
    for (saved, file) in [
        (format!("\u{feff}{}", rules.replace('\n', "\r\n")).into_bytes(), "utf8"),
        (rules.replace('\n', "\r").into_bytes(), "utf8"),
        (utf16(u16::to_le_bytes), "utf8"),
        (utf16(u16::to_be_bytes), "utf8"),
        (rules.chars().map(|letter| letter as u8).collect(), "latin1"),
    ] {
        project.write("saved.yar", saved);
        let (_, data) = called(&agent, "sec.yara", json!({ "path": "in", "rules_path": "saved.yar" }));
        assert_eq!(names(&data), [format!("in/{file} find")]);
    }
}

#[test]
fn rules_that_cannot_be_used_are_an_error_that_says_where() {
    let project = Project::new(&[("a", ""), ("none/notes.txt", ""), ("plain.yar", FIND)]);
    real(project.program("yarac").args(["plain.yar", "compiled"]));
    let agent = project.agent();
    for (mut arguments, words) in [
        (json!({}), "Give either"),
        (json!({ "rules": FIND, "rules_path": "plain.yar" }), "Give either"),
        (json!({ "rules": "// nothing" }), "no rules"),
        (json!({ "rules_path": "none" }), "no rules"),
        (json!({ "rules_path": "compiled" }), "compiled rules cannot be loaded"),
        (json!({ "rules": "rule a {\n  condition: true and \x1b }" }), "rules:2:23: syntax error, at `\\u{1b} }`"),
        (json!({ "rules": "import \"cuckoo\"" }), "rules:1:1: unknown import cuckoo"),
        (json!({ "rules": format!("rule a {{ condition: {}true }}", "(".repeat(50_000)) }), "rules:1:"),
        (json!({ "rules": format!("rule a {{ condition: 1{} }}", " + 1".repeat(1000)) }), "rules:1:"),
    ] {
        arguments["path"] = json!("a");
        agent.fails("sec.yara", arguments, ErrorKind::InvalidArguments, words);
    }
    fs::File::create(project.path("huge.yar")).unwrap().set_len(17 << 20).unwrap();
    agent.fails("sec.yara", json!({ "path": "a", "rules_path": "huge.yar" }), ErrorKind::Limit, "over 16 MiB");
    let (text, _) = scan(&agent, "a", "import \"pe\" rule signed { condition: pe.is_signed }");
    assert!(text.starts_with("[Partial: Signatures are not verified"), "{text}");
}

#[test]
fn hidden_and_outside_files_are_neither_scanned_nor_included() {
    let secret = format!("{FIND} // needle");
    let project =
        Project::new(&[("a", "needle"), (".env", &secret), (".ssh/key.yar", &secret), ("../out.yar", &secret)]);
    project.link("link.yar", ".env");
    let agent = project.agent();
    let (text, data) = scan(&agent, ".", FIND);
    assert_eq!(names(&data), ["a find"]);
    assert!(text.contains("[Partial: link.yar was not scanned"), "{text}");
    for path in [".env", ".ssh/key.yar", "link.yar", "../out.yar"] {
        agent.fails("sec.yara", json!({ "path": path, "rules": FIND }), ErrorKind::Denied, "");
        agent.fails("sec.yara", json!({ "path": "a", "rules_path": path }), ErrorKind::Denied, "");
        let including = json!({ "path": "a", "rules": format!("include \"{path}\"") });
        assert!(!agent.fails("sec.yara", including, ErrorKind::InvalidArguments, "cannot include").contains("needle"));
    }
    assert!(agent.call("sec.yara", json!({ "path": "a", "rules_path": "." })).is_err());
}

#[test]
fn a_large_file_is_scanned_whole_or_refused() {
    let project = Project::new(&[("in/small", "needle")]);
    for (name, size) in [("in/large", 200 << 20), ("larger", 260 << 20), ("largest", 5 << 30)] {
        fs::File::create(project.path(name)).unwrap().write_all_at(b"needle", size).unwrap();
    }
    let agent = project.agent();
    let rules = r#"rule last { strings: $a = "needle" condition: $a at filesize - 6 }"#;
    assert!(scan(&agent, "in/large", rules).0.contains("$a x1: 0xc800000"));
    let (text, data) = scan(&agent, "in", rules);
    assert_eq!(names(&data), ["in/small last"]);
    assert!(text.starts_with("[Partial: in/large was not scanned, being over 128 MiB"), "{text}");
    for path in ["larger", "largest"] {
        agent.fails("sec.yara", json!({ "path": path, "rules": rules }), ErrorKind::Limit, "`memory` under [limits]");
    }
    project.config("[limits]\nmemory = \"512MiB\"");
    assert!(project.cli(&["call", "sec.yara", "path=larger", &format!("rules={rules}")]).ok().contains("0x10400000"));
}

#[test]
fn counts_are_exact_until_a_cap_that_is_reported() {
    let project = Project::new(&[("some", &"a".repeat(50_003)), ("many", &"a".repeat(1_100_000))]);
    // A longer file is allowed more time, so a busy machine does not end the scan first.
    fs::File::options().write(true).open(project.path("many")).unwrap().set_len(40 << 20).unwrap();
    let agent = project.agent();
    // Idle strings make the first share of the room small.
    let idle: String = (0..500).map(|index| format!("$s{index} = \"idle{index}\" ")).collect();
    // A class outside a repeat would count as fixed bytes.
    for (string, count) in [("\"aaaa\"", 50_000), ("/[^x]{2}/", 50_002), ("/[^x]{2}/ private", 50_002)] {
        let rules = format!(
            "rule idle {{ strings: {idle} condition: any of them }} rule all_ {{ strings: $a = {string} condition: #a == {count} }}"
        );
        let (_, data) = scan(&agent, "some", &rules);
        assert_eq!((names(&data), &data["partial"]), (vec!["some all_".into()], &json!([])), "{string}");
    }
    let (text, _) = scan(&agent, "many", r#"rule flood { strings: $a = "aaaa" condition: $a }"#);
    assert!(text.contains("first 1000000 matches of flood:$a were kept") && text.contains("$a x1000000+"), "{text}");
    let (text, _) = scan(&agent, "many", "rule unseen { strings: $a = /[^x]{2}/ private condition: #a > 1050000 }");
    assert!(text.starts_with("[Partial: many: only the first 1000000 matches of unseen:$a were kept"), "{text}");
    let (_, data) = scan(&agent, "many", "rule rare { strings: $a = /[b-y]{2,}/ private condition: not $a }");
    assert_eq!((names(&data), &data["partial"]), (vec!["many rare".into()], &json!([])));
    // Each with YARA's own cap, these would pass the memory limit.
    let floods: String = (0..12).map(|index| format!("$s{index} = \"aaaa\" ")).collect();
    let (text, data) = scan(&agent, "many", &format!("rule floods {{ strings: {floods} condition: all of them }}"));
    assert_eq!(names(&data), ["many floods"]);
    assert!(text.contains("and 9 more were kept"), "{text}");
}

#[test]
fn a_condition_may_add_up_a_hundred_counts() {
    let rules = format!(r#"rule sum {{ strings: $a = "needle" condition: #a{} == 121 }}"#, " + #a".repeat(120));
    assert_eq!(names(&scan(&Project::new(&[("a", "needle")]).agent(), "a", &rules).1), ["a sum"]);
}

#[test]
fn an_endless_rule_is_stopped_and_named() {
    let project = Project::new(&[("a", "needle")]);
    let rules = format!("{FIND} rule endless {{ condition: for all i in (0..0x7fffffffffffffff) : (i >= 0) }}");
    let (text, data) = scan(&project.agent(), "a", &rules);
    assert_eq!(names(&data), ["a find"]);
    assert!(text.starts_with("[Partial: a: after 5 s, rule endless and those after it were undecided"), "{text}");
}

#[test]
fn a_pattern_that_matches_a_long_run_from_each_byte_is_stopped_and_named() {
    let project = Project::new(&[("in/long", &"a".repeat(500_000)), ("in/short", "a needle")]);
    let rules = format!("{FIND} rule slow {{ strings: $quick = /^.b/ $a = /(a|b)*./s condition: any of them }}");
    let (text, data) = scan(&project.agent(), "in", &rules);
    assert_eq!(names(&data), ["in/short find", "in/short slow"]);
    assert!(text.starts_with("[Partial: in/long: no rule was decided, since the search for slow:$a did"), "{text}");
}

/// Only the search that is made beforehand can tell that a private one needs more than its first share of the room.
#[test]
fn every_form_of_pattern_with_no_fixed_bytes_is_searched_beforehand() {
    let project = Project::new(&[("a", &"Ab1 \né\u{7}x\0y\0".repeat(3000))]);
    let agent = project.agent();
    let idle: String = (0..500).map(|index| format!("$s{index} = \"idle{index}\" ")).collect();
    for string in [
        r"/^q|\ba\B[a-c]\d\s+?é{1,2}[^\w\]]/ nocase",
        r"/^q|(1|2) .\W{2}\x07?/s",
        r"/\w{2,}q*\S?$|[w-x]\w/ wide",
        r"/^q|Ab1/ ascii wide fullword",
        "{ ?? [0-1] ( ~?0 [1-2] ?? | ~0? [1-2] ~41 ) }",
    ] {
        let (_, data) = scan(&agent, "a", &format!("rule open {{ strings: $a = {string} condition: $a }}"));
        let count = rows(&data)[0]["strings"][0]["count"].as_u64().unwrap();
        let rules = format!(
            "rule idle {{ strings: {idle} condition: any of them }} rule all_ {{ strings: $a = {string} private condition: #a == {count} }}"
        );
        let (_, data) = scan(&agent, "a", &rules);
        assert!(count >= 3000, "{string}: {count}");
        assert_eq!((names(&data), &data["partial"]), (vec!["a all_".into()], &json!([])), "{string}");
    }
}

#[test]
fn a_jump_that_only_yara_follows_to_its_end_is_said() {
    let project = Project::new(&[("a", &format!("head{}tail", "-".repeat(6000)))]);
    let agent = project.agent();
    for (string, is_far) in [
        ("{ 68 65 61 64 [-] 74 61 69 6C }", true),
        ("{ 68 65 [0-3500] 2D [0-3500] 69 6C }", true),
        ("/head.{1,7000}?tail/s", true),
        ("{ 68 65 61 64 [0-4000] 74 61 69 6C }", false),
        ("/head.*tail/s", false),
    ] {
        let rules = format!("rule far {{ strings: $a = {string} condition: $a }}");
        project.write("far.yar", &rules);
        assert_eq!(real(project.program("yara").args(["-w", "far.yar", "a"])).contains("far a"), is_far, "{string}");
        let (text, _) = scan(&agent, "a", &rules);
        assert_eq!(text.starts_with("[Partial: A match longer than 4096") && text.contains("far:$a"), is_far, "{text}");
    }
}

#[test]
fn the_key_of_a_wide_xor_string_is_the_one_that_was_used() {
    let project = Project::new(&[]);
    project.write("a", [0x21, 0xc8].map(|key: u8| b"k\0e\0y\0".map(|byte| byte ^ key)).concat());
    let agent = project.agent();
    for modifiers in ["xor wide", "xor(1-250) wide", "xor wide ascii"] {
        let (text, _) = scan(&agent, "a", &format!("rule keys {{ strings: $a = \"key\" {modifiers} condition: $a }}"));
        assert!(text.contains(" xor 0x21, 0x6 ") && text.ends_with(" xor 0xc8"), "{text}");
    }
}

#[test]
fn damaged_files_and_rules_give_a_result_or_an_error() {
    let (project, mut random) = (samples(), fastrand::Rng::with_seed(9));
    for name in ["ls", "greet.exe"] {
        let bytes = project.bytes(&format!("files/{name}"));
        for index in 0..60 {
            project.write(&format!("bad/{name}.{index}"), corrupted(&bytes, &mut random));
            project.write(
                &format!("bad/{name}.{index}.cut"),
                &bytes[..random.usize(..bytes.len().min(1 << (index % 20)))],
            );
        }
    }
    let agent = project.agent();
    let rules = format!("import \"macho\" import \"dotnet\" import \"dex\" {RULES}");
    assert_eq!(scan(&agent, "bad", &rules).1["scanned"], 240);

    let (mut worked, lines) = (0, RULES.lines().filter(|line| line.contains("strings:")).collect::<Vec<_>>());
    for _ in 0..300 {
        let mut rule = random.choice(&lines).unwrap().as_bytes().to_vec();
        let at = random.usize(..rule.len());
        match random.u8(..4) {
            0 => rule.truncate(at),
            1 => rule = corrupted(&rule, &mut random),
            _ => rule.insert(at, *random.choice(b"\"/\\(){}[]|?*$#-9 \xc3").unwrap()),
        }
        project.write("bad.yar", &rule);
        match agent.call("sec.yara", json!({ "path": "files/made", "rules_path": "bad.yar" })) {
            Ok(_) => worked += 1,
            Err(error) => assert_eq!(error.kind, ErrorKind::InvalidArguments, "{}: {error:?}", rule.escape_ascii()),
        }
    }
    assert!((10..290).contains(&worked), "{worked}");
}
