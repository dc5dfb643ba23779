//! `git.blame`.

use std::collections::{BTreeMap, BTreeSet};

use toolcrib_sdk::Result;

use crate::repo::Repo;
use crate::{BlameArgs, hidden};

const LONGEST_LINE: usize = 500;

struct Line<'a> {
    commit: &'a str,
    /// The file's name in that commit.
    origin: String,
    text: &'a str,
}

pub(crate) fn blame(repo: &Repo, args: &BlameArgs) -> Result<String> {
    let path = repo.path(&args.path)?;
    let commit = args.revision.as_deref().map(|revision| repo.commit("revision", revision)).transpose()?;
    let next = args.offset + args.limit;
    let git = repo.git("blame").args(["--line-porcelain", "--no-textconv", &format!("-L{},{next}", args.offset)]);
    let listed = git.args(commit).paths(&[format!("./{path}")]).text()?;
    let mut lines = parse(&listed);
    if lines.len() as u64 > args.limit {
        lines.pop();
        repo.note(format!("[More lines follow: offset={next}]"));
    }

    let hidden = hidden::each(repo, lines.iter().map(|line| line.origin.as_str()))?;
    let headlines = headlines(repo, &lines)?;
    let (mut shown, mut last) = (Vec::new(), "");
    for ((line, is_hidden), number) in lines.iter().zip(hidden).zip(args.offset..) {
        if std::mem::replace(&mut last, line.commit) != line.commit {
            shown.push(headlines.get(line.commit).map_or("Not committed yet", String::as_str).to_owned());
        }
        shown.push(match line.text.char_indices().nth(LONGEST_LINE) {
            _ if is_hidden => format!("{number}\t[from a hidden file]"),
            Some((end, _)) => format!("{number}\t{} [cut]", &line.text[..end]),
            None => format!("{number}\t{}", line.text),
        });
    }
    Ok(shown.join("\n"))
}

fn headlines(repo: &Repo, lines: &[Line<'_>]) -> Result<BTreeMap<String, String>> {
    let ids: BTreeSet<_> = lines.iter().map(|line| line.commit).filter(|id| id.contains(|c| c != '0')).collect();
    if ids.is_empty() {
        return Ok(BTreeMap::new());
    }
    let git = repo.git("log").args(["--no-walk", "--encoding=UTF-8", "-z", "--format=%H %h %as %an: %s"]);
    let listed = git.args(ids).paths(&[]).text()?;
    let pairs = listed.split_terminator('\0').filter_map(|line| line.split_once(' '));
    Ok(pairs.map(|(id, headline)| (id.to_owned(), headline.to_owned())).collect())
}

/// Each line comes as its commit's id, some headers, and its text after a tab.
fn parse(porcelain: &str) -> Vec<Line<'_>> {
    let (mut lines, mut commit, mut origin) = (Vec::new(), None, "");
    for row in porcelain.lines() {
        if let Some(text) = row.strip_prefix('\t') {
            lines.push(Line { commit: commit.take().unwrap_or_default(), origin: unquote(origin), text });
        } else if commit.is_none() {
            commit = row.split(' ').next();
        } else if let Some(name) = row.strip_prefix("filename ") {
            origin = name;
        }
    }
    lines
}

/// Undoes git's quoting of a name. Only ASCII is escaped, since `core.quotePath` is off.
fn unquote(name: &str) -> String {
    let Some(quoted) = name.strip_prefix('"').and_then(|name| name.strip_suffix('"')) else { return name.to_owned() };
    let (mut plain, mut rest) = (String::new(), quoted.chars());
    while let Some(character) = rest.next() {
        plain.push(match if character == '\\' { rest.next() } else { None } {
            None => character,
            Some(first @ '0'..='3') => {
                let digits = [first].into_iter().chain(rest.by_ref().take(2)).filter_map(|digit| digit.to_digit(8));
                char::from_u32(digits.fold(0, |code, digit| code * 8 + digit)).unwrap_or_default()
            }
            Some(letter) => "abtnvfr".chars().zip('\x07'..).find(|pair| pair.0 == letter).map_or(letter, |pair| pair.1),
        });
    }
    plain
}

#[cfg(test)]
mod tests {
    #[test]
    fn quoted_names_are_restored() {
        assert_eq!(super::unquote(r#""a\"b\\\t\033é/.env""#), "a\"b\\\t\x1bé/.env");
    }
}
