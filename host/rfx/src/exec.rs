//! `argv` and `timeout`.

use toolcrib_policy::{Params, quote};
use toolcrib_rfx_plan::{APPROVED, Exec, Part, Text};

use crate::card::{Card, is_variable};
use crate::node::{Node, Result, Table};
use crate::reflex::Needs;
use crate::shell;
use crate::template::Known;

const DEFAULT_TIMEOUT_MS: u64 = 60_000;
/// The host waits no longer for a child.
const LONGEST_TIMEOUT_MS: f64 = 3_600_000.0;
const UNITS_IN_MS: [(&str, f64); 8] =
    [("ns", 1e-6), ("us", 1e-3), ("µs", 1e-3), ("μs", 1e-3), ("ms", 1.0), ("s", 1e3), ("m", 6e4), ("h", 3.6e6)];

pub(crate) fn read(table: Table<'_>, params: &Params, card: &Card, needs: &mut Needs) -> Result<Exec> {
    let (argv, known) = (table.need("argv")?, Known { params, steps: &[] });
    if card.subprocess != Some(true) {
        return Err(argv.remark("an exec reflex needs `subprocess: true` in its `card`"));
    }
    let words =
        argv.list("`argv`")?.iter().map(|word| known.text(word, "a word of `argv`")).collect::<Result<Vec<_>>>()?;
    let first = literal(&words[0]).filter(|path| path.starts_with('/'));
    let first = first.ok_or_else(|| {
        argv.remark("`argv` must start with an absolute path, such as /usr/bin/env, with no placeholder")
    })?;

    // The grant must name the real program: a grant of `env` would be one of every program.
    let (mut rest, mut variables) = (&words[..], card.variables());
    if ["/usr/bin/env", "/bin/env"].contains(&first) && words.len() > 1 {
        rest = &words[if literal(&words[1]) == Some("--") { 2 } else { 1 }..];
        while let Some(variable) = rest.first().and_then(assignment) {
            variables.push(variable);
            rest = &rest[1..];
        }
    }
    if variables.iter().any(|(name, _)| name == APPROVED) {
        return Err(argv.remark(format!("only an approval sets {APPROVED}")));
    }
    let program = rest.first().and_then(literal).filter(|name| !name.starts_with('-') && !name.contains('*'));
    let program = program
        .ok_or_else(|| argv.remark("name the program itself, with no option, `*` or placeholder before or in it"))?;
    needs.programs.add(program).map_err(|error| argv.remark(error.message))?;
    needs.may_write = true;
    Ok(Exec {
        program: program.to_owned(),
        arguments: rest[1..].to_vec(),
        variables,
        timeout_ms: table.get("timeout").map_or(Ok(DEFAULT_TIMEOUT_MS), timeout)?,
        demands: shell::check_words(&words, known).map_err(|why| argv.remark(why))?,
    })
}

fn literal(word: &Text) -> Option<&str> {
    if let [Part::Literal(text)] = &word[..] { Some(text) } else { None }
}

fn assignment(word: &Text) -> Option<(String, Text)> {
    let [Part::Literal(start), rest @ ..] = &word[..] else { return None };
    let (name, value) = start.split_once('=').filter(|(name, _)| is_variable(name))?;
    Some((name.to_owned(), [&[Part::Literal(value.to_owned())], rest].concat()))
}

fn timeout(node: &Node) -> Result<u64> {
    let text = node.text("`timeout`")?;
    match go_duration(text) {
        Some(time) if time > 0.0 && time <= LONGEST_TIMEOUT_MS => Ok(time.ceil() as u64),
        Some(_) => Err(node.remark("`timeout` must be above 0, and 1h at most")),
        None => Err(node.remark(format!("{} is not a duration: write it like 45s, 1m30s or 500ms", quote(text)))),
    }
}

/// In milliseconds.
fn go_duration(text: &str) -> Option<f64> {
    let is_digit = |c: char| c.is_ascii_digit() || c == '.';
    let (mut rest, mut total) = (text.strip_prefix('+').unwrap_or(text), 0.0);
    while !rest.is_empty() {
        let (number, after) = rest.split_at(rest.find(|c| !is_digit(c))?);
        let (unit, after) = after.split_at(after.find(is_digit).unwrap_or(after.len()));
        total += number.parse::<f64>().ok()? * UNITS_IN_MS.iter().find(|(name, _)| *name == unit)?.1;
        rest = after;
    }
    Some(total)
}
