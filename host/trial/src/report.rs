//! What a trial found. Much of its text is the pack's own, and is not escaped.

use serde::Serialize;
use toolcrib::{Tier, ToolName};

/// All that a trial found.
#[derive(Debug, Serialize)]
pub struct Report {
    /// Each case that was run.
    pub cases: Vec<CaseReport>,
    /// The seed of the generated arguments.
    pub seed: u64,
    /// Each tool that got generated arguments.
    pub generated: Vec<GeneratedReport>,
    /// How the manifest differs from what the pack did.
    pub capabilities: Findings,
}

/// How one case went.
#[derive(Debug, Serialize)]
pub struct CaseReport {
    /// Its name.
    pub name: String,
    /// The line that it is on.
    pub line: usize,
    /// Empty if it passed.
    pub failures: Vec<Failure>,
}

/// How one tool took its generated arguments.
#[derive(Debug, Serialize)]
pub struct GeneratedReport {
    /// The tool.
    pub tool: ToolName,
    /// The calls that reached it.
    pub calls: usize,
    /// Those that gave an ordinary error.
    pub errors: usize,
    /// Empty if it passed. The calls stop at the first that fails.
    pub failures: Vec<Failure>,
    /// The arguments of that call.
    pub arguments: Option<serde_json::Value>,
}

/// One thing that went wrong.
#[derive(Debug, Serialize)]
pub struct Failure {
    /// A sentence.
    pub what: String,
    /// The text that it is about, which may have many lines.
    pub detail: String,
    /// Lines to paste into the cases. They are TOML, with control characters escaped.
    pub paste: Option<String>,
}

/// How a manifest differs from what its pack did.
#[derive(Debug, Default, Serialize)]
pub struct Findings {
    /// Asked for, and needed by no call.
    pub unused: Vec<Entry>,
    /// Tried, and refused for want of asking.
    pub unasked: Vec<Unasked>,
    /// Tools that did nothing to need their tier.
    pub too_high: Vec<TooHigh>,
    /// Wildcards, and the names that would have done for the cases.
    pub wildcards: Vec<Wildcard>,
    /// Asked for, and not granted in a test.
    pub withheld: Vec<Entry>,
    /// Tools of which no call succeeded. They may need what looks unused.
    pub unproven: Vec<ToolName>,
}

/// One path, host, program or the like in a manifest's `[capabilities]`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Entry {
    /// Its key, such as `hosts`.
    pub kind: String,
    /// The value, or a secret's name.
    pub value: String,
}

/// Something that the host refused because the manifest does not provide for it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Unasked {
    /// The case that tried it. None for generated arguments.
    pub case: Option<String>,
    /// The host's refusal.
    pub refusal: String,
}

/// A wildcard among the hosts or tools.
#[derive(Debug, Serialize)]
pub struct Wildcard {
    /// The wildcard.
    #[serde(flatten)]
    pub entry: Entry,
    /// What the cases used of it.
    pub used: Vec<String>,
}

/// A tool whose tier could be lower.
#[derive(Debug, Serialize)]
pub struct TooHigh {
    /// The tool.
    pub tool: ToolName,
    /// The tier that it has.
    pub tier: Tier,
    /// The lowest that admits all it did.
    pub enough: Tier,
}

/// What recording one case gave.
#[derive(Debug, Serialize)]
pub struct Recorded {
    /// The case's name.
    pub case: String,
    /// How many replies were saved.
    pub replies: usize,
    /// Why none were, if a request got no reply.
    pub failure: Option<Failure>,
}

impl Report {
    /// Whether every case and every generated call passed.
    pub fn passed(&self) -> bool {
        self.cases.iter().all(|case| case.failures.is_empty())
            && self.generated.iter().all(|tool| tool.failures.is_empty())
    }
}

impl Findings {
    /// Whether the manifest asks for just what the pack did.
    pub fn is_exact(&self) -> bool {
        self.unused.is_empty() && self.unasked.is_empty() && self.too_high.is_empty()
    }
}

impl Failure {
    pub(crate) fn new(what: impl Into<String>, detail: impl Into<String>) -> Self {
        Self { what: what.into(), detail: detail.into(), paste: None }
    }

    pub(crate) fn to_paste(what: impl Into<String>, lines: String) -> Self {
        Self { paste: Some(lines), ..Self::new(what, "") }
    }
}
