//! `fs.grep`.

use toolcrib_sdk::workspace::{self, FileMatches, Matches, SearchOptions, Selection};
use toolcrib_sdk::{ErrorKind, Output, Result};

use super::report::Report;
use super::{missing, narrow};
use crate::words::{counted, push_number};
use crate::{GrepArgs, GrepOutputMode, names};

pub(crate) fn run(args: &GrepArgs) -> Result<Output> {
    let (files, is_literal) = (selection(args), args.literal == Some(true));
    let (found, bad_regex) = match search(args, &files, is_literal) {
        // If it was the glob that was invalid, this fails again and says so.
        Err(error) if error.kind == ErrorKind::InvalidArguments && !is_literal => {
            (search(args, &files, true), Some(error))
        }
        found => (found, None),
    };
    let found = found.map_err(|error| missing::explain(&args.path, error))?;

    let mut report = Report(String::with_capacity(found.files.iter().map(length).sum()));
    let mut shown = 0;
    for file in &found.files {
        match args.output_mode {
            GrepOutputMode::Content => shown += push_lines(&mut report, file, args.context.unwrap_or(0) > 0),
            GrepOutputMode::FilesWithMatches => report.line(&[&file.path]),
            GrepOutputMode::Count => report.line(&[&file.path, ":", &file.count.to_string()]),
        }
    }
    let (lines, in_files) = (counted(found.total_lines, "matching line"), counted(found.total_files, "file"));
    let listed = found.files.len() as u64;
    match args.output_mode {
        _ if found.total_files == 0 => report.line(&["No matches."]),
        GrepOutputMode::Content if shown < found.total_lines => {
            report.note(&format!("{shown} of {lines} in {in_files}. Narrow the search, or raise limit."));
        }
        GrepOutputMode::Content => {}
        _ if listed < found.total_files => {
            report.note(&format!("{listed} of {in_files}, with {lines} in all. Narrow the search, or raise limit."));
        }
        GrepOutputMode::Count if listed > 1 => report.note(&format!("{lines} in {in_files}.")),
        _ => {}
    }
    if let Some(error) = bad_regex {
        report.note("Not a valid regex, so it was searched as literal text.");
        // With no hits, the regex was probably meant, and its fault is what the model needs.
        if found.total_files == 0 {
            report.line(&[&error.message]);
        }
    }
    report.coverage(found.coverage);
    Ok(report.finish())
}

fn selection(args: &GrepArgs) -> Selection {
    let files = Selection::new(&args.path);
    let folder = names::tidy(&args.path) + "/";
    for glob in names::globs(args.glob.as_deref().unwrap_or_default()) {
        let (sign, glob) = glob.split_at(usize::from(glob.starts_with('!')));
        files.glob(&[sign, glob].concat());
        // Globs start at `path`, but models also write them from the root.
        if let Some(rest) = glob.strip_prefix(&folder) {
            files.glob(&[sign, "/", rest].concat());
        }
    }
    if args.ignored == Some(true) {
        files.include_ignored();
    }
    files
}

fn search(args: &GrepArgs, files: &Selection, is_literal: bool) -> Result<Matches> {
    let options = SearchOptions::new(&args.pattern);
    options.limit(narrow(args.limit));
    if is_literal {
        options.literal();
    }
    if args.case_insensitive == Some(true) {
        options.case_insensitive();
    }
    if args.multiline == Some(true) || args.pattern.contains('\n') {
        options.multiline();
    }
    match (args.output_mode, args.context.map(narrow)) {
        (GrepOutputMode::Content, Some(lines)) => options.context(lines, lines),
        (GrepOutputMode::Content, None) => {}
        _ => options.counts_only(),
    }
    workspace::search(files, &options)
}

/// About how many bytes a file's part of the result takes.
fn length(file: &FileMatches) -> usize {
    file.lines.iter().map(|line| line.text.len()).sum::<usize>() + (file.path.len() + 10) * file.lines.len().max(1)
}

/// Adds a file's lines as ripgrep prints them, and returns how many matches that accounts for.
fn push_lines(report: &mut Report, file: &FileMatches, has_context: bool) -> u64 {
    if file.binary {
        report.line(&[&file.path, ": binary file matches"]);
        return file.count;
    }
    let (out, mut matched, mut expected) = (&mut report.0, 0, None);
    for line in &file.lines {
        if has_context && !out.is_empty() && expected != Some(line.number) {
            out.push_str("--\n");
        }
        let separator = if line.matched { ':' } else { '-' };
        out.push_str(&file.path);
        out.push(separator);
        push_number(out, line.number);
        out.push(separator);
        if line.column > 1 {
            out.push_str("[column ");
            push_number(out, line.column);
            out.push_str("] …");
        }
        out.push_str(&line.text);
        out.push_str(if line.cut { "…\n" } else { "\n" });
        (matched, expected) = (matched + u64::from(line.matched), Some(line.number + 1));
    }
    matched
}
