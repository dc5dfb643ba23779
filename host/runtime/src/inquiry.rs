//! A pack's own question to the user. It parks the call as an approval does, and its answer grants nothing.

use std::collections::HashSet;
use std::sync::atomic::Ordering::Relaxed;

use serde::{Deserialize, Deserializer, Serialize, de};
use toolcrib_policy::{Error, Refusal, Rule, ToolName, escape_controls};
use toolcrib_workspace::random_id;

use crate::approval::{barred, one_line, through};
use crate::frame::{Frame, cancelled};
use crate::{AuditKind, Prompt};

/// For a top-level call and all that it calls.
const MOST_QUESTIONS: u32 = 16;
const MOST_OPTIONS: usize = 20;
/// These three are in characters.
const LONGEST_QUESTION: usize = 4000;
const LONGEST_OPTION: usize = 300;
const LONGEST_REPLY: usize = 16_000;

/// A question in a pack's own words, so show it as the pack's and never as yours. Control characters in it are
/// already escaped, and known secrets redacted.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Inquiry {
    /// Names this question alone.
    pub id: String,
    /// The session's id.
    pub session: String,
    /// The tool that was called, then each that it called in turn. The last one is asking.
    #[serde(deserialize_with = "read_chain")]
    pub chain: Vec<ToolName>,
    /// The digest of the asking tool's pack.
    pub digest: String,
    /// What the pack asks. It may have several lines.
    pub question: String,
    /// The answers that the pack suggests, each one line and no two the same. The person may give another.
    pub options: Vec<String>,
}

/// What came of an [`Inquiry`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reply {
    /// One of the options, or the person's own words. Blank text counts as declining.
    Text(String),
    /// The person would not answer.
    Declined,
    /// There is nobody to ask.
    Nobody,
}

/// How far one top-level call has tried the person's patience.
#[derive(Default)]
pub(crate) struct Inquired {
    count: u32,
    declined: bool,
}

impl Inquiry {
    /// What to show: the host's line, which names the pack, and then the question and its options behind a bar.
    pub fn prompt(&self) -> Prompt {
        let (pack, tool) = self.chain.last().map(|tool| (tool.pack(), tool.as_str())).unwrap_or_default();
        let (numbered, mut words) = (self.is_numbered(), self.question.clone());
        for (option, number) in self.options.iter().zip(1..) {
            words += &if numbered { format!("\n  {number}. {option}") } else { format!("\n  - {option}") };
        }
        let question = format!(
            "The pack `{pack}` has a question, from {tool}{}. The words after each bar are its own. \
             Your answer goes to it and grants nothing. Never give it a password or a key.",
            through(&self.chain)
        );
        Prompt { question, detail: barred(&words), standing: None }
    }

    /// Whether [`prompt`](Self::prompt) numbers the options. It does not if one is itself a number.
    pub fn is_numbered(&self) -> bool {
        !self.options.is_empty() && self.options.iter().all(|option| option.parse::<usize>().is_err())
    }

    /// The reply that a person means by typing `line` under the prompt, where a number stands for its option.
    pub fn typed(&self, line: &str) -> Reply {
        let place = line.trim().parse::<usize>().ok().filter(|_| self.is_numbered());
        match place.and_then(|place| self.options.get(place.checked_sub(1)?)).map_or(line.trim(), String::as_str) {
            "" => Reply::Declined,
            text => Reply::Text(text.to_owned()),
        }
    }
}

impl Frame {
    /// Parks the call until the user answers. An option comes back as the pack wrote it.
    pub(crate) async fn inquire(&self, question: &str, options: &[String]) -> Result<String, Error> {
        let inquiry = self.worded(question, options)?;
        if let Some(near) = self.upstream() {
            return near.inquire(self, question, options).await;
        }
        let text = tokio::select! {
            biased;
            () = self.top.cancel.cancelled() => return Err(cancelled()),
            text = self.inquire_in_turn(&inquiry) => text?,
        };
        Ok(inquiry.options.iter().position(|shown| *shown == text).map_or(text, |place| options[place].clone()))
    }

