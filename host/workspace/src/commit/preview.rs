//! What a person is shown before a protected path changes.

use std::fmt::Write;
use std::time::Duration;

use similar::TextDiff;
use toolcrib_policy::{Error, ErrorKind, RelPath};

use super::node::{Node, Step};
use super::plan::Plan;
use crate::protection::Protection;
use crate::{Version, View};

/// Past this the diff is still right, only not the shortest.
const DIFF_TIME: Duration = Duration::from_millis(200);
/// Each file has its own room, so that a long harmless change cannot push another out of sight.
const LONGEST_DIFF: usize = 64 << 10;
const LONGEST_PREVIEW: usize = 1 << 20;

/// A commit that waits for a person.
#[derive(Debug)]
pub struct Preview {
    /// Each protected path, and why it is.
    pub protected: Vec<(RelPath, String)>,
    /// The whole commit as a diff, protected paths first. It says where it is cut.
    pub diff: String,
    /// Lets exactly this commit through, once.
    pub consent: Consent,
}

/// Stands for one commit's paths and their contents, before and after.
#[derive(Debug, PartialEq, Eq)]
pub struct Consent(Version);

impl Preview {
    pub(super) fn if_protected(view: View<'_>, plan: &Plan) -> Result<Option<Self>, Error> {
        let mut protection = Protection::new(view.workspace);
        let mut steps = Vec::new();
        for step in &plan.steps {
            view.check_not_cancelled()?;
            let reason = protection.reason(&step.path, &step.links).or_else(|| {
                // A relative link that is moved leads somewhere new, and its name may be a protected path's folder.
                let redirects = plan.reverts.is_none() || protection.is_on_the_way(&step.path);
                (matches!(step.after, Node::Link(_)) && redirects)
                    .then(|| "a symlink there could redirect one".to_owned())
            });
            steps.push((step, reason));
        }
        steps.sort_by_key(|(_, reason)| reason.is_none());
        let protected = steps.iter().filter_map(|(step, reason)| Some((step.path.clone(), reason.clone()?)));
        let protected: Vec<_> = protected.collect();
        if protected.is_empty() {
            return Ok(None);
        }
        let diff = diff(steps.into_iter().map(|(step, _)| step));
        Ok(Some(Self { protected, diff, consent: Consent::to(plan) }))
    }
}

impl Consent {
    fn to(plan: &Plan) -> Self {
        let mut hasher = blake3::Hasher::new();
        // A step's serial form has its path and both digests, and cannot fail to be written.
        let _ = serde_json::to_writer(&mut hasher, &plan.steps);
        Self(Version::finish(hasher))
    }

    pub(super) fn check(self, plan: &Plan) -> Result<(), Error> {
        if self == Self::to(plan) { Ok(()) } else { Err(outdated()) }
    }

    /// Words a failed precondition so that the caller does not just ask the person again.
    pub(super) fn explain(consent: Option<&Self>, error: Error) -> Error {
        if consent.is_some() && error.kind == ErrorKind::Conflict { outdated() } else { error }
    }
}

fn outdated() -> Error {
    Error::conflict("A file changed while waiting for approval, so nothing was written. Read it again.")
}

pub(super) fn diff<'a>(steps: impl IntoIterator<Item = &'a Step>) -> String {
    let mut diff = String::new();
    for step in steps {
        let _ = writeln!(diff, "--- {}\n+++ {}", label(&step.path, &step.before), label(&step.path, &step.after));
        diff += &if diff.len() < LONGEST_PREVIEW { hunks(step) } else { "[not shown]\n".to_owned() };
    }
    diff
}

fn label(path: &RelPath, node: &Node) -> String {
    let kind = match node {
        Node::Absent => " (absent)",
        Node::Link(_) => " (symlink)",
        Node::File(file) if file.executable => " (executable)",
        Node::File(_) => "",
    };
    format!("{}{kind}", path.quoted())
}

/// A lone carriage return is spelled out. The diff would take it for a line's end and a reader would not, so a hunk
/// would claim more lines than it shows, and the next file's heading would pass for two of them.
fn text_of(node: &Node) -> String {
    let text = String::from_utf8_lossy(node.bytes());
    text.split("\r\n").map(|part| part.replace('\r', "\\r")).collect::<Vec<_>>().join("\r\n")
}

fn hunks(step: &Step) -> String {
    let (before, after) = (text_of(&step.before), text_of(&step.after));
    let mut text = TextDiff::configure().timeout(DIFF_TIME).diff_lines(&before, &after).unified_diff().to_string();
    if text.is_empty() && step.before.bytes() != step.after.bytes() {
        text += "[bytes that are not text differ]\n";
    }
    let shown = text.floor_char_boundary(LONGEST_DIFF);
    if shown < text.len() {
        text = format!("{}\n[{} more bytes of this file's diff are not shown]\n", &text[..shown], text.len() - shown);
    }
    text
}
