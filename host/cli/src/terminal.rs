//! Who answers a one-shot command's approvals.

use std::io::{self, IsTerminal, Write};
use std::sync::Arc;

use toolcrib::{Answer, ApprovalRequest, Approver, async_trait};

/// `--yes`, or the person at the terminal, or nobody.
pub(crate) fn approver(yes: bool) -> Option<Arc<dyn Approver>> {
    if yes {
        return Some(Arc::new(Yes));
    }
    (io::stdin().is_terminal() && io::stderr().is_terminal()).then(|| Arc::new(Terminal) as _)
}

struct Yes;

#[async_trait]
impl Approver for Yes {
    async fn approve(&self, _: &ApprovalRequest) -> Answer {
        Answer::Once
    }
}

struct Terminal;

#[async_trait]
impl Approver for Terminal {
    async fn approve(&self, request: &ApprovalRequest) -> Answer {
        let chain: Vec<_> = request.chain.iter().map(ToString::to_string).collect();
        let through = if chain.len() > 1 { format!(" (through {})", chain.join(" > ")) } else { String::new() };
        // The detail is a pack's text: it is set off, and the host's own words come last.
        let detail: String = request.detail.lines().map(|line| format!("  | {line}\n")).collect();
        let prompt = format!("{detail}{}{through}.\nAllow it? [y/N] ", request.question);
        let (answer, answered) = tokio::sync::oneshot::channel();
        std::thread::spawn(move || {
            let mut line = String::new();
            if io::stderr().write_all(prompt.as_bytes()).and_then(|()| io::stdin().read_line(&mut line)).is_ok() {
                let _ = answer.send(line.trim().to_ascii_lowercase());
            }
        });
        if matches!(answered.await.as_deref(), Ok("y" | "yes")) { Answer::Once } else { Answer::No }
    }
}
