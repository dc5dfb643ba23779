//! The encoding of a file that has no byte order mark.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, GBK, SHIFT_JIS, UTF_8, WINDOWS_1252};
use memchr::memmem;

/// How much text the detector is shown. It is slow, and sure long before this.
const SAMPLE: usize = 32 << 10;

/// The encoding of text in which ASCII means ASCII.
pub fn guess(bytes: &[u8]) -> &'static Encoding {
    if str::from_utf8(bytes).is_ok() {
        return UTF_8;
    }
    // Legacy text forms few UTF-8 sequences by chance, so a file with many is UTF-8 with some damage.
    let (mut whole, mut broken) = (0, 0);
    for chunk in bytes.utf8_chunks() {
        whole += chunk.valid().bytes().filter(|&byte| byte >= 0xc0).count();
        broken += usize::from(!chunk.invalid().is_empty());
    }
    if whole >= broken {
        return UTF_8;
    }
    if let Some(encoding) = declared(bytes).filter(|encoding| fits(encoding, bytes)) {
        return encoding;
    }
    let sample = sample(bytes);
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&sample, false);
    let guessed = detector.guess(None, Utf8Detection::Deny);
    // The detector is made for pages of prose. Source may hold just a word or two outside ASCII,
    // and then the encodings that source is most often saved in are the better bet.
    let evidence = sample.iter().filter(|byte| !byte.is_ascii()).count();
    if (guessed.is_single_byte() && evidence <= 64) || evidence <= 6 {
        if is_everyday(&sample, |lead, trail| matches!((lead, trail), (0xa1 | 0xa3 | 0xb0..=0xd7, 0xa1..=0xfe))) {
            return GBK;
        }
        let is_japanese = |lead, trail| matches!((lead, trail), (0x81..=0x83 | 0x88..=0x98, 0x40..=0x7e | 0x80..=0xfc));
        if is_everyday(&sample, is_japanese) {
            return SHIFT_JIS;
        }
    }
    if guessed.is_single_byte() && evidence <= 3 { WINDOWS_1252 } else { guessed }
}

/// The first lines that are not ASCII. Each is ended, so that a last byte of Latin-1 cannot pass for
/// the first half of a character.
fn sample(bytes: &[u8]) -> Vec<u8> {
    let mut sample = Vec::new();
    for line in bytes.split(|&byte| byte == b'\n').filter(|line| !line.is_ascii()) {
        let ascii = line.iter().take_while(|byte| byte.is_ascii()).count();
        sample.extend(line[ascii.saturating_sub(16)..].iter().chain(b"\n").take(SAMPLE - sample.len()));
        if sample.len() == SAMPLE {
            break;
        }
    }
    sample
}

/// Whether all that is not ASCII pairs up as a language's common characters, two of them in a row.
fn is_everyday(mut bytes: &[u8], is_common: fn(u8, u8) -> bool) -> bool {
    let (mut follows_one, mut has_word) = (false, false);
    loop {
        (bytes, follows_one) = match bytes {
            [] => return has_word,
            [..0x80, rest @ ..] => (rest, false),
            [lead, trail, rest @ ..] if is_common(*lead, *trail) => {
                has_word |= follows_one;
                (rest, true)
            }
            _ => return false,
        };
    }
}

/// The legacy encoding that a Python, Emacs, XML or HTML declaration names.
fn declared(bytes: &[u8]) -> Option<&'static Encoding> {
    let head = &bytes[..bytes.len().min(1024)];
    ["coding:", "coding=", "charset="].into_iter().find_map(|key| {
        let after = &head[memmem::find(head, key.as_bytes())? + key.len()..];
        let label = after.split(|byte| !byte.is_ascii_alphanumeric() && !b"-_".contains(byte));
        let label = label.take(3).find(|word| !word.is_empty())?;
        let encoding = if label == b"latin-1" { WINDOWS_1252 } else { Encoding::for_label(label)? };
        (encoding.is_ascii_compatible() && encoding != UTF_8).then_some(encoding)
    })
}

pub(crate) fn fits(encoding: &'static Encoding, bytes: &[u8]) -> bool {
    encoding.decode_without_bom_handling_and_without_replacement(bytes).is_some()
}

#[cfg(test)]
mod tests {
    use encoding_rs::{BIG5, EUC_KR, WINDOWS_1250, WINDOWS_1251};

    use super::*;

    #[test]
    fn a_word_or_two_is_enough() {
        for (encoding, texts) in [
            (SHIFT_JIS, &["// これは日本語の表です", "# 表示", "x = '日本語'", "// ソース"][..]),
            (GBK, &["# 中文", "// 你好", "# 你好，世界", "name = '测试'"]),
            (WINDOWS_1252, &["# é", "Grüße", "señor año", "# © 2020", "it’s Bob’s", "£5 ½", "ÄÖÜ", "ação"]),
            (WINDOWS_1250, &["# zażółć gęślą jaźń"]),
            (WINDOWS_1251, &["# привет"]),
            (EUC_KR, &["# 안녕하세요"]),
            (BIG5, &["# 測試程式"]),
        ] {
            for text in texts {
                assert_eq!(guess(&encoding.encode(text).0), encoding, "{text}");
            }
        }
    }
}
