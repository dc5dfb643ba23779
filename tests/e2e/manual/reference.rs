//! docs/reference/, which is generated here so that neither the binary nor the packs' build carries a generator.

mod commands;
mod config;
mod tools;

use similar::TextDiff;

use super::checkout;

/// Compares a page with what the source gives now, or under `scripts/reference` writes it.
#[track_caller]
fn keep_current(name: &str, title: &str, source: &str, body: &str) {
    let path = checkout().join("docs/reference").join(name);
    let wanted = format!("# {title}\n\n<!-- scripts/reference writes this from {source}. -->\n\n{}\n", body.trim_end());
    if std::env::var_os("UPDATE_REFERENCE").is_some() {
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, &wanted).unwrap();
    }
    let found = std::fs::read_to_string(&path).unwrap_or_default();
    assert!(
        found == wanted,
        "{}\ndocs/reference/{name} is not what {source} give. Run `scripts/reference`, and commit the result.",
        TextDiff::from_lines(&found, &wanted).unified_diff().context_radius(1)
    );
}

fn table<const N: usize>(head: [&str; N], rows: &[[String; N]]) -> String {
    if rows.is_empty() {
        return String::new();
    }
    let line = |cells: &[String; N]| {
        let cells = cells.iter().map(|cell| format!(" {cell} ").replace("  ", " ").replace('|', "\\|"));
        format!("|{}|\n", cells.collect::<Vec<_>>().join("|"))
    };
    format!("{}|{}\n{}\n", line(&head.map(String::from)), "---|".repeat(N), rows.iter().map(line).collect::<String>())
}

/// Plain text, such as a description that was written for a model, as Markdown that shows the same.
fn escaped(text: &str) -> String {
    let one_line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    let escape = |text: &str| text.replace('\\', "\\\\").replace('*', "\\*").replace('<', "\\<");
    let parts = one_line.split('`').enumerate().map(|(at, part)| if at % 2 == 0 { escape(part) } else { part.into() });
    parts.collect::<Vec<_>>().join("`")
}

/// A list or a table of some type, such as `list of strings`.
fn holding(container: &str, kind: &str) -> String {
    match kind {
        "any" => container.to_owned(),
        _ if kind.contains([',', '`']) || kind.ends_with('s') => format!("{container} of {kind}"),
        _ => format!("{container} of {kind}s"),
    }
}

/// `a`, `b` or `c`.
fn one_of(values: impl IntoIterator<Item = String>) -> String {
    let mut values: Vec<_> = values.into_iter().map(|value| format!("`{value}`")).collect();
    let last = values.pop().unwrap_or_default();
    if values.is_empty() { last } else { format!("{} or {last}", values.join(", ")) }
}
