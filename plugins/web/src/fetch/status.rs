//! Says what an HTTP error means, and what to try.

use toolcrib_kit::reply::Reply;
use toolcrib_kit::text;
use toolcrib_sdk::ErrorKind::{Failed, InvalidArguments, NotFound, Transient};
use toolcrib_sdk::{Error, json};

use super::LONGEST_ADDRESS;
use super::document::Document;

const READ: usize = 256 << 10;
const QUOTED: usize = 400;

pub(super) fn failure(mut reply: Reply) -> Error {
    let wait = match reply.header("retry-after").map(|when| text::clip(when, 40)) {
        Some(seconds) if seconds.parse::<u64>().is_ok() => format!("in {seconds} s"),
        Some(date) => format!("after {date}"),
        None => "later".to_owned(),
    };
    let (kind, advice) = match reply.status {
        404 | 410 => (NotFound, "There is no such page. Check the address, fetch its parent, or find it with web.search.".into()),
        401 | 407 => (Failed, "It needs a login, and web.fetch sends none. Look for a public copy, or ask the user.".into()),
        402 | 403 | 451 => {
            (Failed, "The site refuses this request. It may need a login, or a real browser: try browser.render or another source.".into())
        }
        405 => (Failed, "It does not take GET, and web.fetch sends nothing else.".into()),
        429 => (Transient, format!("Too many requests. Try again {wait}.")),
        408 | 500 | 502..=504 | 520.. => (Transient, format!("The server is failing or busy. Try again {wait}, or use another source.")),
        400..500 => (InvalidArguments, "The server rejects the request. Check the address and its query.".into()),
        300..400 => (Failed, "It redirects, but names no single place. Try another address.".into()),
        _ => (Failed, "The server cannot answer this. Try another source.".into()),
    };
    // Whatever came is enough to quote.
    let _ = reply.read(READ);
    let body = std::mem::take(&mut reply.body);
    let document = Document::of(&reply, body);
    let said = if document.is_binary() { String::new() } else { text::one_line(document.page().markdown(), QUOTED) };
    let said = if said.is_empty() { said } else { format!("\nIt says: {said}") };
    let message = format!("HTTP {} from {}. {advice}{said}", reply.status, text::clip(&reply.url, LONGEST_ADDRESS));
    Error::new(kind, message).with_data(&json!({ "url": reply.url, "status": reply.status }))
}
