//! A file that a later version wrote is not used and not changed, and the user is told why.

use super::Release;
use crate::support::Ran;

const REFUSED: bool = true;
/// The command goes on without the file.
const PASSED_OVER: bool = false;

impl Release {
    /// Raises the format of the first file whose path has `part`, and returns that file.
    #[track_caller]
    fn raise(&self, part: &str) -> String {
        let file = self.file(part);
        let mut bytes = self.bytes(&file);
        if file.ends_with(".sqlite") {
            // The last byte of `user_version`.
            bytes[63] += 1;
        } else {
            let versions = ["format = 1", "\"format\":1", "\"format\": 1"];
            let end =
                |text: &str| bytes.windows(text.len()).position(|at| at == text.as_bytes()).map(|at| at + text.len());
            let end = versions.into_iter().find_map(end).unwrap_or_else(|| panic!("{file} has no version"));
            bytes[end - 1] = b'2';
        }
        self.write(&file, bytes);
        file
    }
}

#[track_caller]
fn assert_told(ran: &Ran, is_refused: bool, what: &str) {
    let said = format!("{}{}", ran.stdout, ran.stderr).to_lowercase();
    let is_clear = ["upgrade", "newer toolcrib", "later format"].iter().any(|words| said.contains(words));
    assert!(is_clear && (ran.status != 0) == is_refused, "{what}: {ran:#?}");
}

#[test]
fn each_format_is_refused_and_kept() {
    for (part, command, is_refused) in [
        ("shop/.toolcrib/config.toml", "call fs.list", REFUSED),
        ("toolcrib/config.toml", "call fs.list", REFUSED),
        ("machines.toml", "machine remove lab", REFUSED),
        ("toolcrib.lock", "sync", REFUSED),
        ("toolcrib.lock", "lock", REFUSED),
        ("grants.toml", "sync --grants ../grants.toml", REFUSED),
        ("market/index.json", "market refresh", REFUSED),
        ("market/index.json", "market renew market --key keys/fixture-only-operator.key", REFUSED),
        ("operator.key", "market renew market --key keys/fixture-only-operator.key", REFUSED),
        ("packs/state.json", "remove keeper", REFUSED),
        ("servers.json", "--yes mcp disable bell", REFUSED),
        ("/tokens/", "token list", PASSED_OVER),
        ("/secrets/", "secret list", PASSED_OVER),
        ("/secrets/", "secret set TOKEN --host 127.0.0.1", REFUSED),
        ("/approvals/", "call keeper.tally", REFUSED),
        ("/trust.json", "call fs.list", PASSED_OVER),
        ("/journal/2", "undo", REFUSED),
        ("/journal/2", "undo --list", PASSED_OVER),
        ("/audit/", "trace --list", PASSED_OVER),
        ("/stores/memory-", "call memory.remember content=New", REFUSED),
        ("/tracked.json", "call exec.run command=true", PASSED_OVER),
    ] {
        let new = Release::first();
        let file = new.raise(part);
        let before = new.bytes(&file);
        let ran = Ran::of(&mut new.command(&command.split(' ').collect::<Vec<_>>()), b"another secret\n");
        assert_told(&ran, is_refused, &format!("{file}, {command}"));
        assert!(new.bytes(&file) == before, "{command} changed {file}");
        assert_eq!(new.text("notes.txt"), "second draft\n", "{command}");
    }
}

#[test]
fn a_later_signature_is_not_called_a_forgery() {
    let new = Release::first();
    let mut pack = new.bytes(&new.file("market/sha256/"));
    // In place, since the signature's section gives its length.
    let (old, raised) = (br#""name":"Test fixture"#, br#""format":2,"name":"T"#);
    let at = pack.windows(old.len()).rposition(|found| found == old).unwrap();
    pack[at..at + old.len()].copy_from_slice(raised);
    new.write("later.wasm", pack);
    assert_told(&new.cli(&["--yes", "install", "later.wasm"]), REFUSED, "a signature");
}

#[test]
fn a_signing_key_stays_hidden_whatever_its_format_or_its_records() {
    let new = Release::first();
    let records = super::files(&new.path("../toolcrib/data/keys"));
    records.keys().for_each(|name| drop(new.raise(name)));
    new.raise("operator.key");
    for name in ["operator", "author"] {
        new.cli(&["call", "fs.read", &format!("path=keys/fixture-only-{name}.key")]).fails(3, "hidden");
    }
}

#[test]
fn a_later_record_of_tracked_files_vouches_for_none() {
    let new = Release::first();
    new.raise("/tracked.json");
    new.track_two_secrets();
    assert!(!new.cli(&["call", "exec.run", "command=cat .env; true"]).ok().contains("after"));
}
