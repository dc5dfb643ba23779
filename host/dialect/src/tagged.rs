//! Calls that a model writes as text: the tool as the outer tag, and a child tag for each parameter.
//!
//! ```
//! use toolcrib_dialect::tagged;
//!
//! let reply = "I'll look.\n<search_files>\n<regex>a < b && c</regex>\n</search_files>";
//! let calls = tagged::parse(reply, |name| name == "search_files")?;
//! assert_eq!(calls[0].arguments["regex"], "a < b && c");
//! # Ok::<(), tagged::Error>(())
//! ```
//!
//! It looks like XML and is not: nothing is escaped, so a value may hold any tag, even the one that closes it. What
//! tells them apart is what follows. A value ends only at a closing tag after which the rest of the call is
//! parameters. A reply with no such reading, or whose call could end in two places, gives no calls at all, since a
//! wrong guess would write half a file or run an example. Time and memory are linear in the text.

mod tags;
#[cfg(test)]
mod tests;
mod values;

use std::collections::{HashMap, HashSet};
use std::fmt;

use tags::Tag;

use crate::Arguments;

/// The most calls in one reply.
pub const MOST_CALLS: usize = 64;
/// The most tags in one reply, those in its values included.
pub const MOST_TAGS: usize = 1 << 20;
/// A call in one of these was only considered.
const THOUGHTS: [&str; 2] = ["thinking", "think"];

/// One call in a reply.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TaggedCall {
    /// The tool, as the model named it.
    pub name: String,
    /// Each is text, which the host coerces by the schema. A parameter that was given twice is a list.
    pub arguments: Arguments,
}

/// Why a reply gives no calls. It reads as a sentence without its full stop.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// The text ends inside this tag.
    CutOff(String),
    /// A call to this tool holds something other than its parameters' tags.
    Malformed(String),
    /// This tool's closing tag is outside any call, so one may have ended too soon, or not been seen to start.
    Stray(String),
    /// It has more than [`MOST_CALLS`] or [`MOST_TAGS`].
    TooMany,
}

/// The calls in a model's reply, in order. Whatever is around them is ignored.
///
/// A name that is no tool's still starts a call if it looks like one, so that the model hears of its mistake, and
/// nothing in that call's values is run.
pub fn parse(text: &str, is_tool: impl Fn(&str) -> bool) -> Result<Vec<TaggedCall>, Error> {
    let tags = tags::scan(text)?;
    let (mut calls, mut opened, mut at) = (Vec::new(), HashSet::new(), 0_usize);
    loop {
        let prose_start = at.checked_sub(1).map_or(0, |before| tags[before].end);
        let prose = &text[prose_start..tags.get(at).map_or(text.len(), |tag| tag.start)];
        // Taken for prose, it would be lost, and the calls in its values would run.
        if let Some(name) = tags::in_xml_forms(prose).find(|name| is_tool(name)) {
            return Err(Error::Malformed(name.to_owned()));
        }
        let Some(tag) = tags.get(at) else { return Ok(calls) };
        let (rest, next) = (&tags[at..], tags.get(at + 1).filter(|next| next.follows));
        at += 1;
        let is_quoted = text[..tag.start].ends_with('`') && text[tag.end..].starts_with('`');
        if is_quoted {
            continue;
        }
        if tag.closes {
            if THOUGHTS.contains(&tag.name) {
                // Many models' templates open the thought in the prompt, so the reply has only its end.
                calls.clear();
            } else if opened.contains(tag.name) || is_tool(tag.name) {
                return Err(Error::Stray(tag.name.to_owned()));
            }
        } else if THOUGHTS.contains(&tag.name) {
            let length = rest.iter().position(|end| end.closes && end.name == tag.name);
            at += length.ok_or_else(|| Error::CutOff(tag.name.to_owned()))?;
        } else if is_tool(tag.name) || next.is_some_and(|next| is_unknown_tool(tag, next, &is_tool)) {
            opened.insert(tag.name);
            if next.is_some_and(|next| !next.closes || next.name == tag.name) {
                let (call, length) = own_tags(rest).ok_or_else(|| Error::CutOff(tag.name.to_owned()))?;
                calls.push(TaggedCall { name: tag.name.to_owned(), arguments: arguments(text, &call)? });
                at += length - 1;
            } else if at == tags.len() && tags::is_unfinished(&text[tag.end..]) {
                return Err(Error::CutOff(tag.name.to_owned()));
            } else if let Some(length) = loose_call(text, rest) {
                let name = tag.name.to_owned();
                return Err(if length < rest.len() { Error::Malformed(name) } else { Error::CutOff(name) });
            }
        }
        if calls.len() > MOST_CALLS {
            return Err(Error::TooMany);
        }
    }
}