    fn worded(&self, question: &str, options: &[String]) -> Result<Inquiry, Error> {
        if options.len() > MOST_OPTIONS {
            return Err(Error::limit(format!("A question may have {MOST_OPTIONS} options at most.")));
        }
        check_length("A question", question, LONGEST_QUESTION)?;
        options.iter().try_for_each(|option| check_length("An option", option, LONGEST_OPTION))?;
        let redacted = |text: &str| {
            let mut text = text.trim().replace("\r\n", "\n");
            self.session().0.redactor.redact(&mut text);
            text
        };
        let question = escape_controls(&redacted(question)).into_owned();
        let options: Vec<_> = options.iter().map(|option| one_line(&redacted(option))).collect();
        if question.is_empty() || options.iter().any(String::is_empty) {
            return Err(Error::invalid("Neither a question nor an option may be blank."));
        }
        if options.iter().collect::<HashSet<_>>().len() < options.len() {
            return Err(Error::invalid("Two of the options are the same. Give each once."));
        }
        let (session, digest) = (self.session().id().to_owned(), self.tool.owner.pack.digest().to_owned());
        Ok(Inquiry { id: random_id(), session, chain: self.chain(), digest, question, options })
    }

    async fn inquire_in_turn(&self, inquiry: &Inquiry) -> Result<String, Error> {
        let refuse = |why: &str, remedy| {
            Error::from(Refusal::new(Rule::Approval, format!("{} has a question, {why}", self.name()), remedy))
        };
        let nobody = || refuse("and there is no way to ask the user here", "Decide without it, or ask in your reply.");
        let approver = self.approver().ok_or_else(nobody)?;
        let mut inquired = self.top.asking.turn.lock().await;
        if inquired.declined || self.top.declined.load(Relaxed) {
            return Err(refuse("but the user has already declined to answer this call", "Do not ask again."));
        }
        if inquired.count == MOST_QUESTIONS {
            return Err(Error::limit(format!("One call may ask the user {MOST_QUESTIONS} questions at most.")));
        }
        inquired.count += 1;
        // A retry would put the question again.
        self.note_effect();
        self.recorder
            .record(|| AuditKind::Inquired { question: inquiry.question.clone(), options: inquiry.options.clone() });

        let reply = self.parked(approver.inquire(inquiry)).await?;
        let text = match &reply {
            Some(Reply::Text(text)) => Some(text.trim()).filter(|text| !text.is_empty()),
            _ => None,
        };
        self.recorder.record(|| AuditKind::Replied { reply: text.map(str::to_owned) });
        match (text, &reply) {
            (Some(text), _) => {
                self.check_unchanged("an answer")?;
                check_length("The user's answer", text, LONGEST_REPLY).map(|()| text.to_owned())
            }
            (None, Some(Reply::Nobody)) => Err(nobody()),
            (None, Some(_)) => {
                inquired.declined = true;
                Err(refuse("and the user declined to answer", "Do not ask again: go on without it, or stop."))
            }
            (None, None) => {
                // A late answer must not land on an approval that came up in the question's place.
                self.top.declined.store(true, Relaxed);
                let why = format!("and no answer came in {}", self.limits().approval_time);
                Err(refuse(&why, "Decide without it, or ask in your reply."))
            }
        }
    }
}

fn read_chain<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<ToolName>, D::Error> {
    Vec::<String>::deserialize(from)?
        .iter()
        .map(|name| crate::listing::parse_name(name))
        .collect::<Option<_>>()
        .ok_or_else(|| de::Error::custom("not a tool's name"))
}

fn check_length(what: &str, text: &str, most: usize) -> Result<(), Error> {
    match text.chars().nth(most) {
        Some(_) => Err(Error::limit(format!("{what} may have {most} characters at most."))),
        None => Ok(()),
    }
}
