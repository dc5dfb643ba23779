//! One page of matching rules, as text and as data.

use std::collections::HashSet;

use toolcrib_kit::counted;
use toolcrib_kit::text::clip;
use toolcrib_kit::text::escaped;
use toolcrib_rules::{Hit, Matched, Meta, Place, Scan};
use toolcrib_sdk::{Output, Value, json};

use super::sources::DEFAULT_NAMESPACE;
use crate::listing::{self, Page};

/// Of one match.
const BYTES_SHOWN: usize = 64;
const META_SHOWN: usize = 200;
/// Of text and data together, however high the limit.
const MOST_BYTES: usize = 3 << 20;

pub struct Report {
    page: Page,
    rules: usize,
    scanned: usize,
    matching_files: usize,
    total: usize,
    text: String,
    rows: Vec<Value>,
    data_bytes: usize,
    is_full: bool,
    /// Rules whose tags and meta the text has given already.
    introduced: HashSet<(String, String)>,
}

impl Report {
    pub fn new(page: Page, rules: usize) -> Self {
        let (text, rows, introduced) = Default::default();
        Self {
            page,
            rules,
            scanned: 0,
            matching_files: 0,
            total: 0,
            text,
            rows,
            data_bytes: 0,
            is_full: false,
            introduced,
        }
    }

    pub fn add(&mut self, path: &str, bytes: &[u8], scan: &Scan) {
        let mut heading = format!("{}\n", escaped(path));
        for hit in scan.hits.iter().skip(self.page.skip.saturating_sub(self.total)) {
            if self.is_full {
                break;
            }
            let is_new = self.introduced.insert((hit.namespace.clone(), hit.rule.clone()));
            let before = self.text.len();
            self.text += &(std::mem::take(&mut heading) + &described(hit, is_new, bytes, scan.cap));
            // One row can be thousands of characters, so it is measured before it is kept.
            if !self.rows.is_empty() && !self.page.has_room(self.rows.len(), &self.text) {
                self.text.truncate(before);
                self.is_full = true;
                break;
            }
            let row = row(path, hit, bytes);
            self.data_bytes += row.to_string().len();
            self.rows.push(row);
            self.is_full = self.text.len() + self.data_bytes > MOST_BYTES;
        }
        self.scanned += 1;
        self.matching_files += usize::from(!scan.hits.is_empty());
        self.total += scan.hits.len();
    }

    pub fn finish(self, gaps: &[String]) -> Output {
        let Self { page, rules, scanned, matching_files, total, text, rows, .. } = self;
        let found = match total {
            0 => "no match".to_owned(),
            1 => "1 match".to_owned(),
            _ if scanned == 1 => format!("{total} matches"),
            _ => format!("{total} matches in {}", counted(matching_files, "file")),
        };
        let text = format!("{} on {}: {found}.\n{text}", counted(rules, "rule"), counted(scanned, "file"));
        let notes = Vec::from_iter(page.note(rows.len(), total as u64, "matches"));
        let mut data = json!({ "rules": rules, "scanned": scanned, "matching_files": matching_files, "total": total });
        data["matches"] = Value::Array(rows);
        listing::result(&text, data, gaps, &notes)
    }
}

fn described(hit: &Hit, is_new: bool, bytes: &[u8], cap: usize) -> String {
    let mut text = format!("  {}", hit.rule);
    if hit.namespace != DEFAULT_NAMESPACE {
        text += &format!(" ({})", escaped(&hit.namespace));
    }
    if is_new {
        if !hit.tags.is_empty() {
            text += &format!(" [{}]", hit.tags.join(", "));
        }
        text.extend(hit.meta.iter().map(|(name, meta)| match meta {
            Meta::Text(words) => format!(" {name}=\"{}\"", escaped(&clip(words, META_SHOWN)).replace('"', "\\\"")),
            _ => format!(" {name}={}", value(meta)),
        }));
    }
    text.push('\n');
    text.extend(hit.strings.iter().map(|string| line(string, bytes, cap)));
    text
}

/// Places in a row that hold the same bytes give them once.
fn line(string: &Matched, bytes: &[u8], cap: usize) -> String {
    let is_same = |a: &Place, b: &Place| (a.length, shown(a, bytes)) == (b.length, shown(b, bytes));
    let runs = string.places.chunk_by(is_same).map(|run| {
        let offsets: String = run.iter().map(|place| format!(" {:#x}", place.offset)).collect();
        let Place { length, xor, .. } = run[0];
        let cut = if length > BYTES_SHOWN { format!("… of {length} bytes") } else { String::new() };
        let key = xor.filter(|&key| key != 0).map(|key| format!(" xor {key:#04x}")).unwrap_or_default();
        format!("{offsets} \"{}\"{cut}{key}", shown(&run[0], bytes).escape_ascii())
    });
    let more = if string.count >= cap { "+" } else { "" };
    let at = if string.places.is_empty() { "" } else { ":" };
    format!("    {} x{}{more}{at}{}\n", string.name, string.count, runs.collect::<Vec<_>>().join(","))
}

fn shown<'a>(place: &Place, bytes: &'a [u8]) -> &'a [u8] {
    &bytes[place.offset..][..place.length.min(BYTES_SHOWN)]
}

fn value(meta: &Meta) -> Value {
    match meta {
        Meta::Text(text) => json!(text),
        Meta::Integer(number) => json!(number),
        Meta::Boolean(truth) => json!(truth),
    }
}

fn row(path: &str, hit: &Hit, bytes: &[u8]) -> Value {
    let place = |place: &Place| {
        let escaped = shown(place, bytes).escape_ascii().to_string();
        json!({ "offset": place.offset, "length": place.length, "bytes": escaped, "xor": place.xor })
    };
    let strings = hit.strings.iter().map(|string| {
        json!({ "name": string.name, "count": string.count, "places": Value::from_iter(string.places.iter().map(place)) })
    });
    // Pairs, since a name may come twice.
    let meta = hit.meta.iter().map(|(name, meta)| json!([name, value(meta)]));
    json!({
        "file": path,
        "rule": hit.rule,
        "namespace": hit.namespace,
        "tags": hit.tags,
        "meta": Value::from_iter(meta),
        "strings": Value::from_iter(strings),
    })
}
