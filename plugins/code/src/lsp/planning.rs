//! The edits of a rename or a formatting, worked out without making them.

use serde::{Deserialize, Serialize};
use toolcrib_kit::align::{Line, align, shared_ends};
use toolcrib_kit::counted;
use toolcrib_kit::json::string;
use toolcrib_kit::lines::with_lf;
use toolcrib_kit::text::{clip, digest};
use toolcrib_sdk::workspace::{self, Kind, Selection, WalkOptions};
use toolcrib_sdk::{Error, ErrorKind, Output, Result, Value, json};

use super::asking::Reach;
use super::call::{self, Call};
use super::pool::with_server;
use super::server::Server;
use super::source::Source;
use super::{Target, items, number};

const MOST_SHOWN: usize = 100;
const MOST_MOVED: u32 = 1000;

/// What `code.preview` gives as data.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Plan {
    pub(super) files: Vec<Edited>,
    /// From and to, after the edits.
    pub(super) moves: Vec<(String, String)>,
    pub(super) notes: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Edited {
    pub(super) file: String,
    pub(super) version: String,
    /// Offsets into the file's text as UTF-8 with `\n`, and what goes there. In order, and apart.
    pub(super) edits: Vec<(usize, usize, String)>,
    /// Of the text after them.
    pub(super) digest: String,
}

/// A server's edits, by file.
#[derive(Default)]
struct Draft {
    files: Vec<(Source, Vec<Value>)>,
    moves: Vec<(String, String)>,
    /// Each file, and the number of the text that its edits say they are for.
    numbers: Vec<(String, usize)>,
}

pub(crate) fn preview_rename(target: &Target, new_name: &str) -> Result<Output> {
    check_name(new_name, target.symbol.as_deref().unwrap_or_default())?;
    let (mut call, source) = (Call::new()?, Source::read(&target.path)?);
    let offset = target.name(&source)?;
    let draft = with_server(&mut call, &source, |server, call| {
        let params = json!({ "newName": new_name });
        let reply = server.ask_at("textDocument/rename", (&source, offset), params, Reach::Whole, call)?;
        let draft = Draft::of(&reply, call)?;
        if draft.files.is_empty() && draft.moves.is_empty() {
            return Err(Error::invalid(format!("{} finds nothing there that it can rename.", server.launch.spec.cmd)));
        }
        draft.check_current(server, source.word(offset))?;
        draft.note_others(server, source.word(offset), call).map(|()| draft)
    })?;
    draft.finish(call)
}

pub(crate) fn preview_format(path: &str) -> Result<Output> {
    let (mut call, source) = (Call::new()?, Source::read(path)?);
    let params = json!({ "textDocument": { "uri": call::uri(&source.path) }, "options": indentation(&source.text) });
    let reply = with_server(&mut call, &source, |server, call| {
        server.ask("textDocument/formatting", params.clone(), Reach::File, call)
    })?;
    Draft { files: vec![(source, items(&reply).to_vec())], ..Draft::default() }.finish(call)
}

/// Some servers write whatever they are given. This refuses only what is a name in no language.
fn check_name(name: &str, old: &str) -> Result<()> {
    let is_quoted = name.ends_with(['`', '"']);
    let is_code = name.starts_with(|c: char| c.is_ascii_digit())
        || name.contains(|c: char| c.is_whitespace() || "()[]{},;".contains(c));
    if name.is_empty() || name.contains(char::is_control) || (is_code && !is_quoted) {
        return Err(Error::invalid("`new_name` must be a name, with no spaces or brackets and no digit first."));
    }
    match old.trim().rfind(['.', ':', '>']).and_then(|end| name.strip_prefix(&old.trim()[..=end])) {
        Some(last) => Err(Error::invalid(format!("Only the last name is replaced: give `{last}` as `new_name`."))),
        None => Ok(()),
    }
}

/// As the file has it, for a formatter with no settings of its own.
fn indentation(text: &str) -> Value {
    let tabbed = text.lines().filter(|line| line.starts_with('\t')).count();
    let widths = text.lines().map(|line| line.len() - line.trim_start_matches(' ').len());
    let widths: Vec<_> = widths.filter(|width| *width > 1).collect();
    let size = widths.iter().copied().min().filter(|width| *width <= 8).unwrap_or(4);
    json!({ "tabSize": size, "insertSpaces": tabbed <= widths.len() })
}

