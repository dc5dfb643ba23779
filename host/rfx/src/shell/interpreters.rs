//! Other languages' code on a command line, as in `python3 -c` or the first operand of `sed`.

use toolcrib_rfx_plan::Demand;

use super::hazards::{Trust, is_label, listed};
use super::scanner::{Command, HOLE, Result, Word};

pub(super) const SHELLS: &str = "sh bash dash zsh ksh fish pwsh";
/// These run none of their arguments. Any other program may be a wrapper, as `setsid` is.
const RUNS_NOTHING: &str = "echo which type cd pushd ls cat grep mkdir rm cp mv for case [[";
/// With `-i`, these go on to run their stdin.
const INTERACTIVE: &str = "python pypy node nodejs lua";

struct Language {
    programs: &'static str,
    /// The short options whose argument is code, and the long ones.
    code: (&'static str, &'static str),
    /// Other options that take the next word.
    valued: &'static str,
    /// Whether its first operand is code, and not a file of it.
    inline: bool,
}

const fn language(programs: &'static str, short: &'static str, long: &'static str, valued: &'static str) -> Language {
    Language { programs, code: (short, long), valued, inline: false }
}

static LANGUAGES: [Language; 8] = [
    // The guard reads what follows a shell's `-c`.
    language(SHELLS, "c", "--command -Command", "-o -O"),
    language("python pypy", "cm", "", "-W -X"),
    language("node nodejs bun", "ep", "--eval --print", "-r --require"),
    language("perl ruby", "eE", "", "-I -r"),
    language("php", "r", "", "-d"),
    language("lua Rscript osascript", "e", "", "-l"),
    Language { inline: true, ..language("awk gawk mawk", "e", "--source", "-v -F -f --file") },
    Language { inline: true, ..language("sed", "e", "--expression", "-f --file") },
];

/// Checks a command of a step that has a loose value. `words` are its own from its program on, and
/// `all` are the whole script's.
pub(super) fn check(
    command: &Command,
    words: &[Word],
    all: &[&Word],
    trust: Trust<'_>,
    demands: &mut Vec<(usize, Demand)>,
) -> Result {
    // The second is what remains of `command -v`.
    if listed(RUNS_NOTHING, name(&words[0])) || words[0].text == "-v" {
        return Ok(());
    }
    let is_kept = |word: &&Word| word.text.split_once('=').is_some_and(|(_, value)| speaks(base(value)).is_some());
    if words[0].is_computed && name(&words[0]).contains(HOLE) && all.iter().any(is_kept) {
        return Err("a value could run as code, since a variable may name an interpreter: name it outright".to_owned());
    }
    for (at, word) in words.iter().enumerate().filter(|(at, _)| !is_label(words, *at)) {
        let Some(language) = speaks(name(word)) else { continue };
        let program = name(word);
        let streams = match language.streams(program, &words[at + 1..], trust, demands) {
            Some(streams) if !fills_in(&words[..at]) => streams,
            _ => {
                return Err(format!(
                    "a value could be part of the code that `{program}` runs. Write that code with no placeholder or \
                     expansion and give it arguments, or make the parameter a number or an enum"
                ));
            }
        };
        let is_written = command.has_own_stdin && !command.has_computed_input && !trust.has_loose(&command.input);
        let is_stdin = |path: &&str| ["-", "/dev/stdin"].contains(path) || path.ends_with("/fd/0");
        if !streams.iter().all(|path| is_written && is_stdin(path)) {
            return Err(format!(
                "`{program}` would read its code from an input that a value could reach. Give it a script, or a \
                 quoted heredoc with no placeholder, and pass values as arguments. If it reads none, add `< /dev/null`"
            ));
        }
    }
    Ok(())
}

impl Language {
    /// The descriptors from which it would read code, or `None` if its arguments could make a value code.
    fn streams<'a>(
        &self,
        program: &str,
        arguments: &'a [Word],
        trust: Trust<'_>,
        demands: &mut Vec<(usize, Demand)>,
    ) -> Option<Vec<&'a str>> {
        let as_code = |word: &Word| (!trust.has_loose(&word.values) && !word.is_computed).then_some(());
        let (short, long) = self.code;
        let (mut streams, mut has_code, mut options, mut after_option) = (Vec::new(), false, true, false);
        let mut arguments = arguments.iter();
        while let Some(word) = arguments.next() {
            let text = word.text.as_str();
            let may_be_an_options = std::mem::take(&mut after_option);
            if options && text == "--" {
                options = false;
            } else if options && listed(self.valued, text) {
                let is_file = listed("-f --file -r --require", text);
                has_code |= is_file && self.inline;
                streams.extend(arguments.next().filter(|file| is_file && file.is_stream()).map(|file| &*file.text));
            } else if options && text.len() > 1 && text.starts_with('-') {
                as_code(word)?;
                let is_long = text.starts_with("--");
                let attached = text.strip_prefix("--file=").or(text.strip_prefix("-f")).filter(|_| self.inline);
                streams.extend(attached.filter(|file| *file == "-" || word.is_stream()));
                streams.extend((!is_long && text.contains('i') && listed(INTERACTIVE, program)).then_some("-"));
                has_code |= attached.is_some() || listed("--version -V --help", text);
                if listed(long, text) || (!is_long && text.ends_with(|c| short.contains(c))) {
                    has_code = true;
                    // If it is missing, something like `xargs` supplies it.
                    as_code(arguments.next()?)?;
                    // These take no option after their code.
                    if short.starts_with('c') {
                        break;
                    }
                } else {
                    after_option = is_long && !text.contains('=');
                }
            } else if may_be_an_options && !self.inline && !text.contains(['.', '/', '-', HOLE]) {
                // No script is named like the `module` of `node --input-type module`.
            } else {
                if self.inline && !has_code {
                    as_code(word)?;
                } else if !has_code && word.is_stream() {
                    streams.push(text);
                } else if options && text.starts_with(HOLE) {
                    let loose = word.values.first().filter(|&&value| !trust.tame[value]);
                    demands.extend(loose.map(|&value| (value, Demand::Operand)));
                }
                has_code = true;
                // sed alone takes options after its operands.
                if program != "sed" {
                    break;
                }
            }
        }
        streams.extend((!has_code).then_some("-"));
        Some(streams)
    }
}

/// The words that a program may hand to a shell, as `flock FILE -c TEXT` does.
pub(super) fn handed_on(words: &[Word]) -> impl Iterator<Item = &String> {
    let words = if listed(RUNS_NOTHING, name(&words[0])) { &[] } else { words };
    let is_for_text = |option: &str| option == "--command" || (option.starts_with('-') && option.ends_with('c'));
    let pairs = words.windows(2).take_while(|pair| speaks(name(&pair[0])).is_none());
    pairs.filter(move |pair| is_for_text(&pair[0].text)).map(|pair| &pair[1].text)
}

/// Whether these words put their input into the ones after them, as `xargs -I` does.
fn fills_in(before: &[Word]) -> bool {
    let replaces = |word: &Word| ["-I", "-i", "--replace"].iter().any(|option| word.text.starts_with(option));
    before.iter().skip_while(|word| name(word) != "xargs").any(replaces)
}

fn speaks(program: &str) -> Option<&'static Language> {
    LANGUAGES.iter().find(|language| listed(language.programs, program))
}

/// A program's name, without its folder or its version.
pub(super) fn name(word: &Word) -> &str {
    base(&word.text)
}

fn base(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or_default().trim_end_matches(|c: char| c.is_ascii_digit() || c == '.')
}
