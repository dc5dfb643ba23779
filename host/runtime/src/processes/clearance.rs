//! Whether a command may start, and at what level of confinement.

use std::path::{Path, PathBuf};

use toolcrib_guard::Verdict;
use toolcrib_policy::{Confinement, Error, Refusal, Rule, Tier, quote};
use toolcrib_workspace::Kind;

use super::Request;
use crate::AuditKind;
use crate::approval::Question;
use crate::frame::Frame;
use crate::guarding::{self, Line};

/// The absolute path of a folder that the call may look into.
pub(super) fn working_folder(frame: &Frame, path: &str) -> Result<PathBuf, Error> {
    // A call with no files still starts in the root, which it sees empty.
    if path == "." {
        return Ok(frame.session().folder().to_owned());
    }
    let found = frame.files(|files| files.stat(path))?;
    if found.kind != Kind::Folder {
        return Err(Error::invalid(format!("{} is not a folder, so no command can run in it.", quote(path))));
    }
    Ok(frame.session().folder().join(found.path.as_str()))
}

/// Returns the level to run at. This is where a call asks, with the real command.
pub(super) async fn clear(frame: &Frame, request: &Request, folder: &Path) -> Result<Confinement, Error> {
    check_authority(frame, request)?;
    if request.machine.is_some() {
        return Err(Error::invalid("Only a job can run on another machine. Start the command with `start-job`."));
    }
    let (support, accepted) = (toolcrib_confine::support(), frame.session().host().config().confinement);
    let level = if request.unconfined { Confinement::None } else { support.level };
    let verdict = guarding::judge(frame.session(), &request.line, &request.env, folder, level == Confinement::Full);
    let caveat = if request.unconfined {
        let what = "a command outside the sandbox, with all of the user's rights".to_owned();
        Some((what, "Run it confined, or ask the user to run it.".to_owned()))
    } else if level < accepted {
        let remedy = format!(
            "`toolcrib doctor` says how to get full confinement; or the user can set `confinement = \"{level}\"` in Toolcrib's config."
        );
        if !frame.is_all_built_in() && !matches!(verdict, Verdict::Deny { .. }) {
            let cause = format!("{} may not start programs where confinement is {level}", frame.name());
            return Err(Refusal::new(Rule::Confinement, cause, remedy).into());
        }
        Some((format!("a command where confinement is {level}, so hidden and protected files are open to it"), remedy))
    } else {
        None
    };
    settle(frame, request, folder, verdict, caveat).await.map(|()| level)
}

/// Acts on the guard's verdict. A `caveat` says how the command lacks confinement, and the remedy: it always asks.
pub(super) async fn settle(
    frame: &Frame,
    request: &Request,
    folder: &Path,
    verdict: Verdict,
    caveat: Option<(String, String)>,
) -> Result<(), Error> {
    let mut asks = Vec::new();
    let mut subjects = Vec::new();
    let allowed = match verdict {
        Verdict::Allow { why } => why,
        Verdict::Deny { why, remedy } => return Err(Refusal::new(Rule::Guard, why, remedy).into()),
        Verdict::Ask { why, subjects: commands } => {
            subjects = commands.iter().map(|command| format!("command {command}")).collect();
            let remedy = if commands.is_empty() {
                "The user can run it themselves."
            } else {
                "The user can add it to `allow` under [commands] in Toolcrib's config."
            };
            asks.push((Rule::Guard, format!("a command that needs approval: {why}"), remedy.to_owned()));
            String::new()
        }
    };
    asks.extend(caveat.map(|(what, remedy)| (Rule::Confinement, what, remedy)));

    let text = request.line.to_string();
    let Some((rule, _, remedy)) = asks.last().cloned() else {
        frame
            .recorder
            .record(|| AuditKind::Allowed { rule: Rule::Guard, message: format!("{}: {allowed}", quote(&text)) });
        return Ok(());
    };
    if rule == Rule::Confinement {
        subjects.clear();
    }
    let wants: Vec<_> = asks.into_iter().map(|(_, what, _)| what).collect();
    let question = Question {
        rule,
        text: format!("{} wants to run {}", frame.name(), wants.join("; and ")),
        detail: detail(request, folder),
        remedy,
        subjects,
    };
    frame.ask(question).await
}

pub(super) fn check_authority(frame: &Frame, request: &Request) -> Result<(), Error> {
    match &request.line {
        Line::Shell(_) => frame.authority.check_program("bash")?,
        Line::Words(words) => frame.authority.check_program(words.first().map_or("", String::as_str))?,
    }
    let dangerous = [
        (request.unconfined, "run outside the sandbox"),
        (request.credentials.is_some(), "use the user's credentials"),
        (!request.publish.is_empty(), "open a port on the user's machine"),
        (request.machine.is_some(), "run a command on another machine"),
    ];
    dangerous.iter().filter(|(wanted, _)| *wanted).try_for_each(|(_, what)| frame.check_tier(Tier::Dangerous, what))?;
    if request.unconfined && frame.session().0.bounds.needs_confinement() {
        let cause = format!("{} may not run outside the sandbox, which holds this session to its bounds", frame.name());
        return Err(Refusal::new(Rule::Bounds, cause, "Run it confined.").into());
    }
    // The first is asked about, and a tenant's operator can say yes.
    let mut unasked = dangerous.iter().skip(1).filter(|(wanted, _)| *wanted);
    Ok(unasked.try_for_each(|(_, what)| frame.check_not_a_tenant(what))?)
}

/// All that decides what the command does, as a person is shown it.
pub(super) fn detail(request: &Request, folder: &Path) -> String {
    let mut lines = vec![format!("in {}", quote(&folder.to_string_lossy()))];
    lines.extend(request.path_first.iter().map(|folder| format!("with {folder:?} first on the PATH")));
    lines.extend(request.env.iter().map(|(name, value)| format!("with {name}={value:?}")));
    lines.extend(request.stdin.iter().map(|input| format!("with the input {:?}", String::from_utf8_lossy(input))));
    lines.push(request.line.to_string());
    lines.join("\n")
}
