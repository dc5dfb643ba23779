//! `sec.ioc`.

use toolcrib_kit::codec::{Sniffed, sniff};
use toolcrib_kit::text::escaped;
use toolcrib_sdk::{Output, Result, json};
use toolcrib_strings::ioc::{Extractor, Findings, Form, Indicator, Kind, defanged};
use toolcrib_strings::scan::KEPT;

use crate::input::Input;
use crate::listing::{self, Page};
use crate::{IocArgs, IocKindsItem};

pub fn run(args: IocArgs) -> Result<Output> {
    let asked: Vec<_> = args.kinds.unwrap_or_default().into_iter().map(kind).collect();
    let kinds = if asked.is_empty() { &Kind::ALL[..] } else { &asked };
    let start = |head: &[u8]| Extractor::new(form(head), kinds, args.doubtful == Some(true));

    let (mut input, mut extractor) = (Input::open(&args.path)?, None);
    let mut gaps = input.stream(|piece| extractor.get_or_insert_with(|| start(piece)).feed(piece))?;
    let Findings { indicators, overflows, doubtful, cut_strings } = extractor.unwrap_or_else(|| start(&[])).finish();

    for (kind, lost) in overflows {
        gaps.push(format!(
            "the {} table is full, so {lost} later occurrences of other values are not listed",
            kind.name()
        ));
    }
    if cut_strings > 0 {
        gaps.push(format!("only the first {KEPT} characters of {cut_strings} of the UTF-16 strings were searched"));
    }
    let mut data = json!({ "path": input.path, "total": indicators.len(), "kinds": {}, "doubtful": doubtful });
    let mut totals = Vec::new();
    for group in indicators.chunk_by(|one, next| one.kind == next.kind) {
        totals.push(format!("{} {}", group.len(), group[0].kind.name()));
        data["kinds"][group[0].kind.name()] = group.len().into();
    }
    let mut text = if totals.is_empty() { "No indicators.".to_owned() } else { format!("{}.\n", totals.join(", ")) };

    let (page, mut rows) = (Page::new(args.offset, args.limit), Vec::new());
    for &Indicator { kind, ref value, count } in page.of(&indicators) {
        if !page.has_room(rows.len(), &text) {
            break;
        }
        let value = if args.defang == Some(true) { &defanged(kind, value) } else { value };
        let times = if count > 1 { format!(" ({count} times)") } else { String::new() };
        // Else a look-alike would pass for the name that it imitates.
        let foreign = if value.contains(|c: char| c.is_alphabetic() && !c.is_ascii()) { " (not ASCII)" } else { "" };
        text += &format!("{} {}{foreign}{times}\n", label(kind, value), escaped(value));
        rows.push(json!({ "kind": kind.name(), "value": value, "count": count }));
    }
    let mut notes = Vec::from_iter(page.note(rows.len(), indicators.len() as u64, "indicators"));
    if doubtful > 0 {
        notes.push(format!(
            "Left out {doubtful} that look like file names, code or versions. doubtful=true lists them."
        ));
    }
    data["indicators"] = rows.into();
    Ok(listing::result(&text, data, &gaps, &notes))
}

fn kind(asked: IocKindsItem) -> Kind {
    match asked {
        IocKindsItem::Ip => Kind::Ip,
        IocKindsItem::Domain => Kind::Domain,
        IocKindsItem::Url => Kind::Url,
        IocKindsItem::Email => Kind::Email,
        IocKindsItem::Hash => Kind::Hash,
        IocKindsItem::Cve => Kind::Cve,
        IocKindsItem::Registry => Kind::Registry,
    }
}

fn label(kind: Kind, value: &str) -> &'static str {
    match (kind, value.len()) {
        (Kind::Hash, 32) => "md5",
        (Kind::Hash, 40) => "sha1",
        (Kind::Hash, 64) => "sha256",
        (Kind::Hash, _) => "sha512",
        _ => kind.name(),
    }
}

fn form(head: &[u8]) -> Form {
    match sniff(head) {
        Sniffed::Binary => Form::Binary,
        Sniffed::Known(codec) if codec.encoding.name() == "UTF-16LE" => Form::Utf16Le,
        Sniffed::Known(codec) if codec.encoding.name() == "UTF-16BE" => Form::Utf16Be,
        // The piece may end inside a character.
        _ if str::from_utf8(head).is_err_and(|error| error.error_len().is_some()) => Form::Legacy,
        _ => Form::Utf8,
    }
}
