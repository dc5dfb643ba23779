//! The host in an HTTP/1 request.

use httparse::{EMPTY_HEADER, ParserConfig, Status};

use crate::names::text;

const MOST_HEADERS: usize = 128;
const METHODS: [&str; 8] = ["GET ", "POST ", "PUT ", "HEAD ", "DELETE ", "OPTIONS ", "PATCH ", "CONNECT "];

pub struct Request {
    /// The target's, if it has one, and the header's, if it is another.
    pub hosts: Vec<String>,
    /// The method and the path.
    pub line: String,
    pub body: Body,
}

pub enum Body {
    Length(u64),
    Chunked,
}

pub enum Head {
    /// With its length.
    Whole(Request, usize),
    /// Surely a request, with what there is of it.
    Started(Request),
    Malformed(Request),
    /// Too short to tell.
    Unsure,
    Other,
}

pub fn read(bytes: &[u8]) -> Head {
    let method = bytes.iter().take(24).take_while(|byte| matches!(byte, b'A'..=b'Z' | b'-' | b'_')).count();
    match bytes.get(method) {
        None => return Head::Unsure,
        Some(b' ') if method >= 3 => {}
        Some(_) => return Head::Other,
    }
    let mut headers = [EMPTY_HEADER; MOST_HEADERS];
    let mut parsed = httparse::Request::new(&mut headers);
    // Malware's requests are often sloppy.
    let mut config = ParserConfig::default();
    config.allow_multiple_spaces_in_request_line_delimiters(true).ignore_invalid_headers_in_requests(true);
    let status = config.parse_request(&mut parsed, bytes);
    let usual = METHODS.iter().any(|method| bytes.starts_with(method.as_bytes()));
    match (status, parsed.version) {
        (Ok(Status::Complete(length)), _) => Head::Whole(request(&parsed), length),
        (Ok(Status::Partial), version) if usual || version.is_some() => Head::Started(request(&parsed)),
        (Ok(Status::Partial), _) => Head::Unsure,
        (Err(_), Some(_)) => Head::Malformed(request(&parsed)),
        // RTSP, SIP and others have the same methods, and name themselves where HTTP does.
        (Err(_), None) if usual && first_line(bytes).windows(6).any(|word| word.eq_ignore_ascii_case(b" HTTP/")) => {
            Head::Malformed(request(&parsed))
        }
        (Err(_), None) => Head::Other,
    }
}

fn first_line(bytes: &[u8]) -> &[u8] {
    bytes.split(|&byte| byte == b'\n').next().unwrap_or_default()
}

fn request(parsed: &httparse::Request) -> Request {
    let header = |name| Some(parsed.headers.iter().find(|header| header.name.eq_ignore_ascii_case(name))?.value);
    let (method, target) = (parsed.method.unwrap_or_default(), parsed.path.unwrap_or_default());
    let (authority, path) = match target.split_once("://") {
        _ if method == "CONNECT" => (target, ""),
        Some((_, rest)) if !target.starts_with('/') => rest.split_at(rest.find(['/', '?', '#']).unwrap_or(rest.len())),
        _ => ("", target),
    };
    let authority = authority.rsplit('@').next().unwrap_or_default().as_bytes();
    let mut hosts = vec![authority, header("host").unwrap_or_default()];
    hosts.retain(|host| !host.is_empty());
    // The header may leave out a default port.
    hosts.dedup_by(|header, target| {
        let bare = target.strip_suffix(b":80").or(target.strip_suffix(b":443")).unwrap_or(target);
        header.eq_ignore_ascii_case(target) || header.eq_ignore_ascii_case(bare)
    });
    let body = match header("transfer-encoding") {
        Some(codings) if codings.to_ascii_lowercase().ends_with(b"chunked") => Body::Chunked,
        _ => Body::Length(
            header("content-length").and_then(|digits| str::from_utf8(digits).ok()?.parse().ok()).unwrap_or(0),
        ),
    };
    let line = format!("{method} {}", text(path.as_bytes())).trim_end().to_owned();
    Request { hosts: hosts.into_iter().map(text).collect(), line, body }
}
