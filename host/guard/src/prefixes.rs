//! The user's `allow`, `ask` and `deny` prefixes.
//!
//! A prefix that restricts is matched loosely, and one that allows is matched strictly, so that
//! doubt never counts in a command's favour.

use toolcrib_policy::{CommandSettings, Unlisted, quote};

use crate::findings::Findings;
use crate::git::Git;
use crate::options::listed;
use crate::word::{Word, file_name, show};

/// A program in one of these is the one that its bare name means.
const SYSTEM_FOLDERS: [&str; 4] = ["/bin/", "/usr/bin/", "/usr/local/bin/", "/opt/homebrew/bin/"];
/// An approval of one of these covers only its first operand.
const WITH_SUBCOMMANDS: &str = ". apt apt-get aws az bash bazel brew bun bundle bunx cargo composer conda dart deno dnf docker \
    dotnet flutter gcloud gem gh git glab go gradle gradlew hatch helm just kubectl make mise mix mvn mvnw nix node npm \
    npx pdm perl php pip pip3 pipenv pipx pnpm podman poetry python python3 rails rake ruby rustup sh source swift \
    systemctl terraform toolcrib uv uvx yarn zsh";

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Match {
    No,
    /// It depends on a value that is only known at run time.
    Maybe,
    Yes,
}

/// Judges one command. With `exempt`, `others` does not apply to it.
pub(crate) fn judge(words: &[Word], exempt: bool, settings: &CommandSettings, findings: &mut Findings) {
    let Some(program) = words.first() else { return };
    let git = Git::read(words);
    let plain = git.as_ref().map_or(words, |git| &git.plain);
    let reconfigured = git.as_ref().is_some_and(|git| git.reconfigured);
    let loose = |prefix: &str| {
        loosely(prefix, plain).max(if prefix.contains(" -") { loosely(prefix, words) } else { Match::No })
    };
    let rule = |list: &str, prefix: &str| format!("{} in `{list}` under [commands]", quote(prefix));

    if let Some(prefix) = settings.deny.iter().find(|prefix| loose(prefix) == Match::Yes) {
        let remedy = "Do it another way, or ask the user to take that prefix out of their config.";
        return findings.deny(format!("{} matches {}", show(words), rule("deny", prefix)), remedy);
    }
    if !program.names_a_program() {
        return findings.unknown(&format!("The program of {} is only known at run time", show(words)), settings);
    }
    if let Some(prefix) = settings.deny.iter().find(|prefix| loose(prefix) == Match::Maybe) {
        findings.ask(format!("{} may turn out to match {}", show(words), rule("deny", prefix)), None);
    }
    let length = |prefix: &&String| prefix.split_whitespace().count();
    let allows = |prefix: &&String| strictly(prefix, words) || (!reconfigured && strictly(prefix, plain));
    let allow = settings.allow.iter().filter(allows).max_by_key(length);
    let ask = settings.ask.iter().filter(|prefix| loose(prefix) != Match::No).max_by_key(length);
    let subject = || if reconfigured { None } else { subject(plain) };
    let unlisted =
        |does: &str| format!("{} is not in `allow` under [commands], and `others` is \"{does}\"", show(words));
    match (allow, ask, settings.others) {
        (Some(allow), ask, _) if ask.is_none_or(|ask| length(&ask) < length(&allow)) => {
            findings.allow(|| format!("{} matches {}", show(words), rule("allow", allow)));
        }
        (_, Some(ask), others) if loose(ask) == Match::Yes || allow.is_some() || exempt || others != Unlisted::Deny => {
            let (verb, subject) =
                if loose(ask) == Match::Yes { ("matches", subject()) } else { ("may turn out to match", None) };
            findings.ask(format!("{} {verb} {}", show(words), rule("ask", ask)), subject);
        }
        (.., Unlisted::Ask) if !exempt => findings.ask(unlisted("ask"), subject()),
        (.., Unlisted::Deny) if !exempt => {
            let prefix = quote(&subject().unwrap_or_else(|| program.program().to_owned()));
            findings.deny(
                unlisted("deny"),
                &format!("Use a command that is allowed, or ask the user to add {prefix} to `allow`."),
            );
        }
        _ => {}
    }
}

