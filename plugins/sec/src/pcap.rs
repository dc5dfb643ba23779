//! `sec.pcap`.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::net::{IpAddr, SocketAddr};

use toolcrib_capture::{Count, Filter, Flow, Name, Sample, Span, Summary};
use toolcrib_kit::text::clip;
use toolcrib_kit::text::escaped;
use toolcrib_sdk::{Error, Output, Result, Value, json};

use crate::PcapPart as Part;
use crate::input::Input;
use crate::listing::{self, Page};

/// Of each table, in the summary.
const TOP: usize = 10;
const TOP_LINE: usize = 300;
/// A page ends early rather than pass the host's cap on data or, if it has no more rows than the default, on text.
const DEFAULT_ROWS: usize = 100;
const MOST_TEXT: usize = 24_000;
const MOST_DATA: usize = 2 << 20;

#[derive(Clone, Copy, PartialEq)]
enum Table {
    Flows,
    Dns,
    Tls,
    Http,
}

impl Table {
    const ALL: [Self; 4] = [Self::Flows, Self::Dns, Self::Tls, Self::Http];

    fn of(part: Part) -> Option<Self> {
        match part {
            Part::Summary => None,
            Part::Flows => Some(Self::Flows),
            Part::Dns => Some(Self::Dns),
            Part::Tls => Some(Self::Tls),
            Part::Http => Some(Self::Http),
        }
    }

    /// Its part, what its rows are, and how they read.
    fn words(self) -> (&'static str, &'static str, &'static str) {
        match self {
            Self::Flows => {
                ("flows", "flows", "largest first; client > server, packets/bytes sent and received, start+seconds")
            }
            Self::Dns => ("dns", "DNS names", "queries/responses, answers"),
            Self::Tls => ("tls", "TLS server names", "hellos, servers, protocols offered"),
            Self::Http => ("http", "HTTP hosts", "requests, servers, paths"),
        }
    }
}

pub fn run(args: crate::PcapArgs) -> Result<Output> {
    let address = |host: &str| {
        let advice = "To find a name's addresses, use part=dns.";
        let invalid = |_| Error::invalid(format!("host must be an IP address, not \"{}\". {advice}", escaped(host)));
        host.trim_matches(['[', ']']).parse().map_err(invalid)
    };
    let filter =
        Filter { host: args.host.as_deref().map(address).transpose()?, port: args.port.map(|port| port as u16) };
    let mut input = Input::open(&args.path)?;
    let summary = toolcrib_capture::summarise(&mut input, filter)
        .map_err(|error| Error::failed(format!("Cannot read {}: {error}.", escaped(&input.path))))?;
    let (mut text, mut data) = totals(&summary, filter);
    let only = Table::of(args.part);
    let page = if only.is_some() { Page::new(args.offset, args.limit) } else { Page { skip: 0, limit: TOP } };
    let mut notes = Vec::new();
    for table in Table::ALL.into_iter().filter(|&table| only.is_none_or(|only| only == table)) {
        let (part, plural, legend) = table.words();
        let (total, rows) = rows(&summary, table, page, if only.is_some() { usize::MAX } else { 3 });
        let (mut lines, mut shown, mut size) = (String::new(), Vec::new(), 0);
        for (line, row) in rows {
            let line = if only.is_some() { escaped(&line) } else { clip(&escaped(&line), TOP_LINE) };
            size += row.to_string().len();
            let full = size > MOST_DATA || page.limit <= DEFAULT_ROWS && lines.len() + line.len() > MOST_TEXT;
            if full && !shown.is_empty() {
                break;
            }
            lines += &format!("  {line}\n");
            shown.push(row);
        }
        text += &if total == 0 { format!("No {plural}.\n") } else { format!("{plural}: {total} ({legend})\n{lines}") };
        match only {
            Some(_) => notes.extend(page.note(shown.len(), total as u64, plural)),
            None if total > TOP => text += &format!("  The rest: part={part}\n"),
            None => {}
        }
        if shown.iter().any(|row| row["ech"] == true) {
            notes.push("ECH: the real name may be encrypted. Browsers also send the extension as a decoy.".into());
        }
        data[part] = json!({ "total": total });
        data[part]["rows"] = shown.into();
    }
    let gaps: Vec<_> = summary.gaps.iter().map(|&(gap, count)| gap.describe(count)).collect();
    Ok(listing::result(&text, data, &gaps, &notes))
}

fn amount(count: Count) -> Value {
    json!({ "packets": count.packets, "bytes": count.bytes })
}

fn seconds(nanoseconds: u64) -> String {
    format!("{}.{:03}", nanoseconds / 1_000_000_000, nanoseconds / 1_000_000 % 1000)
}

fn add_times(data: &mut Value, span: Span) {
    data["first"] = json!(span.ends().map(|(first, _)| first.to_string()));
    data["last"] = json!(span.ends().map(|(_, last)| last.to_string()));
}

