//! Turning off a client's own twins of Toolcrib's tools, and saying what stays on.

use crate::{
    Error,
    merge::Merge,
    profile::{ConfigFile, Profile, Switch, Twin},
};

/// The twins to turn off. Only those of packs that the binary has, so that nobody loses a tool
/// before Toolcrib offers one in its place.
#[derive(Debug, Clone)]
pub(crate) struct Exclusive {
    twins: Vec<&'static Twin>,
}

impl Exclusive {
    pub fn new(profile: &'static Profile, packs: &[String]) -> Self {
        let twins = profile.twins.iter().filter(|twin| packs.iter().any(|pack| pack == twin.pack));
        Self { twins: twins.collect() }
    }

    /// The file that each switch is in; they repeat.
    pub fn files(&self) -> impl Iterator<Item = ConfigFile> {
        self.twins.iter().filter_map(|twin| match twin.switch {
            Switch::Deny(file, ..) | Switch::False(file, _) | Switch::Word(file, ..) => Some(file),
            Switch::ByHand(_) => None,
        })
    }

    /// Sets the switches that are in `file`.
    pub fn merge(&self, file: ConfigFile, merge: &mut Merge) -> Result<(), Error> {
        self.twins.iter().try_for_each(|twin| match twin.switch {
            Switch::Deny(of, key, tools) if of == file => merge.extend_list(key, tools),
            Switch::False(of, key) if of == file => merge.set_bool(key, false),
            Switch::Word(of, key, word) if of == file => merge.set_text(key, word),
            _ => Ok(()),
        })
    }

    pub fn notes(&self, profile: &Profile) -> Vec<String> {
        let mut off: Vec<&str> = Vec::new();
        let mut by_hand = Vec::new();
        for twin in &self.twins {
            match twin.switch {
                Switch::Deny(_, _, tools) => off.extend(tools),
                Switch::False(_, key) | Switch::Word(_, key, _) => off.extend(key.last()),
                Switch::ByHand(advice) => by_hand.push(advice.to_owned()),
            }
        }

        let title = profile.title;
        let mut notes = Vec::new();
        if !off.is_empty() {
            notes.push(format!("--exclusive turns off these tools of {title}: {}.", off.join(", ")));
            notes.extend(profile.exclusive_caveat.map(str::to_owned));
        }
        notes.extend(by_hand);

        let mut shells = self.twins.iter().filter(|twin| twin.pack == "exec").peekable();
        let stays_on = if shells.peek().is_none() {
            Some(", since this Toolcrib has no exec pack to replace it")
        } else {
            shells.any(|twin| matches!(twin.switch, Switch::ByHand(_))).then_some("")
        };
        notes.extend(stays_on.map(|why| {
            format!("{title}'s own shell stays on{why}. It can still reach files outside Toolcrib's sandbox.")
        }));
        notes
    }
}