impl Draft {
    fn of(edit: &Value, call: &Call) -> Result<Self> {
        let (mut draft, changes) = (Self::default(), items(&edit["documentChanges"]));
        for change in changes {
            match change["kind"].as_str() {
                None => {
                    let path = draft.add(string(&change["textDocument"]["uri"]), &change["edits"], call)?;
                    // Ours count from 1, and some servers write 0 for none.
                    let given = Some(number(&change["textDocument"]["version"])).filter(|number| *number > 0);
                    draft.numbers.extend(given.map(|number| (path, number)));
                }
                Some("rename") => {
                    draft.add_move(own(string(&change["oldUri"]), call)?, own(string(&change["newUri"]), call)?)?
                }
                Some(kind) => {
                    return Err(Error::failed(format!("The server wants to {kind} a file, which a rename may not.")));
                }
            }
        }
        for (uri, edits) in edit["changes"].as_object().filter(|_| changes.is_empty()).into_iter().flatten() {
            draft.add(uri, edits, call)?;
        }
        Ok(draft)
    }

    /// Returns the file's path before any move.
    fn add(&mut self, uri: &str, edits: &Value, call: &Call) -> Result<String> {
        let path = own(uri, call)?;
        let source = Source::read(self.moves.iter().find(|(_, to)| *to == path).map_or(&path, |(from, _)| from))?;
        let path = source.path.clone();
        match self.files.iter_mut().find(|(known, _)| known.path == path) {
            Some((_, known)) => known.extend_from_slice(items(edits)),
            None => self.files.push((source, items(edits).to_vec())),
        }
        Ok(path)
    }

    /// Each move acts on what those before it left.
    fn add_move(&mut self, from: String, to: String) -> Result<()> {
        let mut is_moved_on = false;
        for (_, place) in &mut self.moves {
            if let Some(rest) = place.strip_prefix(&from).filter(|rest| rest.is_empty() || rest.starts_with('/')) {
                (*place, is_moved_on) = (format!("{to}{rest}"), true);
            }
        }
        let has_left = |path: &str| self.moves.iter().any(|(gone, _)| gone == path);
        let found = match workspace::stat(&from) {
            Err(error) if error.kind == ErrorKind::NotFound && is_moved_on => return Ok(()),
            Ok(_) if is_moved_on && has_left(&from) => return Ok(()),
            found => found?,
        };
        if found.kind != Kind::Folder {
            self.moves.push((from, to));
            return Ok(());
        }
        let (files, options) = (Selection::new(&from), WalkOptions::new());
        files.include_ignored();
        options.limit(MOST_MOVED);
        let listing = workspace::walk(&files, &options)?;
        if listing.total > MOST_MOVED.into() {
            return Err(Error::limit(format!("This would move over {MOST_MOVED} files. Nothing was changed.")));
        }
        let moved = |path: String| Some((path.clone(), format!("{to}{}", path.strip_prefix(&found.path)?)));
        let still_there = listing.entries.into_iter().filter(|entry| !has_left(&entry.path));
        let moves: Vec<_> = still_there.filter_map(|entry| moved(entry.path)).collect();
        self.moves.extend(moves);
        Ok(())
    }

    /// A server may have an old text of a file that is not open, and its edits would then land anywhere.
    fn check_current(&self, server: &mut Server, name: &str) -> Result<()> {
        for (source, edits) in &self.files {
            let fits = |edit: &Value| {
                let [start, end] = ["start", "end"].map(|end| &edit["range"][end]);
                let around = source.span(number(&start["line"])).start..source.span(number(&end["line"])).end;
                source.text.get(around).is_some_and(|lines| lines.contains(name))
            };
            let is_for =
                |sent: usize| self.numbers.iter().all(|(path, number)| *path != source.path || *number == sent);
            let is_known =
                server.opened(&source.path).map(|open| open.version == source.version && is_for(open.number));
            if !is_known.unwrap_or_else(|| source.is_plain && edits.iter().all(fits)) {
                server.retire();
                return Err(Error::conflict(format!(
                    "The server's edits do not fit `{}` as it is now. Nothing was changed. Try again.",
                    source.path
                )));
            }
        }
        Ok(())
    }

