//! What a server, an operator or a publisher may try. Each is refused with its cause, and changes nothing.

use ed25519_dalek::{Signer, SigningKey};
use toolcrib::market::Digest;

use super::{AUTHOR, MARKET, OPERATOR, Stall, Tiny};
use crate::support::wait_until;

const INDEX: &str = "../market/index.json";

/// With csv 1.0.0 installed and 1.1.0 published. Also gives the path of the newer one's file.
fn about_to_update() -> (Stall, String) {
    let stall = Stall::new();
    stall.stock("csv", &["1.0.0"]);
    stall.install("csv");
    let newer = stall.publish(Tiny::new("csv", "1.1.0"));
    (stall, newer)
}

impl Stall {
    /// Changes the index as an operator could who has the key and tools of their own.
    fn forge(&self, change: impl FnOnce(String) -> String) {
        self.operate("renew", "").ok();
        let key = self.text(OPERATOR);
        let secret: Digest = format!("sha256:{}", key.split('"').nth(1).unwrap()).parse().unwrap();
        let bytes = |digest: Digest| (0..32).map(move |i| u8::from_str_radix(&digest.hex()[2 * i..][..2], 16).unwrap());
        let index = self.text(INDEX);
        let mut signed = change(index[..index.len() - 131].to_owned());
        let message: Vec<_> =
            b"toolcrib index 1\0".iter().copied().chain(bytes(Digest::of(signed.as_bytes()))).collect();
        let signature = SigningKey::from_bytes(&Vec::from_iter(bytes(secret)).try_into().unwrap()).sign(&message);
        signed.extend(signature.to_bytes().map(|byte| format!("{byte:02x}")));
        self.write(INDEX, signed + "\"}\n");
    }

