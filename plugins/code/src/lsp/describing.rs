//! What a server says of one place: its type and documentation, what could follow, and a call's parameters.

use toolcrib_kit::json::string;
use toolcrib_kit::paths::without_root;
use toolcrib_kit::text::{clip, one_line};
use toolcrib_sdk::{Error, ErrorKind, Output, Result, Value, json};

use super::asking::Reach;
use super::call::{self, Call};
use super::places::Places;
use super::pool::with_server;
use super::server::Server;
use super::source::{Source, is_word};
use super::{Target, items, number};

const COMPLETION_KINDS: &str = "text method function constructor field variable class interface module property unit \
    value enum keyword snippet color file reference folder variant constant struct event operator type-parameter";

pub(crate) fn hover(target: &Target) -> Result<Output> {
    let (mut call, source) = (Call::new()?, Source::read(&target.path)?);
    let at = (&source, target.name(&source)?);
    let reply = with_server(&mut call, &source, |server, call| {
        let reply = server.ask_at("textDocument/hover", at, json!({}), Reach::Imports, call)?;
        check_not_hidden(server, at, call).map(|()| reply)
    })?;
    let text = items(&reply["contents"]).iter().map(markup).collect::<Vec<_>>().join("\n");
    let is_content = |line: &&str| !matches!(line.trim(), "" | "---") && !line.starts_with("```");
    let text =
        clip(&without_root(&text.lines().filter(is_content).map(str::trim_end).collect::<Vec<_>>().join("\n")), 4000);
    Ok(call.finish(text.lines().map(str::to_owned).collect(), "Nothing is known of that.", json!({ "text": text })))
}

pub(crate) fn completion(target: &Target, limit: usize) -> Result<Output> {
    let (mut call, source) = (Call::new()?, Source::read(&target.path)?);
    let cursor = target.cursor(&source)?;
    let before = &source.text[..cursor];
    let (head, typed) = before.split_at(before.trim_end_matches(is_word).len());
    let owner = head.trim_end_matches(['.', ':', '-', '>', '?']).len();
    let reply = with_server(&mut call, &source, |server, call| {
        let params = json!({ "context": { "triggerKind": 1 } });
        let reply = server.ask_at("textDocument/completion", (&source, cursor), params, Reach::Imports, call)?;
        if owner < head.len() {
            check_not_hidden(server, (&source, source.text.floor_char_boundary(owner.saturating_sub(1))), call)?;
        }
        Ok(reply)
    })?;
    // Most servers leave it to the editor to filter and sort.
    let or_label = |item: &Value, key: &str| {
        string(item.get(key).filter(|text| text.is_string()).unwrap_or(&item["label"])).to_lowercase()
    };
    let typed = typed.to_lowercase();
    let fits = |item: &&Value| or_label(item, "filterText").trim_start_matches(|c| !is_word(c)).starts_with(&typed);
    let mut found: Vec<_> = items(reply.get("items").unwrap_or(&reply)).iter().filter(fits).collect();
    found.sort_by_cached_key(|item| or_label(item, "sortText"));
    call.cut(&mut found, limit);
    let (mut lines, mut data) = (Vec::new(), Vec::new());
    for item in found {
        let kind = COMPLETION_KINDS.split(' ').nth(number(&item["kind"]).wrapping_sub(1)).unwrap_or_default();
        let [label, detail] = ["label", "detail"].map(|key| one_line(&without_root(string(&item[key])), 120));
        lines.push(format!("{kind} {label}{}{detail}", if detail.is_empty() { "" } else { ": " }).trim().to_owned());
        data.push(json!({ "label": label, "kind": kind, "detail": detail }));
    }
    Ok(call.finish(lines, "No completions.", json!({ "completions": data })))
}

pub(crate) fn signature_help(target: &Target) -> Result<Output> {
    let (mut call, source) = (Call::new()?, Source::read(&target.path)?);
    let mut cursor = target.cursor(&source)?;
    cursor += usize::from(target.symbol.is_some() && source.text[cursor..].starts_with('('));
    let reply = with_server(&mut call, &source, |server, call| {
        let reply = server.ask_at("textDocument/signatureHelp", (&source, cursor), json!({}), Reach::Imports, call)?;
        callee(&source.text[..cursor]).map_or(Ok(()), |name| check_not_hidden(server, (&source, name), call))?;
        Ok(reply)
    })?;
    let (mut lines, mut labels) = (Vec::new(), Vec::new());
    let signatures = items(&reply["signatures"]);
    let in_use = Some(number(&reply["activeSignature"])).filter(|index| *index < signatures.len()).unwrap_or(0);
    for (index, signature) in signatures.iter().enumerate().take(20) {
        let label = string(&signature["label"]);
        labels.push(one_line(label, 600));
        lines.push(one_line(label, 600));
        if index == in_use {
            let active = number(signature.get("activeParameter").unwrap_or(&reply["activeParameter"]));
            let parameter = match &signature["parameters"][active]["label"] {
                span @ Value::Array(_) => {
                    let units: Vec<_> = label.encode_utf16().take(number(&span[1])).skip(number(&span[0])).collect();
                    String::from_utf16_lossy(&units)
                }
                name => string(name).to_owned(),
            };
            lines.extend((!parameter.is_empty()).then(|| format!("  at: {}", one_line(&parameter, 200))));
            let about = one_line(markup(&signature["documentation"]), 600);
            lines.extend((!about.is_empty()).then(|| format!("  {about}")));
        }
    }
    Ok(call.finish(lines, "No signature. Give a place inside a call's brackets.", json!({ "signatures": labels })))
}

fn markup(content: &Value) -> &str {
    string(content.get("value").unwrap_or(content))
}

/// The offset of the character before the bracket that is still open.
fn callee(before: &str) -> Option<usize> {
    let mut depth = 0;
    let (bracket, _) = before.rmatch_indices(['(', ')']).find(|(_, bracket)| {
        depth += if *bracket == ")" { 1 } else { -1 };
        depth < 0
    })?;
    Some(before.floor_char_boundary(bracket.checked_sub(1)?))
}

/// A server can read a hidden file that git tracks, and would quote it.
fn check_not_hidden(server: &mut Server, (source, offset): (&Source, usize), call: &mut Call) -> Result<()> {
    let params = json!({ "textDocument": { "uri": call::uri(&source.path) }, "position": source.position(offset) });
    let (reply, mut places) = (server.request("textDocument/definition", &params, call)?, Places::default());
    items(&reply.unwrap_or_default()).iter().for_each(|found| drop(places.of(found, call)));
    match places.withheld {
        0 => Ok(()),
        _ => Err(Error::new(
            ErrorKind::Denied,
            "That is defined in a hidden file. The user can `unhide` it under [files].",
        )),
    }
}
