//! `web.fetch`.

mod document;
mod kept;
mod status;

use std::time::{Duration, Instant};

use toolcrib_kit::address::with_scheme;
use toolcrib_kit::reply::{Reply, Stop, request};
use toolcrib_kit::text;
use toolcrib_media::size;
use toolcrib_page::{LARGEST, Miss, Page, View};
use toolcrib_sdk::{Error, ErrorKind, Output, Result, json};

use crate::FetchArgs;
use document::Document;

const ACCEPT: &str = "text/html, text/markdown;q=0.9, application/json;q=0.9, */*;q=0.8";
/// Enough to tell what a body is.
const START: usize = 4096;
const MOST_REFRESHES: usize = 3;
const LONGEST_ADDRESS: usize = 500;

pub(crate) fn run(args: &FetchArgs) -> Result<Output> {
    let deadline = Instant::now() + Duration::from_secs(args.timeout);
    let (asked, mut time) = (address(&args.url), Duration::from_secs(args.timeout));
    let mut address = asked.clone();
    for _ in 0..=MOST_REFRESHES {
        let url = without_fragment(&address).to_owned();
        let goes_on = args.start_index > 0 || args.section.is_some() || url.len() < address.len();
        let earlier = if goes_on { kept::find(&url) } else { None };
        let (document, is_new, has_changed) = match earlier {
            Some(earlier) if earlier.is_current(&url, time)? => (earlier.document, false, false),
            earlier => {
                let document = download(&url, time)?;
                let has_changed = earlier.is_some_and(|earlier| earlier.document.body != document.body);
                (document, true, has_changed)
            }
        };
        if document.is_binary() {
            return Ok(binary(document));
        }
        let page = document.page();
        match page.redirect().filter(|next| without_fragment(next) != without_fragment(&document.url)) {
            Some(next) if next.contains('#') => address = next.to_owned(),
            Some(next) => address = format!("{next}{}", &address[url.len()..]),
            None => {
                if is_new {
                    kept::keep(&url, &document, page.markdown().len() as u64 > args.max_length);
                }
                return show(args, (&asked, &address), &document, &page, has_changed);
            }
        }
        time = deadline.saturating_duration_since(Instant::now());
    }
    let last = text::clip(&address, LONGEST_ADDRESS);
    Err(Error::limit(format!("The page refreshed to another more than {MOST_REFRESHES} times, last to {last}.")))
}

/// People leave out the scheme.
fn address(typed: &str) -> String {
    let typed = typed.trim().trim_start_matches('<').trim_end_matches('>');
    with_scheme(typed, "https").unwrap_or_else(|| typed.to_owned())
}

fn without_fragment(address: &str) -> &str {
    address.split_once('#').map_or(address, |(url, _)| url)
}

fn download(url: &str, time: Duration) -> Result<Document> {
    let mut reply = Reply::to(request("GET", url, ACCEPT, time))?;
    if !reply.is_success() {
        return Err(status::failure(reply));
    }
    if let Some(encoding) = reply.header("content-encoding").filter(|name| !["", "identity"].contains(name)) {
        return Err(Error::failed(format!(
            "The server packed the body as {:?}, which was not offered and cannot be unpacked here. Try browser.render.",
            text::clip(encoding, 40)
        )));
    }
    let mut outcome = reply.read(START);
    let length = reply.header("content-length").and_then(|length| length.parse().ok());
    if matches!(outcome, Err(Stop::Full)) {
        // A file that will only be described need not be downloaded to be measured.
        let start = Document::of(&reply, reply.body.clone());
        if length.is_some() && start.is_binary() && !may_be_shown(&start) {
            return Ok(Document { length, ..start });
        }
        outcome = reply.read(LARGEST);
    }
    let cut = match outcome {
        Ok(()) => None,
        Err(Stop::Full) => {
            Some(format!("The body is larger than {}, and the rest was not read.", size(LARGEST as u64)))
        }
        Err(Stop::Broken(error)) if reply.body.is_empty() => return Err(error),
        Err(Stop::Broken(error)) => {
            let remedy = if error.kind == ErrorKind::Timeout { " A longer `timeout` may get more." } else { "" };
            Some(format!("Partial: only the first {} came. {}{remedy}", size(reply.body.len() as u64), error.message))
        }
    };
    let mut body = std::mem::take(&mut reply.body);
    body.truncate(LARGEST);
    Ok(Document { cut, length, ..Document::of(&reply, body) })
}

