//! Checks what a pack returned, redacts it, and cuts its text to the cap.

use serde::de::IgnoredAny;
use toolcrib_policy::{Error, ErrorKind};

use crate::frame::Frame;
use crate::imports::wit;
use crate::{CallError, Image, Output, Session};

const MOST_IMAGES: usize = 20;
/// How far a cut may move to fall between lines.
const SEEK_LINE_END: usize = 200;

/// What a guest gave: its own result or error, unless the host had to stop it.
pub(crate) type Returned = Result<Result<wit::Output, wit::Error>, Error>;

pub(crate) fn finish(frame: &Frame, returned: Returned) -> Result<Output, CallError> {
    let mut outcome = match returned? {
        Ok(wit::Output { text, data, images }) => {
            check(frame, &text, data.as_deref(), &images)?;
            let images = images.into_iter().map(|wit::Image { media_type, bytes }| Image { media_type, bytes });
            Ok(Output { text, data, images: images.collect() })
        }
        Err(wit::Error { kind, message, data }) => {
            check(frame, &message, data.as_deref(), &[])?;
            let kind = ErrorKind::from(kind);
            let rule = frame.tally.last_rule.lock().filter(|_| kind == ErrorKind::Denied);
            Err(CallError { kind, message, rule, data, ran: true, is_unknown_tool: false })
        }
    };
    let redactor = &frame.session().0.redactor;
    if let Ok(Output { data: Some(data), .. }) | Err(CallError { data: Some(data), .. }) = &mut outcome {
        redactor.redact_json(data);
    }
    let text = text_of(&mut outcome);
    redactor.redact(text);
    if let Some(cut) = cut(text, frame.output_cap(), || frame.session().0.workspace.save_output(text)) {
        *text = cut;
    }
    outcome
}

/// Redacts what the host has added since `finish`, its own errors and its notes, and gives the whole text.
pub(crate) fn seal<'a>(session: &Session, outcome: &'a mut Result<Output, CallError>) -> &'a str {
    let text = text_of(outcome);
    session.0.redactor.redact(text);
    text
}

/// What the model will read, whichever way the call went.
pub(crate) fn text_of(outcome: &mut Result<Output, CallError>) -> &mut String {
    match outcome {
        Ok(output) => &mut output.text,
        Err(error) => &mut error.message,
    }
}

fn check(frame: &Frame, text: &str, data: Option<&str>, images: &[wit::Image]) -> Result<(), Error> {
    let (tool, most) = (frame.name(), frame.limits().result_size);
    let size = text.len() + data.map_or(0, str::len) + images.iter().map(|image| image.bytes.len()).sum::<usize>();
    if size > most.bytes() || images.len() > MOST_IMAGES {
        return Err(Error::limit(format!(
            "{tool} returned more than the {most} or {MOST_IMAGES} images that a result may hold (`result_size` under [limits]). Ask it for less."
        )));
    }
    if let Some(Err(error)) = data.map(serde_json::from_str::<IgnoredAny>) {
        return Err(Error::failed(format!("{tool} returned data that is not JSON: {error}.")));
    }
    // A model API rejects the whole conversation over one bad image.
    if !images.iter().all(|image| media_type(&image.bytes) == Some(&image.media_type)) {
        return Err(Error::failed(format!(
            "{tool} returned an image that is not the PNG, JPEG, GIF or WebP it claims to be."
        )));
    }
    Ok(())
}

fn media_type(bytes: &[u8]) -> Option<&'static str> {
    match bytes {
        [0x89, b'P', b'N', b'G', b'\r', b'\n', 0x1a, b'\n', ..] => Some("image/png"),
        [0xff, 0xd8, 0xff, ..] => Some("image/jpeg"),
        [b'G', b'I', b'F', b'8', b'7' | b'9', b'a', ..] => Some("image/gif"),
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => Some("image/webp"),
        _ => None,
    }
}

/// The head and the tail of a text of more than `cap` characters, around a note on the rest.
/// The note counts towards the cap, but is never cut itself.
fn cut(text: &str, cap: usize, save: impl FnOnce() -> Result<String, Error>) -> Option<String> {
    if text.len() <= cap || text.chars().count() <= cap {
        return None;
    }
    let saved = save();
    let lines = text.lines().count();
    let note = |first: usize, last: usize| {
        let rest = match &saved {
            Ok(id) => format!("The whole is saved: tools_output id={id} offset={first}"),
            Err(error) => error.message.clone(),
        };
        format!("\n[Cut: lines {first}-{last} of {lines}. {rest}]\n")
    };
    let room = cap.saturating_sub(note(lines, lines).chars().count());
    let (head_room, tail_room) = (room - room / 4, room / 4);

    let mut head = &text[..text.char_indices().nth(head_room).map_or(0, |(at, _)| at)];
    if let Some(end) = head.rfind('\n').filter(|end| head.len() - end <= SEEK_LINE_END) {
        head = &head[..=end];
    }
    let mut tail = &text[text.char_indices().rev().take(tail_room).last().map_or(text.len(), |(at, _)| at)..];
    if let Some(end) = tail.find('\n').filter(|end| *end < SEEK_LINE_END && end + 1 < tail.len()) {
        tail = &tail[end + 1..];
    }
    let first = head.matches('\n').count() + 1;
    let last = text[..text.len() - tail.len()].lines().count();
    Some([head.strip_suffix('\n').unwrap_or(head), &note(first, last), tail].concat())
}

#[cfg(test)]
mod tests {
    use super::cut;

    fn cut_to(text: &str, cap: usize) -> Option<String> {
        cut(text, cap, || Ok("abc".to_owned()))
    }

    #[test]
    fn the_note_names_exactly_the_lines_left_out() {
        let text: String = (1..=100).map(|line| format!("line {line}\n")).collect();
        let cut = cut_to(&text, 160).unwrap();
        assert!(cut.starts_with("line 1\n") && cut.ends_with("line 100\n") && cut.len() <= 160);
        assert!(
            cut.contains(
                "line 8\n[Cut: lines 9-98 of 100. The whole is saved: tools_output id=abc offset=9]\nline 99\n"
            ),
            "{cut}"
        );
    }

    #[test]
    fn the_cap_counts_characters_and_splits_none() {
        assert_eq!(cut_to(&"🦀".repeat(200), 200), None);
        for cap in 100..110 {
            let cut = cut_to(&"🦀".repeat(200), cap).unwrap();
            assert!(cut.chars().count() <= cap && cut.contains("lines 1-1 of 1"), "{cut}");
        }
    }
}