fn totals(summary: &Summary, filter: Filter) -> (String, Value) {
    let Summary { format, total, span, .. } = *summary;
    let gzipped = if format.gzipped { "gzipped " } else { "" };
    let mut text = format!("{gzipped}{}: {} packets, {} bytes", format.name, total.packets, total.bytes);
    if let Some((first, last)) = span.ends() {
        text += &format!(", {first} to {last} ({} s)", seconds(last.0 - first.0));
    }
    text.push('\n');
    let (mut matched, mut protocols, mut words) = (Count::default(), json!({}), Vec::new());
    for index in ranked(summary.protocols.iter().map(|(_, count)| count.packets)) {
        let (protocol, count) = summary.protocols[index];
        matched += count;
        protocols[protocol.to_string()] = amount(count);
        words.push(format!("{protocol} {}/{}", count.packets, count.bytes));
    }
    let mut data =
        json!({ "format": format.name, "packets": total.packets, "bytes": total.bytes, "protocols": protocols });
    add_times(&mut data, span);
    if filter != Filter::default() {
        text += &format!("Matching: {} packets, {} bytes\n", matched.packets, matched.bytes);
        data["matching"] = amount(matched);
    }
    if !words.is_empty() {
        text += &format!("Packets/bytes: {}\n", words.join(", "));
    }
    (text, data)
}

/// Their indexes, from the greatest. Equals keep their order.
fn ranked(sizes: impl Iterator<Item = u64>) -> Vec<usize> {
    let mut order: Vec<_> = sizes.map(Reverse).zip(0..).collect();
    order.sort_unstable();
    order.into_iter().map(|(_, index)| index).collect()
}

type Rows<'a> = Box<dyn Iterator<Item = (String, Value)> + 'a>;

/// How many the table has, and the page's. A row's text has at most `values` of each list.
fn rows(summary: &Summary, table: Table, page: Page, values: usize) -> (usize, Rows<'_>) {
    let names = match table {
        Table::Flows => {
            let order = ranked(summary.flows.iter().map(|flow| flow.sent.bytes + flow.received.bytes));
            let order = page.of(&order).to_vec();
            let resolved = resolved(summary, order.iter().map(|&index| summary.flows[index].server().ip()));
            let rows = order.into_iter().map(move |index| flow(summary, &summary.flows[index], &resolved));
            return (summary.flows.len(), Box::new(rows));
        }
        Table::Dns => &summary.dns,
        Table::Tls => &summary.tls,
        Table::Http => &summary.http,
    };
    let order = page.of(&ranked(names.iter().map(|name| name.requests.max(name.responses)))).to_vec();
    (names.len(), Box::new(order.into_iter().map(move |index| name(&names[index], table, values))))
}

/// The first name that DNS gave each address for, which is all there is to name a QUIC flow by.
fn resolved(summary: &Summary, addresses: impl Iterator<Item = IpAddr>) -> BTreeMap<String, Option<&str>> {
    let mut names = BTreeMap::new();
    names.extend(addresses.map(|address| (address.to_string(), None)));
    for name in &summary.dns {
        for answer in &name.details.values {
            if let Some(found) = names.get_mut(answer) {
                found.get_or_insert(name.name.as_str());
            }
        }
    }
    names
}

fn flow(summary: &Summary, flow: &Flow, resolved: &BTreeMap<String, Option<&str>>) -> (String, Value) {
    let end = |end: SocketAddr| if end.port() == 0 { end.ip().to_string() } else { end.to_string() };
    let (protocol, client, server) = (flow.protocol().to_string(), end(flow.client()), end(flow.server()));
    let (sent, received) = (flow.sent, flow.received);
    let mut line = format!(
        "{protocol} {client} > {server} {}/{} {}/{}",
        sent.packets, sent.bytes, received.packets, received.bytes
    );
    if let (Some((start, _)), Some((first, last))) = (summary.span.ends(), flow.span.ends()) {
        line += &format!(" {}+{}", seconds(first.0 - start.0), seconds(last.0 - first.0));
    }
    let (application, name) = (flow.application.map(|application| application.name()), summary.name(flow));
    let resolved = resolved.get(&flow.server().ip().to_string()).copied().flatten().filter(|_| name.is_none());
    for word in
        [application, name, resolved.map(|name| format!("(resolved from {name})")).as_deref()].into_iter().flatten()
    {
        line += &format!(" {word}");
    }
    let mut data = json!({
        "protocol": protocol, "client": client, "server": server, "sent": amount(sent), "received": amount(received),
        "application": application, "name": name, "resolved_from": resolved,
    });
    add_times(&mut data, flow.span);
    (line, data)
}

fn name(name: &Name, table: Table, values: usize) -> (String, Value) {
    let list = |sample: &Sample| {
        let mut shown: Vec<_> = sample.values.iter().take(values).map(|value| clip(value, 120)).collect();
        shown.extend((sample.more || sample.values.len() > values).then(|| "…".to_owned()));
        shown.join(", ")
    };
    let Name { requests, responses, details, servers, .. } = name;
    let shown = if name.name.is_empty() { "(no name)" } else { &name.name };
    let mut data = json!({ "name": name.name, "servers": servers.values, "more": servers.more || details.more });
    let (count, detail) = match table {
        Table::Dns => ("queries", "answers"),
        Table::Tls => ("hellos", "protocols"),
        _ => ("requests", "paths"),
    };
    data[count] = json!(requests);
    data[detail] = json!(details.values);
    if table == Table::Tls {
        data["ech"] = json!(name.encrypted_hello);
    }
    let line = match name.kind {
        Some(kind) => {
            (data["type"], data["responses"]) = (json!(kind.to_string()), json!(responses));
            format!("{shown} {kind} {requests}/{responses} {}", list(details))
        }
        None => {
            let mark = if name.encrypted_hello { " (ECH)" } else { "" };
            format!("{shown}{mark} {requests} {}  {}", list(servers), list(details))
        }
    };
    (line.trim_end().to_owned(), data)
}
