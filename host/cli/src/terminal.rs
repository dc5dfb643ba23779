//! Who answers a command's questions.

use std::io::{self, IsTerminal, Write};
use std::sync::Arc;

use rustix::termios::{self, LocalModes, OptionalActions};
use toolcrib::{
    Answer, ApprovalRequest, Approver, Inquiry, Prompt, Refusal, Reply, Rule, async_trait, escape_controls,
};

use crate::args::Global;
use crate::report::Report;

/// `--yes`, or the person at the terminal, or nobody.
pub(crate) fn approver(yes: bool) -> Option<Arc<dyn Approver>> {
    if yes {
        return Some(Arc::new(Yes));
    }
    is_present().then(|| Arc::new(Terminal) as _)
}

/// For the commands that grant, which only a person may.
pub(crate) fn reject_yes(global: &Global, command: &str) -> Result<(), Report> {
    if global.yes {
        return Err(Report::usage(format!("`{command}` does not take --yes: a person must read what it grants.")));
    }
    Ok(())
}

pub(crate) fn require(command: &str) -> Result<(), Report> {
    if is_present() {
        return Ok(());
    }
    let cause = format!("`{command}` grants nothing without a terminal");
    Err(toolcrib::Error::from(Refusal::new(Rule::Approval, cause, "A person must run it in one.")).into())
}

/// Shows the question, and waits for the answer. The host's own words come last, where the eye is.
pub(crate) fn ask(prompt: &Prompt) -> Answer {
    let choices = match &prompt.standing {
        Some(standing) => format!("{standing}\nAllow it? [y]es once, this [s]ession, [a]lways here, [N]o:"),
        None => "Allow it? [y/N]".to_owned(),
    };
    let answer = match reply(&format!("{}{}\n{choices} ", prompt.detail, prompt.question)).as_str() {
        "y" | "yes" | "once" => Answer::Once,
        "s" | "session" => Answer::Session,
        "a" | "always" => Answer::Always,
        _ => Answer::No,
    };
    if prompt.answers().contains(&answer) { answer } else { Answer::No }
}

/// The same for a pack's own question, of which `prompt` is what to show.
pub(crate) fn inquire(inquiry: &Inquiry, prompt: &Prompt) -> Reply {
    let number = if inquiry.is_numbered() { "an option's number or " } else { "" };
    let text = format!("{}{}\nType {number}your answer, or nothing to decline: ", prompt.detail, prompt.question);
    line(&text).map_or(Reply::Declined, |line| inquiry.typed(&line))
}

/// Shows `text`, and returns the line typed after it, in lower case. It is empty if none came.
pub(crate) fn reply(text: &str) -> String {
    line(text).unwrap_or_default().to_ascii_lowercase()
}

/// The same, as it was typed.
pub(crate) fn line(text: &str) -> io::Result<String> {
    let mut line = String::new();
    io::stderr().write_all(escape_controls(text).as_bytes())?;
    io::stdin().read_line(&mut line).map(|_| line.trim().to_owned())
}

/// The same, without showing what is typed.
pub(crate) fn unseen_line(text: &str) -> io::Result<String> {
    let before = termios::tcgetattr(io::stdin())?;
    let mut quiet = before.clone();
    quiet.local_modes = quiet.local_modes.difference(LocalModes::ECHO).union(LocalModes::ECHONL);
    termios::tcsetattr(io::stdin(), OptionalActions::Now, &quiet)?;
    let typed = line(text);
    termios::tcsetattr(io::stdin(), OptionalActions::Now, &before)?;
    typed
}

pub(crate) fn is_present() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

struct Yes;

#[async_trait]
impl Approver for Yes {
    async fn approve(&self, _: &ApprovalRequest) -> Answer {
        Answer::Once
    }

    /// Yes is no answer to a question in words.
    async fn inquire(&self, inquiry: &Inquiry) -> Reply {
        if is_present() { Terminal.inquire(inquiry).await } else { Reply::Nobody }
    }
}

struct Terminal;

#[async_trait]
impl Approver for Terminal {
    async fn approve(&self, request: &ApprovalRequest) -> Answer {
        let prompt = request.prompt();
        on_a_thread(move || ask(&prompt)).await.unwrap_or(Answer::No)
    }

    async fn inquire(&self, inquiry: &Inquiry) -> Reply {
        let inquiry = inquiry.clone();
        on_a_thread(move || inquire(&inquiry, &inquiry.prompt())).await.unwrap_or(Reply::Declined)
    }
}

/// Not one of tokio's threads, which the end of the program would wait for.
pub(crate) async fn on_a_thread<T: Send + 'static>(read: impl FnOnce() -> T + Send + 'static) -> Option<T> {
    let (answer, answered) = tokio::sync::oneshot::channel();
    std::thread::spawn(move || drop(answer.send(read())));
    answered.await.ok()
}
