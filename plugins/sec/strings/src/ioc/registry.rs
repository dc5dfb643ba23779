//! Keys in the Windows registry, whose names may have spaces.

use super::fangs::{MARKED_DOT, plain};
use super::kinds::{Candidate, Verdict};

/// Programs pass the hive apart, so their strings start below it.
pub const START: &str = r"(?i)(?:HKEY_[A-Z_]{5,16}|HK(?:LM|CU|CR|CC|U)):?\\|\\Registry\\+(?:Machine|User)\\|\b(?:Software\\+(?:Microsoft|Classes|Policies|Wow6432Node)|System\\+(?:CurrentControlSet|ControlSet\d+))\\";
const HIVES: [(&str, &str); 5] = [
    ("HKEY_LOCAL_MACHINE", "HKLM"),
    ("HKEY_CURRENT_USER", "HKCU"),
    ("HKEY_CLASSES_ROOT", "HKCR"),
    ("HKEY_CURRENT_CONFIG", "HKCC"),
    ("HKEY_USERS", "HKU"),
];
const LONGEST: usize = 1024;

pub fn judge(found: &mut Candidate) -> Option<Verdict> {
    let length = extent(found.after());
    found.end += length;
    let written = plain(found.bytes());
    let mut names: Vec<_> =
        written.trim_end_matches(['.', '!', '?']).split('\\').filter(|name| !name.is_empty()).collect();
    let hive = names.first()?.trim_end_matches(':').to_ascii_uppercase();
    if let Some((_, short)) = HIVES.iter().find(|(long, short)| hive == *long || hive == *short) {
        names[0] = short;
    }
    let (root, cut) = (if written.starts_with('\\') { "\\" } else { "" }, if length < LONGEST { "" } else { "…" });
    (names.len() > 1).then(|| Verdict { value: format!("{root}{}{cut}", names.join("\\")), is_doubtful: false })
}

fn is_in_name(byte: u8) -> bool {
    byte == MARKED_DOT || (byte.is_ascii_graphic() && !b"\"'`<>|,;:=()[]".contains(&byte))
}

fn extent(text: &[u8]) -> usize {
    let text = &text[..text.len().min(LONGEST)];
    let belongs = |at: usize| is_in_name(text[at]) || (text[at] == b' ' && name_goes_on(&text[at + 1..]));
    (0..text.len()).find(|&at| !belongs(at)).unwrap_or(text.len())
}

/// Whether what follows a space is more of the name, as in `Internet Settings` and `windows nt\`, rather than prose.
fn name_goes_on(rest: &[u8]) -> bool {
    let is_other = |word: &[u8]| word.starts_with(b"HK") || word.starts_with(b"REG_") || word.contains(&b':');
    for (number, word) in rest.split(|&byte| byte == b' ').take(3).enumerate() {
        let name = word.split(|&byte| byte == b'\\' || (byte != b':' && !is_in_name(byte))).next().unwrap_or(word);
        if is_other(name) || !name.first().is_some_and(u8::is_ascii_alphabetic) {
            return false;
        }
        match word.get(name.len()) {
            _ if number == 0 && name[0].is_ascii_uppercase() => return true,
            Some(&next) => return next == b'\\',
            None => {}
        }
    }
    false
}