    /// Has the index vouch for other bytes in place of the file at `path`.
    fn forge_file(&self, path: &str, bytes: Vec<u8>) {
        let entry = |bytes: &[u8]| format!(r#""digest":"{}","size":{}"#, Digest::of(bytes), bytes.len());
        self.forge(|index| index.replace(&entry(&self.bytes(path)), &entry(&bytes)));
        self.write(&format!("{MARKET}/sha256/{}.wasm", Digest::of(&bytes).hex()), bytes);
    }
}

#[test]
fn a_changed_byte_in_a_pack_or_its_manifest() {
    for (old, new) in [("wipe", "wipf"), ("The csv pack", "The csv pick")] {
        let (stall, newer) = about_to_update();
        let whole = stall.bytes(&newer);
        stall.edit(&newer, old, new);
        stall.refuses("update", 3, "does not have the digest");

        // Its publisher's signature holds even against the operator, and with no market at all.
        let changed = stall.bytes(&newer);
        stall.write(&newer, whole);
        stall.forge_file(&newer, changed.clone());
        stall.refuses("update", 3, "changed after it was signed");
        stall.write("../changed.wasm", changed);
        stall.refuses("--yes install ../changed.wasm --unsigned", 3, "changed after it was signed");
        assert!(stall.run("pack inspect ../changed.wasm").ok().contains("BROKEN"));
    }
}

#[test]
fn a_changed_byte_in_the_index() {
    let (stall, _) = about_to_update();
    stall.run("market refresh").ok();
    stall.edit(INDEX, "The csv pack", "The csv pick");
    for command in ["market refresh", "update", "search csv", "--yes install csv"] {
        stall.refuses(command, 3, "its signature does not hold");
    }
    stall.operate("renew", "").fails(3, "its signature does not hold");
}

#[test]
fn the_wrong_key() {
    let (stall, newer) = about_to_update();
    stall.refuses(&format!("market add other {MARKET} --key {AUTHOR}.pub"), 3, "it is signed by");
    stall.refuses(&format!("--yes install csv --key {OPERATOR}.pub"), 3, "is signed by");

    let strangers = stall.bytes(&stall.signed(Tiny::new("csv", "1.1.0").into(), OPERATOR));
    stall.forge_file(&newer, strangers);
    stall.refuses("--yes update", 3, "is not signed by");

    stall.run(&format!("market init ../fake --key {AUTHOR}")).ok();
    stall.write(INDEX, stall.bytes("../fake/index.json"));
    stall.refuses("update", 3, "it is signed by");
}

#[test]
fn an_older_index() {
    let (stall, _) = about_to_update();
    let older = stall.bytes(INDEX);
    stall.operate("revoke", "csv@1.1.0").ok();
    stall.run("market refresh").ok();
    stall.write(INDEX, older);
    for command in ["market refresh", "update", &format!("market add main {MARKET} --key {OPERATOR}.pub")] {
        stall.refuses(command, 3, "it is number 3, which is older than the number 4");
    }
    stall.operate("renew", "").ok();
    stall.refuses("update", 3, "it is number 4, but not the number 4 that was seen");
}

#[test]
fn the_same_operators_other_market() {
    let (stall, _) = about_to_update();
    for command in ["init", "renew", "renew", "renew", "renew"] {
        stall.run(&format!("market {command} ../second --key {OPERATOR}")).ok();
    }
    stall.write(INDEX, stall.bytes("../second/index.json"));
    stall.refuses("market refresh", 3, "it is that of another market");
}

#[test]
fn an_expired_index() {
    let (stall, _) = about_to_update();
    stall.forge(|index| {
        index.replace("\"expires\":\"20", "\"expires\":\"19").replace("\"expires\":\"192", "\"expires\":\"199")
    });
    for command in ["market refresh", "update", "search csv"] {
        stall.refuses(command, 3, "it expired at");
    }
    assert_eq!(stall.which("csv"), "1.0.0");
    stall.operate("renew", "").ok();
    stall.run("update").ok();
}

#[test]
fn an_index_that_expires_while_its_server_is_away_or_frozen() {
    let (stall, _) = about_to_update();
    wait_until("an index is accepted in its short life", || {
        stall.operate("renew", "--valid-for 3s").ok();
        stall.run("market refresh").status == 0
    });
    wait_until("it has expired", || stall.run("market list").ok().contains("EXPIRED"));
    stall.refuses("update", 3, "it expired at");
    std::fs::remove_file(stall.path(INDEX)).unwrap();
    stall.refuses("update", 3, "it expired at");
    stall.refuses("update --offline", 3, "it expired at");
}

#[test]
fn a_pack_under_another_name_or_version() {
    for (name, version) in [("other", "1.1.0"), ("csv", "0.9.0")] {
        let (stall, newer) = about_to_update();
        let (whole, impostor) =
            (stall.bytes(&newer), stall.bytes(&stall.signed(Tiny::new(name, version).into(), AUTHOR)));
        stall.write(&newer, &impostor);
        stall.refuses("update", 3, if name == "csv" { "is another pack" } else { "is larger than" });
        stall.write(&newer, whole);
        stall.forge_file(&newer, impostor);
        stall.refuses("update", 3, &format!("serves as csv 1.1.0 is really {name} {version}"));
    }
}

#[test]
fn an_index_that_understates_a_tier() {
    let stall = Stall::new();
    stall.publish(Tiny::new("csv", "1.0.0").wiping("dangerous"));
    stall.forge(|index| index.replace("dangerous", "safe"));
    stall.refuses("--yes install csv", 3, "has another tier");
}

#[test]
fn a_name_that_is_a_path() {
    let (stall, _) = about_to_update();
    for name in ["../csv", "/etc/csv", "a/b", "..", "a\\b"] {
        for command in ["install", "update", "remove", "grant", "market remove"] {
            stall.refuses(&format!("--yes {command} {name}"), 2, "is not a pack name");
        }
        stall.add(name, MARKET).fails(2, "is not a pack name");
        stall.write("../path.wasm", Vec::from(Tiny::new(name, "1.0.0")));
        stall.refuses("--yes install ../path.wasm --unsigned", 2, "is not a pack name");
    }
    stall.write("toolcrib.lock", "format = 1\n[packs.'../csv']\n");
    stall.refuses("--yes sync", 2, "is not a pack name");
    stall.forge(|index| index.replace(r#"{"name":"csv""#, r#"{"name":"../../csv""#));
    stall.refuses("update", 3, "`../../csv` is not a pack name");
}

#[test]
fn a_name_that_shadows_a_built_in_pack() {
    let stall = Stall::new();
    stall.write("../fs.wasm", Vec::from(Tiny::new("fs", "1.0.0")));
    stall.refuses("--yes install ../fs.wasm --unsigned", 2, "is the name of a built-in pack");
    stall.operate("publish", "../fs.wasm").fails(2, "is the name of a built-in pack");
    stall.stock("web2", &["1.0.0"]);
    stall.forge(|index| index.replace("web2", "web"));
    stall.refuses("--yes install web", 3, "no other may shadow");
    assert_eq!(stall.run("search web").ok(), "No pack matches.\n");
}

#[test]
fn a_name_that_shadows_another_markets() {
    let stall = Stall::new();
    stall.stock("csv", &["1.0.0"]);
    let [rival, needer] = [Tiny::new("csv", "9.0.0"), Tiny::new("report", "1.0.0").needing("csv = '*'")];
    let [rival, needer] = [rival, needer].map(|pack| stall.signed(pack.into(), AUTHOR));
    stall.run(&format!("market init ../second --key {OPERATOR}")).ok();
    stall.run(&format!("market publish ../second {rival} {needer} --key {OPERATOR}")).ok();
    stall.add("second", "../second").ok();

    stall.refuses("--yes install csv", 3, "the markets `main` and `second` each have a pack named `csv`");
    // Taking the first market away from it does not make the second's the only one.
    std::fs::rename(stall.path(INDEX), stall.path("../aside.json")).unwrap();
    stall.refuses("--yes install csv", 3, "each have a pack named");
    std::fs::rename(stall.path("../aside.json"), stall.path(INDEX)).unwrap();

    stall.install("csv --market main");
    for command in ["csv --market second", "report", &rival] {
        stall.refuses(&format!("--yes install {command}"), 3, "is installed from the market `main`, and the one from");
    }
    stall.run("--yes update").ok();
    stall.install("csv");
    assert_eq!(stall.which("csv"), "1.0.0");
}

#[test]
fn a_pack_that_is_changed_on_disk_does_not_load() {
    let stall = Stall::new();
    stall.publish(Tiny::new("csv", "1.0.0").wiping("sensitive"));
    stall.install("csv --tier safe");
    // The manifest's copy is only an economy, and is not believed either.
    let manifest = stall.installed().1.into_keys().find(|path| path.extension().unwrap() == "toml").unwrap();
    stall.edit(&format!("../toolcrib/data/packs/{}", manifest.display()), "'sensitive'", "'safe'");
    assert!(!stall.run("tools csv").ok().contains("csv.wipe"));

    stall.edit(&stall.stored("csv"), "The csv pack", "The csv pick");
    stall.run("call csv.which").fails(3, "was changed or removed after it was installed");
    assert_eq!(stall.run("doctor").status, 1);
    assert_eq!(stall.run("update").ok(), "Mended the file of csv 1.0.0.\n");
    assert_eq!(stall.which("csv"), "1.0.0");
}

#[test]
fn a_state_that_is_damaged_newer_or_anyones_to_write_grants_nothing_and_is_kept() {
    use std::os::unix::fs::PermissionsExt;
    const STATE: &str = "../toolcrib/data/packs/state.json";
    let (stall, _) = about_to_update();
    let whole = stall.text(STATE);
    for (text, mode, status, words) in [
        (&whole[..whole.len() / 2], 0o644, 2, "is damaged"),
        (&whole.replace("\"format\":1", "\"format\":2"), 0o644, 2, "Upgrade Toolcrib"),
        (&whole, 0o666, 3, "another user could have written"),
    ] {
        stall.write(STATE, text);
        std::fs::set_permissions(stall.path(STATE), PermissionsExt::from_mode(mode)).unwrap();
        stall.run("--yes install csv").fails(status, words);
        stall.run("call csv.which").fails(2, words);
        stall.run("call fs.read path=a.txt").ok();
        assert_eq!(stall.text(STATE), text);
    }
}

#[test]
fn a_pack_that_cannot_run_here_is_not_installed() {
    let stall = Stall::new();
    let mut broken = Vec::from(Tiny::new("csv", "0.0.1"));
    // `i32.const 1` becomes `i64.const 1`, which only the compiler looks at.
    let body = broken.windows(3).position(|window| window == [0x41, 0x01, 0x0b]).unwrap();
    broken[body] = 0x42;
    stall.publish(broken);
    stall.refuses("--yes install csv", 1, "cannot be compiled");
}
