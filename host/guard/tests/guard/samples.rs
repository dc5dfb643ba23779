//! A sample may be looked at, and not run.

use toolcrib_guard::{Command, Verdict};
use toolcrib_policy::{Config, FileSettings, Patterns};

use crate::{CONTEXTS, at_the_root, is_denied, runs};

#[track_caller]
fn expect(texts: impl IntoIterator<Item = impl AsRef<str>>, samples: &Patterns, right: impl Fn(&Verdict) -> bool) {
    let settings = Config::parse(b"commands.allow = ['python3', 'sh']").unwrap().commands;
    let judge =
        |text: &str| at_the_root(|place| toolcrib_guard::judge(Command::Shell(text), place, &settings, samples));
    let judged = texts.into_iter().map(|text| (text.as_ref().to_owned(), judge(text.as_ref())));
    let wrong: Vec<_> = judged.filter(|(_, verdict)| !right(verdict)).map(|row| format!("{row:?}")).collect();
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}

#[test]
fn running_one_is_denied_however_it_is_written() {
    let samples = FileSettings::default().samples;
    // A function that nothing calls has no known folder.
    for command in ["/home/ann/shop/samples/a", "sh /home/ann/shop/samples/a.sh"] {
        expect(CONTEXTS.iter().map(|context| context.replace('@', command)), &samples, is_denied);
    }
    let texts = [
        "./Samples/x/../a --help",
        "f() { samples/a; }; f",
        "cd samples && ./a",
        "cd samples/x; bash -eu -o pipefail ../a.sh",
        "for f in samples/*; do \"$f\"; done",
        "samples/$NAME",
        "find samples -type f -exec sh {} \\;",
        ". samples/a.sh",
        "python3.11 -W ignore -u samples/a.py",
        "uv run samples/a.py",
        "node -r ./samples/a.js app.js",
        "perl -w samples/a.pl",
        "java -jar samples/a.jar",
        "java -cp samples Main",
        "wine64 samples/a.exe",
        "qemu-aarch64 -L /usr/arm samples/a",
        "/lib64/ld-linux-x86-64.so.2 samples/a",
        "ldd samples/a",
        "deno run -A samples/a.ts",
        "awk -f samples/a.awk notes",
        "make -C samples",
        "sh < samples/a.sh",
        "cat samples/a.sh | bash",
        "base64 -d samples/a | gunzip | python3",
        "eval \"$(cat samples/a.sh)\"",
        "bash <(tail -n +2 samples/a.sh)",
    ];
    expect(texts, &samples, |verdict| matches!(verdict, Verdict::Deny { remedy, .. } if remedy.contains("`samples`")));
}

#[test]
fn looking_at_one_is_not() {
    let texts = [
        "file samples/a; objdump -d samples/a | less; unzip -d samples/out samples/a.zip",
        "python3 unpack.py samples/a",
        "python3 -m json.tool samples/a.json",
        "strings samples/a | python3 -c 'import sys; print(len(sys.stdin.read()))'",
        "cd samples && ls && python3 -c 'print(1)' && sh -c 'file a' && awk '{ print $1 }' a && ../tools/scan a",
        "cd samples; python3 - a <<'EOF'\nprint(1)\nEOF",
        "sh -n samples/a.sh",
        "find samples -type f | xargs sha256sum",
        "find samples -type f -exec sh -c 'file \"$1\"' _ {} \\;",
        "for f in $(ls samples); do file \"samples/$f\"; done",
        "qemu-img info samples/a.qcow2",
        "docs/samples/demo.sh; ./samples-runner; sh samples.sh",
    ];
    expect(texts, &FileSettings::default().samples, runs);
}

#[test]
fn the_patterns_are_the_users() {
    let samples = Patterns::new(["*.exe", "quarantine"]).unwrap();
    expect(["wine build/a.exe", "x/quarantine/a"], &samples, is_denied);
    expect(["samples/a", "sh samples/a.sh"], &samples, runs);
}
