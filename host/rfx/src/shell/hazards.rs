//! The builtins that take a word for a variable's name, or for arithmetic. Either way bash expands
//! a subscript in it, so `a[$(command)]` runs however it was quoted.

use toolcrib_rfx_plan::Demand;

use super::interpreters;
use super::scanner::{HOLE, Result, Scanner, Word};
use crate::card::is_variable;

const DECLARING: &str = "declare typeset local readonly export";
/// Any of their arguments may be a name, or code.
const NAMING: &str = "read mapfile readarray unset getopts wait compgen complete enable hash fc bind jobs";
/// Their arguments may be shell text.
const EVALUATING: &str = "sh bash dash zsh ksh eval trap alias";
/// A shell or an interpreter runs what these hold.
const CODE_VARIABLES: &str = "BASH_ENV PS4 PROMPT_COMMAND NODE_OPTIONS PERL5OPT RUBYOPT LUA_INIT";
const DEEPEST: usize = 4;
const COMPARISONS: &str = "-eq -ne -lt -le -gt -ge";
/// bash's own integer variables.
const COUNTERS: &str = "RANDOM SRANDOM OPTIND SECONDS HISTCMD BASHPID MAILCHECK";

pub(super) fn listed(list: &str, word: &str) -> bool {
    list.split(' ').any(|name| name == word)
}

/// Who decides what a step's values are.
#[derive(Clone, Copy)]
pub(super) struct Trust<'a> {
    /// For each value in the text, whether the author does.
    pub(super) tame: &'a [bool],
    /// Whether the caller decides any, there or in the step's `env` or `stdin`. Then any variable,
    /// substitution or pipe may carry it.
    pub(super) any_loose: bool,
}

impl Trust<'_> {
    pub(super) fn has_loose(self, values: &[usize]) -> bool {
        values.iter().any(|&index| !self.tame[index])
    }
}

pub(super) fn check(scanned: &mut Scanner, trust: Trust<'_>) -> Result {
    check_at(scanned, trust, 0)
}

