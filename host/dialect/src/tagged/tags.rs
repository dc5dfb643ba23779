//! Finds everything that could be a tag.

use super::{Error, MOST_TAGS};

const LONGEST_NAME: usize = 64;

/// `<name>` or `</name>`.
pub(super) struct Tag<'a> {
    pub(super) name: &'a str,
    pub(super) closes: bool,
    /// Whether only white space lies between the tag before and this one.
    pub(super) follows: bool,
    pub(super) start: usize,
    pub(super) end: usize,
}

pub(super) fn scan(text: &str) -> Result<Vec<Tag<'_>>, Error> {
    let mut tags = Vec::<Tag>::new();
    for (start, _) in text.match_indices('<') {
        let (closes, name, rest) = split(&text[start + 1..]);
        if !name.starts_with(|c: char| c.is_ascii_alphabetic()) || !rest.starts_with('>') {
            continue;
        }
        if tags.len() == MOST_TAGS {
            return Err(Error::TooMany);
        }
        let follows = tags.last().is_some_and(|before| text[before.end..start].trim_start().is_empty());
        tags.push(Tag { name, closes, follows, start, end: text.len() - rest.len() + 1 });
    }
    Ok(tags)
}

/// The names of what XML has for tags and this form does not: `<name/>` and `<name key="value">`, unless quoted.
pub(super) fn in_xml_forms(text: &str) -> impl Iterator<Item = &str> {
    text.match_indices('<').filter(|(start, _)| !text[..*start].ends_with('`')).filter_map(|(start, _)| {
        let (closes, name, rest) = split(&text[start + 1..]);
        let rest = rest.trim_start();
        let has_attribute = matches!(split(rest), (false, key, after) if !key.is_empty() && after.starts_with('='));
        (!closes && (has_attribute || rest.starts_with("/>"))).then_some(name)
    })
}

/// Whether the end of a text is nothing, or the start of a tag.
pub(super) fn is_unfinished(end: &str) -> bool {
    let end = end.trim();
    end.is_empty() || end.strip_prefix('<').is_some_and(|tag| split(tag).2.is_empty())
}

/// What follows a `<`: whether a slash, a name, and the rest.
fn split(text: &str) -> (bool, &str, &str) {
    let rest = text.strip_prefix('/').unwrap_or(text);
    let is_of_a_name = |byte: &u8| byte.is_ascii_alphanumeric() || b"_.-".contains(byte);
    let (name, after) = rest.split_at(rest.bytes().take(LONGEST_NAME).take_while(is_of_a_name).count());
    (rest.len() < text.len(), name, after)
}
