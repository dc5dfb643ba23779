use encoding_rs::{BIG5, Encoding, GBK, SHIFT_JIS, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};
use toolcrib_sdk::ErrorKind;

use super::*;
use crate::text::codec::Codec;

fn edit_bytes(file: &[u8], old: &str, new: &str, which: Which) -> Result<Edited> {
    replace(&Document::new(file, Codec::detect(file).unwrap()), old, new, which)
}

fn edit(file: &str, old: &str, new: &str) -> String {
    String::from_utf8(edit_bytes(file.as_bytes(), old, new, Which::Only).unwrap().spliced.bytes).unwrap()
}

fn refusal(file: &str, old: &str, new: &str, which: Which) -> String {
    edit_bytes(file.as_bytes(), old, new, which).unwrap_err().message
}

#[test]
fn every_line_keeps_its_own_ending() {
    assert_eq!(edit("red\r\nblue\r\n", "red\nblue", "red\ngreen\nblue"), "red\r\ngreen\r\nblue\r\n");
    assert_eq!(edit("a\r\nb\nc\r\nd\n", "a\nb\nc\nd", "A\nB\nC\nD"), "A\r\nB\nC\r\nD\n");
    assert_eq!(edit("a\r\nb\nc\r\nd\n", "a\nb\nc\nd\n", "b\nc\nD\n"), "b\nc\r\nD\n");
    assert_eq!(edit("a\r\nb\nc\n", "a", "a\nx"), "a\r\nx\r\nb\nc\n");
    assert_eq!(edit("a\nb\nc\r\nd", "d", "d\ne"), "a\nb\nc\r\nd\r\ne");
    assert_eq!(edit("a\nb\n", "a\r\nb", "c\r\nd"), "c\nd\n");
    assert_eq!(edit("a\rb\r", "a\nb", "a\nx\nb"), "a\rx\rb\r");
}

#[test]
fn a_loose_match_is_re_indented() {
    for (file, old, new, expected) in [
        (
            "\tif a {\n\t\tb\n\t}\n",
            "    if a {\n        b\n    }",
            "    if a {\n        if c {\n            b\n        }\n    }",
            "\tif a {\n\t\tif c {\n\t\t\tb\n\t\t}\n\t}\n",
        ),
        ("f {\n\tb\n}\n", "  b\n", "  b {\n    c\n  }\nd\n", "f {\n\tb {\n\t\tc\n\t}\nd\n}\n"),
        ("def f():\n    a\n", "\ta", "\tif b:\n\t\ta", "def f():\n    if b:\n        a\n"),
        (
            "        if a:\n            b\n",
            "if a:\n    b",
            "if a:\n    b\n\nc",
            "        if a:\n            b\n\n        c\n",
        ),
        (
            "f:\n    if a:\n        b\n",
            "  if a:\n    b",
            "  if a:\n    if c:\n      b",
            "f:\n    if a:\n        if c:\n            b\n",
        ),
        ("\tif a:\n\t\tb\n", "if a:\n        b", "if a:\n        b\n    c", "\tif a:\n\t\tb\n\tc\n"),
        ("x = f(a,\n\tb);\n", "f(a,\n    b)", "g(a,\n    c)", "x = g(a,\n\tc);\n"),
        ("a  \n\tb\n", "a\n  b", "a\n  c", "a  \n\tc\n"),
        ("\ta\n\tb", "  a\n  b\n", "  a\n  c\n", "\ta\n\tc"),
        ("\ta\n\tb", "  b\n", "  b\n  c\n", "\ta\n\tb\n\tc"),
        ("\ta\n\tb", "  b\n", "", "\ta"),
        ("\ta\n\tb\n", "    a\n    ", "", "b\n"),
    ] {
        assert_eq!(edit(file, old, new), expected, "{old:?} in {file:?}");
    }
    let edited = edit_bytes(b"\ta\n", "    a", "    b", Which::Only).unwrap();
    assert!(edited.note.unwrap().contains("tabs"));
}

