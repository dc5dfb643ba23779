//! Pages and searches a saved result.

use std::fmt::Write;

use toolcrib_sdk::workspace::{self, Matches, SearchOptions, Selection};
use toolcrib_sdk::{Error, ErrorKind, Output, Result, session};

use crate::OutputArgs;

/// Room under the cap for the note that says how to go on.
const NOTE_ROOM: usize = 120;

pub(crate) fn show(args: &OutputArgs) -> Result<Output> {
    let path = format!("output:{}", args.id.trim().trim_start_matches("output:"));
    let room = (session::output_cap() as usize).saturating_sub(NOTE_ROOM).max(NOTE_ROOM);
    match &args.pattern {
        Some(pattern) => search(&path, pattern, args, room),
        None => page(&String::from_utf8_lossy(&workspace::read(&path)?.bytes), args, room),
    }
    .map(Output::from)
}

fn page(text: &str, args: &OutputArgs, mut room: usize) -> Result<String> {
    let total = text.lines().count() as u64;
    if args.offset > total.max(1) {
        return Err(Error::invalid(format!(
            "The output has {total} lines, so offset {} is past its end.",
            args.offset
        )));
    }
    let mut page = String::new();
    for (number, line) in (1..).zip(text.lines()).skip_while(|(number, _)| *number < args.offset) {
        let first = number == args.offset;
        let column = if first { args.column } else { 1 };
        let line = from_character(line, usize::try_from(column - 1).unwrap_or(usize::MAX));
        let rest = from_character(line, room);
        if number - args.offset == args.limit || (!first && (room == 0 || !rest.is_empty())) {
            let _ = write!(page, "[Lines {}-{} of {total}. Go on with offset={number}.]", args.offset, number - 1);
            break;
        }
        let _ = writeln!(page, "{}", &line[..line.len() - rest.len()]);
        if !rest.is_empty() {
            let _ = write!(page, "[Line {number} is cut. Go on with offset={number} column={}.]", column + room as u64);
            break;
        }
        room = room.saturating_sub(line.chars().count() + 1);
    }
    Ok(page.trim_end_matches('\n').to_owned())
}

fn from_character(text: &str, index: usize) -> &str {
    text.char_indices().nth(index).map_or("", |(start, _)| &text[start..])
}

fn search(path: &str, pattern: &str, args: &OutputArgs, room: usize) -> Result<String> {
    let run = |literal: bool| -> Result<Matches> {
        let options = SearchOptions::new(pattern);
        options.from_line(args.offset);
        options.limit(u32::try_from(args.limit).unwrap_or(u32::MAX));
        if literal {
            options.literal();
        }
        workspace::search(&Selection::new(path), &options)
    };
    let (found, mut text) = match run(false) {
        Err(error) if error.kind == ErrorKind::InvalidArguments => {
            (run(true)?, "[Not a valid regex, so it was searched as plain text.]\n".to_owned())
        }
        found => (found?, String::new()),
    };
    let (mut shown, mut next) = (0, args.offset);
    for line in found.files.iter().flat_map(|file| &file.lines) {
        if shown > 0 && text.len() + line.text.len() > room {
            break;
        }
        let start = if line.column > 1 { format!("[column {}] …", line.column) } else { String::new() };
        let _ = writeln!(text, "{}:{start}{}{}", line.number, line.text, if line.cut { "…" } else { "" });
        (shown, next) = (shown + 1, line.number + 1);
    }
    if found.coverage.timed_out {
        text += "[The search timed out, so there may be more.]";
    } else if found.total_lines == 0 {
        text += "No line matches.";
    } else if shown < found.total_lines {
        let _ = write!(text, "[{shown} of {} matching lines. Go on with offset={next}.]", found.total_lines);
    }
    Ok(text.trim_end_matches('\n').to_owned())
}
