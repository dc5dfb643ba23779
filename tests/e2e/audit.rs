//! The audit log, `toolcrib trace`, redaction and the repeated-call notice.

mod log;
mod redaction;
mod repeats;
mod trace;

use std::path::PathBuf;

use crate::support::{Project, Value};

const REVISION: &str = "2025-06-18";

/// The log's files, oldest first.
fn files(project: &Project) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(project.folders.data.join("audit")).unwrap();
    let mut files: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    files.sort();
    files
}

fn logged_text(project: &Project) -> String {
    files(project).iter().map(|file| std::fs::read_to_string(file).unwrap()).collect()
}

/// The lines of this kind. Every line must be JSON.
fn logged(project: &Project, event: &str) -> Vec<Value> {
    let text = logged_text(project);
    let lines = text.lines().filter(|line| !line.is_empty()).map(|line| line.parse::<Value>().unwrap());
    lines.filter(|line| line["event"] == event).collect()
}