#[test]
fn doubt_is_an_error_that_gives_the_lines() {
    for (file, old, which, expected) in [
        ("a\nb\na\n", "a", Which::Only, "2 places, at lines 1, 3"),
        ("a\na\na\n", "a\na\n", Which::Only, "overlapping places, at lines 1, 2"),
        ("a\nb\na\n", "a", Which::Nth(3), "occurs 2 times"),
        ("\ta\n\ta\n", "  a", Which::All, "indentation is ignored, at lines 1, 2"),
        ("\ta\n", "  a", Which::Nth(1), "indentation is ignored, at line 1"),
        ("\tx = 10\n", "  x = 1", Which::Only, "1\t\tx = 10"),
        ("one\ntwo\nthree\n", "one\ntoo\nthree", Which::Only, "differs at line 2:\n1\tone\n2\ttwo"),
        ("one\ntwo\n", "1\tone\n2\ttwo", Which::Only, "Leave out the line numbers"),
        ("one\n", "zzz", Which::Only, "Nothing in the file is close"),
        ("one\n", "", Which::All, "empty"),
        ("new\n", "new", Which::Only, "the same"),
    ] {
        let message = refusal(file, old, "new", which);
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn half_a_character_is_no_match() {
    // The second byte of 表 is a backslash.
    let file = SHIFT_JIS.encode("// これは日本語の表です\n").0;
    assert_eq!(edit_bytes(&file, "\\", "/", Which::All).unwrap_err().kind, ErrorKind::NotFound);
    // Bytes 1 and 2 of these spell `A`.
    assert_eq!(edit_bytes(b"\xff\xfe\0\x41\0\x42", "A", "b", Which::All).unwrap_err().kind, ErrorKind::NotFound);
}

/// Bytes that stand for one character, but are not what encoding that character gives.
fn oddities(encoding: &'static Encoding) -> &'static [&'static [u8]] {
    match encoding.name() {
        "UTF-8" => &[b"\xff", b"\xe2\x82", b"\xc0"],
        "UTF-16LE" => &[b"\0\xd8", b"\x01\xd8"],
        "UTF-16BE" => &[b"\xd8\0"],
        "Shift_JIS" => &[b"\x87\x90", b"\xed\x40", b"\xff"],
        "GBK" => &[b"\xa2\xe3", b"\x81\x30\x81\x30", b"\xff"],
        "Big5" => &[b"\xa2\xcc", b"\x88\x62"],
        _ => &[b"\x81"],
    }
}

#[test]
fn an_edit_changes_no_other_byte() {
    let mut rng = fastrand::Rng::with_seed(4);
    let forms: [(_, &[u8], _); 9] = [
        (UTF_8, b"", "é😀"),
        (UTF_8, b"\xef\xbb\xbf", "é😀"),
        (UTF_16LE, b"\xff\xfe", "é😀"),
        (UTF_16LE, b"", "é😀"),
        (UTF_16BE, b"\xfe\xff", "é😀"),
        (WINDOWS_1252, b"", "é€"),
        (GBK, b"", "中丂"),
        (SHIFT_JIS, b"", "表ソｱ"),
        (BIG5, b"", "許功"),
    ];
    for round in 0..9000 {
        let (encoding, bom, letters) = forms[round % forms.len()];
        let codec = Codec { encoding, bom: bom.len() };
        let encoded = |text: &str| {
            let mut bytes = Vec::new();
            codec.encode(text, &mut bytes).unwrap();
            bytes
        };
        let letters: Vec<_> = letters.chars().chain("ab \t\\@".chars()).collect();
        let endings = rng.choice([&["\n"][..], &["\r\n"], &["\n", "\r\n"]]).unwrap();
        let mut filler = |has_lines: bool| -> Vec<u8> {
            let piece = |_| match rng.u8(..8) {
                0 | 1 if has_lines => encoded(rng.choice(endings).unwrap()),
                2 => rng.choice(oddities(encoding)).unwrap().to_vec(),
                _ => encoded(&rng.choice(&letters).unwrap().to_string()),
            };
            (0..round % 11).flat_map(piece).collect()
        };
        // Both ends of the matched text change. The lines between are repeated, so their bytes stay.
        let ending = encoded(endings[0]);
        let (before, after) = (filler(true), filler(true));
        let middle = if round % 2 == 0 { [&ending[..], &filler(true), &ending].concat() } else { Vec::new() };
        let file_with =
            |open: &str, close: &str| [bom, &before, &encoded(open), &middle, &encoded(close), &after].concat();
        let file = file_with("<1", "2>");
        let document = Document::new(&file, codec);
        let old = &document.text[document.text.find('<').unwrap()..=document.text.find('>').unwrap()];
        let opening = format!("<{}", letters[0]);
        let new = old.replace("<1", &opening).replace("2>", "$1>");
        let edited = replace(&document, old, &new, Which::Only).unwrap();
        assert_eq!(edited.spliced.bytes, file_with(&opening, "$1>"), "{encoding:?} {old:?}");
    }
}

#[test]
fn a_loose_edit_changes_only_the_lines_that_differ() {
    let mut rng = fastrand::Rng::with_seed(5);
    for _ in 0..2000 {
        let depths: Vec<_> = (0..rng.usize(1..9)).map(|_| rng.usize(1..4)).collect();
        let changed = rng.usize(..depths.len());
        let ending = rng.choice(["\n", "\r\n"]).unwrap();
        let render = |unit: &str, ending: &str, word: &str| -> String {
            let line = |(at, depth): (usize, &usize)| {
                format!("{}{}{at}{ending}", unit.repeat(*depth), if at == changed { word } else { "line" })
            };
            depths.iter().enumerate().map(line).collect()
        };
        let (own, sent) = rng.choice([("\t", "    "), ("\t", "  "), ("    ", "\t"), ("    ", "  ")]).unwrap();
        let edited = edit(&render(own, ending, "old"), &render(sent, "\n", "old"), &render(sent, "\n", "new"));
        assert_eq!(edited, render(own, ending, "new"));
    }
}