fn may_be_shown(start: &Document) -> bool {
    toolcrib_media::picture(&start.body, start.body.len() as u64).is_some()
}

fn binary(document: Document) -> Output {
    let length = document.length.unwrap_or(document.body.len() as u64);
    let picture = toolcrib_media::picture(&document.body, length);
    let described = picture.as_ref().map_or_else(
        || toolcrib_media::describe(&document.body, length) + " To work with it, download it with exec.run.",
        |picture| picture.description.clone(),
    );
    let output = Output::from(described + &text::notes(document.cut.as_slice())).with_data(&data(&document, ""));
    match picture.and_then(|picture| picture.media_type) {
        Some(media_type) => output.with_image(media_type, document.body),
        None => output,
    }
}

fn show(
    args: &FetchArgs,
    (asked, address): (&str, &str),
    document: &Document,
    page: &Page,
    has_changed: bool,
) -> Result<Output> {
    let mut notes = Vec::new();
    let is_elsewhere =
        url::Url::parse(without_fragment(asked)).is_ok_and(|asked| asked.as_str() != without_fragment(&document.url));
    if is_elsewhere && args.start_index == 0 {
        notes.push(format!("Redirected to {}", text::clip(&document.url, LONGEST_ADDRESS)));
    }
    if has_changed && args.start_index > 0 {
        notes.push("The page has changed since it was last fetched, so positions may have moved.".to_owned());
    }
    if page.is_shell() {
        notes.push("If scripts build this page, browser.render reads it.".to_owned());
    }
    notes.extend(document.cut.clone());
    let view = View {
        section: args.section.as_deref(),
        // A redirect may name a place on the page.
        address: if document.url.contains('#') && !address.contains('#') { &document.url } else { address },
        start_index: args.start_index.try_into().unwrap_or(usize::MAX),
        most: args.max_length as usize,
    };
    let (shown, notes) =
        (if page.is_empty() { Ok("The page has no text.".to_owned()) } else { page.show(&view) }, text::notes(&notes));
    match shown {
        // First, where neither an outline nor the page's own words can be taken for them.
        Ok(shown) if !notes.is_empty() => Ok(format!("{}\n{shown}", notes.trim_start())),
        Ok(shown) => Ok(shown),
        Err(miss @ Miss::Section(_)) => Err(Error::not_found(format!("{miss}{notes}"))),
        Err(miss) => Err(Error::invalid(format!("{miss}{notes}"))),
    }
    .map(|shown| Output::from(shown).with_data(&data(document, page.title())))
}

fn data(document: &Document, title: &str) -> toolcrib_sdk::Value {
    json!({ "url": document.url, "content_type": document.content_type, "title": title, "partial": document.cut.is_some() })
}

#[cfg(test)]
mod tests {
    use super::address;

    #[test]
    fn a_missing_scheme_is_supplied() {
        for (typed, meant) in [
            (" docs.test/a?b=c://d", "https://docs.test/a?b=c://d"),
            ("docs.test:8443", "https://docs.test:8443"),
            ("<http://docs.test>", "http://docs.test"),
            ("//docs.test", "https://docs.test"),
            ("localhost:3000/a", "http://localhost:3000/a"),
            ("file:///a.txt", "file:///a.txt"),
            ("./a.html", "./a.html"),
        ] {
            assert_eq!(address(typed), meant);
        }
    }
}
