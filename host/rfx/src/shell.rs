//! Keeps values from running in a command.
//!
//! A value never enters the shell's text. It is put in a variable, and its placeholder becomes a
//! reference to that, quoted for where it stands. The text is thus fixed at import, and bash does not
//! parse what a variable expands to: misjudging a context could garble a value, but not run it.
//!
//! That leaves the places where a script hands data back to be read as code. The command guard
//! finds those that start a shell or a program, and [`hazards`] the rest. Each is refused, or makes a
//! [`Demand`] that the interpreter checks.

mod documents;
mod expansions;
mod hazards;
mod interpreters;
mod scanner;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use toolcrib_guard::{Place, Verdict, inspect_shell};
use toolcrib_rfx_plan::{Demand, Part, Source, Text};

use crate::template::Known;
use hazards::Trust;
pub(crate) use hazards::check_variable;
use scanner::{MARK, Scanner, variable};

/// A command whose values are in variables.
pub(crate) struct Script {
    pub(crate) text: String,
    pub(crate) variables: Vec<(String, Text)>,
    pub(crate) demands: Vec<(Source, Demand)>,
}

/// `fed` are the values that reach it in another way, such as on its stdin.
pub(crate) fn compile(text: &[Part], fed: &[&Source], known: Known<'_>) -> Result<Script, String> {
    let (mut marked, mut sources) = (String::new(), Vec::new());
    for part in text {
        match part {
            Part::Literal(text) if text.contains(MARK) => return Err("a command cannot hold a NUL".to_owned()),
            Part::Literal(text) => marked += text,
            Part::Value(source) => {
                let index = sources.iter().take_while(|seen| **seen != source).count();
                sources.extend((index == sources.len()).then_some(source));
                marked += &format!("{MARK}{index}{MARK}");
            }
        }
    }
    if sources.is_empty() && fed.is_empty() {
        return Ok(Script { text: marked, variables: Vec::new(), demands: Vec::new() });
    }
    let mut scanned = Scanner::scan(marked)?;
    let used: BTreeSet<_> = scanned.seen.iter().copied().collect();
    let variables: Vec<_> =
        used.iter().map(|&index| (variable(index), vec![Part::Value(sources[index].clone())])).collect();
    ask_the_guard(&scanned.out, &variables)?;
    let tame: Vec<_> = sources.iter().map(|source| known.is_tame(source)).collect();
    let any_loose = sources.iter().chain(fed).any(|source| !known.is_tame(source));
    hazards::check(&mut scanned, Trust { tame: &tame, any_loose })?;

    let placed = used.iter().map(|&index| sources[index]);
    let reread = placed.clone().chain(fed.iter().copied()).filter(|source| scanned.rereads && !known.is_tame(source));
    let demands = (scanned.demands.iter().map(|&(index, demand)| (sources[index], demand)))
        .chain(placed.map(|source| (source, Demand::Fits)))
        .chain(reread.map(|source| (source, Demand::Inert)))
        .map(|(source, demand)| (source.clone(), demand))
        .collect();
    Ok(Script { text: scanned.out, variables, demands })
}

/// The same checks for words that no shell reads, since the program may be one.
pub(crate) fn check_words(words: &[Text], known: Known<'_>) -> Result<Vec<(Source, Demand)>, String> {
    let quoted = |part: &Part| match part {
        Part::Literal(text) => Part::Literal(format!("'{}'", text.replace('\'', r"'\''"))),
        value @ Part::Value(_) => value.clone(),
    };
    let line: Vec<_> = words
        .iter()
        .flat_map(|word| [Part::Literal(" ''".to_owned())].into_iter().chain(word.iter().map(quoted)))
        .collect();
    compile(&line, &[], known).map(|script| script.demands)
}

/// The guard follows wrappers, variables and pipes to find each command that it cannot name.
fn ask_the_guard(text: &str, variables: &[(String, Text)]) -> Result<(), String> {
    let variables: Vec<_> = variables.iter().map(|(name, _)| (name.clone(), "VALUE".to_owned())).collect();
    let (root, disposable) = (Path::new("/workspace"), [PathBuf::from("/tmp")]);
    let place = Place { root, folder: root, home: None, disposable: &disposable, variables: &variables };
    match inspect_shell(text, place) {
        (Verdict::Deny { why, remedy }, _) => Err(format!("{why}. {remedy}")),
        (_, Some(unknown)) => Err(format!(
            "a value could run as a command here. {unknown}. Name each program outright, and give another \
             shell its values as arguments, as in `sh -c 'echo \"$1\"' sh {{{{ params.NAME }}}}`"
        )),
        (_, None) => Ok(()),
    }
}
