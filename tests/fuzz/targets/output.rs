//! What a test runner, a linter or any other program printed, as the packs fold, shorten and search it.

#![no_main]

use toolcrib_checks::text;
use toolcrib_kit::fold::{fold, settled};

toolcrib_fuzz::target!(check);

fn check(input: &[u8]) {
    let folded = fold(input);
    assert!(!folded.contains(|c: char| c.is_ascii_control() && c != '\n' && c != '\t'), "{folded:?}");
    assert_eq!(fold(folded.as_bytes()), folded);
    assert!(input.len() - settled(input) <= 64, "too much is held back");

    let printed = String::from_utf8_lossy(input);
    assert!(text::head(&printed, 3).lines().count() <= 4 && text::tail(&printed, 3).lines().count() <= 3);
    for line in printed.lines() {
        if let Some((file, number, message)) = text::located(line) {
            let after = &line.trim_start()[file.len()..];
            assert!(after.starts_with(':') && text::number(&after[1..]) == Some(number) && after.ends_with(message));
        }
    }
}
