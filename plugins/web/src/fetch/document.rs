//! A body, and what kind of thing it is.

use encoding_rs::Encoding;
use serde::{Deserialize, Serialize};
use toolcrib_kit::guess::guess;
use toolcrib_kit::reply::Reply;
use toolcrib_page::{Page, declared_charset};

const SNIFFED: usize = 4096;

#[derive(Serialize, Deserialize)]
pub(super) struct Document {
    pub(super) url: String,
    pub(super) content_type: String,
    /// What the server says of this version: its `ETag`, or else its `Last-Modified`.
    pub(super) version: Option<String>,
    pub(super) may_be_kept: bool,
    /// The whole body's, as the server states it.
    pub(super) length: Option<u64>,
    /// Why the body is not whole.
    pub(super) cut: Option<String>,
    #[serde(skip)]
    pub(super) body: Vec<u8>,
}

pub(super) fn version(reply: &Reply) -> Option<&str> {
    // Compression makes a tag weak, and a reply to HEAD may not be compressed.
    reply.header("etag").map(|tag| tag.trim_start_matches("W/")).or(reply.header("last-modified"))
}

impl Document {
    pub(super) fn of(reply: &Reply, body: Vec<u8>) -> Self {
        Self {
            url: reply.url.clone(),
            content_type: reply.header("content-type").unwrap_or_default().to_ascii_lowercase(),
            version: version(reply).map(str::to_owned),
            may_be_kept: !reply
                .header("cache-control")
                .is_some_and(|rules| rules.to_ascii_lowercase().contains("no-store")),
            length: None,
            cut: None,
            body,
        }
    }

    /// By its bytes, since servers call source code `application/octet-stream` and error pages `image/png`.
    pub(super) fn is_binary(&self) -> bool {
        let start = self.start();
        let is_wide = self.stated_encoding().is_some_and(|encoding| encoding.name().starts_with("UTF-16"));
        let controls = start.iter().filter(|byte| matches!(byte, 1..=7 | 0x10..=0x1a | 0x1c..=0x1f)).count();
        !is_wide && (start.contains(&0) || controls > start.len() / 50 + 2 || start.starts_with(b"%PDF-"))
    }

    pub(super) fn page(&self) -> Page {
        let is_html = self.is_html();
        let declared = || Encoding::for_label_no_replacement(declared_charset(&self.body)?.as_bytes());
        // A page whose `<meta>` could be read as ASCII is not UTF-16, whatever that says.
        let encoding = self.stated_encoding().or_else(|| is_html.then(declared)?.map(Encoding::output_encoding));
        let text = encoding.unwrap_or_else(|| guess(&self.body)).decode(&self.body).0;
        let path = self.url.split(['?', '#']).next().unwrap_or_default();
        if is_html {
            Page::from_html(&text, &self.url)
        } else if self.media_type().ends_with("markdown")
            || [".md", ".mdx", "/llms.txt"].iter().any(|end| path.ends_with(end))
        {
            Page::from_markdown(text.into_owned())
        } else {
            Page::from_text(text.into_owned())
        }
    }

    fn start(&self) -> &[u8] {
        &self.body[..self.body.len().min(SNIFFED)]
    }

    fn media_type(&self) -> &str {
        self.content_type.split(';').next().unwrap_or_default().trim()
    }

    fn is_html(&self) -> bool {
        let start = String::from_utf8_lossy(self.start()).to_ascii_lowercase();
        let start = start.trim_start_matches('\u{feff}').trim_start();
        match self.media_type() {
            // Many an API leaves the type at its framework's default.
            "text/html" => {
                !(start.starts_with(['{', '['])
                    && toolcrib_sdk::serde_json::from_slice::<serde::de::IgnoredAny>(&self.body).is_ok())
            }
            "application/xhtml+xml" => true,
            stated if stated.starts_with("text/") => false,
            _ => ["<!doctype html", "<html", "<head", "<body"].iter().any(|tag| start.starts_with(tag)),
        }
    }

    /// By a byte order mark, or else by the header.
    fn stated_encoding(&self) -> Option<&'static Encoding> {
        Encoding::for_bom(&self.body).map(|(encoding, _)| encoding).or_else(|| {
            let label = self.content_type.split(';').find_map(|parameter| parameter.trim().strip_prefix("charset="))?;
            Encoding::for_label_no_replacement(label.trim_matches(['"', '\'']).as_bytes())
        })
    }
}
