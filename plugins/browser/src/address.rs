//! Addresses for workspace files, and files for addresses.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use regex_lite::Regex;
use toolcrib_kit::address::with_scheme;
use toolcrib_kit::paths::{exists, join};
use toolcrib_kit::text::{clip, one_line};
use toolcrib_sdk::http::{self, Site};
use toolcrib_sdk::workspace::{self, Kind};
use toolcrib_sdk::{Error, ErrorKind, Result};

use crate::given;
use crate::serve::is_private;

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');
const LONGEST_URL: usize = 8 << 10;

/// The address to open, if a call names one.
pub(crate) fn of(url: &Option<String>, path: &Option<String>) -> Result<Option<String>> {
    match (given(url), given(path)) {
        (Some(_), Some(_)) => Err(Error::invalid("Give a `url` or a `path`, not both.")),
        (None, Some(path)) if !path.contains("://") => of_file(path).map(Some),
        (url, path) => url.or(path).map(checked).transpose(),
    }
}

/// An http or https address. One with no scheme is given the usual one.
pub(crate) fn checked(url: &str) -> Result<String> {
    if url.len() > LONGEST_URL {
        return Err(Error::limit("An address may be 8 KiB at most."));
    }
    let authority = url.split(['/', '?', '#']).next().unwrap_or_default();
    if authority
        .split_once(':')
        .is_some_and(|(scheme, _)| ["http", "https"].contains(&scheme.to_ascii_lowercase().as_str()))
    {
        return Ok(url.to_owned());
    }
    // What has a port is most often a dev server.
    with_scheme(url, "http").filter(|_| !authority.ends_with(".html")).ok_or_else(|| {
        Error::new(
            ErrorKind::Denied,
            format!(
                "The browser opens only http and https addresses, not `{}`. Give a workspace file as `path`.",
                clip(url, 200)
            ),
        )
    })
}

/// The text, with the workspace's paths in place of the addresses that they are served at.
pub(crate) fn with_paths(text: &str) -> String {
    let sites = http::sites().unwrap_or_default();
    let path_of = |word: &str| {
        let (site, below) = sites.iter().find_map(|site| Some((site, word.strip_prefix(&site.url)?)))?;
        let index = if below.starts_with(':') { "index.html" } else { "" };
        Some(one_line(&join(&site.path, &format!("{index}{}", percent_decode_str(below).decode_utf8_lossy())), 400))
    };
    let words = |line: &str| Vec::from_iter(line.split(' ').map(|word| path_of(word).unwrap_or(word.into()))).join(" ");
    text.lines().map(words).collect::<Vec<_>>().join("\n")
}

/// A file that no site holds is served to the browser alone.
fn of_file(path: &str) -> Result<String> {
    let (path, rest) = path.split_at(path.find(['?', '#']).filter(|_| !exists(path)).unwrap_or(path.len()));
    let mut found = workspace::stat(path)?;
    if found.kind == Kind::Folder {
        found = workspace::stat(&join(&found.path, "index.html"))?;
    }
    let (private, public): (Vec<_>, Vec<_>) = http::sites()?.into_iter().partition(is_private);
    let holding = public.into_iter().filter(|site| found.path.starts_with(&join(&site.path, "")));
    let site = match holding.max_by_key(|site| site.path.len()) {
        Some(site) => site,
        // The call may hold only a part of the workspace.
        None => {
            serve_privately(&top_of(&found.path)?, &private).or_else(|error| match found.path.rsplit_once('/') {
                Some((folder, _)) if error.kind == ErrorKind::Denied => serve_privately(folder, &private),
                _ => Err(error),
            })?
        }
    };
    let below = found.path.strip_prefix(&join(&site.path, "")).unwrap_or(&found.path);
    Ok(format!("{}{}{rest}", site.url, utf8_percent_encode(below, ESCAPED)))
}

fn serve_privately(folder: &str, others: &[Site]) -> Result<Site> {
    others.iter().filter(|site| site.path != folder).try_for_each(|site| http::stop_site(&site.id))?;
    http::serve(folder, Some(0))
}

/// The folder that a page means by `/`: the nearest that has something that it links to so, or else the root.
fn top_of(page: &str) -> Result<String> {
    let html = workspace::read(page)?.bytes;
    let html = String::from_utf8_lossy(&html[..html.len().min(256 << 10)]);
    let link = Regex::new(r#"(?:src|href)=["']?/([^/"'?#\s>][^"'?#\s>]*)"#).expect("it is valid");
    let links: Vec<_> = link.captures_iter(&html).take(20).map(|found| found[1].to_owned()).collect();
    // An extra folder's files have no root above them.
    let is_top = |folder: &&str| page.starts_with('/') || links.iter().any(|link| exists(&join(folder, link)));
    Ok(page.rmatch_indices('/').map(|(at, _)| &page[..at]).find(is_top).unwrap_or(".").to_owned())
}
