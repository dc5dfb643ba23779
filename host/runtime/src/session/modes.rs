//! A model's own changes of mode: down freely, and up only with a person's yes.

use std::sync::atomic::Ordering::Relaxed;

use toolcrib_policy::{Bounds, Error, Mode, Rule, quote};

use crate::approval::Question;
use crate::frame::Frame;
use crate::{AuditKind, Session, rules};

/// The mode that a person last chose, and then each that the model went down to. All of them hold, or a lower mode
/// would be a way round a higher one's `deny` and `ask` entries.
#[derive(Clone, PartialEq)]
pub(super) struct Modes {
    pub(super) present: Mode,
    pub(super) left: Vec<Mode>,
}

impl From<Mode> for Modes {
    fn from(present: Mode) -> Self {
        Self { present, left: Vec::new() }
    }
}

impl Session {
    /// On a machine: takes over the modes of the session that it stands for, that one's own first.
    pub(crate) fn set_modes(&self, mut all: Vec<Mode>) {
        if !all.is_empty() {
            self.change_modes(|modes| *modes = Modes { present: all.remove(0), left: all });
        }
    }

    /// Once a remote workspace's config is known: goes down to its mode, unless somebody chose this session's.
    pub(crate) fn start_in(&self, users: &Mode, workspaces: &Mode) {
        self.change_modes(|modes| {
            if !self.0.is_settled.swap(true, Relaxed) && !self.0.is_mode_chosen && modes.present == *users {
                modes.present = workspaces.clone();
            }
        });
    }

    /// Changes the mode, and keeps the present one in force. So this never widens, whatever `mode` is.
    pub(crate) fn lower_mode(&self, mode: Mode) {
        self.change_modes(|Modes { present, left }| {
            let before = std::mem::replace(present, mode);
            if before != *present && !left.contains(&before) {
                left.push(before);
            }
        });
    }
}

/// Whether `mode` admits nothing that `other` does not, and asks wherever that does.
pub(crate) fn is_no_higher(mode: &Mode, other: &Mode) -> bool {
    mode == other || mode.is_within(other)
}

/// What `admin.set-mode` does.
pub(crate) async fn change(frame: &Frame, name: &str, reason: &str) -> Result<(), Error> {
    let session = frame.session();
    let (wanted, Modes { present, left }) = (session.host().config().mode_named(name)?, session.0.modes.lock().clone());
    let (from, to) = (present.name(), wanted.name());
    if is_no_higher(&wanted, &present) {
        let message = format!("{to} mode is no higher than {from} mode");
        frame.recorder.record(|| AuditKind::Allowed { rule: Rule::Mode, message });
        session.lower_mode(wanted);
        return Ok(());
    }
    // A yes would change nothing, since the modes above go on holding.
    if let Some(above) = session.lineage().skip(1).map(Session::mode).find(|above| !is_no_higher(&wanted, above)) {
        let cause = format!("This session is held to {} mode, and {to} mode goes past that", above.name());
        let mut refusal = Bounds::refusal(cause);
        refusal.rule = Rule::Mode;
        return Err(refusal.into());
    }
    let chosen = left.first().filter(|chosen| **chosen != wanted);
    let chosen = chosen.map(|chosen| format!(" (the user's last choice was {})", quote(chosen.name())));
    let question = Question {
        rule: Rule::Mode,
        text: format!("{} wants to raise the mode from `{from}` to `{to}`{}", frame.name(), chosen.unwrap_or_default()),
        detail: rules::shown(reason),
        remedy: format!("The user can start with `--mode {to}`."),
        // No answer stands for a later raise.
        subjects: Vec::new(),
    };
    frame.ask(question).await?;
    frame.note_effect();
    session.set_mode(wanted);
    Ok(())
}
