//! Files as people save them, loose files, and the packs that ship.

use super::{HEADER, PACK, import, pack};
use crate::support::{Project, Value, json};

type Save<'a> = &'a dyn Fn(&str) -> Vec<u8>;

const REFLEX: &str = "\
rfx: 1
name: greet
description: Say héllo
kind: pipeline
risk: dangerous
card: { subprocess: true }
contract: { max_ms: 500, must_not_contain: panic }
steps:
  - bash: |
      echo one
      echo two
    optional: true
";

#[test]
fn however_the_files_are_saved_the_pack_is_the_same() {
    let project = Project::new(&[]);
    let digest = |save: Save| {
        project.write("../kit/pack.yaml", save(HEADER));
        project.write("../kit/greet.rfx.yaml", save(REFLEX));
        import(&project).ok();
        pack(&project).digest().to_owned()
    };
    let utf16 = |text: String, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect();
    let ways: [Save; 7] = [
        &|text| format!("\u{feff}{text}").into(),
        &|text| text.replace('\n', "\r\n").into(),
        &|text| utf16(format!("\u{feff}{text}").replace('\n', "\r\n"), u16::to_le_bytes),
        &|text| utf16(format!("\u{feff}{text}"), u16::to_be_bytes),
        &|text| utf16(text.to_owned(), u16::to_le_bytes),
        &|text| format!("# About\n---\n{}\n\n# End\n---\n", text.replace("rfx: 1", "rfx: 1   # the format")).into(),
        &|text| text.replace("{ subprocess: true }", "{ <<: { subprocess: &y yes } }").replace(": true", ": *y").into(),
    ];
    let plain = digest(&|text| text.into());
    for (index, way) in ways.into_iter().enumerate() {
        assert_eq!(digest(way), plain, "{index}");
    }
    let contracts: Value = serde_json::from_slice(pack(&project).asset("contracts.json").unwrap()).unwrap();
    assert_eq!(contracts, json!({ "greet": { "max_ms": 500, "must_not_contain": ["panic"] } }));

    project.write("../kit/greet.rfx.yaml", b"rfx: 1\ndescription: h\xe9llo\n");
    import(&project).fails(2, "greet.rfx.yaml, line 2: this is not UTF-8 or UTF-16");
}

#[test]
fn loose_files_make_a_pack_and_what_is_left_out_is_said() {
    let project =
        Project::new(&[("My_Kit/greet.rfx.yaml", REFLEX), ("My_Kit/b.rfx.yml", ""), ("My_Kit/._greet.rfx.yaml", "")]);
    let import = |args: &[&str]| project.cli(&[&["pack", "import", "-o", PACK], args].concat());
    assert!(import(&["My_Kit/greet.rfx.yaml"]).ok().contains("greet.greet (dangerous)"));
    assert!(import(&["My_Kit/greet.rfx.yaml", "--name", "hi"]).ok().contains("hi.greet"));
    let said = import(&["My_Kit"]).ok();
    assert!(said.contains("my-kit.greet") && said.contains("b.rfx.yml` is not named"), "{said}");

    project.write(
        "My_Kit/pack.yaml",
        format!("{HEADER}icon: star\nui: {{ widgets: [] }}").replace("kit", &"k".repeat(40)),
    );
    project.write("My_Kit/greet-twice.rfx.yaml", REFLEX.replace("greet", "greet-twice"));
    let said = import(&["My_Kit"]).ok();
    assert!(said.contains("line 5: `icon` is for Cerveau's panel") && said.contains("line 6: `ui`"), "{said}");
    assert_eq!(pack(&project).manifest().tools[0].name.as_str().len(), 48);
    import(&["."]).fails(2, "NAME.rfx.yaml");
    import(&["missing"]).fails(2, "Cannot read `missing`");
}

#[test]
fn the_example_passes_its_own_cases() {
    let project = Project::new(&[]);
    let example = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples/rfx-release");
    for entry in example.read_dir().unwrap().map(Result::unwrap).filter(|entry| entry.path().is_file()) {
        project.write(entry.file_name().to_str().unwrap(), std::fs::read(entry.path()).unwrap());
    }
    project.cli(&["pack", "build"]).ok();
    project.cli(&["pack", "test"]).ok();
}