/// Not markup, whose names are single words, and not a wrapper such as `<tool_call>` around a real tool.
fn is_unknown_tool(tag: &Tag, next: &Tag, is_tool: impl Fn(&str) -> bool) -> bool {
    tag.name.contains(['_', '.']) && !next.closes && !is_tool(next.name)
}

/// A tool's tag on a line of its own is no mention, even with text where its first parameter should be.
/// Gives the place of its closing tag, or one past the end.
fn loose_call(text: &str, tags: &[Tag]) -> Option<usize> {
    let tag = tags.first()?;
    let (before, after) = (text[..tag.start].trim_end_matches([' ', '\t']), &text[tag.end..]);
    let is_alone = (before.is_empty() || before.ends_with('\n')) && after.starts_with(['\r', '\n']);
    is_alone.then(|| tags.iter().position(|end| end.closes && end.name == tag.name).unwrap_or(tags.len()))
}

/// The tags of the call that the first one opens, less those of any whole call in its values, and how many it spans.
fn own_tags<'t, 'a>(tags: &'t [Tag<'a>]) -> Option<(Vec<&'t Tag<'a>>, usize)> {
    let tool = tags.first()?.name;
    let (mut own, mut depth, mut parameters) = (vec![&tags[0]], 0_usize, HashSet::new());
    for (length, (before, tag)) in (2..).zip(tags.iter().zip(&tags[1..])) {
        if tag.follows && !tag.closes {
            let starts_a_call = !before.closes && before.name == tool;
            depth += usize::from(starts_a_call);
            parameters.extend((starts_a_call || before.closes).then_some(tag.name));
        }
        own.extend((depth <= 1).then_some(tag));
        let is_after_parameters = length == 2 || (before.closes && parameters.contains(before.name));
        if tag.follows && tag.closes && tag.name == tool && is_after_parameters {
            depth = depth.saturating_sub(1);
            if depth == 0 {
                return Some((own, length));
            }
        }
    }
    None
}

/// `call` runs from the tool's opening tag to its closing one.
fn arguments(text: &str, call: &[&Tag]) -> Result<Arguments, Error> {
    let last = call.len() - 1;
    // From the back: the closing tags after which the rest of the call is nothing but parameters.
    let (mut can_end, mut latest_ends) = (vec![false; last], HashMap::new());
    for at in (1..last).rev() {
        let (tag, next) = (call[at], call[at + 1]);
        if tag.closes && next.follows && (at + 1 == last || (!next.closes && latest_ends.contains_key(next.name))) {
            can_end[at] = true;
            latest_ends.entry(tag.name).or_insert(at);
        }
    }
    let layout = &text[call[0].end..call[1].start];
    let line_end = ["\r\n", "\r"].into_iter().find(|end| layout.contains(end)).unwrap_or("\n");
    let (mut arguments, mut at) = (Arguments::new(), 1);
    while at < last {
        let name = call[at].name;
        // A file's text is never cut short. Any other parameter may come again, to make a list.
        let end = match values::is_text(name) {
            true => latest_ends.get(name).copied().filter(|end| *end > at),
            false => (at + 1..last).find(|&end| can_end[end] && call[end].name == name),
        };
        let end = end.ok_or_else(|| Error::Malformed(call[0].name.to_owned()))?;
        values::add(&mut arguments, name, &text[call[at].end..call[end].start], line_end);
        at = end + 1;
    }
    Ok(arguments)
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::CutOff(tag) => write!(
                f,
                "<{tag}> or a tag in it is not closed, so the reply may have been cut off. Send it again, in smaller \
                 calls if it was long"
            ),
            Self::Malformed(tool) => write!(
                f,
                "<{tool}> holds something other than parameters. Put each value between tags of its own, as in \
                 <{tool}><name>value</name></{tool}>, with no attributes"
            ),
            Self::Stray(tool) => write!(
                f,
                "</{tool}> closes no call. Put each value between tags of its own, and if one holds the end of a \
                 call, send it in two parts"
            ),
            Self::TooMany => write!(f, "a reply may have {MOST_CALLS} calls and {MOST_TAGS} tags at most. Send less"),
        }
    }
}

impl std::error::Error for Error {}