/// `depth` counts the shells that handed this text on. Their arguments may be values.
fn check_at(scanned: &mut Scanner, trust: Trust<'_>, depth: usize) -> Result {
    let Scanner { commands, demands, rereads, out, .. } = scanned;
    let all: Vec<_> = commands.iter().flat_map(|command| &command.words).collect();
    let has_array = out.contains("=(") || commands.iter().any(|command| makes_an_array(&command.words));
    let has_input = out.contains("<<");
    *rereads |=
        all.iter().any(|word| is_subscripted(word) || assigned(word).is_some_and(|name| listed(COUNTERS, name)));

    let carry = all.iter().filter(|word| trust.has_loose(&word.values) || (trust.any_loose && word.is_computed));
    carry.filter_map(|word| assigned(word)).try_for_each(check_variable)?;

    // `&&` and `(` break a `[[ … ]]` up like any other commands, so these go by all the words.
    let has_condition = all.iter().any(|word| word.text == "[[");
    for pair in all.windows(2).filter(|_| has_condition) {
        for (operator, operand) in [(pair[0], pair[1]), (pair[1], pair[0])] {
            if listed(COMPARISONS, &operator.text) {
                count_with(operand, demands, rereads);
            }
        }
        *rereads |= pair[0].text == "-v" && pair[1].text.contains(HOLE);
    }

    for command in commands.iter() {
        let start = command.words.iter().take_while(|word| assigned(word).is_some()).count();
        let mut words = &command.words[start..];
        while words.first().is_some_and(|word| listed("builtin command -p", &word.text)) {
            words = &words[1..];
        }
        let Some((program, arguments)) = words.split_first() else { continue };
        let texts: Vec<_> = match words.iter().position(|word| listed(EVALUATING, interpreters::name(word))) {
            Some(at) => {
                *rereads |= has_input || depth == DEEPEST;
                let given = (at + 1..words.len()).filter(|&index| !is_label(words, index));
                given.map(|index| &words[index].text).chain(&command.documents).collect()
            }
            None => interpreters::handed_on(words).collect(),
        };
        for text in texts.into_iter().filter(|_| depth < DEEPEST) {
            // Only some of these are shell text, so one that does not scan is no mistake.
            let Ok(mut inner) = Scanner::scan(text.replace(HOLE, "_")) else { continue };
            check_at(&mut inner, trust, depth + 1)?;
            *rereads |= inner.rereads;
        }
        let mut names = Vec::new();
        match program.text.as_str() {
            "let" => arguments.iter().for_each(|word| count_with(word, demands, rereads)),
            "printf" => match arguments {
                [option, name, ..] if option.text == "-v" => names.push(name),
                [format, ..] => *rereads |= format.text.starts_with([HOLE, '-']) && format.text.contains(HOLE),
                [] => {}
            },
            "test" | "[" => {
                let may_name = |pair: &[Word]| {
                    (pair[0].text == "-v" || pair[0].text.starts_with(HOLE)) && pair[1].text.contains(HOLE)
                };
                *rereads |= arguments.windows(2).any(may_name) || arguments.iter().any(|word| word.splits);
            }
            name if listed(DECLARING, name) => {
                // An option may make it an integer, a reference or an array, whose value is read again.
                // `declare` reads it again for any array that there is, and bash has some of its own.
                *rereads |= listed("declare typeset", name) && arguments.iter().any(|word| word.text.contains(HOLE));
                *rereads |= has_array || arguments.iter().any(|word| word.text.starts_with('-'));
                names.extend(arguments.iter().filter(|word| assigned(word).is_none()));
            }
            name if listed(NAMING, name) => names.extend(arguments),
            _ if trust.any_loose => interpreters::check(command, words, &all, trust, demands)?,
            _ => {}
        }
        if names.iter().any(|word| trust.has_loose(&word.values)) {
            return Err(format!("`{}` would take a value for a variable's name, where bash can run it", program.text));
        }
        *rereads |= names.iter().any(|word| word.text.contains([HOLE, '[']));
    }
    Ok(())
}

/// For a variable that is set to a loose value.
pub(crate) fn check_variable(name: &str) -> Result {
    if listed(CODE_VARIABLES, name) || name.starts_with("BASH_FUNC_") {
        return Err(format!("a value could run as code from `{name}`: pass it in another variable, or as an argument"));
    }
    Ok(())
}

fn makes_an_array(words: &[Word]) -> bool {
    let has = |names| words.iter().any(|word| listed(names, &word.text));
    has("mapfile readarray")
        || (has("read") && words.iter().any(|word| word.text.starts_with('-') && word.text.contains('a')))
}

/// Whether a word only gives a shell its `$0`, as the second `sh` of `sh -c CODE sh` does.
pub(super) fn is_label(words: &[Word], index: usize) -> bool {
    let is_for_code = |option: &Word| option.text.starts_with('-') && option.text.ends_with('c');
    let is_shell = |word| listed(interpreters::SHELLS, interpreters::name(word));
    matches!(&words[..index], [before @ .., option, _] if is_for_code(option) && before.iter().any(is_shell))
}

/// For a word that is arithmetic.
fn count_with(word: &Word, demands: &mut Vec<(usize, Demand)>, rereads: &mut bool) {
    if !word.is_computed {
        demands.extend(word.values.iter().map(|&index| (index, Demand::Integer)));
    }
    *rereads |= word.is_computed || word.text.contains(|c: char| c.is_ascii_alphabetic() || c == '_');
}

/// The variable that a `NAME=value` word sets.
fn assigned(word: &Word) -> Option<&str> {
    word.text.split_once('=').map(|(name, _)| name.trim_end_matches('+')).filter(|name| is_variable(name))
}

/// Whether it ends the subscript of `a[i]=x`, or is part of `{a[i]}>file`.
fn is_subscripted(word: &Word) -> bool {
    ["]=", "]+=", "]}"].iter().any(|end| word.text.contains(end)) && word.is_bracketed
}