    /// Mostly another thing's name, but a server also misses what its settings leave out of the build.
    fn note_others(&self, server: &Server, name: &str, call: &mut Call) -> Result<()> {
        let mut others = if name.is_empty() { Vec::new() } else { server.launch.mentions(name, true)? };
        others.retain(|path| !self.files.iter().any(|(source, _)| source.path == *path));
        if !others.is_empty() {
            let (count, first) = (counted(others.len(), "other file"), others[..others.len().min(5)].join(", "));
            let more = if others.len() > 5 { ", …" } else { "" };
            call.note(format!("`{name}` is left as it is in {count}: {first}{more}"));
        }
        Ok(())
    }

    fn finish(self, call: Call) -> Result<Output> {
        let (mut plan, mut lines) = (Plan { moves: self.moves, ..Plan::default() }, Vec::new());
        for (source, edits) in self.files {
            let edits = resolve(&source, &edits)?;
            let text = edited(&source.text, &edits).ok_or_else(|| {
                Error::failed(format!("The server's edits to `{}` overlap. Nothing was changed.", source.path))
            })?;
            if text != source.text {
                lines.extend(changed_lines(&source, &text));
                plan.files.push(Edited { file: source.path, version: source.version, edits, digest: digest(&text) });
            }
        }
        if lines.len() > MOST_SHOWN {
            let more = lines.drain(MOST_SHOWN..).count();
            lines.push(format!("and {}", counted(more, "more line")));
        }
        plan.files.sort_by(|a, b| a.file.cmp(&b.file));
        lines.extend(plan.moves.iter().map(|(from, to)| format!("{from} -> {to}")));
        Ok(call.finish(lines, "Nothing would change.", json!(plan)))
    }
}

/// The path of a file that a rename may touch.
fn own(uri: &str, call: &Call) -> Result<String> {
    let refuse = |what: &str| Error::new(ErrorKind::Denied, format!("This would change {what}. Nothing was changed."));
    let path = call.path(uri).ok_or_else(|| refuse("a library"))?;
    match workspace::hidden(std::slice::from_ref(&path)) {
        Ok(hidden) if hidden.contains(&true) => Err(refuse("a hidden file")),
        _ if path.starts_with('/') => Err(refuse(&format!("`{path}`, which is outside the workspace"))),
        hidden => hidden.map(|_| path),
    }
}

fn resolve(source: &Source, edits: &[Value]) -> Result<Vec<(usize, usize, String)>> {
    let resolve = |edit: &Value| {
        let [start, end] = ["start", "end"].map(|end| source.offset(&edit["range"][end]));
        let new = edit["newText"].as_str().filter(|_| start <= end && edit["range"].is_object());
        Ok((start, end, with_lf(new.ok_or_else(|| Error::failed("The server sent a malformed edit."))?).into_owned()))
    };
    let mut edits = edits.iter().map(resolve).collect::<Result<Vec<_>>>()?;
    // Stable: insertions at one place keep their order.
    edits.sort_by_key(|(start, end, _)| (*start, *end));
    edits.dedup_by(|a, b| a == b && a.0 < a.1);
    for (start, end, new) in &mut edits {
        let (head, tail) = shared_ends(&source.text[*start..*end], new);
        (*start, *end, *new) = (*start + head, *end - tail, new[head..new.len() - tail].to_owned());
    }
    edits.retain(|(start, end, new)| start < end || !new.is_empty());
    Ok(edits)
}

/// None if the edits do not fit.
pub(super) fn edited(text: &str, edits: &[(usize, usize, String)]) -> Option<String> {
    let (mut out, mut copied) = (String::new(), 0);
    for (start, end, new) in edits {
        out.extend([text.get(copied..*start)?, new]);
        copied = *end;
    }
    Some(out + text.get(copied..)?)
}

fn changed_lines(source: &Source, new: &str) -> Vec<String> {
    let (mut number, mut shown, mut lines) = (1, Vec::new(), align(&source.text, new).into_iter().peekable());
    while let Some(line) = lines.next() {
        match line {
            Line::Add(text) => shown.push(format!("{}:{number}: {}", source.path, clip(text.trim_end(), 160))),
            Line::Remove(_) if !matches!(lines.peek(), Some(Line::Add(_))) => {
                shown.push(format!("{}:{number}: (a line removed)", source.path));
            }
            _ => {}
        }
        number += usize::from(line.after().is_some());
    }
    shown
}
