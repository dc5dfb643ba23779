//! The command line, as clap prints its own definitions.

use super::keep_current;
use crate::support::{Project, Ran};

const INTRODUCTION: &str = "\
This is what `toolcrib COMMAND --help` prints. Every command takes the global options, before or after its name.
[The command line](../commands.md) says which page explains each.

";
const GLOBAL: &str = "Global options:";

#[test]
fn is_current() {
    let mut page = INTRODUCTION.to_owned();
    add_command(&mut page, &Project::new(&[]), &[]);
    keep_current("commands.md", "Command reference", "the definitions in host/cli", &page);
}

fn add_command(page: &mut String, project: &Project, words: &[&str]) {
    // Without a terminal, clap takes its width from here.
    let help = Ran::of(project.command(words).arg("--help").env("COLUMNS", "120"), b"").ok();
    let is_own = |section: &&str| words.is_empty() || !section.starts_with(GLOBAL);
    let is_told = |line: &&str| {
        let line = line.trim_start();
        !line.starts_with("-h, --help") && !line.starts_with("help  ")
    };
    let sections = help.trim_end().split("\n\n").filter(is_own);
    let sections: Vec<_> = sections.map(|section| section.lines().filter(is_told).collect::<Vec<_>>()).collect();
    for lines in sections.iter().filter(|lines| lines.first() == Some(&"Arguments:")) {
        let bare = lines[1..].iter().find(|line| line.ends_with(' '));
        assert!(bare.is_none(), "An argument of {words:?} needs a doc comment: {bare:?}");
    }
    let shown: Vec<_> = sections.iter().filter(|lines| **lines != ["Options:"]).map(|lines| lines.join("\n")).collect();
    let (level, title) = ("#".repeat(words.len().max(1) + 1), [&["toolcrib"], words].concat().join(" "));
    *page += &format!("{level} {title}\n\n```text\n{}\n```\n\n", shown.join("\n\n"));

    let listed = sections.iter().filter(|lines| lines.first() == Some(&"Commands:")).flatten();
    // A line that is indented further goes on with a description.
    let names = listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next().filter(|name| !name.is_empty()));
    names.for_each(|name| add_command(page, project, &[words, &[name]].concat()));
}
