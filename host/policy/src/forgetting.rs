//! Takes a removed pack's rules out of the config, and leaves every other byte.

use std::collections::BTreeMap;
use std::ops::Range;

use serde::Deserialize;
use toml::Spanned;

use crate::document::{encode_like, parse};
use crate::{Config, DocumentError, PackName, ToolName, decode_document};

#[derive(Deserialize)]
struct Places {
    #[serde(default)]
    rules: Lists,
    #[serde(default)]
    modes: BTreeMap<String, Lists>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Lists {
    allow: Vec<Spanned<String>>,
    ask: Vec<Spanned<String>>,
    deny: Vec<Spanned<String>>,
}

impl Config {
    /// A config file without the rules that name just these packs or their tools, and each of those in words.
    pub fn without_rules_for(bytes: &[u8], packs: &[PackName]) -> Result<(Vec<u8>, Vec<String>), DocumentError> {
        let mut text = decode_document(bytes)?.into_owned();
        let Places { rules, modes } = parse(&text)?;
        let of_modes = modes.into_iter().map(|(mode, lists)| (format!("modes.{mode}"), lists));
        let mut found = Vec::new();
        for (table, Lists { allow, ask, deny }) in [("rules".to_owned(), rules)].into_iter().chain(of_modes) {
            for (key, entries) in [("allow", allow), ("ask", ask), ("deny", deny)] {
                let own = entries.into_iter().filter(|entry| {
                    let named = ToolName::split(entry.get_ref()).map_or(entry.get_ref().as_str(), |(pack, _)| pack);
                    packs.iter().any(|pack| pack.as_str() == named)
                });
                found.extend(own.map(|entry| (entry.span(), format!("`{entry}` in `{key}` under [{table}]"))));
            }
        }
        found.sort_by_key(|(span, _)| span.start);
        found.iter().rev().for_each(|(span, _)| cut(&mut text, span.clone()));
        let edited = encode_like(bytes, &text);
        Self::parse(&edited)?;
        Ok((edited, found.into_iter().map(|(_, words)| words).collect()))
    }
}

/// Removes an item of a list, and the comma after it. Comments stay.
fn cut(text: &mut String, item: Range<usize>) {
    let mut rest = text[item.end..].trim_start();
    while rest.starts_with('#') {
        rest = rest.split_once('\n').map_or("", |(_, next)| next.trim_start());
    }
    if let Some(after) = rest.strip_prefix(',') {
        text.replace_range(text.len() - rest.len()..text.len() - after.trim_start_matches(' ').len(), "");
    }
    let line_start = text[..item.start].trim_end_matches([' ', '\t']).len();
    let next_line = text[item.end..].trim_start_matches('\r').strip_prefix('\n');
    match next_line.filter(|_| text[..line_start].ends_with('\n')) {
        Some(next) => text.replace_range(line_start..text.len() - next.len(), ""),
        None => text.replace_range(item, ""),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const BEFORE: &str = "# caf\u{e9}\r\n[rules]\r\nallow = ['csv', 'csv-more', 'c*']\r\ndeny = [\r\n  \"csv_write\",\r\n  \
                          'csv.r*' # why\r\n  , 'fs.write',\r\n]\r\n[modes.auto]\r\nask = ['csv.*']\r\n";
    const AFTER: &str = "# caf\u{e9}\r\n[rules]\r\nallow = ['csv-more', 'c*']\r\ndeny = [\r\n   \
                         # why\r\n  'fs.write',\r\n]\r\n[modes.auto]\r\nask = []\r\n";

    #[test]
    fn only_the_packs_own_rules_go_whatever_the_encoding() {
        let saved: [fn(&str) -> Vec<u8>; 4] = [
            |text| text.into(),
            |text| format!("\u{feff}{text}").into(),
            |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
            |text| text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        ];
        for save in saved {
            let (edited, removed) = Config::without_rules_for(&save(BEFORE), &["csv".parse().unwrap()]).unwrap();
            assert_eq!(edited, save(AFTER));
            assert_eq!((removed.len(), removed[3].as_str()), (4, "`csv.*` in `ask` under [modes.auto]"));
        }
    }
}
