//! The command guard, as a pure function: nothing that it judges is run. The input is bash text.

#![no_main]

use std::path::Path;
use std::sync::LazyLock;

use toolcrib_guard::{Command, Place, Verdict};
use toolcrib_policy::{CommandSettings, FileSettings, Patterns, Unlisted};

/// Each is stricter than the one before.
static SETTINGS: LazyLock<[CommandSettings; 3]> = LazyLock::new(|| {
    let mut some = CommandSettings::default();
    some.ask.push("git commit".into());
    some.deny.push("touch".into());
    let mut all = some.clone();
    all.others = Unlisted::Deny;
    [CommandSettings::default(), some, all]
});
static SAMPLES: LazyLock<Patterns> = LazyLock::new(|| FileSettings::default().samples);

toolcrib_fuzz::target!(check);

fn check(input: &[u8]) {
    let Ok(text) = str::from_utf8(input) else { return };
    // A judgement starts a thread, so each input gets one of the properties.
    match input.len() % 4 {
        0 => assert!(severity(text, &SETTINGS[0]) <= severity(text, &SETTINGS[1]), "a rule loosened it"),
        1 => assert!(severity(text, &SETTINGS[1]) <= severity(text, &SETTINGS[2]), "`others` loosened it"),
        // bash runs a first line whatever comes after it.
        2 => assert_ne!(severity(&format!("touch x\n{text}"), &SETTINGS[1]), 0, "a denied command was lost"),
        _ => {
            let quoted = format!("echo '{}'", text.replace('\'', r"'\''"));
            assert!(severity(&quoted, &SETTINGS[1]) == 0 || text.len() > 10_000, "quoted text was taken for commands");
        }
    }
}

fn severity(text: &str, settings: &CommandSettings) -> u8 {
    let root = Path::new("/home/ann/shop");
    let place = Place { root, folder: root, home: root.parent(), disposable: &["/tmp".into()], variables: &[] };
    let (severity, why) = match toolcrib_guard::judge(Command::Shell(text), place, settings, &SAMPLES) {
        Verdict::Allow { why } => (0, why),
        Verdict::Ask { why, .. } => (1, why),
        Verdict::Deny { why, .. } => (2, why),
    };
    toolcrib_fuzz::assert_printable(&why);
    severity
}
