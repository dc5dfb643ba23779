//! Other languages' code on a command line, as in `python3 -c` or the first operand of `sed`.

use toolcrib_rfx_plan::Demand;

use super::hazards::listed;
use super::scanner::{Command, HOLE, Result, Word};

/// Programs that go on to run one named among their arguments.
const WRAPPERS: &str = "env exec sudo timeout nice nohup stdbuf xargs find busybox uv npx poetry pipenv bundle";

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

const LANGUAGES: [Language; 8] = [
    // The guard reads what follows a shell's `-c`.
    language("sh bash dash zsh ksh fish pwsh", "c", "--command -Command", "-o -O"),
    language("python pypy", "cm", "", "-W -X"),
    language("node nodejs bun", "ep", "--eval --print", "-r --require"),
    language("perl ruby", "eE", "", "-I -r"),
    language("php", "r", "", "-d"),
    language("lua Rscript osascript", "e", "", "-l"),
    Language { inline: true, ..language("awk gawk mawk", "e", "--source", "-v -F -f") },
    Language { inline: true, ..language("sed", "e", "--expression", "-f") },
];

/// Checks the command at `index`, whose words from its program on are `words`. `stores` says that a
/// variable of the script's may hold a value.
pub(super) fn check(
    commands: &[Command],
    index: usize,
    words: &[Word],
    (tame, stores): (&[bool], bool),
    demands: &mut Vec<(usize, Demand)>,
) -> Result {
    let looked_at = if listed(WRAPPERS, name(&words[0])) { words.len() } else { 1 };
    let speaks = |word| LANGUAGES.iter().find(|language| listed(language.programs, name(word)));
    let found = words[..looked_at].iter().enumerate().find_map(|(at, word)| Some((at, speaks(word)?)));
    let Some((at, language)) = found else { return Ok(()) };
    let program = name(&words[at]);
    let refusal = format!(
        "a value would be part of the code that `{program}` runs. Give it as an argument or a variable, \
         or make its parameter a number or an enum"
    );
    let any_loose = |values: &[usize]| values.iter().any(|&value| !tame[value]);
    let as_code = |word: &Word| {
        if any_loose(&word.values) || (stores && word.is_computed) { Err(refusal.clone()) } else { Ok(()) }
    };

    let (mut arguments, mut has_code, mut options) = (words[at + 1..].iter(), false, true);
    while let Some(word) = arguments.next() {
        let text = word.text.as_str();
        let (short, long) = language.code;
        if options && text == "--" {
            options = false;
        } else if options && listed(language.valued, text) {
            has_code |= text == "-f";
            arguments.next();
        } else if options && text.len() > 1 && text.starts_with('-') {
            as_code(word)?;
            if listed(long, text) || (!text.starts_with("--") && text.ends_with(|c| short.contains(c))) {
                has_code = true;
                arguments.next().map_or(Ok(()), as_code)?;
                // These take no option after their code.
                if short.starts_with('c') {
                    break;
                }
            }
        } else if text == "-" && !language.inline {
            break;
        } else {
            if language.inline && !has_code {
                as_code(word)?;
            } else if options && text.starts_with(HOLE) {
                demands
                    .extend(word.values.first().filter(|&&value| !tame[value]).map(|&value| (value, Demand::Operand)));
            }
            has_code = true;
            // sed alone takes options after its operands.
            if program != "sed" {
                break;
            }
        }
    }
    let mut feeding =
        std::iter::successors(Some(&commands[index]), |command| Some(&commands[command.after?])).enumerate();
    let gives = |(back, command): (usize, &Command)| {
        any_loose(&command.input) || (back > 0 && command.words.iter().any(|word| any_loose(&word.values)))
    };
    if !has_code && feeding.any(gives) { Err(refusal) } else { Ok(()) }
}

/// A program's name, without its folder or its version.
pub(super) fn name(word: &Word) -> &str {
    word.text.rsplit('/').next().unwrap_or_default().trim_end_matches(|c: char| c.is_ascii_digit() || c == '.')
}