/// Whether it is the program that its name usually means, and not a file that shares the name.
pub(crate) fn is_installed(program: &Word) -> bool {
    !bare(program).contains('/')
}

fn bare(program: &Word) -> &str {
    let mut names = SYSTEM_FOLDERS.iter().filter_map(|folder| program.text.strip_prefix(folder));
    names.find(|name| !name.contains('/')).unwrap_or(&program.text)
}

fn strictly(prefix: &str, words: &[Word]) -> bool {
    let same = |at: usize, wanted: &str| {
        words
            .get(at)
            .is_some_and(|word| word.is_certain() && (word.text == wanted || (at == 0 && bare(word) == wanted)))
    };
    !prefix.trim().is_empty() && prefix.split_whitespace().enumerate().all(|(at, wanted)| same(at, wanted))
}

/// The program may be in any folder, the prefix's options may stand anywhere, and other options
/// may come between its words.
pub(crate) fn loosely(prefix: &str, words: &[Word]) -> Match {
    let mut wanted = prefix.split_whitespace();
    let (Some(name), Some((program, arguments))) = (wanted.next(), words.split_first()) else { return Match::No };
    if file_name(name) != program.program() {
        return Match::No;
    }
    let (mut found, mut rest) = (Match::Yes, arguments);
    for wanted in wanted {
        found = found.min(if wanted.starts_with('-') { option(wanted, arguments) } else { operand(wanted, &mut rest) });
    }
    found
}

fn option(wanted: &str, arguments: &[Word]) -> Match {
    let is_short = |text: &str| text.starts_with('-') && text[1..].chars().all(|c| c.is_ascii_alphabetic());
    let has_letter = |letter| arguments.iter().any(|word| is_short(&word.text) && word.text.contains(letter));
    let whole = arguments.iter().any(|word| word.text.split('=').next() == Some(wanted) || word.text == wanted);
    if whole || (is_short(wanted) && wanted.chars().all(has_letter)) {
        Match::Yes
    } else if arguments.iter().any(|word| word.splits || word.may_be(wanted)) {
        Match::Maybe
    } else {
        Match::No
    }
}

fn operand(wanted: &str, rest: &mut &[Word]) -> Match {
    let (mut may_be_a_value, mut otherwise) = (false, Match::No);
    for (at, word) in rest.iter().enumerate() {
        if word.text == wanted {
            *rest = &rest[at + 1..];
            return Match::Yes;
        }
        if word.splits || (!may_be_a_value && word.may_be(wanted)) {
            otherwise = Match::Maybe;
        }
        let is_option = word.text.starts_with(['-', '+']);
        if !is_option && !may_be_a_value {
            break;
        }
        may_be_a_value = word.is_option() && !word.text.contains('=');
    }
    otherwise
}

/// What a standing approval of this command covers. None if that would be more than the person saw.
fn subject(words: &[Word]) -> Option<String> {
    let (program, arguments) = words.split_first()?;
    let name = Some(bare(program)).filter(|_| program.is_certain())?;
    if !listed(WITH_SUBCOMMANDS, program.program()) {
        return Some(name.to_owned());
    }
    let is_plain = |word: &Word| word.is_certain() && !word.text.contains(char::is_whitespace);
    match arguments {
        [] => Some(name.to_owned()),
        [toolchain, next, ..] if toolchain.text.starts_with('+') && is_plain(next) && !next.is_option() => {
            Some(format!("{name} {}", next.text))
        }
        [flag, module, ..] if flag.text == "-m" && is_plain(module) => Some(format!("{name} -m {}", module.text)),
        // After an option, there is no telling the subcommand from that option's value.
        [first, rest @ ..] if is_plain(first) && (rest.is_empty() || !first.text.starts_with(['-', '+'])) => {
            Some(format!("{name} {}", first.text))
        }
        _ => None,
    }
}
