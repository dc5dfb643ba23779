//! Short reports. Strangers chose the names and labels in a reply, so every word of it passes [`shown`].

use jiff::Timestamp;
use toolcrib_kit::counted;
use toolcrib_kit::json::{each, string};
use toolcrib_kit::text::{escaped, one_line};
use toolcrib_sdk::{Output, Value, json};

use crate::indicator::{Indicator, Kind};

const SITE: &str = "https://www.virustotal.com/gui";
/// The engines that gave one of these judged it. The others timed out, failed or do not read its type.
const VERDICTS: [&str; 4] = ["malicious", "suspicious", "harmless", "undetected"];
const MOST_LISTED: usize = 5;

/// Each label, and where its value is among an object's attributes. An object has only those of its kind.
const TEXTS: [(&str, &str); 8] = [
    ("Threat", "/popular_threat_classification/suggested_threat_label"),
    ("Type", "/type_description"),
    ("Title", "/title"),
    ("Final URL", "/last_final_url"),
    ("Registrar", "/registrar"),
    ("Owner", "/as_owner"),
    ("Network", "/network"),
    ("Country", "/country"),
];
const LISTS: [(&str, &str); 3] = [("Names", "names"), ("Categories", "categories"), ("Tags", "tags")];
const DATES: [(&str, &str); 3] =
    [("registered", "creation_date"), ("first seen", "first_submission_date"), ("last scanned", "last_analysis_date")];

pub(crate) struct Report {
    pub(crate) lines: Vec<String>,
    pub(crate) data: Value,
}

/// On one line, bounded, and with what a terminal would act on or hide as an escape.
pub(crate) fn shown(text: &str, most: usize) -> String {
    one_line(&escaped(&one_line(text, most)), most + 1)
}

pub(crate) fn unknown(indicator: &Indicator) -> Report {
    let mut report = Report::about(indicator.kind, &indicator.text);
    let next = match indicator.kind {
        Kind::File => " vt.submit can have it scanned.",
        // `203.0.113.7:443` is read as a URL, though it is the address that has a record.
        Kind::Url => " Look up its host alone, which may be known, or have vt.submit scan it.",
        Kind::Domain | Kind::Address => "",
    };
    report.lines.push(format!("Not known to VirusTotal. That is no verdict: new malware is unknown too.{next}"));
    report.data["known"] = json!(false);
    report
}

pub(crate) fn known(indicator: &Indicator, object: &Value, limit: usize) -> Report {
    let (kind, id, attributes) = (indicator.kind, string(&object["id"]), &object["attributes"]);
    // A file's id is its SHA-256, whichever hash found it.
    let mut report = Report::about(kind, if kind == Kind::File && is_sha256(id) { id } else { &indicator.text });
    report.data["known"] = json!(true);
    report.verdicts(&attributes["last_analysis_stats"], &attributes["last_analysis_results"], limit);
    for (label, place) in TEXTS {
        let text = shown(attributes.pointer(place).map_or("", string), 200);
        if !text.is_empty() && text != indicator.text {
            report.fact(label, &text, json!(text));
        }
    }
    if let Some(size) = attributes["size"].as_u64() {
        report.fact("Size", &format!("{size} bytes"), json!(size));
    }
    for (label, name) in LISTS {
        report.list(label, &attributes[name]);
    }
    report.dates(attributes);
    if let Some(score) = attributes["reputation"].as_i64() {
        let votes = |name| attributes["total_votes"][name].as_u64().unwrap_or(0);
        let text = format!("{score} (votes: {} malicious, {} harmless)", votes("malicious"), votes("harmless"));
        report.fact("Reputation", &text, json!(score));
    }
    match kind {
        Kind::File | Kind::Url => report.link_by_hash(kind, id),
        Kind::Domain | Kind::Address => report.link(kind, &indicator.text),
    }
    report
}

/// `reply` is null for an analysis that has not been seen yet.
pub(crate) fn analysis(id: &str, reply: &Value, limit: usize) -> Report {
    let (attributes, meta) = (&reply["data"]["attributes"], &reply["meta"]);
    let status = shown(attributes["status"].as_str().unwrap_or("queued"), 20);
    let data = json!({ "analysis": id, "status": status });
    let mut report = Report { lines: vec![format!("Analysis {id}: {status}")], data };
    if status == "completed" {
        report.verdicts(&attributes["stats"], &attributes["results"], limit);
    } else {
        // Its counts so far are zeros, which would read as an acquittal.
        report.lines.push("No verdict yet. In a minute or more, give that id to vt.lookup as `analysis`.".to_owned());
    }
    report.link_by_hash(Kind::File, string(&meta["file_info"]["sha256"]));
    report.link_by_hash(Kind::Url, string(&meta["url_info"]["id"]));
    report
}

