//! `sec.binary` and `sec.disasm`.

mod built;
mod code;
mod damage;
mod headers;

use super::{called, real};
use crate::support::{Agent, Project, Value, assert_has, json};

/// Copies `ls` and `libc.so` from the system.
fn system(project: &Project) {
    let libc = run(project, "cc -print-file-name=libc.so.6");
    for (name, path) in [("ls", "/bin/ls"), ("libc.so", libc.trim())] {
        project.write(name, std::fs::read(path).unwrap());
    }
}

/// What a real tool prints. No argument has a space in it.
#[track_caller]
fn run(project: &Project, line: &str) -> String {
    let mut words = line.split_whitespace();
    real(std::process::Command::new(words.next().unwrap()).args(words).current_dir(project.path(".")))
}

/// A whole list from an undamaged file.
#[track_caller]
fn listed(agent: &Agent, path: &str, part: &str) -> Vec<Value> {
    let (_, data) = called(agent, "sec.binary", json!({ "path": path, "part": part, "limit": 100_000 }));
    assert_eq!(data["partial"], json!([]), "{path}");
    let rows = data[part].as_array().unwrap().clone();
    assert_eq!(data["total"], rows.len());
    rows
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

#[track_caller]
fn hex(text: &str) -> u64 {
    u64::from_str_radix(text.trim_start_matches("0x"), 16).unwrap_or_else(|_| panic!("{text:?} is not hexadecimal"))
}
