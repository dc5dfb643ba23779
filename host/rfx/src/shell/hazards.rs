//! The builtins that take a word for a variable's name, or for arithmetic. Either way bash expands
//! a subscript in it, so `a[$(command)]` runs however it was quoted.

use toolcrib_rfx_plan::Demand;

use super::interpreters;
use super::scanner::{HOLE, Result, Scanner, Word};
use crate::card::is_variable;

const DECLARING: &str = "declare typeset local readonly export";
/// Any of their arguments may be a name, or code.
const NAMING: &str = "read mapfile readarray unset getopts wait compgen complete enable hash fc bind jobs";
/// After these, a variable or an argument may hold a value.
const STORING: &str = "for select read mapfile readarray set getopts function";
/// Their arguments may be shell text.
const EVALUATING: &str = "sh bash dash zsh ksh eval trap alias";
const DEEPEST: usize = 4;
const COMPARISONS: &str = "-eq -ne -lt -le -gt -ge";
/// bash's own integer variables.
const COUNTERS: &str = "RANDOM SRANDOM OPTIND SECONDS HISTCMD BASHPID MAILCHECK";

pub(super) fn listed(list: &str, word: &str) -> bool {
    list.split(' ').any(|name| name == word)
}

/// `tame` says of each value whether the author decides what it can be.
pub(super) fn check(scanned: &mut Scanner, tame: &[bool]) -> Result {
    check_at(scanned, tame, 0)
}

/// `depth` counts the shells that handed this text on. Their arguments may be values.
fn check_at(scanned: &mut Scanner, tame: &[bool], depth: usize) -> Result {
    let Scanner { commands, demands, rereads, out, .. } = scanned;
    let all: Vec<_> = commands.iter().flat_map(|command| &command.words).collect();
    let is_loose = |word: &Word| word.values.iter().any(|&index| !tame[index]);
    let (has_array, has_input) = (out.contains("=("), out.contains("<<"));
    let stores = depth > 0
        || out.contains("()")
        || all.iter().any(|word| listed(STORING, &word.text) || (assigned(word).is_some() && is_loose(word)));
    *rereads |=
        all.iter().any(|word| is_subscripted(word) || assigned(word).is_some_and(|name| listed(COUNTERS, name)));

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

    for (index, command) in commands.iter().enumerate() {
        let start = command.words.iter().take_while(|word| assigned(word).is_some()).count();
        let mut words = &command.words[start..];
        while words.first().is_some_and(|word| listed("builtin command -p", &word.text)) {
            words = &words[1..];
        }
        let Some((program, arguments)) = words.split_first() else { continue };
        if let Some(at) = words.iter().position(|word| listed(EVALUATING, interpreters::name(word))) {
            *rereads |= has_input || depth == DEEPEST;
            for word in words[at + 1..].iter().filter(|_| depth < DEEPEST) {
                // Only some of these words are shell text, so one that does not scan is no mistake.
                let Ok(mut inner) = Scanner::scan(word.text.replace(HOLE, "_")) else { continue };
                check_at(&mut inner, tame, depth + 1)?;
                *rereads |= inner.rereads;
            }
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
                *rereads |= has_array || arguments.iter().any(|word| word.text.starts_with('-'));
                names.extend(arguments.iter().filter(|word| assigned(word).is_none()));
            }
            name if listed(NAMING, name) => names.extend(arguments),
            _ => interpreters::check(commands, index, words, (tame, stores), demands)?,
        }
        if names.iter().any(|word| is_loose(word)) {
            return Err(format!("`{}` would take a value for a variable's name, where bash can run it", program.text));
        }
        *rereads |= names.iter().any(|word| word.text.contains([HOLE, '[']));
    }
    Ok(())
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
