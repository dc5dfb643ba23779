//! `fs.edit`. Parts: a file in any encoding, the text to replace, and its replacement.

#![no_main]
#![allow(dead_code, unused_imports, reason = "the pack's modules are included whole")]

#[path = "../../../plugins/fs/src/edit/mod.rs"]
mod edit;
#[path = "../../../plugins/fs/src/text/mod.rs"]
mod text;
#[path = "../../../plugins/fs/src/words.rs"]
mod words;

use edit::Which;
use text::codec::Codec;
use text::document::Document;

toolcrib_fuzz::target!(check);

fn check(input: &[u8]) {
    let [file, old, new] = toolcrib_fuzz::parts(input);
    let (Some(codec), Ok(old), Ok(new)) = (Codec::detect(file), str::from_utf8(old), str::from_utf8(new)) else {
        return;
    };
    let document = Document::new(file, codec.knowing(file, old));
    let (text, sought, put) = (&*document.text, document.normalize(old), document.normalize(new));
    if sought.is_empty() {
        return assert!(text.is_empty() || edit::replace(&document, old, new, Which::All).is_err());
    }
    for which in [Which::Only, Which::All, Which::Nth(2)] {
        let Ok(edited) = edit::replace(&document, old, new, which) else { continue };
        let bytes = edited.spliced.bytes;
        let after = Document::new(&bytes, document.codec);
        text::excerpt::excerpt(&after.text, &edited.spliced.spans);
        // Reading the result again is no measure where a bare CR or a damaged byte may join its new neighbour.
        let is_plain = !text.contains(['\r', '\u{fffd}']) && !new.contains('\r') && !document.codec.is_legacy();

        let found: Vec<_> = text.match_indices(&*sought).map(|(at, _)| at..at + sought.len()).collect();
        let is_exact = !found.is_empty();
        let places = match which {
            _ if !is_exact => edit::loose::find(text, &sought),
            Which::Nth(_) => found[1..2].to_vec(),
            _ => found,
        };
        assert!(places.len() == 1 || (which == Which::All && is_exact), "{which:?} chose among {places:?}");
        let (mut expected, mut done) = (String::new(), 0);
        for place in &places {
            expected.extend([&text[done..place.start], &put]);
            done = place.end;
        }
        expected += &text[done..];
        if is_plain && is_exact {
            assert_eq!(after.text, expected);
        } else if is_plain {
            // A loose match may change the space around lines, and nothing else.
            assert_eq!(
                String::from_iter(after.text.split_whitespace()),
                String::from_iter(expected.split_whitespace())
            );
        }

        // The lines before and after keep their bytes, whatever those are.
        if document.codec.encoding.is_ascii_compatible() && document.ending != Some("\r") {
            let lines: Vec<_> = file.split_inclusive(|byte| *byte == b'\n').collect();
            let first = text[..places[0].start].matches('\n').count();
            let last = text[..done].matches('\n').count();
            // Removing an unended last line takes the line end before it too.
            assert!(bytes.starts_with(lines[..first].concat().trim_ascii_end()), "{bytes:?}");
            assert!(bytes.ends_with(&lines.get(last + 1..).unwrap_or_default().concat()), "{bytes:?}");
        }
    }
}