impl Report {
    pub(crate) fn output(self) -> Output {
        Output::from(self.lines.join("\n")).with_data(&self.data)
    }

    fn about(kind: Kind, text: &str) -> Self {
        let line = format!("{} {}", kind.name(), shown(text, 300));
        Self { lines: vec![line], data: json!({ "kind": kind.name(), "indicator": text }) }
    }

    fn verdicts(&mut self, stats: &Value, results: &Value, limit: usize) {
        let count = |count: &Value| count.as_u64().and_then(|count| u16::try_from(count).ok()).map_or(0, usize::from);
        let counts = VERDICTS.map(|verdict| count(&stats[verdict]));
        let ([malicious, suspicious, harmless, undetected], judged) = (counts, counts.iter().sum());
        let silent = values(stats).map(count).sum::<usize>() - judged;
        self.data["stats"] = VERDICTS.into_iter().zip(counts).collect();
        if judged == 0 {
            return self.lines.push("No engine has given a verdict.".to_owned());
        }
        let others = if silent > 0 { format!("; {silent} more gave no verdict") } else { String::new() };
        self.lines.push(format!(
            "{malicious} malicious, {suspicious} suspicious, {harmless} harmless, {undetected} undetected, of {}{others}",
            counted(judged, "engine")
        ));
        if malicious + suspicious == 0 {
            self.lines.push("No engine flags it, which does not prove it safe.".to_owned());
        }
        self.detections(results, limit);
    }

    fn detections(&mut self, results: &Value, limit: usize) {
        let mut found: Vec<_> = (results.as_object().into_iter().flatten())
            .map(|(engine, result)| (string(&result["category"]), engine, string(&result["result"])))
            .filter(|(category, ..)| VERDICTS[..2].contains(category))
            .collect();
        // A name tells more than a bare "malicious".
        found.sort_by_key(|&(category, engine, name)| (category, name.is_empty() || name == category, engine));
        let mut listed = Vec::new();
        for &(category, engine, name) in found.iter().take(limit) {
            let (engine, name) = (shown(engine, 40), shown(if name.is_empty() { category } else { name }, 100));
            let doubt = if category == "suspicious" && name != category { " (suspicious)" } else { "" };
            self.lines.push(format!("- {engine}: {name}{doubt}"));
            listed.push(json!({ "engine": engine, "category": category, "result": name }));
        }
        if found.len() > limit {
            self.lines.push(format!("[{} more; raise `limit`]", found.len() - limit));
        }
        self.data["detections"] = listed.into();
    }

    fn list(&mut self, label: &str, items: &Value) {
        let (mut listed, mut more) = (Vec::new(), "");
        for text in each(items).chain(values(items)).map(|item| shown(string(item), 80)) {
            if text.is_empty() || listed.contains(&text) {
                continue;
            }
            if listed.len() == MOST_LISTED {
                more = ", …";
                break;
            }
            listed.push(text);
        }
        if !listed.is_empty() {
            self.fact(label, &(listed.join(", ") + more), json!(listed));
        }
    }

    fn dates(&mut self, attributes: &Value) {
        let mut dates = Vec::new();
        // A file's `creation_date` is only what its header claims.
        for (label, name) in DATES.into_iter().skip(usize::from(self.data["kind"] == Kind::File.name())) {
            if let Some(time) = attributes[name].as_i64().and_then(|seconds| Timestamp::from_second(seconds).ok()) {
                let time = time.to_string();
                dates.push(format!("{label} {}", time.split('T').next().unwrap_or_default()));
                self.data[key(label)] = json!(time);
            }
        }
        if !dates.is_empty() {
            self.lines.push(format!("Dates: {}", dates.join(", ")));
        }
    }

    fn link_by_hash(&mut self, kind: Kind, id: &str) {
        if is_sha256(id) {
            self.link(kind, id);
        }
    }

    fn link(&mut self, kind: Kind, id: &str) {
        let link = format!("{SITE}/{}/{id}", kind.name());
        self.fact("Link", &link, json!(link));
    }

    fn fact(&mut self, label: &str, text: &str, value: Value) {
        self.lines.push(format!("{label}: {text}"));
        self.data[key(label)] = value;
    }
}

fn key(label: &str) -> String {
    label.to_lowercase().replace(' ', "_")
}

fn values(object: &Value) -> impl Iterator<Item = &Value> {
    object.as_object().into_iter().flat_map(|object| object.values())
}

fn is_sha256(text: &str) -> bool {
    text.len() == 64 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}
