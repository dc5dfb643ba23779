//! Which lines two texts share.

use std::time::{Duration, Instant};

use similar::DiffTag;
use similar::algorithms::{Capture, Replace, myers};

/// A line of a change, with its line end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Line<'a> {
    Keep(&'a str),
    Remove(&'a str),
    Add(&'a str),
}

impl<'a> Line<'a> {
    /// Its text, if it is there before the change.
    pub fn before(&self) -> Option<&'a str> {
        match *self {
            Self::Keep(text) | Self::Remove(text) => Some(text),
            Self::Add(_) => None,
        }
    }

    /// Its text, if it is there after the change.
    pub fn after(&self) -> Option<&'a str> {
        match *self {
            Self::Keep(text) | Self::Add(text) => Some(text),
            Self::Remove(_) => None,
        }
    }
}

/// The change from `old` to `new`. Where lines are replaced, each is followed by its replacement.
pub fn align<'a>(old: &'a str, new: &'a str) -> Vec<Line<'a>> {
    let split = |text: &'a str| text.split_inclusive('\n').collect::<Vec<_>>();
    let (old, new) = (split(old), split(new));
    // The search is quadratic at worst. Past the deadline its answer is still right, only coarser.
    let deadline = (old.len() + new.len() > 1000).then(|| Instant::now() + Duration::from_secs(2));
    let mut found = Replace::new(Capture::new());
    let Ok(()) = myers::diff_deadline(&mut found, &old[..], 0..old.len(), &new[..], 0..new.len(), deadline);
    let mut lines = Vec::new();
    for (tag, removed, added) in found.into_inner().ops().iter().map(similar::DiffOp::as_tag_tuple) {
        let (removed, added) = (&old[removed], &new[added]);
        if tag == DiffTag::Equal {
            lines.extend(removed.iter().copied().map(Line::Keep));
            continue;
        }
        for index in 0..removed.len().max(added.len()) {
            lines.extend(removed.get(index).copied().map(Line::Remove));
            lines.extend(added.get(index).copied().map(Line::Add));
        }
    }
    lines
}

/// The lengths of the start and of the end that two texts share, in whole characters.
pub fn shared_ends(old: &str, new: &str) -> (usize, usize) {
    let start = old.floor_char_boundary(old.bytes().zip(new.bytes()).take_while(|(a, b)| a == b).count());
    let (old, new) = (&old[start..], &new[start..]);
    let end = old.bytes().rev().zip(new.bytes().rev()).take_while(|(a, b)| a == b).count();
    (start, old.len() - old.ceil_char_boundary(old.len() - end))
}
