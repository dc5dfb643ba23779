//! `machines.toml`, as people write and save it.

use super::{FILE, ids, machine, unadded};
use crate::support::Project;

#[test]
fn an_edit_keeps_every_other_byte_whatever_the_encoding() {
    let project = unadded();
    let text = format!(
        "# Café\n{}\n[machines]\nold = {{ destination = 'lab' }} # inline\ndotted.destination = 'lab'\n\n# The end\n",
        project.text(FILE)
    );
    let savers: [fn(&str) -> Vec<u8>; 3] = [
        |text| text.into(),
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n")).into(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ];
    for save in savers {
        project.write(FILE, save(&text));
        machine(&project, &["add", "lab", "lab", "--plain"]).ok();
        let added = project.bytes(FILE);
        assert!(added.starts_with(&save(&text)) && ids(&project) == ["dotted", "lab", "old"]);
        machine(&project, &["check", "lab"]).ok();
        assert_eq!(project.bytes(FILE), added);
        machine(&project, &["remove", "lab"]).ok();
        assert_eq!(project.bytes(FILE), save(&text));
        for id in ["old", "dotted"] {
            machine(&project, &["remove", id]).ok();
        }
        let kept: String = text.split_inclusive('\n').filter(|line| !line.contains("destination")).collect();
        assert_eq!(project.bytes(FILE), save(&kept));
    }
}

#[test]
fn machines_added_at_once_are_all_kept() {
    let (project, wanted) = (unadded(), ["a", "b", "c", "d", "e", "f", "g", "h"]);
    std::thread::scope(|scope| {
        for id in wanted {
            let project = &project;
            scope.spawn(move || machine(project, &["add", id, "lab", "--plain"]).ok());
        }
    });
    assert_eq!(ids(&project), wanted);
}

#[test]
fn a_mistake_is_named_with_its_line() {
    let project = Project::new(&[]);
    assert!(project.cli(&["machine", "list"]).ok().starts_with("There are no machines."));
    project.cli(&["machine", "remove", "lab"]).fails(2, "The user has added no machines");
    for (text, words) in [
        ("[machines.lab]\ndestination = 'lab'\nprot = 22", "line 3: unknown key `prot`"),
        ("[machines.lab]\ndestination = '-V'", "line 2: `-V` is not a destination"),
        ("[machines.lab]\ndestination = 'lab'\nhost_key = 'SHA256:abc'", "line 3: a host key is"),
        ("[machines.Lab]\ndestination = 'lab'", "`Lab` is not a machine's id"),
        ("format = 2\nhosts = 1", "this is format 2"),
    ] {
        project.write(FILE, text);
        project.cli(&["machine", "list"]).fails(2, words);
        project.cli(&["machine", "remove", "lab"]).fails(2, words);
        assert_eq!(project.text(FILE), text);
    }
}
