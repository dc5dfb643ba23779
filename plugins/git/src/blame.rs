//! `git.blame`.

use std::collections::{BTreeMap, BTreeSet};

use toolcrib_kit::paths::unquote;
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
